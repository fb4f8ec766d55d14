/* The runtime's algorithms on host buffers: every registry entry that applies, with every combination of its
 * parameters' trial values. */
#include "algos/cost/limits.h"
#include "algos/post/post.h"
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
    if ((host->team = family_steer(group, false, &host->steered, error))) {
        /* Node phases follow the one-node rules so far. */
        struct table node_rules = group->table ? *group->table : (struct table){0};
        memset(node_rules.entries[SECTION_DEVICE], 0, sizeof node_rules.entries[SECTION_DEVICE]);
        if (ranks_agree(group->communicator,
                        steer_to_table(host->steered, &node_rules) ||
                            error_set(error, "out of memory for the rules"),
                        error))
            return host;
    }
    host_close(host);
    return NULL;
}

static size_t host_list(void *state, enum collective collective, struct candidate *candidates)
{
    struct host *host = state;
    host->candidates[collective] = candidates;
    const size_t count =
        family_list_registry(collective, 0, host->team->group->meets, host->group.ranks, candidates);
    for (size_t index = 0; index < count; index++)
        candidates[index].method.scratch_limit_bytes =
            limits_scratch_bytes(collective, host->group.shape, host->group.memory_cap_bytes);
    return host->counts[collective] = count;
}

static size_t sparse_list(void *state, enum collective collective, struct candidate *candidates)
{
    return collective == COLLECTIVE_ALLTOALLV ? host_list(state, collective, candidates) : 0;
}

/* Whether the runtime would run the method as it is. */
static bool is_within_limits(const struct host *host, const struct method *method, size_t bytes)
{
    struct method limited = *method;
    return limits_apply(&limited, host->group.shape, bytes, host->group.memory_cap_bytes) &&
           memcmp(&limited, method, sizeof limited) == 0;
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
    if (!is_within_limits(host, &candidate->method, bytes))
        return FIT_NEVER;
    /* Beyond this a post leaves the work to the MPI. */
    if (candidate->method.algorithm->traits & TRAIT_POSTS && collective_traits[collective].sized &&
        bytes > post_longest_block_bytes(host->team->shm, collective))
        return FIT_NEVER;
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
    FAMILY_TUTTI,      SECTION_HOST,    .open = host_open,       .close = host_close,
    .list = host_list, .fit = host_fit, .prepare = host_prepare,
};

const struct family spread_family = {
    FAMILY_TUTTI,      SECTION_SPREAD,  .open = host_open,       .close = host_close,
    .list = host_list, .fit = host_fit, .prepare = host_prepare,
};

const struct family sparse_family = {
    FAMILY_TUTTI,        SECTION_SPARSE,  .open = host_open,       .close = host_close,
    .list = sparse_list, .fit = host_fit, .prepare = host_prepare,
};
