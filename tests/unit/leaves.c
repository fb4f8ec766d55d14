/* Switch inference, on the timings of made-up clusters. */
#include "probe/network/leaves.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_HOSTS = 240, SEEDS = 20 };

struct site {
    int hosts, leaves, leaves_a_pod;
    double hop_share;       /* of the latency within a leaf, that each further level adds */
    double contended_share; /* of full speed, that a pair across leaves gets */
    double noise_share;
    int sluggish_host; /* if not 0, answers three times slower */
    bool busy;
};

static int true_leaf[MOST_HOSTS], found_leaf[MOST_HOSTS];

static double jitter(const struct site *site, unsigned *seed)
{
    return 1 + site->noise_share * (2.0 * rand_r(seed) / RAND_MAX - 1);
}

static int levels_between(const struct site *site, int host, int other)
{
    const int pod = site->leaves_a_pod ? site->leaves_a_pod : site->leaves;
    return (true_leaf[host] != true_leaf[other]) + (true_leaf[host] / pod != true_leaf[other] / pod);
}

/* Each leaf has two hosts, and the rest are dealt at random. */
static struct leaves_result infer(const struct site *site, unsigned seed)
{
    static float latencies[LEAVES_HALVES][MOST_HOSTS * MOST_HOSTS],
        rates[LEAVES_HALVES][MOST_HOSTS * MOST_HOSTS];
    bool usable[MOST_HOSTS];
    const int count = site->hosts;
    for (int host = 0; host < count; host++) {
        true_leaf[host] = (host < 2 * site->leaves ? host : rand_r(&seed)) % site->leaves;
        usable[host] = true;
    }
    for (int half = 0; half < LEAVES_HALVES; half++) {
        for (int host = 0; host < count; host++) {
            for (int other = 0; other < host; other++) {
                const int levels = levels_between(site, host, other);
                const bool sluggish =
                    site->sluggish_host && (host == site->sluggish_host || other == site->sluggish_host);
                latencies[half][host * count + other] = latencies[half][other * count + host] =
                    (float)(1e-6 * (jitter(site, &seed) + levels * site->hop_share + 2 * sluggish));
                rates[half][host * count + other] = rates[half][other * count + host] =
                    (float)(1e10 * (levels ? site->contended_share : 1) * jitter(site, &seed));
            }
        }
    }
    struct leaves_timings timings = {count, {latencies[0], latencies[1]}, {rates[0], rates[1]}, !site->busy};
    return leaves_infer(&timings, usable, found_leaf);
}

static void assert_recovered(const struct site *site, const char *evidence, unsigned seeds)
{
    for (unsigned seed = 1; seed <= seeds; seed++) {
        const struct leaves_result result = infer(site, seed);
        assert_int_equal(result.leaf_count, site->leaves);
        assert_string_equal(result.evidence, evidence);
        assert_true(result.confidence > 0.9 && result.confidence <= 1);
        for (int host = 0; host < site->hosts; host++) {
            for (int other = 0; other < host; other++)
                assert_int_equal(found_leaf[host] == found_leaf[other], true_leaf[host] == true_leaf[other]);
        }
    }
}

static void assert_nothing_found(const struct site *site)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        assert_int_equal(infer(site, seed).leaf_count, 0);
        for (int host = 0; host < site->hosts; host++)
            assert_int_equal(found_leaf[host], LEAVES_UNPLACED);
    }
}

static void contention_shows_uneven_leaves(void **state)
{
    (void)state;
    for (int leaves = 2; leaves <= 5; leaves++) {
        for (int hosts = 2 * leaves; hosts < 30; hosts += 7)
            assert_recovered(&(struct site){hosts, leaves, .contended_share = 0.5, .noise_share = 0.05},
                             "contention", SEEDS);
    }
}

static void latency_shows_the_leaves_of_a_non_blocking_fabric(void **state)
{
    (void)state;
    assert_recovered(&(struct site){24, 4, .hop_share = 0.25, .contended_share = 1, .noise_share = 0.03},
                     "latency", SEEDS);
}

static void three_levels_give_leaves_and_not_pods(void **state)
{
    (void)state;
    assert_recovered(
        &(struct site){MOST_HOSTS, 18, 6, .hop_share = 0.25, .contended_share = 1, .noise_share = 0.03},
        "latency", 2);
}

static void a_host_that_answers_slowly_keeps_its_leaf(void **state)
{
    (void)state;
    assert_recovered(&(struct site){24, 3, .hop_share = 0.25, .contended_share = 1, .noise_share = 0.03,
                                    .sluggish_host = 5},
                     "latency", SEEDS);
}

static void noise_on_one_switch_makes_no_leaves(void **state)
{
    (void)state;
    for (int hosts = 4; hosts <= 32; hosts += hosts / 2) {
        for (int tenths = 0; tenths <= 6; tenths++)
            assert_nothing_found(
                &(struct site){hosts, 1, .contended_share = 1, .noise_share = tenths / 10.0});
    }
}

static void latency_is_not_believed_on_busy_hosts(void **state)
{
    (void)state;
    assert_nothing_found(&(struct site){24, 4, .hop_share = 0.25, .contended_share = 1, .busy = true});
}

static void confidence_falls_as_noise_grows(void **state)
{
    (void)state;
    const double quiet =
        infer(&(struct site){40, 2, .contended_share = 0.6, .noise_share = 0.05}, 1).confidence;
    const double noisy =
        infer(&(struct site){40, 2, .contended_share = 0.6, .noise_share = 0.4}, 1).confidence;
    assert_true(quiet == 1 && noisy < 0.95);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contention_shows_uneven_leaves),
        cmocka_unit_test(latency_shows_the_leaves_of_a_non_blocking_fabric),
        cmocka_unit_test(three_levels_give_leaves_and_not_pods),
        cmocka_unit_test(a_host_that_answers_slowly_keeps_its_leaf),
        cmocka_unit_test(noise_on_one_switch_makes_no_leaves),
        cmocka_unit_test(latency_is_not_believed_on_busy_hosts),
        cmocka_unit_test(confidence_falls_as_noise_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
