#include "probe/formats/slurm_tree.h"

#include "base/array.h"
#include "fabric/hostlist.h"

bool slurm_tree_add(struct slurm_tree *tree, struct slurm_switch record, struct error *error)
{
    record.last_parent = FABRIC_NONE;
    if (!hostlist_count(record.nodes, &tree->listed_names, error) ||
        !hostlist_count(record.switches, &tree->listed_names, error))
        return false;

    struct scan rest = record.name, word;
    if (!scan_word(&rest, &word) || !scan_done(&rest) || scan_length(word) >= FABRIC_NAME_CAPACITY)
        return error_set(error, "expected one name, then Nodes= or Switches=, not '%.*s'",
                         SCAN_QUOTE(record.name));

    char name[FABRIC_NAME_CAPACITY];
    const int handle = fabric_add_node(tree->builder, FABRIC_SWITCH, scan_copy(word, name, sizeof name), 0);
    if (handle == FABRIC_NONE)
        return fabric_builder_check(tree->builder, error);
    if (handle < tree->record_count)
        return error_set(error, "'%s' is already defined on line %d", name, tree->records[handle].line);
    struct slurm_switch *records = array_grow(tree->records, tree->record_count, sizeof *records);
    if (!records)
        return error_set(error, "out of memory");
    tree->records = records;
    records[tree->record_count++] = record;
    return true;
}

static bool append(int **items, int *count, int item, struct error *error)
{
    int *grown = array_grow(*items, *count, sizeof *grown);
    if (!grown)
        return error_set(error, "out of memory");
    *items = grown;
    grown[(*count)++] = item;
    return true;
}

/* Leaves come first, so an upper switch gets a cable only to a host that no leaf has. */
static bool connect_host(const char *name, void *context, struct error *error)
{
    struct slurm_tree *tree = context;
    const int handle = fabric_add_node(tree->builder, FABRIC_HOST, name, 0),
              host = handle - tree->record_count;
    if (handle == FABRIC_NONE)
        return fabric_builder_check(tree->builder, error);
    if (host < tree->host_count) {
        if (tree->last_leaf[host] == tree->current || scan_length(tree->records[tree->current].switches))
            return true;
        tree->last_leaf[host] = tree->current;
    } else if (!append(&tree->last_leaf, &tree->host_count, tree->current, error)) {
        return false;
    }
    fabric_connect(tree->builder, tree->current, handle);
    return true;
}

static bool connect_switch(const char *name, void *context, struct error *error)
{
    struct slurm_tree *tree = context;
    const int handle = fabric_add_node(tree->builder, FABRIC_SWITCH, name, 0);
    if (handle == FABRIC_NONE)
        return fabric_builder_check(tree->builder, error);
    if (handle >= tree->record_count)
        return error_set(
            error, "the list of switches names '%s', which no SwitchName= line or switch: key defines", name);
    struct slurm_switch *child = &tree->records[handle];
    if (child->last_parent == tree->current)
        return true;
    child->last_parent = tree->current;
    child->parent_count++;
    tree->records[tree->current].child_count++;
    fabric_connect(tree->builder, tree->current, handle);
    return append(&tree->children, &tree->child_count, handle, error);
}

static bool connect_records(struct slurm_tree *tree, bool leaves, const char *name, struct error *error)
{
    for (tree->current = 0; tree->current < tree->record_count; tree->current++) {
        struct slurm_switch *record = &tree->records[tree->current];
        if (leaves != (scan_length(record->switches) == 0))
            continue;
        record->first_child = tree->child_count;
        if (!hostlist_expand(record->switches, connect_switch, tree, error) ||
            !hostlist_expand(record->nodes, connect_host, tree, error))
            return error_prefix(error, "%s:%d", name, record->line);
    }
    return true;
}

/* Peels the switches off from the roots down. What is left is on a loop, or below one. */
static void peel_from_roots(struct slurm_tree *tree, int *queue)
{
    int count = 0;
    for (int i = 0; i < tree->record_count; i++) {
        if (!tree->records[i].parent_count)
            queue[count++] = i;
    }
    for (int next = 0; next < count; next++) {
        const struct slurm_switch *record = &tree->records[queue[next]];
        for (int i = record->first_child; i < record->first_child + record->child_count; i++) {
            if (--tree->records[tree->children[i]].parent_count == 0)
                queue[count++] = tree->children[i];
        }
    }
}

static const struct slurm_switch *find_loop(struct slurm_tree *tree)
{
    struct slurm_switch *records = tree->records;
    const struct slurm_switch *found = NULL;
    for (int parent = 0; parent < tree->record_count; parent++) {
        for (int i = 0; records[parent].parent_count && i < records[parent].child_count; i++) {
            records[tree->children[records[parent].first_child + i]].last_parent = parent;
            found = &records[parent];
        }
    }
    for (int climbed = 0; found && climbed < tree->record_count; climbed++)
        found = &records[found->last_parent];
    return found;
}

static bool check_is_tree(struct slurm_tree *tree, const char *name, struct error *error)
{
    if (!tree->host_count)
        return error_set(error, "%s: no switch or block has any Nodes=", name);
    int *queue = calloc(tree->record_count, sizeof *queue);
    if (!queue)
        return error_set(error, "%s: out of memory", name);
    peel_from_roots(tree, queue);
    free(queue);
    const struct slurm_switch *loop = find_loop(tree);
    return !loop || error_set(error,
                              "%s:%d: switch '%.*s' is below itself; Switches= lists only the switches one "
                              "level down",
                              name, loop->line, SCAN_QUOTE(loop->name));
}

bool slurm_tree_finish(struct slurm_tree *tree, bool is_whole, const char *name, struct fabric **fabric,
                       struct error *error)
{
    const bool succeeded = is_whole && connect_records(tree, true, name, error) &&
                           connect_records(tree, false, name, error) && check_is_tree(tree, name, error);
    free(tree->records);
    free(tree->children);
    free(tree->last_leaf);
    if (succeeded)
        return fabric_build(tree->builder, fabric, error) || error_prefix(error, "%s", name);
    fabric_builder_free(tree->builder);
    return false;
}
