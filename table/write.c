/* From a table to YAML, laid out for review: a rule a line. libyaml's emitter cannot write comments, so it
 * only quotes the names that need it. */
#include "table/write.h"

#include "base/ascii.h"

#include <errno.h>
#include <limits.h>
#include <yaml.h>

/* Whether every YAML reader takes it for the same text without quotes. */
static bool is_plain(const char *text)
{
    static const char *const reserved[] = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"};
    const size_t length = strlen(text);
    if (length == strlen("2026-12-25") && strspn(text, ASCII_DIGITS) == 4 &&
        strspn(text, ASCII_DIGITS "-") == length && text[4] == '-' && text[7] == '-')
        return true;
    for (size_t index = 0; index < sizeof reserved / sizeof *reserved; index++)
        if (ascii_is_name(text, reserved[index]))
            return false;
    return strspn(text, ASCII_LETTERS "/") > 0 && text[length - 1] != ' ' &&
           strspn(text, ASCII_LETTERS ASCII_DIGITS " ._-+/()@") == length;
}

static int write_without_line_ends(void *stream, unsigned char *bytes, size_t length)
{
    for (size_t index = 0; index < length; index++)
        if (bytes[index] != '\n')
            fputc(bytes[index], stream);
    return 1;
}

static bool write_quoted(FILE *stream, const char *text)
{
    yaml_document_t document;
    yaml_emitter_t emitter;
    if (!yaml_document_initialize(&document, NULL, NULL, NULL, true, true))
        return false;
    if (!yaml_document_add_scalar(&document, NULL, (yaml_char_t *)text, -1,
                                  YAML_DOUBLE_QUOTED_SCALAR_STYLE) ||
        !yaml_emitter_initialize(&emitter)) {
        yaml_document_delete(&document);
        return false;
    }
    yaml_emitter_set_output(&emitter, write_without_line_ends, stream);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_set_unicode(&emitter, true);
    const bool written = yaml_emitter_dump(&emitter, &document);
    yaml_emitter_delete(&emitter);
    return written;
}

static bool write_pair(FILE *stream, const char *key, const char *text, struct error *error)
{
    const bool plain = is_plain(text);
    fprintf(stream, "%s: %s", key, plain ? text : "");
    return plain || write_quoted(stream, text) ||
           error_set(error, "the table's %s, '%s', is not UTF-8 text; rename it", key, text);
}

static bool write_cluster(FILE *stream, const struct table_cluster *cluster, struct error *error)
{
    const char *const pairs[][2] = {
        {"name", cluster->name}, {"cpu", cluster->cpu}, {"mpi", cluster->mpi}, {"tuned", cluster->tuned}};
    bool started = false;
    for (size_t index = 0; index < sizeof pairs / sizeof *pairs; index++) {
        if (!*pairs[index][1])
            continue;
        fputs(started ? ", " : "cluster: {", stream);
        started = true;
        if (!write_pair(stream, pairs[index][0], pairs[index][1], error))
            return false;
    }
    fputs(started ? "}\n" : "", stream);
    return true;
}

static const char *format_size(size_t bytes, char text[UNITS_TEXT_CAPACITY])
{
    return bytes == SIZE_MAX ? "max" : units_format_bytes(bytes, text);
}

void table_write_rule(FILE *stream, int indent, const struct table_rule *rule)
{
    char text[UNITS_TEXT_CAPACITY];
    const char *name = rule->choice.algorithm, *quote = is_plain(name) ? "" : "\"";
    fprintf(stream, "%*s- {up_to: %s, algorithm: %s%s%s", indent, "", format_size(rule->up_to_bytes, text),
            quote, name, quote);
    for (enum parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        if (rule->choice.parameters.value[parameter])
            fprintf(stream, ", %s: %s", parameter_name(parameter),
                    parameter_format_value(parameter, rule->choice.parameters.value[parameter], text));
    /* In integers, because %f follows the locale. */
    if (rule->speedup >= 0.005 && rule->speedup < 1e9) {
        const long hundredths = (long)(rule->speedup * 100 + 0.5);
        fprintf(stream, ", speedup: %ld.%ld", hundredths / 100, hundredths / 10 % 10);
        if (hundredths % 10)
            fprintf(stream, "%ld", hundredths % 10);
    }
    fputs("}\n", stream);
}

static void write_range(FILE *stream, int indent, const char *start, int least, int most)
{
    fprintf(stream, "%*s", indent, "");
    if (least == most)
        fprintf(stream, "%s: %d\n", start, least);
    else if (most == INT_MAX)
        fprintf(stream, "%s: [%d, max]\n", start, least);
    else
        fprintf(stream, "%s: [%d, %d]\n", start, least, most);
}

static const char *size_meaning(enum collective collective)
{
    const struct collective_traits *traits = &collective_traits[collective];
    if (!traits->sized)
        return collective_has_sizes(collective) ? "sizes are bytes of the longest block"
                                                : "one rule for every size";
    if (traits->input == BUFFER_VARYING || traits->output == BUFFER_VARYING)
        return "sizes are mean bytes per peer";
    if (traits->input == BUFFER_EACH || traits->output == BUFFER_EACH)
        return "sizes are bytes per peer";
    return "sizes are bytes of the whole vector";
}

void table_write_entry(FILE *stream, int indent, const struct table_entry *entry)
{
    write_range(stream, indent, "- nodes", entry->least.nodes, entry->most.nodes);
    write_range(stream, indent, "  ppn", entry->least.ppn, entry->most.ppn);
    fprintf(stream, "%*s  rules:\n", indent, "");
    for (size_t rule = 0; rule < entry->rule_count; rule++)
        table_write_rule(stream, indent + 4, &entry->rules[rule]);
}

void table_write_collective(FILE *stream, int indent, enum collective collective,
                            const struct table_entries *entries)
{
    enum { COMMENT_COLUMN = 26 };
    const int used = fprintf(stream, "%*s%s: ", indent, "", collective_name(collective));
    fprintf(stream, "%*s# %s\n", used < COMMENT_COLUMN ? COMMENT_COLUMN - used : 0, "",
            size_meaning(collective));
    for (size_t index = 0; index < entries->count; index++)
        table_write_entry(stream, indent + 2, &entries->items[index]);
}

void table_write_section(FILE *stream, const struct table *table, enum section kind)
{
    static const char *const headings[SECTION_COUNT] = {
        "collectives:\n", "device:  # for buffers in GPU memory\n",
        "spread:  # for communicators that take few ranks from each cache\n",
        "sparse:  # for calls in which every rank has few peers\n",
        "projected:  # not measured: for larger jobs, with the expected speedup\n"};
    const char *heading = headings[kind];
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        if (table->entries[kind][collective].count) {
            fputs(heading, stream);
            heading = "";
            table_write_collective(stream, 2, collective, &table->entries[kind][collective]);
        }
}

bool table_write_setting(FILE *stream, const struct table *table, enum table_setting setting,
                         struct error *error)
{
    char text[UNITS_TEXT_CAPACITY];
    if (setting == TABLE_CLUSTER)
        return write_cluster(stream, &table->cluster, error);
    if (setting == TABLE_MEMORY && table->memory_bytes)
        fprintf(stream, "memory: %s  # the most that Tutti keeps a rank\n",
                format_size(table->memory_bytes, text));
    if (setting == TABLE_TOPOLOGY && table->topology) {
        if (!write_pair(stream, "topology", table->topology, error))
            return false;
        fputc('\n', stream);
    }
    return true;
}

bool table_write(const struct table *table, FILE *stream, struct error *error)
{
    fprintf(
        stream,
        "# A Tutti decision table. A call takes the first rule that its size fits; native is the MPI's own\n"
        "# collective, and speedup was measured against it. After an edit, check it with 'tutti verify'.\n"
        "tutti_table: %d\n",
        TABLE_FORMAT_VERSION);
    for (enum table_setting setting = 0; setting < TABLE_SETTING_COUNT; setting++)
        if (!table_write_setting(stream, table, setting, error))
            return false;
    for (enum section kind = 0; kind < SECTION_COUNT; kind++)
        table_write_section(stream, table, kind);
    return (fflush(stream) == 0 && !ferror(stream)) ||
           error_set(error, "cannot write the table: %s", strerror(errno));
}
