#include "window/panels/notices.h"

#include "core/clock.h"
#include "window/widgets/controls.h"
#include "window/widgets/theme.h"

#include <libavutil/avstring.h>

static const float line_height = 19, badge_height = 32, border_width = 8;
static const uint32_t withheld_red = 0xa3121ef2, complaint_red = 0x3a0d12f2;

// Withheld and cleared frames can alternate, and the picture must not jump each time.
static const double keep_room_ms = 2000;

// Draws it at the bottom of the room, and returns its height.
static float draw_notice(ui_context *ui, SDL_FRect room, uint32_t background, uint32_t color,
                         const char *heading, const char *text)
{
    canvas *drawing = ui_canvas(ui);
    const float width = room.w - 2 * padding;
    const text_style strong = {14, color, true, ALIGN_LEFT, width},
                     plain = {14, bright, false, ALIGN_LEFT, width};
    const int max_lines = av_clip((int)(room.h / 4 / line_height), 2, 8);
    const int heading_lines = FFMIN(canvas_count_lines(drawing, strong, heading), 2),
              lines = FFMIN(canvas_count_lines(drawing, plain, text), max_lines);
    const float height = 21 + line_height * (float)(heading_lines + lines),
                top = room.y + room.h - height;
    const SDL_FRect area = {room.x, top, room.w, height};
    ui_add(ui, (widget){.area = area});
    canvas_rect(drawing, area, 10, background);
    canvas_paragraph(drawing, room.x + padding, top + 23, strong, line_height, heading_lines,
                     heading);
    canvas_paragraph(drawing, room.x + padding, top + 25 + line_height * (float)heading_lines,
                     plain, line_height, lines, text);
    return height;
}

static void draw_border(canvas *drawing, SDL_FPoint size)
{
    const SDL_FRect sides[] = {{0, 0, size.x, border_width},
                               {0, size.y - border_width, size.x, border_width},
                               {0, 0, border_width, size.y},
                               {size.x - border_width, 0, border_width, size.y}};
    for (int i = 0; i < LF_COUNT(sides); i++)
        canvas_rect(drawing, sides[i], 0, live_red);
}

static void draw_withholding(notice_area *self, const studio_view *view, SDL_FPoint size,
                             SDL_FRect *room)
{
    const notices_view *notices = &view->notices;
    const bool withholds = notices->clearance.verdict != LF_CLEARED && notices->has_live_output;
    if (withholds || (notices->clearance.verdict == LF_LACKS_REGIONS && view->shows.overlay)) {
        draw_border(ui_canvas(self->ui), size);
        self->withholding_height = draw_notice(self->ui, *room, withheld_red, bright,
                                               withholds ? "No frames are sent or recorded"
                                                         : "This frame would be withheld",
                                               notices->clearance.reason);
        self->withholding_until_ms = lf_now_ms() + keep_room_ms;
    }
    if (lf_now_ms() < self->withholding_until_ms)
        take_bottom(room, self->withholding_height);
}

// The first line keeps its room even without a message, so that the picture does not jump.
void notices_draw_message(ui_context *ui, const char *message, SDL_FRect *room)
{
    canvas *drawing = ui_canvas(ui);
    char text[MAX_MESSAGE_BYTES] = "";
    if (message)
        snprintf(text, sizeof text, "%.*s", (int)strcspn(message, "\n"), message);
    const text_style style = {15, bright, false, ALIGN_CENTRE, room->w - 2 * padding};
    const int lines = av_clip(canvas_count_lines(drawing, style, text), 1, 5);
    const float width = lines > 1 ? room->w : canvas_text_width(drawing, style, text) + 2 * padding,
                height = 15 + line_height * (float)lines;
    const SDL_FRect area = {room->x + (room->w - width) / 2, room->y + room->h - height, width,
                            height};
    take_bottom(room, height);
    if (!text[0])
        return;
    canvas_rect(drawing, area, 17, backdrop);
    canvas_paragraph(drawing, area.x + width / 2, area.y + 22, style, line_height, lines, text);
}

void notices_draw(notice_area *self, const studio_view *view, SDL_FPoint size, SDL_FRect *room)
{
    const notices_view *notices = &view->notices;
    if (notices->complaint[0] && view->shows.overlay)
        take_bottom(room, draw_notice(self->ui, *room, complaint_red, alarm_red,
                                      notices->consequence, notices->complaint));
    draw_withholding(self, view, size, room);
}

static void draw_badge(ui_context *ui, SDL_FRect *room, const char *heading, const char *note)
{
    canvas *drawing = ui_canvas(ui);
    const text_style strong = {.size = 16, .color = bright, .bold = true};
    const float note_x = 30 + canvas_text_width(drawing, strong, heading) + 10;
    const text_style plain = {13, bright, false, ALIGN_LEFT, compact_width - note_x - 12};
    const SDL_FRect area = {room->x, room->y, note_x + canvas_text_width(drawing, plain, note) + 12,
                            badge_height};
    ui_add(ui, (widget){.area = area});
    // A white rim keeps the badge visible on a red picture.
    canvas_rect(drawing, (SDL_FRect){area.x - 1, area.y - 1, area.w + 2, area.h + 2}, 17, bright);
    canvas_rect(drawing, area, 16, live_red);
    canvas_rect(drawing, (SDL_FRect){area.x + 12, area.y + 10, 12, 12}, 6, bright);
    canvas_text(drawing, area.x + 30, area.y + 22, strong, "%s", heading);
    canvas_text(drawing, area.x + note_x, area.y + 21, plain, "%s", note);
    take_top(room, badge_height);
}

static bool feeds_camera(const studio_view *view, const char *output_path)
{
    return !view->is_export && output_path;
}

void notices_draw_badges(const notice_area *self, const studio_view *view, SDL_FRect *room)
{
    const notices_view *notices = &view->notices;
    const char *output = self->output_path;
    const bool is_camera = feeds_camera(view, output);
    const int seconds = (int)notices->recorded_seconds;
    char heading[32];
    snprintf(heading, sizeof heading, "REC %d:%02d", seconds / 60, seconds % 60);
    if (notices->is_recording)
        draw_badge(self->ui, room, heading, notices->recorded_sound);
    if (output && view->shows.overlay)
        draw_badge(self->ui, room, is_camera ? "LIVE" : "EXPORT",
                   is_camera ? output : av_basename(output));
}

const char *live_title_prefix(const studio_view *view, const char *output_path)
{
    static const char *const titles[2][2] = {{"", "[REC] "}, {"[LIVE] ", "[LIVE] [REC] "}};
    return titles[feeds_camera(view, output_path)][view->notices.is_recording];
}
