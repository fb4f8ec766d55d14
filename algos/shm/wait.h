/* Waiting in shared memory. A waiting rank keeps the MPI's progress engine running, and gives its processor
 * up if that is shared or the wait is long. Now and then it checks that the rank it waits for is making the
 * same call, and ends the job with a message if not. */
#pragma once

#include "algos/shm/shm.h"

/* The state of one wait. It starts zeroed. */
struct waiter {
    unsigned long polls;
    double since_seconds;
};

/* Passes the time between two polls. */
void wait_idle(const struct arena *arena, struct waiter *waiter);

/* Waits until `owner` has published the line at `position` with that sequence word, and returns the ring that
 * it is in. If `may_follow` and the owner's call differs only in size, it sets the outcome to SHM_FOLLOW and
 * returns a ring without lines. */
struct line_ring wait_for_line(struct shm *shm, int owner, uint64_t position, uint64_t sequence,
                               bool may_follow);

/* Waits until every member has released `position`, and brings `released_by_all` up to date. */
void wait_for_readers(struct shm *shm, uint64_t position);

/* For all members, between rounds, with about the plain data that the busiest has written since. A few times
 * per lap of the rings, one member per cache sums up how far that has read, so that no writer has to ask
 * every member. */
void wait_report_release(struct shm *shm, size_t data_bytes);

/* Tells the other members what call this rank is in, since one that disagrees may be waiting for it. Long
 * waits do so by themselves. */
void wait_show_signature(const struct shm *shm);

/* For a rank that is waiting for a message from `peer`, in a call that it has begun on the channel: ends the
 * job if the peer is in that call with another signature. */
void wait_check_signature(struct shm *shm, int peer);

/* Ends the job, for a block that is empty at one end only. MPI libraries send nothing for an empty block, so
 * the peer may have skipped a call, and all its later blocks would arrive one call early. */
void wait_stop_for_block(const struct shm *shm, int peer, size_t sent_bytes);

static inline void wait_check_block(const struct shm *shm, int peer, size_t sent_bytes, size_t room_bytes)
{
    if (__builtin_expect(!sent_bytes != !room_bytes, 0) && peer != shm->rank)
        wait_stop_for_block(shm, peer, sent_bytes);
}

/* Whether a wait has lasted long enough to report. It is true at most once per node. `arena` may be NULL, and
 * it is then true once per process. */
bool wait_is_overdue(const struct arena *arena, struct waiter *waiter, double patience_seconds);
void wait_report(enum collective collective, int rank, int peer, double seconds);

/* For messages about ranks that disagree. `root` is the signature's root as the user knows it. Returns
 * `text`. */
enum { WAIT_CALL_TEXT_CAPACITY = 96 };
const char *wait_describe(struct signature signature, int root, char text[WAIT_CALL_TEXT_CAPACITY]);
#define WAIT_ADVICE "All ranks of a communicator must make the same calls, with matching counts."
