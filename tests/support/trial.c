#include "tests/support/trial.h"
#include "base/clock.h"

#include "mpi/signature.h"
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
    fprintf(
        stderr,
        "rank %d of %d: %s%s, %d x %s, %s, root %d, spread %d, %s to %s%s, entry %d, form %d, seed %llu\n",
        run->rank, run->ranks, run->traits->name, trial->in_place ? " in place" : "", trial->length,
        trial->element->name, run->traits->reduces ? operation_name(trial->operation) : "no operation",
        trial->root, trial->spread, layout_name(trial->input_layout), layout_name(trial->output_layout),
        trial->scattered ? ", scattered" : "", trial->entry, trial->form, (unsigned long long)trial->seed);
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
    const int operands =
        run->traits->prefix ? run->rank + (run->traits->prefix == PREFIX_INCLUSIVE) : run->ranks;
    for (int rank = 1; run->traits->reduces && rank < operands; rank++) {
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
    const void *counts, *displacements;
    const MPI_Datatype *types;
    void *lists; /* what the call's displacements in bytes and its types are in */
};

struct arguments {
    struct side send, receive;
    MPI_Op op;
    int root;
};

static bool is_large(const struct run *run)
{
    return run->trial.entry == ENTRY_LARGE_COUNT && MPI_VERSION >= 4;
}

static void list_types(const struct run *run, const struct arena *arena, struct side *side)
{
    MPI_Aint low, extent, *addresses = side->lists = job_allocate((size_t)run->ranks, 2 * sizeof(MPI_Aint));
    MPI_Datatype *types = (MPI_Datatype *)(addresses + run->ranks);
    MPI_Type_get_extent(arena->type, &low, &extent);
    for (int rank = 0; rank < run->ranks; rank++) {
        const MPI_Aint bytes = arena->displacements[rank] * extent;
        if (is_large(run) || run->traits->among_neighbours)
            addresses[rank] = bytes;
        else
            ((int *)addresses)[rank] = (int)bytes;
        types[rank] = arena->type;
    }
    side->displacements = addresses;
    side->types = types;
}

static struct side side_of(const struct run *run, const struct arena *arena, const struct arena *other)
{
    if (arena->memory) {
        struct side side = {arena->address, arena->counts[0], arena->type,
                            is_large(run) ? (void *)arena->large_counts : arena->counts,
                            .displacements =
                                is_large(run) ? (void *)arena->large_displacements : arena->displacements};
        if (run->traits->lists_types)
            list_types(run, arena, &side);
        return side;
    }
    void *wild = (void *)(uintptr_t)0x18;
    const struct side junk[] = {
        {NULL, 0, MPI_DATATYPE_NULL, NULL, NULL, NULL, NULL},
        {wild, -7, (MPI_Datatype)(uintptr_t)0x28, wild, wild, wild, NULL},
        {wild, 1 << 28, MPI_DOUBLE, wild, wild, wild, NULL},
        /* Most programs repeat the count and type, which makes the side look as if it were in use. */
        {wild, other->counts[0], other->type, wild, wild, wild, NULL},
    };
    /* The MPIs' requests keep a reference to every type that they are given. */
    return junk[run->trial.form == FORM_BLOCKING ? job_hash(run->trial.seed, run->rank) % LENGTH(junk) : 3];
}

#define AS_ARGUMENT(kind, name, field) a->field,
#define AS_TAIL_ARGUMENT(type, name) name
#define CALL(function, form, groups) function(SIGNATURE(AS_ARGUMENT, groups) TAIL_##form(AS_TAIL_ARGUMENT))
#define CALL_PLAIN(Name, form, groups)                                                                       \
    if (!is_large(run) || run->traits->input == BUFFER_NONE)                                                 \
        return CALL((run->trial.entry == ENTRY_PROFILING ? PMPI_##Name : MPI_##Name), form, groups);
#define CALL_LARGE(Name, form, groups) return CALL(MPI_##Name, form, groups);
#define CALL_FORM(Name, upper, call_form, width, groups)                                                     \
    if (run->trial.collective == COLLECTIVE_##upper && run->trial.form == FORM_##call_form) {                \
        CALL_##width(Name, call_form, groups)                                                                \
    }
#if MPI_VERSION >= 4
#define FORM CALL_FORM
#define X FORMS_OF
#else
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    CALL_FORM(Name, upper, BLOCKING, PLAIN, groups) CALL_FORM(I##lower, upper, NONBLOCKING, PLAIN, groups)
#endif

// NOLINTNEXTLINE(readability-function-size,readability-function-cognitive-complexity): one line for each
// function
static int start(const struct run *run, const struct arguments *a, MPI_Request *request)
{
    MPI_Comm communicator = run->trial.communicator;
    MPI_Info info = MPI_INFO_NULL;
    (void)info;
    COLLECTIVES(X)
    job_fail("there is no such call");
}

static void start_and_end(const struct run *run, struct arguments *a)
{
    MPI_Request request = MPI_REQUEST_NULL;
    a->root = run->trial.root;
    a->op = operation_open(run->trial.operation);
    int status = start(run, a, &request);
    operation_close(run->trial.operation, a->op);
    if (status == MPI_SUCCESS && run->trial.form == FORM_PERSISTENT)
        status = MPI_Start(&request);
    if (status == MPI_SUCCESS && run->trial.form != FORM_BLOCKING)
        status = MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    if (status == MPI_SUCCESS && run->trial.form == FORM_PERSISTENT)
        status = MPI_Request_free(&request);
    if (status != MPI_SUCCESS || request != MPI_REQUEST_NULL)
        fail(run, "the call returned an error, or left its request");
}

static void call(const struct run *run, bool input_in_place, bool output_in_place)
{
    struct arguments a = {side_of(run, &run->input, &run->output),
                          .receive = side_of(run, &run->output, &run->input)};
    /* These calls have one count and one type. */
    if (run->trial.collective == COLLECTIVE_BCAST && run->input.memory)
        a.receive = a.send;
    if (run->traits->reduces && !run->input.memory)
        a.send = a.receive;
    if (input_in_place)
        a.send.address = MPI_IN_PLACE;
    if (output_in_place)
        a.receive.address = MPI_IN_PLACE;
    start_and_end(run, &a);
    free(a.send.lists);
    free(a.receive.lists);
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
    const bool has_no_result = traits->prefix == PREFIX_EXCLUSIVE && run->rank == 0;
    const bool receives = is_bcast ? !is_root : is_root || !traits->output_at_root_only;
    const bool in_place = trial->in_place && sends && receives && !traits->among_neighbours;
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
    if (run->output.memory && !has_no_result)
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
    start_and_end(run, &(struct arguments){0});
    const double exit = clock_seconds();
    PMPI_Bcast(&last_entry, 1, MPI_DOUBLE, run->trial.root, run->trial.communicator);
    if (exit < last_entry)
        fail(run, "left before the root had entered");
}

void trial_run(struct trial trial)
{
    if (!trial.element)
        trial.element = operand_type_of(MPI_INT);
    if (trial.form == FORM_PERSISTENT && MPI_VERSION < 4)
        trial.form = FORM_NONBLOCKING;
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

MPI_Comm trial_complete_graph(MPI_Comm communicator)
{
    const int ranks = job_size(communicator);
    int *all = job_allocate((size_t)ranks, sizeof *all);
    for (int rank = 0; rank < ranks; rank++)
        all[rank] = rank;
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(communicator, ranks, all, all, ranks, all, all, MPI_INFO_NULL, false,
                                   &graph);
    free(all);
    return graph;
}

void trial_run_each(struct trial trial)
{
    int topology, sources = 0, destinations, weighted;
    MPI_Topo_test(trial.communicator, &topology);
    if (topology == MPI_DIST_GRAPH)
        MPI_Dist_graph_neighbors_count(trial.communicator, &sources, &destinations, &weighted);
    const bool is_complete = sources == job_size(trial.communicator);
    for (int collective = 0; collective < (is_complete ? COLLECTIVE_BLOCKING_COUNT : TRIAL_COLLECTIVE_COUNT);
         collective++) {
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
