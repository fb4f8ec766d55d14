/* Recognises an MPI's launcher, and finds the library that was installed with it. */
#pragma once

#include "front/abi.h"

#include <limits.h>
#include <stdbool.h>

struct known_launcher {
    const struct abi *abi;
    char folder[PATH_MAX]; /* where its program really is */
};

/* Returns false unless an MPI's launcher, or its daemon, is among this process's ancestors. */
bool launchers_find_ancestor(struct known_launcher *launcher);

/* Returns false unless the command line starts with an MPI's launcher. */
bool launchers_recognise(const char *command, struct known_launcher *launcher);

/* Returns false unless the launcher's prefix holds a library of that ABI. */
bool launchers_find_library(const char *folder, const struct abi *abi, char library[PATH_MAX]);
