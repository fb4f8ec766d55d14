/* The families of MPI whose handles differ. Each has its own back end. */
#pragma once

enum { ABI_COUNT = 3, ABI_LIST_CAPACITY = 6 };

struct abi {
    const char *name; /* as in the files of lib/tutti, and in TUTTI_MPI */
    const char *title;
    const char *marker; /* a symbol that its libraries define */
    int error_other;    /* MPI_ERR_OTHER */
    const char *libraries[ABI_LIST_CAPACITY], *launchers[ABI_LIST_CAPACITY]; /* patterns, up to a NULL */
};

extern __attribute__((visibility("hidden"))) const struct abi abis[ABI_COUNT];

/* `library` is a handle from dlopen. Returns NULL if it is no MPI of a known family. */
const struct abi *abi_of_library(void *library);

/* Returns NULL if there is none of that name. */
const struct abi *abi_named(const char *name);
