#include "window/panels/chain_panel.h"

#include "studio/setting_steps.h"
#include "window/widgets/theme.h"

#include <libavutil/avstring.h>

static const float name_width = 104, value_width = 56, swatch_width = 38, knob = 12;
static const float icon_width = 24, palette_height = 32;

// With less height than this, the panel leaves out the list of its keys.
static const float roomy_height = 400;

static widget row_widget(chain_panel *self, chain_row row, SDL_FRect area, widget_action *press)
{
    return (widget){area, self, press, .index = row.entry, .detail = row.setting};
}

static chain_row row_of(const widget_event *event)
{
    return (chain_row){event->target->index, event->target->detail};
}

static chain_editor *editor_of(const widget_event *event)
{
    const chain_panel *self = event->owner;
    return self->editor;
}

// Returns false if the row is gone.
static bool select_row(const widget_event *event)
{
    return chain_editor_select(editor_of(event), row_of(event));
}

// Where a number lies on its slider. The scale is linear unless that would squeeze the usual values
// into one end.
typedef struct {
    enum { SCALE_LINEAR, SCALE_LOGARITHMIC, SCALE_CUBIC } curve;
    double low, high;
} slider_scale;

static slider_scale slider_scale_of(const lf_step *step, int index, const lf_format *format)
{
    const lf_parameter *setting = lf_step_setting(step, index);
    const bool is_x = strcmp(setting->name, "x") == 0, is_y = strcmp(setting->name, "y") == 0;
    if ((step->filter->traits & LF_PLACED) && (is_x || is_y)) {
        // From an anchor in the middle, it takes minus half a side to reach the picture's edge.
        const double side = is_x ? format->width : format->height;
        return (slider_scale){SCALE_LINEAR, -side / 2, side};
    }
    return (slider_scale){setting->min > 0 && setting->max >= 16 * setting->min ? SCALE_LOGARITHMIC
                          : setting == &lf_placing[1]                           ? SCALE_CUBIC
                                                                                : SCALE_LINEAR,
                          setting->min, setting->max};
}

// A share runs from 0 to 1 along the slider. Both functions clamp what is out of range.
static double slider_share(slider_scale scale, double value)
{
    if (scale.high <= scale.low)
        return 0;
    value = av_clipd(value, scale.low, scale.high);
    const double linear = (value - scale.low) / (scale.high - scale.low);
    return scale.curve == SCALE_LOGARITHMIC ? log(value / scale.low) / log(scale.high / scale.low)
           : scale.curve == SCALE_CUBIC     ? cbrt(linear)
                                            : linear;
}

static double slider_value(slider_scale scale, double share)
{
    share = av_clipd(share, 0, 1);
    if (scale.curve == SCALE_LOGARITHMIC)
        return scale.low * pow(scale.high / scale.low, share);
    return scale.low + (scale.high - scale.low) * pow(share, scale.curve == SCALE_CUBIC ? 3 : 1);
}

static void press_to_type(const widget_event *event)
{
    if (select_row(event))
        chain_editor_begin_typing(editor_of(event));
}

static void press_to_choose(const widget_event *event)
{
    if (select_row(event))
        chain_editor_open_setting_menu(editor_of(event));
}

// A second click on the swatch ends the picking.
static void press_to_pick(const widget_event *event)
{
    chain_editor *editor = editor_of(event);
    const bool was_picking =
        chain_editor_is_picking(editor) && chain_editor_is_selected(editor, row_of(event));
    if (select_row(event) && !was_picking)
        chain_editor_begin_picking(editor);
}

// The socket or a reload may change the chain during a drag, and give the row to another setting.
static bool select_slider(const widget_event *event)
{
    return chain_editor_setting(editor_of(event), row_of(event)) == event->target->subject &&
           select_row(event);
}

static void drag_slider(const widget_event *event)
{
    const chain_panel *self = event->owner;
    const chain_row row = row_of(event);
    const SDL_FRect area = event->target->area;
    if (!select_slider(event))
        return;
    const slider_scale scale =
        slider_scale_of(chain_editor_step(self->editor, row), row.setting, self->format);
    const float share = (event->mouse->at.x - area.x - knob / 2) / (area.w - knob);
    chain_editor_set_number(self->editor,
                            setting_step(event->target->subject, slider_value(scale, share), 0));
}

static void scroll_slider(const widget_event *event)
{
    if (select_slider(event))
        chain_editor_adjust(editor_of(event), event->notches, SDL_GetModState() & KMOD_SHIFT);
}

static void draw_slider(chain_panel *self, chain_row row, SDL_FRect area)
{
    canvas *drawing = ui_canvas(self->ui);
    const lf_step *step = chain_editor_step(self->editor, row);
    const double share = slider_share(
        slider_scale_of(step, row.setting, self->format),
        lf_parameter_resolve(lf_step_setting(step, row.setting), lf_step_get(step, row.setting)));
    const SDL_FRect track = {area.x + knob / 2, area.y + area.h / 2 - 2, area.w - knob, 4};
    const float filled = track.w * (float)share;
    widget slider = row_widget(self, row, area, NULL);
    slider.drag = drag_slider;
    slider.scroll = scroll_slider;
    slider.subject = lf_step_setting(step, row.setting);
    const float size = ui_add(self->ui, slider) ? knob + 2 : knob;
    canvas_rect(drawing, track, 2, 0xffffff30);
    canvas_rect(drawing, (SDL_FRect){track.x, track.y, filled, track.h}, 2, accent);
    canvas_rect(drawing,
                (SDL_FRect){track.x + filled - size / 2, track.y + 2 - size / 2, size, size}, size,
                bright);
}

// `color` may be LF_COLOR_AUTO, or LF_NOT_GIVEN.
static void draw_swatch(chain_panel *self, widget swatch, double color)
{
    canvas *drawing = ui_canvas(self->ui);
    const SDL_FRect area = swatch.area;
    canvas_rect(drawing, area, 5, ui_add(self->ui, swatch) ? bright : dim);
    canvas_rect(drawing, (SDL_FRect){area.x + 1, area.y + 1, area.w - 2, area.h - 2}, 4,
                color < 0 ? ink : (uint32_t)color << 8 | 0xff);
    if (color == LF_COLOR_AUTO)
        canvas_text(drawing, area.x + area.w / 2, area.y + area.h / 2 + 4,
                    (text_style){11, bright, false, ALIGN_CENTRE, 0}, "auto");
}

static void press_palette(const widget_event *event)
{
    chain_editor_pick_color(editor_of(event), palette[event->target->index]);
}

static void draw_palette(chain_panel *self, SDL_FRect area)
{
    const lf_parameter *setting = chain_editor_setting(self->editor, self->editor->selected);
    // The first colour is "auto", which a setting that also takes a picture does not have.
    const int first = setting && setting->type == LF_PARAMETER_COLOR ? 0 : 1;
    const float pitch = (area.w + 2) / (float)(PALETTE_SIZE - first);
    for (int i = first; i < PALETTE_SIZE; i++)
        draw_swatch(self,
                    (widget){{area.x + pitch * (float)(i - first), area.y, pitch - 2, area.h},
                             self,
                             press_palette,
                             .index = i},
                    palette[i]);
}

static void draw_value(chain_panel *self, chain_row row, SDL_FRect area, bool has_menu)
{
    canvas *drawing = ui_canvas(self->ui);
    const lf_step *step = chain_editor_step(self->editor, row);
    const lf_parameter *setting = lf_step_setting(step, row.setting);
    char buffer[LF_SETTING_LENGTH];
    const char *text = lf_step_text(step, row.setting, buffer);
    // A colour is shown as #RRGGBB, because the font would turn the x of 0x into a times sign.
    if (text == buffer && av_strstart(buffer, "0x", NULL)) {
        buffer[1] = '#';
        text++;
    }
    widget value = row_widget(self, row, (SDL_FRect){area.x, area.y + 2, area.w, area.h - 4},
                              has_menu ? press_to_choose : press_to_type);
    canvas_rect(drawing, value.area, 5, ui_add(self->ui, value) ? 0xffffff30 : card);
    if (has_menu) {
        value.area = (SDL_FRect){area.x + area.w - 22, value.area.y, 22, value.area.h};
        icon_button_draw(self->ui, value, ICON_DOWN);
    }
    const bool is_number = lf_parameter_is_numeric(setting);
    canvas_text(drawing, is_number ? area.x + area.w - 5 : area.x + 6, area.y + 18,
                (text_style){13, bright, false, is_number ? ALIGN_RIGHT : ALIGN_LEFT,
                             area.w - (has_menu ? 28.0f : 8.0f)},
                "%s", has_menu && text[0] ? av_basename(text) : text);
}

static void draw_setting(chain_panel *self, chain_row row, SDL_FRect area)
{
    const lf_step *step = chain_editor_step(self->editor, row);
    const lf_parameter *setting = lf_step_setting(step, row.setting);
    text_field *field = chain_editor_field(self->editor);
    const lf_parameter_type type = setting->type;
    canvas_text(ui_canvas(self->ui), area.x + 16, area.y + 18,
                (text_style){13, dim, false, ALIGN_LEFT, name_width - 20}, "%s", setting->name);
    area.x += name_width;
    area.w -= name_width;
    if (field && chain_editor_is_selected(self->editor, row)) {
        text_field_draw(field, (SDL_FRect){area.x, area.y + 1, area.w, area.h - 2}, "");
        return;
    }
    if (lf_parameter_is_numeric(setting)) {
        draw_slider(self, row, (SDL_FRect){area.x, area.y, area.w - value_width - 4, area.h});
        area = (SDL_FRect){area.x + area.w - value_width, area.y, value_width, area.h};
    } else if (type == LF_PARAMETER_COLOR ||
               (type == LF_PARAMETER_PICTURE && !(step->filter->traits & LF_PLACED))) {
        widget swatch = row_widget(
            self, row, (SDL_FRect){area.x, area.y + 3, swatch_width, area.h - 6}, press_to_pick);
        swatch.hint = "Pick a colour from the picture or a palette";
        draw_swatch(self, swatch, lf_step_get(step, row.setting));
        take_left(&area, swatch_width);
    }
    draw_value(self, row, area,
               type == LF_PARAMETER_CHOICE || type == LF_PARAMETER_PICTURE ||
                   type == LF_PARAMETER_CUBE);
}

static void press_row(const widget_event *event)
{
    select_row(event);
}

static void press_switch(const widget_event *event)
{
    if (select_row(event))
        chain_editor_switch(editor_of(event));
}

static void press_up(const widget_event *event)
{
    if (select_row(event))
        chain_editor_move(editor_of(event), -1);
}

static void press_down(const widget_event *event)
{
    if (select_row(event))
        chain_editor_move(editor_of(event), 1);
}

// A double click must not remove the next filter too, which may be one that hides.
static void press_remove(const widget_event *event)
{
    if (event->mouse->clicks == 1 && select_row(event))
        chain_editor_remove(editor_of(event));
}

static void press_add(const widget_event *event)
{
    chain_editor_open_filter_menu(editor_of(event));
}

static void draw_switch(chain_panel *self, chain_row row, SDL_FRect area, bool on)
{
    canvas *drawing = ui_canvas(self->ui);
    widget toggle =
        row_widget(self, row, (SDL_FRect){area.x - 4, area.y, 36, area.h}, press_switch);
    toggle.hint = on ? "Switch it off" : "Switch it on";
    ui_add(self->ui, toggle);
    canvas_rect(drawing, (SDL_FRect){area.x, area.y + 5, 28, 16}, 8, on ? accent : 0xffffff38);
    canvas_rect(drawing, (SDL_FRect){area.x + (on ? 14.0f : 2.0f), area.y + 7, 12, 12}, 6,
                on ? ink : dim);
}

static void draw_filter(chain_panel *self, chain_row row, SDL_FRect area)
{
    canvas *drawing = ui_canvas(self->ui);
    const editable_chain *chain = &client_view(self->client)->chain;
    const chain_entry *item = &chain->entries[row.entry];
    const lf_filter *filter = item->step.filter;
    const watched_file *file = editable_chain_file(chain, filter);
    const bool has_error = item->on && file && file->complaint;
    const char *note = !item->on                                            ? "off"
                       : has_error                                          ? "error"
                       : item->look                                         ? item->look
                       : row.entry > 0 && (filter->traits & LF_BEGINS_PASS) ? "new pass"
                                                                            : "";
    const text_style small = {12, has_error ? alarm_red : dim, false, ALIGN_RIGHT, 0};
    const float icons = area.x + area.w + 2 - 3 * icon_width,
                room = icons - area.x - 46 - canvas_text_width(drawing, small, note);
    draw_switch(self, row, area, item->on);
    canvas_text(drawing, area.x + 36, area.y + 18,
                (text_style){14, item->on ? bright : dim, true, ALIGN_LEFT, room}, "%s",
                av_basename(filter->name));
    canvas_text(drawing, icons - 4, area.y + 17, small, "%s", note);
    const struct {
        icon shape;
        widget_action *press;
        const char *hint;
    } buttons[] = {{ICON_UP, row.entry > 0 ? press_up : NULL, "Move it earlier"},
                   {ICON_DOWN, row.entry + 1 < chain->count ? press_down : NULL, "Move it later"},
                   {ICON_CLOSE, press_remove, "Remove it"}};
    for (int i = 0; i < LF_COUNT(buttons); i++) {
        widget target = row_widget(
            self, row, (SDL_FRect){icons + icon_width * (float)i, area.y, icon_width, area.h},
            buttons[i].press);
        target.hint = buttons[i].hint;
        icon_button_draw(self->ui, target, buttons[i].shape);
    }
}

static void draw_buttons(chain_panel *self, SDL_FRect row)
{
    const widget add = {
        .owner = self, .press = press_add, .hint = "Add a filter after the selected one (a)"};
    const button buttons[] = {
        {"+ Add", add, .is_on = true},
        {"Save", command_widget(self->client, "save-preset", "Write all to a preset (w)"),
         .is_on = false}};
    buttons_draw_from_right(self->ui, buttons, LF_COUNT(buttons), row, 6);
}

typedef struct {
    char text[1024];
} help_text;

static help_text help_of(const chain_panel *self, chain_row row)
{
    const lf_step *step = chain_editor_step(self->editor, row);
    const lf_parameter *setting = chain_editor_setting(self->editor, row);
    help_text help = {"No filters yet. Add one, or try a look."};
    // The catalogue's help for a text explains quoting, which the field does not need.
    if (setting)
        snprintf(help.text, sizeof help.text, "%s: %s", setting->name,
                 setting->type == LF_PARAMETER_TEXT ? "any text, without quotes" : setting->help);
    else if (step)
        av_strlcpy(help.text, step->filter->help, sizeof help.text);
    return help;
}

// The part of the panel under the rows.
typedef struct {
    text_style style;
    int help_lines;
    const char *keys; // or null
    bool has_palette, has_templates;
} footer;

static float footer_height(const footer *parts)
{
    return 22 + help_line_height * (float)(parts->help_lines + (parts->keys ? 2 : 0)) +
           (parts->has_palette ? palette_height : 0) + (parts->has_templates ? row_height + 6 : 0);
}

// The footer has room for the longest help, so that the rows do not move under the pointer.
static footer plan_footer(chain_panel *self, const chain_row *rows, int count, float height)
{
    footer parts = {{12, bright, false, ALIGN_LEFT, panel_width - 2 * padding},
                    1,
                    .has_palette = chain_editor_is_picking(self->editor),
                    .has_templates = client_view(self->client)->template_count > 0};
    for (int i = 0; i < count; i++)
        parts.help_lines =
            FFMAX(parts.help_lines, canvas_count_lines(ui_canvas(self->ui), parts.style,
                                                       help_of(self, rows[i]).text));
    if (height >= roomy_height)
        parts.keys = chain_editor_field(self->editor)
                         ? "Type or paste a value\nEnter set  ·  Esc cancel"
                         : "↑↓ select  ·  ←→ change  ·  Enter switch or type\n"
                           "Shift ↑↓ move  ·  a add  ·  x remove  ·  Esc close";
    return parts;
}

static void draw_footer(chain_panel *self, footer parts, float left, float top, const char *help)
{
    canvas *drawing = ui_canvas(self->ui);
    const float width = parts.style.max_width;
    if (parts.has_templates) {
        const widget remove =
            command_widget(self->client, "remove-template", "Stop searching for it (Backspace)");
        button_draw(self->ui, &(button){"Remove the last template", remove, .is_on = false},
                    (SDL_FRect){left, top + 4, width, row_height});
        top += row_height + 6;
    }
    canvas_rect(drawing, (SDL_FRect){left, top + 5, width, 1}, 0, rule);
    if (parts.has_palette) {
        draw_palette(self, (SDL_FRect){left, top + 13, width, palette_height - 8});
        top += palette_height;
    }
    canvas_paragraph(drawing, left, top + 24, parts.style, help_line_height, parts.help_lines,
                     help);
    parts.style.color = dim;
    if (parts.keys)
        canvas_paragraph(drawing, left, top + 24 + help_line_height * (float)parts.help_lines,
                         parts.style, help_line_height, 2, parts.keys);
}

void chain_panel_draw(chain_panel *self, SDL_FRect room)
{
    const pointer *mouse = ui_pointer(self->ui);
    chain_row rows[MAX_CHAIN_ROWS];
    const int count = chain_editor_list_rows(self->editor, rows);
    int selected = 0;
    while (selected < count && !chain_editor_is_selected(self->editor, rows[selected]))
        selected++;
    const footer parts = plan_footer(self, rows, count, room.h);
    scroll_fit(&self->list, count, room.h - heading_height - footer_height(&parts), row_height,
               selected);
    const float x = room.x + room.w - panel_width, list_top = room.y + heading_height,
                list_end = list_top + row_height * (float)self->list.shown;
    panel_frame_draw(self->ui, &(panel_frame){{x, room.y, panel_width,
                                               list_end + footer_height(&parts) - room.y},
                                              "Filters",
                                              command_widget(self->client, "panel", NULL),
                                              &self->list,
                                              list_top,
                                              row_height});
    draw_buttons(self, (SDL_FRect){x, room.y + 10, panel_width - 44, row_height});
    chain_row explained = self->editor->selected;
    for (int i = 0; i < self->list.shown; i++) {
        const chain_row row = rows[self->list.first + i];
        const SDL_FRect area = {x + padding, list_top + row_height * (float)i,
                                panel_width - 2 * padding, row_height};
        list_row_draw(self->ui, row_widget(self, row, area, press_row),
                      self->list.first + i == selected);
        (row.setting < 0 ? draw_filter : draw_setting)(self, row, area);
        if (self->editor->mode == CHAIN_BROWSING && !mouse->is_down && mouse->is_inside &&
            SDL_PointInFRect(&mouse->at, &area))
            explained = row;
    }
    draw_footer(self, parts, x + padding, list_end, help_of(self, explained).text);
}
