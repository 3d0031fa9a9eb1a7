// The public processor, over the engine's live pipeline. Each call does all the work that it can,
// so the results only have to be picked up.
#include "state.h"

#include "core/clock.h"
#include "media/compat.h"
#include "results.h"

#include <errno.h>

static const double asking_ms = 50, latest_time = 1e12;

bool may_go_on(void *processor, lf_error *error)
{
    lumafuse_processor *self = processor;
    if (!self->interrupt || lf_now_ms() < self->asked_ms + asking_ms)
        return true;
    const bool stops = self->interrupt(self->user);
    self->asked_ms = lf_now_ms();
    if (stops)
        *error = (lf_error){LF_ERROR_FAILED, EINTR, .message = "interrupted"};
    return !stops;
}

void lumafuse_set_interrupt(lumafuse_processor *processor, bool (*interrupt)(void *user),
                            void *user)
{
    processor->interrupt = interrupt;
    processor->user = user;
}

lumafuse_processor *lumafuse_create(const lumafuse_option *list, size_t count,
                                    lumafuse_error *error)
{
    lf_error cause;
    lumafuse_processor *self = lf_alloc(1, sizeof *self, &cause);
    if (self)
        self->notifier = warning_queue_init(&self->warnings);
    const bool ok = self && (take_options(self, list, count, &cause) || blame_request(&cause));
    if (ok)
        lf_workers_set_check(self->hardware.workers, may_go_on, self);
    else
        lumafuse_destroy(self);
    conclude(ok, &cause, error);
    return ok ? self : NULL;
}

void lumafuse_destroy(lumafuse_processor *processor)
{
    lumafuse_processor *self = processor;
    if (!self)
        return;
    lf_run_destroy(&self->run);
    lf_live_free(&self->live);
    lf_setup_free(&self->setup);
    lf_source_close(&self->source);
    for (int i = 0; i < self->results.count; i++)
        lumafuse_free_result(self->results.items[i]);
    for (int i = 0; i < self->images.count; i++)
        av_frame_free(&self->images.items[i]);
    free(self->results.items);
    free(self->images.items);
    lf_templates_free(&self->templates);
    lf_frame_pool_destroy(&self->pool);
    lf_hardware_close(&self->hardware);
    processing_free(&self->given);
    warning_queue_free(&self->warnings);
    free(self);
}

bool keep_result(void *processor, const lf_result *result, lf_error *error)
{
    lumafuse_processor *self = processor;
    if (result->clearance->verdict != LF_CLEARED && !self->has_withheld)
        lf_warn(self->notifier, "%s", result->clearance->reason);
    self->has_withheld |= result->clearance->verdict != LF_CLEARED;
    lumafuse_result *copy = lf_list_reserve(&self->results, 1, error)
                                ? copy_result(result, self->given.shows_text, error)
                                : NULL;
    if (copy)
        self->results.items[self->results.count++] = copy;
    return copy != NULL;
}

bool configure_for(lumafuse_processor *self, const lf_format *format, lf_error *error)
{
    if (!load_templates_for(self, format->matrix, error))
        return false;
    lf_settings settings = processing_settings(&self->given, &self->hardware, format);
    settings.detection.templates = self->templates;
    return lf_setup_configure(&self->setup, &settings, error) || blame_request(error);
}

static bool takes_frames(const lumafuse_processor *self)
{
    return self->live.analysis.tracked != NULL;
}

// Drops the frames that wait after a failure. The next frame starts afresh.
static bool give_up(lumafuse_processor *self)
{
    lf_live_free(&self->live);
    lf_setup_free(&self->setup);
    return false;
}

static bool collect(lumafuse_processor *self, lf_error *error)
{
    return lf_live_pass_results(&self->live, keep_result, self, error) || give_up(self);
}

static bool flush(lumafuse_processor *self, lf_error *error)
{
    return !takes_frames(self) ||
           (lf_live_flush(&self->live, LF_FLUSH_ALL, error) ? collect(self, error) : give_up(self));
}

// A new pipeline gives out the ids anew, and so perhaps to other faces.
static void end_sparing(lumafuse_processor *self)
{
    if (self->given.spared.count > 0)
        lf_warn(self->notifier,
                "nothing is spared from frame %" PRId64 " on, since ids begin anew after a failure",
                self->frames);
    self->given.spared.count = 0;
}

static bool set_up_for(lumafuse_processor *self, const lf_format *format, lf_error *error)
{
    if (takes_frames(self))
        return lf_format_equal(format, &self->setup.settings.format) ||
               (flush(self, error) && configure_for(self, format, error)) || give_up(self);
    if (self->frames > 0)
        end_sparing(self);
    self->setup = (lf_setup){.options.rendering = {&self->hardware, .notifier = self->notifier}};
    const lf_analysis_options analysis = {&self->setup, .has_leads = true};
    return (configure_for(self, format, error) && lf_live_init(&self->live, &analysis, error)) ||
           give_up(self);
}

static bool process(lumafuse_processor *self, const AVFrame *frame, lf_error *error)
{
    const bool filters = self->given.chooses_chain;
    const lf_request request = {frame, self->frames++, LF_NEXT, {filters, .touches = filters}};
    return lf_live_send(&self->live, &request, error) ? collect(self, error) : give_up(self);
}

static bool set_time(lumafuse_processor *self, AVFrame *view, double time, lf_error *error)
{
    const AVRational rate = self->given.source.input.fps;
    const double usual = rate.num ? av_q2d(av_inv_q(rate)) : 1.0 / 30;
    const bool is_given = !(time < 0);
    if (is_given && !(time < latest_time && (self->frames == 0 || time > self->time)))
        return lf_fail_usage(error, "times must rise, but %g follows %g", time, self->time);
    if (!is_given)
        time = self->frames ? self->time + usual : 0;
    // After a pause, the next frame is still expected soon.
    const double duration = self->frames && !rate.num ? fmin(time - self->time, 1) : usual;
    view->time_base = AV_TIME_BASE_Q;
    view->pts = llround(time * AV_TIME_BASE);
    LF_FRAME_DURATION(view) = FFMAX(llround((time + duration) * AV_TIME_BASE) - view->pts, 1);
    self->time = time;
    return true;
}

static bool send_view(lumafuse_processor *self, AVFrame *view, double time, lf_error *error)
{
    const lf_format format = imported_format(view, self->needs_chroma);
    if (self->source)
        return lf_fail_usage(error, "this processor reads an input, and takes no other frames");
    if (!set_up_for(self, &format, error) || !set_time(self, view, time, error))
        return false;
    const bool filters = self->given.chooses_chain;
    const import_needs needs = {self->needs_chroma, filters,
                                filters || lf_setup_wants_leads(&self->setup)};
    AVFrame *frame = import_frame(view, needs, &self->hardware, self->pool, error);
    const bool ok = frame && process(self, frame, error);
    av_frame_free(&frame);
    return ok;
}

bool lumafuse_send(lumafuse_processor *processor, const lumafuse_picture *picture, double time,
                   lumafuse_error *error)
{
    lf_error cause;
    processor->asked_ms = lf_now_ms();
    AVFrame *view = view_picture(picture, &cause);
    const bool ok = view && send_view(processor, view, time, &cause);
    av_frame_free(&view);
    return conclude(ok, &cause, error);
}

int64_t lumafuse_frame_count(const lumafuse_processor *processor)
{
    return processor->frames;
}

bool lumafuse_flush(lumafuse_processor *processor, lumafuse_error *error)
{
    lf_error cause;
    processor->asked_ms = lf_now_ms();
    return conclude(flush(processor, &cause), &cause, error);
}

lumafuse_result *lumafuse_receive(lumafuse_processor *processor)
{
    return lf_list_shift(&processor->results);
}
