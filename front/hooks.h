/* What the command finds, with dlsym, in a front that was preloaded under it. */
#pragma once

#include "runtime/exports/interface.h"

/* Leaves any MPI that the process loads from now on as it is. */
EXPORT void tutti_front_disable(void);
