#include "algos/post/stages.h"

#include <stdlib.h>

/* Messages match in order. The rest of the tag only keeps a receive that was started in vain, because its
 * count had room to spare, from meeting the next block before it is withdrawn. */
static int tag_of(const struct post *post, struct edge edge)
{
    const unsigned low =
        (unsigned)(2 * post->serial + (unsigned)edge.occurrence % 2) % (1 << POST_SERIAL_TAG_BITS);
    return post->mailbox->number << POST_SERIAL_TAG_BITS | (int)low;
}

static void start(struct post *post, int message, struct edge edge, char *data, size_t bytes)
{
    if (!post->messages &&
        !(post->messages =
              calloc((size_t)post->sources.count + (size_t)post->readers.count, sizeof *post->messages)))
        post_stop_for_memory(post);
    const struct post_transfer transfer = {message < post->sources.count,
                                           post->mailbox->channel->members.in_arena[edge.peer],
                                           tag_of(post, edge),
                                           data,
                                           bytes,
                                           &post->call->views};
    post->network->start(post->network, &transfer, &post->messages[message]);
}

static void receive(struct post *post, int index)
{
    const struct edge edge = peers_at(post->sources, index);
    const struct block block = post_block(&post->call->output, edge.block);
    start(post, index, edge, post->call->output.base + block.offset, block.bytes);
}

/* Zero unless it is long. */
static size_t long_bytes(const struct post *post, const struct post_side *side, struct edge edge)
{
    const size_t bytes = post_block(side, edge.block).bytes;
    return bytes > post->long_bytes && !post_skips(post, edge) ? bytes : 0;
}

static bool may_have_long_blocks(const struct post *post, const struct post_side *side)
{
    return side->blocks || side->block_bytes > post->long_bytes;
}

static void send_all(struct post *post)
{
    const struct post_side *input = &post->call->input;
    size_t total_bytes = 0;
    for (int index = 0; post->call->overwrites_input && index < post->readers.count; index++)
        total_bytes += long_bytes(post, input, peers_at(post->readers, index));
    if (total_bytes && !(post->input_copy = malloc(total_bytes)))
        post_stop_for_memory(post);
    char *copy = post->input_copy;
    for (int index = 0; index < post->readers.count; index++) {
        const struct edge edge = peers_at(post->readers, index);
        const size_t bytes = long_bytes(post, input, edge);
        if (!bytes)
            continue;
        char *data = input->base + post_block(input, edge.block).offset;
        if (copy) {
            view_copy(&post->call->views, copy, data, bytes);
            data = copy;
            copy += bytes;
        }
        start(post, post->sources.count + index, edge, data, bytes);
    }
}

void post_start_long_blocks(struct post *post)
{
    if (may_have_long_blocks(post, &post->call->input))
        send_all(post);
    for (int index = 0; may_have_long_blocks(post, &post->call->output) && index < post->sources.count;
         index++)
        if (long_bytes(post, &post->call->output, peers_at(post->sources, index)))
            receive(post, index);
}

bool post_settle_long_block(struct post *post, int source_index, bool is_long)
{
    const bool is_expected = long_bytes(post, &post->call->output, peers_at(post->sources, source_index));
    if (is_long && !is_expected)
        receive(post, source_index); /* so that its sender can finish, and the truncation is seen */
    return is_long || !is_expected || !post->messages[source_index].in_flight ||
           post->network->cancel(post->network, &post->messages[source_index]);
}

bool post_finish_long_blocks(struct post *post)
{
    for (; post->next_message < post->sources.count + post->readers.count; post->next_message++) {
        struct post_message *message = &post->messages[post->next_message];
        if (message->in_flight)
            post->network->test(post->network, message);
        if (message->in_flight) {
            const int index = post->next_message - post->sources.count;
            post->awaited =
                (index < 0 ? peers_at(post->sources, post->next_message) : peers_at(post->readers, index))
                    .peer;
            return false;
        }
        post->truncated |= message->truncated;
    }
    free(post->messages);
    free(post->input_copy);
    post->messages = NULL;
    return true;
}
