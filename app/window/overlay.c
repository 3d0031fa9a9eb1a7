#include "window/overlay.h"

#include "filter/geometry.h"
#include "window/state.h"
#include "window/theme.h"

static const float line_reach = 12;

static SDL_FRect picture_on_canvas(const window *self)
{
    return canvas_from_pixels(self->canvas, picture_area(&self->picture));
}

static float line_x(const window *self)
{
    const SDL_FRect area = picture_on_canvas(self);
    const view_switches *shows = &self->view->shows;
    return area.x + (shows->split ? area.w * (float)shows->split_share : 0);
}

// The tag takes the click, since one on the face may only be meant to focus the window.
static void press_face(window *self, const widget *source)
{
    char id[16];
    snprintf(id, sizeof id, "%d", source->index);
    SEND(self, "spare", id);
}

// If the middle of those bounds lies on that side of the split's line.
static void draw_score(window *self, const lf_region *region, lf_rect bounds, bool is_after)
{
    bounds = lf_rect_intersect(bounds, lf_format_bounds(&self->picture.format));
    const SDL_FRect area =
        canvas_from_pixels(self->canvas, picture_to_window(&self->picture, bounds));
    if (lf_rect_area(bounds) == 0 || (area.x + area.w / 2 >= line_x(self)) != is_after)
        return;
    const studio_view *view = self->view;
    const bool is_face =
        region->label >= view->template_count && region->label < view->sought_labels;
    const text_style style = {13, ink, true, ALIGN_CENTRE, 0};
    char text[64];
    if (is_face)
        snprintf(text, sizeof text, LF_FACE_NAME " %" PRId64 "%s", region->id,
                 region->is_spared ? ", spared" : "");
    else
        snprintf(text, sizeof text, "%.2f", region->score);
    SDL_FRect tag = {area.x, area.y >= 23 ? area.y - 23 : area.y + area.h + 3,
                     is_face ? canvas_text_width(self->canvas, style, text) + 16 : 44, 20};
    // A head can be as high as the picture.
    if (is_face && area.y < picture_on_canvas(self).y + 23)
        tag = (SDL_FRect){area.x + (area.w - tag.w) / 2, area.y + area.h / 2, tag.w, tag.h};
    if (is_face && !view->is_export && !region->is_confusable)
        widget_add(self, (widget){tag, press_face, .index = (int)region->id,
                                  .hint = "Spare this face, or stop sparing it"});
    canvas_rect(self->canvas, tag, 5, lf_label_color(region->label) << 8 | 0xff);
    canvas_text(self->canvas, tag.x + tag.w / 2, tag.y + 15, style, "%s", text);
}

void overlay_draw_scores(window *self)
{
    const picture_view *frame = &self->view->picture;
    for (int i = 0; i < frame->region_count; i++) {
        const lf_region *region = &frame->regions[i];
        if (!lf_region_is_seen(region))
            continue;
        draw_score(self, region, region->bounds, false);
        draw_score(self, region,
                   lf_chain_move_rect(&frame->chain, frame->chain.count, &self->picture.format,
                                      region->bounds),
                   true);
    }
}

static void draw_pill(canvas *drawing, float x, float top, alignment align, const char *text)
{
    const text_style style = {13, bright, true, ALIGN_CENTRE, 0};
    const float width = canvas_text_width(drawing, style, text) + 24;
    x -= width / 2 * (float)align;
    canvas_rect(drawing, (SDL_FRect){x, top, width, 26}, 13, backdrop);
    canvas_text(drawing, x + width / 2, top + 18, style, "%s", text);
}

static void drag_line(window *self, const widget *source)
{
    (void)source;
    const SDL_FRect area = picture_on_canvas(self);
    char share[32];
    snprintf(share, sizeof share, "%f", av_clipd((self->pointer.at.x - area.x) / area.w, 0, 1));
    SEND(self, "split", share);
}

void overlay_draw_split(window *self)
{
    canvas *drawing = self->canvas;
    const SDL_FRect area = picture_on_canvas(self);
    const float x = line_x(self), y = area.y + area.h * 0.6f;
    widget_add(self, (widget){{x - line_reach, area.y, 2 * line_reach, area.h}, .drag = drag_line});
    canvas_rect(drawing, (SDL_FRect){x - 1, area.y, 2, area.h}, 0, bright);
    if (!self->view->shows.overlay)
        return;
    canvas_rect(drawing, (SDL_FRect){x - 5, y - 5, 10, 36}, 5, bright);
    draw_pill(drawing, x - 12, y, ALIGN_RIGHT, "before");
    draw_pill(drawing, x + 12, y, ALIGN_LEFT, "after");
}
