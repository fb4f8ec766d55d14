/* Shares a time budget out among the steps of a run, and shows the progress. Time that one step leaves over,
 * or overdraws, is spread over all later ones. */
#pragma once

#include <stdbool.h>

struct time_budget {
    double end;        /* on the track's clock */
    double share_left; /* of the run, from 1 down to 0 */
    double last_shown;
    bool on_terminal;
};

struct time_budget time_budget_start(double now, double seconds);

/* The seconds that `share` of the run may take from now on. */
double time_budget_peek(const struct time_budget *budget, double now, double share);

/* The same, for a step that now begins. */
double time_budget_take(struct time_budget *budget, double now, double share);

/* For a step that an earlier, stopped run did: its time is not handed on. */
void time_budget_skip(struct time_budget *budget, double now, double share);

/* Rewrites one line on a terminal, and adds a plain line now and then to a log. */
__attribute__((format(printf, 3, 4))) void time_budget_show_progress(struct time_budget *budget, double now,
                                                                     const char *format, ...);

/* Call it before printing anything else. */
void time_budget_clear_progress(const struct time_budget *budget);
