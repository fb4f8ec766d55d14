/* What a post is asked to do, and how far it has come. See post.h. */
#pragma once

#include "algos/algorithm.h"
#include "algos/fallback.h"
#include "algos/post/overflow.h"
#include "algos/shm/mailbox.h"
#include "algos/shm/wait.h"

/* One buffer: block i is `blocks[i]`, or else `block_bytes` at i times `stride_bytes`. */
struct post_side {
    char *base; /* may be virtual; see algos/view.h */
    const struct block *blocks;
    size_t block_bytes, stride_bytes;
};

static inline struct block post_block(const struct post_side *side, int index)
{
    return side->blocks ? side->blocks[index]
                        : (struct block){(size_t)index * side->stride_bytes, side->block_bytes};
}

/* What a post does. It must last, unchanged, until the post has ended. */
struct post_call {
    enum collective collective;
    int root;
    size_t bytes; /* the call's size */
    struct post_side input, output;
    bool overwrites_input; /* an alltoall or a reduce-scatter in place */
    const struct reduction *reduction;
    struct views views;
};

enum post_state { POST_READING, POST_ENDING, POST_DONE };

struct post {
    const struct post_call *call;
    struct mailbox *mailbox;
    struct post_network *network;
    enum post_state state;
    bool truncated; /* a block was longer than the room for it */
    bool reads_own; /* this rank is one of its own readers */
    uint64_t serial, sequence;
    struct peers readers, sources;
    size_t chunk_bytes, long_bytes; /* a block of more than the second is long */
    size_t slot_bytes;              /* how much of its slot this rank's record took, if it is there */
    int next;                       /* the source being read, and later the reader being waited for */
    size_t done_bytes;              /* of that source's block, or of a reduction's result */
    int awaited;                    /* the member that kept the last post_advance from ending it */
    uint64_t paced_by;              /* it ends only once its readers have started this many posts */
    bool has_overflow;              /* some source's record came by a message */
    bool has_sent_copies;           /* its own did */
    struct post_message *messages;  /* NULL, or for the long blocks: one per source, then one per reader */
    int next_message;
    char *input_copy; /* the long blocks of an input that is overwritten */
    struct post *older, *newer;
};
