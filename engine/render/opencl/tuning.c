// Finds the fastest work group for filters, and the faster way of reading neighbours.
#include "render/opencl/backend.h"

#include "device/trial.h"
#include "filter/notation.h"

_Static_assert(sizeof(lf_filter_tuning) <= LF_MOST_TUNING_BYTES, "it must fit the cache");

typedef struct {
    lf_trial base;
    lf_device *device;
    const lf_filter_tuning *tuning;
    const char *chain;
    lf_table table;
    lf_filter_backend *backend;
} filter_trial;

static bool build(lf_trial *base)
{
    filter_trial *self = (filter_trial *)base;
    lf_filter_plan plan = {.format = lf_format_of(base->frame)};
    lf_error error;
    lf_filter_backend_destroy(&self->backend);
    return lf_chain_parse(&plan.chain, self->chain, NULL, &error) &&
           lf_table_build(&self->table, &plan.chain, &plan.format, &(lf_regions){0}, NULL, 0,
                          &error) &&
           (self->backend = lf_gpu_backend_create(self->device, &plan, self->tuning, true, &error));
}

static bool run(lf_trial *base, lf_stage_times *times)
{
    filter_trial *self = (filter_trial *)base;
    const lf_filter_request request = {base->frame, &self->table, .destinations = LF_TO_HOST};
    lf_error error;
    lf_gpu_backend_retune(self->backend, self->tuning);
    const bool started = lf_filter_backend_start(self->backend, &request, &error);
    return lf_filter_backend_finish(self->backend, NULL, times, &error) && started;
}

static void close_trial(filter_trial *self)
{
    lf_filter_backend_destroy(&self->backend);
    lf_table_free(&self->table);
    av_frame_free(&self->base.frame);
}

static bool measure_pixels(lf_device *device, void *result)
{
    lf_filter_tuning *tuning = result;
    filter_trial trial = {{build, run, NULL}, device, tuning, .chain = "gray,threshold"};
    const bool ok = lf_trial_open_fitting(&trial.base, (lf_extent){1, 1}, &tuning->pixels_per_ms);
    if (ok)
        lf_trial_choose_group(&trial.base, &tuning->group, 1, 0.99);
    close_trial(&trial);
    return ok;
}

static double time_neighbours(lf_device *device, lf_filter_tuning tuning, bool tiled)
{
    tuning.tiled = tiled;
    filter_trial trial = {{build, run, NULL}, device, &tuning, .chain = "sharpen"};
    const double ms =
        lf_trial_open(&trial.base, (lf_extent){1920, 1080}) ? lf_trial_time(&trial.base) : INFINITY;
    close_trial(&trial);
    return ms;
}

static bool measure_neighbours(lf_device *device, void *result)
{
    lf_filter_tuning *tuning = result;
    tuning->direct_ms = time_neighbours(device, *tuning, false);
    tuning->tiled_ms = time_neighbours(device, *tuning, true);
    tuning->tiled = tuning->tiled_ms < tuning->direct_ms;
    return isfinite(tuning->direct_ms);
}

static bool is_plausible(const void *stored)
{
    const lf_filter_tuning *tuning = stored;
    return lf_group_is_plausible(tuning->group) && tuning->pixels_per_ms > 0 &&
           *(const uint8_t *)&tuning->tiled <= 1;
}

const lf_tuning_kind lf_filter_tuning_kinds[] = {
    {"filter tuning", "1", sizeof(lf_filter_tuning), is_plausible, measure_pixels},
    {"neighbour tuning", "1", sizeof(lf_filter_tuning), is_plausible, measure_neighbours}};

lf_filter_tuning lf_filter_tuning_default(const lf_device *device)
{
    return (lf_filter_tuning){lf_default_group(device), .pixels_per_ms = device->pixels_per_ms};
}

lf_filter_tuning lf_filter_tuning_for(lf_device *device, const lf_chain *chain)
{
    lf_filter_tuning tuning = lf_filter_tuning_default(device);
    const int needed = !chain || lf_chain_has_trait(chain, LF_READS_NEIGHBOURS) ? 2 : 1;
    for (int i = 0; i < needed; i++) {
        lf_tuning_kind kind = lf_filter_tuning_kinds[i];
        // The CPU cannot run a user's filter meanwhile, so the picture would wait for the
        // measuring.
        if (chain && (chain->count == 0 || lf_chain_has_trait(chain, LF_FROM_USER)))
            kind.measure = NULL;
        lf_tuning_get(device, &kind, &tuning);
    }
    device->pixels_per_ms = tuning.pixels_per_ms;
    return tuning;
}
