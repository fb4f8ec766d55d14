/* Connects a back end to the front that opened it. */
#pragma once

#include "runtime/exports/interface.h"

extern __attribute__((visibility("hidden"))) const struct front *binding_front;

#define X(Name, count) int entry_##Name(WORDS_##count);
ENTRY_POINTS(X)
#undef X

/* The MPI's own function for a row of ENTRY_POINTS. */
#define NATIVE_ADDRESS(Name) (binding_front->native[ENTRY_##Name][SPELLING_PMPI])
#define NATIVE(Name) ((__typeof__(entry_##Name) *)NATIVE_ADDRESS(Name))
