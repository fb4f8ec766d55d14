#include "algos/post/post.h"

#include "algos/post/stages.h"
#include "algos/shm/combiner.h"
#include "algos/shm/pool.h"

#include <sched.h>

enum {
    POSTS_BETWEEN_PROGRESS = 256, /* or a loop of posts that never wait could starve a message */
    POLLS_BETWEEN_CHECKS = 4096,
    MANY_NEIGHBOURS = 8,
    WIDEST_ELEMENT_BYTES = WORKSPACE_WORK_BYTES / COMBINER_SLOTS,
};

static void lock(struct mailbox *mailbox)
{
    while (mailbox->channel->threaded && atomic_exchange_explicit(&mailbox->busy, true, memory_order_acquire))
        sched_yield();
}

static void unlock(struct mailbox *mailbox)
{
    atomic_store_explicit(&mailbox->busy, false, memory_order_release);
}

size_t post_longest_block_bytes(const struct shm *channel, enum collective collective)
{
    const struct collective_traits *traits = &collective_traits[collective];
    const size_t limit_bytes = pool_limit_bytes(&channel->arena->plan);
    if (traits->input <= BUFFER_ONE)
        return limit_bytes;
    const unsigned parts = (unsigned)(traits->among_neighbours ? MANY_NEIGHBOURS : channel->ranks - 1);
    return (unsigned)limit_bytes / parts;
}

enum fallback post_obstacle(const struct mailbox *mailbox, const struct post_network *network,
                            const struct post_call *call)
{
    if (!mailbox->channel->arena->plan.pool_bytes)
        return FALLBACK_NO_SHARED_MEMORY;
    if (!network->has_tags || (!call->reduction && mailbox->number < 0))
        return FALLBACK_NO_RESOURCES;
    return call->reduction && (call->bytes > post_longest_block_bytes(mailbox->channel, call->collective) ||
                               call->reduction->element_bytes > WIDEST_ELEMENT_BYTES)
               ? FALLBACK_TOO_LONG
               : FALLBACK_NONE;
}

static void find_peers(struct post *post)
{
    const struct post_call *call = post->call;
    const struct collective_traits *traits = &collective_traits[call->collective];
    const int rank = post->mailbox->channel->rank, ranks = post->mailbox->channel->ranks;
    const struct peers all = {.count = ranks}, root = {call->root, .count = 1}, none = {0};
    post->readers = post->sources = all;
    if (traits->among_neighbours) {
        post->readers = post->mailbox->neighbours->readers;
        post->sources = post->mailbox->neighbours->sources;
    } else if (traits->input_at_root_only) {
        post->readers = rank == call->root ? all : none;
        post->sources = root;
    } else if (traits->output_at_root_only) {
        post->readers = root;
        post->sources = rank == call->root ? all : none;
    } else if (traits->prefix != PREFIX_NONE) {
        const int own = traits->prefix == PREFIX_INCLUSIVE;
        post->readers = (struct peers){rank + !own, .count = ranks - rank - !own};
        post->sources.count = rank + own;
    }
    post->reads_own = traits->among_neighbours ||
                      (traits->reduces && (view_is_virtual(call->input.base) || call->overwrites_input));
}

static bool has_readers(const struct post *post)
{
    return post->readers.count > 1 ||
           (post->readers.count == 1 && !post_skips(post, peers_at(post->readers, 0)));
}

static void show_finished(const struct mailbox *mailbox)
{
    atomic_store_explicit(&mailbox->channel->own_home->finished,
                          mailbox->oldest ? mailbox->oldest->serial : mailbox->next_serial,
                          memory_order_release);
}

static void enqueue(struct post *post)
{
    struct mailbox *mailbox = post->mailbox;
    post->older = mailbox->newest;
    *(post->older ? &post->older->newer : &mailbox->oldest) = post;
    mailbox->newest = post;
}

static void dequeue(struct post *post)
{
    struct mailbox *mailbox = post->mailbox;
    *(post->older ? &post->older->newer : &mailbox->oldest) = post->newer;
    *(post->newer ? &post->newer->older : &mailbox->newest) = post->older;
    show_finished(mailbox);
}

void post_start(struct post *post, const struct post_call *call, const struct method *method,
                struct mailbox *mailbox, struct post_network *network)
{
    const struct shm *channel = mailbox->channel;
    const size_t *parameters = method->parameters.value;
    *post = (struct post){call, mailbox, network, .state = POST_DONE};
    /* MPI libraries send nothing for an empty call, and some programs make it on some ranks only. */
    if (collective_traits[call->collective].sized && !call->bytes)
        return;
    post->state = POST_READING;
    post->chunk_bytes =
        least_of(parameters[PARAMETER_CHUNK] ? parameters[PARAMETER_CHUNK] : SIZE_MAX, WIDEST_ELEMENT_BYTES);
    post->long_bytes = call->reduction
                           ? SIZE_MAX
                           : least_of(parameters[PARAMETER_EAGER] ? parameters[PARAMETER_EAGER] : SIZE_MAX,
                                      post_longest_block_bytes(channel, call->collective));
    find_peers(post);
    lock(mailbox);
    post->serial = mailbox->next_serial++;
    post->sequence = shm_call_sequence(channel, signature_of(call->collective, 0, call->root, 0)) +
                     post->serial * HASH_MULTIPLIER;
    enqueue(post);
    if (has_readers(post))
        post_publish(post, method->algorithm->traits & TRAIT_STREAMS);
    post_start_long_blocks(post);
    atomic_store_explicit(&channel->own_home->started, mailbox->next_serial, memory_order_release);
    unlock(mailbox);
}

static bool collect(struct post *post)
{
    if (!post_collect(post))
        return false;
    if (post->has_overflow)
        overflow_discard(post->network, post->sequence);
    dequeue(post);
    post->state = POST_ENDING;
    post->next = 0;
    return true;
}

/* Waiting for a rank to start a call is allowed, since it needs nothing of this one to get there. */
static bool readers_have_caught_up(struct post *post)
{
    for (; post->paced_by && post->next < post->readers.count; post->next++) {
        post->awaited = peers_at(post->readers, post->next).peer;
        if (atomic_load_explicit(&post->mailbox->channel->homes[post->awaited].started,
                                 memory_order_acquire) < post->paced_by)
            return false;
    }
    return true;
}

__attribute__((flatten)) bool post_advance(struct post *post)
{
    struct mailbox *mailbox = post->mailbox;
    lock(mailbox);
    /* Older posts hold up their writers' slots, even if the program asks for them last. */
    while (post->state == POST_READING && mailbox->oldest != post && collect(mailbox->oldest))
        continue;
    if (post->state == POST_READING)
        collect(post);
    const bool ends = post->state == POST_ENDING && (!post->messages || post_finish_long_blocks(post)) &&
                      readers_have_caught_up(post) &&
                      (!post->has_sent_copies || overflow_settle(post->network));
    if (ends)
        post->state = POST_DONE;
    const bool has_ended = post->state == POST_DONE;
    unlock(mailbox);
    if (ends && post->serial % POSTS_BETWEEN_PROGRESS == POSTS_BETWEEN_PROGRESS - 1) {
        mailbox->channel->arena->hooks.progress(mailbox->channel->arena->hooks.context);
        overflow_reap(post->network);
    }
    return has_ended;
}

static void check_awaited(struct post *post)
{
    const struct shm *channel = post->mailbox->channel;
    lock(post->mailbox);
    const bool disagrees = post->state == POST_READING &&
                           channel->homes[post->awaited].started > post->serial &&
                           !post_is_published(post, post->awaited);
    unlock(post->mailbox);
    if (!disagrees)
        return;
    struct error error;
    error_format(&error, "rank %d called %s, but rank %d made another call in its place. " WAIT_ADVICE,
                 channel->rank, collective_name(post->call->collective), post->awaited);
    post_stop(post, error.message);
}

void post_idle(struct post *post, struct waiter *waiter)
{
    const struct shm *channel = post->mailbox->channel;
    const struct arena *arena = channel->arena;
    wait_idle(arena, waiter);
    if (waiter->polls % POLLS_BETWEEN_CHECKS != 0)
        return;
    check_awaited(post);
    if (wait_is_overdue(arena, waiter, arena->patience_seconds))
        wait_report(post->call->collective, channel->rank, post->awaited, arena->patience_seconds);
}

void post_poll(struct post *post, struct waiter *waiter)
{
    const struct arena *arena = post->mailbox->channel->arena;
    arena->hooks.progress(arena->hooks.context);
    if (++waiter->polls % POLLS_BETWEEN_CHECKS == 0)
        check_awaited(post);
}
