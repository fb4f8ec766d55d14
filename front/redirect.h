/* Puts Tutti directly above the MPI library: whoever would get one of that library's functions gets its stub.
 *
 * Defining MPI's names in the front cannot do that. It would take the calls that are meant for a serial
 * stand-in, show weak references functions that the MPI lacks, and be passed over by a later tool's
 * dlsym(RTLD_NEXT). So the loader binds every name as if Tutti were absent, and the addresses in the MPI's
 * symbol table are changed instead. */
#pragma once

#include "front/object.h"
#include "runtime/exports/interface.h"

/* The first MPI that was loaded. Any other is left alone. */
extern __attribute__((visibility("hidden"))) struct redirection {
    const char *path; /* NULL until there is one */
    entry_function *native[ENTRY_COUNT][SPELLING_COUNT];
    int failure; /* an errno value, if some caller may still get past the stubs */
} redirection;

/* Handles the objects that were loaded since its last call. They must be relocated, as they all are once the
 * loader runs the first constructor of a program or of a dlopen. */
void redirect_new_objects(void);

/* Whether any object but the MPI defines one of the collectives. */
bool redirect_sees_tool(void);
