/* shm_letters_streamed, for the algorithms that hand long blocks over to it. */
#pragma once

#include "algos/algorithm.h"

void letters_run_streamed(struct shm *shm, const struct call *call, const struct parameters *parameters);
