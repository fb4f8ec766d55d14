/* Each rank's generator is a coroutine that hands over a few steps at a time, so that no schedule is ever
 * stored: an alltoall on 4,096 ranks has 50 million steps. */
#include "algos/simulation.h"

#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 * KIB, CHANNELS_PER_RANK = 64, BATCH_STEPS = 48 };

struct flight {
    struct simulated_message message;
    bool matched;
    struct flight *next_of_rank, *next_in_channel;
    uint64_t note[];
};

struct actor {
    struct schedule schedule;
    struct world *world;
    struct problem problem;
    ucontext_t context;
    struct flight *oldest, *newest;
    struct step batch[BATCH_STEPS];
    int batch_length, steps_taken;
    bool blocked, in_node_phase, exhausted;
    struct actor *next_ready;
};

struct world {
    struct simulation *simulation;
    const struct placement *placement;
    struct actor *actors, *ready;
    char *stacks;
    struct itinerary **itineraries; /* for each node */
    struct flight **channels;       /* unmatched ends, oldest first, hashed by sender and receiver */
    struct step *node_steps;        /* for each position */
    int *arrivals;                  /* for each node */
    ucontext_t scheduler;
};

/* makecontext can pass no pointer. */
static _Thread_local struct actor *resumed;

static void wake(struct actor *actor)
{
    if (!actor->blocked)
        return;
    actor->blocked = false;
    actor->next_ready = actor->world->ready;
    actor->world->ready = actor;
}

static bool match(struct world *world, struct flight *waiting, struct flight *new)
{
    const struct simulated_message *send =
        new->message.step.kind == STEP_SEND ? &new->message : &waiting->message;
    const struct simulated_message *receive = send == &new->message ? &waiting->message : &new->message;
    if (send->step.source.bytes != receive->step.target.bytes)
        return error_set(world->simulation->error, "rank %d sends %zu bytes where rank %d expects %zu",
                         send->rank, send->step.source.bytes, receive->rank, receive->step.target.bytes);
    waiting->matched = new->matched = true;
    struct actor *other = &world->actors[waiting->message.rank];
    if (other->oldest == waiting && !other->in_node_phase)
        wake(other);
    return world->simulation->deliver(world->simulation, send, receive);
}

static bool enter_channel(struct world *world, struct flight *flight)
{
    const struct simulated_message *new = &flight->message;
    const int sender = new->step.kind == STEP_SEND ? new->rank : new->step.peer;
    const int receiver = new->step.kind == STEP_SEND ? new->step.peer : new->rank;
    struct flight **link = &world->channels[receiver * CHANNELS_PER_RANK + sender % CHANNELS_PER_RANK];
    for (; *link; link = &(*link)->next_in_channel) {
        struct flight *waiting = *link;
        const struct simulated_message *old = &waiting->message;
        if (old->step.kind != new->step.kind && old->rank == new->step.peer && old->step.peer == new->rank) {
            *link = waiting->next_in_channel;
            return match(world, waiting, flight);
        }
    }
    *link = flight;
    return true;
}

static bool start_message(struct actor *actor, const struct step *step)
{
    struct simulation *simulation = actor->world->simulation;
    const int rank = actor->problem.rank;
    if (step->peer < 0 || step->peer >= actor->problem.ranks)
        return error_set(simulation->error, "rank %d addresses rank %d, which does not exist", rank,
                         step->peer);
    struct flight *flight = calloc(1, sizeof *flight + simulation->note_words * sizeof *flight->note);
    if (!flight)
        return error_set(simulation->error, "out of memory");
    flight->message = (struct simulated_message){rank, *step, flight->note};
    *(actor->oldest ? &actor->newest->next_of_rank : &actor->oldest) = flight;
    actor->newest = flight;
    return simulation->start(simulation, &flight->message) && enter_channel(actor->world, flight);
}

static void drop_oldest(struct actor *actor)
{
    struct flight *flight = actor->oldest;
    actor->oldest = flight->next_of_rank;
    free(flight);
}

/* Returns whether the wait is over. */
static bool wait_for(struct actor *actor, size_t ticket)
{
    for (; actor->oldest && actor->oldest->message.step.ticket < ticket; drop_oldest(actor)) {
        if (!actor->oldest->matched)
            return false;
        actor->world->simulation->finish(actor->world->simulation, &actor->oldest->message);
    }
    return true;
}

static bool meet_node(struct actor *actor, const struct step *step)
{
    struct world *world = actor->world;
    const struct placement *placement = world->placement;
    const int node = placement->node_of[actor->problem.rank], size = placement_node_size(placement, node);
    world->node_steps[placement->position_of[actor->problem.rank]] = *step;
    if (++world->arrivals[node] < size) {
        actor->in_node_phase = actor->blocked = true;
        return true;
    }
    world->arrivals[node] = 0;
    const struct step *steps = &world->node_steps[placement->node_start[node]];
    for (int index = 0; index < size; index++) {
        if (steps[index].collective != step->collective || steps[index].peer != step->peer ||
            step->peer < 0 || step->peer >= size || step_block_bytes(&steps[index]) != step_block_bytes(step))
            return error_set(world->simulation->error, "ranks %d and %d do not agree on a valid node phase",
                             placement_member(placement, node, index), actor->problem.rank);
        struct actor *member = &world->actors[placement_member(placement, node, index)];
        member->in_node_phase = false;
        wake(member);
    }
    return world->simulation->meet(world->simulation, node, steps);
}

static void add_to_batch(struct schedule *schedule, const struct step *step)
{
    struct actor *actor = (struct actor *)schedule;
    actor->batch[actor->batch_length++] = *step;
    if (actor->batch_length == BATCH_STEPS)
        swapcontext(&actor->context, &actor->world->scheduler);
}

static void act(void)
{
    struct actor *actor = resumed;
    actor->world->simulation->method->algorithm->generate(&actor->schedule, &actor->problem);
    actor->exhausted = true;
}

/* NULL after the last. */
static const struct step *next_step(struct actor *actor)
{
    if (actor->steps_taken == actor->batch_length && !actor->exhausted) {
        actor->steps_taken = actor->batch_length = 0;
        resumed = actor;
        swapcontext(&actor->world->scheduler, &actor->context);
    }
    return actor->steps_taken < actor->batch_length ? &actor->batch[actor->steps_taken] : NULL;
}

/* Takes steps until the actor blocks or ends. False on a fault. */
static bool advance(struct actor *actor)
{
    struct simulation *simulation = actor->world->simulation;
    const int rank = actor->problem.rank;
    bool succeeded = true;
    while (succeeded && !actor->blocked) {
        const struct step *step = next_step(actor);
        if (!step)
            return !actor->oldest ||
                   error_set(simulation->error, "rank %d ends with a message that it never waits for", rank);
        if (step->kind == STEP_WAIT && !wait_for(actor, step->ticket)) {
            actor->blocked = true;
            return true;
        }
        actor->steps_taken++;
        if (step->kind == STEP_SEND || step->kind == STEP_RECEIVE)
            succeeded = start_message(actor, step);
        else if (step->kind == STEP_NODE)
            succeeded = meet_node(actor, step);
        else if (step->kind != STEP_WAIT)
            succeeded = simulation->compute(simulation, rank, step);
    }
    return succeeded;
}

static bool plan_itineraries(struct world *world)
{
    const enum plan_kind kind = layout_plan_kind(world->simulation->method->algorithm);
    if (kind == PLAN_KIND_COUNT)
        return true;
    struct plan *plan = plan_create(kind, &world->simulation->layout->members);
    bool planned = plan != NULL;
    for (int node = 0; planned && node < world->placement->nodes; node++) {
        world->itineraries[node] = itinerary_of(plan, node);
        planned = world->itineraries[node] != NULL;
    }
    plan_free(plan);
    return planned;
}

static void create_actor(struct world *world, int rank)
{
    const struct simulation *simulation = world->simulation;
    struct actor *actor = &world->actors[rank];
    actor->schedule.take = add_to_batch;
    actor->world = world;
    actor->problem = problem_of_call(simulation->method, &simulation->calls[rank], world->placement, rank);
    actor->problem.itinerary = world->itineraries[world->placement->node_of[rank]];
    actor->blocked = true;
    wake(actor);
    getcontext(&actor->context);
    actor->context.uc_stack =
        (stack_t){.ss_sp = world->stacks + (size_t)rank * STACK_BYTES, .ss_size = STACK_BYTES};
    actor->context.uc_link = &world->scheduler;
    makecontext(&actor->context, act, 0);
}

static bool check_for_deadlock(const struct world *world)
{
    struct error *error = world->simulation->error;
    for (int rank = 0; rank < world->placement->ranks; rank++) {
        const struct actor *actor = &world->actors[rank];
        if (actor->in_node_phase)
            return error_set(error, "deadlock: rank %d waits for its node", rank);
        if (actor->oldest)
            return error_set(error, "deadlock: rank %d waits to %s rank %d", rank,
                             actor->oldest->message.step.kind == STEP_SEND ? "send to" : "receive from",
                             actor->oldest->message.step.peer);
    }
    return true;
}

static bool play(struct world *world)
{
    for (int rank = 0; rank < world->placement->ranks; rank++)
        create_actor(world, rank);
    while (world->ready) {
        struct actor *actor = world->ready;
        world->ready = actor->next_ready;
        if (!advance(actor))
            return false;
    }
    return check_for_deadlock(world);
}

bool simulation_run(struct simulation *simulation)
{
    const size_t ranks = (size_t)simulation->layout->placement->ranks;
    struct world world = {
        .simulation = simulation,
        .placement = simulation->layout->placement,
        .actors = calloc(ranks, sizeof *world.actors),
        .stacks = malloc(ranks * STACK_BYTES),
        .itineraries = calloc(ranks, sizeof *world.itineraries),
        .channels = calloc(ranks * CHANNELS_PER_RANK, sizeof *world.channels),
        .node_steps = calloc(ranks, sizeof *world.node_steps),
        .arrivals = calloc(ranks, sizeof *world.arrivals),
    };
    const bool ready = world.actors && world.stacks && world.itineraries && world.channels &&
                       world.node_steps && world.arrivals && plan_itineraries(&world);
    const bool succeeded = ready ? play(&world) : error_set(simulation->error, "out of memory");
    for (size_t rank = 0; rank < ranks; rank++) {
        while (world.actors && world.actors[rank].oldest)
            drop_oldest(&world.actors[rank]);
        if (world.itineraries)
            free(world.itineraries[rank]);
    }
    free(world.actors);
    free(world.stacks);
    free(world.itineraries);
    free(world.channels);
    free(world.node_steps);
    free(world.arrivals);
    return succeeded;
}
