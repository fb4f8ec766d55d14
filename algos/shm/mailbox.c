#include "algos/shm/mailbox.h"

#include "base/budget.h"
#include "base/extremes.h"

#include <stdlib.h>

enum { NUMBER_COUNT = 1 << ARENA_NUMBER_BITS, NO_NUMBER = NUMBER_COUNT + 1 };

/* These two count from one. */
static unsigned take_number(const struct shm *channel)
{
    _Atomic uint64_t *words = arena_head(channel->arena, 0)->numbers;
    for (unsigned index = 0; index < NUMBER_COUNT / 64; index++)
        for (uint64_t word = words[index]; ~word;)
            if (atomic_compare_exchange_weak(&words[index], &word, word | (word + 1)))
                return 64 * index + (unsigned)__builtin_ctzll(~word) + 1;
    return NO_NUMBER;
}

static void return_number(const struct shm *channel, unsigned number)
{
    if (number && number != NO_NUMBER)
        arena_head(channel->arena, 0)->numbers[(number - 1) / 64] &= ~(UINT64_C(1) << (number - 1) % 64);
}

/* Whichever member comes first settles it. */
static int settle_number(const struct shm *channel)
{
    unsigned settled = channel->homes->number;
    if (!settled) {
        const unsigned taken = take_number(channel);
        if (atomic_compare_exchange_strong(&channel->homes->number, &settled, taken))
            settled = taken;
        else
            return_number(channel, taken);
    }
    return settled == NO_NUMBER ? -1 : (int)settled - 1;
}

struct mailbox *mailbox_of(struct shm *channel)
{
    if (channel->mailbox)
        return channel->mailbox;
    struct mailbox *mailbox = calloc(1, sizeof *mailbox + (size_t)channel->ranks * sizeof *mailbox->finished);
    if (mailbox) {
        mailbox->channel = channel;
        mailbox->references = 1;
        mailbox->number = settle_number(channel);
    }
    return channel->mailbox = mailbox;
}

/* A free set of slots is linked through a record, which nobody reads until its slot is published. */
static void **free_link(struct mailbox_slot *slots)
{
    return (void **)slots->record;
}

static struct mailbox_slot *allocate_slots(struct arena *arena)
{
    const size_t bytes = MAILBOX_SLOTS * sizeof(struct mailbox_slot);
    pthread_mutex_lock(&arena->lock);
    struct mailbox_slot *slots = arena->free_slots;
    if (slots) {
        arena->free_slots = *free_link(slots);
    } else if (arena->slots_used_bytes + bytes <= arena->plan.slots_bytes &&
               budget_take(bytes, arena->plan.cap_bytes)) {
        slots = (struct mailbox_slot *)(arena_segment(arena, arena->rank) + arena->plan.slots_start +
                                        arena->slots_used_bytes);
        arena->slots_used_bytes += bytes;
        arena->charged_bytes += bytes;
    }
    pthread_mutex_unlock(&arena->lock);
    return slots;
}

struct mailbox_slot *mailbox_take_slot(struct mailbox *mailbox, uint64_t serial, struct peers readers)
{
    const struct shm *channel = mailbox->channel;
    if (!mailbox->slots) {
        if (!(mailbox->slots = allocate_slots(channel->arena)))
            return NULL;
        atomic_store_explicit(&channel->addresses[channel->rank].slots,
                              (uint64_t)((char *)mailbox->slots - channel->segments), memory_order_release);
    }
    struct mailbox_use *use = &mailbox->uses[serial % MAILBOX_SLOTS];
    if (!mailbox_is_read(mailbox, use->serial, use->readers))
        return NULL;
    *use = (struct mailbox_use){serial, readers};
    return &mailbox->slots[serial % MAILBOX_SLOTS];
}

void mailbox_claim_next_slot(struct mailbox *mailbox, uint64_t serial, size_t bytes)
{
    const struct mailbox_use *use = &mailbox->uses[(serial + 1) % MAILBOX_SLOTS];
    char *slot = (char *)&mailbox->slots[(serial + 1) % MAILBOX_SLOTS];
    const size_t end = offsetof(struct mailbox_slot, record) + bytes;
    if (end > SHM_LINE_BYTES && mailbox_is_read(mailbox, use->serial, use->readers))
        for (size_t offset = SHM_LINE_BYTES; offset < end; offset += SHM_LINE_BYTES)
            slot[offset] = 0;
}

/* Two threads may store what they saw in either order, since an older value is still true. */
bool mailbox_is_read(struct mailbox *mailbox, uint64_t serial, struct peers readers)
{
    const struct shm *channel = mailbox->channel;
    if (!channel || serial < atomic_load_explicit(&mailbox->finished_by_all, memory_order_acquire))
        return true;
    uint64_t slowest = UINT64_MAX;
    for (int index = 0; index < readers.count; index++) {
        const int peer = peers_at(readers, index).peer;
        uint64_t finished = atomic_load_explicit(&mailbox->finished[peer], memory_order_acquire);
        if (finished <= serial) {
            finished = atomic_load_explicit(&channel->homes[peer].finished, memory_order_acquire);
            atomic_store_explicit(&mailbox->finished[peer], finished, memory_order_release);
        }
        if (finished <= serial)
            return false;
        slowest = least_of(slowest, finished);
    }
    if (!readers.edges && readers.count == channel->ranks)
        atomic_store_explicit(&mailbox->finished_by_all, slowest, memory_order_release);
    return true;
}

bool mailbox_close_if_read(struct shm *channel)
{
    struct mailbox *mailbox = channel->mailbox;
    for (const struct mailbox_use *use = mailbox->uses; use < mailbox->uses + MAILBOX_SLOTS; use++)
        if (!mailbox_is_read(mailbox, use->serial, use->readers))
            return false;
    if (mailbox->slots) {
        *free_link(mailbox->slots) = channel->arena->free_slots;
        channel->arena->free_slots = mailbox->slots;
    }
    mailbox->channel = NULL;
    channel->mailbox = NULL;
    mailbox_release(mailbox);
    return true;
}

void mailbox_release(struct mailbox *mailbox)
{
    if (!mailbox || --mailbox->references > 0)
        return;
    free(mailbox->neighbours);
    free(mailbox);
}

void mailbox_clear_homes(const struct shm *channel)
{
    return_number(channel, channel->homes->number);
    atomic_store_explicit(&channel->homes->number, 0, memory_order_relaxed);
    for (int rank = 0; rank < channel->ranks; rank++) {
        atomic_store_explicit(&channel->homes[rank].started, 0, memory_order_relaxed);
        atomic_store_explicit(&channel->homes[rank].finished, 0, memory_order_relaxed);
        atomic_store_explicit(&channel->addresses[rank].slots, 0, memory_order_relaxed);
        atomic_store_explicit(&channel->addresses[rank].last_overflow, 0, memory_order_relaxed);
    }
}
