/* The results of a probe, whatever their source. A zeroed cluster is valid and empty. */
#pragma once

#include "fabric/fabric.h"
#include "inventory/health.h"
#include "inventory/node.h"

enum { CLUSTER_NAME_CAPACITY = 256, CLUSTER_MESSAGE_CAPACITY = 768, CLUSTER_NONE = -1 };

#define CLUSTER_INFERRED "timing" /* `fabric_source` of a fabric inferred from timings */

struct cluster_host {
    char name[CLUSTER_NAME_CAPACITY];
    int rank_count;
    int group;       /* shared by hosts with equal hardware; 0 is the largest group */
    int fabric_host; /* its node in the fabric, or FABRIC_NONE */
    bool matched_by_guid;
    struct health_host health;
    struct node node;
};

struct cluster_rank {
    int host;
    struct node_place place;
};

enum cluster_finding_kind {
    CLUSTER_NOTE, /* explains something that is missing; every other kind is a warning */
    CLUSTER_ODD_NODE,
    CLUSTER_UNMATCHED_HOST,
    CLUSTER_SLOW_NODE,
    CLUSTER_NOISY_NODE,
    CLUSTER_SLOW_LINK,     /* as measured */
    CLUSTER_DEGRADED_LINK, /* as the fabric reports it */
    CLUSTER_FINDING_KIND_COUNT,
};

struct cluster_finding {
    enum cluster_finding_kind kind;
    int host;                               /* or CLUSTER_NONE */
    char message[CLUSTER_MESSAGE_CAPACITY]; /* one self-contained line */
};

struct cluster {
    char mpi[128], mpi_standard[16]; /* "MPICH 4.0.2" and "4.0"; empty when only files were read */
    int host_count, rank_count, group_count, finding_count;
    struct cluster_host *hosts; /* in the order of their lowest ranks */
    struct cluster_rank *ranks;
    struct cluster_finding *findings;
    struct fabric *fabric;    /* NULL if unknown */
    char fabric_source[64];   /* "ibnetdiscover", "live subnet", "timing"...; empty if unknown */
    double fabric_confidence; /* 0 to 1, and 1 unless the fabric was inferred */
    struct health health;
};

void cluster_free(struct cluster *cluster);

/* The first host of a group, or NULL. */
const struct cluster_host *cluster_group_example(const struct cluster *cluster, int group);
int cluster_group_size(const struct cluster *cluster, int group);

/* The fabric's switch that a host is plugged into, or FABRIC_NONE. */
int cluster_leaf(const struct cluster *cluster, int host);

/* Counts the fabric's leaf switches, including those with no host in the job. */
int cluster_leaf_count(const struct cluster *cluster);

/* The name of one of the fabric's nodes; NULL for FABRIC_NONE. */
const char *cluster_fabric_name(const struct cluster *cluster, int fabric_node);

/* Adds a finding about `host`, which may be CLUSTER_NONE. Duplicate notes are dropped. */
__attribute__((format(printf, 4, 5))) void
cluster_report(struct cluster *cluster, enum cluster_finding_kind kind, int host, const char *format, ...);

/* "note", "odd_node", "slow_link"... */
const char *cluster_finding_name(enum cluster_finding_kind kind);

/* Groups the hosts by hardware, and reports those that differ from the majority. */
void cluster_group_hosts(struct cluster *cluster);

/* The number of hosts that cluster_match_hosts would find. */
int cluster_count_hosts_in_fabric(const struct cluster *cluster);

/* Finds each host in the fabric, by GUID or else by name, and reports those that are not there. */
void cluster_match_hosts(struct cluster *cluster);

/* Reports links that are slower than similar links on the same switch, and hosts that lack a rail. */
void cluster_check_links(struct cluster *cluster);

/* Whether most hosts lose so much processor time to other work that timings are unreliable. */
bool cluster_is_busy(const struct cluster *cluster);

/* Reports hosts that are much slower or noisier than their peers. */
void cluster_check_health(struct cluster *cluster);
