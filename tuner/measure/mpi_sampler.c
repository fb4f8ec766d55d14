#include "tuner/measure/mpi_sampler.h"

#include "base/clock.h"
#include "job/ranks.h"
#include "tuner/measure/watchdog.h"
#include "tuner/measure/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ORDER_ENTRANT_CAPACITY = 64 };

static const double least_lateness_seconds = 200e-6;

struct order {
    enum { ORDER_LIST, ORDER_FIT, ORDER_SAMPLE, ORDER_END } kind;
    struct course course;
    bool first;
    int count;
    int entrants[ORDER_ENTRANT_CAPACITY];
};

struct venue {
    struct track track;
    struct arena arena;
    void *state;
    struct workload *workload;
    struct candidate *candidates[COLLECTIVE_COUNT];
    size_t candidate_counts[COLLECTIVE_COUNT];
    struct fitting fittings[FAMILY_CANDIDATE_CAPACITY]; /* the answer to the last order of each kind */
    double seconds[ORDER_ENTRANT_CAPACITY];
    const struct candidate *last_challenger;
    unsigned late_turn;
};

static void list_candidates(struct venue *venue, enum collective collective)
{
    if (venue->candidates[collective])
        return;
    venue->candidates[collective] = ranks_allocate(FAMILY_CANDIDATE_CAPACITY, sizeof(struct candidate));
    venue->candidate_counts[collective] =
        venue->track.family->list(venue->state, collective, venue->candidates[collective]);
}

static void fit_candidates(struct venue *venue, enum collective collective, size_t bytes)
{
    const struct family *family = venue->track.family;
    int has_buffers = workload_set(venue->workload, collective, bytes);
    PMPI_Allreduce(MPI_IN_PLACE, &has_buffers, 1, MPI_INT, MPI_MIN, venue->arena.communicator);
    for (size_t index = 0; index < venue->candidate_counts[collective]; index++) {
        struct fitting *fitting = &venue->fittings[index];
        *fitting = (struct fitting){.fit = has_buffers ? FIT_LIKELY : FIT_NEVER};
        if (has_buffers && family->fit)
            fitting->fit = family->fit(venue->state, collective, &venue->candidates[collective][index], bytes,
                                       &fitting->memory);
    }
}

/* The tuner's own barrier comes between one candidate's calls and the next one's, so that whoever is blamed
 * for a hang or a crash is the one that was running. */
static void line_up(const struct venue *venue, const struct course *course, const struct candidate *candidate)
{
    const struct family *family = venue->track.family;
    const struct series series = {family->name, family->buffers, course->collective, venue->arena.shape};
    PMPI_Barrier(venue->arena.communicator);
    guard_enter(&series, course->bytes, candidate->choice, course->sample_seconds);
}

static double time_calls(struct venue *venue, const struct course *course, const struct candidate *candidate,
                         int calls)
{
    const struct family *family = venue->track.family;
    MPI_Comm communicator = family->prepare(venue->state, course->collective, candidate);
    workload_write(venue->workload);
    line_up(venue, course, candidate);
    const int roots = course->calls > 1 ? venue->arena.ranks : 1;
    int root = 0, failed = false;
    const double start = clock_seconds();
    for (int call = 0; call < calls; call++) {
        root = call == 0 || root + 1 == roots ? 0 : root + 1;
        failed |= workload_call(venue->workload, communicator, root) != MPI_SUCCESS;
    }
    const double seconds = (clock_seconds() - start) / calls;
    if (family->restore)
        family->restore(venue->state, course->collective);
    return !failed && workload_check(venue->workload, root) ? seconds : INFINITY;
}

/* A barrier has no result to check, but no rank may leave it before a late one has come. */
static bool barrier_waits(struct venue *venue, const struct course *course, const struct candidate *candidate)
{
    const struct family *family = venue->track.family;
    MPI_Comm communicator = family->prepare(venue->state, course->collective, candidate);
    const double lateness = fmax(least_lateness_seconds, 3 * course->native_seconds), start = clock_seconds();
    line_up(venue, course, candidate);
    if (venue->late_turn++ % (unsigned)venue->arena.ranks == (unsigned)venue->arena.rank)
        for (const double until = clock_seconds() + lateness; clock_seconds() < until;)
            continue;
    workload_call(venue->workload, communicator, 0);
    const bool waited = clock_seconds() - start > 0.9 * lateness;
    if (family->restore)
        family->restore(venue->state, course->collective);
    return waited;
}

/* Native leaves Tutti's rings alone, so the whole warm-up is only for a change of challenger. */
static bool warm_up(struct venue *venue, const struct course *course, int entrant)
{
    const struct candidate *candidate = &venue->candidates[course->collective][entrant];
    const bool changes = entrant != TRACK_NATIVE && candidate != venue->last_challenger;
    if (changes)
        venue->last_challenger = candidate;
    const int brief_calls = course->calls > 1 ? 2 : 1;
    return !course->warm_up_calls ||
           isfinite(time_calls(venue, course, candidate, changes ? course->warm_up_calls : brief_calls));
}

static void sample_entrants(struct venue *venue, const struct order *order)
{
    const struct course *course = &order->course;
    workload_set(venue->workload, course->collective, course->bytes);
    for (int index = 0; index < order->count; index++) {
        const struct candidate *candidate = &venue->candidates[course->collective][order->entrants[index]];
        bool right = true;
        if (order->first && course->collective == COLLECTIVE_BARRIER)
            right = barrier_waits(venue, course, candidate);
        /* A candidate's first call at a size may have to pin its staging memory. */
        if (order->first && venue->track.family->buffers == MEMORY_DEVICE)
            right &= isfinite(time_calls(venue, course, candidate, 1));
        right &= warm_up(venue, course, order->entrants[index]);
        const double seconds = time_calls(venue, course, candidate, course->calls);
        venue->seconds[index] = right ? seconds : INFINITY;
    }
    PMPI_Allreduce(MPI_IN_PLACE, venue->seconds, order->count, MPI_DOUBLE, MPI_MAX,
                   venue->arena.communicator);
    guard_leave();
}

/* Rank 0 gives the order and the others receive it; all carry it out. Returns false after the last one. */
static bool obey(struct venue *venue, struct order *order)
{
    PMPI_Bcast(order, sizeof *order, MPI_BYTE, 0, venue->arena.communicator);
    if (order->kind == ORDER_LIST)
        list_candidates(venue, order->course.collective);
    else if (order->kind == ORDER_FIT)
        fit_candidates(venue, order->course.collective, order->course.bytes);
    else if (order->kind == ORDER_SAMPLE)
        sample_entrants(venue, order);
    return order->kind != ORDER_END;
}

static size_t order_list(struct track *track, enum collective collective, const struct candidate **candidates)
{
    struct venue *venue = (struct venue *)track;
    obey(venue, &(struct order){ORDER_LIST, .course.collective = collective});
    *candidates = venue->candidates[collective];
    return venue->candidate_counts[collective];
}

static void order_fit(struct track *track, enum collective collective, size_t bytes, struct fitting *fittings)
{
    struct venue *venue = (struct venue *)track;
    obey(venue, &(struct order){ORDER_FIT, .course = {collective, .bytes = bytes}});
    memcpy(fittings, venue->fittings, venue->candidate_counts[collective] * sizeof *fittings);
}

static bool order_sample(struct track *track, const struct course *course, bool first, const int *entrants,
                         int count, double *seconds, struct error *error)
{
    struct venue *venue = (struct venue *)track;
    for (int done = 0; done < count; done += ORDER_ENTRANT_CAPACITY) {
        if (guard_stop_requested())
            return error_set(error, "stopped by a signal");
        struct order order = {ORDER_SAMPLE, *course, first,
                              .count = count - done < ORDER_ENTRANT_CAPACITY ? count - done
                                                                             : ORDER_ENTRANT_CAPACITY};
        memcpy(order.entrants, entrants + done, (size_t)order.count * sizeof *entrants);
        obey(venue, &order);
        memcpy(seconds + done, venue->seconds, (size_t)order.count * sizeof *seconds);
    }
    return true;
}

static double read_clock(struct track *track)
{
    (void)track;
    return clock_seconds();
}

static bool conduct_or_follow(struct venue *venue, const struct venue_request *request, struct error *error)
{
    struct order order = {.kind = ORDER_END};
    if (venue->arena.rank == 0) {
        const bool ok = request->conduct(&venue->track, request->context, error);
        obey(venue, &order);
        return ok;
    }
    while (obey(venue, &order))
        continue;
    return true;
}

static enum venue_result take_part(MPI_Comm communicator, const struct venue_request *request,
                                   struct error *error)
{
    const struct family *family = request->family;
    struct venue venue = {
        .track = {family, request->shape, order_list, order_fit, order_sample, read_clock},
        .arena = {communicator, ranks_own(communicator), ranks_count(communicator), request->shape,
                  request->memory_cap_bytes ? request->memory_cap_bytes : TABLE_DEFAULT_MEMORY_BYTES,
                  request->fabric, request->table},
    };
    guard_watch(communicator);
    if (!(venue.state = family->open(&venue.arena, error)))
        return VENUE_UNAVAILABLE;
    venue.workload = workload_create(family, venue.state, venue.arena.rank, venue.arena.ranks);
    const bool ok = conduct_or_follow(&venue, request, error);
    workload_destroy(venue.workload);
    family->close(venue.state);
    for (enum collective collective = 0; collective < COLLECTIVE_COUNT; collective++)
        free(venue.candidates[collective]);
    return ok ? VENUE_DONE : VENUE_FAILED;
}

enum venue_result venue_hold(const struct seating *seating, const struct venue_request *request,
                             struct error *error)
{
    int result = VENUE_DONE;
    MPI_Comm communicator = seating_select(seating, request->shape);
    if (communicator != MPI_COMM_NULL) {
        result = take_part(communicator, request, error);
        PMPI_Comm_free(&communicator);
    }
    ranks_agree(seating->world, result == VENUE_DONE, error);
    PMPI_Bcast(&result, 1, MPI_INT, 0, seating->world);
    return result;
}
