#include "algos/post/stages.h"
#include "algos/shm/copy.h"
#include "algos/shm/pool.h"
#include "base/extremes.h"

enum {
    PART_ALIGNMENT_BYTES = 16,
    SHORTEST_STREAMED_BYTES = 16 << 10,
    SAMPLED_EVERY_BYTES = 256 << 10,
};

/* Which of the post's readers a record is for. */
enum { EVERY_READER = -1 };

struct writer {
    const struct post *post;
    int reader;                /* or EVERY_READER */
    struct mailbox_slot *slot; /* NULL for a record that goes by messages */
    bool streams;
};

/* All readers then get the same part. */
static bool is_shared(const struct post *post)
{
    return collective_traits[post->call->collective].input <= BUFFER_ONE;
}

/* Parts are written from this rank's right-hand neighbour on, so that no reader is always last. */
static int index_of_turn(const struct post *post, int turn)
{
    const int index = post->readers.edges ? turn : turn + post->mailbox->channel->rank + 1;
    return is_shared(post) ? 0 : index < post->readers.count ? index : index - post->readers.count;
}

/* Returns the record's length, and fills in its list of parts unless `record` is NULL. */
static size_t lay_out(const struct writer *writer, struct record *record)
{
    const struct post *post = writer->post;
    const int count = is_shared(post) ? 1 : post->readers.count;
    size_t end = sizeof *record + (size_t)count * sizeof *record->parts;
    for (int turn = 0; turn < count; turn++) {
        const int index = index_of_turn(post, turn);
        const struct edge edge =
            is_shared(post) ? (struct edge){.peer = RECORD_ANY_READER} : peers_at(post->readers, index);
        const bool is_left_out =
            !is_shared(post) &&
            (post_skips(post, edge) || (writer->reader != EVERY_READER && edge.peer != writer->reader));
        const size_t bytes = is_left_out ? 0 : post_block(&post->call->input, edge.block).bytes;
        const size_t alignment = bytes < 4 * SHM_LINE_BYTES ? PART_ALIGNMENT_BYTES : SHM_LINE_BYTES;
        const bool is_long = bytes > post->long_bytes;
        if (bytes && !is_long)
            end = (end + alignment - 1) & -alignment;
        if (record)
            record->parts[index] =
                (struct record_part){edge.peer, (uint32_t)end, is_long ? RECORD_BY_MESSAGE : (uint32_t)bytes};
        end += is_long ? 0 : bytes;
    }
    if (record)
        record->count = (uint32_t)count;
    return end;
}

static void show(const struct writer *writer, size_t ready_bytes)
{
    if (!writer->slot)
        return;
    atomic_store_explicit(&writer->slot->ready_bytes, (uint32_t)ready_bytes, memory_order_release);
    atomic_store_explicit(&writer->slot->sequence, writer->post->sequence, memory_order_release);
}

static void copy_in(const struct writer *writer, char *target, const char *source, size_t bytes)
{
    const bool streams = writer->streams && bytes >= SHORTEST_STREAMED_BYTES / 2;
    if (view_is_virtual(source))
        (streams ? view_copy_streaming : view_copy)(&writer->post->call->views, target, source, bytes);
    else if (streams)
        copy_streaming(target, source, bytes);
    else
        copy_bytes(target, source, bytes);
}

/* A reader that is already waiting copies each chunk out while the next is copied in. */
static void write_record(const struct writer *writer, struct record *record)
{
    const struct post *post = writer->post;
    const size_t record_bytes = lay_out(writer, record);
    size_t shown_bytes = 0;
    for (int turn = 0; turn < (int)record->count; turn++) {
        const int index = index_of_turn(post, turn);
        const struct record_part part = record->parts[index];
        const size_t start =
            post_block(&post->call->input, is_shared(post) ? 0 : peers_at(post->readers, index).block).offset;
        for (size_t done = 0; part.bytes != RECORD_BY_MESSAGE && done < part.bytes;
             done += post->chunk_bytes) {
            if (part.offset + done - shown_bytes >= post->chunk_bytes)
                show(writer, shown_bytes = part.offset + done);
            copy_in(writer, (char *)record + part.offset + done, post->call->input.base + start + done,
                    least_of(part.bytes - done, post->chunk_bytes));
        }
    }
    show(writer, record_bytes);
}

static struct record *write_copy(const struct post *post, int reader)
{
    const struct writer writer = {post, .reader = reader};
    struct record *record = overflow_create(post->sequence, lay_out(&writer, NULL));
    if (!record)
        post_stop_for_memory(post);
    write_record(&writer, record);
    return record;
}

static bool is_awaited(const struct post *post, struct edge edge)
{
    return edge.occurrence == 0 && !post_skips(post, edge) &&
           post_pair_meets(post, post_block(&post->call->input, edge.block).bytes);
}

static void overflow(struct post *post)
{
    const struct shm *channel = post->mailbox->channel;
    struct record *shared = is_shared(post) ? write_copy(post, EVERY_READER) : NULL;
    for (int index = 0; index < post->readers.count; index++) {
        const int peer = peers_at(post->readers, index).peer;
        if (!is_awaited(post, peers_at(post->readers, index)))
            continue;
        struct record *record = shared ? shared : write_copy(post, peer);
        if (!overflow_send(post->network, channel->members.in_arena[peer], record))
            post_stop_for_memory(post);
        if (!shared)
            overflow_release(post->network, record);
    }
    if (shared)
        overflow_release(post->network, shared);
    atomic_store_explicit(&channel->addresses[channel->rank].last_overflow, post->serial + 1,
                          memory_order_release);
    post->paced_by = post->serial + 1;
    post->has_sent_copies = true;
    overflow_reap(post->network);
}

static bool readers_are_far(const struct post *post, size_t bytes)
{
    struct mailbox *mailbox = post->mailbox;
    struct shm *channel = mailbox->channel;
    if ((mailbox->unsampled_bytes += bytes) >= SAMPLED_EVERY_BYTES) {
        const int reader = post->readers.edges || post->readers.count < channel->ranks
                               ? peers_at(post->readers, post->readers.count - 1).peer
                               : shm_ahead(channel, channel->ranks / 2);
        const struct arena_head *head = shm_head(channel, reader);
        if (reader != channel->rank)
            distance_sample(&channel->distance, &head->activity, &head->idle);
        mailbox->unsampled_bytes = 0;
    }
    return distance_is_far(&channel->distance);
}

/* A rank that only writes could otherwise run ahead until all its records overflow. */
static void set_pace(struct post *post, size_t bytes)
{
    struct mailbox *mailbox = post->mailbox;
    const size_t room_bytes = pool_limit_bytes(&mailbox->channel->arena->plan);
    const size_t lead =
        bytes * (MAILBOX_SLOTS / 2) <= room_bytes ? MAILBOX_SLOTS / 2 : most_of(room_bytes / bytes, 1);
    const struct mailbox_use *earlier = &mailbox->uses[(post->serial - lead) % MAILBOX_SLOTS];
    if (!mailbox_is_read(mailbox, earlier->serial, earlier->readers))
        post->paced_by = earlier->serial + 1;
}

__attribute__((flatten)) void post_publish(struct post *post, bool streams)
{
    struct mailbox *mailbox = post->mailbox;
    const struct arena *arena = mailbox->channel->arena;
    struct writer writer = {post, EVERY_READER,
                            .slot = mailbox_take_slot(mailbox, post->serial, post->readers)};
    const size_t bytes = lay_out(&writer, NULL);
    const bool is_in_slot = bytes <= sizeof writer.slot->record;
    char *room = !writer.slot ? NULL
                 : is_in_slot ? writer.slot->record
                              : pool_take(mailbox, post->serial, post->readers, bytes);
    if (!room) {
        overflow(post);
        return;
    }
    writer.slot->line =
        is_in_slot ? 0 : (uint32_t)((size_t)(room - arena_segment(arena, arena->rank)) / SHM_LINE_BYTES);
    writer.streams = streams && bytes >= SHORTEST_STREAMED_BYTES && readers_are_far(post, bytes);
    write_record(&writer, (struct record *)room);
    if (is_in_slot) {
        post->slot_bytes = offsetof(struct mailbox_slot, record) + bytes;
        mailbox_claim_next_slot(mailbox, post->serial, bytes);
    }
    set_pace(post, bytes);
}
