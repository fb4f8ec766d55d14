/* The verifier over every generator in the registry but those that tests/unit/relays.c checks. With a rank
 * count as its argument, it checks just that.
 */
#include "algos/registry.h"
#include "tests/support/topologies.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { ELEMENT_BYTES = 4, CASES_PER_JOB = 4 };

static unsigned seed = 1;

static size_t random_below(size_t limit)
{
    return (size_t)rand_r(&seed) % limit;
}

#define FOR_EACH_GENERATOR(algorithm)                                                                        \
    for (size_t index = 0; index < registry_count(); index++)                                                \
        for (const struct algorithm *algorithm = registry_at(index);                                         \
             algorithm && algorithm->generate && !(algorithm->traits & TRAIT_RELAYS); algorithm = NULL)

static struct method preset_method(const struct algorithm *algorithm)
{
    struct method method = {.algorithm = algorithm};
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        method.parameters.value[parameter] = algorithm->parameters[parameter].preset;
    return method;
}

/* Small values, so that a few elements fill a pipeline; now and then the preset or the limit. */
static struct method random_method(const struct algorithm *algorithm)
{
    struct method method = {.algorithm = algorithm};
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        const struct parameter_range *range = &algorithm->parameters[parameter];
        const size_t choices[] = {range->preset, range->maximum}, pick = random_below(10);
        const size_t small = range->minimum + random_below(parameter == PARAMETER_CHUNK ? 13 : 4);
        method.parameters.value[parameter] = !range->preset ? 0 : pick < 2 ? choices[pick] : small;
    }
    method.scratch_limit_bytes = random_below(2) ? 0 : 1 + random_below(4000);
    return method;
}

static void assert_verified(const struct verifier_case *test)
{
    struct error error;
    if (!verify_and_describe(test, &error))
        fail_msg("%s", error.message);
}

static bool is_vector(const struct algorithm *algorithm)
{
    const struct collective_traits *traits = &collective_traits[algorithm->collective];
    return traits->input == BUFFER_ONE && traits->output == BUFFER_ONE;
}

static int random_root(const struct algorithm *algorithm, int ranks)
{
    return collective_is_rooted(algorithm->collective) ? (int)random_below((size_t)ranks) : 0;
}

static void check_random_cases(struct job_shape shape)
{
    struct made_up_job job = job_make_up(shape);
    FOR_EACH_GENERATOR(algorithm)
    for (int round = 0; round < CASES_PER_JOB; round++) {
        const struct method method = random_method(algorithm);
        const size_t most = is_vector(algorithm) && round >= 2 ? 5 * (size_t)shape.ranks : 7;
        assert_verified(&(struct verifier_case){&method, job.topology, random_root(algorithm, shape.ranks),
                                                1 + random_below(most), ELEMENT_BYTES, round % 2});
    }
    job_discard(&job);
}

static void every_generator_is_right_at_1_to_33_ranks_in_order(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 33; ranks++) {
        check_random_cases((struct job_shape){ranks, 1, ranks, 0});
        check_random_cases((struct job_shape){ranks, 2 + (int)random_below(4), 3, 0});
    }
}

static void every_generator_is_right_on_uneven_interleaved_and_unknown_hosts(void **state)
{
    (void)state;
    for (int ranks = 1; ranks <= 33; ranks++) {
        check_random_cases((struct job_shape){ranks, 1, 4, (unsigned)ranks});
        check_random_cases((struct job_shape){ranks, 2 + (int)random_below(6), 2, (unsigned)ranks});
    }
}

static bool any(const struct algorithm *algorithm)
{
    (void)algorithm;
    return true;
}

/* All but the alltoalls that go by rank order. */
static bool is_checked_at_scale(const struct algorithm *algorithm)
{
    return (algorithm->needs && !(algorithm->needs & NEED_DEVICE_MEMORY)) ||
           (algorithm->collective != COLLECTIVE_ALLTOALL && algorithm->collective != COLLECTIVE_ALLTOALLV &&
            algorithm->collective != COLLECTIVE_ALLTOALLW);
}

static void check_presets(struct job_shape shape, bool (*is_wanted)(const struct algorithm *))
{
    struct made_up_job job = job_make_up(shape);
    FOR_EACH_GENERATOR(algorithm)
    {
        if (!is_wanted(algorithm))
            continue;
        struct method method = preset_method(algorithm);
        if (method.parameters.value[PARAMETER_LEADERS])
            method.parameters.value[PARAMETER_LEADERS] = 2;
        assert_verified(&(struct verifier_case){&method, job.topology, random_root(algorithm, shape.ranks),
                                                is_vector(algorithm) ? (size_t)shape.ranks + 1 : 1,
                                                ELEMENT_BYTES, false});
    }
    job_discard(&job);
}

static void every_generator_is_right_at_large_counts(void **state)
{
    (void)state;
    static const struct job_shape shapes[] = {{100, 1, 12, 1}, {257, 8, 5, 2}, {1024, 16, 8, 0}};
    for (size_t index = 0; index < sizeof shapes / sizeof *shapes; index++)
        check_presets(shapes[index], any);
}

static void generators_are_right_at_the_given_count(void **state)
{
    check_presets((struct job_shape){*(int *)*state, 16, 16, 1}, is_checked_at_scale);
}

struct flight_counter {
    struct schedule schedule;
    size_t finished, most_in_flight;
};

static void count_flights(struct schedule *schedule, const struct step *step)
{
    struct flight_counter *counter = (struct flight_counter *)schedule;
    if (step->kind == STEP_WAIT)
        counter->finished = most_of(counter->finished, step->ticket);
    counter->most_in_flight = most_of(counter->most_in_flight, schedule->tickets - counter->finished);
}

static void a_tiny_chunk_keeps_few_messages_in_flight(void **state)
{
    (void)state;
    struct placement *placement = placement_create_regular(4, 2);
    const struct block blocks[] = {{0, 10000}, {10000, 10000}, {20000, 10000}, {30000, 10000}};
    const struct call call = {.bytes = 10000, .input_blocks = blocks, .output_blocks = blocks};
    FOR_EACH_GENERATOR(algorithm)
    {
        struct method method = preset_method(algorithm);
        method.parameters.value[PARAMETER_CHUNK] = algorithm->parameters[PARAMETER_CHUNK].minimum;
        const struct problem problem = problem_of_call(&method, &call, placement, 0);
        struct flight_counter counter = {.schedule.take = count_flights};
        algorithm->generate(&counter.schedule, &problem);
        assert_in_range(counter.most_in_flight, 0, 32);
    }
    placement_destroy(placement);
}

struct signal_counter {
    struct schedule schedule;
    const struct problem *problem;
    int off_node;
};

static void count_signals(struct schedule *schedule, const struct step *step)
{
    struct signal_counter *counter = (struct signal_counter *)schedule;
    const struct placement *placement = counter->problem->placement;
    counter->off_node +=
        step->kind == STEP_SEND && !step->source.bytes &&
        placement_node_of(placement, step->peer) != placement_node_of(placement, counter->problem->rank);
}

static void only_one_rank_a_node_takes_the_lockstep_barrier_onto_the_network(void **state)
{
    (void)state;
    struct made_up_job job = job_make_up((struct job_shape){12, 4, 2, 0});
    const struct method method = method_named(COLLECTIVE_ALLTOALL, "routed_lockstep");
    const struct peer_schedule first_node = {2, (int[]){1, 2}, (int[]){2, 1}};
    for (int rank = 0; rank < 4; rank++) {
        struct problem problem =
            problem_of_call(&method, &(struct call){.bytes = 1}, job.topology->placement, rank);
        problem.peer_schedule = &first_node;
        struct signal_counter counter = {{.take = count_signals}, &problem, 0};
        method.algorithm->generate(&counter.schedule, &problem);
        assert_int_equal(counter.off_node, rank == 0 ? 2 : 0);
    }
    job_discard(&job);
}

struct uplink_counter {
    struct schedule schedule;
    const struct placement *real;
    int rank;
    size_t bytes;
};

static int leaf_of(const struct placement *placement, int rank)
{
    return placement->switch_of[placement_node_of(placement, rank)];
}

static void count_uplink_bytes(struct schedule *schedule, const struct step *step)
{
    struct uplink_counter *counter = (struct uplink_counter *)schedule;
    if (step->kind == STEP_SEND &&
        leaf_of(counter->real, step->peer) != leaf_of(counter->real, counter->rank))
        counter->bytes += step->source.bytes;
}

static size_t uplink_bytes(const struct method *method, const struct placement *followed, size_t bytes)
{
    struct uplink_counter counter = {{.take = count_uplink_bytes}, .real = followed->cabled};
    for (; counter.rank < followed->ranks; counter.rank++) {
        const struct problem problem =
            problem_of_call(method, &(struct call){.bytes = bytes}, followed, counter.rank);
        method->algorithm->generate(&counter.schedule, &problem);
    }
    return counter.bytes;
}

/* Eight nodes of two ranks, dealt alternately to two leaves. */
static void a_ring_in_rank_order_shares_its_sums_along_the_cabling(void **state)
{
    (void)state;
    struct made_up_job job =
        job_make_up_on_hosts(16, (const int[]){0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7},
                             (const int[]){0, 4, 1, 5, 2, 6, 3, 7}, 8, 4);
    struct placement *in_rank_order = placement_create_in_rank_order(job.topology->placement);
    const struct method flat = method_named(COLLECTIVE_ALLREDUCE, "ring"),
                        hierarchical = method_named(COLLECTIVE_ALLREDUCE, "hierarchical_ring");
    assert_int_equal(uplink_bytes(&flat, in_rank_order, 1600), (8 + 2) * 1500);
    assert_int_equal(uplink_bytes(&hierarchical, in_rank_order, 1600), (8 + 2) * 1400);
    placement_destroy(in_rank_order);
    job_discard(&job);
}

static void check_reductions_in_rank_order(const struct topology *real)
{
    struct topology followed = {.placement = placement_create_in_rank_order(real->placement)};
    const int ranks = real->placement->ranks;
    FOR_EACH_GENERATOR(algorithm)
    if (collective_traits[algorithm->collective].reduces) {
        const struct method method = random_method(algorithm);
        assert_verified(&(struct verifier_case){&method, &followed, random_root(algorithm, ranks),
                                                1 + random_below(5 * (size_t)ranks), ELEMENT_BYTES,
                                                ranks % 2});
    }
    placement_destroy(followed.placement);
}

static void every_reduction_is_right_in_rank_order_on_scattered_hosts(void **state)
{
    (void)state;
    int node_of[24];
    for (int ranks = 2; ranks <= 24; ranks++) {
        for (int rank = 0; rank < ranks; rank++)
            node_of[rank] = rank / 3;
        struct made_up_job jobs[] = {
            job_make_up_on_hosts(ranks, node_of, (const int[]){0, 4, 2, 5, 1, 6, 3, 7}, 8, 2),
            job_make_up((struct job_shape){ranks, 3, 2, (unsigned)ranks})};
        for (size_t index = 0; index < sizeof jobs / sizeof *jobs; index++) {
            check_reductions_in_rank_order(jobs[index].topology);
            job_discard(&jobs[index]);
        }
    }
}

int main(int argc, char **argv)
{
    int ranks = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    const struct CMUnitTest given[] = {
        cmocka_unit_test_prestate(generators_are_right_at_the_given_count, &ranks),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_generator_is_right_at_1_to_33_ranks_in_order),
        cmocka_unit_test(every_generator_is_right_on_uneven_interleaved_and_unknown_hosts),
        cmocka_unit_test(every_generator_is_right_at_large_counts),
        cmocka_unit_test(a_tiny_chunk_keeps_few_messages_in_flight),
        cmocka_unit_test(only_one_rank_a_node_takes_the_lockstep_barrier_onto_the_network),
        cmocka_unit_test(a_ring_in_rank_order_shares_its_sums_along_the_cabling),
        cmocka_unit_test(every_reduction_is_right_in_rank_order_on_scattered_hosts),
    };
    return ranks > 0 ? cmocka_run_group_tests(given, NULL, NULL) : cmocka_run_group_tests(tests, NULL, NULL);
}
