/* tutti explain: what a table does with one call, and why. */
#include "algos/choose.h"
#include "algos/node_phases.h"
#include "algos/registry.h"
#include "base/quantity.h"
#include "cli/common/command.h"
#include "cli/common/filter.h"
#include "db/runs.h"
#include "table/folder.h"
#include "table/identity.h"

#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { RUNNERS_UP_SHOWN = 5 };

static const char device_default[] = "native on a CUDA-aware MPI, else staged";

struct request {
    const char *table_path, *database_path;
    struct query_filters filters;
    enum section kind;
    enum collective collective;
    struct shape shape;
    size_t bytes;
};

enum { KEY_DATABASE = FILTER_KEY(FILTER_COUNT) };

static const struct argp_option options[] = {
    {"bytes", FILTER_KEY(FILTER_BYTES), "SIZE", 0,
     "The call's size: the whole vector for bcast, reduce, allreduce and scans, otherwise one peer's block, "
     "or the longest",
     0},
    {"nodes", FILTER_KEY(FILTER_NODES), "N", 0, "The communicator's nodes (default 1)", 0},
    {"ppn", FILTER_KEY(FILTER_PPN), "N", 0, "Its ranks on each node", 0},
    {"buffers", FILTER_KEY(FILTER_BUFFERS), "KIND", 0,
     "host (the default), device, spread for host buffers on ranks that are spread over caches, or sparse "
     "for an alltoallv among few peers",
     0},
    {"db", KEY_DATABASE, "FILE", 0, "Add the runners-up and the margin from this results database", 0},
    {0},
};

static void complete_request(struct request *request, struct argp_state *state)
{
    struct query_filters *filters = &request->filters;
    if (state->arg_num < 2)
        argp_error(state, "name a table and a collective");
    collective_parse(filters->value[FILTER_COLLECTIVE].data, &request->collective);
    const bool is_sized = collective_traits[request->collective].sized;
    if (!query_is_set(filters, FILTER_PPN) || (is_sized && !query_is_set(filters, FILTER_BYTES)))
        argp_error(state, "describe the call: give %s--nodes and --ppn", is_sized ? "--bytes, " : "");
    if (!query_is_set(filters, FILTER_BUFFERS))
        filters->value[FILTER_BUFFERS] = SQL_TEXT("host");
    table_parse_section(filters->value[FILTER_BUFFERS].data, &request->kind);
    request->bytes = collective_has_sizes(request->collective) && query_is_set(filters, FILTER_BYTES)
                         ? (size_t)filters->value[FILTER_BYTES].integer
                         : 0;
    request->shape.nodes =
        query_is_set(filters, FILTER_NODES) ? (int)filters->value[FILTER_NODES].integer : 1;
    request->shape.ppn = (int)filters->value[FILTER_PPN].integer;
    if (request->shape.nodes > INT_MAX / request->shape.ppn)
        argp_error(state, "--nodes times --ppn is more ranks than MPI allows");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == KEY_DATABASE)
        request->database_path = argument;
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        request->table_path = argument;
    else if (key == ARGP_KEY_ARG && state->arg_num == 1)
        return filter_parse_option(FILTER_KEY(FILTER_COLLECTIVE), argument, state, &request->filters);
    else if (key == ARGP_KEY_END)
        complete_request(request, state);
    else
        return filter_parse_option(key, argument, state, &request->filters);
    return 0;
}

static const struct argp arguments = {
    .options = options,
    .parser = parse_option,
    .args_doc = "TABLE COLLECTIVE",
    .doc = "Shows which algorithm a table picks for one call, and why. TABLE may be a folder of tables."
           "\vExamples:\n"
           "  tutti explain node.yaml allreduce --bytes 8 --nodes 1 --ppn 2\n"
           "  tutti explain site.yaml alltoall --bytes 64K --nodes 16 --ppn 8 \\\n"
           "      --db site.db",
};

static void print_range(const char *name, int least, int most)
{
    printf("%s %d", name, least);
    if (most == INT_MAX)
        fputs(" and up", stdout);
    else if (most != least)
        printf(" to %d", most);
}

static void print_entry(const char *path, const struct table_entry *entry, struct shape shape)
{
    const bool covers = table_entry_covers(entry, shape);
    printf("  entry      %s:%d, %sfor ", path, entry->line, covers ? "" : "the nearest, ");
    print_range("nodes", entry->least.nodes, entry->most.nodes);
    print_range(", ppn", entry->least.ppn, entry->most.ppn);
    putchar('\n');
}

static void print_rule(const char *path, const struct table_entry *entry, const struct table_rule *rule)
{
    char from[UNITS_TEXT_CAPACITY], to[UNITS_TEXT_CAPACITY];
    const bool is_first = rule == entry->rules, is_last = rule == &entry->rules[entry->rule_count - 1];
    printf("  rule       %s:%d, for %s", path, rule->line, is_first && is_last ? "every size" : "sizes");
    if (!is_first)
        printf(" above %s", units_format_bytes(rule[-1].up_to_bytes, from));
    if (!is_last)
        printf(" up to %s", units_format_bytes(rule->up_to_bytes, to));
    putchar('\n');
}

static void print_needs(const char *label, unsigned needs)
{
    for (unsigned need = 1; need && need <= needs; need <<= 1)
        if (needs & need)
            printf("  %-10s %s\n", label, need_text(need));
}

static enum section section_of(const struct request *request, const struct table *table)
{
    if (request->kind == SECTION_DEVICE ||
        (request->kind == SECTION_SPARSE && table_tells_sparse(table, request->collective, request->shape)))
        return request->kind;
    return table_host_section(table, request->kind == SECTION_SPREAD, request->collective, request->shape);
}

/* What this command cannot know is taken to be there, and is listed as a condition. */
static struct situation situation_of(const struct request *request, const struct table *table)
{
    const struct shape shape = request->shape;
    const unsigned assumed = NEEDS_FOUND_AT_RUN_TIME & ~(table->topology ? 0 : NEED_TOPOLOGY);
    return (struct situation){table, .shape = shape,
                              .meets = needs_met_by(shape.nodes * shape.ppn, shape) | assumed,
                              .is_spread = request->kind == SECTION_SPREAD,
                              .is_sparse = section_of(request, table) == SECTION_SPARSE};
}

static void print_node_phases(const struct situation *situation, const struct method *method, size_t bytes)
{
    struct node_phase phases[NODE_PHASE_CAPACITY];
    for (size_t index = 0, count = node_phases_list(method, situation->shape, bytes, phases); index < count;
         index++) {
        const struct decision decision =
            choose_node_phase(situation, phases[index].collective, phases[index].bytes);
        const struct choice choice = method_choice(&decision.method);
        char text[CHOICE_TEXT_CAPACITY];
        printf("  node phase %s", collective_name(phases[index].collective));
        if (phases[index].bytes)
            printf(" of %s", units_format_bytes(phases[index].bytes, text));
        printf(": %s", choice_format(&choice, text));
        if (decision.answer.rule)
            printf(", by the rule in line %d\n", decision.answer.rule->line);
        else
            puts(", for want of a shared-memory rule for one node");
    }
}

/* Returns whether the rule's own algorithm runs. */
static bool print_host_choice(const struct request *request, const struct table *table)
{
    const struct situation situation = situation_of(request, table);
    const struct decision decision = choose(&situation, request->collective, request->bytes, OPERANDS_EXACT);
    const struct algorithm *algorithm = decision.method.algorithm;
    const struct choice choice = method_choice(&decision.method);
    char text[CHOICE_TEXT_CAPACITY];
    puts(choice_format(&choice, text));
    if (decision.unmet) {
        printf("  because    the rule's %s cannot apply\n", decision.answer.rule->choice.algorithm);
        print_needs("it needs", decision.unmet);
        return false;
    }
    if (decision.fallback == FALLBACK_TOO_LARGE) {
        printf("  because    the rule's %s would exceed the memory cap or the step limit here\n",
               decision.answer.rule->choice.algorithm);
        return false;
    }
    if (decision.method.piece_bytes)
        printf("  in pieces  of %s, to stay within the memory cap\n",
               units_format_bytes(decision.method.piece_bytes, text));
    print_needs("given", algorithm->needs & NEEDS_FOUND_AT_RUN_TIME);
    if (collective_traits[request->collective].reduces && algorithm->generate &&
        !(algorithm->traits & TRAIT_RANK_ORDER))
        puts("  given      a commutative operation");
    if (algorithm->traits & TRAIT_NATIVE_PHASE)
        puts("  given      a communicator of the whole job; others use messages between the nodes");
    print_node_phases(&situation, &decision.method, request->bytes);
    return true;
}

static const char *device_text(const struct algorithm *algorithm)
{
    if (algorithm_is_native(algorithm))
        return "gives a CUDA-aware MPI the GPU buffers, and else stages them";
    if (algorithm->generate)
        return "sends each message from GPU to GPU, in segments";
    return algorithm->needs & NEED_GPU_ON_EVERY_NODE
               ? "runs the host rule on one segment while others are copied"
               : "copies whole buffers around the host rule";
}

/* Completes the first line. False for a rule that no call could use. */
static bool print_choice(const struct request *request, const struct table *table,
                         const struct table_rule *rule, struct error *error)
{
    struct method method;
    char text[CHOICE_TEXT_CAPACITY];
    const bool on_host = request->kind != SECTION_DEVICE,
               is_projected = section_of(request, table) == SECTION_PROJECTED;
    if (!method_resolve_for(request->kind, request->collective, &rule->choice, &method, error)) {
        printf("%s\n  because    the rule is not valid\n", on_host ? "native" : device_default);
        return false;
    }
    if (!on_host) {
        printf("%s\n  which      %s\n", choice_format(&rule->choice, text), device_text(method.algorithm));
        print_needs("given", method.algorithm->needs & NEEDS_FOUND_AT_RUN_TIME);
    }
    if ((!on_host || print_host_choice(request, table)) && rule->speedup > 0)
        printf("  speed-up   %.2fx over native, %s\n", rule->speedup,
               is_projected ? "expected" : "when tuned");
    if (is_projected)
        puts("  projected  from measurements on fewer nodes; this shape was not measured");
    return true;
}

static bool explain_table(const struct request *request, const struct table *table, const char *path,
                          struct error *error)
{
    const struct shape shape = request->shape;
    char size[UNITS_TEXT_CAPACITY];
    fputs(collective_name(request->collective), stdout);
    if (collective_traits[request->collective].sized || request->bytes)
        printf(" of %s", units_format_bytes(request->bytes, size));
    printf("%s, nodes %d, ppn %d: ",
           request->kind == SECTION_SPARSE && section_of(request, table) != SECTION_SPARSE
               ? ""
               : table_sections[request->kind].phrase,
           shape.nodes, shape.ppn);

    const enum section kind = section_of(request, table);
    const struct table_answer answer = table_choose(table, kind, request->collective, shape, request->bytes);
    const bool is_alone = shape.nodes == 1 && shape.ppn == 1;
    if (!answer.rule || is_alone) {
        printf("%s\n  because    %s\n", request->kind == SECTION_DEVICE ? device_default : "native",
               is_alone ? "one rank has nobody to exchange with"
                        : table_why_unserved(table, kind, request->collective, shape));
        return true;
    }
    if (!print_choice(request, table, answer.rule, error))
        return error_prefix(error, "%s:%d", path, answer.rule->line);
    print_entry(path, answer.entry, shape);
    print_rule(path, answer.entry, answer.rule);
    return true;
}

/* Narrows the filters to the table's cluster, or else the latest like it, and to the nearest measured shape.
 */
static bool find_case(struct database *database, const struct table_cluster *cluster, struct shape shape,
                      struct query_filters *filters)
{
    int64_t cluster_id = runs_cluster_id(database, cluster);
    sqlite3_stmt *row = NULL;
    char series[TABLE_NAME_CAPACITY];
    struct query_filters alike = *filters;
    alike.value[FILTER_MPI] = SQL_TEXT(*cluster->mpi ? identity_mpi_series(cluster->mpi, series) : NULL);
    alike.value[FILTER_CPU] = SQL_TEXT(*cluster->cpu ? cluster->cpu : NULL);
    if (!cluster_id &&
        (((row = query_start(database, "latest-cluster", &alike)) && database_next(database, &row)) ||
         ((row = query_start(database, "latest-cluster", filters)) && database_next(database, &row)))) {
        cluster_id = sqlite3_column_int64(row, 0);
        error_print("the database does not hold the table's cluster; showing %s with %s on %s",
                    database_text(row, 1), database_text(row, 3), database_text(row, 2));
    }
    sqlite3_finalize(row);
    filters->value[FILTER_CLUSTER_ID] = SQL_INTEGER(cluster_id);
    filters->value[FILTER_NEAR_NODES] = SQL_INTEGER(shape.nodes);
    filters->value[FILTER_NEAR_PPN] = SQL_INTEGER(shape.ppn);
    filters->value[FILTER_NODES] = filters->value[FILTER_PPN] = SQL_NULL;
    row = query_start(database, "nearest-shape", filters);
    if (!database_next(database, &row))
        return false;
    filters->value[FILTER_NODES] = SQL_INTEGER(sqlite3_column_int(row, 0));
    filters->value[FILTER_PPN] = SQL_INTEGER(sqlite3_column_int(row, 1));
    sqlite3_finalize(row);
    return true;
}

/* The columns of db/queries/candidates.sql. */
enum { RUN = 0, NODES = 4, PPN, BYTES, CHOICE, STATUS, STAGE, SECONDS = 11, SPEEDUP, LEAD };

struct winner {
    double seconds, speedup;
};

static void print_times(const char *label, sqlite3_stmt *row, struct winner winner, double lead)
{
    printf("  %-10s %-40s %9s %7s", label, database_text(row, CHOICE),
           QUANTITY_TEXT(QUANTITY_SECONDS, winner.seconds * lead),
           QUANTITY_TEXT(QUANTITY_SPEEDUP, winner.speedup / lead));
}

static struct winner print_winner(sqlite3_stmt *row)
{
    const struct winner winner = {sqlite3_column_double(row, SECONDS), sqlite3_column_double(row, SPEEDUP)};
    printf("\nThe nearest measured case is %s, nodes %s, ppn %s, in run %s:\n",
           QUANTITY_TEXT(QUANTITY_SIZE, sqlite3_column_double(row, BYTES)), database_text(row, NODES),
           database_text(row, PPN), database_text(row, RUN));
    print_times("winner", row, winner, 1);
    putchar('\n');
    return winner;
}

/* A machine drifts, so times from different races cannot be compared. A runner-up's is therefore the
 * winner's, times their ratio in races that both ran in. Returns false for one that was ahead there. */
static bool print_runner_up(sqlite3_stmt *row, struct winner winner, bool is_native)
{
    const double lead = is_native ? winner.speedup : sqlite3_column_double(row, LEAD);
    if (lead < 1)
        return false;
    print_times("runner-up", row, winner, lead);
    printf("  margin %+.0f%% (%s)\n", 100 * (lead - 1), database_text(row, STAGE));
    return true;
}

static bool explain_measurements(const struct request *request, const struct table *table,
                                 struct database *database, struct error *error)
{
    struct query_filters filters = request->filters;
    const enum section kind = section_of(request, table);
    filters.value[FILTER_BUFFERS] =
        SQL_TEXT(table_sections[kind == SECTION_PROJECTED ? SECTION_HOST : kind].name);
    if (!find_case(database, &table->cluster, request->shape, &filters)) {
        printf("\n%s has no measurements of this collective.\n", request->database_path);
        return database_check(database, error);
    }
    /* A collective with one rule for all sizes was still measured at several. */
    if (!query_is_set(&filters, FILTER_BYTES))
        filters.value[FILTER_BYTES] = SQL_INTEGER(0);
    int shown = 0, passed_over = 0;
    sqlite3_stmt *row = query_start(database, "candidates", &filters);
    const struct winner winner = database_next(database, &row) ? print_winner(row) : (struct winner){0};
    while (database_next(database, &row)) {
        const bool is_native = strcmp(database_text(row, CHOICE), "native") == 0;
        if (strcmp(database_text(row, STATUS), "ok") != 0)
            printf("  %-10s %s\n", database_text(row, STATUS), database_text(row, CHOICE));
        else if (is_native || shown < RUNNERS_UP_SHOWN)
            ++*(print_runner_up(row, winner, is_native) ? &shown : &passed_over);
    }
    if (passed_over)
        printf("%d more led by too little, or too unsteadily, to earn a rule; 'tutti query candidates' lists "
               "all.\n",
               passed_over);
    return database_check(database, error);
}

static bool explain(const struct request *request, const char *path, const struct table_cluster *here,
                    struct error *error)
{
    struct table table;
    struct error difference;
    if (!table_load(path, &table, error))
        return false;
    if (strcmp(path, request->table_path) != 0)
        error_print("the table for this machine is %s", path);
    if (!identity_matches(&table.cluster, here, &difference))
        error_print("%s: %s", path, difference.message);
    struct database *database = NULL;
    const bool succeeded = (!request->database_path ||
                            (database = database_open(request->database_path, DATABASE_READ, error))) &&
                           explain_table(request, &table, path, error) &&
                           (!database || explain_measurements(request, &table, database, error));
    database_close(database);
    table_free(&table);
    return succeeded;
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    argp_parse(&arguments, argc, argv, 0, NULL, &request);
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    struct table_cluster here;
    PMPI_Get_library_version(version, &length);
    identity_describe(version, &here);

    struct error error;
    char *path = folder_find_table(request.table_path, &here, &error);
    if (path && *error.message)
        error_print("%s", error.message);
    const bool succeeded = path && explain(&request, path, &here, &error);
    free(path);
    return succeeded ? EXIT_SUCCESS : command_fail(&error);
}

COMMAND(explain, 50, "show which algorithm a table picks for a call, and why", run);
