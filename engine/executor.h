/* Runs a generator's steps as they are emitted. */
#pragma once

#include "algos/rules.h"
#include "engine/messenger.h"

/* What a hierarchical algorithm's phases run on. */
struct phases {
    struct shm *channel; /* without one, node phases go by messages, with the same results */
    const struct rules *rules;
    void (*count)(
        const struct algorithm *algorithm); /* called for each phase in the channel or the MPI; or NULL */
    bool may_go_native;                     /* the leaders may use the world's communicator of leaders */
};

/* Returns an MPI error code. */
int executor_run(struct messenger *messenger, const struct phases *phases, generator *generate,
                 const struct problem *problem, const struct call *call);

/* Runs the steps on buffers that only the transport can reach. A step that computes, or that needs scratch or
 * a node phase, is an error. */
int executor_run_on(struct transport *transport, generator *generate, const struct problem *problem,
                    const struct call *call);
