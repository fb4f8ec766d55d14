/* This process's TUTTI_ variables, read once at its first collective. */
#pragma once

#include "algos/algorithm.h"

#include <sys/types.h>

struct environment {
    pid_t process;
    const char *table_path, *profile_path;  /* absolute, or NULL */
    struct method forced[COLLECTIVE_COUNT]; /* without an algorithm where nothing is forced */
    bool any_forced, exact, statistics;
    uint64_t digest;        /* of everything that ranks must have in common */
    struct error complaint; /* about a variable that was ignored, or empty */
};

extern __attribute__((visibility("hidden"))) struct environment environment;

void environment_read(void);

/* FNV-1a. Start from DIGEST_START. */
#define DIGEST_START UINT64_C(0xcbf29ce484222325)
uint64_t digest_add(uint64_t digest, const void *data, size_t bytes);
