#include "inventory/node.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { GIB = 1 << 30, KIB = 1 << 10 };

/* Firmware and kernels reserve a little more or less on otherwise equal machines; a lost module is more. */
static const double MEMORY_TOLERANCE = 0.02;

void node_port_set_state(struct node_port *port, int state)
{
    static const char *const names[] = {"unknown", "down", "initializing", "armed", "active", "active"};
    const bool known = state > 0 && state < (int)(sizeof names / sizeof *names);
    snprintf(port->state, sizeof port->state, "%s", names[known ? state : 0]);
}

bool node_port_is_active(const struct node_port *port)
{
    return strcmp(port->state, "active") == 0;
}

const char *node_hca_name(const struct node *node, int hca)
{
    return hca == NODE_NONE ? NULL : node->hcas[hca].name;
}

const char *node_format_guid(uint64_t guid, char text[NODE_GUID_CAPACITY])
{
    snprintf(text, NODE_GUID_CAPACITY, "0x%016" PRIx64, guid);
    return guid ? text : NULL;
}

__attribute__((format(printf, 2, 3))) static void add_difference(char *how, const char *format, ...)
{
    size_t used = strlen(how);
    if (used > 0)
        used += (size_t)snprintf(how + used, NODE_DIFFERENCE_CAPACITY - used, "; ");
    if (used >= NODE_DIFFERENCE_CAPACITY)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(how + used, NODE_DIFFERENCE_CAPACITY - used, format, arguments);
    va_end(arguments);
}

static bool compare_counts(char *how, const char *what, long count, long usual)
{
    if (count != usual)
        add_difference(how, "%ld %s, not %ld", count, what, usual);
    return count == usual;
}

static bool compare_texts(char *how, const char *what, const char *text, const char *usual)
{
    const bool same = strcmp(text, usual) == 0;
    if (!same)
        add_difference(how, "%s %s, not %s", what, text, usual);
    return same;
}

static void compare_processors(char *how, const struct node *node, const struct node *usual)
{
    if (compare_texts(how, "processor", node->cpu, usual->cpu))
        compare_counts(how, "KiB in each L3 cache", (long)(node->caches[2].bytes / KIB),
                       (long)(usual->caches[2].bytes / KIB));
    compare_counts(how, "packages", node->packages, usual->packages);
    compare_counts(how, "NUMA nodes", node->numa_nodes, usual->numa_nodes);
    if (compare_counts(how, "cores", node->cores, usual->cores))
        compare_counts(how, "threads", node->threads, usual->threads);
    const double memory = (double)node->memory_bytes / GIB, usual_memory = (double)usual->memory_bytes / GIB;
    if (memory < usual_memory * (1 - MEMORY_TOLERANCE) || usual_memory < memory * (1 - MEMORY_TOLERANCE))
        add_difference(how, "%.1f GiB of memory, not %.1f", memory, usual_memory);
}

static void compare_gpus(char *how, const struct node *node, const struct node *usual)
{
    bool same = compare_counts(how, "GPUs", node->gpu_count, usual->gpu_count);
    for (int gpu = 0; same && gpu < node->gpu_count; gpu++)
        same = compare_texts(how, "GPU", node->gpus[gpu].model, usual->gpus[gpu].model);
}

struct active_ports {
    long count, megabits;
};

static struct active_ports sum_active_ports(const struct node *node)
{
    struct active_ports sum = {0};
    for (const struct node_hca *hca = node->hcas; hca < node->hcas + node->hca_count; hca++) {
        for (const struct node_port *port = hca->ports; port < hca->ports + hca->port_count; port++) {
            sum.count += node_port_is_active(port);
            sum.megabits += node_port_is_active(port) ? port->megabits : 0;
        }
    }
    return sum;
}

static void compare_hcas(char *how, const struct node *node, const struct node *usual)
{
    const struct active_ports ports = sum_active_ports(node), usual_ports = sum_active_ports(usual);
    bool same = compare_counts(how, "HCAs", node->hca_count, usual->hca_count);
    if (same && compare_counts(how, "active ports", ports.count, usual_ports.count))
        compare_counts(how, "Mb/s on its ports", ports.megabits, usual_ports.megabits);
    for (int hca = 0; same && hca < node->hca_count; hca++)
        same = compare_texts(how, "HCA firmware", node->hcas[hca].firmware, usual->hcas[hca].firmware);
}

bool node_differs(const struct node *node, const struct node *usual, char how[NODE_DIFFERENCE_CAPACITY])
{
    how[0] = '\0';
    compare_processors(how, node, usual);
    compare_gpus(how, node, usual);
    compare_hcas(how, node, usual);
    return how[0] != '\0';
}
