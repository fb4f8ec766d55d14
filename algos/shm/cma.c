#include "algos/shm/cma.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

enum { CLOSING_RADIX = 4 };

struct buffers {
    const char *input;
    char *output;
};

static bool transfer(__typeof__(process_vm_readv) *move, pid_t process, char *here, char *there, size_t bytes)
{
    const int saved_errno = errno;
    /* The kernel moves at most 2 GiB at a time. */
    for (ssize_t moved; bytes > 0; here += moved, there += moved, bytes -= (size_t)moved)
        if ((moved = move(process, &(struct iovec){here, bytes}, 1, &(struct iovec){there, bytes}, 1, 0)) <=
            0)
            break;
    errno = saved_errno;
    return bytes == 0;
}

bool cma_read_address(const struct shm *shm, int peer, const char *source, char *target, size_t bytes)
{
    return transfer(process_vm_readv, shm_head(shm, peer)->process, target, (char *)source, bytes);
}

static bool write_address(const struct shm *shm, int peer, char *target, const char *source, size_t bytes)
{
    return transfer(process_vm_writev, shm_head(shm, peer)->process, (char *)source, target, bytes);
}

bool cma_is_permitted(const struct shm *shm)
{
    for (int distance = 1; distance < shm->ranks; distance++) {
        const int peer = shm_ahead(shm, distance);
        const struct shm_head *head = shm_head(shm, peer);
        uint64_t secret;
        if (!cma_read_address(shm, peer, (char *)head->secret_address, (char *)&secret, sizeof secret) ||
            secret != head->secret ||
            !write_address(shm, peer, (char *)head->secret_address, (char *)&secret, sizeof secret))
            return false;
    }
    return true;
}

bool cma_begin(struct cma *cma, struct shm *shm, const struct call *call)
{
    if (!shm->single_copy)
        return false;
    cma->failed = false;
    round_open(&cma->round, shm, 1, 1, 0);
    struct shm_line *line = round_own_part(&cma->round, SHM_LINES, 0);
    memcpy(line->payload, &(struct buffers){call->input, call->output}, sizeof(struct buffers));
    round_publish(&cma->round, line);
    return true;
}

static struct buffers buffers_of(const struct cma *cma, int rank)
{
    struct buffers buffers;
    memcpy(&buffers, round_await(&cma->round, round_part(&cma->round, SHM_LINES, rank, 0)), sizeof buffers);
    return buffers;
}

bool cma_any_in_place(const struct cma *cma)
{
    for (int rank = 0; rank < cma->round.shm->ranks; rank++) {
        const struct buffers buffers = buffers_of(cma, rank);
        if (buffers.input == buffers.output)
            return true;
    }
    return false;
}

void cma_read(struct cma *cma, int peer, size_t offset, char *target, size_t bytes)
{
    if (bytes && !cma->failed)
        cma->failed =
            !cma_read_address(cma->round.shm, peer, buffers_of(cma, peer).input + offset, target, bytes);
}

void cma_write(struct cma *cma, int peer, size_t offset, const char *source, size_t bytes)
{
    if (bytes && !cma->failed)
        cma->failed =
            !write_address(cma->round.shm, peer, buffers_of(cma, peer).output + offset, source, bytes);
}

bool cma_conclude(struct shm *shm, bool failed)
{
    if (!shm_any(shm, CLOSING_RADIX, failed))
        return true;
    shm->single_copy = false;
    shm->single_copy_lost = true;
    return false;
}

bool cma_end(struct cma *cma)
{
    round_close(&cma->round);
    return cma_conclude(cma->round.shm, cma->failed);
}
