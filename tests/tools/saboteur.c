/* A preload that breaks the single-copy algorithms inside `tutti tune` and `tutti verify`, on the last rank
 * of two. SABOTAGE is wrong, slow, hang or crash. The MPI's own reads, and the short ones of set-up, are left
 * alone. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LEAST_BYTES = 1024, SLOW_MICROSECONDS = 40000 };

static bool is_victim(const void *caller, size_t bytes)
{
    Dl_info place;
    const char *rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
    return bytes >= LEAST_BYTES && rank && strcmp(rank, "1") == 0 && dladdr(caller, &place) &&
           strstr(place.dli_fname, "/tutti/worker-");
}

ssize_t process_vm_readv(pid_t process, const struct iovec *local, unsigned long local_count,
                         const struct iovec *remote, unsigned long remote_count, unsigned long flags)
{
    const char *sabotage = getenv("SABOTAGE");
    if (sabotage && is_victim(__builtin_return_address(0), local->iov_len)) {
        if (strcmp(sabotage, "wrong") == 0)
            return (ssize_t)local->iov_len;
        if (strcmp(sabotage, "crash") == 0)
            raise(SIGSEGV);
        do
            usleep(SLOW_MICROSECONDS);
        while (strcmp(sabotage, "hang") == 0);
    }
    return syscall(SYS_process_vm_readv, process, local, local_count, remote, remote_count, flags);
}
