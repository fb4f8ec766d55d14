#include "algos/locality.h"

#include <stdlib.h>

struct locality {
    const struct fabric *fabric;
    struct placement *placement;
};

struct locality *locality_create(struct team *team, const struct fabric *fabric)
{
    struct locality *locality = calloc(1, sizeof *locality);
    if (locality)
        *locality = (struct locality){fabric, placement_create(team->ranks, team->node_of, NULL)};
    if (team_agree(team, locality && locality->placement))
        return locality;
    locality_destroy(locality);
    return NULL;
}

void locality_destroy(struct locality *locality)
{
    if (locality)
        placement_destroy(locality->placement);
    free(locality);
}

const struct placement *locality_placement(const struct locality *locality)
{
    return locality->placement;
}
