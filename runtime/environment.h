/* This process's TUTTI_ variables, read when the MPI starts. */
#pragma once

#include "algos/algorithm.h"

#include <sys/types.h>

struct environment {
    pid_t process;
    const char *table_path, *profile_path;  /* absolute, or NULL */
    struct method forced[COLLECTIVE_COUNT]; /* without an algorithm where nothing is forced */
    bool any_forced, statistics;
    bool exact;        /* TUTTI_EXACT, or the MPI's own reproducibility is on */
    bool reproducible; /* never together with `exact` */
    bool follows_cabling;
    bool tolerates_aliases;  /* MPICH has been told to accept one buffer on both sides of a call */
    bool tolerates_failures; /* MPICH has been told to outlive a rank */
    bool host_buffers_only;
    double patience_seconds;
    uint64_t digest;        /* of everything that ranks must have in common */
    struct error complaint; /* about a variable that was ignored, or empty */
};

extern __attribute__((visibility("hidden"))) struct environment environment;

void environment_read(void);

/* Reads only what also applies while tuning. */
void environment_read_for_tuning(void);
