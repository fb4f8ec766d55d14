/* Lists the cases that `simulated` is to time: the candidates that the tuner would race, without those that
 * take the same steps as another.
 *
 * usage: cases HOSTS STEP [TIMES]
 * Sizes are STEP apart. TIMES are those of a smaller job, and leave only the candidates that were near the
 * best there, and each algorithm's best. */
#include "algos/cost/limits.h"
#include "algos/topology.h"
#include "base/hash.h"
#include "bench/smpi/times.h"
#include "tuner/candidates/family.h"

enum { LARGEST_VECTOR_BYTES = 1 * MIB, LARGEST_BLOCK_BYTES = 64 * KIB, MOST_SIMULATED_WINDOW = 32 };

static const double near_factor = 1.15, hopeless_factor = 2;

static const enum collective collectives[] = {COLLECTIVE_BARRIER,
                                              COLLECTIVE_BCAST,
                                              COLLECTIVE_REDUCE,
                                              COLLECTIVE_ALLREDUCE,
                                              COLLECTIVE_ALLGATHER,
                                              COLLECTIVE_ALLTOALL,
                                              COLLECTIVE_REDUCE_SCATTER_BLOCK,
                                              COLLECTIVE_GATHER,
                                              COLLECTIVE_SCATTER};

struct digest {
    struct schedule schedule;
    uint64_t value;
};

static void take(struct schedule *schedule, const struct step *step)
{
    struct digest *digest = (struct digest *)schedule;
    if (step->kind <= STEP_WAIT)
        digest->value = hash_add(
            hash_add(hash_add(hash_add(digest->value, step->kind), (uint64_t)step->peer), step->ticket),
            step->source.bytes + step->target.bytes);
}

static uint64_t digest_of(const struct method *method, const struct placement *placement, size_t bytes)
{
    struct plan *plan = plan_create(PLAN_SHIFT, &(struct plan_members){.count = placement->nodes});
    struct digest digest = {.value = hash_add(0, (uintptr_t)method->algorithm->generate)};
    for (int rank = 0; rank < placement->ranks; rank++) {
        struct problem problem = problem_of_call(method, &(struct call){.bytes = bytes}, placement, rank);
        struct peer_schedule *steps = plan ? peer_schedule_of(plan, rank) : NULL;
        require(steps, "out of memory");
        problem.peer_schedule = steps;
        digest.schedule = (struct schedule){take, .take_strided = schedule_ignore_strided};
        method->algorithm->generate(&digest.schedule, &problem);
        free(steps);
    }
    plan_free(plan);
    return hash_add(digest.value, method->algorithm->plan);
}

/* Simulating an alltoall that posts everything takes minutes on hundreds of hosts. */
static bool was_promising(const struct times *earlier, const struct candidate *candidate, size_t bytes)
{
    const struct algorithm *algorithm = candidate->method.algorithm;
    if (algorithm->collective == COLLECTIVE_ALLTOALL &&
        candidate->method.parameters.value[PARAMETER_WINDOW] > MOST_SIMULATED_WINDOW)
        return false;
    const double own = times_find(earlier, algorithm->collective, bytes, candidate->choice, true),
                 best = times_find(earlier, algorithm->collective, bytes, "", false);
    return own <= near_factor * best ||
           (own <= hopeless_factor * best &&
            own <= times_find(earlier, algorithm->collective, bytes, algorithm->name, false));
}

static void list_size(const struct candidate *candidates, size_t count, const struct placement *placement,
                      size_t bytes, const struct times *earlier)
{
    uint64_t digests[FAMILY_CANDIDATE_CAPACITY];
    size_t listed = 0;
    for (const struct candidate *candidate = candidates + 1; candidate < candidates + count; candidate++) {
        struct method method = candidate->method;
        const struct algorithm *algorithm = method.algorithm;
        if (bytes < algorithm->race_from_bytes ||
            (algorithm->race_to_bytes && bytes > algorithm->race_to_bytes) ||
            !limits_apply(&method, (struct shape){placement->nodes, 1}, bytes, 0) ||
            (earlier && !was_promising(earlier, candidate, bytes)))
            continue;
        size_t twin = 0;
        for (digests[listed] = digest_of(&method, placement, bytes); digests[twin] != digests[listed];)
            twin++;
        if (twin < listed)
            continue;
        listed++;
        printf("%s %zu %s\n", collective_name(algorithm->collective), bytes, candidate->choice);
    }
}

int main(int argc, char **argv)
{
    static struct candidate candidates[FAMILY_CANDIDATE_CAPACITY];
    require(argc == 3 || argc == 4, "usage: cases HOSTS STEP [TIMES]");
    const int hosts = (int)strtol(argv[1], NULL, 10);
    const size_t step = strtoul(argv[2], NULL, 10);
    const struct times earlier = argc == 4 ? times_load(argv[3]) : (struct times){0};
    struct placement *placement = hosts > 1 && step > 1 ? placement_create_regular(hosts, 1) : NULL;
    require(placement, "HOSTS and STEP must be above 1");
    for (size_t index = 0; index < sizeof collectives / sizeof *collectives; index++) {
        const struct collective_traits *traits = &collective_traits[collectives[index]];
        const size_t count = family_list_registry(
            collectives[index], 0, needs_met_by(hosts, (struct shape){hosts, 1}) | NEED_TOPOLOGY, hosts,
            candidates);
        const size_t last_bytes = traits->input == BUFFER_NONE ? 0
                                  : traits->input == BUFFER_ONE && traits->output == BUFFER_ONE
                                      ? LARGEST_VECTOR_BYTES
                                      : LARGEST_BLOCK_BYTES;
        for (size_t bytes = least_of(step == 4 ? 8 : 16, last_bytes); bytes <= last_bytes;
             bytes = bytes < 16 ? 16 : bytes * step) {
            printf("%s %zu native\n", traits->name, bytes);
            list_size(candidates, count, placement, bytes, argc == 4 ? &earlier : NULL);
        }
    }
    placement_destroy(placement);
    free(earlier.items);
    return 0;
}
