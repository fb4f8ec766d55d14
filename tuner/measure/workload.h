/* The call that the tuner times: MPI_DOUBLE, summed where the collective reduces, with equal blocks in rank
 * order. Its input is written afresh before each sample and its whole output is read after it, as in a real
 * program. Where rules go by size class, calls with equal and with skewed blocks take turns; the sparse
 * family's go to a few peers. */
#pragma once

#include "tuner/candidates/family.h"

struct workload;

/* `state` is what the family's `open` returned. */
struct workload *workload_create(const struct family *family, void *state, int rank, int ranks,
                                 struct shape shape);
void workload_destroy(struct workload *workload);

/* Sets the collective and size for the functions below. Not collective. Returns false if the buffers cannot
 * be allocated. */
bool workload_set(struct workload *workload, enum collective collective, size_t bytes);

/* Writes new input values. All ranks must call it equally often. */
void workload_write(struct workload *workload);

/* Calls the collective once with each pattern of counts, waits for it if it is non-blocking, and returns its
 * MPI error code. */
int workload_call(const struct workload *workload, MPI_Comm communicator, int root);

/* Whether this rank has the right result of the last call. */
bool workload_check(struct workload *workload, int root);

/* The number of patterns of counts. */
int workload_pattern_count(const struct workload *workload);

/* How many ranks each sends to in a sparse call. */
int workload_sparse_peers(int ranks);
