#include "window/review/gallery.h"

#include "window/widgets/theme.h"

enum { COLUMNS = 3 };

static const float tile_size = 74, tile_step = 80, row_step = 96, tiles_top = 62;

// An unfinished track grows, and its picture must not be read again each time.
static const double pictured_after = 0.5;

static const lf_recorded_tracks *tracks_of(const gallery *self)
{
    static const lf_recorded_tracks none;
    const project_outcome *all = client_view(self->client)->review.outcome;
    return all ? &all->record->tracks : &none;
}

static int tile_at(const gallery *self, SDL_FPoint point)
{
    const int column = av_clip((int)((point.x - self->corner.x) / tile_step), 0, COLUMNS - 1),
              row = av_clip((int)((point.y - self->corner.y) / row_step), 0,
                            FFMAX(self->rows.shown - 1, 0));
    return FFMIN((self->rows.first + row) * COLUMNS + column, tracks_of(self)->count - 1);
}

// The first in which it is found after a moment, or else the last before that.
static const lf_stay *pictured_stay(const lf_recorded_track *track)
{
    const lf_stay *best = NULL;
    double first_found = 0;
    for (const lf_stay *stay = track->stays; stay < track->stays + track->count; stay++) {
        if (best && stay->start > first_found + pictured_after)
            break;
        if (stay->state == LF_FOUND) {
            first_found = best ? first_found : stay->start;
            best = stay;
        }
    }
    return best ? best : track->stays;
}

static void press_tile(const widget_event *event)
{
    gallery *self = event->owner;
    track_editor_select(self->tracks, tracks_of(self)->items[event->target->index]->id);
}

static void release_tile(const widget_event *event)
{
    gallery *self = event->owner;
    const lf_recorded_tracks *tracks = tracks_of(self);
    const lf_recorded_track *pressed = track_editor_track(self->tracks);
    const int first = event->target->index, last = tile_at(self, event->mouse->at);
    if (!pressed || first >= tracks->count || tracks->items[first] != pressed)
        return;
    const bool is_shown = lf_stay_at(pressed, time_shown_in(client_view(self->client))) != NULL;
    const command_word time = real_word(lf_time_within_frame(pictured_stay(pressed)->start));
    AVBPrint ids;
    av_bprint_init(&ids, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (int i = FFMIN(first, last); i <= FFMAX(first, last); i++)
        av_bprintf(&ids, "%s%" PRId64, ids.len ? "," : "", tracks->items[i]->id);
    if (SEND(self->client, "spare", ids.str, pressed->is_spared ? "off" : "on") && !is_shown)
        SEND(self->client, "seek", time.text);
    av_bprint_finalize(&ids, NULL);
}

// A square around the box. Around a line of text that would show other lines too, so it gets its
// start.
static lf_rect pictured_area(lf_rect box, lf_rect frame)
{
    if (box.w > 2 * box.h)
        return (lf_rect){box.x, box.y, FFMIN(box.w, 4 * box.h), box.h};
    const int side = FFMIN3(FFMAX(box.w, box.h), frame.w, frame.h);
    return (lf_rect){av_clip(box.x + (box.w - side) / 2, 0, frame.w - side),
                     av_clip(box.y + (box.h - side) / 2, 0, frame.h - side), side, side};
}

static void draw_tile(gallery *self, int index, SDL_FRect area, bool is_dragged_over)
{
    canvas *drawing = ui_canvas(self->ui);
    const lf_recorded_track *track = tracks_of(self)->items[index];
    const lf_stay *stay = pictured_stay(track);
    const bool is_hovered =
        ui_add(self->ui, (widget){area, self, press_tile, .release = release_tile, .index = index,
                                  .hint = track->is_spared
                                              ? "Click to hide it again"
                                              : "Click to leave it visible, or drag over several"});
    const lf_rect part =
        pictured_area(stay->bounds, lf_format_bounds(&self->tracks->viewport->picture.format));
    const GLuint texture = previews_get(self->previews, stay->start, part);
    const float height = area.h * (float)part.h / (float)part.w;
    const uint32_t color = track->is_spared ? go_green : accent;
    if (track->is_spared || is_hovered || is_dragged_over || track->id == self->tracks->selected)
        canvas_rect(drawing, (SDL_FRect){area.x - 2, area.y - 2, area.w + 4, area.h + 4}, 10,
                    track->is_spared ? go_green : bright);
    canvas_rect(drawing, area, 8, 0x1c2130ff);
    if (texture)
        canvas_image(drawing, (SDL_FRect){area.x, area.y + (area.h - height) / 3, area.w, height},
                     part.w == part.h ? 8 : 0, texture, track->is_spared ? 0xffffffff : 0xb4b4b4ff);
    canvas_rect(drawing, (SDL_FRect){area.x + area.w - 26, area.y + area.h - 26, 24, 24}, 12,
                color);
    icon_draw(drawing, track->is_spared ? ICON_EYE : ICON_CROSSED_EYE,
              (SDL_FPoint){area.x + area.w - 14, area.y + area.h - 14}, ink);
    canvas_text(drawing, area.x + area.w / 2, area.y + area.h + 14,
                (text_style){11, dim, false, ALIGN_CENTRE, area.w + 4}, "%s",
                track_title(track).text);
}

static void draw_state(const gallery *self, SDL_FRect area)
{
    canvas *drawing = ui_canvas(self->ui);
    const review_view *review = &client_view(self->client)->review;
    const lf_recorded_tracks *tracks = tracks_of(self);
    const text_style small = {12, review->failure[0] ? alarm_red : dim, false, ALIGN_LEFT,
                              area.w - 2 * padding};
    int spared = 0;
    for (int i = 0; i < tracks->count; i++)
        spared += tracks->items[i]->is_spared;
    if (review->failure[0])
        canvas_text(drawing, area.x + padding, area.y + 48, small, "The search has failed.");
    else if (!review->is_complete)
        progress_bar_draw(drawing,
                          (SDL_FRect){area.x + padding, area.y + 42, area.w - 2 * padding, 5},
                          review->share);
    else if (tracks->count == 0)
        canvas_paragraph(drawing, area.x + padding, area.y + 48, small, help_line_height, 3,
                         "Nothing so far. Choose what to hide, or drag around it in the picture.");
    else
        canvas_text(drawing, area.x + padding, area.y + 48, small, "%d found, %d left visible",
                    tracks->count, spared);
}

void gallery_draw(gallery *self, SDL_FRect area)
{
    const review_view *review = &client_view(self->client)->review;
    const int count = tracks_of(self)->count;
    char heading[32] = "Tracks";
    if (!review->is_complete && !review->failure[0])
        snprintf(heading, sizeof heading, "Searching, %.0f%%", 100 * review->share);
    scroll_fit(&self->rows, lf_divide_up(count, COLUMNS), area.h - tiles_top, row_step,
               self->rows.selected);
    static const char *const stop[] = {"analyze", "off", NULL};
    panel_frame_draw(self->ui,
                     &(panel_frame){area, heading,
                                    words_widget(self->client, stop,
                                                 "Cancel the review, and search while it plays"),
                                    &self->rows, area.y + tiles_top, row_step});
    draw_state(self, area);
    self->corner = (SDL_FPoint){area.x + 14, area.y + tiles_top};
    const widget *held = ui_held_widget(self->ui);
    const int pressed = held && held->release == release_tile ? held->index : -1,
              reached = pressed < 0 ? -1 : tile_at(self, ui_pointer(self->ui)->at);
    for (int i = 0, index = self->rows.first * COLUMNS;
         i < self->rows.shown * COLUMNS && index < count; i++, index++) {
        const div_t place = div(i, COLUMNS);
        draw_tile(self, index,
                  (SDL_FRect){self->corner.x + tile_step * (float)place.rem,
                              self->corner.y + row_step * (float)place.quot, tile_size, tile_size},
                  index >= FFMIN(pressed, reached) && index <= FFMAX(pressed, reached));
    }
}
