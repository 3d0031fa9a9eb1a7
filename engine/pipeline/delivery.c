#include "pipeline/delivery.h"

// Earlier frames may show through a filter that reads history. So they are judged as if they were
// about to leave under the present settings.
static bool may_continue_past(const lf_delivery *self, const lf_job *job)
{
    const lf_workload *now = &self->setup->path->workload, *last = &self->workload;
    if (!last->detectors || job->succession == LF_JUMP ||
        self->given_edition != self->setup->given_edition ||
        !lf_chain_same_kernels(&last->chain, &now->chain) ||
        !lf_format_equal(lf_workload_format(last), lf_workload_format(now)))
        return false;
    lf_clearance clearance;
    lf_judge_frame(&clearance, now, last, job->entry.shortfall ? NULL : &self->shortfall);
    return clearance.verdict == LF_CLEARED;
}

static void advance_past(lf_delivery *self, lf_job *job)
{
    if (!may_continue_past(self, job))
        lf_past_free(&self->past);
    else if (job->succession == LF_NEXT)
        lf_past_advance(&self->past);
    // If the path fails, the job comes here a second time.
    job->succession = LF_AGAIN;
    lf_workload_copy(&self->workload, &self->setup->path->workload);
    self->given_edition = self->setup->given_edition;
    self->shortfall = job->entry.shortfall ? *job->entry.shortfall : (lf_shortfall){0};
}

// A matte is as large as a small picture, so it is made here and does not go into the timeline. A
// path that takes a frame over from a failed one makes its own.
static bool make_matte(const lf_delivery *self, lf_job *job, lf_error *error)
{
    // After a cut, the people may be anywhere.
    const bool is_cut = job->succession == LF_NEXT && job->entry.transition == LF_CUT;
    const lf_detect_request request = {job->frame, is_cut ? LF_JUMP : job->succession, &job->upload,
                                       .backend = self->setup->path->backend};
    lf_detections found = {0};
    const bool ok =
        lf_detectors_collect(self->setup->path->workload.matte, &request, &found, error);
    FFSWAP(lf_matte, job->matte, found.matte);
    lf_add_times(&job->entry.times, &found.times);
    lf_detections_free(&found);
    return ok;
}

static bool submit(lf_delivery *self, lf_job *job, lf_error *error)
{
    const lf_path *path = self->setup->path;
    const lf_chain *chain = &path->workload.chain;
    lf_regions filtered = {0};
    const bool uses_matte = lf_chain_uses_matte(chain);
    if ((uses_matte && !make_matte(self, job, error)) ||
        !lf_list_reserve(&filtered, job->entry.regions.count, error))
        return false;
    for (int i = 0; i < job->entry.regions.count; i++) {
        lf_region region = job->entry.regions.items[i];
        if (!region.is_extrapolated)
            region.mask = self->timeline->labels.items[region.label].mask;
        if (!region.is_spared)
            filtered.items[filtered.count++] = region;
    }
    advance_past(self, job);
    const lf_render_request request = {
        job->frame, &job->upload, &filtered, uses_matte ? &job->matte : NULL,
        chain,      &self->past,  job->wants};
    const bool ok = lf_renderer_submit(path->renderer, &request, error);
    free(filtered.items);
    return ok;
}

static bool render(lf_delivery *self, bool waits, bool *is_done, lf_error *error)
{
    lf_renderer *renderer = self->setup->path->renderer;
    const int capacity = lf_renderer_capacity(renderer);
    while (lf_renderer_load(renderer) < FFMIN(capacity, self->jobs.count))
        if (!submit(self, self->jobs.items[lf_renderer_load(renderer)], error))
            return false;
    *is_done = waits || self->jobs.count >= capacity;
    lf_picture_free(&self->picture);
    return !*is_done ||
           lf_renderer_collect(renderer, &self->picture, &self->jobs.items[0]->entry.times, error);
}

static void describe_result(lf_delivery *self)
{
    const lf_job *job = self->done;
    const lf_path *path = self->setup->path;
    const lf_shortfall *shortfall = job->entry.shortfall;
    lf_judge_frame(&self->clearance, &self->setup->asked, &path->workload, shortfall);
    const bool cleared = self->clearance.verdict == LF_CLEARED;
    if (cleared && shortfall && !self->has_warned) {
        lf_warn(self->setup->options.rendering.notifier, "%s; %s", shortfall->cause,
                shortfall->remark);
        self->has_warned = true;
    }
    self->result = (lf_result){.entry = &job->entry,
                               .timeline = self->timeline,
                               .source = job->frame.pixels,
                               .workload = &path->workload,
                               .clearance = &self->clearance,
                               .output = cleared && job->wants.output ? self->picture.host : NULL,
                               .is_copied = job->is_copied,
                               .preview = job->wants.preview ? self->picture : (lf_picture){0},
                               .times = job->entry.times,
                               .backend = path->backend,
                               .device = lf_renderer_description(path->renderer)};
}

static void release_result(lf_delivery *self)
{
    lf_job_destroy(self->done);
    self->done = NULL;
    lf_picture_free(&self->picture);
}

bool lf_delivery_next(lf_delivery *delivery, bool waits, const lf_result **result, lf_error *error)
{
    release_result(delivery);
    *result = NULL;
    if (delivery->jobs.count == 0)
        return true;
    if (!lf_setup_build(delivery->setup, error))
        return false;
    bool is_done = true;
    while (delivery->jobs.items[0]->frame.pixels && !render(delivery, waits, &is_done, error))
        if (!lf_setup_recover(delivery->setup, error))
            return false;
    if (is_done) {
        delivery->done = lf_list_shift(&delivery->jobs);
        describe_result(delivery);
        *result = &delivery->result;
    }
    return true;
}

bool lf_delivery_pass_on(lf_delivery *delivery, bool waits, lf_result_handler *handle, void *user,
                         lf_error *error)
{
    for (const lf_result *result; lf_delivery_next(delivery, waits, &result, error);) {
        if (!result)
            return true;
        if (!handle(user, result, error))
            break;
    }
    return false;
}

void lf_delivery_free(lf_delivery *delivery)
{
    // The renderer goes first, since a device may still be reading a job's frame.
    if (delivery->jobs.count > 0)
        lf_path_free(&delivery->setup->own);
    release_result(delivery);
    lf_jobs_free(&delivery->jobs);
    lf_past_free(&delivery->past);
    lf_workload_free(&delivery->workload);
}
