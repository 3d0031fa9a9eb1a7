#include "window/timeline.h"

#include "window/theme.h"

static const float height = 28, label_width = 58;
enum { COLORS = 8 };

static double share_of(const timeline *self, double time)
{
    return av_clipd((time - self->start) / (self->end - self->start), 0, 1);
}

void timeline_note(timeline *self, double time, double duration, const lf_boxes *boxes)
{
    if (self->end <= self->start)
        return;
    unsigned colors = 0;
    for (int i = 0; i < boxes->count; i++)
        colors |=
            lf_box_is_seen(&boxes->items[i]) ? 1u << boxes->items[i].template_index % COLORS : 0;
    const int first = FFMIN((int)(share_of(self, time) * TIMELINE_BINS), TIMELINE_BINS - 1);
    for (int bin = first; bin == first || bin < share_of(self, time + duration) * TIMELINE_BINS;
         bin++)
        self->seen[bin] |= (uint8_t)colors;
}

// Each colour that has been seen gets a lane of its own.
static void draw_marks(const timeline *self, canvas *drawing, SDL_FRect area)
{
    unsigned colors = 0;
    for (int bin = 0; bin < TIMELINE_BINS; bin++)
        colors |= self->seen[bin];
    const float lane = area.h / (float)FFMAX(av_popcount(colors), 1), unit = area.w / TIMELINE_BINS;
    for (int color = 0; color < COLORS; color++) {
        for (int begin = 0, end = 0; begin < TIMELINE_BINS; begin = ++end) {
            while (end < TIMELINE_BINS && self->seen[end] >> color & 1)
                end++;
            if (end > begin)
                canvas_rect(drawing,
                            (SDL_FRect){area.x + unit * (float)begin, area.y,
                                        fmaxf(unit * (float)(end - begin), 2), lane},
                            0, lf_template_color(color) << 8 | 0xff);
        }
        area.y += colors >> color & 1 ? lane : 0;
    }
}

static void draw_time(canvas *drawing, float x, float y, double time, uint32_t color)
{
    const int seconds = (int)time;
    const text_style style = {12, color, false, ALIGN_CENTRE, 0};
    if (seconds >= 3600)
        canvas_text(drawing, x, y, style, "%d:%02d:%02d", seconds / 3600, seconds / 60 % 60,
                    seconds % 60);
    else
        canvas_text(drawing, x, y, style, "%d:%02d", seconds / 60, seconds % 60);
}

void timeline_draw(timeline *self, canvas *drawing, SDL_FPoint window, double time)
{
    if (self->end <= self->start || window.x < 2 * (margin + label_width) + 40) {
        self->area = (SDL_FRect){0};
        return;
    }
    const SDL_FRect whole = {margin, window.y - 8 - height, window.x - 2 * margin, height};
    self->area = (SDL_FRect){whole.x + label_width, whole.y, whole.w - 2 * label_width, height};
    const SDL_FRect track = {self->area.x, whole.y + 10, self->area.w, 8};
    const float played = track.w * (float)share_of(self, time);
    canvas_rect(drawing, whole, 14, backdrop);
    canvas_rect(drawing, track, 2, rule);
    draw_marks(self, drawing, track);
    canvas_rect(drawing, (SDL_FRect){track.x + played - 2, whole.y + 5, 4, 18}, 2, bright);
    draw_time(drawing, whole.x + label_width / 2, whole.y + 18.5f, time, bright);
    draw_time(drawing, whole.x + whole.w - label_width / 2, whole.y + 18.5f, self->end, dim);
}

bool timeline_is_at(const timeline *self, SDL_FPoint point)
{
    const SDL_FRect area = self->area;
    return point.x >= area.x && point.x < area.x + area.w && point.y >= area.y &&
           point.y < area.y + area.h + 8;
}

double timeline_time_at(const timeline *self, float x)
{
    return self->start +
           (self->end - self->start) * av_clipd((x - self->area.x) / self->area.w, 0, 1);
}
