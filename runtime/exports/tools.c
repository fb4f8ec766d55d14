#include "runtime/exports/tools.h"

#include "runtime/communicator.h"
#include "runtime/conditions.h"
#include "runtime/dispatch.h"
#include "runtime/exports/binding.h"

/* With sessions, one process may share some communicators with a tool's rank and others with none. */
static bool is_served(MPI_Comm handle)
{
    const struct communicator *state = communicator_find(handle);
    return !state || state->context->has_tool;
}

#define BELOW_TOOL(Name, AS_KIND, groups)                                                                    \
    static int below_tool_##Name(SIGNATURE(AS_KIND, groups) MPI_Comm handle)                                 \
    {                                                                                                        \
        return (is_served(handle) ? dispatch_##Name : mpi.Name)(SIGNATURE(AS_NAME, groups) handle);          \
    }
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    BELOW_TOOL(Name, AS_PARAMETER, groups)                                                                   \
    IF_HAS_DATA(sizing, BELOW_TOOL(Name##_c, AS_LARGE_PARAMETER, groups))
COLLECTIVES(X)
#undef X

void tools_before_set_up(void)
{
    if (binding_front->sees_tool())
        conditions_tool_is_here = true;
}

void tools_after_set_up(void)
{
    if (!conditions_tool_was_met)
        return;
#define ENTRY(Name, ...)                                                                                     \
    binding_front->route(ENTRY_##Name, SPELLING_PMPI, (entry_function *)below_tool_##Name);
    EACH_COLLECTIVE_ENTRY
#undef ENTRY
}
