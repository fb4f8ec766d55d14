#include "probe/node/verbs.h"

#include "base/clock.h"
#include "base/median.h"
#include "probe/node/sysfs.h"

#include <endian.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The larger size fits in the 8 MiB of locked memory that Linux allows by default. */
enum { PAGE_BYTES = 4096, LARGE_MIB = 2, LARGE_BYTES = LARGE_MIB << 20, REGISTRATION_SAMPLES = 9 };

/* Verbs gives width and speed as one bit each. The speeds are SDR to NDR, less their line coding. */
static int port_megabits(const struct ibv_port_attr *port)
{
    static const int lanes[8] = {1, 4, 8, 12, 2};
    static const int lane_megabits[8] = {2000, 4000, 8000, 10000, 13636, 25000, 50000, 100000};
    if (port->active_width == 0 || port->active_speed == 0)
        return 0;
    return lanes[__builtin_ctz(port->active_width)] * lane_megabits[__builtin_ctz(port->active_speed)];
}

static void add_port(struct ibv_context *context, int number, struct node_hca *hca)
{
    struct ibv_port_attr attributes;
    if (ibv_query_port(context, number, &attributes) != 0)
        return;
    struct node_port *port = &hca->ports[hca->port_count++];
    *port = (struct node_port){
        .number = number, .lid = attributes.lid, .mtu_bytes = 128 << attributes.active_mtu};
    node_port_set_state(port, attributes.state);
    if (attributes.state > IBV_PORT_DOWN) {
        port->megabits = port_megabits(&attributes);
        sysfs_read_rdma_rate(context->device->ibdev_path, port);
    }
    snprintf(port->link_layer, sizeof port->link_layer, "%s",
             attributes.link_layer == IBV_LINK_LAYER_ETHERNET      ? "Ethernet"
             : context->device->transport_type == IBV_TRANSPORT_IB ? "InfiniBand"
                                                                   : "other");
    union ibv_gid gid;
    if (ibv_query_gid(context, number, 0, &gid) == 0)
        port->guid = be64toh(gid.global.interface_id);
}

static bool query_device(struct ibv_context *context, struct node_hca *hca, struct error *error)
{
    struct ibv_device_attr device;
    const int failure = ibv_query_device(context, &device);
    if (failure)
        return error_set(error, "cannot query %s: %s", hca->name, strerror(failure));
    snprintf(hca->firmware, sizeof hca->firmware, "%s", device.fw_ver);
    hca->guid = be64toh(device.node_guid);
    hca->max_queue_pairs = device.max_qp;
    hca->max_work_requests = device.max_qp_wr;
    hca->max_completions = device.max_cqe;
    hca->max_regions = device.max_mr;
    hca->max_region_bytes = device.max_mr_size > INT64_MAX ? INT64_MAX : device.max_mr_size;
    hca->port_count = 0;
    for (int number = 1; number <= device.phys_port_cnt && number <= NODE_PORT_CAPACITY; number++)
        add_port(context, number, hca);
    return true;
}

/* The median, or 0 with errno set. */
static double time_registration(struct ibv_pd *domain, void *buffer, size_t bytes)
{
    double seconds[REGISTRATION_SAMPLES];
    for (int sample = 0; sample < REGISTRATION_SAMPLES; sample++) {
        const double start = clock_seconds();
        struct ibv_mr *region = ibv_reg_mr(domain, buffer, bytes, IBV_ACCESS_LOCAL_WRITE);
        if (!region)
            return 0;
        ibv_dereg_mr(region);
        seconds[sample] = clock_seconds() - start;
    }
    return median_above_zero(seconds, REGISTRATION_SAMPLES);
}

static bool measure_registration(struct ibv_context *context, struct node_hca *hca, struct error *error)
{
    struct ibv_pd *domain = ibv_alloc_pd(context);
    void *buffer = domain ? aligned_alloc(PAGE_BYTES, LARGE_BYTES) : NULL;
    double large_seconds = 0;
    if (buffer) {
        memset(buffer, 1, LARGE_BYTES);
        hca->register_seconds = time_registration(domain, buffer, PAGE_BYTES);
        large_seconds = time_registration(domain, buffer, LARGE_BYTES);
    }
    if (large_seconds == 0)
        error_format(error, "%s cannot register %d MiB of memory: %s; check 'ulimit -l' inside the job",
                     hca->name, LARGE_MIB, strerror(errno));
    else if (large_seconds > hca->register_seconds)
        hca->register_seconds_per_mib = (large_seconds - hca->register_seconds) / LARGE_MIB;
    free(buffer);
    if (domain)
        ibv_dealloc_pd(domain);
    return large_seconds > 0;
}

/* NULL when the node is full. */
static struct node_hca *find_or_add(struct node *node, const char *name)
{
    for (int hca = 0; hca < node->hca_count; hca++) {
        if (strcmp(node->hcas[hca].name, name) == 0)
            return &node->hcas[hca];
    }
    if (node->hca_count == NODE_HCA_CAPACITY)
        return NULL;
    struct node_hca *added = &node->hcas[node->hca_count++];
    *added = (struct node_hca){.numa_node = NODE_NONE};
    snprintf(added->name, sizeof added->name, "%s", name);
    return added;
}

static bool examine(struct ibv_device *device, struct node *node, struct error *error)
{
    struct node_hca *hca = find_or_add(node, ibv_get_device_name(device));
    if (!hca)
        return error_set(error, "only the first %d HCAs of a node are listed", NODE_HCA_CAPACITY);
    struct ibv_context *context = ibv_open_device(device);
    if (!context)
        return error_set(error, "cannot open %s: %s; check the rights to /dev/infiniband", hca->name,
                         strerror(errno));
    const bool examined = query_device(context, hca, error) && measure_registration(context, hca, error);
    ibv_close_device(context);
    return examined;
}

bool verbs_describe(struct node *node, struct error *error)
{
    int count = 0;
    struct ibv_device **devices = ibv_get_device_list(&count);
    bool complete = true;
    for (int device = 0; devices && device < count; device++)
        complete = examine(devices[device], node, error) && complete;
    if (devices)
        ibv_free_device_list(devices);
    if (count > 0)
        return complete;
    for (const struct node_hca *hca = node->hcas; hca < node->hcas + node->hca_count; hca++)
        if (strcmp(hca->ports[0].link_layer, NODE_SLINGSHOT) != 0)
            return error_set(error,
                             "libibverbs cannot use %s; is its provider installed, and ib_uverbs loaded?",
                             hca->name);
    return node->hca_count > 0 || error_set(error, "no HCA: libibverbs finds no RDMA device");
}
