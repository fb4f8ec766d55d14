#include "table/table.h"

#include "base/ascii.h"

#include <stdlib.h>
#include <string.h>

/* How far beyond the measured shapes a table is trusted. */
enum { REACH_FACTOR = 2 };

bool table_parse_section(const char *name, enum section *kind)
{
    for (*kind = 0; *kind < SECTION_COUNT; ++*kind)
        if (ascii_is_name(name, table_sections[*kind].name))
            return true;
    *kind = SECTION_HOST;
    return false;
}

bool table_add(struct table *table, enum section kind, enum collective collective,
               const struct table_entry *entry)
{
    struct table_entries *entries = &table->entries[kind][collective];
    struct table_entry *items = reallocarray(entries->items, entries->count + 1, sizeof *items);
    if (!items)
        return false;
    entries->items = items;
    struct table_rule *rules = calloc(entry->rule_count, sizeof *rules);
    if (!rules)
        return false;
    items[entries->count] = *entry;
    items[entries->count++].rules = memcpy(rules, entry->rules, entry->rule_count * sizeof *rules);
    return true;
}

bool table_copy(const struct table *table, struct table *copy)
{
    *copy = (struct table){table->cluster, .memory_bytes = table->memory_bytes};
    bool copied = !table->topology || (copy->topology = strdup(table->topology));
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            for (size_t index = 0; copied && index < table->entries[kind][collective].count; index++)
                copied = table_add(copy, kind, collective, &table->entries[kind][collective].items[index]);
    return copied;
}

void table_free(struct table *table)
{
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
            const struct table_entries *entries = &table->entries[kind][collective];
            for (size_t index = 0; index < entries->count; index++)
                free(entries->items[index].rules);
            free(entries->items);
        }
    free(table->topology);
    *table = (struct table){0};
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* What wins in shared memory says nothing about a network, nor the other way round. */
static bool may_serve(const struct table_entry *entry, struct shape shape)
{
    return shape.nodes == 1 ? entry->least.nodes == 1 : entry->most.nodes > 1;
}

static bool is_within_reach(const struct table_entries *entries, struct shape shape)
{
    int64_t least_nodes = INT64_MAX, least_ppn = INT64_MAX, most_nodes = 0, most_ppn = 0;
    for (size_t index = 0; index < entries->count; index++) {
        const struct table_entry *entry = &entries->items[index];
        if (!may_serve(entry, shape))
            continue;
        least_nodes = smaller(least_nodes, entry->least.nodes);
        least_ppn = smaller(least_ppn, entry->least.ppn);
        most_nodes = larger(most_nodes, entry->most.nodes);
        most_ppn = larger(most_ppn, entry->most.ppn);
    }
    return (int64_t)shape.nodes * REACH_FACTOR >= least_nodes && shape.nodes <= most_nodes * REACH_FACTOR &&
           (int64_t)shape.ppn * REACH_FACTOR >= least_ppn && shape.ppn <= most_ppn * REACH_FACTOR;
}

/* The factor in nodes times the factor in ppn that separate a shape from an entry, as a fraction. */
struct distance {
    __int128_t above, below;
};

static struct distance distance_to(const struct table_entry *entry, struct shape shape)
{
    const int64_t nodes = larger(entry->least.nodes, smaller(shape.nodes, entry->most.nodes));
    const int64_t ppn = larger(entry->least.ppn, smaller(shape.ppn, entry->most.ppn));
    return (struct distance){larger(nodes, shape.nodes) * larger(ppn, shape.ppn),
                             smaller(nodes, shape.nodes) * smaller(ppn, shape.ppn)};
}

/* A tie goes to the larger shape, whose algorithms are the likelier to scale, and not to the file's order. */
static bool is_nearer(const struct table_entry *entry, const struct table_entry *rival, struct shape shape)
{
    const struct distance ours = distance_to(entry, shape), theirs = distance_to(rival, shape);
    if (ours.above * theirs.below != theirs.above * ours.below)
        return ours.above * theirs.below < theirs.above * ours.below;
    if (entry->least.nodes != rival->least.nodes)
        return entry->least.nodes > rival->least.nodes;
    return entry->least.ppn > rival->least.ppn;
}

const struct table_entry *table_lookup_shape(const struct table *table, enum section kind,
                                             enum collective collective, struct shape shape)
{
    const struct table_entries *entries = &table->entries[kind][collective];
    if (!is_within_reach(entries, shape))
        return NULL;
    const struct table_entry *nearest = NULL;
    for (const struct table_entry *entry = entries->items; entry < entries->items + entries->count; entry++)
        if (may_serve(entry, shape) && (!nearest || is_nearer(entry, nearest, shape)))
            nearest = entry;
    return nearest;
}

enum section table_host_section(const struct table *table, bool is_spread, enum collective collective,
                                struct shape shape)
{
    if (shape.nodes > 1 && !table_lookup_shape(table, SECTION_HOST, collective, shape) &&
        table_lookup_shape(table, SECTION_PROJECTED, collective, shape))
        return SECTION_PROJECTED;
    const struct table_entry *spread =
        is_spread && shape.nodes == 1 ? table_lookup_shape(table, SECTION_SPREAD, collective, shape) : NULL;
    if (!spread)
        return SECTION_HOST;
    const struct table_entry *packed = table_lookup_shape(table, SECTION_HOST, collective, shape);
    return !table_entry_covers(spread, shape) && packed && table_entry_covers(packed, shape) ? SECTION_HOST
                                                                                             : SECTION_SPREAD;
}

bool table_tells_sparse(const struct table *table, enum collective collective, struct shape shape)
{
    return collective == COLLECTIVE_ALLTOALLV && shape.nodes > 1 &&
           (table->entries[SECTION_SPARSE][collective].count ||
            table_host_section(table, false, collective, shape) == SECTION_PROJECTED);
}

const char *table_why_unserved(const struct table *table, enum section kind, enum collective collective,
                               struct shape shape)
{
    const struct table_entries *entries = &table->entries[kind][collective];
    for (size_t index = 0; index < entries->count; index++)
        if (may_serve(&entries->items[index], shape))
            return "this shape is more than 2x outside the table's; tune it with --nodes and --ppn";
    return !entries->count    ? "the table has no entry for this collective"
           : shape.nodes == 1 ? "the table has no entry for one node; tune it with --nodes 1"
                              : "the table has no entry for several nodes; tune it with --nodes";
}

const struct table_rule *table_entry_rule(const struct table_entry *entry, size_t bytes)
{
    const struct table_rule *rule = entry->rules;
    while (bytes > table_rule_last_bytes(entry, rule))
        rule++;
    return rule;
}

struct table_answer table_choose(const struct table *table, enum section kind, enum collective collective,
                                 struct shape shape, size_t bytes)
{
    const struct table_entry *entry = table_lookup_shape(table, kind, collective, shape);
    if (!entry)
        return (struct table_answer){.up_to_bytes = SIZE_MAX};
    const struct table_rule *rule = table_entry_rule(entry, bytes);
    return (struct table_answer){entry, rule, table_rule_last_bytes(entry, rule)};
}
