/* Preload this into MPICH test jobs that have more ranks than cores, or that run over TCP.
 * Build: cc -O2 -shared -fPIC crowded.c -o crowded.so */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>

/* MPICH over UCX spins while it waits, so with too few cores every message costs a scheduler time
 * slice. Give the core up whenever a poll finds nothing. */
unsigned ucp_worker_progress(void *worker)
{
    static unsigned (*progress)(void *);
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = progress(worker);
    if (!events)
        sched_yield();
    return events;
}

/* MPICH 4.0.2 over UCX's TCP transport hangs in MPI_Finalize about every other run, unless the
 * endpoint flush is skipped. Destroying the worker closes the endpoints anyway. */
void *ucp_disconnect_nb(void *endpoint)
{
    (void)endpoint;
    return NULL;
}
