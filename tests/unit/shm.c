/* The shared-memory algorithms at rank counts that no test machine can launch. Each rank is a thread, and the
 * few MPI calls of the set-up are stood in for. */
#include "algos/registry.h"
#include "algos/shm/copy.h"
#include "engine/team.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_RANKS = 128 };

static int ranks;
static size_t cap_bytes;
static const size_t *sizes; /* in elements, ended by zero */
static int trial;           /* which of each parameter's trial values to use, or its preset if it has fewer */
static pthread_barrier_t barrier;
static const void *contributions[MOST_RANKS];
static _Thread_local int rank;
static _Atomic(const struct algorithm *) wrong;
static atomic_int calls;

static int fake_rank(MPI_Comm communicator, int *result)
{
    (void)communicator;
    *result = rank;
    return MPI_SUCCESS;
}

static int fake_size(MPI_Comm communicator, int *result)
{
    (void)communicator;
    *result = ranks;
    return MPI_SUCCESS;
}

static int fake_probe(int source, int tag, MPI_Comm communicator, int *found, MPI_Status *status)
{
    (void)source, (void)tag, (void)communicator, (void)status;
    *found = 0;
    return MPI_SUCCESS;
}

static int fake_bcast(void *buffer, int bytes, MPI_Datatype type, int root, MPI_Comm communicator)
{
    (void)type, (void)communicator;
    contributions[rank] = buffer;
    pthread_barrier_wait(&barrier);
    if (rank != root)
        memcpy(buffer, contributions[root], (size_t)bytes);
    pthread_barrier_wait(&barrier);
    return MPI_SUCCESS;
}

/* One int is a vote; anything longer is a mask of processors, of which any rank's will do. */
static int fake_allreduce(const void *own, void *all, int count, MPI_Datatype type, MPI_Op op,
                          MPI_Comm communicator)
{
    (void)type, (void)op, (void)communicator;
    contributions[rank] = own;
    pthread_barrier_wait(&barrier);
    memcpy(all, own, count == 1 ? sizeof(int) : (size_t)count);
    for (int peer = 0; count == 1 && peer < ranks; peer++)
        *(int *)all &= *(const int *)contributions[peer];
    pthread_barrier_wait(&barrier);
    return MPI_SUCCESS;
}

static uint64_t value(int from, int to, size_t index)
{
    return (uint64_t)from * 1000003 + (uint64_t)to * 10007 + index + 1;
}

/* Varying collectives get lopsided blocks, some of them empty. `to` is 0 where all receivers get the same. */
static struct block make_block(const struct collective_traits *traits, size_t elements, int place, int from,
                               int to)
{
    const bool varies = traits->input == BUFFER_VARYING || traits->output == BUFFER_VARYING;
    const size_t length =
        varies ? elements * (size_t)(((traits->reduces ? 0 : from) + to) % 3) / 2 : elements;
    return (struct block){place * elements * sizeof(uint64_t), length * sizeof(uint64_t)};
}

static bool gives_right_result(struct team *team, const struct method *method, size_t elements, int root)
{
    const struct collective_traits *traits = &collective_traits[method->algorithm->collective];
    const bool bcast = method->algorithm->collective == COLLECTIVE_BCAST;
    const bool sends = !traits->input_at_root_only || rank == root,
               receives = !traits->output_at_root_only || rank == root;
    const int inputs = traits->input == BUFFER_ONE ? 1 : ranks,
              outputs = traits->output == BUFFER_ONE ? 1 : ranks;
    const int me = inputs == 1 ? 0 : rank;
    uint64_t *input = calloc(elements * inputs, sizeof *input),
             *output = calloc(elements * outputs, sizeof *output);
    struct block input_blocks[MOST_RANKS] = {0}, output_blocks[MOST_RANKS] = {0};
    for (int to = 0; to < inputs; to++) {
        input_blocks[to] = make_block(traits, elements, to, rank, to);
        for (size_t index = 0; sends && index < elements; index++)
            (bcast ? output : input)[to * elements + index] = value(rank, to, index);
    }
    for (int from = 0; from < outputs; from++)
        output_blocks[from] = make_block(traits, elements, from, outputs == 1 ? root : from, me);
    const struct call call = {
        bcast   ? (char *)output
        : sends ? (char *)input
                : NULL,
        receives ? (char *)output : NULL,
        inputs == 1 ? input_blocks[0].bytes : output_blocks[0].bytes,
        root,
        sends && traits->input == BUFFER_VARYING ? input_blocks : NULL,
        receives && traits->output == BUFFER_VARYING ? output_blocks : NULL,
        reduction_find(REDUCTION_SUM, ELEMENT_UINT64),
    };
    bool right = team_run(team, method, &call) == MPI_SUCCESS;
    for (int from = 0; receives && from < outputs; from++)
        for (size_t index = 0; index < elements; index++) {
            uint64_t expected = value(outputs == 1 ? root : from, me, index);
            if (traits->reduces)
                expected = (value(0, me, index) + value(ranks - 1, me, index)) * (uint64_t)ranks / 2;
            right &= output[from * elements + index] ==
                     (index * sizeof *output < output_blocks[from].bytes ? expected : 0);
        }
    free(input);
    free(output);
    return right;
}

static void *run_rank(void *number)
{
    rank = (int)(intptr_t)number;
    struct team team = {.group = {.rank = rank, .ranks = ranks, .shape = {1, ranks}},
                        .memory_cap_bytes = cap_bytes};
    team.shm = shared_memory_create(&team.group, cap_bytes, true);
    for (size_t index = 0; team.shm && index < registry_count(); index++) {
        struct method method = {.algorithm = registry_at(index)};
        if (!(method.algorithm->needs & NEED_ONE_NODE) || method.algorithm->collective == COLLECTIVE_BARRIER)
            continue;
        for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
            const struct parameter_range *range = &method.algorithm->parameters[parameter];
            method.parameters.value[parameter] = range->trials[trial] ? range->trials[trial] : range->preset;
        }
        const bool rooted = collective_is_rooted(method.algorithm->collective);
        for (const size_t *elements = sizes; *elements; elements++, calls++)
            if (!gives_right_result(&team, &method, *elements, rooted ? (int)(index + *elements) % ranks : 0))
                wrong = method.algorithm;
    }
    shared_memory_destroy(team.shm);
    return NULL;
}

static void run_ranks(int count, size_t memory_cap_bytes, const size_t *elements)
{
    mpi = (struct mpi_api){.Comm_rank = fake_rank,
                           .Comm_size = fake_size,
                           .Iprobe = fake_probe,
                           .Bcast = fake_bcast,
                           .Allreduce = fake_allreduce};
    ranks = count;
    cap_bytes = memory_cap_bytes;
    sizes = elements;
    calls = 0;
    wrong = NULL;
    pthread_t threads[MOST_RANKS];
    pthread_barrier_init(&barrier, NULL, (unsigned)ranks);
    for (intptr_t number = 0; number < ranks; number++)
        assert_int_equal(pthread_create(&threads[number], NULL, run_rank, (void *)number), 0);
    for (int number = 0; number < ranks; number++)
        pthread_join(threads[number], NULL);
    pthread_barrier_destroy(&barrier);
    assert_true(calls > 0);
    const struct algorithm *algorithm = wrong;
    if (algorithm)
        fail_msg("%s %s is wrong", collective_name(algorithm->collective), algorithm->name);
}

static void every_algorithm_is_right_on_128_ranks(void **state)
{
    (void)state;
    run_ranks(128, TABLE_DEFAULT_MEMORY_BYTES, (const size_t[]){2, 290, 0});
}

static void every_algorithm_is_right_when_the_smallest_rings_wrap(void **state)
{
    (void)state;
    size_t smallest_cap_bytes = 0;
    while (!shm_bytes(13, smallest_cap_bytes))
        smallest_cap_bytes += 4096;
    run_ranks(13, smallest_cap_bytes, (const size_t[]){1, 7, 8, 70, 4200, 0});
}

static void every_algorithm_is_right_on_outputs_that_bypass_the_cache(void **state)
{
    (void)state;
    static const size_t elements[] = {180001, 0};
    trial = 2;
    run_ranks(3, TABLE_DEFAULT_MEMORY_BYTES, elements);
    trial = 0;
}

static void a_rank_keeps_within_any_cap_at_any_rank_count(void **state)
{
    (void)state;
    for (int ppn = 1; ppn <= 1024; ppn++) {
        assert_in_range(shm_bytes(ppn, TABLE_DEFAULT_MEMORY_BYTES), 1, TABLE_DEFAULT_MEMORY_BYTES / 4);
        for (size_t bytes = 1; bytes < TABLE_DEFAULT_MEMORY_BYTES; bytes *= 2)
            assert_in_range(shm_bytes(ppn, bytes), 0, bytes);
    }
}

static void check_copy(void (*copy)(char *, const char *, size_t), size_t offset, size_t bytes)
{
    _Alignas(SHM_LINE_BYTES) char source[8 * SHM_LINE_BYTES], target[sizeof source] = {0};
    char expected[sizeof source] = {0};
    for (size_t index = 0; index < sizeof source; index++)
        source[index] = (char)(1 + index % 251);
    memcpy(expected + offset, source + bytes % 3, bytes);
    copy(target + offset, source + bytes % 3, bytes);
    assert_memory_equal(target, expected, sizeof target);
}

static void copies_write_exactly_their_target_at_any_alignment_and_length(void **state)
{
    (void)state;
    for (size_t offset = SHM_LINE_BYTES; offset < 2 * SHM_LINE_BYTES; offset++)
        for (size_t bytes = 0; bytes <= 4 * SHM_LINE_BYTES; bytes++) {
            check_copy(copy_bytes, offset, bytes);
            check_copy(copy_streaming, offset, bytes);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_algorithm_is_right_on_128_ranks),
        cmocka_unit_test(every_algorithm_is_right_when_the_smallest_rings_wrap),
        cmocka_unit_test(every_algorithm_is_right_on_outputs_that_bypass_the_cache),
        cmocka_unit_test(a_rank_keeps_within_any_cap_at_any_rank_count),
        cmocka_unit_test(copies_write_exactly_their_target_at_any_alignment_and_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
