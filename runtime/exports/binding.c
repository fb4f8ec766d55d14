#include "runtime/exports/binding.h"
#include "gpu/module.h"
#include "gpu/setting.h"
#include "mpi/symbol.h"
#include "runtime/completion.h"
#include "runtime/dispatch.h"
#include "runtime/environment.h"

#include <string.h>

const struct front *binding_front;

static void route_both(enum entry entry, entry_function *target)
{
    binding_front->route(entry, SPELLING_MPI, target);
    binding_front->route(entry, SPELLING_PMPI, target);
}

bool tutti_back_end_open(const struct front *front, struct error *error)
{
    if (strcmp(front->edition, interface_edition) != 0)
        return error_set(error, "it is from another version of Tutti; install it again");
    binding_front = front;
    mpi_symbol_use(front->find_symbol);
    if (!mpi_api_bind(error))
        return false;
    environment_read();
    /* A container often sees its host's device, and has no driver. gpu/foreign.h covers an MPI that has one.
     */
    struct error absence;
    bool is_declared = false;
    if (!gpu_module_load(&absence) && gpu_setting("TUTTI_CUDA", &is_declared) && is_declared)
        error_print("TUTTI_CUDA is set, but GPU buffers cannot be served: %s", absence.message);
#define ENTRY(Name, ...) front->route(ENTRY_##Name, SPELLING_MPI, (entry_function *)dispatch_##Name);
    EACH_COLLECTIVE_ENTRY
#undef ENTRY
#define X(Name, count) route_both(ENTRY_##Name, (entry_function *)entry_##Name);
    ENTRY_POINTS(X)
#undef X
#define X(Name, count) route_both(ENTRY_##Name, (entry_function *)completion_##Name);
    COMPLETION_CALLS(X)
#undef X
    return true;
}
