/* Alltoallv in shared memory, and gatherv and scatterv as the cases of it in which most blocks are empty.
 *
 * Ranks share no byte count, so each first sends every peer a descriptor. It holds a short block itself,
 * announces a block of up to `eager` bytes whose first chunk is already in the bulk ring, or gives the
 * address of a longer one to fetch by single copy. It also says how many rounds its writer needs, so that all
 * ranks go through the same number. Short blocks cost one hand-over. */
#include "algos/alltoallv/letters.h"
#include "algos/shm/entry.h"

enum {
    DESCRIPTOR_BYTES = 10 * SHM_LINE_PAYLOAD_BYTES,
    SHORTEST_STREAMED_BYTES = 8 << 10,
    SHORTEST_BYPASSING_BYTES = 4 << 20, /* of a block times the ranks: an output that outgrows the cache */
};

struct header {
    uint64_t bytes : 63, by_cma : 1;
    uint64_t longest_chunked_bytes : 63, any_cma : 1; /* over all of the writer's blocks */
};

struct descriptor {
    struct header header;
    char content[DESCRIPTOR_BYTES - sizeof(struct header)];
};

struct exchange {
    struct shm *shm;
    const struct call *call;
    size_t short_bytes, eager_bytes, chunk_bytes, stream_from_bytes, bypass_from_bytes;
    struct header all;      /* what the descriptors so far say together */
    size_t *expected_bytes; /* from each peer, in chunks; NULL until there are any */
    bool failed, truncated;
};

/* A buffer without blocks is one block, for or from the root. */
static inline struct block block_for(const struct call *call, const char *buffer, const struct block *blocks,
                                     int peer)
{
    return blocks ? blocks[peer] : (struct block){0, buffer && peer == call->root ? call->bytes : 0};
}

static inline struct block outgoing(const struct exchange *exchange, int peer)
{
    return block_for(exchange->call, exchange->call->input, exchange->call->input_blocks, peer);
}

static inline struct block incoming(const struct exchange *exchange, int peer)
{
    return block_for(exchange->call, exchange->call->output, exchange->call->output_blocks, peer);
}

static inline bool is_chunked(const struct exchange *exchange, size_t bytes)
{
    return bytes > exchange->short_bytes && bytes <= exchange->eager_bytes;
}

static inline size_t descriptor_bytes(const struct exchange *exchange, size_t bytes)
{
    return sizeof(struct header) + (bytes <= exchange->short_bytes ? bytes : sizeof(char *));
}

/* Returns the chunk's offset in the arena. */
static inline size_t write_chunk(const struct exchange *exchange, const struct shm_round *round,
                                 struct block block, size_t offset)
{
    return bulk_fill(round, exchange->call->input + block.offset + offset,
                     least_of(block.bytes - offset, exchange->chunk_bytes),
                     block.bytes >= exchange->stream_from_bytes);
}

/* Copies `bytes` of a block to the output. */
static inline void deliver(const struct exchange *exchange, size_t block_bytes, char *target,
                           const char *source, size_t bytes)
{
    shm_copy(exchange->shm, target, source, bytes, block_bytes >= exchange->bypass_from_bytes);
}

static inline void send_descriptors(struct exchange *exchange, const struct shm_round *round)
{
    const struct shm *shm = exchange->shm;
    for (int distance = 1; distance < shm->ranks; distance++) {
        const size_t bytes = outgoing(exchange, shm_ahead(shm, distance)).bytes;
        if (bytes > exchange->eager_bytes)
            exchange->all.any_cma = true;
        else if (bytes > exchange->all.longest_chunked_bytes)
            exchange->all.longest_chunked_bytes = bytes;
    }
    struct descriptor descriptor;
    descriptor.header = exchange->all;
    for (int distance = 1; distance < shm->ranks; distance++) {
        const struct block block = outgoing(exchange, shm_ahead(shm, distance));
        const char *source = block.bytes ? exchange->call->input + block.offset : NULL;
        descriptor.header.bytes = block.bytes;
        descriptor.header.by_cma = block.bytes > exchange->eager_bytes;
        if (block.bytes <= exchange->short_bytes)
            shm_copy(shm, descriptor.content, source, block.bytes, false);
        else
            memcpy(
                descriptor.content,
                &(size_t){descriptor.header.by_cma ? (size_t)source : write_chunk(exchange, round, block, 0)},
                sizeof(size_t));
        lines_put(round, distance - 1, (const char *)&descriptor, descriptor_bytes(exchange, block.bytes));
    }
}

/* A buffer with gaps is filled through the workspace. */
static bool fetch(const struct shm *shm, int peer, const char *source, char *target, size_t bytes)
{
    if (!view_is_virtual(target))
        return cma_read_address(shm, peer, source, target, bytes);
    char *packed = workspace_get()->work + ARENA_RANK_LIMIT * sizeof(size_t);
    const size_t chunk_bytes = bulk_part_limit(shm, false);
    for (size_t done = 0; done < bytes; done += chunk_bytes) {
        if (!cma_read_address(shm, peer, source + done, packed, least_of(bytes - done, chunk_bytes)))
            return false;
        view_copy(shm->views, target + done, packed, least_of(bytes - done, chunk_bytes));
    }
    return true;
}

static inline void expect_chunks(struct exchange *exchange, int peer, size_t bytes)
{
    if (!exchange->expected_bytes)
        exchange->expected_bytes =
            memset(workspace_get()->work, 0, (size_t)exchange->shm->ranks * sizeof(size_t));
    exchange->expected_bytes[peer] = bytes;
}

static inline void receive_descriptor(struct exchange *exchange, const struct shm_round *round, int distance)
{
    const int peer = shm_behind(exchange->shm, distance);
    const struct block block = incoming(exchange, peer);
    struct descriptor room;
    struct header header;
    line_get(round, peer, distance - 1, (char *)&header, sizeof header);
    exchange->all.any_cma |= header.any_cma;
    if (header.longest_chunked_bytes > exchange->all.longest_chunked_bytes)
        exchange->all.longest_chunked_bytes = header.longest_chunked_bytes;
    wait_check_block(exchange->shm, peer, header.bytes, block.bytes);
    /* MPI wants equal lengths, but libraries accept room to spare, and programs rely on that. */
    exchange->truncated |= header.bytes > block.bytes;
    if (header.bytes == 0 || header.bytes > block.bytes)
        return;
    char *target = exchange->call->output + block.offset;
    const char *content =
        inline_view(round, peer, distance - 1, (char *)&room, descriptor_bytes(exchange, header.bytes)) +
        sizeof header;
    if (header.bytes <= exchange->short_bytes) {
        shm_copy(exchange->shm, target, content, header.bytes, false);
        return;
    }
    size_t place;
    memcpy(&place, content, sizeof place);
    if (header.by_cma) {
        exchange->failed |= !fetch(exchange->shm, peer, (const char *)place, target, header.bytes);
        return;
    }
    atomic_store_explicit(exchange->shm->activity, round->sequence, memory_order_relaxed);
    deliver(exchange, header.bytes, target, exchange->shm->segments + place,
            least_of(header.bytes, exchange->chunk_bytes));
    if (header.bytes > exchange->chunk_bytes)
        expect_chunks(exchange, peer, header.bytes);
}

static void exchange_later_chunks(const struct exchange *exchange)
{
    struct shm *shm = exchange->shm;
    const size_t chunk_bytes = exchange->chunk_bytes;
    for (size_t offset = chunk_bytes; offset < exchange->all.longest_chunked_bytes; offset += chunk_bytes) {
        struct shm_round round;
        round_open(&round, shm, shm->ranks - 1, 1);
        for (int distance = 1; distance < shm->ranks; distance++) {
            const struct block block = outgoing(exchange, shm_ahead(shm, distance));
            if (is_chunked(exchange, block.bytes) && offset < block.bytes)
                bulk_publish(&round, distance - 1, write_chunk(exchange, &round, block, offset));
        }
        for (int distance = 1; exchange->expected_bytes && distance < shm->ranks; distance++) {
            const int peer = shm_behind(shm, distance);
            const size_t bytes = piece_bytes(exchange->expected_bytes[peer], offset, chunk_bytes);
            if (bytes)
                deliver(exchange, exchange->expected_bytes[peer],
                        exchange->call->output + incoming(exchange, peer).offset + offset,
                        bulk_view(&round, peer, distance - 1, NULL, bytes), bytes);
        }
        round_close(&round);
    }
}

static inline void exchange_blocks(struct exchange *exchange)
{
    struct shm *shm = exchange->shm;
    struct shm_round round;
    round_open(&round, shm, shm->ranks - 1, inline_lines(descriptor_bytes(exchange, exchange->short_bytes)));
    send_descriptors(exchange, &round);
    const struct block from = outgoing(exchange, shm->rank), to = incoming(exchange, shm->rank);
    exchange->truncated = from.bytes > to.bytes;
    if (from.bytes && !exchange->truncated)
        deliver(exchange, from.bytes, exchange->call->output + to.offset, exchange->call->input + from.offset,
                from.bytes);
    for (int distance = 1; distance < shm->ranks; distance++) {
        receive_descriptor(exchange, &round, distance);
    }
    round_close(&round);
    exchange_later_chunks(exchange);
}

SHM_RUN void exchange_until_done(struct shm *shm, const struct call *call,
                                 const struct parameters *parameters, size_t stream_from_bytes,
                                 size_t bypass_from_bytes)
{
    for (;;) {
        struct exchange exchange = {
            .shm = shm,
            .call = call,
            .short_bytes = least_of(DESCRIPTOR_BYTES, shm->inline_part_bytes) - sizeof(struct header),
            .eager_bytes = shm->single_copy && !view_is_virtual(call->input)
                               ? parameters->value[PARAMETER_EAGER]
                               : SIZE_MAX,
            .chunk_bytes = medium_chunk_bytes(&bulk_medium, shm, true, parameters),
            .stream_from_bytes = stream_from_bytes,
            .bypass_from_bytes = bypass_from_bytes,
        };
        exchange_blocks(&exchange);
        shm->outcome = exchange.truncated ? SHM_TRUNCATED : SHM_DONE;
        if (!exchange.all.any_cma || cma_conclude(shm, exchange.failed ? CMA_FAILED : 0))
            return;
    }
}

static void run(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    exchange_until_done(shm, call, parameters, SIZE_MAX, SIZE_MAX);
}

void letters_run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    exchange_until_done(shm, call, parameters, SHORTEST_STREAMED_BYTES, SIZE_MAX);
}

static void run_bypass(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    exchange_until_done(shm, call, parameters, SHORTEST_STREAMED_BYTES,
                        SHORTEST_BYPASSING_BYTES / (unsigned)shm->ranks);
}

// clang-format off
#define LIMITS .needs = SHM_NEEDS, .parameters = { \
    [PARAMETER_CHUNK] = {SHM_LINE_BYTES, SHM_CHUNK_BYTES, 32 << 10, {8 << 10, 32 << 10, 128 << 10}}, \
    [PARAMETER_EAGER] = {1 << 10, 1 << 30, 256 << 10, {32 << 10, 256 << 10, 1 << 30}}}
// clang-format on
#define LETTERS "shm_letters", LIMITS, .has_adaptive_twin = true, .run = run
#define STREAMED "shm_letters_streamed", LIMITS, .run = letters_run_streamed

const struct algorithm alltoallv_shm_letters = {COLLECTIVE_ALLTOALLV, LETTERS};
const struct algorithm alltoallv_shm_letters_streamed = {COLLECTIVE_ALLTOALLV, STREAMED};
const struct algorithm alltoallv_shm_letters_bypass = {COLLECTIVE_ALLTOALLV, "shm_letters_bypass", LIMITS,
                                                       .run = run_bypass};
const struct algorithm gatherv_shm_letters = {COLLECTIVE_GATHERV, LETTERS};
const struct algorithm gatherv_shm_letters_streamed = {COLLECTIVE_GATHERV, STREAMED};
const struct algorithm scatterv_shm_letters = {COLLECTIVE_SCATTERV, LETTERS};
const struct algorithm scatterv_shm_letters_streamed = {COLLECTIVE_SCATTERV, STREAMED};
const struct algorithm alltoallw_shm_letters = {COLLECTIVE_ALLTOALLW, LETTERS};
const struct algorithm alltoallw_shm_letters_streamed = {COLLECTIVE_ALLTOALLW, STREAMED};
