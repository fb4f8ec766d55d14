#include "mpi_config/export/ruleset.h"

#include "db/native.h"
#include "job/site.h"
#include "table/identity.h"
#include "tuner/output/rules.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

size_t ruleset_library_bytes(const struct export_rule *rule, size_t bytes)
{
    const bool is_total =
        rule->collective == COLLECTIVE_ALLGATHER || rule->collective == COLLECTIVE_ALLGATHERV ||
        rule->collective == COLLECTIVE_REDUCE_SCATTER || rule->collective == COLLECTIVE_REDUCE_SCATTER_BLOCK;
    return is_total ? bytes * (size_t)ruleset_ranks(rule) : bytes;
}

static int safe_variant(const struct native_library *library, enum collective collective, const char *choice)
{
    const int number = native_variant_find(library, collective, choice);
    if (number < 0)
        return RULESET_DEFAULT;
    const struct native_variant variant = native_variant_at(library, collective, number);
    return library->hazard(&variant) ? RULESET_DEFAULT : number;
}

/* A winner of the sweep, after the overhead of a rule. It becomes native if too little gain is left. */
static struct measurement as_rule(const struct native_library *library, struct measurement winner)
{
    static const double least_speedup = 1.03;
    winner.speedup *= winner.seconds / (winner.seconds + library->rule_cost_seconds);
    if (winner.speedup >= least_speedup)
        return winner;
    return (struct measurement){.bytes = winner.bytes, .choice = "native", .speedup = 1};
}

/* A win at one size alone often sits at a protocol's edge, and is a loss just beside it. */
static void confine_lone_win(struct export_rule *rule, const struct measurement *winners, size_t index,
                             size_t count)
{
    if (index > 0 && strcmp(winners[index - 1].choice, "native") == 0)
        rule->from_bytes = rule->measured_bytes;
    if (index + 1 < count && strcmp(winners[index + 1].choice, "native") == 0)
        rule->to_bytes = rule->measured_bytes;
}

/* Outside the measured sizes, bar a margin, the library keeps its own choice. */
static void add_merged(struct ruleset *ruleset, const struct series *series,
                       const struct measurement *winners, size_t count, struct table_rule *merged,
                       size_t *firsts)
{
    const size_t merged_count = rules_merge(winners, count, merged, firsts);
    const size_t least = winners[0].bytes, most = winners[count - 1].bytes;
    size_t from_bytes = least <= sizeof(double) ? 1 : least - least / 4;
    for (size_t index = 0; index < merged_count; index++) {
        const struct measurement *first = &winners[firsts[index]];
        struct export_rule rule = {
            .collective = series->collective,
            .shape = series->shape,
            .from_bytes = from_bytes,
            .to_bytes = index + 1 < merged_count ? merged[index].up_to_bytes : most + most / 2,
            .measured_bytes = first->bytes,
            .variant = safe_variant(ruleset->library, series->collective, first->choice),
            .speedup = merged[index].speedup,
        };
        from_bytes = rule.to_bytes + 1;
        const size_t end = index + 1 < merged_count ? firsts[index + 1] : count;
        if (end == firsts[index] + 1)
            confine_lone_win(&rule, winners, firsts[index], count);
        /* MPICH reads its limits as ints. */
        const size_t limit_bytes = (INT_MAX - 1) / ruleset_library_bytes(&rule, 1);
        rule.to_bytes = rule.to_bytes < limit_bytes ? rule.to_bytes : limit_bytes;
        const bool sized = collective_traits[rule.collective].sized;
        if (sized ? rule.measured_bytes > rule.to_bytes : merged_count > 1)
            rule.variant = RULESET_DEFAULT;
        ruleset->rules[ruleset->count++] = rule;
    }
}

bool ruleset_add_series(void *context, const struct series *series, const struct measurement *winners,
                        size_t count, struct error *error)
{
    struct ruleset *ruleset = context;
    struct export_rule *rules = reallocarray(ruleset->rules, ruleset->count + count, sizeof *rules);
    struct table_rule *merged = calloc(count, sizeof *merged);
    size_t *firsts = calloc(count, sizeof *firsts);
    struct measurement *adjusted = calloc(count, sizeof *adjusted);
    const bool allocated = rules && merged && firsts && adjusted;
    ruleset->rules = rules ? rules : ruleset->rules;
    if (allocated) {
        for (size_t index = 0; index < count; index++)
            adjusted[index] = as_rule(ruleset->library, winners[index]);
        for (size_t first = 0, length; first < count; first += length) {
            length = collective_traits[series->collective].sized
                         ? rules_stretch_length(adjusted + first, count - first)
                         : count;
            add_merged(ruleset, series, adjusted + first, length, merged, firsts);
        }
    }
    free(adjusted);
    free(merged);
    free(firsts);
    return allocated || error_set(error, "out of memory for the rules");
}

static int compare_shapes(const struct export_rule *a, const struct export_rule *b)
{
    if (a->collective != b->collective)
        return (int)a->collective - (int)b->collective;
    if (ruleset_ranks(a) != ruleset_ranks(b))
        return ruleset_ranks(a) - ruleset_ranks(b);
    return a->shape.ppn - b->shape.ppn;
}

static int compare_rules(const void *left, const void *right)
{
    const struct export_rule *a = left, *b = right;
    const int order = compare_shapes(a, b);
    return order ? order : (a->from_bytes > b->from_bytes) - (a->from_bytes < b->from_bytes);
}

const struct export_rule *ruleset_next_shape(const struct export_rule *first, const struct export_rule *end)
{
    const struct export_rule *next = first;
    while (next < end && compare_shapes(first, next) == 0)
        next++;
    return next;
}

/* A rule reaches up to the next measured shape, but not to twice its own, nor beyond the largest. Two ranks
 * have algorithms of their own, and say nothing about three. */
static void set_reach(const struct ruleset *ruleset, struct export_rule *rule)
{
    const int ranks = ruleset_ranks(rule);
    int next_ranks = INT_MAX, next_ppn = 2 * rule->shape.ppn;
    for (const struct export_rule *other = ruleset->rules; other < ruleset->rules + ruleset->count; other++) {
        const int other_ranks = ruleset_ranks(other);
        if (other->collective != rule->collective)
            continue;
        if (other_ranks > ranks && other_ranks < next_ranks)
            next_ranks = other_ranks;
        if (other_ranks == ranks && other->shape.ppn > rule->shape.ppn && other->shape.ppn < next_ppn)
            next_ppn = other->shape.ppn;
    }
    const int end_ranks = next_ranks < 2 * ranks ? next_ranks : 2 * ranks;
    rule->most_ranks = next_ranks == INT_MAX || ranks == 2 ? ranks : end_ranks - 1;
    rule->most_ppn = next_ppn - 1;
}

/* Narrows a rule to the sizes at which another placement's rules, from `first` to `end`, choose the same. */
static bool narrow(struct export_rule *rule, const struct export_rule *first, const struct export_rule *end)
{
    const bool sized = collective_traits[rule->collective].sized;
    for (const struct export_rule *other = first; other < end; other++)
        if (other->variant == rule->variant && (!sized || (other->from_bytes <= rule->measured_bytes &&
                                                           rule->measured_bytes <= other->to_bytes))) {
            rule->from_bytes = other->from_bytes > rule->from_bytes ? other->from_bytes : rule->from_bytes;
            rule->to_bytes = other->to_bytes < rule->to_bytes ? other->to_bytes : rule->to_bytes;
            return true;
        }
    return false;
}

/* For files that know only the rank count: the first placement keeps what all the others agree with. */
static void merge_placements(struct ruleset *ruleset)
{
    struct export_rule *rules = ruleset->rules;
    const struct export_rule *end = rules + ruleset->count, *lead = rules, *lead_end = rules;
    for (const struct export_rule *first = rules, *next; first < end; first = next) {
        next = ruleset_next_shape(first, end);
        if (first == rules || first->collective != lead->collective ||
            ruleset_ranks(first) != ruleset_ranks(lead)) {
            lead = first;
            lead_end = next;
            continue;
        }
        for (struct export_rule *rule = rules + (lead - rules); rule < lead_end; rule++)
            if (rule->variant != RULESET_DEFAULT && !narrow(rule, first, next)) {
                rule->variant = RULESET_DEFAULT;
                ruleset->disputed++;
            }
        for (struct export_rule *rule = rules + (first - rules); rule < next; rule++)
            rule->variant = RULESET_DEFAULT;
    }
}

void ruleset_finish(struct ruleset *ruleset)
{
    if (ruleset->count == 0)
        return;
    qsort(ruleset->rules, ruleset->count, sizeof *ruleset->rules, compare_rules);
    for (size_t index = 0; index < ruleset->count; index++)
        set_reach(ruleset, &ruleset->rules[index]);
    if (!ruleset->library->rules_see_placement)
        merge_placements(ruleset);
    size_t kept = 0;
    for (size_t index = 0; index < ruleset->count; index++)
        if (ruleset->rules[index].variant != RULESET_DEFAULT)
            ruleset->rules[kept++] = ruleset->rules[index];
    ruleset->count = kept;
}

bool ruleset_load(struct database *database, const struct cluster_selection *selection,
                  struct table_cluster *cluster, struct ruleset *ruleset, struct error *error)
{
    struct table_cluster here;
    site_describe(selection->name, &here);
    if (selection->mpi && !identity_is_selected(here.mpi, selection->mpi))
        return error_set(error,
                         "rules are checked with the MPI that they are for, and this is %s; export them with "
                         "the MPI that --mpi names",
                         here.mpi);
    const struct cluster_selection own = {selection->name, here.mpi, selection->cpu};
    *cluster = here;
    const bool has_runs = native_results_exist(database, here.mpi);
    if (has_runs && !runs_find_cluster(database, &own, cluster, error))
        return false;
    memcpy(cluster->mpi, here.mpi, sizeof cluster->mpi);
    const bool found = native_results_find(database, selection->cpu, cluster);
    if (!database_check(database, error))
        return false;
    if (!found)
        return error_set(error,
                         "%s has no measurements of %s's own algorithms; get them with "
                         "'tutti tune --native --db %s'",
                         database_path(database), here.mpi, database_path(database));
    *ruleset = (struct ruleset){.library = native_library_in_use()};
    if (!results_visit_winners(database, cluster, FAMILY_MPI, ruleset_add_series, ruleset, error)) {
        ruleset_free(ruleset);
        return false;
    }
    ruleset_finish(ruleset);
    return true;
}

void ruleset_free(struct ruleset *ruleset)
{
    free(ruleset->rules);
    ruleset->rules = NULL;
    ruleset->count = 0;
}
