#include "algos/levels/slices.h"

#include "algos/shm/patterns.h"

/* Two members' slices of it fit a combiner. */
enum { BULK_VECTOR_BYTES = 2 * WORKSPACE_WORK_BYTES / COMBINER_SLOTS };

/* Up to this many lines, reading them all beats a further hand-over. */
enum { FEW_LINES = 24 };

size_t slices_limit_bytes(const struct slices *slices, const struct parameters *parameters)
{
    const size_t limit_bytes = slices->is_bulk
                                   ? least_of(bulk_part_limit(slices->shm, false), BULK_VECTOR_BYTES)
                                   : levels_inline_limit(slices->shm);
    const size_t wanted_bytes =
        parameters->value[PARAMETER_CHUNK] ? parameters->value[PARAMETER_CHUNK] : SIZE_MAX;
    return least_of(most_of(wanted_bytes, SHM_LINE_PAYLOAD_BYTES * (size_t)slices->shm->ranks), limit_bytes) &
           -sizeof(uint64_t);
}

void slices_cut(struct slices *slices, size_t bytes, size_t unit_bytes)
{
    slices->bytes = bytes;
    slices->unit_bytes = unit_bytes ? unit_bytes : slices->is_bulk ? SHM_LINE_BYTES : SHM_LINE_PAYLOAD_BYTES;
    slices->units = (bytes - 1) / slices->unit_bytes + 1;
}

static struct slice slice_of(const struct slices *slices, unsigned index, unsigned members)
{
    return (struct slice){index * (unsigned)slices->units / members,
                          (index + 1) * (unsigned)slices->units / members};
}

struct slice slices_own(const struct slices *slices, int level)
{
    const struct level *groups = &slices->hierarchy->levels[level];
    return slice_of(slices, (unsigned)(hierarchy_position(slices->hierarchy) - groups->starts[groups->own]),
                    (unsigned)level_size(groups, groups->own));
}

struct block slices_bytes(const struct slices *slices, struct slice slice)
{
    const size_t offset = least_of(slice.first * slices->unit_bytes, slices->bytes);
    return (struct block){offset, least_of(slice.end * slices->unit_bytes, slices->bytes) - offset};
}

char *slices_room(const struct slices *slices, size_t bytes)
{
    return slices->is_bulk && bytes ? shm_own_data(slices->shm, bytes) : levels_buffer(0);
}

void slices_post(struct slices *slices, int level, const char *room, size_t bytes)
{
    const struct level *groups = &slices->hierarchy->levels[level];
    const size_t most_bytes =
        slices->concatenates
            ? (slices->units + (size_t)groups->largest - 1) * slices->unit_bytes
            : least_of(((slices->units - 1) / (size_t)groups->smallest + 1) * slices->unit_bytes,
                       slices->bytes);
    round_open(&slices->round, slices->shm, slices->is_bulk ? 1 : (int)inline_lines(most_bytes), 1);
    if (bytes && slices->is_bulk)
        bulk_publish(&slices->round, 0, (size_t)(room - slices->shm->segments));
    else if (bytes)
        lines_put(&slices->round, 0, room, bytes);
}

const char *slices_view(const struct slices *slices, int member, size_t offset, char *room, size_t bytes)
{
    const struct shm_round *round = &slices->round;
    if (slices->is_bulk)
        return bulk_view(round, member, 0, NULL, 0) + offset;
    const int line = (int)(offset / SHM_LINE_PAYLOAD_BYTES);
    const size_t skipped = offset % SHM_LINE_PAYLOAD_BYTES, head_bytes = SHM_LINE_PAYLOAD_BYTES - skipped;
    const char *head = round_await_first(round, member, line) + skipped;
    if (bytes <= head_bytes)
        return head;
    copy_short(room, head, head_bytes);
    lines_get(round, member, line + 1, room + head_bytes, bytes - head_bytes);
    return room;
}

/* The first piece of a slice of a group's version that lies with one member. Moves the slice on. */
struct piece {
    int member;
    size_t offset, bytes;
};

static struct piece next_piece(const struct slices *slices, int level, int group, struct slice *slice)
{
    const struct level *groups = &slices->hierarchy->levels[level];
    const unsigned members = (unsigned)level_size(groups, group),
                   index = ((unsigned)(slice->first + 1) * members - 1) / (unsigned)slices->units;
    const struct slice theirs = slice_of(slices, index, members),
                       taken = {slice->first, least_of(slice->end, theirs.end)};
    const size_t scale = slices->concatenates ? members : 1;
    slice->first = taken.end;
    return (struct piece){slices->hierarchy->member_at[groups->starts[group] + index],
                          (taken.first - theirs.first) * slices->unit_bytes * scale,
                          slices_bytes(slices, taken).bytes * scale};
}

void slices_fetch(const struct slices *slices, int level, int group, struct slice slice, char *target)
{
    while (slice.first < slice.end) {
        const struct piece piece = next_piece(slices, level, group, &slice);
        char *room = view_is_virtual(target) ? combiner_spare() : target;
        shm_copy(slices->shm, target, slices_view(slices, piece.member, piece.offset, room, piece.bytes),
                 piece.bytes, false);
        target += piece.bytes;
    }
}

const char *slices_view_group(const struct slices *slices, int level, int group, struct slice slice,
                              char *room)
{
    struct slice rest = slice;
    const struct piece piece = next_piece(slices, level, group, &rest);
    if (rest.first == rest.end)
        return slices_view(slices, piece.member, piece.offset, room, piece.bytes);
    slices_fetch(slices, level, group, slice, room);
    return room;
}

void slices_combine(const struct slices *slices, int level, struct slice slice,
                    const struct reduction *reduction, char *result)
{
    const struct level *groups = &slices->hierarchy->levels[level];
    const int first = groups->first_children[groups->own], end = groups->first_children[groups->own + 1];
    if (slice.first == slice.end || end - first == 1) {
        slices_fetch(slices, level - 1, first, slice, result);
        return;
    }
    /* A slice that outgrows the combiner is taken in halves. */
    const size_t bytes = slices_bytes(slices, slice).bytes;
    if (bytes > BULK_VECTOR_BYTES / 2) {
        const struct slice low = {slice.first, (slice.first + slice.end) / 2};
        slices_combine(slices, level, low, reduction, result);
        slices_combine(slices, level, (struct slice){low.end, slice.end}, reduction,
                       result + slices_bytes(slices, low).bytes);
        return;
    }
    struct combiner combiner;
    levels_combine_start(&combiner, slices->hierarchy, level, reduction, result, bytes);
    for (int child = first; child < end; child++)
        levels_combine_add(&combiner, slices->hierarchy, level, child,
                           slices_view_group(slices, level - 1, child, slice, combiner_room(&combiner)));
}

/* Combines this member's slice of `sliced_level` over the children at `level`, and posts it. */
static void reduce_level(struct slices *slices, int level, int sliced_level, bool is_needed,
                         const struct reduction *reduction)
{
    const struct slice own = is_needed ? slices_own(slices, sliced_level) : (struct slice){0};
    const size_t bytes = slices_bytes(slices, own).bytes;
    char *room = slices_room(slices, bytes);
    slices_combine(slices, level, own, reduction, room);
    round_close(&slices->round);
    slices_post(slices, sliced_level, room, bytes);
}

void slices_reduce_up(struct slices *slices, int level, const struct reduction *reduction)
{
    for (int next = 1; next <= level; next++)
        reduce_level(slices, next, next, true, reduction);
}

static bool leads_to_root(const struct slices *slices, int level, int root)
{
    const struct level *groups = &slices->hierarchy->levels[level];
    return root == LEVELS_ALL || level_holds(groups, groups->own, slices->hierarchy->position_of[root]);
}

void slices_spread(struct slices *slices, int level, int root, char *output, const char *source)
{
    const struct level *levels = slices->hierarchy->levels;
    for (; level > 1; level--) {
        const struct slice own =
            leads_to_root(slices, level - 1, root) ? slices_own(slices, level - 1) : (struct slice){0};
        const struct block block = slices_bytes(slices, own);
        char *room = slices_room(slices, block.bytes);
        if (source)
            shm_copy(slices->shm, room, source + block.offset, block.bytes, false);
        else
            slices_fetch(slices, level, levels[level].own, own, room);
        round_close(&slices->round);
        slices_post(slices, level - 1, room, block.bytes);
    }
    if (!source && leads_to_root(slices, 0, root)) {
        /* Members start at their own slices, so that they do not all ask the same one. */
        const struct slice later = {slices_own(slices, 1).first, slices->units};
        slices_fetch(slices, 1, levels[1].own, later, output + slices_bytes(slices, later).offset);
        slices_fetch(slices, 1, levels[1].own, (struct slice){0, later.first}, output);
    }
    round_close(&slices->round);
    wait_report_release(slices->shm, slices->is_bulk ? 2 * slices->bytes : 0);
}

/* Whether each group below the top should combine all of the top's children for itself, which saves a
 * hand-over. */
static bool skips_top(const struct slices *slices)
{
    const struct level *below = &slices->hierarchy->levels[slices->hierarchy->top - 1];
    return slices->hierarchy->top > 1 &&
           (below->count == 2 ||
            ((slices->units - 1) / (size_t)below->smallest + 1) * (size_t)below->count <= FEW_LINES);
}

void slices_reduce(struct shm *shm, const struct call *call, const struct parameters *parameters,
                   bool is_bulk, int root)
{
    struct slices slices = {shm, levels_hierarchy(shm, call, parameters), .is_bulk = is_bulk};
    const size_t chunk_bytes = slices_limit_bytes(&slices, parameters);
    const int top = slices.hierarchy->top;
    for (size_t offset = 0; offset < call->bytes; offset += chunk_bytes) {
        slices_cut(&slices, least_of(call->bytes - offset, chunk_bytes), 0);
        const char *vector = call->input + offset;
        if (is_bulk) {
            char *room = slices_room(&slices, slices.bytes);
            copy_bytes(room, vector, slices.bytes);
            vector = room;
        }
        slices_post(&slices, 0, vector, slices.bytes);
        slices_reduce_up(&slices, top - 1, call->reduction);
        const int level = top - skips_top(&slices);
        reduce_level(&slices, top, level, leads_to_root(&slices, level, root), call->reduction);
        slices_spread(&slices, level, root, call->output ? call->output + offset : NULL, NULL);
    }
}

void slices_post_blocks(struct slices *slices, const struct call *call, size_t offset, size_t unit_bytes)
{
    const int ranks = slices->shm->ranks;
    slices_cut(slices, unit_bytes * (size_t)ranks, unit_bytes);
    char *room = slices_room(slices, slices->bytes), *unit = room;
    for (int position = 0; position < ranks; position++, unit += unit_bytes) {
        const struct block block =
            shm_block(call->input_blocks, call->bytes, slices->hierarchy->member_at[position]);
        const size_t bytes = piece_bytes(block.bytes, offset, unit_bytes);
        shm_copy(slices->shm, unit, call->input + block.offset + offset, bytes, false);
        /* Stale padding could raise a floating-point exception. */
        if (bytes < unit_bytes)
            memset(unit + bytes, 0, unit_bytes - bytes);
    }
    slices_post(slices, 0, room, slices->bytes);
}
