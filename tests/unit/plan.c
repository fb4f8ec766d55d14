#include "fabric/plan/plan.h"
#include "fabric/builder.h"
#include "tests/support/fabrics.h"

#include <stdio.h>

enum { HOST_MEGABITS = 100000, MEMBER_CAPACITY = 160 };

struct tree {
    int leaves, hosts_per_leaf, spines;
    int uplink_megabits; /* 0 for the hosts' speed */
    int stale_percent;   /* of the routes, which then lead anywhere */
};

static unsigned seed = 1;

static int random_below(int limit)
{
    return rand_r(&seed) % limit;
}

/* Each destination has its own spine, as under OpenSM's ftree. */
static void route_tree(struct fabric *fabric, struct tree tree)
{
    for (int node = 0; node < fabric->switch_count; node++) {
        for (int host = 0; host < fabric->host_count; host++) {
            const int leaf = host / tree.hosts_per_leaf, slot = host % tree.hosts_per_leaf;
            int port = node >= tree.leaves ? leaf
                       : node == leaf      ? slot
                                           : tree.hosts_per_leaf + slot % tree.spines;
            if (random_below(100) < tree.stale_percent)
                port = random_below(fabric->nodes[node].port_count + 1);
            const int destination = fabric->nodes[fabric->switch_count + host].first_port;
            assert_true(fabric_set_route(fabric, node, destination, port + 1, &(struct error){0}));
        }
    }
}

static struct fabric *fat_tree(struct tree tree)
{
    struct fabric_builder *builder = fabric_builder_create();
    for (int node = 0; node < tree.leaves + tree.spines; node++)
        fabric_add_node(builder, FABRIC_SWITCH, "switch", node + 1);
    for (int host = 0; host < tree.leaves * tree.hosts_per_leaf; host++) {
        char name[FABRIC_NAME_CAPACITY];
        snprintf(name, sizeof name, "n%d", host);
        const int node = fabric_add_node(builder, FABRIC_HOST, name, 0);
        fabric_add_link(
            builder,
            &(struct fabric_link){{{.node = host / tree.hosts_per_leaf}, {.node = node}}, 4, HOST_MEGABITS});
    }
    const int megabits = tree.uplink_megabits ? tree.uplink_megabits : HOST_MEGABITS;
    for (int i = 0; i < tree.leaves * tree.spines; i++)
        fabric_add_link(
            builder, &(struct fabric_link){
                         {{.node = i / tree.spines}, {.node = tree.leaves + i % tree.spines}}, 4, megabits});
    struct fabric *fabric = NULL;
    assert_true(fabric_build(builder, &fabric, &(struct error){0}));
    route_tree(fabric, tree);
    return fabric;
}

static struct plan_members random_hosts(const struct fabric *fabric, int count)
{
    static int hosts[MEMBER_CAPACITY];
    for (int i = 0; i < fabric->host_count; i++) {
        const int other = random_below(i + 1);
        hosts[i] = hosts[other];
        hosts[other] = fabric->switch_count + i;
    }
    return (struct plan_members){fabric, hosts, count};
}

static void assert_is_alltoall(const struct plan *plan, int count)
{
    const int steps = plan_step_count(plan);
    int *destinations = calloc(2 * steps + 1, sizeof *destinations), *sources = destinations + steps;
    for (int member = 0; member < count; member++) {
        int sent[MEMBER_CAPACITY] = {0}, received[MEMBER_CAPACITY] = {0};
        plan_row(plan, member, destinations, sources);
        for (int step = 0; step < steps; step++) {
            if (destinations[step] != PLAN_IDLE)
                sent[destinations[step]]++;
            if (sources[step] != PLAN_IDLE) {
                received[sources[step]]++;
                assert_int_equal(plan_destination(plan, step, sources[step]), member);
            }
        }
        for (int peer = 0; peer < count; peer++)
            assert_true(sent[peer] == (peer != member) && received[peer] == (peer != member));
    }
    free(destinations);
}

static struct plan_score checked_score(enum plan_kind kind, const struct plan_members *members)
{
    struct plan *plan = plan_create(kind, members);
    struct plan_score score;
    assert_is_alltoall(plan, members->count);
    assert_in_range(plan_step_count(plan), 0, 8 * members->count);
    assert_true(plan_score(plan, members, &score));
    assert_true(score.cost >= score.bound);
    plan_free(plan);
    return score;
}

static void every_plan_is_an_alltoall_whatever_the_hosts_and_routes(void **state)
{
    (void)state;
    for (int round = 0; round < 300; round++) {
        struct fabric *fabric =
            fat_tree((struct tree){1 + random_below(6), 1 + random_below(12), 1 + random_below(4),
                                   random_below(5) * HOST_MEGABITS / 2, random_below(3) * 20});
        int hosts[MEMBER_CAPACITY];
        const struct plan_members members = {round % 50 ? fabric : NULL, hosts,
                                             round % 10 ? round % 40 : round / 2};
        for (int i = 0; i < members.count; i++)
            hosts[i] =
                random_below(8) ? fabric->switch_count + random_below(fabric->host_count) : FABRIC_NONE;
        const int64_t routed = checked_score(PLAN_ROUTED, &members).cost;
        for (enum plan_kind kind = 0; kind < PLAN_ROUTED; kind++)
            assert_true(routed <= checked_score(kind, &members).cost);
        fabric_free(fabric);
    }
}

static void routed_plans_come_within_a_tenth_of_the_bound(void **state)
{
    (void)state;
    const struct tree trees[] = {{16, 10, 10, 0, 0},
                                 {16, 10, 5, 0, 0},
                                 {16, 10, 5, 2 * HOST_MEGABITS, 0},
                                 {16, 10, 10, HOST_MEGABITS / 2, 0},
                                 {10, 16, 1, 0, 0}};
    for (size_t i = 0; i < sizeof trees / sizeof *trees; i++) {
        struct fabric *fabric = fat_tree(trees[i]);
        for (int count = 64; count <= 160; count += 32) {
            const struct plan_members members = random_hosts(fabric, count);
            const struct plan_score score = checked_score(PLAN_ROUTED, &members);
            assert_in_range(score.cost, score.bound, score.bound * 11 / 10);
            assert_int_equal(score.guessed_pairs, 0);
        }
        fabric_free(fabric);
    }
}

static void sorting_by_switch_frees_a_full_tree_of_conflicts(void **state)
{
    (void)state;
    struct fabric *fabric = fat_tree((struct tree){8, 8, 8, 0, 0});
    const struct plan_members members = random_hosts(fabric, 64);
    assert_int_equal(checked_score(PLAN_SORTED, &members).cost, 63 * PLAN_MESSAGE_COST);
    assert_true(checked_score(PLAN_SHIFT, &members).cost > 2 * 63 * PLAN_MESSAGE_COST);
    fabric_free(fabric);
}

static void padding_makes_up_for_a_leaf_that_is_short_of_hosts(void **state)
{
    (void)state;
    struct fabric *fabric = fat_tree((struct tree){8, 8, 8, 0, 0});
    int hosts[MEMBER_CAPACITY];
    struct plan_members members = {fabric, hosts, 0};
    for (int host = 0; host < 64; host++) {
        if (host != 6 && host != 7 && host != 31)
            hosts[members.count++] = fabric->switch_count + host;
    }
    assert_int_equal(checked_score(PLAN_PADDED, &members).cost, 63 * PLAN_MESSAGE_COST);
    assert_true(checked_score(PLAN_SORTED, &members).cost > 63 * PLAN_MESSAGE_COST);
    fabric_free(fabric);
}

static void slow_uplinks_set_the_bound(void **state)
{
    (void)state;
    struct fabric *fabric = fat_tree((struct tree){2, 4, 1, HOST_MEGABITS / 4, 0});
    const struct plan_members members = random_hosts(fabric, 8);
    const struct plan_score score = checked_score(PLAN_SHIFT, &members);
    assert_int_equal(score.bound, 4 * 4 * 4 * PLAN_MESSAGE_COST);
    assert_int_equal(fabric->ports[score.bound_port].megabits, HOST_MEGABITS / 4);
    fabric_free(fabric);
}

static void a_slow_host_does_not_hide_conflicts(void **state)
{
    (void)state;
    struct fabric *fabric = fat_tree((struct tree){8, 8, 8, 0, 0});
    const struct plan_members members = random_hosts(fabric, 50);
    const int64_t cost = checked_score(PLAN_ROUTED, &members).cost;
    struct fabric_port *port = &fabric->ports[fabric->nodes[members.hosts[0]].first_port];
    port->megabits = fabric->ports[port->peer].megabits = HOST_MEGABITS / 4;
    assert_int_equal(checked_score(PLAN_ROUTED, &members).cost, cost);
    assert_true(cost < checked_score(PLAN_SORTED, &members).cost);
    fabric_free(fabric);
}

static void too_many_members_for_route_planning_get_the_padded_shift(void **state)
{
    (void)state;
    static int hosts[PLAN_MEMBER_LIMIT + 1];
    const struct plan_members members = {NULL, hosts, PLAN_MEMBER_LIMIT + 1};
    struct plan *plan = plan_create(PLAN_ROUTED, &members);
    assert_int_equal(plan_step_count(plan), PLAN_MEMBER_LIMIT);
    assert_int_equal(plan_destination(plan, 2, PLAN_MEMBER_LIMIT), 2);
    assert_false(plan_score(plan, &members, &(struct plan_score){0}));
    plan_free(plan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_plan_is_an_alltoall_whatever_the_hosts_and_routes),
        cmocka_unit_test(routed_plans_come_within_a_tenth_of_the_bound),
        cmocka_unit_test(sorting_by_switch_frees_a_full_tree_of_conflicts),
        cmocka_unit_test(padding_makes_up_for_a_leaf_that_is_short_of_hosts),
        cmocka_unit_test(slow_uplinks_set_the_bound),
        cmocka_unit_test(a_slow_host_does_not_hide_conflicts),
        cmocka_unit_test(too_many_members_for_route_planning_get_the_padded_shift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
