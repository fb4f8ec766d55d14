/* Collectives in a program that never calls MPI_Init, and so has no MPI_COMM_WORLD. Exits with 77 if the MPI
 * has no Sessions. */
#include "tests/support/trial.h"

#if MPI_VERSION >= 4
static MPI_Comm open_world(MPI_Session *session, const char *tag)
{
    MPI_Group group;
    MPI_Comm communicator;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &communicator);
    MPI_Group_free(&group);
    return communicator;
}

int main(void)
{
    MPI_Session sessions[2];
    MPI_Comm worlds[] = {open_world(&sessions[0], "first"), open_world(&sessions[1], "second")};
    for (int i = 0; i < 2; i++) {
        trial_exercise(worlds[i], 6);
        trial_exercise(worlds[1], 5000);
        MPI_Comm_free(&worlds[i]);
        MPI_Session_finalize(&sessions[i]);
    }
    return 0;
}
#else
int main(void)
{
    return 77;
}
#endif
