/* Repeats one checked collective on MPI_COMM_WORLD, at each of the given sizes in turn.
 *
 * usage: repeat COLLECTIVE|all CALLS BYTES... */
#include "tests/support/trial.h"

#include <string.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    job_require(argc > 3, "usage: repeat COLLECTIVE|all CALLS BYTES...");
    struct trial trial = {
        .communicator = MPI_COMM_WORLD, .element = operand_type_of(MPI_UINT8_T), .spread = SPREAD_EQUAL};
    for (int size = 3; size < argc; size++) {
        trial.length = (int)job_argument(argc, argv, size, 0);
        for (trial.collective = 0; trial.collective < TRIAL_COLLECTIVE_COUNT; trial.collective++)
            if (strcmp(argv[1], "all") == 0 || strcmp(argv[1], collective_name(trial.collective)) == 0)
                for (long call = job_argument(argc, argv, 2, 0); call > 0; call--, trial.seed++)
                    trial_run(trial);
    }
    return MPI_Finalize();
}
