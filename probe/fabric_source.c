/* Tells a saved file's format by its content, and hands it to its reader. */
#include "model/file.h"
#include "probe/fabric_formats.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const size_t TOPOLOGY_LIMIT_BYTES = (size_t)1 << 29, ROUTES_LIMIT_BYTES = (size_t)2047 << 20;

void fabric_note(struct fabric_source *source, const char *format, ...)
{
    if (source->note_count == FABRIC_NOTE_CAPACITY)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(source->notes[source->note_count++], FABRIC_NOTE_BYTES, format, arguments);
    va_end(arguments);
}

void fabric_note_route_gaps(const struct fabric *fabric, struct fabric_source *source)
{
    const int64_t pairs = fabric_unroutable_pairs(fabric);
    if (pairs)
        fabric_note(source,
                    "the forwarding tables (of %d of the %d switches) give no route for %" PRId64
                    " pairs of hosts; shortest paths stand in for those",
                    fabric->routed_switch_count, fabric->switch_count, pairs);
}

static bool check_is_text(struct fabric_text text, struct error *error)
{
    return !memchr(text.contents.at, '\0', scan_length(text.contents)) ||
           error_set(error, "%s: not plain text; unpack it, or save it as UTF-8", text.name);
}

bool fabric_read(struct fabric_text text, struct fabric **fabric, struct fabric_source *source,
                 struct error *error)
{
    if (!check_is_text(text, error))
        return false;
    bool has_routes = false;
    struct scan_lines lines = {.rest = text.contents};
    for (struct scan line; scan_line(&lines, &line);) {
        if (ibnetdiscover_owns(line))
            return ibnetdiscover_read(text, fabric, source, error);
        if (slurm_owns(line))
            return slurm_read(text, fabric, source, error);
        has_routes |= ibroute_owns(line);
        if (scan_literal(&line, "tutti_fabric ")) {
            source->format = "Tutti fabric file";
            return fabric_parse(text.contents.at, scan_length(text.contents), text.name, fabric, error);
        }
    }
    if (has_routes)
        return error_set(error,
                         "%s: holds forwarding tables; give it to --routes, and the output of "
                         "ibnetdiscover to --topology",
                         text.name);
    return error_set(error,
                     "%s: holds no topology; expected the output of ibnetdiscover or 'scontrol show "
                     "topology', Slurm's topology.conf, or a fabric file of Tutti's",
                     text.name);
}

static bool load_topology(const char *path, struct fabric **fabric, struct fabric_source *source,
                          struct error *error)
{
    char *text;
    size_t length;
    if (!file_read(path, TOPOLOGY_LIMIT_BYTES, &text, &length, error))
        return false;
    const bool loaded =
        fabric_read((struct fabric_text){scan_tidy(text, length), path}, fabric, source, error);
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
    const bool loaded = check_is_text(routes, error) && ibroute_read(routes, fabric, source, error);
    free(text);
    return loaded;
}

bool fabric_load(const char *topology_path, const char *routes_path, struct fabric **fabric,
                 struct fabric_source *source, struct error *error)
{
    struct fabric *loaded;
    *source = (struct fabric_source){0};
    if (!load_topology(topology_path, &loaded, source, error))
        return false;
    if (routes_path && !load_routes(routes_path, loaded, source, error)) {
        fabric_free(loaded);
        return false;
    }
    if (routes_path || loaded->routed_switch_count)
        fabric_note_route_gaps(loaded, source);
    *fabric = loaded;
    return true;
}
