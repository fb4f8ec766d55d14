#include "tuner/scope/time_budget.h"

#include "base/error.h"
#include "base/quantity.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static const double terminal_interval_seconds = 0.25, log_interval_seconds = 5;

struct time_budget time_budget_start(double now, double seconds)
{
    return (struct time_budget){now + seconds, .share_left = 1, .last_shown = now,
                                .on_terminal = isatty(STDERR_FILENO)};
}

double time_budget_peek(const struct time_budget *budget, double now, double share)
{
    return fmax(0, budget->end - now) * (share < budget->share_left ? share / budget->share_left : 1);
}

double time_budget_take(struct time_budget *budget, double now, double share)
{
    const double seconds = time_budget_peek(budget, now, share);
    budget->share_left = fmax(0, budget->share_left - share);
    return seconds;
}

void time_budget_skip(struct time_budget *budget, double now, double share)
{
    budget->end -= time_budget_take(budget, now, share);
}

void time_budget_show_progress(struct time_budget *budget, double now, const char *format, ...)
{
    const double left_seconds = fmax(1, ceil(budget->end - now));
    const double interval =
        budget->on_terminal ? terminal_interval_seconds : fmax(log_interval_seconds, left_seconds / 20);
    if (now - budget->last_shown < interval)
        return;
    budget->last_shown = now;

    char step[128], line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step, sizeof step, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line, "%3.0f%%, %s left: %s", 100 * (1 - budget->share_left),
             QUANTITY_TEXT(QUANTITY_SECONDS, left_seconds), step);
    if (budget->on_terminal)
        fprintf(stderr, "\r\033[K%s", line);
    else
        error_print("%s", line);
}

void time_budget_clear_progress(const struct time_budget *budget)
{
    if (budget->on_terminal)
        fputs("\r\033[K", stderr);
}
