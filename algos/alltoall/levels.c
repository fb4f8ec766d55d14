/* Alltoall and alltoallv that follow the node's hierarchy. At each level a rank collects its group's blocks
 * for a share of the destinations, so blocks cross between caches in full lines. Wins for blocks shorter than
 * a line on many ranks. Costs one more copy of the data per level.
 *
 * An alltoallv bets that no block is longer than in the last one. Every rank hears if that was wrong, and
 * they repeat. */
#include "algos/levels/padded.h"
#include "algos/levels/slices.h"

/* Makes this member's slice at that level. Each unit has the blocks of the group's members, for one
 * destination. */
static void collect(const struct slices *slices, int level, struct slice own, char *room)
{
    const struct level *groups = &slices->hierarchy->levels[level], *children = groups - 1;
    const size_t unit_bytes = slices->unit_bytes * (size_t)level_size(groups, groups->own);
    const int first = groups->first_children[groups->own],
              count = groups->first_children[groups->own + 1] - first;
    for (int step = 0; step < count; step++) {
        const int child = first + (children->own - first + step) % count;
        const size_t bytes = slices->unit_bytes * (size_t)level_size(children, child);
        const char *source = slices_view_group(slices, level - 1, child, own, combiner_spare());
        char *target =
            room + slices->unit_bytes * (size_t)(children->starts[child] - groups->starts[groups->own]);
        for (size_t unit = own.first; unit < own.end; unit++, source += bytes, target += unit_bytes)
            copy_bytes(target, source, bytes);
    }
}

static void exchange(struct shm *shm, const struct call *call, const struct parameters *parameters,
                     bool is_bulk)
{
    const struct hierarchy *hierarchy = levels_hierarchy(shm, call, parameters);
    struct slices slices = {shm, hierarchy, is_bulk, .concatenates = true};
    /* In a group that does not divide the ranks, a slice may be nearly twice the input. */
    const size_t chunk_bytes =
        least_of(slices_limit_bytes(&slices, parameters), LEVELS_INLINE_BYTES) / (2 * (size_t)shm->ranks);
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        const size_t bytes = least_of(call->bytes - offset, chunk_bytes);
        slices_post_blocks(&slices, call, offset, bytes);
        for (int level = 1; level <= hierarchy->top; level++) {
            const struct slice own = slices_own(&slices, level);
            const struct level *groups = &hierarchy->levels[level];
            const size_t slice_bytes =
                slices_bytes(&slices, own).bytes * (size_t)level_size(groups, groups->own);
            char *room = level < hierarchy->top ? slices_room(&slices, slice_bytes) : levels_buffer(0);
            collect(&slices, level, own, room);
            round_close(&slices.round);
            if (level < hierarchy->top)
                slices_post(&slices, level, room, slice_bytes);
        }
        for (int position = 0; position < shm->ranks; position++)
            shm_copy(shm, call->output + hierarchy->member_at[position] * call->bytes + offset,
                     levels_buffer(0) + (size_t)position * bytes, bytes, false);
        wait_report_release(shm, is_bulk ? (size_t)hierarchy->top * slices.bytes : 0);
    }
}

static void run_inline(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    exchange(shm, call, parameters, false);
}

static void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    exchange(shm, call, parameters, true);
}

/* Returns the longest block of any rank. The blocks have been delivered if that is within `room_bytes`. */
static size_t try_slots(struct shm *shm, const struct call *call, const struct parameters *parameters,
                        size_t room_bytes)
{
    const size_t slot_bytes = sizeof(struct slot) + room_bytes, all_bytes = slot_bytes * (size_t)shm->ranks;
    char *slots = padded_slots(shm, slot_bytes);
    const unsigned char own_longest = padded_longest(call->input_blocks, shm->ranks, parameters);
    for (int rank = 0; rank < shm->ranks; rank++)
        padded_fill(shm, (struct slot *)(slots + (size_t)rank * slot_bytes), room_bytes, call->input,
                    call->input_blocks[rank], own_longest);
    exchange(shm, &(struct call){slots, slots, .bytes = slot_bytes}, parameters, false);
    size_t longest_bytes = 0;
    for (size_t offset = 0; offset < all_bytes; offset += slot_bytes)
        longest_bytes = most_of(longest_bytes, ((struct slot *)(slots + offset))->longest_bytes);
    for (int rank = 0; longest_bytes <= room_bytes && rank < shm->ranks; rank++)
        padded_deliver(shm, rank, (struct slot *)(slots + (size_t)rank * slot_bytes), room_bytes,
                       call->output, call->output_blocks[rank]);
    return longest_bytes;
}

static void run_varying(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const size_t longest_bytes = try_slots(shm, call, parameters, shm->slot_bytes);
    if (longest_bytes == PADDED_TOO_LONG)
        padded_give_up(shm, call);
    else if (longest_bytes > shm->slot_bytes)
        try_slots(shm, call, parameters, longest_bytes);
    shm->slot_bytes = longest_bytes == PADDED_TOO_LONG ? 0 : longest_bytes;
}

#define ALLTOALL COLLECTIVE_ALLTOALL, .traits = TRAIT_IN_PLACE

const struct algorithm alltoall_shm_levels_inline = {ALLTOALL, LEVELS_INLINE_ENTRY(0, 128),
                                                     .run = run_inline};
const struct algorithm alltoall_shm_levels_chunked = {ALLTOALL, LEVELS_ENTRY("shm_levels_chunked"),
                                                      .race_to_bytes = 128, .run = run_chunked};
const struct algorithm alltoallv_shm_levels = {COLLECTIVE_ALLTOALLV, PADDED_ENTRY, .run = run_varying};
const struct algorithm alltoallw_shm_levels = {COLLECTIVE_ALLTOALLW, PADDED_ENTRY, .run = run_varying};
