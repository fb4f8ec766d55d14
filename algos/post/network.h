/* The messages that posts need from the MPI, or from a test's stand-in for it. */
#pragma once

#include "algos/shm/arena.h"
#include "algos/view.h"

enum {
    POST_SERIAL_TAG_BITS = 5,
    POST_OVERFLOW_TAG = 1 << (ARENA_NUMBER_BITS + POST_SERIAL_TAG_BITS), /* long blocks have the tags below */
};

struct post_transfer {
    bool receives;
    int peer, tag; /* the peer is a rank in the arena */
    char *data;    /* may be virtual */
    size_t bytes;
    const struct views *views;
};

/* A zeroed one is not in flight. */
struct post_message {
    uintptr_t handle;
    bool in_flight, truncated;
};

struct overflow_message;

/* No function waits for another rank, and each ends the job if the MPI fails. */
struct post_network {
    void (*start)(struct post_network *network, const struct post_transfer *transfer,
                  struct post_message *message);
    /* Takes a finished message out of flight. */
    void (*test)(struct post_network *network, struct post_message *message);
    /* Withdraws a receive. Returns false if it has matched already. */
    bool (*cancel)(struct post_network *network, struct post_message *message);
    /* Returns the length of the peer's next message with that tag, or zero if none has come. */
    size_t (*probe)(struct post_network *network, int peer, int tag);
    bool has_tags;        /* the MPI has enough; without them there are no posts */
    double grace_seconds; /* see overflow_settle */

    pthread_mutex_t lock; /* over the rest, which is overflow.c's */
    struct overflow_queue {
        struct overflow_message *first, *last;
    } sent, received;
    double stalled_since_seconds; /* zero once a sent copy has arrived */
};
