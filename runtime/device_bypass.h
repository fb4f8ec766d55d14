/* Keeps calls on host buffers on the quick path, in a job with GPUs. Inlined into each collective's entry
 * point, like serve.h. */
#pragma once

#include "gpu/mirror.h"
#include "runtime/device.h"

/* Looks where device_holds_buffer does, but gives up on types that may begin elsewhere than at their address.
 */
ALWAYS_INLINE bool device_bypass_side(struct communicator *state, struct side side, enum buffer_form form,
                                      bool large)
{
    const struct datatype *type = datatype_find_predefined(side.type);
    if (!type && state->context &&
        (type = datatype_find(&state->datatypes, side.type, &state->errors_returned)) && !type->dense)
        return false;
    if (!type || (form == BUFFER_VARYING && !side.counts))
        return false;
    if (form != BUFFER_VARYING || !side.displacements)
        return !gpu_is_device(side.address);
    int64_t end = INT64_MIN;
    for (int rank = 0; rank < state->ranks; rank++) {
        const int64_t count = side_count(&side, large, rank), start = side_displacement(&side, large, rank);
        if (count == 0)
            continue;
        if (start != end && gpu_is_device(mirror_address(side.address, start * type->extent)))
            return false;
        end = start + count;
    }
    return true;
}

ALWAYS_INLINE bool device_bypass_buffers(struct communicator *state, const struct arguments *a)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    const int rank = state->rank;
    const bool reads = a->collective != COLLECTIVE_BCAST && arguments_have_input(a, rank) &&
                       !arguments_send_in_place(a, rank);
    const bool writes = arguments_have_output(a, rank) && !arguments_receive_in_place(a, rank);
    return !state->inter && (!reads || device_bypass_side(state, a->send, traits->input, a->large)) &&
           (!writes || device_bypass_side(state, a->receive, traits->output, a->large));
}

/* True if the call is surely on host buffers and needs no vote, so that `serve` may take it unobserved. After
 * a false nothing has changed, and device_serve decides. */
ALWAYS_INLINE bool device_bypass(struct communicator *state, const struct arguments *a)
{
    if (__builtin_expect(state->plain, 1))
        return true;
    size_t bytes;
    return state->plain_on_host && (!state->context->has_gpu || device_bypass_buffers(state, a)) &&
           (!state->votes || (device_measure(state, a, &bytes) && device_skips_vote(state, a, bytes)));
}
