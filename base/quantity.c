#include "base/quantity.h"

#include <stdio.h>
#include <string.h>

enum { PREFIX_COUNT = 5 };

static void format_scaled(double value, double step, const char *const units[PREFIX_COUNT],
                          char text[UNITS_TEXT_CAPACITY])
{
    int unit = 0;
    for (; value >= 999.5 && unit + 1 < PREFIX_COUNT; unit++)
        value /= step;
    snprintf(text, UNITS_TEXT_CAPACITY, "%.3g %s", value, units[unit]);
}

const char *quantity_format(enum quantity quantity, double value, char text[UNITS_TEXT_CAPACITY])
{
    switch (quantity) {
    case QUANTITY_SIZE:
        return units_format_bytes(value > 0 && value < 1e19 ? (size_t)value : 0, text);
    case QUANTITY_SECONDS:
        return units_format_seconds(value, text);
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

enum quantity quantity_of_column(const char *name)
{
    static const struct {
        const char *ending;
        enum quantity quantity;
    } endings[] = {{"bytes_per_second", QUANTITY_BANDWIDTH},
                   {"seconds", QUANTITY_SECONDS},
                   {"speedup", QUANTITY_SPEEDUP},
                   {"share", QUANTITY_SHARE},
                   {"below_bytes", QUANTITY_SIZE},
                   {"above_bytes", QUANTITY_SIZE},
                   {"first_bytes", QUANTITY_SIZE},
                   {"_bytes", QUANTITY_MEMORY},
                   {"bytes", QUANTITY_SIZE}};
    for (size_t index = 0; index < sizeof endings / sizeof *endings; index++) {
        const size_t length = strlen(name), ending = strlen(endings[index].ending);
        if (length >= ending && strcmp(name + length - ending, endings[index].ending) == 0)
            return endings[index].quantity;
    }
    return QUANTITY_PLAIN;
}
