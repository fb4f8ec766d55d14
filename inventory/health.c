#include "inventory/health.h"

#include <stdio.h>

const char *health_level_name(enum health_level level)
{
    static const char *const names[HEALTH_LEVEL_COUNT] = {"same_cache", "same_node", "same_leaf",
                                                          "across_leaves", "between_nodes"};
    return names[level];
}

const char *health_format_rate(double bytes_per_second, char text[UNITS_TEXT_CAPACITY])
{
    static const char *const units[] = {"kB/s", "MB/s", "GB/s", "TB/s"};
    double value = bytes_per_second / 1000;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        value /= 1000;
    snprintf(text, UNITS_TEXT_CAPACITY, "%.3g %s", value, units[unit]);
    return text;
}
