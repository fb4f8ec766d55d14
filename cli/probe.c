/* tutti probe: describes the cluster. */
#include "cli/output/probe.h"

#include "base/file.h"
#include "cli/common/command.h"
#include "cli/common/option.h"
#include "db/cluster.h"
#include "db/runs.h"
#include "job/job.h"
#include "job/ranks.h"
#include "job/site.h"
#include "probe/probe.h"

#include <argp.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEY_TOPOLOGY = 256,
    KEY_ROUTES,
    KEY_ADAPTER,
    KEY_HWLOC,
    KEY_DATABASE,
    KEY_CLUSTER,
    KEY_JSON,
    KEY_SAVE_FABRIC
};

struct arguments {
    struct probe_request request;
    const char **hwloc_paths;
    const char *database_path, *cluster_name, *fabric_path;
    bool json;
};

static const struct argp_option options[] = {
    {"topology", KEY_TOPOLOGY, "FILE", 0, "The fabric: saved ibnetdiscover output, or Slurm's topology", 0},
    {"routes", KEY_ROUTES, "FILE", 0, "Its forwarding tables, saved from dump_fts or ibroute", 0},
    {"adapter", KEY_ADAPTER, "NAME[:PORT]", 0,
     "Read the live subnet through this adapter (default: the first active)", 0},
    {"hwloc", KEY_HWLOC, "FILE", 0, "A node saved by 'lstopo node.xml'; repeat it to compare nodes", 0},
    {"json", KEY_JSON, NULL, 0, "Print one JSON object instead of the summary", 0},
    {"db", KEY_DATABASE, "FILE", 0, "Also store the result in this database", 0},
    {"cluster", KEY_CLUSTER, "NAME", 0, "The cluster's name there, as for 'tutti tune'", 0},
    {"save-fabric", KEY_SAVE_FABRIC, "FILE", 0, "Also save the fabric and its routes, for a later --topology",
     0},
    {0},
};

static const char description[] =
    "Describes the nodes, GPUs, HCAs and fabric of the job that it is started in, measures their health, and "
    "points out what could spoil a calibration. Started bare, it runs on the local cores. Given files and no "
    "launcher, it only describes the files.\v"
    "The fabric comes from --topology, else from the live InfiniBand subnet, else from timing.\n\n"
    "Examples:\n"
    "  tutti probe\n"
    "  srun -N 64 tutti probe --db tutti.db\n"
    "  tutti probe --topology ports.txt --routes routes.txt --json\n"
    "  tutti probe --hwloc node1.xml --hwloc node2.xml";

static bool names_input(const struct arguments *arguments, const char *path)
{
    const char *const inputs[] = {arguments->request.topology_path, arguments->request.routes_path,
                                  arguments->database_path};
    bool found = false;
    for (size_t input = 0; input < sizeof inputs / sizeof *inputs; input++)
        found |= inputs[input] && (strcmp(inputs[input], path) == 0 || file_same(inputs[input], path));
    for (int input = 0; input < arguments->request.hwloc_count; input++)
        found |= file_same(arguments->hwloc_paths[input], path);
    return found;
}

static void check_arguments(const struct arguments *arguments, struct argp_state *state)
{
    if (arguments->request.routes_path && !arguments->request.topology_path)
        argp_error(state, "--routes needs the --topology that they belong to");
    if (arguments->request.adapter && arguments->request.topology_path)
        argp_error(state, "give --adapter for the live subnet or --topology for a saved one, not both");
    if (arguments->request.hwloc_count > 1 && job_is_launched())
        argp_error(state,
                   "in a job, one --hwloc file stands for every node; compare several without a launcher");
    if (arguments->fabric_path && names_input(arguments, arguments->fabric_path))
        argp_error(state, "--save-fabric would overwrite %s", arguments->fabric_path);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    switch (key) {
    case KEY_TOPOLOGY:
        option_one_file(state, "--topology", value, &arguments->request.topology_path);
        return 0;
    case KEY_ADAPTER:
        arguments->request.adapter = value;
        return 0;
    case KEY_ROUTES:
        option_one_file(state, "--routes", value, &arguments->request.routes_path);
        return 0;
    case KEY_HWLOC:
        arguments->hwloc_paths[arguments->request.hwloc_count++] = value;
        return 0;
    case KEY_DATABASE:
        arguments->database_path = value;
        return 0;
    case KEY_CLUSTER:
        arguments->cluster_name = value;
        return 0;
    case KEY_SAVE_FABRIC:
        arguments->fabric_path = value;
        return 0;
    case KEY_JSON:
        arguments->json = true;
        return 0;
    case ARGP_KEY_END:
        check_arguments(arguments, state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Before measuring, so that a wrong path costs no time. */
static bool open_outputs(const struct arguments *arguments, struct database **database, struct error *error)
{
    if (arguments->fabric_path &&
        (!file_check_kind(arguments->fabric_path, FABRIC_FILE_MARK, "a fabric file of Tutti's", error) ||
         !file_can_replace(arguments->fabric_path, error)))
        return false;
    return !arguments->database_path ||
           (*database = database_open(arguments->database_path, DATABASE_WRITE, error));
}

static bool store(const char *name, const struct cluster *cluster, struct database *database,
                  struct error *error)
{
    struct table_cluster site;
    site_describe(name, &site);
    const struct run_description run_description = {
        .cluster = &site, .command = "probe", .nodes = cluster->host_count, .ranks = cluster->rank_count};
    int64_t run;
    return runs_start(database, &run_description, &run, error) &&
           cluster_store(database, run, cluster, error) && runs_finish(database, run, error);
}

static bool deliver(const struct arguments *arguments, const struct cluster *cluster,
                    struct database *database, struct error *error)
{
    if (!arguments->json)
        probe_print_summary(cluster);
    else if (!probe_print_json(cluster, error))
        return false;
    if (database && !store(arguments->cluster_name, cluster, database, error))
        return false;
    if (arguments->fabric_path && !cluster->fabric)
        return error_set(error, "found no fabric to save in %s", arguments->fabric_path);
    return !arguments->fabric_path || fabric_save(cluster->fabric, arguments->fabric_path, error);
}

static int probe_in_job(MPI_Comm world, void *context)
{
    const struct arguments *arguments = context;
    const bool is_root = ranks_own(world) == 0;
    struct database *database = NULL;
    struct cluster cluster = {0};
    struct error error;
    const bool done = ranks_agree(world, !is_root || open_outputs(arguments, &database, &error), &error) &&
                      probe_job(world, &arguments->request, &cluster, &error) &&
                      (!is_root || deliver(arguments, &cluster, database, &error));
    cluster_free(&cluster);
    database_close(database);
    return done || !is_root ? EXIT_SUCCESS : command_fail(&error);
}

static int describe_files(const struct arguments *arguments)
{
    struct database *database = NULL;
    struct cluster cluster;
    struct error error;
    const bool done = probe_files(&arguments->request, &cluster, &error) &&
                      open_outputs(arguments, &database, &error) &&
                      deliver(arguments, &cluster, database, &error);
    cluster_free(&cluster);
    database_close(database);
    return done ? EXIT_SUCCESS : command_fail(&error);
}

static int run(int argc, char **argv)
{
    struct arguments arguments = {.hwloc_paths = ranks_allocate(argc, sizeof *arguments.hwloc_paths)};
    arguments.request = (struct probe_request){
        .hwloc_paths = arguments.hwloc_paths, .whole_subnet = true, .measure_gpus = true};
    argp_parse(&(struct argp){.options = options, .parser = parse_option, .doc = description}, argc, argv, 0,
               NULL, &arguments);
    const bool has_files = arguments.request.topology_path || arguments.request.hwloc_count > 0;
    const int status = has_files && !job_is_launched()
                           ? describe_files(&arguments)
                           : job_run(argc, argv, MPI_THREAD_SINGLE, probe_in_job, &arguments);
    free(arguments.hwloc_paths);
    return status;
}

COMMAND(probe, 10, "describe the nodes and the fabric, and check their health", run);
