#include "render/backend.h"

#include "core/clock.h"
#include "frame/device_pixels.h"

int lf_plan_layer_count(const lf_plan *plan)
{
    int count = 0;
    for (int i = 0; i < plan->pattern_count; i++)
        count = FFMAX(count, plan->patterns[i].shift + 1);
    return count;
}

static bool runs_on_host(const lf_backend *self)
{
    return !self->functions->finish;
}

static void count_call(lf_backend *self, lf_stage stage, double start_ms)
{
    const double ms = lf_now_ms() - start_ms;
    self->call_ms += ms;
    if (runs_on_host(self))
        self->times.ms[stage] += ms;
}

bool lf_backend_search(lf_backend *backend, const AVFrame *frame, const double *min_scores,
                       lf_peaks *peaks, lf_error *error)
{
    const double start = lf_now_ms();
    const bool ok = (!runs_on_host(backend) || lf_frame_fetch_all(frame, false, error)) &&
                    backend->functions->search(backend, frame, min_scores, peaks, error);
    count_call(backend, LF_STAGE_SEARCH, start);
    return ok;
}

bool lf_backend_search_edges(lf_backend *backend, const lf_direction_plane *planes,
                             const edge_test *tests, lf_edge_places *peaks, lf_error *error)
{
    const double start = lf_now_ms();
    peaks->count = 0;
    const bool ok = backend->functions->search_edges(backend, planes, tests, peaks, error) &&
                    lf_keep_edge_peaks(peaks, error);
    count_call(backend, LF_STAGE_SEARCH, start);
    return ok;
}

void lf_backend_forget(lf_backend *backend)
{
    if (backend->functions->forget && backend->plan.pattern_count > 0)
        backend->functions->forget(backend);
}

bool lf_backend_filter(lf_backend *backend, const lf_filter_request *request, lf_error *error)
{
    const double start = lf_now_ms();
    const bool ok = (!runs_on_host(backend) || lf_frame_fetch_all(request->frame, true, error)) &&
                    backend->functions->filter(backend, request, error);
    count_call(backend, LF_STAGE_FILTER, start);
    return ok;
}

bool lf_backend_finish(lf_backend *backend, lf_picture *output, lf_stage_times *times,
                       lf_error *error)
{
    const double start = lf_now_ms();
    const bool ok = !backend->functions->finish || backend->functions->finish(backend, error);
    count_call(backend, LF_STAGE_HOST, start);
    // A device that worked while its caller did something else has taken longer than the calls.
    backend->times.ms[LF_STAGE_HOST] += fmax(backend->call_ms - lf_total_ms(&backend->times), 0);
    lf_add_times(times, &backend->times);
    if (ok && output)
        FFSWAP(lf_picture, *output, backend->output);
    lf_picture_free(&backend->output);
    backend->times = (lf_stage_times){0};
    backend->earlier_call_ms += backend->call_ms;
    backend->call_ms = 0;
    return ok;
}

double lf_backend_host_clock(const lf_backend *backend)
{
    return lf_now_ms() - backend->earlier_call_ms - backend->call_ms;
}

void lf_backend_destroy(lf_backend **backend)
{
    if (!*backend)
        return;
    (*backend)->functions->destroy(*backend);
    lf_picture_free(&(*backend)->output);
    free(*backend);
    *backend = NULL;
}
