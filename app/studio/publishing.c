// Keeps the studio's view up to date, and hands copies of it to the window.
#include "studio/state.h"

#include <libavutil/avstring.h>

bool studio_show(studio *self, const lf_result *result, lf_error *error)
{
    picture_view *picture = &self->view.picture;
    backend_view *backend = &self->view.backends[slot_of(result->backend)];
    picture->serial++;
    picture->region_count = FFMIN(result->entry->regions.count, MOST_SHOWN_REGIONS);
    for (int i = 0; i < picture->region_count; i++)
        picture->regions[i] = result->entry->regions.items[i];
    picture->chain = result->workload->chain;
    picture->unfused = result->workload->unfused;
    picture->backend = slot_of(result->backend);
    picture->captured_ms = NAN;
    av_strlcpy(backend->device, result->device, sizeof backend->device);
    meter_record(&backend->meter, &result->times);
    self->view.input.time = result->entry->frame.time;
    self->view.notices.clearance = *result->clearance;
    self->unpublished = true;
    av_frame_free(&picture->source);
    return ((picture->source = av_frame_clone(result->source)) || lf_fail_memory(error)) &&
           lf_picture_copy(&picture->filtered, &result->preview, error);
}

bool studio_watch(studio *self, const lf_result *result, long dropped, lf_error *error)
{
    lf_lock(&self->lock);
    const bool ok = studio_show(self, result, error);
    meter_sample(&self->view.backends[self->view.picture.backend].meter, &result->times);
    self->view.input.frames++;
    rate_meter_add(&self->view.input.fps, 1);
    self->view.input.dropped = dropped;
    studio_publish(self);
    lf_unlock(&self->lock);
    return ok;
}

static void describe_build(const path_slot *slot, bool is_tuning, backend_view *view)
{
    view->status = is_tuning ? "tuning" : "compiling";
    view->building = slot->building ? slot->part : NULL;
    view->building_since_ms = slot->building_since_ms;
}

// For the host's card, while the chain has a user's filter. Returns the text for its device.
static const char *describe_cpu_device(const studio *self, backend_view *view)
{
    const lf_hardware *hardware = self->options.hardware;
    const path_selector *selector = self->selector;
    const lf_error *failure = selector_comparison_failure(selector);
    if (!hardware->has_cpu_device || !selector->compares) {
        view->status = "cannot run it";
        return "your filter needs OpenCL";
    }
    view->title = "OpenCL CPU";
    if (failure)
        view->status = "failed";
    else if (!slot_is_current(&selector->slots[HOST_SLOT], &selector->runnable))
        describe_build(&selector->slots[HOST_SLOT], false, view);
    return failure ? failure->message : hardware->cpu_device.name;
}

static void describe_backend(studio *self, slot_index index)
{
    backend_view *view = &self->view.backends[index];
    const lf_hardware *hardware = self->options.hardware;
    const bool is_gpu = hardware->device && hardware->device->info.is_gpu;
    const bool is_active = index == self->view.picture.backend;
    view->name = lf_backend_name(index == DEVICE_SLOT ? LF_BACKEND_GPU : host_backend(hardware));
    view->title = index == HOST_SLOT ? "CPU" : is_gpu ? "GPU" : "OpenCL";
    view->status = is_active                     ? NULL
                   : self->comparison.has_failed ? "failed"
                   : self->comparison.is_on      ? NULL
                                                 : "idle";
    view->building = NULL;
    if (!self->selector)
        return;
    const path_selector *selector = self->selector;
    const path_slot *slot = &selector->slots[index];
    const char *device =
        slot->running.renderer ? lf_renderer_description(slot->running.renderer) : "";
    if (slot->broken) {
        device = slot->error.message;
        view->status = "unavailable";
    } else if (index == DEVICE_SLOT && hardware->device) {
        device = hardware->device->info.name;
        if (slot->building)
            describe_build(slot, hardware->device->is_tuning, view);
    } else if (lf_chain_has_trait(&selector->runnable.chain, LF_FROM_USER)) {
        device = describe_cpu_device(self, view);
    }
    av_strlcpy(view->device, device, sizeof view->device);
}

// Of the first file that has one.
static void describe_complaint(studio *self)
{
    const editable_chain *chain = &self->setup.chain;
    const path_slot *device = &self->selector->slots[DEVICE_SLOT];
    notices_view *notices = &self->view.notices;
    notices->complaint[0] = '\0';
    for (const chain_entry *entry = chain->entries; entry < chain->entries + chain->count;
         entry++) {
        const watched_file *file = editable_chain_file(chain, entry->step.filter);
        if (!file || !entry->on || (!file->complaint && !device->broken))
            continue;
        snprintf(
            notices->consequence, sizeof notices->consequence, "%.120s%s", file->filter->name,
            device->broken ? " is left out: the CPU path cannot run it, and OpenCL is unavailable"
            : file->refused && file->failed ? " is left out until you save it or change a value"
            : file->refused                 ? " is left out until it compiles"
                                            : ": the last good version keeps running");
        av_strlcpy(notices->complaint, device->broken ? device->error.message : file->complaint,
                   sizeof notices->complaint);
        return;
    }
}

static void describe_review(studio *self)
{
    review_view *shown = &self->view.review;
    const review_plan *plan = &self->review.plan;
    shown->is_complete = plan_is_complete(plan);
    shown->share = plan->count == 0;
    for (int i = 0; i < plan->count; i++)
        shown->share +=
            (plan->searches[i]->found.is_complete ? 1 : fmax(plan->searches[i]->share, 0)) /
            plan->count;
    av_strlcpy(shown->failure, plan_failure(plan) ? plan_failure(plan) : "", sizeof shown->failure);
    shown->is_unsaved = has_unsaved_work(self);
    shown->can_undo = self->history.earlier.count > 0;
    shown->can_redo = self->history.later.count > 0;
    shown->selected_as = can_overrule_selection(self) ? self->selected.manner : MANNERS;
    self->view.hidden_kinds =
        studio_hides_hits(self) ? self->setup.settings.detection.search.kinds.wanted : 0;
}

void studio_publish(studio *self)
{
    studio_view *view = &self->view;
    const live_output *recording = &self->outputs.recording;
    self->unpublished = false;
    for (slot_index index = 0; index < SLOT_COUNT; index++)
        describe_backend(self, index);
    if (self->selector) {
        describe_complaint(self);
        describe_review(self);
    }
    view->demo = studio_demo_job(self);
    view->detects = lf_settings_give_regions(&self->setup.settings);
    view->notices.has_live_output = outputs_are_live(&self->outputs);
    view->notices.is_recording = recording->sink != NULL;
    view->notices.recorded_seconds = recording->seconds;
    if (!self->views)
        return;
    view->chain = self->setup.chain;
    studio_view *copy = studio_view_copy(view);
    if (copy)
        lf_queue_push_newest(self->views, &copy);
}

bool studio_next_view(studio *self, studio_view **view, double timeout_ms)
{
    return lf_queue_pop(self->views, view, timeout_ms) != LF_QUEUE_CLOSED;
}
