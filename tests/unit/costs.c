/* The algorithms' declared costs against their steps, and the limits that the chooser derives from them. */
#include "algos/cost/limits.h"
#include "algos/registry.h"
#include "algos/rules.h"
#include "tests/support/topologies.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { ALIGNMENT_SLACK_BYTES = 4 * KIB };

#define FOR_EACH_GENERATOR(algorithm)                                                                        \
    for (size_t index = 0; index < registry_count(); index++)                                                \
        for (const struct algorithm *algorithm = registry_at(index);                                         \
             algorithm && algorithm->generate && !(algorithm->needs & NEED_DEVICE_MEMORY); algorithm = NULL)

struct tally {
    struct schedule schedule;
    size_t sends, receives, steps;
};

static void count_step(struct schedule *schedule, const struct step *step)
{
    struct tally *tally = (struct tally *)schedule;
    tally->sends += step->kind == STEP_SEND;
    tally->receives += step->kind == STEP_RECEIVE;
    tally->steps++;
}

static void count_strided(struct schedule *schedule, const struct strided_copy *copy)
{
    (void)copy;
    ((struct tally *)schedule)->steps++;
}

/* The most over the first `ranks` ranks, in a call with equal blocks. */
static struct cost observe(const struct method *method, const struct topology *topology, int ranks,
                           size_t bytes, size_t *steps)
{
    const struct placement *placement = topology->placement;
    struct block *blocks = calloc((size_t)placement->ranks, sizeof *blocks);
    struct plan *plan = plan_create(PLAN_SORTED, &topology->members);
    struct cost most = {0};
    for (int rank = 0; rank < placement->ranks; rank++)
        blocks[rank] = (struct block){(size_t)rank * bytes, bytes};
    for (int rank = 0; rank < ranks; rank++) {
        const bool has_lists = rank == 0 || !collective_is_rooted(method->algorithm->collective);
        const struct call call = {.bytes = bytes,
                                  .input_blocks = has_lists ? blocks : NULL,
                                  .output_blocks = has_lists ? blocks : NULL};
        struct problem problem = problem_of_call(method, &call, placement, rank);
        struct peer_schedule *peers = peer_schedule_of(plan, placement_node_of(placement, rank));
        struct tally tally = {.schedule = {count_step, .take_strided = count_strided}};
        problem.peer_schedule = peers;
        method->algorithm->generate(&tally.schedule, &problem);
        most.messages = most_of(most.messages, most_of(tally.sends, tally.receives));
        most.scratch_bytes = most_of(most.scratch_bytes, tally.schedule.peak_scratch_bytes);
        *steps = most_of(*steps, tally.steps);
        free(peers);
    }
    plan_free(plan);
    free(blocks);
    return most;
}

static struct method method_with_trial(const struct algorithm *algorithm, int trial)
{
    struct method method = method_preset(algorithm->collective, algorithm->name);
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        if (algorithm->parameters[parameter].trials[trial])
            method.parameters.value[parameter] = algorithm->parameters[parameter].trials[trial];
    return method;
}

static void check_declared_costs(struct job_shape job_shape, size_t bytes)
{
    struct made_up_job job = job_make_up(job_shape);
    const struct placement *placement = job.topology->placement;
    FOR_EACH_GENERATOR(algorithm)
    for (int trial = 0; trial < 3; trial++) {
        struct method method = method_with_trial(algorithm, trial);
        method.scratch_limit_bytes = MIB;
        assert_non_null(algorithm->cost);
        const struct cost declared =
                              cost_of(&method, (struct shape){placement->nodes, placement->most_ppn}, bytes),
                          seen = observe(&method, job.topology, placement->ranks, bytes, &(size_t){0});
        const bool counts_messages = !job_shape.seed && !(algorithm->traits & TRAIT_RELAYS && bytes > 8);
        if (seen.scratch_bytes > declared.scratch_bytes + ALIGNMENT_SLACK_BYTES ||
            (counts_messages && (seen.messages > 2 * declared.messages + 2 ||
                                 (bytes > 8 && declared.messages > 3 * seen.messages + 2))))
            fail_msg("%s %s, trial %d, %zu bytes on %d x %d: declares %zu messages and %zu bytes of scratch, "
                     "but takes %zu and %zu",
                     collective_name(algorithm->collective), algorithm->name, trial, bytes, placement->nodes,
                     placement->most_ppn, (size_t)declared.messages, (size_t)declared.scratch_bytes,
                     (size_t)seen.messages, (size_t)seen.scratch_bytes);
    }
    job_discard(&job);
}

static void every_generator_keeps_to_its_declared_scratch_and_near_its_messages(void **state)
{
    (void)state;
    static const struct job_shape shapes[] = {{2, 1, 2, 0},  {16, 1, 4, 0}, {37, 1, 5, 0}, {32, 4, 4, 0},
                                              {66, 6, 3, 0}, {50, 5, 3, 1}, {61, 1, 7, 2}};
    for (size_t index = 0; index < sizeof shapes / sizeof *shapes; index++)
        for (size_t bytes = 8; bytes <= 512 * KIB; bytes *= 256)
            check_declared_costs(shapes[index], bytes);
}

static struct decision forced_decision(enum collective collective, const char *text, struct shape shape,
                                       size_t bytes, size_t cap_bytes)
{
    struct method forced[COLLECTIVE_COUNT] = {0};
    forced[collective] = method_named(collective, text);
    const struct table table = {.memory_bytes = cap_bytes};
    const struct situation situation = {&table, forced, .shape = shape,
                                        .meets = needs_met_by(shape.nodes * shape.ppn, shape) |
                                                 NEED_SHARED_MEMORY | NEED_TOPOLOGY};
    return choose(&situation, collective, bytes, OPERANDS_EXACT);
}

static void whatever_is_chosen_for_a_large_job_stays_within_the_cap_and_a_million_steps(void **state)
{
    (void)state;
    const struct shape shape = {512, 128};
    struct made_up_job job = job_make_up((struct job_shape){shape.nodes * shape.ppn, shape.ppn, 16, 0});
    int served = 0;
    FOR_EACH_GENERATOR(algorithm)
    for (size_t bytes = 64; bytes <= 16 * KIB; bytes *= 256) {
        const struct method method =
            forced_decision(algorithm->collective, algorithm->name, shape, bytes, 0).method;
        size_t steps = 0;
        if (algorithm_is_native(method.algorithm))
            continue;
        served++;
        assert_in_range(observe(&method, job.topology, 1, bytes, &steps).scratch_bytes, 0,
                        TABLE_DEFAULT_MEMORY_BYTES);
        assert_in_range(steps, 1, 1 << 20);
    }
    assert_true(served > 100);
    job_discard(&job);
}

static void a_hierarchical_alltoall_of_gigabytes_per_node_goes_in_passes(void **state)
{
    (void)state;
    const struct shape shape = {512, 128};
    assert_string_equal(
        forced_decision(COLLECTIVE_ALLTOALL, "hierarchical", shape, 64, 0).method.algorithm->name,
        "hierarchical");
    assert_int_equal(forced_decision(COLLECTIVE_ALLTOALL, "hierarchical", shape, 512, 0).fallback,
                     FALLBACK_TOO_LARGE);
    assert_int_equal(
        forced_decision(COLLECTIVE_ALLTOALL, "hierarchical", shape, 512, (size_t)64 * MIB).fallback,
        FALLBACK_NONE);
    assert_int_equal(forced_decision(COLLECTIVE_ALLTOALL, "hierarchical_bruck", shape, 64, 0).fallback,
                     FALLBACK_TOO_LARGE);
}

static void a_long_vector_goes_in_pieces_or_longer_chunks(void **state)
{
    (void)state;
    const struct shape shape = {8, 1};
    assert_int_equal(forced_decision(COLLECTIVE_ALLREDUCE, "rabenseifner", shape, MIB, 0).method.piece_bytes,
                     0);
    assert_int_equal(forced_decision(COLLECTIVE_ALLREDUCE, "rabenseifner", shape, (size_t)1024 * MIB, 0)
                         .method.piece_bytes,
                     8 * MIB);
    assert_int_equal(
        forced_decision(COLLECTIVE_BCAST, "hierarchical_native", (struct shape){8, 4}, (size_t)1024 * MIB, 0)
            .method.piece_bytes,
        8 * MIB);
    assert_int_equal(forced_decision(COLLECTIVE_BCAST, "chain:chunk=1KiB", shape, (size_t)4096 * MIB, 0)
                         .method.parameters.value[PARAMETER_CHUNK],
                     16 * KIB);
}

static void a_relay_that_cannot_take_a_block_costs_a_message_per_rank(void **state)
{
    (void)state;
    const struct shape shape = {512, 128};
    const struct method method = forced_decision(COLLECTIVE_GATHERV, "hierarchical", shape, 8, 0).method;
    assert_in_range(cost_of(&method, shape, 8).messages, 1, 200);
    assert_in_range(cost_of(&method, shape, 64).messages, 65535, 66000);
}

static void one_short_node_does_not_multiply_a_relays_messages(void **state)
{
    (void)state;
    const int ranks = 1099 * 128 + 1;
    struct made_up_job job = job_make_up((struct job_shape){ranks, 128, 16, 0});
    const struct method method =
        forced_decision(COLLECTIVE_ALLTOALLV, "hierarchical", (struct shape){1100, 128}, 64, 0).method;
    assert_in_range(observe(&method, job.topology, 1, 64, &(size_t){0}).messages, 1, ranks);
    job_discard(&job);
}

/* The rules are made from the first size of each range. */
static void a_decision_holds_as_far_as_it_says(void **state)
{
    (void)state;
    const struct shape shape = {300, 48};
    FOR_EACH_GENERATOR(algorithm)
    for (size_t bytes = 0, last = 0; last != SIZE_MAX; bytes = last + 1) {
        const struct decision first =
            forced_decision(algorithm->collective, algorithm->name, shape, bytes, 0);
        last = first.answer.up_to_bytes;
        const struct decision other = forced_decision(algorithm->collective, algorithm->name, shape, last, 0);
        assert_memory_equal(&first.method, &other.method, sizeof first.method);
    }
}

static void a_lagging_size_class_relays_no_long_blocks(void **state)
{
    (void)state;
    const char *text = "tutti_table: 1\ncollectives:\n  alltoallv:\n    - rules:\n"
                       "      - {up_to: 16B, algorithm: bruck, eager: 4KiB}\n"
                       "      - {up_to: 400B, algorithm: bruck, radix: 4, eager: 4KiB}\n"
                       "      - {algorithm: bruck, eager: 4KiB}\n";
    struct table table;
    assert_true(table_parse(text, strlen(text), "table", &table, &(struct error){0}));
    const struct shape shape = {16, 1};
    struct rules *rules =
        rules_create(&(struct situation){&table, .shape = shape, .meets = needs_met_by(16, shape)});
    const size_t expected[] = {256, 400, 4 * KIB};
    for (int index = 0; index < 3; index++)
        assert_int_equal(
            rules->of[OPERANDS_EXACT][COLLECTIVE_ALLTOALLV][index].method.parameters.value[PARAMETER_EAGER],
            expected[index]);
    free(rules);
    table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_generator_keeps_to_its_declared_scratch_and_near_its_messages),
        cmocka_unit_test(whatever_is_chosen_for_a_large_job_stays_within_the_cap_and_a_million_steps),
        cmocka_unit_test(a_hierarchical_alltoall_of_gigabytes_per_node_goes_in_passes),
        cmocka_unit_test(a_long_vector_goes_in_pieces_or_longer_chunks),
        cmocka_unit_test(a_relay_that_cannot_take_a_block_costs_a_message_per_rank),
        cmocka_unit_test(one_short_node_does_not_multiply_a_relays_messages),
        cmocka_unit_test(a_decision_holds_as_far_as_it_says),
        cmocka_unit_test(a_lagging_size_class_relays_no_long_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
