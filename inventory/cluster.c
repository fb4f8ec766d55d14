#include "inventory/cluster.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void cluster_free(struct cluster *cluster)
{
    free(cluster->hosts);
    free(cluster->ranks);
    free(cluster->findings);
    fabric_free(cluster->fabric);
    *cluster = (struct cluster){0};
}

const struct cluster_host *cluster_group_example(const struct cluster *cluster, int group)
{
    for (int host = 0; host < cluster->host_count; host++) {
        if (cluster->hosts[host].group == group)
            return &cluster->hosts[host];
    }
    return NULL;
}

int cluster_group_size(const struct cluster *cluster, int group)
{
    int size = 0;
    for (int host = 0; host < cluster->host_count; host++)
        size += cluster->hosts[host].group == group;
    return size;
}

int cluster_leaf(const struct cluster *cluster, int host)
{
    return cluster->fabric ? fabric_leaf(cluster->fabric, cluster->hosts[host].fabric_host) : FABRIC_NONE;
}

int cluster_leaf_count(const struct cluster *cluster)
{
    int count = 0;
    for (int node = 0; cluster->fabric && node < cluster->fabric->switch_count; node++)
        count += cluster->fabric->nodes[node].level == 1;
    return count;
}

const char *cluster_fabric_name(const struct cluster *cluster, int fabric_node)
{
    return cluster->fabric && fabric_node != FABRIC_NONE ? cluster->fabric->nodes[fabric_node].name : NULL;
}

void cluster_report(struct cluster *cluster, enum cluster_finding_kind kind, int host, const char *format,
                    ...)
{
    struct cluster_finding finding = {.kind = kind, .host = host};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding.message, sizeof finding.message, format, arguments);
    va_end(arguments);
    for (int index = 0; kind == CLUSTER_NOTE && index < cluster->finding_count; index++) {
        if (strcmp(cluster->findings[index].message, finding.message) == 0)
            return;
    }
    struct cluster_finding *findings =
        reallocarray(cluster->findings, cluster->finding_count + 1, sizeof finding);
    if (!findings) {
        error_print("%s", finding.message);
        return;
    }
    findings[cluster->finding_count++] = finding;
    cluster->findings = findings;
}

const char *cluster_finding_name(enum cluster_finding_kind kind)
{
    static const char *const names[CLUSTER_FINDING_KIND_COUNT] = {
        "note", "odd_node", "unmatched_host", "slow_node", "noisy_node", "slow_link", "degraded_link"};
    return names[kind];
}

static void assign_groups(struct cluster *cluster)
{
    char how[NODE_DIFFERENCE_CAPACITY];
    for (int host = 0; host < cluster->host_count; host++)
        cluster->hosts[host].group = CLUSTER_NONE;
    cluster->group_count = 0;
    struct cluster_host *const end = cluster->hosts + cluster->host_count;
    for (struct cluster_host *example = cluster->hosts; example < end; example++) {
        if (example->group != CLUSTER_NONE)
            continue;
        for (struct cluster_host *host = example; host < end; host++) {
            if (host->group == CLUSTER_NONE && !node_differs(&host->node, &example->node, how))
                host->group = cluster->group_count;
        }
        cluster->group_count++;
    }
}

static void put_commonest_group_first(struct cluster *cluster)
{
    int commonest = 0;
    for (int group = 1; group < cluster->group_count; group++) {
        if (cluster_group_size(cluster, group) > cluster_group_size(cluster, commonest))
            commonest = group;
    }
    for (int host = 0; host < cluster->host_count; host++) {
        int *group = &cluster->hosts[host].group;
        *group = *group == commonest ? 0 : *group + (*group < commonest);
    }
}

void cluster_group_hosts(struct cluster *cluster)
{
    assign_groups(cluster);
    put_commonest_group_first(cluster);
    const struct cluster_host *usual = cluster_group_example(cluster, 0);
    for (int index = 0; index < cluster->host_count; index++) {
        const struct cluster_host *host = &cluster->hosts[index];
        char how[NODE_DIFFERENCE_CAPACITY];
        if (host->group != 0 && node_differs(&host->node, &usual->node, how))
            cluster_report(cluster, CLUSTER_ODD_NODE, index, "%s differs from %s: %s", host->name,
                           usual->name, how);
    }
}

static int find_by_guid(const struct fabric *fabric, const struct node *node)
{
    for (const struct node_hca *hca = node->hcas; hca < node->hcas + node->hca_count; hca++) {
        for (const struct node_port *port = hca->ports; port < hca->ports + hca->port_count; port++) {
            const int found = port->guid ? fabric_find_guid(fabric, port->guid) : FABRIC_NONE;
            if (found != FABRIC_NONE)
                return found;
        }
    }
    return FABRIC_NONE;
}

int cluster_count_hosts_in_fabric(const struct cluster *cluster)
{
    int count = 0;
    for (const struct cluster_host *host = cluster->hosts; host < cluster->hosts + cluster->host_count;
         host++)
        count += find_by_guid(cluster->fabric, &host->node) != FABRIC_NONE ||
                 fabric_find_name(cluster->fabric, host->name) != FABRIC_NONE;
    return count;
}

void cluster_match_hosts(struct cluster *cluster)
{
    const bool inferred = strcmp(cluster->fabric_source, CLUSTER_INFERRED) == 0;
    for (int index = 0; index < cluster->host_count; index++) {
        struct cluster_host *host = &cluster->hosts[index];
        host->fabric_host = find_by_guid(cluster->fabric, &host->node);
        host->matched_by_guid = host->fabric_host != FABRIC_NONE;
        if (!host->matched_by_guid)
            host->fabric_host = fabric_find_name(cluster->fabric, host->name);
        if (host->fabric_host == FABRIC_NONE)
            cluster_report(cluster, CLUSTER_UNMATCHED_HOST, index, "%s %s", host->name,
                           inferred ? "shares a leaf with no other host of the job, as far as timing shows"
                                    : "is not in the fabric, by port GUID or by name");
    }
}
