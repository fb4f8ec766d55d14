/* tutti plan: compares the alltoall schedules for a list of hosts, or prints one. */
#include "fabric/plan/plan.h"
#include "base/file.h"
#include "cli/common/command.h"
#include "cli/common/option.h"
#include "fabric/hostlist.h"
#include "probe/formats/load.h"

#include <argp.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_TOPOLOGY = 256, OPTION_ROUTES, OPTION_HOSTS, OPTION_ALGORITHM, OPTION_DUMP };
enum { HOSTS_LIMIT_BYTES = 64 << 20, UNKNOWN_HOSTS_SHOWN = 5 };

struct request {
    const char *topology_path, *routes_path, *hosts_path;
    enum plan_kind kind; /* PLAN_KIND_COUNT for all that apply */
    bool dump;
};

struct candidate {
    enum plan_kind kind;
    struct plan *plan;
    struct plan_score score;
};

struct study {
    struct fabric *fabric;
    struct hostlist names;
    int *hosts;
    struct candidate candidates[PLAN_KIND_COUNT];
    int candidate_count;
    const struct candidate *best;
};

static const struct argp_option OPTIONS[] = {
    {"topology", OPTION_TOPOLOGY, "FILE", 0,
     "The fabric: the output of ibnetdiscover or 'scontrol show topology', Slurm's topology.conf, or the "
     "fabric file beside a table",
     0},
    {"routes", OPTION_ROUTES, "FILE", 0, "Its forwarding tables: the output of dump_fts or ibroute", 0},
    {"hosts", OPTION_HOSTS, "FILE", 0, "The job's hosts in rank order: names, or lists such as node[01-64]",
     0},
    {"algorithm", OPTION_ALGORITHM, "NAME", 0,
     "Only this schedule: shift, switch_sorted, leaf_padded or routed", 0},
    {"dump", OPTION_DUMP, NULL, 0, "Print the best schedule, as 'step source_host destination_host' lines",
     0},
    {0}};

static const char HELP[] =
    "Compares the alltoall schedules for a list of hosts by the load that they put on the fabric's links. It "
    "needs no launcher and no access to the fabric.\v"
    "Examples:\n"
    "  scontrol show hostnames > hosts\n"
    "  tutti plan alltoall --topology /etc/slurm/topology.conf --hosts hosts\n"
    "  tutti plan alltoall --topology ports --routes routes --hosts hosts --dump";

static enum plan_kind parse_kind(const char *name, const struct argp_state *state)
{
    for (enum plan_kind kind = 0; kind < PLAN_KIND_COUNT; kind++) {
        if (strcasecmp(name, plan_kind_name(kind)) == 0)
            return kind;
    }
    argp_error(state, "no schedule '%s'; choose shift, switch_sorted, leaf_padded or routed", name);
    return PLAN_KIND_COUNT;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case OPTION_TOPOLOGY:
        option_one_file(state, "--topology", value, &request->topology_path);
        return 0;
    case OPTION_ROUTES:
        option_one_file(state, "--routes", value, &request->routes_path);
        return 0;
    case OPTION_HOSTS:
        option_one_file(state, "--hosts", value, &request->hosts_path);
        return 0;
    case OPTION_ALGORITHM:
        request->kind = parse_kind(value, state);
        return 0;
    case OPTION_DUMP:
        request->dump = true;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num > 0)
            return ARGP_ERR_UNKNOWN;
        if (strcasecmp(value, "alltoall") != 0)
            argp_error(state, "only alltoall has schedules to compare, not '%s'", value);
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num == 0 || !request->topology_path || !request->hosts_path)
            argp_error(state, "needs the collective, alltoall, and both --topology and --hosts");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool read_hosts(const char *path, struct hostlist *names, struct error *error)
{
    char *text;
    size_t length;
    if (!file_read(path, HOSTS_LIMIT_BYTES, &text, &length, error))
        return false;
    const bool parsed = hostlist_parse_file(scan_tidy(text, length), path, names, error);
    free(text);
    if (parsed && names->count > PLAN_MEMBER_LIMIT)
        return error_set(
            error, "%s: %d hosts are more than the %d that can be planned for; such jobs use the shifts",
            path, names->count, PLAN_MEMBER_LIMIT);
    return parsed;
}

/* Two spellings of a host would send each other messages over the fabric. */
static void find_each_host_once(struct study *study)
{
    char **names = study->names.names;
    int kept = 0;
    for (int i = 0; i < study->names.count; i++) {
        const int host = fabric_find_name(study->fabric, names[i]);
        int earlier = 0;
        while (earlier < kept && study->hosts[earlier] != host)
            earlier++;
        if (host != FABRIC_NONE && earlier < kept) {
            error_print("'%s' is the same host as '%s', and counts once", names[i], names[earlier]);
            free(names[i]);
        } else {
            study->hosts[kept] = host;
            names[kept++] = names[i];
        }
    }
    study->names.count = kept;
}

static bool match_hosts(const struct request *request, struct study *study, struct error *error)
{
    const struct hostlist *names = &study->names;
    study->hosts = calloc(names->count, sizeof *study->hosts);
    if (!study->hosts)
        return error_set(error, "out of memory");
    find_each_host_once(study);
    int unknown = 0;
    for (int i = 0; i < names->count; i++)
        unknown += study->hosts[i] == FABRIC_NONE;
    if (unknown == names->count)
        return error_set(error, "%s: neither '%s' nor any other of its hosts is in %s", request->hosts_path,
                         names->names[0], request->topology_path);
    for (int i = 0, shown = 0; i < names->count && shown < UNKNOWN_HOSTS_SHOWN; i++) {
        if (study->hosts[i] == FABRIC_NONE && ++shown)
            error_print("host '%s' is not in the topology, so its links are not counted", names->names[i]);
    }
    if (unknown > UNKNOWN_HOSTS_SHOWN)
        error_print("%d more hosts are not in the topology", unknown - UNKNOWN_HOSTS_SHOWN);
    return true;
}

static bool load_inputs(const struct request *request, struct study *study, struct error *error)
{
    struct fabric_source source;
    if (!read_hosts(request->hosts_path, &study->names, error) ||
        !fabric_load(request->topology_path, request->routes_path, &study->fabric, &source, error))
        return false;
    for (int i = 0; i < source.note_count; i++)
        error_print("%s", source.notes[i]);
    return match_hosts(request, study, error);
}

/* Steps fitted to guessed routes would win in the model and nowhere else. */
static bool is_wanted(const struct request *request, const struct fabric *fabric, enum plan_kind kind)
{
    if (request->kind != PLAN_KIND_COUNT)
        return kind == request->kind;
    return kind != PLAN_ROUTED || fabric->routed_switch_count > 0;
}

static bool make_plans(const struct request *request, struct study *study, struct error *error)
{
    const struct plan_members members = {study->fabric, study->hosts, study->names.count};
    for (enum plan_kind kind = 0; kind < PLAN_KIND_COUNT; kind++) {
        if (!is_wanted(request, study->fabric, kind))
            continue;
        struct candidate *candidate = &study->candidates[study->candidate_count++];
        *candidate = (struct candidate){.kind = kind, .plan = plan_create(kind, &members)};
        if (!candidate->plan || !plan_score(candidate->plan, &members, &candidate->score))
            return error_set(error, "out of memory");
        if (!study->best || candidate->score.cost < study->best->score.cost)
            study->best = candidate;
    }
    return study->best;
}

static void print_messages(const struct study *study)
{
    const struct plan *plan = study->best->plan;
    char *const *names = study->names.names;
    for (int step = 0; step < plan_step_count(plan); step++) {
        for (int source = 0; source < study->names.count; source++) {
            const int destination = plan_destination(plan, step, source);
            if (destination != PLAN_IDLE)
                printf("%d %s %s\n", step, names[source], names[destination]);
        }
    }
}

static void print_link(const struct fabric *fabric, int port)
{
    if (port == FABRIC_NONE)
        puts("an unknown host's link");
    else
        printf("%s port %d -> %s\n", fabric->nodes[fabric->ports[port].node].name, fabric->ports[port].number,
               fabric->nodes[fabric_neighbor(fabric, port)].name);
}

static double in_messages(int64_t cost)
{
    return (double)cost / PLAN_MESSAGE_COST;
}

static void print_comparison(const struct study *study)
{
    const struct plan_score *shared = &study->best->score;
    if (!shared->bound) {
        puts("alltoall on one host sends nothing over the fabric");
        return;
    }
    printf("alltoall on %d hosts; a cost of 1 is one message alone on a host's link\n", study->names.count);
    if (!study->fabric->routed_switch_count)
        puts("routes: none given, so shortest paths stand in, and links of unknown speed count as equal");
    else if (shared->guessed_pairs)
        printf("routes: shortest paths stand in for %" PRId64 " missing ones\n", shared->guessed_pairs);
    printf("bound: %.1f, on ", in_messages(shared->bound));
    print_link(study->fabric, shared->bound_port);

    printf("\n%-14s %6s %10s %10s  %s\n", "schedule", "steps", "cost", "cost/bound",
           "busiest link in a step");
    for (int i = 0; i < study->candidate_count; i++) {
        const struct candidate *candidate = &study->candidates[i];
        const struct plan_score *score = &candidate->score;
        printf("%-14s %6d %10.1f %10.3f  %d on ", plan_kind_name(candidate->kind),
               plan_step_count(candidate->plan), in_messages(score->cost),
               (double)score->cost / (double)score->bound, score->busiest_messages);
        print_link(study->fabric, score->busiest_port);
    }
    if (study->candidate_count > 1)
        printf("\nbest: %s\n", plan_kind_name(study->best->kind));
}

static int run_plan(int argc, char **argv)
{
    static const struct argp parser = {
        .options = OPTIONS, .parser = parse_option, .args_doc = "alltoall", .doc = HELP};
    struct request request = {.kind = PLAN_KIND_COUNT};
    argp_parse(&parser, argc, argv, 0, NULL, &request);

    struct study study = {0};
    struct error error;
    const bool planned = load_inputs(&request, &study, &error) && make_plans(&request, &study, &error);
    if (planned)
        (request.dump ? print_messages : print_comparison)(&study);
    for (int i = 0; i < study.candidate_count; i++)
        plan_free(study.candidates[i].plan);
    free(study.hosts);
    hostlist_free(&study.names);
    fabric_free(study.fabric);
    return planned ? EXIT_SUCCESS : command_fail(&error);
}

COMMAND(plan, 65, "compare the alltoall schedules for a list of hosts", run_plan);
