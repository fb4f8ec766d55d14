#include "algos/choose.h"
#include "algos/registry.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void a_call_without_a_rule_that_can_run_is_an_aware_mpis_and_else_staged(void **state)
{
    (void)state;
    static const char text[] = "tutti_table: 1\ndevice:\n  bcast: [{rules: [{algorithm: direct}]}]\n"
                               "  gather: [{rules: [{algorithm: staged}]}]\n"
                               "  scatter: [{rules: [{algorithm: linear}]}]\n";
    static const struct {
        enum collective collective;
        bool on_every_rank, is_aware, reproducible;
        const char *expected;
    } cases[] = {
        {COLLECTIVE_BCAST, true, true, false, "direct"},
        {COLLECTIVE_BCAST, false, true, false, "native"},
        {COLLECTIVE_BCAST, false, false, false, "staged"},
        {COLLECTIVE_GATHER, false, true, false, "staged"},
        {COLLECTIVE_SCATTER, true, true, true, "native"},
        {COLLECTIVE_ALLREDUCE, true, true, false, "native"},
        {COLLECTIVE_ALLREDUCE, true, false, false, "staged"},
        {COLLECTIVE_ALLREDUCE, true, true, true, "staged"},
    };
    struct table table;
    struct error error;
    assert_true(table_parse(text, strlen(text), "table", &table, &error));
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        const struct situation situation = {
            &table, .shape = {1, 2}, .reproducible = cases[index].reproducible,
            .gpus = {true, cases[index].on_every_rank, cases[index].is_aware}};
        assert_string_equal(choose_for_device(&situation, cases[index].collective, 8).method.algorithm->name,
                            cases[index].expected);
    }
    table_free(&table);
}

static void a_bad_device_rule_is_refused_with_what_is_allowed(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"direct", "allreduce has no device algorithm 'direct'; use one of native, staged, pipelined"},
        {"staged:depth=2", "allreduce staged takes no depth; remove it"},
        {"pipelined:chunk=1KiB", "allreduce pipelined takes no chunk; remove it"},
        {"pipelined:segment=63", "allreduce pipelined takes a segment from 64 to 67108864, not 63"},
        {"pipelined:depth=17", "allreduce pipelined takes a depth from 1 to 16, not 17"},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        struct choice choice;
        struct error error;
        assert_true(choice_parse(cases[index][0], &choice, &error));
        assert_false(
            method_resolve_for(SECTION_DEVICE, COLLECTIVE_ALLREDUCE, &choice, &(struct method){0}, &error));
        assert_string_equal(error.message, cases[index][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_without_a_rule_that_can_run_is_an_aware_mpis_and_else_staged),
        cmocka_unit_test(a_bad_device_rule_is_refused_with_what_is_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
