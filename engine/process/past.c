#include "process/past.h"

#include "device/device_frame.h"

// The old frames are judged as if they were about to leave, since they may show in the new one.
static bool may_continue(const lf_past *self, const lf_job *job, const lf_workload *workload)
{
    if (!self->workload.detectors || job->request.succession == LF_JUMP ||
        !lf_chain_same_kernels(&self->workload.chain, &workload->chain) ||
        !lf_format_equal(lf_detectors_format(self->workload.detectors),
                         lf_detectors_format(workload->detectors)))
        return false;
    lf_clearance clearance;
    lf_judge_frame(&clearance, workload, &self->workload,
                   job->shortfall.cause[0] ? NULL : &self->shortfall);
    return clearance.verdict == LF_CLEARED;
}

static bool fetch(lf_chain_history *history, const lf_backend *backend, lf_device *device,
                  lf_error *error)
{
    bool ok = true;
    for (int step = 0; step < backend->plan.chain.count; step++)
        for (int side = 0; ok && side < LF_HISTORY_SIDES; side++)
            ok = lf_picture_make_reachable(&history->pictures[step][side],
                                           backend->keeps_history_on_device, device,
                                           &backend->plan.format, error);
    return ok;
}

bool lf_past_prepare(lf_past *past, lf_job *job, const lf_workload *workload,
                     const lf_selector_options *options, lf_error *error)
{
    if (!may_continue(past, job, workload)) {
        lf_chain_history_free(&past->before);
        lf_coarse_colors_free(&past->colors);
    } else if (job->request.succession == LF_NEXT) {
        FFSWAP(lf_chain_history, past->before, past->after);
    }
    job->request.succession = LF_AGAIN;
    lf_workload_copy(&past->workload, workload);
    past->shortfall = job->shortfall;
    if (!fetch(&past->before, job->backend, options->hardware->device, error)) {
        if (job->backend->keeps_history_on_device)
            return false;
        lf_warn(options->notifier,
                "the filters' history starts afresh, since the device has lost it. %s",
                error->message);
        lf_chain_history_free(&past->before);
    }
    lf_chain_history_free(&past->after);
    past->after.frames = past->before.frames + 1;
    return true;
}

void lf_past_free(lf_past *past)
{
    lf_chain_history_free(&past->before);
    lf_chain_history_free(&past->after);
    lf_workload_free(&past->workload);
    lf_coarse_colors_free(&past->colors);
}
