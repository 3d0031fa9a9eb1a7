#include "window/review/track_editor.h"

#include "project/searches.h"
#include "window/widgets/theme.h"

static const float knob_size = 11, tag_height = 18;

// What dragging a handle changes. It is the widget's `detail`, and `index` is the region's place.
typedef enum { DRAG_POSITION, DRAG_TOP_LEFT, DRAG_BOTTOM_RIGHT } handle_kind;

static const project_outcome *outcome_of(const track_editor *self)
{
    return client_view(self->client)->review.outcome;
}

const lf_recorded_track *track_editor_track(const track_editor *self)
{
    return self->selected && outcome_of(self)
               ? lf_record_find(outcome_of(self)->record, self->selected)
               : NULL;
}

const doubt *track_editor_doubt(const track_editor *self)
{
    const project_outcome *all = outcome_of(self);
    return all && self->doubt_place > 0 && self->doubt_place <= all->doubts.count
               ? &all->doubts.items[self->doubt_place - 1]
               : NULL;
}

bool track_editor_has_selection(const track_editor *self)
{
    return track_editor_track(self) || track_editor_doubt(self);
}

void track_editor_select(track_editor *self, int64_t id)
{
    self->selected = id;
    self->doubt_place = 0;
}

void track_editor_show_doubt(track_editor *self, int place)
{
    self->selected = 0;
    self->doubt_place = place;
    if (!track_editor_doubt(self))
        self->doubt_place = 1;
    const doubt *own = track_editor_doubt(self);
    if (!own) {
        self->doubt_place = 0;
        return;
    }
    const command_word time = real_word(lf_time_within_frame(own->start));
    SEND(self->client, "pause", "on");
    SEND(self->client, "seek", time.text);
}

void track_editor_send(track_editor *self, const char *name, const char *argument)
{
    if (track_editor_track(self))
        SEND(self->client, name, integer_word(self->selected).text, argument);
}

uint32_t track_color(const track_editor *self, const lf_recorded_track *track)
{
    return track->id == self->selected ? bright : track->is_spared ? go_green : accent;
}

command_word track_title(const lf_recorded_track *track)
{
    command_word title;
    if (is_provisional(track))
        snprintf(title.text, sizeof title.text, "%s", track->name);
    else
        snprintf(title.text, sizeof title.text, "%s %" PRId64,
                 follows_target(track) ? "followed" : track->name,
                 follows_target(track) ? target_number(track) : track->id % LF_IDS_IN_SERIES);
    return title;
}

static widget_action release_handle;

static bool is_dragging(const track_editor *self)
{
    const widget *held = ui_held_widget(self->ui);
    return held && held->release == release_handle && pointer_has_dragged(ui_pointer(self->ui));
}

// The box as it would be if the button were released now.
static lf_rect as_dragged(const track_editor *self)
{
    const handle_kind held = (handle_kind)ui_held_widget(self->ui)->detail;
    const lf_point by = viewport_dragged_pixels(self->viewport);
    const lf_rect box = self->pressed;
    const int right = (int)by.x, down = (int)by.y;
    if (held == DRAG_POSITION)
        return lf_rect_shift(box, right, down);
    const int sign = held == DRAG_TOP_LEFT ? -1 : 1, width = FFMAX(box.w + sign * right, 4),
              height = FFMAX(box.h + sign * down, 4);
    return held == DRAG_TOP_LEFT
               ? (lf_rect){box.x + box.w - width, box.y + box.h - height, width, height}
               : (lf_rect){box.x, box.y, width, height};
}

static void press_handle(const widget_event *event)
{
    track_editor *self = event->owner;
    const lf_region region = client_view(self->client)->picture.regions[event->target->index];
    track_editor_select(self, region.id);
    self->pressed = region.bounds;
    SEND(self->client, "pause", "on");
}

// A follower that is in the wrong place has lost its thing, so all its later boxes are wrong too.
static void release_handle(const widget_event *event)
{
    track_editor *self = event->owner;
    const lf_recorded_track *track = track_editor_track(self);
    if (!track || !is_dragging(self))
        return;
    const bool follows = follows_target(track);
    const lf_rect box = as_dragged(self);
    track_editor_send(self, follows ? "follow-track" : "move-track", rect_word(box).text);
    self->selected = follows ? 0 : self->selected;
}

static void add_handle(track_editor *self, SDL_FRect area, int index, handle_kind kind)
{
    ui_add(self->ui, (widget){area, self, press_handle, .release = release_handle, .index = index,
                              .detail = (int)kind});
}

static void draw_knob(track_editor *self, int x, int y, int index, handle_kind kind)
{
    const SDL_FRect corner = viewport_from_source(self->viewport, (lf_rect){x, y, 0, 0}),
                    knob = {corner.x - knob_size / 2, corner.y - knob_size / 2, knob_size,
                            knob_size};
    canvas_rect(ui_canvas(self->ui), knob, 3, bright);
    add_handle(self, knob, index, kind);
}

// Returns its area on the canvas, which may be empty.
static SDL_FRect draw_outline(const track_editor *self, lf_rect box, uint32_t color)
{
    const SDL_FRect shown = viewport_area(self->viewport),
                    whole = viewport_from_source(self->viewport, box);
    SDL_FRect area;
    if (!SDL_IntersectFRect(&whole, &shown, &area))
        return (SDL_FRect){0};
    canvas_outline(ui_canvas(self->ui), area, 3, with_alpha(ink, 0x80));
    canvas_outline(ui_canvas(self->ui), area, 1.5f, color);
    return area;
}

static void draw_track(track_editor *self, const lf_recorded_track *track, int index, lf_rect box)
{
    canvas *drawing = ui_canvas(self->ui);
    const bool is_selected = track->id == self->selected;
    box = is_selected && is_dragging(self) ? as_dragged(self) : box;
    const SDL_FRect area = draw_outline(self, box, track_color(self, track));
    if (area.w == 0)
        return;
    add_handle(self, area, index, DRAG_POSITION);
    const text_style style = {11, ink, true, ALIGN_CENTRE, 0};
    const command_word title = track_title(track);
    const SDL_FRect tag = {area.x, fmaxf(area.y - tag_height - 2, viewport_area(self->viewport).y),
                           canvas_text_width(drawing, style, title.text) + 12, tag_height};
    // Lines of text lie so close that tags would cover them.
    if (is_selected || area.h > 2 * tag_height) {
        canvas_rect(drawing, tag, 4, track_color(self, track));
        canvas_text(drawing, tag.x + tag.w / 2, tag.y + 13, style, "%s", title.text);
    }
    if (is_selected) {
        const lf_rect shown =
            lf_rect_intersect(box, lf_format_bounds(&self->viewport->picture.format));
        draw_knob(self, shown.x, shown.y, index, DRAG_TOP_LEFT);
        draw_knob(self, shown.x + shown.w, shown.y + shown.h, index, DRAG_BOTTOM_RIGHT);
    }
}

void track_editor_draw(track_editor *self)
{
    const studio_view *view = client_view(self->client);
    const picture_view *frame = &view->picture;
    for (int i = 0; i < frame->region_count; i++) {
        const lf_region *region = &frame->regions[i];
        const lf_recorded_track *track =
            region->label >= view->sought_labels && region->label < view->first_box_label
                ? lf_record_find(view->review.outcome->record, region->id)
                : NULL;
        if (track)
            draw_track(self, track, i, region->bounds);
    }
    const doubt *own = track_editor_doubt(self);
    if (own && view->input.time >= own->start - 1e-3 && view->input.time <= own->end)
        draw_outline(self, own->box, amber);
}
