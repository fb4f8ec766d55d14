#include "algos/relay/relay.h"

#include <string.h>

enum { LONG_BLOCKS_AT_ONCE = 32 };

/* A message starts with the length of its records. */
enum { LENGTH_BYTES = sizeof(uint64_t) };

struct header {
    uint64_t source : 24, destination : 24, bytes : 16;
};

_Static_assert(sizeof(struct header) == RELAY_HEADER_BYTES, "costs count on it");

size_t relay_eager_bytes(size_t eager_bytes, size_t records, size_t limit_bytes, size_t ranks)
{
    const size_t record_bytes = limit_bytes / records;
    return record_bytes <= RELAY_HEADER_BYTES || ranks > RELAY_RANK_LIMIT
               ? 0
               : least_of(eager_bytes, record_bytes - RELAY_HEADER_BYTES);
}

struct relay relay_of(struct schedule *schedule, const struct problem *problem, bool by_nodes)
{
    const struct placement *placement = problem->placement;
    struct relay relay = {schedule, problem, .by_nodes = by_nodes,
                          .groups = by_nodes ? placement->nodes : problem->ranks,
                          .most_members = by_nodes ? placement->most_ppn : 1};
    relay.group = relay_group_of(&relay, problem->rank);
    relay.members = by_nodes ? placement_node_size(placement, relay.group) : 1;
    relay.member = relay_member_of(&relay, problem->rank);
    return relay;
}

static size_t record_room_bytes(const struct relay *relay, size_t records)
{
    return records * (RELAY_HEADER_BYTES + relay->eager_bytes);
}

/* NULL unless the steps are being carried out. */
static char *memory_of(const struct relay *relay, struct span span)
{
    return relay->schedule->scratch ? relay->schedule->scratch + span.offset : NULL;
}

void relay_reserve(struct relay *relay, size_t eager_bytes, size_t most_records)
{
    relay->eager_bytes = eager_bytes;
    relay->arrived = schedule_scratch(relay->schedule, piece_count((size_t)relay->problem->ranks, 8));
    relay->held = schedule_scratch(relay->schedule, eager_bytes ? record_room_bytes(relay, most_records) : 0);
    char *arrived = memory_of(relay, relay->arrived);
    if (arrived)
        memset(arrived, 0, relay->arrived.bytes);
}

/* A buffer without a table is one block, for or from the root. So is a varying one on the other ranks, where
 * it is unbounded. */
static struct span block_for(const struct problem *problem, const struct buffer *buffer, int peer)
{
    if (buffer->blocks)
        return buffer_block(buffer, peer);
    return peer == problem->root && buffer->whole.bytes != SIZE_MAX ? buffer->whole : (struct span){0};
}

void relay_load(struct relay *relay, int destination)
{
    const struct problem *problem = relay->problem;
    const struct span block = block_for(problem, &problem->input, destination);
    char *held = memory_of(relay, relay->held);
    if (!held || !block.bytes || block.bytes > relay->eager_bytes || destination == problem->rank)
        return;
    const struct header header = {(uint64_t)problem->rank, (uint64_t)destination, block.bytes};
    memcpy(held + relay->held_bytes, &header, sizeof header);
    schedule_copy(relay->schedule, span_slice(relay->held, relay->held_bytes + sizeof header, block.bytes),
                  block);
    relay->held_bytes += sizeof header + block.bytes;
}

static struct header header_at(const char *record)
{
    struct header header;
    memcpy(&header, record, sizeof header);
    return header;
}

static uint64_t *length_of(const struct relay *relay, struct span message)
{
    return (uint64_t *)memory_of(relay, message);
}

/* Moves each record to its message, and closes the gaps between those that stay. */
static void sort_out(struct relay *relay, const struct hop *hop, const struct buffer *outgoing)
{
    char *held = memory_of(relay, relay->held);
    size_t kept_bytes = 0;
    for (int index = 0; index < hop->sends; index++)
        *length_of(relay, buffer_block(outgoing, index)) = 0;
    for (size_t offset = 0, bytes; offset < relay->held_bytes; offset += bytes) {
        const struct header header = header_at(held + offset);
        const int index = hop->route(relay, hop, header.destination);
        bytes = sizeof header + header.bytes;
        if (index == RELAY_KEEP) {
            memmove(held + kept_bytes, held + offset, bytes);
            kept_bytes += bytes;
        } else {
            uint64_t *length = length_of(relay, buffer_block(outgoing, index));
            memcpy((char *)(length + 1) + *length, held + offset, bytes);
            *length += bytes;
        }
    }
    relay->held_bytes = kept_bytes;
}

static struct buffer reserve_messages(const struct relay *relay, const struct hop *hop, int count)
{
    const size_t bytes =
        (1 + piece_count(record_room_bytes(relay, hop->most_records), LENGTH_BYTES)) * LENGTH_BYTES;
    return buffer_of(schedule_scratch(relay->schedule, (size_t)count * bytes), bytes);
}

void relay_hop(struct relay *relay, const struct hop *hop)
{
    struct schedule *schedule = relay->schedule;
    if (!relay->eager_bytes)
        return;
    const size_t taken_bytes = schedule->scratch_bytes;
    const struct buffer outgoing = reserve_messages(relay, hop, hop->sends),
                        incoming = reserve_messages(relay, hop, hop->receives);
    for (int index = 0; index < hop->receives; index++)
        schedule_receive(schedule, hop->peer(relay, hop, index, false), buffer_block(&incoming, index));
    if (schedule->scratch && hop->sends)
        sort_out(relay, hop, &outgoing);
    for (int index = 0; index < hop->sends; index++) {
        const struct span message = buffer_block(&outgoing, index);
        schedule_send(
            schedule, hop->peer(relay, hop, index, true),
            span_slice(message, 0, schedule->scratch ? LENGTH_BYTES + *length_of(relay, message) : SIZE_MAX));
    }
    schedule_wait(schedule);
    for (int index = 0; schedule->scratch && index < hop->receives; index++) {
        const uint64_t *length = length_of(relay, buffer_block(&incoming, index));
        memcpy(memory_of(relay, relay->held) + relay->held_bytes, length + 1, *length);
        relay->held_bytes += *length;
    }
    schedule->scratch_bytes = taken_bytes;
}

/* MPI wants equal lengths, but libraries accept room to spare, and programs rely on that. */
void relay_deliver(struct relay *relay)
{
    struct schedule *schedule = relay->schedule;
    for (size_t offset = 0; schedule->scratch && offset < relay->held_bytes;) {
        const struct header header = header_at(memory_of(relay, relay->held) + offset);
        const struct span room = block_for(relay->problem, &relay->problem->output, header.source);
        ((uint8_t *)memory_of(relay, relay->arrived))[header.source / 8] |= 1U << header.source % 8;
        schedule->truncated |= header.bytes > room.bytes;
        if (header.bytes <= room.bytes)
            schedule_copy(schedule, span_slice(room, 0, header.bytes),
                          span_slice(relay->held, offset + sizeof header, header.bytes));
        offset += sizeof header + header.bytes;
    }
    relay->held_bytes = 0;
}

/* As in patterns/exchange.h, both ends of a block take it in the same step. */
static void move_long_blocks(const struct relay *relay, int to, int from)
{
    const struct problem *problem = relay->problem;
    const struct span nothing = {0}, outgoing = block_for(problem, &problem->input, to),
                      incoming = block_for(problem, &problem->output, from);
    const uint8_t *arrived = (const uint8_t *)memory_of(relay, relay->arrived);
    const bool sends = outgoing.bytes > relay->eager_bytes;
    const bool receives = arrived ? incoming.bytes && !(arrived[from / 8] >> from % 8 & 1)
                                  : incoming.bytes > relay->eager_bytes;
    if (!sends && !receives)
        return;
    schedule_receive(relay->schedule, from, receives ? incoming : nothing);
    schedule_send(relay->schedule, to, sends ? outgoing : nothing);
    schedule_wait_leaving(relay->schedule, (size_t)2 * (LONG_BLOCKS_AT_ONCE - 1));
}

void relay_finish(struct relay *relay)
{
    const struct problem *problem = relay->problem;
    const int rank = problem->rank, ranks = problem->ranks;
    if (!problem->input.blocks && !problem->output.blocks) {
        move_long_blocks(relay, problem->root, problem->root);
    } else {
        for (int step = 1; step < ranks; step++)
            move_long_blocks(relay, wrap(rank + step, ranks), wrap(rank - step, ranks));
        schedule_copy(relay->schedule, block_for(problem, &problem->output, rank),
                      block_for(problem, &problem->input, rank));
    }
    schedule_wait(relay->schedule);
}

struct cost relay_direct_cost(const struct scale *scale, cost_function *direct)
{
    struct scale windowed = *scale;
    windowed.window = LONG_BLOCKS_AT_ONCE;
    return direct(&windowed);
}
