/* Fails the Nth allocation, for every N. The linker sends this program's allocations through the wrappers. */
#include "fabric/plan/plan.h"
#include "tests/support/fabrics.h"

static int allocations_left = -1;

#define WRAP(type, name, parameters, arguments)                                                              \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters                                                                            \
    {                                                                                                        \
        return allocations_left-- == 0 ? NULL : __real_##name arguments;                                     \
    }

WRAP(void *, malloc, (size_t bytes), (bytes))
WRAP(void *, calloc, (size_t count, size_t bytes), (count, bytes))
WRAP(void *, reallocarray, (void *items, size_t count, size_t bytes), (items, count, bytes))
WRAP(char *, strdup, (const char *text), (text))

static void loading_reports_every_failed_allocation(void **state)
{
    (void)state;
    const char *const paths[][2] = {
        {SAMPLE_RECORDS, SAMPLE_ROUTES}, {SAMPLE_SAVED, NULL}, {SAMPLE_TREE, NULL}};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        struct fabric *fabric = NULL;
        struct error error;
        int failing = 0;
        while (allocations_left = failing++,
               !fabric_load(paths[i][0], paths[i][1], &fabric, &(struct fabric_source){0}, &error))
            assert_contains(error.message, "memory");
        assert_true(failing > 1 && allocations_left >= 0);
        allocations_left = -1;
        assert_same_fabric(fabric, loaded_fabric(paths[i][0], paths[i][1]));
    }
}

/* Ranks that got different plans would wait for each other forever. */
static void planning_fails_rather_than_settle_for_another_plan(void **state)
{
    (void)state;
    struct fabric *fabric =
        fabric_from("SwitchName=a Nodes=n[0-2]\nSwitchName=b Nodes=n[3-5]\nSwitchName=c "
                    "Nodes=n[6-9]\nSwitchName=s Switches=a,b,c\nSwitchName=t Switches=a,b,c",
                    NULL);
    const int hosts[] = {5, 6, 8, 11, 12, 14};
    const struct plan_members members = {fabric, hosts, 6};
    struct plan *plan = NULL;
    int failing = 0;
    while (!plan) {
        allocations_left = failing++;
        plan = plan_create(PLAN_ROUTED, &members);
    }
    assert_true(allocations_left >= 0);
    allocations_left = -1;
    assert_int_equal(plan_step_count(plan), 6); /* no shift's count, so the steps were filled */
    plan_free(plan);
    fabric_free(fabric);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_reports_every_failed_allocation),
        cmocka_unit_test(planning_fails_rather_than_settle_for_another_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
