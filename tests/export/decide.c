/* Makes choices among the MPI's own algorithms without timing them.
 *
 * usage: decide store DATABASE     stores the winners on stdin, a line each: COLLECTIVE RANKS BYTES CHOICE
 *        decide nth N FOLDER       exports each collective's Nth safe algorithm, for 2 to 7 ranks and all
 *                                  sizes; exits 3 if no collective has that many */
#include "db/runs.h"
#include "job/site.h"
#include "mpi_config/export/files.h"
#include "mpi_config/native/control.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 7, EXIT_NONE_LEFT = 3 };

static bool store(const char *path, const struct table_cluster *cluster, struct error *error)
{
    struct database *database = database_open(path, DATABASE_WRITE, error);
    int64_t run;
    bool stored =
        database && runs_start(database, &(struct run_description){cluster, "tune", .nodes = 1}, &run, error);
    char name[32], ranks[32], bytes[32];
    struct measurement winner = {.stage = STAGE_CONFIRM, .samples = 9, .seconds = 1e-6, .speedup = 1.5};
    while (stored && scanf("%31s %31s %31s %255s", name, ranks, bytes, winner.choice) == 4) {
        struct series series = {FAMILY_MPI, .shape = {1, (int)strtol(ranks, NULL, 10)}};
        winner.bytes = strtoul(bytes, NULL, 10);
        stored = collective_parse(name, &series.collective) &&
                 results_store(database, run, &series, &winner, 1, error) &&
                 results_decide(database, run, &series, &winner, 1, error);
    }
    database_close(database);
    return stored;
}

/* Each algorithm counts once, and its parameters change with the number of ranks. */
static int nth_safe_variant(const struct native_library *library, enum collective collective, long n,
                            int ranks)
{
    struct native_variant variants[NATIVE_VARIANT_CAPACITY];
    const int count = (int)native_variants(library, collective, variants);
    int found[NATIVE_VARIANT_CAPACITY], found_count = 0;
    const struct native_algorithm *previous = &(const struct native_algorithm){0};
    for (int number = 0; number < count; number++) {
        const bool exists = library->force(&variants[number]);
        control_undo();
        if (!exists || library->hazard(&variants[number]))
            continue;
        n -= variants[number].algorithm != previous;
        previous = variants[number].algorithm;
        if (n == 0 && (ranks == 2 || !(previous->limits & LIMIT_TWO_RANKS)))
            found[found_count++] = number;
    }
    return found_count ? found[(ranks - 2) % found_count] : RULESET_DEFAULT;
}

static int export_nth(long n, const char *folder, const struct table_cluster *cluster, struct error *error)
{
    struct export_rule rules[COLLECTIVE_COUNT * MOST_RANKS];
    struct ruleset ruleset = {native_library_in_use(), .rules = rules};
    control_open();
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        for (int ranks = 2; ranks <= MOST_RANKS; ranks++)
            rules[ruleset.count++] =
                (struct export_rule){collective,
                                     {1, ranks},
                                     .from_bytes = 1,
                                     .to_bytes = 1 << 26,
                                     .variant = nth_safe_variant(ruleset.library, collective, n, ranks)};
    control_close();
    ruleset_finish(&ruleset);
    if (ruleset.count == 0)
        return EXIT_NONE_LEFT;
    return export_save(&ruleset, cluster, folder, true, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct error error = {"bad arguments or input"};
    struct table_cluster cluster;
    site_describe(NULL, &cluster);
    int status = EXIT_FAILURE;
    if (argc == 3 && strcmp(argv[1], "store") == 0)
        status = store(argv[2], &cluster, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
    else if (argc == 4 && strcmp(argv[1], "nth") == 0)
        status = export_nth(strtol(argv[2], NULL, 10), argv[3], &cluster, &error);
    if (status == EXIT_FAILURE)
        error_print("%s", error.message);
    return status;
}
