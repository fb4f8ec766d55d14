#include "report/page.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:1140px;margin:24px "
    "auto;"
    "padding:0 20px}"
    "h1{margin:0;font-size:28px}h1,p,td,.legend{overflow-wrap:anywhere}"
    "h2{margin:34px 0 2px;padding-top:14px;border-top:1px solid #dde2e8;font-size:20px}"
    "h3{margin:18px 0 4px;font-size:16px}p{margin:4px 0 10px;color:#556070}"
    "code{background:#f1f3f6;padding:1px 4px;border-radius:3px}"
    "summary{cursor:pointer;font-weight:600;padding:5px 0}"
    ".tiles{display:flex;flex-wrap:wrap;gap:12px;margin:16px 0}"
    ".tiles div{flex:1 1 150px;background:#f1f5f9;border-radius:8px;padding:10px 16px;color:#556070}"
    ".tiles b{display:block;font-size:28px;color:#0f5c8c}"
    ".doubt{background:#fdf0ed;border-left:4px solid #d1402a;padding:8px 12px;color:#8a2716;font-weight:600}"
    ".grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(330px,1fr));gap:14px 18px}"
    ".pair{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,460px),1fr));gap:14px 24px}"
    "figure{margin:0;break-inside:avoid}figcaption{font-weight:600}.wide{overflow-x:auto}"
    "svg{display:block;font-size:11px}figure>svg{max-width:100%;height:auto}text{fill:#3a4554}"
    ".end{text-anchor:end}.middle{text-anchor:middle}.light{fill:#fff}"
    "path{fill:none;stroke-linecap:round;stroke-linejoin:round}.rule{stroke:#e6eaef}"
    ".faint{stroke:#ccd2da}.faint:hover{stroke:#1c2430;stroke-width:2}"
    ".legend{font-size:12px;color:#556070}.legend span{margin-right:10px;display:inline-block}"
    ".legend i{display:inline-block;width:9px;height:9px;border-radius:5px;margin-right:4px}"
    "table{border-collapse:collapse;margin-top:10px}"
    "td,th{text-align:left;vertical-align:top;padding:3px 16px 3px 0;border-bottom:1px solid #e6eaef}";

static const char *entity_for(char character)
{
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default:
        return (unsigned char)character < ' ' ? " " : NULL;
    }
}

const char *page_escape(const char *text, char escaped[PAGE_TEXT_CAPACITY])
{
    char *end = escaped;
    for (; *text && end < escaped + PAGE_TEXT_CAPACITY - sizeof "&quot;"; text++) {
        const char *entity = entity_for(*text);
        if (entity)
            end = stpcpy(end, entity);
        else
            *end++ = *text;
    }
    *end = '\0';
    return escaped;
}

bool page_grow(struct page *page, void *items_address, size_t count, size_t item_bytes)
{
    char *items;
    memcpy(&items, items_address, sizeof items);
    if (!(items = array_grow(items, count, item_bytes))) {
        page->is_out_of_memory = true;
        return false;
    }
    memset(items + count * item_bytes, 0, item_bytes);
    memcpy(items_address, &items, sizeof items);
    return true;
}

void page_note(struct page *page, const char *text)
{
    page_print(page, "<p>%s</p>\n", text);
}

void page_start_section(struct page *page, const char *title, const char *text)
{
    page_print(page, "<h2>%s</h2>\n", title);
    page_note(page, text);
}

void page_write(struct page *page)
{
    const struct table_cluster *cluster = &page->cluster;
    page_print(page,
               "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
               "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
               "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none';style-src "
               "'unsafe-inline'\">\n" PAGE_TITLE_START "%s</title>\n<style>%s</style></head><body>\n",
               ESCAPED(cluster->name), style);
    page_print(page, "<h1>Tutti on %s</h1>\n<p>%s &middot; %s &middot; %s", ESCAPED(cluster->name),
               ESCAPED(cluster->cpu), ESCAPED(cluster->mpi), ESCAPED(cluster->tuned));
    const enum query_filter shown[] = {FILTER_RUN, FILTER_NODES, FILTER_PPN};
    for (size_t index = 0; index < sizeof shown / sizeof *shown; index++)
        if (query_is_set(&page->filters, shown[index]))
            page_print(page, " &middot; %s %ld", query_filter_name(shown[index]),
                       (long)page->filters.value[shown[index]].integer);
    page_print(page, "</p>\n");
    report_speed(page);
    report_projection(page);
    report_fabric_and_health(page);
    report_resources(page);
    page_print(page, "</body></html>\n");
}
