#include "window/state.h"

#include "cli/messages.h"
#include "core/clock.h"
#include "window/files.h"
#include "window/menus.h"
#include "window/notices.h"

#include <libavutil/time.h>

static const double poll_ms = 5, idle_redraw_ms = 200;

// An export makes frames faster than any screen shows them.
static const double export_redraw_ms = 15;

window *window_open(const options *given, lf_error *error)
{
    window *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->given = given;
    if (!display_open(&self->display, given->gles, error) || !(self->canvas = canvas_create(error)))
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
    menu_close(self);
    free(self->widgets.items);
    canvas_destroy(&self->canvas);
    display_close(&self->display);
    free(self);
    *closing = NULL;
}

sound_output window_sound(window *self)
{
    return (sound_output){&self->sound, sound_open, sound_close, sound_follow};
}

static bool open_picture(window *self, const AVFrame *first, lf_error *error)
{
    lf_device *device =
        self->given->plays ? studio_options_of(self->studio)->hardware->device : NULL;
    picture_close(&self->picture);
    if (!picture_open(&self->picture, first, device, self->given->mirror, error))
        return false;
    self->selection = (selection){0};
    studio_set_sharing(self->studio, self->picture.shared != NULL);
    display_fit(&self->display, first);
    return true;
}

bool window_show(window *self, studio *shown, const AVFrame *first, lf_error *error)
{
    self->studio = shown;
    self->input_serial = FIRST_INPUT;
    return open_picture(self, first, error);
}

void window_hide(window *self)
{
    SDL_HideWindow(self->display.window);
    picture_close(&self->picture);
    studio_view_free(&self->view);
    self->studio = NULL;
}

static bool fetch_view(window *self, double timeout_ms)
{
    studio_view *next = NULL;
    const bool goes_on = studio_next_view(self->studio, &next, timeout_ms);
    // The panel and the help have the place of the menus, and the panel's own end with it.
    if (next && self->view &&
        (next->shows.panel != self->view->shows.panel ||
         next->shows.help != self->view->shows.help)) {
        menu_close(self);
        self->panel.mode = PANEL_BROWSING;
    }
    if (next) {
        self->widgets_are_stale = true;
        studio_view_free(&self->view);
        self->view = next;
        self->undrawn = true;
    }
    return goes_on;
}

bool window_send(window *self, const char *const *words)
{
    lf_error shown_by_the_studio;
    json_t *answer =
        studio_command(self->studio, &(studio_request){.words = words}, &shown_by_the_studio);
    const bool ok = answer != NULL;
    json_decref(answer);
    fetch_view(self, 0);
    return ok;
}

void window_tell(window *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->message, sizeof self->message, format, arguments);
    va_end(arguments);
    self->message_until_ms = lf_now_ms() + MESSAGE_MS;
}

text_field *window_field(window *self)
{
    if (self->menu.kind)
        return self->menu.kind->prompt ? &self->menu.field : NULL;
    return self->panel.mode == PANEL_TYPING ? &self->panel.field : NULL;
}

static void take_drop(window *self, const char *path)
{
    if (!asset_menu_takes(self, path) && take_file(self, path, true) &&
        self->menu.kind == &input_menu)
        menu_close(self);
}

static void handle_event(window *self, const SDL_Event *event)
{
    // A click goes to the widgets as the events before it have left them.
    if (self->widgets_are_stale && (event->type == SDL_MOUSEBUTTONDOWN ||
                                    (event->type == SDL_MOUSEWHEEL && !self->pointer.has_turned)))
        draw_view(self);
    self->widgets_are_stale |= event->type != SDL_MOUSEMOTION;
    self->undrawn |= event->type != SDL_MOUSEMOTION;
    if (event->type == SDL_QUIT)
        SEND(self, "quit");
    if (event->type == SDL_DROPFILE) {
        take_drop(self, event->drop.file);
        SDL_free(event->drop.file);
    }
    handle_key_event(self, event);
    handle_pointer_event(self, event);
}

static void fill_texture(window *self)
{
    const picture_view *frame = &self->view->picture;
    lf_error error;
    if (frame->serial != self->shown_serial &&
        !picture_fill(&self->picture, &frame->filtered, &error)) {
        say("warning: frames are uploaded to the window from here on. %s", error.message);
        studio_set_sharing(self->studio, false);
    }
    self->shown_serial = frame->serial;
}

static void note_time(meter *recent, lf_histogram *all, double ms)
{
    meter_sample(recent, &(lf_stage_times){.ms[LF_STAGE_HOST] = ms});
    lf_histogram_add(all, ms);
}

static bool present(window *self, lf_error *error)
{
    const studio_view *view = self->view;
    const picture_view *frame = &view->picture;
    if (frame->source && view->input.serial != self->input_serial) {
        self->input_serial = view->input.serial;
        if (!open_picture(self, frame->source, error))
            return false;
    }
    display_set_title(&self->display, live_title(self), view->input.name,
                      view->backends[frame->backend].name);
    display_set_full_screen(&self->display, view->shows.full_screen);
    const double start = lf_now_ms();
    const bool is_new = frame->source && frame->serial != self->shown_serial;
    if (frame->source)
        fill_texture(self);
    draw_view(self);
    SDL_GL_SwapWindow(self->display.window);
    // OpenCL may take the texture only when GL is done with it.
    glFinish();
    self->drawn_ms = lf_now_ms();
    self->undrawn = false;
    stats *totals = studio_options_of(self->studio)->stats;
    note_time(&self->presenting, &totals->present, self->drawn_ms - start);
    if (is_new && !isnan(frame->captured_ms))
        note_time(&self->delay, &totals->delay, self->drawn_ms - frame->captured_ms);
    studio_set_drawing_time(self->studio, lf_total_ms(&self->presenting.typical));
    return true;
}

bool window_run(window *self, lf_error *error)
{
    while (fetch_view(self, poll_ms)) {
        for (SDL_Event event; self->view && SDL_PollEvent(&event);)
            handle_event(self, &event);
        if (!self->view || (!self->undrawn && lf_now_ms() < self->drawn_ms + idle_redraw_ms))
            continue;
        if (!present(self, error)) {
            SEND(self, "quit");
            return false;
        }
        if (self->view->is_export)
            av_usleep((unsigned)(1000 * export_redraw_ms));
    }
    return true;
}
