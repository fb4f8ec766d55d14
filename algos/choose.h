/* Chooses the algorithm for a call. The runtime, `tutti explain` and `tutti verify` all ask
 * here. */
#pragma once

#include "algos/algorithm.h"
#include "algos/fallback.h"

/* The needs that depend on the machine, and not only on where the ranks are. */
enum {
    NEEDS_FOUND_AT_RUN_TIME = NEED_SHARED_MEMORY | NEED_SINGLE_COPY | NEED_TOPOLOGY | NEED_GPU_ON_EVERY_NODE
};

/* What the ranks of a job have between them. */
struct gpus {
    bool on_any_rank, on_every_rank;
    bool mpi_takes_them; /* it is CUDA-aware on every rank that has one */
};

/* Everything besides the call that a choice depends on. All ranks of a communicator have the same. */
struct situation {
    const struct table *table;
    const struct method
        *forced; /* TUTTI_FORCE: one per collective, with no algorithm where none is forced; or NULL */
    enum fallback without_rule; /* the reason to give if the table does not cover the call */
    struct shape shape;
    unsigned meets;    /* the needs that the communicator meets */
    bool reproducible; /* TUTTI_REPRODUCIBLE */
    bool is_spread;    /* on this node; see places_are_spread. It alone may differ from node to node. */
    struct gpus gpus;
    bool is_sparse; /* the call is, and table_tells_sparse */
};

struct decision {
    struct method method;       /* what runs */
    enum fallback fallback;     /* why that is not what was asked for */
    unsigned unmet;             /* what the rule's algorithm needs and does not get */
    struct table_answer answer; /* its `up_to_bytes` is the largest size with the same decision */
};

/* Where the machine fails a rule, a floating-point reduction gets an algorithm that rounds as the rule's
 * would have. Operands that the rule's algorithm cannot take get one that evaluates the fixed tree. */
struct decision choose(const struct situation *situation, enum collective collective, size_t bytes,
                       enum operand_class operands);

/* For a blocking call in which some rank has a device buffer. Without a rule that can run, the call is the
 * MPI's if that takes such memory, and is otherwise staged. `native` always means that the MPI gets the
 * device pointers. */
struct decision choose_for_device(const struct situation *situation, enum collective collective,
                                  size_t bytes);

/* An untuned shared-memory reduction with TRAIT_ANY_ELEMENT. Lowers `up_to_bytes` to the largest size with
 * the same answer. */
struct method choose_any_element(enum collective collective, int ranks, size_t bytes, size_t *up_to_bytes);

/* For a barrier, bcast, reduce, gather or scatter that a multi-node algorithm makes among one node's ranks.
 * It is the table's choice for one node if that works in shared memory, and else a preset, with no rule in
 * `answer`. */
struct decision choose_node_phase(const struct situation *situation, enum collective collective,
                                  size_t bytes);

static inline bool collective_is_node_phase(enum collective collective)
{
    return collective == COLLECTIVE_BARRIER ||
           (collective_is_blocking(collective) && collective_is_rooted(collective) &&
            collective_traits[collective].sized);
}
