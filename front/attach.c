#include "front/attach.h"

#include "base/ascii.h"
#include "base/loader.h"
#include "front/back_end.h"
#include "front/redirect.h"
#include "front/stubs.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const struct abi *abi;
static void *mpi_scope, *back_end;

/* Tutti is the bottom layer, so no tool sees the collectives that it makes. */
static void *find_symbol(const char *name)
{
    void *symbol = dlsym(mpi_scope, name);
    if (!symbol)
        loader_forget_error();
    enum entry entry;
    enum spelling spelling;
    if (stub_find(name, &entry, &spelling) &&
        (entry < COLLECTIVE_ENTRY_COUNT || symbol == (void *)stub_address(entry, spelling)))
        return redirection.native[entry][spelling];
    return symbol;
}

/* No handle of the MPI can be named here, so the launcher is asked who should speak for the job. */
static bool is_first_rank(void)
{
    static const char *const variables[] = {"PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK", "SLURM_PROCID"};
    for (size_t index = 0; index < sizeof variables / sizeof *variables; index++) {
        const char *rank = getenv(variables[index]);
        if (rank)
            return strcmp(rank, "0") == 0;
    }
    return true;
}

static bool wants_statistics(void)
{
    const char *value = getenv("TUTTI_STATS");
    return value && (ascii_is_name(value, "1") || ascii_is_name(value, "yes") ||
                     ascii_is_name(value, "true") || ascii_is_name(value, "on"));
}

/* Returns false for a fault. An MPI that has no back end is none. */
static bool open_back_end(struct error *error)
{
    static const struct front front = {interface_edition, redirection.native, find_symbol, redirect_sees_tool,
                                       stub_route};
    /* This also keeps the MPI loaded. */
    void *mpi = dlopen(redirection.path, RTLD_NOLOAD | RTLD_LAZY);
    if (!mpi || !(abi = abi_of_library(mpi)))
        return true;
    /* If the MPI is in the global scope, a program's own copies of its variables are the ones in use. */
    mpi_scope =
        dlsym(RTLD_DEFAULT, "PMPI_Get_version") == dlsym(mpi, "PMPI_Get_version") ? RTLD_DEFAULT : mpi;
    void *library;
    if (!back_end_load(abi, &library, error))
        return false;
    if (!library) {
        if (wants_statistics() && is_first_rank())
            error_print("this program uses %s, for which no back end is installed; 'make install' with that "
                        "MPI's MPICC adds one",
                        abi->title);
        return true;
    }
    __typeof__(tutti_back_end_open) *open = dlsym(library, "tutti_back_end_open");
    if (!(open ? open(&front, error) : error_set(error, "%s", dlerror())))
        return error_prefix(error, "the back end for %s", abi->title);
    back_end = library;
    return true;
}

static void attach_once(void)
{
    struct error error;
    if (!redirection.failure && !open_back_end(&error))
        error_print("%s. This process runs without Tutti.", error.message);
    loader_forget_error();
    for (enum entry entry = 0; entry < ENTRY_COUNT; entry++)
        for (enum spelling spelling = 0; spelling < SPELLING_COUNT; spelling++)
            if (!stub_is_routed(entry, spelling))
                stub_route(entry, spelling, redirection.native[entry][spelling]);
}

void attach(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (redirection.path)
        pthread_once(&once, attach_once);
}

void *attach_symbol(const char *name)
{
    return back_end ? dlsym(back_end, name) : NULL;
}

const struct abi *attach_abi(void)
{
    return abi;
}
