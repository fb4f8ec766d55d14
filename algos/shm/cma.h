/* Single-copy transfers between two ranks' own buffers, by the kernel (process_vm_readv and _writev).
 *
 * Permission can vanish at any time, some memory cannot be reached this way, and a rank's buffer may have
 * gaps. So a transfer that cannot be made only sets a mark, and cma_end tells every rank. The algorithm then
 * repeats the call through shared memory, which is why it must leave the call's input intact. */
#pragma once

#include "algos/shm/round.h"

enum cma_mark { CMA_FAILED = 1 << 0, CMA_UNSUITABLE = 1 << 1 };

struct cma {
    struct shm_round round;
    unsigned char marks;
};

/* Not collective. Returns whether this rank may read and write every other on the node. */
bool cma_is_permitted(const struct arena *arena);

/* Comes before cma_begin in a bcast, gather or scatter. It is round_follow for those algorithms. */
bool cma_follow(struct shm *shm, const struct call *call);

/* Collective on the node. Publishes the call's buffers. Returns false on all ranks if single copy is
 * unavailable. */
bool cma_begin(struct cma *cma, struct shm *shm, const struct call *call);

/* The same on all ranks: whether any of them has input == output, or a virtual address. */
bool cma_any_is_unsuitable(const struct cma *cma);

/* From a peer's input, and to a peer's output. */
void cma_read(struct cma *cma, int peer, size_t offset, char *target, size_t bytes);
void cma_write(struct cma *cma, int peer, size_t offset, const char *source, size_t bytes);

/* Collective on the node: returns once nobody touches this rank's buffers. Returns false on all ranks if any
 * has a mark. */
bool cma_end(struct cma *cma);

/* The parts of the above, for an algorithm that exchanges addresses by itself. Neither address may be
 * virtual. */
bool cma_read_address(const struct shm *shm, int peer, const char *source, char *target, size_t bytes);
bool cma_conclude(struct shm *shm, unsigned char marks);
