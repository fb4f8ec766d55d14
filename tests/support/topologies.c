#include "tests/support/topologies.h"

#include "algos/registry.h"
#include "fabric/builder.h"

#include <stdlib.h>

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

static const char *numbered(char text[32], const char *stem, int number)
{
    snprintf(text, 32, "%s%05d", stem, number);
    return text;
}

static struct fabric *two_level_tree(int hosts, int hosts_per_leaf)
{
    struct fabric_builder *builder = fabric_builder_create();
    const int spine = fabric_add_node(builder, FABRIC_SWITCH, "spine", 0);
    char name[32];
    for (int host = 0, leaf = 0; host < hosts; host++) {
        if (host % hosts_per_leaf == 0) {
            leaf = fabric_add_node(builder, FABRIC_SWITCH, numbered(name, "leaf", host / hosts_per_leaf), 0);
            fabric_connect(builder, leaf, spine);
        }
        fabric_connect(builder, fabric_add_node(builder, FABRIC_HOST, numbered(name, "host", host), 0), leaf);
    }
    struct fabric *fabric;
    struct error error;
    REQUIRE(fabric_build(builder, &fabric, &error));
    return fabric;
}

struct made_up_job job_make_up_on_hosts(int ranks, const int *node_of, const int *host_numbers,
                                        int host_count, int hosts_per_leaf)
{
    struct made_up_job job = {.fabric = two_level_tree(host_count, hosts_per_leaf)};
    int *hosts = calloc((size_t)ranks, sizeof *hosts);
    REQUIRE(hosts);
    char name[32];
    for (int rank = 0; rank < ranks; rank++)
        hosts[node_of[rank]] =
            fabric_find_name(job.fabric, numbered(name, "host", host_numbers[node_of[rank]]));
    job.topology = topology_create(ranks, node_of, job.fabric, hosts);
    REQUIRE(job.topology);
    free(hosts);
    return job;
}

static void shuffle(int *values, int count, unsigned *seed)
{
    for (int index = count - 1; index > 0; index--) {
        const int other = rand_r(seed) % (index + 1), value = values[index];
        values[index] = values[other];
        values[other] = value;
    }
}

struct made_up_job job_make_up(struct job_shape shape)
{
    const int nodes = (shape.ranks - 1) / shape.ppn + 1, candidates = nodes + nodes / 4 + 2;
    int *node_of = calloc((size_t)shape.ranks, sizeof *node_of);
    int *host_numbers = calloc((size_t)candidates, sizeof *host_numbers);
    REQUIRE(node_of && host_numbers);
    const bool regular = shape.seed == 0;
    for (int rank = 0; rank < shape.ranks; rank++)
        node_of[rank] = regular ? rank / shape.ppn : rank < nodes ? rank : rand_r(&shape.seed) % nodes;
    for (int host = 0; host < candidates; host++)
        host_numbers[host] = host;
    if (!regular) {
        shuffle(node_of, shape.ranks, &shape.seed);
        shuffle(host_numbers, candidates, &shape.seed);
    }
    const struct made_up_job job =
        job_make_up_on_hosts(shape.ranks, node_of, host_numbers, candidates - 2, shape.hosts_per_leaf);
    free(host_numbers);
    free(node_of);
    return job;
}

void job_discard(struct made_up_job *job)
{
    topology_destroy(job->topology);
    fabric_free(job->fabric);
}

struct method method_named(enum collective collective, const char *text)
{
    struct choice choice;
    struct method method;
    struct error error;
    REQUIRE(choice_parse(text, &choice, &error) && method_resolve(collective, &choice, &method, &error));
    return method;
}

bool verify_and_describe(const struct verifier_case *test, struct error *error)
{
    if (verifier_check(test, error))
        return true;
    const struct choice choice = method_choice(test->method);
    const struct placement *placement = test->topology->placement;
    char text[CHOICE_TEXT_CAPACITY];
    return error_prefix(error, "%s %s, %d ranks on %d nodes, root %d, %zu elements%s",
                        collective_name(test->method->algorithm->collective), choice_format(&choice, text),
                        placement->ranks, placement->nodes, test->root, test->elements,
                        test->in_place ? ", in place" : "");
}
