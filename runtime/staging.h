/* Whole-buffer staging: copy from the device, make the same call on host copies, copy back. The copies keep
 * the application's datatypes, so this works for any call, and other ranks cannot tell that it happened. For
 * the same reason a CUDA error cannot be told to them, and ends the job. Managed memory is not copied.
 *
 * Nothing here is collective, and the state may be a stand-in. */
#pragma once

#include "gpu/module.h"
#include "mpi/arguments.h"
#include "runtime/communicator.h"

struct staging;

/* The kind of the call's buffers that is furthest from the host. Invalid arguments count as host memory,
 * since the MPI refuses them before it touches a buffer. */
enum gpu_memory staging_survey(const struct communicator *state, const struct arguments *arguments);

/* For a call that has device or managed memory. Points `host`, a copy of its arguments, at the host copies.
 */
struct staging *staging_open(const struct communicator *state, struct arguments *host);

/* Before each start of the call, and after each end. */
void staging_load(struct staging *staging);
void staging_store(struct staging *staging);

/* `staging` may be NULL. */
void staging_close(struct staging *staging);
