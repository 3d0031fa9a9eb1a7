#include "process/selector.h"

#include "core/printable.h"
#include "process/clearance.h"

#include <libavutil/avstring.h>

_Static_assert(LF_MAX_STEPS <= 64, "a bit of `left_out` for each step");

void lf_selector_init(lf_selector *selector, const lf_selector_options *options)
{
    lf_hardware *hardware = options->hardware;
    *selector = (lf_selector){.options = *options};
    for (lf_slot_index index = 0; index < LF_SLOT_COUNT; index++) {
        lf_slot_init(&selector->slots[index],
                     &(lf_slot_options){.hardware = hardware,
                                        .kind = index == LF_HOST ? LF_BACKEND_CPU : LF_BACKEND_GPU,
                                        .profile = options->profile,
                                        .overlaps = options->overlaps,
                                        .makes_device_frames = options->makes_device_frames});
    }
    lf_error absence;
    (void)lf_fail(&absence, "%s", hardware->reason);
    if (!hardware->device)
        lf_slot_break(&selector->slots[LF_DEVICE], &absence);
}

void lf_selector_free(lf_selector *selector)
{
    for (lf_slot_index index = 0; index < LF_SLOT_COUNT; index++)
        lf_slot_free(&selector->slots[index]);
    lf_workload_free(&selector->asked);
    lf_workload_free(&selector->runnable);
}

static void find_runnable(lf_selector *self)
{
    const bool lacks_device =
        self->options.interactive && (self->slots[LF_DEVICE].broken || self->failure.chain.count);
    lf_chain *chain = &self->runnable.chain;
    lf_workload_copy(&self->runnable, &self->asked);
    chain->count = 0;
    bool runs = true;
    for (int i = 0; i < self->asked.chain.count; i++) {
        const lf_step *step = &self->asked.chain.steps[i];
        // A blend goes with the step before it.
        if (!(step->filter->traits & LF_BLENDS))
            runs = !(self->left_out >> i & 1) &&
                   !(lacks_device && (step->filter->traits & LF_FROM_USER));
        if (runs)
            chain->steps[chain->count++] = *step;
    }
    for (lf_slot_index index = 0; index < LF_SLOT_COUNT; index++)
        lf_slot_take_values(&self->slots[index], &self->runnable);
}

void lf_selector_ask(lf_selector *selector, const lf_workload *workload, uint64_t left_out,
                     lf_backend_kind chosen)
{
    if (!selector->asked.detectors && chosen == LF_BACKEND_REFERENCE)
        selector->slots[LF_HOST].options.kind = chosen;
    lf_workload_copy(&selector->asked, workload);
    selector->left_out = left_out;
    selector->chosen = lf_slot_of(chosen);
    find_runnable(selector);
}

static bool needs_device(const lf_selector *self)
{
    return self->options.interactive && lf_chain_has_trait(&self->runnable.chain, LF_FROM_USER);
}

static bool has_users_filter(const lf_build *build)
{
    return build->workload.detectors && lf_chain_has_trait(&build->workload.chain, LF_FROM_USER);
}

// A version that is only there to be compared makes no frames.
static bool takes_frames(const lf_selector *self, lf_slot_index index)
{
    const lf_backend_slot *slot = &self->slots[index];
    return lf_slot_can_run(slot, &self->runnable) &&
           (index == LF_DEVICE || !has_users_filter(&slot->running));
}

lf_slot_index lf_selector_wanted(const lf_selector *selector)
{
    return selector->slots[LF_DEVICE].broken ? LF_HOST
           : needs_device(selector)          ? LF_DEVICE
                                             : selector->chosen;
}

void lf_selector_set_sample(lf_selector *selector, const AVFrame *frame)
{
    selector->sample = frame;
}

const lf_error *lf_selector_comparison_failure(const lf_selector *selector)
{
    const lf_filter_failure *failure = &selector->comparison;
    return failure->chain.count && lf_chain_same_kernels(&failure->chain, &selector->runnable.chain)
               ? &failure->error
               : NULL;
}

// A warning has one line, so each further line of a compiler's log is a warning of its own.
static void warn_of_failure(const lf_selector *self, const char *consequence, const char *name,
                            const lf_error *error)
{
    lf_error cause = *error;
    const char *breaks = lf_lines_of(error) == LF_MANY_LINES ? "\n" : "";
    char *rest = cause.message;
    lf_warn(self->options.notifier, "%s %s. %s", consequence, name, strsep(&rest, breaks));
    while (rest && *rest)
        lf_warn(self->options.notifier, "%s", strsep(&rest, breaks));
}

static void stop_comparing(lf_selector *self, const lf_chain *chain, const lf_error *error)
{
    self->comparison = (lf_filter_failure){*chain, *error};
    if (lf_selector_comparison_failure(self))
        warn_of_failure(self, "no comparison with", self->options.hardware->cpu_device.name, error);
}

static bool continue_on_host(lf_selector *self, lf_error *error)
{
    find_runnable(self);
    self->active = LF_HOST;
    lf_backend_slot *host = &self->slots[LF_HOST];
    return lf_slot_is_current(host, &self->runnable) || lf_slot_build(host, &self->runnable, error);
}

bool lf_selector_recover(lf_selector *selector, lf_slot_index failed, lf_error *error)
{
    const bool interactive = selector->options.interactive;
    lf_backend_slot *slot = &selector->slots[failed];
    if (interactive && failed == LF_HOST && has_users_filter(&slot->running)) {
        stop_comparing(selector, &slot->running.workload.chain, error);
        lf_slot_discard(slot);
        return true;
    }
    if (interactive && failed == LF_DEVICE && error->kind == LF_ERROR_USER_FILTER) {
        selector->failure = (lf_filter_failure){slot->running.workload.chain, *error};
        lf_slot_discard(slot);
        return continue_on_host(selector, error);
    }
    if (failed != LF_DEVICE || (!interactive && error->kind != LF_ERROR_DEVICE))
        return false;
    const lf_filter *own = lf_chain_find_trait(&selector->asked.chain, LF_FROM_USER);
    if (own && !interactive) {
        av_strlcatf(error->message, sizeof error->message, "; the CPU path cannot take over %s",
                    own->name);
        return false;
    }
    warn_of_failure(selector, "continuing on", "the CPU", error);
    lf_slot_break(slot, error);
    return continue_on_host(selector, error);
}

static bool clears_frames(const lf_selector *self, const lf_workload *used)
{
    lf_clearance clearance;
    lf_judge_frame(&clearance, &self->asked, used, NULL);
    return clearance.verdict == LF_CLEARED;
}

static lf_slot_index choose_active(const lf_selector *self)
{
    const lf_slot_index wanted = lf_selector_wanted(self);
    const lf_backend_slot *active = &self->slots[self->active];
    if (lf_slot_is_current(&self->slots[wanted], &self->runnable))
        return wanted;
    if (!takes_frames(self, self->active))
        return LF_HOST;
    if (needs_device(self))
        return self->active;
    // A CPU driver such as PoCL runs no kernel while it compiles another.
    const bool device_stalls =
        self->slots[LF_DEVICE].building && !self->options.hardware->device->info.is_gpu;
    return lf_slot_is_current(&self->slots[LF_HOST], &self->runnable) &&
                   (device_stalls || !clears_frames(self, &active->running.workload))
               ? LF_HOST
               : self->active;
}

static bool is_useful(const lf_selector *self, lf_slot_index index)
{
    if (index == LF_DEVICE)
        return self->options.compares || lf_selector_wanted(self) == LF_DEVICE;
    // The comparison comes second, so that it delays no reload.
    return !needs_device(self) ||
           (self->options.compares && self->options.hardware->has_cpu_device &&
            lf_selector_is_settled(self) && !lf_selector_comparison_failure(self));
}

static bool update_slot(lf_selector *self, lf_slot_index index, lf_build_news *news,
                        lf_error *error)
{
    lf_backend_slot *slot = &self->slots[index];
    if (is_useful(self, index) && !lf_slot_is_current(slot, &self->runnable))
        lf_slot_start_build(slot, &self->runnable, self->sample);
    // Collecting comes second, so that the caller can act on a refusal before the next build.
    const lf_slot_news outcome = lf_slot_collect(slot);
    news->changed |=
        outcome == LF_SLOT_BROKEN || (outcome == LF_SLOT_RENEWED && index == self->active);
    if (outcome == LF_SLOT_RENEWED) {
        lf_slot_take_values(slot, &self->runnable);
        news->built = index == LF_DEVICE ? &slot->running.workload.chain : NULL;
    } else if (outcome != LF_SLOT_UNCHANGED && index == LF_HOST &&
               lf_chain_has_trait(&slot->next.workload.chain, LF_FROM_USER)) {
        stop_comparing(self, &slot->next.workload.chain, &slot->error);
    } else if (outcome == LF_SLOT_REFUSED) {
        news->refused = &slot->next.workload.chain;
        news->refusal = &slot->error;
        news->compiled = slot->compiled;
    } else if (outcome == LF_SLOT_BROKEN) {
        *error = slot->error;
        return lf_selector_recover(self, index, error);
    }
    return true;
}

bool lf_selector_update(lf_selector *selector, lf_build_news *news, lf_error *error)
{
    *news = (lf_build_news){0};
    if (!selector->options.interactive) {
        selector->active = lf_selector_wanted(selector);
        lf_backend_slot *slot = &selector->slots[selector->active];
        return lf_slot_is_current(slot, &selector->runnable) ||
               lf_slot_build(slot, &selector->runnable, error) ||
               lf_selector_recover(selector, selector->active, error);
    }
    if (selector->failure.chain.count) {
        selector->reported = selector->failure.chain;
        selector->failure.chain.count = 0;
        find_runnable(selector);
        *news = (lf_build_news){
            .refused = &selector->reported, .refusal = &selector->failure.error, .compiled = true};
        return true;
    }
    if (!update_slot(selector, LF_HOST, news, error) ||
        !update_slot(selector, LF_DEVICE, news, error))
        return false;
    const lf_slot_index active = choose_active(selector);
    news->changed |= active != selector->active;
    selector->active = active;
    return true;
}

bool lf_selector_replace_detectors(lf_selector *selector, lf_detectors *detectors, lf_error *error)
{
    lf_workload workload = selector->asked;
    workload.detectors = detectors;
    lf_workload_copy(&selector->asked, &workload);
    find_runnable(selector);
    if (!selector->options.interactive)
        return lf_selector_update(selector, &(lf_build_news){0}, error);
    if (needs_device(selector))
        return true;
    selector->active = LF_HOST;
    return lf_slot_build(&selector->slots[LF_HOST], &selector->runnable, error);
}

bool lf_selector_is_ready(const lf_selector *selector)
{
    const lf_backend_slot *active = &selector->slots[selector->active];
    // The host builds in a moment, but a device may take seconds.
    return takes_frames(selector, selector->active) &&
           (clears_frames(selector, &active->running.workload) || needs_device(selector) ||
            !clears_frames(selector, &selector->runnable));
}

bool lf_selector_is_settled(const lf_selector *selector)
{
    return !selector->failure.chain.count && selector->active == lf_selector_wanted(selector) &&
           lf_slot_is_current(&selector->slots[selector->active], &selector->runnable);
}
