/* Times MPI_Alltoallv against PMPI_Alltoallv, interleaved, and checks the results. Counts are dense (all
 * equal), skewed (a power law, up to the size) or sparse (two random peers per rank, with the size).
 *
 * usage: exchanges [LARGEST_BYTES [SECONDS_PER_CELL]]      prints in collbench's format */
#include "base/hash.h"
#include "base/median.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum pattern { DENSE, SKEWED, SPARSE, PATTERN_COUNT };
enum { SPARSE_PEERS = 2, CALLS_PER_SAMPLE = 4, LEAST_SAMPLES = 5, MOST_SAMPLES = 201 };

static const char *const pattern_names[PATTERN_COUNT] = {"dense", "skewed", "sparse"};

struct exchange {
    int rank, ranks, salt;
    int *sent, *received, *displacements;
    double *input, *output;
};

static int count_between(enum pattern pattern, int from, int to, int ranks, int longest)
{
    const uint64_t key = hash_add(hash_add(1, (uint64_t)from), (uint64_t)to) >> 32;
    if (pattern != SPARSE)
        return pattern == DENSE ? longest : (int)lround(longest * pow((double)key / UINT32_MAX, 3));
    for (uint64_t peer = 0; peer < SPARSE_PEERS; peer++)
        if ((hash_add(hash_add(2, (uint64_t)from), peer) >> 32) % (uint64_t)ranks == (uint64_t)to)
            return longest;
    return 0;
}

static double value_of(const struct exchange *exchange, int from, int to, int index)
{
    return (from * exchange->ranks + to) * 1e6 + index + exchange->salt;
}

static double sample(struct exchange *x, __typeof__(MPI_Alltoallv) *alltoallv)
{
    x->salt++;
    for (int peer = 0; peer < x->ranks; peer++)
        for (int index = 0; index < x->sent[peer]; index++)
            x->input[x->displacements[peer] + index] = value_of(x, x->rank, peer, index);
    PMPI_Barrier(MPI_COMM_WORLD);
    double seconds = -PMPI_Wtime();
    for (int call = 0; call < CALLS_PER_SAMPLE; call++)
        alltoallv(x->input, x->sent, x->displacements, MPI_DOUBLE, x->output, x->received, x->displacements,
                  MPI_DOUBLE, MPI_COMM_WORLD);
    seconds += PMPI_Wtime();
    for (int peer = 0; peer < x->ranks; peer++)
        for (int index = 0; index < x->received[peer]; index++)
            if (x->output[x->displacements[peer] + index] != value_of(x, peer, x->rank, index)) {
                fprintf(stderr, "WRONG RESULT on rank %d, from rank %d\n", x->rank, peer);
                PMPI_Abort(MPI_COMM_WORLD, 1);
            }
    PMPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds / CALLS_PER_SAMPLE;
}

static void time_cell(struct exchange *x, enum pattern pattern, int longest, double limit_seconds)
{
    double seconds[2][MOST_SAMPLES], spent = 0;
    size_t samples = 0;
    for (int peer = 0; peer < x->ranks; peer++) {
        x->sent[peer] = count_between(pattern, x->rank, peer, x->ranks, longest);
        x->received[peer] = count_between(pattern, peer, x->rank, x->ranks, longest);
        x->displacements[peer] = peer * longest;
    }
    for (; samples < MOST_SAMPLES && (samples < LEAST_SAMPLES || spent < limit_seconds); samples++)
        for (size_t turn = 0; turn < 2; turn++) {
            const size_t native = (turn + samples) % 2;
            spent += CALLS_PER_SAMPLE *
                     (seconds[native][samples] = sample(x, native ? PMPI_Alltoallv : MPI_Alltoallv));
        }
    const double ours = median_above_zero(seconds[0], samples),
                 theirs = median_above_zero(seconds[1], samples);
    if (x->rank == 0)
        printf("%-21s %9zu %12.3f %12.3f %7.2f\n", pattern_names[pattern], longest * sizeof(double),
               ours * 1e6, theirs * 1e6, theirs / ours);
}

int main(int argc, char **argv)
{
    struct exchange x = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &x.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &x.ranks);
    const size_t ranks = (size_t)x.ranks,
                 longest = (argc > 1 ? strtoul(argv[1], NULL, 10) : 1024) / sizeof(double);
    int *counts = calloc(3 * ranks, sizeof *counts);
    double *values = calloc(2 * ranks * longest + 1, sizeof *values);
    if (counts && values) {
        x = (struct exchange){
            x.rank, x.ranks, 0, counts, counts + ranks, counts + 2 * ranks, values, values + ranks * longest};
        for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
            for (size_t count = 2; count <= longest; count *= 4)
                time_cell(&x, pattern, (int)count, argc > 2 ? strtod(argv[2], NULL) : 1);
    }
    free(counts);
    free(values);
    return MPI_Finalize();
}
