/* Where one member of a channel announces its posts (see algos/post/post.h), and learns that they have been
 * read.
 *
 * All members number the channel's posts alike. A member announces each in one of a few slots, which it uses
 * in turn, and shows in its home how far it has started and read posts. Nothing here waits. */
#pragma once

#include "algos/shm/shm.h"

enum { MAILBOX_SLOTS = 16, MAILBOX_SLOT_BYTES = 4 * SHM_LINE_BYTES };

struct mailbox_slot {
    _Alignas(MAILBOX_SLOT_BYTES) _Atomic uint64_t sequence;
    _Atomic uint32_t ready_bytes; /* of the record, which its owner may still be writing */
    uint32_t line;                /* the record's place in its owner's segment, or zero if it is here */
    char record[MAILBOX_SLOT_BYTES - 2 * sizeof(uint64_t)];
};

/* One end of a transfer. The k-th transfer from one member to another meets the k-th at that end. */
struct edge {
    int peer, block, occurrence;
};

/* Either `count` edges, or the members from `first` on, each with the block of its rank. */
struct peers {
    int first, count;
    const struct edge *edges;
};

static inline struct edge peers_at(struct peers peers, int index)
{
    return peers.edges ? peers.edges[index] : (struct edge){peers.first + index, peers.first + index, 0};
}

/* A member's place in a virtual topology. One allocation. */
struct neighbours {
    int input_blocks, output_blocks; /* some of which have no edge, at the rim of a grid */
    struct peers readers, sources;
    struct edge storage[];
};

struct post;

struct mailbox {
    struct shm *channel; /* NULL once that is closed, and all has been read */
    unsigned references; /* the channel's, and the pool's; under the arena's lock */
    int number;       /* the same on all members, and no other channel's on the node; -1 if none was left */
    atomic_bool busy; /* with threads: a lock over the rest */
    uint64_t next_serial;
    struct post *oldest, *newest;  /* those that have yet to read their sources */
    struct neighbours *neighbours; /* NULL until needed; freed with the mailbox */
    struct mailbox_slot *slots;
    struct mailbox_use {
        uint64_t serial;
        struct peers readers;
    } uses[MAILBOX_SLOTS];
    size_t unsampled_bytes;                       /* streamed since the readers' distance was last sampled */
    _Atomic uint64_t finished_by_all, finished[]; /* what is known of the members' */
};

/* Returns the channel's mailbox, which is made at its first use, or NULL when out of memory. */
struct mailbox *mailbox_of(struct shm *channel);

/* Returns the slot for a post, or NULL if that has yet to be read or there is no room for slots. */
struct mailbox_slot *mailbox_take_slot(struct mailbox *mailbox, uint64_t serial, struct peers readers);

/* Takes the lines of the following slot out of its readers' caches, so that another record of that length
 * need not wait for them before it is announced. */
void mailbox_claim_next_slot(struct mailbox *mailbox, uint64_t serial, size_t bytes);

/* Whether those members have read the post. Safe from any thread. */
bool mailbox_is_read(struct mailbox *mailbox, uint64_t serial, struct peers readers);

/* The rest are for channel.c and pool.c, under the arena's lock. Returns false if a post has yet to be read.
 */
bool mailbox_close_if_read(struct shm *channel);

/* Drops a reference. `mailbox` may be NULL. */
void mailbox_release(struct mailbox *mailbox);

/* For the maker, once all members are done. */
void mailbox_clear_homes(const struct shm *channel);
