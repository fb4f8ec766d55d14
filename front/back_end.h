/* Finds the back ends, in the folder "tutti" beside libtutti.so. */
#pragma once

#include "base/error.h"
#include "front/abi.h"

/* Sets `*library` to a handle for dlsym, or to NULL if that back end is not installed. Fails if it is, but
 * cannot be loaded. */
bool back_end_load(const struct abi *abi, void **library, struct error *error);
