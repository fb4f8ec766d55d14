/* An area is a file in memory with no name, so only its owner's processes can open it (through /proc), and
 * nothing is left behind. Pinning is slow, so areas, those of other processes too, are kept for reuse. */
#include "gpu/pool.h"

#include "base/file.h"
#include "base/units.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALLEST_AREA_BYTES = 1 << 20, DEFAULT_CAP_BYTES = 256 << 20 };

struct entry {
    struct gpu_area area;
    struct entry *next;
    size_t bytes;
    int users;
    bool pooled, foreign;
    bool offered, refused; /* whether the driver was asked to pin it, and said no */
};

static struct {
    pthread_mutex_t lock;
    struct entry *entries; /* the most recently used first */
    size_t bytes, cap_bytes;
    char host[sizeof((struct gpu_area_name *)0)->host];
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .cap_bytes = DEFAULT_CAP_BYTES};

static void start(void)
{
    const char *cap = getenv("TUTTI_PINNED_MEMORY");
    struct error error;
    if (cap && *cap && !units_parse_bytes(cap, &pool.cap_bytes, &error))
        error_print("TUTTI_PINNED_MEMORY is ignored: %s", error.message);
    gethostname(pool.host, sizeof pool.host - 1);
}

static void lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    pthread_mutex_lock(&pool.lock);
}

static struct entry *map(int file, size_t bytes)
{
    int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    struct entry *entry = malloc(sizeof *entry);
    void *memory = entry ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, file, 0) : MAP_FAILED;
    if (memory == MAP_FAILED) {
        free(entry);
        return NULL;
    }
    *entry = (struct entry){.area.memory = memory, .bytes = bytes};
    return entry;
}

static void unmap(struct entry *entry)
{
    munmap(entry->area.memory, entry->bytes);
    if (entry->pooled && !entry->foreign)
        close(entry->area.name.file);
    free(entry);
}

/* The secret, kept past the end of the area, proves to another process that it has opened the right file. */
static struct entry *create(size_t bytes)
{
    struct gpu_area_name name = {.bytes = bytes, .process = getpid()};
    name.file =
        file_size_allowed(bytes + sizeof name.secret) ? memfd_create("tutti-staging", MFD_CLOEXEC) : -1;
    if (name.file < 0)
        return NULL;
    struct stat status;
    bool ready = getrandom(&name.secret, sizeof name.secret, 0) == sizeof name.secret &&
                 posix_fallocate(name.file, 0, (off_t)bytes) == 0 && fstat(name.file, &status) == 0 &&
                 pwrite(name.file, &name.secret, sizeof name.secret, (off_t)bytes) == sizeof name.secret;
    struct entry *entry = ready ? map(name.file, bytes) : NULL;
    if (!entry) {
        close(name.file);
        return NULL;
    }
    name.inode = status.st_ino;
    memcpy(name.host, pool.host, sizeof name.host);
    entry->area.name = name;
    return entry;
}

static struct entry *open_foreign(const struct gpu_area_name *name)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", name->process, name->file);
    /* Seen from another container, that process is a stranger, whose files must not be opened. */
    bool likely = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == name->inode;
    int file = likely ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return NULL;
    uint64_t secret;
    bool right =
        pread(file, &secret, sizeof secret, (off_t)name->bytes) == sizeof secret && secret == name->secret;
    struct entry *entry = right ? map(file, name->bytes) : NULL;
    close(file);
    if (entry) {
        entry->area.name = *name;
        entry->foreign = true;
    }
    return entry;
}

static struct entry *unlink_entry(struct entry **link)
{
    struct entry *entry = *link;
    *link = entry->next;
    pool.bytes -= entry->bytes;
    return entry;
}

/* Drops idle areas, the least recently used first, until `bytes` more fit under the cap. */
static bool make_room(struct gpu_queue *queue, size_t bytes)
{
    while (bytes <= pool.cap_bytes && pool.bytes > pool.cap_bytes - bytes) {
        struct entry **oldest = NULL;
        for (struct entry **link = &pool.entries; *link; link = &(*link)->next)
            if ((*link)->users == 0 && (queue || !(*link)->offered))
                oldest = link;
        if (!oldest || ((*oldest)->offered && !gpu_queue_unpin(queue, (*oldest)->area.memory)))
            return false;
        unmap(unlink_entry(oldest));
    }
    return bytes <= pool.cap_bytes;
}

static void lend(struct entry *entry, struct gpu_queue *queue)
{
    entry->next = pool.entries;
    pool.entries = entry;
    pool.bytes += entry->bytes;
    entry->pooled = true;
    entry->users++;
    if (queue && !entry->refused) {
        entry->offered = true;
        entry->refused = !gpu_queue_pin(queue, entry->area.memory, entry->bytes);
    }
}

/* Rounds up to 1, 1.5, 2, 3, 4, 6... times the smallest, so that areas are reused as sizes vary. */
static size_t size_class(size_t bytes)
{
    size_t power = SMALLEST_AREA_BYTES;
    while (power < bytes / 2 + bytes % 2)
        power *= 2;
    return bytes <= power ? power : bytes <= power + power / 2 ? power + power / 2 : 2 * power;
}

static struct entry *find_or_create(struct gpu_queue *queue, size_t bytes)
{
    for (struct entry **link = &pool.entries; *link; link = &(*link)->next)
        if (!(*link)->foreign && (*link)->users == 0 && (*link)->bytes == bytes)
            return unlink_entry(link);
    return make_room(queue, bytes) ? create(bytes) : NULL;
}

struct gpu_area *gpu_pool_acquire(struct gpu_queue *queue, size_t bytes)
{
    lock();
    struct entry *entry = bytes <= pool.cap_bytes ? find_or_create(queue, size_class(bytes)) : NULL;
    if (entry)
        lend(entry, queue);
    pthread_mutex_unlock(&pool.lock);
    return (struct gpu_area *)(entry ? entry : map(-1, bytes ? bytes : 1));
}

static struct entry *find_or_open(struct gpu_queue *queue, const struct gpu_area_name *name)
{
    if (name->bytes == 0 || strncmp(name->host, pool.host, sizeof pool.host) != 0)
        return NULL;
    for (struct entry **link = &pool.entries; *link; link = &(*link)->next)
        if ((*link)->area.name.secret == name->secret)
            return unlink_entry(link);
    return make_room(queue, name->bytes) ? open_foreign(name) : NULL;
}

struct gpu_area *gpu_pool_attach(struct gpu_queue *queue, const struct gpu_area_name *name)
{
    lock();
    struct entry *entry = find_or_open(queue, name);
    if (entry)
        lend(entry, queue);
    pthread_mutex_unlock(&pool.lock);
    return (struct gpu_area *)entry;
}

void gpu_pool_release(struct gpu_area *area)
{
    struct entry *entry = (struct entry *)area;
    if (!entry)
        return;
    lock();
    bool pooled = entry->pooled;
    entry->users--;
    pthread_mutex_unlock(&pool.lock);
    if (!pooled)
        unmap(entry);
}
