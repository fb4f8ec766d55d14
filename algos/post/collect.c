#include "algos/post/stages.h"
#include "algos/shm/combiner.h"

enum { PREFETCHED_BYTES = 512 };

/* What a source has published for this rank. */
struct part {
    const char *data;
    size_t bytes, ready_bytes;
};

/* NULL unless it holds the post's record. */
static inline const struct mailbox_slot *find_slot(const struct post *post, int owner)
{
    const struct shm *channel = post->mailbox->channel;
    const uint64_t offset = atomic_load_explicit(&channel->addresses[owner].slots, memory_order_acquire);
    const struct mailbox_slot *slot =
        (const struct mailbox_slot *)(channel->segments + offset) + post->serial % MAILBOX_SLOTS;
    /* The owner's record is likely as long as this rank's, and its lines then arrive with the first. */
    for (size_t line = SHM_LINE_BYTES; line < post->slot_bytes; line += SHM_LINE_BYTES)
        __builtin_prefetch((const char *)slot + line);
    return offset && atomic_load_explicit(&slot->sequence, memory_order_acquire) == post->sequence ? slot
                                                                                                   : NULL;
}

/* A later post may have overflowed just after this one was published, so the slot is read last. */
static bool has_overflowed(const struct post *post, int owner)
{
    return atomic_load_explicit(&post->mailbox->channel->addresses[owner].last_overflow,
                                memory_order_acquire) > post->serial &&
           !find_slot(post, owner);
}

bool post_is_published(const struct post *post, int owner)
{
    return has_overflowed(post, owner) || find_slot(post, owner);
}

static _Noreturn void stop(const struct post *post, int peer, const char *what)
{
    struct error error;
    error_format(&error, "rank %d called %s, but rank %d %s. " WAIT_ADVICE, post->mailbox->channel->rank,
                 collective_name(post->call->collective), peer, what);
    post_stop(post, error.message);
}

static const struct record_part *own_part(const struct post *post, const struct record *record,
                                          struct edge edge)
{
    const int rank = post->mailbox->channel->rank;
    if (record->count && record->parts->reader == RECORD_ANY_READER)
        return record->parts;
    if (!post->sources.edges)
        return &record->parts[rank];
    for (const struct record_part *part = record->parts; part < record->parts + record->count; part++)
        if (part->reader == rank && edge.occurrence-- == 0)
            return part;
    stop(post, edge.peer, "does not list it as a neighbour");
}

static inline bool find_part(struct post *post, struct edge edge, struct part *found)
{
    const struct shm *channel = post->mailbox->channel;
    const struct mailbox_slot *slot = find_slot(post, edge.peer);
    const struct record *record = NULL;
    size_t ready_bytes = SIZE_MAX;
    post->awaited = edge.peer;
    if (slot) {
        ready_bytes = atomic_load_explicit(&slot->ready_bytes, memory_order_acquire);
        record = (const struct record *)(slot->line ? arena_segment(channel->arena,
                                                                    channel->members.in_arena[edge.peer]) +
                                                          (size_t)slot->line * SHM_LINE_BYTES
                                                    : slot->record);
        /* A short record's lines would otherwise be fetched one after another. */
        for (size_t offset = 0; ready_bytes <= PREFETCHED_BYTES && offset < ready_bytes;
             offset += SHM_LINE_BYTES)
            __builtin_prefetch((const char *)record + offset + SHM_LINE_BYTES - 1);
    } else if (has_overflowed(post, edge.peer)) {
        post->has_overflow = true;
        record = overflow_find(post->network, channel, edge.peer, post->sequence);
    }
    if (!record)
        return false;
    const struct record_part part = *own_part(post, record, edge);
    *found = (struct part){(const char *)record + part.offset, part.bytes,
                           piece_bytes(ready_bytes, part.offset, part.bytes)};
    return true;
}

static void copy_out(const struct post *post, char *target, const char *source, size_t bytes)
{
    if (view_is_virtual(target) || view_is_virtual(source))
        view_copy(&post->call->views, target, source, bytes);
    else if (target != source)
        copy_bytes(target, source, bytes);
}

/* For writers, who learn from it how far away their readers are. */
static void show_activity(const struct post *post)
{
    atomic_store_explicit(post->mailbox->channel->activity, post->sequence + post->done_bytes,
                          memory_order_relaxed);
}

static bool receive_block(struct post *post, int index)
{
    const struct post_call *call = post->call;
    const struct edge edge = peers_at(post->sources, index);
    const struct block room = post_block(&call->output, edge.block);
    struct part part;
    if (post_skips(post, edge)) {
        const struct block own = post_block(&call->input, edge.block);
        post->truncated |= own.bytes > room.bytes;
        if (own.bytes && room.bytes)
            copy_out(post, call->output.base + room.offset, call->input.base + own.offset,
                     least_of(own.bytes, room.bytes));
        return true;
    }
    if (!post_pair_meets(post, room.bytes))
        return true;
    if (!find_part(post, edge, &part))
        return false;
    const bool is_long = part.bytes == RECORD_BY_MESSAGE;
    if ((is_long || post->messages) && !post_settle_long_block(post, index, is_long))
        stop(post, edge.peer, "sent it a shorter block than its count says");
    if (is_long)
        return true;
    post->truncated |= part.bytes > room.bytes;
    const size_t ready_bytes = least_of(part.ready_bytes, room.bytes);
    if (ready_bytes > post->done_bytes) {
        copy_out(post, call->output.base + room.offset + post->done_bytes, part.data + post->done_bytes,
                 ready_bytes - post->done_bytes);
        post->done_bytes = ready_bytes;
        show_activity(post);
    }
    return ready_bytes == least_of(part.bytes, room.bytes);
}

/* This rank's own block comes first, while the others are on their way. Then come those that were written
 * first. */
static bool receive_blocks(struct post *post)
{
    const struct shm *channel = post->mailbox->channel;
    const bool has_all = !post->sources.edges && post->sources.count == channel->ranks;
    for (; post->next < post->sources.count; post->next++, post->done_bytes = 0)
        if (!receive_block(post, has_all ? shm_behind(channel, post->next) : post->next))
            return false;
    return true;
}

/* Returns NULL until the source's operand has been published up to `end`. */
static inline const char *find_operand(struct post *post, int index, size_t end)
{
    const struct post_call *call = post->call;
    const struct edge edge = peers_at(post->sources, index);
    struct part part;
    if (post_skips(post, edge))
        return call->input.base + post_block(&call->input, edge.block).offset;
    if (!find_part(post, edge, &part))
        return NULL;
    if (part.bytes != call->output.block_bytes)
        stop(post, edge.peer, "passed another count");
    return part.ready_bytes >= end ? part.data : NULL;
}

static void combine_chunk(struct post *post, size_t offset, size_t bytes)
{
    const struct post_call *call = post->call;
    char *target = call->output.base + offset, *result = view_is_virtual(target) ? combiner_spare() : target;
    if (post->sources.count == 1) {
        copy_out(post, target, find_operand(post, 0, 0) + offset, bytes);
        return;
    }
    struct combiner combiner;
    combiner_start(&combiner, call->reduction, result, bytes, post->sources.count);
    for (int index = 0; index < post->sources.count; index++)
        combiner_add(&combiner, find_operand(post, index, 0) + offset);
    copy_out(post, target, result, bytes);
}

static bool reduce(struct post *post)
{
    const size_t result_bytes = post->sources.count ? post->call->output.block_bytes : 0;
    for (size_t bytes; post->done_bytes < result_bytes; post->done_bytes += bytes, post->next = 0) {
        bytes = result_bytes - post->done_bytes;
        if (bytes > post->chunk_bytes)
            bytes = least_of(bytes, whole_elements(post->chunk_bytes, post->call->reduction->element_bytes));
        for (; post->next < post->sources.count; post->next++)
            if (!find_operand(post, post->next, post->done_bytes + bytes))
                return false;
        combine_chunk(post, post->done_bytes, bytes);
        show_activity(post);
    }
    return true;
}

__attribute__((flatten)) bool post_collect(struct post *post)
{
    return post->call->reduction ? reduce(post) : receive_blocks(post);
}
