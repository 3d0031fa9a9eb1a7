#include "window/panel.h"

#include "window/theme.h"

#include <libavutil/avstring.h>

static const float width = 300, row_height = 24, heading_height = 44, footer_height = 70;
static const float room_below = 76; // for messages and the seek bar

typedef struct {
    canvas *drawing;
    const editable_chain *chain;
    float left, right, top; // of the next row
} layout;

static void draw_cursor(const layout *at)
{
    canvas_rect(at->drawing,
                (SDL_FRect){at->left - 8, at->top, at->right - at->left + 16, row_height}, 6,
                (accent & 0xffffff00) | 0x30);
}

// The end of a long text is where the typing is.
static void draw_typed(const layout *at, float left, const char *typed)
{
    const text_style style = {.size = 14, .color = bright};
    typed += FFMAX((int)strlen(typed) - 64, 0);
    while ((*typed & 0xc0) == 0x80 ||
           canvas_text_width(at->drawing, style, typed) > at->right - left - 4)
        typed++;
    canvas_text(at->drawing, left, at->top + 17, style, "%s", typed);
    canvas_rect(
        at->drawing,
        (SDL_FRect){left + canvas_text_width(at->drawing, style, typed) + 1, at->top + 4, 1.5f, 16},
        0, accent);
}

static void draw_filter(const layout *at, const chain_entry *item)
{
    const lf_filter *filter = item->step.filter;
    const watched_file *file = editable_chain_file(at->chain, filter);
    const char *note = !item->on                                                        ? "off"
                       : file && file->complaint                                        ? "error"
                       : item > at->chain->entries && (filter->traits & LF_BEGINS_PASS) ? "new pass"
                                                                                        : "";
    canvas_rect(at->drawing, (SDL_FRect){at->left, at->top + 8, 8, 8}, 4, item->on ? accent : rule);
    canvas_text(at->drawing, at->left + 16, at->top + 17,
                (text_style){14, item->on ? bright : dim, true, ALIGN_LEFT, 190}, "%s",
                av_basename(filter->name));
    canvas_text(at->drawing, at->right, at->top + 16,
                (text_style){11, item->on && file && file->complaint ? alarm_red : dim, false,
                             ALIGN_RIGHT, 0},
                "%s", note);
}

static void draw_setting(const layout *at, const lf_step *step, int index, const char *typed)
{
    const lf_parameter *setting = lf_step_setting(step, index);
    const double value = lf_step_get(step, index);
    const SDL_FRect track = {at->left + 106, at->top + 10, 90, 4};
    canvas_text(at->drawing, at->left + 16, at->top + 17,
                (text_style){13, dim, false, ALIGN_LEFT, 84}, "%s", setting->name);
    if (typed) {
        draw_typed(at, track.x, typed);
        return;
    }
    char buffer[LF_SETTING_LENGTH];
    const char *text = lf_step_text(step, index, buffer);
    canvas_text(at->drawing, at->right, at->top + 17,
                (text_style){13, bright, false, ALIGN_RIGHT, 68}, "%s", text);
    if (setting->type == LF_PARAMETER_COLOR && value != LF_COLOR_AUTO) {
        canvas_rect(at->drawing, (SDL_FRect){track.x, at->top + 5, 30, 14}, 4, dim);
        canvas_rect(at->drawing, (SDL_FRect){track.x + 1, at->top + 6, 28, 12}, 3,
                    (uint32_t)value << 8 | 0xff);
    } else if (lf_parameter_is_numeric(setting) && setting->max > setting->min) {
        const float filled =
            track.w * (float)((value - setting->min) / (setting->max - setting->min));
        canvas_rect(at->drawing, track, 2, rule);
        canvas_rect(at->drawing, (SDL_FRect){track.x, track.y, fmaxf(filled, track.h), track.h}, 2,
                    accent);
    }
}

static int first_shown(int selected, int count, int room)
{
    return av_clip(selected - room / 2, 0, FFMAX(count - room, 0));
}

// Each returns what the selected row is about.
static const char *draw_chain(const panel *self, layout *at, const panel_row *rows, int count,
                              int room)
{
    int selected = 0;
    while (selected < count && memcmp(&rows[selected], &self->selected, sizeof *rows) != 0)
        selected++;
    const char *help = "No filters yet";
    for (int i = first_shown(selected, count, room); i < count && room-- > 0; i++) {
        const chain_entry *item = &at->chain->entries[rows[i].entry];
        const int setting = rows[i].setting;
        if (i == selected) {
            draw_cursor(at);
            help =
                setting < 0 ? item->step.filter->help : lf_step_setting(&item->step, setting)->help;
        }
        if (setting < 0)
            draw_filter(at, item);
        else
            draw_setting(at, &item->step, setting,
                         i == selected && self->mode == PANEL_TYPING ? self->typed : NULL);
        at->top += row_height;
    }
    return help;
}

static const char *draw_choices(const panel *self, layout *at, int count, int room)
{
    draw_typed(at, at->left, self->typed);
    at->top += row_height;
    for (int i = first_shown(self->choice, count, room); i < count && room-- > 0; i++) {
        if (i == self->choice)
            draw_cursor(at);
        canvas_text(at->drawing, at->left, at->top + 17, (text_style){.size = 14, .color = bright},
                    "%s", panel_match(self, i)->name);
        at->top += row_height;
    }
    return count ? panel_match(self, self->choice)->help : "As for -f, such as ./mine.cl=amount=3";
}

static void draw_footer(const panel *self, const layout *at, const char *help)
{
    static const char *const keys[][2] = {
        [PANEL_BROWSING] = {"↑↓ select  ·  ←→ change  ·  Enter switch or type",
                            "Shift ↑↓ move  ·  a add  ·  x remove  ·  Esc close"},
        [PANEL_ADDING] = {"Type a name or a file, or choose with ↑↓", "Enter add  ·  Esc cancel"},
        [PANEL_TYPING] = {"Type a value", "Enter set  ·  Esc cancel"}};
    const text_style small = {11, dim, false, ALIGN_LEFT, at->right - at->left};
    canvas_rect(at->drawing, (SDL_FRect){at->left, at->top + 6, at->right - at->left, 1}, 0, rule);
    canvas_text(at->drawing, at->left, at->top + 24,
                (text_style){11, bright, false, ALIGN_LEFT, small.max_width}, "%s", help);
    for (int line = 0; line < 2; line++)
        canvas_text(at->drawing, at->left, at->top + 42 + 16 * (float)line, small, "%s",
                    keys[self->mode][line]);
}

SDL_FRect panel_draw(panel *self, const studio_view *view, canvas *drawing, SDL_FPoint window)
{
    panel_row rows[MAX_PANEL_ROWS];
    int count = panel_rows(self, view, rows);
    const bool adding = self->mode == PANEL_ADDING;
    if (adding)
        for (count = 0; panel_match(self, count);)
            count++;
    const float x = fmaxf(window.x - margin - width, 0);
    const int room = FFMAX(
        (int)((window.y - margin - room_below - heading_height - footer_height) / row_height) -
            adding,
        1);
    const float height =
        heading_height + row_height * (float)(FFMIN(count, room) + adding) + footer_height;
    layout at = {drawing, &view->chain, x + padding, x + width - padding, margin + heading_height};
    const SDL_FRect area = {x, margin, width, height};
    canvas_rect(drawing, area, 14, backdrop);
    canvas_text(drawing, at.left, margin + 29,
                (text_style){.size = 16, .color = bright, .bold = true}, "%s",
                adding ? "Add a filter" : "Chain");
    const char *help =
        adding ? draw_choices(self, &at, count, room) : draw_chain(self, &at, rows, count, room);
    draw_footer(self, &at, help);
    return area;
}
