#include "algos/node_phases.h"

#include "algos/schedule.h"

enum { MOST_RANKS = 1 << 20, MOST_BYTES = 1 << 30 };

struct listing {
    struct schedule schedule;
    struct node_phase *phases;
    size_t count;
};

static void take(struct schedule *schedule, const struct step *step)
{
    struct listing *listing = (struct listing *)schedule;
    if (step->kind != STEP_NODE || listing->count == NODE_PHASE_CAPACITY)
        return;
    const struct node_phase phase = {step->collective, step_block_bytes(step)};
    for (size_t index = 0; index < listing->count; index++)
        if (listing->phases[index].collective == phase.collective &&
            listing->phases[index].bytes == phase.bytes)
            return;
    listing->phases[listing->count++] = phase;
}

size_t node_phases_list(const struct method *method, struct shape shape, size_t bytes,
                        struct node_phase phases[NODE_PHASE_CAPACITY])
{
    const int ranks = shape.nodes * shape.ppn;
    if ((method->algorithm->needs & NEEDS_HIERARCHY) != NEEDS_HIERARCHY || ranks > MOST_RANKS ||
        bytes > MOST_BYTES)
        return 0;
    struct placement *placement = placement_create_regular(ranks, shape.ppn);
    struct listing listing = {{.take = take, .take_strided = schedule_ignore_strided}, .phases = phases};
    if (placement) {
        const struct problem problem = problem_of_call(method, &(struct call){.bytes = bytes}, placement, 0);
        method->algorithm->generate(&listing.schedule, &problem);
    }
    placement_destroy(placement);
    return listing.count;
}
