/* Reads Slurm's topology.conf, of trees or of blocks, and the output of `scontrol show topology`:
 *
 *     SwitchName=leaf1 Nodes=node[01-18]
 *     SwitchName=spine Level=1 LinkSpeed=1 Nodes=node[01-36] Switches=leaf[1-2]
 *     BlockName=rack1 Nodes=node[01-18]
 *
 * A block becomes a switch. LinkSpeed is left out, since it has no unit. */
#include "base/array.h"
#include "fabric/builder.h"
#include "fabric/hostlist.h"
#include "probe/formats/readers.h"

#include <string.h>

/* Its index is its switch's handle in the builder, since the switches are added first. */
struct record {
    struct scan name, nodes, switches, level;
    int line;
    int first_child, child_count;
    int parent_count, last_parent;
};

struct reader {
    struct fabric_builder *builder;
    struct record *records;
    int *children;
    int *last_leaf; /* for each host */
    int record_count, child_count, host_count;
    int64_t listed_names;
    int current; /* the record whose list is being expanded */
    bool has_blocks;
};

static bool take_key(struct scan *line, const char *key)
{
    struct scan rest = *line;
    if (!scan_literal(&rest, key) || !scan_literal(&rest, "="))
        return false;
    *line = rest;
    return true;
}

bool slurm_owns(struct scan line)
{
    return take_key(&line, "SwitchName") || take_key(&line, "BlockName");
}

static bool starts_setting(struct scan text)
{
    struct scan word;
    return scan_word(&text, &word) && (scan_past(&word, "=") || scan_literal(&text, "="));
}

/* Runs up to the next setting, so that "Nodes=a, b" is one list. */
static struct scan take_value(struct scan *line)
{
    struct scan word, quoted;
    scan_done(line);
    struct scan value = {line->at, line->at};
    while (!starts_setting(*line) && scan_word(line, &word))
        value.end = word.end;
    word = value;
    if (scan_quoted(&word, '"', &quoted) && scan_done(&word))
        return quoted;
    return scan_equals(value, "(null)") ? scan_of("") : value;
}

static bool take_settings(struct scan line, struct record *record, struct error *error)
{
    while (!scan_done(&line)) {
        struct scan ignored = {0}, *value = &ignored;
        const struct scan setting = line;
        if (take_key(&line, "SwitchName") || take_key(&line, "BlockName"))
            value = &record->name;
        else if (take_key(&line, "Nodes"))
            value = &record->nodes;
        else if (take_key(&line, "Switches"))
            value = &record->switches;
        else if (take_key(&line, "Level"))
            value = &record->level;
        else if (!take_key(&line, "LinkSpeed") && !take_key(&line, "BlockIndex") &&
                 !take_key(&line, "BlockSize"))
            return error_set(error, "expected Nodes= or Switches=, not '%.*s'", SCAN_QUOTE(setting));
        if (value->at)
            return error_set(error, "'%.*s' repeats a setting; each switch has a line of its own",
                             SCAN_QUOTE(setting));
        *value = take_value(&line);
        if (scan_length(*value) && value->end[-1] == ',')
            return error_set(error,
                             "a list ends in a comma; to continue it on the next line, add a backslash");
    }
    return true;
}

static bool add_record(struct reader *reader, struct scan line, int number, struct error *error)
{
    struct record record = {.line = number, .last_parent = FABRIC_NONE};
    if (!take_settings(line, &record, error))
        return false;
    /* Only scontrol prints levels, and it repeats every host under each switch above its leaf. */
    if (record.level.at && scan_length(record.switches))
        record.nodes.end = record.nodes.at;
    if (!hostlist_count(record.nodes, &reader->listed_names, error) ||
        !hostlist_count(record.switches, &reader->listed_names, error))
        return false;

    struct scan rest = record.name, word;
    if (!scan_word(&rest, &word) || !scan_done(&rest) || scan_length(word) >= FABRIC_NAME_CAPACITY)
        return error_set(error, "expected one name, then Nodes= or Switches=, not '%.*s'",
                         SCAN_QUOTE(record.name));

    char name[FABRIC_NAME_CAPACITY];
    const int handle = fabric_add_node(reader->builder, FABRIC_SWITCH, scan_copy(word, name, sizeof name), 0);
    if (handle == FABRIC_NONE)
        return fabric_builder_check(reader->builder, error);
    if (handle < reader->record_count)
        return error_set(error, "'%s' is already defined on line %d", name, reader->records[handle].line);
    struct record *records = array_grow(reader->records, reader->record_count, sizeof *records);
    if (!records)
        return error_set(error, "out of memory");
    reader->records = records;
    records[reader->record_count++] = record;
    reader->has_blocks |= take_key(&line, "BlockName");
    return true;
}

/* Passing over these lines would lose hosts without a word. */
static bool check_foreign_line(struct scan line, struct error *error)
{
    struct scan rest = line, word;
    if (scan_word(&rest, &word) && scan_equals(word, "Include") && scan_word(&rest, &word) &&
        scan_done(&rest))
        return error_set(error,
                         "Include is not followed; use the output of 'scontrol show topology' instead");
    rest = line;
    if (take_key(&rest, "AggregatedBlock") || !(starts_setting(line) || scan_literal(&rest, "SwitchName")))
        return true;
    return (!scan_past(&rest, "Nodes=") && !scan_past(&rest, "Switches=")) ||
           error_set(error, "expected SwitchName= or BlockName= at the start of '%.*s'", SCAN_QUOTE(line));
}

/* Copies a line, and those that backslashes join to it, to `*space` without their comments. */
static bool take_statement(struct scan_lines *lines, char **space, struct scan *statement)
{
    struct scan line;
    if (!scan_line(lines, &line))
        return false;
    statement->at = *space;
    for (bool continued = true; continued;) {
        struct scan code = scan_until(&line, '#');
        struct scan rest = {memrchr(code.at, '\\', scan_length(code)), code.end};
        const char *backslash = rest.at;
        continued = backslash && scan_literal(&rest, "\\") && scan_done(&rest);
        if (continued)
            code.end = backslash;
        *space = mempcpy(*space, code.at, scan_length(code));
        continued = continued && scan_line(lines, &line);
        if (continued && starts_setting(line))
            *(*space)++ = ' ';
    }
    statement->end = *space;
    return true;
}

static bool read_records(struct reader *reader, struct fabric_text text, char *space, struct error *error)
{
    struct scan_lines lines = {.rest = text.contents};
    struct scan statement;
    for (int number = 1; take_statement(&lines, &space, &statement); number = lines.number + 1) {
        if (!(slurm_owns(statement) ? add_record(reader, statement, number, error)
                                    : check_foreign_line(statement, error)))
            return error_prefix(error, "%s:%d", text.name, number);
    }
    return true;
}

static bool append(int **items, int *count, int item, struct error *error)
{
    int *grown = array_grow(*items, *count, sizeof *grown);
    if (!grown)
        return error_set(error, "out of memory");
    *items = grown;
    grown[(*count)++] = item;
    return true;
}

/* Leaves come first, so an upper switch gets a cable only to a host that no leaf has. */
static bool connect_host(const char *name, void *context, struct error *error)
{
    struct reader *reader = context;
    const int handle = fabric_add_node(reader->builder, FABRIC_HOST, name, 0),
              host = handle - reader->record_count;
    if (handle == FABRIC_NONE)
        return fabric_builder_check(reader->builder, error);
    if (host < reader->host_count) {
        if (reader->last_leaf[host] == reader->current ||
            scan_length(reader->records[reader->current].switches))
            return true;
        reader->last_leaf[host] = reader->current;
    } else if (!append(&reader->last_leaf, &reader->host_count, reader->current, error)) {
        return false;
    }
    fabric_connect(reader->builder, reader->current, handle);
    return true;
}

static bool connect_switch(const char *name, void *context, struct error *error)
{
    struct reader *reader = context;
    const int handle = fabric_add_node(reader->builder, FABRIC_SWITCH, name, 0);
    if (handle == FABRIC_NONE)
        return fabric_builder_check(reader->builder, error);
    if (handle >= reader->record_count)
        return error_set(error, "Switches= names '%s', which no SwitchName= line defines", name);
    struct record *child = &reader->records[handle];
    if (child->last_parent == reader->current)
        return true;
    child->last_parent = reader->current;
    child->parent_count++;
    reader->records[reader->current].child_count++;
    fabric_connect(reader->builder, reader->current, handle);
    return append(&reader->children, &reader->child_count, handle, error);
}

static bool connect_records(struct reader *reader, bool leaves, const char *name, struct error *error)
{
    for (reader->current = 0; reader->current < reader->record_count; reader->current++) {
        struct record *record = &reader->records[reader->current];
        if (leaves != (scan_length(record->switches) == 0))
            continue;
        record->first_child = reader->child_count;
        if (!hostlist_expand(record->switches, connect_switch, reader, error) ||
            !hostlist_expand(record->nodes, connect_host, reader, error))
            return error_prefix(error, "%s:%d", name, record->line);
    }
    return true;
}

/* Peels the switches off from the roots down. What is left is on a loop, or below one. */
static void peel_from_roots(struct reader *reader, int *queue)
{
    int count = 0;
    for (int i = 0; i < reader->record_count; i++) {
        if (!reader->records[i].parent_count)
            queue[count++] = i;
    }
    for (int next = 0; next < count; next++) {
        const struct record *record = &reader->records[queue[next]];
        for (int i = record->first_child; i < record->first_child + record->child_count; i++) {
            if (--reader->records[reader->children[i]].parent_count == 0)
                queue[count++] = reader->children[i];
        }
    }
}

static const struct record *find_loop(struct reader *reader)
{
    struct record *records = reader->records;
    const struct record *found = NULL;
    for (int parent = 0; parent < reader->record_count; parent++) {
        for (int i = 0; records[parent].parent_count && i < records[parent].child_count; i++) {
            records[reader->children[records[parent].first_child + i]].last_parent = parent;
            found = &records[parent];
        }
    }
    for (int climbed = 0; found && climbed < reader->record_count; climbed++)
        found = &records[found->last_parent];
    return found;
}

static bool check_is_tree(struct reader *reader, const char *name, struct error *error)
{
    if (!reader->host_count)
        return error_set(error, "%s: no switch or block has any Nodes=", name);
    int *queue = calloc(reader->record_count, sizeof *queue);
    if (!queue)
        return error_set(error, "%s: out of memory", name);
    peel_from_roots(reader, queue);
    free(queue);
    const struct record *loop = find_loop(reader);
    return !loop || error_set(error,
                              "%s:%d: switch '%.*s' is below itself; Switches= lists only the switches one "
                              "level down",
                              name, loop->line, SCAN_QUOTE(loop->name));
}

bool slurm_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                struct error *error)
{
    struct reader reader = {.builder = fabric_builder_create()};
    char *space = malloc(scan_length(text.contents) + 1);
    const bool succeeded =
        (space || error_set(error, "%s: out of memory", text.name)) &&
        read_records(&reader, text, space, error) && connect_records(&reader, true, text.name, error) &&
        connect_records(&reader, false, text.name, error) && check_is_tree(&reader, text.name, error);
    source->format = reader.has_blocks ? "Slurm blocks" : "Slurm tree";
    free(space);
    free(reader.records);
    free(reader.children);
    free(reader.last_leaf);
    if (succeeded)
        return fabric_build(reader.builder, fabric, error) || error_prefix(error, "%s", text.name);
    fabric_builder_free(reader.builder);
    return false;
}
