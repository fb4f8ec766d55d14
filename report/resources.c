/* Memory growth and thread rates. */
#include "report/chart.h"

#include <stdlib.h>

static void draw_memory(struct page *page, const char *query, const char *title, const char *if_empty)
{
    struct chart chart = {QUANTITY_PLAIN, QUANTITY_MEMORY, .x_label = "ranks"};
    chart_add(page, &chart, query, &page->filters, CHART_LINES);
    chart_draw(page, &chart, title);
    if (!chart.count)
        page_note(page, if_empty);
    free(chart.points);
}

void report_resources(struct page *page)
{
    page_start_section(page, "Memory growth",
                       "What one rank takes. Hollow dots on dashed lines are projections, not measurements.");
    page_print(page, "<div class='grid'>");
    draw_memory(page, "report-memory", "Tutti's hungriest winner", "No winner takes memory of its own.");
    draw_memory(page, "report-mpi-memory", "The MPI after traffic, by setting",
                "<code>tutti settings</code> measures the MPI's own memory.");
    page_print(page, "</div>\n");

    page_start_section(page, "Thread rates", "Over the whole job, as processes and as threads, by setting.");
    page_print(page, "<div class='pair'>");
    size_t bars = chart_draw_bars(page, "report-message-rates", QUANTITY_RATE, PAGE_WIDTH / 2, "Messages");
    bars += chart_draw_bars(page, "report-collective-rates", QUANTITY_RATE, PAGE_WIDTH / 2, "Collectives");
    if (!bars)
        page_note(page, "Not measured. <code>tutti settings</code> measures them.");
    page_print(page, "</div>\n");
}
