/* The link-load model, and through it that schedules follow the topology. Eight hosts are dealt alternately
 * to two leaves, whose uplinks are no faster than a host's link. */
#include "algos/cost/linkload.h"
#include "tests/support/topologies.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { HOSTS = 8, BYTES = 1 << 20 };

static struct made_up_job alternating(int ppn)
{
    static const int host_numbers[HOSTS] = {0, 4, 1, 5, 2, 6, 3, 7};
    int node_of[4 * HOSTS];
    for (int rank = 0; rank < ppn * HOSTS; rank++)
        node_of[rank] = rank % HOSTS;
    return job_make_up_on_hosts(ppn * HOSTS, node_of, host_numbers, HOSTS, HOSTS / 2);
}

static double estimate(int ppn, enum collective collective, const char *name, struct link_speed speed)
{
    struct made_up_job job = alternating(ppn);
    const struct method method = method_named(collective, name);
    double seconds = -1;
    const bool estimated = linkload_seconds(&method, job.topology, BYTES, speed, &seconds);
    job_discard(&job);
    assert_int_equal(estimated, seconds >= 0);
    return seconds;
}

/* In units of the time that one link takes for the call's size. */
static double transfers(int ppn, enum collective collective, const char *name)
{
    return estimate(ppn, collective, name, (struct link_speed){0, BYTES});
}

static void a_chain_crosses_the_uplink_once(void **state)
{
    (void)state;
    assert_float_equal(transfers(1, COLLECTIVE_BCAST, "chain:chunk=4K"), 1 + 6.0 / 256, 0.001);
    assert_float_equal(transfers(1, COLLECTIVE_REDUCE, "chain:chunk=4K"), 1 + 6.0 / 256, 0.001);
    assert_float_equal(transfers(4, COLLECTIVE_BCAST, "hierarchical:radix=1:chunk=4K"), 1 + 6.0 / 256, 0.001);
}

static void a_ring_leaves_each_leaf_and_each_node_once(void **state)
{
    (void)state;
    assert_float_equal(transfers(1, COLLECTIVE_ALLGATHER, "ring"), 7, 0.001);
    assert_float_equal(transfers(4, COLLECTIVE_ALLGATHER, "ring"), 31, 0.001);
    assert_float_equal(transfers(1, COLLECTIVE_ALLREDUCE, "ring"), 2 * 7.0 / 8, 0.001);
}

static void a_knomial_tree_enters_the_other_leaf_once(void **state)
{
    (void)state;
    assert_float_equal(transfers(1, COLLECTIVE_BCAST, "knomial:radix=2:chunk=1M"), 3, 0.001);
    assert_float_equal(transfers(1, COLLECTIVE_SCATTER, "knomial:radix=2"), 7, 0.001);
}

static void an_alltoall_is_bound_by_the_uplink(void **state)
{
    (void)state;
    assert_float_equal(transfers(1, COLLECTIVE_ALLTOALL, "routed"), 16, 0.001);
    assert_float_equal(transfers(2, COLLECTIVE_ALLTOALL, "windowed"), 64, 0.001);
}

static void latency_counts_along_the_longest_path(void **state)
{
    (void)state;
    const struct link_speed only_latency = {1, 1e30};
    assert_float_equal(estimate(1, COLLECTIVE_BCAST, "chain:chunk=1M", only_latency), 7, 0.001);
    assert_float_equal(estimate(1, COLLECTIVE_BARRIER, "dissemination:radix=2", only_latency), 3, 0.001);
}

static void there_is_no_estimate_for_native_or_for_millions_of_messages(void **state)
{
    (void)state;
    assert_true(transfers(1, COLLECTIVE_BCAST, "native") < 0);
    assert_true(transfers(1, COLLECTIVE_BCAST, "chain:chunk=1") < 0);
}

static bool has_estimate(struct job_shape shape, enum collective collective, const char *name)
{
    struct made_up_job job = job_make_up(shape);
    const struct method method = method_named(collective, name);
    double seconds;
    const bool estimated =
        linkload_seconds(&method, job.topology, BYTES, (struct link_speed){0, 1}, &seconds);
    job_discard(&job);
    return estimated;
}

static void barriers_and_node_phases_count_towards_the_limit(void **state)
{
    (void)state;
    assert_false(has_estimate((struct job_shape){512, 1, 16, 0}, COLLECTIVE_ALLTOALL, "routed_lockstep"));
    assert_false(
        has_estimate((struct job_shape){1024, 128, 4, 0}, COLLECTIVE_BCAST, "hierarchical:chunk=64"));
    assert_true(has_estimate((struct job_shape){1024, 128, 4, 0}, COLLECTIVE_BCAST, "hierarchical"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_crosses_the_uplink_once),
        cmocka_unit_test(a_ring_leaves_each_leaf_and_each_node_once),
        cmocka_unit_test(a_knomial_tree_enters_the_other_leaf_once),
        cmocka_unit_test(an_alltoall_is_bound_by_the_uplink),
        cmocka_unit_test(latency_counts_along_the_longest_path),
        cmocka_unit_test(there_is_no_estimate_for_native_or_for_millions_of_messages),
        cmocka_unit_test(barriers_and_node_phases_count_towards_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
