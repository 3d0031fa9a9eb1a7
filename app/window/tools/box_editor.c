#include "window/tools/box_editor.h"

#include "window/panels/seek_bar.h"
#include "window/widgets/controls.h"
#include "window/widgets/theme.h"

static const double new_box_seconds = 3, shortest_seconds = 0.05;
static const float handle_size = 12, lane_height = 16, bar_height = 36;

enum { LANES = 4 };

// What dragging a handle changes. It is the widget's `detail`, and `index` is the box's place among
// the view's tracks. The last three lie in the lanes.
typedef enum { DRAG_POSITION, DRAG_SIZE, DRAG_TIMES, DRAG_START, DRAG_END } handle_kind;

static command_word describe_span(const box_track *track)
{
    command_word result;
    const lf_rect area = track->bounds;
    snprintf(result.text, sizeof result.text,
             isfinite(track->end) ? "%d,%d,%d,%d@%.3f-%.3f" : "%d,%d,%d,%d@%.3f-", area.x, area.y,
             area.w, area.h, fmax(track->start, 0), track->end);
    return result;
}

static bool has_timeline(const box_editor *self)
{
    const sightings *input = &client_view(self->client)->input.sightings;
    return input->end > input->start;
}

void box_editor_toggle(box_editor *self)
{
    self->is_open = !self->is_open && !client_view(self->client)->is_export;
    self->selected = 0;
    if (self->is_open && has_timeline(self))
        SEND(self->client, "pause", "on");
}

static void press_toggle(const widget_event *event)
{
    box_editor_toggle(event->owner);
}

widget box_editor_toggle_widget(box_editor *self, const char *hint)
{
    return (widget){.owner = self, .press = press_toggle, .hint = hint};
}

void box_editor_add(box_editor *self, lf_rect area)
{
    const double now = client_view(self->client)->input.time;
    const box_track track = {.bounds = area,
                             .start = has_timeline(self) ? now : 0,
                             .end = has_timeline(self) ? now + new_box_seconds : INFINITY};
    if (SEND(self->client, "add-box", describe_span(&track).text))
        self->selected = client_view(self->client)->boxes.items[0].id;
}

static void remove_selected(box_editor *self)
{
    if (!self->selected)
        ui_show_message(self->ui, "click a box first");
    else if (SEND(self->client, "remove-box", integer_word(self->selected).text))
        self->selected = 0;
}

static void press_delete(const widget_event *event)
{
    remove_selected(event->owner);
}

bool box_editor_handle_key(box_editor *self, SDL_Keycode key)
{
    if (!self->is_open)
        return false;
    if (key == SDLK_DELETE || key == SDLK_BACKSPACE)
        remove_selected(self);
    else if (key == SDLK_RETURN)
        SEND(self->client, "save-boxes");
    else
        return false;
    return true;
}

static void drag_times(const box_editor *self, handle_kind held, box_track *track)
{
    const sightings *input = &client_view(self->client)->input.sightings;
    const pointer *mouse = ui_pointer(self->ui);
    const double by = (mouse->at.x - mouse->pressed_at.x) / self->lanes_width *
                      (input->end - input->start),
                 start = fmax(track->start, input->start), end = fmin(track->end, input->end);
    if (held == DRAG_TIMES) {
        track->start = fmax(fmin(start + by, input->end - shortest_seconds), input->start);
        track->end = track->start + end - start;
    } else if (held == DRAG_START) {
        track->start = fmax(fmin(start + by, end - shortest_seconds), input->start);
    } else {
        track->end = fmax(fmin(end + by, input->end), start + shortest_seconds);
    }
}

static widget_action release_handle;

static bool is_dragged(const box_editor *self, const box_track *track)
{
    const widget *held = ui_held_widget(self->ui);
    return held && held->release == release_handle && track->id == self->selected &&
           pointer_has_dragged(ui_pointer(self->ui));
}

// The box as it would be if the button were released now.
static box_track as_dragged(const box_editor *self, box_track track)
{
    if (!is_dragged(self, &track))
        return track;
    const handle_kind held = (handle_kind)ui_held_widget(self->ui)->detail;
    const lf_point by = viewport_dragged_pixels(self->viewport);
    if (held == DRAG_POSITION) {
        track.bounds.x += (int)by.x;
        track.bounds.y += (int)by.y;
    } else if (held == DRAG_SIZE) {
        track.bounds.w = FFMAX(track.bounds.w + (int)by.x, 2);
        track.bounds.h = FFMAX(track.bounds.h + (int)by.y, 2);
    } else if (track.is_span) {
        drag_times(self, held, &track);
    }
    return track;
}

static void press_handle(const widget_event *event)
{
    box_editor *self = event->owner;
    self->selected = client_view(self->client)->boxes.items[event->target->index].id;
}

static void release_handle(const widget_event *event)
{
    box_editor *self = event->owner;
    const handle_kind held = (handle_kind)event->target->detail;
    const box_track *track = find_box_track(&client_view(self->client)->boxes, self->selected);
    if (!track)
        return;
    const box_track wanted = as_dragged(self, *track);
    const command_word id = integer_word(wanted.id);
    const bool has_moved = is_dragged(self, track);
    if (has_moved && held == DRAG_POSITION)
        SEND(self->client, "move-box", id.text,
             integer_word(wanted.bounds.x - track->bounds.x).text,
             integer_word(wanted.bounds.y - track->bounds.y).text);
    else if (has_moved && wanted.is_span)
        SEND(self->client, "set-box", id.text, describe_span(&wanted).text);
    else if (has_moved)
        ui_show_message(self->ui, "this box goes frame by frame, so its times stay");
    if (held >= DRAG_TIMES) {
        const double time = held == DRAG_END ? wanted.end - shortest_seconds : wanted.start;
        SEND(self->client, "seek", real_word(fmax(time, 0)).text);
    }
}

static void add_handle(box_editor *self, SDL_FRect area, const box_track *track, handle_kind kind)
{
    ui_add(self->ui, (widget){area, self, press_handle, .release = release_handle,
                              .index = (int)(track - client_view(self->client)->boxes.items),
                              .detail = (int)kind});
}

static uint32_t color_of(const box_editor *self, const box_track *track)
{
    return track->id == self->selected ? accent : bright;
}

void box_editor_draw_boxes(box_editor *self)
{
    canvas *drawing = ui_canvas(self->ui);
    const studio_view *view = client_view(self->client);
    const picture_view *frame = &view->picture;
    const int64_t id_offset = view->first_box_label > 0 ? LF_BOX_SERIES * LF_IDS_IN_SERIES : 0;
    for (int i = 0; self->is_open && i < frame->region_count; i++) {
        const lf_region *region = &frame->regions[i];
        const box_track *track = region->label < view->first_box_label
                                     ? NULL
                                     : find_box_track(&view->boxes, region->id - id_offset);
        if (!track)
            continue;
        box_track here = *track;
        here.bounds = region->bounds;
        const lf_rect bounds = as_dragged(self, here).bounds;
        const SDL_FRect area = viewport_from_source(self->viewport, bounds),
                        corner = viewport_from_source(
                            self->viewport,
                            (lf_rect){bounds.x + bounds.w, bounds.y + bounds.h, 0, 0}),
                        knob = {corner.x - handle_size / 2, corner.y - handle_size / 2, handle_size,
                                handle_size};
        canvas_outline(drawing, area, 4, ink);
        canvas_outline(drawing, area, 2, color_of(self, track));
        add_handle(self, area, track, DRAG_POSITION);
        if (track->is_span) {
            canvas_rect(drawing, knob, 3, color_of(self, track));
            add_handle(self, knob, track, DRAG_SIZE);
        }
    }
}

static void draw_lanes(box_editor *self, SDL_FRect lanes)
{
    canvas *drawing = ui_canvas(self->ui);
    const studio_view *view = client_view(self->client);
    const box_tracks *tracks = &view->boxes;
    const sightings *input = &view->input.sightings;
    self->lanes_width = lanes.w;
    for (const box_track *track = tracks->items; track < tracks->items + tracks->count; track++) {
        const box_track shown = as_dragged(self, *track);
        const float left = lanes.w * (float)sightings_share(input, shown.start),
                    width = fmaxf(lanes.w * (float)sightings_share(input, shown.end) - left, 4),
                    end_width = fminf(handle_size, width / 3);
        const SDL_FRect bar = {lanes.x + left,
                               lanes.y + lane_height * (float)((track->id - 1) % LANES), width,
                               lane_height - 3};
        canvas_rect(drawing, bar, 4,
                    with_alpha(color_of(self, track), track->is_span ? 0xff : 0x90));
        add_handle(self, bar, track, DRAG_TIMES);
        add_handle(self, (SDL_FRect){bar.x, bar.y, end_width, bar.h}, track, DRAG_START);
        add_handle(self, (SDL_FRect){bar.x + width - end_width, bar.y, end_width, bar.h}, track,
                   DRAG_END);
    }
    canvas_rect(
        drawing,
        (SDL_FRect){lanes.x + lanes.w * (float)sightings_share(input, view->input.time) - 0.5f,
                    lanes.y, 1, lanes.h},
        0, dim);
}

void box_editor_draw_timeline(box_editor *self, SDL_FRect *room)
{
    canvas *drawing = ui_canvas(self->ui);
    const button buttons[] = {
        {"Done", box_editor_toggle_widget(self, "Leave the boxes as they are (b)"), .is_on = false},
        {"Save", command_widget(self->client, "save-boxes", "Write a file for --boxes (Enter)"),
         .is_on = false},
        {"Delete",
         {.owner = self, .press = press_delete, .hint = "Remove the blue box (Delete)"},
         .is_on = false}};
    const float lanes_height = has_timeline(self) ? LANES * lane_height : 0,
                height = bar_height + lanes_height;
    const SDL_FRect whole = {room->x, room->y + room->h - height, room->w, height};
    ui_add(self->ui, (widget){.area = whole});
    canvas_rect(drawing, whole, 12, backdrop);
    const float right =
        buttons_draw_from_right(self->ui, buttons, LF_COUNT(buttons),
                                (SDL_FRect){whole.x, whole.y + 4, whole.w - 4, bar_height - 8}, 4);
    canvas_text(drawing, whole.x + padding, whole.y + 23,
                (text_style){13, dim, false, ALIGN_LEFT, right - whole.x - padding}, "%s",
                client_view(self->client)->boxes.has_more
                    ? "There are too many boxes to show all."
                    : "Drag to add a box. Drag it, its corner or its bar to change it.");
    if (lanes_height > 0)
        draw_lanes(self, (SDL_FRect){whole.x + seek_label_width, whole.y + bar_height,
                                     whole.w - 2 * seek_label_width, lanes_height});
    take_bottom(room, height);
}
