#include "window/box_editor.h"

#include "filter/geometry.h"
#include "window/seek_bar.h"
#include "window/state.h"
#include "window/theme.h"

static const double new_box_seconds = 3, shortest_seconds = 0.05;
static const float handle = 12, lane_height = 16, bar_height = 36, least_move = 3;

enum { LANES = 4 };

// What a drag changes. It is a widget's `detail`; its `index` is a place among the view's tracks.
typedef enum { PLACE, SIZE, TIMES, START, END } grip;

typedef struct {
    char text[128];
} word;

static word word_of(int64_t number)
{
    word result;
    snprintf(result.text, sizeof result.text, "%" PRId64, number);
    return result;
}

static word describe_span(const box_track *track)
{
    word result;
    const lf_rect area = track->bounds;
    snprintf(result.text, sizeof result.text,
             isfinite(track->end) ? "%d,%d,%d,%d@%.3f-%.3f" : "%d,%d,%d,%d@%.3f-", area.x, area.y,
             area.w, area.h, fmax(track->start, 0), track->end);
    return result;
}

static bool has_timeline(const window *self)
{
    return self->view->input.sightings.end > self->view->input.sightings.start;
}

void box_editor_toggle(window *self)
{
    self->boxes = (box_editor){.is_open = !self->boxes.is_open && !self->view->is_export};
    if (self->boxes.is_open && has_timeline(self))
        SEND(self, "pause", "on");
}

void box_editor_add(window *self, lf_rect area)
{
    const double now = self->view->input.time;
    const box_track track = {.bounds = area,
                             .start = has_timeline(self) ? now : 0,
                             .end = has_timeline(self) ? now + new_box_seconds : INFINITY};
    if (SEND(self, "add-box", describe_span(&track).text))
        self->boxes.selected = self->view->boxes.items[0].id;
}

static void remove_selected(window *self, const widget *source)
{
    (void)source;
    if (!self->boxes.selected)
        window_tell(self, "click a box first");
    else if (SEND(self, "remove-box", word_of(self->boxes.selected).text))
        self->boxes.selected = 0;
}

void box_editor_press_toggle(window *self, const widget *source)
{
    (void)source;
    box_editor_toggle(self);
}

bool box_editor_handle_key(window *self, SDL_Keycode key)
{
    if (!self->boxes.is_open)
        return false;
    if (key == SDLK_DELETE || key == SDLK_BACKSPACE)
        remove_selected(self, NULL);
    else if (key == SDLK_RETURN)
        SEND(self, "save-boxes");
    else
        return false;
    return true;
}

// How far the pointer has been dragged, in the source's pixels.
static lf_point dragged_pixels(const window *self)
{
    const lf_chain *chain = &self->view->picture.chain;
    const lf_point from =
                       picture_source_at(&self->picture, chain,
                                         canvas_to_pixels(self->canvas, self->pointer.pressed_at)),
                   to = picture_source_at(&self->picture, chain,
                                          canvas_to_pixels(self->canvas, self->pointer.at));
    return (lf_point){round(to.x - from.x), round(to.y - from.y)};
}

static void drag_times(const window *self, grip held, box_track *track)
{
    const sightings *input = &self->view->input.sightings;
    const double by = (self->pointer.at.x - self->pointer.pressed_at.x) /
                      self->boxes.timeline_width * (input->end - input->start),
                 start = fmax(track->start, input->start), end = fmin(track->end, input->end);
    if (held == TIMES) {
        track->start = fmax(fmin(start + by, input->end - shortest_seconds), input->start);
        track->end = track->start + end - start;
    } else if (held == START) {
        track->start = fmax(fmin(start + by, end - shortest_seconds), input->start);
    } else {
        track->end = fmax(fmin(end + by, input->end), start + shortest_seconds);
    }
}

static void release_grip(window *self, const widget *source);

static bool is_dragged(const window *self, const box_track *track)
{
    const pointer *mouse = &self->pointer;
    return mouse->is_down && mouse->held.release == release_grip &&
           track->id == self->boxes.selected &&
           hypotf(mouse->at.x - mouse->pressed_at.x, mouse->at.y - mouse->pressed_at.y) >=
               least_move;
}

// As it would be if the button were let go now.
static box_track as_dragged(const window *self, box_track track)
{
    const grip held = (grip)self->pointer.held.detail;
    if (!is_dragged(self, &track))
        return track;
    const lf_point by = dragged_pixels(self);
    if (held == PLACE) {
        track.bounds.x += (int)by.x;
        track.bounds.y += (int)by.y;
    } else if (held == SIZE) {
        track.bounds.w = FFMAX(track.bounds.w + (int)by.x, 2);
        track.bounds.h = FFMAX(track.bounds.h + (int)by.y, 2);
    } else if (track.is_span) {
        drag_times(self, held, &track);
    }
    return track;
}

static void press_grip(window *self, const widget *source)
{
    self->boxes.selected = self->view->boxes.items[source->index].id;
}

static void seek_to(window *self, double time)
{
    word text;
    snprintf(text.text, sizeof text.text, "%f", fmax(time, 0));
    SEND(self, "seek", text.text);
}

static void release_grip(window *self, const widget *source)
{
    const box_track *track = find_box_track(&self->view->boxes, self->boxes.selected);
    if (!track)
        return;
    const box_track wanted = as_dragged(self, *track);
    const word id = word_of(wanted.id);
    const bool has_moved = is_dragged(self, track), is_in_lane = source->detail >= TIMES;
    if (has_moved && source->detail == PLACE)
        SEND(self, "move-box", id.text, word_of(wanted.bounds.x - track->bounds.x).text,
             word_of(wanted.bounds.y - track->bounds.y).text);
    else if (has_moved && wanted.is_span)
        SEND(self, "set-box", id.text, describe_span(&wanted).text);
    else if (has_moved)
        window_tell(self, "this box goes frame by frame, so its times stay");
    if (is_in_lane)
        seek_to(self, source->detail == END ? wanted.end - shortest_seconds : wanted.start);
}

static void add_grip(window *self, SDL_FRect area, const box_track *track, grip kind)
{
    widget_add(self,
               (widget){area, press_grip, .release = release_grip,
                        .index = (int)(track - self->view->boxes.items), .detail = (int)kind});
}

static uint32_t color_of(const window *self, const box_track *track)
{
    return track->id == self->boxes.selected ? accent : bright;
}

static SDL_FRect on_canvas(const window *self, lf_rect rect)
{
    const lf_chain *chain = &self->view->picture.chain;
    return canvas_from_pixels(
        self->canvas,
        picture_to_window(&self->picture,
                          lf_chain_move_rect(chain, chain->count, &self->picture.format, rect)));
}

void box_editor_draw_boxes(window *self)
{
    const picture_view *frame = &self->view->picture;
    const int64_t id_offset = self->view->sought_labels > 0 ? LF_BOX_SERIES * LF_IDS_IN_SERIES : 0;
    for (int i = 0; self->boxes.is_open && i < frame->region_count; i++) {
        const lf_region *region = &frame->regions[i];
        const box_track *track = region->label < self->view->sought_labels
                                     ? NULL
                                     : find_box_track(&self->view->boxes, region->id - id_offset);
        if (!track)
            continue;
        box_track here = *track;
        here.bounds = region->bounds;
        const lf_rect bounds = as_dragged(self, here).bounds;
        const SDL_FRect area = on_canvas(self, bounds),
                        corner = on_canvas(
                            self, (lf_rect){bounds.x + bounds.w, bounds.y + bounds.h, 0, 0}),
                        knob = {corner.x - handle / 2, corner.y - handle / 2, handle, handle};
        canvas_outline(self->canvas, area, 4, ink);
        canvas_outline(self->canvas, area, 2, color_of(self, track));
        add_grip(self, area, track, PLACE);
        if (track->is_span) {
            canvas_rect(self->canvas, knob, 3, color_of(self, track));
            add_grip(self, knob, track, SIZE);
        }
    }
}

static void draw_lanes(window *self, SDL_FRect lanes)
{
    const box_tracks *tracks = &self->view->boxes;
    const sightings *input = &self->view->input.sightings;
    self->boxes.timeline_width = lanes.w;
    for (const box_track *track = tracks->items; track < tracks->items + tracks->count; track++) {
        const box_track shown = as_dragged(self, *track);
        const float left = lanes.w * (float)sightings_share(input, shown.start),
                    width = fmaxf(lanes.w * (float)sightings_share(input, shown.end) - left, 4),
                    end_width = fminf(handle, width / 3);
        const SDL_FRect bar = {lanes.x + left,
                               lanes.y + lane_height * (float)((track->id - 1) % LANES), width,
                               lane_height - 3};
        canvas_rect(self->canvas, bar, 4,
                    with_alpha(color_of(self, track), track->is_span ? 0xff : 0x90));
        add_grip(self, bar, track, TIMES);
        add_grip(self, (SDL_FRect){bar.x, bar.y, end_width, bar.h}, track, START);
        add_grip(self, (SDL_FRect){bar.x + width - end_width, bar.y, end_width, bar.h}, track, END);
    }
    canvas_rect(self->canvas,
                (SDL_FRect){lanes.x +
                                lanes.w * (float)sightings_share(input, self->view->input.time) -
                                0.5f,
                            lanes.y, 1, lanes.h},
                0, dim);
}

void box_editor_draw_timeline(window *self, SDL_FRect *room)
{
    const struct {
        const char *text;
        widget action;
    } buttons[] = {
        {"Done", {.press = box_editor_press_toggle, .hint = "Leave the boxes as they are (b)"}},
        {"Save",
         {.press = send_command,
          .command = "save-boxes",
          .hint = "Write a file for --boxes (Enter)"}},
        {"Delete", {.press = remove_selected, .hint = "Remove the blue box (Delete)"}}};
    const float lanes_height = has_timeline(self) ? LANES * lane_height : 0,
                height = bar_height + lanes_height;
    const SDL_FRect whole = {room->x, room->y + room->h - height, room->w, height};
    widget_add(self, (widget){.area = whole});
    canvas_rect(self->canvas, whole, 12, backdrop);
    float right = whole.x + whole.w - 4;
    for (int i = 0; i < LF_COUNT(buttons); i++) {
        widget button = buttons[i].action;
        const float width = button_width(self, buttons[i].text);
        button.area = (SDL_FRect){right - width, whole.y + 4, width, bar_height - 8};
        button_draw(self, button, buttons[i].text, false);
        right -= width + 4;
    }
    canvas_text(self->canvas, whole.x + padding, whole.y + 23,
                (text_style){13, dim, false, ALIGN_LEFT, right - whole.x - padding}, "%s",
                self->view->boxes.has_more
                    ? "There are too many boxes to show all."
                    : "Drag to add a box. Drag it, its corner or its bar to change it.");
    if (lanes_height > 0)
        draw_lanes(self, (SDL_FRect){whole.x + seek_label_width, whole.y + bar_height,
                                     whole.w - 2 * seek_label_width, lanes_height});
    take_bottom(room, height);
}
