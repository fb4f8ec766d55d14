/* What docs/gpu.md promises of contexts, streams and unusual calls. Two ranks, on any driver. */
#include "gpu/device.h"
#include "tests/gpu/support/memory.h"
#include "tests/support/trial.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { BYTES = 1 << 20 };

static int rank(void)
{
    return job_rank(MPI_COMM_WORLD);
}

static void broadcast_works(uint64_t seed)
{
    char *buffer = memory_allocate(ON_DEVICE, BYTES);
    memory_fill(buffer, BYTES, seed + (uint64_t)rank());
    MPI_Bcast(buffer, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD);
    job_require(memory_holds(buffer, BYTES, seed), "the broadcast is wrong");
    memory_free(ON_DEVICE, buffer);
}

static void host_calls_create_no_context(void)
{
    trial_exercise(MPI_COMM_WORLD, 2000);
    struct error error;
    int count, active;
    unsigned flags;
    job_require(gpu_device_count(&count, &error), "%s", error.message);
    trial_exercise(MPI_COMM_WORLD, 2000);
    for (int device = 0; device < count; device++) {
        CHECK(cuda.cuDevicePrimaryCtxGetState(device, &flags, &active));
        job_require(!active, "GPU %d has a context", device);
    }
}

static void the_current_context_is_neither_needed_nor_changed(void)
{
    for (enum memory memory = ON_DEVICE; memory < MEMORY_COUNT; memory++) {
        char *buffer = memory_allocate(memory, BYTES);
        CUcontext own, current;
        memory_fill(buffer, BYTES, (uint64_t)rank());
        CHECK(cuda.cuCtxPopCurrent(&own));
        MPI_Bcast(buffer, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD);
        CHECK(cuda.cuCtxGetCurrent(&current));
        CHECK(cuda.cuCtxPushCurrent(own));
        job_require(!current && memory_holds(buffer, BYTES, 0), "memory of kind %d needs a context", memory);
        memory_free(memory, buffer);
    }
}

static void a_context_may_be_reset(void)
{
    struct error error;
    broadcast_works(1);
#if MPI_VERSION >= 4
    MPI_Request request;
    char *buffer = memory_allocate(ON_DEVICE, BYTES);
    MPI_Bcast_init(buffer, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    memory_free(ON_DEVICE, buffer);
#endif
    gpu_device_close(memory_open_gpu());
    job_require(gpu_device_open(memory_open_gpu(), &error), "%s", error.message);
#if MPI_VERSION >= 4
    MPI_Request_free(&request);
#endif
    broadcast_works(2);
}

static void work_in_the_default_stream_comes_first(void)
{
    char *buffer = memory_allocate(ON_DEVICE, BYTES), *source = memory_allocate(ON_DEVICE, BYTES);
    memory_fill(source, BYTES, 7 + (uint64_t)rank());
    memory_copy_late(buffer, source, BYTES);
    MPI_Bcast(buffer, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD);
    job_require(memory_holds(buffer, BYTES, 7), "the call overtook the default stream");
    memory_free(ON_DEVICE, buffer);
    memory_free(ON_DEVICE, source);
}

static void a_capture_in_another_stream_goes_on(void)
{
    char *buffer = memory_allocate(ON_DEVICE, 2 * (size_t)BYTES);
    memory_fill(buffer, 2 * (size_t)BYTES, (uint64_t)rank());
    CUstream stream;
    CUgraph graph;
    CHECK(cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CHECK(DRIVER(cuStreamBeginCapture)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MPI_Bcast(buffer, 2 * BYTES, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(DRIVER(cuStreamEndCapture)(stream, &graph));
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    CHECK(cuda.cuThreadExchangeStreamCaptureMode(&mode));
    job_require(mode == CU_STREAM_CAPTURE_MODE_GLOBAL, "the thread's capture mode has changed");
    job_require(memory_holds(buffer, 2 * (size_t)BYTES, 0), "the broadcast is wrong");
    memory_free(ON_DEVICE, buffer);
}

static char *allocate_with_late_contents(enum memory memory, int ordinal, const char *source)
{
    struct error error;
    CUcontext context;
    job_require(gpu_device_open(ordinal, &error), "%s", error.message);
    char *buffer = memory_allocate(memory, BYTES);
    memory_copy_late(buffer, source, BYTES);
    CHECK(cuda.cuCtxPopCurrent(&context));
    return buffer;
}

static void each_buffer_follows_the_default_stream_of_its_own_gpu(void)
{
    struct error error;
    int count;
    job_require(gpu_device_count(&count, &error), "%s", error.message);
    const int other = (memory_open_gpu() + 1) % count;
    char *near = memory_allocate(ON_DEVICE, 2 * (size_t)BYTES), *source = memory_allocate_pinned(BYTES);
    memory_fill(source, BYTES, 5);
    /* Memory from a pool is out of any other GPU's reach. */
    char *far = allocate_with_late_contents(FROM_POOL, other, source);
    MPI_Gather(far, BYTES, MPI_BYTE, near, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD);
    job_require(rank() != 0 || memory_holds(near, BYTES, 5), "the gather overtook the other GPU");

    far = allocate_with_late_contents(ON_DEVICE, other, source);
    MPI_Aint addresses[2];
    MPI_Get_address(near, &addresses[0]);
    MPI_Get_address(far, &addresses[1]);
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(2, BYTES, addresses, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(rank() == 0 ? MPI_BOTTOM : near, rank() == 0 ? 1 : 2 * BYTES, rank() == 0 ? type : MPI_BYTE, 0,
              MPI_COMM_WORLD);
    MPI_Type_free(&type);
    job_require(rank() == 0 || memory_holds(near + BYTES, BYTES, 5), "the broadcast overtook the other GPU");
    memory_free(ON_DEVICE, near);
}

static void intercommunicators_and_lone_ranks_are_staged(void)
{
    MPI_Comm across;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, !rank(), 0, &across);
    char *own = memory_allocate(ON_DEVICE, BYTES), *other = memory_allocate(ON_DEVICE, BYTES);
    const int root = rank() == 0 ? MPI_ROOT : 0;
    memory_fill(own, BYTES, (uint64_t)rank());
    MPI_Alltoall(own, BYTES, MPI_BYTE, other, BYTES, MPI_BYTE, across);
    job_require(memory_holds(other, BYTES, !rank()), "the alltoall is wrong");
    MPI_Allreduce(own, other, BYTES, MPI_BYTE, MPI_BOR, MPI_COMM_SELF);
    job_require(memory_holds(other, BYTES, (uint64_t)rank()), "the lone allreduce is wrong");
    MPI_Gather(own, BYTES, MPI_BYTE, other, BYTES, MPI_BYTE, root, across);
    job_require(memory_holds(other, BYTES, 1), "the gather is wrong");
    MPI_Bcast(own, BYTES, MPI_BYTE, root, across);
    job_require(memory_holds(own, BYTES, 0), "the broadcast is wrong");
    memory_free(ON_DEVICE, own);
    memory_free(ON_DEVICE, other);
    MPI_Comm_free(&across);
}

static void a_limit_on_file_size_is_survived(void)
{
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_FSIZE, &before));
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4 * (rlim_t)BYTES, before.rlim_max}));
    const int bytes = 4 * BYTES;
    char *buffer = memory_allocate(ON_DEVICE, (size_t)bytes);
    memory_fill(buffer, (size_t)bytes, (uint64_t)rank());
    MPI_Bcast(buffer, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    CHECK(setrlimit(RLIMIT_FSIZE, &before));
    job_require(memory_holds(buffer, (size_t)bytes, 0), "the broadcast is wrong");
    memory_free(ON_DEVICE, buffer);
}

static void invalid_arguments_are_refused(void)
{
    char *buffer = memory_allocate(ON_DEVICE, BYTES);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    job_require(MPI_Bcast(buffer, -1, MPI_BYTE, 0, MPI_COMM_WORLD) != MPI_SUCCESS &&
                    MPI_Bcast(buffer, BYTES, MPI_BYTE, 99, MPI_COMM_WORLD) != MPI_SUCCESS &&
                    MPI_Bcast(buffer, BYTES, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD) != MPI_SUCCESS,
                "an invalid call succeeded");
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    memory_free(ON_DEVICE, buffer);
    broadcast_works(3);
}

/* The votes have thinned out by then, and must stay in step. */
static void an_empty_call_may_be_invalid_on_one_rank(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int call = 0; call < 2000; call++) {
        int own = call + rank(), both[2] = {0};
        MPI_Gather(&own, 1, MPI_INT, both, 1, MPI_INT, 0, MPI_COMM_WORLD);
        job_require(rank() != 0 || both[1] == call + 1, "gather %d is wrong", call);
        if (call > 1000)
            MPI_Gather(&own, 0, rank() == 0 ? MPI_INT : MPI_DATATYPE_NULL, both, 0, MPI_INT, 0,
                       MPI_COMM_WORLD);
    }
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"host_calls_create_no_context", host_calls_create_no_context},
        {"a_context_may_be_reset", a_context_may_be_reset},
        {"the_current_context_is_neither_needed_nor_changed",
         the_current_context_is_neither_needed_nor_changed},
        {"work_in_the_default_stream_comes_first", work_in_the_default_stream_comes_first},
        {"a_capture_in_another_stream_goes_on", a_capture_in_another_stream_goes_on},
        {"each_buffer_follows_the_default_stream_of_its_own_gpu",
         each_buffer_follows_the_default_stream_of_its_own_gpu},
        {"intercommunicators_and_lone_ranks_are_staged", intercommunicators_and_lone_ranks_are_staged},
        {"a_limit_on_file_size_is_survived", a_limit_on_file_size_is_survived},
        {"invalid_arguments_are_refused", invalid_arguments_are_refused},
        {"an_empty_call_may_be_invalid_on_one_rank", an_empty_call_may_be_invalid_on_one_rank},
    };
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
