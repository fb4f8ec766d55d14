/* What a run does to a table's file, with invented winners. */
#include "tuner/output/publish.h"

#include "base/file.h"
#include "db/results.h"
#include "db/runs.h"
#include "table/history.h"
#include "tests/support/scratch_folder.h"
#include "tuner/candidates/validity.h"
#include "tuner/output/destination.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define PATH "site.yaml"
#define HEAD "tutti_table: 1\ncollectives:\n"

static struct error error;
static char report[4096];
static const struct table_cluster site = {"north", "AMD EPYC 7763 64-Core Processor", "MPICH 4.0.2",
                                          "2026-01-01"};

/* A field left at zero means bcast's usual. */
struct run {
    const char *choice;
    enum collective collective;
    size_t least_bytes, most_bytes, memory_bytes;
    struct shape shape;
    const char *database, *mpi, *fabric, *parent;
    bool replaces_edits;
};

static void decide(struct database *database, int64_t id, struct run run)
{
    const struct series series = {FAMILY_TUTTI, SECTION_HOST,
                                  run.collective ? run.collective : COLLECTIVE_BCAST,
                                  run.shape.nodes ? run.shape : (struct shape){1, 2}};
    struct measurement winners[32];
    size_t count = 0;
    for (size_t bytes = run.least_bytes ? run.least_bytes : 8;
         bytes <= (run.most_bytes ? run.most_bytes : 1 << 20); bytes *= 2) {
        winners[count] =
            (struct measurement){bytes, .seconds = 1, .speedup = 2, .memory.scratch_bytes = bytes};
        snprintf(winners[count++].choice, CHOICE_TEXT_CAPACITY, "%s", run.choice);
    }
    assert_true(results_store(database, id, &series, winners, count, &error) &&
                results_decide(database, id, &series, winners, count, &error));
}

static bool try_run(struct run run)
{
    struct table_cluster cluster = site;
    snprintf(cluster.mpi, sizeof cluster.mpi, "%s", run.mpi ? run.mpi : site.mpi);
    struct database *database =
        database_open(run.database ? run.database : "site.db", DATABASE_WRITE, &error);
    database_run(database, "PRAGMA synchronous = OFF");
    int64_t id;
    assert_true(runs_start(database,
                           &(struct run_description){&cluster, "tune", .memory_bytes = run.memory_bytes}, &id,
                           &error));
    decide(database, id, run);
    char *text = NULL;
    const bool published =
        publish_table(&(struct publication){database, &cluster, PATH, id, run.memory_bytes, run.fabric,
                                            .replaces_edits = run.replaces_edits, .parent_path = run.parent},
                      &text, &error);
    snprintf(report, sizeof report, "%s", text);
    free(text);
    database_close(database);
    return published;
}

#define TUNE(...)                                                                                            \
    if (!try_run((struct run){.choice = __VA_ARGS__}))                                                       \
    fail_msg("%s", error.message)

/* Valid until the next call. */
static const char *text_of(const char *path)
{
    static char *text;
    free(text);
    assert_true(file_read(path, 1 << 20, &text, &(size_t){0}, &error));
    return text;
}

static void put(const char *text)
{
    assert_true(file_replace_text(PATH, text, strlen(text), &error));
}

static void edit(const char *old, const char *new)
{
    const char *text = text_of(PATH), *at = strstr(text, old);
    char *edited;
    assert_non_null(at);
    assert_true(asprintf(&edited, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old)) > 0);
    put(edited);
    free(edited);
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("wanted '%s' in:\n%s", part, text);
}

static void assert_runs(enum collective collective, struct shape shape, size_t bytes, const char *algorithm)
{
    struct table table;
    assert_true(table_load(PATH, &table, &error));
    const struct table_rule *rule = table_choose(&table, SECTION_HOST, collective, shape, bytes).rule;
    if (strcmp(rule ? rule->choice.algorithm : "native", algorithm) != 0)
        fail_msg("wanted %s at %zu bytes in:\n%s", algorithm, bytes, text_of(PATH));
    table_free(&table);
}

static void assert_bcast(size_t bytes, const char *algorithm)
{
    assert_runs(COLLECTIVE_BCAST, (struct shape){1, 2}, bytes, algorithm);
}

static void sizes_that_no_run_measured_stay_native(void **state)
{
    (void)state;
    TUNE("shm_inline", .most_bytes = 1024);
    TUNE("chain", .least_bytes = 65536);
    for (int rebuilt = 0; rebuilt < 2; rebuilt++) {
        assert_bcast(0, "shm_inline");
        assert_bcast(1024, "shm_inline");
        assert_bcast(1025, "native");
        assert_bcast(65535, "native");
        assert_bcast(65536, "chain");
        assert_bcast((1 << 20) + 1, "native");
        unlink(PATH);
        TUNE("knomial", COLLECTIVE_REDUCE);
    }
}

static void short_blocks_alone_give_no_rule_for_all_sizes(void **state)
{
    (void)state;
    TUNE("chain");
    TUNE("shm_letters", COLLECTIVE_GATHERV, .most_bytes = 1024);
    assert_runs(COLLECTIVE_GATHERV, (struct shape){1, 2}, 0, "native");
    TUNE("shm_letters", COLLECTIVE_GATHERV);
    assert_runs(COLLECTIVE_GATHERV, (struct shape){1, 2}, 0, "shm_letters");
}

static void other_sizes_keep_their_rule_or_the_neighbouring_shapes(void **state)
{
    (void)state;
    TUNE("chain");
    TUNE("knomial", .least_bytes = 1024, .most_bytes = 4096, .database = "forgotten.db");
    assert_bcast(1023, "chain");
    assert_bcast(2048, "knomial");
    assert_bcast(4097, "chain");
    assert_has(report, "bcast, nodes 1, ppn 2, above 1023B up to 4KiB: chain -> knomial\nTo go back: tutti "
                       "restore site.yaml 1");
    TUNE("shm_inline", .most_bytes = 64, .shape = {1, 4});
    assert_has(text_of(PATH),
               "ppn: 4\n      rules:\n        - {up_to: 64B, algorithm: shm_inline, speedup: 2.0}\n"
               "        - {up_to: 1023B, algorithm: chain}\n");
    TUNE("binary_tree", .most_bytes = 64, .shape = {2, 2});
    assert_runs(COLLECTIVE_BCAST, (struct shape){2, 2}, 128, "native");
}

static void a_run_leaves_every_other_line_as_it_was(void **state)
{
    (void)state;
    put("\xef\xbb\xbf# ours\r\ntutti_table: 1\r\ncluster: {mpi: MPICH, tuned: 2026-01-01}\r\ncollectives:\r\n"
        "    MPI_Bcast:  # a\r\n    -   ppn: 2\r\n        nodes: 1\r\n        rules:\r\n        # b\r\n"
        "        -   up_to: 64  # c\r\n            algorithm: native\r\n        - algorithm: "
        "'CHAIN:chunk=64K'  # d\r\n"
        "\r\n    # e\r\n    gather: [{rules: [{algorithm: linear}]}]\r\n# f");
    TUNE("knomial", .most_bytes = 64);
    assert_string_equal(
        text_of(PATH),
        "\xef\xbb\xbf# ours\r\ntutti_table: 1\r\ncluster: {mpi: MPICH, tuned: 2026-01-01}\r\ncollectives:\r\n"
        "    MPI_Bcast:  # a\r\n    -   ppn: 2\r\n        nodes: 1\r\n        rules:\r\n        # b\r\n"
        "        # c\r\n        - {up_to: 64B, algorithm: knomial, speedup: 2.0}\r\n        - algorithm: "
        "'CHAIN:chunk=64K'  # d\r\n"
        "\r\n    # e\r\n    gather: [{rules: [{algorithm: linear}]}]\r\n# f\r\n");
    TUNE("chain", COLLECTIVE_REDUCE, .memory_bytes = 1 << 30);
    assert_has(text_of(PATH), "# e\r\n    gather: [{rules: [{algorithm: linear}]}]\r\n    reduce:");
}

static void a_table_in_any_style_keeps_its_meaning_and_comments(void **state)
{
    (void)state;
    const char *const styles[] = {
        HEAD "  bcast:\n  - {nodes: 1, ppn: 2, rules: &r [{algorithm: knomial, speedup: 3}]} # note\n  "
             "reduce: [{rules: *r}]\n",
        HEAD "  reduce: &e [{rules: [{algorithm: knomial, speedup: 3}]}]\n  bcast: *e # note\n...\n",
        "# note\n{\"tutti_table\": 1, \"collectives\": {\"reduce\": [{\"rules\": [{\"algorithm\": "
        "\"knomial\"}]}],\n"
        "\"bcast\": [{\"nodes\": [1, 8], \"rules\": [{\"algorithm\": \"knomial\", \"speedup\": 3}]}]}}",
    };
    for (size_t index = 0; index < sizeof styles / sizeof *styles; index++) {
        unlink(".tutti-history/" PATH "/written");
        put(styles[index]);
        TUNE("chain", .most_bytes = 64);
        assert_bcast(64, "chain");
        assert_bcast(65, "knomial");
        assert_runs(COLLECTIVE_REDUCE, (struct shape){1, 2}, 8, "knomial");
        assert_has(text_of(PATH), "# note");
    }
    assert_runs(COLLECTIVE_BCAST, (struct shape){1, 3}, 8, "knomial");
    assert_runs(COLLECTIVE_BCAST, (struct shape){8, 2}, 8, "knomial");
}

static void a_hand_edit_outlasts_runs_until_it_is_given_up(void **state)
{
    (void)state;
    TUNE("chain");
    edit("        - {up_to: 1MiB",
         "        - {up_to: 1K, algorithm: native}  # for the solver\n        - {up_to: 1MiB");
    for (int run = 0; run < 2; run++) {
        TUNE("knomial", .database = run ? "other.db" : NULL);
        assert_has(text_of(PATH), "- {up_to: 1K, algorithm: native}  # for the solver\n");
        assert_has(report, "bcast, nodes 1, ppn 2, up to 1KiB: native, where knomial won");
        assert_bcast(2048, "knomial");
    }
    TUNE("chain", COLLECTIVE_REDUCE, .replaces_edits = true);
    TUNE("knomial");
    assert_bcast(8, "native");
    TUNE("knomial", .replaces_edits = true);
    assert_bcast(8, "knomial");
    assert_has(text_of(PATH), "# for the solver");
    edit("algorithm: knomial", "algorithm: no_such_thing");
    TUNE("chain");
    assert_bcast(8, "chain");
}

static void a_rule_that_is_put_back_by_hand_is_an_edit(void **state)
{
    (void)state;
    TUNE("native", COLLECTIVE_GATHERV);
    TUNE("chain");
    TUNE("shm_letters", COLLECTIVE_GATHERV);
    TUNE("knomial");
    edit("shm_letters, speedup: 2.0", "native");
    edit("knomial", "chain");
    TUNE("shm_letters", COLLECTIVE_GATHERV);
    TUNE("knomial");
    assert_runs(COLLECTIVE_GATHERV, (struct shape){1, 2}, 0, "native");
    assert_bcast(8, "chain");
}

static void without_a_history_the_database_tells_edits_apart(void **state)
{
    (void)state;
    TUNE("chain", .most_bytes = 64);
    TUNE("knomial", .least_bytes = 128, .most_bytes = 1024);
    TUNE("chain", .least_bytes = 2048);
    edit("algorithm: chain", "algorithm: binary_tree");
    edit("knomial, speedup: 2.0", "native");
    assert_int_equal(rename(".tutti-history", "left-behind"), 0);
    TUNE("scatter_allgather");
    assert_bcast(8, "binary_tree");
    assert_bcast(512, "native");
    assert_bcast(4096, "scatter_allgather");
}

static void no_shape_takes_over_a_rule_that_cannot_run_there(void **state)
{
    (void)state;
    put(HEAD "  reduce: [{nodes: [1, 8], rules: [{algorithm: shm_inline, speedup: 3}]}]\n");
    TUNE("chain", COLLECTIVE_REDUCE, .most_bytes = 64);
    TUNE("hierarchical", .shape = {4, 2});
    TUNE("chain", .most_bytes = 64, .shape = {4, 1});
    struct table table;
    assert_true(table_load(PATH, &table, &error));
    if (!validity_check_table(&table, PATH, &error))
        fail_msg("%s", error.message);
    table_free(&table);
    assert_runs(COLLECTIVE_REDUCE, (struct shape){1, 2}, 128, "shm_inline");
    assert_runs(COLLECTIVE_BCAST, (struct shape){4, 2}, 128, "hierarchical");
}

static void a_new_table_starts_from_the_general_one_that_it_comes_before(void **state)
{
    (void)state;
    static const char general[] =
        "tutti_table: 1\ncluster: {name: whole, mpi: MPICH}\nmemory: 9MiB\ncollectives:\n"
        "  reduce: [{rules: [{algorithm: chain}]}]\n"
        "  bcast: [{nodes: 1, ppn: 2, rules: [{up_to: 64, algorithm: knomial}, {algorithm: native}]}] # "
        "why\n";
    assert_true(file_replace_text("whole.yaml", general, strlen(general), &error));
    unsetenv("SLURM_JOB_PARTITION");
    for (int is_whole = 0; is_whole < 2; is_whole++) {
        struct table_cluster cluster = site;
        struct destination destination;
        setenv("SLURM_CLUSTER_NAME", is_whole ? "whole" : "another", true);
        assert_true(destination_find(".", &cluster, true, &destination, &error));
        assert_string_equal(is_whole ? destination.parent_path : destination.rival_path, "./whole.yaml");
        assert_int_equal(destination.table.memory_bytes, is_whole ? 9 << 20 : 0);
        destination_free(&destination);
    }
    unsetenv("SLURM_CLUSTER_NAME");
    TUNE("chain", .parent = "whole.yaml");
    assert_has(report, "starts as a copy of whole.yaml");
    assert_runs(COLLECTIVE_REDUCE, (struct shape){1, 2}, 8, "chain");
    assert_bcast(64, "knomial");
    assert_bcast(65, "chain");
    assert_has(text_of(PATH), "name: north, cpu: AMD EPYC 7763 64-Core Processor, mpi: MPICH 4.0.2");
    assert_has(text_of(PATH), "memory: 9MiB");
    assert_has(text_of(PATH), "# why");
    assert_string_equal(text_of("whole.yaml"), general);
}

static void the_memory_cap_stays_and_a_lower_one_reaches_earlier_rules(void **state)
{
    (void)state;
    TUNE("chain");
    TUNE("chain", COLLECTIVE_REDUCE, .memory_bytes = 4096);
    assert_bcast(4096, "chain");
    assert_bcast(4097, "native");
    TUNE("linear", COLLECTIVE_GATHER);
    assert_has(text_of(PATH), "memory: 4KiB");
    assert_runs(COLLECTIVE_GATHER, (struct shape){1, 2}, 8192, "native");
}

static void another_mpis_table_and_other_files_are_refused(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"tutti_table: 1\ncluster: {mpi: Open MPI 4.1.4}\n", "with Open MPI 4.1.4"},
        {"tutti_table: 1\ncluster: {name: south}\n", "the table of south"},
        {"tutti_table: 1\ncluster: {cpu: Cray-1}\n", "on Cray-1"},
        {HEAD "  bcats: []\n", "site.yaml:3: "},
        {"name: my-pipeline\n", "is not a table"}};
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        put(cases[index][0]);
        assert_false(try_run((struct run){.choice = "chain"}));
        assert_has(error.message, cases[index][1]);
        assert_string_equal(text_of(PATH), cases[index][0]);
    }
}

static void a_table_names_the_new_patch_once_all_of_it_is_tuned_again(void **state)
{
    (void)state;
    TUNE("chain");
    TUNE("chain", COLLECTIVE_REDUCE);
    TUNE("knomial", .mpi = "MPICH 4.0.3", .database = "forgotten.db");
    TUNE("knomial", .mpi = "MPICH 4.0.3");
    assert_has(text_of(PATH), "mpi: MPICH 4.0.2");
    TUNE("knomial", COLLECTIVE_REDUCE, .mpi = "MPICH 4.0.3");
    assert_has(text_of(PATH), "mpi: MPICH 4.0.3");
}

static void every_version_comes_back_with_its_fabric_and_can_be_tuned_again(void **state)
{
    (void)state;
    TUNE("chain", .fabric = "tutti_fabric 1\n# first\n");
    edit("tutti_table", "# edited\ntutti_table");
    TUNE("knomial", .fabric = "tutti_fabric 1\n# second\n");
    struct history history;
    assert_true(history_open(PATH, true, &history, &error));
    assert_int_equal(history.count, 3);
    assert_true(history_restore(&history, 2, &error));
    history_close(&history);
    assert_has(text_of(PATH), "# edited");
    assert_has(text_of("site.fabric"), "# first");
    assert_bcast(8, "chain");
    TUNE("binary_tree");
    assert_bcast(8, "binary_tree");
    assert_has(text_of(PATH), "topology: site.fabric");
}

static void a_fabric_file_that_is_not_the_tables_own_is_never_lost(void **state)
{
    (void)state;
    static const char saved[] = "tutti_fabric 1\n# saved\n", recabled[] = "tutti_fabric 1\n# recabled\n";
    assert_true(file_replace_text("site.fabric", saved, strlen(saved), &error) &&
                file_replace_text("shared.fabric", saved, strlen(saved), &error));
    TUNE("chain", .fabric = "tutti_fabric 1\n# inferred\n");
    assert_has(report, ".tutti-history/site.yaml/0.replaced.fabric");
    assert_string_equal(text_of(".tutti-history/site.yaml/0.replaced.fabric"), saved);
    edit("topology: site", "topology: shared");
    TUNE("knomial");
    assert_true(file_replace_text("shared.fabric", recabled, strlen(recabled), &error));
    struct history history;
    assert_true(history_open(PATH, true, &history, &error) && history_restore(&history, 2, &error));
    history_close(&history);
    assert_string_equal(text_of("shared.fabric"), recabled);
}

static void assert_destination(const char *output, struct table_cluster cluster, bool is_name_given,
                               const char *path)
{
    struct destination destination;
    assert_true(destination_find(output, &cluster, is_name_given, &destination, &error));
    assert_string_equal(destination.path, path);
    assert_true(!destination.exists || strcmp(cluster.name, site.name) == 0);
    destination_free(&destination);
}

static void a_folder_gives_each_cluster_processor_and_mpi_its_own_table(void **state)
{
    (void)state;
    unsetenv("SLURM_JOB_PARTITION");
    assert_destination(".", site, true, "./north_mpich-4.0_amd-epyc-7763-64-core.yaml");
    TUNE("chain");
    struct table_cluster other = {"../a b", "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz", "Open MPI 5.0.1", ""};
    assert_destination(".", other, true, "./a-b_open-mpi-5.0_intel-xeon-gold-6148.yaml");
    other = site;
    snprintf(other.mpi, sizeof other.mpi, "MPICH 4.0.3");
    assert_destination(".", other, true, "./" PATH);
    snprintf(other.name, sizeof other.name, "login");
    assert_destination(PATH, other, false, PATH);
    assert_destination(".", other, false, "./" PATH);
    setenv("SLURM_JOB_PARTITION", "north", true);
    assert_destination(".", other, false, "./" PATH);
    setenv("SLURM_JOB_PARTITION", "south", true);
    assert_destination(".", other, false, "./login_mpich-4.0_amd-epyc-7763-64-core.yaml");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_folder_test(sizes_that_no_run_measured_stay_native),
        scratch_folder_test(short_blocks_alone_give_no_rule_for_all_sizes),
        scratch_folder_test(other_sizes_keep_their_rule_or_the_neighbouring_shapes),
        scratch_folder_test(a_run_leaves_every_other_line_as_it_was),
        scratch_folder_test(a_table_in_any_style_keeps_its_meaning_and_comments),
        scratch_folder_test(a_hand_edit_outlasts_runs_until_it_is_given_up),
        scratch_folder_test(a_rule_that_is_put_back_by_hand_is_an_edit),
        scratch_folder_test(without_a_history_the_database_tells_edits_apart),
        scratch_folder_test(no_shape_takes_over_a_rule_that_cannot_run_there),
        scratch_folder_test(a_new_table_starts_from_the_general_one_that_it_comes_before),
        scratch_folder_test(the_memory_cap_stays_and_a_lower_one_reaches_earlier_rules),
        scratch_folder_test(another_mpis_table_and_other_files_are_refused),
        scratch_folder_test(a_table_names_the_new_patch_once_all_of_it_is_tuned_again),
        scratch_folder_test(every_version_comes_back_with_its_fabric_and_can_be_tuned_again),
        scratch_folder_test(a_fabric_file_that_is_not_the_tables_own_is_never_lost),
        scratch_folder_test(a_folder_gives_each_cluster_processor_and_mpi_its_own_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
