/* The gains: the headline, heat maps of speed-up, and each shape's curves. */
#include "report/chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DETAILED_SHAPE_LIMIT = 24, OCTAVE_COUNT = 64 };
enum { LABEL_WIDTH = 136, CELL_HEIGHT = 21, HEADING_HEIGHT = 20 };

struct tuned_shape {
    enum section kind;
    struct shape shape;
    double speedup[COLLECTIVE_COUNT]; /* the geometric mean; 0 if not tuned */
};

struct tuned_shapes {
    struct tuned_shape *items; /* the largest first */
    size_t count;
};

static struct tuned_shapes load_shapes(struct page *page)
{
    enum { BUFFERS, NODES, PPN, COLLECTIVE, SPEEDUP };
    struct tuned_shapes shapes = {0};
    struct tuned_shape *last = NULL;
    sqlite3_stmt *row = query_start(page->database, "report-shapes", &page->filters);
    while (database_next(page->database, &row)) {
        enum section kind;
        table_parse_section(database_text(row, BUFFERS), &kind);
        const struct shape shape = {sqlite3_column_int(row, NODES), sqlite3_column_int(row, PPN)};
        if (!last || last->kind != kind || last->shape.nodes != shape.nodes || last->shape.ppn != shape.ppn)
            last = page_append(page, shapes.items, shapes.count);
        enum collective collective;
        if (last && collective_parse(database_text(row, COLLECTIVE), &collective)) {
            last->kind = kind;
            last->shape = shape;
            last->speedup[collective] = sqlite3_column_double(row, SPEEDUP);
        }
    }
    return shapes;
}

static void print_shape(struct page *page, const struct tuned_shape *tuned)
{
    page_print(page, "%d node%s &times; %d rank%s%s", tuned->shape.nodes, tuned->shape.nodes == 1 ? "" : "s",
               tuned->shape.ppn, tuned->shape.ppn == 1 ? "" : "s",
               tuned->kind == SECTION_DEVICE   ? ", GPU"
               : tuned->kind == SECTION_SPREAD ? ", spread"
               : tuned->kind == SECTION_SPARSE ? ", sparse"
                                               : "");
}

static struct query_filters series_filters(const struct page *page, const struct tuned_shape *tuned,
                                           enum collective collective)
{
    struct query_filters filters = page->filters;
    filters.value[FILTER_BUFFERS] = SQL_TEXT(table_sections[tuned->kind].name);
    filters.value[FILTER_NODES] = SQL_INTEGER(tuned->shape.nodes);
    filters.value[FILTER_PPN] = SQL_INTEGER(tuned->shape.ppn);
    filters.value[FILTER_COLLECTIVE] = SQL_TEXT(collective_name(collective));
    return filters;
}

/* Blue deepens up to 8x, and red down to a half. */
static void draw_cell(struct page *page, int left, int top, int width, double speedup, const char *note)
{
    const double depth = fmin(1, speedup >= 1 ? log2(speedup) / 3 : -log2(speedup));
    const double lightness = 95 - 62 * depth;
    page_print(page,
               "<g><title>%s</title><rect x='%d' y='%d' width='%d' height='%d' fill='hsl(%d,%d%%,%.0f%%)'/>"
               "<text class='middle%s' x='%d' y='%d'>%.1f</text></g>",
               note, left, top, width - 1, CELL_HEIGHT - 1, speedup >= 1 ? 204 : 8, depth < 0.01 ? 8 : 72,
               lightness, lightness < 56 ? " light" : "", left + width / 2, top + 14, speedup);
}

static void draw_shapes_map(struct page *page, const struct tuned_shapes *shapes)
{
    enum { CELL_WIDTH = 64, SLANTED_HEIGHT = 70, START = LABEL_WIDTH + 40 };
    page_print(page, "<div class='wide'><svg role='img' width='%d' height='%zu'>", PAGE_WIDTH,
               SLANTED_HEIGHT + shapes->count * CELL_HEIGHT);
    for (size_t row = 0; row < shapes->count; row++) {
        page_print(page, "<text class='end' x='%d' y='%zu'>", START - 6,
                   SLANTED_HEIGHT + row * CELL_HEIGHT + 14);
        print_shape(page, &shapes->items[row]);
        page_print(page, "</text>");
    }
    int left = START;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        bool is_tuned = false;
        for (size_t row = 0; row < shapes->count; row++)
            if (shapes->items[row].speedup[collective] > 0) {
                draw_cell(page, left, SLANTED_HEIGHT + (int)row * CELL_HEIGHT, CELL_WIDTH,
                          shapes->items[row].speedup[collective], collective_name(collective));
                is_tuned = true;
            }
        if (!is_tuned)
            continue;
        page_print(page, "<text transform='translate(%d,%d) rotate(-28)'>%s</text>\n", left + 16,
                   SLANTED_HEIGHT - 6, collective_name(collective));
        left += CELL_WIDTH;
    }
    page_print(page, "</svg></div>\n");
}

/* A column for each power of two, which shows the first size measured from there up to the next. */
struct sizes_map {
    struct chart winners[COLLECTIVE_COUNT];
    int column_of[OCTAVE_COUNT]; /* from 1; 0 for an octave without measurements */
    int columns, rows, cell_width;
};

static int octave_of(const struct chart_point *point)
{
    return point->x < 1 ? 0 : (int)fmin(log2(point->x), OCTAVE_COUNT - 2) + 1;
}

static void draw_sizes_row(struct page *page, const struct sizes_map *map, enum collective collective,
                           int top)
{
    const struct chart *winners = &map->winners[collective];
    page_print(page, "<text class='end' x='%d' y='%d'>%s</text>", LABEL_WIDTH - 6, top + 14,
               collective_name(collective));
    for (size_t index = 0; index < winners->count; index++) {
        const struct chart_point *point = &winners->points[index];
        if (point->detail <= 0 || (index > 0 && octave_of(point) == octave_of(point - 1)))
            continue;
        char note[PAGE_TEXT_CAPACITY];
        snprintf(note, sizeof note, "%s at %s", point->note, QUANTITY_TEXT(QUANTITY_SIZE, point->x));
        draw_cell(page, LABEL_WIDTH + (map->column_of[octave_of(point)] - 1) * map->cell_width, top,
                  map->cell_width, point->detail, ESCAPED(note));
    }
    page_print(page, "\n");
}

static void draw_sizes_map(struct page *page, const struct tuned_shape *tuned)
{
    struct sizes_map map = {0};
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct query_filters filters = series_filters(page, tuned, collective);
        struct chart *winners = &map.winners[collective];
        chart_add(page, winners, "report-winners", &filters, CHART_WINNERS);
        map.rows += winners->count > 0;
        for (size_t index = 0; index < winners->count; index++)
            map.column_of[octave_of(&winners->points[index])] = 1;
    }
    for (int octave = 0; octave < OCTAVE_COUNT; octave++)
        map.column_of[octave] = map.column_of[octave] ? ++map.columns : 0;
    map.cell_width = (int)fmax(44, fmin(72, (PAGE_WIDTH - LABEL_WIDTH) / (map.columns + 0.01)));

    page_print(page, "<div class='wide'><svg role='img' width='%d' height='%d'>",
               LABEL_WIDTH + map.columns * map.cell_width, HEADING_HEIGHT + map.rows * CELL_HEIGHT);
    for (int octave = 0; octave < OCTAVE_COUNT; octave++)
        if (map.column_of[octave])
            page_print(page, "<text class='middle' x='%d' y='14'>%s</text>",
                       LABEL_WIDTH + map.column_of[octave] * map.cell_width - map.cell_width / 2,
                       QUANTITY_TEXT(QUANTITY_SIZE, floor(exp2(octave - 1))));
    int top = HEADING_HEIGHT;
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        if (map.winners[collective].count) {
            draw_sizes_row(page, &map, collective, top);
            top += CELL_HEIGHT;
        }
        free(map.winners[collective].points);
    }
    page_print(page, "</svg></div>\n");
}

static void draw_times(struct page *page, const struct tuned_shape *tuned)
{
    page_print(page, "<h3>Time against size</h3>");
    page_note(page, "Dots mark the winner, and bands hold the middle half of the samples. The dashed line is "
                    "native. Grey lines are the other algorithms at their best parameters.");
    page_print(page, "<div class='grid'>\n");
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct query_filters filters = series_filters(page, tuned, collective);
        struct chart chart = {QUANTITY_SIZE, QUANTITY_SECONDS,
                              .x_label =
                                  collective_traits[collective].input == BUFFER_NONE ? "no size" : "size"};
        chart_add(page, &chart, "report-rivals", &filters, CHART_FAINT);
        chart_add(page, &chart, "report-native", &filters, CHART_REFERENCE);
        chart_add(page, &chart, "report-winners", &filters, CHART_WINNERS);
        chart_draw(page, &chart, collective_name(collective));
        free(chart.points);
    }
    page_print(page, "</div>\n");
}

static void draw_chunks(struct page *page, const struct tuned_shape *tuned)
{
    bool is_started = false;
    page_print(page, "<h3>Time against chunk size</h3>");
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++) {
        const struct query_filters filters = series_filters(page, tuned, collective);
        struct chart chart = {QUANTITY_SIZE, QUANTITY_SECONDS, .x_label = "chunk"};
        chart_add(page, &chart, "report-chunks", &filters, CHART_LINES);
        if (chart.count) {
            char title[TABLE_NAME_CAPACITY];
            snprintf(title, sizeof title, "%s of %s", collective_name(collective),
                     QUANTITY_TEXT(QUANTITY_SIZE, chart.points->detail));
            page_print(page, "%s", is_started ? "" : "<div class='grid'>\n");
            is_started = true;
            chart_draw(page, &chart, title);
        }
        free(chart.points);
    }
    page_print(page, "%s\n",
               is_started ? "</div>" : "<p>No algorithm was timed at two chunk sizes here.</p>");
}

static void draw_shapes(struct page *page, const struct tuned_shapes *shapes)
{
    const size_t shown = shapes->count < DETAILED_SHAPE_LIMIT ? shapes->count : DETAILED_SHAPE_LIMIT;
    page_start_section(page, "Speed-up by size",
                       "Native's time over the winner's. Hover over a cell or a dot for the algorithm.");
    if (shown < shapes->count)
        page_print(
            page,
            "<p>These are %zu of %zu shapes; <code>--nodes</code> and <code>--ppn</code> pick others.</p>",
            shown, shapes->count);
    for (size_t index = 0; index < shown; index++) {
        const struct tuned_shape *tuned =
            &shapes->items[index ? index * (shapes->count - 1) / (shown - 1) : 0];
        page_print(page, "<details%s><summary>", index ? "" : " open");
        print_shape(page, tuned);
        page_print(page, "</summary>\n");
        draw_sizes_map(page, tuned);
        draw_times(page, tuned);
        draw_chunks(page, tuned);
        page_print(page, "</details>\n");
    }
}

static void draw_headline(struct page *page)
{
    enum { CASES, MEAN, BEST, IMPROVED, MOST_RANKS, MEASUREMENTS };
    sqlite3_stmt *row = query_start(page->database, "report-headline", &page->filters);
    while (database_next(page->database, &row))
        page_print(page,
                   "<div class='tiles'><div><b>%.2fx</b>geometric mean</div>"
                   "<div><b>%.1fx</b>in the best case</div><div><b>%d</b>of %d cases gain</div>"
                   "<div><b>%d</b>ranks at most</div><div><b>%d</b>measurements</div></div>\n",
                   sqlite3_column_double(row, MEAN), sqlite3_column_double(row, BEST),
                   sqlite3_column_int(row, IMPROVED), sqlite3_column_int(row, CASES),
                   sqlite3_column_int(row, MOST_RANKS), sqlite3_column_int(row, MEASUREMENTS));
    row = query_start(page->database, "report-doubts", &page->filters);
    while (database_next(page->database, &row))
        page_print(page, "<p class='doubt'>In run %d, %s. Tune again on idle nodes.</p>\n",
                   sqlite3_column_int(row, 0), ESCAPED(database_text(row, 1)));
    chart_draw_bars(page, "report-gains", QUANTITY_SPEEDUP, PAGE_WIDTH,
                    "Mean speed-up over the MPI's own (native) collectives");
}

void report_speed(struct page *page)
{
    const struct tuned_shapes shapes = load_shapes(page);
    if (shapes.count == 0) {
        page_start_section(page, "Speed-up", "No tuned case matches. <code>tutti tune</code> measures them.");
        return;
    }
    draw_headline(page);
    if (shapes.count > 1) {
        page_start_section(page, "Speed-up by shape", "The geometric mean over the measured sizes.");
        draw_shapes_map(page, &shapes);
    }
    draw_shapes(page, &shapes);
    free(shapes.items);
}
