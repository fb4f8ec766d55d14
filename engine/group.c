#include "engine/group.h"

#include "algos/shm/hierarchy.h"

#include <stdlib.h>
#include <string.h>

static int compare_ranks(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static bool find_shape(struct group *group)
{
    const struct world *world = group->world;
    int *counts = calloc((size_t)world->nodes, sizeof *counts), known_hosts = 0;
    if (!counts)
        return false;
    for (int rank = 0; rank < group->ranks; rank++) {
        const int node = world->node_of[group->members[rank]];
        if (counts[node]++ == 0) {
            group->shape.nodes++;
            known_hosts +=
                world->hosts && fabric_leaf(world->options.fabric, world->hosts[node]) != FABRIC_NONE;
        }
        if (counts[node] > group->shape.ppn)
            group->shape.ppn = counts[node];
    }
    group->on_node.ranks = counts[world->node_of[world->rank]];
    group->meets = needs_met_by(group->ranks, group->shape) | (known_hosts >= 2 ? NEED_TOPOLOGY : 0);
    if (world->arena)
        group->meets |= NEED_SHARED_MEMORY | (world->arena->single_copy ? NEED_SINGLE_COPY : 0);
    free(counts);
    return true;
}

static bool find_node_members(struct group *group)
{
    const struct world *world = group->world;
    const size_t count = (size_t)group->on_node.ranks;
    uint16_t *in_arena = calloc(count, sizeof *in_arena);
    int *in_communicator = group->shape.nodes > 1 ? calloc(count, sizeof *in_communicator) : NULL;
    group->on_node.hierarchies = &group->hierarchies;
    group->on_node.in_arena = in_arena;
    group->on_node.in_communicator = in_communicator;
    if (!in_arena || (group->shape.nodes > 1 && !in_communicator))
        return false;
    for (int rank = 0, index = 0; rank < group->ranks; rank++) {
        const int *member = &group->members[rank];
        if (world->node_of[*member] != world->node_of[world->rank])
            continue;
        if (*member == world->rank)
            group->rank = rank, group->on_node.rank = index;
        if (in_communicator)
            in_communicator[index] = rank;
        const int *place =
            bsearch(member, world->node_ranks, (size_t)world->node_size, sizeof *member, compare_ranks);
        in_arena[index++] = (uint16_t)(place - world->node_ranks);
    }
    return true;
}

static const struct place *place_of_member(const void *group_address, int member)
{
    const struct group *group = group_address;
    return &arena_head(group->world->arena, group->on_node.in_arena[member])->place;
}

static struct group *classify(struct group *group)
{
    group->is_whole = group->ranks == group->world->ranks;
    for (int rank = 0; group->is_whole && rank < group->ranks; rank++)
        group->is_whole = group->members[rank] == rank;
    group->is_spread = group->world->arena && places_are_spread(place_of_member, group, group->on_node.ranks);
    return group;
}

static void free_locality(struct locality *locality)
{
    if (!locality)
        return;
    for (enum plan_kind kind = 0; kind < PLAN_ROUTED; kind++)
        free(locality->shifts[kind]);
    if (locality->topology && locality->regular != locality->topology->placement)
        placement_destroy(locality->regular);
    topology_destroy(locality->topology);
    free(locality);
}

static void free_group(struct group *group)
{
    free_locality(group->locality);
    hierarchy_cache_free(&group->hierarchies);
    free((void *)group->on_node.in_arena);
    free((void *)group->on_node.in_communicator);
    free(group);
}

static struct group **bucket_of(struct world *world, uint64_t hash)
{
    return &world->groups[hash % WORLD_GROUP_BUCKETS];
}

static struct group *create(struct world *world, const int *members, int ranks, uint64_t hash)
{
    struct group *group = malloc(sizeof *group + (size_t)ranks * sizeof *members);
    if (!group)
        return NULL;
    *group = (struct group){.world = world, .ranks = ranks, .hash = hash, .next = *bucket_of(world, hash)};
    memcpy(group->members, members, (size_t)ranks * sizeof *members);
    if (find_shape(group) && find_node_members(group))
        return *bucket_of(world, hash) = classify(group);
    free_group(group);
    return NULL;
}

struct group *group_find(struct world *world, const int *members, int ranks)
{
    uint64_t hash = 0;
    for (int rank = 0; rank < ranks; rank++)
        hash = hash * HASH_MULTIPLIER + (uint64_t)members[rank];
    hash = hash_add(hash, (uint64_t)ranks);
    pthread_mutex_lock(&world->lock);
    struct group *group = *bucket_of(world, hash);
    while (group && (group->hash != hash || group->ranks != ranks ||
                     memcmp(group->members, members, (size_t)ranks * sizeof *members) != 0))
        group = group->next;
    if (!group)
        group = create(world, members, ranks, hash);
    if (group)
        group->references++;
    pthread_mutex_unlock(&world->lock);
    return group;
}

void group_retain(struct group *group)
{
    pthread_mutex_lock(&group->world->lock);
    group->references++;
    pthread_mutex_unlock(&group->world->lock);
}

static void drop(struct group *group)
{
    if (!group || --group->references > 0)
        return;
    struct group **link = bucket_of(group->world, group->hash);
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    free_group(group);
}

/* The last reference passes to the list of idle groups, since programs make the same communicator again and
 * again. */
void group_release(struct group *group)
{
    struct world *world = group->world;
    pthread_mutex_lock(&world->lock);
    if (group->references == 1) {
        struct group **slot = &world->idle_groups[world->next_idle++ % WORLD_IDLE_GROUPS], *oldest = *slot;
        *slot = group;
        group = oldest;
    }
    drop(group);
    pthread_mutex_unlock(&world->lock);
}

void group_free_idle(struct world *world)
{
    for (size_t index = 0; index < WORLD_IDLE_GROUPS; index++) {
        drop(world->idle_groups[index]);
        world->idle_groups[index] = NULL;
    }
}

/* `node_of` has room for each rank. */
static struct topology *find_topology(const struct group *group, int *node_of)
{
    const struct world *world = group->world;
    int *numbers = calloc((size_t)world->nodes + (size_t)group->shape.nodes, sizeof *numbers), nodes = 0;
    if (!numbers)
        return NULL;
    int *hosts = numbers + world->nodes;
    for (int rank = 0; rank < group->ranks; rank++) {
        const int node = world->node_of[group->members[rank]];
        if (!numbers[node]) {
            hosts[nodes] = world->hosts ? world->hosts[node] : FABRIC_NONE;
            numbers[node] = ++nodes;
        }
        node_of[rank] = numbers[node] - 1;
    }
    struct topology *topology =
        topology_create(group->ranks, node_of, nodes > 1 ? world->options.fabric : NULL, hosts);
    free(numbers);
    return topology;
}

static bool find_regular(struct locality *locality, const struct group *group, const int *node_of)
{
    struct placement *placement = locality->topology->placement;
    const int ppn = group->shape.ppn, own_node = node_of[group->rank];
    locality->node_is_regular = true;
    for (int rank = 0; rank < group->ranks; rank++)
        locality->node_is_regular &= (node_of[rank] == own_node) == (rank / ppn == group->rank / ppn);
    locality->regular = placement->switches == 1 && placement_is_in_runs(placement)
                            ? placement
                            : placement_create_in_rank_order(placement);
    return locality->regular != NULL;
}

static bool plan_shifts(struct locality *locality, int rank)
{
    for (enum plan_kind kind = PLAN_SORTED; locality->topology->has_topology && kind <= PLAN_PADDED; kind++) {
        struct plan *plan = plan_create(kind, &locality->topology->members);
        locality->shifts[kind] =
            plan ? peer_schedule_of(plan, placement_node_of(locality->topology->placement, rank)) : NULL;
        plan_free(plan);
        if (!locality->shifts[kind])
            return false;
    }
    return true;
}

const struct locality *group_locality(struct group *group)
{
    struct locality *known = group->locality;
    if (known)
        return known;
    struct locality *locality = calloc(1, sizeof *locality);
    int *node_of = calloc((size_t)group->ranks, sizeof *node_of);
    const bool made = locality && node_of && (locality->topology = find_topology(group, node_of)) &&
                      find_regular(locality, group, node_of) && plan_shifts(locality, group->rank);
    free(node_of);
    if (made && atomic_compare_exchange_strong(&group->locality, &known, locality))
        return locality;
    free_locality(locality);
    return known;
}
