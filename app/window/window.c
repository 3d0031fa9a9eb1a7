#include "window/window.h"

#include "cli/messages.h"
#include "core/clock.h"
#include "window/client/sound.h"
#include "window/panels/notices.h"
#include "window/workspace.h"

#include <libavutil/time.h>

static const double poll_ms = 5, idle_redraw_ms = 200;

// An export makes frames faster than any screen shows them, so the window rests between drawings.
static const double export_rest_ms = 15;

struct window {
    const options *given;
    display display;
    ui_context *ui;
    sound sound;

    // From window_show to window_hide.
    studio *studio;
    studio_client *client;
    viewport viewport;
    workspace *workspace;

    // Of the last presentation.
    int64_t view_serial, frame_serial;
    double presented_ms;
    window_times times;
};

window *window_open(const options *given, lf_error *error)
{
    window *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->given = given;
    if (!display_open(&self->display, given->gles, error) || !(self->ui = ui_create(error)))
        window_close(&self);
    else if (given->plays)
        sound_init(&self->sound);
    return self;
}

void window_close(window **closing)
{
    window *self = *closing;
    if (!self)
        return;
    ui_destroy(&self->ui);
    display_close(&self->display);
    free(self);
    *closing = NULL;
}

sound_output window_sound(window *self)
{
    return (sound_output){&self->sound, sound_open, sound_close, sound_follow};
}

static bool open_picture(window *self, const AVFrame *first, int input_serial, lf_error *error)
{
    picture *shown = &self->viewport.picture;
    lf_device *device =
        self->given->plays ? studio_options_of(self->studio)->hardware->device : NULL;
    self->viewport.input_serial = input_serial;
    picture_close(shown);
    if (!picture_open(shown, first, device, self->given->mirror, error))
        return false;
    workspace_input_changed(self->workspace);
    studio_set_sharing(self->studio, shown->shared != NULL);
    display_fit(&self->display, first);
    return true;
}

bool window_show(window *self, studio *shown, const AVFrame *first, lf_error *error)
{
    self->studio = shown;
    self->client = client_create(shown, error);
    if (!self->client)
        return false;
    self->viewport = (viewport){.ui = self->ui, .client = self->client};
    const workspace_options parts = {self->given,  &self->display,  self->ui,
                                     self->client, &self->viewport, &self->times};
    self->workspace = workspace_create(&parts, error);
    return self->workspace && open_picture(self, first, FIRST_INPUT, error);
}

void window_hide(window *self)
{
    SDL_HideWindow(self->display.window);
    workspace_destroy(&self->workspace);
    picture_close(&self->viewport.picture);
    client_destroy(&self->client);
    self->studio = NULL;
}

static void fill_texture(window *self, const picture_view *frame)
{
    lf_error error;
    if (!picture_fill(&self->viewport.picture, &frame->filtered, &error)) {
        say("warning: frames are uploaded to the window from here on. %s", error.message);
        studio_set_sharing(self->studio, false);
    }
    self->frame_serial = frame->serial;
}

static void record_time(meter *recent, lf_histogram *all, double ms)
{
    meter_sample(recent, &(lf_stage_times){.ms[LF_STAGE_HOST] = ms});
    lf_histogram_add(all, ms);
}

static bool present(window *self, lf_error *error)
{
    const studio_view *view = client_view(self->client);
    const picture_view *frame = &view->picture;
    if (frame->source && !viewport_has_frame(&self->viewport) &&
        !open_picture(self, frame->source, view->input.serial, error))
        return false;
    display_set_title(&self->display, live_title_prefix(view, self->given->sink.path),
                      view->input.name, view->backends[frame->backend].name);
    display_set_full_screen(&self->display, view->shows.full_screen);
    const double start = lf_now_ms();
    const bool is_new = frame->source && frame->serial != self->frame_serial;
    if (is_new)
        fill_texture(self, frame);
    workspace_draw(self->workspace);
    SDL_GL_SwapWindow(self->display.window);
    // OpenCL may take the texture only when GL is done with it.
    glFinish();
    self->presented_ms = lf_now_ms();
    self->view_serial = client_view_serial(self->client);
    stats *totals = studio_options_of(self->studio)->stats;
    record_time(&self->times.present, &totals->present, self->presented_ms - start);
    if (is_new && !isnan(frame->captured_ms))
        record_time(&self->times.delay, &totals->delay, self->presented_ms - frame->captured_ms);
    studio_set_drawing_time(self->studio, lf_total_ms(&self->times.present.typical));
    return true;
}

bool window_run(window *self, lf_error *error)
{
    while (client_fetch_view(self->client, poll_ms)) {
        if (!client_view(self->client))
            continue;
        bool has_changed = false;
        for (SDL_Event event; SDL_PollEvent(&event);)
            has_changed |= workspace_handle_event(self->workspace, &event);
        has_changed |= client_view_serial(self->client) != self->view_serial ||
                       workspace_has_news(self->workspace);
        if (!has_changed && lf_now_ms() < self->presented_ms + idle_redraw_ms)
            continue;
        if (!present(self, error)) {
            SEND(self->client, "quit");
            return false;
        }
        if (client_view(self->client)->is_export)
            av_usleep((unsigned)(1000 * export_rest_ms));
    }
    return true;
}
