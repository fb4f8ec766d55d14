/* An edit drops some lines and puts text before others. It assumes YAML's block style, and then proves itself
 * by reading the result back. */
#include "table/edit.h"

#include "base/ascii.h"
#include "base/document.h"
#include "table/difference.h"
#include "table/write.h"

#include <stdlib.h>

struct line {
    const char *start;
    size_t length; /* without its end */
    bool is_dropped;
    char *before; /* text to insert, or NULL */
};

struct editor {
    struct line *lines; /* from 1 to `count`, and then one that stands for the end of the file */
    int count;
    const char *line_end;
    const struct table *old, *wanted;
    FILE *draft; /* what is written here goes where insert_draft says */
    char *drafted;
    size_t drafted_length, inserted_length;
    bool has_failed;
};

static bool split_lines(struct editor *editor, const char *text, size_t length)
{
    const char *const end = text + length;
    size_t most = 3;
    for (const char *letter = text; letter < end; letter++)
        most += *letter == '\n' || *letter == '\r';
    editor->line_end = memmem(text, length, "\r\n", 2) ? "\r\n" : "\n";
    if (!(editor->lines = calloc(most, sizeof *editor->lines)))
        return false;
    while (text < end) {
        struct line *line = &editor->lines[++editor->count];
        for (line->start = text; text < end && *text != '\n' && *text != '\r'; text++)
            line->length++;
        text += text + 1 < end && text[0] == '\r' && text[1] == '\n' ? 2 : text < end;
    }
    editor->lines[editor->count + 1].start = "";
    return true;
}

/* YAML also ends lines at some Unicode characters, so its numbers may exceed ours. */
static struct line *line_at(const struct editor *editor, int number)
{
    return &editor->lines[number <= editor->count ? number : editor->count + 1];
}

static int indent_of(const struct editor *editor, int number)
{
    return (int)strspn(line_at(editor, number)->start, " ");
}

static void insert_draft(struct editor *editor, int number)
{
    struct line *line = line_at(editor, number);
    char *joined;
    if (fflush(editor->draft) != 0 || asprintf(&joined, "%s%s", line->before ? line->before : "",
                                               editor->drafted + editor->inserted_length) < 0) {
        editor->has_failed = true;
        return;
    }
    editor->inserted_length = editor->drafted_length;
    free(line->before);
    line->before = joined;
}

static void drop(const struct editor *editor, int first, int last)
{
    for (int number = first; number <= last && number <= editor->count; number++)
        editor->lines[number].is_dropped = true;
}

static bool starts_item(const struct editor *editor, int number)
{
    return line_at(editor, number)->start[indent_of(editor, number)] == '-';
}

/* Whether a key's value is a list of which each item starts a line of its own. */
static bool has_block_list(const struct editor *editor, const struct document_value *key)
{
    if (!key || key->next->kind != DOCUMENT_LIST || !key->next->first)
        return false;
    for (const struct document_value *item = key->next->first; item; item = item->next)
        if (item->line <= key->line || !starts_item(editor, item->line))
            return false;
    return true;
}

static bool is_same_rule(const struct table_entry *old, const struct table_rule *rule,
                         const struct table_entry *new, const struct table_rule *other)
{
    return table_rule_last_bytes(old, rule) == table_rule_last_bytes(new, other) &&
           choice_equals(&rule->choice, &other->choice) && rule->speedup == other->speedup;
}

/* Each new rule takes the place of the old one in which it ends. */
static void edit_rules(struct editor *editor, const struct document_value *item,
                       const struct table_entry *old, const struct table_entry *new)
{
    const struct table_rule *next = new->rules, *const end = next + new->rule_count;
    for (const struct table_rule *rule = old->rules; item; rule++, item = item->next) {
        bool stays = false;
        for (; next < end && table_rule_last_bytes(new, next) <= table_rule_last_bytes(old, rule); next++)
            if (!(stays = is_same_rule(old, rule, new, next)))
                table_write_rule(editor->draft, indent_of(editor, item->line), next);
        insert_draft(editor, item->line);
        if (!stays)
            drop(editor, item->line, item->last_line);
    }
}

static void edit_entry(struct editor *editor, const struct document_value *item,
                       const struct table_entry *old, const struct table_entry *new)
{
    const struct document_value *rules = document_find_key(item, "rules");
    if (new &&table_entries_equal(old, new))
        return;
    if (new &&has_block_list(editor, rules) && rules->line >= item->line) {
        edit_rules(editor, rules->next->first, old, new);
        return;
    }
    if (new)
        table_write_entry(editor->draft, indent_of(editor, item->line), new);
    insert_draft(editor, item->line);
    drop(editor, item->line, item->last_line);
}

/* A new entry follows the last one with a smaller shape, so a comment stays right above the entry it is
 * about. */
static void add_entry(struct editor *editor, const struct document_value *key,
                      const struct table_entries *old, const struct table_entry *new)
{
    const struct document_value *first = key->next->first;
    const int indent = indent_of(editor, first->line);
    int after = key->line;
    const struct table_entry *entry = old->items;
    for (const struct document_value *item = first; item; item = item->next, entry++)
        if (entry->least.nodes < new->least.nodes ||
            (entry->least.nodes == new->least.nodes && entry->least.ppn < new->least.ppn))
            after = item->last_line;
    table_write_entry(editor->draft, indent, new);
    insert_draft(editor, after + 1);
}

static void edit_collective(struct editor *editor, const struct document_value *key, enum section kind,
                            enum collective collective)
{
    const struct table_entries *old = &editor->old->entries[kind][collective],
                               *new = &editor->wanted->entries[kind][collective];
    bool is_changed = new->count < old->count;
    for (size_t index = 0; index < new->count; index++) {
        const struct table_entry *entry = table_find_entry(old, &new->items[index]);
        is_changed |= !entry || !table_entries_equal(entry, &new->items[index]);
    }
    if (!is_changed)
        return;
    if (!has_block_list(editor, key)) {
        table_write_collective(editor->draft, indent_of(editor, key->line), collective, new);
        insert_draft(editor, key->line);
        drop(editor, key->line, key->next->last_line);
        return;
    }
    for (size_t index = 0; index < new->count; index++)
        if (!table_find_entry(old, &new->items[index]))
            add_entry(editor, key, old, &new->items[index]);
    const struct table_entry *entry = old->items;
    for (const struct document_value *item = key->next->first; item; item = item->next, entry++)
        edit_entry(editor, item, entry, table_find_entry(new, entry));
}

static void edit_section(struct editor *editor, const struct document_value *section, enum section kind)
{
    const struct document_value *keys[COLLECTIVE_COUNT] = {0};
    enum collective collective;
    for (const struct document_value *key = section->first; key; key = key->next->next)
        if (collective_parse(key->text, &collective)) {
            keys[collective] = key;
            edit_collective(editor, key, kind, collective);
        }
    for (collective = 0; collective < COLLECTIVE_COUNT; collective++)
        if (!keys[collective] && editor->wanted->entries[kind][collective].count)
            table_write_collective(editor->draft, indent_of(editor, section->first->line), collective,
                                   &editor->wanted->entries[kind][collective]);
    insert_draft(editor, section->last_line + 1);
}

static void edit_sections(struct editor *editor, const struct document_value *root)
{
    for (enum section kind = 0; kind < SECTION_COUNT; kind++) {
        const struct document_value *section = document_find(root, table_sections[kind].key);
        if (section && section->first)
            edit_section(editor, section, kind);
    }
    for (enum section kind = 0; kind < SECTION_COUNT; kind++) {
        const struct document_value *key = document_find_key(root, table_sections[kind].key);
        if (key && key->next->first)
            continue;
        const long start = ftell(editor->draft);
        table_write_section(editor->draft, editor->wanted, kind);
        if (key && ftell(editor->draft) > start)
            drop(editor, key->line, key->next->last_line);
        insert_draft(editor, key ? key->line : root->last_line + 1);
    }
}

/* Compares the tables in that setting alone. */
static bool is_same_setting(const struct table *a, const struct table *b, enum table_setting setting)
{
    struct table changed = {a->cluster, a->memory_bytes, .topology = a->topology};
    const struct table unchanged = changed;
    if (setting == TABLE_CLUSTER)
        changed.cluster = b->cluster;
    else if (setting == TABLE_MEMORY)
        changed.memory_bytes = b->memory_bytes;
    else
        changed.topology = b->topology;
    return table_equals(&changed, &unchanged);
}

static void edit_settings(struct editor *editor, const struct document_value *root)
{
    static const char *const names[TABLE_SETTING_COUNT] = {"cluster", "memory", "topology"};
    int after = document_find(root, "tutti_table")->last_line;
    for (enum table_setting setting = 0; setting < TABLE_SETTING_COUNT; setting++) {
        const struct document_value *key = document_find_key(root, names[setting]);
        if (!is_same_setting(editor->old, editor->wanted, setting)) {
            editor->has_failed |=
                !table_write_setting(editor->draft, editor->wanted, setting, &(struct error){0});
            insert_draft(editor, key ? key->line : after + 1);
            if (key)
                drop(editor, key->line, key->next->last_line);
        }
        after = key ? key->next->last_line : after;
    }
}

/* The offset of the line's comment, or its length if it has none. */
static size_t find_comment(const struct line *line)
{
    char quote = '\0';
    for (size_t index = 0; index < line->length; index++) {
        const char letter = line->start[index], previous = (char)(index ? line->start[index - 1] : ' ');
        if (quote == '"' && letter == '\\')
            index++;
        else if (quote)
            quote = (char)(letter == quote ? '\0' : quote);
        else if ((letter == '"' || letter == '\'') && strchr(" \t:,[{'", previous))
            quote = letter;
        else if (letter == '#' && strchr(" \t\xbf", previous)) /* the last is the end of a byte-order mark */
            return index;
    }
    return line->length;
}

static void print_comment(const struct editor *editor, int number, int indent, const char *unless_in,
                          FILE *stream)
{
    const struct line *line = &editor->lines[number];
    const size_t start = find_comment(line), length = line->length - start;
    if (length && !(unless_in && memmem(unless_in, strlen(unless_in), line->start + start, length)))
        fprintf(stream, "%*s%.*s%s", indent, "", (int)length, line->start + start, editor->line_end);
}

static void print_text(const struct editor *editor, const char *text, FILE *stream)
{
    for (; text && *text; text++)
        if (*text == '\n')
            fputs(editor->line_end, stream);
        else
            fputc(*text, stream);
}

static void print_edited(const struct editor *editor, FILE *stream)
{
    for (int number = 1; number <= editor->count; number++) {
        const struct line *line = &editor->lines[number];
        if (line->is_dropped)
            print_comment(editor, number, indent_of(editor, number), line->before, stream);
        print_text(editor, line->before, stream);
        if (!line->is_dropped)
            fprintf(stream, "%.*s%s", (int)line->length, line->start, editor->line_end);
    }
    print_text(editor, editor->lines[editor->count + 1].before, stream);
}

static void print_afresh(const struct editor *editor, FILE *stream)
{
    const char *standard = editor->drafted + editor->inserted_length;
    for (int number = 1; number <= editor->count; number++)
        print_comment(editor, number, 0, standard, stream);
    print_text(editor, standard, stream);
}

/* Returns NULL unless what `print` gives reads back as the wanted table. */
static char *render(const struct editor *editor, void (*print)(const struct editor *, FILE *),
                    struct error *error)
{
    char *text = NULL;
    size_t length;
    struct table table = {0};
    FILE *stream = open_memstream(&text, &length);
    error_format(error, "out of memory for the table");
    if (!stream)
        return NULL;
    print(editor, stream);
    if (fclose(stream) != 0 || !table_parse(text, length, "the new table", &table, error) ||
        !table_equals(&table, editor->wanted)) {
        free(text);
        text = NULL;
    }
    table_free(&table);
    return text;
}

static char *edit_lines(struct editor *editor, const char *text, size_t length)
{
    struct error ignored;
    struct document document;
    struct table old;
    if (!table_parse(text, length, "", &old, &ignored))
        return NULL;
    char *edited = NULL;
    if (document_parse(text, length, "", &document, &ignored)) {
        editor->old = &old;
        edit_settings(editor, document.root);
        edit_sections(editor, document.root);
        edited = editor->has_failed ? NULL : render(editor, print_edited, &ignored);
        editor->old = NULL;
        document_free(&document);
    }
    table_free(&old);
    return edited;
}

char *table_edit(const char *text, size_t length, const struct table *wanted, struct error *error)
{
    struct editor editor = {.wanted = wanted};
    char *edited = NULL;
    if (memchr(text, '\0', length))
        error_format(error, "its comments cannot be kept, as it is UTF-16; save it as UTF-8");
    else if (!split_lines(&editor, text, length) ||
             !(editor.draft = open_memstream(&editor.drafted, &editor.drafted_length)))
        error_format(error, "out of memory for the table");
    else if (!(edited = edit_lines(&editor, text, length)) && table_write(wanted, editor.draft, error))
        edited = render(&editor, print_afresh, error);
    if (editor.draft)
        fclose(editor.draft);
    free(editor.drafted);
    for (int number = 1; editor.lines && number <= editor.count + 1; number++)
        free(editor.lines[number].before);
    free(editor.lines);
    return edited;
}
