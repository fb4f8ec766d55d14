/* Allgather and allgatherv that follow the node's hierarchy.
 *
 * levels: blocks are packed into full lines, level by level. Wins for blocks shorter than a line on many
 * ranks. levels_chunked: the ranks of a cache fetch a share of the blocks each, and pass the shares round.
 * Each line enters a cache once, for one more copy of each rank's share. Very uneven blocks go the flat way.
 */
#include "algos/levels/share.h"
#include "algos/levels/slices.h"
#include "algos/shm/patterns.h"

static void run_short(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const size_t longest_bytes = levels_padded_bytes(shm, call->output_blocks, call->bytes);
    if (longest_bytes)
        share_gather(shm, levels_hierarchy(shm, call, parameters), call, LEVELS_ALL, longest_bytes);
    else
        shm_allgather(&bulk_medium, shm, call, &shm_fallback_parameters);
}

/* The piece of the block of the member at that position, and where it goes in the output. */
static struct block piece_at(const struct slices *slices, const struct call *call, size_t position,
                             size_t offset)
{
    const struct block block =
        shm_block(call->output_blocks, call->bytes, slices->hierarchy->member_at[position]);
    return (struct block){block.offset + offset, piece_bytes(block.bytes, offset, slices->unit_bytes)};
}

static void gather_chunk(struct slices *slices, const struct call *call, int level, size_t offset)
{
    struct shm *shm = slices->shm;
    const struct hierarchy *hierarchy = slices->hierarchy;
    const size_t unit_bytes = slices->unit_bytes;
    char *room = slices_room(slices, unit_bytes);
    shm_copy(shm, room, call->input + offset,
             piece_at(slices, call, (size_t)hierarchy_position(hierarchy), offset).bytes, false);
    slices_post(slices, hierarchy->top, room, unit_bytes);

    const struct slice own = slices_own(slices, level);
    const size_t share_bytes = slices_bytes(slices, own).bytes;
    room = slices_room(slices, share_bytes);
    slices_fetch(slices, hierarchy->top, 0, own, room);
    round_close(&slices->round);
    slices_post(slices, level, room, share_bytes);

    for (size_t step = 0; step < slices->units; step++) {
        const size_t position = (own.first + step) % slices->units;
        const struct block piece = piece_at(slices, call, position, offset);
        const char *unit = slices_view_group(slices, level, hierarchy->levels[level].own,
                                             (struct slice){position, position + 1}, NULL);
        shm_copy(shm, call->output + piece.offset, unit, piece.bytes, false);
    }
    round_close(&slices->round);
    wait_report_release(shm, slices->bytes / (size_t)hierarchy->levels[level].smallest);
}

static void run_chunked(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    struct slices slices = {shm, hierarchy_of(shm, SIZE_MAX, false), .is_bulk = true};
    const int level = slices.hierarchy->cache_level, smallest = slices.hierarchy->levels[level].smallest;
    const size_t longest_bytes = levels_padded_bytes(shm, call->output_blocks, call->bytes);
    if (!longest_bytes || level == 0 || level == slices.hierarchy->top) {
        shm_allgather(&bulk_medium, shm, call, parameters);
        return;
    }
    const size_t chunk_bytes =
        least_of(parameters->value[PARAMETER_CHUNK],
                 levels_chunk_bytes(bulk_part_limit(shm, false), (shm->ranks - 1) / smallest + 1));
    for (size_t offset = 0; offset < longest_bytes; offset += chunk_bytes) {
        const size_t unit_bytes = least_of(longest_bytes - offset, chunk_bytes);
        slices_cut(&slices, unit_bytes * (size_t)shm->ranks, unit_bytes);
        gather_chunk(&slices, call, level, offset);
    }
}

// clang-format off
#define CHUNKED "shm_levels_chunked", .needs = SHM_NEEDS, .race_from_ranks = 4, .race_from_bytes = 128, \
    .parameters[PARAMETER_CHUNK] = {SHM_LINE_BYTES, SHM_CHUNK_BYTES, 8 << 10, {2 << 10, 32 << 10}}, .run = run_chunked
// clang-format on

const struct algorithm allgather_shm_levels = {COLLECTIVE_ALLGATHER, LEVELS_SHORT_ENTRY, .run = run_short};
const struct algorithm allgather_shm_levels_chunked = {COLLECTIVE_ALLGATHER, CHUNKED};
const struct algorithm allgatherv_shm_levels = {COLLECTIVE_ALLGATHERV, LEVELS_SHORT_ENTRY, .run = run_short};
const struct algorithm allgatherv_shm_levels_chunked = {COLLECTIVE_ALLGATHERV, CHUNKED};
