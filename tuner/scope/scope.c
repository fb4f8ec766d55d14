#include "tuner/scope/scope.h"

#include "base/units.h"
#include "job/ranks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALL_COLLECTIVES = (1 << COLLECTIVE_COUNT) - 1,
    DEFAULT_LEAST_BYTES = 8,
    DEFAULT_MOST_BYTES = 4 << 20,
    SHAPE_STEP = 4, /* a table entry serves shapes up to 2x away, so this leaves no gap */
    SHAPE_TEXT_CAPACITY = 24,
};

static const double one_node_seconds = 45, several_nodes_seconds = 270, seconds_for_a_shape = 50;
static const double least_profile_share = 0.01; /* of the time, for a shape to be worth tuning */

static int ranks_of(struct shape shape)
{
    return shape.nodes * shape.ppn;
}

void agenda_add_shape(struct agenda *agenda, struct shape shape)
{
    for (int index = 0; index < agenda->shape_count; index++)
        if (agenda->shapes[index].nodes == shape.nodes && agenda->shapes[index].ppn == shape.ppn)
            return;
    if (ranks_of(shape) < 2 || agenda->shape_count == AGENDA_SHAPE_CAPACITY)
        return;
    struct shape *place = &agenda->shapes[agenda->shape_count++];
    for (; place > agenda->shapes && ranks_of(place[-1]) > ranks_of(shape); place--)
        place[0] = place[-1];
    *place = shape;
}

/* Always ends with 1, where other algorithms apply than at 2. */
static struct count_list default_counts(int most)
{
    struct count_list list = {0};
    for (int value = most; value > 1 && list.count < AGENDA_COUNT_CAPACITY - 1;
         value = (value + SHAPE_STEP - 1) / SHAPE_STEP)
        list.values[list.count++] = value;
    list.values[list.count++] = 1;
    return list;
}

static bool check_held(const struct seating *seating, struct shape shape, struct error *error)
{
    if (shape.nodes <= seating->shape.nodes && shape.ppn <= seating->shape.ppn)
        return true;
    return error_set(
        error,
        "cannot tune %d x %d ranks (nodes x ranks a node) in a job of %d x %d; start a larger job, "
        "as in 'srun -N %d --ntasks-per-node %d tutti tune'",
        shape.nodes, shape.ppn, seating->shape.nodes, seating->shape.ppn, shape.nodes, shape.ppn);
}

static bool add_wished_shapes(const struct wishes *wishes, const struct seating *seating,
                              struct agenda *agenda, struct error *error)
{
    const struct count_list nodes =
        wishes->nodes.count ? wishes->nodes : default_counts(seating->shape.nodes);
    const struct count_list ppn = wishes->ppn.count ? wishes->ppn : default_counts(seating->shape.ppn);
    for (int node = 0; node < nodes.count; node++)
        for (int local = 0; local < ppn.count; local++) {
            const struct shape shape = {nodes.values[node], ppn.values[local]};
            if (!check_held(seating, shape, error))
                return false;
            agenda_add_shape(agenda, seating_clamp(seating, shape));
        }
    return true;
}

/* The part of a profile's time that is spent at `shape`, or at shapes that the job can only offer as `shape`.
 */
static double profile_share_at(const struct profile *profile, const struct seating *seating,
                               struct shape shape)
{
    double here = 0, total = 0;
    for (const struct profile_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++) {
        const struct shape held = seating ? seating_clamp(seating, entry->shape) : entry->shape;
        here += held.nodes == shape.nodes && held.ppn == shape.ppn ? (double)entry->nanoseconds + 1 : 0;
        total += (double)entry->nanoseconds + 1;
    }
    return here / total;
}

static void follow_profile(const struct profile *profile, const struct seating *seating,
                           struct agenda *agenda)
{
    size_t most_bytes = DEFAULT_LEAST_BYTES;
    struct agenda seen = {0};
    agenda->collectives = 0;
    for (const struct profile_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++) {
        agenda->collectives |= 1U << entry->collective;
        agenda_add_shape(&seen, seating_clamp(seating, entry->shape));
        /* A collective without a shared size records none, and may have had any. */
        const bool varies =
            !collective_traits[entry->collective].sized && entry->collective != COLLECTIVE_BARRIER;
        const size_t bytes = varies ? DEFAULT_MOST_BYTES / 2 : entry->bytes;
        most_bytes = bytes > most_bytes ? bytes : most_bytes;
    }
    /* The first rule extends down to nothing, so the small sizes, which cost little, are always measured. */
    agenda->sizes.most_bytes = most_bytes < SIZE_MAX / 2 ? 2 * most_bytes : most_bytes;
    for (int index = 0; index < seen.shape_count; index++)
        if (profile_share_at(profile, seating, seen.shapes[index]) >= least_profile_share)
            agenda_add_shape(agenda, seen.shapes[index]);
}

static double default_budget_seconds(const struct agenda *agenda)
{
    bool one_node = true;
    for (int index = 0; index < agenda->shape_count; index++)
        one_node &= agenda->shapes[index].nodes == 1;
    const double part = fmax(0.25, (double)__builtin_popcount(agenda->collectives) / COLLECTIVE_COUNT);
    return round(part * (one_node ? one_node_seconds
                                  : fmax(several_nodes_seconds, seconds_for_a_shape * agenda->shape_count)));
}

bool agenda_make(const struct wishes *wishes, const struct profile *profile, const struct seating *seating,
                 struct agenda *agenda, struct error *error)
{
    *agenda = (struct agenda){ALL_COLLECTIVES,
                              {DEFAULT_LEAST_BYTES, DEFAULT_MOST_BYTES},
                              wishes->memory_bytes,
                              .native = wishes->native};
    if (profile)
        follow_profile(profile, seating, agenda);
    if (wishes->collectives)
        agenda->collectives = wishes->collectives;
    if (wishes->sizes.most_bytes)
        agenda->sizes = wishes->sizes;
    if (wishes->nodes.count || wishes->ppn.count)
        agenda->shape_count = 0;
    if (!agenda->shape_count && !add_wished_shapes(wishes, seating, agenda, error))
        return false;
    if (!agenda->shape_count)
        return error_set(
            error, "a collective needs at least two ranks, and %s; start it as in 'mpiexec -n 2 tutti tune'",
            seating->ranks < 2 ? "this job has one" : "--nodes and --ppn leave one");
    agenda->budget_seconds = wishes->budget_seconds ? wishes->budget_seconds : default_budget_seconds(agenda);
    return true;
}

bool agenda_is_wished(const struct wishes *wishes)
{
    return wishes->collectives || wishes->sizes.most_bytes || wishes->nodes.count || wishes->ppn.count ||
           wishes->memory_bytes || wishes->native;
}

/* Calls take longer on more ranks, and more candidates differ there. */
static double weight_of(const struct profile *profile, struct shape shape)
{
    return log2(ranks_of(shape)) * (profile ? 0.1 + profile_share_at(profile, NULL, shape) : 1);
}

double agenda_share(const struct agenda *agenda, const struct profile *profile, int shape)
{
    double total = 0;
    for (int index = 0; index < agenda->shape_count; index++)
        total += weight_of(profile, agenda->shapes[index]);
    return weight_of(profile, agenda->shapes[shape]) / total;
}

char *agenda_format(const struct agenda *agenda)
{
    char *text = ranks_allocate((size_t)agenda->shape_count + 8, SHAPE_TEXT_CAPACITY);
    int length = sprintf(text, "%u %zu %zu %zu %d", agenda->collectives, agenda->sizes.least_bytes,
                         agenda->sizes.most_bytes, agenda->memory_bytes, agenda->native);
    for (int index = 0; index < agenda->shape_count; index++)
        length += sprintf(text + length, " %d %d", agenda->shapes[index].nodes, agenda->shapes[index].ppn);
    return text;
}

bool agenda_parse(const char *text, double budget_seconds, const struct seating *seating,
                  struct agenda *agenda, struct error *error)
{
    char *rest;
    *agenda = (struct agenda){.collectives = strtoul(text, &rest, 10) & ALL_COLLECTIVES};
    agenda->sizes.least_bytes = strtoull(rest, &rest, 10);
    agenda->sizes.most_bytes = strtoull(rest, &rest, 10);
    agenda->memory_bytes = strtoull(rest, &rest, 10);
    agenda->native = strtol(rest, &rest, 10);
    for (struct shape shape; (shape.nodes = (int)strtol(rest, &rest, 10)) > 0;) {
        shape.ppn = (int)strtol(rest, &rest, 10);
        if (!check_held(seating, shape, error))
            return false;
        agenda_add_shape(agenda, shape);
    }
    agenda->budget_seconds = budget_seconds ? budget_seconds : default_budget_seconds(agenda);
    return (agenda->collectives && agenda->shape_count) ||
           error_set(error, "its plan is unreadable; leave out --resume");
}

static int count_algorithms(unsigned collectives, struct shape shape)
{
    const unsigned acquired = NEED_SHARED_MEMORY | NEED_SINGLE_COPY | NEED_TOPOLOGY;
    const unsigned meets = needs_met_by(ranks_of(shape), shape) | acquired;
    int count = 0;
    for (size_t index = 0; index < registry_count(); index++)
        count +=
            agenda_has(collectives, registry_at(index)->collective) && !(registry_at(index)->needs & ~meets);
    return count;
}

void agenda_print(const struct agenda *agenda, const struct profile *profile, FILE *stream)
{
    char text[UNITS_TEXT_CAPACITY], other[UNITS_TEXT_CAPACITY];
    fputs("Collectives:  ", stream);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        if (agenda_has(agenda->collectives, collective))
            fprintf(stream, " %s", collective_name(collective));
    fprintf(stream, "\nSizes:         %s to %s, or as far as the time allows\n",
            units_format_bytes(agenda->sizes.least_bytes, text),
            units_format_bytes(agenda->sizes.most_bytes, other));
    fprintf(
        stream, "Memory:        %s a rank, %s\n",
        units_format_bytes(agenda->memory_bytes ? agenda->memory_bytes : TABLE_DEFAULT_MEMORY_BYTES, text),
        agenda->memory_bytes ? "scratch included" : "plus a call's scratch");
    fprintf(stream, "Candidates:    Tutti's algorithms%s\n\n", agenda->native ? " and the MPI's own" : "");
    fputs("  nodes    ppn  algorithms      time\n", stream);
    for (int index = 0; index < agenda->shape_count; index++)
        fprintf(stream, "%7d %6d %11d %9s\n", agenda->shapes[index].nodes, agenda->shapes[index].ppn,
                count_algorithms(agenda->collectives, agenda->shapes[index]),
                units_format_seconds(agenda->budget_seconds * agenda_share(agenda, profile, index), text));
    fprintf(stream, "\nExpected time: %s, or less if the races settle early\n",
            units_format_seconds(agenda->budget_seconds, text));
}
