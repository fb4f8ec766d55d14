#include "algos/registry.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#define X(upper, lower, ...) extern const struct registry_list lower##_algorithms, i##lower##_algorithms;
COLLECTIVES(X)
#undef X

extern const struct registry_list device_algorithms[COLLECTIVE_COUNT];

static const struct {
    struct algorithm native;
    const struct registry_list *others;
} registry[COLLECTIVE_COUNT] = {
#define ROW(upper, lower)                                                                                    \
    [COLLECTIVE_##upper] = {{.collective = COLLECTIVE_##upper, .name = "native"}, &lower##_algorithms},
#define X(upper, lower, ...) ROW(upper, lower) ROW(I##upper, i##lower)
    COLLECTIVES(X)
#undef X
};

static size_t count_of(enum collective collective)
{
    return 1 + registry[collective].others->count + device_algorithms[collective].count;
}

static const struct algorithm *algorithm_of(enum collective collective, size_t index)
{
    const struct registry_list *others = registry[collective].others;
    return index == 0               ? &registry[collective].native
           : index <= others->count ? others->algorithms[index - 1]
                                    : device_algorithms[collective].algorithms[index - 1 - others->count];
}

static size_t count_before(enum collective end)
{
    size_t count = 0;
    for (enum collective collective = 0; collective < end; collective++)
        count += count_of(collective);
    return count;
}

size_t registry_count(void)
{
    return count_before(COLLECTIVE_COUNT);
}

const struct algorithm *registry_at(size_t index)
{
    enum collective collective = 0;
    while (collective + 1 < COLLECTIVE_COUNT && index >= count_of(collective))
        index -= count_of(collective++);
    return algorithm_of(collective, index);
}

size_t registry_index(const struct algorithm *algorithm)
{
    size_t index = 0;
    while (algorithm_of(algorithm->collective, index) != algorithm)
        index++;
    return count_before(algorithm->collective) + index;
}

const struct algorithm *registry_native(enum collective collective)
{
    return &registry[collective].native;
}

const struct algorithm *registry_find(enum collective collective, const char *name)
{
    for (size_t index = 0; index < count_of(collective); index++)
        if (strcmp(algorithm_of(collective, index)->name, name) == 0)
            return algorithm_of(collective, index);
    return NULL;
}

static bool suits(const struct algorithm *algorithm, enum section kind)
{
    return algorithm_is_native(algorithm) ||
           !(algorithm->needs & NEED_DEVICE_MEMORY) == (kind != SECTION_DEVICE);
}

static bool unknown_algorithm(enum section kind, enum collective collective, const char *name,
                              struct error *error)
{
    char known[sizeof error->message / 2] = "";
    for (size_t index = 0; index < count_of(collective); index++) {
        const size_t used = strlen(known);
        if (suits(algorithm_of(collective, index), kind))
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "",
                     algorithm_of(collective, index)->name);
    }
    return error_set(error, "%s has no %salgorithm '%s'; use one of %s", collective_name(collective),
                     kind == SECTION_DEVICE ? "device " : "", name, known);
}

bool method_resolve_for(enum section kind, enum collective collective, const struct choice *choice,
                        struct method *method, struct error *error)
{
    struct method resolved = {registry_find(collective, choice->algorithm), .parameters = choice->parameters};
    if (!resolved.algorithm || !suits(resolved.algorithm, kind))
        return unknown_algorithm(kind, collective, choice->algorithm, error);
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

struct method method_preset(enum collective collective, const char *name)
{
    struct method method = {.algorithm = registry_find(collective, name)};
    assert(method.algorithm);
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        method.parameters.value[parameter] = method.algorithm->parameters[parameter].preset;
    return method;
}

struct method method_of_fixed_tree(enum collective collective)
{
    size_t index = 1;
    while (!(algorithm_of(collective, index)->traits & TRAIT_FIXED_TREE))
        index++;
    return method_preset(collective, algorithm_of(collective, index)->name);
}
