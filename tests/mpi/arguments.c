/* Legal but awkward arguments, checked against a reference.
 *
 * usage: arguments [CASE...] */
#include "tests/support/defect.h"

#include <sys/mman.h>

static int world_rank(void)
{
    return job_rank(job_world);
}

/* Each `step` has other data and another root. */
static struct trial world_trial(int step, int length)
{
    return (struct trial){
        .communicator = job_world, .length = length, .root = step % job_size(job_world), .seed = step};
}

static void run_where(struct trial trial, bool reduces)
{
    for (trial.collective = COLLECTIVE_BCAST; trial.collective < TRIAL_COLLECTIVE_COUNT; trial.collective++)
        if (collective_traits[trial.collective].reduces == reduces)
            trial_run(trial);
}

static void same_derived_types(void)
{
    for (enum layout layout = 0; layout < LAYOUT_COUNT; layout++)
        for (int step = 0; step < 3; step++) {
            struct trial trial = world_trial(step + (int)layout, step == 2 ? 3002 : 6);
            trial.input_layout = trial.output_layout = layout;
            trial.in_place = (step + layout) % 2;
            run_where(trial, false);
        }
}

static void mixed_types(void)
{
    static const int lengths[] = {2, 14, 1030, 20006};
    for (int step = 0; step < 2 * LAYOUT_COUNT; step++) {
        struct trial trial = world_trial(step, lengths[step % LENGTH(lengths)]);
        /* In the first half one rank alone is odd, so that it must keep in step with others' fast path. */
        if (step >= LAYOUT_COUNT || world_rank() == step / 2 % job_size(job_world)) {
            trial.input_layout = (step + world_rank()) % LAYOUT_COUNT;
            trial.output_layout = (3 * step + 2 * world_rank()) % LAYOUT_COUNT;
        }
        trial.in_place = step % 3 == 0;
        trial.scattered = (step + world_rank()) % 2;
        run_where(trial, false);
    }
}

static void built_in_types_with_holes(void)
{
    MPI_Datatype types[] = {MPI_SHORT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT};
    for (int step = 0; step < 4 * (int)LENGTH(types); step++) {
        struct trial trial = world_trial(step, step % 4 < 2 ? 10 : 3000);
        trial.element = operand_type_of(types[step / 4]);
        trial.in_place = step % 3 == 0;
        trial.output_layout = step % 2 && world_rank() % 2 ? LAYOUT_CONTIGUOUS : LAYOUT_PLAIN;
        run_where(trial, false);
    }
}

static void in_place(void)
{
    static const int lengths[] = {1, 5, 100, 1000, 4096, 33001};
    for (int step = 0; step < (int)LENGTH(lengths); step++) {
        struct trial trial = world_trial(step, lengths[step]);
        trial.in_place = true;
        trial.scattered = step % 2;
        trial_run_each(trial);
    }
}

static void zero_counts(void)
{
    for (int step = 0; step < 4; step++) {
        struct trial trial = world_trial(step, 0);
        trial.in_place = step % 2;
        trial.input_layout = step / 2 * (world_rank() + 1) % LAYOUT_COUNT;
        trial_run_each(trial);
    }
    MPI_Allreduce(NULL, NULL, 0, MPI_INT, MPI_SUM, job_world);
    MPI_Alltoall(NULL, 0, MPI_INT, NULL, 0, MPI_INT, job_world);
    trial_run_each(world_trial(0, 3));
}

/* In the second step only some ranks pass the empty type, and the others none of a real one. Both MPIs fail
 * that by themselves, because only a zero count makes them return early. */
static void zero_size_types(void)
{
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    for (int step = 0; step < 1 + defect_calls_are_served(); step++) {
        const bool uses_empty = step == 0 || world_rank() % 2;
        MPI_Datatype type = uses_empty ? empty : MPI_INT;
        const int count = uses_empty ? 1000 : 0;
        int input = 1, output = 2;
        MPI_Bcast(&output, count, type, 0, job_world);
        MPI_Allgather(&input, count, type, &output, count, type, job_world);
        MPI_Alltoall(&input, count, type, &output, count, type, job_world);
        MPI_Gather(&input, count, type, &output, count, type, 0, job_world);
        MPI_Scatter(&input, count, type, &output, count, type, 0, job_world);
        job_require(input == 1 && output == 2, "a zero-size type moved data");
        trial_run_each(world_trial(step, 3));
    }
    MPI_Type_free(&empty);
}

/* MPICH takes MPI_BOTTOM on both sides for aliasing, so this is tried only where the call is served. */
static void displacements_that_are_addresses(void)
{
    enum { MOST_RANKS = 16, LOW_ADDRESS = 1 << 30, BYTES = 2 * MOST_RANKS * sizeof(int) };
    if (!defect_calls_are_served())
        return;
    const int ranks = job_size(job_world);
    int *input = mmap((void *)LOW_ADDRESS, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    job_require(input == (void *)LOW_ADDRESS && ranks <= MOST_RANKS, "no room at a low address");
    int *output = input + MOST_RANKS, counts[MOST_RANKS], sources[MOST_RANKS], targets[MOST_RANKS];
    for (int peer = 0; peer < ranks; peer++) {
        input[peer] = 100 * world_rank() + peer + 1;
        counts[peer] = 1;
        sources[peer] = (int)((uintptr_t)&input[peer] / sizeof(int));
        targets[peer] = (int)((uintptr_t)&output[peer] / sizeof(int));
    }
    MPI_Alltoallv(MPI_BOTTOM, counts, sources, MPI_INT, MPI_BOTTOM, counts, targets, MPI_INT, job_world);
    for (int peer = 0; peer < ranks; peer++)
        job_require(output[peer] == 100 * peer + world_rank() + 1, "block %d is wrong", peer);
    munmap(input, BYTES);
}

static void uneven_counts(void)
{
    static const int lengths[] = {1, 300, 9000};
    for (int step = 0; step < SPREAD_COUNT * (int)LENGTH(lengths); step++) {
        struct trial trial = world_trial(step, lengths[step / SPREAD_COUNT]);
        trial.spread = step % SPREAD_COUNT;
        trial.scattered = (step + world_rank()) % 2;
        trial.in_place = step % 3 == 2;
        for (trial.collective = 0; trial.collective < TRIAL_COLLECTIVE_COUNT; trial.collective++)
            if (collective_traits[trial.collective].input == BUFFER_VARYING ||
                collective_traits[trial.collective].output == BUFFER_VARYING)
                trial_run(trial);
    }
}

static void built_in_operations(void)
{
    int step = 0;
    for (enum operation operation = 0; operation < OPERATION_USER_SUM; operation++)
        for (size_t type = 0; type < operand_type_count; type++) {
            if (!operation_accepts(operation, &operand_types[type]))
                continue;
            struct trial trial = world_trial(step++, 67);
            trial.element = &operand_types[type];
            trial.operation = operation;
            trial.in_place = step % 5 == 0;
            run_where(trial, true);
        }
}

static void user_operations(void)
{
    static const int lengths[] = {1, 7, 3000, 70001};
    for (int step = 0; step < 3 * (int)LENGTH(lengths); step++) {
        struct trial trial = world_trial(step, lengths[step % LENGTH(lengths)]);
        trial.element = operand_type_of(MPI_UNSIGNED);
        trial.operation = step < (int)LENGTH(lengths) ? OPERATION_USER_SUM : OPERATION_USER_COMPOSE;
        trial.input_layout = step % 3 == 1 ? LAYOUT_PADDED : LAYOUT_PLAIN;
        trial.in_place = step % 5 == 0;
        run_where(trial, true);
    }
}

static void large_count_calls(void)
{
    for (int step = 0; step < 4; step++) {
        struct trial trial = world_trial(step, step % 2 ? 2000 : 4);
        trial.entry = step == 0 || (step + world_rank()) % 2 ? ENTRY_LARGE_COUNT : ENTRY_PLAIN;
        trial.in_place = step == 2;
        trial.scattered = true;
        trial.output_layout = step == 3 ? LAYOUT_STRIDED : LAYOUT_PLAIN;
        trial_run_each(trial);
    }
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"same_derived_types", same_derived_types},
        {"mixed_types", mixed_types},
        {"built_in_types_with_holes", built_in_types_with_holes},
        {"in_place", in_place},
        {"zero_counts", zero_counts},
        {"zero_size_types", zero_size_types},
        {"displacements_that_are_addresses", displacements_that_are_addresses},
        {"uneven_counts", uneven_counts},
        {"built_in_operations", built_in_operations},
        {"user_operations", user_operations},
        {"large_count_calls", large_count_calls},
    };
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
