/* Single-copy transfers between two ranks' own buffers, by the kernel (process_vm_readv and _writev).
 *
 * Permission can vanish at any time, and some memory cannot be reached this way. So a transfer that fails
 * only sets a mark, and cma_end tells every rank. The algorithm then repeats the call through shared
 * memory, which is why it must leave the call's input intact. */
#pragma once

#include "algos/shm/round.h"

struct cma {
    struct shm_round round;
    bool failed;
};

/* Not collective. Returns whether this rank may read and write every other on the node. */
bool cma_is_permitted(const struct shm *shm);

/* Collective on the node. Publishes the call's buffers. Returns false on all ranks if single copy is
 * unavailable. */
bool cma_begin(struct cma *cma, struct shm *shm, const struct call *call);

/* The same on all ranks: whether any of them has input == output. */
bool cma_any_in_place(const struct cma *cma);

/* From a peer's input, and to a peer's output. */
void cma_read(struct cma *cma, int peer, size_t offset, char *target, size_t bytes);
void cma_write(struct cma *cma, int peer, size_t offset, const char *source, size_t bytes);

/* Collective on the node: returns once nobody touches this rank's buffers. Returns false on all ranks if a
 * transfer failed on any. */
bool cma_end(struct cma *cma);

/* The parts of the above, for an algorithm that exchanges addresses by itself. */
bool cma_read_address(const struct shm *shm, int peer, const char *source, char *target, size_t bytes);
bool cma_conclude(struct shm *shm, bool failed);
