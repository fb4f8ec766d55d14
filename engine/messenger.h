/* The messages of one call, on the world's private communicator. It packs and unpacks views, notices ranks
 * that disagree about the call, and reports long waits. */
#pragma once

#include "engine/group.h"
#include "engine/transport.h"

struct flight {
    MPI_Request request;
    size_t ticket, bytes;
    int peer;
    bool receives;
    char *packed, *virtual_target;
};

enum { MESSENGER_OWN_FLIGHTS = 16 };

struct messenger {
    struct transport transport;
    const struct group *group;
    int tag;
    struct signature signature;
    const struct views *views;
    struct shm *channel; /* where all ranks are on one node and have announced the call; else NULL */
    bool truncated; /* a message was longer than the room for it, in a call whose sizes ranks do not share */
    struct flight *flights; /* a circular queue */
    size_t capacity, started, finished, sends;
    struct flight own_flights[MESSENGER_OWN_FLIGHTS];
};

/* `tag` is the same on all ranks if they agree about the call, and no other call that is running has it. */
void messenger_open(struct messenger *messenger, const struct group *group, int tag,
                    struct signature signature, const struct views *views, struct shm *channel);

/* These return an MPI error code. Peers are ranks of the group, and messages between two ranks match in
 * order. */
int messenger_send(struct messenger *messenger, int peer, const char *data, size_t bytes, size_t ticket);
int messenger_receive(struct messenger *messenger, int peer, char *data, size_t bytes, size_t ticket);

/* Finishes the messages whose tickets are below this one. */
int messenger_wait(struct messenger *messenger, size_t ticket);

void messenger_close(struct messenger *messenger);
