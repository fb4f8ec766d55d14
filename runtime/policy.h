/* What the ranks of a job have agreed to follow. */
#pragma once

#include "algos/fallback.h"
#include "mpi/api.h"
#include "table/table.h"

struct fabric;

/* Never changes and is never freed, so communicators share it freely. */
struct policy {
    struct table table;
    struct fabric *fabric;
    enum fallback without_rule; /* the reason for a collective that the table does not cover */
    bool disagreed;             /* the environment must be ignored as well */
    bool is_steered;            /* the tuner sets the rules, so any algorithm may come */
    char *text;                 /* the table's */
    char *fabric_image;         /* the node's one copy, if the fabric was received */
    size_t table_bytes, fabric_bytes;
    uint64_t digest;
};

/* Collective, on a private communicator. Compares the ranks' settings; only rank 0 reads files, and it gives
 * any warning. Every rank gets the same policy. */
const struct policy *policy_agree(MPI_Comm communicator);

/* Not collective. Returns the table that this process knows, or else reads. For choices that one rank makes
 * alone. */
const struct policy *policy_local(void);
