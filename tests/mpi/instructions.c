/* For callgrind: after a warm-up, makes each collective 100 times, and dumps the counts under its name. */
#include "tests/support/trial.h"

#include <valgrind/callgrind.h>

static void repeat(enum collective collective, int calls)
{
    for (int call = 0; call < calls; call++)
        /* A barrier's trial makes other collective calls, which would be counted. */
        if (collective == COLLECTIVE_BARRIER)
            MPI_Barrier(MPI_COMM_WORLD);
        else
            trial_run((struct trial){.collective = collective,
                                     .communicator = MPI_COMM_WORLD,
                                     .length = 2,
                                     .spread = SPREAD_EQUAL});
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        repeat(collective, 2);
    CALLGRIND_START_INSTRUMENTATION;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        repeat(collective, 100);
        CALLGRIND_DUMP_STATS_AT(collective_name(collective));
    }
    CALLGRIND_STOP_INSTRUMENTATION;
    return MPI_Finalize();
}
