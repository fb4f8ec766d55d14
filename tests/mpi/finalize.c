/* Collectives inside MPI_COMM_SELF's callbacks at MPI_Finalize, set before and after the program's first.
 *
 * usage: finalize [CALLS_BEFORE]      0 makes the callbacks' calls the first of all */
#include "tests/support/trial.h"

static MPI_Comm kept;
static int callbacks;

static int at_finalize(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    MPI_Comm fresh;
    MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
    trial_exercise(MPI_COMM_WORLD, 6);
    trial_exercise(kept, 5000);
    trial_exercise(fresh, 6);
    MPI_Comm_free(&fresh);
    callbacks++;
    return MPI_SUCCESS;
}

static void add_callback(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &kept);
    add_callback();
    if (job_argument(argc, argv, 1, 1)) {
        trial_exercise(MPI_COMM_WORLD, 6);
        trial_exercise(kept, 6);
    }
    add_callback();
    MPI_Finalize();
    job_require(callbacks == 2, "%d callbacks ran", callbacks);
    return 0;
}
