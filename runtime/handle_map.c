#include "runtime/handle_map.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* over the links of all maps */

void handle_map_add(struct handle_map *map, struct handle_entry *entry, uintptr_t handle)
{
    struct handle_entry *_Atomic *bucket = &map->buckets[handle_hash(handle, HANDLE_MAP_BUCKET_BITS)];
    pthread_mutex_lock(&lock);
    atomic_store_explicit(&entry->handle, handle, memory_order_relaxed);
    atomic_store_explicit(&entry->next, *bucket, memory_order_release);
    atomic_store_explicit(bucket, entry, memory_order_release);
    pthread_mutex_unlock(&lock);
}

static struct handle_entry *withdraw_first(struct handle_map *map, size_t bucket,
                                           bool (*wanted)(const struct handle_entry *, const void *),
                                           const void *context)
{
    pthread_mutex_lock(&lock);
    struct handle_entry *_Atomic *link = &map->buckets[bucket], *entry;
    while ((entry = *link) && !wanted(entry, context))
        link = &entry->next;
    if (entry) {
        atomic_store_explicit(link, entry->next, memory_order_release);
        map->withdrawals++;
        atomic_store_explicit(&entry->handle, UINTPTR_MAX, memory_order_relaxed);
    }
    pthread_mutex_unlock(&lock);
    return entry;
}

static bool has_handle(const struct handle_entry *entry, const void *handle)
{
    return entry->handle == *(const uintptr_t *)handle;
}

struct handle_entry *handle_map_withdraw(struct handle_map *map, uintptr_t handle)
{
    return withdraw_first(map, handle_hash(handle, HANDLE_MAP_BUCKET_BITS), has_handle, &handle);
}

void handle_map_withdraw_all(struct handle_map *map,
                             bool (*wanted)(const struct handle_entry *, const void *context),
                             const void *context, void (*take)(struct handle_entry *))
{
    for (size_t bucket = 0; bucket < HANDLE_MAP_BUCKETS; bucket++)
        for (struct handle_entry *entry;
             map->buckets[bucket] && (entry = withdraw_first(map, bucket, wanted, context));)
            take(entry);
}

void handle_map_recycle(struct handle_map *map, struct handle_entry *entry)
{
    pthread_mutex_lock(&lock);
    atomic_store_explicit(&entry->next, map->spare, memory_order_release);
    map->spare = entry;
    pthread_mutex_unlock(&lock);
}

struct handle_entry *handle_map_reuse(struct handle_map *map)
{
    pthread_mutex_lock(&lock);
    struct handle_entry *entry = map->spare;
    if (entry)
        map->spare = entry->next;
    pthread_mutex_unlock(&lock);
    return entry;
}
