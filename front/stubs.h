/* One stub for each name that Tutti intercepts. A stub is one indirect jump, to wherever it is routed. */
#pragma once

#include "runtime/exports/interface.h"

/* "MPI_Bcast" or "PMPI_Bcast". */
const char *stub_name(enum entry entry, enum spelling spelling);

/* Prepares stub_find, which only a process with an MPI needs. Safe to repeat. */
void stubs_index(void);

/* The reverse of stub_name. Returns false for any other name. */
bool stub_find(const char *name, enum entry *entry, enum spelling *spelling);

entry_function *stub_address(enum entry entry, enum spelling spelling);

/* A stub that has no route yet calls `prepare` first, which must give it one. */
void stubs_prepare_with(void (*prepare)(void));

void stub_route(enum entry entry, enum spelling spelling, entry_function *target);
bool stub_is_routed(enum entry entry, enum spelling spelling);
