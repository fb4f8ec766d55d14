#include "front/stubs.h"

#include <stdatomic.h>
#include <string.h>

static void (*prepare_routes)(void);

#define STUB(name, parameters, arguments)                                                                    \
    typedef int name##_function parameters;                                                                  \
    static name##_function first_##name;                                                                     \
    static entry_function *_Atomic target_##name = (entry_function *)first_##name;                           \
    static int stub_##name parameters                                                                        \
    {                                                                                                        \
        return ((name##_function *)atomic_load_explicit(&target_##name, memory_order_acquire))arguments;     \
    }                                                                                                        \
    static int first_##name parameters                                                                       \
    {                                                                                                        \
        prepare_routes();                                                                                    \
        return stub_##name arguments;                                                                        \
    }
#define ENTRY(Name, ...) STUB(MPI_##Name, __VA_ARGS__) STUB(PMPI_##Name, __VA_ARGS__)
EACH_ENTRY
#undef ENTRY

static const struct stub {
    const char *name;
    entry_function *address, *first, *_Atomic *target;
} stubs[ENTRY_COUNT][SPELLING_COUNT] = {
#define ROW(name) {#name, (entry_function *)stub_##name, (entry_function *)first_##name, &target_##name},
#define ENTRY(Name, ...) {ROW(MPI_##Name) ROW(PMPI_##Name)},
    EACH_ENTRY
#undef ENTRY
};

const char *stub_name(enum entry entry, enum spelling spelling)
{
    return stubs[entry][spelling].name;
}

bool stub_find(const char *name, enum entry *entry, enum spelling *spelling)
{
    *spelling = *name == 'P' ? SPELLING_PMPI : SPELLING_MPI;
    if (strncmp(name + (*name == 'P'), "MPI_", 4) != 0)
        return false;
    for (*entry = 0; *entry < ENTRY_COUNT; ++*entry)
        if (strcmp(name, stub_name(*entry, *spelling)) == 0)
            return true;
    return false;
}

entry_function *stub_address(enum entry entry, enum spelling spelling)
{
    return stubs[entry][spelling].address;
}

void stubs_prepare_with(void (*prepare)(void))
{
    prepare_routes = prepare;
}

void stub_route(enum entry entry, enum spelling spelling, entry_function *target)
{
    *stubs[entry][spelling].target = target;
}

bool stub_is_routed(enum entry entry, enum spelling spelling)
{
    return *stubs[entry][spelling].target != stubs[entry][spelling].first;
}
