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

bool studio_change(studio *self, studio_setup *wanted, lf_error *error)
{
    lf_settings *settings = &wanted->settings;
    lf_templates *old = &self->setup.settings.detection.templates;
    const bool has_other_templates = settings->detection.templates.items != old->items;
    settings->chain = editable_chain_to_run(&wanted->chain, &settings->left_out);
    const bool ok = selector_configure(self->selector, settings, error);
    if (has_other_templates)
        lf_templates_free(ok ? old : &settings->detection.templates);
    if (!ok)
        return false;
    if (has_other_templates)
        memset(self->view.input.sightings.seen, 0, SIGHTING_BINS);
    self->setup = *wanted;
    self->view.template_count = settings->detection.templates.count;
    const lf_labels *labels = lf_detectors_labels(self->selector->setup.asked.detectors);
    self->view.sought_labels = labels->count;
    for (int i = self->view.template_count; i < labels->count; i++)
        self->view.kind_labels[i - self->view.template_count] = labels->items[i].name;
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
