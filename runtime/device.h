/* Where calls that may involve GPU memory leave the host path.
 *
 * Staging whole buffers is local, and changes nothing on the wire. Every other path is taken by all ranks or
 * by none: where the rule is such a path, the ranks first vote on what their buffers are. While they keep
 * finding only host buffers, they skip more and more of the votes on short calls. */
#pragma once

#include "runtime/serve.h"

/* From here on a vote costs little beside the call, and staging would cost much. */
enum { DEVICE_ALWAYS_VOTES_ABOVE_BYTES = 256 << 10 };

/* For one collective on one communicator. The same on all ranks, except `missed`. */
struct device_votes {
    unsigned idle, to_skip;
    bool missed; /* whether a skipped vote has cost this rank's device buffer its path */
};

/* Not collective. Gives a communicator whose rules are set what they need for votes. Returns false when out
 * of memory. */
bool device_prepare(struct communicator *state);

/* Gets every call in a process with a GPU, and on a communicator that votes: also for stand-ins, and with
 * invalid arguments. Hands host buffers on. */
int device_serve(struct communicator *state, const struct arguments *arguments);

/* The call's size, which is 0 for a collective that has none. Returns false if the arguments are invalid. */
ALWAYS_INLINE bool device_measure(struct communicator *state, const struct arguments *a, size_t *bytes)
{
    *bytes = 0;
    return !collective_traits[a->collective].sized || call_measure(state, a, bytes);
}

/* On a communicator that votes: whether the call has no vote, or uses up one of those to be skipped. An
 * invalid call may be made by one rank alone, so it uses up none. */
ALWAYS_INLINE bool device_skips_vote(struct communicator *state, const struct arguments *a, size_t bytes)
{
    struct device_votes *votes = &state->votes[a->collective];
    if (bytes < state->rules->votes_from_bytes[a->collective])
        return true;
    if (votes->to_skip == 0 || bytes > DEVICE_ALWAYS_VOTES_ABOVE_BYTES ||
        !arguments_are_plausible(a, state->rank, state->ranks))
        return false;
    votes->to_skip--;
    return true;
}
