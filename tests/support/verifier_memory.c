#include "tests/support/verifier_memory.h"

#include <stdlib.h>

static uint32_t scramble(uint64_t a, uint64_t b)
{
    uint64_t bits = (a + 1) * 0x9e3779b97f4a7c15U + b;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (uint32_t)(bits >> 32);
}

/* A contribution's fingerprint is the product of these two, so that a sum over all ranks is one product too.
 */
static uint32_t rank_factor(int rank)
{
    return scramble(UINT32_MAX, (uint64_t)rank) | 1;
}

static uint32_t place_factor(int block, size_t element)
{
    return scramble((uint64_t)block, element) | 1;
}

struct symbol symbol_combine(struct symbol left, struct symbol right)
{
    const bool in_order =
        left.first <= left.last && left.last + 1 == right.first && right.first <= right.last;
    return (struct symbol){left.sum + right.sum, scramble(left.tree, right.tree), in_order ? left.first : 1,
                           in_order ? right.last : 0};
}

static bool has_block_for_each(enum buffer_form form)
{
    return form == BUFFER_EACH || form == BUFFER_VARYING;
}

/* The length of what rank `from` gives rank `to`. It depends only on the ranks that MPI lets it depend on,
 * and in place on neither's role. */
static size_t transfer_bytes(const struct memory *memory, int from, int to)
{
    const struct collective_traits *traits = memory->traits;
    const size_t elements = memory->test->elements, element_bytes = memory->reduction.element_bytes;
    if (traits->input != BUFFER_VARYING && traits->output != BUFFER_VARYING)
        return elements * element_bytes;
    const size_t a = traits->output == BUFFER_VARYING ? (size_t)from : 0;
    const size_t b = traits->input == BUFFER_VARYING ? (size_t)to : 0;
    const uint32_t random = memory->test->in_place ? scramble(a + b, elements) : scramble(a, b + elements);
    return random % 4 ? random / 4 % (2 * elements + 1) * element_bytes : 0;
}

/* Varying blocks lie backwards and apart, except in a reduction. Returns the area's length in elements. */
static size_t lay_out(const struct memory *memory, int rank, enum area area, struct block *blocks)
{
    const enum buffer_form form = area == AREA_INPUT ? memory->traits->input : memory->traits->output;
    const int count = has_block_for_each(form) ? memory->ranks : form == BUFFER_ONE;
    const bool scattered = form == BUFFER_VARYING && !memory->traits->reduces;
    size_t end = 0;
    for (int index = 0; index < count; index++) {
        const int peer = scattered ? count - 1 - index : index;
        blocks[peer] =
            (struct block){end + scattered, area == AREA_INPUT ? transfer_bytes(memory, rank, peer)
                                                               : transfer_bytes(memory, peer, rank)};
        end = blocks[peer].offset + blocks[peer].bytes;
    }
    return end / memory->reduction.element_bytes;
}

static bool has_area(const struct memory *memory, int rank, enum area area)
{
    const struct collective_traits *traits = memory->traits;
    if (area == AREA_OUTPUT && traits->prefix == PREFIX_EXCLUSIVE && rank == 0)
        return false;
    return traits->input != BUFFER_NONE &&
           (rank == memory->test->root ||
            !(area == AREA_INPUT ? traits->input_at_root_only : traits->output_at_root_only));
}

static int block_count(const struct memory *memory, int rank, enum area area)
{
    const enum buffer_form form = area == AREA_INPUT ? memory->traits->input : memory->traits->output;
    return !has_area(memory, rank, area) ? 0 : has_block_for_each(form) ? memory->ranks : 1;
}

/* Equal blocks are not kept in a table, which would double the memory of a large alltoall. */
static struct cell *block_cells(const struct memory *memory, int rank, enum area area, int index,
                                size_t *count)
{
    const struct call *call = &memory->calls[rank];
    const struct block *table = area == AREA_INPUT ? call->input_blocks : call->output_blocks;
    const struct block block =
        table ? table[index] : (struct block){(size_t)index * call->bytes, call->bytes};
    *count = block.bytes / memory->reduction.element_bytes;
    return memory->of_rank[rank].areas[area] + block.offset / memory->reduction.element_bytes;
}

static bool describe_call(struct memory *memory, int rank)
{
    const struct collective_traits *traits = memory->traits;
    struct rank_memory *own = &memory->of_rank[rank];
    own->blocks = calloc(2 * (size_t)memory->ranks, sizeof *own->blocks);
    if (!own->blocks)
        return false;
    struct block *blocks[] = {[AREA_INPUT] = own->blocks, [AREA_OUTPUT] = own->blocks + memory->ranks};
    for (enum area area = AREA_INPUT; area <= AREA_OUTPUT; area++)
        own->lengths[area] = has_area(memory, rank, area) ? lay_out(memory, rank, area, blocks[area]) : 0;
    const bool varies[] = {traits->input == BUFFER_VARYING && has_area(memory, rank, AREA_INPUT),
                           traits->output == BUFFER_VARYING && has_area(memory, rank, AREA_OUTPUT)};
    memory->calls[rank] = (struct call){
        .bytes = traits->input == BUFFER_NONE ? 0 : transfer_bytes(memory, rank, rank),
        .root = memory->test->root,
        .input_blocks = varies[AREA_INPUT] ? blocks[AREA_INPUT] : NULL,
        .output_blocks = varies[AREA_OUTPUT] ? blocks[AREA_OUTPUT] : NULL,
        .reduction = traits->reduces ? &memory->reduction : NULL,
    };
    if (!varies[AREA_INPUT] && !varies[AREA_OUTPUT]) {
        free(own->blocks);
        own->blocks = NULL;
    }
    return true;
}

/* Returns whether the output may be written. */
static bool overlap_buffers(struct memory *memory, int rank)
{
    const struct algorithm *algorithm = memory->test->method->algorithm;
    const struct collective_traits *traits = memory->traits;
    struct cell **areas = memory->of_rank[rank].areas;
    size_t count;
    if (!has_area(memory, rank, AREA_INPUT) || !has_area(memory, rank, AREA_OUTPUT))
        return true;
    if (algorithm->collective == COLLECTIVE_BCAST) {
        areas[AREA_OUTPUT] = areas[AREA_INPUT];
        return false;
    }
    if (!memory->test->in_place)
        return true;
    if (traits->input_at_root_only) {
        areas[AREA_OUTPUT] = block_cells(memory, rank, AREA_INPUT, rank, &count);
        return false;
    }
    if (traits->input == BUFFER_ONE && !traits->reduces)
        areas[AREA_INPUT] = block_cells(memory, rank, AREA_OUTPUT, rank, &count);
    else if (algorithm->traits & TRAIT_IN_PLACE)
        areas[AREA_OUTPUT] = areas[AREA_INPUT];
    return true;
}

static void fill(struct memory *memory, int rank, bool output_is_writable)
{
    const struct rank_memory *own = &memory->of_rank[rank];
    size_t count;
    for (struct cell *cell = own->cells; cell < own->areas[AREA_SCRATCH]; cell++)
        cell->read_only = true;
    for (int block = 0; output_is_writable && block < block_count(memory, rank, AREA_OUTPUT); block++) {
        struct cell *cells = block_cells(memory, rank, AREA_OUTPUT, block, &count);
        for (size_t element = 0; element < count; element++)
            cells[element].read_only = false;
    }
    for (int block = 0; block < block_count(memory, rank, AREA_INPUT); block++) {
        struct cell *cells = block_cells(memory, rank, AREA_INPUT, block, &count);
        for (size_t element = 0; element < count; element++) {
            const uint32_t fingerprint = rank_factor(rank) * place_factor(block, element);
            cells[element].symbol = (struct symbol){fingerprint, fingerprint, (uint16_t)rank, (uint16_t)rank};
            cells[element].written = true;
        }
    }
}

static bool create_rank(struct memory *memory, int rank)
{
    if (!describe_call(memory, rank))
        return false;
    const struct method *method = memory->test->method;
    const struct problem problem =
        problem_of_call(method, &memory->calls[rank], memory->test->topology->placement, rank);
    struct rank_memory *own = &memory->of_rank[rank];
    size_t *lengths = own->lengths;
    lengths[AREA_SCRATCH] =
        schedule_measure_scratch(method->algorithm->generate, &problem) / memory->reduction.element_bytes;
    own->cells =
        calloc(lengths[AREA_INPUT] + lengths[AREA_OUTPUT] + lengths[AREA_SCRATCH] + 1, sizeof *own->cells);
    if (!own->cells)
        return false;
    own->areas[AREA_INPUT] = own->cells;
    own->areas[AREA_OUTPUT] = own->cells + lengths[AREA_INPUT];
    own->areas[AREA_SCRATCH] = own->cells + lengths[AREA_INPUT] + lengths[AREA_OUTPUT];
    fill(memory, rank, overlap_buffers(memory, rank));
    return true;
}

bool memory_create(struct memory *memory, const struct verifier_case *test)
{
    const struct collective_traits *traits = &collective_traits[test->method->algorithm->collective];
    const int ranks = test->topology->placement->ranks;
    *memory = (struct memory){
        .test = test,
        .traits = traits,
        .ranks = ranks,
        .reduction = {.element_bytes = traits->reduces ? test->element_bytes : 1},
        .calls = calloc((size_t)ranks, sizeof *memory->calls),
        .of_rank = calloc((size_t)ranks, sizeof *memory->of_rank),
    };
    bool created = memory->calls && memory->of_rank;
    for (int rank = 0; created && rank < ranks; rank++)
        created = create_rank(memory, rank);
    return created;
}

void memory_free(struct memory *memory)
{
    for (int rank = 0; memory->of_rank && rank < memory->ranks; rank++) {
        free(memory->of_rank[rank].cells);
        free(memory->of_rank[rank].blocks);
    }
    free(memory->of_rank);
    free(memory->calls);
}

static uint32_t fixed_tree_fingerprint(int first, int count, uint32_t place)
{
    if (count == 1)
        return rank_factor(first) * place;
    const int left = fixed_tree_left_count(count);
    return scramble(fixed_tree_fingerprint(first, left, place),
                    fixed_tree_fingerprint(first + left, count - left, place));
}

/* What is wrong with one element of a result, or NULL. */
static const char *judge(const struct memory *memory, const struct cell *cell, size_t element, int operands,
                         uint32_t origins, uint32_t place)
{
    const struct algorithm *algorithm = memory->test->method->algorithm;
    if (!cell->written)
        return "is never written";
    if (cell->symbol.sum != origins * place)
        return memory->traits->reduces ? "does not hold each contribution exactly once"
                                       : "holds the wrong data";
    if (algorithm->traits & TRAIT_RANK_ORDER && cell->symbol.first > cell->symbol.last)
        return "is not combined in rank order";
    if (algorithm->collective == COLLECTIVE_ALLREDUCE &&
        cell->symbol.tree != memory->of_rank[0].areas[AREA_OUTPUT][element].symbol.tree)
        return "is combined differently from rank 0's";
    const bool is_checked_by_rank_0 = algorithm->collective == COLLECTIVE_ALLREDUCE &&
                                      cell != &memory->of_rank[0].areas[AREA_OUTPUT][element];
    if (algorithm->traits & TRAIT_FIXED_TREE && !is_checked_by_rank_0 &&
        cell->symbol.tree != fixed_tree_fingerprint(0, operands, place))
        return "is not combined by the fixed tree";
    return NULL;
}

bool memory_check_results(const struct memory *memory, struct error *error)
{
    const struct collective_traits *traits = memory->traits;
    uint32_t all_ranks = 0;
    for (int rank = 0, operands = 0; rank < memory->ranks; rank++) {
        while (operands < (traits->prefix ? rank + (traits->prefix == PREFIX_INCLUSIVE) : memory->ranks))
            all_ranks += rank_factor(operands++);
        for (int block = 0; block < block_count(memory, rank, AREA_OUTPUT); block++) {
            const int origin = has_block_for_each(traits->output) ? block : memory->test->root;
            const uint32_t origins = traits->reduces ? all_ranks : rank_factor(origin);
            const int input_block = has_block_for_each(traits->input) ? rank : 0;
            size_t count;
            const struct cell *cells = block_cells(memory, rank, AREA_OUTPUT, block, &count);
            for (size_t element = 0; element < count; element++) {
                const char *fault = judge(memory, &cells[element], element, operands, origins,
                                          place_factor(input_block, element));
                if (fault)
                    return error_set(error, "rank %d: element %zu of output block %d %s", rank, element,
                                     block, fault);
            }
        }
    }
    return true;
}
