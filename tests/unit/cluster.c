/* Matching hosts to a fabric, and what is flagged in a cluster. */
#include "inventory/cluster.h"

#include "db/cluster.h"
#include "db/runs.h"
#include "fabric/builder.h"
#include "probe/network/rounds.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

enum { HOSTS = 6, FULL_MEGABITS = 100000, FIRST_GUID = 0x100 };

static struct cluster cluster;
static struct error error;

static int make_healthy_hosts(void **state)
{
    (void)state;
    cluster = (struct cluster){
        .host_count = HOSTS, .group_count = 1, .hosts = calloc(HOSTS, sizeof *cluster.hosts)};
    for (int host = 0; cluster.hosts && host < HOSTS; host++) {
        snprintf(cluster.hosts[host].name, CLUSTER_NAME_CAPACITY, "n%d", host);
        cluster.hosts[host].health =
            (struct health_host){{1e-6, 1e10 + host * 1e8}, 1e-5, 0.001 * (1 + host), 1e-5};
    }
    return !cluster.hosts;
}

static int free_cluster(void **state)
{
    (void)state;
    cluster_free(&cluster);
    return 0;
}

static void plug(struct fabric_builder *builder, int node, int other, uint64_t guid, int megabits)
{
    fabric_add_link(builder,
                    &(struct fabric_link){{{.node = node}, {.node = other, .guid = guid}}, 4, megabits});
}

/* Three hosts on each of two leaves. A host has `rails[host]` links, of `megabits[host]`. */
static void cable(const int rails[HOSTS], const int megabits[HOSTS])
{
    struct fabric_builder *builder = fabric_builder_create();
    const int leaves[] = {fabric_add_node(builder, FABRIC_SWITCH, "left", 0),
                          fabric_add_node(builder, FABRIC_SWITCH, "right", 0)};
    plug(builder, leaves[0], leaves[1], 0, 2 * FULL_MEGABITS);
    for (int host = 0; host < HOSTS; host++) {
        const int node = fabric_add_node(builder, FABRIC_HOST, cluster.hosts[host].name, 0);
        for (int rail = 0; rail < rails[host]; rail++)
            plug(builder, leaves[host / 3], node, FIRST_GUID * (rail + 1) + host,
                 megabits[host] ? megabits[host] : FULL_MEGABITS);
    }
    assert_true(fabric_build(builder, &cluster.fabric, &error));
}

static void assert_only_finding(enum cluster_finding_kind kind, int host)
{
    assert_int_equal(cluster.finding_count, 1);
    assert_int_equal(cluster.findings[0].kind, kind);
    assert_int_equal(cluster.findings[0].host, host);
    cluster.finding_count = 0;
}

static void a_guid_on_any_rail_outranks_the_name(void **state)
{
    (void)state;
    cable((int[]){2, 2, 2, 2, 2, 2}, (int[HOSTS]){0});
    struct node *node = &cluster.hosts[0].node;
    node->hca_count = 2;
    node->hcas[0] = (struct node_hca){.port_count = 1, .ports = {{.guid = 0x999}}};
    node->hcas[1] = (struct node_hca){.port_count = 1, .ports = {{.guid = 2 * FIRST_GUID + 4}}};
    snprintf(cluster.hosts[4].name, CLUSTER_NAME_CAPACITY, "renamed");
    cluster_match_hosts(&cluster);
    assert_string_equal(cluster_fabric_name(&cluster, cluster.hosts[0].fabric_host), "n4");
    assert_string_equal(cluster_fabric_name(&cluster, cluster_leaf(&cluster, 0)), "right");
    assert_only_finding(CLUSTER_UNMATCHED_HOST, 4);
}

static void a_slower_link_is_flagged_but_not_a_slower_switch(void **state)
{
    (void)state;
    cable((int[]){1, 1, 1, 1, 1, 1}, (int[]){0, 25000, 0, 32000, 32000, 32000});
    cluster_match_hosts(&cluster);
    cluster_check_links(&cluster);
    assert_only_finding(CLUSTER_DEGRADED_LINK, 1);
}

static void a_missing_rail_is_flagged(void **state)
{
    (void)state;
    cable((int[]){2, 2, 2, 1, 2, 3}, (int[HOSTS]){0});
    cluster_match_hosts(&cluster);
    cluster_check_links(&cluster);
    assert_only_finding(CLUSTER_DEGRADED_LINK, 3);
}

static void each_kind_of_ill_health_is_flagged_on_its_host_alone(void **state)
{
    (void)state;
    cluster_check_health(&cluster);
    assert_int_equal(cluster.finding_count, 0);
    struct health_host *health = &cluster.hosts[2].health;
    const struct {
        double *figure, value;
        enum cluster_finding_kind kind;
    } cases[] = {{&health->network.bytes_per_second, 5e9, CLUSTER_SLOW_LINK},
                 {&health->network.latency_seconds, 1e-5, CLUSTER_SLOW_NODE},
                 {&health->work_seconds, 2e-5, CLUSTER_SLOW_NODE},
                 {&health->noise_share, 0.1, CLUSTER_NOISY_NODE}};
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        const double healthy = *cases[index].figure;
        *cases[index].figure = cases[index].value;
        cluster_check_health(&cluster);
        assert_only_finding(cases[index].kind, 2);
        *cases[index].figure = healthy;
    }
}

static void a_slower_kind_of_processor_is_odd_but_not_throttled(void **state)
{
    (void)state;
    cluster.hosts[0].node.cores = 8;
    cluster.hosts[0].health.work_seconds *= 2;
    cluster_group_hosts(&cluster);
    cluster_check_health(&cluster);
    assert_only_finding(CLUSTER_ODD_NODE, 0);
}

static void storing_a_run_again_replaces_its_rows(void **state)
{
    (void)state;
    cluster_report(&cluster, CLUSTER_NOTE, CLUSTER_NONE, "a note");
    char path[] = "/tmp/tutti-test-XXXXXX";
    assert_int_equal(close(mkstemp(path)), 0);
    struct database *database = database_open(path, DATABASE_WRITE, &error);
    assert_non_null(database);
    int64_t run;
    assert_true(runs_start(
        database,
        &(struct run_description){.cluster = &(struct table_cluster){.name = "test"}, .command = "probe"},
        &run, &error));
    assert_true(cluster_store(database, run, &cluster, &error));
    assert_true(cluster_store(database, run, &cluster, &error));
    assert_int_equal(database_integer(database, "SELECT count(*) FROM hosts"), HOSTS);
    assert_int_equal(database_integer(database, "SELECT count(*) FROM findings WHERE host IS NULL"), 1);
    database_close(database);
    assert_int_equal(unlink(path), 0);
}

static void in_a_tournament_every_pair_meets_once_in_linear_time(void **state)
{
    (void)state;
    enum { MOST = 33 };
    int members[MOST], partners[MOST];
    for (int count = 1; count <= MOST; count++) {
        int meetings[MOST][MOST + 1] = {{0}}; /* the last column is for sitting out */
        members[count - 1] = count - 1;
        assert_in_range(rounds_turns(count), count - 1, count);
        for (int turn = 0; turn < rounds_turns(count); turn++) {
            for (int host = 0; host < count; host++)
                partners[host] = MOST;
            rounds_pair_turn(&(struct rounds){.partners = partners}, members, count, turn);
            for (int host = 0; host < count; host++)
                meetings[host][partners[host]]++;
        }
        for (int pair = 0; pair < count * count; pair++)
            assert_int_equal(meetings[pair / count][pair % count], pair / count != pair % count);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_healthy_hosts, free_cluster)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_guid_on_any_rail_outranks_the_name),
        TEST(a_slower_link_is_flagged_but_not_a_slower_switch),
        TEST(a_missing_rail_is_flagged),
        TEST(each_kind_of_ill_health_is_flagged_on_its_host_alone),
        TEST(a_slower_kind_of_processor_is_odd_but_not_throttled),
        TEST(storing_a_run_again_replaces_its_rows),
        TEST(in_a_tournament_every_pair_meets_once_in_linear_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
