#include "table/collective.h"

#include "base/ascii.h"

bool collective_parse(const char *name, enum collective *collective)
{
    const char *bare = ascii_after(ascii_skip_blanks(name), "mpi_");
    for (enum collective known = 0; known < COLLECTIVE_COUNT; known++)
        if (ascii_is_name(bare ? bare : name, collective_name(known))) {
            *collective = known;
            return true;
        }
    return false;
}
