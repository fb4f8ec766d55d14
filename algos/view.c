#include "algos/view.h"

#include "algos/shm/copy.h"
#include "base/extremes.h"

#include <string.h>

enum {
    BOUNCE_BYTES = 8 << 10, /* stays in the first-level cache */
    LONG_RUN_BYTES = 1 << 10,
};

/* Returns the next piece of a virtual source as plain bytes: a long run where it lies, or else packed.
 * `bytes` is what is left, and becomes the piece's length. */
static const char *next_piece(const struct views *views, const char *source, size_t *bytes, char *bounce)
{
    size_t run_bytes;
    const char *run = layout_find_run(view_array(views, source), view_position(source), &run_bytes);
    if (run_bytes >= least_of(*bytes, LONG_RUN_BYTES)) {
        *bytes = least_of(*bytes, run_bytes);
        return run;
    }
    *bytes = least_of(*bytes, BOUNCE_BYTES);
    layout_pack(view_array(views, source), view_position(source), *bytes, bounce);
    return bounce;
}

static void copy_in_pieces(const struct views *views, char *target, const char *source, size_t bytes)
{
    _Alignas(64) char bounce[BOUNCE_BYTES];
    for (size_t done = 0, piece_bytes; done < bytes; done += piece_bytes) {
        piece_bytes = bytes - done;
        const char *piece = next_piece(views, source + done, &piece_bytes, bounce);
        if (view_is_virtual(target))
            layout_unpack(view_array(views, target), view_position(target) + done, piece_bytes, piece);
        else
            copy_streaming(target + done, piece, piece_bytes);
    }
}

void view_copy_streaming(const struct views *views, char *target, const char *source, size_t bytes)
{
    (view_is_virtual(source) && !view_is_virtual(target) ? copy_in_pieces : view_copy)(views, target, source,
                                                                                       bytes);
}

void view_copy(const struct views *views, char *target, const char *source, size_t bytes)
{
    if (target == source || !bytes)
        return;
    if (view_is_virtual(target) && view_is_virtual(source))
        copy_in_pieces(views, target, source, bytes);
    else if (view_is_virtual(source))
        layout_pack(view_array(views, source), view_position(source), bytes, target);
    else if (view_is_virtual(target))
        layout_unpack(view_array(views, target), view_position(target), bytes, source);
    else
        memmove(target, source, bytes);
}
