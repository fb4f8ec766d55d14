#include "tests/support/trial.h"
#include "base/clock.h"

#include "tests/support/defect.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PIECE_LENGTH = 256 };

struct run {
    struct trial trial;
    const struct collective_traits *traits;
    int rank, ranks;
    struct arena input, output; /* where a side is unused, `memory` is NULL */
};

static void describe(const struct run *run)
{
    const struct trial *trial = &run->trial;
    fprintf(stderr, "rank %d of %d: %s%s, %d x %s, %s, root %d, spread %d, %s to %s%s, entry %d, seed %llu\n",
            run->rank, run->ranks, run->traits->name, trial->in_place ? " in place" : "", trial->length,
            trial->element->name, run->traits->reduces ? operation_name(trial->operation) : "no operation",
            trial->root, trial->spread, layout_name(trial->input_layout), layout_name(trial->output_layout),
            trial->scattered ? ", scattered" : "", trial->entry, (unsigned long long)trial->seed);
}

#define fail(run, ...) (describe(run), job_fail(__VA_ARGS__))

/* The length of what rank `from` has for rank `to`. */
static int message_length(const struct run *run, int from, int to)
{
    const struct trial *trial = &run->trial;
    const bool by_sender = run->traits->output == BUFFER_VARYING;
    const bool by_receiver = run->traits->input == BUFFER_VARYING;
    if (trial->spread == SPREAD_EQUAL || trial->length == 0 || !(by_sender || by_receiver))
        return trial->length;
    const int a = by_sender ? from : to, b = by_receiver ? to : from;
    /* In place, each pair of ranks must exchange equal lengths. */
    const bool swap = trial->in_place && a > b;
    const uint64_t bits = job_hash(job_hash(trial->seed, swap ? b : a), swap ? a : b);
    if (trial->spread == SPREAD_LOPSIDED)
        return b == trial->root || (trial->in_place && a == trial->root) ? 4 * trial->length
                                                                         : (int)(bits & 2);
    if (trial->spread == SPREAD_IDLE && (a == trial->root || b == trial->root))
        return 0;
    return (int)(bits % (2 * trial->length + 1)) & (trial->length % 2 ? ~0 : ~1);
}

/* Consecutive elements of one block: where they are, and what they should hold. */
struct piece {
    int first, length;
    char *places[PIECE_LENGTH];
    struct operand operands[PIECE_LENGTH];
};

/* Steps through a block from its end. Start with `first` at the block's length. */
static bool step_back(struct piece *piece, const struct arena *arena, int block)
{
    piece->length = piece->first < PIECE_LENGTH ? piece->first : PIECE_LENGTH;
    piece->first -= piece->length;
    arena_locate(arena, block, piece->first, piece->places, piece->length);
    return piece->length > 0;
}

static void draw_message(const struct run *run, int from, int to, const struct piece *piece,
                         struct operand *operands)
{
    const uint64_t message = (uint64_t)from << 16 | (run->traits->input == BUFFER_ONE ? 0 : to);
    operand_draw(run->trial.element, run->traits->reduces ? run->trial.operation : OPERATION_MAX, from,
                 run->trial.seed, message << 32 | piece->first, operands, piece->length);
}

static void draw_result(const struct run *run, int from, struct piece *piece)
{
    draw_message(run, run->traits->reduces ? 0 : from, run->rank, piece, piece->operands);
    for (int rank = 1; run->traits->reduces && rank < run->ranks; rank++) {
        struct operand next[PIECE_LENGTH];
        draw_message(run, rank, run->rank, piece, next);
        operand_combine(run->trial.element, run->trial.operation, piece->operands, next, piece->length);
    }
}

static void check_and_erase(const struct run *run, const struct arena *arena, int block,
                            const struct piece *piece, const char *complaint)
{
    const int index = operand_find_mismatch(arena->element, piece->operands, piece->places, piece->length);
    if (index < piece->length)
        fail(run, "%s at block %d, element %d", complaint, block, piece->first + index);
    arena_erase(arena, piece->places, piece->length);
}

static int receiver_of(const struct run *run, int input_block)
{
    return run->traits->input == BUFFER_ONE ? run->rank : input_block;
}

static int sender_of(const struct run *run, int output_block)
{
    return run->traits->output == BUFFER_ONE ? run->trial.root : output_block;
}

static struct arena create_side(const struct run *run, bool is_input, enum layout layout)
{
    const enum buffer_form form = is_input ? run->traits->input : run->traits->output;
    const int blocks = form == BUFFER_ONE ? 1 : run->ranks;
    int *lengths = job_allocate(blocks, sizeof *lengths);
    for (int block = 0; block < blocks; block++)
        lengths[block] = is_input ? message_length(run, run->rank, receiver_of(run, block))
                                  : message_length(run, sender_of(run, block), run->rank);
    const bool scattered = run->trial.scattered && form == BUFFER_VARYING && !run->traits->reduces;
    const struct arena arena = arena_create(run->trial.element, layout, lengths, blocks, scattered);
    free(lengths);
    return arena;
}

static void write_input(const struct run *run, const struct arena *arena)
{
    const bool one = run->traits->input == BUFFER_ONE;
    /* A gather in place keeps its one block among the others' results. */
    const int first = one && arena->blocks > 1 ? run->rank : 0, end = one ? first + 1 : arena->blocks;
    struct piece piece;
    for (int block = first; block < end; block++) {
        const int to = receiver_of(run, block);
        for (piece.first = message_length(run, run->rank, to); step_back(&piece, arena, block);) {
            draw_message(run, run->rank, to, &piece, piece.operands);
            operand_store(arena->element, piece.operands, piece.places, piece.length);
        }
    }
}

/* Erasing also spoils the data of any rank that is still reading it. */
static void check_input(const struct run *run)
{
    struct piece piece;
    for (int block = run->input.blocks - 1; block >= 0; block--) {
        const int to = receiver_of(run, block);
        for (piece.first = message_length(run, run->rank, to); step_back(&piece, &run->input, block);) {
            draw_message(run, run->rank, to, &piece, piece.operands);
            check_and_erase(run, &run->input, block, &piece, "the input was changed");
        }
    }
    if (!arena_is_clean(&run->input))
        fail(run, "memory around the input was written");
}

static void check_output(const struct run *run)
{
    const int blocks = run->traits->output == BUFFER_ONE ? 1 : run->ranks;
    struct piece piece;
    for (int block = 0; block < blocks; block++) {
        const int from = sender_of(run, block);
        for (piece.first = message_length(run, from, run->rank); step_back(&piece, &run->output, block);) {
            draw_result(run, from, &piece);
            check_and_erase(run, &run->output, block, &piece, "the result is wrong");
        }
    }
    /* A reduce-scatter in place leaves the rest of its input undefined. */
    if (run->output.blocks > blocks)
        for (int block = 0; block < run->ranks; block++)
            for (piece.first = message_length(run, run->rank, block); step_back(&piece, &run->output, block);)
                arena_erase(&run->output, piece.places, piece.length);
    if (!arena_is_clean(&run->output))
        fail(run, "memory around the output was written");
}

/* One side's arguments. */
struct side {
    void *address;
    int count;
    MPI_Datatype type;
    const int *counts, *displacements;
    const MPI_Count *large_counts;
    const MPI_Aint *large_displacements;
};

static struct side side_of(const struct run *run, const struct arena *arena, const struct arena *other)
{
    if (arena->memory)
        return (struct side){
            arena->address,      arena->counts[0],          arena->type, arena->counts, arena->displacements,
            arena->large_counts, arena->large_displacements};
    void *wild = (void *)(uintptr_t)0x18;
    const struct side junk[] = {
        {NULL, 0, MPI_DATATYPE_NULL, NULL, NULL, NULL, NULL},
        {wild, -7, (MPI_Datatype)(uintptr_t)0x28, wild, wild, wild, wild},
        {wild, 1 << 28, MPI_DOUBLE, wild, wild, wild, wild},
        /* Most programs repeat the count and type, which makes the side look as if it were in use. */
        {wild, other->counts[0], other->type, wild, wild, wild, wild},
    };
    return junk[job_hash(run->trial.seed, run->rank) % LENGTH(junk)];
}

/* `data` is the side that describes a call with a single count and type. */
#define DEFINE_CALLER(function, prefix, suffix, counts, displacements)                                       \
    static int function(const struct run *run, struct side in, struct side out, struct side data, MPI_Op op) \
    {                                                                                                        \
        const int root = run->trial.root;                                                                    \
        MPI_Comm comm = run->trial.communicator;                                                             \
        switch (run->trial.collective) {                                                                     \
        case COLLECTIVE_BCAST:                                                                               \
            return prefix##Bcast##suffix(data.address, data.count, data.type, root, comm);                   \
        case COLLECTIVE_REDUCE:                                                                              \
            return prefix##Reduce##suffix(in.address, out.address, data.count, data.type, op, root, comm);   \
        case COLLECTIVE_ALLREDUCE:                                                                           \
            return prefix##Allreduce##suffix(in.address, out.address, data.count, data.type, op, comm);      \
        case COLLECTIVE_REDUCE_SCATTER_BLOCK:                                                                \
            return prefix##Reduce_scatter_block##suffix(in.address, out.address, data.count, data.type, op,  \
                                                        comm);                                               \
        case COLLECTIVE_REDUCE_SCATTER:                                                                      \
            return prefix##Reduce_scatter##suffix(in.address, out.address, data.counts, data.type, op,       \
                                                  comm);                                                     \
        case COLLECTIVE_ALLGATHER:                                                                           \
            return prefix##Allgather##suffix(EQUAL(in), EQUAL(out), comm);                                   \
        case COLLECTIVE_ALLTOALL:                                                                            \
            return prefix##Alltoall##suffix(EQUAL(in), EQUAL(out), comm);                                    \
        case COLLECTIVE_GATHER:                                                                              \
            return prefix##Gather##suffix(EQUAL(in), EQUAL(out), root, comm);                                \
        case COLLECTIVE_SCATTER:                                                                             \
            return prefix##Scatter##suffix(EQUAL(in), EQUAL(out), root, comm);                               \
        case COLLECTIVE_ALLGATHERV:                                                                          \
            return prefix##Allgatherv##suffix(EQUAL(in), VARYING(out, counts, displacements), comm);         \
        case COLLECTIVE_GATHERV:                                                                             \
            return prefix##Gatherv##suffix(EQUAL(in), VARYING(out, counts, displacements), root, comm);      \
        case COLLECTIVE_SCATTERV:                                                                            \
            return prefix##Scatterv##suffix(VARYING(in, counts, displacements), EQUAL(out), root, comm);     \
        default:                                                                                             \
            return prefix##Alltoallv##suffix(VARYING(in, counts, displacements),                             \
                                             VARYING(out, counts, displacements), comm);                     \
        }                                                                                                    \
    }
#define EQUAL(side) side.address, side.count, side.type
#define VARYING(side, counts, displacements) side.address, side.counts, side.displacements, side.type

DEFINE_CALLER(call_plain, MPI_, , counts, displacements)
DEFINE_CALLER(call_profiling, PMPI_, , counts, displacements)
#if MPI_VERSION >= 4
DEFINE_CALLER(call_large_count, MPI_, _c, large_counts, large_displacements)
#else
#define call_large_count call_plain
#endif

static void call(const struct run *run, bool input_in_place, bool output_in_place)
{
    struct side in = side_of(run, &run->input, &run->output), out = side_of(run, &run->output, &run->input);
    const struct side data = run->input.memory ? in : out;
    if (input_in_place)
        in.address = MPI_IN_PLACE;
    if (output_in_place)
        out.address = MPI_IN_PLACE;
    MPI_Op op = operation_open(run->trial.operation);
    const int status = run->trial.entry == ENTRY_PLAIN       ? call_plain(run, in, out, data, op)
                       : run->trial.entry == ENTRY_PROFILING ? call_profiling(run, in, out, data, op)
                                                             : call_large_count(run, in, out, data, op);
    operation_close(run->trial.operation, op);
    if (status != MPI_SUCCESS)
        fail(run, "the call returned an error");
}

static void relocate(struct run *run, bool back)
{
    if (run->trial.relocate && run->input.memory)
        run->trial.relocate(&run->input, true, back);
    if (run->trial.relocate && run->output.memory)
        run->trial.relocate(&run->output, false, back);
}

static void run_transfer(struct run *run)
{
    const struct trial *trial = &run->trial;
    const struct collective_traits *traits = run->traits;
    const bool is_root = run->rank == trial->root, is_bcast = trial->collective == COLLECTIVE_BCAST;
    const bool sends = is_root || !traits->input_at_root_only;
    const bool receives = is_bcast ? !is_root : is_root || !traits->output_at_root_only;
    const bool in_place = trial->in_place && sends && receives;
    const bool output_in_place = in_place && traits->input_at_root_only;
    const bool input_in_place = in_place && !output_in_place;

    if (sends && !input_in_place)
        run->input = create_side(run, true, trial->input_layout);
    if (receives && !output_in_place)
        run->output = create_side(run, input_in_place && traits->reduces,
                                  traits->reduces ? trial->input_layout : trial->output_layout);
    if (sends)
        write_input(run, input_in_place ? &run->output : &run->input);

    relocate(run, false);
    call(run, input_in_place, output_in_place);
    relocate(run, true);

    if (run->input.memory)
        check_input(run);
    if (run->output.memory)
        check_output(run);
    arena_destroy(&run->input);
    arena_destroy(&run->output);
}

/* The root comes late. Test jobs run under one kernel, so their ranks share a clock. */
static void run_barrier(const struct run *run)
{
    if (run->rank == run->trial.root)
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    double last_entry = clock_seconds();
    const int status =
        (run->trial.entry == ENTRY_PROFILING ? PMPI_Barrier : MPI_Barrier)(run->trial.communicator);
    const double exit = clock_seconds();
    PMPI_Bcast(&last_entry, 1, MPI_DOUBLE, run->trial.root, run->trial.communicator);
    if (status != MPI_SUCCESS || exit < last_entry)
        fail(run, "left before the root had entered");
}

void trial_run(struct trial trial)
{
    if (!trial.element)
        trial.element = operand_type_of(MPI_INT);
    defect_avoid(&trial);
    struct run run = {.trial = trial,
                      .traits = &collective_traits[trial.collective],
                      .rank = job_rank(trial.communicator),
                      .ranks = job_size(trial.communicator)};
    if (getenv("TRACE_TRIALS"))
        describe(&run);
    if (trial.collective == COLLECTIVE_BARRIER)
        run_barrier(&run);
    else
        run_transfer(&run);
}

void trial_run_each(struct trial trial)
{
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        struct trial next = trial;
        next.collective = collective;
        next.seed = job_hash(trial.seed, collective);
        if (collective_traits[collective].reduces)
            next.input_layout = next.output_layout = LAYOUT_PLAIN;
        trial_run(next);
    }
}

void trial_exercise(MPI_Comm communicator, int length)
{
    for (int round = 0; round < 2; round++)
        trial_run_each((struct trial){.communicator = communicator,
                                      .length = length,
                                      .root = round * (job_size(communicator) - 1),
                                      .in_place = round,
                                      .seed = round});
}
