/* The parts of a post, which post.c puts together. Each runs under the mailbox's lock. */
#pragma once

#include "algos/post/state.h"

/* Writes the record, in shared memory or into messages. */
void post_publish(struct post *post, bool streams);

/* Starts the messages of all long blocks. */
void post_start_long_blocks(struct post *post);

/* For a source's block, once its record has shown whether that is long. Returns false if it was expected to
 * be, is not, and the receive for it has met another message. */
bool post_settle_long_block(struct post *post, int source_index, bool is_long);

/* Returns whether all those messages have finished. */
bool post_finish_long_blocks(struct post *post);

/* Reads what the sources have published, and returns whether that is done. */
bool post_collect(struct post *post);

/* Whether a source has published its record, or has sent it. */
bool post_is_published(const struct post *post, int owner);

static inline bool post_skips(const struct post *post, struct edge edge)
{
    return edge.peer == post->mailbox->channel->rank && !post->reads_own;
}

/* Whether a reader looks at a source's record for a block of that length. In a sparse alltoallv, most need
 * not. */
static inline bool post_pair_meets(const struct post *post, size_t bytes)
{
    const struct collective_traits *traits = &collective_traits[post->call->collective];
    return bytes || traits->input == BUFFER_NONE || traits->among_neighbours;
}

static inline _Noreturn void post_stop(const struct post *post, const char *message)
{
    const struct arena_hooks *hooks = &post->mailbox->channel->arena->hooks;
    hooks->stop(hooks->context, message);
    __builtin_unreachable();
}

static inline _Noreturn void post_stop_for_memory(const struct post *post)
{
    post_stop(post, "a rank is out of memory for a non-blocking collective");
}
