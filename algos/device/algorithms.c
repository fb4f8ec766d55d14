/* The algorithms for buffers in GPU memory, which a table's `device:` section names.
 *
 * staged: whole buffers are copied around the host rule's collective. pipelined: that collective runs once
 * per segment, while other segments are copied. direct: a message-passing algorithm, each of whose messages
 * is a pipelined transfer from device to device. */
#include "algos/device/pipeline.h"
#include "algos/registry.h"
#include "algos/schedule.h"

/* With no chunk, the generator leaves the cutting to the transfers. One send and one receive are in flight at
 * a time: together they fill the device's bus. */
static void generate_simply(struct schedule *schedule, const struct problem *problem,
                            const struct algorithm *host)
{
    struct problem simple = *problem;
    simple.parameters = (struct parameters){{[PARAMETER_RADIX] = 2, [PARAMETER_WINDOW] = 1}};
    host->generate(schedule, &simple);
}

// clang-format off
/* These use no scratch, and compute nothing. */
#define DIRECT_GENERATORS(X) \
    X(bcast, knomial) X(allgather, ring) X(allgatherv, ring) X(alltoall, shift) X(alltoallv, shift) \
    X(gather, linear) X(gatherv, linear) X(scatter, linear) X(scatterv, linear)

#define X(lower, name) \
    extern const struct algorithm lower##_##name; \
    static void generate_##lower(struct schedule *schedule, const struct problem *problem) \
    { \
        generate_simply(schedule, problem, &lower##_##name); \
    }
DIRECT_GENERATORS(X)

#define SEGMENTS .needs = NEED_DEVICE_MEMORY | NEED_GPU_ON_EVERY_NODE, .parameters = { \
    [PARAMETER_SEGMENT] = {PIPELINE_ALIGNMENT_BYTES, 64 * MIB, PIPELINE_PRESET_BYTES, \
                           {128 * KIB, 256 * KIB, 512 * KIB, MIB, 2 * MIB, 4 * MIB}}, \
    [PARAMETER_DEPTH] = {1, GPU_DEPTH_CAPACITY, PIPELINE_PRESET_DEPTH, {2, 4, 8}}}

#define STAGED(upper) &(const struct algorithm){COLLECTIVE_##upper, "staged", .needs = NEED_DEVICE_MEMORY}
#define PIPELINED(upper) &(const struct algorithm){COLLECTIVE_##upper, "pipelined", SEGMENTS}
#define DIRECT(upper, lower) &(const struct algorithm){COLLECTIVE_##upper, "direct", SEGMENTS, .generate = generate_##lower}
#define LIST(upper, ...) [COLLECTIVE_##upper] = { \
    (const struct algorithm *const[]){STAGED(upper), __VA_ARGS__}, \
    sizeof((const struct algorithm *[]){STAGED(upper), __VA_ARGS__}) / sizeof(const struct algorithm *)},

const struct registry_list device_algorithms[COLLECTIVE_COUNT] = {
    LIST(BARRIER, )
    LIST(BCAST, PIPELINED(BCAST), DIRECT(BCAST, bcast))
    LIST(REDUCE, PIPELINED(REDUCE))
    LIST(ALLREDUCE, PIPELINED(ALLREDUCE))
    LIST(ALLGATHER, PIPELINED(ALLGATHER), DIRECT(ALLGATHER, allgather))
    LIST(ALLTOALL, PIPELINED(ALLTOALL), DIRECT(ALLTOALL, alltoall))
    LIST(ALLTOALLV, DIRECT(ALLTOALLV, alltoallv))
    LIST(REDUCE_SCATTER_BLOCK, PIPELINED(REDUCE_SCATTER_BLOCK))
    LIST(GATHER, PIPELINED(GATHER), DIRECT(GATHER, gather))
    LIST(SCATTER, PIPELINED(SCATTER), DIRECT(SCATTER, scatter))
    LIST(ALLGATHERV, DIRECT(ALLGATHERV, allgatherv))
    LIST(GATHERV, DIRECT(GATHERV, gatherv))
    LIST(SCATTERV, DIRECT(SCATTERV, scatterv))
    LIST(REDUCE_SCATTER, )
    LIST(SCAN, )
    LIST(EXSCAN, )
    LIST(ALLTOALLW, ) LIST(NEIGHBOR_ALLGATHER, ) LIST(NEIGHBOR_ALLGATHERV, ) LIST(NEIGHBOR_ALLTOALL, )
    LIST(NEIGHBOR_ALLTOALLV, ) LIST(NEIGHBOR_ALLTOALLW, )
#undef X
#define X(upper, ...) LIST(I##upper, )
    COLLECTIVES(X)
};
// clang-format on
