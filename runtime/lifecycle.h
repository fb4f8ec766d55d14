/* What the runtime must know of communicators that are being made or freed, and attributes cannot tell it.
 * dispatch_Comm_idup and dispatch_Comm_free supply it. All of this is local, and for any thread. */
#pragma once

#include "mpi/api.h"

/* Whether this thread is inside the call that frees `handle`, as attribute callbacks are. Its attributes must
 * then be left alone: one that is added would outlive it, and pass to the handle's next owner. */
bool lifecycle_is_dying(MPI_Comm handle);

bool lifecycle_has_seen_idup(void);

/* Whether some MPI_Comm_idup may not have been started by all its ranks yet. Making a communicator could then
 * wait for it, and so for a rank that is waiting for this one. Those of `parent` do not count: they come
 * before any collective on it. */
bool lifecycle_idup_may_be_pending(MPI_Comm parent);

/* `child` is in use, so the call that made it is complete. */
void lifecycle_note_child(MPI_Comm child);

/* All ranks of `parent` have synchronised on it, so they have started its earlier duplications. */
void lifecycle_note_parent(MPI_Comm parent);

/* Calls `native`, which frees a valid handle, and marks the handle as dying meanwhile. */
int lifecycle_release(__typeof__(PMPI_Comm_free) *native, MPI_Comm *handle);

/* These have the signatures of MPI's calls of the same names. They take note of the call, and pass it on. */
__typeof__(PMPI_Comm_idup) dispatch_Comm_idup;
int dispatch_Comm_idup_with_info(MPI_Comm parent, MPI_Info info, MPI_Comm *child, MPI_Request *request);
