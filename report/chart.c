#include "report/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 360, HEIGHT = 220, LEFT = 56, RIGHT = 342, TOP = 8, BOTTOM = 186, MOST_TICKS = 6 };

/* Okabe and Ito's colours, which colour-blind readers can tell apart, then three more. */
static const char *const palette[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00",
                                      "#56b4e9", "#7b4fb5", "#8c6d31", "#a3b018"};
enum { COLOUR_COUNT = sizeof palette / sizeof *palette, COLOUR_CAPACITY = 32 };

/* In powers of two. */
struct axis {
    double least, most;
    double from_pixel, to_pixel;
};

struct plot {
    struct page *page;
    const struct chart *chart;
    struct axis x, y;
    bool shows[PAGE_SERIES_CAPACITY]; /* for each of the page's series */
};

void chart_add(struct page *page, struct chart *chart, const char *query, const struct query_filters *filters,
               enum chart_style style)
{
    enum { SERIES, X, Y, LOW, HIGH, NOTE, DETAIL, IS_PROJECTED };
    sqlite3_stmt *row = query_start(page->database, query, filters);
    const int columns = sqlite3_column_count(row);
    while (database_next(page->database, &row)) {
        const double y = sqlite3_column_double(row, Y);
        struct chart_point *point =
            y > 0 && isfinite(y) ? page_append(page, chart->points, chart->count) : NULL;
        if (!point)
            continue;
        *point = (struct chart_point){style,
                                      .x = sqlite3_column_double(row, X),
                                      .y = y,
                                      .low = sqlite3_column_double(row, LOW),
                                      .high = sqlite3_column_double(row, HIGH),
                                      .detail = columns > DETAIL ? sqlite3_column_double(row, DETAIL) : 0,
                                      .is_projected =
                                          columns > IS_PROJECTED && sqlite3_column_int(row, IS_PROJECTED)};
        snprintf(point->series, sizeof point->series, "%s", database_text(row, SERIES));
        snprintf(point->note, sizeof point->note, "%s", database_text(row, NOTE));
    }
}

static void widen(struct axis *axis, double value)
{
    if (value > 0 && isfinite(value)) {
        axis->least = fmin(axis->least, log2(value));
        axis->most = fmax(axis->most, log2(value));
    }
}

static void pad(struct axis *axis, double margin, double least_span)
{
    const double padding = fmax(margin, (least_span - (axis->most - axis->least)) / 2);
    axis->least -= padding;
    axis->most += padding;
}

static double pixel(const struct axis *axis, double value)
{
    return axis->from_pixel +
           (axis->to_pixel - axis->from_pixel) * (log2(value) - axis->least) / (axis->most - axis->least);
}

/* A size of 0, which is a barrier's, is drawn at 1. */
static double x_pixel(const struct plot *plot, const struct chart_point *point)
{
    return pixel(&plot->x, fmax(1, point->x));
}

/* Times tick at 1, 2 and 5, or at powers of ten; the rest at powers of two. */
static double tick_value(const struct axis *axis, enum quantity quantity, int index)
{
    const double span = axis->most - axis->least, decade = log2(10);
    if (quantity != QUANTITY_SECONDS) {
        const double stride = ceil(span / MOST_TICKS);
        return exp2((floor(axis->least / stride) + index) * stride);
    }
    const double first = floor(axis->least / decade);
    if (span > 2.3 * decade)
        return pow(10, first + index);
    return (const double[]){1, 2, 5}[index % 3] * pow(10, first + floor(index / 3.0));
}

static void draw_axes(const struct plot *plot)
{
    const struct chart *chart = plot->chart;
    double value;
    for (int index = 0; log2(value = tick_value(&plot->y, chart->y, index)) <= plot->y.most; index++)
        if (log2(value) >= plot->y.least)
            page_print(plot->page,
                       "<path class='rule' d='M%d %.1fH%d'/><text class='end' x='%d' y='%.1f'>%s</text>",
                       LEFT, pixel(&plot->y, value), RIGHT, LEFT - 5, pixel(&plot->y, value) + 4,
                       QUANTITY_TEXT(chart->y, value));
    for (int index = 0; log2(value = tick_value(&plot->x, chart->x, index)) <= plot->x.most; index++)
        if (log2(value) >= plot->x.least && value >= 1 && chart->points[chart->count - 1].x > 0)
            page_print(plot->page,
                       "<path class='rule' d='M%.1f %dV%d'/><text class='middle' x='%.1f' y='%d'>%s</text>",
                       pixel(&plot->x, value), TOP, BOTTOM, pixel(&plot->x, value), BOTTOM + 14,
                       QUANTITY_TEXT(chart->x, value));
    page_print(plot->page, "<text class='middle' x='%d' y='%d'>%s</text>\n", (LEFT + RIGHT) / 2, HEIGHT - 5,
               chart->x_label);
}

/* Beyond the palette, hues a golden angle apart, dark and light in turn. */
static const char *colour_at(int index, char text[COLOUR_CAPACITY])
{
    if (index < COLOUR_COUNT)
        return palette[index];
    snprintf(text, COLOUR_CAPACITY, "hsl(%.1f,65%%,%d%%)", fmod(137.508 * index, 360), index % 2 ? 30 : 62);
    return text;
}

/* A series keeps its colour throughout the page. */
static const char *colour_of(struct plot *plot, const char *series, char text[COLOUR_CAPACITY])
{
    if (strcmp(series, "native") == 0)
        return COLOUR_NATIVE;
    for (int index = 0; index < PAGE_SERIES_CAPACITY; index++) {
        char *known = plot->page->series[index];
        if (!*known)
            snprintf(known, TABLE_NAME_CAPACITY, "%s", series);
        if (strcmp(known, series) == 0) {
            plot->shows[index] = true;
            return colour_at(index, text);
        }
    }
    return "#000";
}

static void draw_band(const struct plot *plot, const struct chart_point *points, size_t count,
                      const char *colour)
{
    if (points->low <= 0)
        return;
    page_print(plot->page, "<polygon opacity='.22' stroke-width='%d' fill='%s' stroke='%s' points='",
               count == 1 ? 14 : 0, colour, colour);
    for (size_t step = 0; step < 2 * count; step++) {
        const struct chart_point *point = &points[step < count ? step : 2 * count - 1 - step];
        const double edge = step < count ? point->low : point->high;
        page_print(plot->page, "%.1f,%.1f ", x_pixel(plot, point),
                   pixel(&plot->y, edge > 0 ? edge : point->y));
    }
    page_print(plot->page, "'/>");
}

/* A lone point becomes a short dash. */
static void draw_path(const struct plot *plot, const struct chart_point *points, size_t count,
                      const char *colour, bool is_dashed)
{
    page_print(plot->page, "<path d='");
    for (size_t index = 0; index < count; index++)
        page_print(plot->page, "%c%.1f %.1f", index ? 'L' : 'M', x_pixel(plot, &points[index]),
                   pixel(&plot->y, points[index].y));
    page_print(plot->page, "%s' ", count == 1 && points->style != CHART_LINES ? "m-16 0h32" : "");
    if (!colour)
        page_print(plot->page, "class='faint'><title>%s</title></path>\n", ESCAPED(points->series));
    else
        page_print(plot->page, "stroke='%s' stroke-width='1.6'%s/>\n", colour,
                   is_dashed ? " stroke-dasharray='4 4'" : "");
}

static void draw_mark(struct plot *plot, const struct chart_point *point)
{
    char text[COLOUR_CAPACITY];
    const char *colour = colour_of(plot, point->series, text);
    page_print(
        plot->page,
        "<circle cx='%.1f' cy='%.1f' r='%s' fill='%s' stroke='%s'><title>%s: %s at %s</title></circle>",
        x_pixel(plot, point), pixel(&plot->y, point->y), point->style == CHART_REFERENCE ? "1.2" : "2.8",
        point->is_projected ? "#fff" : colour, colour, ESCAPED(point->note),
        QUANTITY_TEXT(plot->chart->y, point->y), QUANTITY_TEXT(plot->chart->x, point->x));
}

static void draw_line(struct plot *plot, const struct chart_point *points, size_t count)
{
    if (points->style == CHART_FAINT) {
        draw_path(plot, points, count, NULL, false);
        return;
    }
    char text[COLOUR_CAPACITY];
    const char *colour = points->style == CHART_WINNERS ? COLOUR_MAIN : colour_of(plot, points->series, text);
    size_t measured = 1;
    while (measured < count && !points[measured].is_projected)
        measured++;
    draw_band(plot, points, count, colour);
    draw_path(plot, points, measured, colour, points->style == CHART_REFERENCE);
    if (measured < count)
        draw_path(plot, points + measured - 1, count - measured + 1, colour, true);
    for (size_t index = 0; index < count; index++)
        draw_mark(plot, &points[index]);
}

static bool share_a_line(const struct chart_point *a, const struct chart_point *b)
{
    return a->style == b->style && (a->style == CHART_WINNERS || strcmp(a->series, b->series) == 0);
}

void chart_legend_item(struct page *page, const char *colour, const char *name)
{
    page_print(page, "<span><i style='background:%s'></i>%s</span>", colour, ESCAPED(name));
}

static void draw_legend(const struct plot *plot, bool has_native)
{
    page_print(plot->page, "<div class='legend'>");
    if (has_native)
        chart_legend_item(plot->page, COLOUR_NATIVE, "native");
    for (int index = 0; index < PAGE_SERIES_CAPACITY; index++)
        if (plot->shows[index])
            chart_legend_item(plot->page, colour_at(index, (char[COLOUR_CAPACITY]){0}),
                              plot->page->series[index]);
    page_print(plot->page, "</div>");
}

void chart_draw(struct page *page, const struct chart *chart, const char *title)
{
    struct plot plot = {
        page, chart, {INFINITY, -INFINITY, LEFT, RIGHT}, {INFINITY, -INFINITY, BOTTOM, TOP}, {0}};
    bool has_native = false;
    for (size_t index = 0; index < chart->count; index++) {
        const struct chart_point *point = &chart->points[index];
        has_native |= point->style == CHART_REFERENCE;
        if (point->style != CHART_FAINT) {
            widen(&plot.x, fmax(1, point->x));
            widen(&plot.y, point->y);
        }
    }
    if (plot.x.least > plot.x.most)
        return;
    pad(&plot.x, 0.03 * (plot.x.most - plot.x.least), 2);
    pad(&plot.y, 0.5, 2.7);

    page_print(page, "<figure><figcaption>%s</figcaption><svg role='img' viewBox='0 0 %d %d'>", title, WIDTH,
               HEIGHT);
    draw_axes(&plot);
    page_print(page, "<svg x='%d' y='%d' width='%d' height='%d' viewBox='%d %d %d %d'>", LEFT, TOP,
               RIGHT - LEFT, BOTTOM - TOP, LEFT, TOP, RIGHT - LEFT, BOTTOM - TOP);
    for (size_t first = 0, end = 1; first < chart->count; first = end++) {
        while (end < chart->count && share_a_line(&chart->points[first], &chart->points[end]))
            end++;
        draw_line(&plot, &chart->points[first], end - first);
    }
    page_print(page, "</svg></svg>");
    draw_legend(&plot, has_native);
    page_print(page, "</figure>\n");
}

size_t chart_draw_bars(struct page *page, const char *query, enum quantity quantity, int width,
                       const char *title)
{
    enum { LABEL, VALUE, NOTE };
    enum { ROW_HEIGHT = 19, CHARACTER_WIDTH = 6, VALUE_WIDTH = 76 };
    size_t count = 0;
    double most = 0, start = 0;
    sqlite3_stmt *row = query_start(page->database, query, &page->filters);
    for (; database_next(page->database, &row); count++) {
        most = fmax(most, sqlite3_column_double(row, VALUE));
        start = fmax(start, fmin(0.6 * width, CHARACTER_WIDTH * (sqlite3_column_bytes(row, LABEL) + 2)));
    }
    if (most <= 0)
        return 0;
    page_print(page, "<figure><figcaption>%s</figcaption><svg role='img' width='%d' viewBox='0 0 %d %zu'>",
               title, width, width, count * ROW_HEIGHT + 4);
    row = query_start(page->database, query, &page->filters);
    for (int top = 4; database_next(page->database, &row); top += ROW_HEIGHT) {
        const double value = sqlite3_column_double(row, VALUE);
        const double length = (width - start - VALUE_WIDTH) * value / most;
        page_print(page,
                   "<text class='end' x='%.0f' y='%d'>%s</text>"
                   "<rect x='%.0f' y='%d' width='%.1f' height='14' rx='2' fill='" COLOUR_MAIN
                   "'><title>%s</title></rect><text x='%.1f' y='%d'>%s</text>\n",
                   start, top + 11, ESCAPED(database_text(row, LABEL)), start + 6, top, length,
                   ESCAPED(database_text(row, NOTE)), start + length + 11, top + 11,
                   QUANTITY_TEXT(quantity, value));
    }
    page_print(page, "</svg></figure>\n");
    return count;
}
