/* The ways to serve a call that has device buffers. gpu/rule.h names them. */
#pragma once

#include "gpu/rule.h"
#include "mpi/arguments.h"
#include "runtime/communicator.h"

/* Not collective. On any communicator. Returns false for invalid arguments, which the MPI refuses before it
 * touches a buffer.
 */
bool device_holds_buffer(const struct communicator *state, const struct arguments *arguments);

/* Not collective. For a call where device_holds_buffer. Returns an MPI error that has already been to a
 * handler. */
int device_run_staged(struct communicator *state, const struct arguments *arguments);

/* Collective, for a valid call with dense types. Both return an MPI error code, with the cause in `error`
 * unless it has been to a handler. Unless the MPI itself fails, a rank that fails still sees the call
 * through. */
int device_run_pipelined(struct communicator *state, const struct arguments *arguments,
                         const struct call *call, struct pipeline pipeline, struct error *error);
int device_run_direct(struct team *team, enum collective collective, const struct call *call,
                      struct pipeline pipeline, struct error *error);

/* Collective: the bitwise or of every rank's bits, by the fastest allreduce that the table knows. */
int device_vote(struct communicator *state, int bits);

/* Prints the cause with this rank's place, raises `status` on the communicator, and returns it. */
int device_raise(MPI_Comm communicator, const char *function, int status, const struct error *error);
