#include "mpi_config/settings/trial.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static struct settings settings;
static struct error error;

static bool read_site_file(const char *mpi, const char *text)
{
    settings_free(&settings);
    assert_true(settings_start(mpi, &settings, &error));
    return settings_parse(text, strlen(text), "site.yaml", mpi, &settings, &error);
}

static void both_libraries_have_built_in_candidates_of_every_kind(void **state)
{
    (void)state;
    assert_true(read_site_file("mpich", "candidates: []"));
    assert_true(settings_keep_only(&settings, "transport,eager , QUEUES,channels", &error));
    assert_true(read_site_file("openmpi", "candidates: []"));
    assert_true(settings_keep_only(&settings, "transport,eager,queues,channels", &error));
}

static void a_site_replaces_candidates_by_name_and_other_libraries_are_passed_over(void **state)
{
    (void)state;
    assert_true(read_site_file("mpich", "\xEF\xBB\xBF"
                                        "Candidates:\r\n"
                                        "- {NAME: UCX-RC, mpi: MPICH, env: {A: 'x,y', B: no, C: ''}}\r\n"
                                        "- {name: ucx-rc, mpi: openmpi, env: {A: z}}\r\n"));
    assert_true(settings_keep_only(&settings, "ucx-rc", &error));
    assert_int_equal(settings.count, 2);
    assert_int_equal(settings.items[1].assignment_count, 3);
    assert_string_equal(settings.items[1].assignments[0], "A=x,y");
    assert_string_equal(settings.items[1].assignments[1], "B=no");
    assert_string_equal(settings.items[1].assignments[2], "C=");
}

static void keys_without_a_value_count_as_left_out(void **state)
{
    (void)state;
    assert_true(read_site_file("mpich", "candidates:\n- name: a\n  kind:\n  mpi:\n  env: {A: 1}\n"));
    assert_true(settings_keep_only(&settings, "site", &error));
    assert_string_equal(settings.items[1].name, "a");
}

static void bad_files_are_refused_with_line_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "site.yaml:1: expected the keys"},
        {"tutti_settings: 2\ncandidates: []", "site.yaml:1: this Tutti reads format 1"},
        {"candidates:\n- {name: a}", "site.yaml:2: a candidate needs a name and an env"},
        {"candidates:\n- {name: a, envv: {}}", "site.yaml:2: unknown key 'envv'"},
        {"candidates:\n- {name: default, env: {A: 1}}", "site.yaml:2: the name 'default' is kept"},
        {"candidates:\n- {name: a, env: {A: 1}}\n- {name: A, env: {A: 2}}", "site.yaml:3: line 2 also has"},
        {"candidates:\n- {name: a, mpi: intel, env: {A: 1}}", "site.yaml:2: unknown mpi 'intel'"},
        {"candidates:\n- {name: a, env: {UCX_TLS: rc,self}}", "site.yaml:2: self has no value"},
        {"candidates:\n- {name: a, env: {A: 1, A: 2}}", "site.yaml:2: 'A' is given twice"},
        {"candidates:\n- {name: a, env: {-i: 1}}", "site.yaml:2: '-i' is not a variable's name"},
        {"candidates:\n- {name: a, env: {A: [1]}}", "site.yaml:2: A needs one value"},
        {"candidates:\n- {name: \"a\\nreboot\", env: {A: 1}}", "site.yaml:2: name holds a line break"},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        assert_false(read_site_file("mpich", cases[index][0]));
        error.message[strlen(cases[index][1])] = '\0';
        assert_string_equal(error.message, cases[index][1]);
    }
    settings_free(&settings);
}

static void add_launch(struct setting_trial *trial, int ranks, double bytes)
{
    double *figures = trial->launches[trial->launch_count++];
    figures[FIGURE_RANKS] = ranks;
    figures[FIGURE_TRAFFIC_PSS_BYTES] = bytes;
}

static void memory_is_fitted_to_medians_and_needs_two_sizes(void **state)
{
    (void)state;
    struct setting_trial trial = {0};
    struct memory_fit fit;
    add_launch(&trial, 8, 1800);
    add_launch(&trial, 8, 1800);
    add_launch(&trial, 8, 90000);
    add_launch(&trial, 8, NAN);
    assert_false(trial_fit_memory(&trial, &fit));
    add_launch(&trial, 2, 1200);
    assert_true(trial_fit_memory(&trial, &fit));
    assert_float_equal(fit.base_bytes, 1000, 0.01);
    assert_float_equal(fit.bytes_per_peer, 100, 0.01);
    add_launch(&trial, 64, 0);
    assert_true(trial_fit_memory(&trial, &fit));
    assert_float_equal(fit.bytes_per_peer, 0, 0.01);
}

static void a_gain_must_be_worthwhile_and_hold_in_every_pair(void **state)
{
    (void)state;
    double median;
    assert_true(trial_gains_are_real((double[]){1.3, 1.01, 1.2, 1.1, 1.4}, 5, &median));
    assert_float_equal(median, 1.2, 1e-6);
    assert_false(trial_gains_are_real((double[]){2, 2, 0.99, 2, 2}, 5, &median));
    assert_false(trial_gains_are_real((double[]){1.02, 1.02, 1.02, 1.5, 1.5}, 5, &median));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_libraries_have_built_in_candidates_of_every_kind),
        cmocka_unit_test(a_site_replaces_candidates_by_name_and_other_libraries_are_passed_over),
        cmocka_unit_test(keys_without_a_value_count_as_left_out),
        cmocka_unit_test(bad_files_are_refused_with_line_and_cause),
        cmocka_unit_test(memory_is_fitted_to_medians_and_needs_two_sizes),
        cmocka_unit_test(a_gain_must_be_worthwhile_and_hold_in_every_pair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
