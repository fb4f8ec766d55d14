/* The tuner's candidates for device buffers. They wrap the rules that were chosen for host buffers. */
#pragma once

#include "tuner/candidates/family.h"

extern const struct family device_family;

/* Like table_family, for the device rules of the arena's table. Its `native` keeps the table's host rules. */
extern const struct family device_table_family;

/* The time that device buffers get, for each second of host buffers. A default budget grows by as much. */
static const double device_time_share = 0.5;

/* Collective. Fails, saying why, unless every rank has a GPU. Loads the CUDA driver. */
bool device_family_present(MPI_Comm communicator, struct error *error);

/* Collective, after device_family_present. Whether any rank has a CUDA driver. */
bool device_family_expected(MPI_Comm communicator);
