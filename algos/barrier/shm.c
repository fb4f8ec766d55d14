/* Barrier in shared memory, by dissemination: in each round a rank publishes one line of its own and reads
 * those of radix - 1 others. Costs log_radix(P) line transfers in sequence; no line has two writers. */
#include "algos/shm/entry.h"

static void run(struct shm *shm, const struct call *call, const struct parameters *parameters)
{
    (void)call;
    shm_any(shm, (int)parameters->value[PARAMETER_RADIX], 0);
}

const struct algorithm barrier_shm_dissemination = {
    COLLECTIVE_BARRIER, "shm_dissemination",      .parameters[PARAMETER_RADIX] = SHM_RADIX_RANGE,
    .needs = SHM_NEEDS, .traits = TRAIT_IN_PLACE, .run = run,
};
