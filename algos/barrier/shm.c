/* Barrier in shared memory, by dissemination: in each round a rank stamps one line of its own and reads those
 * of radix - 1 others. Costs log_radix(P) line transfers in sequence; no line has two writers. */
#include "algos/shm/entry.h"

bool shm_any(struct shm *shm, int radix, bool flag)
{
    for (int span = 1; span < shm->ranks; span *= radix) {
        struct shm_round round;
        round_open(&round, shm, 1, 1, 0);
        struct shm_line *line = round_own_part(&round, SHM_LINES, 0);
        line->payload[0] = (char)flag;
        round_publish(&round, line);
        for (int distance = span; distance < span * radix && distance < shm->ranks; distance += span)
            flag |= *round_await(&round, round_part(&round, SHM_LINES, shm_behind(shm, distance), 0)) != 0;
        round_close(&round);
    }
    return flag;
}

static int run(struct team *team, const struct call *call, const struct parameters *parameters)
{
    (void)call;
    shm_any(team->shm, (int)parameters->value[PARAMETER_RADIX], false);
    return MPI_SUCCESS;
}

const struct algorithm barrier_shm_dissemination = {
    COLLECTIVE_BARRIER, "shm_dissemination",      .parameters[PARAMETER_RADIX] = SHM_RADIX_RANGE,
    .needs = SHM_NEEDS, .traits = TRAIT_IN_PLACE, .run = run,
};
