/* Any bytes give either a one-line error that names a line, or a table that answers look-ups and that reads
 * back the same once written. */
#include "table/table.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

static char *write_text(const struct table *table)
{
    char *text;
    size_t length;
    struct error error;
    FILE *stream = open_memstream(&text, &length);
    const bool written = table_write(table, stream, &error);
    fclose(stream);
    assert(written);
    return text;
}

static void look_up(const struct table *table, enum collective collective)
{
    const struct table_entries *entries = &table->entries[SECTION_HOST][collective];
    table_lookup_shape(table, SECTION_HOST, collective, (struct shape){INT_MAX, INT_MAX});
    for (size_t item = 0; item < entries->count; item++) {
        const struct table_entry *entry = &entries->items[item];
        assert(table_lookup_shape(table, SECTION_HOST, collective, entry->most) == entry);
        for (size_t index = 0; index < entry->rule_count; index++)
            assert(table_choose(table, SECTION_HOST, collective, entry->most, entry->rules[index].up_to_bytes)
                       .rule == &entry->rules[index]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    struct table table, reread;
    struct error error;
    if (!table_parse((const char *)data, length, "t", &table, &error)) {
        assert(strncmp(error.message, "t:", 2) == 0 && strtol(error.message + 2, NULL, 10) > 0);
        assert(!strchr(error.message, '\n'));
        return 0;
    }
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        look_up(&table, collective);
    char *first = write_text(&table);
    const bool parsed = table_parse(first, strlen(first), "written", &reread, &error);
    assert(parsed);
    char *second = write_text(&reread);
    assert(strcmp(first, second) == 0);
    free(first);
    free(second);
    table_free(&table);
    table_free(&reread);
    return 0;
}
