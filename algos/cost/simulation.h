/* Runs every rank's generator in one process, with no data and no buffering: a message finishes only once
 * both of its ends have started, and a node phase only once the whole node is in it. Reports deadlocks and
 * messages or phases that do not match. What the steps mean is up to an observer: the verifier or the
 * link-load model. */
#pragma once

#include "algos/topology.h"

/* One end of a message. */
struct simulated_message {
    int rank;
    struct step step;
    uint64_t *note; /* the observer's, of `note_words` words, zeroed */
};

/* An observer embeds this. A function of its own stops the run by returning false with `error` filled in. */
struct simulation {
    const struct method *method;
    const struct topology *topology;
    const struct call *calls; /* for each rank; only sizes are read */
    struct error *error;
    size_t note_words;

    bool (*start)(struct simulation *simulation, const struct simulated_message *message);
    bool (*deliver)(struct simulation *simulation, const struct simulated_message *send,
                    const struct simulated_message *receive);
    void (*finish)(struct simulation *simulation, const struct simulated_message *message);
    bool (*compute)(struct simulation *simulation, int rank, const struct step *step);
    /* `steps` is indexed by local index. */
    bool (*meet)(struct simulation *simulation, int node, const struct step *steps);
};

/* False, with the cause, on a fault or when out of memory. */
bool simulation_run(struct simulation *simulation);
