#include "cli/output/settings_summary.h"

#include <math.h>
#include <string.h>

static const double MEBIBYTE = 1 << 20;

#define FOR_EACH_TRIAL(trial, sweep)                                                                         \
    for (const struct setting_trial *trial = (sweep)->trials;                                                \
         trial < (sweep)->trials + (sweep)->settings->count; trial++)

static int name_width(const struct settings_sweep *sweep)
{
    size_t width = 0;
    FOR_EACH_TRIAL(trial, sweep)
    {
        const size_t length = strlen(trial->setting->name);
        width = length > width ? length : width;
    }
    return (int)width;
}

static void print_speed(const struct settings_sweep *sweep, int width)
{
    double base[FIGURE_COUNT], figures[FIGURE_COUNT];
    trial_medians(sweep->trials, sweep->ranks, base);
    printf("Speed against memory: %s, %d ranks on %d node%s, medians over launches\n", sweep->cluster.mpi,
           sweep->ranks, sweep->nodes, sweep->nodes == 1 ? "" : "s");
    printf("%-*s  %-9s %11s %10s %7s %11s\n", width, "setting", "kind", "latency us", "MiB/s", "speed",
           "MiB a rank");
    FOR_EACH_TRIAL(trial, sweep)
    {
        trial_medians(trial, sweep->ranks, figures);
        printf("%-*s  %-9s", width, trial->setting->name, trial->setting->kind);
        if (!isnan(figures[FIGURE_MIX_SECONDS]))
            printf(" %11.2f %10.0f %6.2fx %11.2f", figures[FIGURE_LATENCY_SECONDS] * 1e6,
                   figures[FIGURE_BYTES_PER_SECOND] / MEBIBYTE,
                   base[FIGURE_MIX_SECONDS] / figures[FIGURE_MIX_SECONDS],
                   figures[FIGURE_TRAFFIC_PSS_BYTES] / MEBIBYTE);
        if (trial->status != TRIAL_OK)
            printf("  %s: %.100s", trial_status_name(trial->status), trial->detail);
        putchar('\n');
    }
}

static void print_memory(const struct settings_sweep *sweep, int width)
{
    printf("\nMemory, in MiB a rank: proportional set size (PSS) and high-water mark\n");
    printf("%-*s %7s %10s %11s %12s %13s\n", width, "setting", "ranks", "start PSS", "start peak",
           "traffic PSS", "traffic peak");
    FOR_EACH_TRIAL(trial, sweep)
    {
        for (int ranks = 0; (ranks = trial_next_size(trial, ranks));) {
            double figures[FIGURE_COUNT];
            trial_medians(trial, ranks, figures);
            printf("%-*s %7d %10.2f %11.2f %12.2f %13.2f\n", width, trial->setting->name, ranks,
                   figures[FIGURE_START_PSS_BYTES] / MEBIBYTE, figures[FIGURE_START_PEAK_BYTES] / MEBIBYTE,
                   figures[FIGURE_TRAFFIC_PSS_BYTES] / MEBIBYTE,
                   figures[FIGURE_TRAFFIC_PEAK_BYTES] / MEBIBYTE);
        }
        struct memory_fit fit;
        if (trial_fit_memory(trial, &fit))
            printf("%-*s %7d %35.0f  projection, at %.1f KiB a peer\n", width, trial->setting->name,
                   sweep->projected_ranks,
                   (fit.base_bytes + fit.bytes_per_peer * sweep->projected_ranks) / MEBIBYTE,
                   fit.bytes_per_peer / 1024);
    }
    if (sweep->nodes == 1)
        puts("All peers were on one node. Peers on other nodes may cost more or less.");
}

static void print_mode(const char *name, int width, const char *mode, double ranks, double threads,
                       const double *rates)
{
    printf("%-*s  %-28s %5.0f %7.0f %12.0f %14.0f\n", width, name, mode, ranks, threads, rates[0], rates[1]);
}

static void print_threads(const struct settings_sweep *sweep, int width)
{
    bool measured = false, oversubscribed = false;
    printf("\nThreads: 8-byte messages and allreduce calls, summed over all workers\n");
    printf("%-*s  %-28s %5s %7s %12s %14s\n", width, "setting", "mode", "ranks", "threads", "messages/s",
           "collectives/s");
    FOR_EACH_TRIAL(trial, sweep)
    {
        double figures[FIGURE_COUNT];
        trial_medians(trial, sweep->ranks, figures);
        if (isnan(figures[FIGURE_THREADS]))
            continue;
        const char *name = trial->setting->name;
        const double ranks = figures[FIGURE_THREADED_RANKS], threads = figures[FIGURE_THREADS];
        print_mode(name, width, "one process a core", sweep->ranks, 1, &figures[FIGURE_PROCESS_MESSAGES]);
        print_mode(name, width, "threads, shared communicator", ranks, threads,
                   &figures[FIGURE_SHARED_MESSAGES]);
        print_mode(name, width, "threads, communicator each", ranks, threads,
                   &figures[FIGURE_SEPARATE_MESSAGES]);
        measured = true;
        oversubscribed |= figures[FIGURE_OVERSUBSCRIBED] > 0;
    }
    if (!measured)
        puts("Not measured: no job ran with MPI_THREAD_MULTIPLE.");
    if (oversubscribed)
        puts("Threads had to share cores. A job of four or more cores gives each its own.");
}

static void print_recommendation(const struct settings_sweep *sweep)
{
    const struct setting_trial *challenger = sweep->challenger;
    printf("\nRecommended for %s: %s", goal_name(sweep->goal), sweep->recommended->setting->name);
    if (sweep->recommended == challenger) {
        double base[FIGURE_COUNT], figures[FIGURE_COUNT];
        trial_medians(sweep->trials, sweep->ranks, base);
        trial_medians(challenger, sweep->ranks, figures);
        printf(", %.2fx better than the default on fresh launches.\n"
               "It runs at %.2fx the default's speed, in %.2fx its memory.\n",
               sweep->fresh_gain, base[FIGURE_MIX_SECONDS] / figures[FIGURE_MIX_SECONDS],
               figures[FIGURE_TRAFFIC_PSS_BYTES] / base[FIGURE_TRAFFIC_PSS_BYTES]);
    } else if (challenger) {
        printf(". %s led the search, but did not beat it beyond the noise on fresh launches.\n",
               challenger->setting->name);
    } else {
        puts(". No setting beat it beyond the noise.");
    }
}

void settings_summary_print(const struct settings_sweep *sweep)
{
    const int width = name_width(sweep);
    print_speed(sweep, width);
    print_memory(sweep, width);
    print_threads(sweep, width);
    print_recommendation(sweep);
}
