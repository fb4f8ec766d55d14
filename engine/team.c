#include "engine/team.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_int live_teams;

static struct team *allocate(size_t memory_cap_bytes)
{
    struct team *team = live_teams++ < TEAM_CAPACITY ? calloc(1, sizeof *team) : NULL;
    if (!team) {
        live_teams--;
        return NULL;
    }
    team->memory_cap_bytes = memory_cap_bytes;
    team->executor = executor_create();
    return team;
}

struct team *team_create(MPI_Comm communicator, size_t memory_cap_bytes, struct error *error)
{
    struct team *team = allocate(memory_cap_bytes);
    if (!ranks_all_succeeded(communicator,
                             team && group_allocate(&team->group, communicator) && team->executor) ||
        !team) {
        error_format(error, "a rank is out of memory, or already serves %d communicators", TEAM_CAPACITY);
    } else if (!group_connect(&team->group, communicator)) {
        error_format(error, "the MPI has no communicator to spare");
    } else {
        return team;
    }
    team_destroy(team);
    return NULL;
}

static void acquire_shared_memory(struct team *team)
{
    const size_t bytes = shm_bytes(team->group.shape.ppn, team->memory_cap_bytes);
    const bool affordable = bytes && budget_take(bytes, team->memory_cap_bytes);
    team->shm = shared_memory_create(&team->group, team->memory_cap_bytes, affordable);
    if (team->shm) {
        team->shm_kept_bytes = bytes;
        team->group.meets |= NEED_SHARED_MEMORY | (team->shm->single_copy ? NEED_SINGLE_COPY : 0);
    } else if (affordable) {
        budget_return(bytes);
    }
}

bool team_equip(struct team *team, unsigned needs, const struct fabric *fabric)
{
    if (needs & NEED_SHARED_MEMORY)
        acquire_shared_memory(team);
    team->locality = locality_create(&team->group, team->shm, fabric);
    mpi.Comm_free(&team->group.node);
    return team->locality != NULL;
}

void team_destroy(struct team *team)
{
    if (!team)
        return;
    group_release(&team->group);
    locality_destroy(team->locality);
    executor_destroy(team->executor);
    shared_memory_destroy(team->shm);
    budget_return(team->shm_kept_bytes);
    scratch_free(&team->input_copy);
    free(team);
    live_teams--;
}

/* Varying blocks are copied one by one, since the gaps between them need not be memory at all. */
static bool copy_input(struct team *team, enum buffer_form form, struct call *call)
{
    const size_t list_bytes = form == BUFFER_VARYING ? (size_t)team->group.ranks * sizeof(struct block) : 0;
    size_t bytes =
        form == BUFFER_VARYING ? 0 : call->bytes * (form == BUFFER_EACH ? (size_t)team->group.ranks : 1);
    for (int rank = 0; form == BUFFER_VARYING && rank < team->group.ranks; rank++)
        bytes += call->input_blocks[rank].bytes;
    char *memory = scratch_reserve(&team->input_copy, list_bytes + bytes);
    if (!memory)
        return false;
    char *copy = memory + list_bytes;
    if (form == BUFFER_VARYING) {
        struct block *blocks = (struct block *)memory;
        size_t offset = 0;
        for (int rank = 0; rank < team->group.ranks; offset += blocks[rank++].bytes) {
            blocks[rank] = (struct block){offset, call->input_blocks[rank].bytes};
            if (blocks[rank].bytes)
                memcpy(copy + offset, call->input + call->input_blocks[rank].offset, blocks[rank].bytes);
        }
        call->input_blocks = blocks;
    } else {
        memcpy(copy, call->input, bytes);
    }
    call->input = copy;
    return true;
}

static inline int run(struct team *team, const struct method *method, const struct call *call)
{
    return method->algorithm->run ? team_run_in_shared_memory(team, method, call)
                                  : executor_run(team->executor, team->locality, method, call);
}

static int run_overlapping(struct team *team, const struct method *method, const struct call *call)
{
    const struct collective_traits *traits = &collective_traits[method->algorithm->collective];
    const bool replaces_input =
        traits->reduces || (traits->input == traits->output && traits->input != BUFFER_ONE);
    struct call apart = *call;
    if (replaces_input && call->input && !(method->algorithm->traits & TRAIT_IN_PLACE) &&
        !copy_input(team, traits->input, &apart))
        return MPI_ERR_NO_MEM;
    const int status = run(team, method, &apart);
    scratch_settle(&team->input_copy, team->memory_cap_bytes);
    return status;
}

int team_run_with_scratch(struct team *team, const struct method *method, const struct call *call)
{
    const int status =
        call->input == call->output ? run_overlapping(team, method, call) : run(team, method, call);
    executor_settle(team->executor, team->memory_cap_bytes);
    return status;
}
