/* What a run sets out to measure, from its options and from an application's profile. */
#include "tuner/scope/scope.h"

#include "tests/support/scratch_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define PATH "profile.txt"

static struct error error;

static struct scope scope_for(struct shape whole, const struct tune_options *options,
                              const struct profile *profile)
{
    struct job_shape job = job_shape_for_planning(whole);
    struct scope scope;
    assert_true(scope_make(options, profile, &job, &scope, &error));
    job_shape_destroy(&job);
    return scope;
}

static bool load_text(const char *text, struct profile *profile)
{
    FILE *file = fopen(PATH, "w");
    fputs(text, file);
    fclose(file);
    return profile_load(PATH, profile, &error);
}

static void default_shapes_serve_every_smaller_job(void **state)
{
    (void)state;
    for (struct shape whole = {1, 2}; whole.nodes < 100; whole.nodes += 7, whole.ppn += 3) {
        const struct scope scope = scope_for(whole, &(struct tune_options){0}, NULL);
        struct table table = {0};
        double shares = 0;
        for (int index = 0; index < scope.shape_count; index++) {
            const struct table_entry entry = {scope.shapes[index], scope.shapes[index],
                                              &(struct table_rule){0}, .rule_count = 1};
            assert_true(table_add(&table, SECTION_HOST, COLLECTIVE_BCAST, &entry));
            shares += scope_share(&scope, NULL, index);
        }
        assert_float_equal(shares, 1, 1e-6);
        for (struct shape shape = {1, 2}; shape.nodes <= whole.nodes; shape.nodes++, shape.ppn = 1)
            for (; shape.ppn <= whole.ppn; shape.ppn++)
                if (!table_lookup_shape(&table, SECTION_HOST, COLLECTIVE_BCAST, shape))
                    fail_msg("%d x %d after tuning %d x %d", shape.nodes, shape.ppn, whole.nodes, whole.ppn);
        table_free(&table);
    }
}

static void collectives_of_one_node_need_a_shape_of_one_node(void **state)
{
    (void)state;
    const struct tune_options options = {.collectives = collective_bit(COLLECTIVE_IALLREDUCE)};
    assert_true(scope_for((struct shape){4, 2}, &options, NULL).shape_count > 0);
    struct job_shape job = job_shape_for_planning((struct shape){4, 1});
    assert_false(scope_make(&options, NULL, &job, &(struct scope){0}, &error));
    assert_non_null(strstr(error.message, "only within a node"));
    job_shape_destroy(&job);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        scope_for((struct shape){1, 2}, &(struct tune_options){.collectives = collective_bit(collective)},
                  NULL);
}

static void plan_reads_back_as_it_was_written(void **state)
{
    (void)state;
    const struct tune_options options = {6, {16, 999}, {2, {1, 4}}, {2, {8, 3}}, 1 << 20, true, 12};
    const struct scope scope = scope_for((struct shape){4, 8}, &options, NULL);
    struct job_shape job = job_shape_for_planning((struct shape){4, 8}),
                     smaller = job_shape_for_planning((struct shape){2, 8});
    struct scope read;
    char *text = scope_format(&scope);
    assert_false(scope_parse(text, 12, &smaller, &read, &error));
    assert_true(scope_parse(text, 12, &job, &read, &error));
    char *again = scope_format(&read);
    assert_string_equal(again, text);
    assert_int_equal(read.shape_count, 4);
    free(text);
    free(again);
    job_shape_destroy(&job);
    job_shape_destroy(&smaller);
}

static void profile_sets_collectives_sizes_and_shapes(void **state)
{
    (void)state;
    struct profile profile;
    assert_true(load_text("alltoall 64 16 4096 10 5\nbcast 2 4 512 10 1\nbcast 3 3 8 1 0.0001\n", &profile));
    const struct scope scope = scope_for((struct shape){8, 16}, &(struct tune_options){0}, &profile);
    assert_int_equal(scope.collectives, 1 << COLLECTIVE_ALLTOALL | 1 << COLLECTIVE_BCAST);
    assert_int_equal(scope.sizes.most_bytes, 8192);
    assert_int_equal(scope.shape_count, 2);
    assert_memory_equal(scope.shapes, ((struct shape[]){{2, 4}, {8, 16}}), 2 * sizeof(struct shape));
    free(profile.entries);
}

static void profile_lines_add_up_however_the_file_was_saved(void **state)
{
    (void)state;
    struct profile profile;
    assert_true(load_text(
        "\xEF\xBB\xBF# heading\r\n\r\nMPI_Bcast\t1 2  4K 3 0.5 # note\rbcast 1 2 4096 4 0.25", &profile));
    assert_int_equal(profile.count, 1);
    assert_int_equal(profile.entries[0].calls, 7);
    assert_int_equal(profile.entries[0].nanoseconds, 750000000);
    free(profile.entries);
}

static void bad_profile_is_refused_with_its_line(void **state)
{
    (void)state;
    const char *const texts[] = {"#\nbcast 1 2 8 3", "\r\nsend 1 2 8 3 1", "bcast 1 2 8 3 1\nbcast 0 2 8 3 1",
                                 "\nbcast 1 2 8 3 -1"};
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++) {
        assert_false(load_text(texts[index], &(struct profile){0}));
        assert_non_null(strstr(error.message, PATH ":2: "));
    }
}

static void many_processes_append_to_one_profile(void **state)
{
    (void)state;
    enum { WRITERS = 8, ENTRIES = 300 };
    struct profile_entry entries[ENTRIES];
    for (size_t index = 0; index < ENTRIES; index++)
        entries[index] = (struct profile_entry){COLLECTIVE_GATHER, {2, 3}, index, 1, 1000000001};
    for (int writer = 0; writer < WRITERS; writer++)
        if (fork() == 0)
            _exit(!profile_append(PATH, entries, ENTRIES, &error));
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    struct profile profile;
    assert_true(profile_load(PATH, &profile, &error));
    assert_int_equal(profile.count, ENTRIES);
    for (size_t index = 0; index < ENTRIES; index++)
        assert_int_equal(profile.entries[index].nanoseconds, WRITERS * 1000000001ULL);
    free(profile.entries);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_folder_test(default_shapes_serve_every_smaller_job),
        scratch_folder_test(collectives_of_one_node_need_a_shape_of_one_node),
        scratch_folder_test(plan_reads_back_as_it_was_written),
        scratch_folder_test(profile_sets_collectives_sizes_and_shapes),
        scratch_folder_test(profile_lines_add_up_however_the_file_was_saved),
        scratch_folder_test(bad_profile_is_refused_with_its_line),
        scratch_folder_test(many_processes_append_to_one_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
