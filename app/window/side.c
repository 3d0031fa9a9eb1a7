#include "window/side.h"

static void free_prepared(prepared *self)
{
    lf_lane_free(&self->lane);
    lf_finder_destroy(&self->finder);
    lf_templates_free(&self->recipe.templates);
}

static bool warm_up(prepared *self, const AVFrame *frame, lf_error *error)
{
    // Without a box, a chain that only outlines would be skipped.
    lf_box box = {.rect = {0, 0, 1, 1}};
    lf_backend *backend = self->lane.backend;
    const int count = backend->plan.pattern_count;
    // The backend alone: the finder would use the threads that the running version is using.
    lf_peaks *peaks = lf_alloc((size_t)count, sizeof *peaks, error);
    double *limits = lf_alloc((size_t)count, sizeof *limits, error);
    for (int i = 0; limits && i < count; i++)
        limits[i] = 1;
    lf_frame_times times;
    lf_lane_begin(&self->lane, frame);
    const bool ok = peaks && limits &&
                    (count == 0 || backend->functions->search(backend, limits, peaks, error)) &&
                    lf_lane_apply(&self->lane, &self->recipe.plan.chain, &(lf_boxes){&box, 1, 1},
                                  NULL, error) &&
                    lf_lane_finish(&self->lane, NULL, &times, error);
    for (int i = 0; peaks && i < count; i++)
        free(peaks[i].items);
    free(peaks);
    free(limits);
    return ok;
}

static void *build(void *argument)
{
    side *self = argument;
    prepared *next = &self->next;
    lf_plan plan = next->recipe.plan;
    next->finder = lf_finder_create(&next->recipe.templates, &next->recipe.search, &plan.format,
                                    self->hardware, (lf_notifier){0}, &self->error);
    if (next->finder) {
        lf_finder_plan(next->finder, &plan);
        next->lane.backend =
            lf_hardware_backend(self->hardware, self->kind, &plan, true, &self->error);
    }
    self->built_well = next->lane.backend && (self->kind != LF_BACKEND_GPU || plan.to_texture ||
                                              warm_up(next, self->sample, &self->error));
    self->build_ended = true;
    return NULL;
}

static void start_build(side *self, const recipe *wanted, const AVFrame *frame)
{
    self->next = (prepared){.recipe = *wanted};
    self->next.recipe.plan.to_texture &= self->kind == LF_BACKEND_GPU;
    self->build_ended = false;
    self->sample = av_frame_clone(frame);
    self->building =
        lf_templates_copy(&self->next.recipe.templates, &wanted->templates, &self->error) &&
        (self->sample || lf_fail_memory(&self->error)) &&
        (pthread_create(&self->builder, NULL, build, self) == 0 ||
         lf_fail(&self->error, "cannot start a thread"));
    self->broken = !self->building;
}

static void end_build(side *self)
{
    if (self->building)
        pthread_join(self->builder, NULL);
    self->building = false;
    av_frame_free(&self->sample);
}

static side_news collect_build(side *self)
{
    end_build(self);
    const bool refused = !self->built_well && self->error.kind == LF_ERROR_USER_FILTER;
    if (!refused) {
        FFSWAP(prepared, self->running, self->next);
        self->broken = !self->built_well;
        self->meter.renewed_ms = 0;
    }
    free_prepared(&self->next);
    return refused ? SIDE_REFUSED : self->broken ? SIDE_UNCHANGED : SIDE_RENEWED;
}

side_news side_update(side *self, const recipe *wanted, const AVFrame *frame)
{
    const side_news news =
        self->building && self->build_ended ? collect_build(self) : SIDE_UNCHANGED;
    const bool able =
        self->kind == LF_BACKEND_GPU || !lf_chain_has_trait(&wanted->plan.chain, LF_FROM_USER);
    // News may change what is wanted, so a build waits for the next call.
    if (news == SIDE_UNCHANGED && able && !self->building && !self->broken && frame &&
        !side_is_current(self, wanted))
        start_build(self, wanted, frame);
    if (side_can_run(self, wanted) &&
        lf_chain_same_kernels(&self->running.recipe.plan.chain, &wanted->plan.chain))
        self->running.recipe.plan.chain = wanted->plan.chain;
    return news;
}

bool side_can_run(const side *self, const recipe *wanted)
{
    return !self->broken && self->running.lane.backend &&
           self->running.recipe.input_version == wanted->input_version;
}

bool side_is_current(const side *self, const recipe *wanted)
{
    return side_can_run(self, wanted) && self->running.recipe.version == wanted->version &&
           lf_chain_same_kernels(&self->running.recipe.plan.chain, &wanted->plan.chain);
}

void side_break(side *self, const lf_error *error)
{
    side_free(self);
    self->broken = true;
    self->error = *error;
}

void side_free(side *self)
{
    end_build(self);
    free_prepared(&self->next);
    free_prepared(&self->running);
}
