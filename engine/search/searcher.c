#include "search/searcher.h"

#include "core/clock.h"
#include "frame/device_pixels.h"
#include "search/opencl/searcher.h"

int lf_plan_layer_count(const lf_search_plan *plan)
{
    int count = 0;
    for (int i = 0; i < plan->pattern_count; i++)
        count = FFMAX(count, plan->patterns[i].shift + 1);
    return count;
}

lf_searcher *lf_searcher_create(lf_hardware *hardware, lf_backend_kind kind,
                                const lf_search_plan *plan, bool profile, lf_error *error)
{
    if (kind == LF_BACKEND_REFERENCE)
        return lf_reference_searcher_create(plan, error);
    if (kind == LF_BACKEND_CPU)
        return lf_cpu_searcher_create(hardware, plan, error);
    lf_device *device = hardware->device;
    const lf_search_tuning tuning =
        plan->pattern_count > 0 ? lf_search_tuning_find(device) : lf_search_tuning_default(device);
    return lf_gpu_searcher_create(device, plan, &tuning, profile, error);
}

void lf_searcher_destroy(lf_searcher **searcher)
{
    if (!*searcher)
        return;
    (*searcher)->functions->destroy(*searcher);
    free(*searcher);
    *searcher = NULL;
}

// Adds the time since `start_ms`, and passes `ok` on.
static bool end_search(lf_searcher *self, bool ok, double start_ms, lf_stage_times *times)
{
    if (!self->commands) {
        times->ms[LF_STAGE_SEARCH] += lf_now_ms() - start_ms;
        return ok;
    }
    // A search that succeeds ends with a wait. After a failure the device may still be reading the
    // frame.
    if (!ok)
        lf_cl_wait(self->commands, &(lf_error){0});
    lf_stage_times own = lf_cl_take_times(self->commands);
    own.ms[LF_STAGE_HOST] += fmax(lf_now_ms() - start_ms - lf_total_ms(&own), 0);
    lf_add_times(times, &own);
    return ok;
}

bool lf_searcher_search(lf_searcher *searcher, const AVFrame *frame, lf_upload *upload,
                        const double *min_scores, lf_peaks *peaks, lf_stage_times *times,
                        lf_error *error)
{
    if (searcher->plan.pattern_count == 0)
        return true;
    const double start = lf_now_ms();
    lf_upload unshared = {0};
    upload = upload ? upload : &unshared;
    bool ok = (searcher->commands || lf_frame_fetch_all(frame, false, error)) &&
              searcher->functions->search(searcher, frame, upload, min_scores, peaks, times, error);
    ok = end_search(searcher, ok, start, times);
    if (!ok || upload == &unshared)
        lf_upload_free(upload);
    return ok;
}

bool lf_searcher_search_edges(lf_searcher *searcher, const lf_direction_plane *planes,
                              const edge_test *tests, lf_edge_places *peaks, lf_stage_times *times,
                              lf_error *error)
{
    peaks->count = 0;
    if (searcher->plan.edge_pattern_count == 0)
        return true;
    const double start = lf_now_ms();
    const bool ok = searcher->functions->search_edges(searcher, planes, tests, peaks, error) &&
                    lf_keep_edge_peaks(peaks, error);
    return end_search(searcher, ok, start, times);
}

void lf_searcher_forget(lf_searcher *searcher)
{
    if (searcher->functions->forget)
        searcher->functions->forget(searcher);
}

bool lf_searcher_warm_up(lf_searcher *searcher, lf_error *error)
{
    const lf_search_plan *plan = &searcher->plan;
    const int count = plan->pattern_count;
    if (!searcher->commands || count == 0)
        return true;
    const lf_layout layout = lf_layout_of(&plan->format);
    uint8_t *samples = lf_alloc_unset(layout.size, 1, error);
    lf_peaks *peaks = lf_alloc((size_t)count, sizeof *peaks, error);
    double *limits = lf_alloc((size_t)count, sizeof *limits, error);
    bool ok = samples && peaks && limits;
    if (ok) {
        AVFrame frame = {0};
        lf_layout_attach(&layout, memset(samples, 128, layout.size), &frame);
        for (int i = 0; i < count; i++)
            limits[i] = 1;
        ok = lf_searcher_search(searcher, &frame, NULL, limits, peaks, &(lf_stage_times){0}, error);
        for (int i = 0; i < count; i++)
            free(peaks[i].items);
    }
    lf_searcher_forget(searcher);
    free(limits);
    free(peaks);
    free(samples);
    return ok;
}
