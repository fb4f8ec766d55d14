/* The functions of include/tutti.h, which the back end implements. */
#include "front/attach.h"
#include "runtime/exports/interface.h"

/* MPI_ERR_OTHER. Under an unknown MPI, any number but zero has to do. */
static int refuse(void)
{
    return (attach_abi() ? attach_abi() : abis)->error_other;
}

#define FORWARD(name, count)                                                                                 \
    EXPORT int name(WORDS_##count);                                                                          \
    int name(WORDS_##count)                                                                                  \
    {                                                                                                        \
        static __typeof__(name) *_Atomic target;                                                             \
        if (!target) {                                                                                       \
            attach();                                                                                        \
            target = attach_symbol(#name);                                                                   \
        }                                                                                                    \
        return target ? target(NAMES_##count) : refuse();                                                    \
    }

FORWARD(tutti_send, 6)
FORWARD(tutti_recv, 7)
