/* Open MPI's classic rule file, which every version reads: counts, each followed by that many items. A block
 * holds from its communicator size, and a rule from its message size, up to the next. The first block also
 * covers smaller communicators and the last larger ones, so algorithm 0, the default, fills every gap. */
#include "mpi_config/export/files.h"

/* Open MPI's number for each collective that can have rules. */
static const int identifiers[COLLECTIVE_COUNT] = {
    [COLLECTIVE_ALLREDUCE] = 2,
    [COLLECTIVE_ALLTOALLV] = 4,
    [COLLECTIVE_BARRIER] = 6,
    [COLLECTIVE_BCAST] = 7,
    [COLLECTIVE_REDUCE] = 11,
    [COLLECTIVE_REDUCE_SCATTER] = 12,
    [COLLECTIVE_REDUCE_SCATTER_BLOCK] = 13,
};

/* Each list is walked twice, since its length comes first: without a stream, these only count. */
typedef int list_writer(FILE *stream, const struct export_rule *first, const struct export_rule *end);

static void write_list(FILE *stream, const char *items, list_writer *writer, const struct export_rule *first,
                       const struct export_rule *end)
{
    fprintf(stream, "%d # %s\n", writer(NULL, first, end), items);
    writer(stream, first, end);
}

static int write_default_rule(FILE *stream, size_t from_bytes)
{
    if (stream)
        fprintf(stream, "    %zu 0 0 0 # default\n", from_bytes);
    return 1;
}

static int write_rules(FILE *stream, const struct export_rule *first, const struct export_rule *end)
{
    const bool sized = collective_traits[first->collective].sized;
    int count = 0;
    size_t next_bytes = 0;
    for (const struct export_rule *rule = first; rule < end; rule++, count++) {
        const size_t from_bytes = sized ? ruleset_library_bytes(rule, rule->from_bytes - 1) + 1 : 0;
        if (from_bytes > next_bytes)
            count += write_default_rule(stream, next_bytes);
        const struct native_variant variant =
            native_variant_at(&native_openmpi, rule->collective, rule->variant);
        if (stream)
            fprintf(stream, "    %zu %d %d %d # %s\n", from_bytes, variant.algorithm->number, variant.radix,
                    variant.segment_bytes, variant.algorithm->name);
        next_bytes = ruleset_library_bytes(rule, rule->to_bytes) + 1;
    }
    return count + (sized ? write_default_rule(stream, next_bytes) : 0);
}

static int write_default_block(FILE *stream, int from_ranks)
{
    if (stream)
        fprintf(stream, "  %d # ranks and up\n1 # rules\n", from_ranks);
    return write_default_rule(stream, 0);
}

static int write_blocks(FILE *stream, const struct export_rule *first, const struct export_rule *end)
{
    int count = 0, next_ranks = 1;
    for (const struct export_rule *next; first < end; first = next, count++) {
        next = ruleset_next_shape(first, end);
        if (ruleset_ranks(first) > next_ranks)
            count += write_default_block(stream, next_ranks);
        if (stream) {
            fprintf(stream, "  %d # ranks and up\n", ruleset_ranks(first));
            write_list(stream, "rules", write_rules, first, next);
        }
        next_ranks = first->most_ranks + 1;
    }
    return count + write_default_block(stream, next_ranks);
}

static int write_collectives(FILE *stream, const struct export_rule *first, const struct export_rule *end)
{
    int count = 0;
    for (const struct export_rule *next = first; first < end; first = next, count++) {
        while (next < end && next->collective == first->collective)
            next++;
        if (stream) {
            fprintf(stream, "\n%d # %s\n", identifiers[first->collective],
                    collective_name(first->collective));
            write_list(stream, "communicator sizes", write_blocks, first, next);
        }
    }
    return count;
}

bool export_write_openmpi(FILE *stream, const void *context, struct error *error)
{
    (void)error;
    const struct ruleset *ruleset = context;
    fputs("# Written by tutti export. A rule is: from bytes, algorithm, fan-out, segment bytes.\n", stream);
    write_list(stream, "collectives", write_collectives, ruleset->rules,
               ruleset->count ? ruleset->rules + ruleset->count : ruleset->rules);
    return true;
}
