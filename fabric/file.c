/* Tutti's own fabric file, which docs/fabric.md describes. */
#include "base/file.h"
#include "base/scan.h"
#include "fabric/builder.h"
#include "fabric/private.h"

#include <inttypes.h>
#include <stdlib.h>

enum { FILE_VERSION = 1, NUMBER_LIMIT = 1 << 30 };

static const char *const KIND_NAMES[FABRIC_KIND_COUNT] = {"switch", "host", "aggregator", "router"};

static void write_end(FILE *stream, const struct fabric_port *port)
{
    fprintf(stream, " %d %d %d %" PRIx64 " \"%s\"", port->node, port->number, port->lid, port->guid,
            port->adapter);
}

static void write_table(FILE *stream, const struct fabric *fabric, int switch_node)
{
    static const char digits[] = "0123456789abcdef";
    fprintf(stream, "routes %d ", switch_node);
    for (int i = 0; i < fabric->index.host_port_count; i++) {
        const int port = fabric_forward(fabric, switch_node, fabric->index.first_host_port + i);
        const int number = port == FABRIC_NONE ? 0 : fabric->ports[port].number;
        putc_unlocked(digits[number / 16], stream);
        putc_unlocked(digits[number % 16], stream);
    }
    fputc('\n', stream);
}

static bool write_fabric(FILE *stream, const void *context, struct error *error)
{
    (void)error;
    const struct fabric *fabric = context;
    fprintf(stream, "tutti_fabric %d\n", FILE_VERSION);
    for (const struct fabric_node *node = fabric->nodes; node < fabric->nodes + fabric->node_count; node++)
        fprintf(stream, "%s %" PRIx64 " \"%s\"\n", KIND_NAMES[node->kind], node->guid, node->name);
    for (int i = 0; i < fabric->port_count; i++) {
        const struct fabric_port *port = &fabric->ports[i];
        if (port->peer < i)
            continue;
        fprintf(stream, "link %d %d", port->lanes, port->megabits);
        write_end(stream, port);
        write_end(stream, &fabric->ports[port->peer]);
        fputc('\n', stream);
    }
    for (int node = 0; node < fabric->switch_count; node++) {
        if (fabric->index.tables[node])
            write_table(stream, fabric, node);
    }
    fputs("end\n", stream);
    return true;
}

bool fabric_save(const struct fabric *fabric, const char *path, struct error *error)
{
    return file_replace(path, write_fabric, fabric, error);
}

char *fabric_format(const struct fabric *fabric, size_t *length)
{
    char *text = NULL;
    FILE *stream = open_memstream(&text, length);
    if (!stream)
        return NULL;
    const bool written = write_fabric(stream, fabric, NULL) && !ferror(stream);
    if (fclose(stream) == 0 && written)
        return text;
    free(text);
    return NULL;
}

struct reader {
    struct scan_lines lines;
    struct scan line, keyword; /* the line without its keyword, which is empty after the last line */
    struct error *error;
};

static void next_line(struct reader *reader)
{
    while (scan_line(&reader->lines, &reader->line)) {
        if (scan_word(&reader->line, &reader->keyword) && *reader->keyword.at != '#')
            return;
    }
    reader->keyword = scan_of("");
}

static bool damaged(const struct reader *reader, const char *expected)
{
    return error_set(reader->error, "expected %s; the file is %s, so have 'tutti tune' write it again",
                     expected, scan_length(reader->keyword) ? "damaged" : "cut short");
}

static bool read_version(struct reader *reader)
{
    int version;
    next_line(reader);
    if (!scan_equals(reader->keyword, "tutti_fabric") || !scan_decimal(&reader->line, NUMBER_LIMIT, &version))
        return error_set(reader->error, "not a fabric file of Tutti's, which starts with 'tutti_fabric %d'",
                         FILE_VERSION);
    if (version != FILE_VERSION)
        return error_set(reader->error,
                         "fabric file version %d needs another release; this one reads version %d", version,
                         FILE_VERSION);
    next_line(reader);
    return true;
}

static bool read_text(struct scan *line, char *text, size_t capacity)
{
    if (!scan_literal(line, "\""))
        return false;
    scan_copy(scan_until(line, '"'), text, capacity);
    return scan_literal(line, "\"");
}

static enum fabric_kind kind_named(struct scan word)
{
    enum fabric_kind kind = 0;
    while (kind < FABRIC_KIND_COUNT && !scan_equals(word, KIND_NAMES[kind]))
        kind++;
    return kind;
}

static bool read_nodes(struct reader *reader, struct fabric_builder *builder)
{
    int count = 0;
    for (enum fabric_kind kind; (kind = kind_named(reader->keyword)) < FABRIC_KIND_COUNT; next_line(reader)) {
        uint64_t guid;
        char name[FABRIC_NAME_CAPACITY];
        if (!scan_hexadecimal(&reader->line, &guid) || !read_text(&reader->line, name, sizeof name) ||
            !scan_done(&reader->line))
            return damaged(reader, "a GUID and a name in quotes");
        if (fabric_add_node(builder, kind, name, guid) != count++)
            return fabric_builder_check(builder, reader->error) && damaged(reader, "each node once");
    }
    return true;
}

static bool read_end(struct scan *line, struct fabric_end *end, char adapter[FABRIC_ADAPTER_CAPACITY])
{
    end->adapter = adapter;
    return scan_decimal(line, NUMBER_LIMIT, &end->node) && scan_decimal(line, NUMBER_LIMIT, &end->number) &&
           end->number > 0 && scan_decimal(line, UINT16_MAX, &end->lid) &&
           scan_hexadecimal(line, &end->guid) && read_text(line, adapter, FABRIC_ADAPTER_CAPACITY);
}

static bool read_links(struct reader *reader, struct fabric_builder *builder)
{
    for (struct scan *line = &reader->line; scan_equals(reader->keyword, "link"); next_line(reader)) {
        struct fabric_link link;
        char adapters[2][FABRIC_ADAPTER_CAPACITY];
        if (!scan_decimal(line, NUMBER_LIMIT, &link.lanes) ||
            !scan_decimal(line, INT32_MAX, &link.megabits) || !read_end(line, &link.ends[0], adapters[0]) ||
            !read_end(line, &link.ends[1], adapters[1]) || !scan_done(line))
            return damaged(reader, "a link's lanes, speed and two ends");
        fabric_add_link(builder, &link);
        if (!fabric_builder_check(builder, reader->error))
            return false;
    }
    return true;
}

static bool read_table(struct reader *reader, struct fabric *fabric)
{
    const struct fabric_index *index = &fabric->index;
    struct scan *line = &reader->line;
    int node;
    if (!scan_decimal(line, fabric->switch_count - 1, &node) || scan_done(line) ||
        scan_length(*line) != 2 * (size_t)index->host_port_count)
        return damaged(reader, "a switch and a route to each host port");
    for (int i = 0; i < index->host_port_count; i++) {
        const unsigned high = scan_digit(line->at[2 * i]), low = scan_digit(line->at[2 * i + 1]);
        if (high >= 16 || low >= 16)
            return damaged(reader, "hexadecimal port numbers");
        if (!fabric_set_route(fabric, node, index->first_host_port + i, (int)(16 * high + low),
                              reader->error))
            return false;
    }
    return true;
}

static bool read_fabric(struct reader *reader, struct fabric **fabric)
{
    struct fabric_builder *builder = fabric_builder_create();
    if (!read_version(reader) || !read_nodes(reader, builder) || !read_links(reader, builder)) {
        fabric_builder_free(builder);
        return false;
    }
    if (!fabric_build(builder, fabric, reader->error))
        return false;
    for (; scan_equals(reader->keyword, "routes"); next_line(reader)) {
        if (!read_table(reader, *fabric))
            return false;
    }
    return scan_equals(reader->keyword, "end") || damaged(reader, "'end'");
}

bool fabric_parse(const char *text, size_t length, const char *name, struct fabric **fabric,
                  struct error *error)
{
    struct reader reader = {.lines = {.rest = {text, text + length}}, .error = error};
    struct fabric *parsed = NULL;
    if (!read_fabric(&reader, &parsed)) {
        fabric_free(parsed);
        return error_prefix(error, "%s:%d", name, reader.lines.number ? reader.lines.number : 1);
    }
    *fabric = parsed;
    return true;
}
