#include "table/difference.h"

#include "base/ascii.h"
#include "base/extremes.h"

#include <limits.h>

static bool have_same_shapes(const struct table_entry *a, const struct table_entry *b)
{
    return shape_equals(a->least, b->least) && shape_equals(a->most, b->most);
}

/* A table's file has two decimals. */
static bool speedups_equal(double a, double b)
{
    return a - b < 0.00501 && b - a < 0.00501;
}

bool table_entries_equal(const struct table_entry *a, const struct table_entry *b)
{
    bool equal = have_same_shapes(a, b) && a->rule_count == b->rule_count;
    for (size_t index = 0; equal && index < a->rule_count; index++) {
        const struct table_rule *ours = &a->rules[index], *theirs = &b->rules[index];
        equal = table_rule_last_bytes(a, ours) == table_rule_last_bytes(b, theirs) &&
                choice_equals(&ours->choice, &theirs->choice) &&
                speedups_equal(ours->speedup, theirs->speedup);
    }
    return equal;
}

const struct table_entry *table_find_entry(const struct table_entries *entries,
                                           const struct table_entry *like)
{
    for (size_t index = 0; index < entries->count; index++)
        if (have_same_shapes(&entries->items[index], like))
            return &entries->items[index];
    return NULL;
}

static bool lists_equal(const struct table_entries *a, const struct table_entries *b)
{
    bool equal = a->count == b->count;
    for (size_t index = 0; equal && index < a->count; index++) {
        const struct table_entry *other = table_find_entry(b, &a->items[index]);
        equal = other && table_entries_equal(&a->items[index], other);
    }
    return equal;
}

static const char *topology_of(const struct table *table)
{
    return table->topology ? table->topology : "";
}

bool table_equals(const struct table *a, const struct table *b)
{
    bool equal = !strcmp(a->cluster.name, b->cluster.name) && !strcmp(a->cluster.cpu, b->cluster.cpu) &&
                 !strcmp(a->cluster.mpi, b->cluster.mpi) && !strcmp(a->cluster.tuned, b->cluster.tuned) &&
                 a->memory_bytes == b->memory_bytes && !strcmp(topology_of(a), topology_of(b));
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            equal = equal && lists_equal(&a->entries[kind][collective], &b->entries[kind][collective]);
    return equal;
}

static char *append_range(char *end, const char *name, int least, int most)
{
    end += sprintf(end, ", %s %d", name, least);
    return most == least     ? end
           : most == INT_MAX ? stpcpy(end, " and up")
                             : end + sprintf(end, " to %d", most);
}

const char *table_format_place(enum section kind, enum collective collective, const struct table_entry *entry,
                               size_t first_bytes, size_t last_bytes, char text[TABLE_PLACE_CAPACITY])
{
    char size[UNITS_TEXT_CAPACITY];
    char *end = stpcpy(stpcpy(text, collective_name(collective)), table_sections[kind].phrase);
    end = append_range(end, "nodes", entry->least.nodes, entry->most.nodes);
    end = append_range(end, "ppn", entry->least.ppn, entry->most.ppn);
    if (first_bytes || last_bytes != SIZE_MAX)
        end = stpcpy(end, ",");
    if (first_bytes)
        end += sprintf(end, " above %s", units_format_bytes(first_bytes - 1, size));
    if (last_bytes != SIZE_MAX)
        sprintf(end, " up to %s", units_format_bytes(last_bytes, size));
    return text;
}

struct comparison {
    const struct table *before, *after;
    FILE *stream;
    size_t lines;
};

static void compare_setting(struct comparison *comparison, const char *name, const char *before,
                            const char *after)
{
    if (strcmp(before, after) == 0)
        return;
    char line[3 * TABLE_NAME_CAPACITY];
    snprintf(line, sizeof line, "%s: %s -> %s", name, *before ? before : "(none)", *after ? after : "(none)");
    ascii_make_printable(line);
    fprintf(comparison->stream, "  %s\n", line);
    comparison->lines++;
}

static void compare_entry(struct comparison *comparison, enum section kind, enum collective collective,
                          const struct table_entry *entry)
{
    static const struct choice native = {.algorithm = "native"};
    for (size_t bytes = 0, last = 0; last != SIZE_MAX; bytes = last + 1) {
        const struct table_answer old =
            table_choose(comparison->before, kind, collective, entry->least, bytes);
        const struct table_answer new =
            table_choose(comparison->after, kind, collective, entry->least, bytes);
        const struct choice *from = old.rule ? &old.rule->choice : &native;
        const struct choice *to = new.rule ? &new.rule->choice : &native;
        last = least_of(old.up_to_bytes, new.up_to_bytes);
        if (choice_equals(from, to))
            continue;
        char place[TABLE_PLACE_CAPACITY], from_text[CHOICE_TEXT_CAPACITY], to_text[CHOICE_TEXT_CAPACITY];
        fprintf(comparison->stream, "  %s: %s -> %s\n",
                table_format_place(kind, collective, entry, bytes, last, place),
                choice_format(from, from_text), choice_format(to, to_text));
        comparison->lines++;
    }
}

static void compare_collective(struct comparison *comparison, enum section kind, enum collective collective)
{
    const struct table_entries *before = &comparison->before->entries[kind][collective],
                               *after = &comparison->after->entries[kind][collective];
    if (kind == SECTION_PROJECTED) {
        if (!lists_equal(before, after)) {
            fprintf(comparison->stream, "  %s: new projected rules\n", collective_name(collective));
            comparison->lines++;
        }
        return;
    }
    for (size_t index = 0; index < after->count; index++)
        compare_entry(comparison, kind, collective, &after->items[index]);
    for (size_t index = 0; index < before->count; index++) {
        const struct table_entry *old = &before->items[index];
        const struct table_entry *new = table_lookup_shape(comparison->after, kind, collective, old->least);
        if (!new || !shape_equals(new->least, old->least))
            compare_entry(comparison, kind, collective, old);
    }
}

static const char *format_memory(const struct table *table, char text[UNITS_TEXT_CAPACITY])
{
    return table->memory_bytes ? units_format_bytes(table->memory_bytes, text) : "";
}

size_t table_print_changes(const struct table *before, const struct table *after, FILE *stream)
{
    struct comparison comparison = {before, after, .stream = stream};
    char old_memory[UNITS_TEXT_CAPACITY], new_memory[UNITS_TEXT_CAPACITY];
    compare_setting(&comparison, "name", before->cluster.name, after->cluster.name);
    compare_setting(&comparison, "cpu", before->cluster.cpu, after->cluster.cpu);
    compare_setting(&comparison, "mpi", before->cluster.mpi, after->cluster.mpi);
    compare_setting(&comparison, "memory", format_memory(before, old_memory),
                    format_memory(after, new_memory));
    compare_setting(&comparison, "topology", topology_of(before), topology_of(after));
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
            compare_collective(&comparison, kind, collective);
    return comparison.lines;
}
