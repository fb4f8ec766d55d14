/* Sets Tutti up when the MPI starts, and gives each new communicator its state. All of it happens inside
 * MPI's own collective calls, before the program has the communicator, so nothing that Tutti sends can match
 * a call of the program's. */
#pragma once

#include "runtime/communicator.h"

/* Prepares what needs a running MPI. After mpi_api_bind, and after environment_read if the TUTTI_ variables
 * are to count. Safe to repeat. */
void lifecycle_start(void);

/* Collective; after MPI_Init or MPI_Init_thread has succeeded. */
void lifecycle_after_init(void);

void lifecycle_after_session_init(void);
void lifecycle_before_session_finalize(void);

/* After MPI_Finalize or MPI_Session_finalize has succeeded. */
void lifecycle_after_finalize(void);

enum constructor {
    CONSTRUCTOR_DUPLICATE,
    CONSTRUCTOR_PENDING_DUPLICATE, /* MPI_Comm_idup */
    CONSTRUCTOR_OF_PARENT,         /* any other that all of the parent's ranks call */
    CONSTRUCTOR_OF_GROUP,          /* MPI_Comm_create_group */
    CONSTRUCTOR_MERGE,
    CONSTRUCTOR_OF_SESSION, /* MPI_Comm_create_from_group, which has no parent */
};

/* These enclose the MPI's constructor. With another tool in between, one call may pass them twice. */
struct construction {
    enum constructor constructor;
    struct communicator *parent; /* NULL if it has no state */
    uint64_t children;
};

struct construction lifecycle_before(enum constructor constructor, MPI_Comm parent);
void lifecycle_after(const struct construction *construction, int status, const MPI_Comm *child);

/* Why a communicator, of which this is a stand-in, has no state. */
enum fallback lifecycle_explain(const struct communicator *stand_in, MPI_Comm handle);

/* Collective. Gives the communicator that the context was made on its state. Returns NULL on all ranks if any
 * is out of memory. */
struct communicator *lifecycle_adopt_root(MPI_Comm handle, struct context *context);
