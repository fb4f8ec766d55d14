/* The calls that start the MPI, and those that make and free communicators. Each is passed on to the next
 * tool or the MPI, and the runtime takes note.
 *
 * They are exported under their PMPI_ names too, since Fortran bindings and profilers call those. Arguments
 * are machine words, which pass the handles of any MPI on unharmed. */
#include "runtime/lifecycle.h"
#include "runtime/exports/binding.h"

typedef uintptr_t word;

#define WRAP(name, parameters, body)                                                                         \
    EXPORT int wrap_##name parameters __asm__(#name);                                                        \
    int wrap_##name parameters                                                                               \
    {                                                                                                        \
        static __typeof__(wrap_##name) *_Atomic next;                                                        \
        if (!next)                                                                                           \
            next = (__typeof__(wrap_##name) *)binding_next(#name);                                           \
        body                                                                                                 \
    }

#define WRAP_BOTH(name, parameters, body)                                                                    \
    WRAP(MPI_##name, parameters, body) WRAP(PMPI_##name, parameters, body)

static int after_init(int status)
{
    if (status == MPI_SUCCESS && binding_is_ours())
        lifecycle_after_init();
    return status;
}

WRAP_BOTH(Init, (word count, word arguments), return after_init(next(count, arguments));)
WRAP_BOTH(Init_thread, (word count, word arguments, word required, word provided),
          return after_init(next(count, arguments, required, provided));)

#define DESTRUCTOR(name)                                                                                     \
    WRAP_BOTH(name, (MPI_Comm * handle),                                                                     \
              return binding_is_ours() ? communicator_free(next, handle) : next(handle);)

DESTRUCTOR(Comm_free)
DESTRUCTOR(Comm_disconnect)

/* The parameters include `parent` and `child`. */
#define CONSTRUCTOR(name, kind, parameters, arguments)                                                       \
    WRAP_BOTH(name, parameters, {                                                                            \
        if (!binding_is_ours())                                                                              \
            return next arguments;                                                                           \
        const struct construction construction = lifecycle_before(CONSTRUCTOR_##kind, (MPI_Comm)parent);     \
        const int status = next arguments;                                                                   \
        lifecycle_after(&construction, status, (const MPI_Comm *)child);                                     \
        return status;                                                                                       \
    })

// clang-format off
CONSTRUCTOR(Comm_dup, DUPLICATE, (word parent, word child), (parent, child))
CONSTRUCTOR(Comm_dup_with_info, DUPLICATE, (word parent, word a, word child), (parent, a, child))
CONSTRUCTOR(Comm_idup, PENDING_DUPLICATE, (word parent, word child, word a), (parent, child, a))
CONSTRUCTOR(Comm_create, OF_PARENT, (word parent, word a, word child), (parent, a, child))
CONSTRUCTOR(Comm_split, OF_PARENT, (word parent, word a, word b, word child), (parent, a, b, child))
CONSTRUCTOR(Comm_split_type, OF_PARENT, (word parent, word a, word b, word c, word child),
            (parent, a, b, c, child))
CONSTRUCTOR(Cart_create, OF_PARENT, (word parent, word a, word b, word c, word d, word child),
            (parent, a, b, c, d, child))
CONSTRUCTOR(Cart_sub, OF_PARENT, (word parent, word a, word child), (parent, a, child))
CONSTRUCTOR(Graph_create, OF_PARENT, (word parent, word a, word b, word c, word d, word child),
            (parent, a, b, c, d, child))
CONSTRUCTOR(Dist_graph_create, OF_PARENT,
            (word parent, word a, word b, word c, word d, word e, word f, word g, word child),
            (parent, a, b, c, d, e, f, g, child))
CONSTRUCTOR(Dist_graph_create_adjacent, OF_PARENT,
            (word parent, word a, word b, word c, word d, word e, word f, word g, word h, word child),
            (parent, a, b, c, d, e, f, g, h, child))
CONSTRUCTOR(Comm_create_group, OF_GROUP, (word parent, word a, word b, word child), (parent, a, b, child))
CONSTRUCTOR(Intercomm_merge, MERGE, (word parent, word a, word child), (parent, a, child))
#if MPI_VERSION >= 4 || (defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5)
CONSTRUCTOR(Comm_idup_with_info, PENDING_DUPLICATE, (word parent, word a, word child, word b),
            (parent, a, child, b))
CONSTRUCTOR(Comm_create_from_group, OF_SESSION, (word parent, word a, word b, word c, word child),
            (parent, a, b, c, child))
#endif
// clang-format on
