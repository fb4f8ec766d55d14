/* The shared-memory algorithms and their channels, at rank counts that no test machine can launch. Each rank
 * is a thread. */
#include "algos/registry.h"
#include "algos/shm/channel.h"
#include "algos/shm/cma.h"
#include "algos/shm/copy.h"
#include "algos/shm/hierarchy.h"
#include "tests/support/fixed_sum.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { MOST_RANKS = 256 };

static int ranks;
static struct arena_plan plan;
static char *segments;
static uint16_t in_order[MOST_RANKS];
static void (*job)(struct arena *arena);
static const size_t *sizes; /* in elements, ended by zero */
static int trial;           /* which of each parameter's trial values to use, or its preset if it has fewer */
static size_t forced_radix; /* or 0 */
static pthread_barrier_t barrier;
static _Thread_local int rank;
static _Thread_local struct hierarchy_cache hierarchies;
static struct place places[MOST_RANKS];
static const char *only_names = ""; /* the start of the names of the algorithms to walk */
static _Atomic(const struct algorithm *) wrong;
static atomic_int calls, refusals;

static void run(struct shm *shm, const struct method *method, const struct call *call)
{
    shm_begin(shm, signature_of(method->algorithm->collective, 0, call->root, 0));
    method->algorithm->run(shm, call, &method->parameters);
    calls++;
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

static int operands_of(const struct collective_traits *traits)
{
    return traits->prefix ? rank + (traits->prefix == PREFIX_INCLUSIVE) : ranks;
}

static bool gives_right_result(struct shm *shm, const struct method *method, size_t elements, int root)
{
    const struct collective_traits *traits = &collective_traits[method->algorithm->collective];
    const bool bcast = method->algorithm->collective == COLLECTIVE_BCAST;
    const bool sends = !traits->input_at_root_only || rank == root,
               receives = (!traits->output_at_root_only || rank == root) && operands_of(traits) > 0;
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
        NULL,
    };
    run(shm, method, &call);
    bool right = shm->outcome == SHM_DONE;
    for (int from = 0; receives && from < outputs; from++)
        for (size_t index = 0; index < elements; index++) {
            uint64_t expected = value(outputs == 1 ? root : from, me, index);
            if (traits->reduces)
                expected = (value(0, me, index) + value(operands_of(traits) - 1, me, index)) *
                           (uint64_t)operands_of(traits) / 2;
            right &= output[from * elements + index] ==
                     (index * sizeof *output < output_blocks[from].bytes ? expected : 0);
        }
    free(input);
    free(output);
    return right;
}

static bool rounds_by_the_fixed_tree(struct shm *shm, const struct method *method, size_t elements, int root)
{
    const struct collective_traits *traits = &collective_traits[method->algorithm->collective];
    const size_t blocks = traits->input == BUFFER_ONE ? 1 : (size_t)ranks,
                 first = blocks == 1 ? 0 : (size_t)rank * elements;
    double *input = calloc(blocks * elements, sizeof *input), *output = calloc(elements, sizeof *output);
    struct block input_blocks[MOST_RANKS];
    for (size_t index = 0; index < blocks * elements; index++)
        input[index] = fixed_sum_operand(rank, index);
    for (size_t block = 0; block < blocks; block++)
        input_blocks[block] = (struct block){block * elements * sizeof *input, elements * sizeof *input};
    const bool receives = (!traits->output_at_root_only || rank == root) && operands_of(traits) > 0;
    run(shm, method,
        &(struct call){(char *)input, receives ? (char *)output : NULL, elements * sizeof *input, root,
                       traits->input == BUFFER_VARYING ? input_blocks : NULL,
                       .reduction = reduction_find(REDUCTION_SUM, ELEMENT_DOUBLE)});
    bool right = true;
    for (size_t index = 0; receives && index < elements; index++)
        right &= output[index] == fixed_sum(0, operands_of(traits), first + index);
    free(input);
    free(output);
    return right;
}

static struct shm *open_channel(struct arena *arena, uint64_t id)
{
    return channel_open(arena, id, &(struct shm_members){rank, ranks, in_order, NULL, &hierarchies});
}

static void walk(struct arena *arena, bool reductions_only)
{
    struct shm *shm = open_channel(arena, 0);
    for (size_t index = 0; channel_join(shm) && index < registry_count(); index++) {
        struct method method = {.algorithm = registry_at(index)};
        const enum collective collective = method.algorithm->collective;
        if (!method.algorithm->run || collective == COLLECTIVE_BARRIER ||
            strncmp(method.algorithm->name, only_names, strlen(only_names)) != 0 ||
            (reductions_only && !collective_traits[collective].reduces))
            continue;
        for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
            const struct parameter_range *range = &method.algorithm->parameters[parameter];
            method.parameters.value[parameter] = range->trials[trial] ? range->trials[trial] : range->preset;
        }
        if (forced_radix)
            method.parameters.value[PARAMETER_RADIX] = forced_radix;
        for (const size_t *elements = sizes; *elements; elements++)
            if (!(reductions_only ? rounds_by_the_fixed_tree : gives_right_result)(
                    shm, &method, *elements,
                    collective_is_rooted(collective) ? (int)(index + *elements) % ranks : 0))
                wrong = method.algorithm;
    }
    channel_close(shm);
}

static void walk_all(struct arena *arena)
{
    walk(arena, false);
}

static void walk_reductions(struct arena *arena)
{
    walk(arena, true);
}

static void make_no_progress(void *context)
{
    (void)context;
}

static void stop(void *context, const char *message)
{
    (void)context;
    error_print("%s", message);
    abort();
}

static void *run_rank(void *number)
{
    rank = (int)(intptr_t)number;
    struct arena *arena = arena_attach(segments, rank, ranks, &plan, places[rank]);
    arena->hooks = (struct arena_hooks){make_no_progress, stop, NULL};
    arena->crowded = true;
    pthread_barrier_wait(&barrier);
    arena->single_copy = cma_is_permitted(arena);
    job(arena);
    pthread_barrier_wait(&barrier);
    channel_forget_closed(arena);
    hierarchy_cache_free(&hierarchies);
    arena_detach(arena);
    return NULL;
}

static void run_job(void (*body)(struct arena *), int count, size_t memory_cap_bytes, const size_t *elements)
{
    job = body;
    ranks = count;
    plan = arena_plan(ranks, memory_cap_bytes, SIZE_MAX, false);
    plan.cap_bytes *= (size_t)ranks; /* the threads have one budget between them */
    segments = mmap(NULL, plan.segment_bytes * (size_t)ranks, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(segments, MAP_FAILED);
    sizes = elements;
    calls = refusals = 0;
    wrong = NULL;
    pthread_t threads[MOST_RANKS];
    pthread_barrier_init(&barrier, NULL, (unsigned)ranks);
    for (intptr_t number = 0; number < ranks; number++)
        in_order[number] = (uint16_t)number;
    for (intptr_t number = 0; number < ranks; number++)
        assert_int_equal(pthread_create(&threads[number], NULL, run_rank, (void *)number), 0);
    for (int number = 0; number < ranks; number++)
        pthread_join(threads[number], NULL);
    pthread_barrier_destroy(&barrier);
    munmap(segments, plan.segment_bytes * (size_t)ranks);
    sizes = NULL;
    assert_true(calls > 0);
    const struct algorithm *algorithm = wrong;
    if (algorithm)
        fail_msg("%s %s is wrong", collective_name(algorithm->collective), algorithm->name);
}

static void run_ranks(int count, size_t memory_cap_bytes, const size_t *elements)
{
    run_job(walk_all, count, memory_cap_bytes, elements);
}

static size_t smallest_cap_bytes(int count)
{
    size_t bytes = 0;
    while (!arena_plan(count, bytes, SIZE_MAX, false).segment_bytes)
        bytes += 4096;
    return bytes;
}

static void fill_shape(const char *shape)
{
    struct error error;
    for (int index = 0; index < MOST_RANKS; index++)
        assert_true(place_in_shape(shape, index, &places[index], &error));
}

static void every_algorithm_is_right_on_128_ranks(void **state)
{
    (void)state;
    fill_shape("2x8x8");
    run_ranks(128, TABLE_DEFAULT_MEMORY_BYTES, (const size_t[]){2, 290, 0});
}

static void every_algorithm_is_right_when_the_smallest_rings_wrap(void **state)
{
    (void)state;
    fill_shape("2x2x3");
    run_ranks(13, smallest_cap_bytes(13), (const size_t[]){1, 7, 8, 70, 4200, 0});
}

static void every_algorithm_is_right_on_outputs_that_bypass_the_cache(void **state)
{
    (void)state;
    static const size_t elements[] = {180001, 0};
    trial = 2;
    run_ranks(3, TABLE_DEFAULT_MEMORY_BYTES, elements);
    trial = 0;
}

static void every_reduction_evaluates_the_fixed_tree(void **state)
{
    (void)state;
    static const int counts[] = {2, 3, 5, 8, 11, 23};
    for (size_t index = 0; index < sizeof counts / sizeof *counts; index++) {
        trial = (int)index % 3;
        run_job(walk_reductions, counts[index], TABLE_DEFAULT_MEMORY_BYTES,
                (const size_t[]){1, 100, 2100, 0});
    }
    trial = 0;
}

/* Runs of neighbours in random parts of the node, some of them unbound. Runs of one are a round-robin
 * placement. */
static void scatter_places(unsigned seed, int longest_run)
{
    for (int index = 0; index < MOST_RANKS;) {
        const struct place place = {{rand_r(&seed) % 4 - 1, rand_r(&seed) % 2, rand_r(&seed) % 2}, 0};
        for (int left = 1 + rand_r(&seed) % longest_run; left > 0 && index < MOST_RANKS; left--)
            places[index++] = place;
    }
}

static atomic_int arrivals;

static void meet_in_barriers(struct arena *arena)
{
    struct shm *shm = open_channel(arena, 0);
    struct method method = method_preset(COLLECTIVE_BARRIER, "shm_levels");
    for (int round = 1; channel_join(shm) && round <= 40; round++) {
        method.parameters.value[PARAMETER_RADIX] = (size_t)2 << round % 5;
        arrivals++;
        run(shm, &method, &(struct call){0});
        if (arrivals < round * ranks)
            wrong = method.algorithm;
    }
    channel_close(shm);
}

static void the_hierarchy_may_be_uneven_interleaved_and_deep(void **state)
{
    (void)state;
    static const int counts[] = {2, 4, 7, 12, 19, 24, 33};
    only_names = "shm_levels";
    for (unsigned seed = 0; seed < 2 * sizeof counts / sizeof *counts; seed++) {
        const int count = counts[seed / 2];
        scatter_places(seed, seed % 3 ? 9 : 1);
        forced_radix = (size_t)2 << seed % 4;
        run_ranks(count, seed % 2 ? TABLE_DEFAULT_MEMORY_BYTES : smallest_cap_bytes(count),
                  (const size_t[]){1, 2, 4, 31, 700, 0});
        run_job(walk_reductions, count, TABLE_DEFAULT_MEMORY_BYTES, (const size_t[]){1, 100, 0});
        arrivals = 0;
        run_job(meet_in_barriers, count, TABLE_DEFAULT_MEMORY_BYTES, NULL);
    }
    forced_radix = 0;
    fill_shape("1x3x1");
    run_ranks(3, TABLE_DEFAULT_MEMORY_BYTES, (const size_t[]){40001, 0});
    fill_shape("2x16x8");
    run_ranks(256, TABLE_DEFAULT_MEMORY_BYTES, (const size_t[]){2, 0});
    run_job(walk_reductions, 256, TABLE_DEFAULT_MEMORY_BYTES, (const size_t[]){9, 0});
    only_names = "";
}

/* Opens sizes[0] channels, uses every sizes[1]th for bcasts of sizes[2] elements, and closes them all; three
 * times. */
static void hold_channels(struct arena *arena)
{
    const struct method method =
        method_preset(COLLECTIVE_BCAST, sizes[2] < 100 ? "shm_inline" : "shm_chunked");
    struct shm **channels = calloc(sizes[0], sizeof(struct shm *));
    for (size_t spell = 0; spell < 3; spell++) {
        for (size_t index = 0; index < sizes[0]; index++)
            channels[index] = open_channel(arena, spell * sizes[0] + index);
        for (size_t index = 0; index < sizes[0]; index++)
            refusals += !channel_join(channels[index]) && rank == 0;
        for (int round = 0; round < 3; round++)
            for (size_t index = 0; index < sizes[0]; index += sizes[1])
                if (channel_join(channels[index]) &&
                    !gives_right_result(channels[index], &method, sizes[2], (int)index % ranks))
                    wrong = method.algorithm;
        for (size_t index = 0; index < sizes[0]; index++)
            channel_close(channels[index]);
        pthread_barrier_wait(&barrier);
    }
    free(channels);
}

static void channels_for_2000_communicators_fit_the_default_cap_at_2_and_256_ranks(void **state)
{
    (void)state;
    run_job(hold_channels, 2, TABLE_DEFAULT_MEMORY_BYTES, (const size_t[]){2000, 1, 40});
    assert_int_equal(refusals, 0);
    run_job(hold_channels, 256, TABLE_DEFAULT_MEMORY_BYTES, (const size_t[]){2000, 97, 1000});
    assert_int_equal(refusals, 0);
}

/* A rank that thought otherwise would leave the others waiting. */
static void all_members_agree_that_a_full_arena_has_no_room(void **state)
{
    (void)state;
    run_job(hold_channels, 3, 4 * smallest_cap_bytes(3), (const size_t[]){200, 1, 1000});
    assert_in_range(refusals, 1, 3 * 200 - 3);
    run_job(hold_channels, 3, smallest_cap_bytes(3), (const size_t[]){2000, 1, 30});
    assert_in_range(refusals, 1, 3 * 2000 - 1);
}

/* The pool and its slots become resident only by the budget's leave. */
static size_t bytes_without_pool(int ppn, size_t cap_bytes)
{
    const struct arena_plan planned = arena_plan(ppn, cap_bytes, SIZE_MAX, false);
    return planned.segment_bytes - planned.slots_bytes - planned.pool_bytes;
}

static void a_rank_keeps_within_any_cap_at_any_rank_count(void **state)
{
    (void)state;
    for (int ppn = 1; ppn <= 1024; ppn++) {
        assert_in_range(bytes_without_pool(ppn, TABLE_DEFAULT_MEMORY_BYTES), 1, TABLE_DEFAULT_MEMORY_BYTES);
        for (size_t bytes = 1; bytes < TABLE_DEFAULT_MEMORY_BYTES; bytes *= 2) {
            assert_in_range(bytes_without_pool(ppn, bytes), 0, bytes);
            assert_in_range(arena_plan(ppn, SIZE_MAX, bytes * (size_t)ppn, true).segment_bytes, 0, bytes);
        }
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
        cmocka_unit_test(every_reduction_evaluates_the_fixed_tree),
        cmocka_unit_test(the_hierarchy_may_be_uneven_interleaved_and_deep),
        cmocka_unit_test(channels_for_2000_communicators_fit_the_default_cap_at_2_and_256_ranks),
        cmocka_unit_test(all_members_agree_that_a_full_arena_has_no_room),
        cmocka_unit_test(a_rank_keeps_within_any_cap_at_any_rank_count),
        cmocka_unit_test(copies_write_exactly_their_target_at_any_alignment_and_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
