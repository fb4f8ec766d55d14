/* How far two ranks' collectives are from what the hardware allows. Run it under the runtime.
 *
 * The limits use memory that both ranks have mapped, which no MPI program's buffers are:
 *   short messages   one cache line, written by one core and seen by the other
 *   long messages    each byte that must move is copied once, with the work shared evenly between the cores
 * Each sample of a limit is followed by one of the collective, so both see the machine in the same state. */
#include "base/clock.h"

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 101, BATCH = 64, RING_LINES = 2048, LONGEST_BYTES = 2 << 20 };
enum kind { BARRIER, BCAST, ALLREDUCE, ALLTOALL };

struct segment {
    struct {
        _Alignas(64) atomic_long sequence;
    } lines[RING_LINES];
    char input[2 * LONGEST_BYTES], output[2 * LONGEST_BYTES];
};

static int rank;
static struct segment *own, *other;
static char *input, *output;

static void hand_over(bool write, bool read)
{
    static long sequence;
    sequence++;
    if (write)
        atomic_store_explicit(&own->lines[sequence % RING_LINES].sequence, sequence, memory_order_release);
    while (read && atomic_load_explicit(&other->lines[sequence % RING_LINES].sequence,
                                        memory_order_acquire) != sequence) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

static void call_limit(enum kind kind, size_t bytes, int root)
{
    if (bytes <= sizeof(double)) {
        hand_over(kind != BCAST || rank == root, kind != BCAST || rank != root);
    } else if (kind == BCAST) {
        const struct segment *source = rank == root ? own : other;
        memcpy((rank == root ? other : own)->output + rank * bytes / 2, source->input + rank * bytes / 2,
               bytes / 2);
        hand_over(true, true);
    } else {
        memcpy(own->output + rank * bytes, own->input + rank * bytes, bytes);
        memcpy(own->output + !rank * bytes, other->input + rank * bytes, bytes);
    }
}

static void call_collective(enum kind kind, size_t bytes, int root)
{
    const int count = (int)(bytes / sizeof(double));
    if (kind == BARRIER)
        MPI_Barrier(MPI_COMM_WORLD);
    else if (kind == BCAST)
        MPI_Bcast(rank == root ? input : output, count, MPI_DOUBLE, root, MPI_COMM_WORLD);
    else if (kind == ALLREDUCE)
        MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    else
        MPI_Alltoall(input, count, MPI_DOUBLE, output, count, MPI_DOUBLE, MPI_COMM_WORLD);
}

/* Seconds per call on the slower rank, with the input freshly written and the output read afterwards. */
static double sample(bool limit, enum kind kind, size_t bytes)
{
    const size_t buffer_bytes = kind == ALLTOALL ? 2 * bytes : bytes;
    const int batch = bytes <= sizeof(double) ? BATCH : 1;
    volatile double *fresh = (double *)(limit ? own->input : input),
                    *result = (double *)(limit ? own->output : output);
    for (size_t i = 0; i < buffer_bytes / sizeof(double); i++)
        fresh[i] = (double)i;
    PMPI_Barrier(MPI_COMM_WORLD);
    double seconds = clock_seconds();
    for (int call = 0; call < batch; call++)
        (limit ? call_limit : call_collective)(kind, bytes, call % 2);
    seconds = (clock_seconds() - seconds) / batch;
    for (size_t i = 0; i < buffer_bytes / sizeof(double); i++)
        (void)result[i];
    PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void compare(const char *name, enum kind kind, size_t bytes)
{
    double seconds[2][SAMPLES];
    for (int index = 0; index < 2 * SAMPLES; index++)
        seconds[index % 2][index / 2] = sample(index % 2, kind, bytes);
    qsort(seconds[0], SAMPLES, sizeof(double), ascending);
    qsort(seconds[1], SAMPLES, sizeof(double), ascending);
    const double collective = seconds[0][SAMPLES / 2], limit = seconds[1][SAMPLES / 2];
    if (rank == 0)
        printf("%-10s %8zu %12.3f %10.3f %9.2f\n", name, bytes, collective * 1e6, limit * 1e6,
               collective / limit);
}

static struct segment *segment_of(MPI_Win window, int owner)
{
    MPI_Aint bytes;
    int unit;
    char *start;
    MPI_Win_shared_query(window, owner, &bytes, &unit, &start);
    return (struct segment *)(start + -(size_t)start % _Alignof(struct segment));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    input = calloc(2, LONGEST_BYTES);
    output = calloc(2, LONGEST_BYTES);
    if (ranks != 2 || !input || !output) {
        fprintf(stderr, "limits: run it on two ranks of one node\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Win window;
    char *start;
    MPI_Win_allocate_shared(sizeof(struct segment) + _Alignof(struct segment), 1, MPI_INFO_NULL,
                            MPI_COMM_WORLD, &start, &window);
    own = segment_of(window, rank);
    other = segment_of(window, !rank);
    memset(own, 0, sizeof *own);
    if (rank == 0)
        printf("# %-8s %8s %12s %10s %9s\n", "call", "bytes", "call_us", "limit_us", "distance");
    compare("barrier", BARRIER, 0);
    compare("bcast", BCAST, sizeof(double));
    compare("allreduce", ALLREDUCE, sizeof(double));
    compare("alltoall", ALLTOALL, sizeof(double));
    for (size_t bytes = 128 << 10; bytes <= LONGEST_BYTES; bytes *= 16) {
        compare("bcast", BCAST, bytes);
        compare("alltoall", ALLTOALL, bytes);
    }
    MPI_Win_free(&window);
    return MPI_Finalize();
}
