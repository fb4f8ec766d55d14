/* Preload this into MPICH test jobs that have more ranks than cores, or that run over TCP.
 * Build: cc -O2 -shared -fPIC crowded.c -o crowded.so */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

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

/* Takes effect when the launcher has this preload too. MPICH's gives each rank a session, Linux shares
 * processors out by session, and so a rank that yields gets its core straight back. A process group serves
 * the launcher as well. */
pid_t setsid(void)
{
    if (strcmp(program_invocation_short_name, "hydra_pmi_proxy") == 0)
        return setpgid(0, 0) == 0 ? getpid() : -1;
    return ((pid_t(*)(void))dlsym(RTLD_NEXT, "setsid"))();
}
