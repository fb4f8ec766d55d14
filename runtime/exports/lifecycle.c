/* The calls that start and end the MPI, and those that make and free communicators and other objects. Each is
 * passed on to the MPI, and the runtime takes note. */
#include "runtime/lifecycle.h"
#include "mpi/held.h"
#include "runtime/exports/binding.h"
#include "runtime/exports/tools.h"

static int after_init(int status)
{
    if (status == MPI_SUCCESS) {
        tools_before_set_up();
        lifecycle_after_init();
        tools_after_set_up();
    }
    return status;
}

int entry_Init(WORDS_2)
{
    return after_init(NATIVE(Init)(NAMES_2));
}

int entry_Init_thread(WORDS_4)
{
    return after_init(NATIVE(Init_thread)(NAMES_4));
}

int entry_Finalize(WORDS_0)
{
    const int status = NATIVE(Finalize)();
    if (status == MPI_SUCCESS)
        lifecycle_after_finalize();
    return status;
}

int entry_Session_init(WORDS_3)
{
    const int status = NATIVE(Session_init)(NAMES_3);
    if (status == MPI_SUCCESS)
        lifecycle_after_session_init();
    return status;
}

int entry_Session_finalize(word session)
{
    lifecycle_before_session_finalize();
    const int status = NATIVE(Session_finalize)(session);
    if (status == MPI_SUCCESS)
        lifecycle_after_finalize();
    return status;
}

typedef int destructor(MPI_Comm *handle);

int entry_Comm_free(word handle)
{
    return communicator_free((destructor *)NATIVE_ADDRESS(Comm_free), (MPI_Comm *)handle);
}

int entry_Comm_disconnect(word handle)
{
    return communicator_free((destructor *)NATIVE_ADDRESS(Comm_disconnect), (MPI_Comm *)handle);
}

int entry_Op_free(word handle)
{
    return held_free_operation((MPI_Op *)handle);
}

int entry_Type_free(word handle)
{
    return held_free_type((MPI_Datatype *)handle);
}

/* The parent is the first argument. */
#define CONSTRUCTOR(Name, count, kind, child)                                                                \
    int entry_##Name(WORDS_##count)                                                                          \
    {                                                                                                        \
        const struct construction construction = lifecycle_before(CONSTRUCTOR_##kind, (MPI_Comm)a1);         \
        const int status = NATIVE(Name)(NAMES_##count);                                                      \
        lifecycle_after(&construction, status, (const MPI_Comm *)child);                                     \
        return status;                                                                                       \
    }

CONSTRUCTOR(Comm_dup, 2, DUPLICATE, a2)
CONSTRUCTOR(Comm_dup_with_info, 3, DUPLICATE, a3)
CONSTRUCTOR(Comm_idup, 3, PENDING_DUPLICATE, a2)
CONSTRUCTOR(Comm_idup_with_info, 4, PENDING_DUPLICATE, a3)
CONSTRUCTOR(Comm_create, 3, OF_PARENT, a3)
CONSTRUCTOR(Comm_split, 4, OF_PARENT, a4)
CONSTRUCTOR(Comm_split_type, 5, OF_PARENT, a5)
CONSTRUCTOR(Cart_create, 6, OF_PARENT, a6)
CONSTRUCTOR(Cart_sub, 3, OF_PARENT, a3)
CONSTRUCTOR(Graph_create, 6, OF_PARENT, a6)
CONSTRUCTOR(Dist_graph_create, 9, OF_PARENT, a9)
CONSTRUCTOR(Dist_graph_create_adjacent, 10, OF_PARENT, a10)
CONSTRUCTOR(Comm_create_group, 4, OF_GROUP, a4)
CONSTRUCTOR(Intercomm_merge, 3, MERGE, a3)

int entry_Comm_create_from_group(WORDS_5)
{
    const struct construction construction = lifecycle_before(CONSTRUCTOR_OF_SESSION, mpi.COMM_NULL);
    const int status = NATIVE(Comm_create_from_group)(NAMES_5);
    tools_before_set_up();
    lifecycle_after(&construction, status, (const MPI_Comm *)a5);
    tools_after_set_up();
    return status;
}
