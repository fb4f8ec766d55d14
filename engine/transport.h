/* How the executor moves a call's data. Peers are ranks of the group, and messages between two ranks match in
 * order. Each function returns an MPI error code. */
#pragma once

#include <stddef.h>

struct transport {
    int (*send)(struct transport *transport, int peer, const char *data, size_t bytes, size_t ticket);
    int (*receive)(struct transport *transport, int peer, char *data, size_t bytes, size_t ticket);
    /* Finishes at least the messages whose tickets are below this one. */
    int (*wait)(struct transport *transport, size_t ticket);
    /* NULL if the host can reach the buffers. */
    int (*copy)(struct transport *transport, char *target, const char *source, size_t bytes);
};
