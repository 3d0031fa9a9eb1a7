#include "render/pass_runner.h"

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
