/* From YAML to a table. Generous about spelling, and strict about anything that would silently do nothing. */
#include "table/table.h"

#include "base/ascii.h"
#include "base/document.h"
#include "base/file.h"

#include <limits.h>
#include <stdlib.h>

enum { ENTRY_LIMIT = 1024, RULE_LIMIT = 256, SCALAR_LIMIT_BYTES = PATH_MAX };

struct reader {
    struct table table;
    struct table_rule *rules; /* room for one entry's */
    int line;                 /* of what is being read, for the error */
    struct error *error;
};

#define fail_at(reader, at_line, ...) ((reader)->line = (at_line), error_set((reader)->error, __VA_ARGS__))

/* A key that a map may hold, and what was found under it. */
struct field {
    const char *name;
    const struct document_value *value; /* Returns NULL when the key is absent */
    int line;
};

static bool is_given(const struct field *field)
{
    return field->value && field->value->kind != DOCUMENT_NOTHING;
}

static bool unknown_key(struct reader *reader, const struct document_value *key, const char *owner,
                        const struct field *fields, size_t count)
{
    char known[sizeof reader->error->message / 2] = "";
    for (size_t index = 0; index < count; index++) {
        const size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", fields[index].name);
    }
    return fail_at(reader, key->line, "unknown key '%.60s' in %s; use %s", key->text, owner, known);
}

static struct field *find_field(const char *key, struct field *fields, size_t count)
{
    enum collective collective;
    if (strnlen(key, SCALAR_LIMIT_BYTES) == SCALAR_LIMIT_BYTES)
        return NULL;
    for (size_t index = 0; index < count; index++)
        if (ascii_is_name(key, fields[index].name))
            return &fields[index];
    if (collective_parse(key, &collective) && !ascii_is_name(key, collective_name(collective)))
        return find_field(collective_name(collective), fields, count);
    return NULL;
}

/* Sorts a map's values into `fields`. What YAML's merge key brings in yields to the map's own keys. */
static bool read_fields(struct reader *reader, const struct document_value *map, const char *owner,
                        struct field *fields, size_t count, bool merging)
{
    if (map->kind != DOCUMENT_MAP)
        return fail_at(reader, map->line, "%s must be 'key: value' pairs, such as '%s: ...'", owner,
                       fields[0].name);
    const struct document_value *merged = NULL;
    for (const struct document_value *key = map->first; key; key = key->next->next) {
        if (!merged && strcmp(key->text, "<<") == 0) {
            merged = key->next;
            continue;
        }
        struct field *field = find_field(key->text, fields, count);
        if (!field)
            return unknown_key(reader, key, owner, fields, count);
        if (field->value && !merging)
            return fail_at(reader, key->line, "%s is already given on line %d; keep one", field->name,
                           field->line);
        if (!field->value)
            *field = (struct field){field->name, key->next, key->line};
    }
    return !merged || read_fields(reader, merged, owner, fields, count, true);
}

/* Also makes this the line that a later error names. */
static bool expect_text(struct reader *reader, const char *name, const struct document_value *value)
{
    reader->line = value->line;
    if (value->kind != DOCUMENT_TEXT)
        return error_set(reader->error, "%s needs a single value", name);
    if (strnlen(value->text, SCALAR_LIMIT_BYTES) == SCALAR_LIMIT_BYTES)
        return error_set(reader->error, "%s is longer than %d bytes", name, SCALAR_LIMIT_BYTES - 1);
    return true;
}

static bool read_bytes(struct reader *reader, const struct field *field, size_t *bytes)
{
    if (!expect_text(reader, field->name, field->value))
        return false;
    if (ascii_is_name(field->value->text, "max"))
        *bytes = SIZE_MAX;
    else if (!units_parse_bytes(field->value->text, bytes, reader->error))
        return error_prefix(reader->error, "%s", field->name);
    return true;
}

static bool read_parameter(struct reader *reader, const struct field *field, enum parameter parameter,
                           struct parameters *parameters)
{
    if (!field->value)
        return true;
    if (parameters->value[parameter])
        return fail_at(reader, field->line, "%s is given twice; keep one", field->name);
    return expect_text(reader, field->name, field->value) &&
           parameter_parse_value(parameter, field->value->text, &parameters->value[parameter], reader->error);
}

static bool read_speedup(struct reader *reader, const struct field *field, double *speedup)
{
    return !is_given(field) || (expect_text(reader, field->name, field->value) &&
                                (units_parse_decimal(field->value->text, speedup, reader->error) ||
                                 error_prefix(reader->error, "%s", field->name)));
}

static bool read_rule(struct reader *reader, const struct document_value *map, struct table_rule *rule)
{
    enum { UP_TO, ALGORITHM, SPEEDUP, FIRST_PARAMETER, COUNT = FIRST_PARAMETER + PARAMETER_COUNT };
    struct field fields[COUNT] = {{.name = "up_to"}, {.name = "algorithm"}, {.name = "speedup"}};
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        fields[FIRST_PARAMETER + parameter].name = parameter_name(parameter);
    if (!read_fields(reader, map, "a rule", fields, COUNT, false))
        return false;
    if (!fields[ALGORITHM].value)
        return fail_at(reader, map->line, "this rule has no algorithm; add one, such as 'algorithm: native'");

    *rule = (struct table_rule){.up_to_bytes = SIZE_MAX, .line = map->line};
    if ((fields[UP_TO].value && !read_bytes(reader, &fields[UP_TO], &rule->up_to_bytes)) ||
        !expect_text(reader, "algorithm", fields[ALGORITHM].value) ||
        !choice_parse(fields[ALGORITHM].value->text, &rule->choice, reader->error))
        return false;
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        if (!read_parameter(reader, &fields[FIRST_PARAMETER + parameter], parameter,
                            &rule->choice.parameters))
            return false;
    return read_speedup(reader, &fields[SPEEDUP], &rule->speedup);
}

static bool read_rules(struct reader *reader, const struct field *field, enum section kind,
                       enum collective collective, struct table_entry *entry)
{
    if (!field->value || field->value->kind != DOCUMENT_LIST || !field->value->first)
        return fail_at(
            reader, field->value ? field->line : entry->line,
            "this entry needs a list of rules, such as 'rules: [{up_to: max, algorithm: native}]'");
    for (const struct document_value *item = field->value->first; item; item = item->next) {
        if (entry->rule_count == RULE_LIMIT)
            return fail_at(reader, item->line, "more than the limit of %d rules in an entry", RULE_LIMIT);
        struct table_rule *rule = &entry->rules[entry->rule_count++];
        if (!read_rule(reader, item, rule))
            return false;
        if (rule == entry->rules)
            continue;
        if (kind == SECTION_DEVICE ? !collective_traits[collective].sized : !collective_has_sizes(collective))
            return fail_at(reader, rule->line, "%s has no size that all ranks share; keep one rule an entry",
                           collective_name(collective));
        if (rule->up_to_bytes <= rule[-1].up_to_bytes)
            return fail_at(reader, rule->line,
                           "this rule's sizes overlap those of line %d; up_to must grow from rule to rule",
                           rule[-1].line);
    }
    return true;
}

static bool read_bound(struct reader *reader, const char *name, const struct document_value *value,
                       int *bound)
{
    long count = INT_MAX;
    if (!expect_text(reader, name, value))
        return false;
    if (!ascii_is_name(value->text, "max") &&
        !units_parse_count(value->text, 1, INT_MAX, &count, reader->error))
        return error_set(reader->error, "%s: '%.60s' is not a count; write it like 4, or [2, 16] for a range",
                         name, value->text);
    *bound = (int)count;
    return true;
}

static bool read_range(struct reader *reader, const struct field *field, int *least, int *most)
{
    const struct document_value *first = field->value, *last = field->value;
    if (!field->value)
        return true;
    if (field->value->kind == DOCUMENT_LIST) {
        first = field->value->first;
        last = first && first->next ? first->next : first;
        if (!first || last->next)
            return fail_at(reader, field->line, "%s takes one count or a range [LEAST, MOST]", field->name);
    }
    if (!read_bound(reader, field->name, first, least) || !read_bound(reader, field->name, last, most))
        return false;
    if (*least == INT_MAX)
        return fail_at(reader, field->line, "%s cannot start at max; write a range like [2, max]",
                       field->name);
    return *least <= *most || fail_at(reader, field->line, "the range of %s runs backward; write [%d, %d]",
                                      field->name, *most, *least);
}

static bool shapes_overlap(const struct table_entry *a, const struct table_entry *b)
{
    return a->least.nodes <= b->most.nodes && b->least.nodes <= a->most.nodes &&
           a->least.ppn <= b->most.ppn && b->least.ppn <= a->most.ppn;
}

static bool read_entry(struct reader *reader, const struct document_value *map, enum section kind,
                       enum collective collective)
{
    enum { NODES, PPN, RULES, COUNT };
    struct field fields[COUNT] = {{.name = "nodes"}, {.name = "ppn"}, {.name = "rules"}};
    struct table_entry entry = {{1, 1}, {INT_MAX, INT_MAX}, reader->rules, .line = map->line};
    if (!read_fields(reader, map, "an entry", fields, COUNT, false) ||
        !read_range(reader, &fields[NODES], &entry.least.nodes, &entry.most.nodes) ||
        !read_range(reader, &fields[PPN], &entry.least.ppn, &entry.most.ppn) ||
        !read_rules(reader, &fields[RULES], kind, collective, &entry))
        return false;

    const struct table_entries *earlier = &reader->table.entries[kind][collective];
    if (earlier->count == ENTRY_LIMIT)
        return fail_at(reader, entry.line, "more than the limit of %d entries for a collective", ENTRY_LIMIT);
    for (size_t index = 0; index < earlier->count; index++)
        if (shapes_overlap(&entry, &earlier->items[index]))
            return fail_at(reader, entry.line,
                           "this entry's nodes and ppn overlap those of line %d; narrow one of the ranges",
                           earlier->items[index].line);
    return table_add(&reader->table, kind, collective, &entry) ||
           fail_at(reader, entry.line, "out of memory");
}

static bool read_collectives(struct reader *reader, const struct field *section, enum section kind)
{
    if (!is_given(section))
        return true;
    struct field fields[COLLECTIVE_COUNT];
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        fields[collective] = (struct field){.name = collective_name(collective)};
    if (!read_fields(reader, section->value, section->name, fields, COLLECTIVE_COUNT, false))
        return false;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct field *field = &fields[collective];
        if (!is_given(field))
            continue;
        if (field->value->kind != DOCUMENT_LIST)
            return fail_at(reader, field->line, "%s needs a list of entries; start each with '- nodes: ...'",
                           field->name);
        for (const struct document_value *item = field->value->first; item; item = item->next)
            if (!read_entry(reader, item, kind, collective))
                return false;
    }
    return true;
}

static bool read_name(struct reader *reader, const struct field *field, char name[TABLE_NAME_CAPACITY])
{
    if (!field->value || !is_given(field))
        return true;
    if (!expect_text(reader, field->name, field->value))
        return false;
    return snprintf(name, TABLE_NAME_CAPACITY, "%s", field->value->text) < TABLE_NAME_CAPACITY ||
           error_set(reader->error, "%s is longer than %d bytes; shorten it", field->name,
                     TABLE_NAME_CAPACITY - 1);
}

static bool read_cluster(struct reader *reader, const struct field *section)
{
    enum { NAME, CPU, MPI, TUNED, COUNT };
    struct field fields[COUNT] = {{.name = "name"}, {.name = "cpu"}, {.name = "mpi"}, {.name = "tuned"}};
    struct table_cluster *cluster = &reader->table.cluster;
    return !is_given(section) ||
           (read_fields(reader, section->value, section->name, fields, COUNT, false) &&
            read_name(reader, &fields[NAME], cluster->name) &&
            read_name(reader, &fields[CPU], cluster->cpu) && read_name(reader, &fields[MPI], cluster->mpi) &&
            read_name(reader, &fields[TUNED], cluster->tuned));
}

static bool read_memory(struct reader *reader, const struct field *field)
{
    return !is_given(field) ||
           (read_bytes(reader, field, &reader->table.memory_bytes) &&
            (reader->table.memory_bytes ||
             error_set(reader->error, "memory cannot be 0; leave it out for the default")));
}

static bool read_topology(struct reader *reader, const struct field *field)
{
    if (!is_given(field))
        return true;
    if (!expect_text(reader, field->name, field->value))
        return false;
    reader->table.topology = strdup(field->value->text);
    return reader->table.topology || error_set(reader->error, "out of memory");
}

/* Before all else, because a newer format explains any key that is unknown here. */
static bool check_version(struct reader *reader, const struct document_value *root)
{
    const struct document_value *key = document_find_key(root, "tutti_table");
    if (!key)
        return fail_at(reader, root->line, "%s; a table starts with 'tutti_table: %d'",
                       root->kind == DOCUMENT_NOTHING ? "the file is empty" : "not a Tutti table",
                       TABLE_FORMAT_VERSION);
    long version;
    if (!expect_text(reader, "tutti_table", key->next))
        return false;
    if (!units_parse_count(key->next->text, 1, LONG_MAX, &version, reader->error))
        return error_set(reader->error, "'%.60s' is not a format version; write 'tutti_table: %d'",
                         key->next->text, TABLE_FORMAT_VERSION);
    return version <= TABLE_FORMAT_VERSION ||
           error_set(reader->error, "format version %ld is newer than this Tutti's %d; upgrade or tune again",
                     version, TABLE_FORMAT_VERSION);
}

static bool read_table(struct reader *reader, const struct document_value *root)
{
    enum { VERSION, CLUSTER, MEMORY, TOPOLOGY, FIRST_SECTION, COUNT = FIRST_SECTION + SECTION_COUNT };
    struct field fields[COUNT] = {
        {.name = "tutti_table"}, {.name = "cluster"}, {.name = "memory"}, {.name = "topology"}};
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        fields[FIRST_SECTION + kind].name = table_sections[kind].key;
    if (!reader->rules)
        return fail_at(reader, root->line, "out of memory");
    bool ok = check_version(reader, root) && read_fields(reader, root, "the table", fields, COUNT, false) &&
              read_cluster(reader, &fields[CLUSTER]) && read_memory(reader, &fields[MEMORY]) &&
              read_topology(reader, &fields[TOPOLOGY]);
    for (enum section kind = 0; ok && kind < SECTION_COUNT; kind++)
        ok = read_collectives(reader, &fields[FIRST_SECTION + kind], kind);
    return ok;
}

bool table_parse(const char *text, size_t length, const char *name, struct table *table, struct error *error)
{
    struct document document;
    if (!document_parse(text, length, name, &document, error))
        return false;
    struct reader reader = {.rules = malloc(RULE_LIMIT * sizeof *reader.rules), .error = error};
    const bool succeeded = read_table(&reader, document.root);
    free(reader.rules);
    document_free(&document);
    if (!succeeded) {
        table_free(&reader.table);
        ascii_make_printable(error->message);
        return error_prefix(error, "%s:%d", name, reader.line);
    }
    *table = reader.table;
    return true;
}

static bool parse_cluster(const char *text, size_t length, struct table_cluster *cluster)
{
    struct document document;
    struct error ignored;
    struct reader reader = {.error = &ignored};
    if (!document_parse(text, length, "", &document, reader.error))
        return false;
    const struct field section = {"cluster", .value = document_find(document.root, "cluster")};
    const bool found = is_given(&section) && read_cluster(&reader, &section);
    document_free(&document);
    if (found)
        *cluster = reader.table.cluster;
    return found;
}

bool table_parse_cluster(const char *text, size_t length, struct table_cluster *cluster)
{
    const char *rules = strcasestr(text, "\ncollectives");
    return parse_cluster(text, length, cluster) ||
           (rules && parse_cluster(text, (size_t)(rules - text), cluster));
}

bool table_is_meant(const char *text, size_t length)
{
    return !length || strlen(text) < length || strcasestr(text, "tutti_table") ||
           strcasestr(text, "collectives:");
}

bool table_read_text(const char *path, char **text, size_t *length, struct error *error)
{
    return file_read(path, TABLE_LIMIT_BYTES, text, length, error);
}

bool table_load(const char *path, struct table *table, struct error *error)
{
    char *text;
    size_t length;
    if (!table_read_text(path, &text, &length, error))
        return false;
    const bool succeeded = table_parse(text, length, path, table, error);
    free(text);
    return succeeded;
}
