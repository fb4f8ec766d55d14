/* Finds what belongs to one of the MPI's handles, without a lock. Safe from any thread. */
#pragma once

#include "mpi/predefined.h"

#include <pthread.h>
#include <stdatomic.h>

/* The first member of what is found. It is recycled but never freed, so a search that races with another
 * thread's entry coming or going can only miss. */
struct handle_entry {
    _Atomic uintptr_t handle;
    struct handle_entry *_Atomic next;
};

enum { HANDLE_MAP_BUCKET_BITS = 12, HANDLE_MAP_BUCKETS = 1 << HANDLE_MAP_BUCKET_BITS };

/* A zeroed one is empty. */
struct handle_map {
    struct handle_entry *_Atomic buckets[HANDLE_MAP_BUCKETS];
    atomic_ulong withdrawals;
    struct handle_entry *spare;
};

static inline struct handle_entry *handle_map_find_quickly(const struct handle_map *map, uintptr_t handle)
{
    struct handle_entry *entry = atomic_load_explicit(
        &map->buckets[handle_hash(handle, HANDLE_MAP_BUCKET_BITS)], memory_order_acquire);
    while (entry && atomic_load_explicit(&entry->handle, memory_order_relaxed) != handle)
        entry = atomic_load_explicit(&entry->next, memory_order_acquire);
    return entry;
}

/* Never misses: a search that overlapped no withdrawal is reliable. */
static inline struct handle_entry *handle_map_find(const struct handle_map *map, uintptr_t handle)
{
    for (;;) {
        const unsigned long before = map->withdrawals;
        struct handle_entry *entry = handle_map_find_quickly(map, handle);
        if (entry || before == map->withdrawals)
            return entry;
    }
}

void handle_map_add(struct handle_map *map, struct handle_entry *entry, uintptr_t handle);

/* Returns the entry that the handle had, if any. */
struct handle_entry *handle_map_withdraw(struct handle_map *map, uintptr_t handle);

/* Withdraws each entry that `wanted` accepts, and passes it to `take`. */
void handle_map_withdraw_all(struct handle_map *map,
                             bool (*wanted)(const struct handle_entry *, const void *context),
                             const void *context, void (*take)(struct handle_entry *));

/* Keeps a withdrawn entry for later, and returns one of those or NULL. */
void handle_map_recycle(struct handle_map *map, struct handle_entry *entry);
struct handle_entry *handle_map_reuse(struct handle_map *map);
