#include "tuner/candidates/device.h"

#include "algos/device/pipeline.h"
#include "algos/registry.h"
#include "gpu/awareness.h"
#include "gpu/device.h"
#include "gpu/module.h"
#include "gpu/queue.h"
#include "job/ranks.h"
#include "runtime/steer.h"
#include "tuner/candidates/table.h"

#include <stdlib.h>

enum {
    MOST_SEGMENTS = 32, /* more only add the cost of starting them */
    SMALLEST_RACED_BYTES = 4 << 10,
};

struct bench {
    const struct table *given;
    struct table table; /* borrows its host rules */
    struct table_entry entry;
    struct table_rule rule;
    MPI_Comm steered;
    int ordinal;
    int ranks;
    bool mpi_is_aware;
};

bool device_family_present(MPI_Comm communicator, struct error *error)
{
    int count;
    return ranks_agree(communicator,
                       (gpu_module_load(error) && gpu_device_count(&count, error)) ||
                           error_prefix(error, "rank %d", ranks_own(communicator)),
                       error);
}

bool device_family_expected(MPI_Comm communicator)
{
    return !ranks_agree(communicator, !gpu_module, &(struct error){0});
}

/* A node's GPUs are dealt out to its ranks in turn, as most applications do. */
static bool open_gpu(const struct sample_group *group, int *ordinal, struct error *error)
{
    MPI_Comm node;
    PMPI_Comm_split_type(group->communicator, MPI_COMM_TYPE_SHARED, group->rank, MPI_INFO_NULL, &node);
    const int local_rank = ranks_own(node);
    PMPI_Comm_free(&node);
    int count;
    if (!gpu_device_count(&count, error) || !gpu_device_open(local_rank % count, error))
        return error_prefix(error, "device buffers are left out: rank %d", group->rank);
    *ordinal = local_rank % count;
    return true;
}

static void bench_close(void *state)
{
    struct bench *bench = state;
    if (bench->steered != MPI_COMM_NULL)
        PMPI_Comm_free(&bench->steered);
    if (bench->ordinal >= 0)
        gpu_device_close(bench->ordinal);
    free(bench);
}

static void *bench_open(const struct sample_group *group, struct error *error)
{
    struct bench *bench = ranks_allocate(1, sizeof *bench);
    *bench = (struct bench){group->table,
                            *group->table,
                            {group->shape, group->shape, &bench->rule, .rule_count = 1},
                            .steered = MPI_COMM_NULL,
                            .ordinal = -1,
                            group->ranks};
    if (!ranks_agree(group->communicator, open_gpu(group, &bench->ordinal, error), error) ||
        !family_steer(group, true, &bench->steered, error)) {
        bench_close(bench);
        return NULL;
    }
    bench->mpi_is_aware = ranks_agree(group->communicator, gpu_mpi_is_aware(), &(struct error){0});
    return bench;
}

/* On an MPI that knows nothing of CUDA, `native` is whole-buffer staging already. */
static size_t bench_list(void *state, enum collective collective, struct candidate *candidates)
{
    const struct bench *bench = state;
    const unsigned meets = NEED_DEVICE_MEMORY | NEED_GPU_ON_EVERY_NODE;
    return family_list_registry(collective, bench->mpi_is_aware ? NEED_DEVICE_MEMORY : meets,
                                collective_has_device_rules(collective) ? meets : 0, bench->ranks,
                                candidates);
}

static size_t last_trial(const struct parameter_range *range)
{
    size_t index = PARAMETER_TRIAL_CAPACITY - 1;
    while (!range->trials[index])
        index--;
    return range->trials[index];
}

/* Candidates that a message is too short to tell apart are searched once. */
static enum fit bench_fit(void *state, enum collective collective, const struct candidate *candidate,
                          size_t bytes, struct memory_use *memory)
{
    (void)state, (void)memory;
    const size_t segment_bytes = candidate->method.parameters.value[PARAMETER_SEGMENT];
    const size_t depth = candidate->method.parameters.value[PARAMETER_DEPTH];
    if (segment_bytes == 0)
        return FIT_LIKELY;
    /* The one rule of such a collective is raced at every size, so it has few candidates. */
    if (!collective_traits[collective].sized)
        return segment_bytes <= PIPELINE_PRESET_BYTES && depth == PIPELINE_PRESET_DEPTH ? FIT_LIKELY
                                                                                        : FIT_NEVER;
    const struct parameter_range *ranges = candidate->method.algorithm->parameters;
    const size_t segments = (bytes + segment_bytes - 1) / segment_bytes;
    const bool distinct = (segment_bytes <= bytes || segment_bytes == ranges[PARAMETER_SEGMENT].trials[0]) &&
                          (depth <= segments || depth == ranges[PARAMETER_DEPTH].trials[0]);
    const bool sensible =
        segments <= MOST_SEGMENTS || segment_bytes == last_trial(&ranges[PARAMETER_SEGMENT]);
    return bytes >= SMALLEST_RACED_BYTES && distinct && sensible ? FIT_LIKELY : FIT_POSSIBLE;
}

static MPI_Comm steer(const struct bench *bench, const struct table *table)
{
    if (!steer_to_table(bench->steered, table))
        PMPI_Comm_call_errhandler(bench->steered, MPI_ERR_NO_MEM);
    return bench->steered;
}

static MPI_Comm bench_prepare(void *state, enum collective collective, const struct candidate *candidate)
{
    struct bench *bench = state;
    bench->rule = (struct table_rule){.up_to_bytes = SIZE_MAX, .choice = method_choice(&candidate->method)};
    bench->table.entries[SECTION_DEVICE][collective] = (struct table_entries){&bench->entry, 1};
    steer(bench, &bench->table);
    bench->table.entries[SECTION_DEVICE][collective].count = 0;
    return bench->steered;
}

static MPI_Comm bench_prepare_given(void *state, enum collective collective,
                                    const struct candidate *candidate)
{
    struct bench *bench = state;
    if (candidate->number != TABLE_CANDIDATE)
        return bench_prepare(state, collective,
                             &(struct candidate){.method.algorithm = registry_native(collective)});
    return steer(bench, bench->given);
}

static void *bench_allocate(void *state, size_t bytes)
{
    (void)state;
    return gpu_device_allocate(bytes);
}

static void bench_release(void *state, void *buffer)
{
    (void)state;
    gpu_device_free(buffer);
}

static void bench_copy(void *state, void *to, const void *from, size_t bytes)
{
    const struct bench *bench = state;
    struct error error;
    if (gpu_copy(to, from, bytes, &error))
        return;
    error_print("%s", error.message);
    PMPI_Comm_call_errhandler(bench->steered, MPI_ERR_OTHER);
}

const struct family device_family = {
    FAMILY_TUTTI,
    SECTION_DEVICE,
    .open = bench_open,
    .close = bench_close,
    .list = bench_list,
    .fit = bench_fit,
    .prepare = bench_prepare,
    .allocate = bench_allocate,
    .release = bench_release,
    .copy = bench_copy,
};

const struct family device_table_family = {
    FAMILY_TUTTI,
    SECTION_DEVICE,
    .open = bench_open,
    .close = bench_close,
    .list = table_family_list,
    .prepare = bench_prepare_given,
    .allocate = bench_allocate,
    .release = bench_release,
    .copy = bench_copy,
};
