/* Records for which shared memory has no room. Their writer sends each reader a copy, which it keeps after
 * the call has ended, so that it never waits for a reader to ask. Safe from any thread. */
#pragma once

#include "algos/post/network.h"
#include "algos/post/record.h"
#include "algos/shm/shm.h"

/* Returns room for a record, or NULL when out of memory. Send it to its readers, and then release it. */
struct record *overflow_create(uint64_t sequence, size_t bytes);
bool overflow_send(struct post_network *network, int peer, struct record *record);
void overflow_release(struct post_network *network, struct record *record);

/* Returns a member's record with that sequence word, or NULL if it has yet to come. It lasts until
 * overflow_discard. Ends the job when out of memory. */
const struct record *overflow_find(struct post_network *network, const struct shm *channel, int owner,
                                   uint64_t sequence);
void overflow_discard(struct post_network *network, uint64_t sequence);

/* Frees the copies that have arrived, and returns whether that was all of them. */
bool overflow_reap(struct post_network *network);

/* Copies move only while their writer drives the MPI, so it stays while its readers keep taking them. But it
 * may not depend on them. Returns true once all have arrived, or none has for the network's grace. */
bool overflow_settle(struct post_network *network);
