/* The page being written, and the sections that fill it. A section that has no data says how to get some.
 * Failures are sticky, in the database and in `is_out_of_memory`, and are checked once at the end. */
#pragma once

#include "db/query.h"
#include "table/table.h"

#include <stdio.h>

#define PAGE_TITLE_START "<title>Tutti on "

enum { PAGE_SERIES_CAPACITY = 256 };

struct page {
    FILE *stream;
    struct database *database;
    struct query_filters filters; /* always with the cluster's name and id */
    struct table_cluster cluster;
    char series[PAGE_SERIES_CAPACITY][TABLE_NAME_CAPACITY]; /* those that have a colour, in all charts */
    bool is_out_of_memory;
};

#define page_print(page, ...) fprintf((page)->stream, __VA_ARGS__)

enum { PAGE_WIDTH = 1130, PAGE_TEXT_CAPACITY = 1024 };

/* Escapes text for HTML, truncating it to fit, and returns `escaped`. Use it on every string from the
 * database. */
const char *page_escape(const char *text, char escaped[PAGE_TEXT_CAPACITY]);
#define ESCAPED(text) page_escape(text, (char[PAGE_TEXT_CAPACITY]){0})

/* Appends a zeroed item to an array that started as NULL. Returns the item, or NULL when out of memory. */
#define page_append(page, items, count)                                                                      \
    (page_grow(page, (void *)&(items), count, sizeof *(items)) ? &(items)[(count)++] : NULL)
bool page_grow(struct page *page, void *items_address, size_t count, size_t item_bytes);

/* `title` and `text` are HTML. */
void page_start_section(struct page *page, const char *title, const char *text);
void page_note(struct page *page, const char *text);

/* Writes the whole page. */
void page_write(struct page *page);

/* The page's sections. */
void report_speed(struct page *page);
void report_projection(struct page *page);
void report_fabric_and_health(struct page *page);
void report_resources(struct page *page);
