/* tutti report: one cluster's results as a page. report/ draws it. */
#include "base/file.h"
#include "cli/common/command.h"
#include "cli/common/filter.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

struct request {
    const char *database_path, *output_path;
    struct query_filters filters;
};

enum { KEY_DATABASE = FILTER_KEY(FILTER_COUNT) };

static const struct argp_option options[] = {
    {"db", KEY_DATABASE, "FILE", 0, "The results database (default " DATABASE_DEFAULT_PATH ")", 0},
    {"output", 'o', "FILE", 0, "The page to write (default report.html), or - for stdout", 0},
    {"cluster", FILTER_KEY(FILTER_CLUSTER), "NAME", 0, "The cluster to show (default: the last one tuned)",
     0},
    FILTER_MPI_AND_CPU_OPTIONS,
    {"run", FILTER_KEY(FILTER_RUN), "N", 0, "One run, instead of the current results", 0},
    {"nodes", FILTER_KEY(FILTER_NODES), "N", 0, "Only shapes with this node count", 0},
    {"ppn", FILTER_KEY(FILTER_PPN), "N", 0, "Only shapes with this many ranks a node", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == KEY_DATABASE)
        request->database_path = argument;
    else if (key == 'o')
        request->output_path = argument;
    else
        return filter_parse_option(key, argument, state, &request->filters);
    return 0;
}

static const struct argp arguments = {
    .options = options,
    .parser = parse_option,
    .doc = "Writes one self-contained page that works offline: the gains, time against size and chunk, the "
           "fabric, node health, memory growth and thread rates."
           "\vExamples:\n"
           "  tutti report --db site.db -o report.html\n"
           "  tutti report --db site.db --cluster north --nodes 64 -o north.html",
};

static bool choose_cluster(struct page *page, struct error *error)
{
    enum { ID, NAME, CPU, MPI, DATE };
    struct table_cluster *cluster = &page->cluster;
    sqlite3_stmt *row = query_start(page->database, "latest-cluster", &page->filters);
    if (!database_next(page->database, &row))
        return database_check(page->database, error) &&
               error_set(error, "no run matches; 'tutti query runs' lists them, and 'tutti tune' adds one");
    snprintf(cluster->name, sizeof cluster->name, "%s", database_text(row, NAME));
    snprintf(cluster->cpu, sizeof cluster->cpu, "%s", database_text(row, CPU));
    snprintf(cluster->mpi, sizeof cluster->mpi, "%s", database_text(row, MPI));
    snprintf(cluster->tuned, sizeof cluster->tuned, "%s", database_text(row, DATE));
    page->filters.value[FILTER_CLUSTER_ID] = SQL_INTEGER(sqlite3_column_int64(row, ID));
    page->filters.value[FILTER_CLUSTER] = SQL_TEXT(cluster->name);
    page->filters.value[FILTER_MPI] =
        SQL_NULL; /* the id says it, and a probe under any MPI shows the hosts */
    sqlite3_finalize(row);
    return true;
}

static bool check_shapes(const struct page *page, struct error *error)
{
    if (!query_is_set(&page->filters, FILTER_NODES) && !query_is_set(&page->filters, FILTER_PPN))
        return true;
    sqlite3_stmt *row = query_start(page->database, "report-shapes", &page->filters);
    const bool found = database_next(page->database, &row);
    sqlite3_finalize(row);
    return database_check(page->database, error) &&
           (found ||
            error_set(error, "no tuned shape matches --nodes and --ppn; 'tutti query winners' lists them"));
}

static bool write_page(FILE *stream, const void *context, struct error *error)
{
    struct page page = *(const struct page *)context;
    page.stream = stream;
    page_write(&page);
    return database_check(page.database, error) &&
           (!page.is_out_of_memory || error_set(error, "out of memory"));
}

static bool report(const struct request *request, struct database *database, struct error *error)
{
    struct page page = {.database = database, .filters = request->filters};
    if (!choose_cluster(&page, error) || !check_shapes(&page, error))
        return false;
    if (strcmp(request->output_path, "-") == 0)
        return file_print(write_page, &page, error);
    if (!file_check_kind(request->output_path, PAGE_TITLE_START, "a report of Tutti's", error) ||
        !file_replace(request->output_path, write_page, &page, error))
        return false;
    error_print("wrote %s, for %s with %s on %s", request->output_path, page.cluster.name, page.cluster.mpi,
                page.cluster.cpu);
    return true;
}

static int run(int argc, char **argv)
{
    struct request request = {DATABASE_DEFAULT_PATH, .output_path = "report.html"};
    argp_parse(&arguments, argc, argv, 0, NULL, &request);
    struct error error;
    struct database *database = filter_open_database(request.database_path, &request.filters, &error);
    const bool succeeded = database && report(&request, database, &error);
    database_close(database);
    return succeeded ? EXIT_SUCCESS : command_fail(&error);
}

COMMAND(report, 72, "draw the results as one HTML page", run);
