#include "algos/levels/padded.h"

#include "algos/alltoallv/letters.h"
#include "algos/levels/fan_out.h"

unsigned char padded_longest(const struct block *blocks, int count, const struct parameters *parameters)
{
    size_t longest_bytes = 0;
    for (int index = 0; index < count; index++)
        longest_bytes = most_of(longest_bytes, blocks[index].bytes);
    return longest_bytes > parameters->value[PARAMETER_EAGER] ? PADDED_TOO_LONG
                                                              : (unsigned char)longest_bytes;
}

void padded_fill(const struct shm *shm, struct slot *slot, size_t room_bytes, const char *input,
                 struct block block, unsigned char longest_bytes)
{
    slot->bytes = (unsigned char)least_of(block.bytes, PADDED_TOO_LONG);
    slot->longest_bytes = longest_bytes;
    if (block.bytes && block.bytes <= room_bytes)
        shm_copy(shm, slot->content, input + block.offset, block.bytes, false);
}

void padded_deliver(struct shm *shm, int peer, const struct slot *slot, size_t room_bytes, char *output,
                    struct block block)
{
    wait_check_block(shm, peer, slot->bytes, block.bytes);
    if (slot->bytes > least_of(room_bytes, block.bytes))
        shm->outcome = SHM_TRUNCATED;
    else if (slot->bytes)
        shm_copy(shm, output + block.offset, slot->content, slot->bytes, false);
}

char *padded_slots(const struct shm *shm, size_t slot_bytes)
{
    char *slots = scratch_reserve(&workspace_get()->slots, 2 * (size_t)shm->ranks * slot_bytes);
    if (!slots)
        shm->arena->hooks.stop(shm->arena->hooks.context,
                               "a rank is out of memory for a call's short blocks");
    return slots;
}

unsigned char padded_tell(struct shm *shm, const struct hierarchy *hierarchy, int root, unsigned char bytes)
{
    fan_out_bcast(shm, hierarchy,
                  &(struct call){.output = (char *)&bytes, .bytes = sizeof bytes, .root = root});
    return bytes;
}

void padded_give_up(struct shm *shm, const struct call *call)
{
    letters_run_streamed(shm, call,
                         &(struct parameters){{[PARAMETER_CHUNK] = 32 << 10, [PARAMETER_EAGER] = 256 << 10}});
}
