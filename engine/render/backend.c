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

static const lf_picture *last_or_base(const lf_chain_history *before, const lf_pass *pass,
                                      lf_history_side side, const lf_picture *base)
{
    const lf_picture *last =
        before && pass->first < pass->end ? &before->pictures[pass->first][side] : NULL;
    return last && lf_picture_exists(last) ? last : base;
}

static bool remember(lf_chain_history *after, const lf_pass *pass, const lf_pass_frames *frames,
                     lf_error *error)
{
    lf_picture *kept = after->pictures[pass->first];
    return (!pass->remembers_base || lf_picture_copy(&kept[LF_LAST_INPUT], frames->base, error)) &&
           (!pass->remembers_target ||
            lf_picture_copy(&kept[LF_LAST_OUTPUT], frames->target, error));
}

bool lf_passes_run(const lf_passes *passes, lf_pass_runner runner, const lf_filter_request *request,
                   lf_picture *result, lf_error *error)
{
    lf_picture frames[LF_PASS_FRAMES] = {[LF_INPUT_FRAME].host = (AVFrame *)request->frame};
    bool ok = true;
    for (const lf_pass *pass = passes->items; ok && pass < passes->items + passes->count; pass++) {
        const lf_picture *base = &frames[pass->base];
        lf_picture *target = &frames[pass->target];
        if (pass->is_fresh) {
            lf_picture_free(target);
            ok = runner.create(runner.self, pass, base, target, error);
        }
        const lf_pass_frames own = {
            &frames[pass->source],
            base,
            target,
            {pass->blends ? &frames[pass->unfiltered]
                          : last_or_base(request->before, pass, LF_LAST_INPUT, base),
             pass->blends ? &frames[LF_INPUT_FRAME]
                          : last_or_base(request->before, pass, LF_LAST_OUTPUT, base)}};
        if (ok)
            runner.run(runner.self, pass, &own);
        ok = ok && (!request->after || remember(request->after, pass, &own, error));
    }
    if (ok)
        FFSWAP(lf_picture, *result, frames[passes->items[passes->count - 1].target]);
    for (int i = LF_INPUT_FRAME + 1; i < LF_PASS_FRAMES; i++)
        lf_picture_free(&frames[i]);
    return ok;
}
