/* Made-up jobs on made-up switch trees, and the verifier run over them. */
#pragma once

#include "tests/support/verifier.h"

struct job_shape {
    int ranks, ppn, hosts_per_leaf;
    /* 0 fills nodes and leaves in rank order. Anything else seeds a placement that is uneven and interleaved,
     * on hosts taken at random, some of which the fabric does not know. */
    unsigned seed;
};

struct made_up_job {
    struct fabric *fabric;
    struct topology *topology;
};

/* These abort when out of memory. */
struct made_up_job job_make_up(struct job_shape shape);
struct made_up_job job_make_up_on_hosts(int ranks, const int *node_of, const int *host_numbers,
                                        int host_count, int hosts_per_leaf);
void job_discard(struct made_up_job *job);

/* Aborts unless the text names an algorithm: "chain:chunk=4". */
struct method method_named(enum collective collective, const char *text);

/* Like verifier_check, with the case spelt out in the message. */
bool verify_and_describe(const struct verifier_case *test, struct error *error);
