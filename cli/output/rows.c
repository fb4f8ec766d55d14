#include "cli/output/rows.h"

#include "base/ascii.h"
#include "base/quantity.h"

#include <jansson.h>
#include <stdlib.h>

/* Rows are aligned a batch at a time, so that memory stays flat however many there are. */
enum { ALIGNED_BATCH_ROWS = 20000, COLUMN_GAP = 2 };

struct cursor {
    FILE *stream;
    struct database *database;
    sqlite3_stmt *row; /* NULL after the last */
    size_t rows;
    int columns;
};

static void advance(struct cursor *cursor)
{
    cursor->rows++;
    database_next(cursor->database, &cursor->row);
}

static bool is_number(sqlite3_stmt *row, int column)
{
    const int type = sqlite3_column_type(row, column);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* A spreadsheet would run text that starts like a formula; an apostrophe keeps it text. */
static void print_csv_field(FILE *stream, const char *text, bool is_text, int column)
{
    const bool is_formula = is_text && strspn(text + strspn(text, " "), "=+-@\t\r") > 0;
    const bool is_quoted = is_formula || strpbrk(text, "\",;\t\r\n");
    fputs(column ? "," : "", stream);
    if (!is_quoted) {
        fputs(text, stream);
        return;
    }
    fputs(is_formula ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', stream);
        putc(*text, stream);
    }
    putc('"', stream);
}

static void print_csv(struct cursor *cursor, char *const *names)
{
    FILE *stream = cursor->stream;
    for (int column = 0; column < cursor->columns; column++)
        print_csv_field(stream, names[column], true, column);
    putc('\n', stream);
    for (; cursor->row; advance(cursor)) {
        for (int column = 0; column < cursor->columns; column++) {
            const bool is_text = !is_number(cursor->row, column);
            print_csv_field(stream, database_text(cursor->row, column), is_text, column);
        }
        putc('\n', stream);
    }
}

/* What JSON cannot hold, such as bytes that are not UTF-8, becomes null. */
static void print_json_text(FILE *stream, const char *text)
{
    json_t *value = json_string(text);
    json_dumpf(value ? value : json_null(), stream, JSON_ENCODE_ANY);
    json_decref(value);
}

static void print_json_value(FILE *stream, sqlite3_stmt *row, int column)
{
    const int type = sqlite3_column_type(row, column);
    const char *text = database_text(row, column);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        print_json_text(stream, text);
    else
        fputs(type == SQLITE_NULL || strstr(text, "Inf") ? "null" : text, stream);
}

static void print_json(struct cursor *cursor, char *const *names)
{
    FILE *stream = cursor->stream;
    putc('[', stream);
    for (; cursor->row; advance(cursor)) {
        fputs(cursor->rows ? ",\n {" : "\n {", stream);
        for (int column = 0; column < cursor->columns; column++) {
            fputs(column ? ", " : "", stream);
            print_json_text(stream, names[column]);
            fputs(": ", stream);
            print_json_value(stream, cursor->row, column);
        }
        putc('}', stream);
    }
    fputs(cursor->rows ? "\n]\n" : "]\n", stream);
}

/* A column's name ends in its unit. */
static enum quantity quantity_of_column(const char *name)
{
    static const struct {
        const char *ending;
        enum quantity quantity;
    } endings[] = {{"bytes_per_second", QUANTITY_BANDWIDTH},
                   {"seconds", QUANTITY_SECONDS},
                   {"speedup", QUANTITY_SPEEDUP},
                   {"share", QUANTITY_SHARE},
                   {"below_bytes", QUANTITY_SIZE},
                   {"above_bytes", QUANTITY_SIZE},
                   {"first_bytes", QUANTITY_SIZE},
                   {"_bytes", QUANTITY_MEMORY},
                   {"bytes", QUANTITY_SIZE}};
    for (size_t index = 0; index < sizeof endings / sizeof *endings; index++) {
        const size_t length = strlen(name), ending = strlen(endings[index].ending);
        if (length >= ending && strcmp(name + length - ending, endings[index].ending) == 0)
            return endings[index].quantity;
    }
    return QUANTITY_PLAIN;
}

struct column {
    enum quantity quantity;
    int width;
    bool is_numeric;
};

static int count_characters(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

static void add_cell(FILE *batch, struct column *column, const char *text)
{
    const int width = count_characters(text);
    if (width > column->width)
        column->width = width;
    fwrite(text, 1, strlen(text) + 1, batch);
}

static void add_row(FILE *batch, const struct cursor *cursor, struct column *columns)
{
    for (int index = 0; index < cursor->columns; index++) {
        struct column *column = &columns[index];
        const bool is_figure = is_number(cursor->row, index);
        column->is_numeric |= is_figure;
        add_cell(batch, column,
                 is_figure && column->quantity != QUANTITY_PLAIN
                     ? QUANTITY_TEXT(column->quantity, sqlite3_column_double(cursor->row, index))
                     : database_text(cursor->row, index));
    }
}

/* Returns the cell after the row's last. */
static char *print_aligned_row(FILE *stream, char *cell, const struct column *columns, int count)
{
    int pending_blanks = 0;
    for (const struct column *column = columns; column < columns + count; column++) {
        const int padding = column->width - count_characters(cell);
        ascii_make_printable(cell);
        pending_blanks += column->is_numeric ? padding : 0;
        if (*cell) {
            fprintf(stream, "%*s%s", pending_blanks, "", cell);
            pending_blanks = 0;
        }
        pending_blanks += COLUMN_GAP + (column->is_numeric ? 0 : padding);
        cell += strlen(cell) + 1;
    }
    putc('\n', stream);
    return cell;
}

static bool print_batch(struct cursor *cursor, char *const *names, struct column *columns)
{
    char *cells;
    size_t length;
    FILE *batch = open_memstream(&cells, &length);
    if (!batch)
        return false;
    for (int column = 0; cursor->rows == 0 && column < cursor->columns; column++)
        add_cell(batch, &columns[column], names[column]);
    for (int row = 0; cursor->row && row < ALIGNED_BATCH_ROWS; row++, advance(cursor))
        add_row(batch, cursor, columns);
    const bool is_whole = !ferror(batch);
    const bool is_closed = fclose(batch) == 0;
    for (char *cell = cells; is_whole && is_closed && cell < cells + length;)
        cell = print_aligned_row(cursor->stream, cell, columns, cursor->columns);
    free(cells);
    return is_whole && is_closed;
}

static bool print_aligned(struct cursor *cursor, char *const *names, bool rounds)
{
    struct column *columns = calloc(cursor->columns + 1, sizeof *columns);
    if (!columns)
        return false;
    for (int column = 0; rounds && column < cursor->columns; column++)
        columns[column].quantity = quantity_of_column(names[column]);
    bool succeeded;
    do
        succeeded = print_batch(cursor, names, columns);
    while (succeeded && cursor->row);
    free(columns);
    return succeeded;
}

static bool print_rows(struct cursor *cursor, char *const *names, enum output_form form, struct error *error)
{
    if (form == OUTPUT_CSV)
        print_csv(cursor, names);
    else if (form == OUTPUT_JSON)
        print_json(cursor, names);
    else if (!print_aligned(cursor, names, form == OUTPUT_ROUNDED))
        return error_set(error, "out of memory; try --csv");
    return database_check(cursor->database, error);
}

bool output_rows(FILE *stream, struct database *database, sqlite3_stmt *query, enum output_form form,
                 size_t *rows, struct error *error)
{
    struct cursor cursor = {stream, database, .columns = sqlite3_column_count(query)};
    /* Copied, because a query without rows is gone before its heading is printed. */
    char **names = calloc(cursor.columns + 1, sizeof *names);
    int copied = 0;
    while (names && copied < cursor.columns && (names[copied] = strdup(sqlite3_column_name(query, copied))))
        copied++;
    database_next(database, &query);
    cursor.row = query;
    const bool succeeded = database_check(database, error) &&
                           (names && copied == cursor.columns ? print_rows(&cursor, names, form, error)
                                                              : error_set(error, "out of memory"));
    while (copied > 0)
        free(names[--copied]);
    free(names);
    sqlite3_finalize(cursor.row);
    *rows = cursor.rows;
    return succeeded;
}
