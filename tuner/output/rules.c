#include "tuner/output/rules.h"

#include "base/file.h"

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

/* Earlier runs may have had more memory, or none of its limits. */
static void exclude_over_cap(struct measurement *winners, size_t count, size_t cap_bytes, bool sized)
{
    bool any = false;
    for (size_t index = 0; index < count; index++)
        any |= memory_use_total(&winners[index].memory) > cap_bytes;
    for (struct measurement *winner = winners; winner < winners + count; winner++)
        if (sized ? memory_use_total(&winner->memory) > cap_bytes : any)
            *winner = (struct measurement){.bytes = winner->bytes, .choice = "native", .speedup = 1};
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

/* `entry` has room for one more rule. */
static void keep_scratch_within_cap(struct table_entry *entry, const struct measurement *winners,
                                    size_t count, const size_t *firsts, size_t cap_bytes)
{
    for (size_t index = 0; index < entry->rule_count; index++) {
        const size_t end = index + 1 < entry->rule_count ? firsts[index + 1] : count;
        const size_t limit = largest_size_within(&winners[end - 1], cap_bytes);
        if (limit < entry->rules[index].up_to_bytes)
            entry->rules[index].up_to_bytes = limit;
    }
    if (entry->rules[entry->rule_count - 1].up_to_bytes != SIZE_MAX)
        entry->rules[entry->rule_count++] =
            (struct table_rule){.up_to_bytes = SIZE_MAX, .choice = {.algorithm = "native"}};
}

static bool fill_entry(struct table_entry *entry, struct measurement *winners, size_t count, size_t *firsts,
                       size_t cap_bytes, bool sized, struct error *error)
{
    if (cap_bytes)
        exclude_over_cap(winners, count, cap_bytes, sized);
    entry->rule_count = rules_merge(winners, count, entry->rules, firsts);
    for (size_t index = 0; index < entry->rule_count; index++) {
        struct table_rule *rule = &entry->rules[index];
        if (!choice_parse(winners[firsts[index]].choice, &rule->choice, error))
            return error_prefix(error, "a stored winner");
        if (strcmp(winners[firsts[index]].choice, "native") == 0)
            rule->speedup = 0;
    }
    if (cap_bytes && sized)
        keep_scratch_within_cap(entry, winners, count, firsts, cap_bytes);
    return true;
}

static bool add_series(void *context, const struct series *series, const struct measurement *stored,
                       size_t count, struct error *error)
{
    struct table *table = context;
    struct table_entry entry = {series->shape, series->shape,
                                .rules = calloc(count + 1, sizeof *entry.rules)};
    struct measurement *winners = calloc(count, sizeof *winners);
    size_t *firsts = calloc(count, sizeof *firsts);
    error_format(error, "out of memory for the table");
    const bool ok = entry.rules && winners && firsts &&
                    fill_entry(&entry, memcpy(winners, stored, count * sizeof *winners), count, firsts,
                               table->memory_bytes, collective_traits[series->collective].sized, error) &&
                    table_add(table, series->buffers, series->collective, &entry);
    free(entry.rules);
    free(winners);
    free(firsts);
    return ok;
}

static bool is_empty(const struct table *table)
{
    for (enum memory_kind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            if (table->entries[kind][collective].count)
                return false;
    return true;
}

static bool write_text(FILE *stream, const void *text, struct error *error)
{
    (void)error;
    fputs(text, stream);
    return true;
}

/* "site.yaml" gets "site.fabric". */
static bool save_fabric(struct table *table, const char *table_path, const char *fabric, struct error *error)
{
    const char *name = basename(table_path), *dot = strrchr(name, '.');
    const size_t stem = dot && strcmp(dot, ".fabric") != 0 ? (size_t)(dot - name) : strlen(name);
    if (asprintf(&table->topology, "%.*s.fabric", (int)stem, name) < 0)
        table->topology = NULL;
    char *path = table->topology ? file_beside(table_path, table->topology) : NULL;
    const bool ok = path ? file_replace(path, write_text, fabric, error) : error_set(error, "out of memory");
    free(path);
    return ok;
}

static bool derive(struct database *database, const struct table_cluster *cluster, struct table *table,
                   char **fabric, struct error *error)
{
    *table = (struct table){.cluster = *cluster};
    return results_table_settings(database, cluster, &table->memory_bytes, fabric, error) &&
           results_visit_winners(database, cluster, FAMILY_TUTTI, add_series, table, error);
}

bool rules_derive_table(struct database *database, const struct table_cluster *cluster, struct table *table,
                        struct error *error)
{
    char *fabric = NULL;
    const bool ok = derive(database, cluster, table, &fabric, error);
    free(fabric);
    return ok;
}

bool rules_save_table(struct database *database, const struct table_cluster *cluster, const char *path,
                      struct error *error)
{
    struct table table;
    char *fabric = NULL;
    bool ok = derive(database, cluster, &table, &fabric, error);
    if (ok && is_empty(&table))
        ok = error_set(error, "%s holds no finished results for cluster '%s' with %s; run 'tutti tune'",
                       database_path(database), cluster->name, cluster->mpi);
    ok = ok && (!fabric || save_fabric(&table, path, fabric, error)) && table_save(&table, path, error);
    free(fabric);
    table_free(&table);
    return ok;
}
