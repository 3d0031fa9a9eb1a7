#include "render/backend.h"

#include "core/clock.h"
#include "frame/device_pixels.h"
#include "render/opencl/backend.h"

void lf_chain_history_free(lf_chain_history *history)
{
    for (int step = 0; step < LF_MAX_STEPS; step++)
        for (int side = 0; side < LF_HISTORY_SIDES; side++)
            lf_picture_free(&history->pictures[step][side]);
    history->frames = 0;
}

lf_filter_backend *lf_filter_backend_create(lf_hardware *hardware, lf_backend_kind kind,
                                            const lf_filter_plan *plan, bool profile,
                                            const atomic_bool *cancel, lf_error *error)
{
    if (lf_filter_backend_is_isolated(hardware, &plan->chain))
        return lf_isolated_backend_create(hardware, kind, plan, profile, cancel, error);
    if (kind == LF_BACKEND_REFERENCE)
        return lf_reference_backend_create(plan, error);
    if (kind == LF_BACKEND_CPU)
        return lf_cpu_backend_create(hardware, plan, error);
    const lf_filter_tuning tuning = lf_filter_tuning_for(hardware->device, &plan->chain);
    return lf_gpu_backend_create(hardware->device, plan, &tuning, profile, error);
}

void lf_filter_backend_destroy(lf_filter_backend **backend)
{
    if (!*backend)
        return;
    (*backend)->functions->destroy(*backend);
    lf_picture_free(&(*backend)->output);
    free(*backend);
    *backend = NULL;
}

bool lf_filter_backend_start(lf_filter_backend *backend, const lf_filter_request *request,
                             lf_error *error)
{
    const double start = lf_now_ms();
    const bool runs_on_host = !backend->functions->finish;
    const bool ok = (!runs_on_host || lf_frame_fetch_all(request->frame, true, error)) &&
                    backend->functions->start(backend, request, error);
    backend->start_ms = lf_now_ms() - start;
    if (runs_on_host)
        backend->times.ms[LF_STAGE_FILTER] += backend->start_ms;
    return ok;
}

bool lf_filter_backend_finish(lf_filter_backend *backend, lf_picture *output, lf_stage_times *times,
                              lf_error *error)
{
    const double start = lf_now_ms();
    const bool ok = !backend->functions->finish || backend->functions->finish(backend, error);
    // A device that worked while its caller did something else has taken longer than the two calls.
    const double calls_ms = backend->start_ms + lf_now_ms() - start;
    backend->times.ms[LF_STAGE_HOST] += fmax(calls_ms - lf_total_ms(&backend->times), 0);
    lf_add_times(times, &backend->times);
    if (ok && output)
        FFSWAP(lf_picture, *output, backend->output);
    lf_picture_free(&backend->output);
    backend->times = (lf_stage_times){0};
    backend->start_ms = 0;
    return ok;
}
