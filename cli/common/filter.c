#include "cli/common/filter.h"

#include "base/ascii.h"
#include "base/units.h"
#include "table/table.h"

#include <limits.h>

static bool parse_collective(const char *text, struct sql_value *value, struct error *error)
{
    enum collective collective;
    if (!collective_parse(text, &collective))
        return error_set(error, "'%s' is not one that Tutti serves; 'tutti algorithms' lists them", text);
    *value = SQL_TEXT(collective_name(collective));
    return true;
}

static bool parse_value(enum query_filter filter, char *text, struct sql_value *value, struct error *error)
{
    size_t bytes;
    long count;
    enum section kind;
    switch (filter) {
    case FILTER_CLUSTER:
    case FILTER_MPI:
    case FILTER_CPU:
        *value = SQL_TEXT(text);
        return true;
    case FILTER_COLLECTIVE:
        return parse_collective(text, value, error);
    case FILTER_ALGORITHM:
        for (char *letter = text; *letter; letter++)
            *letter = ascii_lower(*letter);
        *value = SQL_TEXT(text);
        return true;
    case FILTER_BUFFERS:
        if (!table_parse_section(text, &kind) || kind == SECTION_PROJECTED)
            return error_set(error, "'%s' is not host, device, spread or sparse", text);
        *value = SQL_TEXT(table_sections[kind].name);
        return true;
    case FILTER_BYTES:
        if (!units_parse_bytes(text, &bytes, error))
            return false;
        *value = SQL_INTEGER(bytes < INT64_MAX ? bytes : INT64_MAX);
        return true;
    default:
        if (!units_parse_count(text, 1, INT_MAX, &count, error))
            return false;
        *value = SQL_INTEGER(count);
        return true;
    }
}

error_t filter_parse_option(int key, char *argument, struct argp_state *state, struct query_filters *filters)
{
    if (key < FILTER_KEY(0) || key >= FILTER_KEY(FILTER_COUNT))
        return ARGP_ERR_UNKNOWN;
    const enum query_filter filter = key - FILTER_KEY(0);
    struct error error;
    if (!parse_value(filter, argument, &filters->value[filter], &error))
        argp_error(state, "%s: %s", query_filter_name(filter), error.message);
    return 0;
}

struct database *filter_open_database(const char *path, const struct query_filters *filters,
                                      struct error *error)
{
    struct database *database = database_open(path, DATABASE_READ, error);
    if (database && query_check_filters(database, filters, error))
        return database;
    database_close(database);
    return NULL;
}
