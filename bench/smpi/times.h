/* Reads what `simulated` prints. */
#pragma once

#include "algos/registry.h"
#include "base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct simulated_time {
    enum collective collective;
    size_t bytes;
    char choice[CHOICE_TEXT_CAPACITY];
    double seconds;
};

struct times {
    struct simulated_time *items;
    size_t count;
};

static inline void require(bool condition, const char *message)
{
    if (!condition) {
        error_print("%s", message);
        exit(EXIT_FAILURE);
    }
}

static inline struct times times_load(const char *path)
{
    struct times times = {0};
    struct simulated_time time;
    FILE *file = fopen(path, "re");
    require(file, "a file of times is missing");
    for (char name[64], bytes[64], microseconds[64];
         fscanf(file, "%63s %63s %255s %63s", name, bytes, time.choice, microseconds) == 4;) {
        time.bytes = strtoull(bytes, NULL, 10);
        time.seconds = strtod(microseconds, NULL) * 1e-6;
        require(collective_parse(name, &time.collective) &&
                    (times.items = array_grow(times.items, times.count, sizeof time)),
                "cannot read the times");
        times.items[times.count++] = time;
    }
    fclose(file);
    return times;
}

/* The least time of the choices that start with `prefix`, or INFINITY. With `is_whole` it is the entire
 * choice. */
static inline double times_find(const struct times *times, enum collective collective, size_t bytes,
                                const char *prefix, bool is_whole)
{
    double seconds = INFINITY;
    for (const struct simulated_time *time = times->items; time < times->items + times->count; time++)
        if (time->collective == collective && time->bytes == bytes &&
            strncmp(time->choice, prefix, strlen(prefix) + is_whole) == 0)
            seconds = fmin(seconds, time->seconds);
    return seconds;
}
