#include "mpi_config/native/trace.h"

#include "base/clock.h"
#include "job/ranks.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

enum { FRAME_CAPACITY = 96, ROOT = 0 };

/* A call that has computed for SETTLED is past its decisions. Unlike the clock on the wall, that holds on a
 * busy machine too. The other ranks come later and later until it has had that time. */
enum {
    SETTLED_NANOSECONDS = 100000,
    LOOK_NANOSECONDS = 200000,
    FIRST_DELAY_NANOSECONDS = 400000,
    LAST_DELAY_NANOSECONDS = 999999999,
};

static void *frames[FRAME_CAPACITY];
static volatile sig_atomic_t frame_count, watching;
static volatile int64_t entered_nanoseconds;

static void look(int signal_number)
{
    (void)signal_number;
    if (watching && !frame_count && clock_thread_nanoseconds() - entered_nanoseconds >= SETTLED_NANOSECONDS)
        frame_count = backtrace(frames, FRAME_CAPACITY);
}

static void run_watched(MPI_Comm communicator, const struct traced_call *call)
{
    /* The handler stays, since a signal may still be on its way when the timer is deleted. */
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = look, .sa_flags = SA_RESTART}, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN};
    event._sigev_un._tid = gettid();
    const struct itimerspec period = {{0, LOOK_NANOSECONDS}, {0, LOOK_NANOSECONDS}};
    timer_t timer;
    const bool timed = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
    if (timed)
        timer_settime(timer, 0, &period, NULL);
    entered_nanoseconds = clock_thread_nanoseconds();
    watching = true;
    workload_call(call->workload, communicator, ROOT);
    watching = false;
    if (timed)
        timer_delete(timer);
}

static uintptr_t object_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? (uintptr_t)info.dli_fbase : 0;
}

static uintptr_t library_start(void)
{
    return object_of((const void *)PMPI_Barrier);
}

static void keep_library_frames(struct trace *trace)
{
    const uintptr_t start = library_start();
    for (int index = frame_count - 1; index >= 0 && trace->count < TRACE_CAPACITY; index--)
        if (object_of(frames[index]) == start)
            trace->functions[trace->count++] =
                (uintptr_t)_Unwind_FindEnclosingFunction(frames[index]) - start;
}

void trace_take(MPI_Comm ranks, MPI_Comm communicator, const struct traced_call *call, struct trace *trace)
{
    /* The watched rank must be one that cannot finish alone. */
    const int watched = collective_traits[call->collective].input_at_root_only ? ROOT + 1 : ROOT;
    /* First uses load code, which must happen neither inside the handler nor ahead of the decisions. */
    backtrace(frames, 1);
    workload_call(call->workload, communicator, ROOT);

    *trace = (struct trace){0};
    for (long delay = FIRST_DELAY_NANOSECONDS; !trace->count && delay <= LAST_DELAY_NANOSECONDS; delay *= 2) {
        PMPI_Barrier(ranks);
        if (ranks_own(ranks) == watched) {
            frame_count = 0;
            run_watched(communicator, call);
            keep_library_frames(trace);
        } else {
            nanosleep(&(struct timespec){.tv_nsec = delay}, NULL);
            workload_call(call->workload, communicator, ROOT);
        }
        PMPI_Bcast(trace, sizeof *trace, MPI_BYTE, watched, ranks);
    }
}

const char *trace_name(uintptr_t function)
{
    const void *address = (const void *)(library_start() + function);
    Dl_info info;
    return dladdr(address, &info) && info.dli_saddr == address ? info.dli_sname : "";
}

size_t trace_common_depth(const struct trace *a, const struct trace *b)
{
    size_t depth = 0;
    while (depth < a->count && depth < b->count && a->functions[depth] == b->functions[depth])
        depth++;
    return depth;
}
