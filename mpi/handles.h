/* After this header, MPI_INT and the other predefined handles need no link to the MPI library. Under Open MPI
 * each use is then a symbol look-up, so it suits start-up code only. */
#pragma once

#include "mpi/symbol.h"

#include <mpi.h>

#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)mpi_symbol(#global))
#endif
