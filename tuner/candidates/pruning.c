#include "tuner/candidates/pruning.h"

#include "algos/cost/linkload.h"
#include "algos/registry.h"
#include "job/ranks.h"

#include <math.h>
#include <stdlib.h>

enum { HOPELESS_FACTOR = 3, MODEL_LEAST_BYTES = 16 << 10, MODEL_LEAST_PPN = 16 };

/* On one node, a message costs about as much as copying this many bytes. */
enum { MESSAGE_BYTES = 2 << 10 };

/* Only their product matters, and a high one prunes less. */
static const struct link_speed typical_link = {.latency_seconds = 1.5e-6, .bytes_per_second = 12.5e9};

struct walk {
    struct schedule schedule;
    uint64_t digest, cost_bytes;
};

static uint64_t mix(uint64_t digest, uint64_t value)
{
    digest = (digest ^ value) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 29;
}

static uint64_t mix_span(uint64_t digest, struct span span)
{
    return mix(mix(mix(digest, span.area), span.offset), span.bytes);
}

static void take(struct schedule *schedule, const struct step *step)
{
    struct walk *walk = (struct walk *)schedule;
    walk->digest =
        mix(mix(mix(mix(walk->digest, step->kind), step->collective), (uint64_t)step->peer), step->ticket);
    walk->digest = mix_span(mix_span(mix_span(walk->digest, step->target), step->source), step->second);
    walk->cost_bytes += step->kind == STEP_RECEIVE || step->kind == STEP_SEND
                            ? (MESSAGE_BYTES + step->target.bytes + step->source.bytes) / 2
                            : 0;
}

static uint64_t digest_own_steps(struct team *team, const struct method *method, const struct call *call,
                                 uint64_t *scratch_bytes, uint64_t *cost_bytes)
{
    struct walk walk = {
        {take, .take_strided = schedule_ignore_strided},
        .digest = mix((uint64_t)team->group->rank + 1, method->algorithm->traits & TRAIT_NATIVE_PHASE)};
    struct problem problem =
        problem_of_call(method, call, team_locality(team)->topology->placement, team->group->rank);
    if (method->algorithm->needs & NEED_TOPOLOGY)
        problem.peer_schedule = team_peer_schedule(team, method->algorithm, call->bytes);
    method->algorithm->generate(&walk.schedule, &problem);
    *scratch_bytes = walk.schedule.peak_scratch_bytes;
    *cost_bytes = walk.cost_bytes;
    return walk.digest;
}

/* A plain function has no steps to compare, but its parameters stop mattering beyond the size and the ranks.
 */
static uint64_t digest_parameters(const struct team *team, const struct method *method, size_t bytes)
{
    const size_t *value = method->parameters.value;
    uint64_t digest = mix(0, registry_index(method->algorithm) + 1);
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        digest = mix(digest, parameter == PARAMETER_CHUNK   ? least_of(value[parameter], bytes)
                             : parameter == PARAMETER_EAGER ? value[parameter] >= bytes
                             : parameter == PARAMETER_RADIX
                                 ? least_of(value[parameter], (size_t)team->group->ranks)
                                 : value[parameter]);
    return digest;
}

static bool in_range(const struct method *method, size_t bytes)
{
    const struct algorithm *algorithm = method->algorithm;
    if (algorithm->traits & TRAIT_RELAYS && bytes > method->parameters.value[PARAMETER_EAGER])
        return false;
    return bytes >= algorithm->race_from_bytes &&
           (!algorithm->race_to_bytes || bytes <= algorithm->race_to_bytes);
}

/* Each rank walks only its own steps, so this costs no more than a call does at any number of ranks. */
static void drop_repeats(struct team *team, MPI_Comm communicator, const struct candidate *candidates,
                         size_t count, size_t bytes, struct eligibility *eligibilities, uint64_t *cost_bytes)
{
    uint64_t digests[FAMILY_CANDIDATE_CAPACITY] = {0}, scratch_bytes[FAMILY_CANDIDATE_CAPACITY] = {0};
    struct block *blocks = ranks_allocate((size_t)team->group->ranks, sizeof *blocks);
    for (int rank = 0; rank < team->group->ranks; rank++)
        blocks[rank] = (struct block){(size_t)rank * bytes, bytes};
    const struct call call = {.bytes = bytes, .input_blocks = blocks, .output_blocks = blocks};
    for (size_t index = 0; index < count; index++) {
        const struct method *method = &candidates[index].method;
        digests[index] =
            method->algorithm->generate
                ? digest_own_steps(team, method, &call, &scratch_bytes[index], &cost_bytes[index])
                : digest_parameters(team, method, bytes);
    }
    free(blocks);
    PMPI_Allreduce(MPI_IN_PLACE, digests, (int)count, MPI_UINT64_T, MPI_SUM, communicator);
    PMPI_Allreduce(MPI_IN_PLACE, scratch_bytes, (int)count, MPI_UINT64_T, MPI_MAX, communicator);

    for (size_t index = 0; index < count; index++) {
        bool likely = in_range(&candidates[index].method, bytes);
        for (size_t earlier = 0; earlier < index; earlier++)
            likely &= eligibilities[earlier].fit != FIT_LIKELY || digests[earlier] != digests[index];
        eligibilities[index] =
            (struct eligibility){likely ? FIT_LIKELY : FIT_POSSIBLE, {.scratch_bytes = scratch_bytes[index]}};
    }
}

/* On a large node: drops what makes its busiest rank do several times the work that the thriftiest
 * message-passing algorithm needs. Among the shared-memory algorithms, that can only be one that reads all.
 */
static void drop_costly(const struct team *team, MPI_Comm communicator, const struct candidate *candidates,
                        size_t count, size_t bytes, struct eligibility *eligibilities, uint64_t *cost_bytes)
{
    PMPI_Allreduce(MPI_IN_PLACE, cost_bytes, (int)count, MPI_UINT64_T, MPI_MAX, communicator);
    uint64_t least_bytes = UINT64_MAX;
    for (size_t index = 0; index < count; index++) {
        if (candidates[index].method.algorithm->generate)
            least_bytes = least_of(least_bytes, cost_bytes[index]);
        if (candidates[index].method.algorithm->traits & TRAIT_READS_ALL)
            cost_bytes[index] = (size_t)team->group->ranks * bytes;
    }
    for (size_t index = 0; index < count; index++)
        if (cost_bytes[index] / HOPELESS_FACTOR > least_bytes)
            eligibilities[index].fit = FIT_POSSIBLE;
}

/* The model is surest of the time that links need for their load, and unsure of latency. So a candidate goes
 * only if its load alone takes several times as long as another's load and latency. The ranks share out the
 * work. */
static void drop_overloading(struct team *team, MPI_Comm communicator, const struct candidate *candidates,
                             size_t count, size_t bytes, struct eligibility *eligibilities)
{
    const struct topology *topology = team_locality(team)->topology;
    const struct link_speed instant_link = {.bytes_per_second = typical_link.bytes_per_second};
    double load_seconds[FAMILY_CANDIDATE_CAPACITY] = {0}, best_seconds = INFINITY;
    for (size_t index = (size_t)team->group->rank; index < count; index += (size_t)team->group->ranks) {
        double seconds;
        if (eligibilities[index].fit == FIT_LIKELY &&
            linkload_seconds(&candidates[index].method, topology, bytes, typical_link, &seconds) &&
            linkload_seconds(&candidates[index].method, topology, bytes, instant_link, &load_seconds[index]))
            best_seconds = fmin(best_seconds, seconds);
    }
    PMPI_Allreduce(MPI_IN_PLACE, load_seconds, (int)count, MPI_DOUBLE, MPI_MAX, communicator);
    PMPI_Allreduce(MPI_IN_PLACE, &best_seconds, 1, MPI_DOUBLE, MPI_MIN, communicator);
    for (size_t index = 0; index < count; index++)
        if (load_seconds[index] > HOPELESS_FACTOR * best_seconds)
            eligibilities[index].fit = FIT_POSSIBLE;
}

void pruning_fit(struct team *team, MPI_Comm communicator, const struct candidate *candidates, size_t count,
                 size_t bytes, struct eligibility *eligibilities)
{
    uint64_t cost_bytes[FAMILY_CANDIDATE_CAPACITY] = {0};
    drop_repeats(team, communicator, candidates, count, bytes, eligibilities, cost_bytes);
    if (team->group->shape.nodes == 1 && team->group->ranks >= MODEL_LEAST_PPN)
        drop_costly(team, communicator, candidates, count, bytes, eligibilities, cost_bytes);
    if (team->group->shape.nodes > 1 && bytes >= MODEL_LEAST_BYTES)
        drop_overloading(team, communicator, candidates, count, bytes, eligibilities);
}
