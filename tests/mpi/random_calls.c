/* A seeded random sequence of collectives on several communicators. Each call is made twice, through MPI_*
 * and through the MPI's own PMPI_*, and both must give the reference result.
 *
 * usage: random_calls [SEED [CALLS]]      each round takes the next seed */
#include "tests/support/trial.h"

enum { COMMUNICATOR_COUNT = 3 };

struct dice {
    uint64_t seed, throws;
};

static int roll(struct dice *dice, size_t sides)
{
    return (int)(job_hash(dice->seed, dice->throws++) % sides);
}

static struct trial draw_trial(uint64_t seed, const MPI_Comm *communicators)
{
    struct dice shared = {.seed = seed}, own = {.seed = job_hash(~seed, job_rank(job_world))};
    struct trial trial = {.seed = seed};
    trial.collective = roll(&shared, TRIAL_COLLECTIVE_COUNT);
    trial.communicator = communicators[roll(&shared, COMMUNICATOR_COUNT)];
    do {
        trial.element = &operand_types[roll(&shared, operand_type_count)];
        trial.operation = roll(&shared, OPERATION_COUNT);
    } while (!operation_accepts(trial.operation, trial.element));
    trial.length = 1 + roll(&shared, (size_t)1 << roll(&shared, 15));
    trial.spread = roll(&shared, SPREAD_COUNT);
    trial.root = roll(&shared, job_size(trial.communicator));
    trial.in_place = roll(&shared, 3) == 0;
    trial.scattered = roll(&own, 2);
    trial.entry = roll(&own, 2) ? ENTRY_PLAIN : ENTRY_LARGE_COUNT;
    if (!collective_traits[trial.collective].reduces && trial.length % 2 == 0) {
        trial.input_layout = roll(&own, 2) ? LAYOUT_PLAIN : roll(&own, LAYOUT_COUNT);
        trial.output_layout = roll(&own, 2) ? LAYOUT_PLAIN : roll(&own, LAYOUT_COUNT);
    }
    return trial;
}

static void run_calls(uint64_t seed, long calls)
{
    const int rank = job_rank(job_world), key = (int)(job_hash(seed, rank) >> 40);
    MPI_Comm communicators[COMMUNICATOR_COUNT] = {job_world};
    MPI_Comm_split(job_world, 0, key, &communicators[1]);
    MPI_Comm_split(job_world, rank % 2, key, &communicators[2]);
    for (long call = 0; call < calls; call++) {
        struct trial trial = draw_trial(job_hash(seed, call), communicators);
        trial_run(trial);
        trial.entry = ENTRY_PROFILING;
        trial_run(trial);
    }
    MPI_Comm_free(&communicators[1]);
    MPI_Comm_free(&communicators[2]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const uint64_t seed = job_argument(argc, argv, 1, 1);
    const long calls = job_argument(argc, argv, 2, 300);
    for (int round = 0; job_start_round(round); round++)
        run_calls(seed + round, calls);
    return MPI_Finalize();
}
