#include "probe/node/host.h"

#include "job/ranks.h"
#include "probe/node/cuda.h"
#include "probe/node/machine.h"
#include "probe/node/verbs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HCA_NOTE, GPU_NOTE };

_Static_assert((int)CUDA_COPY_SIZE_COUNT <= NODE_COPY_CAPACITY, "a GPU's copies must fit in the model");

static void set_note(struct host_report *report, int note, const struct error *reason)
{
    snprintf(report->notes[note], HOST_NOTE_BYTES, "%.*s", HOST_NOTE_BYTES - 1, reason->message);
}

/* A sandbox may hide the PCI bus from hwloc and still offer the GPU. NODE_NONE when the node is full. */
static int find_or_add_gpu(struct node *node, const char *pci_address)
{
    for (int gpu = 0; gpu < node->gpu_count; gpu++) {
        if (strcmp(node->gpus[gpu].pci_address, pci_address) == 0)
            return gpu;
    }
    if (node->gpu_count == NODE_GPU_CAPACITY)
        return NODE_NONE;
    struct node_gpu *added = &node->gpus[node->gpu_count];
    *added = (struct node_gpu){.vendor = "NVIDIA", .numa_node = NODE_NONE, .nearest_hca = NODE_NONE};
    snprintf(added->pci_address, sizeof added->pci_address, "%.*s", NODE_PCI_CAPACITY - 1, pci_address);
    return node->gpu_count++;
}

static void merge_gpus(const struct cuda_node *cuda, struct node *node)
{
    int indices[CUDA_GPU_CAPACITY] = {0};
    for (int index = 0; index < cuda->gpu_count; index++)
        indices[index] = find_or_add_gpu(node, cuda->gpus[index].pci_address);
    for (int index = 0; index < cuda->gpu_count; index++) {
        if (indices[index] == NODE_NONE)
            continue;
        const struct cuda_gpu *found = &cuda->gpus[index];
        struct node_gpu *gpu = &node->gpus[indices[index]];
        snprintf(gpu->model, sizeof gpu->model, "%.*s", (int)sizeof gpu->model - 1, found->model);
        gpu->memory_bytes = found->memory_bytes;
        for (int peer = 0; peer < cuda->gpu_count; peer++) {
            if (found->peers >> peer & 1 && indices[peer] != NODE_NONE)
                gpu->peers |= 1U << indices[peer];
        }
        for (gpu->copy_count = 0; (size_t)gpu->copy_count < found->copy_count; gpu->copy_count++) {
            const struct cuda_copy_cost *cost = &found->copies[gpu->copy_count];
            gpu->copies[gpu->copy_count] =
                (struct node_copy){cost->chunk_bytes, cost->to_device_seconds, cost->to_host_seconds,
                                   cost->to_device_bytes_per_second, cost->to_host_bytes_per_second};
        }
    }
}

static void ask_drivers(bool measure_gpus, struct host_report *report)
{
    struct error reason;
    if (!verbs_describe(&report->host.node, &reason))
        set_note(report, HCA_NOTE, &reason);
    struct cuda_node *cuda = ranks_allocate(1, sizeof *cuda);
    if (cuda_probe(measure_gpus, cuda, &reason))
        merge_gpus(cuda, &report->host.node);
    else
        set_note(report, GPU_NOTE, &reason);
    free(cuda);
}

struct machine *host_describe(const char *hwloc_path, bool measure_gpus, struct host_report *report,
                              struct error *error)
{
    struct machine *machine = machine_open(hwloc_path, error);
    if (!machine)
        return NULL;
    memset(report, 0, sizeof *report);
    report->host.fabric_host = FABRIC_NONE;
    machine_describe(machine, &report->host);
    if (!hwloc_path)
        ask_drivers(measure_gpus, report);
    return machine;
}

/* One saved node stands for every host, so the name and GUIDs in it are not this host's. */
static void make_own(struct cluster_host *host)
{
    gethostname(host->name, sizeof host->name - 1);
    for (struct node_hca *hca = host->node.hcas; hca < host->node.hcas + host->node.hca_count; hca++) {
        hca->guid = 0;
        for (int port = 0; port < hca->port_count; port++)
            hca->ports[port].guid = 0;
    }
}

static bool describe_and_locate(const char *hwloc_path, bool measure_gpus, const cpu_set_t *sets, int count,
                                struct host_report *report, struct node_place *places, struct error *error)
{
    struct machine *machine = host_describe(hwloc_path, measure_gpus, report, error);
    if (!machine)
        return false;
    if (hwloc_path)
        make_own(&report->host);
    report->host.rank_count = count;
    for (int rank = 0; rank < count; rank++)
        machine_locate(machine, &report->host.node, &sets[rank], rank, &places[rank]);
    machine_close(machine);
    return true;
}

bool host_survey(MPI_Comm ranks, const char *hwloc_path, bool measure_gpus, struct host_report *report,
                 struct node_place *place, struct error *error)
{
    const int count = ranks_count(ranks);
    cpu_set_t own = {0}, *sets = ranks_allocate(count, sizeof *sets);
    struct node_place *places = ranks_allocate(count, sizeof *places);
    sched_getaffinity(0, sizeof own, &own);
    PMPI_Gather(&own, sizeof own, MPI_BYTE, sets, sizeof own, MPI_BYTE, 0, ranks);
    const bool described = ranks_own(ranks) != 0 ||
                           describe_and_locate(hwloc_path, measure_gpus, sets, count, report, places, error);
    ranks_sleep_barrier(ranks);
    PMPI_Scatter(places, sizeof *place, MPI_BYTE, place, sizeof *place, MPI_BYTE, 0, ranks);
    free(places);
    free(sets);
    return described;
}
