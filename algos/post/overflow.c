#include "algos/post/overflow.h"

#include "base/clock.h"

#include <stdlib.h>

struct copy {
    size_t references, bytes; /* the second counts from `sequence` on, which is what travels */
    _Alignas(max_align_t) uint64_t sequence;
    _Alignas(max_align_t) char record[];
};

enum { HEAD_BYTES = offsetof(struct copy, record) - offsetof(struct copy, sequence) };

struct overflow_message {
    struct overflow_message *next;
    struct post_message message;
    struct copy *copy;
    int peer;
};

static struct copy *copy_of(struct record *record)
{
    return (struct copy *)((char *)record - offsetof(struct copy, record));
}

struct record *overflow_create(uint64_t sequence, size_t bytes)
{
    struct copy *copy = calloc(1, sizeof *copy + bytes);
    if (!copy)
        return NULL;
    copy->references = 1;
    copy->bytes = HEAD_BYTES + bytes;
    copy->sequence = sequence;
    return (struct record *)copy->record;
}

static void release(struct copy *copy)
{
    if (--copy->references == 0)
        free(copy);
}

/* With the lock. Returns false when out of memory. */
static bool start(struct post_network *network, bool receives, int peer, struct copy *copy)
{
    struct overflow_queue *queue = receives ? &network->received : &network->sent;
    struct overflow_message *added = malloc(sizeof *added);
    if (!added)
        return false;
    *added = (struct overflow_message){.copy = copy, .peer = peer};
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    network->start(network,
                   &(struct post_transfer){receives, peer, POST_OVERFLOW_TAG, (char *)&copy->sequence,
                                           .bytes = copy->bytes},
                   &added->message);
    return true;
}

static bool has_arrived(struct post_network *network, struct overflow_message *entry)
{
    if (entry->message.in_flight)
        network->test(network, &entry->message);
    return !entry->message.in_flight;
}

/* `before` is NULL for the first. */
static void remove_after(struct overflow_queue *queue, struct overflow_message *before)
{
    struct overflow_message **link = before ? &before->next : &queue->first, *removed = *link;
    *link = removed->next;
    if (queue->last == removed)
        queue->last = before;
    release(removed->copy);
    free(removed);
}

bool overflow_send(struct post_network *network, int peer, struct record *record)
{
    pthread_mutex_lock(&network->lock);
    const bool is_sent = start(network, false, peer, copy_of(record));
    copy_of(record)->references += is_sent;
    pthread_mutex_unlock(&network->lock);
    return is_sent;
}

void overflow_release(struct post_network *network, struct record *record)
{
    pthread_mutex_lock(&network->lock);
    release(copy_of(record));
    pthread_mutex_unlock(&network->lock);
}

/* A reader that is late must not hold up the freeing of the others' copies for ever, so this goes on past a
 * few. */
bool overflow_reap(struct post_network *network)
{
    enum { MOST_PASSED_OVER = 16 };
    pthread_mutex_lock(&network->lock);
    struct overflow_message *before = NULL, *entry;
    for (int passed_over = 0;
         passed_over < MOST_PASSED_OVER && (entry = before ? before->next : network->sent.first);)
        if (has_arrived(network, entry))
            remove_after(&network->sent, before), network->stalled_since_seconds = 0;
        else
            before = entry, passed_over++;
    const bool is_empty = !network->sent.first;
    pthread_mutex_unlock(&network->lock);
    return is_empty;
}

bool overflow_settle(struct post_network *network)
{
    if (overflow_reap(network))
        return true;
    const double now_seconds = clock_seconds();
    pthread_mutex_lock(&network->lock);
    if (network->stalled_since_seconds == 0)
        network->stalled_since_seconds = now_seconds;
    const bool gives_up = now_seconds - network->stalled_since_seconds >= network->grace_seconds;
    pthread_mutex_unlock(&network->lock);
    return gives_up;
}

/* Returns the new entry, or NULL if no message is waiting. */
static struct overflow_message *receive_next(struct post_network *network, const struct arena *arena,
                                             int peer)
{
    const size_t bytes = network->probe(network, peer, POST_OVERFLOW_TAG);
    if (!bytes)
        return NULL;
    struct record *record = overflow_create(0, bytes - HEAD_BYTES);
    if (!record || !start(network, true, peer, copy_of(record))) {
        arena->hooks.stop(arena->hooks.context, "a rank is out of memory for a non-blocking collective");
        __builtin_unreachable();
    }
    return network->received.last;
}

const struct record *overflow_find(struct post_network *network, const struct shm *channel, int owner,
                                   uint64_t sequence)
{
    const int peer = channel->members.in_arena[owner];
    pthread_mutex_lock(&network->lock);
    struct overflow_message *entry = network->received.first;
    for (; entry || (entry = receive_next(network, channel->arena, peer)); entry = entry->next)
        if (entry->peer == peer && has_arrived(network, entry) && entry->copy->sequence == sequence)
            break;
    pthread_mutex_unlock(&network->lock);
    return entry ? (const struct record *)entry->copy->record : NULL;
}

void overflow_discard(struct post_network *network, uint64_t sequence)
{
    pthread_mutex_lock(&network->lock);
    for (struct overflow_message *before = NULL, *entry;
         (entry = before ? before->next : network->received.first);)
        if (!entry->message.in_flight && entry->copy->sequence == sequence)
            remove_after(&network->received, before);
        else
            before = entry;
    pthread_mutex_unlock(&network->lock);
}
