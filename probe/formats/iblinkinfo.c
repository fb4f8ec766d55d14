/* Reads iblinkinfo's output. By default that is a heading for each node, then a line for each of its ports:
 *
 *     Switch: 0x0002c90300000001 leaf1:
 *         3  1[  ] ==( 4X  25.78125 Gbps Active/  LinkUp)==>  7  1[  ] "node1 mlx5_0" ( )
 *     CA: node1 mlx5_0:
 *         0x0002c90300000011  7  1[  ] ==( 4X  25.78125 Gbps Active/  LinkUp)==>  3  1[  ] "leaf1" ( )
 *
 * With -l there are no headings: a line starts with its port's GUID and quoted name, and the far end has a
 * GUID too. In neither form does a line say what is at its far end, so that is looked up by LID once all
 * lines are read. */
#include "probe/formats/cabling.h"

#include <stdlib.h>
#include <string.h>

enum { HIGHEST_LANES = 12 };

struct lid_owner {
    uint64_t guid;
    enum fabric_kind kind;
    int number;     /* of the first port seen; 0 if none was */
    bool is_listed; /* it has lines of its own */
};

struct reader {
    struct cabling cabling; /* with ends that are not identified yet */
    struct cable_end node;  /* of the last heading */
    bool has_heading;
    int without_lid;          /* links that are left out for that */
    struct lid_owner *owners; /* by LID */
    struct error *error;
};

bool iblinkinfo_owns(struct scan line)
{
    return scan_past(&line, "] ==(") && scan_past(&line, ")==>");
}

/* Older versions have no colon after "Switch". */
static bool take_heading(struct scan line, struct cable_end *node)
{
    struct cable_end found = {.kind = FABRIC_SWITCH};
    if (!scan_length(line) || line.end[-1] != ':')
        return false;
    line.end--;
    if (scan_literal(&line, "Switch")) {
        scan_literal(&line, ":");
        if (!scan_hexadecimal(&line, &found.node_guid))
            return false;
    } else if (scan_literal(&line, "CA:")) {
        found.kind = FABRIC_HOST;
    } else if (scan_literal(&line, "Router:")) {
        found.kind = FABRIC_ROUTER;
    } else {
        return false;
    }
    scan_done(&line);
    found.description = line;
    *node = found;
    return true;
}

static void take_guid(struct scan *line, struct cable_end *end)
{
    struct scan rest = *line;
    if (scan_literal(&rest, "0x"))
        scan_hexadecimal(line, &end->port_guid);
}

static bool take_port(struct scan *line, struct cable_end *end)
{
    return scan_decimal(line, CABLING_HIGHEST_LID, &end->lid) &&
           scan_decimal(line, CABLING_HIGHEST_PORT, &end->number) && end->number && scan_literal(line, "[") &&
           scan_past(line, "]");
}

/* "4X 25.78125 Gbps", a lane's rate on the wire. Only a remark tells FDR10 from QDR. */
static void take_speed(struct scan link, struct cable *cable)
{
    static const struct {
        int gigabits;
        const char *name;
    } speeds[] = {{2, "SDR"},  {5, "DDR"},  {10, "QDR"},  {14, "FDR"},
                  {25, "EDR"}, {53, "HDR"}, {106, "NDR"}, {212, "XDR"}};
    int gigabits = 0;
    if (!scan_decimal(&link, HIGHEST_LANES, &cable->lanes) || !scan_literal(&link, "X"))
        cable->lanes = 0;
    scan_decimal(&link, INT32_MAX, &gigabits);
    for (size_t index = 0; index < sizeof speeds / sizeof *speeds; index++)
        if (speeds[index].gigabits == gigabits)
            cable->megabits =
                cable->lanes *
                cabling_lane_megabits(scan_of(scan_past(&link, "FDR10") ? "FDR10" : speeds[index].name));
}

/* Only a switch has several ports under one LID. */
static bool note_owner(struct reader *reader, const struct cable_end *end, bool is_listed)
{
    struct lid_owner *owner = &reader->owners[end->lid];
    const uint64_t guid = end->node_guid ? end->node_guid : end->port_guid;
    if (guid && owner->guid && guid != owner->guid)
        return error_set(reader->error, "LID %d belongs to two ports; save each subnet in a file of its own",
                         end->lid);
    if (!owner->number)
        *owner = (struct lid_owner){.kind = FABRIC_HOST, .number = end->number};
    if (owner->number != end->number)
        owner->kind = FABRIC_SWITCH;
    else if (end->kind != FABRIC_HOST)
        owner->kind = end->kind;
    owner->guid = guid ? guid : owner->guid;
    owner->is_listed |= is_listed;
    return true;
}

static bool take_near_end(const struct reader *reader, struct scan near, struct cable_end *end)
{
    take_guid(&near, end);
    if (scan_quoted(&near, '"', &end->description)) {
        scan_done(&end->description);
    } else {
        const uint64_t port_guid = end->port_guid;
        *end = reader->node;
        end->port_guid = port_guid;
        if (!reader->has_heading || (end->kind == FABRIC_SWITCH) == (port_guid != 0))
            return false;
    }
    return take_port(&near, end);
}

static bool read_port(struct reader *reader, struct scan line, int number)
{
    struct cable cable = {.ends = {{.kind = FABRIC_HOST}, {.kind = FABRIC_HOST}}, .line = number};
    struct scan near = line, far = line;
    scan_past(&far, "] ==(");
    struct scan link = far;
    near.end = far.at - strlen(" ==(");
    scan_past(&far, ")==>");
    link.end = far.at;
    struct scan rest = far;
    const bool has_cable = !scan_literal(&rest, "[") && !scan_literal(&rest, "\"");
    take_guid(&far, &cable.ends[1]);
    if (!take_near_end(reader, near, &cable.ends[0]) ||
        (has_cable &&
         (!take_port(&far, &cable.ends[1]) || !scan_quoted(&far, '"', &cable.ends[1].description))))
        return error_set(reader->error,
                         "expected a port under its Switch: or CA: line, as in: 3 1[ ] ==( 4X 25.78125 Gbps "
                         "Active/ LinkUp)==> 7 1[ ] \"node1 mlx5_0\"");
    if (cable.ends[0].lid && !note_owner(reader, &cable.ends[0], true))
        return false;
    if (!has_cable || !cable.ends[0].lid || !cable.ends[1].lid) {
        reader->without_lid += has_cable;
        return true;
    }
    take_speed(link, &cable);
    return note_owner(reader, &cable.ends[1], false) && cabling_add(&reader->cabling, cable, reader->error);
}

static bool read_lines(struct reader *reader, struct fabric_text text)
{
    struct scan_lines lines = {.rest = text.contents};
    for (struct scan line; scan_line(&lines, &line);) {
        struct scan rest = line;
        if (take_heading(line, &reader->node))
            reader->has_heading = true;
        else if (scan_literal(&rest, "#") || !scan_past(&rest, "] ==("))
            continue;
        else if (!(iblinkinfo_owns(line) ? read_port(reader, line, lines.number)
                                         : error_set(reader->error, "the line is cut short")))
            return error_prefix(reader->error, "%s:%d", text.name, lines.number);
    }
    return true;
}

static void identify(const struct reader *reader, struct cable_end *end)
{
    const struct lid_owner *owner = &reader->owners[end->lid];
    end->kind = owner->kind;
    end->lacks_guid = !owner->guid;
    end->port_guid = owner->guid ? owner->guid : (uint64_t)end->lid;
    end->node_guid = 0;
}

/* --switches-only leaves out every host's own line, which does not make the file incomplete. */
static bool add_cables(const struct reader *reader, struct cabling *cabling)
{
    bool lists_hosts = false;
    for (int lid = 0; lid <= CABLING_HIGHEST_LID; lid++)
        lists_hosts |= reader->owners[lid].is_listed && reader->owners[lid].kind == FABRIC_HOST;
    for (int index = 0; index < reader->cabling.count; index++) {
        struct cable cable = reader->cabling.cables[index];
        identify(reader, &cable.ends[0]);
        identify(reader, &cable.ends[1]);
        for (int copies = 1 + (!lists_hosts && cable.ends[0].kind != cable.ends[1].kind); copies; copies--)
            if (!cabling_add(cabling, cable, reader->error))
                return error_prefix(reader->error, "%s", cabling->name);
    }
    return true;
}

bool iblinkinfo_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                     struct error *error)
{
    struct reader reader = {.owners = calloc(CABLING_HIGHEST_LID + 1, sizeof *reader.owners), .error = error};
    struct cabling cabling = {.name = text.name};
    const bool succeeded = (reader.owners || error_set(error, "%s: out of memory", text.name)) &&
                           read_lines(&reader, text) && add_cables(&reader, &cabling) &&
                           cabling_build(&cabling, fabric, source, error);
    source->format = "iblinkinfo";
    if (reader.without_lid)
        fabric_note(source,
                    "ports left out because their link has no LID yet: %d; is the subnet manager running?",
                    reader.without_lid);
    cabling_free(&reader.cabling);
    cabling_free(&cabling);
    free(reader.owners);
    return succeeded;
}
