/* Decides which MPI a command works with, and loads it. */
#pragma once

#include "cli/start/installed.h"

struct selection {
    const struct abi *abi;
    const char *launcher;
};

/* TUTTI_MPI decides first; then the launcher that started this process; then the one that --launcher or
 * MPIEXEC names; then the default. Leaves the library in the global scope. */
bool selection_load(const struct installation *installation, char *const *arguments,
                    struct selection *selection, struct error *error);
