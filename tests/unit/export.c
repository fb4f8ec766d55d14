#include "mpi_config/export/files.h"
#include "mpi_config/native/control.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

struct winner {
    size_t bytes;
    const char *choice;
};

#define add_winners(ruleset, collective, nodes, ppn, ...)                                                    \
    add_series(ruleset, collective, (struct shape){nodes, ppn}, (struct winner[]){__VA_ARGS__, {0}})

static void add_series(struct ruleset *ruleset, enum collective collective, struct shape shape,
                       const struct winner *winners)
{
    struct measurement measurements[8];
    size_t count = 0;
    for (; winners[count].choice; count++) {
        measurements[count] =
            (struct measurement){.bytes = winners[count].bytes, .seconds = 1e-6, .speedup = 1.5};
        snprintf(measurements[count].choice, sizeof measurements[count].choice, "%s", winners[count].choice);
    }
    struct error error;
    const struct series series = {FAMILY_MPI, SECTION_HOST, collective, shape};
    assert_true(ruleset_add_series(ruleset, &series, measurements, count, &error));
}

/* Compares the file's numbers, without its comments and layout. */
static void assert_openmpi_file(struct ruleset *ruleset, const char *expected)
{
    char *text, numbers[1024] = "", *end = numbers;
    size_t length;
    struct error error;
    ruleset_finish(ruleset);
    FILE *stream = open_memstream(&text, &length);
    assert_true(export_write_openmpi(stream, ruleset, &error));
    fclose(stream);
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
        line += strspn(line, " ");
        end += sprintf(end, "%.*s", (int)strcspn(line, "#"), line);
    }
    assert_string_equal(numbers, expected);
    free(text);
    ruleset_free(ruleset);
}

static void openmpi_rules_are_bracketed_by_the_default_and_count_all_ranks(void **state)
{
    (void)state;
    struct ruleset ruleset = {.library = &native_openmpi};
    add_winners(&ruleset, COLLECTIVE_REDUCE_SCATTER_BLOCK, 1, 4, {8, "native"}, {16, "butterfly"});
    assert_openmpi_file(&ruleset, "1 13 3 "
                                  "1 1 0 0 0 0 "
                                  "4 3 0 0 0 0 61 4 0 0 97 0 0 0 "
                                  "5 1 0 0 0 0 ");
}

static void openmpi_keeps_only_what_all_placements_of_a_rank_count_agree_on(void **state)
{
    (void)state;
    struct ruleset ruleset = {.library = &native_openmpi};
    add_winners(&ruleset, COLLECTIVE_ALLREDUCE, 2, 2, {8, "basic_linear"}, {16, "basic_linear"},
                {32, "rabenseifner"});
    add_winners(&ruleset, COLLECTIVE_ALLREDUCE, 1, 4, {8, "basic_linear"}, {16, "native"}, {32, "native"});
    assert_openmpi_file(&ruleset, "1 2 3 1 1 0 0 0 0 4 3 0 0 0 0 1 1 0 0 9 0 0 0 5 1 0 0 0 0 ");
    assert_int_equal(ruleset.disputed, 1);
}

static void rules_reach_to_the_next_shape_but_not_twice_as_far(void **state)
{
    (void)state;
    static const int measured[] = {2, 8, 12, 64}, reach[] = {2, 11, 23, 64};
    struct ruleset ruleset = {.library = &native_mpich};
    for (int index = 3; index >= 0; index--)
        add_winners(&ruleset, COLLECTIVE_BARRIER, measured[index], 1, {0, "dissemination"});
    ruleset_finish(&ruleset);
    assert_int_equal(ruleset.count, 4);
    for (int index = 0; index < 4; index++)
        assert_int_equal(ruleset.rules[index].most_ranks, reach[index]);
    ruleset_free(&ruleset);
}

static void a_gain_that_the_rules_would_eat_is_not_exported(void **state)
{
    (void)state;
    const struct measurement winners[] = {{8, .choice = "ring", .seconds = 0.5e-6, .speedup = 1.2},
                                          {16, .choice = "ring", .seconds = 50e-6, .speedup = 1.2}};
    const struct series series = {FAMILY_MPI, SECTION_HOST, COLLECTIVE_ALLGATHER, {1, 2}};
    struct ruleset ruleset = {.library = &native_mpich};
    struct error error;
    assert_true(ruleset_add_series(&ruleset, &series, winners, 2, &error));
    ruleset_finish(&ruleset);
    assert_int_equal(ruleset.count, 1);
    assert_int_equal(ruleset.rules[0].from_bytes, 16);
    ruleset_free(&ruleset);
}

static void variants_are_found_by_their_text_and_unsafe_ones_never_become_rules(void **state)
{
    (void)state;
    const struct native_library *const libraries[] = {&native_mpich, &native_openmpi};
    for (int index = 0; index < 2 * COLLECTIVE_COUNT; index++) {
        const struct native_library *library = libraries[index % 2];
        const enum collective collective = index / 2;
        struct native_variant variants[NATIVE_VARIANT_CAPACITY];
        for (int number = (int)native_variants(library, collective, variants); number-- > 0;) {
            char text[CHOICE_TEXT_CAPACITY];
            native_variant_format(&variants[number], text);
            assert_int_equal(native_variant_find(library, collective, text), number);
            struct ruleset ruleset = {.library = library};
            add_winners(&ruleset, collective, 1, 2, {8, text});
            ruleset_finish(&ruleset);
            assert_int_equal(ruleset.count, !library->hazard(&variants[number]));
            ruleset_free(&ruleset);
        }
    }
}

static void assert_spliced(enum mpich_layer layer, const char *tree_text, const char *expected)
{
    struct ruleset ruleset = {.library = &native_mpich};
    struct error error;
    add_winners(&ruleset, COLLECTIVE_ALLREDUCE, 1, 2, {8, "smp"});
    ruleset_finish(&ruleset);
    json_t *tree = json_loads(tree_text, 0, NULL);
    assert_true(export_mpich_splice(tree, layer, &ruleset, &error));
    char *text = json_dumps(tree, JSON_COMPACT);
    assert_string_equal(text, expected);
    free(text);
    json_decref(tree);
    ruleset_free(&ruleset);
}

#define TREE(intra) "{\"collective=allreduce\":{\"comm_type=intra\":" intra "},\"collective=scan\":{}}"
#define SPLICED(leaf, fallback)                                                                              \
    TREE("{\"comm_size<=1\":" fallback ",\"comm_size<=2\":{\"comm_avg_ppn<=1\":" fallback                    \
         ",\"comm_avg_ppn<=3\":{\"avg_msg_size<=0\":" fallback                                               \
         ",\"avg_msg_size<=12\":{\"is_commutative=yes\":{\"comm_hierarchy=parent\":" leaf                    \
         ",\"comm_size=any\":" fallback "},\"is_commutative=no\":" fallback                                  \
         "},\"avg_msg_size=any\":" fallback "},\"comm_size=any\":" fallback "},\"comm_size=any\":" fallback  \
         "}")

static void mpich_trees_carry_the_guards_and_keep_the_default_exactly(void **state)
{
    (void)state;
    assert_spliced(MPICH_GENERIC, TREE("{\"comm_size<8\":{}}"),
                   SPLICED("{\"algorithm=MPIR_Allreduce_intra_smp\":{}}", "{\"comm_size<=7\":{}}"));
}

static void mpich_device_hands_on_only_the_calls_that_have_rules(void **state)
{
    (void)state;
#define DEVICE "{\"a\":{\"composition=shared\":{}},\"b\":{\"composition=flat\":{}}}"
    assert_spliced(MPICH_DEVICE, TREE(DEVICE), SPLICED("{\"composition=flat\":{}}", DEVICE));
    assert_spliced(MPICH_DEVICE, TREE("{\"composition=flat\":{}}"), TREE("{\"composition=flat\":{}}"));
}

static void mpich_choices_are_numbered_with_or_without_line_breaks(void **state)
{
    (void)state;
    static const char *const descriptions[] = {
        "Pick oneauto - Internalk_ring - Radix ringring   - Plain ring",
        "Pick one\nauto - Internal\nk_ring - Radix ring\nring   - Plain ring\n"};
    for (int index = 0; index < 2; index++) {
        assert_int_equal(control_choice_in(descriptions[index], "auto"), 0);
        assert_int_equal(control_choice_in(descriptions[index], "k_ring"), 1);
        assert_int_equal(control_choice_in(descriptions[index], "ring"), 2);
        assert_int_equal(control_choice_in(descriptions[index], "tree"), -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openmpi_rules_are_bracketed_by_the_default_and_count_all_ranks),
        cmocka_unit_test(openmpi_keeps_only_what_all_placements_of_a_rank_count_agree_on),
        cmocka_unit_test(rules_reach_to_the_next_shape_but_not_twice_as_far),
        cmocka_unit_test(a_gain_that_the_rules_would_eat_is_not_exported),
        cmocka_unit_test(variants_are_found_by_their_text_and_unsafe_ones_never_become_rules),
        cmocka_unit_test(mpich_trees_carry_the_guards_and_keep_the_default_exactly),
        cmocka_unit_test(mpich_device_hands_on_only_the_calls_that_have_rules),
        cmocka_unit_test(mpich_choices_are_numbered_with_or_without_line_breaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
