/* What support for device buffers costs a call on host buffers.
 *
 * usage: mpiexec -n 2 host_calls TABLE     with rules for both host and device buffers
 *
 * The baseline is the table's host rules alone, in a job without CUDA. It races itself, to show the noise,
 * and the same with the device rules, with the driver loaded, and with both. They take turns in one job, so
 * the driver is loaded throughout and is hidden from the runtime where it should be absent. */
#include "gpu/device.h"
#include "gpu/presence.h"
#include "job/ranks.h"
#include "runtime/device.h"
#include "runtime/steer.h"
#include "tuner/candidates/table.h"
#include "tuner/measure/mpi_sampler.h"
#include "tuner/search/race.h"
#include "tuner/search/survey.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { PASSES = 5, ROUNDS = 41, MAPPED_FROM_BYTES = 128 << 10 };

static const size_t sizes[] = {8, 1 << 10, 128 << 10, 1 << 20};

static const struct setting {
    const char *name;
    bool has_device_rules, has_driver;
} settings[] = {{"baseline", false, false},
                {"itself", false, false},
                {"device_rules", true, false},
                {"driver", false, true},
                {"both", true, true}};

enum { SETTING_COUNT = sizeof settings / sizeof settings[0], DRIVERLESS_SETTING_COUNT = 3 };

static struct study {
    struct table whole, host_part;
    struct link_map *const volatile *driver_link;
    struct device_collective learned[SETTING_COUNT][COLLECTIVE_COUNT];
    bool mpi_is_unaware;
    int setting_count, current;
    const char *buffers;
} study;

static void *open_steered(const struct sample_group *group, struct error *error)
{
    static MPI_Comm steered;
    return family_steer(group, &steered, error) ? &steered : NULL;
}

static void close_steered(void *steered)
{
    PMPI_Comm_free(steered);
}

static size_t list_settings(void *steered, enum collective collective, struct candidate *candidates)
{
    (void)steered, (void)collective;
    for (int index = 0; index < study.setting_count; index++)
        candidates[index] = (struct candidate){.number = index};
    return (size_t)study.setting_count;
}

/* Steering forgets what the votes have shown, which a job does not. */
static void keep_learning(struct communicator *state, enum collective collective, bool saves)
{
    if (!state->device)
        return;
    struct device_collective *kept = &study.learned[study.current][collective],
                             *live = &state->device->of[collective];
    struct device_collective *to = saves ? kept : live, *from = saves ? live : kept;
    to->idleness = from->idleness;
    to->votes_to_skip = from->votes_to_skip;
    if (saves)
        study.mpi_is_unaware |= state->device->mpi_is_unaware;
    else if (study.mpi_is_unaware)
        device_note_unaware_mpi(state);
}

static void leave_setting(void *steered, enum collective collective)
{
    keep_learning(communicator_find_quickly(*(MPI_Comm *)steered), collective, true);
}

static MPI_Comm apply_setting(void *steered, enum collective collective, const struct candidate *candidate)
{
    static struct link_map *const volatile nothing_loaded;
    const struct setting *setting = &settings[study.current = candidate->number];
    MPI_Comm communicator = *(MPI_Comm *)steered;
    gpu_presence_link = setting->has_driver ? study.driver_link : &nothing_loaded;
    if (!steer_to_table(communicator, setting->has_device_rules ? &study.whole : &study.host_part))
        PMPI_Comm_call_errhandler(communicator, MPI_ERR_NO_MEM);
    keep_learning(communicator_find_quickly(communicator), collective, false);
    return communicator;
}

static const struct family settings_family = {
    FAMILY_TUTTI,
    MEMORY_HOST,
    .open = open_steered,
    .close = close_steered,
    .list = list_settings,
    .prepare = apply_setting,
    .restore = leave_setting,
};

/* Gives each setting's time over the baseline's, as a logarithm. */
static bool race_settings(struct sampler *sampler, enum collective collective, size_t bytes,
                          double log_ratios[SETTING_COUNT], struct error *error)
{
    struct survey survey = {0};
    sampler->list(sampler, collective, &(const struct candidate *){NULL});
    if (!survey_take(sampler, collective, (struct size_range){bytes, bytes}, INFINITY, &survey, error))
        return false;
    const struct sample_spec spec = survey_sample_spec(&survey, bytes);
    for (int pass = 0; pass < PASSES; pass++) {
        struct race race = {&spec, INFINITY, ROUNDS, ROUNDS, .keeps_all = true};
        struct measurement results[SETTING_COUNT];
        for (; race.count < study.setting_count; race.count++)
            race.shortlist[race.count] = race.count;
        if (!race_run(sampler, &race, results, error))
            return false;
        for (int index = 1; index < race.count; index++) {
            if (results[index].outcome != OUTCOME_OK)
                return error_set(error, "%s is wrong with %s", collective_name(collective),
                                 settings[index].name);
            log_ratios[index] -= log(results[index].speedup) / PASSES;
        }
    }
    return true;
}

static bool print_size(struct sampler *sampler, size_t bytes, struct error *error)
{
    double sums[SETTING_COUNT] = {0}, worsts[SETTING_COUNT] = {0};
    int count = 0;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        double log_ratios[SETTING_COUNT] = {0};
        if (collective == COLLECTIVE_BARRIER)
            continue;
        if (!race_settings(sampler, collective, bytes, log_ratios, error))
            return false;
        for (int index = 0; index < SETTING_COUNT; index++) {
            sums[index] += log_ratios[index];
            worsts[index] = fmax(worsts[index], log_ratios[index]);
        }
        count++;
    }
    printf("%-9s %8zu", study.buffers, bytes);
    for (int index = 1; index < study.setting_count; index++)
        printf("   %5.2f / %4.2f", exp(sums[index] / count), exp(worsts[index]));
    printf("\n");
    return true;
}

static bool drive(struct sampler *sampler, void *context, struct error *error)
{
    (void)context;
    for (size_t index = 0; index < sizeof sizes / sizeof sizes[0]; index++)
        if (!print_size(sampler, sizes[index], error))
            return false;
    return true;
}

static bool race_on(const char *buffers, const struct job_shape *job, const struct fabric *fabric,
                    struct error *error)
{
    study.buffers = buffers;
    return mpi_sampler_run(job,
                           &(struct mpi_sampler_request){&settings_family, job->shape,
                                                         study.whole.memory_bytes, fabric, &study.whole,
                                                         drive, NULL},
                           error) == SAMPLER_DONE;
}

static bool run(const struct job_shape *job, const struct fabric *fabric, struct error *error)
{
    study.host_part = study.whole;
    memset(study.host_part.entries[MEMORY_DEVICE], 0, sizeof study.host_part.entries[MEMORY_DEVICE]);
    const bool has_gpu = gpu_device_count(&(int){0}, error) && gpu_device_open(0, error);
    const bool has_driver = ranks_agree(job->world, gpu_presence_find() != NULL, error);
    study.driver_link = gpu_presence_link;
    study.setting_count = has_driver ? SETTING_COUNT : DRIVERLESS_SETTING_COUNT;
    if (job->rank == 0) {
        printf(
            "# time over the baseline's: the collectives' geometric mean / the worst; %s\n# buffers    bytes",
            has_gpu      ? "with a GPU"
            : has_driver ? "the driver has no GPU"
                         : "there is no CUDA driver");
        for (int index = 1; index < study.setting_count; index++)
            printf(" %14s", settings[index].name);
        printf("\n");
    }
    /* The driver is asked about a mapped array, and not about the heap. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_FROM_BYTES);
    if (has_driver && !race_on("mapped", job, fabric, error))
        return false;
    mallopt(M_MMAP_MAX, 0);
    return race_on("heap", job, fabric, error);
}

int main(int argc, char **argv)
{
    struct error error = {"usage: mpiexec -n 2 host_calls TABLE"};
    struct fabric *fabric = NULL;
    MPI_Init(&argc, &argv);
    struct job_shape job = job_shape_create(MPI_COMM_WORLD);
    const bool ok = argc == 2 && job.ranks > 1 &&
                    table_family_load(&job, argv[1], &study.whole, &fabric, &error) &&
                    run(&job, fabric, &error);
    if (!ok && job.rank == 0)
        error_print("%s", error.message);
    fabric_free(fabric);
    table_free(&study.whole);
    job_shape_destroy(&job);
    MPI_Finalize();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
