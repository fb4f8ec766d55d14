#include "algos/cost/linkload.h"

#include "algos/cost/simulation.h"
#include "fabric/plan/route.h"

#include <stdlib.h>

enum {
    STEP_LIMIT = 4 << 20,      /* about a million messages, and a second's work */
    STARTS_PER_LATENCY = 8,    /* messages that a rank can start in one network latency */
    NODE_HOPS_PER_LATENCY = 4, /* likewise, hops through shared memory */
};

/* Times are in picoseconds, so that they fit a message's note. */
struct model {
    struct simulation simulation;
    struct route_map *routes;
    double picoseconds_per_byte;
    uint64_t latency;
    uint64_t *clocks, *sending_until; /* for each rank */
    uint64_t *loads;                  /* for each link */
};

static void advance(uint64_t *clock, uint64_t time)
{
    *clock = time > *clock ? time : *clock;
}

static void load_link(struct model *model, int link, uint64_t transfer)
{
    model->loads[link] += transfer * (uint64_t)model->routes->links[link].cost / PLAN_MESSAGE_COST;
}

static void load_route(struct model *model, int from, int to, uint64_t transfer)
{
    const struct route_map *routes = model->routes;
    load_link(model, routes->members[from].uplink, transfer);
    load_link(model, routes->members[to].downlink, transfer);
    ROUTE_FOR_EACH_TRUNK(trunk, routes, route_between(routes, routes->members[from].block, to))
    {
        load_link(model, *trunk, transfer);
    }
}

/* A send's note is when it arrives. */
static bool start(struct simulation *simulation, const struct simulated_message *message)
{
    struct model *model = (struct model *)simulation;
    if (message->step.kind != STEP_SEND)
        return true;
    const struct placement *placement = simulation->topology->placement;
    const int rank = message->rank, from = placement_node_of(placement, rank),
              to = placement_node_of(placement, message->step.peer);
    if (from == to) {
        *message->note = model->clocks[rank] + model->latency / NODE_HOPS_PER_LATENCY;
    } else {
        const uint64_t transfer =
            (uint64_t)((double)message->step.source.bytes * model->picoseconds_per_byte);
        load_route(model, from, to, transfer);
        advance(&model->sending_until[rank], model->clocks[rank]);
        model->sending_until[rank] += transfer;
        *message->note = model->sending_until[rank] + model->latency;
    }
    model->clocks[rank] += model->latency / STARTS_PER_LATENCY;
    return true;
}

static bool deliver(struct simulation *simulation, const struct simulated_message *send,
                    const struct simulated_message *receive)
{
    (void)simulation;
    *receive->note = *send->note;
    return true;
}

static void finish(struct simulation *simulation, const struct simulated_message *message)
{
    if (message->step.kind == STEP_RECEIVE)
        advance(&((struct model *)simulation)->clocks[message->rank], *message->note);
}

static bool compute(struct simulation *simulation, int rank, const struct step *step)
{
    (void)simulation, (void)rank, (void)step;
    return true;
}

static bool meet(struct simulation *simulation, int node, const struct step *steps)
{
    (void)steps;
    struct model *model = (struct model *)simulation;
    const struct placement *placement = simulation->topology->placement;
    uint64_t latest = 0;
    for (int index = 0; index < placement_node_size(placement, node); index++)
        advance(&latest, model->clocks[placement_member(placement, node, index)]);
    for (int index = 0; index < placement_node_size(placement, node); index++)
        model->clocks[placement_member(placement, node, index)] = latest;
    return true;
}

struct step_counter {
    struct schedule schedule;
    size_t steps;
};

static void count_step(struct schedule *schedule, const struct step *step)
{
    (void)step;
    ((struct step_counter *)schedule)->steps++;
}

/* Judged by a node halfway along, since the root of a linear algorithm is not typical. The leaf-padded shift
 * stands for any plan. */
static bool is_small_enough(const struct method *method, const struct call *call,
                            const struct topology *topology)
{
    const struct placement *placement = topology->placement;
    const int node = placement->nodes / 2;
    const size_t limit = STEP_LIMIT / (size_t)placement->nodes;
    struct plan *plan = plan_create(PLAN_PADDED, &topology->members);
    struct peer_schedule *peer_schedule = plan ? peer_schedule_of(plan, node) : NULL;
    plan_free(plan);
    if (!peer_schedule)
        return false;
    size_t steps = 0;
    for (int index = 0; index < placement_node_size(placement, node) && steps <= limit; index++) {
        struct problem problem =
            problem_of_call(method, call, placement, placement_member(placement, node, index));
        problem.peer_schedule = peer_schedule;
        struct step_counter counter = {.schedule.take = count_step};
        method->algorithm->generate(&counter.schedule, &problem);
        steps += counter.steps;
    }
    free(peer_schedule);
    return steps <= limit;
}

static bool run(struct model *model, double *seconds)
{
    const size_t ranks = (size_t)model->simulation.topology->placement->ranks;
    const size_t count = 2 * ranks + (size_t)model->routes->link_count;
    uint64_t *times = calloc(count, sizeof *times), longest = 0;
    if (!times)
        return false;
    model->clocks = times;
    model->sending_until = times + ranks;
    model->loads = times + 2 * ranks;
    const bool succeeded = simulation_run(&model->simulation);
    for (size_t index = 0; index < count; index++)
        advance(&longest, times[index]);
    if (succeeded)
        *seconds = (double)longest * 1e-12;
    free(times);
    return succeeded;
}

bool linkload_seconds(const struct method *method, const struct topology *topology, size_t bytes,
                      struct link_speed speed, double *seconds)
{
    const struct placement *placement = topology->placement;
    if (!method->algorithm->generate || placement->nodes > PLAN_MEMBER_LIMIT || !(speed.bytes_per_second > 0))
        return false;
    /* Where every rank has a block in flight, cutting the blocks changes neither the path nor the loads. */
    const struct collective_traits *traits = &collective_traits[method->algorithm->collective];
    struct method coarse = *method;
    if (traits->input != BUFFER_ONE || traits->output != BUFFER_ONE)
        coarse.parameters.value[PARAMETER_CHUNK] = 0;

    struct block *blocks = calloc((size_t)placement->ranks, sizeof *blocks);
    struct call *calls = calloc((size_t)placement->ranks, sizeof *calls);
    for (int rank = 0; blocks && calls && rank < placement->ranks; rank++) {
        blocks[rank] = (struct block){(size_t)rank * bytes, bytes};
        calls[rank] = (struct call){.bytes = bytes, .input_blocks = blocks, .output_blocks = blocks};
    }
    struct error error;
    struct model model = {
        .simulation = {&coarse, topology, calls, &error, 1, start, deliver, finish, compute, meet},
        .picoseconds_per_byte = 1e12 / speed.bytes_per_second,
        .latency = (uint64_t)(speed.latency_seconds * 1e12),
    };
    if (blocks && calls && is_small_enough(&coarse, calls, topology))
        model.routes = route_map_create(&topology->members);
    const bool estimated = model.routes && run(&model, seconds);
    route_map_free(model.routes);
    free(calls);
    free(blocks);
    return estimated;
}
