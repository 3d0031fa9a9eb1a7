#include "formulas.h"

#include <libavutil/avstring.h>

static int snap_down(int value, int shift)
{
    return (int)floor(value / (double)(1 << shift)) * (1 << shift);
}

// The first region that the step covers this pixel of, and its box grown to the chroma grid.
static const lf_region *region_at(const lf_regions *regions, const lf_format *format,
                                  const lf_step *step, int x, int y, lf_rect *grown)
{
    const bool outlines = is(step, "highlight");
    const int line =
        outlines ? -snap_down(-(int)step->values[1], FFMAX(format->shift_x, format->shift_y))
                 : INT_MAX;
    for (const lf_region *region = regions->items; region < regions->items + regions->count;
         region++) {
        const lf_rect box = lf_rect_grow(region->bounds, step->pad);
        const int left = snap_down(box.x, format->shift_x),
                  right = -snap_down(-box.x - box.w, format->shift_x);
        const int top = snap_down(box.y, format->shift_y),
                  bottom = -snap_down(-box.y - box.h, format->shift_y);
        const int depth = FFMIN(FFMIN(x - left, right - 1 - x), FFMIN(y - top, bottom - 1 - y));
        if ((region->is_marked || !outlines) && depth >= 0 && depth < line) {
            *grown = (lf_rect){left, top, right - left, bottom - top};
            return region;
        }
    }
    return NULL;
}

static int mean_over(const AVFrame *frame, const lf_format *format, int plane,
                     const lf_rect *windows, int count)
{
    const int shift_x = plane ? format->shift_x : 0, shift_y = plane ? format->shift_y : 0;
    double sum = 0, samples = 0;
    for (int i = 0; i < count; i++) {
        const lf_rect seen = lf_rect_intersect(windows[i], lf_format_bounds(format));
        for (int y = seen.y >> shift_y; y <= (seen.y + seen.h - 1) >> shift_y; y++) {
            for (int x = seen.x >> shift_x; x <= (seen.x + seen.w - 1) >> shift_x; x++) {
                sum += lf_sample(frame, format, plane, x, y);
                samples++;
            }
        }
    }
    return (int)floor(sum / samples + 0.5);
}

static int gray_of(const lf_format *format, int luma)
{
    return (int)av_clipd(
        floor((luma - format->black) * 255.0 / (format->white - format->black) + 0.5), 0, 255);
}

// The level with the least variance within the two classes.
static int best_division(const AVFrame *frame, const lf_format *format)
{
    long double counts[256] = {0}, least = INFINITY;
    for (int y = 0; y < format->height; y++)
        for (int x = 0; x < format->width; x++)
            counts[gray_of(format, lf_sample(frame, format, 0, x, y))]++;
    int best = 128;
    for (int level = 1; level < 256; level++) {
        long double count[2] = {0}, sum[2] = {0}, spread = 0;
        for (int i = 0; i < 256; i++) {
            count[i >= level] += counts[i];
            sum[i >= level] += counts[i] * i;
        }
        for (int i = 0; i < 256; i++)
            spread += counts[i] * powl(i - sum[i >= level] / count[i >= level], 2);
        if (count[0] > 0 && count[1] > 0 && spread < least - 1e-9) {
            least = spread;
            best = level;
        }
    }
    return best;
}

void prepare_formula(formula *self)
{
    self->otsu_level =
        is(self->step, "threshold=otsu") ? best_division(self->input, self->format) : 0;
    self->caption = is(self->step, "text") ? draw_caption(self) : NULL;
}

void free_formula(formula *self)
{
    av_frame_free(&self->caption);
}

// Null weights are all ones.
static double convolve(const formula *self, int x, int y, int radius, const double *weights)
{
    const lf_format *format = self->format;
    double sum = 0;
    for (int near_y = y - radius; near_y <= y + radius; near_y++)
        for (int near_x = x - radius; near_x <= x + radius; near_x++)
            sum += (weights ? *weights++ : 1) * lf_sample(self->input, format, 0,
                                                          av_clip(near_x, 0, format->width - 1),
                                                          av_clip(near_y, 0, format->height - 1));
    return sum;
}

static double thresholded(const formula *self, int x, int y, int old)
{
    const lf_format *format = self->format;
    const double *values = self->step->values;
    bool white =
        gray_of(format, old) >= (is(self->step, "threshold") ? values[0] : self->otsu_level);
    if (is(self->step, "threshold=adaptive"))
        white = old + round(values[1] * (format->white - format->black) / 255) >
                convolve(self, x, y, (int)values[0], NULL) / pow(2 * values[0] + 1, 2);
    return white ? format->white : format->black;
}

// Before it is limited to black and white. A factor may be off by an 8192nd.
static double new_luma(const formula *self, int x, int y, int old, double *slack)
{
    const lf_step *step = self->step;
    const double black = self->format->black, span = self->format->white - black;
    const double value = step->values[0], tone = av_clipd((old - black) / span, 0, 1);
    if (is(step, "invert"))
        return black + (1 - tone) * span;
    if (is(step, "brightness"))
        return old + value * span / 255;
    if (is(step, "posterize"))
        return black + floor(tone * (value - 1) + 0.5 + 1e-9) / (value - 1) * span;
    if (is(step, "sobel"))
        return black +
               floor(hypot(convolve(self, x, y, 1, (double[]){-1, 0, 1, -2, 0, 2, -1, 0, 1}),
                           convolve(self, x, y, 1, (double[]){-1, -2, -1, 0, 0, 0, 1, 2, 1})) +
                     1e-9);
    *slack += span / 8192;
    if (is(step, "gamma"))
        return black + pow(tone, 1 / value) * span;
    if (is(step, "contrast"))
        return ceil(black + span / 2) + (old - ceil(black + span / 2)) * value;
    if (is(step, "sharpen"))
        return old +
               value * (old -
                        floor(convolve(self, x, y, 1, (double[]){1, 2, 1, 2, 4, 2, 1, 2, 1}) / 16 +
                              0.5));
    return thresholded(self, x, y, old);
}

static double new_chroma(const formula *self, int old, double *slack)
{
    const lf_step *step = self->step;
    const double neutral = self->format->neutral, away = old - neutral, value = step->values[0];
    if (is(step, "invert"))
        return neutral - away;
    if (is(step, "posterize")) {
        const double grain = neutral / (2 * (value - 1));
        return neutral + round(away / grain * (1 + 1e-12)) * grain;
    }
    if (is(step, "saturation")) {
        *slack += neutral / 8192;
        return neutral + away * value;
    }
    return av_match_name(step->filter->name, "brightness,contrast,gamma,sharpen") ? old : neutral;
}

static int covered(const formula *self, const lf_region *region, lf_rect box, int plane, int x,
                   int y)
{
    const lf_format *format = self->format;
    const int value = (int)self->step->values[0], shorter = FFMIN(box.w, box.h);
    if (is(self->step, "blur")) {
        const int r = value ? value : av_clip(shorter / 2, 8, 100);
        const lf_rect windows[] = {{x - r, y - r / 2, 2 * r + 1, r / 2 * 2 + 1},
                                   {x - r / 2, y - r, r / 2 * 2 + 1, 2 * r + 1},
                                   lf_rect_grow((lf_rect){x, y, 1, 1}, 3 * r / 4)};
        return mean_over(self->input, format, plane, windows, 3);
    }
    if (is(self->step, "pixelate")) {
        const int size = -snap_down(-(value ? value : av_clip(shorter / 3, 8, 254)),
                                    format->shift_x | format->shift_y);
        const lf_rect cell = {box.x + (x - box.x) / size * size, box.y + (y - box.y) / size * size,
                              size, size};
        return mean_over(self->input, format, plane, &cell, 1);
    }
    const lf_yuv paint = lf_format_color(format, value >= 0 ? (uint32_t)value
                                                 : region   ? lf_label_color(region->label)
                                                            : 0xffffff);
    return plane == 0 ? paint.y : plane == 1 ? paint.u : paint.v;
}

double expected_sample(const formula *self, int plane, int x, int y, double *slack)
{
    const lf_format *format = self->format;
    const lf_step *step = self->step;
    const int old = lf_sample(self->input, format, plane, plane ? x >> format->shift_x : x,
                              plane ? y >> format->shift_y : y);
    lf_rect box = {0};
    // What it makes is another test's matter; it reaches three pixels further than the others.
    if (is(step, "erase")) {
        lf_step wider = *step;
        wider.pad += 3;
        *slack = region_at(self->regions, format, &wider, x, y, &box) ? INFINITY : 0;
        return old;
    }
    const lf_region *region =
        lf_step_uses_regions(step) ? region_at(self->regions, format, step, x, y, &box) : NULL;
    *slack = 0.5 + 1e-6;
    if (lf_step_uses_regions(step) && (region != NULL) == (step->on == LF_ON_REST))
        return old;
    double value = expected_of_plane(self, plane, plane ? x >> format->shift_x : x,
                                     plane ? y >> format->shift_y : y, slack);
    if (isnan(value))
        value =
            expected_with_asset(self, region ? box : lf_format_bounds(format), plane, x, y, slack);
    if (!isnan(value))
        return value;
    if (av_match_name(step->filter->name, "blur,pixelate,fill,highlight"))
        return covered(self, region, box, plane, x, y);
    if (plane)
        return av_clipd(new_chroma(self, old, slack), 0, 2 * format->neutral - 1);
    if (is(step, "gray") || is(step, "saturation"))
        return old;
    return av_clipd(new_luma(self, x, y, old, slack), format->black, format->white);
}
