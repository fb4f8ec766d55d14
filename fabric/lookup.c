/* Indexes a fabric, and finds its switches, ports and hosts by GUID or name. */
#include "base/ascii.h"
#include "fabric/private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUID_DIGITS = 16 };

static int compare_ignoring_case(const char *left, const char *right, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const int one = (unsigned char)ascii_lower(left[i]), other = (unsigned char)ascii_lower(right[i]);
        if (one != other || !one)
            return one - other;
    }
    return 0;
}

static int compare_host_names(const void *left, const void *right)
{
    const struct fabric_node *one = *(const struct fabric_node *const *)left;
    const struct fabric_node *other = *(const struct fabric_node *const *)right;
    const int order = compare_ignoring_case(one->name, other->name, SIZE_MAX);
    return order ? order : FABRIC_COMPARE(one, other);
}

static int compare_port_guids(const void *left, const void *right)
{
    const struct fabric_port *one = *(const struct fabric_port *const *)left;
    const struct fabric_port *other = *(const struct fabric_port *const *)right;
    return one->guid != other->guid ? FABRIC_COMPARE(one->guid, other->guid) : FABRIC_COMPARE(one, other);
}

bool fabric_build_index(struct fabric *fabric)
{
    struct fabric_index *index = &fabric->index;
    for (int node = 0; node < fabric->switch_count + fabric->host_count; node++)
        *(node < fabric->switch_count ? &index->first_host_port : &index->host_port_count) +=
            fabric->nodes[node].port_count;

    index->hosts_by_name = calloc(fabric->host_count + 1, sizeof *index->hosts_by_name);
    index->ports_by_guid = calloc(index->host_port_count + 1, sizeof *index->ports_by_guid);
    index->tables = calloc(fabric->switch_count + 1, sizeof *index->tables);
    if (!index->hosts_by_name || !index->ports_by_guid || !index->tables)
        return false;
    for (int i = 0; i < fabric->host_count; i++)
        index->hosts_by_name[i] = &fabric->nodes[fabric->switch_count + i];
    for (int i = 0; i < index->host_port_count; i++)
        index->ports_by_guid[i] = &fabric->ports[index->first_host_port + i];
    qsort(index->hosts_by_name, fabric->host_count, sizeof *index->hosts_by_name, compare_host_names);
    qsort(index->ports_by_guid, index->host_port_count, sizeof *index->ports_by_guid, compare_port_guids);
    return true;
}

static int compare_guid_to_switch(const void *guid, const void *node)
{
    return FABRIC_COMPARE(*(const uint64_t *)guid, ((const struct fabric_node *)node)->guid);
}

int fabric_find_switch(const struct fabric *fabric, uint64_t guid)
{
    const struct fabric_node *found =
        bsearch(&guid, fabric->nodes, fabric->switch_count, sizeof *found, compare_guid_to_switch);
    return guid && found ? (int)(found - fabric->nodes) : FABRIC_NONE;
}

static int compare_guid_to_port(const void *guid, const void *port)
{
    return FABRIC_COMPARE(*(const uint64_t *)guid, (*(const struct fabric_port *const *)port)->guid);
}

int fabric_find_port(const struct fabric *fabric, uint64_t guid)
{
    const struct fabric_index *index = &fabric->index;
    const struct fabric_port *const *found =
        bsearch(&guid, index->ports_by_guid, index->host_port_count, sizeof *found, compare_guid_to_port);
    return guid && found ? (int)(*found - fabric->ports) : FABRIC_NONE;
}

int fabric_find_guid(const struct fabric *fabric, uint64_t guid)
{
    const int port = fabric_find_port(fabric, guid);
    return port == FABRIC_NONE ? FABRIC_NONE : fabric->ports[port].node;
}

/* The one host whose name agrees with `name` for `length` bytes, or else is spelled exactly like it. */
static int find_unique(const struct fabric *fabric, const char *name, size_t length)
{
    const struct fabric_node **hosts = fabric->index.hosts_by_name;
    int first = 0, found = FABRIC_NONE, matches = 0;
    for (int end = fabric->host_count; first < end;) {
        const int middle = (first + end) / 2;
        if (compare_ignoring_case(hosts[middle]->name, name, length) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (int i = first; i < fabric->host_count && !compare_ignoring_case(hosts[i]->name, name, length); i++) {
        found = (int)(hosts[i] - fabric->nodes);
        if (strcmp(hosts[i]->name, name) == 0)
            return found;
        matches++;
    }
    return matches == 1 ? found : FABRIC_NONE;
}

static uint64_t guid_in_name(const char *name)
{
    if (strncmp(name, "0x", 2) != 0)
        return 0;
    char *end;
    const uint64_t guid = strtoull(name, &end, 16);
    return !*end && end - name <= 2 + GUID_DIGITS ? guid : 0;
}

int fabric_find_name(const struct fabric *fabric, const char *name)
{
    if (strlen(name) >= FABRIC_NAME_CAPACITY)
        return FABRIC_NONE;
    int host = find_unique(fabric, name, SIZE_MAX);
    char other[FABRIC_NAME_CAPACITY + 1];
    const int length = snprintf(other, sizeof other, "%s.", name);
    if (host == FABRIC_NONE)
        host = find_unique(fabric, other, length);
    for (char *dot; host == FABRIC_NONE && (dot = strrchr(other, '.'));) {
        *dot = '\0';
        host = find_unique(fabric, other, SIZE_MAX);
    }
    return host != FABRIC_NONE ? host : fabric_find_guid(fabric, guid_in_name(name));
}

int fabric_find_host(const struct fabric *fabric, const uint64_t *guids, int guid_count, const char *name)
{
    for (int i = 0; i < guid_count; i++) {
        const int host = fabric_find_guid(fabric, guids[i]);
        if (host != FABRIC_NONE)
            return host;
    }
    return fabric_find_name(fabric, name);
}
