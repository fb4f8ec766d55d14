#include "tuner/output/rules.h"

#include "base/extremes.h"
#include "tuner/output/merge.h"
#include "tuner/search/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t boundary_between(size_t below, size_t above)
{
    const size_t halfway = below + (above - below) / 2;
    return below && 2 * below < halfway ? 2 * below : halfway;
}

size_t rules_merge(const struct measurement *winners, size_t count, struct table_rule *rules, size_t *firsts)
{
    size_t rule_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double log_sum = 0;
        while (end < count && strcmp(winners[end].choice, winners[first].choice) == 0)
            log_sum += log(winners[end++].speedup);
        firsts[rule_count] = first;
        rules[rule_count++] = (struct table_rule){
            .up_to_bytes =
                end < count ? boundary_between(winners[end - 1].bytes, winners[end].bytes) : SIZE_MAX,
            .speedup = round(100 * exp(log_sum / (double)(end - first))) / 100,
        };
    }
    return rule_count;
}

size_t rules_stretch_length(const struct measurement *winners, size_t count)
{
    size_t length = 1;
    while (length < count && winners[length].bytes <= SURVEY_WIDEST_STEP * winners[length - 1].bytes)
        length++;
    return length;
}

/* Earlier runs may have had more memory, or none of its limits. */
static void exclude_over_cap(struct measurement *winners, size_t count, const struct rules_source *source,
                             bool sized)
{
    bool any = false;
    for (size_t index = 0; index < count; index++)
        any |= memory_use_total(&winners[index].memory) > source->memory_bytes;
    for (struct measurement *winner = winners; winner < winners + count; winner++)
        if (sized ? memory_use_total(&winner->memory) > source->memory_bytes : any)
            *winner = (struct measurement){.bytes = winner->bytes, .choice = "native", .speedup = 1};
        else if (source->only_over_cap)
            winner->choice[0] = '\0';
}

/* Scratch grows at most in step with the size, so a rule holds beyond its last measurement only this far. */
static size_t largest_size_within(const struct measurement *last, size_t cap_bytes)
{
    const struct memory_use *memory = &last->memory;
    if (!memory->scratch_bytes)
        return SIZE_MAX;
    const size_t room_bytes = cap_bytes - memory->shared_bytes - memory->pinned_bytes;
    return last->bytes * (room_bytes / memory->scratch_bytes);
}

struct collection {
    const struct rules_source *source;
    struct table *table;
    size_t *firsts; /* room for one series', like the entry's rules */
    struct table_entry entry;
};

static void add_unmeasured(struct table_entry *entry, size_t up_to_bytes)
{
    entry->rules[entry->rule_count++] = (struct table_rule){.up_to_bytes = up_to_bytes};
}

/* Adds the rules for `count` winners, the last of which ends at `last_bytes`. */
static bool add_rules(struct collection *collection, const struct measurement *winners, size_t count,
                      size_t last_bytes, struct error *error)
{
    struct table_rule *rules = collection->entry.rules + collection->entry.rule_count;
    const size_t *firsts = collection->firsts, cap_bytes = collection->source->memory_bytes;
    const size_t rule_count = rules_merge(winners, count, rules, collection->firsts);
    collection->entry.rule_count += rule_count;
    rules[rule_count - 1].up_to_bytes = last_bytes;
    for (size_t index = 0; index < rule_count; index++) {
        struct table_rule *rule = &rules[index];
        const char *choice = winners[firsts[index]].choice;
        if (*choice && !choice_parse(choice, &rule->choice, error))
            return error_prefix(error, "a stored winner");
        if (choice_is_native(&rule->choice))
            rule->speedup = 0;
        if (cap_bytes && index + 1 < rule_count)
            rule->up_to_bytes =
                least_of(rule->up_to_bytes, largest_size_within(&winners[firsts[index + 1] - 1], cap_bytes));
    }
    return true;
}

/* Nothing is smaller than the smallest size that can be measured, so its rule starts at zero. */
static bool add_sized_rules(struct collection *collection, const struct measurement *winners, size_t count,
                            struct error *error)
{
    for (size_t length; count; winners += length, count -= length) {
        length = rules_stretch_length(winners, count);
        if (winners->bytes > SURVEY_LEAST_BYTES)
            add_unmeasured(&collection->entry, winners->bytes - 1);
        if (!add_rules(collection, winners, length, winners[length - 1].bytes, error))
            return false;
    }
    add_unmeasured(&collection->entry, SIZE_MAX);
    return true;
}

static bool add_series(void *context, const struct series *series, const struct measurement *stored,
                       size_t count, struct error *error)
{
    struct collection *collection = context;
    const bool sized = series_has_sizes(series);
    if (!survey_suffices(series, stored[0].bytes, stored[count - 1].bytes))
        return true;
    collection->entry = (struct table_entry){series->shape, series->shape,
                                             .rules = calloc(2 * count + 1, sizeof(struct table_rule))};
    struct measurement *winners = calloc(count, sizeof *winners);
    collection->firsts = calloc(count, sizeof *collection->firsts);
    error_format(error, "out of memory for the table");
    bool ok = collection->entry.rules && winners && collection->firsts;
    if (ok) {
        memcpy(winners, stored, count * sizeof *stored);
        if (collection->source->memory_bytes)
            exclude_over_cap(winners, count, collection->source, sized);
        ok = (sized ? add_sized_rules(collection, winners, count, error)
                    : add_rules(collection, winners, count, SIZE_MAX, error)) &&
             table_add(collection->table, series->buffers, series->collective, &collection->entry);
    }
    free(collection->entry.rules);
    free(winners);
    free(collection->firsts);
    return ok;
}

bool rules_add_series(struct table *table, const struct series *series, const struct measurement *winners,
                      size_t count, struct error *error)
{
    return add_series(&(struct collection){&(struct rules_source){0}, .table = table}, series, winners, count,
                      error);
}

bool rules_collect(const struct rules_source *source, struct table *measured, struct error *error)
{
    *measured = (struct table){0};
    return results_visit_run(source->database, source->cluster, source->run, FAMILY_TUTTI, add_series,
                             &(struct collection){source, .table = measured}, error);
}

bool rules_derive_table(struct database *database, const struct table_cluster *cluster, struct table *table,
                        struct error *error)
{
    char *fabric = NULL;
    struct table measured = {0};
    *table = (struct table){.cluster = *cluster};
    const bool ok =
        results_table_settings(database, cluster, &table->memory_bytes, &fabric, error) &&
        rules_collect(&(struct rules_source){database, cluster, .memory_bytes = table->memory_bytes},
                      &measured, error) &&
        merge_measured(table, &measured, NULL, error);
    free(fabric);
    table_free(&measured);
    return ok;
}
