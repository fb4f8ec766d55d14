/* Opening, refusing and sharing the results database. */
#include "db/database.h"

#include "base/file.h"
#include "db/runs.h"
#include "tests/support/scratch_folder.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define PATH "test.db"

static struct error error;

static struct database *open_or_fail(enum database_access access)
{
    struct database *database = database_open(PATH, access, &error);
    if (!database)
        fail_msg("%s", error.message);
    return database;
}

static bool add_run(struct database *database, const char *name)
{
    struct table_cluster cluster = {0};
    snprintf(cluster.name, sizeof cluster.name, "%s", name);
    return runs_start(database, &(struct run_description){&cluster, .command = "tune"}, &(int64_t){0},
                      &error);
}

static void create_with_one_run(void)
{
    struct database *database = open_or_fail(DATABASE_WRITE);
    assert_true(add_run(database, "a"));
    database_close(database);
}

static void assert_run_count(int expected)
{
    struct database *database = open_or_fail(DATABASE_READ);
    assert_int_equal(database_integer(database, "SELECT count(*) FROM runs"), expected);
    database_close(database);
}

static void run_without_tutti(const char *sql)
{
    sqlite3 *connection;
    assert_int_equal(sqlite3_open(PATH, &connection), SQLITE_OK);
    assert_int_equal(sqlite3_exec(connection, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(connection);
}

static void overwrite(off_t offset, const char *text)
{
    const int file = open(PATH, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(pwrite(file, text, strlen(text), offset), strlen(text));
    close(file);
}

static void assert_refused_untouched(const char *cause)
{
    char *before, *after;
    size_t length, new_length;
    assert_true(file_read(PATH, 1 << 20, &before, &length, &error));
    for (enum database_access access = DATABASE_READ; access <= DATABASE_WRITE; access++) {
        assert_null(database_open(PATH, access, &error));
        if (!strstr(error.message, PATH) || !strstr(error.message, cause))
            fail_msg("%s", error.message);
    }
    assert_true(file_read(PATH, 1 << 20, &after, &new_length, &error));
    assert_int_equal(new_length, length);
    assert_memory_equal(after, before, length);
    free(before);
    free(after);
}

static void text_file_is_refused_untouched(void **state)
{
    (void)state;
    overwrite(0, "tutti_table: 1\n");
    assert_refused_untouched("not a database");
}

static void file_of_one_byte_is_refused_untouched(void **state)
{
    (void)state;
    overwrite(0, "x");
    assert_refused_untouched("not a database");
}

static void other_programs_database_is_refused_untouched(void **state)
{
    (void)state;
    run_without_tutti("CREATE TABLE runs (miles)");
    assert_refused_untouched("another program");
}

static void newer_database_is_refused_untouched(void **state)
{
    (void)state;
    create_with_one_run();
    run_without_tutti("PRAGMA user_version = 1000");
    assert_refused_untouched("newer Tutti");
}

static void older_database_is_upgraded_and_keeps_its_runs(void **state)
{
    (void)state;
    create_with_one_run();
    run_without_tutti("ALTER TABLE run_records DROP COLUMN profile; "
                      "ALTER TABLE run_records DROP COLUMN budget_seconds; PRAGMA user_version = 1");
    create_with_one_run();
    assert_run_count(2);
}

static void damaged_database_is_refused_untouched(void **state)
{
    (void)state;
    create_with_one_run();
    overwrite(4096, "rubbish in place of a page header");
    assert_refused_untouched("corrupt");
}

static void truncated_database_is_refused_untouched(void **state)
{
    (void)state;
    create_with_one_run();
    assert_int_equal(truncate(PATH, 3 * 4096), 0);
    assert_refused_untouched("corrupt");
}

static void reader_neither_creates_nor_changes_a_database(void **state)
{
    (void)state;
    assert_null(database_open(PATH, DATABASE_READ, &error));
    assert_int_equal(access(PATH, F_OK), -1);
    create_with_one_run();
    struct database *database = open_or_fail(DATABASE_READ);
    assert_false(add_run(database, "b"));
    database_close(database);
    assert_run_count(1);
}

static void failed_transaction_stores_nothing_and_the_next_one_works(void **state)
{
    (void)state;
    struct database *database = open_or_fail(DATABASE_WRITE);
    database_begin(database);
    database_run(database, "INSERT INTO clusters VALUES (7, '', '', '')");
    database_run(database, "INSERT INTO clusters VALUES (7, '', '', '')");
    assert_false(database_commit(database, &error));
    assert_int_equal(database_integer(database, "SELECT count(*) FROM clusters"), 0);
    assert_true(add_run(database, "a"));
    database_close(database);
}

static void full_disk_is_reported_and_loses_nothing(void **state)
{
    (void)state;
    struct database *database = open_or_fail(DATABASE_WRITE);
    database_run(database, "PRAGMA synchronous = OFF");
    database_run(database, "PRAGMA max_page_count = 1");
    int stored = 0;
    while (add_run(database, "a"))
        stored++;
    assert_non_null(strstr(error.message, "free some space"));
    database_close(database);
    assert_run_count(stored);
}

static void writer_killed_in_a_transaction_leaves_a_database_that_readers_can_use(void **state)
{
    (void)state;
    create_with_one_run();
    if (fork() == 0) {
        struct database *database = open_or_fail(DATABASE_WRITE);
        database_begin(database);
        database_run(database, "DELETE FROM run_records");
        sqlite3_db_cacheflush(database_connection(database));
        raise(SIGKILL);
    }
    wait(NULL);
    assert_int_equal(access(PATH "-journal", F_OK), 0);
    assert_run_count(1);
}

static void writers_that_start_together_all_succeed(void **state)
{
    (void)state;
    enum { WRITERS = 4, RUNS = 10 };
    for (int writer = 0; writer < WRITERS; writer++)
        if (fork() == 0) {
            struct database *database = database_open(PATH, DATABASE_WRITE, &error);
            bool ok = database;
            for (int run = 0; ok && run < RUNS; run++)
                ok = add_run(database, "a");
            _exit(!ok);
        }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_run_count(WRITERS * RUNS);
}

static void cluster_must_be_named_when_there_are_several(void **state)
{
    (void)state;
    static const char awkward[] = "b'); DROP TABLE clusters; --";
    struct table_cluster found;
    struct database *database = open_or_fail(DATABASE_WRITE);
    assert_false(runs_find_cluster(database, &(struct cluster_selection){0}, &found, &error));
    assert_true(add_run(database, "a") &&
                runs_find_cluster(database, &(struct cluster_selection){0}, &found, &error));
    assert_true(add_run(database, awkward));
    assert_false(runs_find_cluster(database, &(struct cluster_selection){0}, &found, &error));
    assert_non_null(strstr(error.message, "--cluster"));
    assert_true(runs_find_cluster(database, &(struct cluster_selection){.name = awkward}, &found, &error));
    assert_string_equal(found.name, awkward);
    database_close(database);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_folder_test(text_file_is_refused_untouched),
        scratch_folder_test(file_of_one_byte_is_refused_untouched),
        scratch_folder_test(other_programs_database_is_refused_untouched),
        scratch_folder_test(newer_database_is_refused_untouched),
        scratch_folder_test(older_database_is_upgraded_and_keeps_its_runs),
        scratch_folder_test(damaged_database_is_refused_untouched),
        scratch_folder_test(truncated_database_is_refused_untouched),
        scratch_folder_test(reader_neither_creates_nor_changes_a_database),
        scratch_folder_test(failed_transaction_stores_nothing_and_the_next_one_works),
        scratch_folder_test(full_disk_is_reported_and_loses_nothing),
        scratch_folder_test(writer_killed_in_a_transaction_leaves_a_database_that_readers_can_use),
        scratch_folder_test(writers_that_start_together_all_succeed),
        scratch_folder_test(cluster_must_be_named_when_there_are_several),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
