#include "probe/formats/fabric_source.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void fabric_note(struct fabric_source *source, const char *format, ...)
{
    if (source->note_count == FABRIC_NOTE_CAPACITY)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(source->notes[source->note_count++], FABRIC_NOTE_BYTES, format, arguments);
    va_end(arguments);
}

void fabric_note_route_gaps(const struct fabric *fabric, struct fabric_source *source)
{
    const int64_t pairs = fabric_unroutable_pairs(fabric);
    if (pairs)
        fabric_note(source,
                    "the forwarding tables (of %d of the %d switches) give no route for %" PRId64
                    " pairs of hosts; shortest paths stand in for those",
                    fabric->routed_switch_count, fabric->switch_count, pairs);
}
