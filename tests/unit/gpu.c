#include "gpu/presence.h"
#include "gpu/rule.h"

#include "algos/registry.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Part of the C library, and used by nothing here. */
static const char plug_in[] = "libBrokenLocale.so.1";

static void settle(void)
{
    for (int call = 0; call < 16 && gpu_may_be_loaded(); call++)
        assert_null(gpu_presence_find());
    assert_false(gpu_may_be_loaded());
}

static void a_new_library_is_noticed_and_can_still_be_unloaded(void **state)
{
    (void)state;
    for (int round = 0; round < 3; round++) {
        settle();
        void *library = dlopen(plug_in, RTLD_LAZY);
        assert_non_null(library);
        assert_true(gpu_may_be_loaded());
        settle();
        dlclose(library);
        assert_null(dlopen(plug_in, RTLD_LAZY | RTLD_NOLOAD));
    }
}

static void every_direct_algorithm_is_a_generator_that_needs_nothing(void **state)
{
    (void)state;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const char *name = device_direct_algorithm(collective);
        const struct algorithm *algorithm = name ? registry_find(collective, name) : NULL;
        assert_true(!name || (algorithm && algorithm->generate && !algorithm->needs));
    }
}

static void a_bad_device_rule_is_refused_with_what_is_allowed(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"direct", "allreduce has no device algorithm 'direct'; use one of: native, staged, pipelined"},
        {"staged:depth=2", "staged takes no depth"},
        {"pipelined:chunk=1KiB", "pipelined takes no chunk"},
        {"pipelined:segment=63", "segment must be from 64B to 64MiB"},
        {"pipelined:depth=17", "depth must be from 1 to 16"},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        struct choice choice;
        struct error error;
        assert_true(choice_parse(cases[index][0], &choice, &error));
        assert_false(device_rule_check(COLLECTIVE_ALLREDUCE, &choice, &error));
        assert_string_equal(error.message, cases[index][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_library_is_noticed_and_can_still_be_unloaded),
        cmocka_unit_test(every_direct_algorithm_is_a_generator_that_needs_nothing),
        cmocka_unit_test(a_bad_device_rule_is_refused_with_what_is_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
