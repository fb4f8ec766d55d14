#include "report/fabric.h"

#include "report/chart.h"

#include <math.h>
#include <stdlib.h>

enum { LEVEL_HEIGHT = 100, SWITCH_HEIGHT = 14, LEAST_LEAF_WIDTH = 8, HOST_GAP = 10 };
/* Beyond these a picture shows no more, and a browser slows down. */
enum { DRAWN_LINK_LIMIT = 20000, PLAIN_HOST_LIMIT = 20000 };

#define COLOUR_UNPROBED "#c9d0d9"

struct spot {
    int node, level;
    double order; /* within the level */
    double x, y, width;
    int hosts, drawn_hosts;
    int linked_from; /* the last switch, plus one, whose link to this one is drawn */
};

struct picture {
    struct page *page;
    const struct fabric *fabric;
    struct spot *spots; /* by switch */
    struct spot *sorted;
    int levels, host_columns;
    double width, host_pitch;
};

static int peer_of(const struct fabric *fabric, int port)
{
    return fabric->ports[fabric->ports[port].peer].node;
}

static int compare_spots(const void *first, const void *second)
{
    const struct spot *a = first, *b = second;
    return a->order != b->order ? (a->order > b->order) - (a->order < b->order) : a->node - b->node;
}

/* A leaf goes by its hosts' places in the fabric's walk, and a higher switch above those below it. */
static double order_of(const struct picture *picture, int node)
{
    const struct fabric *fabric = picture->fabric;
    const struct fabric_node *self = &fabric->nodes[node];
    double sum = 0, count = 0;
    for (int port = self->first_port; port < self->first_port + self->port_count; port++) {
        const int peer = peer_of(fabric, port);
        const struct fabric_node *other = &fabric->nodes[peer];
        if (other->kind == FABRIC_HOST || (other->kind == FABRIC_SWITCH && other->level < self->level)) {
            sum += other->kind == FABRIC_HOST ? other->position : picture->spots[peer].x;
            count++;
        }
    }
    return count > 0 ? round(sum / count) : 0;
}

static void place_level(struct picture *picture, int level)
{
    int count = 0;
    for (int node = 0; node < picture->fabric->switch_count; node++)
        if (picture->spots[node].level == level)
            picture->sorted[count++] = (struct spot){node, .order = order_of(picture, node)};
    qsort(picture->sorted, count, sizeof *picture->sorted, compare_spots);
    for (int index = 0; index < count; index++) {
        struct spot *spot = &picture->spots[picture->sorted[index].node];
        spot->x = picture->width * (index + 0.5) / count;
        spot->y = (picture->levels - level) * LEVEL_HEIGHT + 2;
        spot->width = fmin(64, 0.8 * picture->width / count);
    }
}

/* Returns the height. Switches that are cut off from all hosts get a row at the top. */
static double lay_out(struct picture *picture)
{
    const struct fabric *fabric = picture->fabric;
    int leaves = 0, most_hosts = 1, top = 1;
    for (int node = 0; node < fabric->switch_count; node++) {
        leaves += fabric->nodes[node].level == 1;
        top = (int)fmax(top, fabric->nodes[node].level);
    }
    for (int node = 0; node < fabric->switch_count; node++) {
        picture->spots[node].level = fabric->nodes[node].level ? fabric->nodes[node].level : top + 1;
        picture->levels = (int)fmax(picture->levels, picture->spots[node].level);
    }
    for (int host = fabric->switch_count; host < fabric->switch_count + fabric->host_count; host++)
        if (fabric_leaf(fabric, host) != FABRIC_NONE)
            most_hosts = (int)fmax(most_hosts, ++picture->spots[fabric_leaf(fabric, host)].hosts);
    picture->width = fmax(PAGE_WIDTH, leaves * LEAST_LEAF_WIDTH);
    const double room = 0.85 * picture->width / fmax(1, leaves);
    picture->host_columns = (int)fmax(1, fmin(ceil(sqrt(most_hosts)), room / 8));
    picture->host_pitch = fmin(14, room / picture->host_columns);
    for (int level = 1; level <= picture->levels; level++)
        place_level(picture, level);
    return (picture->levels - 1) * LEVEL_HEIGHT + SWITCH_HEIGHT + HOST_GAP + 2 +
           ceil((double)most_hosts / picture->host_columns) * picture->host_pitch;
}

/* Parallel cables are one line, and links within a level are arcs. */
static void draw_links(const struct picture *picture)
{
    const struct fabric *fabric = picture->fabric;
    const int links = (int)fmax(1, fabric->link_count - fabric->host_count),
              stride = 1 + links / DRAWN_LINK_LIMIT;
    page_print(picture->page, "<path stroke='#6f7f93' stroke-width='%.2f' d='",
               fmax(0.08, fmin(1, 6 / sqrt(links))));
    for (int node = 0; node < fabric->switch_count; node++) {
        const struct fabric_node *self = &fabric->nodes[node];
        for (int port = self->first_port; port < self->first_port + self->port_count; port++) {
            const int peer = peer_of(fabric, port);
            if (peer >= node || port % stride || picture->spots[peer].linked_from == node + 1)
                continue;
            picture->spots[peer].linked_from = node + 1;
            const struct spot *from = &picture->spots[node], *to = &picture->spots[peer];
            page_print(picture->page, "M%.0f %.0f", from->x, from->y + SWITCH_HEIGHT / 2.0);
            if (from->level == to->level)
                page_print(picture->page, "Q%.0f %.0f ", (from->x + to->x) / 2, from->y + 3 * SWITCH_HEIGHT);
            page_print(picture->page, "%s%.0f %.0f", from->level == to->level ? "" : "L", to->x,
                       to->y + SWITCH_HEIGHT / 2.0);
        }
    }
    page_print(picture->page, "'/>\n");
}

static void draw_host(const struct picture *picture, int host, const char *trouble)
{
    const struct fabric *fabric = picture->fabric;
    if (fabric_leaf(fabric, host) == FABRIC_NONE)
        return;
    struct spot *leaf = &picture->spots[fabric_leaf(fabric, host)];
    const int column = leaf->drawn_hosts % picture->host_columns,
              row = leaf->drawn_hosts / picture->host_columns;
    const double pitch = picture->host_pitch;
    if ((!trouble || !*trouble) && fabric->host_count > PLAIN_HOST_LIMIT)
        return;
    leaf->drawn_hosts++;
    page_print(picture->page,
               "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'><title>%s %s</title></rect>\n",
               leaf->x + (column - fmin(picture->host_columns, leaf->hosts) / 2 + 0.1) * pitch,
               leaf->y + SWITCH_HEIGHT + HOST_GAP + row * pitch, 0.8 * pitch, 0.8 * pitch,
               !trouble   ? COLOUR_UNPROBED
               : *trouble ? COLOUR_BAD
                          : COLOUR_MAIN,
               ESCAPED(fabric->nodes[host].name), ESCAPED(trouble ? trouble : ""));
}

static void draw(struct picture *picture, const char *const *troubles)
{
    struct page *page = picture->page;
    const struct fabric *fabric = picture->fabric;
    const double height = lay_out(picture);
    page_print(page, "<div class='wide'><svg role='img' width='%.0f' height='%.0f'>", picture->width, height);
    draw_links(picture);
    for (int node = 0; node < fabric->switch_count; node++) {
        const struct spot *spot = &picture->spots[node];
        page_print(page,
                   "<rect x='%.1f' y='%.0f' width='%.1f' height='%d' rx='2' fill='" COLOUR_NATIVE
                   "'><title>%s: %d links, %d hosts</title></rect>\n",
                   spot->x - spot->width / 2, spot->y, spot->width, SWITCH_HEIGHT,
                   ESCAPED(fabric->nodes[node].name), fabric->nodes[node].port_count, spot->hosts);
    }
    for (int host = fabric->switch_count; host < fabric->switch_count + fabric->host_count; host++)
        draw_host(picture, host, troubles[host]);
    page_print(page, "</svg></div><div class='legend'>");
    chart_legend_item(page, COLOUR_NATIVE, "switch");
    chart_legend_item(page, COLOUR_MAIN, "healthy host");
    chart_legend_item(page, COLOUR_BAD, "slow or noisy host");
    chart_legend_item(page, COLOUR_UNPROBED, "host not probed");
    page_print(page, "</div>\n");
}

void report_draw_fabric(struct page *page, const struct fabric *fabric, const char *const *troubles)
{
    page_print(page, "<h2>Fabric</h2>\n<p>Hosts: %d. Switches: %d. Links: %d. Hover for names.</p>\n",
               fabric->host_count, fabric->switch_count, fabric->link_count);
    if (fabric->switch_count == 0)
        return;
    struct spot *spots = calloc(2 * (size_t)fabric->switch_count, sizeof *spots);
    if (spots)
        draw(&(struct picture){page, fabric, spots, .sorted = spots + fabric->switch_count}, troubles);
    page->is_out_of_memory |= !spots;
    free(spots);
}
