#include "window/notices.h"

#include "core/clock.h"
#include "window/picture_tools.h"
#include "window/state.h"
#include "window/theme.h"

#include <libavutil/avstring.h>

static const float line = 19, badge_height = 32, frame_width = 8;
static const uint32_t withheld_red = 0xa3121ef2, complaint_red = 0x3a0d12f2;

// Frames can be withheld in turns, and the panel must not jump with each.
static const double steady_ms = 2000;

// Returns its height.
static float draw_notice(window *self, SDL_FRect room, uint32_t plate, uint32_t color,
                         const char *heading, const char *text)
{
    const float width = room.w - 2 * padding;
    const text_style strong = {14, color, true, ALIGN_LEFT, width},
                     plain = {14, bright, false, ALIGN_LEFT, width};
    const int most = av_clip((int)(room.h / 4 / line), 2, 8);
    const int heading_lines = FFMIN(canvas_count_lines(self->canvas, strong, heading), 2),
              lines = FFMIN(canvas_count_lines(self->canvas, plain, text), most);
    const float height = 21 + line * (float)(heading_lines + lines), top = room.y + room.h - height;
    const SDL_FRect area = {room.x, top, room.w, height};
    widget_add(self, (widget){.area = area});
    canvas_rect(self->canvas, area, 10, plate);
    canvas_paragraph(self->canvas, room.x + padding, top + 23, strong, line, heading_lines,
                     heading);
    canvas_paragraph(self->canvas, room.x + padding, top + 25 + line * (float)heading_lines, plain,
                     line, lines, text);
    return height;
}

static void draw_frame(canvas *drawing, SDL_FPoint size)
{
    const SDL_FRect sides[] = {{0, 0, size.x, frame_width},
                               {0, size.y - frame_width, size.x, frame_width},
                               {0, 0, frame_width, size.y},
                               {size.x - frame_width, 0, frame_width, size.y}};
    for (int i = 0; i < LF_COUNT(sides); i++)
        canvas_rect(drawing, sides[i], 0, live_red);
}

static void draw_withholding(window *self, SDL_FPoint size, SDL_FRect *room)
{
    const notices_view *notices = &self->view->notices;
    const bool withholds = notices->clearance.verdict != LF_CLEARED && notices->has_live_output;
    if (withholds ||
        (notices->clearance.verdict == LF_LACKS_REGIONS && self->view->shows.overlay)) {
        draw_frame(self->canvas, size);
        self->withholding_height = draw_notice(self, *room, withheld_red, bright,
                                               withholds ? "No frames are sent or recorded"
                                                         : "This frame would be withheld",
                                               notices->clearance.reason);
        self->withholding_until_ms = lf_now_ms() + steady_ms;
    }
    if (lf_now_ms() < self->withholding_until_ms)
        take_bottom(room, self->withholding_height);
}

// The most pressing, or null.
static const char *message_to_show(const window *self)
{
    const studio_view *view = self->view;
    const double now = lf_now_ms(), until_ms = view->notices.message_until_ms;
    const bool is_wanted =
        view->shows.overlay || view->shows.panel || self->menu.kind || self->boxes.is_open;
    if (!self->boxes.is_open && (self->selection.is_awaited || (is_wanted && is_selecting(self))))
        return "Drag around what to search for. Only this window shows the picture unfiltered.";
    if (now < self->message_until_ms && self->message_until_ms > until_ms)
        return self->message;
    if (now < until_ms && (is_wanted || view->input.is_lost))
        return view->notices.message;
    if (self->panel.mode == PANEL_PICKING)
        return "Click a colour. Only this window shows the picture unfiltered.";
    if (self->hint)
        return self->hint;
    const bool is_new = view->shows.overlay && !self->has_been_used && !view->is_export &&
                        !self->given->processing.source.input.path &&
                        view->input.serial == FIRST_INPUT;
    return is_new ? "This is the demo. Choose a camera, open a file or try a look." : NULL;
}

// Its first line keeps its room while there is none, for the same reason.
static void draw_message(window *self, SDL_FPoint size, SDL_FRect *room)
{
    const char *message = message_to_show(self);
    char text[sizeof self->message] = "";
    if (message)
        snprintf(text, sizeof text, "%.*s", (int)strcspn(message, "\n"), message);
    const text_style style = {15, bright, false, ALIGN_CENTRE, room->w - 2 * padding};
    const int lines = av_clip(canvas_count_lines(self->canvas, style, text), 1, 5);
    const float width = lines > 1 ? room->w
                                  : canvas_text_width(self->canvas, style, text) + 2 * padding,
                height = 15 + line * (float)lines;
    const SDL_FRect area = {fmaxf((size.x - width) / 2, room->x), room->y + room->h - height, width,
                            height};
    take_bottom(room, height);
    if (!text[0])
        return;
    canvas_rect(self->canvas, area, 17, backdrop);
    canvas_paragraph(self->canvas, area.x + width / 2, area.y + 22, style, line, lines, text);
}

void notices_draw(window *self, SDL_FPoint size, SDL_FRect *room)
{
    const notices_view *notices = &self->view->notices;
    if (notices->complaint[0] && self->view->shows.overlay)
        take_bottom(room, draw_notice(self, *room, complaint_red, alarm_red, notices->consequence,
                                      notices->complaint));
    draw_withholding(self, size, room);
    draw_message(self, size, room);
}

static void draw_badge(window *self, SDL_FRect *room, const char *heading, const char *note)
{
    const text_style strong = {.size = 16, .color = bright, .bold = true};
    const float note_x = 30 + canvas_text_width(self->canvas, strong, heading) + 10;
    const text_style plain = {13, bright, false, ALIGN_LEFT, compact_width - note_x - 12};
    const SDL_FRect area = {
        room->x, room->y, note_x + canvas_text_width(self->canvas, plain, note) + 12, badge_height};
    widget_add(self, (widget){.area = area});
    // The rim sets it off from a red picture.
    canvas_rect(self->canvas, (SDL_FRect){area.x - 1, area.y - 1, area.w + 2, area.h + 2}, 17,
                bright);
    canvas_rect(self->canvas, area, 16, live_red);
    canvas_rect(self->canvas, (SDL_FRect){area.x + 12, area.y + 10, 12, 12}, 6, bright);
    canvas_text(self->canvas, area.x + 30, area.y + 22, strong, "%s", heading);
    canvas_text(self->canvas, area.x + note_x, area.y + 21, plain, "%s", note);
    take_top(room, badge_height);
}

static bool feeds_camera(const window *self)
{
    return !self->view->is_export && self->given->sink.path;
}

void badges_draw(window *self, SDL_FRect *room)
{
    const notices_view *notices = &self->view->notices;
    const char *output = self->given->sink.path;
    const int seconds = (int)notices->recorded_seconds;
    char heading[32];
    snprintf(heading, sizeof heading, "REC %d:%02d", seconds / 60, seconds % 60);
    if (notices->is_recording)
        draw_badge(self, room, heading, notices->recorded_sound);
    if (output && self->view->shows.overlay)
        draw_badge(self, room, feeds_camera(self) ? "LIVE" : "EXPORT",
                   feeds_camera(self) ? output : av_basename(output));
}

const char *live_title(const window *self)
{
    static const char *const titles[2][2] = {{"", "[REC] "}, {"[LIVE] ", "[LIVE] [REC] "}};
    return titles[feeds_camera(self)][self->view->notices.is_recording];
}
