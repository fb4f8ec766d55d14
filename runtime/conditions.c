#include "runtime/conditions.h"

#include "gpu/awareness.h"
#include "gpu/foreign.h"
#include "mpi/symbol.h"
#include "runtime/environment.h"

enum { TOOL = 1, FAULT_TOLERANCE = 2, FOREIGN_MEMORY = 4 };

atomic_bool conditions_tool_is_here, conditions_tool_was_met;

/* Only the MPI hears of a dead rank, or of a revoked communicator. */
static bool survives_failures(void)
{
    const bool *in_open_mpi = mpi_symbol("ompi_ftmpi_enabled");
    return environment.tolerates_failures || (in_open_mpi && *in_open_mpi);
}

struct conditions conditions_agree(MPI_Comm communicator)
{
    int rank,
        found = (conditions_tool_is_here ? TOOL : 0) | (survives_failures() ? FAULT_TOLERANCE : 0) |
                (!environment.host_buffers_only && gpu_foreign_memory_is_possible() ? FOREIGN_MEMORY : 0);
    mpi.Allreduce(MPI_IN_PLACE, &found, 1, mpi.INT, mpi.BOR, communicator);
    if (found & TOOL)
        conditions_tool_was_met = true;
    const enum fallback obstacle = found & FAULT_TOLERANCE  ? FALLBACK_FAULT_TOLERANCE
                                   : found & FOREIGN_MEMORY ? FALLBACK_FOREIGN_MEMORY
                                                            : FALLBACK_NONE;
    mpi.Comm_rank(communicator, &rank);
    if (obstacle != FALLBACK_NONE && environment.reproducible && rank == 0)
        error_print("TUTTI_REPRODUCIBLE has no effect: %s, so the job runs on the MPI's own collectives",
                    obstacle == FALLBACK_FAULT_TOLERANCE
                        ? "the MPI's fault tolerance is on"
                        : "a rank may use GPU memory that Tutti cannot reach");
    return (struct conditions){found & TOOL, obstacle};
}

struct gpus conditions_agree_on_gpus(MPI_Comm communicator, bool has_gpu)
{
    enum { WITH = 1, WITHOUT = 2, UNAWARE = 4 };
    int found = !has_gpu ? WITHOUT : gpu_mpi_is_aware() ? WITH : WITH | UNAWARE;
    mpi.Allreduce(MPI_IN_PLACE, &found, 1, mpi.INT, mpi.BOR, communicator);
    return (struct gpus){found & WITH, !(found & WITHOUT), found & WITH && !(found & UNAWARE)};
}
