/* Where calls that may involve GPU memory leave the host path.
 *
 * Staging whole buffers is local, and changes nothing on the wire. Every other path is taken by all ranks or
 * by none: at the sizes where the table asks for one, the ranks first vote on what their buffers are. */
#pragma once

#include "gpu/rule.h"
#include "runtime/serve.h"

struct sized_device_rule {
    size_t up_to_bytes;
    struct device_rule rule;
    bool given; /* by the table */
};

/* The same on all ranks, except `missed`. */
struct device_state {
    struct device_collective {
        const struct sized_device_rule *rules; /* the last has no upper limit */
        size_t votes_from_bytes;               /* SIZE_MAX if no rule needs a vote */
        unsigned idleness, votes_to_skip;
        bool missed; /* whether a skipped vote has cost this rank's device buffer its path */
    } of[COLLECTIVE_COUNT];
    bool mpi_is_unaware; /* on some rank, as far as votes have shown */
    struct sized_device_rule storage[];
};

/* Not collective. For a communicator with a team and host rules. Sets state->device if the table has device
 * rules for its shape. Returns false when out of memory. */
bool device_prepare(struct communicator *state, const struct table *table);

/* Ends the votes on `native` rules. Every rank must do so between the same two calls. */
void device_note_unaware_mpi(struct communicator *state);

/* Gets every call while gpu_may_be_loaded() or state->device is set: also for stand-ins, and with invalid
 * arguments. Hands host buffers on to serve_host. */
int device_serve(struct communicator *state, const struct arguments *arguments);

/* The call's size, which is 0 for a collective that has none. Returns false if the arguments are invalid. */
ALWAYS_INLINE bool device_measure(struct communicator *state, const struct arguments *a, size_t *bytes)
{
    *bytes = 0;
    return !collective_traits[a->collective].sized || call_measure(state, a, bytes);
}

/* With device rules: whether the call is too short for any vote, or uses up one of those to be skipped. An
 * invalid call may be made by one rank alone, so it uses up none. */
ALWAYS_INLINE bool device_skips_vote(struct communicator *state, const struct arguments *a)
{
    struct device_collective *of = &state->device->of[a->collective];
    size_t bytes;
    if (!device_measure(state, a, &bytes))
        return false;
    if (bytes < of->votes_from_bytes)
        return true;
    if (of->votes_to_skip == 0 || !arguments_are_plausible(a, state->rank, state->ranks))
        return false;
    of->votes_to_skip--;
    return true;
}
