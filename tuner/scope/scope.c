#include "tuner/scope/scope.h"

#include "algos/registry.h"
#include "base/quantity.h"
#include "base/units.h"
#include "job/ranks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_LEAST_BYTES = 8,
    DEFAULT_MOST_BYTES = 4 << 20,
    SHAPE_STEP = 4, /* a table entry serves shapes up to 2x away, so this leaves no gap */
    SHAPE_TEXT_CAPACITY = 24,
};

static const double one_node_seconds = 80, several_nodes_seconds = 270, seconds_for_a_shape = 50;
static const double least_profile_share = 0.01; /* of the time, for a shape to be worth tuning */

static int ranks_of(struct shape shape)
{
    return shape.nodes * shape.ppn;
}

void scope_add_shape(struct scope *scope, struct shape shape)
{
    for (int index = 0; index < scope->shape_count; index++)
        if (scope->shapes[index].nodes == shape.nodes && scope->shapes[index].ppn == shape.ppn)
            return;
    if (ranks_of(shape) < 2 || scope->shape_count == SCOPE_SHAPE_CAPACITY)
        return;
    struct shape *place = &scope->shapes[scope->shape_count++];
    for (; place > scope->shapes && ranks_of(place[-1]) > ranks_of(shape); place--)
        place[0] = place[-1];
    *place = shape;
}

/* Always ends with 1, where other algorithms apply than at 2. */
static struct count_list default_counts(int most)
{
    struct count_list list = {0};
    for (int value = most; value > 1 && list.count < SCOPE_COUNT_CAPACITY - 1;
         value = (value + SHAPE_STEP - 1) / SHAPE_STEP)
        list.values[list.count++] = value;
    list.values[list.count++] = 1;
    return list;
}

static bool check_held(const struct job_shape *job, struct shape shape, struct error *error)
{
    if (shape.nodes <= job->shape.nodes && shape.ppn <= job->shape.ppn)
        return true;
    return error_set(
        error,
        "cannot tune %d x %d ranks (nodes x ranks a node) in a job of %d x %d; start a larger job, "
        "as in 'srun -N %d --ntasks-per-node %d tutti tune'",
        shape.nodes, shape.ppn, job->shape.nodes, job->shape.ppn, shape.nodes, shape.ppn);
}

static bool add_requested_shapes(const struct tune_options *options, const struct job_shape *job,
                                 struct scope *scope, struct error *error)
{
    struct count_list nodes = options->nodes.count ? options->nodes : default_counts(job->shape.nodes);
    /* A projection needs two counts above one. */
    if (!options->nodes.count && nodes.count == 2 && job->shape.nodes >= SHAPE_STEP)
        nodes.values[nodes.count++] = 2;
    const struct count_list ppn = options->ppn.count ? options->ppn : default_counts(job->shape.ppn);
    for (int node = 0; node < nodes.count; node++)
        for (int local = 0; local < ppn.count; local++) {
            const struct shape shape = {nodes.values[node], ppn.values[local]};
            if (!check_held(job, shape, error))
                return false;
            scope_add_shape(scope, job_shape_clamp(job, shape));
        }
    return true;
}

/* The part of a profile's time that is spent at `shape`, or at shapes that the job can only offer as `shape`.
 */
static double profile_share_at(const struct profile *profile, const struct job_shape *job, struct shape shape)
{
    double here = 0, total = 0;
    for (const struct profile_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++) {
        const struct shape held = job ? job_shape_clamp(job, entry->shape) : entry->shape;
        here += held.nodes == shape.nodes && held.ppn == shape.ppn ? (double)entry->nanoseconds + 1 : 0;
        total += (double)entry->nanoseconds + 1;
    }
    return here / total;
}

static void follow_profile(const struct profile *profile, const struct job_shape *job, struct scope *scope)
{
    size_t most_bytes = DEFAULT_LEAST_BYTES;
    struct scope seen = {0};
    scope->collectives = 0;
    for (const struct profile_entry *entry = profile->entries; entry < profile->entries + profile->count;
         entry++) {
        scope->collectives |= collective_bit(entry->collective);
        scope_add_shape(&seen, job_shape_clamp(job, entry->shape));
        /* A call whose size was not recorded may have had any. */
        const bool varies = !collective_traits[entry->collective].sized && !entry->bytes &&
                            collective_traits[entry->collective].input != BUFFER_NONE;
        const size_t bytes = varies ? DEFAULT_MOST_BYTES / 2 : entry->bytes;
        most_bytes = bytes > most_bytes ? bytes : most_bytes;
    }
    /* The first rule extends down to nothing, so the small sizes, which cost little, are always measured. */
    scope->sizes.most_bytes = most_bytes < SIZE_MAX / 2 ? 2 * most_bytes : most_bytes;
    for (int index = 0; index < seen.shape_count; index++)
        if (profile_share_at(profile, job, seen.shapes[index]) >= least_profile_share)
            scope_add_shape(scope, seen.shapes[index]);
}

static int count_algorithms(collective_set collectives, struct shape shape)
{
    const unsigned acquired = NEED_SHARED_MEMORY | NEED_SINGLE_COPY | NEED_TOPOLOGY;
    const unsigned meets = needs_met_by(ranks_of(shape), shape) | acquired;
    int count = 0;
    for (size_t index = 0; index < registry_count(); index++)
        count +=
            scope_has(collectives, registry_at(index)->collective) && !(registry_at(index)->needs & ~meets);
    return count;
}

static bool has_challenger(const struct scope *scope)
{
    bool any = false;
    for (int index = 0; index < scope->shape_count; index++)
        any |= count_algorithms(scope->collectives, scope->shapes[index]) >
               __builtin_popcountll(scope->collectives);
    return any;
}

/* A run on some collectives gets their share of the algorithms, within reason. */
static double default_budget_seconds(const struct scope *scope)
{
    bool one_node = true;
    for (int index = 0; index < scope->shape_count; index++)
        one_node &= scope->shapes[index].nodes == 1;
    const struct shape typical = {one_node ? 1 : 2, 2};
    const double part =
        (double)count_algorithms(scope->collectives, typical) / count_algorithms(COLLECTIVE_SET_ALL, typical);
    return round(one_node ? fmax(1.0 / 7, part) * one_node_seconds
                          : fmax(0.25, part) *
                                fmax(several_nodes_seconds, seconds_for_a_shape * scope->shape_count));
}

bool scope_make(const struct tune_options *options, const struct profile *profile,
                const struct job_shape *job, struct scope *scope, struct error *error)
{
    *scope = (struct scope){COLLECTIVE_SET_ALL,
                            {DEFAULT_LEAST_BYTES, DEFAULT_MOST_BYTES},
                            options->memory_bytes,
                            .native = options->native};
    if (profile)
        follow_profile(profile, job, scope);
    if (options->collectives)
        scope->collectives = options->collectives;
    if (options->sizes.most_bytes)
        scope->sizes = options->sizes;
    if (options->nodes.count || options->ppn.count)
        scope->shape_count = 0;
    if (!scope->shape_count && !add_requested_shapes(options, job, scope, error))
        return false;
    if (!scope->shape_count)
        return error_set(
            error, "a collective needs at least two ranks, and %s; start it as in 'mpiexec -n 2 tutti tune'",
            job->ranks < 2 ? "this job has one" : "--nodes and --ppn leave one");
    if (!has_challenger(scope))
        return error_set(error, "there is nothing to tune: these collectives are served only within a node, "
                                "so tune them on one node with two or more ranks");
    scope->budget_seconds = options->budget_seconds ? options->budget_seconds : default_budget_seconds(scope);
    return true;
}

bool scope_is_specified(const struct tune_options *options)
{
    return options->collectives || options->sizes.most_bytes || options->nodes.count || options->ppn.count ||
           options->memory_bytes || options->native;
}

/* Calls take longer on more ranks, and more candidates differ there. */
static double weight_of(const struct profile *profile, struct shape shape)
{
    return log2(ranks_of(shape)) * (profile ? 0.1 + profile_share_at(profile, NULL, shape) : 1);
}

double scope_share(const struct scope *scope, const struct profile *profile, int shape)
{
    double total = 0;
    for (int index = 0; index < scope->shape_count; index++)
        total += weight_of(profile, scope->shapes[index]);
    return weight_of(profile, scope->shapes[shape]) / total;
}

char *scope_format(const struct scope *scope)
{
    char *text = ranks_allocate((size_t)scope->shape_count + 8, SHAPE_TEXT_CAPACITY);
    int length = sprintf(text, "%" PRIu64 " %zu %zu %zu %d", scope->collectives, scope->sizes.least_bytes,
                         scope->sizes.most_bytes, scope->memory_bytes, scope->native);
    for (int index = 0; index < scope->shape_count; index++)
        length += sprintf(text + length, " %d %d", scope->shapes[index].nodes, scope->shapes[index].ppn);
    return text;
}

bool scope_parse(const char *text, double budget_seconds, const struct job_shape *job, struct scope *scope,
                 struct error *error)
{
    char *rest;
    *scope = (struct scope){.collectives = strtoull(text, &rest, 10) & COLLECTIVE_SET_ALL};
    scope->sizes.least_bytes = strtoull(rest, &rest, 10);
    scope->sizes.most_bytes = strtoull(rest, &rest, 10);
    scope->memory_bytes = strtoull(rest, &rest, 10);
    scope->native = strtol(rest, &rest, 10);
    for (struct shape shape; (shape.nodes = (int)strtol(rest, &rest, 10)) > 0;) {
        shape.ppn = (int)strtol(rest, &rest, 10);
        if (!check_held(job, shape, error))
            return false;
        scope_add_shape(scope, shape);
    }
    scope->budget_seconds = budget_seconds ? budget_seconds : default_budget_seconds(scope);
    return (scope->collectives && scope->shape_count) ||
           error_set(error, "its plan is unreadable; leave out --resume");
}

void scope_print(const struct scope *scope, const struct profile *profile, FILE *stream)
{
    char text[UNITS_TEXT_CAPACITY], other[UNITS_TEXT_CAPACITY];
    fputs("Collectives:  ", stream);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        if (scope_has(scope->collectives, collective))
            fprintf(stream, " %s", collective_name(collective));
    fprintf(stream, "\nSizes:         %s to %s, or as far as the time allows\n",
            units_format_bytes(scope->sizes.least_bytes, text),
            units_format_bytes(scope->sizes.most_bytes, other));
    fprintf(stream, "Memory:        %s a rank, %s\n",
            units_format_bytes(scope->memory_bytes ? scope->memory_bytes : TABLE_DEFAULT_MEMORY_BYTES, text),
            scope->memory_bytes ? "scratch included" : "plus a call's scratch on one node");
    fprintf(stream, "Candidates:    Tutti's algorithms%s\n\n", scope->native ? " and the MPI's own" : "");
    fputs("  nodes    ppn  algorithms      time\n", stream);
    for (int index = 0; index < scope->shape_count; index++)
        fprintf(stream, "%7d %6d %11d %9s\n", scope->shapes[index].nodes, scope->shapes[index].ppn,
                count_algorithms(scope->collectives, scope->shapes[index]),
                QUANTITY_TEXT(QUANTITY_SECONDS, scope->budget_seconds * scope_share(scope, profile, index)));
    fprintf(stream, "\nExpected time: %s, or less if the races settle early\n",
            QUANTITY_TEXT(QUANTITY_SECONDS, scope->budget_seconds));
}
