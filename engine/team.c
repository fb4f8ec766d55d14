#include "engine/team.h"
#include "algos/shm/shm.h"
#include "engine/executor.h"
#include "engine/locality.h"

#include <stdlib.h>
#include <string.h>

static atomic_int live_teams;

bool team_ranks_agree(MPI_Comm communicator, bool succeeded)
{
    int own = succeeded, all = 0;
    return mpi.Allreduce(&own, &all, 1, mpi.INT, mpi.MIN, communicator) == MPI_SUCCESS && all;
}

bool team_agree(struct team *team, bool succeeded)
{
    return team_ranks_agree(team->communicator, succeeded);
}

static struct team *allocate(MPI_Comm communicator, size_t memory_cap_bytes)
{
    struct team *team = live_teams++ < TEAM_CAPACITY ? calloc(1, sizeof *team) : NULL;
    if (!team) {
        live_teams--;
        return NULL;
    }
    team->communicator = team->node = mpi.COMM_NULL;
    team->memory_cap_bytes = memory_cap_bytes;
    mpi.Comm_rank(communicator, &team->rank);
    mpi.Comm_size(communicator, &team->ranks);
    team->node_of = calloc((size_t)team->ranks, sizeof *team->node_of);
    team->executor = executor_create();
    return team;
}

/* A split, unlike a duplicate, runs none of the application's attribute callbacks. Running out of ids must
 * not reach the application's error handler, which by default ends the job. */
static bool make_communicators(struct team *team, MPI_Comm parent)
{
    MPI_Errhandler handler;
    mpi.Comm_get_errhandler(parent, &handler);
    mpi.Comm_set_errhandler(parent, mpi.ERRORS_RETURN);
    if (mpi.Comm_split(parent, 0, team->rank, &team->communicator) != MPI_SUCCESS)
        team->communicator = mpi.COMM_NULL;
    mpi.Comm_set_errhandler(parent, handler);
    mpi.Errhandler_free(&handler);
    if (!team_ranks_agree(parent, team->communicator != mpi.COMM_NULL))
        return false;
    mpi.Comm_set_errhandler(team->communicator, mpi.ERRORS_RETURN);
    if (mpi.Comm_split_type(team->communicator, MPI_COMM_TYPE_SHARED, team->rank, mpi.INFO_NULL,
                            &team->node) != MPI_SUCCESS)
        team->node = mpi.COMM_NULL;
    return team_agree(team, team->node != mpi.COMM_NULL);
}

static void find_placement(struct team *team)
{
    int lowest_rank, ranks_here;
    mpi.Comm_size(team->node, &ranks_here);
    mpi.Allreduce(&team->rank, &lowest_rank, 1, mpi.INT, mpi.MIN, team->node);
    mpi.Allreduce(&ranks_here, &team->shape.ppn, 1, mpi.INT, mpi.MAX, team->communicator);
    mpi.Allgather(&lowest_rank, 1, mpi.INT, team->node_of, 1, mpi.INT, team->communicator);
    for (int rank = 0; rank < team->ranks; rank++)
        team->node_of[rank] =
            team->node_of[rank] == rank ? team->shape.nodes++ : team->node_of[team->node_of[rank]];
    team->meets = needs_met_by(team->ranks, team->shape);
}

struct team *team_create(MPI_Comm communicator, size_t memory_cap_bytes, struct error *error)
{
    struct team *team = allocate(communicator, memory_cap_bytes);
    if (!team_ranks_agree(communicator, team && team->node_of && team->executor) || !team) {
        error_format(error, "a rank is out of memory, or already serves %d communicators", TEAM_CAPACITY);
    } else if (!make_communicators(team, communicator)) {
        error_format(error, "the MPI has no communicator to spare");
    } else {
        find_placement(team);
        return team;
    }
    team_destroy(team);
    return NULL;
}

static void acquire_shared_memory(struct team *team)
{
    const size_t bytes = shm_bytes(team->shape.ppn, team->memory_cap_bytes);
    const bool affordable = bytes && budget_take(bytes, team->memory_cap_bytes);
    team->shm = shm_create(team, team->memory_cap_bytes, affordable);
    if (team->shm) {
        team->shm_kept_bytes = bytes;
        team->meets |= NEED_SHARED_MEMORY | (team->shm->single_copy ? NEED_SINGLE_COPY : 0);
    } else if (affordable) {
        budget_return(bytes);
    }
}

bool team_equip(struct team *team, unsigned needs, const struct fabric *fabric)
{
    if (needs & NEED_SHARED_MEMORY)
        acquire_shared_memory(team);
    team->locality = locality_create(team, fabric);
    mpi.Comm_free(&team->node);
    return team->locality != NULL;
}

void team_destroy(struct team *team)
{
    if (!team)
        return;
    /* Open MPI 5 deletes MPI_COMM_WORLD's attributes at a point where it no longer frees communicators. */
    int finalized;
    mpi.Finalized(&finalized);
    if (!finalized && team->node != mpi.COMM_NULL)
        mpi.Comm_free(&team->node);
    if (!finalized && team->communicator != mpi.COMM_NULL)
        mpi.Comm_free(&team->communicator);
    locality_destroy(team->locality);
    executor_destroy(team->executor);
    shm_destroy(team->shm);
    budget_return(team->shm_kept_bytes);
    scratch_free(&team->scratch);
    scratch_free(&team->input_copy);
    free(team->node_of);
    free(team);
    live_teams--;
}

char *team_scratch(struct team *team, size_t bytes)
{
    return scratch_reserve(&team->scratch, bytes);
}

/* Varying blocks are copied one by one, since the gaps between them need not be memory at all. */
static bool copy_input(struct team *team, enum buffer_form form, struct call *call)
{
    const size_t list_bytes = form == BUFFER_VARYING ? (size_t)team->ranks * sizeof(struct block) : 0;
    size_t bytes = form == BUFFER_VARYING ? 0 : call->bytes * (form == BUFFER_EACH ? (size_t)team->ranks : 1);
    for (int rank = 0; form == BUFFER_VARYING && rank < team->ranks; rank++)
        bytes += call->input_blocks[rank].bytes;
    char *memory = scratch_reserve(&team->input_copy, list_bytes + bytes);
    if (!memory)
        return false;
    char *copy = memory + list_bytes;
    if (form == BUFFER_VARYING) {
        struct block *blocks = (struct block *)memory;
        size_t offset = 0;
        for (int rank = 0; rank < team->ranks; offset += blocks[rank++].bytes) {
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
    return method->algorithm->run ? method->algorithm->run(team, call, &method->parameters)
                                  : executor_run(team, method, call);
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
    if (!scratch_is_settled(&team->scratch))
        scratch_settle(&team->scratch, team->memory_cap_bytes);
    return status;
}
