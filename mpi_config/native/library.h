/* Describes each MPI library's own collective algorithms, and how to force one. */
#pragma once

#include "mpi_config/native/trace.h"
#include "table/choice.h"

/* Restrictions on the calls that an algorithm supports. */
enum native_limit {
    LIMIT_TWO_RANKS = 1 << 0,
    LIMIT_POWER_OF_TWO = 1 << 1, /* ranks */
    LIMIT_NODE_AWARE = 1 << 2,   /* the library has split the communicator by node */
    LIMIT_NOT_IN_PLACE = 1 << 3,
    LIMIT_COMMUTATIVE = 1 << 4,
    LIMIT_BUILT_IN_OPERATION = 1 << 5,
    LIMIT_ELEMENT_PER_RANK = 1 << 6, /* at least as many elements as the power of two below the rank count */
};

struct native_algorithm {
    enum collective collective;
    const char *name; /* the library's own */
    unsigned limits;
    const char *radix_control, *segment_control; /* suffixes of their variables' names, or NULL */
    const char *hazard;                          /* a legal call that fails if a rule selects it, or NULL */

    int number;           /* Open MPI: its number in variables and rule files */
    const char *function; /* Open MPI: the suffix of its function's name */
    const char *presets;  /* MPICH: other parameters, which a selection file has to spell out */
};

/* An algorithm with its parameters. Zero means "has none", or for a segment "unsegmented". */
struct native_variant {
    const struct native_algorithm *algorithm;
    int radix, segment_bytes;
};

enum { NATIVE_VARIANT_CAPACITY = 64, NATIVE_ALGORITHM_CAPACITY = 96, NATIVE_LEAST_SEGMENT_BYTES = 8 << 10 };

/* The state for switching algorithms on one communicator. Initialize it as {communicator}, and use it between
 * control_open and control_close. */
struct native_switch {
    MPI_Comm ranks;
    uintptr_t functions[NATIVE_ALGORITHM_CAPACITY]; /* MPICH: each algorithm's, once it has been seen */
    struct {
        bool made;
        MPI_Comm communicator;
    } duplicates[COLLECTIVE_COUNT][NATIVE_VARIANT_CAPACITY]; /* Open MPI: one for each variant */
};

struct native_library {
    const char *name, *title; /* "openmpi", "Open MPI" */
    const struct native_algorithm *algorithms;
    size_t algorithm_count;
    bool segments_are_optional;
    bool rules_see_placement; /* and not just the number of ranks */

    /* The overhead per call of evaluating a rule file, which a forced algorithm does not have. */
    double rule_cost_seconds;

    /* Why a selection file must not name this variant, or NULL. */
    const char *(*hazard)(const struct native_variant *variant);

    /* Forces the variant by writing control variables, until control_undo. Returns false if this version
     * lacks the algorithm. */
    bool (*force)(const struct native_variant *variant);

    /* Whether those variables affect only communicators that are created afterwards. */
    bool needs_duplicate;

    /* Whether `trace`, taken of `call`, shows that the variant's algorithm ran. Collective. Undoes any
     * forcing. */
    bool (*shows)(struct native_switch *state, const struct native_variant *variant,
                  const struct traced_call *call, const struct trace *trace);
};

extern const struct native_library native_mpich, native_openmpi;

/* The library that this program was built with. MPICH derivatives count as MPICH. */
const struct native_library *native_library_in_use(void);

/* Lists a collective's variants, always in the same order, and returns their number. */
size_t native_variants(const struct native_library *library, enum collective collective,
                       struct native_variant variants[NATIVE_VARIANT_CAPACITY]);

/* Formats a variant as "chain:chunk=64KiB:radix=4". Returns `text`. */
const char *native_variant_format(const struct native_variant *variant, char text[CHOICE_TEXT_CAPACITY]);

/* Returns a variant's number, which is its index in native_variants, or -1. */
int native_variant_find(const struct native_library *library, enum collective collective, const char *text);

/* The variant with this number, which must be valid. */
struct native_variant native_variant_at(const struct native_library *library, enum collective collective,
                                        int number);

/* Forces a variant until control_undo, and returns the communicator to call the collective on. Collective. */
MPI_Comm native_select(struct native_switch *state, enum collective collective, int number);

/* Whether `call` really runs the variant's algorithm. With `select` it forces the variant first; otherwise
 * the job's environment decides. Collective. */
bool native_runs(struct native_switch *state, const struct traced_call *call, int number, bool select);

/* Frees the state's communicators. Collective. */
void native_switch_end(struct native_switch *state);
