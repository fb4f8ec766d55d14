/* Each rank's generator is a coroutine that hands over a few steps at a time, so that no schedule is ever
 * stored: an alltoall on 4,096 ranks has 50 million steps. */
#include "algos/cost/simulation.h"

#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 * KIB, CHANNELS_PER_RANK = 64, BATCH_STEPS = 128 };

struct flight {
    struct simulated_message message;
    bool matched;
    struct flight *next_of_rank, *next_in_channel;
    uint64_t note[];
};

struct actor {
    struct schedule schedule;
    struct world *world;
    struct flight *oldest, *newest;
    int batch_length, steps_taken;
    bool blocked, in_node_phase, exhausted;
    struct problem problem;
    ucontext_t context;
    struct step batch[BATCH_STEPS];
};

struct world {
    struct simulation *simulation;
    const struct placement *placement;
    struct actor *actors; /* for each position */
    uint64_t *ready;      /* a bit for each actor */
    int ready_count;
    char *stacks;
    struct peer_schedule **peer_schedules; /* for each node */
    struct flight **channels;              /* unmatched ends, oldest first, hashed by sender and receiver */
    struct step *node_steps;               /* for each position */
    int *arrivals;                         /* for each node */
    struct flight *spare_flights;
    ucontext_t scheduler;
};

/* makecontext can pass no pointer. */
static _Thread_local struct actor *resumed;

static struct actor *actor_of(const struct world *world, int rank)
{
    return &world->actors[placement_position_of(world->placement, rank)];
}

static void wake(struct actor *actor)
{
    if (!actor->blocked)
        return;
    actor->blocked = false;
    const size_t position = (size_t)(actor - actor->world->actors);
    actor->world->ready[position / 64] |= (uint64_t)1 << position % 64;
    actor->world->ready_count++;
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
    struct actor *other = actor_of(world, waiting->message.rank);
    if (other->oldest == waiting && !other->in_node_phase)
        wake(other);
    return world->simulation->deliver(world->simulation, send, receive);
}

static bool enter_channel(struct world *world, struct flight *flight)
{
    const struct simulated_message *new = &flight->message;
    const int sender = new->step.kind == STEP_SEND ? new->rank : new->step.peer;
    const int receiver = new->step.kind == STEP_SEND ? new->step.peer : new->rank;
    const struct placement *placement = world->placement;
    const size_t row =
        (unsigned)(placement_position_of(placement, receiver) - placement_position_of(placement, sender)) %
        CHANNELS_PER_RANK;
    struct flight **link = &world->channels[row * (size_t)world->placement->ranks +
                                            (size_t)placement_position_of(placement, receiver)];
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

/* Zeroed, or NULL when out of memory. */
static struct flight *new_flight(struct world *world)
{
    const size_t bytes = sizeof(struct flight) + world->simulation->note_words * sizeof(uint64_t);
    struct flight *flight = world->spare_flights;
    if (!flight)
        return calloc(1, bytes);
    world->spare_flights = flight->next_of_rank;
    return memset(flight, 0, bytes);
}

static void free_flights(struct flight *first)
{
    for (struct flight *next; first; first = next) {
        next = first->next_of_rank;
        free(first);
    }
}

static bool start_message(struct actor *actor, const struct step *step)
{
    struct simulation *simulation = actor->world->simulation;
    const int rank = actor->problem.rank;
    if (step->peer < 0 || step->peer >= actor->problem.ranks)
        return error_set(simulation->error, "rank %d addresses rank %d, which does not exist", rank,
                         step->peer);
    struct flight *flight = new_flight(actor->world);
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
    flight->next_of_rank = actor->world->spare_flights;
    actor->world->spare_flights = flight;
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
    const int node = placement_node_of(placement, actor->problem.rank),
              size = placement_node_size(placement, node);
    world->node_steps[placement_position_of(placement, actor->problem.rank)] = *step;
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
        struct actor *member = actor_of(world, placement_member(placement, node, index));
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

static bool plan_peer_schedules(struct world *world)
{
    const enum plan_kind kind = world->simulation->method->algorithm->plan;
    if (kind == PLAN_SHIFT)
        return true;
    struct plan *plan = plan_create(kind, &world->simulation->topology->members);
    bool planned = plan != NULL;
    for (int node = 0; planned && node < world->placement->nodes; node++) {
        world->peer_schedules[node] = peer_schedule_of(plan, node);
        planned = world->peer_schedules[node] != NULL;
    }
    plan_free(plan);
    return planned;
}

static void create_actor(struct world *world, int rank)
{
    const struct simulation *simulation = world->simulation;
    struct actor *actor = actor_of(world, rank);
    actor->schedule.take = add_to_batch;
    actor->world = world;
    actor->problem = problem_of_call(simulation->method, &simulation->calls[rank], world->placement, rank);
    actor->problem.peer_schedule = world->peer_schedules[placement_node_of(world->placement, rank)];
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
        const struct actor *actor = actor_of(world, rank);
        if (actor->in_node_phase)
            return error_set(error, "deadlock: rank %d waits for its node", rank);
        if (actor->oldest)
            return error_set(error, "deadlock: rank %d waits to %s rank %d", rank,
                             actor->oldest->message.step.kind == STEP_SEND ? "send to" : "receive from",
                             actor->oldest->message.step.peer);
    }
    return true;
}

/* Taking the ready actors in order of position, not as they woke, goes through memory in order. */
static bool sweep(struct world *world)
{
    for (int word = 0; word * 64 < world->placement->ranks; word++)
        while (world->ready[word]) {
            const int position = word * 64 + __builtin_ctzll(world->ready[word]);
            world->ready[word] &= world->ready[word] - 1;
            world->ready_count--;
            if (!advance(&world->actors[position]))
                return false;
        }
    return true;
}

static bool play(struct world *world)
{
    for (int rank = 0; rank < world->placement->ranks; rank++)
        create_actor(world, rank);
    while (world->ready_count)
        if (!sweep(world))
            return false;
    return check_for_deadlock(world);
}

bool simulation_run(struct simulation *simulation)
{
    const size_t ranks = (size_t)simulation->topology->placement->ranks;
    struct world world = {
        .simulation = simulation,
        .placement = simulation->topology->placement,
        .actors = calloc(ranks, sizeof *world.actors),
        .ready = calloc(ranks / 64 + 1, sizeof *world.ready),
        .stacks = malloc(ranks * STACK_BYTES),
        .peer_schedules = calloc(ranks, sizeof *world.peer_schedules),
        .channels = calloc(ranks * CHANNELS_PER_RANK, sizeof *world.channels),
        .node_steps = calloc(ranks, sizeof *world.node_steps),
        .arrivals = calloc(ranks, sizeof *world.arrivals),
    };
    const bool ready = world.actors && world.ready && world.stacks && world.peer_schedules &&
                       world.channels && world.node_steps && world.arrivals && plan_peer_schedules(&world);
    const bool succeeded = ready ? play(&world) : error_set(simulation->error, "out of memory");
    for (size_t rank = 0; rank < ranks; rank++) {
        if (world.actors)
            free_flights(world.actors[rank].oldest);
        if (world.peer_schedules)
            free(world.peer_schedules[rank]);
    }
    free_flights(world.spare_flights);
    free(world.actors);
    free(world.ready);
    free(world.stacks);
    free(world.peer_schedules);
    free(world.channels);
    free(world.node_steps);
    free(world.arrivals);
    return succeeded;
}
