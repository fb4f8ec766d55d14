#include "tests/support/modelled_sampler.h"

#include <stdlib.h>

static const double time_slice_seconds = 4e-3, sample_overhead_seconds = 2e-6;
static const struct family family = {FAMILY_TUTTI, .buffers = MEMORY_HOST};

static size_t list(struct track *track, enum collective collective, const struct candidate **candidates)
{
    (void)collective;
    struct modelled_track *self = (struct modelled_track *)track;
    size_t count = 0;
    for (; self->models[count].choice; count++) {
        snprintf(self->candidates[count].choice, CHOICE_TEXT_CAPACITY, "%s", self->models[count].choice);
        self->candidates[count].comparison_only = self->models[count].comparison_only;
        self->candidates[count].loses_ties = self->models[count].loses_ties;
    }
    *candidates = self->candidates;
    return count;
}

static void fit(struct track *track, enum collective collective, size_t bytes, struct fitting *fittings)
{
    (void)collective;
    const struct modelled_candidate *models = ((struct modelled_track *)track)->models;
    for (size_t index = 0; models[index].choice; index++)
        fittings[index] =
            (struct fitting){FIT_LIKELY, {.scratch_bytes = models[index].takes_scratch ? bytes : 0}};
}

static double chance(struct modelled_track *self)
{
    return (double)rand_r(&self->seed) / RAND_MAX;
}

static bool sample(struct track *track, const struct course *course, bool first, const int *entrants,
                   int count, double *seconds, struct error *error)
{
    (void)first;
    struct modelled_track *self = (struct modelled_track *)track;
    for (int index = 0; index < count; index++) {
        if (++self->samples == self->stop_after)
            return error_set(error, "stopped");
        const struct modelled_candidate *model = &self->models[entrants[index]];
        double time = course->calls * (model->latency + (double)course->bytes * model->seconds_per_byte) *
                      (1 + self->noise * chance(self));
        if (model->slow_state_factor && (long)(self->clock / self->state_seconds) % 2)
            time *= model->slow_state_factor;
        if (chance(self) < self->spike_chance)
            time += time_slice_seconds;
        self->clock += time + time / course->calls * course->warm_up_calls + sample_overhead_seconds;
        seconds[index] = model->wrong_from_bytes && course->bytes >= model->wrong_from_bytes
                             ? INFINITY
                             : time / course->calls;
    }
    return true;
}

static double now(struct track *track)
{
    return ((struct modelled_track *)track)->clock;
}

struct modelled_track *modelled_track_create(const struct modelled_candidate *models)
{
    struct modelled_track *self = calloc(1, sizeof *self);
    if (!self)
        abort();
    self->track = (struct track){&family, {1, 2}, list, fit, sample, now};
    self->models = models;
    self->noise = 0.1;
    self->seed = 1;
    return self;
}
