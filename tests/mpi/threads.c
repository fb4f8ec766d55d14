/* Threads that make collectives at once, each on its own communicator, from the process's very first call.
 *
 * usage: threads [ROUNDS] */
#include "tests/support/trial.h"

#include <pthread.h>
#include <semaphore.h>

enum { THREAD_COUNT = 3 };

struct worker {
    pthread_t thread;
    MPI_Comm communicator;
    long rounds;
    sem_t may_start, *next;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    sem_wait(&worker->may_start);
    for (long round = 0; round < worker->rounds; round++)
        trial_exercise(worker->communicator, round % 2 ? 5000 : 6);
    if (worker->next)
        sem_post(worker->next);
    return NULL;
}

/* With `in_reverse`, this rank's threads run one after another, last first. The other ranks' threads
 * meanwhile wait inside their calls, so a lock held across a call would stop the job. */
static void run_workers(struct worker *workers, long rounds, bool in_reverse)
{
    for (int i = 0; i < THREAD_COUNT; i++) {
        workers[i].rounds = rounds;
        workers[i].next = in_reverse && i > 0 ? &workers[i - 1].may_start : NULL;
        sem_init(&workers[i].may_start, 0, !in_reverse || i == THREAD_COUNT - 1);
    }
    for (int i = 0; i < THREAD_COUNT; i++)
        job_require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0,
                    "cannot start a thread");
    for (int i = 0; i < THREAD_COUNT; i++)
        pthread_join(workers[i].thread, NULL);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    job_require(provided == MPI_THREAD_MULTIPLE, "this MPI lacks MPI_THREAD_MULTIPLE");
    struct worker workers[THREAD_COUNT];
    for (int staggered = 0; staggered < 2; staggered++) {
        for (int i = 0; i < THREAD_COUNT; i++)
            MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].communicator);
        const bool in_reverse = staggered && job_rank(MPI_COMM_WORLD) == 0;
        run_workers(workers, 1, in_reverse);
        run_workers(workers, job_argument(argc, argv, 1, 2), in_reverse);
        for (int i = 0; i < THREAD_COUNT; i++)
            MPI_Comm_free(&workers[i].communicator);
    }
    return MPI_Finalize();
}
