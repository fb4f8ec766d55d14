/* Makes one collective call and checks it against a result worked out locally, with no help from MPI. The
 * input must come back unchanged, and nothing may be written outside the output's elements. Arguments that
 * MPI ignores on a rank always hold junk. */
#pragma once

#include "table/collective.h"
#include "tests/support/arena.h"
#include "tests/support/job.h"

/* The block lengths of the collectives that take arrays of counts. */
enum spread {
    SPREAD_RANDOM,   /* from none to twice `length`; even, if that is */
    SPREAD_EQUAL,    /* all `length` */
    SPREAD_IDLE,     /* random, but the root neither sends nor receives */
    SPREAD_LOPSIDED, /* the root's are long, and the others have two elements or none */
    SPREAD_COUNT
};

enum entry {
    ENTRY_PLAIN,       /* MPI_Bcast */
    ENTRY_LARGE_COUNT, /* MPI_Bcast_c, where the MPI has it */
    ENTRY_PROFILING,   /* PMPI_Bcast: the MPI's own, whatever is preloaded */
};

enum form { FORM_BLOCKING, FORM_NONBLOCKING, FORM_PERSISTENT /* where the MPI has it */, FORM_COUNT };

/* The collectives below this need no topology. The others take trial_complete_graph's. */
#define TRIAL_COLLECTIVE_COUNT COLLECTIVE_NEIGHBOR_ALLGATHER

struct trial {
    /* The same on all ranks. */
    enum collective collective; /* a blocking one */
    enum form form;
    MPI_Comm communicator;
    const struct operand_type *element; /* NULL means MPI_INT */
    enum operation operation;
    int length; /* of a block, in elements */
    enum spread spread;
    int root;
    bool in_place;
    uint64_t seed;

    /* These may differ between ranks. A reduction has one datatype, and takes `input_layout`. */
    enum layout input_layout, output_layout;
    bool scattered;
    enum entry entry;
    /* Optional: moves a buffer to other memory just before the call, and back just after it. */
    void (*relocate)(struct arena *arena, bool is_input, bool back);
};

/* Ends the job if the result is wrong. Set TRACE_TRIALS to see each call before it is made. */
void trial_run(struct trial trial);

/* Collective. Returns a communicator on which every rank is every rank's neighbour, in rank order. */
MPI_Comm trial_complete_graph(MPI_Comm communicator);

/* Runs `trial` as each collective that its communicator allows. Layouts apply only to those that do not
 * reduce. */
void trial_run_each(struct trial trial);

/* trial_run_each, a few times over. */
void trial_exercise(MPI_Comm communicator, int length);
