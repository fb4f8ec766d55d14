/* Where calls that may involve GPU memory leave the host path. */
#pragma once

#include "runtime/arguments.h"
#include "runtime/communicator.h"

/* Collective, once the communicator has a team. Sets state->device, on all ranks or on none, if the table has
 * device rules for its shape. */
void device_prepare(struct communicator *state, const struct table *table);

/* Local; for every communicator. */
void device_release(struct communicator *state);

/* Gets every call while gpu_may_be_loaded() or state->device is set: also on intercommunicators, during the
 * warm-up, without a team, and with invalid arguments. Hands host buffers on to serve_host. */
int device_serve(struct communicator *state, const struct arguments *arguments);
