/* Reads Slurm's topology.conf, of trees, blocks or rings, and the output of `scontrol show topology`:
 *
 *     SwitchName=leaf1 Nodes=node[01-18]
 *     SwitchName=spine Level=1 LinkSpeed=1 Nodes=node[01-36] Switches=leaf[1-2]
 *     BlockName=rack1 Nodes=node[01-18]
 *     RingName=ring1 Nodes=node[01-08]
 *
 * A block or a ring becomes a switch. LinkSpeed is left out, since it has no unit. */
#include "probe/formats/readers.h"
#include "probe/formats/slurm_tree.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    struct slurm_tree tree;
    const char *format;
};

static bool take_key(struct scan *line, const char *key)
{
    struct scan rest = *line;
    if (!scan_literal(&rest, key) || !scan_literal(&rest, "="))
        return false;
    *line = rest;
    return true;
}

static bool take_name_key(struct scan *line)
{
    return take_key(line, "SwitchName") || take_key(line, "BlockName") || take_key(line, "RingName");
}

bool slurm_owns(struct scan line)
{
    return take_name_key(&line);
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

static bool take_settings(struct scan line, struct slurm_switch *record, struct scan *level,
                          struct error *error)
{
    while (!scan_done(&line)) {
        struct scan ignored = {0}, *value = &ignored;
        const struct scan setting = line;
        if (take_name_key(&line))
            value = &record->name;
        else if (take_key(&line, "Nodes"))
            value = &record->nodes;
        else if (take_key(&line, "Switches"))
            value = &record->switches;
        else if (take_key(&line, "Level"))
            value = level;
        else if (!take_key(&line, "LinkSpeed") && !take_key(&line, "BlockIndex") &&
                 !take_key(&line, "BlockSize") && !take_key(&line, "RingIndex") &&
                 !take_key(&line, "RingSize"))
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
    struct slurm_switch record = {.line = number};
    struct scan level = {0};
    if (!take_settings(line, &record, &level, error))
        return false;
    /* Only scontrol prints levels, and it repeats every host under each switch above its leaf. */
    if (level.at && scan_length(record.switches))
        record.nodes.end = record.nodes.at;
    if (take_key(&line, "BlockName"))
        reader->format = "Slurm blocks";
    else if (take_key(&line, "RingName"))
        reader->format = "Slurm rings";
    return slurm_tree_add(&reader->tree, record, error);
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
           error_set(error, "expected SwitchName= or BlockName= or RingName= at the start of '%.*s'",
                     SCAN_QUOTE(line));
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

bool slurm_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                struct error *error)
{
    struct reader reader = {.tree.builder = fabric_builder_create(), .format = "Slurm tree"};
    char *space = malloc(scan_length(text.contents) + 1);
    const bool is_whole = (space || error_set(error, "%s: out of memory", text.name)) &&
                          read_records(&reader, text, space, error);
    const bool succeeded = slurm_tree_finish(&reader.tree, is_whole, text.name, fabric, error);
    source->format = reader.format;
    free(space);
    return succeeded;
}
