/* MPI's C names. Each is one indirect jump, to the runtime or, under an MPI with another ABI, to that MPI.
 *
 * Handles are integers in one family of MPIs and pointers in another. So this file does not include mpi.h:
 * every argument is a machine word, which passes either kind on unharmed. */
#include "runtime/exports/binding.h"

#include <stdatomic.h>
#include <stdint.h>

typedef uintptr_t word;

#define WORDS_1(type) type a
#define WORDS_3(type) WORDS_1(type), type b, type c
#define WORDS_4(type) WORDS_3(type), type d
#define WORDS_5(type) WORDS_4(type), type e
#define WORDS_6(type) WORDS_5(type), type f
#define WORDS_7(type) WORDS_6(type), type g
#define WORDS_8(type) WORDS_7(type), type h
#define WORDS_9(type) WORDS_8(type), type i

#define FORWARD(name, words)                                                                                 \
    typedef int name##_function(words(word));                                                                \
    EXPORT name##_function name;                                                                             \
    static name##_function name##_first;                                                                     \
    static name##_function *_Atomic name##_target = name##_first;                                            \
    int name(words(word))                                                                                    \
    {                                                                                                        \
        return atomic_load_explicit(&name##_target, memory_order_acquire)(words());                          \
    }                                                                                                        \
    static int name##_first(words(word))                                                                     \
    {                                                                                                        \
        name##_target = (name##_function *)binding_target(#name);                                            \
        return name##_target(words());                                                                       \
    }

#define FORWARD_BOTH(name, words) FORWARD(name, words) FORWARD(name##_c, words)

FORWARD(MPI_Barrier, WORDS_1)
FORWARD_BOTH(MPI_Bcast, WORDS_5)
FORWARD_BOTH(MPI_Reduce, WORDS_7)
FORWARD_BOTH(MPI_Allreduce, WORDS_6)
FORWARD_BOTH(MPI_Allgather, WORDS_7)
FORWARD_BOTH(MPI_Allgatherv, WORDS_8)
FORWARD_BOTH(MPI_Alltoall, WORDS_7)
FORWARD_BOTH(MPI_Alltoallv, WORDS_9)
FORWARD_BOTH(MPI_Reduce_scatter_block, WORDS_6)
FORWARD_BOTH(MPI_Reduce_scatter, WORDS_6)
FORWARD_BOTH(MPI_Gather, WORDS_8)
FORWARD_BOTH(MPI_Gatherv, WORDS_9)
FORWARD_BOTH(MPI_Scatter, WORDS_8)
FORWARD_BOTH(MPI_Scatterv, WORDS_9)

FORWARD(MPI_Comm_free, WORDS_1)
FORWARD(MPI_Comm_disconnect, WORDS_1)
FORWARD(MPI_Comm_idup, WORDS_3)
FORWARD(MPI_Comm_idup_with_info, WORDS_4)
