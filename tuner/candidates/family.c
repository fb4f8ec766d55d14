#include "tuner/candidates/family.h"

#include "algos/registry.h"
#include "job/ranks.h"
#include "runtime/steer.h"

enum { MOST_NEIGHBOURS = 6 };

int family_count_neighbours(int ranks)
{
    return ranks > MOST_NEIGHBOURS ? MOST_NEIGHBOURS : ranks - 1;
}

static MPI_Comm duplicate_as_graph(MPI_Comm communicator)
{
    const int rank = ranks_own(communicator), ranks = ranks_count(communicator),
              count = family_count_neighbours(ranks);
    int sources[MOST_NEIGHBOURS], destinations[MOST_NEIGHBOURS], weights[MOST_NEIGHBOURS];
    for (int index = 0; index < count; index++) {
        sources[index] = (rank + ranks - 1 - index) % ranks;
        destinations[index] = (rank + 1 + index) % ranks;
        weights[index] = 1;
    }
    MPI_Comm duplicate;
    PMPI_Dist_graph_create_adjacent(communicator, count, sources, weights, count, destinations, weights,
                                    MPI_INFO_NULL, false, &duplicate);
    return duplicate;
}

struct team *family_steer(const struct sample_group *group, bool has_gpu, MPI_Comm *steered,
                          struct error *error)
{
    *steered = duplicate_as_graph(group->communicator);
    struct team *team = steer_open(*steered, group->memory_cap_bytes, group->fabric, has_gpu, error);
    if (team)
        team_plan_routes(team); /* as in a job that makes many calls */
    return team;
}

static size_t trial_count(const struct parameter_range *range)
{
    size_t count = 0;
    while (count < PARAMETER_TRIAL_CAPACITY && range->trials[count])
        count++;
    return count;
}

/* Counts through the combinations like an odometer. False past the last. */
static bool combination(const struct algorithm *algorithm, size_t number, struct method *method)
{
    *method = (struct method){.algorithm = algorithm};
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        const struct parameter_range *range = &algorithm->parameters[parameter];
        const size_t count = trial_count(range);
        method->parameters.value[parameter] = count ? range->trials[number % count] : range->preset;
        number /= count ? count : 1;
    }
    return number == 0;
}

size_t family_list_registry(enum collective collective, unsigned required, unsigned meets, int ranks,
                            struct candidate *candidates)
{
    size_t count = 0;
    for (size_t index = 0; index < registry_count(); index++) {
        const struct algorithm *algorithm = registry_at(index);
        if (algorithm->collective != collective || algorithm->needs & ~meets ||
            algorithm->race_from_ranks > ranks ||
            (required & ~algorithm->needs && !algorithm_is_native(algorithm)))
            continue;
        for (size_t number = 0;
             count < FAMILY_CANDIDATE_CAPACITY && combination(algorithm, number, &candidates[count].method);
             number++, count++) {
            const struct choice choice = method_choice(&candidates[count].method);
            choice_format(&choice, candidates[count].choice);
            candidates[count].number = (int)count;
            candidates[count].loses_ties = algorithm->has_adaptive_twin;
        }
    }
    return count;
}
