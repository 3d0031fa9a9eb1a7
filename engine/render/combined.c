// TEMPORARY
#include "core/clock.h"
#include "render/opencl/backend.h"
#include "search/opencl/searcher.h"

lf_backend *lf_hardware_isolated_backend(lf_hardware *hardware, lf_backend_kind kind,
                                         const lf_plan *plan, bool profile,
                                         const atomic_bool *cancel, lf_error *error)
{
    const lf_search_plan search = {plan->format,  plan->search_area,   plan->patterns,
                                   plan->methods, plan->usual_scores,  plan->pattern_count,
                                   plan->reuses,  plan->edge_patterns, plan->edge_pattern_count};
    const lf_filter_plan filter = {plan->format, plan->chain, plan->unfused,
                                   plan->makes_device_frames};
    lf_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self || !(self->searcher = lf_searcher_create(hardware, kind, &search, profile, error)) ||
        !(self->filter =
              lf_filter_backend_create(hardware, kind, &filter, profile, cancel, error))) {
        lf_backend_destroy(&self);
        return NULL;
    }
    self->plan = *plan;
    self->plan.makes_device_frames = self->filter->plan.makes_device_frames;
    self->description = self->filter->description;
    self->keeps_history_on_device = self->filter->keeps_history_on_device;
    return self;
}

static bool timed(lf_backend *self, double start, bool ok)
{
    self->call_ms += lf_now_ms() - start;
    return ok;
}

bool lf_backend_search(lf_backend *backend, const AVFrame *frame, const double *min_scores,
                       lf_peaks *peaks, lf_error *error)
{
    const double start = lf_now_ms();
    return timed(backend, start,
                 lf_searcher_search(backend->searcher, frame, &backend->upload, min_scores, peaks,
                                    &backend->times, error));
}

bool lf_backend_search_edges(lf_backend *backend, const lf_direction_plane *planes,
                             const edge_test *tests, lf_edge_places *peaks, lf_error *error)
{
    const double start = lf_now_ms();
    return timed(
        backend, start,
        lf_searcher_search_edges(backend->searcher, planes, tests, peaks, &backend->times, error));
}

void lf_backend_forget(lf_backend *backend)
{
    lf_searcher_forget(backend->searcher);
}

bool lf_backend_filter(lf_backend *backend, const lf_filter_request *request, lf_error *error)
{
    const double start = lf_now_ms();
    lf_filter_request shared = *request;
    shared.upload = &backend->upload;
    return timed(backend, start, lf_filter_backend_start(backend->filter, &shared, error));
}

bool lf_backend_finish(lf_backend *backend, lf_picture *output, lf_stage_times *times,
                       lf_error *error)
{
    const double start = lf_now_ms();
    const bool ok = lf_filter_backend_finish(backend->filter, output, times, error);
    lf_add_times(times, &backend->times);
    backend->times = (lf_stage_times){0};
    lf_upload_free(&backend->upload);
    return timed(backend, start, ok);
}

double lf_backend_host_clock(const lf_backend *backend)
{
    return lf_now_ms() - backend->call_ms;
}

void lf_backend_destroy(lf_backend **backend)
{
    if (!*backend)
        return;
    lf_searcher_destroy(&(*backend)->searcher);
    lf_filter_backend_destroy(&(*backend)->filter);
    lf_upload_free(&(*backend)->upload);
    free(*backend);
    *backend = NULL;
}

lf_tuning lf_tuning_find(lf_device *device)
{
    const int correlator = lf_search_tuning_find(device).correlator;
    const lf_filter_tuning filters = lf_filter_tuning_for(device, NULL);
    return (lf_tuning){correlator, filters.tiled, filters.direct_ms, filters.tiled_ms};
}
