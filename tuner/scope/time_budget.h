/* Divides a time budget among the steps of a run, and shows progress. Time that a step saves or overruns is
 * spread over all later steps. */
#pragma once

#include <stdbool.h>

struct time_budget {
    double end;        /* on the sampler's clock */
    double share_left; /* of the run, from 1 down to 0 */
    double last_shown;
    bool on_terminal;
};

struct time_budget time_budget_start(double now, double seconds);

/* The seconds available to a step that is `share` of the whole run, if it started now. */
double time_budget_peek(const struct time_budget *budget, double now, double share);

/* Like time_budget_peek, and counts the step as started. */
double time_budget_take(struct time_budget *budget, double now, double share);

/* Removes a step that an interrupted run has already done. Its time is not given to later steps. */
void time_budget_skip(struct time_budget *budget, double now, double share);

/* Shows progress. On a terminal it rewrites one line; otherwise it prints a new line occasionally. */
__attribute__((format(printf, 3, 4))) void time_budget_show_progress(struct time_budget *budget, double now,
                                                                     const char *format, ...);

/* Erases the progress line. Call it before printing anything else. */
void time_budget_clear_progress(const struct time_budget *budget);
