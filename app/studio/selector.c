#include "studio/selector.h"

_Static_assert(LF_MAX_STEPS <= 64, "a bit of `left_out` for each step");

static void find_runnable(path_selector *self)
{
    const bool lacks_device = self->slots[DEVICE_SLOT].broken || self->failure.chain.count;
    lf_chain *chain = &self->runnable.chain;
    lf_workload_copy(&self->runnable, &self->setup.asked);
    chain->count = 0;
    bool runs = true;
    for (int i = 0; i < self->setup.asked.chain.count; i++) {
        const lf_step *step = &self->setup.asked.chain.steps[i];
        // A blend goes with the step before it.
        if (!(step->filter->traits & LF_BLENDS))
            runs = !(self->setup.settings.left_out >> i & 1) &&
                   !(lacks_device && (step->filter->traits & LF_FROM_USER));
        if (runs)
            chain->steps[chain->count++] = *step;
    }
    for (slot_index index = 0; index < SLOT_COUNT; index++)
        slot_take_values(&self->slots[index], &self->runnable);
}

bool selector_configure(path_selector *selector, const lf_settings *settings, lf_error *error)
{
    if (!lf_setup_configure(&selector->setup, settings, error))
        return false;
    find_runnable(selector);
    return true;
}

static bool needs_device(const path_selector *self)
{
    return lf_chain_has_trait(&self->runnable.chain, LF_FROM_USER);
}

static bool has_users_filter(const lf_path *path)
{
    return path->workload.detectors && lf_chain_has_trait(&path->workload.chain, LF_FROM_USER);
}

// A version that is only there to be compared makes no frames.
static bool takes_frames(const path_selector *self, slot_index index)
{
    const path_slot *slot = &self->slots[index];
    return slot_can_run(slot, &self->runnable) &&
           (index == DEVICE_SLOT || !has_users_filter(&slot->running));
}

slot_index selector_wanted(const path_selector *selector)
{
    return selector->slots[DEVICE_SLOT].broken ? HOST_SLOT
           : needs_device(selector)            ? DEVICE_SLOT
                                               : slot_of(selector->setup.settings.backend);
}

const lf_error *selector_comparison_failure(const path_selector *selector)
{
    const filter_failure *failure = &selector->comparison;
    return failure->chain.count && lf_chain_same_kernels(&failure->chain, &selector->runnable.chain)
               ? &failure->error
               : NULL;
}

static void stop_comparing(path_selector *self, const lf_chain *chain, const lf_error *error)
{
    self->comparison = (filter_failure){*chain, *error};
    if (selector_comparison_failure(self))
        lf_warn_of_failure(self->setup.options.rendering.notifier, "no comparison with",
                           self->setup.options.rendering.hardware->cpu_device.name, error);
}

static bool continue_on_host(path_selector *self, lf_error *error)
{
    find_runnable(self);
    self->active = HOST_SLOT;
    path_slot *host = &self->slots[HOST_SLOT];
    return slot_is_current(host, &self->runnable) || slot_build(host, &self->runnable, error);
}

// After a slot has failed with `error`: true if the active one can take frames. After a user's
// filter has hung or crashed, it has none of those until the next update.
static bool recover(path_selector *self, slot_index failed, lf_error *error)
{
    path_slot *slot = &self->slots[failed];
    if (failed == HOST_SLOT && !has_users_filter(&slot->running))
        return false;
    if (failed == HOST_SLOT) {
        stop_comparing(self, &slot->running.workload.chain, error);
        lf_path_free(&slot->running);
        return true;
    }
    if (error->kind == LF_ERROR_USER_FILTER) {
        self->failure = (filter_failure){slot->running.workload.chain, *error};
        lf_path_free(&slot->running);
    } else {
        lf_warn_of_failure(self->setup.options.rendering.notifier, "continuing on", "the CPU",
                           error);
        slot_break(slot, error);
    }
    return continue_on_host(self, error);
}

static bool replace_path(void *user, lf_error *error)
{
    path_selector *self = user;
    const bool ok = recover(
        self, self->setup.path == &self->slots[HOST_SLOT].running ? HOST_SLOT : DEVICE_SLOT, error);
    self->setup.path = &self->slots[self->active].running;
    return ok;
}

path_selector *selector_create(const lf_renderer_options *options, bool compares, lf_error *error)
{
    path_selector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const lf_hardware *hardware = options->hardware;
    self->setup.options = (lf_setup_options){*options, .warms_up = true, .is_real_time = true,
                                             .replace_path = replace_path, .user = self};
    self->compares = compares;
    for (slot_index index = 0; index < SLOT_COUNT; index++)
        self->slots[index].options = &self->setup.options.rendering;
    self->slots[HOST_SLOT].backend = host_backend(hardware);
    self->slots[DEVICE_SLOT].backend = LF_BACKEND_GPU;
    lf_error absence;
    (void)lf_fail(&absence, "%s", hardware->reason);
    if (!hardware->device)
        slot_break(&self->slots[DEVICE_SLOT], &absence);
    return self;
}

void selector_destroy(path_selector **selector)
{
    path_selector *self = *selector;
    if (!self)
        return;
    for (slot_index index = 0; index < SLOT_COUNT; index++)
        slot_free(&self->slots[index]);
    lf_workload_free(&self->runnable);
    lf_setup_free(&self->setup);
    av_frame_free(&self->last);
    av_frame_free(&self->next_to_last);
    free(self);
    *selector = NULL;
}

static bool clears_frames(const path_selector *self, const lf_workload *used)
{
    lf_clearance clearance;
    lf_judge_frame(&clearance, &self->setup.asked, used, NULL);
    return clearance.verdict == LF_CLEARED;
}

static slot_index choose_active(const path_selector *self)
{
    const slot_index wanted = selector_wanted(self);
    const path_slot *active = &self->slots[self->active];
    if (slot_is_current(&self->slots[wanted], &self->runnable))
        return wanted;
    if (!takes_frames(self, self->active))
        return HOST_SLOT;
    if (needs_device(self))
        return self->active;
    // A CPU driver such as PoCL runs no kernel while it compiles another.
    const bool device_stalls = self->slots[DEVICE_SLOT].building &&
                               !self->setup.options.rendering.hardware->device->info.is_gpu;
    return slot_is_current(&self->slots[HOST_SLOT], &self->runnable) &&
                   (device_stalls || !clears_frames(self, &active->running.workload))
               ? HOST_SLOT
               : self->active;
}

static bool is_useful(const path_selector *self, slot_index index)
{
    if (index == DEVICE_SLOT)
        return self->compares || selector_wanted(self) == DEVICE_SLOT;
    // The comparison comes second, so that it delays no reload.
    return !needs_device(self) ||
           (self->compares && self->setup.options.rendering.hardware->has_cpu_device &&
            selector_is_settled(self) && !selector_comparison_failure(self));
}

static bool update_slot(path_selector *self, slot_index index, build_news *news, lf_error *error)
{
    path_slot *slot = &self->slots[index];
    if (is_useful(self, index) && !slot_is_current(slot, &self->runnable))
        slot_start_build(slot, &self->runnable, self->last);
    // Collecting comes second, so that the caller can act on a refusal before the next build.
    const slot_news outcome = slot_collect(slot);
    news->changed |= outcome == SLOT_BROKEN || (outcome == SLOT_RENEWED && index == self->active);
    if (outcome == SLOT_RENEWED) {
        slot_take_values(slot, &self->runnable);
        news->built = index == DEVICE_SLOT ? &slot->running.workload.chain : NULL;
    } else if (outcome != SLOT_UNCHANGED && index == HOST_SLOT &&
               lf_chain_has_trait(&slot->next.workload.chain, LF_FROM_USER)) {
        stop_comparing(self, &slot->next.workload.chain, &slot->error);
    } else if (outcome == SLOT_REFUSED) {
        news->refused = &slot->next.workload.chain;
        news->refusal = &slot->error;
        news->compiled = slot->compiled;
    } else if (outcome == SLOT_BROKEN) {
        *error = slot->error;
        return recover(self, index, error);
    }
    return true;
}

bool selector_update(path_selector *selector, build_news *news, lf_error *error)
{
    *news = (build_news){0};
    if (selector->failure.chain.count) {
        selector->reported = selector->failure.chain;
        selector->failure.chain.count = 0;
        find_runnable(selector);
        *news = (build_news){
            .refused = &selector->reported, .refusal = &selector->failure.error, .compiled = true};
        return true;
    }
    if (!update_slot(selector, HOST_SLOT, news, error) ||
        !update_slot(selector, DEVICE_SLOT, news, error))
        return false;
    const slot_index active = choose_active(selector);
    news->changed |= active != selector->active;
    selector->active = active;
    return true;
}

static bool adapt(path_selector *self, const AVFrame *frame, lf_error *error)
{
    if (lf_detectors_take(self->setup.asked.detectors, frame))
        return true;
    if (!lf_setup_adapt(&self->setup, frame, error))
        return false;
    find_runnable(self);
    // The host builds in a moment, and so the frame waits for that.
    return needs_device(self) || continue_on_host(self, error);
}

bool selector_begin_frame(path_selector *selector, const lf_request *request, lf_error *error)
{
    if (!adapt(selector, request->pixels, error))
        return false;
    lf_path *path = selector->setup.path = &selector->slots[selector->active].running;
    FFSWAP(AVFrame *, selector->last, selector->next_to_last);
    av_frame_free(&selector->last);
    if (request->succession != LF_NEXT) {
        av_frame_free(&selector->next_to_last);
        // A paused frame is searched again in full, so that the overlay keeps measuring.
        lf_detectors_forget(path->workload.detectors, path->backend);
    }
    return (selector->last = av_frame_clone(request->pixels)) || lf_fail_memory(error);
}

bool selector_can_compare(const path_selector *selector)
{
    // The idle path would have to read a whole screen each time, while the frames wait.
    return lf_detectors_cost(selector->runnable.detectors, LF_BACKEND_CPU) !=
               LF_SEQUENTIAL_SEARCH &&
           slot_is_current(&selector->slots[HOST_SLOT], &selector->runnable) &&
           slot_is_current(&selector->slots[DEVICE_SLOT], &selector->runnable);
}

// For a fair comparison, the idle path is given the frame before too.
static bool catch_up(const path_selector *self, const lf_path *idle, bool may_reuse,
                     lf_error *error)
{
    if (!self->next_to_last || !may_reuse) {
        lf_detectors_forget(idle->workload.detectors, idle->backend);
        return true;
    }
    const lf_detect_request request = {.frame = {self->next_to_last, .index = -1},
                                       .backend = idle->backend,
                                       .search = &self->setup.settings.detection.search};
    lf_detections ignored = {0};
    const bool ok = lf_detectors_collect(idle->workload.detectors, &request, &ignored, error);
    lf_detections_free(&ignored);
    return ok;
}

bool selector_time_idle(path_selector *selector, lf_live *pipeline, lf_request request,
                        bool may_reuse, lf_stage_times *times, lf_error *error)
{
    lf_path *idle =
        &selector->slots[selector->active == HOST_SLOT ? DEVICE_SLOT : HOST_SLOT].running;
    selector->setup.path = idle;
    if (!catch_up(selector, idle, may_reuse, error))
        return replace_path(selector, error);
    // Backends give the same hits, so the tracks end up as they were.
    request.succession = LF_AGAIN;
    const lf_result *result = NULL;
    if (!lf_live_send(pipeline, &request, error) || !lf_live_receive(pipeline, &result, error))
        return false;
    if (selector->setup.path == idle)
        *times = result->times;
    return true;
}

bool selector_is_ready(const path_selector *selector)
{
    const path_slot *active = &selector->slots[selector->active];
    // The host builds in a moment, but a device may take seconds.
    return takes_frames(selector, selector->active) &&
           (clears_frames(selector, &active->running.workload) || needs_device(selector) ||
            !clears_frames(selector, &selector->runnable));
}

bool selector_is_settled(const path_selector *selector)
{
    return !selector->failure.chain.count && selector->active == selector_wanted(selector) &&
           slot_is_current(&selector->slots[selector->active], &selector->runnable);
}
