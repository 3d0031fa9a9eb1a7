#include "backend/backend.h"

#include "core/clock.h"
#include "frame/device_pixels.h"

int lf_plan_layer_count(const lf_plan *plan)
{
    int count = 0;
    for (int i = 0; i < plan->pattern_count; i++)
        count = FFMAX(count, plan->patterns[i].shift + 1);
    return count;
}

int lf_plan_pass_end(const lf_plan *plan, int first)
{
    const lf_chain *chain = &plan->chain;
    int end = FFMIN(first + 1, chain->count);
    while (end < chain->count && !plan->unfused &&
           !(chain->steps[end].filter->traits & LF_BEGINS_PASS))
        end++;
    return end;
}

bool lf_plan_writes_spare(const lf_plan *plan, int first)
{
    bool spare = false;
    for (int later = first + 1; later < plan->chain.count; later++)
        spare ^= (plan->chain.steps[later].filter->traits & LF_NEVER_IN_PLACE) != 0;
    return spare;
}

bool lf_picture_copy(lf_picture *copy, const lf_picture *picture, lf_error *error)
{
    lf_picture_free(copy);
    return ((!picture->host || (copy->host = av_frame_clone(picture->host))) &&
            av_buffer_replace(&copy->device, picture->device) >= 0) ||
           lf_fail_memory(error);
}

void lf_picture_free(lf_picture *picture)
{
    av_frame_free(&picture->host);
    av_buffer_unref(&picture->device);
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

void lf_backend_forget(lf_backend *backend)
{
    if (backend->functions->forget && backend->plan.pattern_count > 0)
        backend->functions->forget(backend);
}

bool lf_backend_filter(lf_backend *backend, const AVFrame *frame, const lf_table *table,
                       unsigned destinations, lf_error *error)
{
    const double start = lf_now_ms();
    const bool ok = (!runs_on_host(backend) || lf_frame_fetch_all(frame, true, error)) &&
                    backend->functions->filter(backend, frame, table, destinations, error);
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
