#include "window/tools/viewport.h"

#include "filter/chain.h"
#include "window/widgets/theme.h"

// The split's line can be grabbed from this far away.
static const float line_reach = 12;

static const picture_view *frame_of(const viewport *self)
{
    return &client_view(self->client)->picture;
}

bool viewport_has_frame(const viewport *self)
{
    const studio_view *view = client_view(self->client);
    return view->picture.source && view->input.serial == self->input_serial;
}

void viewport_draw_picture(viewport *self, const display *screen, bool unfiltered)
{
    const picture_view *frame = frame_of(self);
    const view_switches *shows = &client_view(self->client)->shows;
    if (viewport_has_frame(self) && (shows->split || unfiltered) &&
        frame->serial != self->original_serial) {
        picture_fill_original(&self->picture, frame->source);
        self->original_serial = frame->serial;
    }
    if (unfiltered)
        picture_draw_unfiltered(&self->picture, screen, self->room, &frame->chain);
    else
        picture_draw(&self->picture, screen, self->room,
                     shows->split ? (float)shows->split_share : 0);
}

bool viewport_move(viewport *self, SDL_FRect room)
{
    const canvas *drawing = ui_canvas(self->ui);
    const SDL_FPoint corner = canvas_to_pixels(drawing, (SDL_FPoint){room.x, room.y}),
                     size = canvas_to_pixels(drawing, (SDL_FPoint){room.w, room.h});
    const SDL_Rect old = self->room;
    self->room = (SDL_Rect){(int)lroundf(corner.x), (int)lroundf(corner.y), (int)lroundf(size.x),
                            (int)lroundf(size.y)};
    return !SDL_RectEquals(&old, &self->room);
}

SDL_FRect viewport_area(const viewport *self)
{
    return canvas_from_pixels(ui_canvas(self->ui), picture_area(&self->picture));
}

// Where the chain's flips and zooms take a rectangle of the source.
static lf_rect after_chain(const viewport *self, lf_rect rect)
{
    const lf_chain *chain = &frame_of(self)->chain;
    return lf_chain_move_rect(chain, chain->count, &self->picture.format, rect);
}

static SDL_FRect on_canvas(const viewport *self, lf_rect rect)
{
    return canvas_from_pixels(ui_canvas(self->ui), picture_to_window(&self->picture, rect));
}

SDL_FRect viewport_from_source(const viewport *self, lf_rect rect)
{
    return on_canvas(self, after_chain(self, rect));
}

lf_point viewport_source_at(const viewport *self, SDL_FPoint point)
{
    return picture_source_at(&self->picture, &frame_of(self)->chain,
                             canvas_to_pixels(ui_canvas(self->ui), point));
}

lf_rect viewport_source_between(const viewport *self, SDL_FPoint from, SDL_FPoint to)
{
    const canvas *drawing = ui_canvas(self->ui);
    return picture_source_between(&self->picture, &frame_of(self)->chain,
                                  canvas_to_pixels(drawing, from), canvas_to_pixels(drawing, to));
}

lf_point viewport_dragged_pixels(const viewport *self)
{
    const pointer *mouse = ui_pointer(self->ui);
    const lf_point from = viewport_source_at(self, mouse->pressed_at),
                   to = viewport_source_at(self, mouse->at);
    return (lf_point){round(to.x - from.x), round(to.y - from.y)};
}

static float line_x(const viewport *self)
{
    const SDL_FRect area = viewport_area(self);
    const view_switches *shows = &client_view(self->client)->shows;
    return area.x + (shows->split ? area.w * (float)shows->split_share : 0);
}

// Only the tag takes the click, since a click on the face may just be meant to focus the window.
static void press_face_tag(const widget_event *event)
{
    SEND(event->owner, "spare", integer_word(event->target->index).text);
}

// Draws the tag only if the middle of `bounds` lies on the given side of the split's line.
static void draw_tag(viewport *self, const lf_region *region, lf_rect bounds, bool is_after)
{
    canvas *drawing = ui_canvas(self->ui);
    bounds = lf_rect_intersect(bounds, lf_format_bounds(&self->picture.format));
    const SDL_FRect area = on_canvas(self, bounds);
    if (lf_rect_area(bounds) == 0 || (area.x + area.w / 2 >= line_x(self)) != is_after)
        return;
    const studio_view *view = client_view(self->client);
    const bool is_named =
        region->label >= view->template_count && region->label < view->sought_labels;
    const text_style style = {13, ink, true, ALIGN_CENTRE, 0};
    char text[64];
    if (is_named)
        snprintf(text, sizeof text, "%s %" PRId64 "%s",
                 view->kind_labels[region->label - view->template_count], region->id,
                 region->is_spared ? ", spared" : "");
    else
        snprintf(text, sizeof text, "%.2f", region->score);
    const bool fits_above = area.y >= viewport_area(self).y + 23;
    SDL_FRect tag = {area.x, fits_above ? area.y - 23 : area.y + area.h + 3,
                     is_named ? canvas_text_width(drawing, style, text) + 16 : 44, 20};
    // A head at the top may fill the height of the picture, so its tag goes in its middle.
    if (is_named && !fits_above)
        tag = (SDL_FRect){area.x + (area.w - tag.w) / 2, area.y + area.h / 2, tag.w, tag.h};
    if (is_named && !view->is_export && !region->is_confusable)
        ui_add(self->ui, (widget){tag, self->client, press_face_tag, .index = (int)region->id,
                                  .hint = "Spare this face, or stop sparing it"});
    canvas_rect(drawing, tag, 5, lf_label_color(region->label) << 8 | 0xff);
    canvas_text(drawing, tag.x + tag.w / 2, tag.y + 15, style, "%s", text);
}

static void draw_tags(viewport *self)
{
    const picture_view *frame = frame_of(self);
    for (int i = 0; i < frame->region_count; i++) {
        const lf_region *region = &frame->regions[i];
        if (!lf_region_is_seen(region))
            continue;
        draw_tag(self, region, region->bounds, false);
        draw_tag(self, region, after_chain(self, region->bounds), true);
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

static void drag_line(const widget_event *event)
{
    const viewport *self = event->owner;
    const SDL_FRect area = viewport_area(self);
    const double share = av_clipd((event->mouse->at.x - area.x) / area.w, 0, 1);
    SEND(self->client, "split", real_word(share).text);
}

static void draw_split(viewport *self)
{
    canvas *drawing = ui_canvas(self->ui);
    const SDL_FRect area = viewport_area(self);
    const float x = line_x(self), y = area.y + area.h * 0.6f;
    ui_add(self->ui,
           (widget){{x - line_reach, area.y, 2 * line_reach, area.h}, self, .drag = drag_line});
    canvas_rect(drawing, (SDL_FRect){x - 1, area.y, 2, area.h}, 0, bright);
    if (!client_view(self->client)->shows.overlay)
        return;
    canvas_rect(drawing, (SDL_FRect){x - 5, y - 5, 10, 36}, 5, bright);
    draw_pill(drawing, x - 12, y, ALIGN_RIGHT, "before");
    draw_pill(drawing, x + 12, y, ALIGN_LEFT, "after");
}

void viewport_draw_marks(viewport *self)
{
    const view_switches *shows = &client_view(self->client)->shows;
    if (shows->split)
        draw_split(self);
    if (shows->overlay && !client_view(self->client)->review.outcome)
        draw_tags(self);
}
