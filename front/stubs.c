/* Every process on the machine relocates these tables, so they hold no more pointers than they must. */
#include "front/stubs.h"

#include "base/hash.h"

#include <stdatomic.h>
#include <string.h>

static void (*prepare_routes)(void);
static entry_function *_Atomic targets[ENTRY_COUNT][SPELLING_COUNT];
static atomic_bool is_routed[ENTRY_COUNT][SPELLING_COUNT];

#define STUB(entry, spelling, name, parameters, arguments)                                                   \
    static int stub_##name parameters                                                                        \
    {                                                                                                        \
        entry_function *target = atomic_load_explicit(&targets[entry][spelling], memory_order_acquire);      \
        return ((__typeof__(stub_##name) *)target)arguments;                                                 \
    }                                                                                                        \
    static int first_##name parameters                                                                       \
    {                                                                                                        \
        prepare_routes();                                                                                    \
        return stub_##name arguments;                                                                        \
    }
#define ENTRY(Name, ...)                                                                                     \
    STUB(ENTRY_##Name, SPELLING_MPI, MPI_##Name, __VA_ARGS__)                                                \
    STUB(ENTRY_##Name, SPELLING_PMPI, PMPI_##Name, __VA_ARGS__)
EACH_ENTRY
#undef ENTRY

#define BOTH_SPELLINGS(kind, Name)                                                                           \
    {(entry_function *)kind##_MPI_##Name, (entry_function *)kind##_PMPI_##Name},
#define ENTRY(Name, ...) BOTH_SPELLINGS(first, Name)
static entry_function *_Atomic targets[ENTRY_COUNT][SPELLING_COUNT] = {EACH_ENTRY};
#undef ENTRY
#define ENTRY(Name, ...) BOTH_SPELLINGS(stub, Name)
static entry_function *const addresses[ENTRY_COUNT][SPELLING_COUNT] = {EACH_ENTRY};
#undef ENTRY

#define ENTRY(Name, ...) char Name[sizeof "PMPI_" #Name];
union longest_name {
    EACH_ENTRY
};
#undef ENTRY
#define ENTRY(Name, ...) "PMPI_" #Name,
static const char names[ENTRY_COUNT][sizeof(union longest_name)] = {EACH_ENTRY};
#undef ENTRY

/* Open addressing, by the MPI_ name. A slot holds an entry plus one, or zero if it is free. */
enum { SLOT_COUNT = 4 * ENTRY_COUNT };
static uint16_t slots[SLOT_COUNT];

const char *stub_name(enum entry entry, enum spelling spelling)
{
    return names[entry] + (spelling == SPELLING_MPI);
}

/* Returns the name's slot, or the free one where it belongs. */
static uint16_t *slot_of(const char *name)
{
    size_t index = hash_add_bytes(0, name, strlen(name)) % SLOT_COUNT;
    while (slots[index] && strcmp(name, stub_name(slots[index] - 1, SPELLING_MPI)) != 0)
        index = (index + 1) % SLOT_COUNT;
    return &slots[index];
}

void stubs_index(void)
{
    for (enum entry entry = 0; entry < ENTRY_COUNT; entry++)
        *slot_of(stub_name(entry, SPELLING_MPI)) = (uint16_t)(entry + 1);
}

bool stub_find(const char *name, enum entry *entry, enum spelling *spelling)
{
    const char *plain = name + (*name == 'P');
    const uint16_t found = *plain == 'M' && strncmp(plain, "MPI_", 4) == 0 ? *slot_of(plain) : 0;
    if (!found)
        return false;
    *entry = found - 1;
    *spelling = plain == name ? SPELLING_MPI : SPELLING_PMPI;
    return true;
}

entry_function *stub_address(enum entry entry, enum spelling spelling)
{
    return addresses[entry][spelling];
}

void stubs_prepare_with(void (*prepare)(void))
{
    prepare_routes = prepare;
}

void stub_route(enum entry entry, enum spelling spelling, entry_function *target)
{
    targets[entry][spelling] = target;
    is_routed[entry][spelling] = true;
}

bool stub_is_routed(enum entry entry, enum spelling spelling)
{
    return is_routed[entry][spelling];
}
