#include "tuner/measure/watchdog.h"

#include "mpi/api.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NOTES_SUFFIX "-faults"

enum { TICKS_PER_SECOND = 4, PATIENCE_FACTOR = 100, ABORT_GRACE_SECONDS = 5, FAMILY_NAME_CAPACITY = 16 };
enum { CRASH_GRACE_NANOSECONDS = 900 * 1000 * 1000 };

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

/* Written as it is in memory, which a signal handler can do. */
struct note {
    int64_t run;
    size_t bytes;
    enum outcome outcome;
    enum section buffers;
    enum collective collective;
    struct shape shape;
    char family[FAMILY_NAME_CAPACITY], choice[CHOICE_TEXT_CAPACITY];
};

static struct {
    char path[PATH_MAX];
    struct note note;
    double timeout_seconds;
    atomic_long ticks_left; /* 0 outside a candidate's calls */
    volatile sig_atomic_t stop_requested;
    struct sigaction previous[NSIG];
} watchdog;

static void write_note(enum outcome outcome)
{
    watchdog.note.outcome = outcome;
    const int file =
        watchdog.path[0] ? open(watchdog.path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file < 0)
        return;
    if (write(file, &watchdog.note, sizeof watchdog.note) == sizeof watchdog.note)
        fsync(file);
    close(file);
}

/* A rank also fails when a peer is killed under it. The launcher then ends this one too, so a crash counts
 * only if the rank outlives it. */
static void note_crash(void)
{
    nanosleep(&(struct timespec){.tv_nsec = CRASH_GRACE_NANOSECONDS}, NULL);
    if (!watchdog.stop_requested)
        write_note(OUTCOME_CRASHED);
}

static void end_job(const char *what)
{
    error_print("%s %s %s at %zu bytes on %d x %d ranks%s", collective_name(watchdog.note.collective),
                watchdog.note.choice, what, watchdog.note.bytes, watchdog.note.shape.nodes,
                watchdog.note.shape.ppn,
                watchdog.path[0] ? "; run the same command with --resume to go on without it" : "");
    atomic_store(&watchdog.ticks_left, 0);
    alarm(ABORT_GRACE_SECONDS);
    mpi_api_let_output_pass();
    PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void on_crash(int number)
{
    static const char advice[] =
        "tutti: a candidate crashed; run the same command with --resume to go on without it\n";
    if (atomic_exchange(&watchdog.ticks_left, 0) && watchdog.path[0]) {
        note_crash();
        (void)!write(STDERR_FILENO, advice, sizeof advice - 1);
    }
    sigaction(number, &watchdog.previous[number], NULL);
    raise(number);
}

static void on_stop(int number)
{
    (void)number;
    watchdog.stop_requested = true;
}

static void on_mpi_error(MPI_Comm *communicator, int *code, ...)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    PMPI_Error_string(*code, text, &length);
    error_print("MPI error: %s", text);
    if (atomic_exchange(&watchdog.ticks_left, 0)) {
        note_crash();
        end_job("failed");
    }
    mpi_api_let_output_pass();
    PMPI_Abort(*communicator, EXIT_FAILURE);
}

/* Counts its own ticks instead of reading a clock, so that time spent suspended is not taken for a hang. */
static void *watch_for_hangs(void *unused)
{
    for (;;) {
        usleep(1000000 / TICKS_PER_SECOND);
        long ticks = atomic_load(&watchdog.ticks_left);
        if (ticks == 1) {
            write_note(OUTCOME_HUNG);
            end_job("hung");
        } else if (ticks > 1) {
            atomic_compare_exchange_strong(&watchdog.ticks_left, &ticks, ticks - 1);
        }
    }
    return unused;
}

void watchdog_start(const char *database_path, int64_t run, double timeout_seconds)
{
    static bool is_started;
    watchdog.path[0] = '\0';
    if (database_path)
        snprintf(watchdog.path, sizeof watchdog.path, "%s" NOTES_SUFFIX, database_path);
    watchdog.note.run = run;
    watchdog.timeout_seconds = timeout_seconds;
    if (is_started)
        return;
    is_started = true;
    for (size_t index = 0; index < sizeof crash_signals / sizeof *crash_signals; index++)
        sigaction(crash_signals[index], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK},
                  &watchdog.previous[crash_signals[index]]);
    const struct sigaction stop = {.sa_handler = on_stop, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);

    /* Rank 0 takes part in every shape, and waits for any rank that hangs. */
    int rank;
    pthread_t thread;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && pthread_create(&thread, NULL, watch_for_hangs, NULL) == 0)
        pthread_detach(thread);
}

void watchdog_watch(MPI_Comm communicator)
{
    MPI_Errhandler handler;
    PMPI_Comm_create_errhandler(on_mpi_error, &handler);
    PMPI_Comm_set_errhandler(communicator, handler);
    PMPI_Errhandler_free(&handler);
}

void watchdog_enter(const struct series *series, size_t bytes, const char *choice, double expected_seconds)
{
    struct note *note = &watchdog.note;
    note->bytes = bytes;
    note->buffers = series->buffers;
    note->collective = series->collective;
    note->shape = series->shape;
    strncpy(note->family, series->family, sizeof note->family - 1);
    strncpy(note->choice, choice, sizeof note->choice - 1);
    atomic_store(&watchdog.ticks_left, 2 + (long)(TICKS_PER_SECOND * (watchdog.timeout_seconds +
                                                                      PATIENCE_FACTOR * expected_seconds)));
}

void watchdog_leave(void)
{
    atomic_store(&watchdog.ticks_left, 0);
}

bool watchdog_stop_requested(void)
{
    return watchdog.stop_requested;
}

static void file_note(struct database *database, struct note *note)
{
    if ((unsigned)note->collective >= COLLECTIVE_COUNT || (unsigned)note->buffers >= SECTION_COUNT ||
        (note->outcome != OUTCOME_HUNG && note->outcome != OUTCOME_CRASHED))
        return;
    note->family[sizeof note->family - 1] = '\0';
    const struct series series = {note->family, note->buffers, note->collective, note->shape};
    struct measurement fault = {.bytes = note->bytes, .outcome = note->outcome};
    memcpy(fault.choice, note->choice, sizeof fault.choice - 1);
    /* This fails for a note about a database that has since been replaced, which is no loss. */
    results_store(database, note->run, &series, &fault, 1, &(struct error){0});
}

void watchdog_store_notes(struct database *database)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s" NOTES_SUFFIX, database_path(database));
    FILE *notes = fopen(path, "rbe");
    if (!notes)
        return;
    /* Ranks that crash together leave the same note. */
    for (struct note note, last = {0}; fread(&note, sizeof note, 1, notes) == 1; last = note)
        if (note.run != last.run || note.collective != last.collective ||
            strncmp(note.choice, last.choice, sizeof note.choice) != 0)
            file_note(database, &note);
    fclose(notes);
    unlink(path);
}
