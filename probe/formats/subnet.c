/* Reads the live InfiniBand subnet: the cabling through libibnetdisc, the forwarding tables through libibmad.
 * Both send only Get requests. */
#include "probe/formats/subnet.h"

#include "base/units.h"
#include "fabric/builder.h"
#include "probe/formats/cabling.h"

#include <infiniband/ibnetdisc.h>
#include <infiniband/umad.h>
#include <string.h>
#include <time.h>

enum {
    QUERY_TIMEOUT_MILLISECONDS = 500,
    QUERY_RETRIES = 2,
    TABLES_TIMEOUT_SECONDS = 120,
    HAS_EXTENDED_SPEEDS = 1 << 14, /* in PortInfo's CapabilityMask */
    SPEED_QDR = 4,
    /* PortInfo's LinkSpeedExtActive2, which libibmad knows only from version 50. It is zero where it is
       reserved. */
    SPEED_2_BYTE = 56,
    SPEED_2_XDR = 0x40,
};

#define HOW_TO_SAVE                                                                                          \
    "an administrator can run 'ibnetdiscover > topology' and 'dump_fts > routes', for --topology and "       \
    "--routes"

/* The libraries take NULL and 0 for the first active one. */
struct local_port {
    char *adapter;
    int number;
};

/* Widths and speeds are each one bit of a mask. */
static int lanes_of(ibnd_port_t *port)
{
    static const int lanes[] = {0, 1, 4, 8, 12, 2};
    const size_t bit = ffs((int)mad_get_field(port->info, 0, IB_PORT_LINK_WIDTH_ACTIVE_F));
    return bit < sizeof lanes / sizeof *lanes ? lanes[bit] : 0;
}

static const char *speed_of(ibnd_port_t *port)
{
    static const char *const basic[] = {"", "SDR", "DDR", "QDR", ""};
    static const char *const extended[] = {"", "FDR", "EDR", "HDR", "NDR"};
    ibnd_port_t *manager = port->node->type == IB_NODE_SWITCH ? port->node->ports[0] : port;
    const int speed = (int)mad_get_field(port->info, 0, IB_PORT_LINK_SPEED_ACTIVE_F);
    const int extended_speed = (int)mad_get_field(port->info, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_F);
    if (port->info[SPEED_2_BYTE] & SPEED_2_XDR)
        return "XDR";
    if (extended_speed && manager && mad_get_field(manager->info, 0, IB_PORT_CAPMASK_F) & HAS_EXTENDED_SPEEDS)
        return extended[ffs(extended_speed)];
    if (speed == SPEED_QDR && mad_get_field(port->ext_info, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) & 1)
        return "FDR10";
    return basic[ffs(speed)];
}

static struct cable_end end_at(const ibnd_port_t *port)
{
    const ibnd_node_t *node = port->node;
    return (struct cable_end){
        .kind = node->type == IB_NODE_SWITCH   ? FABRIC_SWITCH
                : node->type == IB_NODE_ROUTER ? FABRIC_ROUTER
                                               : FABRIC_HOST,
        .number = port->portnum,
        .lid = port->base_lid,
        .node_guid = node->guid,
        .port_guid = port->guid,
        .description = {node->nodedesc, node->nodedesc + strnlen(node->nodedesc, IB_SMP_DATA_SIZE)}};
}

static bool add_cables(struct cabling *cabling, const ibnd_fabric_t *subnet, struct error *error)
{
    for (const ibnd_node_t *node = subnet->nodes; node; node = node->next) {
        for (int number = 1; number <= node->numports; number++) {
            ibnd_port_t *port = node->ports[number];
            if (!port || !port->remoteport)
                continue;
            struct cable cable = {.ends = {end_at(port), end_at(port->remoteport)}, .lanes = lanes_of(port)};
            cable.megabits = cable.lanes * cabling_lane_megabits(scan_of(speed_of(port)));
            if (!cabling_add(cabling, cable, error))
                return false;
        }
    }
    return true;
}

/* A table comes in blocks of 64 LIDs, of which only those with a host are asked for. A switch that fails to
 * answer once is asked no more, and leaves a gap. */
static bool read_table(struct fabric *fabric, ibnd_node_t *node, struct ibmad_port *channel,
                       struct error *error)
{
    enum { BLOCK_LIDS = IB_SMP_DATA_SIZE, BLOCK_COUNT = (CABLING_HIGHEST_LID + 1) / BLOCK_LIDS };
    uint8_t table[BLOCK_COUNT][BLOCK_LIDS];
    bool fetched[BLOCK_COUNT] = {false};
    const int switch_node = fabric_find_switch(fabric, node->guid);
    const int top = (int)mad_get_field(node->switchinfo, 0, IB_SW_LINEAR_FDB_TOP_F);
    for (int port = 0; switch_node != FABRIC_NONE && port < fabric->port_count; port++) {
        const int lid = fabric->ports[port].lid, block = lid / BLOCK_LIDS;
        if (!lid || lid > top || fabric->nodes[fabric->ports[port].node].kind != FABRIC_HOST)
            continue;
        if (!fetched[block]) {
            memset(table[block], 0, BLOCK_LIDS);
            if (!smp_query_via(table[block], &node->path_portid, IB_ATTR_LINEARFORWTBL, block, 0, channel))
                return true;
            fetched[block] = true;
        }
        if (!fabric_set_route(fabric, switch_node, port, table[block][lid % BLOCK_LIDS], error))
            return false;
    }
    return true;
}

static bool read_tables(struct fabric *fabric, const ibnd_fabric_t *subnet, struct local_port local,
                        struct error *error)
{
    int classes[] = {IB_SMI_CLASS, IB_SMI_DIRECT_CLASS};
    struct ibmad_port *channel =
        mad_rpc_open_port(local.adapter, local.number, classes, sizeof classes / sizeof *classes);
    if (!channel)
        return true;
    mad_rpc_set_timeout(channel, QUERY_TIMEOUT_MILLISECONDS);
    mad_rpc_set_retries(channel, QUERY_RETRIES);
    const time_t deadline = time(NULL) + TABLES_TIMEOUT_SECONDS;
    bool succeeded = true;
    for (ibnd_node_t *node = subnet->nodes; node && succeeded && time(NULL) < deadline; node = node->next)
        succeeded = node->type != IB_NODE_SWITCH || read_table(fabric, node, channel, error);
    mad_rpc_close_port(channel);
    return succeeded;
}

static bool refuse_adapter(struct local_port local, struct error *error)
{
    char names[UMAD_MAX_DEVICES][UMAD_CA_NAME_LEN], list[sizeof names + 2 * UMAD_MAX_DEVICES] = "none",
                                                                            *end = list;
    const int count = umad_get_cas_names(names, UMAD_MAX_DEVICES);
    for (int index = 0; index < count; index++)
        end += sprintf(end, "%s%.*s", index ? ", " : "", UMAD_CA_NAME_LEN - 1, names[index]);
    return error_set(error, "this host has no such port on an adapter %s; its adapters are: %.800s",
                     local.adapter, list);
}

static bool check_access(struct local_port local, struct error *error)
{
    umad_port_t port;
    if (umad_get_port(local.adapter, local.number, &port) < 0)
        return local.adapter
                   ? refuse_adapter(local, error)
                   : error_set(error, "this host has no InfiniBand port; on one that has, " HOW_TO_SAVE);
    const bool is_ethernet = strcmp(port.link_layer, "Ethernet") == 0;
    umad_release_port(&port);
    if (is_ethernet)
        return error_set(error, "the RDMA port is on Ethernet, which has no subnet to read; choose another "
                                "with --adapter, or give Slurm's "
                                "topology.conf to --topology");
    const int descriptor = umad_open_port(local.adapter, local.number);
    if (descriptor < 0)
        return error_set(error, "reading the subnet needs access to /dev/infiniband/umad*; " HOW_TO_SAVE);
    umad_close_port(descriptor);
    return true;
}

bool fabric_discover(const char *adapter, struct fabric **fabric, struct fabric_source *source,
                     struct error *error)
{
    *source = (struct fabric_source){.format = "live subnet"};
    char *number = adapter ? strdupa(adapter) : NULL;
    struct local_port local = {.adapter = strsep(&number, ":")};
    long parsed = 0;
    if (number && !units_parse_count(number, 1, CABLING_HIGHEST_PORT, &parsed, error))
        return error_prefix(error, "the port of %s", local.adapter);
    local.number = (int)parsed;
    if (!check_access(local, error))
        return false;
    struct ibnd_config settings = {
        .timeout_ms = QUERY_TIMEOUT_MILLISECONDS, .retries = QUERY_RETRIES, .flags = IBND_CONFIG_MLX_EPI};
    ibnd_fabric_t *subnet = ibnd_discover_fabric(local.adapter, local.number, NULL, &settings);
    if (!subnet)
        return error_set(error, "the InfiniBand subnet does not answer; " HOW_TO_SAVE);

    struct cabling cabling = {.name = "the InfiniBand subnet"};
    struct fabric *found = NULL;
    const bool succeeded = add_cables(&cabling, subnet, error) &&
                           cabling_build(&cabling, &found, source, error) &&
                           read_tables(found, subnet, local, error);
    cabling_free(&cabling);
    ibnd_destroy_fabric(subnet);
    if (!succeeded) {
        fabric_free(found);
        return false;
    }
    fabric_note_route_gaps(found, source);
    *fabric = found;
    return true;
}
