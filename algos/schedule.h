/* How a message-passing algorithm is written: as a pure generator of one rank's steps. No MPI and no pointers
 * to data, so the executor, the verifier and the link-load model can all take the same steps.
 *
 * Sends and receives only start a message. Messages between two ranks match in order, and a send may not
 * finish before its receive has started. Steps are taken as they come and are never stored. */
#pragma once

#include "algos/algorithm.h"
#include "algos/cost/cost.h"
#include "algos/placement.h"
#include "base/extremes.h"

enum area { AREA_INPUT, AREA_OUTPUT, AREA_SCRATCH, AREA_COUNT };

struct span {
    enum area area;
    size_t offset, bytes;
};

/* A span, divided into one block for each rank where the collective has such blocks. */
struct buffer {
    struct span whole;          /* of unbounded length when `blocks` is given */
    size_t block_bytes;         /* equal blocks, of which the last ones are cut off at the end of `whole` */
    const struct block *blocks; /* or a table of them */
    /* With this, either kind is lined up by position and packed, and block i is those of node i together. */
    const struct placement *by_node;
};

/* One node's part of an exchange among nodes: for each step, where it sends and whence it receives, or -1. */
struct peer_schedule {
    int step_count;
    int *destinations, *sources;
};

struct problem {
    int rank, ranks, root;
    struct buffer input, output; /* they may overlap as call.h says */
    size_t element_bytes;        /* spans are cut only at multiples of this */
    struct parameters parameters;
    size_t scratch_limit_bytes; /* for algorithms that can work in pieces */
    const struct placement *placement;
    const struct peer_schedule *peer_schedule; /* only for algorithms with NEED_TOPOLOGY */
};

enum step_kind { STEP_SEND, STEP_RECEIVE, STEP_WAIT, STEP_COPY, STEP_REDUCE, STEP_NODE };

struct step {
    enum step_kind kind;
    enum collective collective; /* of a node phase */
    int peer;                   /* a message's other end, or the local index of a node phase's root */
    size_t ticket;              /* a message's serial number; a wait finishes all those below its own */
    struct span target;         /* what is written */
    struct span source, second; /* what is read; a reduction is `source op second` */
};

/* The size of a node phase, as table/collective.h defines it. */
static inline size_t step_block_bytes(const struct step *step)
{
    return collective_traits[step->collective].output_at_root_only ? step->source.bytes : step->target.bytes;
}

/* `count` copies, each of which lies a stride beyond the one before. */
struct strided_copy {
    struct span target, source;
    size_t count;
    ptrdiff_t target_stride, source_stride;
};

/* Whoever takes steps embeds this, zeroed but for the functions. Each may be NULL. */
struct schedule {
    void (*take)(struct schedule *schedule, const struct step *step);
    void (*take_strided)(struct schedule *schedule,
                         const struct strided_copy *copy); /* else `take` gets each copy */
    void (*need_scratch)(struct schedule *schedule);       /* called once, before scratch is first used */
    bool (*take_native)(struct schedule *schedule, struct span target, struct span source);
    size_t tickets, scratch_bytes, peak_scratch_bytes;
    const struct placement *among_leaders_of; /* when set, peers are its nodes */
    int leader_index;

    /* For algorithms with TRAIT_RELAYS. The scratch is NULL where steps are not carried out, or have failed.
     */
    char *scratch;
    bool truncated; /* a block was longer than the room for it */
};

typedef void generator(struct schedule *schedule, const struct problem *problem);
typedef struct cost cost_function(const struct scale *scale);

/* The problem that `call` poses to one rank. Only the call's sizes are read, never its pointers to data. */
struct problem problem_of_call(const struct method *method, const struct call *call,
                               const struct placement *placement, int rank);

/* The same problem with the nodes as its ranks. */
struct problem problem_of_leaders(const struct problem *problem);

/* The scratch that the problem's rank takes. */
size_t schedule_measure_scratch(generator *generate, const struct problem *problem);

/* An empty span is not sent, but counts as a message for schedule_wait_leaving. */
void schedule_send(struct schedule *schedule, int peer, struct span source);
void schedule_receive(struct schedule *schedule, int peer, struct span target);

/* Messages without data, for barriers. */
void schedule_signal(struct schedule *schedule, int peer);
void schedule_expect_signal(struct schedule *schedule, int peer);

/* Finishes all messages but the `latest` that were started last. */
void schedule_wait_leaving(struct schedule *schedule, size_t latest);
void schedule_wait(struct schedule *schedule);

/* A send and a receive, and then a wait for everything. */
void schedule_exchange(struct schedule *schedule, int to, struct span source, int from, struct span target);

/* A copy onto itself is skipped. A reduction's target may be one of its operands. */
void schedule_copy(struct schedule *schedule, struct span target, struct span source);
void schedule_reduce(struct schedule *schedule, struct span target, struct span left, struct span right);

/* A large job has millions of blocks, so generators do not copy them one by one. */
void schedule_copy_strided(struct schedule *schedule, const struct strided_copy *copy);

/* Adds a copy to `pending`, which starts zeroed, or emits that and starts anew. The copies must not depend on
 * each other. Emit the rest with schedule_copy_strided. */
void schedule_join_copy(struct schedule *schedule, struct strided_copy *pending, struct span target,
                        struct span source);

/* A `take_strided` for whoever has no interest in copies. */
void schedule_ignore_strided(struct schedule *schedule, const struct strided_copy *copy);

/* A barrier, bcast, reduce, gather or scatter through shared memory, which all ranks of the node must call.
 * `root` is a local index. Spans that the collective does not use on this rank are ignored, and a bcast uses
 * `target` alone. Messages stay in flight meanwhile. */
void schedule_node_phase(struct schedule *schedule, enum collective collective, int root, struct span target,
                         struct span source);

/* In a leader phase of the nodes' first ranks: makes the same collective among them with the MPI's own
 * algorithm. Returns false on all of them if that is not available, and they must then use messages. It never
 * is without TRAIT_NATIVE_PHASE. */
static inline bool schedule_native_phase(struct schedule *schedule, struct span target, struct span source)
{
    return schedule->take_native && schedule->take_native(schedule, target, source);
}

struct span schedule_scratch(struct schedule *schedule, size_t bytes);

/* Runs another generator as one phase, and takes its scratch back afterwards. */
void schedule_phase(struct schedule *schedule, generator *generate, const struct problem *problem);

/* Likewise with problem_of_leaders, where each node's rank of that local index (see placement_member) stands
 * for the node. */
void schedule_leader_phase(struct schedule *schedule, generator *generate, const struct problem *problem,
                           int local_index);

/* The part of `span` within that range, which may be empty. */
static inline struct span span_slice(struct span span, size_t offset, size_t bytes)
{
    offset = least_of(offset, span.bytes);
    return (struct span){span.area, span.offset + offset, least_of(bytes, span.bytes - offset)};
}

/* Piece `index` of those that `span` is cut into. Empty past the end, and so for an index "below zero". */
static inline struct span span_piece(struct span span, size_t piece_bytes, size_t index)
{
    size_t offset;
    return span_slice(span, __builtin_mul_overflow(piece_bytes, index, &offset) ? SIZE_MAX : offset,
                      piece_bytes);
}

static inline struct buffer buffer_of(struct span whole, size_t block_bytes)
{
    return (struct buffer){.whole = whole, .block_bytes = block_bytes};
}

/* `count` blocks from `first` on. Those of a table are taken to be packed in order, as reduce_scatter's are.
 */
struct span buffer_range(const struct buffer *buffer, int first, int count);
struct span buffer_block(const struct buffer *buffer, int rank);

/* `whole` cut between elements into `count` blocks that are equal but for the last ones. */
static inline struct buffer buffer_split(struct span whole, size_t element_bytes, int count)
{
    return buffer_of(whole, piece_count(whole.bytes, element_bytes * (size_t)count) * element_bytes);
}

/* The chunk parameter in whole elements; unbounded for an algorithm without one. */
static inline size_t problem_chunk_bytes(const struct problem *problem)
{
    const size_t chunk = problem->parameters.value[PARAMETER_CHUNK];
    return chunk ? whole_elements(chunk, problem->element_bytes) : SIZE_MAX;
}

static inline size_t problem_window(const struct problem *problem)
{
    return most_of(problem->parameters.value[PARAMETER_WINDOW], 1);
}

static inline int problem_radix(const struct problem *problem)
{
    return (int)problem->parameters.value[PARAMETER_RADIX];
}

static inline int problem_leaders(const struct problem *problem)
{
    return (int)problem->parameters.value[PARAMETER_LEADERS];
}

/* `index` modulo `count`, for an index from -count to 2 * count - 1. */
static inline int wrap(int index, int count)
{
    return index < 0 ? index + count : index >= count ? index - count : index;
}

/* For registry entries: a parameter's preset, and then the values that the tuner tries. */
enum { KIB = 1 << 10, MIB = 1 << 20, RADIX_LIMIT = 32, LEADER_LIMIT = 64 };
#define CHUNK(preset, ...) [PARAMETER_CHUNK] = {1, 1024 * MIB, preset, {__VA_ARGS__}}
#define WINDOW(preset, ...) [PARAMETER_WINDOW] = {1, 65536, preset, {__VA_ARGS__}}
#define RADIX(preset, ...) [PARAMETER_RADIX] = {2, RADIX_LIMIT, preset, {__VA_ARGS__}}
#define FAN_OUT(preset, ...) [PARAMETER_RADIX] = {1, RADIX_LIMIT, preset, {__VA_ARGS__}}
#define LEADERS(preset, ...) [PARAMETER_LEADERS] = {1, LEADER_LIMIT, preset, {__VA_ARGS__}}
#define PIPELINE CHUNK(32 * KIB, 4 * KIB, 32 * KIB, 256 * KIB), WINDOW(4, 4, 16)
#define NEEDS_HIERARCHY (NEED_SEVERAL_NODES | NEED_SHARED_NODES | NEED_SHARED_MEMORY)
