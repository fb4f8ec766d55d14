#include "cli/output/export_summary.h"

#include "base/units.h"
#include "db/native.h"

#include <string.h>

static void print_rule(const struct native_library *library, const struct export_rule *rule)
{
    char ranks[32], sizes[80] = "any", from[UNITS_TEXT_CAPACITY], to[UNITS_TEXT_CAPACITY];
    char choice[CHOICE_TEXT_CAPACITY];
    snprintf(ranks, sizeof ranks, "%d", ruleset_ranks(rule));
    if (rule->most_ranks > ruleset_ranks(rule))
        snprintf(ranks, sizeof ranks, "%d to %d", ruleset_ranks(rule), rule->most_ranks);
    if (collective_traits[rule->collective].sized)
        snprintf(sizes, sizeof sizes, "%s to %s", units_format_bytes(rule->from_bytes, from),
                 units_format_bytes(rule->to_bytes, to));
    const struct native_variant variant = native_variant_at(library, rule->collective, rule->variant);
    printf("%-21s %-12s %4d  %-22s %7.2fx  %s\n", collective_name(rule->collective), ranks, rule->shape.ppn,
           sizes, rule->speedup, native_variant_format(&variant, choice));
}

/* A line for each reason, with the timed algorithms that it bars. */
static void print_left_out(const struct native_library *library, enum collective collective,
                           struct database *database, const struct table_cluster *cluster)
{
    struct native_variant variants[NATIVE_VARIANT_CAPACITY];
    const char *hazards[NATIVE_VARIANT_CAPACITY];
    bool pending[NATIVE_VARIANT_CAPACITY];
    const size_t count = native_variants(library, collective, variants);
    for (size_t index = 0; index < count; index++) {
        char choice[CHOICE_TEXT_CAPACITY];
        native_variant_format(&variants[index], choice);
        hazards[index] = library->hazard(&variants[index]);
        pending[index] = hazards[index] && native_results_include(database, cluster, collective, choice);
    }
    for (size_t first = 0; first < count; first++) {
        if (!pending[first])
            continue;
        const struct native_algorithm *named = NULL;
        printf("Left out of %s:", collective_name(collective));
        for (size_t index = first; index < count; index++) {
            const struct native_variant *variant = &variants[index];
            if (!pending[index] || strcmp(hazards[index], hazards[first]) != 0)
                continue;
            struct native_variant whole = *variant;
            whole.segment_bytes = 0;
            const bool only_segmented = library->hazard(&whole) != hazards[index];
            if (variant->algorithm != named)
                printf("%s %s%s", named ? "," : "", only_segmented ? "segmented " : "",
                       variant->algorithm->name);
            named = variant->algorithm;
            pending[index] = false;
        }
        printf(", because %s.\n", hazards[first]);
    }
}

void export_summary_print(const struct ruleset *ruleset, struct database *database,
                          const struct table_cluster *cluster)
{
    if (ruleset->count == 0)
        printf("No safe algorithm beat the default of %s, so there are no rules.\n", cluster->mpi);
    else
        printf("%-21s %-12s %4s  %-22s %8s  %s\n", "collective", "ranks", "ppn", "sizes", "speed-up",
               "algorithm");
    for (size_t index = 0; index < ruleset->count; index++)
        print_rule(ruleset->library, &ruleset->rules[index]);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        print_left_out(ruleset->library, collective, database, cluster);
    if (ruleset->disputed)
        printf(
            "Left out: %zu choices on which placements of one rank count disagree, because the rules of %s "
            "cannot tell those apart.\n",
            ruleset->disputed, ruleset->library->title);
}
