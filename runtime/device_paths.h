/* The ways in which all ranks serve a call that has device buffers. algos/device/algorithms.c names them. */
#pragma once

#include "algos/device/pipeline.h"
#include "mpi/arguments.h"
#include "runtime/communicator.h"

/* Collective, for a valid call with dense types. Both return an MPI error code, with the cause in `error`
 * unless it has been to a handler. Unless the MPI itself fails, a rank that fails still sees the call
 * through. */
int device_run_pipelined(struct communicator *state, const struct arguments *arguments,
                         const struct call *call, struct pipeline pipeline, struct error *error);
int device_run_direct(struct team *team, const struct method *method, const struct call *call,
                      struct error *error);

/* Collective: the bitwise or of every rank's bits, by the fastest allreduce that the table knows. */
int device_vote(struct communicator *state, int bits);

/* Prints the cause with this rank's place, raises `status` on the communicator, and returns it. */
int device_raise(MPI_Comm communicator, const char *function, int status, const struct error *error);
