/* The hosts: where they are in the fabric, and how each compares with the rest. */
#include "base/median.h"
#include "report/chart.h"
#include "report/fabric.h"

#include <math.h>
#include <stdlib.h>

enum { FINDINGS_SHOWN = 100 };

/* In the order of db/queries/report-hosts.sql. */
static const struct {
    const char *title;
    enum quantity quantity;
} figures[] = {
    {"Network bandwidth", QUANTITY_BANDWIDTH},
    {"Network latency", QUANTITY_SECONDS},
    {"Time for fixed arithmetic", QUANTITY_SECONDS},
    {"Time lost to noise", QUANTITY_SHARE},
};
enum { FIGURE_COUNT = sizeof figures / sizeof *figures };

struct host {
    char name[FABRIC_NAME_CAPACITY], fabric_name[FABRIC_NAME_CAPACITY], trouble[PAGE_TEXT_CAPACITY / 2];
    double figure[FIGURE_COUNT];
};

struct hosts {
    struct host *items;
    size_t count;
};

static struct hosts load_hosts(struct page *page)
{
    enum { NAME, FABRIC_NAME, TROUBLE, FIRST_FIGURE };
    struct hosts hosts = {0};
    sqlite3_stmt *row = query_start(page->database, "report-hosts", &page->filters);
    while (database_next(page->database, &row)) {
        struct host *host = page_append(page, hosts.items, hosts.count);
        if (!host)
            continue;
        snprintf(host->name, sizeof host->name, "%s", database_text(row, NAME));
        snprintf(host->fabric_name, sizeof host->fabric_name, "%s", database_text(row, FABRIC_NAME));
        snprintf(host->trouble, sizeof host->trouble, "%s", database_text(row, TROUBLE));
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            host->figure[figure] = sqlite3_column_double(row, FIRST_FIGURE + figure);
    }
    return hosts;
}

static void draw_fabric(struct page *page, const struct hosts *hosts)
{
    struct fabric *fabric = NULL;
    struct error error = {"None is known. Give one to 'tutti probe' or 'tutti tune' with --topology."};
    sqlite3_stmt *row = query_start(page->database, "report-fabric", &page->filters);
    while (database_next(page->database, &row)) {
        const char *text = database_text(row, 0);
        fabric_parse(text, sqlite3_column_bytes(row, 0), "the stored fabric", &fabric, &error);
    }
    if (!fabric) {
        page_start_section(page, "Fabric", ESCAPED(error.message));
        return;
    }
    const char **troubles = calloc(fabric->node_count + 1, sizeof *troubles);
    for (size_t index = 0; troubles && index < hosts->count; index++) {
        const int node = fabric_find_name(fabric, hosts->items[index].fabric_name);
        if (node != FABRIC_NONE)
            troubles[node] = hosts->items[index].trouble;
    }
    if (troubles)
        report_draw_fabric(page, fabric, troubles);
    page->is_out_of_memory |= !troubles;
    free(troubles);
    fabric_free(fabric);
}

/* One dot per host, on a scale from zero. `values` is scratch space for one figure per host. */
static void draw_figure(struct page *page, const struct hosts *hosts, int figure, double *values)
{
    enum { WIDTH = 540, HEIGHT = 130, LEFT = 66, TOP = 10, BOTTOM = 120 };
    const enum quantity quantity = figures[figure].quantity;
    double most = 0;
    for (size_t index = 0; index < hosts->count; index++)
        most = fmax(most, values[index] = hosts->items[index].figure[figure]);
    if (most <= 0)
        return;
    page_print(page, "<figure><figcaption>%s: median %s</figcaption><svg role='img' viewBox='0 0 %d %d'>",
               figures[figure].title, QUANTITY_TEXT(quantity, median_above_zero(values, hosts->count)), WIDTH,
               HEIGHT);
    for (int half = 0; half <= 2; half++) {
        const int y = BOTTOM - half * (BOTTOM - TOP) / 2;
        page_print(page, "<path class='rule' d='M%d %dH%d'/><text class='end' x='%d' y='%d'>%s</text>", LEFT,
                   y, WIDTH, LEFT - 5, y + 4, half ? QUANTITY_TEXT(quantity, most * half / 2) : "0");
    }
    for (size_t index = 0; index < hosts->count; index++) {
        const struct host *host = &hosts->items[index];
        if (host->figure[figure] > 0)
            page_print(page, "<circle cx='%.1f' cy='%.1f' r='%s' fill='%s'><title>%s: %s</title></circle>\n",
                       LEFT + 4 + (WIDTH - LEFT - 8) * ((double)index + 0.5) / (double)hosts->count,
                       BOTTOM - (BOTTOM - TOP) * host->figure[figure] / most,
                       *host->trouble || hosts->count < 64 ? "3.5" : "1.5",
                       *host->trouble ? COLOUR_BAD : COLOUR_MAIN, ESCAPED(host->name),
                       QUANTITY_TEXT(quantity, host->figure[figure]));
    }
    page_print(page, "</svg></figure>\n");
}

static void list_findings(struct page *page)
{
    int count = 0;
    sqlite3_stmt *row = query_start(page->database, "report-findings", &page->filters);
    for (; database_next(page->database, &row); count++)
        if (count < FINDINGS_SHOWN)
            page_print(page, "%s<tr><td>%s</td><td>%s</td><td>%s</td></tr>\n",
                       count ? "" : "<table><tr><th>Finding</th><th>Host</th><th>Detail</th></tr>\n",
                       ESCAPED(database_text(row, 0)), ESCAPED(database_text(row, 1)),
                       ESCAPED(database_text(row, 2)));
    page_print(page, "%s\n", count ? "</table>" : "<p>The probe found nothing wrong.</p>");
    if (count > FINDINGS_SHOWN)
        page_print(page, "<p>And %d more, in the <code>findings</code> view.</p>\n", count - FINDINGS_SHOWN);
}

static void draw_health(struct page *page, const struct hosts *hosts)
{
    if (hosts->count == 0) {
        page_start_section(page, "Node health",
                           "Not measured. <code>tutti probe --db FILE</code> measures it.");
        return;
    }
    page_start_section(page, "Node health", "A dot for each host, leaf by leaf. Red hosts have a finding.");
    double *values = calloc(hosts->count, sizeof *values);
    page->is_out_of_memory |= !values;
    page_print(page, "<div class='pair'>");
    for (int figure = 0; values && figure < FIGURE_COUNT; figure++)
        draw_figure(page, hosts, figure, values);
    page_print(page, "</div>\n");
    free(values);
    list_findings(page);
}

void report_fabric_and_health(struct page *page)
{
    const struct hosts hosts = load_hosts(page);
    draw_fabric(page, &hosts);
    draw_health(page, &hosts);
    free(hosts.items);
}
