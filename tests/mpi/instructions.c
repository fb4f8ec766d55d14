/* For callgrind: after a warm-up, makes each kind of call 100 times, and dumps the counts under its name. */
#include "tests/support/trial.h"

#include <valgrind/callgrind.h>

#define COUNT(name, call)                                                                                    \
    do {                                                                                                     \
        for (int repetition = 0; repetition < calls; repetition++)                                           \
            call;                                                                                            \
        CALLGRIND_DUMP_STATS_AT(name);                                                                       \
    } while (0)

static void make_calls(int calls, MPI_Datatype derived)
{
    struct trial trial = {.communicator = MPI_COMM_WORLD, .length = 2, .spread = SPREAD_EQUAL};
    /* A barrier's trial makes other collective calls, which would be counted. */
    COUNT("barrier", MPI_Barrier(MPI_COMM_WORLD));
    for (trial.collective = COLLECTIVE_BCAST; trial.collective < TRIAL_COLLECTIVE_COUNT; trial.collective++)
        COUNT(collective_name(trial.collective), trial_run(trial));
    int pair[2] = {0};
    COUNT("derived_type", MPI_Bcast(pair, 1, derived, 0, MPI_COMM_WORLD));
    trial.collective = COLLECTIVE_ALLREDUCE;
    trial.element = operand_type_of(MPI_UNSIGNED);
    trial.operation = OPERATION_USER_SUM;
    COUNT("user_operation", trial_run(trial));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Datatype derived;
    MPI_Type_contiguous(2, MPI_INT, &derived);
    MPI_Type_commit(&derived);
    make_calls(64, derived);
    CALLGRIND_START_INSTRUMENTATION;
    make_calls(100, derived);
    CALLGRIND_STOP_INSTRUMENTATION;
    MPI_Type_free(&derived);
    return MPI_Finalize();
}
