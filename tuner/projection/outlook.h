/* What the candidates of one measured case are expected to take on more nodes: their measured time, times the
 * growth of their modelled one. */
#pragma once

#include "tuner/projection/model.h"

/* The observations of one shape and size. */
struct measured_case {
    const struct observation *first, *end;
};

struct outlook {
    const struct observation *best; /* NULL if no candidate that the model covers can run there */
    double seconds, native_seconds;
};

/* Returns the case that starts at `first`, in observations that are sorted by shape and size. */
struct measured_case outlook_case_at(const struct observation *first, const struct observation *end);

/* Returns the case's observation of this method, or NULL. */
const struct observation *outlook_find(struct measured_case measured, const struct method *method);
const struct observation *outlook_find_native(struct measured_case measured);

/* Finds the best candidate over the node counts, and its times at the one where it gains least. The case must
 * have native. `favourite`, which may be NULL, wins unless another is clearly faster. */
struct outlook outlook_for(const struct model *model, struct measured_case measured, const int *nodes,
                           int count, size_t cap_bytes, const struct method *favourite);
