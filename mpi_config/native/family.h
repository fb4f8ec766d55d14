/* The MPI library's own algorithms as a family of candidates, switched through MPI_T inside one launch. */
#pragma once

#include "tuner/candidates/family.h"

/* Sets the environment that switching needs. Call it before MPI starts. */
void native_before_init(void);

extern const struct family native_family;
