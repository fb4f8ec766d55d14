/* Totals and offsets past 2^31 bytes, on two ranks. To stay lean, a buffer maps the same small tile again
 * and again, and only the pages that hold its marks are its own. A mark lies every 64 MiB.
 *
 * usage: huge [CASE...] */
#include "tests/support/job.h"

#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#define TILE_BYTES ((size_t)512 << 10)
#define MARK_WORDS (((size_t)64 << 20) / sizeof(int64_t))
#define WORDS ((1 << 28) + 1) /* just past 2^31 bytes, and ending in a mark */

static size_t rounded_bytes(size_t words)
{
    return (words * sizeof(int64_t) + TILE_BYTES - 1) / TILE_BYTES * TILE_BYTES;
}

static void map_at(void *place, size_t bytes, int flags, int file)
{
    job_require(mmap(place, bytes, PROT_READ | PROT_WRITE, flags | MAP_FIXED, file, 0) == place,
                "mmap failed");
}

static int64_t mark(int rank, size_t word)
{
    return (int64_t)(word + 1) * (rank + 1);
}

static int64_t *map_buffer(int blocks)
{
    const size_t bytes = rounded_bytes((size_t)blocks * WORDS), page_bytes = sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    const int tile = memfd_create("tile", 0);
    job_require(memory != MAP_FAILED && tile >= 0 && ftruncate(tile, TILE_BYTES) == 0,
                "cannot make a buffer");
    for (size_t offset = 0; offset < bytes; offset += TILE_BYTES)
        map_at(memory + offset, TILE_BYTES, MAP_SHARED | MAP_POPULATE, tile);
    close(tile);
    int64_t *buffer = (int64_t *)memory;
    for (size_t word = 0; word < (size_t)blocks * WORDS; word += MARK_WORDS)
        map_at(&buffer[word], page_bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return buffer;
}

enum role { INPUT, OUTPUT, ROLE_COUNT };

/* One or two `blocks` of WORDS each, with this rank's marks. Mapping costs as much as a collective does, so
 * the cases share the buffers. */
static int64_t *marked_buffer(enum role role, int blocks)
{
    static int64_t *buffers[ROLE_COUNT][2];
    int64_t **buffer = &buffers[role][blocks - 1];
    if (!*buffer)
        *buffer = map_buffer(blocks);
    for (size_t block = 0; block < (size_t)blocks; block++)
        for (size_t word = 0; word < WORDS; word += MARK_WORDS)
            (*buffer)[block * WORDS + word] = mark(job_rank(job_world), block * WORDS + word);
    return *buffer;
}

/* The sum of two ranks' marks is the mark of this rank. */
enum { BOTH = 2 };

static void expect_block(const int64_t *block, int rank, size_t source_block)
{
    for (size_t word = 0; word < WORDS; word += MARK_WORDS)
        job_require(block[word] == mark(rank, source_block * WORDS + word), "word %zu is wrong", word);
}

static void bcast(void)
{
    int64_t *buffer = marked_buffer(INPUT, 1);
#if MPI_VERSION >= 4
    /* A count past 2^31 on one rank, against an ordinary call on the other. */
    MPI_Datatype word;
    MPI_Type_contiguous(sizeof *buffer, MPI_BYTE, &word);
    MPI_Type_commit(&word);
    if (job_rank(job_world) == 0)
        MPI_Bcast_c(buffer, (MPI_Count)WORDS * (MPI_Count)sizeof *buffer, MPI_BYTE, 1, job_world);
    else
        MPI_Bcast(buffer, WORDS, word, 1, job_world);
    MPI_Type_free(&word);
#else
    MPI_Bcast(buffer, WORDS, MPI_INT64_T, 1, job_world);
#endif
    expect_block(buffer, 1, 0);
}

static void allreduce(void)
{
    int64_t *input = marked_buffer(INPUT, 1), *output = marked_buffer(OUTPUT, 1);
    MPI_Allreduce(input, output, WORDS, MPI_INT64_T, MPI_SUM, job_world);
    expect_block(output, BOTH, 0);
}

static void reduce(void)
{
    int64_t *input = marked_buffer(INPUT, 1), *output = marked_buffer(OUTPUT, 1);
    MPI_Reduce(input, output, WORDS, MPI_INT64_T, MPI_SUM, 1, job_world);
    if (job_rank(job_world) == 1)
        expect_block(output, BOTH, 0);
}

static void reduce_scatter_block(void)
{
    int64_t *input = marked_buffer(INPUT, 2), *output = marked_buffer(OUTPUT, 1);
    MPI_Reduce_scatter_block(input, output, WORDS, MPI_INT64_T, MPI_SUM, job_world);
    expect_block(output, BOTH, job_rank(job_world));
}

static void allgather(void)
{
    int64_t *buffer = marked_buffer(INPUT, 2);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, buffer, WORDS, MPI_INT64_T, job_world);
    expect_block(buffer, 0, 0);
    expect_block(buffer + WORDS, 1, 1);
}

static void alltoall(void)
{
    int64_t *input = marked_buffer(INPUT, 2), *output = marked_buffer(OUTPUT, 2);
    MPI_Alltoall(input, WORDS, MPI_INT64_T, output, WORDS, MPI_INT64_T, job_world);
    expect_block(output, 0, job_rank(job_world));
    expect_block(output + WORDS, 1, job_rank(job_world));
}

static void gather_and_scatter(void)
{
    const bool is_root = job_rank(job_world) == 0;
    int64_t *all = marked_buffer(INPUT, 2), *own = marked_buffer(INPUT, 1), *back = marked_buffer(OUTPUT, 1);
    MPI_Scatter(all, WORDS, MPI_INT64_T, is_root ? MPI_IN_PLACE : back, WORDS, MPI_INT64_T, 0, job_world);
    MPI_Gather(is_root ? MPI_IN_PLACE : own, WORDS, MPI_INT64_T, all, WORDS, MPI_INT64_T, 0, job_world);
    expect_block(is_root ? all + WORDS : back, is_root, !is_root);
}

/* Single words, more than 2^32 bytes apart. */
static void offsets(void)
{
    const int rank = job_rank(job_world), ones[] = {1, 1}, places[] = {2 * WORDS - 1, 0};
    const size_t bytes = rounded_bytes(4 * (size_t)WORDS);
    int64_t *input =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    job_require(input != MAP_FAILED, "mmap failed");
    int64_t *output = input + 2 * (size_t)WORDS, own = 30 + rank;
    input[places[0]] = 10 + rank;
    input[places[1]] = 20 + rank;
    MPI_Alltoallv(input, ones, places, MPI_INT64_T, output, ones, places, MPI_INT64_T, job_world);
    job_require(output[places[0]] == 10 + 10 * rank && output[places[1]] == 11 + 10 * rank,
                "alltoallv is wrong");
    MPI_Allgatherv(&own, 1, MPI_INT64_T, output, ones, places, MPI_INT64_T, job_world);
    job_require(output[places[0]] == 30 && output[places[1]] == 31, "allgatherv is wrong");
    MPI_Scatterv(input, ones, places, MPI_INT64_T, &own, 1, MPI_INT64_T, 1, job_world);
    job_require(own == 11 + 10 * rank, "scatterv is wrong");
    MPI_Gatherv(&own, 1, MPI_INT64_T, output, ones, places, MPI_INT64_T, 1, job_world);
    job_require(rank == 0 || (output[places[0]] == 11 && output[places[1]] == 21), "gatherv is wrong");

    MPI_Datatype distant;
    MPI_Type_create_resized(MPI_INT64_T, 0, places[0] * (MPI_Aint)sizeof own, &distant);
    MPI_Type_commit(&distant);
    MPI_Alltoall(input, 1, distant, output, 1, distant, job_world);
    job_require(output[0] == 20 - 10 * rank && output[places[0]] == 21 - 10 * rank, "alltoall is wrong");
    MPI_Type_free(&distant);
    munmap(input, bytes);
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {
        {"offsets", offsets},
        {"bcast", bcast},
        {"reduce", reduce},
        {"allreduce", allreduce},
        {"reduce_scatter_block", reduce_scatter_block},
        {"allgather", allgather},
        {"alltoall", alltoall},
        {"gather_and_scatter", gather_and_scatter},
    };
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
