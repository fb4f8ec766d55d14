#include "db/database.h"

#include "base/embedded.h"
#include "table/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x54757474, /* "Tutt" */
    LOCK_WAIT_MILLISECONDS = 120 * 1000,
    /* Readers of larger files find damage as they meet it: a full check would outlast their query. */
    READER_CHECK_LIMIT_BYTES = 32 << 20,
};

struct database {
    sqlite3 *connection;
    char *path;
    int failure; /* SQLite's extended code for the first failure since the last check */
    struct error error;
};

static const struct embedded_file schema_files[] = {
#include "schema.inc"
};

enum { SCHEMA_FILE_COUNT = sizeof schema_files / sizeof *schema_files };

static const char *advice_for(int code)
{
    switch (code & 0xff) {
    case SQLITE_NOTADB:
        return "; name a Tutti database, or a new file";
    case SQLITE_CORRUPT:
        return "; the file is corrupt, so restore it from a backup or name a new one";
    case SQLITE_FULL:
        return "; free some space (earlier results are safe)";
    case SQLITE_BUSY:
        return "; another program is holding it, so try again when that ends";
    case SQLITE_READONLY:
        return "; the file and its folder must be writable";
    default:
        return "";
    }
}

/* Returns whether all is still well. */
static bool note(struct database *database, int code)
{
    if (database->failure || code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return !database->failure;
    database->failure = code;
    const int number = sqlite3_system_errno(database->connection);
    if (number && ((code & 0xff) == SQLITE_CANTOPEN || (code & 0xff) == SQLITE_IOERR))
        return error_set(&database->error, "%s: %s (%s)", database->path, sqlite3_errstr(code),
                         strerror(number));
    return error_set(&database->error, "%s: %s%s", database->path, sqlite3_errmsg(database->connection),
                     advice_for(code));
}

bool database_check(struct database *database, struct error *error)
{
    if (!database->failure)
        return true;
    database->failure = SQLITE_OK;
    *error = database->error;
    return false;
}

static int bind_value(sqlite3_stmt *statement, int position, const struct sql_value *value)
{
    switch (value->kind) {
    case SQL_KIND_INTEGER:
        return sqlite3_bind_int64(statement, position, value->integer);
    case SQL_KIND_REAL:
        return sqlite3_bind_double(statement, position, value->real);
    case SQL_KIND_BLOB:
        return sqlite3_bind_blob64(statement, position, value->data, value->integer, SQLITE_TRANSIENT);
    default:
        return sqlite3_bind_text(statement, position, value->data, -1, SQLITE_TRANSIENT);
    }
}

sqlite3_stmt *database_select_with(struct database *database, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *statement = NULL;
    if (!database->failure)
        note(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
    for (int index = 0; !database->failure && values[index].kind != SQL_KIND_END; index++)
        note(database, bind_value(statement, index + 1, &values[index]));
    return statement;
}

bool database_next(struct database *database, sqlite3_stmt **row)
{
    if (*row && !database->failure) {
        const int code = sqlite3_step(*row);
        if (code == SQLITE_ROW)
            return true;
        note(database, code);
    }
    sqlite3_finalize(*row);
    *row = NULL;
    return false;
}

const char *database_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

char *database_copy_text(struct database *database, sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return NULL;
    char *copy = strdup(database_text(row, column));
    if (!copy && !database->failure) {
        database->failure = SQLITE_NOMEM;
        error_format(&database->error, "%s: out of memory", database->path);
    }
    return copy;
}

int64_t database_run_with(struct database *database, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *row = database_select_with(database, sql, values);
    while (database_next(database, &row))
        continue;
    return database->failure ? 0 : sqlite3_last_insert_rowid(database->connection);
}

int64_t database_integer_with(struct database *database, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *row = database_select_with(database, sql, values);
    const int64_t value = database_next(database, &row) ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(row);
    return value;
}

static void run_script(struct database *database, const char *sql)
{
    if (!database->failure)
        note(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

void database_begin(struct database *database)
{
    run_script(database, "BEGIN IMMEDIATE");
}

bool database_commit(struct database *database, struct error *error)
{
    run_script(database, "COMMIT");
    if (database->failure)
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    return database_check(database, error);
}

static void disconnect(struct database *database)
{
    sqlite3_stmt *statement;
    while (database->connection && (statement = sqlite3_next_stmt(database->connection, NULL)))
        sqlite3_finalize(statement);
    sqlite3_close(database->connection);
    database->connection = NULL;
}

static void selects(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const char *name = (const char *)sqlite3_value_text(values[0]),
               *typed = (const char *)sqlite3_value_text(values[1]);
    sqlite3_result_int(context, !typed || (name && identity_is_selected(name, typed)));
}

static void configure(sqlite3 *connection)
{
    sqlite3_extended_result_codes(connection, true);
    sqlite3_busy_timeout(connection, LOCK_WAIT_MILLISECONDS);
    sqlite3_create_function(connection, "selects", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, selects, NULL,
                            NULL);
}

/* The journal mode stays SQLite's default, a rollback journal. Write-ahead logging needs memory shared
 * between all users of the file, which hosts on NFS or Lustre do not have. */
static void reconnect(struct database *database, int flags)
{
    disconnect(database);
    /* Keeps SQLite from reading names such as ":memory:" and "file:x" as anything but files. */
    char *name = sqlite3_mprintf("%s%s", database->path[0] == '/' ? "" : "./", database->path);
    if (note(database, sqlite3_open_v2(name, &database->connection, flags, NULL)))
        configure(database->connection);
    sqlite3_free(name);
    run_script(database, "PRAGMA foreign_keys = ON; PRAGMA schema_version");
}

static void connect_to_read(struct database *database)
{
    reconnect(database, SQLITE_OPEN_READONLY);
    if (database->failure != SQLITE_READONLY_ROLLBACK)
        return;
    /* A writer was killed in mid-transaction, and only another writer can undo that. */
    database->failure = SQLITE_OK;
    reconnect(database, SQLITE_OPEN_READWRITE);
    if (!database->failure)
        reconnect(database, SQLITE_OPEN_READONLY);
}

/* Schema files are named VERSION-TOPIC.sql. */
static int version_of(size_t file)
{
    return (int)strtol(schema_files[file].name, NULL, 10);
}

static int newest_version(void)
{
    int newest = 0;
    for (size_t file = 0; file < SCHEMA_FILE_COUNT; file++)
        if (version_of(file) > newest)
            newest = version_of(file);
    return newest;
}

/* The version of an empty file is 0. One statement reads it all, since another writer may be creating it. */
static bool read_version(struct database *database, int *version, struct error *error)
{
    sqlite3_stmt *row =
        database_select(database, "SELECT application_id, user_version, (SELECT count(*) FROM "
                                  "sqlite_master) FROM pragma_application_id, pragma_user_version");
    if (!database_next(database, &row))
        return database_check(database, error);
    const int application = sqlite3_column_int(row, 0), objects = sqlite3_column_int(row, 2);
    *version = sqlite3_column_int(row, 1);
    sqlite3_finalize(row);
    if (application != APPLICATION_ID && (application || *version || objects))
        return error_set(error, "%s: not a Tutti database, but another program's; name a different file",
                         database->path);
    if (*version > newest_version())
        return error_set(error,
                         "%s: written by a newer Tutti (schema version %d, and this one knows %d); upgrade",
                         database->path, *version, newest_version());
    return true;
}

static bool check_integrity(struct database *database, struct error *error)
{
    if (database_integer(database, "SELECT quick_check <> 'ok' FROM pragma_quick_check(1)"))
        return error_set(error, "%s: database disk image is malformed%s", database->path,
                         advice_for(SQLITE_CORRUPT));
    return database_check(database, error);
}

static bool migrate(struct database *database, struct error *error)
{
    int version = 0;
    database_begin(database);
    if (!read_version(database, &version, error))
        return false;
    while (version < newest_version()) {
        version++;
        for (size_t file = 0; file < SCHEMA_FILE_COUNT; file++)
            if (version_of(file) == version)
                run_script(database, schema_files[file].text);
        char stamp[96];
        sqlite3_snprintf(sizeof stamp, stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                         APPLICATION_ID, version);
        run_script(database, stamp);
    }
    return database_commit(database, error);
}

/* An older Tutti must still be able to use the file, so a reader upgrades a temporary copy. */
static bool upgrade_copy(struct database *database, struct error *error)
{
    sqlite3 *original = database->connection;
    if (note(database,
             sqlite3_open_v2("", &database->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL))) {
        configure(database->connection);
        sqlite3_backup *backup = sqlite3_backup_init(database->connection, "main", original, "main");
        const int copied = backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;
        note(database, sqlite3_backup_finish(backup));
        note(database, copied);
    }
    sqlite3_close(original);
    if (!migrate(database, error))
        return false;
    run_script(database, "PRAGMA query_only = ON");
    return database_check(database, error);
}

/* SQLite takes a file system without locks for a busy file, and waits. It never locks the first byte. */
static bool check_locks(const char *path, bool exists, struct error *error)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | (exists ? 0 : O_CREAT), 0644);
    if (file < 0)
        return true;
    const int cause = fcntl(file, F_SETLK, &(struct flock){.l_type = F_RDLCK, .l_len = 1}) == 0 ? 0 : errno;
    close(file);
    if (cause != ENOLCK && cause != ENOSYS && cause != EOPNOTSUPP)
        return true;
    if (!exists)
        unlink(path);
    return error_set(
        error,
        "%s: its file system has no locks (%s), which a database needs; keep it on another, or mount "
        "Lustre with 'flock' and NFS with its lock service",
        path, strerror(cause));
}

static bool attach(struct database *database, enum database_access access, struct error *error)
{
    struct stat status;
    const bool exists = stat(database->path, &status) == 0, writing = access == DATABASE_WRITE;
    if (!exists && !writing)
        return error_set(error, "%s: %m; 'tutti tune --db FILE' makes a database", database->path);
    if (exists && !S_ISREG(status.st_mode))
        return error_set(error, "%s: not a regular file; name a database", database->path);
    if (exists && status.st_size == 1) /* which SQLite would take for an empty file */
        return error_set(error, "%s: file is not a database%s", database->path, advice_for(SQLITE_NOTADB));
    if (!check_locks(database->path, exists, error))
        return false;
    int version = 0;
    if (exists) {
        connect_to_read(database);
        if (!read_version(database, &version, error))
            return false;
        if ((writing || status.st_size <= READER_CHECK_LIMIT_BYTES) && !check_integrity(database, error))
            return false;
    }
    if (!writing && version == 0)
        return error_set(error, "%s: the database is empty; 'tutti tune --db FILE' fills it", database->path);
    if (!writing)
        return version == newest_version() || upgrade_copy(database, error);
    reconnect(database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    return migrate(database, error);
}

struct database *database_open(const char *path, enum database_access access, struct error *error)
{
    struct database *database = calloc(1, sizeof *database);
    if (!database || !(database->path = strdup(path)))
        error_format(error, "%s: out of memory", path);
    else if (attach(database, access, error))
        return database;
    database_close(database);
    return NULL;
}

void database_close(struct database *database)
{
    if (!database)
        return;
    disconnect(database);
    free(database->path);
    free(database);
}

const char *database_path(const struct database *database)
{
    return database->path;
}

sqlite3 *database_connection(struct database *database)
{
    return database->connection;
}
