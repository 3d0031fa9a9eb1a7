#include "window/review/timeline.h"

#include "window/widgets/controls.h"
#include "window/widgets/theme.h"

enum { LANES = 4 };

static const float header_height = 38, thumbnail_height = 34, lane_height = 9, waveform_height = 24,
                   inset = 10, end_reach = 5;
static const double shortest_view = 1, zoom_step = 1.5;

void timeline_reset(timeline *self)
{
    *self = (timeline){self->ui, self->client, self->previews, .tracks = self->tracks};
}

static time_span whole_span(const timeline *self)
{
    const sightings *input = &client_view(self->client)->input.sightings;
    return (time_span){input->start, input->end};
}

static time_span shown_span(const timeline *self)
{
    return span_is_set(self->shown) ? self->shown : whole_span(self);
}

// Times outside the view are at its edges.
static float x_of(const timeline *self, double time)
{
    const time_span shown = shown_span(self);
    return self->strip.x +
           self->strip.w * (float)av_clipd((time - shown.start) / (shown.end - shown.start), 0, 1);
}

static double time_at(const timeline *self, float x)
{
    const time_span shown = shown_span(self);
    return shown.start +
           (shown.end - shown.start) * av_clipd((x - self->strip.x) / self->strip.w, 0, 1);
}

static bool is_in_view(const timeline *self, double start, double end)
{
    return end >= shown_span(self).start && start <= shown_span(self).end;
}

static void show_from(timeline *self, double start, double length)
{
    const time_span whole = whole_span(self);
    length = fmin(fmax(length, shortest_view), whole.end - whole.start);
    start = fmax(fmin(start, whole.end - length), whole.start);
    self->shown = (time_span){start, start + length};
}

// That time stays in its place.
static void zoom(timeline *self, double time, int steps)
{
    const time_span shown = shown_span(self);
    const double length = shown.end - shown.start,
                 wanted = fmax(length * pow(zoom_step, -steps), shortest_view);
    show_from(self, time - (time - shown.start) * wanted / length, wanted);
}

static void scroll_strip(const widget_event *event)
{
    timeline *self = event->owner;
    const time_span shown = shown_span(self);
    if (SDL_GetModState() & KMOD_SHIFT)
        show_from(self, shown.start - event->notches * (shown.end - shown.start) / 8,
                  shown.end - shown.start);
    else
        zoom(self, time_at(self, event->mouse->at.x), event->notches);
}

static void press_zoom(const widget_event *event)
{
    timeline *self = event->owner;
    zoom(self, client_view(self->client)->input.time, event->target->index);
}

static void seek_to_pointer(const widget_event *event)
{
    const timeline *self = event->owner;
    SEND(self->client, "seek", real_word(time_at(self, event->mouse->at.x)).text);
}

// A second press in the same place takes the mark away.
static void press_mark(const widget_event *event)
{
    timeline *self = event->owner;
    const time_span whole = whole_span(self),
                    old = span_is_set(self->marked) ? self->marked : whole;
    const double time = time_shown_in(client_view(self->client));
    self->marked = event->target->index ? (time_span){time > old.start ? old.start : whole.start,
                                                      time == old.end ? whole.end : time}
                                        : (time_span){time == old.start ? whole.start : time,
                                                      time < old.end ? old.end : whole.end};
    if (self->marked.start <= whole.start && self->marked.end >= whole.end)
        self->marked = (time_span){0};
}

static void press_next_doubt(const widget_event *event)
{
    timeline *self = event->owner;
    self->sound = (time_span){0};
    track_editor_show_doubt(self->tracks, self->tracks->doubt_place + 1);
}

static button icon_button(icon shape, widget target, bool is_enabled)
{
    target.press = is_enabled ? target.press : NULL;
    return (button){.widget = target, .icon = shape};
}

static void draw_header(timeline *self, SDL_FRect row)
{
    static const char *const step_back[] = {"step", "back", NULL};
    studio_client *client = self->client;
    const studio_view *view = client_view(client);
    const time_span whole = whole_span(self);
    const bool moves = span_is_set(whole);
    const int doubt_count = view->review.outcome->doubts.count;
    char doubts_text[48];
    snprintf(doubts_text, sizeof doubts_text, doubt_count ? "Next doubt (%d)" : "No doubts",
             doubt_count);
    const button left[] = {
        icon_button(view->input.paused ? ICON_PLAY : ICON_PAUSE,
                    command_widget(client, "pause", "Pause or go on (Space)"), moves),
        icon_button(ICON_STEP_BACK, words_widget(client, step_back, "One frame back (,)"), moves),
        icon_button(ICON_STEP_ON, command_widget(client, "step", "One frame on (.)"), moves),
        icon_button(
            ICON_MARK_IN,
            (widget){.owner = self, .press = press_mark, .hint = "Export from this frame on"},
            moves),
        icon_button(
            ICON_MARK_OUT,
            (widget){
                .owner = self, .press = press_mark, .index = 1, .hint = "Export up to this frame"},
            moves)};
    const button right[] = {
        icon_button(ICON_PLUS,
                    (widget){.owner = self,
                             .press = press_zoom,
                             .index = 2,
                             .hint = "Zoom in; or turn the wheel on the timeline"},
                    moves),
        icon_button(ICON_MINUS,
                    (widget){.owner = self,
                             .press = press_zoom,
                             .index = -2,
                             .hint = "Zoom out; Shift and the wheel scroll"},
                    moves),
        icon_button(ICON_REDO, command_widget(client, "redo", "Redo (Ctrl-y)"),
                    view->review.can_redo),
        icon_button(ICON_UNDO, command_widget(client, "undo", "Undo (Ctrl-z)"),
                    view->review.can_undo),
        {doubts_text,
         {.owner = self,
          .press = doubt_count ? press_next_doubt : NULL,
          .hint = "Go to where something may be uncovered"},
         .icon = ICON_DOUBT}};
    const float from = buttons_draw_from_left(self->ui, left, LF_COUNT(left), row, 4) + gap,
                to = buttons_draw_from_right(self->ui, right, LF_COUNT(right) - (row.w < 480), row,
                                             4);
    if (moves && to - from > 100)
        canvas_text(ui_canvas(self->ui), from, row.y + 19,
                    (text_style){13, bright, false, ALIGN_LEFT, to - from}, "%s.%d  /  %s",
                    write_time(view->input.time).text, (int)(view->input.time * 10) % 10,
                    write_time(whole.end).text);
}

static void fill_span(const timeline *self, double start, double end, SDL_FRect row, float radius,
                      uint32_t color)
{
    const float left = x_of(self, start);
    if (is_in_view(self, start, end))
        canvas_rect(ui_canvas(self->ui),
                    (SDL_FRect){left, row.y, fmaxf(x_of(self, end) - left, 2), row.h}, radius,
                    color);
}

// Their times are rounded, so that most stay the same while the view moves.
static void draw_thumbnails(timeline *self, SDL_FRect row)
{
    const picture *shown = &self->tracks->viewport->picture;
    const int count =
        av_clip((int)lround(row.w / (row.h * fmax(shown->aspect, 0.5))), 1, PREVIEW_COUNT / 4);
    const float width = row.w / (float)count;
    const double step = exp2(floor(log2(time_at(self, row.x + width) - time_at(self, row.x))));
    ui_add(self->ui, (widget){row, self, .drag = seek_to_pointer});
    for (int i = 0; i < count; i++) {
        const SDL_FRect area = {row.x + width * (float)i, row.y, width - 1, row.h};
        const double time =
            fmax(floor(time_at(self, area.x + width / 2) / step) * step, whole_span(self).start);
        const GLuint texture = previews_get(self->previews, time, lf_format_bounds(&shown->format));
        if (texture)
            canvas_image(ui_canvas(self->ui), area, 3, texture, 0xffffffff);
        else
            canvas_rect(ui_canvas(self->ui), area, 3, card);
    }
}

// Gives each track, in the order of their starts, the first lane that is free, or else the one that
// is free soonest. `ends` begins as zeros.
static int take_lane(double ends[LANES], const lf_recorded_track *track)
{
    int best = 0;
    for (int lane = 1; lane < LANES && ends[best] > fmax(lf_track_start(track), 0); lane++)
        best = ends[lane] < ends[best] ? lane : best;
    ends[best] = fmax(ends[best], lf_track_end(track));
    return best;
}

static void press_lanes(const widget_event *event)
{
    timeline *self = event->owner;
    const lf_recorded_tracks *tracks = &client_view(self->client)->review.outcome->record->tracks;
    const SDL_FPoint at = event->mouse->at;
    double ends[LANES] = {0};
    int64_t id = 0;
    for (int i = 0; i < tracks->count; i++) {
        const lf_recorded_track *track = tracks->items[i];
        if (take_lane(ends, track) == (int)((at.y - event->target->area.y) / lane_height) &&
            lf_track_start(track) <= time_at(self, at.x + 1) &&
            lf_track_end(track) >= time_at(self, at.x - 1))
            id = track->id;
    }
    self->sound = (time_span){0};
    track_editor_select(self->tracks, id);
}

static widget_action release_end;

// The selected track's times, as they would be if the button were released now.
static time_span dragged_times(const timeline *self, const lf_recorded_track *track)
{
    const widget *held = ui_held_widget(self->ui);
    const double time = time_at(self, ui_pointer(self->ui)->at.x), least = 0.02;
    const time_span span = {lf_track_start(track), lf_track_end(track)};
    if (!held || held->release != release_end || !pointer_has_dragged(ui_pointer(self->ui)))
        return span;
    return held->index ? (time_span){span.start, fmax(time, span.start + least)}
                       : (time_span){fmin(time, span.end - least), span.end};
}

static void release_end(const widget_event *event)
{
    const timeline *self = event->owner;
    const lf_recorded_track *track = track_editor_track(self->tracks);
    if (!track || !pointer_has_dragged(event->mouse))
        return;
    const time_span span = dragged_times(self, track);
    track_editor_send(self->tracks, "time-track", span_word(span.start, span.end).text);
}

static void draw_selected_bar(timeline *self, const lf_recorded_track *track, SDL_FRect lane)
{
    const time_span span = dragged_times(self, track);
    fill_span(self, span.start, span.end, lane, 3, bright);
    for (int side = 0; side < 2; side++) {
        const double time = side ? span.end : span.start;
        const SDL_FRect knob = {x_of(self, time) - end_reach, lane.y - 3, 2 * end_reach,
                                lane.h + 6};
        if (!is_in_view(self, time - 1e-3, time + 1e-3))
            continue;
        canvas_rect(ui_canvas(self->ui), (SDL_FRect){knob.x + 2, knob.y, knob.w - 4, knob.h}, 3,
                    bright);
        ui_add(self->ui, (widget){knob, self, .drag = seek_to_pointer, .release = release_end,
                                  .index = side, .hint = "Drag to shorten or lengthen the track"});
    }
}

static void draw_lanes(timeline *self, const project_outcome *all, SDL_FRect area)
{
    const lf_recorded_track *selected = NULL;
    SDL_FRect selected_lane = {0};
    double ends[LANES] = {0};
    // A bar that adds less than a unit to one of the same colour is left out, for a long file's
    // sake.
    float drawn_until[LANES][2] = {0};
    ui_add(self->ui, (widget){area, self, press_lanes, .drag = seek_to_pointer});
    for (int i = 0; i < all->record->tracks.count; i++) {
        const lf_recorded_track *track = all->record->tracks.items[i];
        const int index = take_lane(ends, track);
        const SDL_FRect lane = {area.x, area.y + lane_height * (float)index, area.w,
                                lane_height - 2};
        const float right = x_of(self, lf_track_end(track));
        float *until = &drawn_until[index][track->is_spared];
        if (track->id == self->tracks->selected) {
            selected = track;
            selected_lane = lane;
        } else if (right >= *until + 1) {
            fill_span(self, lf_track_start(track), lf_track_end(track), lane, 3,
                      track_color(self->tracks, track));
            *until = right;
        }
    }
    if (selected)
        draw_selected_bar(self, selected, selected_lane);
}

static void draw_doubts(const timeline *self, const doubts *list, SDL_FRect row)
{
    float drawn_until = 0;
    for (int i = 0; i < list->count; i++) {
        const doubt *own = &list->items[i];
        if (x_of(self, own->end) < drawn_until + 1)
            continue;
        fill_span(self, own->start, own->end, row, 1, amber);
        drawn_until = x_of(self, own->end);
    }
}

static void drag_waveform(const widget_event *event)
{
    timeline *self = event->owner;
    const double from = time_at(self, event->mouse->pressed_at.x),
                 to = time_at(self, event->mouse->at.x);
    const lf_sound_edits *made = &client_view(self->client)->review.outcome->sound;
    track_editor_select(self->tracks, 0);
    self->sound = pointer_has_dragged(event->mouse) ? (time_span){fmin(from, to), fmax(from, to)}
                                                    : (time_span){0};
    for (int i = 0; !span_is_set(self->sound) && i < made->count; i++)
        if (made->items[i].start <= from && from <= made->items[i].end)
            self->sound = (time_span){made->items[i].start, made->items[i].end};
}

static void draw_waveform(timeline *self, const lf_sound_edits *made, SDL_FRect row)
{
    const float step = 2;
    ui_add(self->ui, (widget){row, self, .drag = drag_waveform,
                              .hint = "Drag over the sound to silence or bleep it"});
    canvas_rect(ui_canvas(self->ui), row, 3, card);
    for (int i = 0; (float)(i + 1) * step <= row.w; i++) {
        const float x = row.x + step * (float)i,
                    height = fmaxf(row.h * sqrtf(previews_peak(self->previews, time_at(self, x),
                                                               time_at(self, x + step))),
                                   1);
        canvas_rect(ui_canvas(self->ui), (SDL_FRect){x, row.y + (row.h - height) / 2, step, height},
                    0, 0x6b7690ff);
    }
    for (int i = 0; i < made->count; i++) {
        const lf_sound_edit *own = &made->items[i];
        fill_span(self, own->start, own->end, row, 3,
                  with_alpha(own->is_bleep ? amber : alarm_red, 0xb0));
    }
    if (span_is_set(self->sound))
        fill_span(self, self->sound.start, self->sound.end, row, 3, with_alpha(bright, 0x60));
}

static void draw_hatching(const timeline *self, double start, double end)
{
    const SDL_FRect strip = self->strip;
    if (start >= end)
        return;
    fill_span(self, start, end, strip, 0, with_alpha(ink, 0xa0));
    const float right = x_of(self, end);
    for (int i = 0; i < (int)((right - x_of(self, start)) / 14) - 1; i++) {
        const float x = right - 14 * (float)i;
        canvas_line(ui_canvas(self->ui), (SDL_FPoint){x, strip.y},
                    (SDL_FPoint){x - 20, strip.y + strip.h}, 1, rule);
    }
}

// What is not searched yet is hatched, and what is not marked for an export is dark.
static void draw_shading(const timeline *self, const lf_record *record)
{
    const SDL_FRect strip = self->strip;
    const time_span whole = whole_span(self);
    const lf_searched_span first = record->searched[0], early = record->searched[1];
    const bool has_early = early.until > fmax(early.from, first.until);
    draw_hatching(self, first.until, has_early ? early.from : whole.end);
    if (has_early)
        draw_hatching(self, early.until, whole.end);
    if (span_is_set(self->marked)) {
        fill_span(self, whole.start, self->marked.start, strip, 0, with_alpha(ink, 0xc0));
        fill_span(self, self->marked.end, whole.end, strip, 0, with_alpha(ink, 0xc0));
        fill_span(self, self->marked.start, self->marked.end,
                  (SDL_FRect){strip.x, strip.y - 3, strip.w, 2}, 0, go_green);
    }
}

// The view turns a page when the playhead leaves it, but not while the user holds the button.
static void follow_playhead(timeline *self, double time)
{
    const time_span shown = shown_span(self);
    if (time != self->last_time && !is_in_view(self, time, time) && !ui_pointer(self->ui)->is_down)
        show_from(self, time - (shown.end - shown.start) / 10, shown.end - shown.start);
    self->last_time = time;
}

void timeline_draw(timeline *self, SDL_FRect *room)
{
    const studio_view *view = client_view(self->client);
    const project_outcome *all = view->review.outcome;
    const float lanes_top = thumbnail_height + 8, sound_top = lanes_top + LANES * lane_height + 2,
                strip_height = view->input.has_sound ? sound_top + waveform_height : sound_top - 4,
                height = header_height + (span_is_set(whole_span(self)) ? strip_height + inset : 0);
    const SDL_FRect whole = {room->x, room->y + room->h - height, room->w, height},
                    strip = self->strip = (SDL_FRect){whole.x + inset, whole.y + header_height,
                                                      whole.w - 2 * inset, strip_height};
    take_bottom(room, height);
    ui_add(self->ui, (widget){.area = whole});
    canvas_rect(ui_canvas(self->ui), whole, 12, backdrop);
    draw_header(self, (SDL_FRect){strip.x, whole.y + 5, strip.w, 28});
    if (!span_is_set(whole_span(self)))
        return;
    follow_playhead(self, view->input.time);
    ui_add(self->ui, (widget){strip, self, .drag = seek_to_pointer, .scroll = scroll_strip});
    draw_thumbnails(self, (SDL_FRect){strip.x, strip.y, strip.w, thumbnail_height});
    draw_doubts(self, &all->doubts,
                (SDL_FRect){strip.x, strip.y + thumbnail_height + 2, strip.w, 4});
    draw_lanes(self, all, (SDL_FRect){strip.x, strip.y + lanes_top, strip.w, LANES * lane_height});
    if (view->input.has_sound)
        draw_waveform(self, &all->sound,
                      (SDL_FRect){strip.x, strip.y + sound_top, strip.w, waveform_height});
    draw_shading(self, all->record);
    fill_span(self, view->input.time, view->input.time,
              (SDL_FRect){strip.x, strip.y - 3, strip.w, strip.h + 6}, 1, bright);
}
