/* Finds the MPI library's symbols without linking to it. */
#pragma once

/* Returns the address of a function or variable in any loaded library other than Tutti, even one that was
 * opened with RTLD_LOCAL. Returns NULL if there is none. */
void *mpi_symbol(const char *name);

/* Returns the function of that name that comes after Tutti's own: another tool's, or else the MPI's. */
void *mpi_next_symbol(const char *name);
