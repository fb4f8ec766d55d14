#include "runtime/sides.h"

#include "runtime/call.h"

struct opening {
    struct communicator *state;
    const struct arguments *a;
    struct post_call *call;
    int counts[VIEW_SIDE_COUNT];
    struct block *blocks[VIEW_SIDE_COUNT];
};

static const struct datatype *find_type(const struct opening *opening, MPI_Datatype handle)
{
    return datatype_find(&opening->state->datatypes, handle, &opening->state->errors_returned);
}

/* A block of a side that lists its types, with offsets from the side's address. Returns false if it is
 * invalid. */
static bool lay_out_block(const struct opening *opening, const struct side *side, int index,
                          struct layout *layout)
{
    const struct arguments *a = opening->a;
    const MPI_Count count = side_count(side, a->large, index);
    const struct datatype *type = count > 0 ? find_type(opening, side->types[index]) : NULL;
    *layout = (struct layout){0};
    if (!type)
        return count == 0;
    *layout = layout_repeat(layout_retain(type->layout), (size_t)count, type->extent);
    if (layout->bytes != (size_t)count * type->layout.bytes)
        world_stop(opening->state->context->world, "a rank is out of memory for a call's datatypes");
    layout->offset +=
        side_displacement(side, a->large || collective_traits[a->collective].among_neighbours, index);
    return !layout->bytes || layout->node || (uintptr_t)side->address + (uintptr_t)layout->offset != 0;
}

/* Where some block has gaps, the side becomes one element that lists all blocks. The first `runs` of them are
 * already in `blocks`, as runs from the side's address. */
static bool open_as_list(const struct opening *opening, enum view_side which, const struct side *side,
                         int runs, struct layout layout)
{
    struct block *blocks = opening->blocks[which];
    struct layout_list list = {0};
    size_t bytes = 0;
    bool is_valid = true;
    for (int index = 0; is_valid && index < opening->counts[which]; index++) {
        struct layout part = layout;
        if (index < runs)
            part = (struct layout){(ptrdiff_t)blocks[index].offset, .bytes = blocks[index].bytes};
        else if (index > runs)
            is_valid = lay_out_block(opening, side, index, &part);
        blocks[index] = (struct block){bytes, part.bytes};
        bytes += part.bytes;
        layout_append(&list, part, 0);
    }
    opening->call->views.of[which] = (struct typed_array){side->address, .element = layout_finish(&list)};
    if (opening->call->views.of[which].element.bytes != bytes)
        world_stop(opening->state->context->world, "a rank is out of memory for a call's datatypes");
    return is_valid;
}

static bool open_listed(const struct opening *opening, enum view_side which, const struct side *side,
                        struct post_side *opened)
{
    const int count = opening->counts[which];
    struct block *blocks = opening->blocks[which];
    ptrdiff_t lowest = PTRDIFF_MAX;
    *opened = (struct post_side){view_address(which), .blocks = blocks};
    if (count && (!side->counts || !side->displacements || !side->types))
        return false;
    for (int index = 0; index < count; index++) {
        struct layout layout;
        if (!lay_out_block(opening, side, index, &layout))
            return false;
        if (layout.node)
            return open_as_list(opening, which, side, index, layout);
        blocks[index] = (struct block){(size_t)layout.offset, layout.bytes};
        lowest = layout.bytes && layout.offset < lowest ? layout.offset : lowest;
    }
    for (int index = 0; index < count; index++)
        blocks[index].offset = blocks[index].bytes ? blocks[index].offset - (size_t)lowest : 0;
    opened->base = lowest == PTRDIFF_MAX ? NULL : (char *)((uintptr_t)side->address + (uintptr_t)lowest);
    return true;
}

/* Negative if any is. */
static MPI_Count greatest_count(const struct side *side, enum buffer_form form, bool large, int blocks)
{
    if (form != BUFFER_VARYING)
        return side->count;
    MPI_Count greatest = blocks && !side->counts ? -1 : 0;
    for (int index = 0; index < blocks && greatest >= 0; index++)
        if (side_count(side, large, index) < 0 || side_count(side, large, index) > greatest)
            greatest = side_count(side, large, index);
    return greatest;
}

/* The type of an empty side is not looked at, since some MPIs accept any, and other ranks may have data. */
static bool open_side(const struct opening *opening, enum view_side which, const struct side *side,
                      struct post_side *opened)
{
    const struct arguments *a = opening->a;
    const struct collective_traits *traits = &collective_traits[a->collective];
    const enum buffer_form form = which == VIEW_INPUT ? traits->input : traits->output;
    const int count = opening->counts[which];
    const bool has_list = traits->lists_types || form == BUFFER_VARYING;
    if (side->address == MPI_IN_PLACE || (has_list && !opening->blocks[which]))
        return false;
    if (traits->lists_types)
        return open_listed(opening, which, side, opened);
    const MPI_Count greatest = count ? greatest_count(side, form, a->large, count) : 0;
    const struct datatype *type = greatest > 0 ? find_type(opening, side->type) : NULL;
    if (!type)
        return greatest == 0;
    const struct typed_buffer buffer = {form, *side, *type};
    if ((form == BUFFER_VARYING && !traits->reduces && !side->displacements) ||
        call_lacks_address(&buffer, a->large, count))
        return false;
    const char *base = side->address;
    if (form == BUFFER_VARYING) {
        base = typed_buffer_blocks(&buffer, a->large, count, opening->blocks[which]);
        opened->blocks = opening->blocks[which];
    } else {
        opened->block_bytes = (size_t)side->count * type->layout.bytes;
        opened->stride_bytes = form == BUFFER_EACH ? opened->block_bytes : 0;
    }
    opened->base = typed_buffer_open(&buffer, base, which, &opening->call->views);
    return true;
}

static struct post_side own_block(const struct post_side *whole, int rank)
{
    const struct block block = post_block(whole, rank);
    return (struct post_side){(char *)((uintptr_t)whole->base + block.offset), .block_bytes = block.bytes};
}

static bool open_both(const struct opening *opening)
{
    const struct arguments *a = opening->a;
    const struct collective_traits *traits = &collective_traits[a->collective];
    struct post_call *call = opening->call;
    const int rank = opening->state->rank;
    const bool send_in_place = arguments_send_in_place(a, rank) && !traits->among_neighbours,
               receive_in_place = arguments_receive_in_place(a, rank);
    struct side send = a->send, receive = a->receive;
    if (a->collective == COLLECTIVE_REDUCE_SCATTER)
        receive.count = send.counts ? side_count(&send, a->large, rank) : -1;
    if (send_in_place)
        send.address = receive.address;
    call->overwrites_input =
        traits->input > BUFFER_ONE && !traits->input_at_root_only &&
        (send_in_place || (traits->input == BUFFER_EACH && send.address == receive.address));
    if (arguments_have_output(a, rank) && !receive_in_place &&
        !open_side(opening, VIEW_OUTPUT, &receive, &call->output))
        return false;
    if (a->collective == COLLECTIVE_BCAST || (send_in_place && !traits->reduces))
        call->input = traits->input == traits->output ? call->output : own_block(&call->output, rank);
    else if (arguments_have_input(a, rank) && !open_side(opening, VIEW_INPUT, &send, &call->input))
        return false;
    if (receive_in_place)
        call->output = own_block(&call->input, rank);
    return true;
}

/* As table/collective.h defines it. */
static size_t size_of(const struct opening *opening)
{
    const struct post_call *call = opening->call;
    const struct collective_traits *traits = &collective_traits[call->collective];
    const size_t ranks = (size_t)opening->state->ranks;
    if (!traits->sized)
        return 0;
    if (traits->input != BUFFER_VARYING && traits->output != BUFFER_VARYING)
        return (arguments_have_input(opening->a, opening->state->rank) ? call->input : call->output)
            .block_bytes;
    size_t bytes = ranks - 1;
    for (size_t rank = 0; rank < ranks; rank++)
        bytes += post_block(traits->reduces ? &call->input : &call->output, (int)rank).bytes;
    return bytes / ranks;
}

__attribute__((flatten)) enum fallback sides_open(struct sides *sides, struct communicator *state,
                                                  const struct arguments *a,
                                                  const struct neighbours *neighbours, struct scratch *lists)
{
    const struct collective_traits *traits = &collective_traits[a->collective];
    struct post_call *call = &sides->call;
    *call =
        (struct post_call){arguments_ruling(a), .root = collective_is_rooted(a->collective) ? a->root : 0};
    struct opening opening = {state, a, call,
                              .counts = {neighbours ? neighbours->input_blocks : state->ranks,
                                         neighbours ? neighbours->output_blocks : state->ranks}};
    if (traits->input == BUFFER_VARYING || traits->output == BUFFER_VARYING) {
        const size_t count = (size_t)opening.counts[VIEW_INPUT] + (size_t)opening.counts[VIEW_OUTPUT];
        if (!(opening.blocks[VIEW_INPUT] =
                  (struct block *)scratch_reserve(lists, count * sizeof(struct block))))
            world_stop(state->context->world, "a rank is out of memory for a call's counts");
        opening.blocks[VIEW_OUTPUT] = opening.blocks[VIEW_INPUT] + opening.counts[VIEW_INPUT];
    }
    if ((unsigned)call->root >= (unsigned)state->ranks || !open_both(&opening))
        return FALLBACK_INVALID;
    call->bytes = size_of(&opening);
    if (!traits->reduces)
        return FALLBACK_NONE;
    const struct datatype *type = find_type(&opening, a->send.type);
    if (!type)
        return FALLBACK_INVALID;
    call->reduction = user_operation_find(type, a->op, environment.exact, &sides->user);
    if (sides_have_user_operation(sides))
        layout_retain(type->layout);
    return call->reduction ? FALLBACK_NONE : FALLBACK_OPERATION;
}
