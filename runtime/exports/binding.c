#include "runtime/exports/binding.h"
#include "mpi/symbol.h"
#include "runtime/dispatch.h"
#include "runtime/environment.h"

#include <string.h>

const struct front *binding_front;

bool tutti_back_end_open(const struct front *front, struct error *error)
{
    if (strcmp(front->edition, interface_edition) != 0)
        return error_set(error, "it is from another version of Tutti; install it again");
    binding_front = front;
    mpi_symbol_use(front->find_symbol);
    if (!mpi_api_bind(error))
        return false;
    environment_read();
#define ENTRY(Name, ...) front->route(ENTRY_##Name, SPELLING_MPI, (entry_function *)dispatch_##Name);
    EACH_COLLECTIVE_ENTRY
#undef ENTRY
#define X(Name, count)                                                                                       \
    front->route(ENTRY_##Name, SPELLING_MPI, (entry_function *)entry_##Name);                                \
    front->route(ENTRY_##Name, SPELLING_PMPI, (entry_function *)entry_##Name);
    ENTRY_POINTS(X)
#undef X
    return true;
}
