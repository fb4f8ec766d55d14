/* MPI's C names. Each is one indirect jump, to the runtime or, under an MPI with another ABI, to that MPI.
 *
 * Handles are integers in one family of MPIs and pointers in another. So this file does not include mpi.h:
 * every argument is a machine word, which passes either kind on unharmed. */
#include "mpi/signature.h"
#include "runtime/exports/binding.h"

#include <stdatomic.h>
#include <stdint.h>

typedef uintptr_t word;

#define FORWARD(name, parameters, arguments)                                                                 \
    typedef int name##_function parameters;                                                                  \
    EXPORT name##_function name;                                                                             \
    static name##_function name##_first;                                                                     \
    static name##_function *_Atomic name##_target = name##_first;                                            \
    int name parameters                                                                                      \
    {                                                                                                        \
        return atomic_load_explicit(&name##_target, memory_order_acquire) arguments;                         \
    }                                                                                                        \
    static int name##_first parameters                                                                       \
    {                                                                                                        \
        name##_target = (name##_function *)binding_target(#name);                                            \
        return name##_target arguments;                                                                      \
    }

#define AS_WORD(kind, name, field) word name,
#define COLLECTIVE(name, groups)                                                                             \
    FORWARD(name, (SIGNATURE(AS_WORD, groups) word comm), (SIGNATURE(AS_NAME, groups) comm))
#define X(upper, lower, Name, sizing, groups, ...)                                                           \
    COLLECTIVE(MPI_##Name, groups) IF_HAS_DATA(sizing, COLLECTIVE(MPI_##Name##_c, groups))
COLLECTIVES(X)
