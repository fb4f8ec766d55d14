#include "probe/node/machine.h"

#include "probe/node/sysfs.h"

#include <errno.h>
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { XML_LIMIT_MIB = 64, XML_HEAD_LINES = 10 };
enum { VENDOR_NVIDIA = 0x10de, VENDOR_AMD = 0x1002, VENDOR_INTEL = 0x8086 };
enum { CLASS_VGA = 0x0300, CLASS_3D = 0x0302, CLASS_OTHER_DISPLAY = 0x0380, CLASS_ACCELERATOR = 0x1200 };

struct machine {
    hwloc_topology_t topology;
    const char *xml_path;
    int hca_count;
    hwloc_obj_t hcas[NODE_HCA_CAPACITY];
};

static bool check_file(const char *path, struct error *error)
{
    struct stat status;
    if (access(path, R_OK) != 0 || stat(path, &status) != 0)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return error_set(error, "cannot read %s: %s", path, strerror(EISDIR));
    if (S_ISREG(status.st_mode) && status.st_size == 0)
        return error_set(error, "%s: the file is empty; save the node with 'lstopo node.xml'", path);
    if (status.st_size > (off_t)XML_LIMIT_MIB << 20)
        return error_set(error, "%s: larger than the %d MiB that a node's file may be", path, XML_LIMIT_MIB);
    return true;
}

static bool explain_refusal(const char *path, struct error *error)
{
    static const char marker[] = "<topology version=\"";
    error_format(error, "%s: hwloc cannot load this; save the node again with 'lstopo node.xml'", path);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    char line[256];
    for (int number = 1; number <= XML_HEAD_LINES && fgets(line, sizeof line, file); number++) {
        const char *found = strstr(line, marker);
        const long version = found ? strtol(found + strlen(marker), NULL, 10) : 0;
        if (version > (long)hwloc_get_api_version() >> 16)
            error_format(error,
                         "%s:%d: XML version %ld is newer than this hwloc reads; save the node with "
                         "'lstopo --export-xml-flags v2 node.xml'",
                         path, number, version);
    }
    fclose(file);
    return false;
}

static bool load(struct machine *machine, struct error *error)
{
    hwloc_topology_t topology = machine->topology;
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    /* The whole node, not just the part that this job was given. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (machine->xml_path) {
        setenv("HWLOC_XML_VERBOSE", "1", 0); /* hwloc's only way to tell the line and cause */
        return (hwloc_topology_set_xml(topology, machine->xml_path) == 0 &&
                hwloc_topology_load(topology) == 0) ||
               explain_refusal(machine->xml_path, error);
    }
    /* These add nothing to the PCI view; one is slow to start, and the other can hang on X displays. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "opencl");
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "gl");
    return hwloc_topology_load(topology) == 0 ||
           error_set(error, "hwloc cannot describe this machine: %s", strerror(errno));
}

/* By its PCI identity, since hwloc sees only an Ethernet card, and not even that without the driver. */
static bool is_slingshot(hwloc_obj_t device)
{
    enum { VENDOR_CRAY = 0x17db, CASSINI_1 = 0x0501, VENDOR_HPE = 0x1590, CASSINI_2 = 0x0371 };
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    return device->type == HWLOC_OBJ_PCI_DEVICE &&
           ((pci->vendor_id == VENDOR_CRAY && pci->device_id == CASSINI_1) ||
            (pci->vendor_id == VENDOR_HPE && pci->device_id == CASSINI_2));
}

struct machine *machine_open(const char *xml_path, struct error *error)
{
    if (xml_path && !check_file(xml_path, error))
        return NULL;
    struct machine *machine = calloc(1, sizeof *machine);
    if (!machine || hwloc_topology_init(&machine->topology) != 0) {
        free(machine);
        error_format(error, "out of memory for hwloc");
        return NULL;
    }
    machine->xml_path = xml_path;
    if (!load(machine, error)) {
        machine_close(machine);
        return NULL;
    }
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_osdev(machine->topology, device));) {
        if (device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS && machine->hca_count < NODE_HCA_CAPACITY)
            machine->hcas[machine->hca_count++] = device;
    }
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(machine->topology, device));) {
        if (is_slingshot(device) && machine->hca_count < NODE_HCA_CAPACITY)
            machine->hcas[machine->hca_count++] = device;
    }
    return machine;
}

void machine_close(struct machine *machine)
{
    hwloc_topology_destroy(machine->topology);
    free(machine);
}

/* "" if the object, or the information, is missing. */
static const char *info(hwloc_obj_t object, const char *name)
{
    const char *value = object ? hwloc_obj_get_info_by_name(object, name) : NULL;
    return value ? value : "";
}

/* Names come from files and firmware, and end up on terminals: keep to printable ASCII, without padding. */
static void copy_name(char *name, size_t capacity, const char *text)
{
    size_t length = 0;
    for (text += strspn(text, " "); *text && length + 1 < capacity; text++)
        name[length++] = (char)(*text >= ' ' && *text <= '~' ? *text : '?');
    while (length > 0 && name[length - 1] == ' ')
        length--;
    name[length] = '\0';
}

/* Older hwloc does not label a GPU's memory, which then shows as a NUMA node without processors. */
static bool is_main_memory(hwloc_obj_t numa)
{
    return !hwloc_bitmap_iszero(numa->cpuset) && !(numa->subtype && strcmp(numa->subtype, "GPUMemory") == 0);
}

static int numa_node_of(hwloc_topology_t topology, hwloc_const_cpuset_t processors)
{
    for (hwloc_obj_t numa = NULL; (numa = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, numa));) {
        if (is_main_memory(numa) && hwloc_bitmap_isincluded(processors, numa->cpuset))
            return (int)numa->os_index;
    }
    return NODE_NONE;
}

static int place_device(hwloc_topology_t topology, hwloc_obj_t device, char pci_address[NODE_PCI_CAPACITY])
{
    hwloc_obj_t pci = device->type == HWLOC_OBJ_PCI_DEVICE ? device : device->parent;
    if (pci->type == HWLOC_OBJ_PCI_DEVICE) {
        const struct hwloc_pcidev_attr_s *address = &pci->attr->pcidev;
        snprintf(pci_address, NODE_PCI_CAPACITY, "%04x:%02x:%02x.%x", address->domain & 0xfffffU,
                 address->bus, address->dev, address->func);
    }
    return numa_node_of(topology, hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
}

static void describe_processors(hwloc_topology_t topology, struct node *node)
{
    const char *cpu = info(hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0), "CPUModel");
    copy_name(node->cpu, sizeof node->cpu, *cpu ? cpu : info(hwloc_get_root_obj(topology), "Architecture"));
    node->packages = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE);
    node->cores =
        (int)hwloc_get_nbobjs_by_depth(topology, hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE));
    node->threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    for (hwloc_obj_t numa = NULL; (numa = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, numa));) {
        node->numa_nodes += is_main_memory(numa);
        node->memory_bytes += is_main_memory(numa) ? numa->attr->numanode.local_memory : 0;
    }
    for (int level = 0; level < NODE_CACHE_LEVELS; level++) {
        const hwloc_obj_type_t type = HWLOC_OBJ_L1CACHE + level;
        hwloc_obj_t first = hwloc_get_obj_by_type(topology, type, 0);
        if (first)
            node->caches[level] =
                (struct node_cache){hwloc_get_nbobjs_by_type(topology, type), first->attr->cache.size};
    }
}

/* The last 64 bits of "fe80:0000:0000:0000:0011:7500:0077:c9ae". */
static uint64_t parse_guid(const char *text)
{
    uint64_t guid = 0;
    for (char *end; *text; text = end + 1) {
        guid = guid << 16 | (strtoul(text, &end, 16) & 0xffff);
        if (*end != ':')
            break;
    }
    return guid;
}

static const char *port_info(hwloc_obj_t device, int number, const char *what)
{
    char name[32];
    snprintf(name, sizeof name, "Port%d%s", number, what);
    return info(device, name);
}

static void describe_hca(hwloc_topology_t topology, hwloc_obj_t device, struct node_hca *hca)
{
    copy_name(hca->name, sizeof hca->name, device->name ? device->name : "");
    hca->numa_node = place_device(topology, device, hca->pci_address);
    hca->guid = parse_guid(info(device, "NodeGUID"));
    for (int number = 1; number <= NODE_PORT_CAPACITY && *port_info(device, number, "State"); number++) {
        struct node_port *port = &hca->ports[hca->port_count++];
        port->number = number;
        node_port_set_state(port, (int)strtol(port_info(device, number, "State"), NULL, 10));
        port->lid = (int)strtol(port_info(device, number, "LID"), NULL, 16);
        port->guid = parse_guid(port_info(device, number, "GID0"));
    }
}

static void describe_slingshot(const struct machine *machine, hwloc_obj_t device, struct node_hca *hca)
{
    hca->numa_node = place_device(machine->topology, device, hca->pci_address);
    hwloc_obj_t interface = device->io_first_child;
    while (interface && !(interface->name && interface->attr->osdev.type == HWLOC_OBJ_OSDEV_NETWORK))
        interface = interface->next_sibling;
    copy_name(hca->name, sizeof hca->name, interface ? interface->name : hca->pci_address);
    hca->ports[hca->port_count++] = (struct node_port){.link_layer = NODE_SLINGSHOT, .number = 1};
    node_port_set_state(hca->ports, 0);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "/sys/class/net/%s", hca->name);
    if (!machine->xml_path)
        sysfs_read_interface(folder, hca->ports);
}

/* How far up the tree `from` must go to have the HCA below it. One without an active port is a last resort.
 */
static int hca_distance(const struct machine *machine, const struct node *node, hwloc_obj_t from, int hca)
{
    int steps = INT_MAX / 2;
    for (int port = 0; port < node->hcas[hca].port_count; port++) {
        if (node_port_is_active(&node->hcas[hca].ports[port]))
            steps = 0;
    }
    for (; from; from = from->parent, steps++) {
        for (hwloc_obj_t above = machine->hcas[hca]; above; above = above->parent) {
            if (above == from)
                return steps;
        }
    }
    return steps;
}

static int nearest_hca(const struct machine *machine, const struct node *node, hwloc_obj_t from, int turn)
{
    int nearest[NODE_HCA_CAPACITY], count = 0, least = INT_MAX;
    for (int hca = 0; hca < machine->hca_count; hca++) {
        const int distance = hca_distance(machine, node, from, hca);
        if (distance < least) {
            least = distance;
            count = 0;
        }
        if (distance == least)
            nearest[count++] = hca;
    }
    if (count == 0) /* a software device, which only verbs knows, is equally near to all */
        return node->hca_count > 0 ? turn % node->hca_count : NODE_NONE;
    return nearest[turn % count];
}

/* The first value that any of the device's programming interfaces gives. */
static const char *interface_info(hwloc_obj_t device, const char *name)
{
    for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling) {
        if (*info(child, name))
            return info(child, name);
    }
    return "";
}

static const char *gpu_vendor(hwloc_obj_t device)
{
    switch (device->attr->pcidev.vendor_id) {
    case VENDOR_NVIDIA:
        return "NVIDIA";
    case VENDOR_AMD:
        return "AMD";
    case VENDOR_INTEL:
        return "Intel";
    default:
        return NULL;
    }
}

/* Servers have a VGA chip for their console, some of them AMD's or Intel's, on which nothing computes. */
static bool is_gpu(hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    if (!gpu_vendor(device))
        return false;
    if (pci->class_id == CLASS_VGA)
        return pci->vendor_id == VENDOR_NVIDIA || *interface_info(device, "GPUModel");
    return pci->class_id == CLASS_3D || pci->class_id == CLASS_OTHER_DISPLAY ||
           (pci->class_id == CLASS_ACCELERATOR && pci->vendor_id == VENDOR_AMD);
}

static void add_gpu(const struct machine *machine, hwloc_obj_t device, struct node *node)
{
    struct node_gpu *gpu = &node->gpus[node->gpu_count];
    copy_name(gpu->vendor, sizeof gpu->vendor, gpu_vendor(device));
    const char *model = interface_info(device, "GPUModel");
    copy_name(gpu->model, sizeof gpu->model, *model ? model : info(device, "PCIDevice"));
    if (!*gpu->model)
        snprintf(gpu->model, sizeof gpu->model, "device %04x", device->attr->pcidev.device_id);
    const char *kib = interface_info(device, "CUDAGlobalMemorySize");
    gpu->memory_bytes = strtoull(*kib ? kib : interface_info(device, "OpenCLGlobalMemorySize"), NULL, 10)
                        << 10;
    gpu->numa_node = place_device(machine->topology, device, gpu->pci_address);
    gpu->nearest_hca = nearest_hca(machine, node, device, node->gpu_count++);
}

void machine_describe(const struct machine *machine, struct cluster_host *host)
{
    hwloc_topology_t topology = machine->topology;
    const char *saved_name = info(hwloc_get_root_obj(topology), "HostName");
    if (machine->xml_path)
        copy_name(host->name, sizeof host->name, *saved_name ? saved_name : basename(machine->xml_path));
    else
        gethostname(host->name, sizeof host->name - 1);

    struct node *node = memset(&host->node, 0, sizeof host->node);
    describe_processors(topology, node);
    for (; node->hca_count < machine->hca_count; node->hca_count++) {
        hwloc_obj_t device = machine->hcas[node->hca_count];
        if (is_slingshot(device))
            describe_slingshot(machine, device, &node->hcas[node->hca_count]);
        else
            describe_hca(topology, device, &node->hcas[node->hca_count]);
    }
    /* By PCI function, since CUDA, NVML and OpenCL each show the same GPU again. */
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
        if (is_gpu(device) && node->gpu_count < NODE_GPU_CAPACITY)
            add_gpu(machine, device, node);
    }
}

static int enclosing_index(hwloc_obj_t object, hwloc_obj_type_t type)
{
    while (object && object->type != type)
        object = object->parent;
    return object ? (int)object->logical_index : NODE_NONE;
}

void machine_locate(const struct machine *machine, const struct node *node, const cpu_set_t *processors,
                    int turn, struct node_place *place)
{
    hwloc_topology_t topology = machine->topology;
    hwloc_obj_t object = NULL;
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    *place = (struct node_place){0};
    if (set) {
        hwloc_cpuset_from_glibc_sched_affinity(topology, set, processors, sizeof *processors);
        hwloc_bitmap_list_snprintf(place->processors, sizeof place->processors, set);
        object = hwloc_get_obj_covering_cpuset(topology, set);
        hwloc_bitmap_free(set);
    }
    if (!object)
        object = hwloc_get_root_obj(topology);
    place->package = enclosing_index(object, HWLOC_OBJ_PACKAGE);
    place->last_cache =
        enclosing_index(object, node->caches[2].count ? HWLOC_OBJ_L3CACHE : HWLOC_OBJ_L2CACHE);
    place->core = enclosing_index(object, HWLOC_OBJ_CORE);
    place->numa_node = numa_node_of(topology, object->cpuset);
    place->nearest_hca = nearest_hca(machine, node, object, turn);
}
