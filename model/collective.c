#include "model/collective.h"

#include <strings.h>

bool collective_parse(const char *name, enum collective *collective)
{
    if (strncasecmp(name, "mpi_", 4) == 0)
        name += 4;
    for (enum collective known = 0; known < COLLECTIVE_COUNT; known++)
        if (strcasecmp(name, collective_name(known)) == 0) {
            *collective = known;
            return true;
        }
    return false;
}
