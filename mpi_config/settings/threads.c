/* Every worker, process or thread, does the same for a fixed time: first windows of small messages with one
 * partner, then small allreduces. Whether time is up travels in the data, so all stop at the same call. */
#include "mpi_config/settings/measure.h"

#include "base/clock.h"
#include "job/ranks.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW = 32, THREAD_LIMIT = 8 };
static const double WARM_UP_SECONDS = 0.01, MEASURED_SECONDS = 0.1;

/* MPI lets only one thread at a time run a collective on a communicator. */
struct turns {
    pthread_mutex_t lock;
    bool over;
};

struct worker {
    MPI_Comm communicator;
    int tag;
    const cpu_set_t *processors; /* NULL to stay where it is */
    struct turns *turns;         /* NULL if the communicator is its own */
    double deadline;
    double completed;
};

static void move_to_processors(const struct worker *worker)
{
    if (worker->processors)
        sched_setaffinity(0, sizeof *worker->processors, worker->processors);
}

static void *exchange_messages(void *context)
{
    struct worker *worker = context;
    move_to_processors(worker);
    const MPI_Comm communicator = worker->communicator;
    const int rank = ranks_own(communicator),
              partner = settings_measure_partner(rank, ranks_count(communicator));
    long sent = 0;
    for (int64_t over = partner == rank, theirs[WINDOW] = {0}; !over && !theirs[0]; sent += WINDOW) {
        MPI_Request requests[2 * WINDOW];
        MPI_Status statuses[2 * WINDOW];
        over = clock_seconds() > worker->deadline;
        for (int index = 0; index < WINDOW; index++)
            MPI_Irecv(&theirs[index], 1, MPI_INT64_T, partner, worker->tag, communicator, &requests[index]);
        for (int index = 0; index < WINDOW; index++)
            MPI_Isend(&over, 1, MPI_INT64_T, partner, worker->tag, communicator, &requests[WINDOW + index]);
        MPI_Waitall(2 * WINDOW, requests, statuses);
    }
    worker->completed = (double)sent;
    return NULL;
}

static void *run_collectives(void *context)
{
    struct worker *worker = context;
    move_to_processors(worker);
    long calls = 0;
    for (int64_t over = 0; !over;) {
        if (worker->turns) {
            pthread_mutex_lock(&worker->turns->lock);
            over = worker->turns->over;
        }
        if (!over) {
            const int64_t late = clock_seconds() > worker->deadline;
            MPI_Allreduce(&late, &over, 1, MPI_INT64_T, MPI_MAX, worker->communicator);
            calls++;
        }
        if (worker->turns) {
            worker->turns->over = over;
            pthread_mutex_unlock(&worker->turns->lock);
        }
    }
    worker->completed = (double)calls;
    return NULL;
}

/* The operations per second of all workers on all ranks. The first worker is the calling thread. */
static double rate_over(double seconds, void *(*work)(void *), struct worker *workers, int count,
                        MPI_Comm ranks)
{
    pthread_t threads[THREAD_LIMIT];
    if (workers[0].turns)
        workers[0].turns->over = false;
    MPI_Barrier(ranks);
    const double start = clock_seconds();
    for (int index = 0; index < count; index++) {
        workers[index].deadline = start + seconds;
        const int failure = index > 0 ? pthread_create(&threads[index], NULL, work, &workers[index]) : 0;
        if (failure) {
            error_print("cannot start a thread: %s", strerror(failure));
            MPI_Abort(ranks, EXIT_FAILURE);
        }
    }
    work(&workers[0]);
    double completed = workers[0].completed;
    for (int index = 1; index < count; index++) {
        pthread_join(threads[index], NULL);
        completed += workers[index].completed;
    }
    double rate = completed / (clock_seconds() - start);
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_SUM, ranks);
    return rate;
}

static double warm_rate(void *(*work)(void *), struct worker *workers, int count, MPI_Comm ranks)
{
    rate_over(WARM_UP_SECONDS, work, workers, count, ranks);
    return rate_over(MEASURED_SECONDS, work, workers, count, ranks);
}

void settings_measure_processes(MPI_Comm world, double *figures)
{
    struct worker worker = {.communicator = world};
    figures[FIGURE_PROCESS_MESSAGES] = warm_rate(exchange_messages, &worker, 1, world);
    figures[FIGURE_PROCESS_COLLECTIVES] = warm_rate(run_collectives, &worker, 1, world);
}

static void measure_threads(MPI_Comm leaders, int threads, const cpu_set_t *processors, double *figures)
{
    struct turns turns = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct worker workers[THREAD_LIMIT] = {0};
    for (int index = 0; index < threads; index++)
        workers[index] =
            (struct worker){leaders, index, processors ? &processors[index] : NULL, &turns, 0, 0};
    figures[FIGURE_SHARED_MESSAGES] = warm_rate(exchange_messages, workers, threads, leaders);
    figures[FIGURE_SHARED_COLLECTIVES] = warm_rate(run_collectives, workers, threads, leaders);

    for (int index = 0; index < threads; index++) {
        MPI_Comm_dup(leaders, &workers[index].communicator);
        workers[index].turns = NULL;
    }
    figures[FIGURE_SEPARATE_MESSAGES] = warm_rate(exchange_messages, workers, threads, leaders);
    figures[FIGURE_SEPARATE_COLLECTIVES] = warm_rate(run_collectives, workers, threads, leaders);
    for (int index = 0; index < threads; index++)
        MPI_Comm_free(&workers[index].communicator);
    figures[FIGURE_THREADED_RANKS] = ranks_count(leaders);
    figures[FIGURE_THREADS] = threads;
}

/* As many neighbours as can become one process, while two processes remain to talk to each other. */
static int ranks_per_process(MPI_Comm world, MPI_Comm node)
{
    int count = ranks_count(node) < ranks_count(world) / 2 ? ranks_count(node) : ranks_count(world) / 2;
    count = count < THREAD_LIMIT ? count : THREAD_LIMIT;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_MIN, world);
    return count;
}

void settings_measure_threads(MPI_Comm world, double *figures)
{
    int level;
    MPI_Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE)
        return;
    MPI_Comm node, leaders;
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    const int group = ranks_per_process(world, node), place = ranks_own(node);
    const bool leads = place % group == 0 && place + group <= ranks_count(node);
    MPI_Comm_split(world, leads ? 0 : MPI_UNDEFINED, 0, &leaders);

    cpu_set_t own, *processors = ranks_allocate((size_t)ranks_count(node), sizeof *processors);
    CPU_ZERO(&own);
    sched_getaffinity(0, sizeof own, &own);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, processors, sizeof own, MPI_BYTE, node);
    if (leads) {
        /* Without a neighbour's core to borrow, two threads make do with the rank's own. */
        measure_threads(leaders, group > 1 ? group : 2, group > 1 ? &processors[place] : NULL, figures);
        figures[FIGURE_OVERSUBSCRIBED] = group == 1 && CPU_COUNT(&own) < 2 * ranks_count(node);
        MPI_Comm_free(&leaders);
    }
    ranks_sleep_barrier(world);
    free(processors);
    MPI_Comm_free(&node);
}
