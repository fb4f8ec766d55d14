/* What `tutti bench` prints. */
#pragma once

#include "tuner/bench.h"

enum { BENCH_LAUNCH_LIMIT = 99 };

/* Prints each case's median over the launches, and the median and range of their geometric means. */
void bench_summary_print(const struct bench_result *launches, int count);
