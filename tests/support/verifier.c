#include "tests/support/verifier.h"

#include "algos/cost/simulation.h"
#include "tests/support/verifier_memory.h"

#include <stdlib.h>

struct verifier {
    struct simulation simulation;
    struct memory memory;
    uint64_t *heard; /* in a barrier, for each rank, the set of those that it knows to have entered */
};

/* The cells of a span that has been checked. */
struct view {
    struct cell *cells;
    size_t count;
};

static bool fault(const struct verifier *verifier, int rank, struct span span, const char *what)
{
    static const char *const names[AREA_COUNT] = {"input", "output", "scratch"};
    return error_set(verifier->simulation.error, "rank %d: %zu bytes at %zu of its %s %s", rank, span.bytes,
                     span.offset, names[span.area], what);
}

static struct view view_of(const struct verifier *verifier, int rank, struct span span)
{
    const int shift = __builtin_ctzl(verifier->memory.reduction.element_bytes);
    struct cell *area = verifier->memory.of_rank[rank].areas[span.area];
    return (struct view){span.bytes ? area + (span.offset >> shift) : area, span.bytes >> shift};
}

static bool check_bounds(const struct verifier *verifier, int rank, struct span span)
{
    const size_t element_bytes = verifier->memory.reduction.element_bytes;
    const size_t area_bytes = verifier->memory.of_rank[rank].lengths[span.area] * element_bytes;
    if (span.bytes && (span.offset > area_bytes || span.bytes > area_bytes - span.offset))
        return fault(verifier, rank, span, "are out of bounds");
    return !((span.offset | span.bytes) & (element_bytes - 1)) ||
           fault(verifier, rank, span, "split an element");
}

static bool check_read(const struct verifier *verifier, int rank, struct span span)
{
    if (!check_bounds(verifier, rank, span))
        return false;
    const struct view view = view_of(verifier, rank, span);
    for (const struct cell *cell = view.cells; cell < view.cells + view.count; cell++)
        if (cell->being_received || !cell->written)
            return fault(verifier, rank, span,
                         cell->being_received ? "are read while in flight" : "are read before being written");
    return true;
}

static bool check_write(const struct verifier *verifier, int rank, struct span span)
{
    if (!check_bounds(verifier, rank, span))
        return false;
    const struct view view = view_of(verifier, rank, span);
    for (const struct cell *cell = view.cells; cell < view.cells + view.count; cell++) {
        if (cell->read_only || span.area == AREA_INPUT)
            return fault(verifier, rank, span, "must not be written");
        if (cell->being_received || cell->sends)
            return fault(verifier, rank, span, "are written while in flight");
    }
    return true;
}

static bool check_operand(const struct verifier *verifier, int rank, struct span target, struct span operand)
{
    if (operand.bytes != target.bytes)
        return fault(verifier, rank, operand, "differ in length from their target");
    if (!check_read(verifier, rank, operand))
        return false;
    const struct view a = view_of(verifier, rank, target), b = view_of(verifier, rank, operand);
    return a.cells == b.cells || a.cells + a.count <= b.cells || b.cells + b.count <= a.cells ||
           fault(verifier, rank, operand, "partly overlap their target");
}

static void copy_symbols(struct view target, struct view source)
{
    for (size_t index = 0; index < target.count; index++) {
        target.cells[index].symbol = source.cells[index].symbol;
        target.cells[index].written = true;
    }
}

static void combine_symbols(struct view target, struct view left, struct view right)
{
    for (size_t index = 0; index < target.count; index++) {
        target.cells[index].symbol = symbol_combine(left.cells[index].symbol, right.cells[index].symbol);
        target.cells[index].written = true;
    }
}

/* Also between the ranks of a node. A copy onto itself touches nothing. */
static bool copy(const struct verifier *verifier, int to, struct span target, int from, struct span source)
{
    if (!check_bounds(verifier, to, target) || !check_bounds(verifier, from, source))
        return false;
    const struct view written = view_of(verifier, to, target), read = view_of(verifier, from, source);
    if (written.cells == read.cells && written.count == read.count)
        return true;
    if (!check_write(verifier, to, target))
        return false;
    if (from == to ? !check_operand(verifier, to, target, source) : !check_read(verifier, from, source))
        return false;
    if (written.count != read.count)
        return fault(verifier, from, source, "differ in length from their target");
    copy_symbols(written, read);
    return true;
}

static bool compute(struct simulation *simulation, int rank, const struct step *step)
{
    const struct verifier *verifier = (struct verifier *)simulation;
    if (step->kind == STEP_COPY)
        return copy(verifier, rank, step->target, rank, step->source);
    if (!check_write(verifier, rank, step->target) ||
        !check_operand(verifier, rank, step->target, step->source) ||
        !check_operand(verifier, rank, step->target, step->second))
        return false;
    combine_symbols(view_of(verifier, rank, step->target), view_of(verifier, rank, step->source),
                    view_of(verifier, rank, step->second));
    return true;
}

static uint64_t *heard_by(const struct verifier *verifier, int rank)
{
    return verifier->heard + (size_t)rank * verifier->simulation.note_words;
}

static void hear(const struct verifier *verifier, uint64_t *set, const uint64_t *news)
{
    for (size_t word = 0; word < verifier->simulation.note_words; word++)
        set[word] |= news[word];
}

static void mark_in_flight(const struct verifier *verifier, const struct simulated_message *message,
                           bool in_flight)
{
    const bool sends = message->step.kind == STEP_SEND;
    const struct view view =
        view_of(verifier, message->rank, sends ? message->step.source : message->step.target);
    for (struct cell *cell = view.cells; cell < view.cells + view.count; cell++)
        if (sends)
            cell->sends += in_flight ? 1 : -1;
        else
            cell->being_received = in_flight;
}

static bool start(struct simulation *simulation, const struct simulated_message *message)
{
    const struct verifier *verifier = (struct verifier *)simulation;
    if (message->step.kind == STEP_SEND ? !check_read(verifier, message->rank, message->step.source)
                                        : !check_write(verifier, message->rank, message->step.target))
        return false;
    mark_in_flight(verifier, message, true);
    hear(verifier, message->note, heard_by(verifier, message->rank));
    return true;
}

/* Only the receiver learns anything: a real send may be buffered. */
static bool deliver(struct simulation *simulation, const struct simulated_message *send,
                    const struct simulated_message *receive)
{
    const struct verifier *verifier = (struct verifier *)simulation;
    copy_symbols(view_of(verifier, receive->rank, receive->step.target),
                 view_of(verifier, send->rank, send->step.source));
    hear(verifier, receive->note, send->note);
    return true;
}

static void finish(struct simulation *simulation, const struct simulated_message *message)
{
    const struct verifier *verifier = (struct verifier *)simulation;
    mark_in_flight(verifier, message, false);
    hear(verifier, heard_by(verifier, message->rank), message->note);
}

/* One rank's share of a node phase other than a barrier. The root's own share comes first. */
static bool share_in_phase(const struct verifier *verifier, int root, const struct step *at_root, int rank,
                           int local_index, const struct step *step)
{
    const size_t bytes = step_block_bytes(step), index = (size_t)local_index;
    if (step->collective == COLLECTIVE_BCAST)
        return copy(verifier, rank, step->target, root, at_root->source);
    if (step->collective == COLLECTIVE_SCATTER)
        return copy(verifier, rank, step->target, root, span_piece(at_root->source, bytes, index));
    if (step->collective == COLLECTIVE_GATHER)
        return copy(verifier, root, span_piece(at_root->target, bytes, index), rank, step->source);
    return check_read(verifier, rank, step->source);
}

/* The fixed tree over `count` of a node's ranks, from the local index `first` on. */
static struct symbol node_sum(const struct verifier *verifier, int node, const struct step *steps, int first,
                              int count, size_t element)
{
    const int rank = placement_member(verifier->simulation.topology->placement, node, first);
    if (count == 1)
        return view_of(verifier, rank, steps[first].source).cells[element].symbol;
    const int left = fixed_tree_left_count(count);
    return symbol_combine(node_sum(verifier, node, steps, first, left, element),
                          node_sum(verifier, node, steps, first + left, count - left, element));
}

static bool reduce_on_node(const struct verifier *verifier, int node, int size, int root,
                           const struct step *steps)
{
    const struct step *at_root = &steps[steps->peer];
    if (!check_write(verifier, root, at_root->target) ||
        !check_operand(verifier, root, at_root->target, at_root->source))
        return false;
    const struct view sum = view_of(verifier, root, at_root->target);
    for (size_t element = 0; element < sum.count; element++) {
        sum.cells[element].symbol = node_sum(verifier, node, steps, 0, size, element);
        sum.cells[element].written = true;
    }
    return true;
}

static bool meet(struct simulation *simulation, int node, const struct step *steps)
{
    const struct verifier *verifier = (struct verifier *)simulation;
    const struct placement *placement = simulation->topology->placement;
    const int size = placement_node_size(placement, node),
              root = placement_member(placement, node, steps->peer);
    if (steps->collective == COLLECTIVE_BARRIER) {
        for (int index = 0; index < size; index++)
            hear(verifier, heard_by(verifier, root),
                 heard_by(verifier, placement_member(placement, node, index)));
        for (int index = 0; index < size; index++)
            hear(verifier, heard_by(verifier, placement_member(placement, node, index)),
                 heard_by(verifier, root));
        return true;
    }
    for (int distance = 0; distance < size; distance++) {
        const int index = wrap(steps->peer + distance, size);
        if (!share_in_phase(verifier, root, &steps[steps->peer], placement_member(placement, node, index),
                            index, &steps[index]))
            return false;
    }
    return steps->collective != COLLECTIVE_REDUCE || reduce_on_node(verifier, node, size, root, steps);
}

static bool run_barrier(struct verifier *verifier)
{
    const int ranks = verifier->memory.ranks;
    for (int rank = 0; rank < ranks; rank++)
        heard_by(verifier, rank)[rank / 64] = (uint64_t)1 << rank % 64;
    if (!simulation_run(&verifier->simulation))
        return false;
    for (int rank = 0; rank < ranks; rank++)
        for (int other = 0; other < ranks; other++)
            if (!(heard_by(verifier, rank)[other / 64] >> other % 64 & 1))
                return error_set(verifier->simulation.error, "rank %d can leave before rank %d enters", rank,
                                 other);
    return true;
}

bool verifier_check(const struct verifier_case *test, struct error *error)
{
    const size_t ranks = (size_t)test->topology->placement->ranks;
    if (ranks > VERIFIER_RANK_LIMIT)
        return error_set(error, "the verifier takes at most %d ranks", VERIFIER_RANK_LIMIT);
    const bool is_barrier = test->method->algorithm->collective == COLLECTIVE_BARRIER;
    const size_t words = is_barrier ? piece_count(ranks, 64) : 0;
    struct verifier verifier = {
        .simulation = {test->method, test->topology, NULL, error, words, start, deliver, finish, compute,
                       meet},
        .heard = calloc(ranks * words + 1, sizeof *verifier.heard),
    };
    bool passed =
        (memory_create(&verifier.memory, test) && verifier.heard) || error_set(error, "out of memory");
    verifier.simulation.calls = verifier.memory.calls;
    if (passed && is_barrier)
        passed = run_barrier(&verifier);
    else if (passed)
        passed = simulation_run(&verifier.simulation) && memory_check_results(&verifier.memory, error);
    memory_free(&verifier.memory);
    free(verifier.heard);
    return passed;
}
