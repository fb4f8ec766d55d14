/* Does, in one process, what one rank of a very large job does before and in its calls: opens the fabric,
 * finds its placement, makes its rules, and generates the steps of every algorithm at sizes from 8 B to 1
 * GiB. No data moves.
 *
 * usage: scale [NODES [PPN]]      the default is 4096 128, on scattered hosts of a fat tree twice as large */
#include "algos/cost/limits.h"
#include "algos/registry.h"
#include "algos/rules.h"
#include "base/clock.h"
#include "engine/group.h"
#include "engine/routes.h"
#include "fabric/builder.h"
#include "fabric/image.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HOSTS_PER_LEAF = 32, SPINES = 32, LARGEST_BUFFER_BYTES = 1 << 30 };

static void *require(void *memory)
{
    if (!memory) {
        error_print("out of memory");
        exit(EXIT_FAILURE);
    }
    return memory;
}

static double mebibytes(size_t bytes)
{
    return (double)bytes / MIB;
}

static size_t allocated_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static int add_numbered(struct fabric_builder *builder, enum fabric_kind kind, const char *stem, int number)
{
    char name[32];
    snprintf(name, sizeof name, "%s%05d", stem, number);
    return fabric_add_node(builder, kind, name, 0);
}

/* Switches are numbered leaves first, and a leaf's ports lead to its hosts and then to the spines. A route
 * climbs to the spine of the destination's number. */
static char *make_fabric_image(int hosts, size_t *bytes)
{
    const int leaves = (hosts + HOSTS_PER_LEAF - 1) / HOSTS_PER_LEAF;
    struct fabric_builder *builder = fabric_builder_create();
    for (int leaf = 0; leaf < leaves; leaf++)
        for (int port = 0; port < HOSTS_PER_LEAF + SPINES; port++)
            fabric_connect(builder, add_numbered(builder, FABRIC_SWITCH, "leaf", leaf),
                           port < HOSTS_PER_LEAF
                               ? add_numbered(builder, FABRIC_HOST, "node", leaf * HOSTS_PER_LEAF + port)
                               : add_numbered(builder, FABRIC_SWITCH, "spine", port));
    struct fabric *fabric = NULL;
    struct error error;
    fabric_build(builder, &fabric, &error);
    require(fabric);
    for (int node = 0; node < fabric->switch_count; node++)
        for (int host = 0; host < fabric->host_count; host++) {
            const int leaf = host / HOSTS_PER_LEAF, port = node >= leaves ? leaf
                                                           : node == leaf ? host % HOSTS_PER_LEAF
                                                                          : HOSTS_PER_LEAF + host % SPINES;
            fabric_set_route(fabric, node, fabric->index.first_host_port + host, port + 1, &error);
        }
    char *image = require(fabric_image_create(fabric, bytes));
    fabric_free(fabric);
    return image;
}

static struct group *join(struct world *world, struct shape shape, const struct fabric *fabric)
{
    *world = (struct world){.ranks = shape.nodes * shape.ppn,
                            .nodes = shape.nodes,
                            .node_size = shape.ppn,
                            .options.fabric = fabric,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    int *members = require(calloc((size_t)world->ranks, sizeof *members));
    world->node_of = require(calloc((size_t)world->ranks, sizeof *world->node_of));
    world->node_ranks = require(calloc((size_t)shape.ppn, sizeof *world->node_ranks));
    world->hosts = require(calloc((size_t)shape.nodes, sizeof *world->hosts));
    for (int rank = 0; rank < world->ranks; rank++) {
        members[rank] = rank;
        world->node_of[rank] = rank / shape.ppn;
    }
    for (int rank = 0; rank < shape.ppn; rank++)
        world->node_ranks[rank] = rank;
    unsigned seed = 1;
    for (int node = 0; node < shape.nodes; node++) {
        const int other = rand_r(&seed) % (node + 1);
        world->hosts[node] = world->hosts[other];
        world->hosts[other] = fabric->switch_count + 2 * node + rand_r(&seed) % 2;
    }
    struct group *group = require(group_find(world, members, world->ranks));
    free(members);
    require((void *)group_locality(group));
    return group;
}

struct counter {
    struct schedule schedule;
    size_t steps;
};

static void count_step(struct schedule *schedule, const struct step *step)
{
    (void)step;
    ((struct counter *)schedule)->steps++;
}

static void count_strided(struct schedule *schedule, const struct strided_copy *copy)
{
    (void)copy;
    ((struct counter *)schedule)->steps++;
}

struct worst {
    double value;
    const struct algorithm *algorithm;
    size_t bytes;
};

struct findings {
    struct worst seconds, steps, memory_bytes;
    int served, refused;
};

static void note(struct worst *worst, double value, const struct algorithm *algorithm, size_t bytes)
{
    if (value > worst->value)
        *worst = (struct worst){value, algorithm, bytes};
}

/* Like the executor, it generates once to measure the scratch and once to run. */
static void generate(const struct method *method, struct group *group, size_t bytes,
                     struct findings *findings)
{
    const struct algorithm *algorithm = method->algorithm;
    const struct collective_traits *traits = &collective_traits[algorithm->collective];
    const struct locality *locality = group_locality(group);
    const size_t lists = (size_t)(traits->input == BUFFER_VARYING) + (traits->output == BUFFER_VARYING),
                 piece_bytes = method->piece_bytes ? least_of(method->piece_bytes, bytes) : bytes;
    const size_t pieces = most_of(piece_count(bytes, piece_bytes), 1);
    struct block *blocks = require(calloc((size_t)group->ranks, sizeof *blocks));
    for (int rank = 0; rank < group->ranks; rank++)
        blocks[rank] = (struct block){(size_t)rank * bytes, bytes};
    const struct call call = {.bytes = piece_bytes, .input_blocks = blocks, .output_blocks = blocks};
    struct problem problem = problem_of_call(method, &call, locality->topology->placement, 0);
    problem.peer_schedule = locality->shifts[PLAN_PADDED];
    struct counter counter = {.schedule = {count_step, .take_strided = count_strided}};
    const double start = clock_seconds();
    const size_t scratch_bytes = schedule_measure_scratch(algorithm->generate, &problem);
    algorithm->generate(&counter.schedule, &problem);
    note(&findings->seconds, (clock_seconds() - start) * (double)pieces, algorithm, bytes);
    note(&findings->steps, (double)(counter.steps * pieces), algorithm, bytes);
    note(&findings->memory_bytes, (double)(scratch_bytes + lists * (size_t)group->ranks * sizeof *blocks),
         algorithm, bytes);
    free(blocks);
}

/* Returns the time that the rules took. */
static double try_algorithm(const struct algorithm *algorithm, struct group *group, struct findings *findings)
{
    static const struct table no_rules;
    const struct collective_traits *traits = &collective_traits[algorithm->collective];
    struct method forced[COLLECTIVE_COUNT] = {0};
    forced[algorithm->collective] = method_preset(algorithm->collective, algorithm->name);
    const double start = clock_seconds();
    struct rules *rules = require(rules_create(&(struct situation){
        &no_rules, forced, .shape = group->shape, .meets = group->meets | NEED_SHARED_MEMORY}));
    const double seconds = clock_seconds() - start;
    const size_t blocks =
        traits->input > BUFFER_ONE || traits->output > BUFFER_ONE ? (size_t)group->ranks : 1;
    for (size_t bytes = 8; bytes * blocks <= LARGEST_BUFFER_BYTES; bytes *= 8) {
        const struct rule *rule = rules_find(rules, algorithm->collective, OPERANDS_EXACT, bytes);
        ++*(rule->native ? &findings->refused : &findings->served);
        if (!rule->native)
            generate(&rule->method, group, traits->input == BUFFER_NONE ? 0 : bytes, findings);
    }
    free(rules);
    return seconds;
}

/* In a process of its own, whose peak memory is then the planner's. */
static void plan_routes(const struct world *world)
{
    struct plan_members members = {world->options.fabric, world->hosts, world->nodes};
    while (!routes_can_be_planned(members.count, TABLE_DEFAULT_MEMORY_BYTES))
        members.count--;
    fflush(stdout);
    malloc_trim(0);
    const pid_t child = fork();
    if (child == 0) {
        struct rusage before, after;
        getrusage(RUSAGE_SELF, &before);
        const double start = clock_seconds();
        plan_free(require(plan_create(PLAN_ROUTED, &members)));
        getrusage(RUSAGE_SELF, &after);
        printf("routes, for the %d nodes that the cap allows: %.2f s, %.1f MiB on one rank\n", members.count,
               clock_seconds() - start, (double)(after.ru_maxrss - before.ru_maxrss) / KIB);
        exit(EXIT_SUCCESS);
    }
    waitpid(child, NULL, 0);
}

static void print_worst(const char *label, double value, const struct worst *worst)
{
    if (worst->algorithm)
        printf("%s: %.3g, in %s %s of %zu B\n", label, value, collective_name(worst->algorithm->collective),
               worst->algorithm->name, worst->bytes);
}

int main(int argc, char **argv)
{
    const struct shape shape = {argc > 1 ? (int)strtol(argv[1], NULL, 10) : 4096,
                                argc > 2 ? (int)strtol(argv[2], NULL, 10) : 128};
    if (shape.nodes < 2 || shape.ppn < 2) {
        error_print("usage: scale [NODES [PPN]], both above 1");
        return EXIT_FAILURE;
    }
    size_t image_bytes;
    char *image = make_fabric_image(2 * shape.nodes, &image_bytes);
    const size_t before_bytes = allocated_bytes();
    const double start = clock_seconds();
    struct world world;
    struct group *group = join(&world, shape, require(fabric_image_open(image)));
    const double set_up_seconds = clock_seconds() - start;
    const size_t kept_bytes = allocated_bytes() - before_bytes;
    printf("# %d x %d ranks, as rank 0, with a cap of %.0f MiB\n", shape.nodes, shape.ppn,
           mebibytes(TABLE_DEFAULT_MEMORY_BYTES));
    printf("set-up: %.3f s, %.1f MiB per rank, and %.1f MiB per node for the fabric\n", set_up_seconds,
           mebibytes(kept_bytes), mebibytes(image_bytes));
    plan_routes(&world);

    struct findings findings = {0};
    double rules_seconds = 0;
    for (size_t index = 0; index < registry_count(); index++)
        if (registry_at(index)->cost)
            rules_seconds = fmax(rules_seconds, try_algorithm(registry_at(index), group, &findings));
    printf("rules: at most %.4f s; %d cases are served, and %d left to the MPI by a limit\n", rules_seconds,
           findings.served, findings.refused);
    print_worst("longest generation, s", findings.seconds.value, &findings.seconds);
    print_worst("most steps", findings.steps.value, &findings.steps);
    print_worst("most memory with a call's, MiB", mebibytes(kept_bytes + (size_t)findings.memory_bytes.value),
                &findings.memory_bytes);
    return EXIT_SUCCESS;
}
