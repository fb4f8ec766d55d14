/* Collectives on random nested datatypes, against lists of their bytes that are worked out here, and on types
 * that are too large to copy.
 *
 * usage: derived_types [CASE...] */
#include "tests/support/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { LARGEST_EXTENT_BYTES = 600000, MOST_RANKS = 8 };

static uint64_t draws;

static int draw(int limit)
{
    return (int)(job_hash(1, draws++) % (uint64_t)limit);
}

/* A type whose bytes lie between 0 and its extent, and the offset of each. */
struct mapped {
    MPI_Datatype type;
    int extent, bytes;
    int *offsets;
};

static void add_elements(struct mapped *outer, const struct mapped *inner, int offset, int count)
{
    outer->offsets =
        realloc(outer->offsets, (size_t)(outer->bytes + count * inner->bytes + 1) * sizeof *outer->offsets);
    job_require(outer->offsets, "out of memory");
    for (int element = 0; element < count; element++, offset += inner->extent)
        for (int byte = 0; byte < inner->bytes; byte++)
            outer->offsets[outer->bytes++] = offset + inner->offsets[byte];
    if (count > 0 && offset > outer->extent)
        outer->extent = offset;
}

static void discard(struct mapped *mapped)
{
    MPI_Type_free(&mapped->type);
    free(mapped->offsets);
}

/* Blocks in any order, some of them empty. */
static void make_indexed(struct mapped *outer, const struct mapped *inner, int count, int length, int stride)
{
    int *places = job_allocate((size_t)count, sizeof *places),
        *lengths = job_allocate((size_t)count, sizeof *lengths);
    const bool even = draw(2);
    for (int block = 0; block < count; block++) {
        const int other = draw(block + 1);
        places[block] = places[other];
        places[other] = block * stride;
        lengths[block] = even || block == 0 ? length : draw(length + 1);
    }
    for (int block = 0; block < count; block++)
        add_elements(outer, inner, places[block] * inner->extent, lengths[block]);
    if (even)
        MPI_Type_create_indexed_block(count, length, places, inner->type, &outer->type);
    else
        MPI_Type_indexed(count, lengths, places, inner->type, &outer->type);
    free(places);
    free(lengths);
}

/* Part of a matrix of count + 1 rows of `stride`: a corner, or every other run of `length` rows. */
static void make_array(struct mapped *outer, const struct mapped *inner, int count, int length, int stride)
{
    const int sizes[] = {count + 1, stride}, starts[] = {draw(2), stride - length},
              process = count >= length ? draw(2) : 0;
    const bool by_rows = draw(2), distributed = draw(2);
    const int order = by_rows ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int index = 0; index < sizes[0] * sizes[1]; index++) {
        const int row = by_rows ? index / stride : index % sizes[0],
                  column = by_rows ? index % stride : index / sizes[0];
        if (distributed ? row / length % 2 == process
                        : row >= starts[0] && row < starts[0] + count && column >= starts[1])
            add_elements(outer, inner, index * inner->extent, 1);
    }
    if (distributed)
        MPI_Type_create_darray(2, process, 2, sizes, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK},
                               (int[]){length, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 1}, order, inner->type,
                               &outer->type);
    else
        MPI_Type_create_subarray(2, sizes, (int[]){count, length}, starts, order, inner->type, &outer->type);
}

static struct mapped random_type(int depth);

static struct mapped wrap_type(const struct mapped *inner, int count, int depth)
{
    const int length = 1 + draw(3), stride = length + draw(3), kind = draw(7);
    struct mapped outer = {0};
    if (kind == 0) {
        add_elements(&outer, inner, 0, count);
        MPI_Type_contiguous(count, inner->type, &outer.type);
    } else if (kind == 1) {
        for (int block = 0; block < count; block++)
            add_elements(&outer, inner, block * stride * inner->extent, length);
        MPI_Type_vector(count, length, stride, inner->type, &outer.type);
    } else if (kind < 6) {
        (kind < 4 ? make_indexed : make_array)(&outer, inner, count, length, stride);
    } else {
        struct mapped other = random_type(depth > 1);
        const int offset = other.extent + 8 * draw(2);
        add_elements(&outer, inner, offset, length);
        add_elements(&outer, &other, 0, 1);
        MPI_Type_create_struct(2, (int[]){length, 1}, (MPI_Aint[]){offset, 0},
                               (MPI_Datatype[]){inner->type, other.type}, &outer.type);
        discard(&other);
    }
    return outer;
}

static struct mapped random_type(int depth)
{
    struct mapped outer = {0};
    if (depth == 0) {
        const int leaf = draw(3);
        add_elements(&outer, &(struct mapped){.extent = 1, .bytes = 1, .offsets = &(int){0}}, 0,
                     leaf ? 4 * leaf : 1);
        MPI_Type_dup(leaf == 0 ? MPI_CHAR : leaf == 1 ? MPI_INT : MPI_DOUBLE, &outer.type);
        return outer;
    }
    struct mapped inner = random_type(depth - 1);
    const int most = LARGEST_EXTENT_BYTES / 6 / inner.extent;
    if (most < 2)
        return inner;
    outer = wrap_type(&inner, 1 + draw(draw(3) && most > 5 ? 5 : most < 3000 ? most - 1 : 3000), depth);
    MPI_Datatype wrapped = outer.type;
    outer.extent += 4 * draw(2);
    MPI_Type_create_resized(wrapped, 0, outer.extent, &outer.type);
    MPI_Type_free(&wrapped);
    discard(&inner);
    return outer;
}

struct typed {
    MPI_Datatype type;
    int count, bytes; /* of one block */
    size_t span_bytes;
    const struct mapped *element; /* NULL for packed bytes */
};

static char *noise(size_t bytes, uint64_t seed)
{
    uint64_t *words = job_allocate(bytes / sizeof *words + 1, sizeof *words);
    for (size_t index = 0; index <= bytes / sizeof *words; index++)
        words[index] = job_hash(seed, index);
    return (char *)words;
}

/* One collective in each direction. A rank whose side is not typed passes the packed bytes instead. */
static int call(int kind, bool native, const void *in, const struct typed *from, void *out,
                const struct typed *to)
{
    const int ranks = job_size(job_world), root = ranks - 1;
    int from_counts[MOST_RANKS], to_counts[MOST_RANKS], from_places[MOST_RANKS], to_places[MOST_RANKS];
    for (int peer = 0; peer < ranks; peer++) {
        from_counts[peer] = from->count, from_places[peer] = (ranks - 1 - peer) * from->count;
        to_counts[peer] = to->count, to_places[peer] = peer * to->count;
    }
#define CALL(name, ...) (native ? PMPI_##name(__VA_ARGS__, job_world) : MPI_##name(__VA_ARGS__, job_world))
    switch (kind) {
    case 0:
        return job_rank(job_world) == root ? CALL(Bcast, (void *)in, from->count, from->type, root)
                                           : CALL(Bcast, out, to->count, to->type, root);
    case 1:
        return CALL(Gather, in, from->count, from->type, out, to->count, to->type, root);
    case 2:
        return CALL(Scatter, in, from->count, from->type, out, to->count, to->type, root);
    case 3:
        return CALL(Allgather, in, from->count, from->type, out, to->count, to->type);
    case 4:
        return CALL(Alltoall, in, from->count, from->type, out, to->count, to->type);
    case 5:
        return CALL(Alltoall, MPI_IN_PLACE, 0, MPI_BYTE, out, to->count, to->type);
    default:
        return CALL(Alltoallv, in, from_counts, from_places, from->type, out, to_counts, to_places, to->type);
    }
}

static size_t place_of(const struct typed *side, int byte)
{
    const struct mapped *element = side->element;
    return element ? (size_t)(byte / element->bytes) * (size_t)element->extent +
                         (size_t)element->offsets[byte % element->bytes]
                   : (size_t)byte;
}

static char *packed_copy(const char *buffer, const struct typed *side, int blocks)
{
    char *packed = job_allocate((size_t)blocks * (size_t)side->bytes, 1);
    for (int byte = 0; byte < blocks * side->bytes; byte++)
        packed[byte] = buffer[place_of(side, byte)];
    return packed;
}

/* The reference is the MPI's own collective on the packed bytes. */
static void compare(int kind, const struct typed *from, const struct typed *to, const struct typed *plain,
                    int number)
{
    const int rank = job_rank(job_world), ranks = job_size(job_world);
    const size_t out_bytes = (size_t)ranks * to->span_bytes;
    char *in = noise((size_t)ranks * from->span_bytes, job_hash(rank, number)), *out = noise(out_bytes, rank),
         *expected = noise(out_bytes, rank);
    char *packed_in = packed_copy(in, from, ranks), *packed_out = packed_copy(out, to, ranks);
    call(kind, true, packed_in, plain, packed_out, plain);
    for (int byte = 0; byte < ranks * to->bytes; byte++)
        expected[place_of(to, byte)] = packed_out[byte];
    call(kind, false, in, from, out, to);
    job_require(memcmp(out, expected, out_bytes) == 0, "type %d, collective %d: rank %d has the wrong bytes",
                number, kind, rank);
    free(in), free(out), free(expected), free(packed_in), free(packed_out);
}

static void random_types(void)
{
    const int rank = job_rank(job_world);
    job_require(job_size(job_world) <= MOST_RANKS, "too many ranks");
    for (int number = 0; number < 42; number++) {
        struct mapped element = random_type(1 + draw(3));
        MPI_Type_commit(&element.type);
        const int count = 1 + draw(draw(2) ? 3 : 1 + LARGEST_EXTENT_BYTES / 2 / element.extent);
        const struct typed typed = {element.type, count, count * element.bytes,
                                    (size_t)count * (size_t)element.extent, &element};
        const struct typed plain = {MPI_PACKED, typed.bytes, typed.bytes, (size_t)typed.bytes, NULL};
        const uint64_t sides = job_hash(rank, draws++);
        compare(number % 7, sides % 4 ? &typed : &plain, sides / 4 % 4 ? &typed : &plain, &plain, number);
        discard(&element);
    }
}

static long peak_kibibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* The process may grow by the memory cap, and not by a copy of its buffers. */
static void large_types_need_no_copy(void)
{
    enum { RUN_BYTES = 4096, STRIDE_BYTES = 4160, RUNS = 8192, CAP_KIBIBYTES = 16 << 10 };
    const int ranks = job_size(job_world);
    struct typed typed = {.count = 1};
    MPI_Type_vector(RUNS, RUN_BYTES, STRIDE_BYTES, MPI_BYTE, &typed.type);
    MPI_Type_commit(&typed.type);
    const size_t extent = (size_t)(RUNS - 1) * STRIDE_BYTES + RUN_BYTES, bytes = (size_t)ranks * extent;
    char *in = memset(job_allocate(bytes, 1), 1 + job_rank(job_world), bytes),
         *out = memset(job_allocate(bytes, 1), -1, bytes);
    const long before = peak_kibibytes();
    for (int kind = 0; kind < 7; kind++)
        call(kind, false, in, &typed, out, &typed);
    job_require(peak_kibibytes() - before < CAP_KIBIBYTES, "the peak grew by %ld KiB",
                peak_kibibytes() - before);
    for (size_t offset = 0; offset < bytes; offset += 61)
        job_require(out[offset] ==
                        (offset % extent % STRIDE_BYTES < RUN_BYTES ? 1 + (int)(offset / extent) : (char)-1),
                    "byte %zu is wrong", offset);
    MPI_Type_free(&typed.type);
    free(in), free(out);
}

int main(int argc, char **argv)
{
    static const struct job_case cases[] = {{"large_types_need_no_copy", large_types_need_no_copy},
                                            {"random_types", random_types}};
    return job_run_cases(argc, argv, cases, LENGTH(cases));
}
