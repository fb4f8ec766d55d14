#include "profiler/arrivals.h"

#include "mpi/handles.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH_CALLS = 1024 };

/* Reduced with MPI_MAX. Without a shared clock, `latest` is the shortest time in the call, negated. */
struct note {
    double latest, root;
};

struct batch {
    struct batch *next;
    MPI_Request request;
    int count;
    struct arrival calls[BATCH_CALLS];
    struct note notes[BATCH_CALLS];
};

static __typeof__(PMPI_Iallreduce) *start_reduction;
static MPI_Datatype note_type;

bool arrivals_bind(struct error *error)
{
    note_type = MPI_DOUBLE;
    return (start_reduction = mpi_symbol("PMPI_Iallreduce")) ||
           error_set(error, "this MPI has no MPI_Iallreduce");
}

struct arrival *arrivals_add(struct arrivals *arrivals)
{
    if (!arrivals->filling) {
        arrivals->filling = profiler_require(malloc(sizeof *arrivals->filling));
        arrivals->filling->count = 0;
    }
    struct arrival *call = &arrivals->filling->calls[arrivals->filling->count++];
    *call = (struct arrival){0};
    return call;
}

void arrivals_send_rest(struct arrivals *arrivals)
{
    struct batch *batch = arrivals->filling;
    if (!batch)
        return;
    for (int index = 0; index < batch->count; index++) {
        const struct arrival *call = &batch->calls[index];
        batch->notes[index] = (struct note){arrivals->shares_clock ? call->start_seconds
                                            : call->cell           ? -call->busy_seconds
                                                                   : -INFINITY,
                                            call->is_root ? call->start_seconds : 0};
    }
    if (start_reduction(MPI_IN_PLACE, batch->notes, 2 * batch->count, note_type, mpi.MAX, arrivals->handle,
                        &batch->request) != MPI_SUCCESS)
        batch->request = mpi.REQUEST_NULL;
    batch->next = arrivals->sent;
    arrivals->sent = batch;
    arrivals->filling = NULL;
}

void arrivals_send_if_full(struct arrivals *arrivals)
{
    if (arrivals->filling->count < BATCH_CALLS)
        return;
    arrivals_collect(arrivals);
    arrivals_send_rest(arrivals);
}

/* A rank that left before the last one came can have waited only for the root. */
static double waiting_seconds(const struct arrival *call, struct note note, bool shares_clock)
{
    const double ready_seconds = note.latest <= call->end_seconds ? note.latest
                                 : note.root <= call->end_seconds ? note.root
                                                                  : 0;
    const double work_seconds = shares_clock ? call->end_seconds - ready_seconds : -note.latest;
    return fmax(0, call->busy_seconds - work_seconds);
}

/* Returns false while one of its calls is unfinished. */
static bool settle(const struct batch *batch, bool shares_clock)
{
    for (int index = 0; index < batch->count; index++)
        if (!batch->calls[index].cell)
            return false;
    for (int index = 0; index < batch->count; index++) {
        const struct arrival *call = &batch->calls[index];
        call->cell->compared_seconds += call->busy_seconds;
        call->cell->waiting_seconds += waiting_seconds(call, batch->notes[index], shares_clock);
    }
    return true;
}

bool arrivals_collect(struct arrivals *arrivals)
{
    bool is_idle = true;
    for (struct batch **link = &arrivals->sent, *batch; (batch = *link);) {
        int has_come = true;
        mpi.Test(&batch->request, &has_come, MPI_STATUS_IGNORE);
        is_idle &= has_come != 0;
        if (has_come && settle(batch, arrivals->shares_clock)) {
            *link = batch->next;
            free(batch);
        } else {
            link = &batch->next;
        }
    }
    return is_idle;
}
