#include "algos/shm/place.h"

#include <glob.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIST_CAPACITY = 4096, LARGEST_SHAPE_FACTOR = 4096, INDEX_BITS = 16 };

/* Reads the last file that matches the pattern in a processor's folder. It lists processors, as in
 * "0-7,64-71". Returns the first of them, which names that part of the machine, or PLACE_UNBOUND. */
static int32_t read_part(const char *folder, int processor, const char *name, cpu_set_t *part)
{
    char pattern[PATH_MAX], list[LIST_CAPACITY] = "";
    glob_t paths = {0};
    snprintf(pattern, sizeof pattern, "%s/cpu%d/%s", folder, processor, name);
    FILE *file = glob(pattern, 0, NULL, &paths) == 0 ? fopen(paths.gl_pathv[paths.gl_pathc - 1], "re") : NULL;
    globfree(&paths);
    CPU_ZERO(part);
    if (!file)
        return PLACE_UNBOUND;
    for (char *next = fgets(list, sizeof list, file); next; next = *next == ',' ? next + 1 : NULL) {
        const long first = strtol(next, &next, 10), last = *next == '-' ? strtol(next + 1, &next, 10) : first;
        for (long member = first; member <= last && member < CPU_SETSIZE; member++)
            CPU_SET(member, part);
    }
    fclose(file);
    return (int32_t)strtol(list, NULL, 10);
}

struct place place_of_processors(const char *folder, const cpu_set_t *processors)
{
    /* Of a processor's caches, the last is the largest. */
    static const char *const lists[PLACE_KIND_COUNT] = {"cache/index*/shared_cpu_list", "node*/cpulist",
                                                        "topology/core_siblings_list"};
    int first = 0;
    while (first < CPU_SETSIZE - 1 && !CPU_ISSET(first, processors))
        first++;
    struct place place = {0};
    cpu_set_t parts[PLACE_KIND_COUNT], held, core;
    for (enum place_kind kind = 0; kind < PLACE_KIND_COUNT; kind++) {
        const int32_t id = read_part(folder, first, lists[kind], &parts[kind]);
        CPU_AND(&held, &parts[kind], processors);
        place.ids[kind] = CPU_EQUAL(&held, processors) ? id : PLACE_UNBOUND;
    }
    read_part(folder, first, "topology/thread_siblings_list", &core);
    if (place.ids[PLACE_CACHE] != PLACE_UNBOUND && CPU_COUNT(&core))
        place.cores_in_cache = CPU_COUNT(&parts[PLACE_CACHE]) / CPU_COUNT(&core);
    return place;
}

bool place_in_shape(const char *shape, int index, struct place *place, struct error *error)
{
    enum { PACKAGES, CACHES, CORES, FACTOR_COUNT };
    long factors[FACTOR_COUNT];
    char *next = (char *)shape;
    for (int factor = 0; factor < FACTOR_COUNT; factor++, next++) {
        factors[factor] = strtol(next, &next, 10);
        next += strspn(next, " \t\r\n");
        if (factors[factor] < 1 || factors[factor] > LARGEST_SHAPE_FACTOR ||
            (factor == CORES ? *next != '\0' : *next != 'x' && *next != 'X'))
            return error_set(error, "'%s' is not PACKAGESxCACHESxCORES, as in 2x8x8, with each from 1 to %d",
                             shape, LARGEST_SHAPE_FACTOR);
    }
    const long cache = index / factors[CORES];
    const int32_t package = (int32_t)(cache / factors[CACHES] % factors[PACKAGES]);
    *place = (struct place){{(int32_t)(cache % factors[CACHES]), package, package}, (int32_t)factors[CORES]};
    return true;
}

cpu_set_t place_own_processors(void)
{
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        memset(&own, 0xff, sizeof own);
    return own;
}

struct place place_of_process(int index, struct error *error)
{
    const char *shape = getenv("TUTTI_NODE_SHAPE");
    struct place place;
    static atomic_int first_index = -1;
    atomic_compare_exchange_strong(&first_index, &(int){-1}, index);
    *error->message = '\0';
    if (shape && *shape && place_in_shape(shape, first_index, &place, error))
        return place;
    const cpu_set_t processors = place_own_processors();
    return place_of_processors("/sys/devices/system/cpu", &processors);
}

static bool share_part(const struct place *a, const struct place *b, enum place_kind kind)
{
    return memcmp(a->ids + kind, b->ids + kind, (PLACE_KIND_COUNT - kind) * sizeof *a->ids) == 0;
}

bool places_are_spread(place_lookup *place_of, const void *context, int count)
{
    for (int index = 0; index < count; index++) {
        const struct place *place = place_of(context, index);
        int room = (count < place->cores_in_cache ? count : place->cores_in_cache) / 2;
        for (int other = index; other < count; other++)
            if (share_part(place, place_of(context, other), PLACE_CACHE) && --room < 0)
                return false;
    }
    return true;
}

static int compare_keys(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Successive values are far apart. */
static uint64_t reversed(uint64_t value)
{
    uint64_t result = 0;
    for (int bit = 0; bit < INDEX_BITS; bit++)
        result = result << 1 | (value >> bit & 1);
    return result;
}

/* Sorts by keys that end in the rank's index. A part is named by its first rank. */
void places_order(const struct place *places, int count, bool spreads, uint64_t *order)
{
    for (int index = 0; index < count; index++) {
        uint64_t key = 0;
        for (int kind = PLACE_KIND_COUNT - 1, first = 0; kind >= 0; kind--) {
            while (!share_part(&places[first], &places[index], kind))
                first++;
            key = (key | (uint64_t)first) << INDEX_BITS;
        }
        order[index] = key | (uint64_t)index;
    }
    qsort(order, (size_t)count, sizeof *order, compare_keys);
    for (uint64_t position = 0, cache = 0, in_cache = 0; spreads && position < (uint64_t)count; position++) {
        const bool is_last =
            position + 1 == (uint64_t)count || (order[position] ^ order[position + 1]) >> INDEX_BITS;
        order[position] =
            (in_cache << INDEX_BITS | reversed(cache)) << INDEX_BITS | (uint16_t)order[position];
        cache += is_last;
        in_cache = is_last ? 0 : in_cache + 1;
    }
    qsort(order, (size_t)count, sizeof *order, compare_keys);
    for (int position = 0; position < count; position++)
        order[position] = (uint16_t)order[position];
}
