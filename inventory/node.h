/* One node's hardware. It holds no pointers, so ranks can send it as bytes. Zero, an empty string and
 * NODE_NONE all mean unknown. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NODE_NONE = -1,
    NODE_CACHE_LEVELS = 3,
    NODE_GPU_CAPACITY = 32,
    NODE_HCA_CAPACITY = 32,
    NODE_PORT_CAPACITY = 4,
    NODE_COPY_CAPACITY = 8,
    NODE_PCI_CAPACITY = 16,
    NODE_GUID_CAPACITY = 20,
    NODE_DIFFERENCE_CAPACITY = 400,
};

/* The data or unified caches of one level. */
struct node_cache {
    int count;
    size_t bytes; /* of each */
};

/* Copies of one size between pinned host memory and a GPU. */
struct node_copy {
    size_t chunk_bytes;
    double to_device_seconds, to_host_seconds;
    double to_device_bytes_per_second, to_host_bytes_per_second;
};

struct node_gpu {
    char vendor[16], model[96], pci_address[NODE_PCI_CAPACITY];
    int numa_node, nearest_hca;
    size_t memory_bytes;
    uint32_t peers; /* bit i: it can access the memory of this node's GPU i */
    int copy_count;
    struct node_copy copies[NODE_COPY_CAPACITY];
};

#define NODE_SLINGSHOT "Slingshot" /* a link layer, whose adapters have no verbs */

struct node_port {
    char state[16], link_layer[16]; /* "active", "InfiniBand" */
    int number, lid, mtu_bytes;
    int megabits; /* data rate per second and direction */
    uint64_t guid;
};

struct node_hca {
    char name[64], firmware[64], pci_address[NODE_PCI_CAPACITY];
    int numa_node;
    uint64_t guid;
    int max_queue_pairs, max_work_requests, max_completions, max_regions;
    uint64_t max_region_bytes;
    /* Registering and deregistering a buffer costs a fixed time plus a time per MiB. */
    double register_seconds, register_seconds_per_mib;
    int port_count;
    struct node_port ports[NODE_PORT_CAPACITY];
};

struct node {
    char cpu[128];
    int packages, cores, threads;
    int numa_nodes;      /* excluding GPU memory */
    size_t memory_bytes; /* likewise */
    struct node_cache caches[NODE_CACHE_LEVELS];
    int gpu_count, hca_count;
    struct node_gpu gpus[NODE_GPU_CAPACITY];
    struct node_hca hcas[NODE_HCA_CAPACITY];
};

/* A rank's binding within its node. An index is NODE_NONE if the binding spans several. */
struct node_place {
    char processors[64]; /* "0-3,8", truncated to fit */
    int package, numa_node, last_cache, core;
    int nearest_hca;
};

/* Sets a port's state from its number in the InfiniBand standard. */
void node_port_set_state(struct node_port *port, int state);
bool node_port_is_active(const struct node_port *port);

/* The HCA's name, or NULL if `hca` is NODE_NONE. */
const char *node_hca_name(const struct node *node, int hca);

/* Formats a GUID as "0x0002c90300a1b2c3". Returns `text`, or NULL if `guid` is 0. */
const char *node_format_guid(uint64_t guid, char text[NODE_GUID_CAPACITY]);

/* Whether two nodes' hardware differs. If so, `how` describes `node` relative to `usual`: "46 cores, not
 * 48". */
bool node_differs(const struct node *node, const struct node *usual, char how[NODE_DIFFERENCE_CAPACITY]);
