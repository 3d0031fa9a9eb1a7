#include "studio/state.h"

#include "cli/inputs.h"
#include "cli/messages.h"
#include "core/clock.h"

#include <libavutil/time.h>

static void free_view(void *view)
{
    studio_view_free(view);
}

studio *studio_create(const studio_options *wanted, lf_error *error)
{
    studio *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const options *given = wanted->given;
    self->options = *wanted;
    self->lock = (lf_fair_lock)LF_FAIR_LOCK_INIT;
    self->view.is_export = !given->plays;
    self->view.input.serial = given->plays ? 0 : FIRST_INPUT;
    self->view.input.name = input_name(given);
    self->view.picture.backend = slot_of(wanted->hardware->backend);
    self->view.shows =
        (view_switches){.overlay = given->overlay != OVERLAY_OFF,
                        .form = given->overlay == OVERLAY_OFF ? OVERLAY_AUTO : given->overlay,
                        .split_share = 0.5};
    self->view.input.is_muted = given->mute;
    self->view.review.selected_as = MANNERS;
    editable_chain_init(&self->setup.chain, &given->processing.chain);
    const bool ok =
        !given->plays || lf_boxes_copy(&self->boxes.current, &given->processing.boxes, error);
    number_boxes(&self->boxes.current);
    if (!ok || (given->window &&
                !(self->views = lf_queue_create(1, sizeof(studio_view *), free_view, error))))
        studio_destroy(&self);
    return self;
}

void studio_destroy(studio **pointer)
{
    studio *self = *pointer;
    if (!self)
        return;
    lf_error ignored;
    outputs_close(&self->outputs, &ignored);
    end_export(self);
    task_stop(&self->download.task);
    searcher_free(&self->searcher);
    review_free(&self->review);
    history_free(&self->history);
    av_frame_free(&self->selected.frame);
    free(self->sound_edits.items);
    lf_queue_destroy(&self->views);
    av_frame_free(&self->view.picture.source);
    lf_picture_free(&self->view.picture.filtered);
    cpu_timer_destroy(&self->cpu_timer);
    lf_live_free(&self->pipeline);
    selector_destroy(&self->selector);
    transport_close(&self->transport);
    lf_templates_free(&self->setup.settings.detection.templates);
    lf_boxes_free(&self->boxes.current);
    lf_filter_store_free(&self->store);
    free(self);
    *pointer = NULL;
}

const studio_options *studio_options_of(const studio *self)
{
    return &self->options;
}

bool own_templates(studio_setup *copy, lf_error *error)
{
    lf_templates *templates = &copy->settings.detection.templates;
    const lf_templates borrowed = *templates;
    *templates = (lf_templates){0};
    const bool ok = lf_templates_copy(templates, &borrowed, error);
    if (!ok)
        lf_templates_free(templates);
    return ok;
}

lf_settings running_settings(const lf_settings *settings, const review_plan *plan)
{
    lf_settings running = *settings;
    if (plan_is_complete(plan))
        running.detection = (lf_detection_options){.search = processing_defaults.search};
    return running;
}

static bool list_sound_edits(const studio *self, const project_outcome *reviewed,
                             lf_sound_edits *all, lf_error *error)
{
    return (!reviewed || lf_list_append(all, &reviewed->sound, error)) &&
           lf_list_append(all, &self->options.given->sink.sound_edits, error);
}

// Swaps them in if they differ. A recording keeps those that it began with, so it ends.
static void take_sound_edits(studio *self, lf_sound_edits *wanted)
{
    bool is_same = wanted->count == self->sound_edits.count;
    for (int i = 0; is_same && i < wanted->count; i++) {
        const lf_sound_edit *a = &wanted->items[i], *b = &self->sound_edits.items[i];
        is_same = a->start == b->start && a->end == b->end && a->is_bleep == b->is_bleep;
    }
    if (is_same)
        return;
    outputs_stop_recording(self);
    FFSWAP(lf_sound_edits, self->sound_edits, *wanted);
    self->transport.sound_is_stale = true;
}

static void show_labels(studio *self, const lf_settings *running)
{
    studio_view *view = &self->view;
    const lf_labels *labels = lf_detectors_labels(self->selector->setup.asked.detectors);
    view->template_count = running->detection.templates.count;
    view->sought_labels = labels->count;
    view->first_box_label = labels->count + (running->record ? running->record->labels.count : 0);
    for (int i = view->template_count; i < labels->count; i++)
        view->kind_labels[i - view->template_count] = labels->items[i].name;
}

bool studio_change(studio *self, studio_setup *wanted, lf_error *error)
{
    lf_settings settings = wanted->settings;
    lf_templates *old = &self->setup.settings.detection.templates;
    const bool has_other_templates = settings.detection.templates.items != old->items;
    review_plan plan;
    lf_sound_edits sound = {0};
    bool ok = review_make_plan(&self->review, &settings, &plan, error) &&
              list_sound_edits(self, plan.outcome, &sound, error);
    settings.chain = editable_chain_to_run(&wanted->chain, &settings.left_out);
    settings.record = plan.outcome && plan.outcome->gives_regions ? plan.outcome->record : NULL;
    const lf_settings running = running_settings(&settings, &plan);
    ok = ok && selector_configure(self->selector, &running, error);
    if (has_other_templates)
        lf_templates_free(ok ? old : &wanted->settings.detection.templates);
    if (ok)
        take_sound_edits(self, &sound);
    free(sound.items);
    if (!ok) {
        review_drop_plan(&self->review, &plan);
        return false;
    }
    if (has_other_templates)
        memset(self->view.input.sightings.seen, 0, SIGHTING_BINS);
    review_adopt_plan(&self->review, &plan);
    self->view.review.outcome = plan.outcome;
    self->setup_changes++;
    self->setup = *wanted;
    self->setup.settings = settings;
    show_labels(self, &running);
    self->comparison = (comparison){.is_on = self->comparison.is_on};
    self->unprocessed = self->unpublished = true;
    return true;
}

bool studio_hides_hits(const studio *self)
{
    return lf_settings_give_regions(&self->setup.settings) &&
           lf_chain_hides_hits(&self->selector->setup.asked.chain);
}

static void show_message(studio *self, const char *format, va_list arguments)
{
    notices_view *notices = &self->view.notices;
    vsnprintf(notices->message, sizeof notices->message, format, arguments);
    notices->message_until_ms = lf_now_ms() + MESSAGE_MS;
    self->unpublished = true;
}

void studio_tell(studio *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show_message(self, format, arguments);
    va_end(arguments);
}

void studio_announce(studio *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    show_message(self, format, arguments);
    va_end(arguments);
    say("%s", self->view.notices.message);
}

void studio_rest(studio *self)
{
    lf_unlock(&self->lock);
    av_usleep(1000);
    lf_lock(&self->lock);
}

void studio_end(studio *self)
{
    lf_lock(&self->lock);
    self->ended = true;
    if (self->views)
        lf_queue_close(self->views);
    lf_unlock(&self->lock);
}

void studio_set_sharing(studio *self, bool shares)
{
    lf_lock(&self->lock);
    self->unprocessed |= self->shares != shares;
    self->shares = shares;
    lf_unlock(&self->lock);
}

void studio_set_drawing_time(studio *self, double ms)
{
    self->drawing_ms = ms;
}
