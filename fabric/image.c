/* An image holds the counts, the ports, the nodes, and then each node's name, with a switch's forwarding
 * table after it. */
#include "fabric/image.h"

#include "fabric/private.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *fabric_image_create(const struct fabric *fabric, size_t *bytes)
{
    char *image = NULL;
    FILE *stream = open_memstream(&image, bytes);
    if (!stream)
        return NULL;
    fwrite(fabric, sizeof *fabric, 1, stream);
    fwrite(fabric->ports, sizeof *fabric->ports, (size_t)fabric->port_count, stream);
    fwrite(fabric->nodes, sizeof *fabric->nodes, (size_t)fabric->node_count, stream);
    for (int node = 0; node < fabric->node_count; node++) {
        const uint8_t *table = node < fabric->switch_count ? fabric->index.tables[node] : NULL;
        fwrite(fabric->nodes[node].name, strlen(fabric->nodes[node].name) + 1, 1, stream);
        fputc(table != NULL, stream);
        if (table)
            fwrite(table, 1, (size_t)fabric->index.host_port_count, stream);
    }
    const bool written = !ferror(stream);
    if (fclose(stream) == 0 && written)
        return image;
    free(image);
    return NULL;
}

/* Points the names, and the tables if the index has been built, into the image. */
static void attach(struct fabric *fabric, const char *next, size_t table_bytes)
{
    for (int node = 0; node < fabric->node_count; node++) {
        fabric->nodes[node].name = next;
        next += strlen(next) + 1;
        const bool has_table = *next++;
        if (has_table && fabric->index.tables)
            fabric->index.tables[node] = (uint8_t *)next;
        next += has_table ? table_bytes : 0;
    }
}

struct fabric *fabric_image_open(const char *image)
{
    struct fabric *fabric = malloc(sizeof *fabric);
    if (!fabric)
        return NULL;
    memcpy(fabric, image, sizeof *fabric);
    const size_t table_bytes = (size_t)fabric->index.host_port_count,
                 node_bytes = (size_t)fabric->node_count * sizeof *fabric->nodes;
    fabric->is_in_image = true;
    fabric->index = (struct fabric_index){0};
    fabric->ports = (struct fabric_port *)(image + sizeof *fabric);
    const char *nodes = (const char *)(fabric->ports + fabric->port_count);
    if ((fabric->nodes = malloc(node_bytes + 1))) {
        memcpy(fabric->nodes, nodes, node_bytes);
        attach(fabric, nodes + node_bytes, table_bytes);
    }
    if (!fabric->nodes || !fabric_build_index(fabric)) {
        fabric_free(fabric);
        return NULL;
    }
    attach(fabric, nodes + node_bytes, table_bytes);
    return fabric;
}
