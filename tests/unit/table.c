#include "table/table.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof array / sizeof *array)
#define HEAD "tutti_table: 1\ncollectives:\n"
#define BCAST HEAD "  bcast:\n"

static struct error error;

static struct table parsed(const char *text)
{
    struct table table = {0};
    if (!table_parse(text, strlen(text), "t.yaml", &table, &error))
        fail_msg("%s", error.message);
    return table;
}

/* Frees the table. */
static char *written(struct table table)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    assert_true(table_write(&table, stream, &error));
    fclose(stream);
    table_free(&table);
    return text;
}

static void assert_refused(const char *text, const char *start, const char *cause)
{
    struct table table = {.memory_bytes = 7};
    if (table_parse(text, strlen(text), "t.yaml", &table, &error))
        fail_msg("accepted: %.200s", text);
    if (strncmp(error.message, start, strlen(start)) != 0 || !strstr(error.message, cause))
        fail_msg("wanted '%s' and '%s' in: %s", start, cause, error.message);
    assert_null(strchr(error.message, '\n'));
    assert_int_equal(table.memory_bytes, 7);
}

static void a_written_table_has_a_rule_a_line_and_reads_back_the_same(void **state)
{
    (void)state;
    const char *const text =
        "tutti_table: 1\n"
        "cluster: {name: \"no\", cpu: AMD EPYC 7763, mpi: MPICH 4.0.2, tuned: 2026-12-25}\n"
        "memory: 64MiB  # the most that Tutti keeps a rank\n"
        "topology: site.fabric\n"
        "collectives:\n"
        "  alltoall:               # sizes are bytes per peer\n"
        "    - nodes: [2, 16]\n"
        "      ppn: 8\n"
        "      rules:\n"
        "        - {up_to: 512B, algorithm: bruck, radix: 4, speedup: 1.9}\n"
        "        - {up_to: 8KiB, algorithm: native}\n"
        "        - {up_to: max, algorithm: routed, chunk: 64KiB, window: 4, speedup: 1.07}\n"
        "device:  # for buffers in GPU memory\n"
        "  barrier:                # one rule for every size\n"
        "    - nodes: [1, max]\n"
        "      ppn: 1\n"
        "      rules:\n"
        "        - {up_to: max, algorithm: tree}\n";
    const struct table table = parsed(text);
    const struct table_entry *entry = table.entries[SECTION_HOST][COLLECTIVE_ALLTOALL].items;
    assert_int_equal(table.memory_bytes, 64 << 20);
    assert_true(entry && entry->least.nodes == 2 && entry->most.nodes == 16 && entry->least.ppn == 8);
    const struct table_rule *rule =
        table_choose(&table, SECTION_HOST, COLLECTIVE_ALLTOALL, entry->least, 1 << 20).rule;
    assert_int_equal(rule->choice.parameters.value[PARAMETER_CHUNK], 65536);
    assert_int_equal(rule->line, 12);
    char *again = written(table);
    assert_string_equal(strstr(again, "tutti_table"), text);
    free(again);
}

static void tables_as_people_edit_them_mean_the_same(void **state)
{
    (void)state;
    const char *const edits[] = {
        "\xef\xbb\xbftutti_table: 1\r\ncollectives:\r\n  bcast:\r\n  - nodes: 2\r\n    rules:\r\n"
        "    - up_to: 65536\r\n      algorithm: chain\r\n      window: 4\r\n",
        "# note\n---\nTUTTI_TABLE: '1'\nCollectives: # all\n  MPI_Bcast:\n\n  - {Nodes: [\"2\", '2'], "
        "PPN: [1, MAX], Rules: [{Up_To: \"64K\", Algorithm: CHAIN, Window: \"4\"}]}\n...\n---\n",
        "{\"collectives\": {\"reduce\": null, \"bcast\": [{\"rules\": [{\"up_to\": \"64 kb\", \"algorithm\": "
        "\"chain:window=4\"}], \"nodes\": [2]}]}, \"tutti_table\": 1.0, \"cluster\": {}}",
        BCAST "  - {nodes: &two 2, rules: [{<<: {up_to: 1, algorithm: chain, window: 4}, up_to: 64KiB}],\n"
              "     <<: {nodes: *two}}\ndevice:\n",
    };
    char *clean =
        written(parsed(BCAST "  - {nodes: 2, rules: [{up_to: 64KiB, algorithm: chain, window: 4}]}"));
    for (size_t index = 0; index < COUNT(edits); index++) {
        char *text = written(parsed(edits[index]));
        assert_string_equal(text, clean);
        free(text);
    }
    free(clean);
}

static void a_mistake_is_named_with_its_line(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"", "t.yaml:1: ", "empty"},
        {"hello\n", "t.yaml:1: ", "not a Tutti table"},
        {"future: x\ntutti_table: 2\n", "t.yaml:2: ", "newer"},
        {"tutti_table: 1\ncolectives:\n", "t.yaml:2: ", "unknown key 'colectives'"},
        {"tutti_table: 1\n\"a\\nb\": 1\n", "t.yaml:2: ", "unknown key 'a b'"},
        {"tutti_table: 1\nmemory: 0\n", "t.yaml:2: ", "cannot be 0"},
        {"tutti_table: 1\n---\ntutti_table: 1\n", "t.yaml:3: ", "second"},
        {"tutti_table: 1\n\n# caf\xe9 noir\n", "t.yaml:3: ", "UTF-8"},
        {"```yaml\n" HEAD, "t.yaml:1: ", "Markdown"},
        {"tutti_table:\u00a01\nmemory: 1M\n", "t.yaml:2: ", "no-break space on line 1"},
        {HEAD "\tbcast:\n", "t.yaml:3: ", "tab"},
        {HEAD "  broadcast:\n", "t.yaml:3: ", "'broadcast'"},
        {BCAST "  BCAST:\n", "t.yaml:4: ", "already given on line 3"},
        {BCAST "    nodes: 1\n", "t.yaml:3: ", "list of entries"},
        {BCAST "  - nodes: 1\n", "t.yaml:4: ", "list of rules"},
        {BCAST "  - {nodes: 1\n", "t.yaml:5: ", "from line 4"},
        {BCAST "  - nodes: [1, 2, 4]\n", "t.yaml:4: ", "range"},
        {BCAST "  - nodes: [8, 2]\n", "t.yaml:4: ", "write [2, 8]"},
        {BCAST "  - ppn: 0\n", "t.yaml:4: ", "ppn: '0'"},
        {BCAST "  - ppn:\n", "t.yaml:4: ", "needs a single value"},
        {BCAST "  - rules:\n    - {up_to: 8}\n", "t.yaml:5: ", "no algorithm"},
        {BCAST "  - rules:\n    - algorithm: a\n      chunks: 1\n", "t.yaml:6: ", "'chunks'"},
        {BCAST "  - rules:\n    - algorithm: a\n      up_to: 65,536\n", "t.yaml:6: ", "not a size"},
        {BCAST "  - rules:\n    - {algorithm: a, up_to: 65,536}\n", "t.yaml:5: ", "'536'"},
        {BCAST "  - rules:\n    - {algorithm: 'a:radix=2', radix: 2}\n", "t.yaml:5: ", "twice"},
        {BCAST "  - rules:\n    - {up_to: 1K, algorithm: a}\n    - {up_to: 1024, algorithm: b}\n",
         "t.yaml:6: ", "overlap those of line 5"},
        {BCAST "  - {nodes: [1, 4], rules: &r [{algorithm: a}]}\n  - {nodes: [4, 8], ppn: 2, rules: *r}\n",
         "t.yaml:5: ", "overlap those of line 4"},
        {HEAD "  barrier:\n  - rules:\n    - {up_to: 8, algorithm: a}\n    - {algorithm: b}\n",
         "t.yaml:6: ", "one rule"},
        {BCAST "  - &self {rules: [*self]}\n", "t.yaml:4: ", "*self"},
    };
    for (size_t index = 0; index < COUNT(cases); index++)
        assert_refused(cases[index][0], cases[index][1], cases[index][2]);
}

/* `start`, then `count` times `before`, a rising number and `after`. */
static void assert_repetition_refused(const char *start, const char *before, const char *after, int count,
                                      const char *cause)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    fputs(start, stream);
    for (int index = 1; index <= count; index++)
        fprintf(stream, "%s%d%s", before, index, after);
    fclose(stream);
    assert_refused(text, "t.yaml:", cause);
    free(text);
}

static void input_past_a_limit_is_refused(void **state)
{
    (void)state;
    assert_repetition_refused("a: ", "[", ",", 100000, "limit of 16 levels");
    assert_repetition_refused("- &a []\n", "- &a [*a, ", "]\n", 100, "limit of 16 levels");
    assert_repetition_refused("- &a []\n", "- &a [*a, *a, *a, *a, *a, *a, *a, *a, ", "]\n", 12,
                              "500000 values");
    assert_repetition_refused("", "- &a", " x\n", 1001, "limit of 1000 anchors");
    assert_repetition_refused(BCAST "  - rules:\n", "    - {algorithm: a, up_to: ", "}\n", 257, "256 rules");
    assert_repetition_refused(BCAST, "  - {rules: [{algorithm: a}], ppn: ", "}\n", 1025, "1024 entries");
    char *text;
    size_t length;
    assert_false(table_read_text("/dev/zero", &text, &length, &error));
    assert_non_null(strstr(error.message, "limit of 4MiB"));
}

static void any_name_survives_writing(void **state)
{
    (void)state;
    const char *const names[] = {"a: b, c} #d", "line\nbreak", "\"'\\",  " x ", "null",   "~",
                                 "123",         "*a",          "Zürich", "-",   "\x1b[2J"};
    for (size_t index = 0; index < COUNT(names); index++) {
        struct table table = {.topology = strdup(names[index])};
        snprintf(table.cluster.name, sizeof table.cluster.name, "%s", names[index]);
        char *text = written(table);
        table = parsed(text);
        assert_string_equal(table.cluster.name, names[index]);
        assert_string_equal(table.topology, names[index]);
        table_free(&table);
        free(text);
    }
}

static void a_shape_takes_the_nearest_entry_or_goes_native_beyond_twice(void **state)
{
    (void)state;
    struct table table = parsed(BCAST "  - {nodes: 4, ppn: 4, rules: &r [{algorithm: a}]}\n"
                                      "  - {nodes: [64, 128], ppn: 4, rules: *r}\n"
                                      "  - {nodes: 4, ppn: [16, 32], rules: *r}\n");
    const struct {
        struct shape shape;
        int line;
    } cases[] = {{{4, 4}, 4},   {{100, 4}, 5}, {{4, 20}, 6}, {{15, 4}, 4}, {{16, 4}, 5},
                 {{4, 7}, 4},   {{4, 8}, 6},   {{2, 2}, 4},  {{1, 4}, 0},  {{4, 1}, 0},
                 {{256, 4}, 5}, {{257, 4}, 0}, {{4, 64}, 6}, {{4, 65}, 0}, {{INT_MAX, INT_MAX}, 0}};
    for (size_t index = 0; index < COUNT(cases); index++) {
        const struct table_entry *entry =
            table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_BCAST, cases[index].shape);
        assert_int_equal(entry ? entry->line : 0, cases[index].line);
    }
    assert_null(table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_REDUCE, cases[0].shape));
    assert_null(table_lookup_shape(&table, SECTION_DEVICE, COLLECTIVE_BCAST, cases[0].shape));
    table_free(&table);
}

static void one_node_and_several_never_stand_in_for_each_other(void **state)
{
    (void)state;
    struct table table = parsed(BCAST "  - {nodes: 1, ppn: 2, rules: &r [{algorithm: a}]}\n"
                                      "  - {nodes: 4, ppn: 32, rules: *r}\n"
                                      "  reduce: [{nodes: 1, rules: *r}]\n"
                                      "  gather: [{nodes: 2, rules: *r}]\n"
                                      "  scatter: [{nodes: [1, 2], rules: *r}]\n");
    assert_null(table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_BCAST, (struct shape){1, 32}));
    assert_null(table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_BCAST, (struct shape){2, 2}));
    assert_null(table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_REDUCE, (struct shape){2, 8}));
    assert_null(table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_GATHER, (struct shape){1, 8}));
    assert_non_null(table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_SCATTER, (struct shape){1, 8}));
    assert_non_null(table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_SCATTER, (struct shape){4, 8}));
    table_free(&table);
}

static void a_rule_includes_its_limit_and_the_last_extends_upward(void **state)
{
    (void)state;
    struct table table = parsed(BCAST "  - rules: [{up_to: 8, algorithm: a}, {up_to: 16, algorithm: b}]");
    const struct table_entry *entry = table.entries[SECTION_HOST][COLLECTIVE_BCAST].items;
    assert_string_equal(
        table_choose(&table, SECTION_HOST, COLLECTIVE_BCAST, entry->least, 0).rule->choice.algorithm, "a");
    assert_string_equal(
        table_choose(&table, SECTION_HOST, COLLECTIVE_BCAST, entry->least, 8).rule->choice.algorithm, "a");
    assert_string_equal(
        table_choose(&table, SECTION_HOST, COLLECTIVE_BCAST, entry->least, 9).rule->choice.algorithm, "b");
    assert_string_equal(
        table_choose(&table, SECTION_HOST, COLLECTIVE_BCAST, entry->least, SIZE_MAX).rule->choice.algorithm,
        "b");
    table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_written_table_has_a_rule_a_line_and_reads_back_the_same),
        cmocka_unit_test(tables_as_people_edit_them_mean_the_same),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(input_past_a_limit_is_refused),
        cmocka_unit_test(any_name_survives_writing),
        cmocka_unit_test(a_shape_takes_the_nearest_entry_or_goes_native_beyond_twice),
        cmocka_unit_test(one_node_and_several_never_stand_in_for_each_other),
        cmocka_unit_test(a_rule_includes_its_limit_and_the_last_extends_upward),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
