#include "probe/formats/load.h"

#include "base/file.h"

#include <stdlib.h>

static const size_t TOPOLOGY_LIMIT_BYTES = (size_t)1 << 29, ROUTES_LIMIT_BYTES = (size_t)2047 << 20;

static int part_of(int *parents, int node)
{
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

/* A Slurm file that has lost its upper switches is still well formed, and makes every schedule look perfect.
 */
static bool note_separate_parts(const struct fabric *fabric, struct fabric_source *source,
                                struct error *error)
{
    int *parents = calloc(fabric->node_count + 1, sizeof *parents);
    if (!parents)
        return error_set(error, "out of memory");
    for (int node = 0; node < fabric->node_count; node++)
        parents[node] = node;
    for (int port = 0; port < fabric->port_count; port++) {
        const int near = part_of(parents, fabric->ports[port].node);
        const int far = part_of(parents, fabric_neighbor(fabric, port));
        parents[near] = far;
    }
    const int first = fabric->switch_count, end = first + fabric->host_count;
    int other = first;
    while (other < end && part_of(parents, other) == part_of(parents, first))
        other++;
    if (other < end)
        fabric_note(
            source,
            "no switch joins %.64s to %.64s; traffic between such hosts is taken to cross no shared link",
            fabric->nodes[first].name, fabric->nodes[other].name);
    free(parents);
    return true;
}

static bool holds_routes(struct scan text)
{
    struct scan_lines lines = {.rest = text};
    for (struct scan line; scan_line(&lines, &line);) {
        if (ibroute_owns(line))
            return true;
    }
    return false;
}

bool fabric_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                 struct error *error)
{
    if (!scan_check_is_text(text.contents, text.name, error))
        return false;
    struct scan_lines lines = {.rest = text.contents};
    for (struct scan line; scan_line(&lines, &line);) {
        if (ibnetdiscover_owns(line))
            return ibnetdiscover_read(text, fabric, source, error);
        if (iblinkinfo_owns(line))
            return iblinkinfo_read(text, fabric, source, error);
        if (slurm_yaml_owns(line))
            return slurm_yaml_read(text, fabric, source, error);
        if (slurm_owns(line))
            return slurm_read(text, fabric, source, error);
        if (scan_literal(&line, FABRIC_FILE_MARK)) {
            source->format = "Tutti fabric file";
            return fabric_parse(text.contents.at, scan_length(text.contents), text.name, fabric, error);
        }
    }
    if (holds_routes(text.contents))
        return error_set(error,
                         "%s: holds forwarding tables; give it to --routes, and the output of "
                         "ibnetdiscover to --topology",
                         text.name);
    return error_set(
        error,
        "%s: holds no topology; expected the output of ibnetdiscover, iblinkinfo or 'scontrol show "
        "topology', Slurm's topology.conf or topology.yaml, or a fabric file of Tutti's",
        text.name);
}

/* A terminal's log may hold the forwarding tables too. */
static bool load_topology(const char *path, bool with_routes, struct fabric **fabric,
                          struct fabric_source *source, struct error *error)
{
    char *text;
    size_t length;
    if (!file_read(path, TOPOLOGY_LIMIT_BYTES, &text, &length, error))
        return false;
    const struct fabric_text file = {scan_tidy(text, length), path};
    const bool loaded =
        fabric_read(file, fabric, source, error) &&
        (!with_routes || !holds_routes(file.contents) || ibroute_read(file, *fabric, source, error));
    free(text);
    return loaded;
}

static bool load_routes(const char *path, struct fabric *fabric, struct fabric_source *source,
                        struct error *error)
{
    char *text;
    size_t length;
    if (!file_read(path, ROUTES_LIMIT_BYTES, &text, &length, error))
        return false;
    const struct fabric_text routes = {scan_tidy(text, length), path};
    const bool loaded =
        scan_check_is_text(routes.contents, path, error) && ibroute_read(routes, fabric, source, error);
    free(text);
    return loaded;
}

bool fabric_load(const char *topology_path, const char *routes_path, struct fabric **fabric,
                 struct fabric_source *source, struct error *error)
{
    struct fabric *loaded = NULL;
    *source = (struct fabric_source){0};
    if (!load_topology(topology_path, !routes_path, &loaded, source, error) ||
        (routes_path && !load_routes(routes_path, loaded, source, error)) ||
        !note_separate_parts(loaded, source, error)) {
        fabric_free(loaded);
        return false;
    }
    if (routes_path || loaded->routed_switch_count)
        fabric_note_route_gaps(loaded, source);
    *fabric = loaded;
    return true;
}
