#include "inventory/health.h"

const char *health_level_name(enum health_level level)
{
    static const char *const names[HEALTH_LEVEL_COUNT] = {"same_cache", "same_node", "same_leaf",
                                                          "across_leaves", "between_nodes"};
    return names[level];
}
