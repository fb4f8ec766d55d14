/* What only the driver's double can show: when copies ran, what was pinned, and what happens when CUDA fails.
 * Two ranks, under a table that pipelines bcast. */
#include "include/tutti.h"
#include "tests/gpu/support/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

enum { BYTES = 1 << 18 };

typedef int passer(char *buffer, int bytes);

static int rank(void)
{
    return job_rank(MPI_COMM_WORLD);
}

static int broadcast(char *buffer, int bytes)
{
    return MPI_Bcast(buffer, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static int transfer(char *buffer, int bytes)
{
    return rank() == 0 ? tutti_send(buffer, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD)
                       : tutti_recv(buffer, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Fails unless the call succeeds, with the right data, or says that it has not. */
static bool passes(passer *pass, int bytes, const char *faulty_function, int skipped, int failed)
{
    static uint64_t seed;
    seed += 2;
    char *buffer = memory_allocate(ON_DEVICE, (size_t)bytes);
    memory_fill(buffer, (size_t)bytes, seed + (uint64_t)rank());
    memory_inject_fault(faulty_function, skipped, failed);
    const bool succeeded = pass(buffer, bytes) == MPI_SUCCESS;
    memory_inject_fault("", 0, 0);
    job_require(!succeeded || memory_holds(buffer, (size_t)bytes, seed), "a wrong result came with success");
    memory_free(ON_DEVICE, buffer);
    return succeeded;
}

static void warm_up(void)
{
    memory_open_gpu();
    for (int call = 0; call < 20; call++)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

/* Test jobs run under one kernel, so their ranks share a clock. */
static void require_overlap(passer *pass)
{
    memory_take_record();
    job_require(passes(pass, 32 * BYTES, "", 0, 0), "the call failed");
    struct double_record records[2], own = memory_take_record();
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, records, sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    job_require(records[1].first_upload_end_seconds < records[0].last_download_start_seconds,
                "nothing reached the receiver's device until the sender's had been read");
    job_require(records[0].peak_copies_in_flight > 1, "the sender waited for each copy");
    job_require(records[0].downloads == records[1].uploads && own.pageable_copies == 0,
                "memory was not pinned");
}

static void copies_and_transfers_overlap(void)
{
    warm_up();
    require_overlap(broadcast);
    require_overlap(transfer);
}

/* Fails the Nth call of each function, for every N, on one rank and then on the other. */
static void fail_each_call(passer *pass, bool everyone_is_told)
{
    static const char *const functions[] = {"cuCtxGetId", "cuMemcpy", "cuEventRecord", "cuStreamSynchronize"};
    for (size_t index = 0; index < 2 * LENGTH(functions); index++) {
        const bool faulty = rank() == (int)index % 2;
        int succeeded[2] = {0, 0}, skipped = 0;
        for (; !succeeded[index % 2]; skipped++) {
            const int own = passes(pass, 3 * BYTES + 1, functions[index / 2], skipped, faulty);
            PMPI_Allgather(&own, 1, MPI_INT, succeeded, 1, MPI_INT, MPI_COMM_WORLD);
            job_require(!everyone_is_told || succeeded[0] == succeeded[1], "only one rank saw the failure");
        }
        job_require(skipped > 1, "%s failed unnoticed", functions[index / 2]);
    }
}

static void cuda_errors_are_reported(void)
{
    warm_up();
    fail_each_call(broadcast, true);
    fail_each_call(transfer, false);
}

static void a_broken_driver_fails_only_calls_on_device_memory(void)
{
    warm_up();
    job_require(!passes(broadcast, 3 * BYTES, "cu", 0, INT_MAX) &&
                    !passes(transfer, 3 * BYTES, "cu", 0, INT_MAX),
                "the failure went unnoticed");
    char *mapped = job_allocate(64 << 20, 1);
    memory_fill(mapped, BYTES, (uint64_t)rank());
    memory_inject_fault("cu", 0, INT_MAX);
    const int status = broadcast(mapped, BYTES);
    memory_inject_fault("", 0, 0);
    job_require(status == MPI_SUCCESS && memory_holds(mapped, BYTES, 0), "a call on host memory failed");
    free(mapped);
}

/* The first calls thin the votes out to an even period, so that all later votes on one of the two
 * communicators would meet the host buffer. */
static void host_and_device_calls_take_turns(void)
{
    char host[8] = {0};
    MPI_Comm copies[2];
    for (int phase = 0; phase < 2; phase++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &copies[phase]);
        for (int call = 0; call < 1000 + phase; call++)
            MPI_Bcast(host, sizeof host, MPI_BYTE, 0, copies[phase]);
    }
    char *device = memory_allocate(ON_DEVICE, sizeof host);
    for (int phase = 0; phase < 2; phase++) {
        for (int call = 0; call < 2000; call++)
            MPI_Bcast(call % 2 ? device : host, sizeof host, MPI_BYTE, 0, copies[phase]);
        MPI_Comm_free(&copies[phase]);
    }
    memory_free(ON_DEVICE, device);
}

static void long_uneven_calls_follow_short_host_ones(void)
{
    char *device = memory_allocate(ON_DEVICE, 2 * BYTES), host[2] = {0};
    for (int call = 0; call < 400; call++) {
        const int bytes = call < 300 ? 1 : BYTES;
        char *buffer = call < 300 ? host : device;
        MPI_Gatherv(rank() ? buffer : MPI_IN_PLACE, bytes, MPI_BYTE, buffer, (int[]){bytes, bytes},
                    (int[]){0, bytes}, MPI_BYTE, 0, MPI_COMM_WORLD);
    }
    memory_free(ON_DEVICE, device);
}

static void memory_that_cannot_be_pinned_still_works(void)
{
    warm_up();
    job_require(passes(broadcast, 4 * BYTES, "cuMemHostRegister", 0, 99) &&
                    passes(transfer, 4 * BYTES, "cuMemHostRegister", 0, 99),
                "the call failed");
    const struct double_record record = memory_take_record();
    job_require(record.pageable_copies > 0 && record.peak_pinned_bytes == 0, "memory was pinned after all");
}

/* With TUTTI_PINNED_MEMORY=4MiB and no table. */
static void pinned_memory_stays_under_its_cap(void)
{
    warm_up();
    static const int quarters[] = {1, 5, 7, 11, 16, 17, 2, 12};
    for (size_t index = 0; index < LENGTH(quarters); index++)
        job_require(passes(broadcast, quarters[index] * BYTES, "", 0, 0) &&
                        passes(transfer, quarters[index] * BYTES, "", 0, 0),
                    "the call failed");
    job_require(memory_take_record().peak_pinned_bytes == 4 << 20, "the pool does not keep to its cap");
}

static void gaps_that_may_be_unmapped_are_not_read(void)
{
    char *buffer = memory_allocate(ON_DEVICE, 4 * (size_t)BYTES);
    memory_fill(buffer, BYTES, (uint64_t)rank());
    memory_fill(buffer + 2 * BYTES, 2 * (size_t)BYTES, 2 + (uint64_t)rank());
    DRIVER(double_unmap)(buffer + BYTES, BYTES);
    MPI_Datatype type;
    MPI_Type_indexed(2, (int[]){2 * BYTES, BYTES}, (int[]){2 * BYTES, 0}, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(buffer, 1, type, 0, MPI_COMM_WORLD);
    MPI_Type_free(&type);
    job_require(memory_holds(buffer, BYTES, 0) && memory_holds(buffer + 2 * BYTES, 2 * (size_t)BYTES, 2),
                "the broadcast is wrong");
}

static size_t queries_about(int *value)
{
    *value = 1;
    memory_take_record();
    MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    job_require(*value == 2, "the sum is wrong");
    return memory_take_record().pointer_queries;
}

static void the_driver_is_not_asked_about_ordinary_memory(void)
{
    warm_up();
    static int in_data;
    int on_stack, *on_heap = job_allocate(1, sizeof(int)), *mapped = job_allocate(64 << 20, 1);
    job_require(queries_about(&in_data) + queries_about(&on_stack) + queries_about(on_heap) == 0,
                "it was asked");
    job_require(queries_about(mapped) == 1, "it was not asked once about a mapping");
    free(on_heap);
    free(mapped);
}

static void the_driver_is_not_asked_about_each_run_of_a_type(void)
{
    enum { RUNS = 100000, PITCH_BYTES = 16 };
    warm_up();
    char *mapped = job_allocate(64 << 20, 1);
    MPI_Aint *offsets = job_allocate(RUNS, sizeof *offsets);
    for (MPI_Aint run = 0; run < RUNS; run++)
        offsets[run] = run * 7919 % RUNS * PITCH_BYTES;
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(RUNS, 1, offsets, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    memory_take_record();
    MPI_Bcast(mapped, 1, type, 0, MPI_COMM_WORLD);
    const size_t queries = memory_take_record().pointer_queries;
    job_require(queries > 0 && queries <= 30, "it was asked %zu times about 25 pieces of 64 KiB", queries);
    MPI_Type_free(&type);
    free(offsets);
    free(mapped);
}

#ifdef OPEN_MPI
int MPIX_GPU_query_support(int kind, int *is_supported);
#endif

/* As in Open MPI 4, whose query tells only how it was built. */
__attribute__((visibility("default"))) bool opal_cuda_support;

__attribute__((visibility("default"))) int MPIX_GPU_query_support(int kind, int *is_supported)
{
    opal_cuda_support = getenv("MPI_TAKES_DEVICE_POINTERS") != NULL;
    *is_supported = kind == 0;
    return MPI_SUCCESS;
}

/* As in MPICH 3.4. */
__attribute__((visibility("default"))) int MPIX_Query_cuda_support(void)
{
    abort();
}

/* The double keeps device memory's contents elsewhere. So what is written at its addresses, once they are
 * opened to the host, arrives only if the MPI is given the device pointers. */
static bool mpi_scatters_device_pointers(int bytes)
{
    char *send = memory_allocate(ON_DEVICE, 2 * BYTES), *receive = memory_allocate(ON_DEVICE, BYTES);
    job_require(mprotect(send, 2 * BYTES, PROT_READ | PROT_WRITE) == 0 &&
                    mprotect(receive, BYTES, PROT_READ | PROT_WRITE) == 0,
                "the device memory stays closed");
    send[0] = send[bytes] = 1;
    MPI_Scatter(send, bytes, MPI_BYTE, receive, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    return receive[0] == 1;
}

static void only_an_aware_mpi_sees_device_pointers(void)
{
    const char *declared = getenv("TUTTI_CUDA_AWARE");
    const bool is_aware = declared ? *declared == '1' : getenv("MPI_TAKES_DEVICE_POINTERS") != NULL;
    for (int call = 0; call < 12; call++)
        job_require(mpi_scatters_device_pointers(BYTES) == is_aware, "call %d is wrong", call);
}

/* If the rank with the host buffer took the host rule, and the other the MPI's, they would never meet. */
static void an_aware_mpi_gets_the_call_although_one_buffer_is_on_the_host(void)
{
    warm_up();
    char *device = memory_allocate(ON_DEVICE, BYTES), *host = job_allocate(BYTES, 1);
    job_require(mprotect(device, BYTES, PROT_READ | PROT_WRITE) == 0, "the device memory stays closed");
    for (char call = 1; call < 40; call++) {
        char *buffer = rank() == call % 2 ? device : host;
        buffer[0] = (char)(rank() == 0 ? call : 0);
        memory_take_record();
        broadcast(buffer, call % 3 ? 8 : BYTES);
        const struct double_record record = memory_take_record();
        job_require(buffer[0] == call && record.uploads + record.downloads == 0, "call %d was staged", call);
    }
    free(host);
}

static void managed_memory_is_not_copied(void)
{
    warm_up();
    char *buffer = memory_allocate(MANAGED, BYTES);
    memory_fill(buffer, BYTES, (uint64_t)rank());
    memory_take_record();
    memory_inject_fault("cuMemcpy", 0, INT_MAX);
    MPI_Request request;
    const int status = broadcast(buffer, BYTES) |
                       MPI_Ibcast(buffer, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD, &request) |
                       MPI_Wait(&request, MPI_STATUS_IGNORE);
    memory_inject_fault("", 0, 0);
    job_require(status == MPI_SUCCESS && memory_holds(buffer, BYTES, 0), "the broadcast is wrong");
}

/* With errors returned, the other rank would wait for ever. */
static void the_root_cannot_stage(void)
{
    warm_up();
    passes(broadcast, BYTES, "cuMemcpy", 0, rank() == 0);
}

static void no_gpu_code_is_loaded(void)
{
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    FILE *maps = fopen("/proc/self/maps", "r");
    job_require(maps && sum == 2, "the sum is wrong, or there is no /proc");
    for (char line[PATH_MAX]; fgets(line, sizeof line, maps);)
        job_require(!strstr(line, "cuda.so"), "found %s", line);
    fclose(maps);
}

/* A rank that voted would wait for the other, which is not yet in the call. */
static void calls_need_no_vote(void)
{
    warm_up();
    for (int turn = 0; turn < 2; turn++) {
        job_require(turn != rank() || mpi_scatters_device_pointers(8), "the MPI did not get the call");
        char token;
        PMPI_Sendrecv_replace(&token, 0, MPI_BYTE, 1 - rank(), 0, 1 - rank(), 0, MPI_COMM_WORLD,
                              MPI_STATUS_IGNORE);
    }
}

static void the_host_touches_device_memory(void)
{
    job_require(*(volatile char *)memory_allocate(ON_DEVICE, 1) == 0, "the memory is not empty");
}

static void a_copy_ends_only_when_waited_for(void)
{
    char *device = memory_allocate(ON_DEVICE, 8), host[8] = {0};
    memory_copy(device, "arrived", 8);
    CHECK(cuda.cuMemcpyAsync((uintptr_t)host, (uintptr_t)device, 8, NULL));
    PMPI_Barrier(MPI_COMM_WORLD);
    job_require(host[0] == 0, "the copy was early");
    CHECK(cuda.cuStreamSynchronize(NULL));
    job_require(host[0] == 'a', "the copy never ended");
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"copies_and_transfers_overlap", copies_and_transfers_overlap},
        {"cuda_errors_are_reported", cuda_errors_are_reported},
        {"a_broken_driver_fails_only_calls_on_device_memory",
         a_broken_driver_fails_only_calls_on_device_memory},
        {"host_and_device_calls_take_turns", host_and_device_calls_take_turns},
        {"long_uneven_calls_follow_short_host_ones", long_uneven_calls_follow_short_host_ones},
        {"memory_that_cannot_be_pinned_still_works", memory_that_cannot_be_pinned_still_works},
        {"pinned_memory_stays_under_its_cap", pinned_memory_stays_under_its_cap},
        {"gaps_that_may_be_unmapped_are_not_read", gaps_that_may_be_unmapped_are_not_read},
        {"the_driver_is_not_asked_about_ordinary_memory", the_driver_is_not_asked_about_ordinary_memory},
        {"the_driver_is_not_asked_about_each_run_of_a_type",
         the_driver_is_not_asked_about_each_run_of_a_type},
        {"only_an_aware_mpi_sees_device_pointers", only_an_aware_mpi_sees_device_pointers},
        {"an_aware_mpi_gets_the_call_although_one_buffer_is_on_the_host",
         an_aware_mpi_gets_the_call_although_one_buffer_is_on_the_host},
        {"managed_memory_is_not_copied", managed_memory_is_not_copied},
        {"the_root_cannot_stage", the_root_cannot_stage},
        {"no_gpu_code_is_loaded", no_gpu_code_is_loaded},
        {"calls_need_no_vote", calls_need_no_vote},
        {"the_host_touches_device_memory", the_host_touches_device_memory},
        {"a_copy_ends_only_when_waited_for", a_copy_ends_only_when_waited_for},
    };
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
