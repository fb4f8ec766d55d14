/* Reads Slurm's topology.yaml, which is a list of topologies:
 *
 *     - topology: fabric
 *       cluster_default: true
 *       tree:
 *         switches:
 *           - {switch: spine, children: "leaf[1-2]"}
 *           - {switch: leaf1, nodes: "node[01-18]"}
 *
 * Blocks and rings are listed likewise, and each becomes a switch. */
#include "base/ascii.h"
#include "base/document.h"
#include "probe/formats/readers.h"
#include "probe/formats/slurm_tree.h"

/* The one that says most about the cables comes first. */
static const struct kind {
    const char *key, *list, *item, *format;
} kinds[] = {{"tree", "switches", "switch", "Slurm tree"},
             {"block", "blocks", "block", "Slurm blocks"},
             {"ring", "rings", "ring", "Slurm rings"}};

enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

bool slurm_yaml_owns(struct scan line)
{
    while (scan_literal(&line, "-") || scan_literal(&line, "[") || scan_literal(&line, "{") ||
           scan_literal(&line, "\""))
        continue;
    return scan_literal(&line, "topology") && (scan_literal(&line, "\""), scan_literal(&line, ":"));
}

static int kind_of(const struct document_value *topology)
{
    int kind = 0;
    while (kind < KIND_COUNT && !document_find(topology, kinds[kind].key))
        kind++;
    return kind;
}

static bool is_default(const struct document_value *topology)
{
    const struct document_value *value = document_find(topology, "cluster_default");
    return value && (ascii_is_name(value->text, "true") || ascii_is_name(value->text, "yes"));
}

/* The cluster's default, unless that has no groups of nodes. */
static const struct document_value *choose_topology(const struct document_value *root, int *usable)
{
    const struct document_value *best = NULL;
    for (const struct document_value *item = root->first; item; item = item->next) {
        if (kind_of(item) == KIND_COUNT)
            continue;
        ++*usable;
        if (!best || (!is_default(best) && (is_default(item) || kind_of(item) < kind_of(best))))
            best = item;
    }
    return best;
}

static bool read_switch(const struct document_value *map, const struct kind *kind, struct slurm_tree *tree,
                        struct error *error)
{
    struct slurm_switch record = {.line = map->line};
    for (const struct document_value *key = map->kind == DOCUMENT_MAP ? map->first : NULL; key;
         key = key->next->next) {
        struct scan *value = ascii_is_name(key->text, kind->item)   ? &record.name
                             : ascii_is_name(key->text, "nodes")    ? &record.nodes
                             : ascii_is_name(key->text, "children") ? &record.switches
                                                                    : NULL;
        if (!value)
            return error_set(error, "unknown key '%.60s'; use %s, nodes or children", key->text, kind->item);
        if (value->at)
            return error_set(error, "%.60s is given twice; start each %s with '- '", key->text, kind->item);
        if (key->next->kind == DOCUMENT_LIST || key->next->kind == DOCUMENT_MAP)
            return error_set(error, "%.60s takes one value, such as \"node[01-18],login\"", key->text);
        *value = scan_of(key->next->text);
    }
    return record.name.at ? slurm_tree_add(tree, record, error)
                          : error_set(error, "expected '- %s: NAME'", kind->item);
}

static bool read_topology(const struct document_value *root, const char *name, struct slurm_tree *tree,
                          struct fabric_source *source, struct error *error)
{
    int usable = 0;
    const struct document_value *topology =
        root->kind == DOCUMENT_LIST ? choose_topology(root, &usable) : NULL;
    if (!topology)
        return error_set(
            error, "%s:%d: expected a list of topologies, of which one has a tree:, block: or ring:", name,
            root->line);
    const struct kind *kind = &kinds[kind_of(topology)];
    const struct document_value *list = document_find(document_find(topology, kind->key), kind->list);
    if (!list || list->kind != DOCUMENT_LIST)
        return error_set(error, "%s:%d: this topology's %s: needs a list called %s", name, topology->line,
                         kind->key, kind->list);
    source->format = kind->format;
    if (usable > 1)
        fabric_note(source, "of the %d topologies with groups of nodes, the one on line %d is used", usable,
                    topology->line);
    for (const struct document_value *item = list->first; item; item = item->next)
        if (!read_switch(item, kind, tree, error)) {
            ascii_make_printable(error->message);
            return error_prefix(error, "%s:%d", name, item->line);
        }
    return true;
}

bool slurm_yaml_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                     struct error *error)
{
    struct document document;
    if (!document_parse(text.contents.at, scan_length(text.contents), text.name, &document, error))
        return false;
    struct slurm_tree tree = {.builder = fabric_builder_create()};
    const bool succeeded = slurm_tree_finish(
        &tree, read_topology(document.root, text.name, &tree, source, error), text.name, fabric, error);
    document_free(&document);
    return succeeded;
}
