/* The search, on modelled samplers for which the right table is known. */
#include "tuner/search/sweep.h"

#include "db/runs.h"
#include "tests/support/modelled_sampler.h"
#include "tests/support/scratch_folder.h"
#include "tuner/output/rules.h"
#include "tuner/search/selection.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define NATIVE                                                                                               \
    {                                                                                                        \
        "native", .latency = 2e-6, .seconds_per_byte = 2e-10                                                 \
    }
#define MODELS(...) ((const struct modelled_candidate[]){NATIVE, __VA_ARGS__, {0}})

/* They cross at 50,000 bytes. */
#define SHORT                                                                                                \
    {                                                                                                        \
        "short", .latency = 0.5e-6, .seconds_per_byte = 2e-10                                                \
    }
#define LONG                                                                                                 \
    {                                                                                                        \
        "long", .latency = 8e-6, .seconds_per_byte = 0.5e-10                                                 \
    }

static const struct table_cluster cluster = {.name = "model"};

struct rig {
    struct modelled_sampler *model;
    struct scope scope;
    struct sweep_request request;
    struct table table;
};

static void start_run(struct rig *rig)
{
    const struct run_description run = {&cluster, "tune", .nodes = 1, .ranks = 2,
                                        .memory_bytes = rig->scope.memory_bytes};
    assert_true(runs_start(rig->request.database, &run, &rig->request.run, &(struct error){0}));
}

static struct rig rig_for(enum collective collective, const struct modelled_candidate *models)
{
    struct rig rig = {modelled_sampler_create(models),
                      .scope = {collective_bit(collective), {8, 4 << 20}, .budget_seconds = 2}};
    rig.request.database = database_open("test.db", DATABASE_WRITE, &(struct error){""});
    rig.request.share = 1;
    assert_non_null(rig.request.database);
    database_run(rig.request.database, "PRAGMA synchronous = OFF");
    return rig;
}

static bool sweep(struct rig *rig)
{
    if (!rig->request.run)
        start_run(rig);
    struct time_budget budget = time_budget_start(rig->model->clock, rig->scope.budget_seconds);
    budget.last_shown = INFINITY;
    struct sweep_request request = rig->request;
    request.scope = &rig->scope;
    request.budget = &budget;
    const bool ok = sweep_run(&rig->model->sampler, &request, &(struct error){0});
    table_free(&rig->table);
    assert_true(rules_derive_table(request.database, &cluster, &rig->table, &(struct error){0}));
    return ok;
}

static void dismantle(struct rig *rig)
{
    table_free(&rig->table);
    database_close(rig->request.database);
    free(rig->model);
}

static const struct table_entry *entry_of(const struct rig *rig, enum collective collective)
{
    const struct table_entry *entry =
        table_lookup_shape(&rig->table, SECTION_HOST, collective, rig->model->sampler.shape);
    assert_non_null(entry);
    return entry;
}

static const char *bcast_selection(const struct rig *rig, size_t bytes)
{
    return table_choose(&rig->table, SECTION_HOST, COLLECTIVE_BCAST, entry_of(rig, COLLECTIVE_BCAST)->least,
                        bytes)
        .rule->choice.algorithm;
}

static void assert_only_rule(const struct rig *rig, enum collective collective, const char *algorithm)
{
    const bool ends_native = collective_traits[collective].sized && strcmp(algorithm, "native") != 0;
    assert_int_equal(entry_of(rig, collective)->rule_count, 1 + ends_native); /* beyond the measured sizes */
    assert_string_equal(entry_of(rig, collective)->rules[0].choice.algorithm, algorithm);
}

static void assert_short_then_long(const struct rig *rig)
{
    assert_int_equal(entry_of(rig, COLLECTIVE_BCAST)->rule_count, 3);
    assert_string_equal(bcast_selection(rig, (4 << 20) + 1), "native");
    assert_string_equal(bcast_selection(rig, 42000), "short");
    assert_string_equal(bcast_selection(rig, 58000), "long");
}

static int64_t count(const struct rig *rig, const char *sql)
{
    const int64_t value = database_integer(rig->request.database, sql);
    assert_true(database_check(rig->request.database, &(struct error){0}));
    return value;
}

static void crossover_is_located_between_sampled_sizes(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS(SHORT, LONG));
    assert_true(sweep(&rig));
    assert_short_then_long(&rig);
    assert_int_equal(
        count(&rig, "SELECT count(*) FROM cases JOIN timings t ON t.id = winner_id WHERE stage <> 'confirm'"),
        0);
    dismantle(&rig);
}

static void equivalent_candidates_share_one_rule(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS({"a", 1e-6, .seconds_per_byte = 1e-10},
                                                      {"b", 1e-6, .seconds_per_byte = 1e-10},
                                                      {"c", 1e-6, .seconds_per_byte = 1e-10}));
    rig.model->noise = 0.05;
    assert_true(sweep(&rig));
    assert_int_equal(entry_of(&rig, COLLECTIVE_BCAST)->rule_count, 2);
    assert_in_range(100 * entry_of(&rig, COLLECTIVE_BCAST)->rules[0].speedup, 195, 205);
    dismantle(&rig);
}

static void adaptive_twin_wins_a_near_tie_but_not_a_clear_loss(void **state)
{
    (void)state;
    for (int clear = 0; clear < 2; clear++) {
        const double factor = clear ? 1.2 : 1.02;
        struct rig rig = rig_for(COLLECTIVE_BCAST,
                                 MODELS({"plain", 1e-6, 1e-10, .loses_ties = true},
                                        {"adaptive", factor * 1e-6, .seconds_per_byte = factor * 1e-10}));
        assert_true(sweep(&rig));
        assert_only_rule(&rig, COLLECTIVE_BCAST, clear ? "plain" : "adaptive");
        dismantle(&rig);
    }
}

static void luck_does_not_beat_native(void **state)
{
    (void)state;
    char names[30][8];
    struct modelled_candidate models[32] = {NATIVE};
    for (int index = 0; index < 30; index++) {
        snprintf(names[index], sizeof *names, "a%d", index);
        models[index + 1] = models[0];
        models[index + 1].choice = names[index];
    }
    struct rig rig = rig_for(COLLECTIVE_BCAST, models);
    rig.model->noise = 0.3;
    assert_true(sweep(&rig));
    assert_only_rule(&rig, COLLECTIVE_BCAST, "native");
    dismantle(&rig);
}

static void one_lucky_race_of_two_confirms_nothing(void **state)
{
    (void)state;
    const struct candidate candidates[] = {{.choice = "native"}, {.choice = "lucky"}};
    const struct series series = {FAMILY_TUTTI, SECTION_HOST, COLLECTIVE_BCAST, {4, 1}};
    const double worse_speedups[] = {0.95, 1.2};
    for (int index = 0; index < 2; index++) {
        struct scores *scores = scores_create(&series, candidates, 2);
        struct size_scores *size =
            scores_add_size(scores, &(struct sample_spec){COLLECTIVE_BCAST, .bytes = 8});
        size->eligibilities[0].fit = size->eligibilities[1].fit = FIT_LIKELY;
        for (int pass = 0; pass < 2; pass++) {
            const double speedup = pass ? 3 : worse_speedups[index];
            struct measurement race[] = {{.choice = "native", .speedup = 1},
                                         {.choice = "lucky", .speedup = speedup}};
            for (struct measurement *item = race; item < race + 2; item++) {
                item->stage = STAGE_CONFIRM, item->pass = pass, item->samples = 2;
                item->seconds = item->low_seconds = item->high_seconds = 1e-3 / item->speedup;
            }
            scores_add_race(scores, size, race, 2);
        }
        size->selected = 1;
        struct measurement winner;
        assert_int_equal(selection_winners(scores, &winner), 1);
        assert_string_equal(winner.choice, index ? "lucky" : "native");
        assert_float_equal(winner.speedup, index ? 1.2 : 1, 1e-6);
        scores_destroy(scores);
    }
}

static void selection_holds_in_both_states_of_the_machine(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS({"fickle", 0.8e-6, 0.8e-10, .slow_state_factor = 4},
                                                      {"steady", 1e-6, .seconds_per_byte = 1e-10}));
    for (int period = 1; period <= 5; period++, rig.request.run = 0) {
        rig.model->state_seconds = 0.07 * period;
        rig.model->clock = 0;
        assert_true(sweep(&rig));
        assert_true(count(&rig, "SELECT 100 * avg(choice = 'steady') FROM winners") >= 80);
    }
    dismantle(&rig);
}

static void noisy_neighbour_never_makes_the_table_slower_than_native(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS({"worse", 2.4e-6, .seconds_per_byte = 2.4e-10},
                                                      {"bad", 3e-6, .seconds_per_byte = 3e-10}));
    rig.model->spike_chance = 0.3;
    rig.scope.budget_seconds = 5;
    for (int run = 0; run < 5; run++, rig.request.run = 0) {
        assert_true(sweep(&rig));
        assert_only_rule(&rig, COLLECTIVE_BCAST, "native");
    }
    dismantle(&rig);
}

static void algorithm_that_is_wrong_at_one_size_wins_at_none(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS({"broken:radix=2", 1e-7, .wrong_from_bytes = 1 << 20},
                                                      {"broken:radix=4", .latency = 1e-7}, SHORT, LONG));
    assert_true(sweep(&rig));
    assert_short_then_long(&rig);
    assert_int_equal(
        count(&rig, "SELECT count(*) FROM measurements WHERE status = 'wrong' AND seconds IS NULL"), 1);
    dismantle(&rig);
}

static void candidate_for_comparison_is_stored_but_never_chosen(void **state)
{
    (void)state;
    struct rig rig =
        rig_for(COLLECTIVE_BCAST, MODELS({"unsafe", 1e-7, .comparison_only = true}, SHORT, LONG));
    assert_true(sweep(&rig));
    assert_string_equal(bcast_selection(&rig, 8), "short");
    assert_string_equal(bcast_selection(&rig, 1 << 20), "long");
    assert_true(count(&rig, "SELECT count(*) FROM measurements WHERE algorithm = 'unsafe'") > 0);
    dismantle(&rig);
}

static void collective_without_a_size_gets_the_rule_that_never_loses(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_ALLTOALLV, MODELS({"lopsided", 0.2e-6, .seconds_per_byte = 3e-10},
                                                          {"even", 1.5e-6, .seconds_per_byte = 1.5e-10}));
    assert_true(sweep(&rig));
    assert_only_rule(&rig, COLLECTIVE_ALLTOALLV, "even");
    dismantle(&rig);
}

static void collective_without_a_size_is_timed_on_long_blocks_whatever_the_sizes_asked_for(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_ALLTOALLV, MODELS({"lopsided", 0.2e-6, .seconds_per_byte = 4e-10}));
    rig.scope.sizes.most_bytes = 1024;
    assert_true(sweep(&rig));
    assert_only_rule(&rig, COLLECTIVE_ALLTOALLV, "native");
    dismantle(&rig);
}

static void slow_network_keeps_to_the_budget_and_still_finds_the_winner(void **state)
{
    (void)state;
    char names[40][24];
    struct modelled_candidate models[42] = {{"native", 1e-3, .seconds_per_byte = 6e-7}};
    for (int index = 0; index < 40; index++) {
        snprintf(names[index], sizeof *names, "a%d:window=%d", index / 8, index % 8 + 1);
        models[index + 1] =
            (struct modelled_candidate){names[index], 1.2e-3, .seconds_per_byte = index == 29 ? 3e-7 : 7e-7};
    }
    struct rig rig = rig_for(COLLECTIVE_BCAST, models);
    rig.scope.collectives = collective_bit(COLLECTIVE_SCAN) - 1;
    rig.scope.budget_seconds = 200;
    assert_true(sweep(&rig));
    assert_in_range(rig.model->clock, 150, 206);
    assert_int_equal(count(&rig, "SELECT count(*) FROM winners WHERE bytes = 262144 AND choice = "
                                 "'a3:window=6' AND collective NOT LIKE '%v'"),
                     9);
    dismantle(&rig);
}

static void collectives_without_a_candidate_cost_the_others_no_sizes(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS(SHORT));
    rig.scope.collectives = COLLECTIVE_SET_ALL;
    rig.model->only_native = ~collective_bit(COLLECTIVE_BCAST);
    rig.scope.budget_seconds = 0.2;
    assert_true(sweep(&rig));
    assert_int_equal(count(&rig, "SELECT max(bytes) FROM winners"), 4 << 20);
    dismantle(&rig);
}

static void varying_blocks_give_up_their_largest_size_first(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_ALLTOALL,
                             (const struct modelled_candidate[]){{"native", 1e-3, .seconds_per_byte = 1e-6},
                                                                 {"fast", 1e-3, .seconds_per_byte = 0.5e-6},
                                                                 {0}});
    rig.scope.collectives |= collective_bit(COLLECTIVE_ALLGATHERV) | collective_bit(COLLECTIVE_ALLTOALLW);
    rig.scope.sizes.most_bytes = 256 << 10;
    rig.scope.budget_seconds = 34;
    assert_true(sweep(&rig));
    assert_int_equal(count(&rig, "SELECT max(bytes) FROM winners WHERE collective = 'alltoall'"), 256 << 10);
    assert_int_equal(count(&rig, "SELECT max(bytes) FROM winners WHERE collective != 'alltoall'"), 64 << 10);
    dismantle(&rig);
}

static void stopped_run_goes_on_without_repeating_a_race(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS(SHORT, LONG));
    int stops = 0;
    for (rig.model->stop_after = 900; !sweep(&rig); rig.model->stop_after += 900) {
        assert_int_equal(rig.table.entries[SECTION_HOST][COLLECTIVE_BCAST].count, 0);
        assert_true(++stops < 40);
    }
    assert_true(stops > 3);
    assert_short_then_long(&rig);
    assert_int_equal(count(&rig, "SELECT count(*) FROM (SELECT 1 FROM timings GROUP BY case_id, stage, pass, "
                                 "choice HAVING count(*) > 1)"),
                     0);
    const long samples = rig.model->samples;
    assert_true(sweep(&rig));
    assert_int_equal(rig.model->samples, samples);
    dismantle(&rig);
}

static void memory_cap_bounds_scratch_between_and_beyond_measured_sizes(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS({"greedy", 1e-6, 1e-10, .takes_scratch = true}));
    rig.scope.memory_bytes = 100000;
    for (size_t most_bytes = 1 << 12; most_bytes <= 1 << 22; most_bytes <<= 10, rig.request.run = 0) {
        rig.scope.sizes.most_bytes = most_bytes;
        assert_true(sweep(&rig));
        assert_string_equal(bcast_selection(&rig, 65536), most_bytes < 65536 ? "native" : "greedy");
        assert_string_equal(bcast_selection(&rig, 100001), "native");
        assert_int_equal(rig.table.memory_bytes, 100000);
    }
    dismantle(&rig);
}

static void later_run_replaces_only_the_sizes_that_it_measured(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS({"old", 1e-6, .seconds_per_byte = 1e-10}));
    assert_true(sweep(&rig));
    rig.model->models = MODELS({"new", 1e-6, .seconds_per_byte = 1e-10});
    rig.scope.sizes = (struct size_range){1000, 20000};
    rig.request.run = 0;
    assert_true(sweep(&rig));
    assert_int_equal(entry_of(&rig, COLLECTIVE_BCAST)->rule_count, 4);
    assert_string_equal(bcast_selection(&rig, 512), "old");
    assert_string_equal(bcast_selection(&rig, 4096), "new");
    assert_string_equal(bcast_selection(&rig, 32768), "old");
    dismantle(&rig);
}

static void profile_draws_the_samples_to_where_the_time_goes(void **state)
{
    (void)state;
    struct rig rig = rig_for(COLLECTIVE_BCAST, MODELS({"a", 1.9e-6, .seconds_per_byte = 1.9e-10}));
    struct profile_entry entries[] = {{COLLECTIVE_BCAST, {1, 2}, 1 << 20, 1, 1000000},
                                      {COLLECTIVE_REDUCE, {1, 2}, 1 << 20, 1, 1000}};
    rig.request.profile = &(struct profile){entries, 2};
    rig.scope.collectives |= 1U << COLLECTIVE_REDUCE;
    rig.scope.budget_seconds = 0.3;
    assert_true(sweep(&rig));
    assert_true(
        count(&rig, "SELECT sum(samples) FROM measurements WHERE bytes = 1048576 AND collective = 'bcast'") >
        5 * count(&rig,
                  "SELECT sum(samples) FROM measurements WHERE bytes = 1048576 AND collective = 'reduce'"));
    dismantle(&rig);
}

static void warm_up_goes_once_round_the_ring_of_the_shape(void **state)
{
    (void)state;
    for (int ppn = 16; ppn <= 17; ppn++) {
        struct modelled_sampler *model = modelled_sampler_create(MODELS(SHORT));
        struct survey survey = {0};
        model->sampler.shape.ppn = ppn;
        assert_true(survey_take(&model->sampler, COLLECTIVE_BCAST, (struct size_range){8, 4 << 20}, INFINITY,
                                &survey, &(struct error){0}));
        assert_int_equal(survey_sample_spec(&survey, 256 << 10).warm_up_calls, ppn == 16 ? 4 : 8);
        free(model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_folder_test(crossover_is_located_between_sampled_sizes),
        scratch_folder_test(equivalent_candidates_share_one_rule),
        scratch_folder_test(adaptive_twin_wins_a_near_tie_but_not_a_clear_loss),
        scratch_folder_test(luck_does_not_beat_native),
        cmocka_unit_test(one_lucky_race_of_two_confirms_nothing),
        scratch_folder_test(selection_holds_in_both_states_of_the_machine),
        scratch_folder_test(noisy_neighbour_never_makes_the_table_slower_than_native),
        scratch_folder_test(algorithm_that_is_wrong_at_one_size_wins_at_none),
        scratch_folder_test(candidate_for_comparison_is_stored_but_never_chosen),
        scratch_folder_test(collective_without_a_size_gets_the_rule_that_never_loses),
        scratch_folder_test(collective_without_a_size_is_timed_on_long_blocks_whatever_the_sizes_asked_for),
        scratch_folder_test(slow_network_keeps_to_the_budget_and_still_finds_the_winner),
        scratch_folder_test(collectives_without_a_candidate_cost_the_others_no_sizes),
        scratch_folder_test(varying_blocks_give_up_their_largest_size_first),
        scratch_folder_test(stopped_run_goes_on_without_repeating_a_race),
        scratch_folder_test(memory_cap_bounds_scratch_between_and_beyond_measured_sizes),
        scratch_folder_test(later_run_replaces_only_the_sizes_that_it_measured),
        scratch_folder_test(profile_draws_the_samples_to_where_the_time_goes),
        scratch_folder_test(warm_up_goes_once_round_the_ring_of_the_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
