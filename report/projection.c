/* The gains that are expected in jobs larger than any measured, and how well the projection did in its check.
 */
#include "tuner/projection/projection.h"
#include "base/quantity.h"
#include "report/page.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_DOUBLINGS = 40 };

/* The geometric mean over the sizes of a run, from the first to the last that the entry has a rule for. */
static double mean_gain(const struct table_entry *entry)
{
    double sum = 0;
    int count = 0;
    for (size_t bytes = sizeof(double);
         count < MOST_DOUBLINGS && *table_entry_rule(entry, bytes)->choice.algorithm; bytes *= 2, count++)
        sum += log(fmax(table_entry_rule(entry, bytes)->speedup, 1));
    return count ? exp(sum / count) : 1;
}

static void print_row(struct page *page, const struct projection *projection,
                      const struct projection_check *check)
{
    const double *seconds = check->model.seconds,
                 byte_seconds = seconds[PRICE_BYTE] + seconds[PRICE_FAR_BYTE];
    page_print(page, "<tr><td>%s</td><td>%d &times; %d</td><td>%s</td><td>",
               collective_name(check->collective), check->shape.nodes, check->shape.ppn,
               QUANTITY_TEXT(QUANTITY_SECONDS, seconds[PRICE_ROUND] + seconds[PRICE_MESSAGE]));
    if (byte_seconds > 0)
        page_print(page, "%.3g GB/s", 1e-9 / byte_seconds);
    if (check->cases)
        page_print(page, "</td><td>%.0f%%, from %d nodes</td><td>", 100 * check->error, check->from_nodes);
    else
        page_print(page, "</td><td>not checked</td><td>");
    const struct table_entries *entries = &projection->rules.entries[SECTION_PROJECTED][check->collective];
    const char *separator = "";
    for (const struct table_entry *entry = entries->items; entry < entries->items + entries->count; entry++)
        if (entry->least.ppn == check->shape.ppn) {
            page_print(page, "%s%.1fx on %d", separator, mean_gain(entry), entry->least.nodes);
            separator = ", ";
        }
    page_print(page, "%s</td></tr>\n", *separator ? "" : "none");
}

void report_projection(struct page *page)
{
    struct projection projection = {0};
    struct error error;
    size_t cap_bytes = 0;
    char *fabric = NULL;
    page->is_out_of_memory |=
        !results_table_settings(page->database, &page->cluster, &cap_bytes, &fabric, &error) ||
        !projection_make(page->database, &page->cluster, COLLECTIVE_SET_ALL, cap_bytes, &projection, &error);
    page_start_section(page, "Projected to larger jobs",
                       projection.check_count
                           ? "Nothing here was measured. A model that is fitted to the cluster's current "
                             "results gives these gains. Its error is how far off its times were when the "
                             "largest measured shape was left out."
                           : "This needs a run on several nodes.");
    if (projection.check_count)
        page_print(page, "<table><tr><th>Collective</th><th>Largest "
                         "measured</th><th>Latency</th><th>Bandwidth</th><th>Error</th><th>Expected mean "
                         "gain, by nodes</th></tr>\n");
    for (size_t index = 0; index < projection.check_count; index++)
        print_row(page, &projection, &projection.checks[index]);
    if (projection.check_count)
        page_print(page, "</table>\n");
    projection_free(&projection);
    free(fabric);
}
