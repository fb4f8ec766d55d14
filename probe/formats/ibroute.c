/* Reads the forwarding tables that ibroute and dump_fts print:
 *
 *     Unicast lids [0x0-0x7] of switch Lid 3 guid 0x0002c90300000001 (leaf1):
 *     0x0007 001 : (Channel Adapter portguid 0x0002c90300000011: 'node1 mlx5_0') */
#include "fabric/builder.h"
#include "probe/formats/cabling.h"

#include <stdlib.h>

struct reader {
    struct fabric *fabric;
    int *port_of_lid; /* plus one */
    bool in_table;
    int switch_node;
    int tables, foreign_tables, renumbered;
    struct error *error;
};

bool ibroute_owns(struct scan line)
{
    return scan_literal(&line, "Unicast") && scan_literal(&line, "lids");
}

static bool read_heading(struct reader *reader, struct scan line)
{
    uint64_t guid;
    if (!scan_past(&line, "guid") || !scan_hexadecimal(&line, &guid))
        return error_set(reader->error,
                         "expected the switch's GUID, as in: Unicast lids [0x0-0x7] of switch Lid 3 "
                         "guid 0x0002c90300000001");
    reader->in_table = true;
    reader->switch_node = fabric_find_switch(reader->fabric, guid);
    reader->tables++;
    reader->foreign_tables += reader->switch_node == FABRIC_NONE;
    return true;
}

/* Switches forward by LID, so that decides. The GUID tells apart the subnets of a file that holds several. */
static int destination_of(struct reader *reader, int lid, struct scan remark)
{
    uint64_t guid;
    const bool has_guid =
        scan_past(&remark, "portguid") && scan_hexadecimal(&remark, &guid) && scan_literal(&remark, ":");
    const int port = has_guid ? fabric_find_port(reader->fabric, guid) : FABRIC_NONE;
    if (port != FABRIC_NONE && (reader->fabric->ports[port].lid == lid || !reader->fabric->ports[port].lid))
        return port;
    reader->renumbered += port != FABRIC_NONE;
    return reader->port_of_lid[lid] - 1;
}

static bool read_entry(struct reader *reader, struct scan line)
{
    uint64_t lid;
    int number;
    if (!scan_hexadecimal(&line, &lid) || lid > CABLING_HIGHEST_LID ||
        !scan_decimal(&line, CABLING_HIGHEST_PORT, &number))
        return error_set(reader->error, "expected a LID and a port up to %d, as in: 0x0007 001",
                         CABLING_HIGHEST_PORT);
    if (reader->switch_node == FABRIC_NONE)
        return true;
    const int destination = destination_of(reader, (int)lid, line);
    return destination == FABRIC_NONE ||
           fabric_set_route(reader->fabric, reader->switch_node, destination, number, reader->error);
}

static bool read_line(struct reader *reader, struct scan line)
{
    struct scan start = line;
    if (ibroute_owns(line))
        return read_heading(reader, line);
    if (scan_literal(&start, "0x"))
        return !reader->in_table || read_entry(reader, line);
    if (scan_literal(&start, "Multicast") || scan_past(&start, "lids dumped"))
        reader->in_table = false;
    return true;
}

static bool read_tables(struct reader *reader, struct fabric_text text)
{
    struct scan_lines lines = {.rest = text.contents};
    for (struct scan line; scan_line(&lines, &line);) {
        if (!read_line(reader, line))
            return error_prefix(reader->error, "%s:%d", text.name, lines.number);
    }
    if (!reader->tables)
        return error_set(reader->error,
                         "%s: holds no forwarding table; expected the output of dump_fts or ibroute",
                         text.name);
    return reader->foreign_tables < reader->tables ||
           error_set(reader->error,
                     "%s: none of its switches is in the topology; routes go with the output of "
                     "ibnetdiscover for the same subnet",
                     text.name);
}

bool ibroute_read(struct fabric_text text, struct fabric *fabric, struct fabric_source *source,
                  struct error *error)
{
    struct reader reader = {
        .fabric = fabric, .port_of_lid = calloc(CABLING_HIGHEST_LID + 1, sizeof(int)), .error = error};
    if (!reader.port_of_lid)
        return error_set(error, "%s: out of memory", text.name);
    for (int port = 0; port < fabric->port_count; port++) {
        if (fabric->ports[port].lid && fabric->nodes[fabric->ports[port].node].kind == FABRIC_HOST)
            reader.port_of_lid[fabric->ports[port].lid] = port + 1;
    }
    const bool succeeded = read_tables(&reader, text);
    free(reader.port_of_lid);
    if (reader.foreign_tables)
        fabric_note(source, "forwarding tables of switches that the topology lacks: %d",
                    reader.foreign_tables);
    if (reader.renumbered)
        fabric_note(
            source,
            "routes that give a port another LID than the topology does: %d; save both files again, together",
            reader.renumbered);
    return succeeded;
}
