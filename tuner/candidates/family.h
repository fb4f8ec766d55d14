/* A family of candidates: the runtime's algorithms on host buffers, the same on device buffers, or the MPI's
 * own. A family says what its candidates are and how to switch to one. The tuner does the rest in the same
 * way for all: shapes, buffers, checking, racing, crossovers, confirmation, the budget, storing and resuming.
 *
 * Every rank of a shape makes the same calls in the same order, and must get the same answers. */
#pragma once

#include "algos/algorithm.h"
#include "db/results.h"

#include <mpi.h>

struct fabric;

enum { FAMILY_CANDIDATE_CAPACITY = 512 };

struct candidate {
    char
        choice[CHOICE_TEXT_CAPACITY]; /* unique in its collective: "ALGORITHM" or "ALGORITHM:key=value:..." */
    struct method method;             /* these two are the family's, to use as it likes */
    int number;
    bool comparison_only; /* searched and stored, but never chosen */
    bool loses_ties;      /* to a rival that holds up better outside the conditions of the calibration */
};

enum fit {
    FIT_NEVER,    /* must not be chosen at this size */
    FIT_POSSIBLE, /* not worth searching here, but may be tried because it won at a size nearby */
    FIT_LIKELY,   /* searched */
};

/* The ranks of one shape: at least two. The others are asleep. */
struct sample_group {
    MPI_Comm communicator; /* the tuner's own messages use it: a family steers a duplicate */
    int rank, ranks;
    struct shape shape;
    size_t memory_cap_bytes;     /* --memory, or the default */
    const struct fabric *fabric; /* may be NULL */
    const struct table *table;   /* the rules so far, at least for host buffers at this shape */
};

struct family {
    const char *name; /* FAMILY_TUTTI or FAMILY_MPI */
    enum memory_kind buffers;
    bool calls_mpi; /* time PMPI_X rather than dispatch_X */

    /* Collective. Returns the state that the other hooks get, or NULL on all ranks; the tuner then prints the
     * cause and goes on without this family at this shape. */
    void *(*open)(const struct sample_group *group, struct error *error);
    void (*close)(void *state);

    /* May communicate. Fills at most FAMILY_CANDIDATE_CAPACITY candidates and returns their number. The first
     * is the one to beat, and its algorithm is "native". With fewer than two the collective is left out. The
     * array stays in place until `close`. */
    size_t (*list)(void *state, enum collective collective, struct candidate *candidates);

    /* May communicate. Is asked about all candidates in order, for one size. `memory` arrives zeroed. The
     * tuner applies --memory itself. NULL means FIT_LIKELY. */
    enum fit (*fit)(void *state, enum collective collective, const struct candidate *candidate, size_t bytes,
                    struct memory_use *memory);

    /* May communicate, and is not timed, but comes before every sample. Returns the communicator on which the
     * collective now runs as `candidate`. */
    MPI_Comm (*prepare)(void *state, enum collective collective, const struct candidate *candidate);

    /* Optional. Comes after every sample, before the tuner's own collectives: undoes a process-wide switch.
     */
    void (*restore)(void *state, enum collective collective);

    /* Only for buffers that the host cannot touch. Local. `allocate` returns NULL when out of memory, and
     * `copy` moves bytes in either direction and has finished when it returns. */
    void *(*allocate)(void *state, size_t bytes);
    void (*release)(void *state, void *buffer);
    void (*copy)(void *state, void *to, const void *from, size_t bytes);
};

/* For the `open` of a family that runs on Tutti's runtime: steer_open on a duplicate of the arena's
 * communicator, which the caller frees even after a failure. */
struct team *family_steer(const struct sample_group *group, MPI_Comm *steered, struct error *error);

/* The runtime's algorithms on host buffers. */
extern const struct family host_family;
