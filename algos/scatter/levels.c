/* Scatter and scatterv of short blocks, packed in the order of the node's caches. The root writes a few full
 * lines, and not one per rank. In a scatterv it first tells the others how long the longest block is. */
#include "algos/levels/fan_out.h"
#include "algos/levels/padded.h"

static void run(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    fan_out_scatter(shm, levels_hierarchy(shm, call, parameters), call);
}

static void run_varying(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    const struct hierarchy *hierarchy = levels_hierarchy(shm, call, parameters);
    const int blocks = shm->rank == call->root ? shm->ranks : 0;
    const unsigned char bytes =
        padded_tell(shm, hierarchy, call->root, padded_longest(call->input_blocks, blocks, parameters));
    if (bytes == PADDED_TOO_LONG) {
        padded_give_up(shm, call);
        return;
    }
    const size_t slot_bytes = sizeof(struct slot) + bytes;
    char *own = padded_slots(shm, slot_bytes), *all = own + slot_bytes;
    for (int rank = 0; rank < blocks; rank++)
        padded_fill(shm, (struct slot *)(all + (size_t)rank * slot_bytes), bytes, call->input,
                    call->input_blocks[rank], bytes);
    fan_out_scatter(shm, hierarchy, &(struct call){all, own, slot_bytes, .root = call->root});
    /* An in-place root's input must not be written. */
    if (!blocks || call->output != call->input + call->input_blocks[shm->rank].offset)
        padded_deliver(shm, call->root, (struct slot *)own, bytes, call->output,
                       (struct block){0, call->bytes});
}

const struct algorithm scatter_shm_levels = {COLLECTIVE_SCATTER, LEVELS_ENTRY("shm_levels"),
                                             .race_to_bytes = 32, .run = run};
const struct algorithm scatterv_shm_levels = {COLLECTIVE_SCATTERV, PADDED_ENTRY, .run = run_varying};
