/* How much slower a table's choices are than the winners of an exhaustive search.
 *
 * usage: mpiexec -n 2 regret TABLE [ROUNDS]
 *
 * The search gives every candidate, pruned or not, the same number of samples at every power of two from 8 B
 * to 4 MiB, in three passes. Its winner and the table's rule then race on fresh samples, so neither gains
 * from the luck that made it win. A collective without a shared size has one winner, as it has one rule. */
#include "job/ranks.h"
#include "table/table.h"
#include "tuner/candidates/table.h"
#include "tuner/measure/mpi_sampler.h"
#include "tuner/search/race.h"
#include "tuner/search/significance.h"
#include "tuner/search/survey.h"

#include <stdlib.h>
#include <string.h>

enum { PASSES = 3, DEFAULT_ROUNDS = 21, FRESH_ROUNDS = 41 };

struct cell {
    struct sample_spec spec;
    int candidate_count, selected, best;
    double log_seconds[FAMILY_CANDIDATE_CAPACITY]; /* summed over the passes */
    double log_regret, log_speedup;
};

struct study {
    struct table table;
    int rounds;
    size_t count;
    struct cell cells[COLLECTIVE_COUNT * SURVEY_SIZE_CAPACITY];
    struct measurement results[FAMILY_CANDIDATE_CAPACITY];
};

static bool add_cells(struct study *study, struct sampler *sampler, enum collective collective,
                      struct error *error)
{
    const struct size_range range = {8, 4 << 20};
    const struct candidate *candidates;
    const int count = (int)sampler->list(sampler, collective, &candidates);
    struct survey survey = {0};
    if (!survey_take(sampler, collective, range, INFINITY, &survey, error))
        return false;
    size_t sizes[SURVEY_SIZE_CAPACITY];
    for (int size = 0, size_count = survey_grid(collective, range, 2, sizes); size < size_count; size++) {
        struct cell *cell = &study->cells[study->count++];
        *cell = (struct cell){survey_sample_spec(&survey, sizes[size]), .candidate_count = count};
        char choice[CHOICE_TEXT_CAPACITY];
        choice_format(
            &table_choose(&study->table, SECTION_HOST, collective, sampler->shape, sizes[size]).rule->choice,
            choice);
        while (strcmp(candidates[cell->selected].choice, choice) != 0)
            if (++cell->selected == count)
                return error_set(error, "%s is not a candidate here; tune the table on this machine", choice);
    }
    return true;
}

static bool search(struct study *study, struct sampler *sampler, struct cell *cell, struct error *error)
{
    struct race race = {&cell->spec, INFINITY, study->rounds, study->rounds, .keeps_all = true};
    for (; race.count < cell->candidate_count; race.count++)
        race.shortlist[race.count] = race.count;
    if (!race_run(sampler, &race, study->results, error))
        return false;
    for (int index = 0; index < race.count; index++)
        cell->log_seconds[index] += study->results[index].outcome == OUTCOME_OK
                                        ? log(significance_typical_seconds(&study->results[index]))
                                        : INFINITY;
    return true;
}

static void choose_best(const struct study *study, struct cell *cell)
{
    const enum collective collective = cell->spec.collective;
    double least = INFINITY;
    for (int candidate = 0; candidate < cell->candidate_count; candidate++) {
        double sum = 0;
        for (const struct cell *other = study->cells; other < study->cells + study->count; other++)
            if (other == cell ||
                (other->spec.collective == collective && !collective_traits[collective].sized))
                sum += other->log_seconds[candidate];
        if (sum < least)
            least = sum, cell->best = candidate;
    }
}

static bool compare(struct study *study, struct sampler *sampler, struct cell *cell, struct error *error)
{
    struct race race = {&cell->spec,
                        INFINITY,
                        FRESH_ROUNDS,
                        FRESH_ROUNDS,
                        true,
                        3,
                        {CANDIDATE_NATIVE, cell->selected, cell->best}};
    if (!race_run(sampler, &race, study->results, error))
        return false;
    const struct measurement *selected = &study->results[1], *best = &study->results[2];
    cell->log_regret += cell->selected == cell->best ? 0 : log(best->speedup / selected->speedup) / PASSES;
    cell->log_speedup += log(selected->speedup) / PASSES;
    return true;
}

static bool for_each_pass_and_cell(struct study *study, struct sampler *sampler,
                                   bool (*visit)(struct study *, struct sampler *, struct cell *,
                                                 struct error *),
                                   struct error *error)
{
    for (size_t step = 0; step < PASSES * study->count; step++)
        if (!visit(study, sampler, &study->cells[step % study->count], error))
            return false;
    return true;
}

static void print_cells(const struct study *study, struct sampler *sampler, double search_seconds)
{
    double log_regret = 0, log_shortfall = 0, log_speedup = 0;
    printf("# %-20s %8s %7s %7s  the table's pick, and the search's\n", "collective", "bytes", "speedup",
           "regret");
    for (const struct cell *cell = study->cells; cell < study->cells + study->count; cell++) {
        const struct candidate *candidates;
        sampler->list(sampler, cell->spec.collective, &candidates);
        printf("%-22s %8zu %7.2f %6.1f%%  %s %s\n", collective_name(cell->spec.collective), cell->spec.bytes,
               exp(cell->log_speedup), 100 * expm1(cell->log_regret), candidates[cell->selected].choice,
               cell->selected == cell->best ? "=" : candidates[cell->best].choice);
        log_regret += cell->log_regret / (double)study->count;
        log_shortfall += fmax(0, cell->log_regret) / (double)study->count;
        log_speedup += cell->log_speedup / (double)study->count;
    }
    printf("# regret %.1f%% counting_only_losses %.1f%% speedup %.2f cells %zu search_seconds %.0f\n",
           100 * expm1(log_regret), 100 * expm1(log_shortfall), exp(log_speedup), study->count,
           search_seconds);
}

static bool drive(struct sampler *sampler, void *context, struct error *error)
{
    struct study *study = context;
    const double start = sampler->now(sampler);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        if (table_lookup_shape(&study->table, SECTION_HOST, collective, sampler->shape) &&
            !add_cells(study, sampler, collective, error))
            return false;
    }
    if (!for_each_pass_and_cell(study, sampler, search, error))
        return false;
    const double search_seconds = sampler->now(sampler) - start;
    for (size_t index = 0; index < study->count; index++)
        choose_best(study, &study->cells[index]);
    if (!for_each_pass_and_cell(study, sampler, compare, error))
        return false;
    print_cells(study, sampler, search_seconds);
    return true;
}

static bool run(struct study *study, const struct job_shape *job, int argc, char **argv, struct error *error)
{
    study->rounds = argc > 2 ? (int)strtol(argv[2], NULL, 10) : DEFAULT_ROUNDS;
    if (argc < 2 || job->ranks < 2 || study->rounds < 1 || study->rounds > RACE_ROUND_CAPACITY)
        return error_set(error, "usage: mpiexec -n 2 regret TABLE [ROUNDS, at most %d]", RACE_ROUND_CAPACITY);
    struct fabric *fabric = NULL;
    const bool ok =
        table_family_load(job, argv[1], &study->table, &fabric, error) &&
        mpi_sampler_run(job,
                        &(struct mpi_sampler_request){&host_family, job->shape, study->table.memory_bytes,
                                                      fabric, &study->table, drive, study},
                        error) == SAMPLER_DONE;
    fabric_free(fabric);
    table_free(&study->table);
    return ok;
}

int main(int argc, char **argv)
{
    static struct study study;
    struct error error;
    MPI_Init(&argc, &argv);
    struct job_shape job = job_shape_create(MPI_COMM_WORLD);
    const bool ok = run(&study, &job, argc, argv, &error);
    if (!ok && job.rank == 0)
        error_print("%s", error.message);
    job_shape_destroy(&job);
    MPI_Finalize();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
