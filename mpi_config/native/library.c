#include "mpi_config/native/library.h"

#include "base/units.h"
#include "mpi_config/native/control.h"

#include <stdio.h>
#include <string.h>

const struct native_library *native_library_in_use(void)
{
#ifdef OPEN_MPI
    return &native_openmpi;
#else
    return &native_mpich;
#endif
}

size_t native_variants(const struct native_library *library, enum collective collective,
                       struct native_variant variants[NATIVE_VARIANT_CAPACITY])
{
    static const int radixes[] = {2, 4, 8}, segments[] = {0, NATIVE_LEAST_SEGMENT_BYTES, 64 << 10, 512 << 10};
    size_t count = 0;
    for (size_t index = 0; index < library->algorithm_count; index++) {
        const struct native_algorithm *algorithm = &library->algorithms[index];
        if (algorithm->collective != collective)
            continue;
        const size_t radix_count = algorithm->radix_control ? sizeof radixes / sizeof *radixes : 1;
        const size_t first = algorithm->segment_control && !library->segments_are_optional;
        const size_t end = algorithm->segment_control ? sizeof segments / sizeof *segments : 1;
        for (size_t radix = 0; radix < radix_count; radix++)
            for (size_t segment = first; segment < end; segment++)
                variants[count++] = (struct native_variant){
                    algorithm, algorithm->radix_control ? radixes[radix] : 0, segments[segment]};
    }
    return count;
}

const char *native_variant_format(const struct native_variant *variant, char text[CHOICE_TEXT_CAPACITY])
{
    char size[UNITS_TEXT_CAPACITY], *end = stpcpy(text, variant->algorithm->name);
    if (variant->segment_bytes)
        end += sprintf(end, ":chunk=%s", units_format_bytes((size_t)variant->segment_bytes, size));
    if (variant->radix)
        sprintf(end, ":radix=%d", variant->radix);
    return text;
}

int native_variant_find(const struct native_library *library, enum collective collective, const char *text)
{
    struct native_variant variants[NATIVE_VARIANT_CAPACITY];
    char known[CHOICE_TEXT_CAPACITY];
    int number = (int)native_variants(library, collective, variants) - 1;
    while (number >= 0 && strcmp(native_variant_format(&variants[number], known), text) != 0)
        number--;
    return number;
}

struct native_variant native_variant_at(const struct native_library *library, enum collective collective,
                                        int number)
{
    struct native_variant variants[NATIVE_VARIANT_CAPACITY] = {0};
    native_variants(library, collective, variants);
    return variants[number];
}

MPI_Comm native_select(struct native_switch *state, enum collective collective, int number)
{
    const struct native_library *library = native_library_in_use();
    const struct native_variant variant = native_variant_at(library, collective, number);
    control_undo();
    library->force(&variant);
    if (!library->needs_duplicate)
        return state->ranks;
    if (!state->duplicates[collective][number].made)
        PMPI_Comm_dup(state->ranks, &state->duplicates[collective][number].communicator);
    state->duplicates[collective][number].made = true;
    return state->duplicates[collective][number].communicator;
}

bool native_runs(struct native_switch *state, const struct traced_call *call, int number, bool select)
{
    /* A rank that is caught late may have moved on to a later phase, so one miss is not yet a "no". */
    enum { ATTEMPTS = 3 };
    const struct native_library *library = native_library_in_use();
    const struct native_variant variant = native_variant_at(library, call->collective, number);
    int shown = false;
    for (int attempt = 0; !shown && attempt < ATTEMPTS; attempt++) {
        struct trace trace;
        trace_take(state->ranks, select ? native_select(state, call->collective, number) : state->ranks, call,
                   &trace);
        control_undo();
        shown = library->shows(state, &variant, call, &trace);
        PMPI_Allreduce(MPI_IN_PLACE, &shown, 1, MPI_INT, MPI_MIN, state->ranks);
    }
    return shown;
}

void native_switch_end(struct native_switch *state)
{
    control_undo();
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        for (int number = 0; number < NATIVE_VARIANT_CAPACITY; number++)
            if (state->duplicates[collective][number].made)
                PMPI_Comm_free(&state->duplicates[collective][number].communicator);
}
