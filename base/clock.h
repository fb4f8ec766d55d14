/* The clocks that measurements read. They work before MPI_Init, on any thread and in signal handlers. */
#pragma once

#include <stdint.h>
#include <time.h>

/* Monotonic time since an arbitrary moment. Readings from different hosts cannot be compared. */
static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The processor time that the calling thread has used. */
static inline int64_t clock_thread_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}
