/* Each test runs in an empty folder of its own. */
#include "base/file.h"
#include "table/folder.h"
#include "table/identity.h"
#include "table/profile.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static struct error error;
static const struct table_cluster here = {.cpu = "AMD EPYC 7763 64-Core Processor", .mpi = "MPICH 4.0.2"};

static int enter_folder(void **state)
{
    char *folder = *state = strdup("/tmp/tutti-test-XXXXXX");
    return !mkdtemp(folder) || chdir(folder) != 0 || unsetenv("SLURM_CLUSTER_NAME") != 0 ||
           unsetenv("SLURM_JOB_PARTITION") != 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state)
{
    const int result = nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static bool write_text(FILE *stream, const void *text, struct error *cause)
{
    fputs(text, stream);
    return strcmp(text, "half") != 0 || error_set(cause, "stopped");
}

static void put(const char *path, const char *text)
{
    assert_true(file_replace(path, write_text, text, &error));
}

static void assert_holds(const char *path, const char *wanted)
{
    char *text;
    size_t length;
    assert_true(file_read(path, strlen(wanted), &text, &length, &error));
    assert_string_equal(text, wanted);
    assert_int_equal(length, strlen(wanted));
    free(text);
}

static void a_failed_replacement_leaves_the_old_file_and_no_draft(void **state)
{
    (void)state;
    put("file", "old");
    assert_true(file_can_replace("file", &error));
    assert_false(file_replace("file", write_text, "half", &error));
    assert_string_equal(error.message, "file: stopped");
    assert_holds("file", "old");
    glob_t drafts;
    assert_int_equal(glob(".[!.]*", 0, NULL, &drafts), GLOB_NOMATCH);
}

static void a_replacement_keeps_links_and_permissions(void **state)
{
    (void)state;
    put("file", "old");
    assert_true(chmod("file", 0640) == 0 && symlink("file", "link") == 0);
    const gid_t group = chown("file", (uid_t)-1, getegid() + 1) == 0 ? getegid() + 1 : getegid();
    put("link", "new");
    assert_holds("file", "new");
    assert_true(file_same("file", "link"));
    struct stat status;
    assert_true(stat("file", &status) == 0 && (status.st_mode & ACCESSPERMS) == 0640 &&
                status.st_gid == group);
}

static void what_cannot_be_read_or_written_is_named_with_the_cause(void **state)
{
    (void)state;
    char *text;
    size_t length;
    put("file", "four");
    assert_false(file_read("file", 3, &text, &length, &error));
    assert_non_null(strstr(error.message, "file: larger than the limit of 3B"));
    assert_false(file_read(".", 3, &text, &length, &error));
    assert_string_equal(error.message, ".: cannot read: Is a directory");
    assert_false(file_can_replace(".", &error));
    assert_false(file_can_replace("absent/file", &error));
    assert_string_equal(error.message, "absent/file: cannot write: No such file or directory");
    assert_false(file_replace("/dev/full", write_text, "text", &error));
    assert_non_null(strstr(error.message, "No space left"));
}

static void each_mpi_is_named_with_its_version_alone(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"MPICH Version:\t4.0.2\nMPICH Release date:\tThu Apr  7\n", "MPICH 4.0.2"},
        {"Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4", "Open MPI 4.1.4"},
        {"Intel(R) MPI Library 2021.5 for Linux* OS\n", "Intel(R) MPI Library 2021.5"},
        {"MVAPICH2 Version      :\t2.3.7\n", "MVAPICH2 2.3.7"},
        {"", ""},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        struct table_cluster described;
        identity_describe(cases[index][0], &described);
        assert_string_equal(described.mpi, cases[index][1]);
        assert_true(*described.cpu);
    }
}

static void a_table_matches_by_whole_leading_words(void **state)
{
    (void)state;
    const struct table_cluster loose = {.name = "other", .cpu = "amd  epyc 7763", .mpi = "MPICH"};
    assert_true(identity_matches(&loose, &here, &error));
    assert_false(identity_matches(&(struct table_cluster){.cpu = "AMD EPYC 77"}, &here, &error));
    assert_false(identity_matches(&(struct table_cluster){.mpi = "MPICH 4.1"}, &here, &error));
    assert_non_null(strstr(error.message, "tuned for MPICH 4.1, but this is MPICH 4.0.2"));
}

static void a_patch_upgrade_keeps_the_table_but_is_not_current(void **state)
{
    (void)state;
    const struct table_cluster older = {.mpi = "MPICH 4.0.1"};
    assert_true(identity_matches(&older, &here, &error));
    assert_false(identity_is_current(&older, &here, &error));
    assert_true(identity_is_current(&here, &here, &error));
    assert_true(identity_is_current(&(struct table_cluster){.mpi = "MPICH"}, &here, &error));
    assert_false(identity_matches(&(struct table_cluster){.mpi = "MPICH 4.01"}, &here, &error));
}

static void an_output_replaces_only_its_own_kind_of_file(void **state)
{
    (void)state;
    const struct profile_entry entry = {COLLECTIVE_BCAST, {1, 2}, 8, 1, 1};
    put("notes", "my notes\n");
    put("empty", "");
    assert_false(file_check_kind("notes", "<title>", "a report", &error));
    assert_non_null(strstr(error.message, "notes exists and is not a report"));
    assert_true(file_check_kind("empty", "<title>", "", &error) &&
                file_check_kind("absent", "<title>", "", &error));
    assert_false(profile_append("notes", &entry, 1, &error));
    assert_false(profile_can_append("notes", &error) || profile_can_append("absent/calls", &error) ||
                 profile_can_append(".", &error));
    assert_true(profile_can_append("empty", &error) && profile_can_append("absent", &error));
    assert_holds("notes", "my notes\n");
    assert_true(profile_append("empty", &entry, 1, &error) && profile_append("empty", &entry, 1, &error));
}

static void assert_found(const char *wanted)
{
    char *path = folder_find_table(".", &here, &error);
    assert_string_equal(path ? path : error.message, wanted);
    free(path);
}

static void a_folder_gives_the_closest_then_the_newest_table(void **state)
{
    (void)state;
    put("other.yaml", "{tutti_table: 1, cluster: {mpi: Open MPI 4.1.4}}");
    put("copy.yaml.bak", "tutti_table: 1");
    assert_int_equal(mkfifo("pipe.yaml", 0600), 0);
    assert_null(folder_find_table(".", &here, &error));
    assert_non_null(strstr(error.message, "MPICH 4.0.2"));
    put("broken.yaml", "tutti_table: 1\nmemory: lots");
    assert_null(folder_find_table(".", &here, &error));
    assert_non_null(strstr(error.message, "broken.yaml:2: "));
    assert_int_equal(unlink("broken.yaml"), 0);
    put("unrelated.yaml", "- topology: fabric");
    put("any.yml", "tutti_table: 1");
    assert_found("./any.yml");
    put("first.yaml", "{tutti_table: 1, cluster: {name: east, mpi: MPICH, tuned: 2026-01-02}}");
    assert_found("./first.yaml");
    put("second.YAML", "{tutti_table: 1, cluster: {name: west, mpi: MPICH, tuned: 2026-11-01}}");
    assert_found("./second.YAML");
    setenv("SLURM_CLUSTER_NAME", "east", true);
    assert_found("./first.yaml");
    setenv("SLURM_JOB_PARTITION", "west", true);
    assert_found("./second.YAML");
}

#define TABLE_OF(cluster) "tutti_table: 1\ncluster: {" cluster "}\ncollectives:\n"

static void a_mistake_never_hands_a_partition_another_table(void **state)
{
    (void)state;
    const char *const mistakes[] = {TABLE_OF("name: gpu") "  bcats: []", TABLE_OF("name: gpu") "\tbcast: [",
                                    TABLE_OF("nmae: gpu"),
                                    "tuti_table: 1\ncluster: {name: gpu}\ncollectives:", ""};
    put("batch.yaml", TABLE_OF("name: batch"));
    for (size_t index = 0; index < sizeof mistakes / sizeof *mistakes; index++) {
        put("gpu.yaml", mistakes[index]);
        setenv("SLURM_JOB_PARTITION", "gpu", true);
        assert_null(folder_find_table(".", &here, &error));
        assert_non_null(strstr(error.message, "./gpu.yaml:"));
        setenv("SLURM_JOB_PARTITION", "batch", true);
        assert_found("./batch.yaml");
        assert_string_equal(error.message, "");
    }
    setenv("SLURM_JOB_PARTITION", "gpu", true);
    for (int typo = 0; typo < 2; typo++) {
        put("gpu.yaml", typo ? TABLE_OF("name: gpu, mpi: MPCIH") : TABLE_OF("name: gup"));
        assert_found("./batch.yaml");
        assert_non_null(strstr(error.message, "no table is for partition gpu"));
    }
}

static void a_backup_never_beats_its_original(void **state)
{
    (void)state;
    const char *const backups[] = {"site.orig.yaml", "site copy.yaml", "old-site.yml", "site-2026.yaml"};
    put("site.yaml", TABLE_OF("name: a, tuned: 2026-01-02"));
    for (size_t index = 0; index < sizeof backups / sizeof *backups; index++) {
        put(backups[index], TABLE_OF("name: a, tuned: 2026-01-02"));
        assert_found("./site.yaml");
        assert_string_equal(error.message, "");
    }
    put("backup.yaml", TABLE_OF("name: a, tuned: 2026-01-02"));
    assert_int_equal(utimensat(AT_FDCWD, "backup.yaml", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_found("./site.yaml");
    assert_non_null(strstr(error.message, "./backup.yaml are for the same jobs"));
    put("site.yaml", TABLE_OF("name: a, tuned: 2026-01-02") "  bcats: []");
    assert_null(folder_find_table(".", &here, &error));
    assert_non_null(strstr(error.message, "./site.yaml:4: "));
}

static void an_original_wins_also_with_an_earlier_date_or_a_looser_cluster(void **state)
{
    (void)state;
    put("site.orig.yaml", TABLE_OF("name: a, mpi: MPICH 4.0.2, tuned: 2026-01-02"));
    const char *const edited[] = {TABLE_OF(""), TABLE_OF("name: a, tuned: 2026-01-02"),
                                  TABLE_OF("name: a, mpi: MPICH 4.0.2, tuned: 2026-01-01")};
    for (size_t index = 0; index < sizeof edited / sizeof *edited; index++) {
        put("site.yaml", edited[index]);
        assert_found("./site.yaml");
        assert_string_equal(error.message, "");
    }
    assert_int_equal(rename("site.orig.yaml", "site-2.yaml"), 0);
    assert_int_equal(utimensat(AT_FDCWD, "site-2.yaml", (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_found("./site-2.yaml");
    assert_non_null(strstr(error.message, "the second changed last"));
}

static void a_broken_table_is_no_backup_for_having_a_longer_name(void **state)
{
    (void)state;
    setenv("SLURM_JOB_PARTITION", "bigmem", true);
    put("mem.yaml", TABLE_OF("name: mem"));
    put("mem.bak.yaml", TABLE_OF("nmae: mem"));
    assert_found("./mem.yaml");
    put("bigmem.yaml", TABLE_OF("nmae: bigmem"));
    assert_null(folder_find_table(".", &here, &error));
    assert_non_null(strstr(error.message, "./bigmem.yaml:2: "));
}

static void a_folder_prefers_the_exact_version_and_takes_another_patch_in_silence(void **state)
{
    (void)state;
    put("older.yaml", TABLE_OF("mpi: MPICH 4.0.1, tuned: 2026-05-05"));
    assert_found("./older.yaml");
    assert_string_equal(error.message, "");
    put("exact.yaml", TABLE_OF("mpi: MPICH 4.0.2, tuned: 2026-01-01"));
    assert_found("./exact.yaml");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_failed_replacement_leaves_the_old_file_and_no_draft, enter_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(a_replacement_keeps_links_and_permissions, enter_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(what_cannot_be_read_or_written_is_named_with_the_cause, enter_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(each_mpi_is_named_with_its_version_alone, enter_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(a_table_matches_by_whole_leading_words, enter_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_patch_upgrade_keeps_the_table_but_is_not_current, enter_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(an_output_replaces_only_its_own_kind_of_file, enter_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(a_mistake_never_hands_a_partition_another_table, enter_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(a_backup_never_beats_its_original, enter_folder, remove_folder),
        cmocka_unit_test_setup_teardown(an_original_wins_also_with_an_earlier_date_or_a_looser_cluster,
                                        enter_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_broken_table_is_no_backup_for_having_a_longer_name, enter_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(a_folder_prefers_the_exact_version_and_takes_another_patch_in_silence,
                                        enter_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_folder_gives_the_closest_then_the_newest_table, enter_folder,
                                        remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
