#include "algos/algorithm.h"

#include <stdio.h>
#include <string.h>

#define ALGORITHM(name) extern const struct algorithm name;
#include "algos/registry.def"
#include "algos/shm/registry.def"
#undef ALGORITHM

#define EACH_COLLECTIVE(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
_Static_assert(COLLECTIVE_COUNT == 14, "every collective has a native entry");

static const struct algorithm *const algorithms[] = {
#define NATIVE(index) &(const struct algorithm){.collective = index, .name = "native"},
#define ALGORITHM(name) &name,
    EACH_COLLECTIVE(NATIVE)
#include "algos/registry.def"
#include "algos/shm/registry.def"
};

size_t registry_count(void)
{
    return sizeof algorithms / sizeof *algorithms;
}

const struct algorithm *registry_at(size_t index)
{
    return algorithms[index];
}

size_t registry_index(const struct algorithm *algorithm)
{
    size_t index = 0;
    while (algorithms[index] != algorithm)
        index++;
    return index;
}

const struct algorithm *registry_find(enum collective collective, const char *name)
{
    for (size_t index = 0; index < registry_count(); index++)
        if (algorithms[index]->collective == collective && strcmp(algorithms[index]->name, name) == 0)
            return algorithms[index];
    return NULL;
}

static bool unknown_algorithm(enum collective collective, const char *name, struct error *error)
{
    char known[sizeof error->message / 2] = "";
    for (size_t index = 0; index < registry_count(); index++)
        if (algorithms[index]->collective == collective) {
            const size_t used = strlen(known);
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", algorithms[index]->name);
        }
    return error_set(error, "%s has no algorithm '%s'; use one of %s", collective_name(collective), name,
                     known);
}

bool method_resolve(enum collective collective, const struct choice *choice, struct method *method,
                    struct error *error)
{
    struct method resolved = {registry_find(collective, choice->algorithm), choice->parameters};
    if (!resolved.algorithm)
        return unknown_algorithm(collective, choice->algorithm, error);
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        const struct parameter_range *range = &resolved.algorithm->parameters[parameter];
        size_t *value = &resolved.parameters.value[parameter];
        if (!*value)
            *value = range->preset;
        else if (!range->preset)
            return error_set(error, "%s %s takes no %s; remove it", collective_name(collective),
                             choice->algorithm, parameter_name(parameter));
        else if (*value < range->minimum || *value > range->maximum)
            return error_set(error, "%s %s takes a %s from %zu to %zu, not %zu", collective_name(collective),
                             choice->algorithm, parameter_name(parameter), range->minimum, range->maximum,
                             *value);
    }
    *method = resolved;
    return true;
}

struct choice method_choice(const struct method *method)
{
    struct choice choice = {.parameters = method->parameters};
    snprintf(choice.algorithm, sizeof choice.algorithm, "%s", method->algorithm->name);
    return choice;
}

unsigned needs_met_by(int ranks, struct shape shape)
{
    return (shape.nodes == 1 ? NEED_ONE_NODE : NEED_SEVERAL_NODES) | (shape.ppn > 1 ? NEED_SHARED_NODES : 0) |
           ((ranks & (ranks - 1)) == 0 ? NEED_POWER_OF_TWO : 0);
}

const char *need_text(enum need need)
{
    switch (need) {
    case NEED_ONE_NODE:
        return "all ranks on one node";
    case NEED_SEVERAL_NODES:
        return "several nodes";
    case NEED_SHARED_NODES:
        return "several ranks a node";
    case NEED_POWER_OF_TWO:
        return "a power-of-two rank count";
    case NEED_SHARED_MEMORY:
        return "shared memory";
    case NEED_SINGLE_COPY:
        return "single-copy access";
    case NEED_TOPOLOGY:
        return "a topology";
    }
    return "";
}
