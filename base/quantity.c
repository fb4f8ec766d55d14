#include "base/quantity.h"

#include <stdio.h>

enum { PREFIX_COUNT = 5 };

static void format_scaled(double value, double step, const char *const units[PREFIX_COUNT],
                          char text[UNITS_TEXT_CAPACITY])
{
    int unit = 0;
    for (; value >= 999.5 && unit + 1 < PREFIX_COUNT; unit++)
        value /= step;
    snprintf(text, UNITS_TEXT_CAPACITY, "%.3g %s", value, units[unit]);
}

static void format_seconds(double seconds, char text[UNITS_TEXT_CAPACITY])
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    if (seconds >= 59.5 && seconds < 1e9) {
        const long whole = (long)(seconds + 0.5), minutes = (whole + 30) / 60;
        if (whole < 3600)
            snprintf(text, UNITS_TEXT_CAPACITY, "%ldm%02lds", whole / 60, whole % 60);
        else
            snprintf(text, UNITS_TEXT_CAPACITY, "%ldh%02ldm", minutes / 60, minutes % 60);
        return;
    }
    size_t unit = seconds > 0 ? 0 : 3;
    double value = seconds > 0 ? seconds * 1e9 : seconds;
    for (; value >= 999.5 && unit < 3; unit++)
        value /= 1000;
    snprintf(text, UNITS_TEXT_CAPACITY, "%.3g %s", value, names[unit]);
}

const char *quantity_format(enum quantity quantity, double value, char text[UNITS_TEXT_CAPACITY])
{
    switch (quantity) {
    case QUANTITY_SIZE:
        return units_format_bytes(value > 0 && value < 1e19 ? (size_t)value : 0, text);
    case QUANTITY_SECONDS:
        format_seconds(value, text);
        break;
    case QUANTITY_MEMORY:
        format_scaled(value, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB"}, text);
        break;
    case QUANTITY_BANDWIDTH:
        format_scaled(value, 1000, (const char *const[]){"B/s", "kB/s", "MB/s", "GB/s", "TB/s"}, text);
        break;
    case QUANTITY_RATE:
        format_scaled(value, 1000, (const char *const[]){"/s", "k/s", "M/s", "G/s", "T/s"}, text);
        break;
    case QUANTITY_SPEEDUP:
        snprintf(text, UNITS_TEXT_CAPACITY, "%.2fx", value);
        break;
    case QUANTITY_SHARE:
        snprintf(text, UNITS_TEXT_CAPACITY, "%.3g%%", 100 * value);
        break;
    case QUANTITY_PLAIN:
        snprintf(text, UNITS_TEXT_CAPACITY, "%.10g", value);
        break;
    }
    return text;
}
