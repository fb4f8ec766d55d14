/* A family is a set of candidates that are switched in the same way: the runtime's algorithms on host
 * buffers, the same on device buffers, or the MPI's own algorithms. It lists its candidates and switches
 * between them. Everything else is common code: buffers, checking results, the search, the time budget,
 * storing and resuming.
 *
 * All ranks of a sample group call the same hooks in the same order, and must get the same answers. */
#pragma once

#include "algos/algorithm.h"
#include "db/results.h"

#include <mpi.h>

struct fabric;

enum { FAMILY_CANDIDATE_CAPACITY = 512 };

struct candidate {
    char
        choice[CHOICE_TEXT_CAPACITY]; /* unique in its collective: "ALGORITHM" or "ALGORITHM:key=value:..." */
    struct method method;             /* this and `number` are private to the family */
    int number;
    bool comparison_only; /* searched and stored, but never chosen */
    bool loses_ties;      /* must win by a margin, being less robust outside the tuning run */
};

enum fit {
    FIT_NEVER,    /* must not be chosen at this size */
    FIT_POSSIBLE, /* not searched at this size, but tried if it won at a nearby one */
    FIT_LIKELY,   /* searched */
};

/* The ranks that take part in measuring one shape: at least two. The job's other ranks sleep. */
struct sample_group {
    MPI_Comm communicator; /* for the tuner's own messages; a family measures on a duplicate */
    int rank, ranks;
    struct shape shape;
    size_t memory_cap_bytes;     /* --memory, or the default */
    const struct fabric *fabric; /* may be NULL */
    const struct table *table;   /* the rules so far, if the candidates build on them */
};

struct family {
    const char *name; /* FAMILY_TUTTI or FAMILY_MPI */
    enum section buffers;
    bool calls_mpi; /* time PMPI_X rather than dispatch_X */

    /* Collective. Returns the state that is passed to the other hooks. On failure returns NULL on all ranks;
     * the tuner then prints the error and skips this family at this shape. */
    void *(*open)(const struct sample_group *group, struct error *error);
    void (*close)(void *state);

    /* Lists a collective's candidates, at most FAMILY_CANDIDATE_CAPACITY, and returns their number. The first
     * is the baseline, "native". With fewer than two, the collective is skipped. The array stays valid until
     * `close`. May communicate. */
    size_t (*list)(void *state, enum collective collective, struct candidate *candidates);

    /* Says whether a candidate suits a size, and fills in `memory`, which starts zeroed. For each size it is
     * called for all candidates in order. The tuner itself enforces --memory. May communicate. A NULL hook
     * means FIT_LIKELY. */
    enum fit (*fit)(void *state, enum collective collective, const struct candidate *candidate, size_t bytes,
                    struct memory_use *memory);

    /* Switches to `candidate`, and returns the communicator to call the collective on. Called before every
     * sample, and not timed. May communicate. */
    MPI_Comm (*prepare)(void *state, enum collective collective, const struct candidate *candidate);

    /* Optional. Undoes a process-wide switch. Called after every sample, before the tuner's own
     * collectives. */
    void (*restore)(void *state, enum collective collective);

    /* Only for buffers that the host cannot access; not collective. `allocate` returns NULL when out of
     * memory. `copy` is synchronous and works in either direction. */
    void *(*allocate)(void *state, size_t bytes);
    void (*release)(void *state, void *buffer);
    void (*copy)(void *state, void *to, const void *from, size_t bytes);
};

/* A helper for the `open` of families that run on Tutti's runtime. Duplicates the group's communicator into
 * `*steered`, with a rank's next few as its neighbours, and calls steer_open on it. The caller frees
 * `*steered`, even after a failure. */
struct team *family_steer(const struct sample_group *group, bool has_gpu, MPI_Comm *steered,
                          struct error *error);
int family_count_neighbours(int ranks);

/* A helper for `list`: native, and the algorithms whose needs include `required` and lie within `meets`, with
 * every combination of their parameters' trial values. */
size_t family_list_registry(enum collective collective, unsigned required, unsigned meets, int ranks,
                            struct candidate *candidates);

/* The runtime's algorithms on host buffers, with the ranks packed into caches or spread over them, and for
 * sparse calls. */
extern const struct family host_family, spread_family, sparse_family;

/* Beside the host family's 1, in a run on all collectives. */
static const double sparse_time_share = 0.05;
