#include "tuner/verify/listing.h"

#include "base/array.h"
#include "base/quantity.h"
#include "base/units.h"

#include <string.h>

static const char *format_speedup(double speedup, char text[UNITS_TEXT_CAPACITY])
{
    return speedup > 0 ? quantity_format(QUANTITY_SPEEDUP, speedup, text) : "-";
}

bool listing_has(const struct listing *listing, const struct table_entry *entry)
{
    for (size_t index = 0; index < listing->entry_count; index++)
        if (listing->entries[index] == entry)
            return true;
    return false;
}

static void note_entry(struct listing *listing, const struct table_entry *entry)
{
    if (listing_has(listing, entry))
        return;
    const struct table_entry **grown = array_grow(listing->entries, listing->entry_count, sizeof *grown);
    if (grown)
        (listing->entries = grown)[listing->entry_count++] = entry;
}

void listing_add(struct listing *listing, enum section buffers, struct shape shape, const struct check *check,
                 const char *obstacle)
{
    const struct table_rule *rule = check->rule;
    const bool unmeasured = !check->fault[0] && !check->overall.races && !choice_is_native(&rule->choice);
    note_entry(listing, check->entry);
    const bool failed = check->fault[0], quiet = listing->quiet;
    if (quiet ? failed && !listing->failures : !listing->rules)
        printf("%5s %4s %-20s %8s %5s %-40s %7s %7s  %s\n", "nodes", "ppn", "collective", "up to", "line",
               "algorithm", "tuned", "now", "result");
    listing->rules++;
    listing->failures += failed;
    listing->unmeasured += unmeasured;
    char size[UNITS_TEXT_CAPACITY], choice[CHOICE_TEXT_CAPACITY], tuned[UNITS_TEXT_CAPACITY],
        now[UNITS_TEXT_CAPACITY];
    char mark[TABLE_NAME_CAPACITY] = "";
    if (buffers != SECTION_HOST)
        snprintf(mark, sizeof mark, "%s:", table_sections[buffers].key);
    if (failed || !quiet)
        printf("%5d %4d %-20s %8s %5d %s%-*s %7s %7s  %s%s\n", shape.nodes, shape.ppn,
               collective_name(check->collective),
               rule->up_to_bytes == SIZE_MAX ? "max" : units_format_bytes(rule->up_to_bytes, size),
               rule->line, mark, 40 - (int)strlen(mark), choice_format(&rule->choice, choice),
               format_speedup(rule->speedup, tuned),
               format_speedup(check->overall.races ? significance_speedup(&check->overall) : 0, now),
               failed       ? check->fault
               : unmeasured ? "not measured: "
                            : "ok",
               unmeasured ? obstacle : "");
}
