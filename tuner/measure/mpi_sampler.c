#include "tuner/measure/mpi_sampler.h"

#include "base/clock.h"
#include "job/ranks.h"
#include "tuner/measure/watchdog.h"
#include "tuner/measure/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COMMAND_CANDIDATE_CAPACITY = 64 };

static const double least_lateness_seconds = 200e-6;

struct command {
    enum { COMMAND_LIST, COMMAND_FIT, COMMAND_SAMPLE, COMMAND_END } kind;
    struct sample_spec spec;
    bool first;
    int count;
    int shortlist[COMMAND_CANDIDATE_CAPACITY];
};

struct mpi_sampler {
    struct sampler sampler;
    struct sample_group group;
    void *state;
    struct workload *workload;
    struct candidate *candidates[COLLECTIVE_COUNT];
    size_t candidate_counts[COLLECTIVE_COUNT];
    struct eligibility
        eligibilities[FAMILY_CANDIDATE_CAPACITY]; /* the result of the last command of each kind */
    double seconds[COMMAND_CANDIDATE_CAPACITY];
    const struct candidate *last_challenger;
    unsigned late_turn;
};

static void list_candidates(struct mpi_sampler *self, enum collective collective)
{
    if (self->candidates[collective])
        return;
    self->candidates[collective] = ranks_allocate(FAMILY_CANDIDATE_CAPACITY, sizeof(struct candidate));
    self->candidate_counts[collective] =
        self->sampler.family->list(self->state, collective, self->candidates[collective]);
}

static void fit_candidates(struct mpi_sampler *self, enum collective collective, size_t bytes)
{
    const struct family *family = self->sampler.family;
    int has_buffers = workload_set(self->workload, collective, bytes);
    PMPI_Allreduce(MPI_IN_PLACE, &has_buffers, 1, MPI_INT, MPI_MIN, self->group.communicator);
    for (size_t index = 0; index < self->candidate_counts[collective]; index++) {
        struct eligibility *eligibility = &self->eligibilities[index];
        *eligibility = (struct eligibility){.fit = has_buffers ? FIT_LIKELY : FIT_NEVER};
        if (has_buffers && family->fit)
            eligibility->fit = family->fit(self->state, collective, &self->candidates[collective][index],
                                           bytes, &eligibility->memory);
    }
}

/* The tuner's own barrier comes between one candidate's calls and the next one's, so that whoever is blamed
 * for a hang or a crash is the one that was running. */
static void synchronize(const struct mpi_sampler *self, const struct sample_spec *spec,
                        const struct candidate *candidate)
{
    const struct family *family = self->sampler.family;
    const struct series series = {family->name, family->buffers, spec->collective, self->group.shape};
    PMPI_Barrier(self->group.communicator);
    watchdog_enter(&series, spec->bytes, candidate->choice, spec->sample_seconds);
}

static double time_calls(struct mpi_sampler *self, const struct sample_spec *spec,
                         const struct candidate *candidate, int calls)
{
    const struct family *family = self->sampler.family;
    MPI_Comm communicator = family->prepare(self->state, spec->collective, candidate);
    workload_write(self->workload);
    synchronize(self, spec, candidate);
    const int roots = spec->calls > 1 ? self->group.ranks : 1;
    int root = 0, failed = false;
    const double start = clock_seconds();
    for (int call = 0; call < calls; call++) {
        root = call == 0 || root + 1 == roots ? 0 : root + 1;
        failed |= workload_call(self->workload, communicator, root) != MPI_SUCCESS;
    }
    const double seconds = (clock_seconds() - start) / calls / workload_pattern_count(self->workload);
    if (family->restore)
        family->restore(self->state, spec->collective);
    return !failed && workload_check(self->workload, root) ? seconds : INFINITY;
}

/* A barrier has no result to check, but no rank may leave it before a late one has come. */
static bool barrier_waits(struct mpi_sampler *self, const struct sample_spec *spec,
                          const struct candidate *candidate)
{
    const struct family *family = self->sampler.family;
    MPI_Comm communicator = family->prepare(self->state, spec->collective, candidate);
    const double lateness = fmax(least_lateness_seconds, 3 * spec->native_seconds), start = clock_seconds();
    synchronize(self, spec, candidate);
    if (self->late_turn++ % (unsigned)self->group.ranks == (unsigned)self->group.rank)
        for (const double until = clock_seconds() + lateness; clock_seconds() < until;)
            continue;
    workload_call(self->workload, communicator, 0);
    const bool waited = clock_seconds() - start > 0.9 * lateness;
    if (family->restore)
        family->restore(self->state, spec->collective);
    return waited;
}

/* Native leaves Tutti's rings alone, so the whole warm-up is only for a change of challenger. */
static bool warm_up(struct mpi_sampler *self, const struct sample_spec *spec, int number)
{
    const struct candidate *candidate = &self->candidates[spec->collective][number];
    const bool changes = number != CANDIDATE_NATIVE && candidate != self->last_challenger;
    if (changes)
        self->last_challenger = candidate;
    const int brief_calls = spec->calls > 1 ? 2 : 1;
    return !spec->warm_up_calls ||
           isfinite(time_calls(self, spec, candidate, changes ? spec->warm_up_calls : brief_calls));
}

static void sample_shortlist(struct mpi_sampler *self, const struct command *command)
{
    const struct sample_spec *spec = &command->spec;
    workload_set(self->workload, spec->collective, spec->bytes);
    for (int index = 0; index < command->count; index++) {
        const struct candidate *candidate = &self->candidates[spec->collective][command->shortlist[index]];
        bool right = true;
        if (command->first && collective_traits[spec->collective].input == BUFFER_NONE)
            right = barrier_waits(self, spec, candidate);
        /* A candidate's first call at a size may have to pin its staging memory. */
        if (command->first && self->sampler.family->buffers == SECTION_DEVICE)
            right &= isfinite(time_calls(self, spec, candidate, 1));
        right &= warm_up(self, spec, command->shortlist[index]);
        const double seconds = time_calls(self, spec, candidate, spec->calls);
        self->seconds[index] = right ? seconds : INFINITY;
    }
    PMPI_Allreduce(MPI_IN_PLACE, self->seconds, command->count, MPI_DOUBLE, MPI_MAX,
                   self->group.communicator);
    watchdog_leave();
}

/* Rank 0 broadcasts the command, and all ranks execute it. Returns false after the last one. */
static bool run_command(struct mpi_sampler *self, struct command *command)
{
    PMPI_Bcast(command, sizeof *command, MPI_BYTE, 0, self->group.communicator);
    if (command->kind == COMMAND_LIST)
        list_candidates(self, command->spec.collective);
    else if (command->kind == COMMAND_FIT)
        fit_candidates(self, command->spec.collective, command->spec.bytes);
    else if (command->kind == COMMAND_SAMPLE)
        sample_shortlist(self, command);
    return command->kind != COMMAND_END;
}

static size_t command_list(struct sampler *sampler, enum collective collective,
                           const struct candidate **candidates)
{
    struct mpi_sampler *self = (struct mpi_sampler *)sampler;
    run_command(self, &(struct command){COMMAND_LIST, .spec.collective = collective});
    *candidates = self->candidates[collective];
    return self->candidate_counts[collective];
}

static void command_fit(struct sampler *sampler, enum collective collective, size_t bytes,
                        struct eligibility *eligibilities)
{
    struct mpi_sampler *self = (struct mpi_sampler *)sampler;
    run_command(self, &(struct command){COMMAND_FIT, .spec = {collective, .bytes = bytes}});
    memcpy(eligibilities, self->eligibilities, self->candidate_counts[collective] * sizeof *eligibilities);
}

static bool command_sample(struct sampler *sampler, const struct sample_spec *spec, bool first,
                           const int *shortlist, int count, double *seconds, struct error *error)
{
    struct mpi_sampler *self = (struct mpi_sampler *)sampler;
    for (int done = 0; done < count; done += COMMAND_CANDIDATE_CAPACITY) {
        if (watchdog_stop_requested())
            return error_set(error, "stopped by a signal");
        struct command command = {
            COMMAND_SAMPLE, *spec, first,
            .count = count - done < COMMAND_CANDIDATE_CAPACITY ? count - done : COMMAND_CANDIDATE_CAPACITY};
        memcpy(command.shortlist, shortlist + done, (size_t)command.count * sizeof *shortlist);
        run_command(self, &command);
        memcpy(seconds + done, self->seconds, (size_t)command.count * sizeof *seconds);
    }
    return true;
}

static double read_clock(struct sampler *sampler)
{
    (void)sampler;
    return clock_seconds();
}

static bool drive_or_serve(struct mpi_sampler *self, const struct mpi_sampler_request *request,
                           struct error *error)
{
    struct command command = {.kind = COMMAND_END};
    if (self->group.rank == 0) {
        const bool ok = request->drive(&self->sampler, request->context, error);
        run_command(self, &command);
        return ok;
    }
    while (run_command(self, &command))
        continue;
    return true;
}

static enum mpi_sampler_result run_on_group(MPI_Comm communicator, const struct mpi_sampler_request *request,
                                            struct error *error)
{
    const struct family *family = request->family;
    struct mpi_sampler self = {
        .sampler = {family, request->shape, command_list, command_fit, command_sample, read_clock},
        .group = {communicator, ranks_own(communicator), ranks_count(communicator), request->shape,
                  request->memory_cap_bytes ? request->memory_cap_bytes : TABLE_DEFAULT_MEMORY_BYTES,
                  request->fabric, request->table},
    };
    watchdog_watch(communicator);
    if (!(self.state = family->open(&self.group, error)))
        return SAMPLER_UNAVAILABLE;
    self.workload = workload_create(family, self.state, self.group.rank, self.group.ranks, request->shape);
    const bool ok = drive_or_serve(&self, request, error);
    workload_destroy(self.workload);
    family->close(self.state);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        free(self.candidates[collective]);
    return ok ? SAMPLER_DONE : SAMPLER_FAILED;
}

enum mpi_sampler_result mpi_sampler_run(const struct job_shape *job,
                                        const struct mpi_sampler_request *request, struct error *error)
{
    int result = SAMPLER_DONE;
    MPI_Comm communicator = job_shape_select(job, request->shape, request->family->buffers == SECTION_SPREAD);
    if (communicator != MPI_COMM_NULL) {
        result = run_on_group(communicator, request, error);
        PMPI_Comm_free(&communicator);
    }
    ranks_agree(job->world, result == SAMPLER_DONE, error);
    PMPI_Bcast(&result, 1, MPI_INT, 0, job->world);
    return result;
}
