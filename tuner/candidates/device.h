/* The tuner's candidates for device buffers. They wrap the rules that were chosen for host buffers. */
#pragma once

#include "tuner/candidates/family.h"

extern const struct family device_family;

/* Like table_family, for the device rules of the sample group's table. Its `native` keeps the table's host
 * rules. */
extern const struct family device_table_family;

/* The tuning time for device buffers, relative to that for host buffers. A default budget grows by this
 * fraction. */
static const double device_time_share = 0.5;

/* Loads the CUDA driver, and fails unless every rank has a GPU. Collective. */
bool device_family_present(MPI_Comm communicator, struct error *error);

/* Whether any rank has a CUDA driver. Collective; call it after device_family_present. */
bool device_family_expected(MPI_Comm communicator);
