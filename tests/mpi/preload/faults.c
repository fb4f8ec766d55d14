/* A test preload that fails or counts the C library calls made by Tutti's back end, and leaves all others
 * alone.
 *
 *   FAULT=mmap          the function to watch; "populate" is madvise, "allocation" is malloc and its
 * relatives, "single_copy" both process_vm_* calls, "yield" sched_yield, and "lock" the blocking pthread
 * locks FAULT_FIRST=3       the first call to fail, counting from 1; without it none does FAULT_LAST=3 the
 * last; without it they fail for good
 *
 * Prints "faults: CALLS calls, FAILURES failed" at exit. A program may call faults_restart instead. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

static const char *watched;
static long first = LONG_MAX, last = LONG_MAX;
static atomic_long calls, failures;
static _Atomic uintptr_t runtime_start, runtime_end;

static int find_runtime(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size, (void)data;
    for (int i = 0; i < object->dlpi_phnum && strstr(object->dlpi_name, "/libtutti-"); i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            runtime_start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            runtime_end = runtime_start + object->dlpi_phdr[i].p_memsz;
        }
    return 0;
}

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : LONG_MAX;
}

__attribute__((constructor)) static void start(void)
{
    watched = getenv("FAULT");
    first = number_in("FAULT_FIRST");
    last = number_in("FAULT_LAST");
}

__attribute__((destructor)) static void report(void)
{
    if (watched)
        fprintf(stderr, "faults: %ld calls, %ld failed\n", calls, failures);
}

/* Counts from zero again, to fail only call `number`. Returns how many had failed since the last restart. */
long faults_restart(long number);
long faults_restart(long number)
{
    first = last = number;
    calls = 0;
    return atomic_exchange(&failures, 0);
}

static bool strikes(const char *name, const void *caller, int error)
{
    if (!watched || strcmp(name, watched) != 0)
        return false;
    if (!runtime_end)
        dl_iterate_phdr(find_runtime, NULL);
    if ((uintptr_t)caller < runtime_start || (uintptr_t)caller >= runtime_end)
        return false;
    const long number = ++calls;
    if (number < first || number > last)
        return false;
    failures++;
    errno = error;
    return true;
}

#define WRAP(name, type, function, parameters, arguments, error, failure)                                    \
    type function parameters                                                                                 \
    {                                                                                                        \
        static __typeof__(&function) _Atomic next;                                                           \
        if (!next)                                                                                           \
            next = dlsym(RTLD_NEXT, #function);                                                              \
        return strikes(name, __builtin_return_address(0), error) ? failure : next arguments;                 \
    }

// clang-format off
#define SINGLE_COPY(function) \
    WRAP("single_copy", ssize_t, function, \
         (pid_t pid, const struct iovec *a, unsigned long b, const struct iovec *c, unsigned long d, unsigned long e), \
         (pid, a, b, c, d, e), EPERM, -1)
#define LOCK(function, type) WRAP("lock", int, function, (type *lock), (lock), EINVAL, EINVAL)

WRAP("allocation", void *, malloc, (size_t a), (a), ENOMEM, NULL)
WRAP("allocation", void *, calloc, (size_t a, size_t b), (a, b), ENOMEM, NULL)
WRAP("allocation", void *, realloc, (void *a, size_t b), (a, b), ENOMEM, NULL)
WRAP("allocation", void *, reallocarray, (void *a, size_t b, size_t c), (a, b, c), ENOMEM, NULL)
WRAP("allocation", void *, aligned_alloc, (size_t a, size_t b), (a, b), ENOMEM, NULL)
WRAP("allocation", int, posix_memalign, (void **a, size_t b, size_t c), (a, b, c), ENOMEM, ENOMEM)
WRAP("allocation", char *, strdup, (const char *a), (a), ENOMEM, NULL)
WRAP("memfd_create", int, memfd_create, (const char *a, unsigned b), (a, b), EMFILE, -1)
WRAP("populate", int, madvise, (void *a, size_t b, int c), (a, b, c), ENOMEM, -1)
WRAP("mmap", void *, mmap, (void *a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f), ENOMEM, MAP_FAILED)
WRAP("yield", int, sched_yield, (void), (), 0, 0)
SINGLE_COPY(process_vm_readv)
SINGLE_COPY(process_vm_writev)
LOCK(pthread_mutex_lock, pthread_mutex_t)
LOCK(pthread_spin_lock, pthread_spinlock_t)
LOCK(pthread_rwlock_rdlock, pthread_rwlock_t)
LOCK(pthread_rwlock_wrlock, pthread_rwlock_t)
// clang-format on
