/* The runtime's algorithms on host buffers: every registry entry that applies, with every combination of its
 * parameters' trial values. */
#include "algos/registry.h"
#include "job/ranks.h"
#include "runtime/steer.h"
#include "tuner/candidates/pruning.h"

#include <stdlib.h>
#include <string.h>

struct host {
    struct sample_group group;
    MPI_Comm steered;
    struct team *team;
    const struct candidate *candidates[COLLECTIVE_COUNT];
    size_t counts[COLLECTIVE_COUNT];
    struct eligibility eligibilities[FAMILY_CANDIDATE_CAPACITY];
};

struct team *family_steer(const struct sample_group *group, MPI_Comm *steered, struct error *error)
{
    PMPI_Comm_dup(group->communicator, steered);
    struct team *team = steer_open(*steered, group->memory_cap_bytes, group->fabric, error);
    if (team)
        team_plan_routes(team); /* as in a job that makes many calls */
    return team;
}

static void host_close(void *state)
{
    struct host *host = state;
    PMPI_Comm_free(&host->steered);
    free(host);
}

static void *host_open(const struct sample_group *group, struct error *error)
{
    struct host *host = ranks_allocate(1, sizeof *host);
    host->group = *group;
    if ((host->team = family_steer(group, &host->steered, error))) {
        /* Node phases follow the one-node rules so far. */
        struct table node_rules = group->table ? *group->table : (struct table){0};
        memset(node_rules.entries[MEMORY_DEVICE], 0, sizeof node_rules.entries[MEMORY_DEVICE]);
        if (ranks_agree(group->communicator,
                        steer_to_table(host->steered, &node_rules) ||
                            error_set(error, "out of memory for the rules"),
                        error))
            return host;
    }
    host_close(host);
    return NULL;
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

static size_t host_list(void *state, enum collective collective, struct candidate *candidates)
{
    struct host *host = state;
    size_t count = 0;
    for (size_t index = 0; index < registry_count(); index++) {
        const struct algorithm *algorithm = registry_at(index);
        if (algorithm->collective != collective || algorithm->needs & ~host->team->group->meets ||
            algorithm->race_from_ranks > host->group.ranks)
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
    host->candidates[collective] = candidates;
    return host->counts[collective] = count;
}

static enum fit host_fit(void *state, enum collective collective, const struct candidate *candidate,
                         size_t bytes, struct memory_use *memory)
{
    struct host *host = state;
    if (candidate->number == CANDIDATE_NATIVE)
        pruning_fit(host->team, host->group.communicator, host->candidates[collective],
                    host->counts[collective], bytes, host->eligibilities);
    *memory = host->eligibilities[candidate->number].memory;
    if (candidate->method.algorithm->needs & NEED_SHARED_MEMORY)
        memory->shared_bytes = arena_initial_bytes(&host->team->group->world->arena->plan);
    return host->eligibilities[candidate->number].fit;
}

static MPI_Comm host_prepare(void *state, enum collective collective, const struct candidate *candidate)
{
    (void)collective;
    const struct host *host = state;
    steer_to_method(host->steered, &candidate->method);
    return host->steered;
}

const struct family host_family = {
    FAMILY_TUTTI,      MEMORY_HOST,     .open = host_open,       .close = host_close,
    .list = host_list, .fit = host_fit, .prepare = host_prepare,
};

const struct family spread_family = {
    FAMILY_TUTTI,      MEMORY_SPREAD,   .open = host_open,       .close = host_close,
    .list = host_list, .fit = host_fit, .prepare = host_prepare,
};
