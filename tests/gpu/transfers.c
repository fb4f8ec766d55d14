/* tutti_send and tutti_recv, from rank 0 to rank 1. */
#include "include/tutti.h"
#include "tests/gpu/support/memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_BYTES = (3 << 20) + 13, TYPED_BYTES = 1 << 16, THREAD_COUNT = 3 };

static bool is_sender(void)
{
    return job_rank(MPI_COMM_WORLD) == 0;
}

/* The receiver has room to spare, which must stay as it is. */
static void pass(enum memory memory, int bytes, int tag, int wanted_source, int wanted_tag)
{
    char *buffer = memory_allocate(memory, (size_t)bytes + 8);
    MPI_Status status;
    int received;
    if (is_sender()) {
        memory_fill(buffer, (size_t)bytes, (uint64_t)tag);
        tutti_send(buffer, bytes, MPI_BYTE, 1, tag, MPI_COMM_WORLD);
    } else {
        memory_fill(buffer + bytes, 8, 0);
        tutti_recv(buffer, bytes + 8, MPI_BYTE, wanted_source, wanted_tag, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &received);
        job_require(received == bytes && status.MPI_SOURCE == 0 && status.MPI_TAG == tag, "a wrong status");
        job_require(memory_holds(buffer, (size_t)bytes, (uint64_t)tag) && memory_holds(buffer + bytes, 8, 0),
                    "%d bytes arrived wrong", bytes);
    }
    memory_free(memory, buffer);
}

static void any_length_passes_between_any_memories(void)
{
    static const int lengths[] = {0, 1, 2048, 2049, 70001};
    for (int pair = 0; pair < MEMORY_COUNT * MEMORY_COUNT; pair++)
        for (size_t index = 0; index < LENGTH(lengths); index++)
            pass(is_sender() ? pair / MEMORY_COUNT : pair % MEMORY_COUNT, lengths[index], pair, 0, pair);
    pass(ON_DEVICE, LONG_BYTES, 1, 0, 1);
}

static void wildcards_match(void)
{
    for (int tag = 5; tag < 8; tag++)
        pass(ON_DEVICE, 70001, tag, MPI_ANY_SOURCE, MPI_ANY_TAG);
}

static void errors_are_those_of_mpi(void)
{
    MPI_Comm world;
    MPI_Comm_dup(MPI_COMM_WORLD, &world);
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    char *buffer = memory_allocate(ON_DEVICE, 70000);
    job_require(tutti_send(buffer, 9000, MPI_INT, MPI_PROC_NULL, 0, world) == MPI_SUCCESS, "no null rank");
    job_require(tutti_send(buffer, -1, MPI_INT, 0, 0, world) != MPI_SUCCESS, "a negative count passed");
    job_require(tutti_send(buffer, 9000, MPI_INT, 99, 0, world) != MPI_SUCCESS, "a bad destination passed");
    job_require(tutti_recv(buffer, 1, MPI_INT, 99, 0, world, MPI_STATUS_IGNORE) != MPI_SUCCESS,
                "a bad source passed");
    memory_fill(buffer, 70000, 1);
    memory_fill(buffer + 5000, 65000, is_sender() ? 2 : 3);
    if (is_sender())
        job_require(tutti_send(buffer, 70000, MPI_BYTE, 1, 0, world) == MPI_SUCCESS, "the sender failed");
    else
        job_require(tutti_recv(buffer, 5000, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE) == MPI_ERR_TRUNCATE &&
                        memory_holds(buffer + 5000, 65000, 3),
                    "a long message was not cut off");
    memory_free(ON_DEVICE, buffer);
    MPI_Comm_free(&world);
}

/* The MPI's own packing and unpacking, on the host, are the reference. */
static void pass_typed(MPI_Datatype type)
{
    char *device = memory_allocate(ON_DEVICE, TYPED_BYTES), *host = job_allocate(TYPED_BYTES, 1);
    char *packed = job_allocate(TYPED_BYTES, 1), *found = job_allocate(TYPED_BYTES, 1);
    const int origin = TYPED_BYTES / 4;
    int bytes = 0, position = 0;
    MPI_Type_commit(&type);
    memory_fill(host, TYPED_BYTES, 1);
    MPI_Pack(host + origin, 2, type, packed, TYPED_BYTES, &bytes, MPI_COMM_WORLD);
    memory_fill(device, TYPED_BYTES, is_sender() ? 1 : 2);
    if (is_sender()) {
        tutti_send(device + origin, 2, type, 1, 0, MPI_COMM_WORLD);
    } else {
        tutti_recv(device + origin, 3, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        memory_fill(host, TYPED_BYTES, 2);
        MPI_Unpack(packed, bytes, &position, host + origin, 2, type, MPI_COMM_WORLD);
        memory_copy(found, device, TYPED_BYTES);
        job_require(memcmp(found, host, TYPED_BYTES) == 0, "a type of %d bytes arrived wrong", bytes / 2);
    }
    if (is_sender())
        tutti_send(device + origin, 2, type, 1, 0, MPI_COMM_WORLD);
    else
        tutti_recv(found, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    job_require(is_sender() || memcmp(found, packed, (size_t)bytes) == 0, "a type was packed out of order");
    MPI_Type_free(&type);
    memory_free(ON_DEVICE, device);
    free(host);
    free(packed);
    free(found);
}

static void every_type_constructor_is_understood(void)
{
    const int lengths[] = {2, 0, 3}, places[] = {9, 4, -5}, sizes[] = {7, 5, 9}, parts[] = {3, 5, 4},
              starts[] = {2, 0, 5};
    const int kinds[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK},
              grid[] = {2, 1, 2};
    const int blocks[] = {2, MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG};
    const MPI_Aint addresses[] = {400, 8, -240};
    MPI_Datatype types[24], *next = types;
    MPI_Type_vector(40, 3, 7, MPI_DOUBLE, next++);
    MPI_Type_create_hvector(5, 2, -40, MPI_SHORT_INT, next++);
    MPI_Type_indexed(3, lengths, places, MPI_DOUBLE_INT, next++);
    MPI_Type_create_hindexed(3, lengths, addresses, MPI_INT, next++);
    MPI_Type_create_struct(3, lengths, addresses, (MPI_Datatype[]){types[0], MPI_INT, MPI_CHAR}, next++);
    MPI_Type_dup(types[2], next++);
    MPI_Type_create_subarray(3, sizes, parts, starts, MPI_ORDER_C, MPI_INT, next++);
    MPI_Type_create_subarray(3, sizes, parts, starts, MPI_ORDER_FORTRAN, MPI_INT, next++);
    for (int rank = 0; rank < 4; rank++)
        MPI_Type_create_darray(4, rank, 3, sizes, kinds, blocks, grid,
                               rank == 2 ? MPI_ORDER_C : MPI_ORDER_FORTRAN, MPI_INT, next++);
#if MPI_VERSION >= 4
    const MPI_Count large_sizes[] = {7, 5, 9}, large_parts[] = {3, 5, 4}, large_starts[] = {2, 0, 5};
    MPI_Type_create_hvector_c(6, 2, 24, MPI_INT, next++);
    MPI_Type_create_subarray_c(3, large_sizes, large_parts, large_starts, MPI_ORDER_C, MPI_INT, next++);
    MPI_Type_create_darray_c(4, 1, 3, large_sizes, kinds, blocks, grid, MPI_ORDER_C, MPI_INT, next++);
#endif
    while (next > types)
        pass_typed(*--next);
}

static void *pass_in_thread(void *tag)
{
    CUcontext context;
    CHECK(cuda.cuDevicePrimaryCtxRetain(&context, memory_open_gpu()));
    CHECK(cuda.cuCtxPushCurrent(context));
    for (int round = 0; round < 4; round++)
        pass(ON_DEVICE, 70001, *(int *)tag, 0, *(int *)tag);
    return NULL;
}

static void threads_transfer_at_once(void)
{
    pthread_t threads[THREAD_COUNT];
    int tags[THREAD_COUNT];
    memory_open_gpu();
    for (int index = 0; index < THREAD_COUNT; index++) {
        tags[index] = index;
        pthread_create(&threads[index], NULL, pass_in_thread, &tags[index]);
    }
    for (int index = 0; index < THREAD_COUNT; index++)
        pthread_join(threads[index], NULL);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    job_require(provided == MPI_THREAD_MULTIPLE && job_size(MPI_COMM_WORLD) == 2,
                "needs two ranks, with threads");
    any_length_passes_between_any_memories();
    wildcards_match();
    errors_are_those_of_mpi();
    every_type_constructor_is_understood();
    threads_transfer_at_once();
    return MPI_Finalize();
}
