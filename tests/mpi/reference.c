/* Every collective against a reference, on plain buffers, over a range of lengths and roots.
 *
 * usage: reference [LONGEST_BYTES [FEWEST_RANKS]]
 * With FEWEST_RANKS it also splits the job, to cover every communicator size down to that. */
#include "tests/support/trial.h"

static void run_lengths(MPI_Comm communicator, long longest_bytes)
{
    /* Around a cache line, below the rank count, and primes that no chunk or rank count divides. */
    static const struct {
        MPI_Datatype type;
        enum operation operation;
        int length;
    } lengths[] = {
        {MPI_UINT8_T, OPERATION_BXOR, 1},     {MPI_DOUBLE, OPERATION_SUM, 1},
        {MPI_INT, OPERATION_SUM, 3},          {MPI_UINT8_T, OPERATION_SUM, 57},
        {MPI_INT64_T, OPERATION_SUM, 8},      {MPI_SHORT, OPERATION_SUM, 131},
        {MPI_FLOAT, OPERATION_SUM, 1024},     {MPI_INT64_T, OPERATION_SUM, 2311},
        {MPI_INT64_T, OPERATION_BXOR, 9001},  {MPI_DOUBLE, OPERATION_SUM, 40009},
        {MPI_INT64_T, OPERATION_SUM, 300007},
    };
    const int ranks = job_size(communicator);
    for (int i = 0; i < (int)LENGTH(lengths); i++) {
        const struct operand_type *element = operand_type_of(lengths[i].type);
        if (lengths[i].length * (long)element->extent <= longest_bytes)
            trial_run_each((struct trial){.communicator = communicator,
                                          .element = element,
                                          .operation = lengths[i].operation,
                                          .length = lengths[i].length,
                                          .root = i % ranks,
                                          .in_place = (i + ranks) % 3 == 0,
                                          .seed = i});
    }
}

static void run_sizes(long longest_bytes, long fewest_ranks)
{
    const int rank = job_rank(job_world), ranks = job_size(job_world);
    run_lengths(job_world, longest_bytes);
    for (long smaller = fewest_ranks; 2 * smaller <= ranks; smaller++) {
        MPI_Comm part;
        MPI_Comm_split(job_world, rank < smaller, rank, &part);
        run_lengths(part, longest_bytes);
        MPI_Comm_free(&part);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const long longest_bytes = job_argument(argc, argv, 1, 100000);
    for (int round = 0; job_start_round(round); round++)
        run_sizes(longest_bytes, job_argument(argc, argv, 2, job_size(job_world)));
    return MPI_Finalize();
}
