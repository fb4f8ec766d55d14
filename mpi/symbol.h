/* Finds the MPI library's symbols without linking to it. */
#pragma once

/* Returns the address of the MPI's function or variable, or NULL if there is none. */
void *mpi_symbol(const char *name);

/* Replaces the search, which by default is through the global scope. Before any other use of the MPI. */
void mpi_symbol_use(void *(*find)(const char *name));
