#include "tuner/candidates/validity.h"

#include "algos/registry.h"
#include "base/file.h"
#include "fabric/fabric.h"

#include <limits.h>
#include <stdlib.h>

bool validity_check_choice(enum section kind, enum collective collective, const struct choice *choice,
                           struct error *error)
{
    return method_resolve_for(kind, collective, choice, &(struct method){0}, error);
}

static unsigned needs_never_met(const struct table_entry *entry)
{
    return (entry->least.nodes > 1 ? NEED_ONE_NODE : 0) | (entry->most.nodes == 1 ? NEED_SEVERAL_NODES : 0) |
           (entry->most.ppn == 1 ? NEED_SHARED_NODES : 0);
}

bool validity_suits_shapes(enum section kind, enum collective collective, const struct table_entry *entry,
                           const struct choice *choice)
{
    const struct algorithm *algorithm =
        kind != SECTION_DEVICE ? registry_find(collective, choice->algorithm) : NULL;
    const int64_t ranks = (int64_t)entry->least.nodes * entry->least.ppn;
    const bool is_odd = shape_equals(entry->least, entry->most) && (ranks & (ranks - 1));
    return !algorithm || !(algorithm->needs & (needs_never_met(entry) | (is_odd ? NEED_POWER_OF_TWO : 0)));
}

bool validity_check_rule(const struct table *table, enum section kind, enum collective collective,
                         const struct table_entry *entry, const struct table_rule *rule, struct error *error)
{
    if (!validity_check_choice(kind, collective, &rule->choice, error))
        return false;
    if (kind == SECTION_DEVICE)
        return true;
    if (kind == SECTION_SPREAD && entry->least.nodes > 1)
        return error_set(error, "a spread entry is for one node, so this one is never used");
    if ((kind == SECTION_SPARSE || kind == SECTION_PROJECTED) && entry->most.nodes == 1)
        return error_set(error, "a %s entry is for several nodes, so this one is never used",
                         table_sections[kind].key);
    if (kind == SECTION_SPARSE && collective != COLLECTIVE_ALLTOALLV)
        return error_set(error, "only alltoallv has sparse rules, so this one is never used");
    const unsigned never_met = needs_never_met(entry) | (table->topology ? 0 : NEED_TOPOLOGY);
    const unsigned unmet = registry_find(collective, rule->choice.algorithm)->needs & never_met;
    return !unmet || error_set(error, "%s can never run in this entry, as it needs %s",
                               rule->choice.algorithm, need_text(unmet & -unmet));
}

static bool check_fabric(const struct table *table, const char *table_path, struct error *error)
{
    char *path = file_beside(table_path, table->topology), *text = NULL;
    size_t length;
    struct fabric *fabric = NULL;
    const bool ok = path ? file_read(path, INT_MAX, &text, &length, error) &&
                               fabric_parse(text, length, path, &fabric, error)
                         : error_set(error, "out of memory");
    fabric_free(fabric);
    free(text);
    free(path);
    return ok;
}

struct tally {
    bool prints;
    int rules, faults;
    struct error first;
};

static void add_fault(struct tally *tally, const struct error *fault)
{
    if (tally->prints)
        error_print("%s", fault->message);
    if (!tally->faults++)
        tally->first = *fault;
}

static void check_table(const struct table *table, const char *path, struct tally *tally)
{
    struct error error;
    if (table->topology && !check_fabric(table, path, &error))
        add_fault(tally, &error);
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            for (size_t index = 0; index < table->entries[kind][collective].count; index++) {
                const struct table_entry *entry = &table->entries[kind][collective].items[index];
                tally->rules += (int)entry->rule_count;
                for (const struct table_rule *rule = entry->rules; rule < entry->rules + entry->rule_count;
                     rule++)
                    if (!validity_check_rule(table, kind, collective, entry, rule, &error)) {
                        error_format_prefix(&error, "%s:%d", path, rule->line);
                        add_fault(tally, &error);
                    }
            }
}

bool validity_check_table(const struct table *table, const char *path, struct error *error)
{
    struct tally tally = {0};
    check_table(table, path, &tally);
    *error = tally.first;
    return !tally.faults;
}

int validity_check_file(const char *path, int *rule_count)
{
    struct table table = {0};
    struct error error;
    struct tally tally = {.prints = true};
    if (table_load(path, &table, &error))
        check_table(&table, path, &tally);
    else
        add_fault(&tally, &error);
    table_free(&table);
    *rule_count += tally.rules;
    return tally.faults;
}
