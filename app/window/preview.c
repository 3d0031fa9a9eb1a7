#include "window/preview.h"

#include "cli/inputs.h"
#include "cli/messages.h"
#include "core/clock.h"
#include "window/overlay.h"

static const double redraw_ms = 15;

struct preview {
    const options *given;
    const lf_device *device;
    display display;
    canvas *canvas;
    picture picture;
    meter meters[SIDE_COUNT], presenting;
    rate_meter fps;
    double drawn_ms;
    bool hides_overlay;
};

preview *preview_open(const options *given, const lf_source_info *source,
                      const lf_hardware *hardware, lf_error *error)
{
    preview *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->given = given;
    self->device = hardware->device;
    if (display_open(&self->display, given->gles, error) &&
        picture_open(&self->picture, source->first, NULL, given->mirror, error))
        self->canvas = canvas_create(error);
    if (self->canvas)
        display_fit(&self->display, source->first);
    else
        preview_close(&self);
    return self;
}

void preview_close(preview **window)
{
    preview *self = *window;
    if (!self)
        return;
    canvas_destroy(&self->canvas);
    picture_close(&self->picture);
    display_close(&self->display);
    free(self);
    *window = NULL;
}

static void handle_events(preview *self)
{
    for (SDL_Event event; SDL_PollEvent(&event);) {
        const SDL_Keycode key =
            event.type == SDL_KEYDOWN && !event.key.repeat ? event.key.keysym.sym : SDLK_UNKNOWN;
        if (event.type == SDL_QUIT || key == SDLK_q || key == SDLK_ESCAPE)
            interrupted = true;
        if (key == SDLK_f)
            display_toggle_full_screen(&self->display);
        self->hides_overlay ^= key == SDLK_o;
    }
}

static void draw_overlay(preview *self, const lf_frame_result *result, side_index active)
{
    overlay_panel panel = {
        .sides = {{"CPU", "", "idle", &self->meters[SIDE_CPU]},
                  {self->device && self->device->info.is_gpu ? "GPU" : "OpenCL", "", "idle",
                   &self->meters[SIDE_GPU]}},
        .active = active,
        .unfused = self->given->unfused,
        .fps = self->fps.per_second,
        .present_ms = self->presenting.typical.frame,
        .dropped = result->dropped,
        .chain = &self->given->chain,
        .hint = "exporting; q stops",
    };
    panel.sides[active].device = result->device;
    panel.sides[active].status = NULL;
    canvas_begin(self->canvas, &self->display);
    overlay_draw_scores(self->canvas, &self->picture, result->boxes);
    overlay_draw_panel(self->canvas, &panel);
    canvas_end(self->canvas);
}

void preview_show(preview *self, const lf_frame_result *result)
{
    const side_index active = result->backend == LF_BACKEND_GPU ? SIDE_GPU : SIDE_CPU;
    const double start = lf_now_ms();
    meter_add(&self->meters[active], result->times);
    rate_meter_add(&self->fps, 1);
    if (start < self->drawn_ms + redraw_ms)
        return;
    handle_events(self);
    display_set_title(&self->display, input_name(self->given), lf_backend_name(result->backend));
    picture_upload(&self->picture, TEXTURE_SHOWN, result->output);
    display_begin(&self->display);
    picture_draw(&self->picture, &self->display, 0);
    if (!self->hides_overlay)
        draw_overlay(self, result, active);
    SDL_GL_SwapWindow(self->display.window);
    self->drawn_ms = lf_now_ms();
    meter_add(&self->presenting, (lf_frame_times){.frame = self->drawn_ms - start});
}
