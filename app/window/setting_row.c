// A setting in the panel: a slider, a colour, a choice, a file or a text.
#include "window/state.h"

#include "studio/setting_steps.h"
#include "window/menus.h"
#include "window/slider_scale.h"
#include "window/theme.h"

#include <libavutil/avstring.h>

static const float name_width = 104, value_width = 56, swatch_width = 38, knob = 12;

static void press_to_type(window *self, const widget *source)
{
    if (select_row_of(self, source))
        panel_begin_typing(self);
}

static void press_to_choose(window *self, const widget *source)
{
    if (select_row_of(self, source))
        open_setting_menu(self);
}

static void press_to_pick(window *self, const widget *source)
{
    const panel *state = &self->panel;
    const bool was_picking = state->mode == PANEL_PICKING &&
                             state->selected.entry == source->index &&
                             state->selected.setting == source->detail;
    if (select_row_of(self, source) && !was_picking)
        self->panel.mode = PANEL_PICKING;
}

// The socket or a reload may change the chain during a drag.
static bool select_slider(window *self, const widget *source)
{
    return panel_setting(self, (panel_row){source->index, source->detail}) == source->subject &&
           select_row_of(self, source);
}

static void drag_slider(window *self, const widget *source)
{
    if (!select_slider(self, source))
        return;
    const slider_scale scale = slider_scale_of(panel_step(self, self->panel.selected),
                                               source->detail, &self->picture.format);
    const float share = (self->pointer.at.x - source->area.x - knob / 2) / (source->area.w - knob);
    panel_set_number(self, setting_step(source->subject, slider_value(scale, share), 0));
}

static void turn_slider(window *self, const widget *source, int notches)
{
    if (select_slider(self, source))
        panel_adjust(self, notches * (SDL_GetModState() & KMOD_SHIFT ? LARGE_STEP : 1));
}

static void draw_slider(window *self, panel_row row, SDL_FRect area)
{
    const lf_step *step = panel_step(self, row);
    const double share = slider_share(
        slider_scale_of(step, row.setting, &self->picture.format),
        lf_parameter_resolve(lf_step_setting(step, row.setting), lf_step_get(step, row.setting)));
    const SDL_FRect track = {area.x + knob / 2, area.y + area.h / 2 - 2, area.w - knob, 4};
    const float filled = track.w * (float)share;
    widget slider = row_widget(row, area, NULL);
    slider.drag = drag_slider;
    slider.turn = turn_slider;
    slider.subject = (void *)lf_step_setting(step, row.setting);
    const float size = widget_add(self, slider) ? knob + 2 : knob;
    canvas_rect(self->canvas, track, 2, 0xffffff30);
    canvas_rect(self->canvas, (SDL_FRect){track.x, track.y, filled, track.h}, 2, accent);
    canvas_rect(self->canvas,
                (SDL_FRect){track.x + filled - size / 2, track.y + 2 - size / 2, size, size}, size,
                bright);
}

// `color` may be LF_COLOR_AUTO, or LF_NOT_GIVEN.
static void draw_swatch(window *self, widget swatch, double color)
{
    const SDL_FRect area = swatch.area;
    canvas_rect(self->canvas, area, 5, widget_add(self, swatch) ? bright : dim);
    canvas_rect(self->canvas, (SDL_FRect){area.x + 1, area.y + 1, area.w - 2, area.h - 2}, 4,
                color < 0 ? ink : (uint32_t)color << 8 | 0xff);
    if (color == LF_COLOR_AUTO)
        canvas_text(self->canvas, area.x + area.w / 2, area.y + area.h / 2 + 4,
                    (text_style){11, bright, false, ALIGN_CENTRE, 0}, "auto");
}

static void press_palette(window *self, const widget *source)
{
    if (self->panel.mode == PANEL_PICKING && panel_set_number(self, palette[source->index]))
        self->panel.mode = PANEL_BROWSING;
}

void palette_draw(window *self, SDL_FRect area)
{
    const lf_parameter *setting = panel_setting(self, self->panel.selected);
    // In place of a picture, auto means nothing.
    const int first = setting && setting->type == LF_PARAMETER_COLOR ? 0 : 1;
    const float pitch = (area.w + 2) / (float)(PALETTE_SIZE - first);
    for (int i = first; i < PALETTE_SIZE; i++)
        draw_swatch(self,
                    (widget){{area.x + pitch * (float)(i - first), area.y, pitch - 2, area.h},
                             press_palette,
                             .index = i},
                    palette[i]);
}

static void draw_value(window *self, panel_row row, SDL_FRect area, bool is_chosen)
{
    const lf_step *step = panel_step(self, row);
    const lf_parameter *setting = lf_step_setting(step, row.setting);
    char buffer[LF_SETTING_LENGTH];
    const char *text = lf_step_text(step, row.setting, buffer);
    // The font would make a times sign of the x.
    if (text == buffer && av_strstart(buffer, "0x", NULL)) {
        buffer[1] = '#';
        text++;
    }
    widget value = row_widget(row, (SDL_FRect){area.x, area.y + 2, area.w, area.h - 4},
                              is_chosen ? press_to_choose : press_to_type);
    canvas_rect(self->canvas, value.area, 5, widget_add(self, value) ? 0xffffff30 : card);
    if (is_chosen) {
        value.area = (SDL_FRect){area.x + area.w - 22, value.area.y, 22, value.area.h};
        icon_draw(self, value, ICON_DOWN);
    }
    const bool is_number = lf_parameter_is_numeric(setting);
    canvas_text(self->canvas, is_number ? area.x + area.w - 5 : area.x + 6, area.y + 18,
                (text_style){13, bright, false, is_number ? ALIGN_RIGHT : ALIGN_LEFT,
                             area.w - (is_chosen ? 28.0f : 8.0f)},
                "%s", is_chosen && text[0] ? av_basename(text) : text);
}

void setting_row_draw(window *self, panel_row row, SDL_FRect area)
{
    const lf_step *step = panel_step(self, row);
    const lf_parameter *setting = lf_step_setting(step, row.setting);
    const lf_parameter_type type = setting->type;
    canvas_text(self->canvas, area.x + 16, area.y + 18,
                (text_style){13, dim, false, ALIGN_LEFT, name_width - 20}, "%s", setting->name);
    area.x += name_width;
    area.w -= name_width;
    if (self->panel.mode == PANEL_TYPING && memcmp(&row, &self->panel.selected, sizeof row) == 0) {
        field_draw(self, &self->panel.field, (SDL_FRect){area.x, area.y + 1, area.w, area.h - 2},
                   "");
        return;
    }
    if (lf_parameter_is_numeric(setting)) {
        draw_slider(self, row, (SDL_FRect){area.x, area.y, area.w - value_width - 4, area.h});
        area = (SDL_FRect){area.x + area.w - value_width, area.y, value_width, area.h};
    } else if (type == LF_PARAMETER_COLOR ||
               (type == LF_PARAMETER_PICTURE && !(step->filter->traits & LF_PLACED))) {
        widget swatch = row_widget(row, (SDL_FRect){area.x, area.y + 3, swatch_width, area.h - 6},
                                   press_to_pick);
        swatch.hint = "Pick a colour from the picture or a palette";
        draw_swatch(self, swatch, lf_step_get(step, row.setting));
        take_left(&area, swatch_width);
    }
    draw_value(self, row, area,
               type == LF_PARAMETER_CHOICE || type == LF_PARAMETER_PICTURE ||
                   type == LF_PARAMETER_CUBE);
}
