/* Lets collectives whose ranks share no byte count use the hierarchy while all their blocks are short. The
 * blocks then travel in equal slots, each of which says how much of it is used. Longer ones are left to
 * shm_letters. */
#pragma once

#include "algos/levels/levels.h"

struct slot {
    unsigned char bytes,
        longest_bytes; /* of this block, and of all its sender's; PADDED_TOO_LONG if over the limit */
    char content[];
};

enum { PADDED_LIMIT_BYTES = 254, PADDED_TOO_LONG };

/* The longest of the blocks, or PADDED_TOO_LONG if that is over the `eager` parameter. */
unsigned char padded_longest(const struct block *blocks, int count, const struct parameters *parameters);

/* Fills a slot that has room for `room_bytes` of content, with the block if that fits. */
void padded_fill(const struct shm *shm, struct slot *slot, size_t room_bytes, const char *input,
                 struct block block, unsigned char longest_bytes);

/* Delivers the block in a peer's slot. Sets the outcome if it was too long for the slot or the output. */
void padded_deliver(struct shm *shm, int peer, const struct slot *slot, size_t room_bytes, char *output,
                    struct block block);

/* Room for two sets of one slot per member, until the thread's next call. */
char *padded_slots(const struct shm *shm, size_t slot_bytes);

/* The root tells all members a length. */
unsigned char padded_tell(struct shm *shm, const struct hierarchy *hierarchy, int root, unsigned char bytes);

void padded_give_up(struct shm *shm, const struct call *call);

// clang-format off
#define PADDED_ENTRY LEVELS_ENTRY("shm_levels"), .parameters[PARAMETER_EAGER] = {8, PADDED_LIMIT_BYTES, 32, {32, 128}}
// clang-format on
