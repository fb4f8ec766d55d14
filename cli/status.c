/* tutti status: what is calibrated, stale or missing. */
#include "tuner/output/status.h"

#include "base/ascii.h"
#include "base/extremes.h"
#include "base/file.h"
#include "cli/common/command.h"
#include "front/abi.h"
#include "job/site.h"

#include <argp.h>
#include <stdlib.h>
#include <unistd.h>

struct request {
    const char *tables_path, *database_path;
    bool only_names_mpi;
};

enum { KEY_DATABASE = 256, KEY_NAME_MPI };
enum { COLUMN_COUNT = 8, CELL_CAPACITY = 1024 };

static const struct argp_option options[] = {
    {"db", KEY_DATABASE, "FILE", 0,
     "The results database (default: " DATABASE_DEFAULT_PATH ", if there is one)", 0},
    {"name-mpi", KEY_NAME_MPI, NULL, OPTION_HIDDEN, NULL, 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == KEY_DATABASE)
        request->database_path = argument;
    else if (key == KEY_NAME_MPI)
        request->only_names_mpi = true;
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        request->tables_path = argument;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp arguments = {
    .options = options,
    .parser = parse_option,
    .args_doc = "[TABLES]",
    .doc = "Lists, for each node type and MPI, whether its table is calibrated, stale, missing or broken. "
           "TABLES is a "
           "folder or one table: by default $TUTTI_TABLE, or else the folder 'tables', or else this one."
           "\vThe node types and MPIs are those that the tables and the database name, and the MPIs that "
           "Tutti has on "
           "this machine. The exit status is 1 if a table is broken.\n\n"
           "Example:\n"
           "  tutti status --db site.db tables",
};

/* Row 0 is the heading. */
static const char *cell_at(const struct status_row *rows, size_t number, int column, char text[CELL_CAPACITY])
{
    static const char *const headings[COLUMN_COUNT] = {"state", "cluster",     "mpi",    "cpu",
                                                       "tuned", "collectives", "shapes", "table"};
    if (number == 0)
        return headings[column];
    const struct status_row *row = &rows[number - 1];
    char collectives[32] = "";
    if (row->collectives)
        snprintf(collectives, sizeof collectives, "%d of %d", row->collectives, COLLECTIVE_COUNT);
    const char *const cells[COLUMN_COUNT] = {status_state_name(row->state),
                                             row->cluster.name,
                                             row->cluster.mpi,
                                             row->cluster.cpu,
                                             row->cluster.tuned,
                                             collectives,
                                             row->shapes,
                                             row->path ? row->path : ""};
    snprintf(text, CELL_CAPACITY, "%s", *cells[column] ? cells[column] : "-");
    ascii_make_printable(text);
    return text;
}

static void print_rows(struct status_row *rows, size_t count)
{
    char text[CELL_CAPACITY];
    size_t widths[COLUMN_COUNT] = {0};
    for (size_t number = 0; number <= count; number++)
        for (int column = 0; column + 1 < COLUMN_COUNT; column++)
            widths[column] = most_of(widths[column], strlen(cell_at(rows, number, column, text)) + 2);
    for (size_t number = 0; number <= count; number++) {
        for (int column = 0; column < COLUMN_COUNT; column++)
            printf("%-*s", (int)widths[column], cell_at(rows, number, column, text));
        putchar('\n');
        if (number && *rows[number - 1].note.message) {
            ascii_make_printable(rows[number - 1].note.message);
            printf("%*s%s\n", (int)widths[0], "", rows[number - 1].note.message);
        }
    }
}

static bool read_records(const char *path, struct cluster_record **records, size_t *count,
                         struct error *error)
{
    if (!path && access(DATABASE_DEFAULT_PATH, F_OK) != 0)
        return true;
    struct database *database = database_open(path ? path : DATABASE_DEFAULT_PATH, DATABASE_READ, error);
    const bool ok = database && runs_list_clusters(database, records, count, error);
    database_close(database);
    return ok;
}

/* A process can load only one MPI, so a copy of this command is asked about each back end. Returns their
 * number. */
static size_t list_installed(struct table_cluster installed[ABI_COUNT + 1])
{
    size_t count = 0;
    site_describe(NULL, &installed[count++]);
    for (const struct abi *abi = abis; abi < abis + ABI_COUNT; abi++) {
        char command[128];
        snprintf(command, sizeof command, "TUTTI_MPI=%s /proc/%ld/exe status --name-mpi 2>/dev/null",
                 abi->name, (long)getpid());
        FILE *answer = popen(command, "re");
        installed[count] = installed[0];
        count += answer && fgets(installed[count].mpi, TABLE_NAME_CAPACITY, answer);
        if (answer)
            pclose(answer);
    }
    return count;
}

static bool show(const struct request *request, const struct folder *folder, struct error *error)
{
    struct table_cluster installed[ABI_COUNT + 1];
    struct cluster_record *records = NULL;
    struct status_evidence evidence = {folder, .installed = installed,
                                       .installed_count = list_installed(installed)};
    struct status_row *rows = NULL;
    size_t count = 0;
    bool ok = read_records(request->database_path, &records, &evidence.record_count, error);
    evidence.records = records;
    if ((ok = ok && status_list(&evidence, &rows, &count, error)))
        print_rows(rows, count);
    fflush(stdout);
    for (size_t index = 0; ok && index < count; index++)
        ok = rows[index].state != STATUS_BROKEN || error_set(error, "%s is broken", rows[index].path);
    free(rows);
    free(records);
    return ok;
}

static int run(int argc, char **argv)
{
    struct request request = {.tables_path = getenv("TUTTI_TABLE")};
    if (!request.tables_path || !*request.tables_path)
        request.tables_path = file_is_folder("tables") ? "tables" : ".";
    argp_parse(&arguments, argc, argv, 0, NULL, &request);
    if (request.only_names_mpi) {
        struct table_cluster here;
        site_describe(NULL, &here);
        fputs(here.mpi, stdout);
        return EXIT_SUCCESS;
    }
    struct folder folder;
    struct error error;
    if (!folder_read(request.tables_path, &folder, &error))
        return command_fail(&error);
    const bool ok = show(&request, &folder, &error);
    folder_free(&folder);
    return ok ? EXIT_SUCCESS : command_fail(&error);
}

COMMAND(status, 42, "list what is calibrated, stale or missing", run);
