/* Single-copy transfers between two ranks' own buffers, by the kernel (process_vm_readv and _writev).
 *
 * Permission can vanish at any time, and some memory cannot be reached this way. So a transfer that fails
 * only sets a mark, and direct_end tells every rank. The algorithm then repeats the call through shared
 * memory, which is why it must leave the call's input intact. */
#pragma once

#include "algos/shm/round.h"

struct direct {
    struct shm_round round;
    bool failed;
};

/* Local: whether this rank may read and write every other on the node. */
bool direct_is_permitted(const struct shm *shm);

/* Collective on the node. Publishes the call's buffers. False on all ranks if single copy is unavailable. */
bool direct_begin(struct direct *direct, struct shm *shm, const struct call *call);

/* The same on all ranks: whether any of them has input == output. */
bool direct_any_in_place(const struct direct *direct);

/* From a peer's input, and to a peer's output. */
void direct_read(struct direct *direct, int peer, size_t offset, char *target, size_t bytes);
void direct_write(struct direct *direct, int peer, size_t offset, const char *source, size_t bytes);

/* Collective on the node: returns once nobody touches this rank's buffers. False on all ranks if a transfer
 * failed on any. */
bool direct_end(struct direct *direct);

/* The parts of the above, for an algorithm that exchanges addresses by itself. */
bool direct_read_address(const struct shm *shm, int peer, const char *source, char *target, size_t bytes);
bool direct_conclude(struct shm *shm, bool failed);
