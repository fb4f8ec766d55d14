#include "tuner/output/summary.h"

#include "base/shell.h"
#include "base/units.h"
#include "job/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct summary {
    const struct scope *scope;
    struct series last;
    struct total {
        double log_sum;
        size_t sizes;
    } totals[SECTION_COUNT];
    bool cut_short;
};

static void print_heading(const struct series *series)
{
    printf(
        "\nConfirmed speed-ups%s on %d x %d ranks (nodes x ranks a node)%s:\n  %-22s %7s %7s %7s %8s  %s\n",
        strcmp(series->family, FAMILY_MPI) == 0 ? " from the MPI's own algorithms" : "", series->shape.nodes,
        series->shape.ppn,
        series->buffers == SECTION_DEVICE ? ", device buffers" : table_sections[series->buffers].phrase,
        "collective", "geomean", "least", "most", "up to", "algorithms");
}

static void print_algorithms(const struct measurement *winners, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const size_t length = strcspn(winners[index].choice, ":");
        size_t first = 0;
        while (strcspn(winners[first].choice, ":") != length ||
               strncmp(winners[first].choice, winners[index].choice, length) != 0)
            first++;
        if (first == index)
            printf("%s%.*s", index ? ", " : "", (int)length, winners[index].choice);
    }
    putchar('\n');
}

static bool print_series(void *context, const struct series *series, const struct measurement *winners,
                         size_t count, struct error *error)
{
    (void)error;
    struct summary *summary = context;
    if (series->buffers != summary->last.buffers || series->shape.nodes != summary->last.shape.nodes ||
        series->shape.ppn != summary->last.shape.ppn)
        print_heading(series);
    summary->last = *series;

    double log_sum = 0, least = INFINITY, most = 0;
    for (size_t index = 0; index < count; index++) {
        log_sum += log(winners[index].speedup);
        least = fmin(least, winners[index].speedup);
        most = fmax(most, winners[index].speedup);
    }
    summary->totals[series->buffers].log_sum += log_sum;
    summary->totals[series->buffers].sizes += count;
    const size_t top_bytes = winners[count - 1].bytes;
    summary->cut_short |= top_bytes && top_bytes + sizeof(double) <= summary->scope->sizes.most_bytes;
    printf("  %-22s %6.2fx %6.2fx %6.2fx %8s  ", collective_name(series->collective),
           exp(log_sum / (double)count), least, most,
           top_bytes ? units_format_bytes(top_bytes, (char[UNITS_TEXT_CAPACITY]){0}) : "-");
    print_algorithms(winners, count);
    return true;
}

static void print_total(const char *label, struct total total)
{
    if (total.sizes)
        printf("\n%s: %.2fx, the geometric mean of %zu case%s.\n", label,
               exp(total.log_sum / (double)total.sizes), total.sizes, total.sizes == 1 ? "" : "s");
}

bool summary_print_speedups(const struct summary_request *request, const char *family, struct error *error)
{
    struct summary summary = {.scope = request->scope};
    if (!results_visit_run(request->database, request->cluster, request->run, family, print_series, &summary,
                           error))
        return false;
    print_total("Overall", summary.totals[SECTION_HOST]);
    print_total("On spread ranks", summary.totals[SECTION_SPREAD]);
    print_total("On sparse calls", summary.totals[SECTION_SPARSE]);
    print_total("On device buffers", summary.totals[SECTION_DEVICE]);
    if (summary.cut_short)
        puts("The time or the memory did not reach the largest sizes, which keep the rules that they had. A "
             "larger "
             "--budget goes further.");
    return true;
}

void summary_print_usage(const char *table_path)
{
    char *absolute = realpath(table_path, NULL);
    printf("\nWrote %s. In a job script:\n  %s tutti run ", table_path,
           getenv("SLURM_STEP_ID") ? "srun" : basename(job_launcher()));
    shell_quote_if_needed(absolute ? absolute : table_path, stdout);
    puts(" -- ./program");
    free(absolute);
}
