/* What the direct alltoall and alltoallv algorithms share. They differ only in who meets whom in each step.
 */
#pragma once

#include "algos/schedule.h"

enum { EXCHANGE_IDLE = -1 };

#define EXCHANGE_PARAMETERS CHUNK(MIB, 4 * KIB, 64 * KIB, MIB), WINDOW(1, 1, 8)

/* Sends one block and receives one, a chunk at a time, and leaves up to a window of chunks in flight. Either
 * peer may be EXCHANGE_IDLE. This cannot deadlock, whatever the blocks' lengths, provided that both ends of
 * every block take it in the same step. */
void exchange_step(struct schedule *schedule, const struct problem *problem, int to, int from);

/* Copies the rank's own block, and waits for everything. */
void exchange_finish(struct schedule *schedule, const struct problem *problem);

cost_function exchange_cost;
