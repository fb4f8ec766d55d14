/* The MPIs that Tutti was built for, one per ABI, as recorded in lib/tutti by packaging/mpi-record. */
#pragma once

#include "base/error.h"
#include "front/abi.h"

#include <limits.h>

struct installed_mpi {
    const struct abi *abi;
    char library[PATH_MAX];
    char launcher[PATH_MAX];        /* a command line */
    char launcher_folder[PATH_MAX]; /* where its program really was */
};

struct installation {
    char folder[PATH_MAX];
    struct installed_mpi mpis[ABI_COUNT]; /* the default is first */
    int count;
};

/* Finds the tree from this executable. */
bool installation_read(struct installation *installation, struct error *error);

/* Returns NULL if that ABI has no back end. */
const struct installed_mpi *installation_find(const struct installation *installation, const struct abi *abi);
