/* Keeps a call on several nodes within the memory cap, and to a number of steps that stays below millions. It
 * goes by the declared costs at the job's own shape, so all ranks agree without asking each other. */
#pragma once

#include "algos/cost/cost.h"

enum { LIMITS_MESSAGES = 1 << 18 }; /* per rank and call; each is up to four steps */

/* What the cap leaves a call of this collective for scratch, beside the rings in shared memory and the lists
 * of ranks and blocks. At least 1. A cap of 0 means the default. */
size_t limits_scratch_bytes(enum collective collective, struct shape shape, size_t cap_bytes);

/* Gives the method its scratch limit, and if need be longer chunks, or pieces. Returns false if it still
 * exceeds a limit. The result is the same for all sizes between two powers of two, and for a collective whose
 * ranks share no size. */
bool limits_apply(struct method *method, struct shape shape, size_t bytes, size_t cap_bytes);

/* Returns the largest size, from `bytes` to `last_bytes`, for which limits_apply does the same as for
 * `bytes`. */
size_t limits_last_bytes(const struct method *method, struct shape shape, size_t bytes, size_t last_bytes,
                         size_t cap_bytes);
