#include "profiler/forecast.h"

#include "algos/choose.h"
#include "base/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const fallback_texts[FALLBACK_COUNT] = {
#define X(name, text) text,
    FALLBACKS(X)
#undef X
};

/* The sums of the cells that have one name, or one name and one reason. */
struct line {
    const char *name, *reason;
    double calls, seconds, waiting_seconds, saved_seconds, winnable_seconds;
    bool is_compared;
};

/* Why the call stays with the MPI under any table, or NULL. */
static const char *obstacle_of(const struct cell_key *key)
{
    const struct collective_traits *traits = &collective_traits[key->collective];
    if (key->obstacle != FALLBACK_NONE)
        return fallback_texts[key->obstacle];
    return key->shape.nodes > 1 && (!collective_is_blocking(key->collective) || traits->among_neighbours)
               ? "Tutti serves these calls only within a node"
               : NULL;
}

/* Returns why the table gains nothing known here, or NULL after setting `speedup`. Like `tutti explain`, it
 * takes for granted what only the running job could tell. */
static const char *consult(const struct table *table, const struct cell *cell, double *speedup)
{
    const struct cell_key *key = &cell->key;
    const unsigned assumed = NEEDS_FOUND_AT_RUN_TIME & ~(table->topology ? 0 : NEED_TOPOLOGY);
    const struct situation situation = {table, .shape = key->shape,
                                        .meets = needs_met_by(key->ranks, key->shape) | assumed,
                                        .is_spread = key->is_spread};
    const struct decision decision =
        choose(&situation, key->collective, (size_t)ceil(cell->bytes / cell->rank_calls), key->operands);
    if (!decision.answer.rule)
        return table_why_unserved(table, SECTION_HOST, key->collective, key->shape);
    if (decision.fallback != FALLBACK_NONE)
        return fallback_texts[decision.fallback];
    if (algorithm_is_native(decision.method.algorithm))
        return "the table's rule is native: the MPI won at this size, or it was not tuned";
    *speedup = decision.answer.rule->speedup;
    return *speedup > 0 ? NULL : "Tutti would serve these, but their rule has no measured speed-up";
}

static struct line line_of(const struct cell *cell, const struct table *table)
{
    struct line line = {cell->key.name,
                        obstacle_of(&cell->key),
                        cell->calls,
                        cell->seconds,
                        cell_waiting_seconds(cell),
                        .is_compared = cell->compared_seconds > 0 || cell->key.ranks == 1};
    double speedup = 1;
    if (!line.reason)
        line.winnable_seconds = fmax(0, line.seconds - line.waiting_seconds);
    if (!line.reason && table && !(line.reason = consult(table, cell, &speedup)))
        line.saved_seconds = line.winnable_seconds * (1 - 1 / speedup);
    return line;
}

static void add_to(struct line *sum, const struct line *line)
{
    sum->calls += line->calls;
    sum->seconds += line->seconds;
    sum->waiting_seconds += line->waiting_seconds;
    sum->saved_seconds += line->saved_seconds;
    sum->winnable_seconds += line->winnable_seconds;
    sum->is_compared |= line->is_compared;
}

static int by_time(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

/* Fills `lines`, the longest first, and returns their number. */
static size_t sum_up(const struct forecast_input *input, bool by_reason, struct line *lines)
{
    size_t count = 0;
    for (const struct cell *cell = input->cells; cell < input->cells + input->count; cell++) {
        if (cell->rank_calls == 0)
            continue;
        const struct line line = line_of(cell, input->table);
        size_t index = 0;
        while (index < count && (strcmp(lines[index].name, line.name) != 0 ||
                                 (by_reason && lines[index].reason != line.reason)))
            index++;
        if (index < count)
            add_to(&lines[index], &line);
        else if (!by_reason || line.reason)
            lines[count++] = line;
    }
    qsort(lines, count, sizeof *lines, by_time);
    return count;
}

static void print_line(const struct forecast_input *input, const struct line *line, FILE *stream)
{
    const double percent = 100 / input->rank_seconds;
    fprintf(stream, "  %-26s %11.0f %9s %7.2f%%", line->name, line->calls,
            QUANTITY_TEXT(QUANTITY_SECONDS, line->seconds / input->ranks), percent * line->seconds);
    if (line->is_compared)
        fprintf(stream, " %7.2f%%", percent * line->waiting_seconds);
    else
        fprintf(stream, " %8s", "unknown");
    if (input->table)
        fprintf(stream, " %7.2f%%", percent * line->saved_seconds);
    fputc('\n', stream);
}

static void print_verdict(const struct forecast_input *input, const struct line *total, FILE *stream)
{
    const double whole = input->rank_seconds;
    fprintf(stream,
            "\nCollectives take %.1f%% of the wall time. %.1f%% of the wall time is waiting for late ranks, "
            "which no "
            "algorithm can win back.\n",
            100 * total->seconds / whole, 100 * total->waiting_seconds / whole);
    if (input->table)
        fprintf(stream, "Expected gain with %s: %.3fx, or %s less.\n", input->table_path,
                whole / (whole - total->saved_seconds),
                QUANTITY_TEXT(QUANTITY_SECONDS, total->saved_seconds / input->ranks));
    else
        fprintf(stream,
                "Tutti could save at most %.1f%% of the wall time. Give --table for the gain to expect.\n",
                100 * total->winnable_seconds / whole);
}

void forecast_print(const struct forecast_input *input, FILE *stream)
{
    struct line *lines = profiler_require(calloc(input->count + 1, sizeof *lines)),
                total = {.name = "all", .is_compared = true};
    fprintf(
        stream,
        "\nTutti's profile of %s: %d rank%s on %d node%s, %s from MPI_Init to MPI_Finalize, on the MPI's own "
        "collectives.\nTimes are means over the ranks, and shares are of the wall time.\n\n  %-26s %11s %9s "
        "%8s %8s%s\n",
        input->program, input->ranks, input->ranks == 1 ? "" : "s", input->nodes,
        input->nodes == 1 ? "" : "s", QUANTITY_TEXT(QUANTITY_SECONDS, input->rank_seconds / input->ranks),
        "collective", "calls", "time", "share", "waiting", input->table ? "   saving" : "");
    size_t count = sum_up(input, false, lines);
    for (size_t index = 0; index < count; index++) {
        print_line(input, &lines[index], stream);
        add_to(&total, &lines[index]);
    }
    print_line(input, &total, stream);
    print_verdict(input, &total, stream);
    if ((count = sum_up(input, true, lines)))
        fputs("\nCalls that would stay native, or whose gain is unknown:\n", stream);
    for (size_t index = 0; index < count; index++)
        fprintf(stream, "  %-26s %11.0f %7.2f%%  %s\n", lines[index].name, lines[index].calls,
                100 * lines[index].seconds / input->rank_seconds, lines[index].reason);
    free(lines);
}
