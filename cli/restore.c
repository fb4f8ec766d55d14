/* tutti restore: brings back an earlier version of a table. */
#include "base/file.h"
#include "cli/common/command.h"
#include "cli/common/option.h"
#include "table/difference.h"
#include "table/history.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

struct request {
    const char *table_path;
    int version; /* 0 for the one before the current */
    bool lists;
};

static const struct argp_option options[] = {
    {"list", 'l', NULL, 0, "List the versions and what each changed, and restore nothing", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == 'l')
        request->lists = true;
    else if (key == ARGP_KEY_ARG && state->arg_num == 0)
        request->table_path = argument;
    else if (key == ARGP_KEY_ARG && state->arg_num == 1)
        request->version = option_count(state, "VERSION", argument, 1, INT_MAX);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "which table?");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp arguments = {
    .options = options,
    .parser = parse_option,
    .args_doc = "TABLE [VERSION]",
    .doc = "Brings back an earlier version of a table, with its fabric file: by default the last one that "
           "differs "
           "from the table as it is. What it replaces becomes a version too, so nothing is lost."
           "\vExamples:\n"
           "  tutti restore site.yaml\n"
           "  tutti restore --list site.yaml\n"
           "  tutti restore site.yaml 3",
};

static void list_versions(const struct history *history)
{
    struct table before = {0};
    bool has_before = false;
    for (int version = 1; version <= history->count; version++) {
        char path[PATH_MAX], date[32];
        struct stat status;
        struct table table = {0};
        struct error error;
        if (stat(history_path(history, version, "yaml", path), &status) != 0)
            continue;
        strftime(date, sizeof date, "%F %T UTC", gmtime_r(&status.st_mtime, &(struct tm){0}));
        printf("version %d, %s%s\n", version, date, history_is_current(history, version) ? " (current)" : "");
        if (!table_load(path, &table, &error)) {
            printf("  broken: %s\n", error.message);
            continue;
        }
        if (has_before)
            table_print_changes(&before, &table, stdout);
        table_free(&before);
        before = table;
        has_before = true;
    }
    table_free(&before);
}

static bool can_load(const struct history *history, int version, struct table *table, struct error *error)
{
    char path[PATH_MAX];
    return table_load(history_path(history, version, "yaml", path), table, error);
}

static int previous_version(const struct history *history)
{
    int version = history->count;
    for (struct table table = {0}; version > 0; version--)
        if (!history_is_current(history, version) && can_load(history, version, &table, &(struct error){0})) {
            table_free(&table);
            break;
        }
    return version;
}

static bool restore(struct history *history, int version, struct error *error)
{
    const char *path = history->table_path;
    struct table before = {0}, after = {0};
    if (!version && !(version = previous_version(history)))
        return error_set(error, "%s has had no other version", path);
    if (version > history->count)
        return error_set(error, "%s has no version %d; --list shows them", path, version);
    const bool was_valid = table_load(path, &before, error);
    const bool restored =
        can_load(history, version, &after, error) && history_restore(history, version, error);
    if (restored)
        printf("Restored version %d of %s.\n", version, path);
    if (restored && was_valid)
        table_print_changes(&before, &after, stdout);
    table_free(&before);
    table_free(&after);
    return restored;
}

static bool serve(const struct request *request, struct error *error)
{
    struct history history;
    if (file_is_folder(request->table_path))
        return error_set(error, "%s is a folder; name one of its tables, which 'tutti status' lists",
                         request->table_path);
    if (!history_open(request->table_path, false, &history, error))
        return false;
    const bool has_versions = history.count > 0;
    if (request->lists)
        list_versions(&history);
    history_close(&history);
    if (!has_versions)
        return error_set(error,
                         "%s has no earlier versions; they are kept from the first time that Tutti writes it",
                         request->table_path);
    if (request->lists)
        return true;
    if (!history_open(request->table_path, true, &history, error))
        return false;
    const bool restored = restore(&history, request->version, error);
    history_close(&history);
    return restored;
}

static int run(int argc, char **argv)
{
    struct request request = {0};
    argp_parse(&arguments, argc, argv, 0, NULL, &request);
    struct error error;
    return serve(&request, &error) ? EXIT_SUCCESS : command_fail(&error);
}

COMMAND(restore, 45, "bring back an earlier version of a table", run);
