/* What the front, libtutti.so, and a back end know of each other. It is the same for every ABI. */
#pragma once

#include "base/error.h"
#include "runtime/exports/list.h"

#define EXPORT __attribute__((visibility("default")))

/* Each entry has two names. */
enum spelling { SPELLING_MPI, SPELLING_PMPI, SPELLING_COUNT };

typedef void entry_function(void);

struct front {
    const char *edition; /* stays the first field; the rest is valid only if it equals interface_edition */
    entry_function *const (*native)[SPELLING_COUNT]; /* the MPI's own, by entry; NULL where it has none */
    void *(*find_symbol)(const char *name);          /* as mpi_symbol */
    bool (*sees_tool)(void); /* whether any library but the MPI defines one of the collectives */
    void (*route)(enum entry entry, enum spelling spelling, entry_function *target); /* from any thread */
};

#define ENTRY(Name, ...) " " #Name
static const char interface_edition[] = TUTTI_VERSION EACH_ENTRY;
#undef ENTRY

/* The back end's half. Called once, before any entry. It routes the entries that it wants, and the front
 * leaves the others to the MPI. After a failure it has routed none. `front` lasts for ever. */
EXPORT bool tutti_back_end_open(const struct front *front, struct error *error);
