#include "engine/census.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Only a call with the same tag matches MPI_Comm_create_group. */
enum { CENSUS_TAG = 29781, TICKS_PER_SECOND = 4 };

struct watchdog {
    sem_t done;
    int rank;
    double patience_seconds;
};

/* It counts ticks, not time, so a job that a debugger or a scheduler has stopped gets its full patience. Low
 * ranks give up first, so that few print. */
static void *watch(void *argument)
{
    struct watchdog *watchdog = argument;
    const double ticks =
        watchdog->patience_seconds * TICKS_PER_SECOND + 32 - __builtin_clz((unsigned)watchdog->rank + 1);
    for (unsigned long tick = 0; (double)tick < ticks; tick++) {
        struct timespec until;
        timespec_get(&until, TIME_UTC);
        until.tv_nsec += 1000000000 / TICKS_PER_SECOND;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (sem_timedwait(&watchdog->done, &until) == 0)
            return NULL;
    }
    error_print("rank %d has waited %.0f s for the other ranks to start Tutti, so some have probably not "
                "loaded it. Preload libtutti.so on every rank or on none. If this job really starts that "
                "slowly, raise TUTTI_PATIENCE.",
                watchdog->rank, watchdog->patience_seconds);
    _exit(EXIT_FAILURE);
}

/* The program's signals must not go to this thread. */
static bool start_watching(pthread_t *thread, struct watchdog *watchdog)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, watch, watchdog) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* Running out of communicator ids must not reach the program's error handler, which by default ends the job.
 */
static MPI_Comm make_private(MPI_Comm communicator)
{
    MPI_Group group;
    MPI_Errhandler handler;
    MPI_Comm made;
    mpi.Comm_group(communicator, &group);
    mpi.Comm_get_errhandler(communicator, &handler);
    mpi.Comm_set_errhandler(communicator, mpi.ERRORS_RETURN);
    if (mpi.Comm_create_group(communicator, group, CENSUS_TAG, &made) == MPI_SUCCESS)
        mpi.Comm_set_errhandler(made, mpi.ERRORS_RETURN);
    else
        made = mpi.COMM_NULL;
    mpi.Comm_set_errhandler(communicator, handler);
    mpi.Errhandler_free(&handler);
    mpi.Group_free(&group);
    return made;
}

MPI_Comm census_take(MPI_Comm communicator, double patience_seconds)
{
    struct watchdog watchdog = {.patience_seconds = patience_seconds};
    pthread_t thread;
    mpi.Comm_rank(communicator, &watchdog.rank);
    sem_init(&watchdog.done, 0, 0);
    const bool watched = patience_seconds > 0 && start_watching(&thread, &watchdog);
    MPI_Comm made = make_private(communicator);
    /* An MPI may make a communicator without waiting for its ranks. */
    if (made != mpi.COMM_NULL)
        mpi.Barrier(made);
    sem_post(&watchdog.done);
    if (watched)
        pthread_join(thread, NULL);
    sem_destroy(&watchdog.done);
    return made;
}
