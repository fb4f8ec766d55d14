#include "tuner/measure/workload.h"

#include "base/extremes.h"
#include "job/ranks.h"
#include "mpi/arguments.h"
#include "runtime/completion.h"
#include "runtime/dispatch.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RANK_STRIDE = 1000003, /* between two ranks' values; sums stay exact up to 100,000 ranks */
    SPARSE_PEERS = 6,      /* as in a three-dimensional stencil */
    LEAST_BUFFER_BYTES = 1 << 20,
    /* Both buffers start where malloc puts a large array. At offsets in a page that differ slightly, some
     * processors copy at half their speed. */
    PAGE_BYTES = 4096,
    MALLOC_OFFSET_BYTES = 16,
};

struct buffer_pair {
    void *pages;
    double *host;
    double *passed; /* what the collective is given: `host`, or the family's own memory */
};

struct workload {
    const struct family *family;
    void *state;
    int rank, ranks;
    struct shape shape;
    enum collective collective;
    enum pattern { PATTERN_EQUAL, PATTERN_SKEWED, PATTERN_SPARSE } pattern;
    int count; /* doubles in one block */
    int *counts, *displacements;
    int *sent_counts, *received_counts; /* where the pattern is not equal */
    int *ring_counts;                   /* both ways, of a sparse pattern's two nearest peers */
    MPI_Aint *addresses;
    MPI_Datatype *types;
    size_t capacity_bytes;
    struct buffer_pair input, output;
    int64_t salt;
};

struct workload *workload_create(const struct family *family, void *state, int rank, int ranks,
                                 struct shape shape)
{
    struct workload *workload = ranks_allocate(1, sizeof *workload);
    *workload = (struct workload){family,
                                  state,
                                  rank,
                                  ranks,
                                  shape,
                                  .sent_counts = ranks_allocate((size_t)ranks, sizeof(int)),
                                  .received_counts = ranks_allocate((size_t)ranks, sizeof(int)),
                                  .ring_counts = ranks_allocate((size_t)ranks, sizeof(int)),
                                  .counts = ranks_allocate((size_t)ranks, sizeof(int)),
                                  .displacements = ranks_allocate((size_t)ranks, sizeof(int)),
                                  .addresses = ranks_allocate((size_t)ranks, sizeof(MPI_Aint)),
                                  .types = ranks_allocate((size_t)ranks, sizeof(MPI_Datatype))};
    return workload;
}

static void release(const struct workload *workload, struct buffer_pair *pair)
{
    if (workload->family->release && pair->passed)
        workload->family->release(workload->state, pair->passed);
    free(pair->pages);
    *pair = (struct buffer_pair){0};
}

static bool allocate(const struct workload *workload, struct buffer_pair *pair, size_t bytes)
{
    if (posix_memalign(&pair->pages, PAGE_BYTES, MALLOC_OFFSET_BYTES + bytes) == 0)
        pair->host = (double *)((char *)pair->pages + MALLOC_OFFSET_BYTES);
    pair->passed =
        workload->family->allocate ? workload->family->allocate(workload->state, bytes) : pair->host;
    return pair->host && pair->passed;
}

void workload_destroy(struct workload *workload)
{
    release(workload, &workload->input);
    release(workload, &workload->output);
    free(workload->counts);
    free(workload->sent_counts);
    free(workload->ring_counts);
    free(workload->received_counts);
    free(workload->displacements);
    free(workload->addresses);
    free(workload->types);
    free(workload);
}

/* Keeps the old buffers if it fails. */
static bool grow(struct workload *workload, size_t bytes)
{
    struct buffer_pair input = {0}, output = {0};
    const bool ok = allocate(workload, &input, bytes) && allocate(workload, &output, bytes);
    release(workload, ok ? &workload->input : &input);
    release(workload, ok ? &workload->output : &output);
    if (ok)
        workload->input = input, workload->output = output, workload->capacity_bytes = bytes;
    return ok;
}

static size_t blocks_in(const struct workload *workload, enum collective collective, enum buffer_form form)
{
    const int peers = collective_traits[collective].among_neighbours
                          ? family_count_neighbours(workload->ranks)
                          : workload->ranks;
    return form == BUFFER_NONE ? 0 : form == BUFFER_ONE ? 1 : (size_t)peers;
}

/* Memory is overcommitted, so a failed allocation is no warning. With a rank on every core, the two buffers
 * and an algorithm's scratch stay well within the node. */
static size_t largest_buffer_bytes(void)
{
    static size_t bytes;
    if (!bytes)
        bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) /
                (size_t)sysconf(_SC_NPROCESSORS_ONLN) / 8;
    return bytes < INT_MAX ? bytes : INT_MAX;
}

int workload_sparse_peers(int ranks)
{
    return table_sparse_peers(ranks) < SPARSE_PEERS ? table_sparse_peers(ranks) : SPARSE_PEERS;
}

/* Half of the peers lie on each side, at distances that grow like those of a grid's neighbours. */
static bool is_sparse_peer(int from, int to, int ranks)
{
    const int side = (int)most_of((size_t)cbrt(ranks), 2), distance = (to - from + ranks) % ranks;
    for (int index = 0, step = 1; index < workload_sparse_peers(ranks); step *= index++ % 2 ? side : 1)
        if (distance == (index % 2 ? ranks - step : step))
            return true;
    return false;
}

/* The doubles that one rank gives another. A skewed call has a few full blocks, many short ones and some
 * empty ones. In a rooted call only the rank that is not the root counts. */
static int count_between(const struct workload *workload, int from, int to)
{
    static const int divisors[] = {1, 16, 4, 0, 16, 2, 8};
    const struct collective_traits *traits = &collective_traits[workload->collective];
    if (workload->pattern != PATTERN_SKEWED)
        return workload->pattern == PATTERN_EQUAL || is_sparse_peer(from, to, workload->ranks)
                   ? workload->count
                   : 0;
    const size_t key =
        (traits->input_at_root_only ? 0 : 3 * (size_t)from) + (traits->output_at_root_only ? 0 : (size_t)to);
    const int divisor = divisors[key % (sizeof divisors / sizeof *divisors)];
    return divisor ? (workload->count + divisor - 1) / divisor : 0;
}

static enum pattern pattern_for(const struct workload *workload, enum collective collective)
{
    const struct series series = {workload->family->name, workload->family->buffers, collective,
                                  workload->shape};
    return series.buffers == SECTION_SPARSE                                    ? PATTERN_SPARSE
           : series_has_sizes(&series) && !collective_traits[collective].sized ? PATTERN_SKEWED
                                                                               : PATTERN_EQUAL;
}

int workload_pattern_count(const struct workload *workload)
{
    return workload->pattern == PATTERN_EQUAL ? 1 : 2;
}

bool workload_set(struct workload *workload, enum collective collective, size_t bytes)
{
    const struct collective_traits *traits = &collective_traits[collective];
    const size_t blocks =
        blocks_in(workload, collective,
                  traits->input > BUFFER_ONE || traits->output > BUFFER_ONE ? BUFFER_EACH : BUFFER_ONE);
    if (bytes > largest_buffer_bytes() / blocks)
        return false;
    const size_t needed_bytes = blocks * bytes > LEAST_BUFFER_BYTES ? blocks * bytes : LEAST_BUFFER_BYTES;
    if (needed_bytes > workload->capacity_bytes && !grow(workload, needed_bytes))
        return false;
    workload->collective = collective;
    workload->count = (int)(bytes / sizeof(double));
    workload->pattern = pattern_for(workload, collective);
    for (int rank = 0; rank < workload->ranks; rank++) {
        workload->counts[rank] = workload->count;
        workload->sent_counts[rank] = count_between(workload, workload->rank, rank);
        workload->received_counts[rank] = count_between(workload, rank, workload->rank);
        const int distance = abs(rank - workload->rank);
        const bool is_beside = distance == 1 || distance == workload->ranks - 1;
        workload->ring_counts[rank] =
            is_beside && workload->received_counts[rank] ? workload->sent_counts[rank] : 0;
        const int start = (size_t)rank < blocks ? rank * workload->count : 0;
        workload->addresses[rank] = start * (MPI_Aint)sizeof(double);
        workload->displacements[rank] = traits->lists_types ? (int)workload->addresses[rank] : start;
        workload->types[rank] = MPI_DOUBLE;
    }
    return true;
}

/* A rank's input counts up from here, so every block of every result is an arithmetic progression. */
static int64_t first_value(const struct workload *workload, int rank)
{
    return (int64_t)rank * RANK_STRIDE + workload->salt;
}

void workload_write(struct workload *workload)
{
    workload->salt = (workload->salt + 1) % 1000;
    const size_t count =
        blocks_in(workload, workload->collective, collective_traits[workload->collective].input) *
        (size_t)workload->count;
    const int64_t first = first_value(workload, workload->rank);
    double *values = workload->input.host;
    for (size_t index = 0; index < count; index++)
        values[index] = (double)(first + (int64_t)index);
    if (workload->family->copy && count)
        workload->family->copy(workload->state, workload->input.passed, values, count * sizeof *values);
}

/* The counts are NULL for equal blocks. */
static int call_once(const struct workload *workload, MPI_Comm communicator, int root, const int *sent,
                     const int *received)
{
    const enum collective collective = workload->collective;
    const bool calls_mpi = workload->family->calls_mpi;
    const struct side each = {NULL,
                              workload->count,
                              MPI_DOUBLE,
                              workload->counts,
                              collective_blocking(collective) == COLLECTIVE_NEIGHBOR_ALLTOALLW
                                  ? (void *)workload->addresses
                                  : workload->displacements,
                              workload->types};
    struct arguments call = {.send = each, .receive = each, .op = MPI_SUM, .root = root}, *a = &call;
    if (sent) {
        call.send.counts = sent, call.send.count = sent[root];
        call.receive.counts = received, call.receive.count = received[root];
    }
    call.send.address = workload->input.passed;
    call.receive.address = collective_blocking(collective) == COLLECTIVE_BCAST && workload->rank == root
                               ? workload->input.passed
                               : workload->output.passed;
    MPI_Request request;
    int status;
    switch (collective) {
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    case COLLECTIVE_##upper:                                                                                 \
        return (calls_mpi ? PMPI_##Name : dispatch_##Name)(SIGNATURE(AS_PLAIN_ARGUMENT, groups)              \
                                                               communicator);                                \
    case COLLECTIVE_I##upper:                                                                                \
        status = dispatch_I##lower(SIGNATURE(AS_PLAIN_ARGUMENT, groups) communicator, &request);             \
        break;
        COLLECTIVES(X)
#undef X
    default:
        __builtin_unreachable();
    }
    return status == MPI_SUCCESS ? completion_Wait(&request, MPI_STATUS_IGNORE) : status;
}

/* Combining messages costs the same for two peers as for six, so a sparse sample times both. The last
 * call is the one that is checked. */
int workload_call(const struct workload *workload, MPI_Comm communicator, int root)
{
    const int *sent = workload->sent_counts, *received = workload->received_counts,
              *ring = workload->ring_counts;
    int status = MPI_SUCCESS;
    if (workload->pattern == PATTERN_SPARSE)
        status = call_once(workload, communicator, root, ring, ring);
    if (status == MPI_SUCCESS && workload->pattern != PATTERN_EQUAL)
        status = call_once(workload, communicator, root, sent, received);
    if (status == MPI_SUCCESS && workload->pattern != PATTERN_SPARSE)
        status = call_once(workload, communicator, root, NULL, NULL);
    return status;
}

static bool is_progression(const double *values, size_t count, int64_t first, int64_t step)
{
    for (size_t index = 0; index < count; index++, first += step)
        if (values[index] != (double)first)
            return false;
    return true;
}

bool workload_check(struct workload *workload, int root)
{
    const struct collective_traits *traits = &collective_traits[workload->collective];
    const bool is_root = workload->rank == root;
    if (traits->output == BUFFER_NONE || (traits->output_at_root_only && !is_root) ||
        (collective_blocking(workload->collective) == COLLECTIVE_BCAST && is_root))
        return true;
    const size_t count = (size_t)workload->count,
                 blocks = blocks_in(workload, workload->collective, traits->output);
    double *values = workload->output.host;
    if (workload->family->copy)
        workload->family->copy(workload->state, values, workload->output.passed,
                               blocks * count * sizeof *values);

    const int rank = workload->rank, ranks = workload->ranks;
    const int64_t stride = traits->input == BUFFER_ONE ? 0 : workload->count;
    const int64_t operands = traits->prefix ? rank + (traits->prefix == PREFIX_INCLUSIVE) : ranks;
    if (traits->reduces)
        return !operands || is_progression(values, count,
                                           operands * (first_value(workload, 0) + rank * stride) +
                                               RANK_STRIDE * operands * (operands - 1) / 2,
                                           operands);
    for (int block = 0; (size_t)block < blocks; block++) {
        const int64_t first = traits->among_neighbours
                                  ? first_value(workload, (rank + ranks - 1 - block) % ranks) + block * stride
                                  : first_value(workload, blocks > 1 ? block : root) + rank * stride;
        const size_t received =
            workload->pattern == PATTERN_SPARSE ? (size_t)workload->received_counts[block] : count;
        if (!is_progression(values + (size_t)block * count, received, first, 1))
            return false;
    }
    return true;
}
