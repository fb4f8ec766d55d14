#include "mpi_config/native/family.h"

#include "job/ranks.h"
#include "mpi_config/native/control.h"
#include "mpi_config/native/library.h"
#include "tuner/measure/watchdog.h"
#include "tuner/measure/workload.h"

#include <stdlib.h>

enum { UNFORCED = -1 };
static const double TRACE_SECONDS = 0.5; /* a generous estimate, for the watchdog */

struct state {
    const struct sample_group *group;
    struct native_switch switching;
    struct workload *workload; /* the call that the tuner times, for tracing */
};

void native_before_init(void)
{
    setenv("OMPI_MCA_coll_tuned_use_dynamic_rules", "1", 1);
    /* An earlier export may be enabled, but the baseline must be the library's default. */
    unsetenv("OMPI_MCA_coll_tuned_dynamic_rules_filename");
    unsetenv("MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE");
    unsetenv("MPIR_CVAR_CH4_COLL_SELECTION_TUNING_JSON_FILE");
}

static bool everywhere(const struct state *state, int holds)
{
    PMPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_MIN, state->group->communicator);
    return holds;
}

static bool can_force(const struct state *state, const struct native_variant *variant)
{
    const bool forced = native_library_in_use()->force(variant);
    control_undo();
    return everywhere(state, forced);
}

static size_t list(void *context, enum collective collective, struct candidate *candidates)
{
    const struct state *state = context;
    const struct native_library *library = native_library_in_use();
    struct native_variant variants[NATIVE_VARIANT_CAPACITY];
    const int variant_count = (int)native_variants(library, collective, variants);
    const int ranks = state->group->ranks;
    size_t count = 0;
    candidates[count++] = (struct candidate){.choice = "native", .number = UNFORCED};
    for (int number = 0; number < variant_count; number++) {
        const struct native_variant *variant = &variants[number];
        const unsigned limits = variant->algorithm->limits;
        if ((limits & LIMIT_TWO_RANKS && ranks != 2) ||
            (limits & LIMIT_POWER_OF_TWO && ranks & (ranks - 1)) || variant->radix > 2 * ranks ||
            !can_force(state, variant))
            continue;
        candidates[count] = (struct candidate){.number = number, .comparison_only = library->hazard(variant)};
        native_variant_format(variant, candidates[count++].choice);
    }
    return count;
}

static void close_family(void *context)
{
    struct state *state = context;
    workload_destroy(state->workload);
    native_switch_end(&state->switching);
    PMPI_Comm_free(&state->switching.ranks);
    control_close();
    free(state);
}

static void *open_family(const struct sample_group *group, struct error *error)
{
    struct state *state = ranks_allocate(1, sizeof *state);
    state->group = group;
    state->workload = workload_create(&native_family, state, group->rank, group->ranks, (struct shape){0});
    PMPI_Comm_dup(group->communicator, &state->switching.ranks);
    control_open();
    struct candidate candidates[NATIVE_VARIANT_CAPACITY + 1];
    if (list(state, COLLECTIVE_ALLREDUCE, candidates) > 1)
        return state;
    close_family(state);
    error_format(error,
                 "this MPI does not let its algorithms be chosen through MPI_T, as MPICH 4 and Open MPI "
                 "4.1 and their successors do");
    return NULL;
}

static enum fit fit(void *context, enum collective collective, const struct candidate *candidate,
                    size_t bytes, struct memory_use *memory)
{
    (void)memory;
    struct state *state = context;
    if (candidate->number == UNFORCED)
        return FIT_LIKELY;
    if (!everywhere(state, workload_set(state->workload, collective, bytes)))
        return FIT_NEVER;
    const struct series series = {FAMILY_MPI, SECTION_HOST, collective, state->group->shape};
    watchdog_enter(&series, bytes, candidate->choice, TRACE_SECONDS);
    const bool runs = native_runs(&state->switching, &(struct traced_call){collective, state->workload},
                                  candidate->number, true);
    watchdog_leave();
    if (!runs)
        return FIT_NEVER;
    /* Of the segments that hold the whole message, which all do the same, one is enough. */
    const struct native_library *library = native_library_in_use();
    const size_t segment_bytes =
        (size_t)native_variant_at(library, collective, candidate->number).segment_bytes;
    const bool is_first = segment_bytes == (library->segments_are_optional ? 0 : NATIVE_LEAST_SEGMENT_BYTES);
    return segment_bytes < bytes || !segment_bytes || is_first ? FIT_LIKELY : FIT_POSSIBLE;
}

static MPI_Comm prepare(void *context, enum collective collective, const struct candidate *candidate)
{
    struct state *state = context;
    return candidate->number == UNFORCED ? state->switching.ranks
                                         : native_select(&state->switching, collective, candidate->number);
}

static void restore(void *context, enum collective collective)
{
    (void)context;
    (void)collective;
    control_undo();
}

const struct family native_family = {
    .name = FAMILY_MPI,
    .buffers = SECTION_HOST,
    .calls_mpi = true,
    .open = open_family,
    .close = close_family,
    .list = list,
    .fit = fit,
    .prepare = prepare,
    .restore = restore,
};
