/* Line charts on logarithmic axes, and bar charts, as inline SVG. Hovering over a mark shows its figures. */
#pragma once

#include "base/quantity.h"
#include "report/page.h"

#define COLOUR_MAIN "#1673b1"
#define COLOUR_BAD "#d1402a"
#define COLOUR_NATIVE "#555f6d"

enum chart_style {
    CHART_LINES,     /* a colour for each series */
    CHART_FAINT,     /* grey, in the background; does not affect the axes' range */
    CHART_REFERENCE, /* dashed */
    CHART_WINNERS,   /* a single line, whose marks are coloured by series */
};

struct chart_point {
    enum chart_style style;
    char series[TABLE_NAME_CAPACITY], note[CHOICE_TEXT_CAPACITY];
    double x, y, low, high; /* a band from low to high, unless they are 0 */
    double detail;          /* for the caller */
    bool is_projected;
};

struct chart {
    enum quantity x, y;
    const char *x_label;
    struct chart_point *points; /* the caller frees them */
    size_t count;
};

/* Adds one point per row of a stored query. Its columns are series, x, y, low, high and note, optionally
 * followed by detail and is_projected. Within each series the rows must be sorted by x. */
void chart_add(struct page *page, struct chart *chart, const char *query, const struct query_filters *filters,
               enum chart_style style);

/* Draws the chart, unless it has no points. `title` is HTML. */
void chart_draw(struct page *page, const struct chart *chart, const char *title);

/* Draws one bar per row of a stored query, whose columns are a label, a value and a note. Returns the number
 * of bars. */
size_t chart_draw_bars(struct page *page, const char *query, enum quantity quantity, int width,
                       const char *title);

void chart_legend_item(struct page *page, const char *colour, const char *name);
