#include "runtime/statistics.h"
#include "algos/registry.h"
#include "runtime/environment.h"
#include "table/profile.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALGORITHM_CAPACITY = 512, PROFILE_CAPACITY = 4096 };

static const char *const fallback_texts[FALLBACK_COUNT] = {
#define X(name, text) text,
    FALLBACKS(X)
#undef X
};

static _Atomic uint64_t calls[ALGORITHM_CAPACITY], node_phases[ALGORITHM_CAPACITY],
    device_calls[ALGORITHM_CAPACITY], fallbacks[COLLECTIVE_COUNT][FALLBACK_COUNT];

/* Open addressing. A key of zero is a free cell. */
static struct {
    _Atomic uint64_t key, calls, nanoseconds;
} cells[PROFILE_CAPACITY];

void statistics_count(const struct algorithm *algorithm, enum fallback fallback)
{
    calls[registry_index(algorithm)]++;
    if (fallback != FALLBACK_NONE)
        fallbacks[algorithm->collective][fallback]++;
}

void statistics_count_device(enum collective collective, const char *path)
{
    device_calls[registry_index(registry_find(collective, path))]++;
}

void statistics_count_node_phase(const struct algorithm *algorithm)
{
    node_phases[registry_index(algorithm)]++;
}

void statistics_profile(enum collective collective, struct shape shape, size_t bytes, uint64_t nanoseconds)
{
    const uint64_t size_class = bytes <= 1 ? bytes : 65 - (uint64_t)__builtin_clzll(bytes - 1);
    const uint64_t key =
        (uint64_t)shape.nodes << 40 | (uint64_t)shape.ppn << 16 | size_class << 8 | collective;
    for (size_t tries = 0; tries < PROFILE_CAPACITY; tries++) {
        const size_t index = ((key * 0x9e3779b97f4a7c15U >> 32) + tries) % PROFILE_CAPACITY;
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&cells[index].key, &found, key) || found == key) {
            cells[index].calls++;
            cells[index].nanoseconds += nanoseconds;
            return;
        }
    }
}

static void print_counts(void)
{
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        for (size_t index = 0; index < registry_count(); index++)
            if (calls[index] && registry_at(index)->collective == collective)
                error_print("%s %s %" PRIu64, collective_name(collective), registry_at(index)->name,
                            calls[index]);
        for (enum fallback fallback = 0; fallback < FALLBACK_COUNT; fallback++)
            if (fallbacks[collective][fallback])
                error_print("fell back: %s (%" PRIu64 " of %s's calls)", fallback_texts[fallback],
                            fallbacks[collective][fallback], collective_name(collective));
    }
    for (size_t index = 0; index < registry_count(); index++)
        if (device_calls[index])
            error_print("%s device:%s %" PRIu64, collective_name(registry_at(index)->collective),
                        registry_at(index)->name, device_calls[index]);
    for (size_t index = 0; index < registry_count(); index++)
        if (node_phases[index])
            error_print("%s phase: %s %s %" PRIu64,
                        algorithm_is_native(registry_at(index)) ? "leader" : "node",
                        collective_name(registry_at(index)->collective), registry_at(index)->name,
                        node_phases[index]);
}

static void append_profile(void)
{
    static struct profile_entry entries[PROFILE_CAPACITY];
    size_t count = 0;
    for (size_t index = 0; index < PROFILE_CAPACITY; index++) {
        const uint64_t key = cells[index].key, size_class = key >> 8 & 0xff;
        if (key)
            entries[count++] = (struct profile_entry){key & 0xff,
                                                      {(int)(key >> 40), (int)(key >> 16 & 0xffffff)},
                                                      size_class ? (size_t)1 << (size_class - 1) : 0,
                                                      cells[index].calls,
                                                      cells[index].nanoseconds};
    }
    struct error error;
    if (count && !profile_append(environment.profile_path, entries, count, &error))
        error_print("%s", error.message);
}

__attribute__((destructor)) static void report(void)
{
    /* A forked child has a copy of its parent's counts. */
    if (environment.process != getpid())
        return;
    if (environment.statistics)
        print_counts();
    if (environment.profile_path)
        append_profile();
}
