/* Three sessions, one after the other, each with 100 allreduces and 100 bcasts of a derived type. The second
 * leaves its communicator for MPI_Session_finalize. Needs an MPI that can start again. */
#include <mpi.h>
#include <stdlib.h>

#ifdef MPI_SESSION_NULL
static int use(MPI_Comm communicator)
{
    int rank, ranks, wrong = 0;
    MPI_Datatype type;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &ranks);
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    for (int round = 0; round < 100; round++) {
        int values[3] = {1, 0, rank == 0 ? round : -1};
        MPI_Bcast(values, 1, type, 0, communicator);
        MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, communicator);
        wrong += values[0] != ranks || values[2] != round;
    }
    MPI_Type_free(&type);
    return wrong;
}

int main(void)
{
    int wrong = 0;
    for (int life = 0; life < 3; life++) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm communicator;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "restarts", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &communicator);
        MPI_Group_free(&group);
        wrong += use(communicator);
        if (life != 1)
            MPI_Comm_free(&communicator);
        MPI_Session_finalize(&session);
    }
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
#endif
