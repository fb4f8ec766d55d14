/* Projects the times of an invented cluster, on which every algorithm takes just what it declares. */
#include "tuner/projection/projection.h"

#include "algos/choose.h"
#include "base/file.h"
#include "db/runs.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/topologies.h"
#include "tuner/output/publish.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define PATH "site.yaml"

static const struct table_cluster site = {.name = "north"};
static const struct model truth = {
    {[PRICE_ROUND] = 2e-6, [PRICE_MESSAGE] = 1e-7, [PRICE_BYTE] = 1e-10, [PRICE_FAR_BYTE] = 1e-10}};
static struct error error;

/* The MPI runs the first choice, `slowness` times as slowly as Tutti would. Node phases halve its time. */
struct cluster_times {
    enum collective collective;
    int ppn;
    double slowness;
    const char *choices[5], *failing;
};

static void store_shape(struct database *database, int64_t run, const struct cluster_times *times,
                        struct shape shape)
{
    const struct series series = {FAMILY_TUTTI, SECTION_HOST, times->collective, shape};
    struct measurement winners[16];
    size_t count = 0;
    for (size_t bytes = 8; bytes <= 32 * KIB; bytes *= 4) {
        const struct method first = method_named(times->collective, times->choices[0]);
        const double native_seconds = times->slowness * model_seconds(&truth, &first, shape, bytes);
        struct measurement *winner = &winners[count++];
        *winner =
            (struct measurement){bytes, .choice = "native", .samples = 20, native_seconds, .speedup = 1};
        assert_true(results_store(database, run, &series, winner, 1, &error));
        for (const char *const *text = times->choices; *text; text++) {
            const struct method method = method_named(times->collective, *text);
            const struct choice choice = method_choice(&method);
            const double seconds = model_covers(method.algorithm)
                                       ? model_seconds(&truth, &method, shape, bytes)
                                       : native_seconds / 2;
            const bool fails = *text == times->failing && bytes == 8;
            struct measurement result = {bytes, .outcome = fails ? OUTCOME_WRONG : OUTCOME_OK, 20, seconds,
                                         .speedup = native_seconds / seconds};
            choice_format(&choice, result.choice);
            assert_true(results_store(database, run, &series, &result, 1, &error));
            *winner = !fails && seconds < winner->seconds ? result : *winner;
        }
    }
    assert_true(results_decide(database, run, &series, winners, count, &error));
}

/* Tunes the node counts, which end with 0, and returns the check of the projection. */
static struct projection_check tune(const struct cluster_times *times, const int *nodes)
{
    struct database *database = database_open("site.db", DATABASE_WRITE, &error);
    database_run(database, "PRAGMA synchronous = OFF");
    int64_t run;
    char *report;
    assert_true(runs_start(database, &(struct run_description){&site, .command = "tune"}, &run, &error));
    for (; *nodes; nodes++)
        store_shape(database, run, times, (struct shape){*nodes, times->ppn});
    struct projection projection;
    if (!publish_table(&(struct publication){database, &site, PATH, .run = run}, &report, &error) ||
        !projection_make(database, &site, COLLECTIVE_SET_ALL, 0, &projection, &error)) {
        fail_msg("%s", error.message);
        abort();
    }
    const struct projection_check check = projection.checks[0];
    projection_free(&projection);
    free(report);
    database_close(database);
    return check;
}

static const char *chosen(enum collective collective, struct shape shape, size_t bytes)
{
    struct table table;
    assert_true(table_load(PATH, &table, &error));
    const struct decision decision = choose(
        &(struct situation){&table, .shape = shape,
                            .meets = needs_met_by(shape.nodes * shape.ppn, shape) | NEED_SHARED_MEMORY},
        collective, bytes, OPERANDS_EXACT);
    table_free(&table);
    return decision.method.algorithm->name;
}

static const struct cluster_times gathers = {COLLECTIVE_GATHER, 1, 2,
                                             .choices = {"knomial:radix=2", "knomial:radix=8", "linear"}};

static void a_linear_winner_gives_way_to_a_tree_in_large_jobs(void **state)
{
    (void)state;
    const struct projection_check check = tune(&gathers, (int[]){4, 12, 16, 0});
    assert_true(check.from_nodes == 12 && check.cases == 7 && check.error < 0.02);
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){16, 1}, 8), "linear");
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){500, 1}, 8), "knomial");
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){4096, 1}, 8), "knomial");
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){500, 1}, MIB), "native");
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){500, 8}, 8), "native");
}

static void the_fit_finds_latency_and_bandwidth(void **state)
{
    (void)state;
    const struct cluster_times times = {COLLECTIVE_ALLGATHER, 1, 2,
                                        .choices = {"bruck:radix=2", "bruck:radix=8", "ring"}};
    const struct model model = tune(&times, (int[]){4, 16, 0}).model;
    for (enum price price = PRICE_ROUND; price <= PRICE_FAR_BYTE; price++)
        assert_true(fabs(model.seconds[price] / truth.seconds[price] - 1) < 0.1);
}

static void times_that_barely_grow_on_few_nodes_do_not_hide_a_linear_cost(void **state)
{
    (void)state;
    const struct method linear = method_named(COLLECTIVE_GATHER, "linear:window=1");
    const struct observation observations[] = {{linear, {2, 1}, 8, .samples = 20, 20e-6},
                                               {linear, {4, 1}, 8, .samples = 20, 21e-6}};
    const struct model model = model_fit(observations, 2);
    assert_true(model_seconds(&model, &linear, (struct shape){4096, 1}, 8) >
                1000 * model_seconds(&model, &linear, (struct shape){4, 1}, 8));
}

static void a_gain_that_will_not_last_gets_no_rule(void **state)
{
    (void)state;
    const struct cluster_times times = {COLLECTIVE_GATHER, 1, 1, .choices = {"knomial:radix=2", "linear"}};
    tune(&times, (int[]){4, 16, 0});
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){16, 1}, 8), "linear");
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){1000, 1}, 8), "native");
}

static void in_doubt_only_the_node_phases_are_projected(void **state)
{
    (void)state;
    const struct cluster_times times = {COLLECTIVE_ALLREDUCE, 8, 4,
                                        .choices = {"hierarchical", "hierarchical_native"}};
    assert_int_equal(tune(&times, (int[]){2, 0}).cases, 0);
    assert_string_equal(chosen(COLLECTIVE_ALLREDUCE, (struct shape){500, 8}, 8), "hierarchical_native");
    tune(&times, (int[]){8, 0});
    assert_string_equal(chosen(COLLECTIVE_ALLREDUCE, (struct shape){500, 8}, 8), "hierarchical");
}

static void an_algorithm_that_has_failed_anywhere_is_not_projected(void **state)
{
    (void)state;
    struct cluster_times times = gathers;
    times.failing = times.choices[1];
    tune(&times, (int[]){4, 16, 0});
    assert_string_not_equal(chosen(COLLECTIVE_GATHER, (struct shape){4096, 1}, 128), "knomial");
}

static void switch_off_shortest_blocks_on_1024_nodes(void)
{
    char *text;
    size_t length;
    assert_true(file_read(PATH, MIB, &text, &length, &error));
    char *rule = strstr(strstr(strstr(text, "\nprojected:"), "nodes: 1024"), "knomial");
    const size_t width = strcspn(rule, "}");
    snprintf(rule, width + 1, "%-*s", (int)width, "native");
    rule[width] = '}';
    assert_true(file_replace_text(PATH, text, length, &error));
    free(text);
}

static void a_hand_edit_of_a_projected_rule_outlasts_runs_on_more_nodes(void **state)
{
    (void)state;
    tune(&gathers, (int[]){4, 16, 0});
    switch_off_shortest_blocks_on_1024_nodes();
    tune(&gathers, (int[]){32, 0});
    for (int nodes = 600; nodes <= 2000; nodes += 700)
        assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){nodes, 1}, 8), "native");
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){4096, 1}, 8), "knomial");
}

static void a_projected_native_stays_in_a_table_without_its_history(void **state)
{
    (void)state;
    tune(&gathers, (int[]){4, 16, 0});
    switch_off_shortest_blocks_on_1024_nodes();
    assert_int_equal(rename(".tutti-history", "lost"), 0);
    tune(&gathers, (int[]){4, 16, 0});
    assert_string_equal(chosen(COLLECTIVE_GATHER, (struct shape){1024, 1}, 8), "native");
}

static void an_edit_does_not_keep_the_other_rules_of_its_entry(void **state)
{
    (void)state;
    const struct cluster_times fast_mpi = {COLLECTIVE_BCAST, 1, 0.1, .choices = {"knomial"}},
                               slow_mpi = {COLLECTIVE_BCAST, 1, 4, .choices = {"knomial", "knomial:radix=8"}};
    tune(&slow_mpi, (int[]){4, 16, 0});
    switch_off_shortest_blocks_on_1024_nodes();
    assert_string_equal(chosen(COLLECTIVE_BCAST, (struct shape){1024, 1}, 32 * KIB), "knomial");
    tune(&fast_mpi, (int[]){4, 16, 0});
    assert_string_equal(chosen(COLLECTIVE_BCAST, (struct shape){1024, 1}, 32 * KIB), "native");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_folder_test(a_linear_winner_gives_way_to_a_tree_in_large_jobs),
        scratch_folder_test(the_fit_finds_latency_and_bandwidth),
        cmocka_unit_test(times_that_barely_grow_on_few_nodes_do_not_hide_a_linear_cost),
        scratch_folder_test(a_gain_that_will_not_last_gets_no_rule),
        scratch_folder_test(in_doubt_only_the_node_phases_are_projected),
        scratch_folder_test(an_algorithm_that_has_failed_anywhere_is_not_projected),
        scratch_folder_test(a_hand_edit_of_a_projected_rule_outlasts_runs_on_more_nodes),
        scratch_folder_test(a_projected_native_stays_in_a_table_without_its_history),
        scratch_folder_test(an_edit_does_not_keep_the_other_rules_of_its_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
