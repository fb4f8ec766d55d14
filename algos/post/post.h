/* A collective in one stage, which can be left between its start and its end. It serves the non-blocking and
 * persistent calls on one node, and the neighbourhood collectives.
 *
 * Once a start call has returned, no rank may depend on this one entering Tutti again: it could be in a
 * receive that waits for that very rank. So the start copies all that the readers need into a record in
 * shared memory, and never waits. Each rank later reads its sources' records, and combines them if the call
 * reduces.
 *
 * Two kinds of data go by messages, which the MPI moves whatever call a rank is in:
 *   - A long block. Both ends know its length, so both start the message when they start the call.
 *   - A record for which there is no room; see overflow.h. That is the writer's own decision.
 *
 * Wins where the MPI's scheduling of a non-blocking call costs more than the data. Costs two copies, and in a
 * reduction one read of every source's vector. */
#pragma once

#include "algos/post/state.h"

/* The longest block that goes through shared memory, whatever the parameters say. */
size_t post_longest_block_bytes(const struct shm *channel, enum collective collective);

/* Returns why a post cannot serve the call, or FALLBACK_NONE. The same on all members. */
enum fallback post_obstacle(const struct mailbox *mailbox, const struct post_network *network,
                            const struct post_call *call);

/* All members start a channel's posts in the same order, one at a time. A neighbourhood collective needs the
 * mailbox's neighbours. It never waits, and it ends the job when out of memory. */
void post_start(struct post *post, const struct post_call *call, const struct method *method,
                struct mailbox *mailbox, struct post_network *network);

/* Does what can be done without waiting, and returns whether the post has ended. Posts may be advanced in any
 * order, and different ones by different threads. */
bool post_advance(struct post *post);

/* Passes the time between two advances. It drives the MPI's progress, reports a long wait, and ends the job
 * if the member that the post waits for has made another call in its place. */
void post_idle(struct post *post, struct waiter *waiter);

/* The same for a caller that has other work: it keeps the processor, and its wait is not reported. */
void post_poll(struct post *post, struct waiter *waiter);

static inline void post_wait(struct post *post)
{
    for (struct waiter waiter = {0}; !post_advance(post);)
        post_idle(post, &waiter);
}
