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

#define FORM(Name, upper, form, width, groups)                                                               \
    static int below_tool_##Name(PARAMETERS(form, width, groups))                                            \
    {                                                                                                        \
        return (is_served(communicator) ? dispatch_##Name : mpi.Name)(NAMES(form, groups));                  \
    }
COLLECTIVES(FORMS_OF)
#undef FORM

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
