#include "tuner/scope/time_budget.h"

#include "base/error.h"
#include "base/units.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static const double terminal_interval_seconds = 0.25, log_interval_seconds = 5;

struct pace pace_start(double now, double seconds)
{
    return (struct pace){now + seconds, .share_left = 1, .last_shown = now,
                         .on_terminal = isatty(STDERR_FILENO)};
}

double pace_peek(const struct pace *pace, double now, double share)
{
    return fmax(0, pace->end - now) * (share < pace->share_left ? share / pace->share_left : 1);
}

double pace_take(struct pace *pace, double now, double share)
{
    const double seconds = pace_peek(pace, now, share);
    pace->share_left = fmax(0, pace->share_left - share);
    return seconds;
}

void pace_skip(struct pace *pace, double now, double share)
{
    pace->end -= pace_take(pace, now, share);
}

void pace_show(struct pace *pace, double now, const char *format, ...)
{
    const double left_seconds = fmax(1, ceil(pace->end - now));
    const double interval =
        pace->on_terminal ? terminal_interval_seconds : fmax(log_interval_seconds, left_seconds / 20);
    if (now - pace->last_shown < interval)
        return;
    pace->last_shown = now;

    char step[128], left[UNITS_TEXT_CAPACITY], line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(step, sizeof step, format, arguments);
    va_end(arguments);
    snprintf(line, sizeof line, "%3.0f%%, %s left: %s", 100 * (1 - pace->share_left),
             units_format_seconds(left_seconds, left), step);
    if (pace->on_terminal)
        fprintf(stderr, "\r\033[K%s", line);
    else
        error_print("%s", line);
}

void pace_clear(const struct pace *pace)
{
    if (pace->on_terminal)
        fputs("\r\033[K", stderr);
}
