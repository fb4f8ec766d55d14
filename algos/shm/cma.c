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

bool cma_is_permitted(const struct arena *arena)
{
    for (int distance = 1; distance < arena->ranks; distance++) {
        const struct arena_head *head = arena_head(arena, (arena->rank + distance) % arena->ranks);
        uint64_t secret;
        if (!transfer(process_vm_readv, head->process, (char *)&secret, (char *)head->secret_address,
                      sizeof secret) ||
            secret != head->secret ||
            !transfer(process_vm_writev, head->process, (char *)&secret, (char *)head->secret_address,
                      sizeof secret))
            return false;
    }
    return true;
}

bool cma_follow(struct shm *shm, const struct call *call)
{
    if (!(shm->signature.kind & SIGNATURE_FOLLOWS))
        return false;
    /* Whichever way the leader goes, it writes its first line; the round is opened for good later. */
    struct shm_round round;
    round_open(&round, shm, 1, 1);
    shm->position = round.start;
    return round_follow(&round, shm_leader(shm, call->root), 0);
}

bool cma_begin(struct cma *cma, struct shm *shm, const struct call *call)
{
    if (!shm->single_copy)
        return false;
    cma->marks = 0;
    round_open(&cma->round, shm, 1, 1);
    struct shm_line *line = cursor_line(round_own_part(&cma->round, 0), 0);
    memcpy(line->payload, &(struct buffers){call->input, call->output}, sizeof(struct buffers));
    round_publish(&cma->round, line);
    return true;
}

static struct buffers buffers_of(const struct cma *cma, int rank)
{
    struct buffers buffers;
    memcpy(&buffers, round_await_first(&cma->round, rank, 0), sizeof buffers);
    return buffers;
}

bool cma_any_is_unsuitable(const struct cma *cma)
{
    for (int rank = 0; rank < cma->round.shm->ranks; rank++) {
        const struct buffers buffers = buffers_of(cma, rank);
        if (buffers.input == buffers.output || view_is_virtual(buffers.input) ||
            view_is_virtual(buffers.output))
            return true;
    }
    return false;
}

static void move(struct cma *cma, __typeof__(process_vm_readv) *direction, int peer, char *here, char *there,
                 size_t bytes)
{
    if (view_is_virtual(here) || view_is_virtual(there))
        cma->marks |= CMA_UNSUITABLE;
    else if (!transfer(direction, shm_head(cma->round.shm, peer)->process, here, there, bytes))
        cma->marks |= CMA_FAILED;
}

void cma_read(struct cma *cma, int peer, size_t offset, char *target, size_t bytes)
{
    if (bytes && !cma->marks)
        move(cma, process_vm_readv, peer, target, (char *)buffers_of(cma, peer).input + offset, bytes);
}

void cma_write(struct cma *cma, int peer, size_t offset, const char *source, size_t bytes)
{
    if (bytes && !cma->marks)
        move(cma, process_vm_writev, peer, (char *)source, buffers_of(cma, peer).output + offset, bytes);
}

bool cma_conclude(struct shm *shm, unsigned char marks)
{
    marks = shm_any(shm, CLOSING_RADIX, marks);
    if (marks & CMA_FAILED) {
        shm->single_copy = false;
        shm->single_copy_lost = true;
    }
    return !marks;
}

bool cma_end(struct cma *cma)
{
    round_close(&cma->round);
    return cma_conclude(cma->round.shm, cma->marks);
}
