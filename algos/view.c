#include "algos/view.h"

#include "base/extremes.h"

#include <string.h>

enum { BOUNCE_BYTES = 8 << 10 }; /* stays in the first-level cache */

static void copy_between_views(const struct views *views, char *target, const char *source, size_t bytes)
{
    _Alignas(64) char bounce[BOUNCE_BYTES];
    for (size_t done = 0; done < bytes; done += BOUNCE_BYTES) {
        const size_t piece = least_of(bytes - done, BOUNCE_BYTES);
        layout_pack(view_array(views, source), view_position(source) + done, piece, bounce);
        layout_unpack(view_array(views, target), view_position(target) + done, piece, bounce);
    }
}

void view_copy(const struct views *views, char *target, const char *source, size_t bytes)
{
    if (target == source || !bytes)
        return;
    if (view_is_virtual(target) && view_is_virtual(source))
        copy_between_views(views, target, source, bytes);
    else if (view_is_virtual(source))
        layout_pack(view_array(views, source), view_position(source), bytes, target);
    else if (view_is_virtual(target))
        layout_unpack(view_array(views, target), view_position(target), bytes, source);
    else
        memmove(target, source, bytes);
}
