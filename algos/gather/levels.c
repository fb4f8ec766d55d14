/* Gather and gatherv that follow the node's hierarchy: short blocks are packed within each cache, and the
 * root's neighbours help it to fetch the packs. The root reads a few full lines, and not one per rank. In a
 * gatherv the root first tells the others how long the longest block is. */
#include "algos/levels/padded.h"
#include "algos/levels/share.h"

static void run(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    share_gather(shm, levels_hierarchy(shm, call, parameters), call, call->root, call->bytes);
}

static void run_varying(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct hierarchy *hierarchy = levels_hierarchy(shm, call, parameters);
    const int blocks = shm->rank == call->root ? shm->ranks : 0;
    const unsigned char bytes =
        padded_tell(shm, hierarchy, call->root, padded_longest(call->output_blocks, blocks, parameters));
    if (bytes == PADDED_TOO_LONG) {
        padded_give_up(shm, call);
        return;
    }
    const size_t slot_bytes = sizeof(struct slot) + bytes;
    char *own = padded_slots(shm, slot_bytes), *all = own + slot_bytes;
    padded_fill(shm, (struct slot *)own, bytes, call->input, (struct block){0, call->bytes}, bytes);
    share_gather(shm, hierarchy, &(struct call){own, all, .bytes = slot_bytes}, call->root, slot_bytes);
    for (int rank = 0; rank < blocks; rank++)
        padded_deliver(shm, rank, (struct slot *)(all + (size_t)rank * slot_bytes), bytes, call->output,
                       call->output_blocks[rank]);
}

const struct algorithm gather_shm_levels = {COLLECTIVE_GATHER, LEVELS_SHORT_ENTRY, .run = run};
const struct algorithm gatherv_shm_levels = {COLLECTIVE_GATHERV, PADDED_ENTRY, .run = run_varying};
