/* tutti query: ready answers, and read-only SQL. */
#include "base/ascii.h"
#include "base/file.h"
#include "cli/common/command.h"
#include "cli/common/filter.h"
#include "cli/output/rows.h"
#include "table/collective.h"

#include <stdlib.h>

struct answer {
    const char *name;
    const char *if_empty;
};

static const struct answer answers[] = {
    {"runs", "nothing has run yet"},
    {"winners", "no tuned case matches"},
    {"candidates", "no tuned case matches"},
    {"crossovers", "no winner changes with size in the cases that match"},
    {"memory", "no tuned case or measured setting matches"},
    {"slow-nodes", "no probe has found a slow or noisy node"},
    {"failures", "no candidate that matches has been wrong, hung or crashed"},
    {"compare", "nothing to compare; it takes two runs of 'tutti tune' with a shape and a size in common"},
    {"views", "there are no views"},
};

struct request {
    const char *database_path, *question;
    const struct answer *answer; /* NULL for SQL */
    struct query_filters filters;
    enum output_form form;
};

enum { KEY_DATABASE = FILTER_KEY(FILTER_COUNT), KEY_CSV, KEY_JSON };

static const struct argp_option options[] = {
    {"db", KEY_DATABASE, "FILE", 0, "The results database (default " DATABASE_DEFAULT_PATH ")", 0},
    {"csv", KEY_CSV, NULL, 0, "Print CSV, in bytes and seconds", 0},
    {"json", KEY_JSON, NULL, 0, "Print a JSON array of objects, likewise", 0},
    {NULL, 0, NULL, 0, "Filters:", 1},
    {"cluster", FILTER_KEY(FILTER_CLUSTER), "NAME", 0, "One cluster", 0},
    FILTER_MPI_AND_CPU_OPTIONS,
    {"run", FILTER_KEY(FILTER_RUN), "N", 0, "One run, instead of the current results", 0},
    {"collective", FILTER_KEY(FILTER_COLLECTIVE), "NAME", 0, "One collective", 0},
    {"algorithm", FILTER_KEY(FILTER_ALGORITHM), "NAME", 0, "One algorithm, with any parameters", 0},
    {"buffers", FILTER_KEY(FILTER_BUFFERS), "KIND", 0,
     "host, device, spread for host buffers on ranks that are spread over caches, or sparse for an alltoallv "
     "among few peers",
     0},
    {"nodes", FILTER_KEY(FILTER_NODES), "N", 0, "One node count", 0},
    {"ppn", FILTER_KEY(FILTER_PPN), "N", 0, "One count of ranks a node", 0},
    {"bytes", FILTER_KEY(FILTER_BYTES), "SIZE", 0, "The measured size nearest to SIZE", 0},
    {0},
};

static bool asks(const struct request *request, const char *name)
{
    return request->answer && strcmp(request->answer->name, name) == 0;
}

static void take_question(struct request *request, char *question, struct argp_state *state)
{
    request->question = question;
    for (size_t index = 0; index < sizeof answers / sizeof *answers; index++)
        if (ascii_is_name(question, answers[index].name))
            request->answer = &answers[index];
    if (!request->answer && !question[strspn(question, ASCII_LETTERS "-_")])
        argp_error(
            state,
            "there is no ready answer '%s'; --help lists them, and SQL goes in quotes, as one argument",
            question);
}

static void check_request(const struct request *request, struct argp_state *state)
{
    const struct query_filters *filters = &request->filters;
    enum collective collective;
    if (!request->question)
        argp_error(state, "name a ready answer, such as winners, or give SQL");
    if (query_is_set(filters, FILTER_BEFORE) != query_is_set(filters, FILTER_AFTER))
        argp_error(state, "compare takes two run numbers, or none for the last two runs");
    if (asks(request, "candidates") &&
        (!query_is_set(filters, FILTER_COLLECTIVE) ||
         (collective_parse(filters->value[FILTER_COLLECTIVE].data, &collective) &&
          collective_traits[collective].sized && !query_is_set(filters, FILTER_BYTES))))
        argp_error(state, "candidates needs a case: give --collective and --bytes");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case KEY_DATABASE:
        request->database_path = argument;
        return 0;
    case KEY_CSV:
    case KEY_JSON:
        if (request->form == (key == KEY_CSV ? OUTPUT_JSON : OUTPUT_CSV))
            argp_error(state, "give --csv or --json, not both");
        request->form = key == KEY_CSV ? OUTPUT_CSV : OUTPUT_JSON;
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num == 0) {
            take_question(request, argument, state);
            return 0;
        }
        if (!asks(request, "compare") || state->arg_num > 2)
            return ARGP_ERR_UNKNOWN;
        return filter_parse_option(FILTER_KEY(state->arg_num == 1 ? FILTER_BEFORE : FILTER_AFTER), argument,
                                   state, &request->filters);
    case ARGP_KEY_END:
        check_request(request, state);
        return 0;
    default:
        return filter_parse_option(key, argument, state, &request->filters);
    }
}

static const struct argp arguments = {
    .options = options,
    .parser = parse_option,
    .args_doc = "ANSWER\ncompare [BEFORE AFTER]\nSQL",
    .doc = "Answers questions from the results database, which it never changes."
           "\vReady answers:\n"
           "  runs        every run, with its mean speed-up\n"
           "  winners     the choice for each collective, shape and size\n"
           "  candidates  all that raced in one case, and the winner's lead\n"
           "  crossovers  the sizes between which the winner changes\n"
           "  memory      what Tutti and the MPI take a rank\n"
           "  slow-nodes  hosts that the probe found slow or noisy\n"
           "  failures    candidates that were wrong, hung or crashed\n"
           "  compare     two runs, case by case; by default the last two\n"
           "  views       the views and columns that SQL can rely on\n\n"
           "Examples:\n"
           "  tutti query winners --collective allreduce\n"
           "  tutti query candidates --collective bcast --bytes 64K\n"
           "  tutti query --db site.db compare 3 7\n"
           "  tutti query --db site.db --csv 'select * from winners'",
};

static bool uses_every_filter(sqlite3_stmt *query, const struct request *request)
{
    for (enum query_filter filter = 0; filter < FILTER_COUNT; filter++) {
        const char *name = query_filter_name(filter);
        if (!query_is_set(&request->filters, filter) ||
            (query_uses(query, filter) && !(filter == FILTER_BYTES && asks(request, "crossovers"))))
            continue;
        if (request->answer)
            error_print("--%s does not apply to %s; leave it out", name, request->answer->name);
        else
            error_print("--%s does nothing unless the SQL uses :%s; add that, or leave it out", name, name);
        return false;
    }
    return true;
}

struct printing {
    struct database *database;
    sqlite3_stmt *query;
    const struct request *request;
};

static bool write_answer(FILE *stream, const void *context, struct error *error)
{
    const struct printing *printing = context;
    const struct request *request = printing->request;
    const bool rounds = request->answer && request->form == OUTPUT_ALIGNED;
    size_t rows;
    if (!output_rows(stream, printing->database, printing->query, rounds ? OUTPUT_ROUNDED : request->form,
                     &rows, error))
        return false;
    if (rounds && rows == 0)
        error_print("%s", request->answer->if_empty);
    return true;
}

static int answer(struct database *database, const struct request *request)
{
    struct error error;
    sqlite3_stmt *query = request->answer
                              ? query_start(database, request->answer->name, &request->filters)
                              : query_start_sql(database, request->question, &request->filters, &error);
    if (!database_check(database, &error) || !query)
        return command_fail(&error);
    if (!uses_every_filter(query, request))
        return EXIT_MISUSE;
    return file_print(write_answer, &(struct printing){database, query, request}, &error)
               ? EXIT_SUCCESS
               : command_fail(&error);
}

static int run(int argc, char **argv)
{
    struct request request = {.database_path = DATABASE_DEFAULT_PATH, .form = OUTPUT_ALIGNED};
    argp_parse(&arguments, argc, argv, 0, NULL, &request);
    struct error error;
    struct database *database = filter_open_database(request.database_path, &request.filters, &error);
    if (!database)
        return command_fail(&error);
    const int status = answer(database, &request);
    database_close(database);
    return status;
}

COMMAND(query, 70, "ask the results database: ready answers, or SQL", run);
