#include "window/overlay.h"

#include "window/key_list.h"
#include "window/theme.h"

void overlay_draw_scores(canvas *drawing, const picture *video, const lf_region *regions, int count)
{
    for (int i = 0; i < count; i++) {
        const lf_region *region = &regions[i];
        if (!lf_region_is_seen(region))
            continue;
        const SDL_FRect area =
            canvas_from_pixels(drawing, picture_to_window(video, region->bounds));
        const SDL_FRect tag = {fmaxf(area.x, 0), area.y >= 23 ? area.y - 23 : area.y + area.h + 3,
                               44, 20};
        canvas_rect(drawing, tag, 5, lf_label_color(region->label) << 8 | 0xff);
        canvas_text(drawing, tag.x + tag.w / 2, tag.y + 15,
                    (text_style){13, ink, true, ALIGN_CENTRE, 0}, "%.2f", region->score);
    }
}

void overlay_draw_selection(canvas *drawing, SDL_FRect pixels)
{
    const SDL_FRect area = canvas_from_pixels(drawing, pixels);
    const SDL_FPoint corners[] = {{area.x, area.y},
                                  {area.x + area.w, area.y},
                                  {area.x + area.w, area.y + area.h},
                                  {area.x, area.y + area.h}};
    canvas_rect(drawing, area, 0, 0x4fd6ff30);
    for (int i = 0; i < 4; i++)
        canvas_line(drawing, corners[i], corners[(i + 1) % 4], 2, accent);
}

void overlay_draw_message(canvas *drawing, SDL_FPoint window, const char *text)
{
    const text_style style = {15, bright, false, ALIGN_CENTRE, window.x - 2 * (margin + padding)};
    char line[256];
    snprintf(line, sizeof line, "%.*s", (int)strcspn(text, "\n"), text);
    const float width = canvas_text_width(drawing, style, line) + 2 * padding;
    canvas_rect(drawing, (SDL_FRect){(window.x - width) / 2, window.y - 80, width, 36}, 18,
                backdrop);
    canvas_text(drawing, window.x / 2, window.y - 57, style, "%s", line);
}

void overlay_draw_complaint(canvas *drawing, SDL_FPoint window, const char *text,
                            const char *outcome)
{
    enum { MOST_LINES = 4 };
    int lines = 1;
    for (const char *c = text; *c && lines < MOST_LINES; c++)
        lines += *c == '\n';
    const float height = 40 + 19 * (float)lines, top = window.y - 88 - height;
    const float width = window.x - 2 * margin, room = width - 2 * padding;
    canvas_rect(drawing, (SDL_FRect){margin, top, width, height}, 10, 0x3a0d12f2);
    canvas_text(drawing, margin + padding, top + 23,
                (text_style){14, alarm_red, true, ALIGN_LEFT, room}, "%s", outcome);
    for (int line = 0; line < lines; line++) {
        const int length = (int)strcspn(text, "\n");
        canvas_text(drawing, margin + padding, top + 44 + 19 * (float)line,
                    (text_style){14, bright, false, ALIGN_LEFT, room}, "%.*s", length, text);
        text += length + (text[length] != '\0');
    }
}

void overlay_draw_banner(canvas *drawing, SDL_FPoint window, const char *heading, const char *text)
{
    const float top = window.y / 2 - 32, room = window.x - 2 * padding;
    canvas_rect(drawing, (SDL_FRect){0, top, window.x, 64}, 0, 0xa3121ef2);
    canvas_text(drawing, window.x / 2, top + 27, (text_style){18, bright, true, ALIGN_CENTRE, room},
                "%s", heading);
    canvas_text(drawing, window.x / 2, top + 50,
                (text_style){14, bright, false, ALIGN_CENTRE, room}, "%s", text);
}

static void draw_pill(canvas *drawing, float x, float top, alignment align, uint32_t color,
                      const char *text)
{
    const text_style style = {13, color, true, ALIGN_CENTRE, 0};
    const float width = canvas_text_width(drawing, style, text) + 24;
    x -= width / 2 * (float)align;
    canvas_rect(drawing, (SDL_FRect){x, top, width, 26}, 13, backdrop);
    canvas_text(drawing, x + width / 2, top + 18, style, "%s", text);
}

void overlay_draw_split(canvas *drawing, const picture *video, float split, bool labelled)
{
    const SDL_FRect area =
        canvas_from_pixels(drawing, picture_to_window(video, lf_format_bounds(&video->format)));
    const float x = area.x + area.w * split, y = area.y + area.h * 0.75f;
    canvas_rect(drawing, (SDL_FRect){x - 1, area.y, 2, area.h}, 0, bright);
    if (!labelled)
        return;
    canvas_rect(drawing, (SDL_FRect){x - 5, y - 5, 10, 36}, 5, bright);
    draw_pill(drawing, x - 12, y, ALIGN_RIGHT, bright, "before");
    draw_pill(drawing, x + 12, y, ALIGN_LEFT, bright, "after");
}

void overlay_draw_recording(canvas *drawing, double seconds)
{
    char text[32];
    snprintf(text, sizeof text, "● REC  %d:%02d", (int)seconds / 60, (int)seconds % 60);
    draw_pill(drawing, margin + timings_width + 8, margin, ALIGN_LEFT, alarm_red, text);
}

SDL_FRect overlay_draw_help(canvas *drawing, SDL_FPoint window)
{
    const float width = 440, row = fminf(25, (window.y - 70) / (float)key_count),
                height = 62 + row * (float)key_count;
    const float x = fmaxf(
        fminf(fmaxf((window.x - width) / 2, 2 * margin + timings_width), window.x - width - margin),
        0);
    const float y = fmaxf((window.y - height) / 2, 0);
    canvas_rect(drawing, (SDL_FRect){x, y, width, height}, 14, backdrop | 0x10);
    canvas_text(drawing, x + 24, y + 34, (text_style){.size = 16, .color = bright, .bold = true},
                "Keys");
    for (int i = 0; i < key_count; i++) {
        const float baseline = y + 64 + row * (float)i;
        canvas_text(drawing, x + 24, baseline,
                    (text_style){.size = 14, .color = accent, .bold = true}, "%s",
                    key_list[i].keys);
        canvas_text(drawing, x + 140, baseline, (text_style){.size = 14, .color = bright}, "%s",
                    key_list[i].action);
    }
    return (SDL_FRect){x, y, width, height};
}
