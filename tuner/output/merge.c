#include "tuner/output/merge.h"

#include "base/extremes.h"
#include "table/difference.h"
#include "tuner/candidates/validity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct merging {
    struct table *table;
    enum section kind;
    enum collective collective;
    FILE *notes;
};

static const struct table_rule native_rule = {SIZE_MAX, .choice = {.algorithm = "native"}};

/* Joins a rule to the one before it where that hides nothing, so that runs over parts of the sizes do not
 * leave ever more rules. */
static void append(struct table_entry *entry, struct table_rule rule, size_t up_to_bytes, bool continues)
{
    struct table_rule *last = entry->rule_count ? &entry->rules[entry->rule_count - 1] : NULL;
    if (last && !continues && !last->by_hand && !rule.by_hand && choice_equals(&last->choice, &rule.choice) &&
        (last->speedup > 0) == (rule.speedup > 0))
        last->speedup = round(100 * sqrt(last->speedup * rule.speedup)) / 100;
    else if (!last || !continues)
        *(last = &entry->rules[entry->rule_count++]) = rule;
    last->up_to_bytes = up_to_bytes;
}

static void note_edit(const struct merging *merging, const struct table_entry *entry,
                      const struct table_rule *rule, const struct table_rule *measured)
{
    char place[TABLE_PLACE_CAPACITY], kept[CHOICE_TEXT_CAPACITY], winner[CHOICE_TEXT_CAPACITY];
    table_format_place(merging->kind, merging->collective, entry, table_rule_first_bytes(entry, rule),
                       table_rule_last_bytes(entry, rule), place);
    fprintf(merging->notes, "  %s: %s, where %s won\n", place, choice_format(&rule->choice, kept),
            choice_format(&measured->choice, winner));
}

/* A rule that comes from other shapes, and cannot run at those of `entry`, has sent their calls to the MPI
 * all along. Left in, it would make the table fail `tutti verify`. */
static bool can_move(const struct merging *merging, const struct table_rule *rule,
                     const struct table_entry *entry)
{
    return validity_suits_shapes(merging->kind, merging->collective, entry, &rule->choice);
}

/* `merged` has room for the rules of both. A speed-up or a hand edit holds only for the shapes of its own
 * entry, and a speed-up only in its own section. Returns whether any measured rule was taken. */
static bool overlay(const struct merging *merging, const struct table_entry *old, enum section old_kind,
                    const struct table_entry *measured, struct table_entry *merged)
{
    const bool is_borrowed = !table_entry_covers(old, measured->least);
    const bool is_own = !is_borrowed && shape_equals(old->least, old->most);
    const struct table_rule *previous = NULL, *noted = NULL;
    bool any_taken = false;
    for (size_t bytes = 0, last = 0; last != SIZE_MAX; bytes = last + 1) {
        const struct table_rule *had = table_entry_rule(old, bytes),
                                *found = table_entry_rule(measured, bytes);
        const bool is_usable = is_own || can_move(merging, had, measured);
        const bool is_measured = *found->choice.algorithm,
                   is_kept = had->by_hand && !is_borrowed && is_usable;
        const struct table_rule *source = is_measured && !is_kept ? found : had;
        if (is_measured && is_kept && merging->notes && noted != had &&
            !choice_equals(&had->choice, &found->choice))
            note_edit(merging, old, noted = had, found);
        last = least_of(table_rule_last_bytes(old, had), table_rule_last_bytes(measured, found));
        const struct table_rule moved = {.choice = is_usable ? had->choice : native_rule.choice};
        append(merged,
               source == had && (is_borrowed || !is_usable || (old_kind != merging->kind && !is_kept))
                   ? moved
                   : *source,
               last, source == previous);
        previous = source;
        any_taken |= source == found;
    }
    return any_taken;
}

static bool add_part(const struct merging *merging, const struct table_entry *part)
{
    if (!table_add(merging->table, merging->kind, merging->collective, part))
        return false;
    const struct table_entries *entries = &merging->table->entries[merging->kind][merging->collective];
    struct table_rule *rules = entries->items[entries->count - 1].rules;
    for (struct table_rule *rule = rules; rule < rules + part->rule_count; rule++)
        if (!can_move(merging, rule, part))
            *rule = (struct table_rule){rule->up_to_bytes, .choice = native_rule.choice};
    return true;
}

/* Leaves the other shapes of a wider entry their rules, in up to four entries around `shape`. */
static bool take_out(const struct merging *merging, const struct table_entry *covering, struct shape shape)
{
    struct table_entries *entries = &merging->table->entries[merging->kind][merging->collective];
    const struct table_entry old = *covering;
    const size_t index = (size_t)(covering - entries->items);
    memmove(&entries->items[index], covering + 1, (--entries->count - index) * sizeof old);
    const struct shape rest[][2] = {{old.least, {shape.nodes - 1, old.most.ppn}},
                                    {{shape.nodes, old.least.ppn}, {shape.nodes, shape.ppn - 1}},
                                    {{shape.nodes, shape.ppn + 1}, {shape.nodes, old.most.ppn}},
                                    {{shape.nodes + 1, old.least.ppn}, old.most}};
    bool added = true;
    for (size_t part = 0; added && part < sizeof rest / sizeof *rest; part++) {
        const struct table_entry entry = {rest[part][0], rest[part][1], old.rules, old.rule_count, old.line};
        if (entry.least.nodes <= entry.most.nodes && entry.least.ppn <= entry.most.ppn)
            added = add_part(merging, &entry);
    }
    free(old.rules);
    return added;
}

/* `before` is the table as it was, so that the order of the shapes does not matter. */
static bool merge_entry(const struct merging *merging, const struct table *before,
                        const struct table_entry *measured)
{
    const struct shape shape = measured->least;
    struct table_rule native = native_rule;
    const struct table_entry unserved = {shape, shape, &native, .rule_count = 1};
    const enum section old_kind = merging->kind == SECTION_SPREAD
                                      ? table_host_section(before, true, merging->collective, shape)
                                      : merging->kind;
    const struct table_entry *old = table_lookup_shape(old_kind == merging->kind ? before : merging->table,
                                                       old_kind, merging->collective, shape);
    old = old ? old : &unserved;
    struct table_entry merged = {shape, shape,
                                 .rules = calloc(old->rule_count + measured->rule_count, sizeof native)};
    bool ok = merged.rules;
    if (ok && overlay(merging, old, old_kind, measured, &merged)) {
        const struct table_entry *now =
            table_lookup_shape(merging->table, merging->kind, merging->collective, shape);
        ok = (!now || !table_entry_covers(now, shape) || take_out(merging, now, shape)) &&
             table_add(merging->table, merging->kind, merging->collective, &merged);
    }
    free(merged.rules);
    return ok;
}

bool merge_measured(struct table *table, const struct table *measured, FILE *notes, struct error *error)
{
    struct table before;
    bool ok = table_copy(table, &before);
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            for (size_t index = 0; ok && index < measured->entries[kind][collective].count; index++)
                ok = merge_entry(&(struct merging){table, kind, collective, notes}, &before,
                                 &measured->entries[kind][collective].items[index]);
    table_free(&before);
    return ok || error_set(error, "out of memory for the table");
}
