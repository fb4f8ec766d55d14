/* Where ranks run in their node, and whether they are packed or spread. */
#include "algos/shm/place.h"

#include "base/file.h"
#include "tests/support/scratch_folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { MOST_RANKS = 256 };

static struct error error;
static struct place places[MOST_RANKS];
static uint64_t order[MOST_RANKS];

static void put(const char *folder, const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        free(file_make_folder(path, &error));
        *slash = '/';
    }
    assert_true(file_replace_text(path, text, strlen(text), &error));
}

static void assert_place(int first, int second, struct place expected)
{
    cpu_set_t processors;
    CPU_ZERO(&processors);
    CPU_SET(first, &processors);
    CPU_SET(second, &processors);
    const struct place place = place_of_processors(".", &processors);
    assert_memory_equal(&place, &expected, sizeof place);
}

static void a_rank_is_in_the_parts_that_hold_all_its_processors(void **state)
{
    (void)state;
    put("cpu12", "cache/index2/shared_cpu_list", "12,76\n");
    put("cpu12", "cache/index3/shared_cpu_list", "12-15,76-79\n");
    put("cpu12", "node1/cpulist", "8-15,72-79\n");
    put("cpu12", "topology/core_siblings_list", "0-31,64-95\n");
    put("cpu12", "topology/thread_siblings_list", "12,76\n");
    assert_place(12, 76, (struct place){{12, 8, 0}, 4});
    assert_place(12, 72, (struct place){{PLACE_UNBOUND, 8, 0}, 0});
    assert_place(12, 40, (struct place){{PLACE_UNBOUND, PLACE_UNBOUND, PLACE_UNBOUND}, 0});
    assert_place(13, 13, (struct place){{PLACE_UNBOUND, PLACE_UNBOUND, PLACE_UNBOUND}, 0});
}

static void ranks_fill_a_given_shape_in_order(void **state)
{
    (void)state;
    struct place place;
    assert_true(place_in_shape("2 X 8 x 4\r", 45, &place, &error));
    assert_memory_equal(&place, (&(struct place){{3, 1, 1}, 4}), sizeof place);
    static const char *const wrong[] = {"",      "8",      "2x8",    "2x8x8x2",
                                        "0x8x8", "2x-8x8", "2x8x8y", "2x8x99999999999"};
    for (size_t index = 0; index < sizeof wrong / sizeof *wrong; index++)
        assert_false(place_in_shape(wrong[index], 0, &place, &error));
}

static const struct place *place_in_order(const void *unused, int index)
{
    (void)unused;
    return &places[order[index]];
}

static int caches_of_first(int count)
{
    bool is_used[2][16] = {0};
    int caches = 0;
    for (int index = 0; index < count; index++) {
        const int32_t *ids = places[order[index]].ids;
        caches += !is_used[ids[PLACE_PACKAGE]][ids[PLACE_CACHE]];
        is_used[ids[PLACE_PACKAGE]][ids[PLACE_CACHE]] = true;
    }
    return caches;
}

static void the_first_ranks_are_packed_or_spread_however_they_were_dealt(void **state)
{
    (void)state;
    for (int stride = 1; stride < 100; stride += 8) {
        for (int index = 0; index < MOST_RANKS; index++)
            assert_true(place_in_shape("2x16x8", index * stride % MOST_RANKS, &places[index], &error));
        for (int spreads = 0; spreads < 2; spreads++) {
            places_order(places, MOST_RANKS, spreads, order);
            assert_int_equal(order[0], 0);
            for (int count = 2; count <= MOST_RANKS; count++) {
                assert_int_equal(caches_of_first(count), !spreads     ? (count + 7) / 8
                                                         : count < 32 ? count
                                                                      : 32);
                assert_int_equal(places_are_spread(place_in_order, NULL, count), spreads && count <= 128);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_folder_test(a_rank_is_in_the_parts_that_hold_all_its_processors),
        cmocka_unit_test(ranks_fill_a_given_shape_in_order),
        cmocka_unit_test(the_first_ranks_are_packed_or_spread_however_they_were_dealt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
