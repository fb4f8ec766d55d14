/* The results database: one SQLite file, described in docs/database.md.
 *
 * The schema is the files db/schema/VERSION-TOPIC.sql. A released file never changes: a change is a new file
 * with the next version, which opening to write applies to older databases, and opening to read to a copy.
 *
 * SQL may call selects(name, typed), which is identity_is_selected, and true if `typed` is NULL.
 *
 * Failures are sticky, so that a group of statements needs one check: after the first failure statements do
 * nothing, until database_commit or database_check reports it.
 *
 *     database_begin(database);
 *     database_run(database, "DELETE FROM timings WHERE case_id = ?", SQL_INTEGER(id));
 *     return database_commit(database, error);
 *
 *     sqlite3_stmt *row = database_select(database, "SELECT cpu FROM runs WHERE run > ?", SQL_INTEGER(4));
 *     while (database_next(database, &row))
 *         puts(database_text(row, 0));
 *     return database_check(database, error); */
#pragma once

#include "base/error.h"

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

#define DATABASE_DEFAULT_PATH "tutti.db"

enum database_access {
    DATABASE_READ,  /* the file must exist, and no statement can change it */
    DATABASE_WRITE, /* creates the file if need be; other writers are waited for */
};

struct database;

/* Opens a database. Returns NULL for a corrupt file, one that is not Tutti's or one from a newer version, and
 * leaves such a file unchanged. */
struct database *database_open(const char *path, enum database_access access, struct error *error);

/* Closes the database, which may be NULL. Rolls back an open transaction and finalizes unfinished queries. */
void database_close(struct database *database);

const char *database_path(const struct database *database);

/* The SQLite connection, for whatever the helpers below do not cover. */
sqlite3 *database_connection(struct database *database);

/* A value to bind to one `?`. A NULL text or blob and a NaN are stored as NULL. The data need not outlive the
 * call. */
struct sql_value {
    enum { SQL_KIND_END, SQL_KIND_INTEGER, SQL_KIND_REAL, SQL_KIND_TEXT, SQL_KIND_BLOB } kind;
    int64_t integer; /* or a blob's length */
    double real;
    const void *data;
};

#define SQL_INTEGER(value) ((struct sql_value){SQL_KIND_INTEGER, .integer = (int64_t)(value)})
#define SQL_REAL(value) ((struct sql_value){SQL_KIND_REAL, .real = (value)})
#define SQL_TEXT(value) ((struct sql_value){SQL_KIND_TEXT, .data = (value)})
#define SQL_BLOB(value, bytes)                                                                               \
    ((struct sql_value){SQL_KIND_BLOB, .integer = (int64_t)(bytes), .data = (value)})
#define SQL_NULL SQL_TEXT(NULL)
#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__ __VA_OPT__(, ){SQL_KIND_END}})

/* Runs one statement to its end. Returns the id of the last row inserted, or 0 after a failure. */
#define database_run(database, sql, ...) database_run_with(database, sql, SQL_VALUES(__VA_ARGS__))
int64_t database_run_with(struct database *database, const char *sql, const struct sql_value *values);

/* The first column of the first row, or 0 if there is none. */
#define database_integer(database, sql, ...) database_integer_with(database, sql, SQL_VALUES(__VA_ARGS__))
int64_t database_integer_with(struct database *database, const char *sql, const struct sql_value *values);

/* Starts a query. Read columns with sqlite3_column_* and database_text. After the last row database_next
 * releases the statement; to stop sooner, call sqlite3_finalize. */
#define database_select(database, sql, ...) database_select_with(database, sql, SQL_VALUES(__VA_ARGS__))
sqlite3_stmt *database_select_with(struct database *database, const char *sql,
                                   const struct sql_value *values);
bool database_next(struct database *database, sqlite3_stmt **row);

/* A column's text, or "" for NULL. Valid until the next row. */
const char *database_text(sqlite3_stmt *row, int column);

/* Returns a copy of a column's text, which the caller frees, or NULL for NULL. */
char *database_copy_text(struct database *database, sqlite3_stmt *row, int column);

/* A transaction locks other writers out, so never measure inside one. A failed commit stores nothing. */
void database_begin(struct database *database);
bool database_commit(struct database *database, struct error *error);

/* Fails with the first error since the last check, and clears it. */
bool database_check(struct database *database, struct error *error);
