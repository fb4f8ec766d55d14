/* What support for device buffers costs a call on host buffers.
 *
 * usage: mpiexec -n 2 host_calls TABLE     with rules for both host and device buffers
 *
 * The baseline is the table's host rules alone, on a node without a GPU. It races itself, to show the noise,
 * and the same with a GPU: alone, with the device rules, and with a CUDA-aware MPI. They take turns in one
 * job, so the driver is loaded throughout and is hidden from the runtime where it should be absent. */
#include "gpu/device.h"
#include "gpu/module.h"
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
    bool has_gpu, has_device_rules, mpi_is_aware;
} settings[] = {{"baseline", false, false, false},
                {"itself", false, false, false},
                {"gpu", true, false, false},
                {"device_rules", true, true, false},
                {"aware_mpi", true, false, true}};

enum { SETTING_COUNT = sizeof settings / sizeof settings[0] };

static struct study {
    struct table whole, host_part;
    struct device_votes learned[SETTING_COUNT][COLLECTIVE_BLOCKING_COUNT];
    int current;
    const char *buffers;
} study;

static void *open_steered(const struct sample_group *group, struct error *error)
{
    static MPI_Comm steered;
    return family_steer(group, true, &steered, error) ? &steered : NULL;
}

static void close_steered(void *steered)
{
    PMPI_Comm_free(steered);
}

static size_t list_settings(void *steered, enum collective collective, struct candidate *candidates)
{
    (void)steered, (void)collective;
    for (int index = 0; index < SETTING_COUNT; index++)
        candidates[index] = (struct candidate){.number = index};
    return SETTING_COUNT;
}

/* Each setting keeps what its votes have shown, as a job would. */
static void leave_setting(void *steered, enum collective collective)
{
    const struct communicator *state = communicator_find_quickly(*(MPI_Comm *)steered);
    if (state->votes)
        study.learned[study.current][collective] = state->votes[collective];
}

static MPI_Comm apply_setting(void *steered, enum collective collective, const struct candidate *candidate)
{
    const struct setting *setting = &settings[study.current = candidate->number];
    MPI_Comm communicator = *(MPI_Comm *)steered;
    struct communicator *state = communicator_find_quickly(communicator);
    state->context->has_gpu = setting->has_gpu;
    state->context->gpus = (struct gpus){setting->has_gpu, setting->has_gpu, setting->mpi_is_aware};
    if (!steer_to_table(communicator, setting->has_device_rules ? &study.whole : &study.host_part))
        PMPI_Comm_call_errhandler(communicator, MPI_ERR_NO_MEM);
    if (state->votes)
        state->votes[collective] = study.learned[study.current][collective];
    return communicator;
}

static const struct family settings_family = {
    FAMILY_TUTTI,
    SECTION_HOST,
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
        for (; race.count < SETTING_COUNT; race.count++)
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
    for (enum collective collective = 0; collective < COLLECTIVE_BLOCKING_COUNT; collective++) {
        double log_ratios[SETTING_COUNT] = {0};
        if (!collective_has_device_rules(collective))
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
    for (int index = 1; index < SETTING_COUNT; index++)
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
    memset(study.host_part.entries[SECTION_DEVICE], 0, sizeof study.host_part.entries[SECTION_DEVICE]);
    if (!ranks_agree(
            job->world,
            gpu_module_load(error) && gpu_device_count(&(int){0}, error) && gpu_device_open(0, error), error))
        return false;
    if (job->rank == 0) {
        printf("# time over the baseline's: the collectives' geometric mean / the worst\n# buffers    bytes");
        for (int index = 1; index < SETTING_COUNT; index++)
            printf(" %14s", settings[index].name);
        printf("\n");
    }
    /* The driver is asked about a mapped array, and not about the heap. */
    mallopt(M_MMAP_THRESHOLD, MAPPED_FROM_BYTES);
    if (!race_on("mapped", job, fabric, error))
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
