#include "tests/support/modelled_sampler.h"

#include <stdlib.h>

static const double time_slice_seconds = 4e-3, sample_overhead_seconds = 2e-6;
static const struct family family = {FAMILY_TUTTI, .buffers = SECTION_HOST};

static size_t list(struct sampler *sampler, enum collective collective, const struct candidate **candidates)
{
    struct modelled_sampler *self = (struct modelled_sampler *)sampler;
    size_t count = 0;
    for (; self->models[count].choice; count++) {
        snprintf(self->candidates[count].choice, CHOICE_TEXT_CAPACITY, "%s", self->models[count].choice);
        self->candidates[count].comparison_only = self->models[count].comparison_only;
        self->candidates[count].loses_ties = self->models[count].loses_ties;
    }
    *candidates = self->candidates;
    return self->only_native & collective_bit(collective) ? 1 : count;
}

static void fit(struct sampler *sampler, enum collective collective, size_t bytes,
                struct eligibility *eligibilities)
{
    (void)collective;
    const struct modelled_candidate *models = ((struct modelled_sampler *)sampler)->models;
    for (size_t index = 0; models[index].choice; index++)
        eligibilities[index] =
            (struct eligibility){FIT_LIKELY, {.scratch_bytes = models[index].takes_scratch ? bytes : 0}};
}

static double chance(struct modelled_sampler *self)
{
    return (double)rand_r(&self->seed) / RAND_MAX;
}

static bool sample(struct sampler *sampler, const struct sample_spec *spec, bool first, const int *shortlist,
                   int count, double *seconds, struct error *error)
{
    (void)first;
    struct modelled_sampler *self = (struct modelled_sampler *)sampler;
    for (int index = 0; index < count; index++) {
        if (++self->samples == self->stop_after)
            return error_set(error, "stopped");
        const struct modelled_candidate *model = &self->models[shortlist[index]];
        double time = spec->calls * (model->latency + (double)spec->bytes * model->seconds_per_byte) *
                      (1 + self->noise * chance(self));
        if (model->slow_state_factor && (long)(self->clock / self->state_seconds) % 2)
            time *= model->slow_state_factor;
        if (chance(self) < self->spike_chance)
            time += time_slice_seconds;
        self->clock += time + time / spec->calls * spec->warm_up_calls + sample_overhead_seconds;
        seconds[index] =
            model->wrong_from_bytes && spec->bytes >= model->wrong_from_bytes ? INFINITY : time / spec->calls;
    }
    return true;
}

static double now(struct sampler *sampler)
{
    return ((struct modelled_sampler *)sampler)->clock;
}

struct modelled_sampler *modelled_sampler_create(const struct modelled_candidate *models)
{
    struct modelled_sampler *self = calloc(1, sizeof *self);
    if (!self)
        abort();
    self->sampler = (struct sampler){&family, {1, 2}, list, fit, sample, now};
    self->models = models;
    self->noise = 0.1;
    self->seed = 1;
    return self;
}
