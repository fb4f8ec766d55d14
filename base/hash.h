/* Hashes for tables and identifiers. They do not resist an attacker. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

/* Returns `hash` with one more value in it. Every bit of the result depends on every bit of both. */
static inline uint64_t hash_add(uint64_t hash, uint64_t value)
{
    hash = (hash * HASH_MULTIPLIER + value + 1) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 31) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 29;
}

static inline uint64_t hash_add_bytes(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t index = 0; index < bytes; index++)
        hash = (hash ^ ((const unsigned char *)data)[index]) * HASH_MULTIPLIER;
    return hash_add(hash, bytes);
}
