/* Reads ibnetdiscover's output. By default, and with -g, that is a record for each node, then its ports:
 *
 *     Switch 36 "S-0002c90300000001"  # "leaf1" base port 0 lid 3 lmc 0
 *     [1] "H-0002c90300000010"[1](2c90300000011)  # "node1 mlx5_0" lid 7 4xEDR
 *     Ca 1 "H-0002c90300000010"  # "node1 mlx5_0"
 *     [1](2c90300000011) "S-0002c90300000001"[1]  # lid 7 lmc 0 "leaf1" lid 3 4xEDR
 *
 * With -p, it is a line for each port:
 *
 *     CA 7 1 0x0002c90300000011 4x EDR - SW 3 1 0x0002c90300000001 ( 'node1 mlx5_0' - 'leaf1' ) */
#include "probe/formats/cabling.h"

#include <string.h>

enum { HIGHEST_LANES = 12 };

struct reader {
    struct cabling cabling;
    struct cable_end node; /* of the record that is open */
    int node_line;
    bool has_port_lines;
    struct error *error;
};

static bool take_kind(struct scan *line, const char *const names[3], enum fabric_kind *kind)
{
    static const enum fabric_kind kinds[3] = {FABRIC_SWITCH, FABRIC_HOST, FABRIC_ROUTER};
    for (int i = 0; i < 3; i++) {
        if (scan_literal(line, names[i])) {
            *kind = kinds[i];
            return true;
        }
    }
    return false;
}

static bool take_record_start(struct scan *line, enum fabric_kind *kind)
{
    int ports;
    return take_kind(line, (const char *const[]){"Switch", "Ca", "Rt"}, kind) &&
           scan_decimal(line, INT32_MAX, &ports) && scan_literal(&(struct scan){line->at, line->end}, "\"");
}

static bool take_port_start(struct scan *line, struct cable_end *end)
{
    return take_kind(line, (const char *const[]){"SW", "CA", "RT"}, &end->kind) &&
           scan_decimal(line, INT32_MAX, &end->lid) && scan_decimal(line, INT32_MAX, &end->number);
}

static bool starts_record(struct scan line)
{
    enum fabric_kind kind;
    return take_record_start(&line, &kind);
}

static bool starts_port_line(struct scan line)
{
    struct cable_end end;
    return take_port_start(&line, &end);
}

/* A shell's job notices, "[1] 4242" and "[1]+ Done", start much the same. */
static bool starts_record_port(struct scan line)
{
    int number;
    return scan_literal(&line, "[") && scan_decimal(&line, INT32_MAX, &number) && scan_literal(&line, "]") &&
           (scan_done(&line) || strchr("\"([", *line.at) || scan_past(&line, "["));
}

bool ibnetdiscover_owns(struct scan line)
{
    return starts_record(line) || starts_port_line(line);
}

static bool take_node(struct scan *line, struct cable_end *end)
{
    return scan_literal(line, "\"") && take_kind(line, (const char *const[]){"S-", "H-", "R-"}, &end->kind) &&
           scan_hexadecimal(line, &end->node_guid) && end->node_guid && scan_literal(line, "\"");
}

/* "[3]", then perhaps the number on the chassis, "[ext 13]", and the port's GUID. */
static bool take_port(struct scan *line, struct cable_end *end)
{
    if (!scan_literal(line, "[") || !scan_decimal(line, CABLING_HIGHEST_PORT, &end->number) || !end->number ||
        !scan_literal(line, "]") || (scan_literal(line, "[ext") && !scan_past(line, "]")))
        return false;
    return !scan_literal(line, "(") || (scan_hexadecimal(line, &end->port_guid) && scan_literal(line, ")"));
}

/* "4xEDR" or "4x EDR". The tool prints question marks for what it does not know. */
static void take_speed(struct scan *line, struct cable *cable)
{
    struct scan speed = scan_of("");
    if (!scan_decimal(line, HIGHEST_LANES, &cable->lanes) || !scan_literal(line, "x"))
        cable->lanes = 0;
    scan_word(line, &speed);
    cable->megabits = cable->lanes * cabling_lane_megabits(speed);
}

static bool take_lid(struct scan *line, struct cable_end *end)
{
    return !scan_literal(line, "lid") || scan_decimal(line, CABLING_HIGHEST_LID, &end->lid);
}

static bool take_remark(struct scan *line, struct cable *cable)
{
    if (!scan_literal(line, "#"))
        return scan_done(line);
    if (!take_lid(line, &cable->ends[0]))
        return false;
    scan_until(line, '"');
    if (scan_done(line))
        return true;
    if (!scan_quoted(line, '"', &cable->ends[1].description) || !take_lid(line, &cable->ends[1]))
        return false;
    take_speed(line, cable);
    return true;
}

static bool read_record(struct reader *reader, struct scan line, int number)
{
    struct cable_end *node = &reader->node;
    *node = (struct cable_end){0};
    reader->node_line = number;
    enum fabric_kind kind;
    if (!take_record_start(&line, &kind) || !take_node(&line, node) || node->kind != kind)
        return error_set(reader->error, "expected a node's GUID, as in: Switch 36 \"S-0002c90300000001\"");
    scan_until(&line, '"');
    return scan_done(&line) || scan_quoted(&line, '"', &node->description) ||
           error_set(reader->error, "the description lacks its closing quote");
}

static bool read_record_port(struct reader *reader, struct scan line, int number)
{
    if (!reader->node_line)
        return error_set(reader->error,
                         "a port comes before any Switch or Ca line; the file lacks its beginning");
    struct cable cable = {.ends = {reader->node}, .line = number};
    if (!take_port(&line, &cable.ends[0]) || !take_node(&line, &cable.ends[1]) ||
        !take_port(&line, &cable.ends[1]) || !take_remark(&line, &cable))
        return error_set(reader->error,
                         "expected a port from 1 to %d and its far end, as in: [1] "
                         "\"S-0002c90300000001\"[7] # \"leaf1\" lid 3 4xEDR",
                         CABLING_HIGHEST_PORT);
    return cabling_add(&reader->cabling, cable, reader->error);
}

static bool take_listed_end(struct scan *line, struct cable_end *end)
{
    return take_port_start(line, end) && end->lid <= CABLING_HIGHEST_LID && end->number > 0 &&
           end->number <= CABLING_HIGHEST_PORT && scan_hexadecimal(line, &end->port_guid) && end->port_guid;
}

static bool take_descriptions(struct scan *line, struct cable *cable)
{
    static const char between[] = "' - '";
    struct scan both;
    if (!scan_literal(line, "(") || !scan_quoted(line, '\'', &both) || !scan_literal(line, ")"))
        return false;
    const char *first = both.at;
    if (!scan_past(&both, between))
        return false;
    cable->ends[0].description = (struct scan){first, both.at - strlen(between)};
    cable->ends[1].description = both;
    return scan_done(line);
}

static bool read_port_line(struct reader *reader, struct scan line, int number)
{
    struct cable cable = {.line = number};
    struct scan ignored;
    reader->has_port_lines = true;
    if (take_listed_end(&line, &cable.ends[0])) {
        take_speed(&line, &cable);
        if (!cable.lanes)
            scan_word(&line, &ignored);
        if (scan_quoted(&line, '\'', &ignored))
            return true; /* a port without a cable */
        if (scan_literal(&line, "-") && take_listed_end(&line, &cable.ends[1]) &&
            take_descriptions(&line, &cable))
            return cabling_add(&reader->cabling, cable, reader->error);
    }
    return error_set(
        reader->error,
        "expected a port as in: CA 7 1 0xGUID 4x EDR - SW 3 1 0xGUID ( 'node1 mlx5_0' - 'leaf1' )");
}

static bool read_lines(struct reader *reader, struct fabric_text text)
{
    struct scan_lines lines = {.rest = text.contents};
    for (struct scan line; scan_line(&lines, &line);) {
        if ((starts_record(line) && !read_record(reader, line, lines.number)) ||
            (starts_record_port(line) && !read_record_port(reader, line, lines.number)) ||
            (starts_port_line(line) && !read_port_line(reader, line, lines.number)))
            return error_prefix(reader->error, "%s:%d", text.name, lines.number);
    }
    return reader->cabling.count > 0 ||
           error_set(reader->error,
                     "%s:%d: the file ends without a single cable; it is cut short, or the port "
                     "that ibnetdiscover used was down",
                     text.name, lines.number);
}

bool ibnetdiscover_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                        struct error *error)
{
    struct reader reader = {.cabling = {.name = text.name}, .error = error};
    const bool succeeded = read_lines(&reader, text) && cabling_build(&reader.cabling, fabric, source, error);
    source->format = reader.has_port_lines ? "ibnetdiscover -p" : "ibnetdiscover";
    cabling_free(&reader.cabling);
    return succeeded;
}
