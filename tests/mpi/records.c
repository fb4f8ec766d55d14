/* User operations on records of any width, with and without gaps, in every reducing collective.
 *
 * usage: records */
#include "tests/support/job.h"

#include <stdlib.h>

enum kind { ALLREDUCE, REDUCE, REDUCE_SCATTER_BLOCK, SCAN, EXSCAN, IALLREDUCE, ISCAN, KIND_COUNT };
enum { GAP = 0x5a5a5a5a };

/* A record is `width` words, each followed by `stride - 1` that are not part of it. */
static int width, stride;

/* A word stands for the map x -> high * x + low, in 16 bits. Composing those is not commutative. */
static uint32_t combine(uint32_t left, uint32_t right, bool commutes)
{
    return commutes ? left + right
                    : (left >> 16) * (right >> 16) << 16 | (((left >> 16) * right + left) & 0xffff);
}

static void apply(const uint32_t *left, uint32_t *right, int count, bool commutes)
{
    job_require(stride > 1 || width % 4 || ((uintptr_t)left | (uintptr_t)right) % 16 == 0,
                "the operands are not aligned");
    for (long index = 0; index < (long)count * width * stride; index += stride)
        right[index] = combine(left[index], right[index], commutes);
}

static void apply_sum(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    apply(left, right, *count, true);
}

static void apply_composition(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    apply(left, right, *count, false);
}

static uint32_t operand(int rank, long word)
{
    return (uint32_t)job_hash((uint64_t)rank, (uint64_t)word) | 1 << 16;
}

static void call(enum kind kind, const void *input, void *output, int count, MPI_Datatype type, MPI_Op op)
{
    MPI_Request request;
    if (kind == REDUCE) {
        MPI_Reduce(input, output, count, type, op, 0, job_world);
    } else if (kind >= IALLREDUCE) {
        (kind == ISCAN ? MPI_Iscan : MPI_Iallreduce)(input, output, count, type, op, job_world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    } else {
        (kind == ALLREDUCE ? MPI_Allreduce
         : kind == SCAN    ? MPI_Scan
         : kind == EXSCAN  ? MPI_Exscan
                           : MPI_Reduce_scatter_block)(input, output, count, type, op, job_world);
    }
}

static void check(enum kind kind, int count, MPI_Datatype type, bool commutes, bool in_place)
{
    const int rank = job_rank(job_world), ranks = job_size(job_world),
              blocks = kind == REDUCE_SCATTER_BLOCK ? ranks : 1;
    const long words = (long)count * width, length = blocks * words * stride;
    uint32_t *input = job_allocate((size_t)length, sizeof *input),
             *output = job_allocate((size_t)length, sizeof *output);
    in_place &= kind != REDUCE || rank == 0;
    for (long index = 0; index < length; index++) {
        input[index] = index % stride ? GAP : operand(rank, index / stride);
        output[index] = in_place ? input[index] : GAP;
    }
    MPI_Op op;
    MPI_Op_create(commutes ? apply_sum : apply_composition, commutes, &op);
    call(kind, in_place ? MPI_IN_PLACE : input, output, count, type, op);
    MPI_Op_free(&op);
    const int operands = kind == SCAN || kind == ISCAN ? rank + 1
                         : kind == EXSCAN              ? rank
                         : kind != REDUCE || rank == 0 ? ranks
                                                       : 0;
    for (long index = 0; operands && index < words * stride; index++) {
        const long word = index / stride + (blocks > 1 ? rank * words : 0);
        uint32_t expected = operand(0, word);
        for (int other = 1; other < operands; other++)
            expected = combine(expected, operand(other, word), commutes);
        job_require(output[index] == (index % stride ? GAP : expected),
                    "kind %d, %d records of %d words, stride %d, %s: word %ld is wrong", kind, count, width,
                    stride, commutes ? "a sum" : "in order", index);
    }
    free(input);
    free(output);
}

static void records(void)
{
    static const struct {
        int width, stride, count;
    } cases[] = {{2, 1, 3},  {3, 1, 1},   {3, 1, 1201}, {4, 1, 3},    {4, 1, 700},  {3, 2, 500},
                 {15, 1, 9}, {50, 2, 41}, {3000, 1, 3}, {2500, 2, 2}, {70001, 1, 1}};
    for (int index = 0; index < (int)LENGTH(cases); index++) {
        MPI_Datatype words, record;
        width = cases[index].width, stride = cases[index].stride;
        MPI_Type_vector(width, 1, stride, MPI_UINT32_T, &words);
        MPI_Type_create_resized(words, 0, (MPI_Aint)sizeof(uint32_t) * width * stride, &record);
        MPI_Type_commit(&record);
        for (enum kind kind = 0; kind < KIND_COUNT; kind++)
            for (int commutes = 0; commutes < 2; commutes++)
                check(kind, cases[index].count, record, commutes, (index + kind + commutes) % 3 == 0);
        MPI_Type_free(&record);
        MPI_Type_free(&words);
    }
}

int main(int argc, char **argv)
{
    return job_run_cases(argc, argv, &(struct job_case){"records", records}, 1);
}
