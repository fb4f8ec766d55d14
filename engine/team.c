#include "engine/team.h"

#include "algos/shm/channel.h"
#include "algos/shm/round.h"
#include "algos/workspace.h"
#include "engine/executor.h"
#include "engine/vote.h"
#include "mpi/predefined.h"

#include <limits.h>
#include <stdlib.h>

enum { RESERVATION_ATTEMPTS = 256 };

bool team_open(struct team *team, struct group *group, uint64_t id, MPI_Comm communicator, bool wants_channel)
{
    struct arena *arena = group->world->arena;
    *team = (struct team){.group = group, .id = id, .communicator = communicator, .number = -1};
    return !wants_channel || !arena || group->on_node.ranks == 1 ||
           (team->shm = channel_open(arena, id, &group->on_node));
}

/* Other nodes cannot know that this one has no room for the channel, so there only the node phases change. */
unsigned team_start(struct team *team)
{
    if (!team->shm || channel_join(team->shm))
        return team->group->meets;
    channel_close(team->shm);
    team->shm = NULL;
    return team->group->meets & ~(team->group->shape.nodes == 1 ? NEED_SHARED_MEMORY | NEED_SINGLE_COPY : 0U);
}

void team_abandon_channel(struct team *team)
{
    free(team->shm);
    team->shm = NULL;
}

static bool take_number(const struct world *world, unsigned number)
{
    const uint64_t bit = UINT64_C(1) << number % 64;
    return !(atomic_fetch_or(&world->reserved_numbers[number / 64], bit) & bit);
}

static void return_number(const struct world *world, unsigned number)
{
    world->reserved_numbers[number / 64] &= ~(UINT64_C(1) << number % 64);
}

void team_close(struct team *team)
{
    if (team->shm)
        channel_close(team->shm);
    if (team->number >= 0)
        return_number(team->group->world, (unsigned)team->number);
    free(team->routes.peer_schedule);
    group_release(team->group);
}

static unsigned hashed_number(const struct team *team, uint64_t serial)
{
    return (unsigned)(hash_add(team->id, serial) >> (64 - team->group->world->number_bits));
}

void team_reserve_tags(struct team *team)
{
    const struct world *world = team->group->world;
    for (unsigned attempt = 0; world->options.threaded && team->number < 0; attempt++) {
        const unsigned number = hashed_number(team, attempt);
        const bool taken = take_number(world, number);
        if (vote_all(team->communicator, taken))
            team->number = (int)number;
        else if (taken)
            return_number(world, number);
        if (attempt == RESERVATION_ATTEMPTS)
            world_stop(
                world,
                "this threaded program has more live communicators than the MPI has tags for; free some");
    }
}

/* Without threads, the messages of a correct program match by their order alone, and the tag only keeps ranks
 * that disagree apart. */
int team_next_tag(struct team *team, struct signature signature)
{
    team_reserve_tags(team);
    const unsigned number =
        team->number >= 0 ? (unsigned)team->number : hashed_number(team, team->message_calls++);
    const uint64_t hash = hash_add(signature.kind & ~(uint64_t)SIGNATURE_FOLLOWS, signature.bytes);
    return (int)(number << WORLD_SIGNATURE_BITS | hash >> (64 - WORLD_SIGNATURE_BITS));
}

const struct locality *team_locality(struct team *team)
{
    const struct locality *locality = group_locality(team->group);
    if (!locality)
        world_stop(team->group->world, "a rank is out of memory for the placement of a communicator's ranks");
    return locality;
}

void team_plan_routes(struct team *team)
{
    if (team->routes.planned || !(team->group->meets & NEED_TOPOLOGY))
        return;
    const struct signature signature = signature_of(COLLECTIVE_ALLTOALLV, 0, 0, 0);
    struct messenger messenger;
    messenger_open(&messenger, team->group, team_next_tag(team, signature), signature, NULL, NULL);
    routes_plan(&team->routes, &messenger, team_locality(team)->topology);
    messenger_close(&messenger);
}

const struct peer_schedule *team_peer_schedule(struct team *team, const struct algorithm *algorithm,
                                               size_t bytes)
{
    if (algorithm->plan != PLAN_ROUTED)
        return team_locality(team)->shifts[algorithm->plan];
    if (routes_are_due(&team->routes, team->group->shape, algorithm->collective, bytes))
        team_plan_routes(team);
    return team->routes.peer_schedule ? team->routes.peer_schedule : team_locality(team)->shifts[PLAN_PADDED];
}

static void enter(const struct team *team, const struct views *views)
{
    if (team->shm && team->shm->threaded)
        lease_pin(team->shm);
    if (team->shm)
        team->shm->views = views;
}

static void leave(const struct team *team)
{
    if (team->shm && team->shm->threaded)
        lease_unpin(team->shm);
}

static int announce(const struct team *team, struct signature signature)
{
    shm_begin(team->shm, signature);
    shm_announce(team->shm);
    return team_outcome(team->shm);
}

int team_announce(struct team *team, struct signature signature)
{
    enter(team, NULL);
    const int status = announce(team, signature);
    leave(team);
    return status;
}

/* The job has one communicator of leaders, which two threads must not use at once. Sums must not differ
 * between the communicator that has it and its duplicates. An allgather needs equal nodes in rank order. */
static bool may_go_native(const struct team *team, const struct algorithm *algorithm, const struct call *call,
                          const struct placement *placement, enum operand_class operands)
{
    const bool gathers = algorithm->collective == COLLECTIVE_ALLGATHER;
    if (gathers && (!placement_is_in_runs(placement) || placement->least_ppn != placement->most_ppn))
        return false;
    const struct world *world = team->group->world;
    const struct operation *operation = (const struct operation *)call->reduction;
    return algorithm->traits & TRAIT_NATIVE_PHASE && world->has_leaders && team->group->is_whole &&
           call->bytes <= (size_t)(gathers ? INT_MAX / world->ranks : INT_MAX) &&
           !(operation && operation->is_unfit_for_mpi) &&
           (!world->options.threaded || (team->id == 0 && operands == OPERANDS_EXACT));
}

static int run_by_messages(struct team *team, const struct method *method, const struct call *call,
                           struct signature signature)
{
    const struct group *group = team->group;
    const bool is_announced =
        team->shm && group->shape.nodes == 1 && collective_traits[method->algorithm->collective].sized;
    if (is_announced && announce(team, signature) == TEAM_FOLLOW)
        return TEAM_FOLLOW;
    const struct locality *locality = team_locality(team);
    const enum operand_class operands = call->reduction ? call->reduction->operands : OPERANDS_EXACT;
    const bool goes_native =
        may_go_native(team, method->algorithm, call, locality->topology->placement, operands);
    const bool is_regular = goes_native
                                ? method->algorithm->collective == COLLECTIVE_ALLGATHER
                                : operands != OPERANDS_EXACT && !group->world->options.follows_cabling;
    const bool shares_memory =
        (!call->reduction || call->reduction->element_bytes <= SHM_LINE_PAYLOAD_BYTES) &&
        (!is_regular || locality->node_is_regular);
    struct problem problem = problem_of_call(
        method, call, is_regular ? locality->regular : locality->topology->placement, group->rank);
    if (method->algorithm->needs & NEED_TOPOLOGY)
        problem.peer_schedule = team_peer_schedule(team, method->algorithm, call->bytes);
    struct messenger messenger;
    messenger_open(&messenger, group, team_next_tag(team, signature), signature, call->views,
                   is_announced ? team->shm : NULL);
    const struct phases phases = {shares_memory ? team->shm : NULL, *team->rules, team->count_phase,
                                  goes_native};
    const int status = executor_run(&messenger, &phases, method->algorithm->generate, &problem, call);
    messenger_close(&messenger);
    return status;
}

/* For a vector whose scratch would exceed the cap. */
static int run_in_pieces(struct team *team, const struct method *method, const struct call *call,
                         struct signature signature)
{
    const size_t piece_bytes =
        whole_elements(method->piece_bytes, call->reduction ? call->reduction->element_bytes : 1);
    int status = MPI_SUCCESS;
    for (size_t offset = 0; status == MPI_SUCCESS && offset < call->bytes; offset += piece_bytes) {
        struct call piece = *call;
        piece.input = call->input ? call->input + offset : NULL;
        piece.output = call->output ? call->output + offset : NULL;
        piece.bytes = least_of(piece_bytes, call->bytes - offset);
        status = run_by_messages(team, method, &piece, signature);
    }
    return status;
}

static int run(struct team *team, const struct method *method, const struct call *call,
               struct signature signature)
{
    if (!method->algorithm->run)
        return (method->piece_bytes ? run_in_pieces : run_by_messages)(team, method, call, signature);
    shm_begin(team->shm, signature);
    method->algorithm->run(team->shm, call, &method->parameters);
    return team_outcome(team->shm);
}

/* Varying blocks are copied one by one, since the gaps between them need not be memory at all. */
static bool copy_input(struct scratch *scratch, int ranks, enum buffer_form form, struct call *call)
{
    const size_t list_bytes = form == BUFFER_VARYING ? (size_t)ranks * sizeof(struct block) : 0;
    size_t bytes = form == BUFFER_VARYING ? 0 : call->bytes * (form == BUFFER_EACH ? (size_t)ranks : 1);
    for (int rank = 0; form == BUFFER_VARYING && rank < ranks; rank++)
        bytes += call->input_blocks[rank].bytes;
    char *memory = scratch_reserve(scratch, list_bytes + bytes);
    if (!memory)
        return false;
    char *copy = memory + list_bytes;
    if (form == BUFFER_VARYING) {
        struct block *blocks = (struct block *)memory;
        size_t offset = 0;
        for (int rank = 0; rank < ranks; offset += blocks[rank++].bytes) {
            blocks[rank] = (struct block){offset, call->input_blocks[rank].bytes};
            if (blocks[rank].bytes)
                view_copy(call->views, copy + offset, call->input + call->input_blocks[rank].offset,
                          blocks[rank].bytes);
        }
        call->input_blocks = blocks;
    } else {
        view_copy(call->views, copy, call->input, bytes);
    }
    call->input = copy;
    return true;
}

static int run_overlapping(struct team *team, const struct method *method, const struct call *call,
                           struct signature signature)
{
    const struct collective_traits *traits = &collective_traits[method->algorithm->collective];
    const bool replaces_input =
        traits->reduces || (traits->input == traits->output && traits->input != BUFFER_ONE);
    if (!replaces_input || !call->input || method->algorithm->traits & TRAIT_IN_PLACE)
        return run(team, method, call, signature);
    struct scratch *scratch = &workspace_get()->input_copy;
    struct call apart = *call;
    const int status = copy_input(scratch, team->group->ranks, traits->input, &apart)
                           ? run(team, method, &apart, signature)
                           : MPI_ERR_NO_MEM;
    scratch_settle(scratch, team->group->world->options.cap_bytes);
    return status;
}

int team_run_carefully(struct team *team, const struct method *method, const struct call *call,
                       struct signature signature)
{
    enter(team, call->views);
    const int status = (call->input == call->output ? run_overlapping : run)(team, method, call, signature);
    leave(team);
    return status;
}
