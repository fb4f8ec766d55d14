#include "algos/shm/place.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIST_CAPACITY = 4096, LARGEST_SHAPE_FACTOR = 4096 };

/* The file lists a part's processors, as in "0-7,64-71". The first of them names the part. */
static int32_t part_that_holds(const char *path, const cpu_set_t *processors)
{
    char list[LIST_CAPACITY] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return PLACE_UNBOUND;
    int held = 0;
    for (char *next = fgets(list, sizeof list, file); next; next = *next == ',' ? next + 1 : NULL) {
        const long first = strtol(next, &next, 10), last = *next == '-' ? strtol(next + 1, &next, 10) : first;
        for (long processor = first; processor <= last && processor < CPU_SETSIZE; processor++)
            held += CPU_ISSET(processor, processors) != 0;
    }
    fclose(file);
    return held == CPU_COUNT(processors) ? (int32_t)strtol(list, NULL, 10) : PLACE_UNBOUND;
}

struct place place_of_processors(const char *folder, const cpu_set_t *processors)
{
    /* Of a processor's caches, the last is the largest. */
    static const char *const lists[PLACE_KIND_COUNT] = {"cache/index*/shared_cpu_list", "node*/cpulist",
                                                        "topology/core_siblings_list"};
    int first = 0;
    while (first < CPU_SETSIZE - 1 && !CPU_ISSET(first, processors))
        first++;
    struct place place;
    for (enum place_kind kind = 0; kind < PLACE_KIND_COUNT; kind++) {
        char pattern[PATH_MAX];
        glob_t paths = {0};
        snprintf(pattern, sizeof pattern, "%s/cpu%d/%s", folder, first, lists[kind]);
        place.ids[kind] = glob(pattern, 0, NULL, &paths) == 0
                              ? part_that_holds(paths.gl_pathv[paths.gl_pathc - 1], processors)
                              : PLACE_UNBOUND;
        globfree(&paths);
    }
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
    *place = (struct place){{(int32_t)(cache % factors[CACHES]), package, package}};
    return true;
}
