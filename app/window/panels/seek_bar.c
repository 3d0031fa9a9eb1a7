#include "window/panels/seek_bar.h"

#include "window/widgets/controls.h"
#include "window/widgets/theme.h"

static const float height = 28;

// Each colour that has been seen gets a lane of its own.
static void draw_marks(const sightings *input, canvas *drawing, SDL_FRect area)
{
    unsigned colors = 0;
    for (int bin = 0; bin < SIGHTING_BINS; bin++)
        colors |= input->seen[bin];
    const float lane = area.h / (float)FFMAX(av_popcount(colors), 1), unit = area.w / SIGHTING_BINS;
    for (int color = 0; color < SIGHTING_COLORS; color++) {
        for (int begin = 0, end = 0; begin < SIGHTING_BINS; begin = ++end) {
            while (end < SIGHTING_BINS && input->seen[end] >> color & 1)
                end++;
            if (end > begin)
                canvas_rect(drawing,
                            (SDL_FRect){area.x + unit * (float)begin, area.y,
                                        fmaxf(unit * (float)(end - begin), 2), lane},
                            0, lf_label_color(color) << 8 | 0xff);
        }
        area.y += colors >> color & 1 ? lane : 0;
    }
}

static void draw_time(canvas *drawing, float x, float y, double time, uint32_t color)
{
    canvas_text(drawing, x, y, (text_style){12, color, false, ALIGN_CENTRE, 0}, "%s",
                write_time(time).text);
}

static void drag_bar(const widget_event *event)
{
    studio_client *client = event->owner;
    const sightings *input = &client_view(client)->input.sightings;
    const SDL_FRect area = event->target->area;
    const double share = av_clipd((event->mouse->at.x - area.x) / area.w, 0, 1);
    SEND(client, "seek", real_word(input->start + (input->end - input->start) * share).text);
}

void seek_bar_draw(ui_context *ui, studio_client *client, SDL_FRect *room)
{
    canvas *drawing = ui_canvas(ui);
    const studio_view *view = client_view(client);
    const sightings *input = &view->input.sightings;
    const double time = view->input.time;
    if (input->end <= input->start)
        return;
    // The bar reaches halfway into the window's margin.
    room->h += margin / 2;
    const SDL_FRect whole = {room->x, room->y + room->h - height, room->w, height};
    const SDL_FRect area = {whole.x + seek_label_width, whole.y, whole.w - 2 * seek_label_width,
                            height + 8};
    const SDL_FRect track = {area.x, whole.y + 10, area.w, 8};
    const float played = track.w * (float)sightings_share(input, time);
    canvas_rect(drawing, whole, 14, backdrop);
    canvas_rect(drawing, track, 2, rule);
    draw_marks(input, drawing, track);
    canvas_rect(drawing, (SDL_FRect){track.x + played - 2, whole.y + 5, 4, 18}, 2, bright);
    draw_time(drawing, whole.x + seek_label_width / 2, whole.y + 18.5f, time, bright);
    draw_time(drawing, whole.x + whole.w - seek_label_width / 2, whole.y + 18.5f, input->end, dim);
    ui_add(ui, (widget){.area = whole});
    if (!view->is_export)
        ui_add(ui, (widget){area, client, .drag = drag_bar});
    take_bottom(room, height);
}
