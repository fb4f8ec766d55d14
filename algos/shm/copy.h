/* The copies that shared-memory algorithms are made of. Areas do not overlap.
 *
 * They are loops of their own because the C library's memcpy turns to `rep movsb` from a few KiB up, which on
 * some processors runs several times slower when source and target are aligned differently, as a ring and a
 * buffer from malloc always are. */
#pragma once

#include <stddef.h>
#include <string.h>

enum { COPY_SHORT_BYTES = 64 };

/* More than COPY_SHORT_BYTES. */
void copy_long(char *target, const char *source, size_t bytes);

/* Past the cache, and ordered before any later store. Where cores do not share a cache, a reader gets such
 * lines from memory faster than it would from the writer. And a target that no cache holds is not read first.
 */
void copy_streaming(char *target, const char *source, size_t bytes);

static inline void copy_short(char *target, const char *source, size_t bytes)
{
    if (bytes > 32) {
        memcpy(target, source, 32);
        memcpy(target + bytes - 32, source + bytes - 32, 32);
    } else if (bytes > 16) {
        memcpy(target, source, 16);
        memcpy(target + bytes - 16, source + bytes - 16, 16);
    } else if (bytes >= 8) {
        memcpy(target, source, 8);
        memcpy(target + bytes - 8, source + bytes - 8, 8);
    } else if (bytes >= 4) {
        memcpy(target, source, 4);
        memcpy(target + bytes - 4, source + bytes - 4, 4);
    } else {
        for (size_t i = 0; i < bytes; i++)
            target[i] = source[i];
    }
}

static inline void copy_bytes(char *target, const char *source, size_t bytes)
{
    if (bytes <= COPY_SHORT_BYTES)
        copy_short(target, source, bytes);
    else
        copy_long(target, source, bytes);
}
