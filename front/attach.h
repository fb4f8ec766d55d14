/* Opens the back end for the process's MPI, at its first intercepted call. */
#pragma once

#include "front/abi.h"

/* Routes every stub: to the back end, or to the MPI if there is none. Safe to repeat, from any thread. */
void attach(void);

/* After attach. Returns one of the back end's exported functions, or NULL without a back end. */
void *attach_symbol(const char *name);

/* After attach. NULL if no MPI of a known family is loaded. */
const struct abi *attach_abi(void);
