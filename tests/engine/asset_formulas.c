// The filters that take a picture, a colour table or a text. Scaled pictures are left to the
// program's tests.
#include "assets.h"
#include "formulas.h"
#include "support.h"

#include "filter/asset.h"

#include <libavutil/avstring.h>

static double sample_of(const lf_format *format, const double rgb[3], int plane)
{
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    const double luma = red * rgb[0] + (1 - red - blue) * rgb[1] + blue * rgb[2];
    const double away = plane == 1 ? (rgb[2] - luma) / (1 - blue) : (rgb[0] - luma) / (1 - red);
    return plane
               ? fmin(format->neutral + away * lf_chroma_swing(format) / 2, 2 * format->neutral - 1)
               : format->black + luma * (format->white - format->black);
}

static double input_at(const formula *self, int plane, int x, int y)
{
    const lf_format *format = self->format;
    return plane >= format->planes
               ? format->neutral
               : lf_sample(self->input, format, plane, plane ? x >> format->shift_x : x,
                           plane ? y >> format->shift_y : y);
}

static void colour_at(const formula *self, int x, int y, double rgb[3])
{
    const lf_format *format = self->format;
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    const double luma = (input_at(self, 0, x, y) - format->black) / (format->white - format->black);
    rgb[0] = luma +
             (input_at(self, 2, x, y) - format->neutral) * 2 * (1 - red) / lf_chroma_swing(format);
    rgb[2] = luma +
             (input_at(self, 1, x, y) - format->neutral) * 2 * (1 - blue) / lf_chroma_swing(format);
    rgb[1] = (luma - red * rgb[0] - blue * rgb[2]) / (1 - red - blue);
}

// From corner to corner of the cell, along the axis with the most left to go.
static void through_lattice(double rgb[3])
{
    int at[3];
    double left[3], result[3] = {0}, weight = 1;
    for (int i = 0; i < 3; i++) {
        at[i] = FFMIN((int)(av_clipd(rgb[i], 0, 1) * (CUBE_SIDE - 1)), CUBE_SIDE - 2);
        left[i] = av_clipd(rgb[i], 0, 1) * (CUBE_SIDE - 1) - at[i];
    }
    for (int corner = 0; corner < 4; corner++) {
        const int axis = left[0] >= fmax(left[1], left[2]) ? 0 : left[1] >= left[2] ? 1 : 2;
        const double next = fmax(left[axis], 0);
        for (int i = 0; i < 3; i++)
            result[i] += (weight - next) * assets.lattice[at[2]][at[1]][at[0]][i];
        weight = next;
        left[axis] = -1;
        at[axis]++;
    }
    for (int i = 0; i < 3; i++)
        rgb[i] = av_clipd(result[i], 0, 1);
}

static double graded(const formula *self, int plane, int x, int y, double *slack)
{
    const cube_kind kind = (cube_kind)(*av_basename(lf_asset_name(self->step->assets[0])) - '0');
    double rgb[3];
    colour_at(self, x, y, rgb);
    for (int i = 0; i < 3; i++) {
        rgb[i] = av_clipd(rgb[i], 0, 1);
        const double position = rgb[i] * (CURVE_POINTS - 1);
        const int before = FFMIN((int)position, CURVE_POINTS - 2);
        if (kind == CURVES || kind == CURVES_INTO_LATTICE)
            rgb[i] = assets.curves[before][i] * (before + 1 - position) +
                     assets.curves[before + 1][i] * (position - before);
        if (kind == LATTICE_WITH_DOMAIN)
            rgb[i] = (rgb[i] - assets.domain[0][i]) / (assets.domain[1][i] - assets.domain[0][i]);
    }
    if (kind != CURVES)
        through_lattice(rgb);
    const double old = input_at(self, plane, x, y),
                 change = sample_of(self->format, rgb, plane) - old;
    *slack = 1.01 + fabs(change) / 512 + self->format->neutral / 512.0;
    return old + change * self->step->values[1];
}

static double keyed(const formula *self, int plane, int x, int y, double *slack)
{
    const lf_format *format = self->format;
    const double *values = self->step->values, neutral = format->neutral;
    const lf_yuv key = lf_format_color(format, (uint32_t)values[0]);
    const double hue = atan2(key.v - neutral, key.u - neutral);
    const double strength = fmin(hypot(key.u - neutral, key.v - neutral), neutral / 2);
    const double u = input_at(self, 1, x, y) - neutral, v = input_at(self, 2, x, y) - neutral;
    const double turn = atan2(v, u) - hue, likeness = hypot(u, v) * (cos(turn) - fabs(sin(turn)));
    const double gone = strength * (1 - values[2]), edge = fmin(strength * values[3], gone);
    // How far fixed point may move the likeness, and so the share.
    const double doubt = neutral / 512,
                 share = av_clipd((likeness - gone) / fmax(edge, 1e-9) + 1, 0, 1);
    const bool is_clear = likeness > gone + doubt || likeness < gone - edge - doubt;
    *slack =
        1.5 + doubt + gone / 256 + (is_clear ? 0 : 2 * neutral * (1 / 256.0 + 2 * doubt / edge));
    const double tint = av_clipd(likeness, 0, gone) * values[4] *
                        (plane == 1   ? cos(hue)
                         : plane == 2 ? sin(hue)
                                      : 0);
    const double front = av_clipd(input_at(self, plane, x, y) - tint, 0, 2 * neutral - 1);
    if (self->step->assets[1] && !(is_clear && share == 0))
        *slack = INFINITY;
    const lf_yuv back = lf_format_color(format, self->step->assets[1] ? 0 : (uint32_t)values[1]);
    return front + share * ((plane == 0 ? back.y : plane == 1 ? back.u : back.v) - front);
}

AVFrame *draw_caption(const formula *self)
{
    const lf_step *step = self->step;
    const int size = (int)lf_step_value(step, "size"), width = self->format->width;
    lf_caption_style style = {size ? size : FFMAX(FFMIN(width, self->format->height) / 18, 8),
                              width - FFMAX((int)lf_step_value(step, "x"), 0),
                              (int)lf_step_value(step, "anchor") % 3,
                              (uint32_t)(int)lf_step_value(step, "color") & 0xffffff,
                              lf_step_value(step, "backing"),
                              ""};
    if (lf_step_value(step, "time") > 0)
        av_strlcpy(style.suffix, "00:00:00", sizeof style.suffix);
    lf_caption *caption = lf_caption_create(lf_asset_name(step->assets[0]), &test_error);
    AVFrame *drawn = caption ? lf_caption_draw(caption, &style, &test_error) : NULL;
    assert_ok(drawn);
    lf_caption_destroy(&caption);
    return drawn;
}

static int start_of(const char *anchor, const char *first, const char *last, double distance,
                    int spare)
{
    return strstr(anchor, first)  ? (int)distance
           : strstr(anchor, last) ? spare - (int)distance
                                  : spare / 2 + (int)distance;
}

static double laid_over(const formula *self, lf_rect box, int plane, int x, int y, double *slack)
{
    const lf_format *format = self->format;
    const lf_step *step = self->step;
    const AVFrame *caption = self->caption;
    char buffer[LF_SETTING_LENGTH];
    const char *anchor = lf_step_text(step, 3, buffer);
    lf_rect spot = {0, 0, caption ? caption->width : PICTURE_WIDTH,
                    caption ? caption->height : PICTURE_HEIGHT};
    spot.x = box.x + start_of(anchor, "left", "right", step->values[1], box.w - spot.w);
    spot.y = box.y + start_of(anchor, "top", "bottom", step->values[2], box.h - spot.h);
    const int across = plane ? 1 << format->shift_x : 1, down = plane ? 1 << format->shift_y : 1;
    const double old = input_at(self, plane, x, y);
    double change = 0;
    for (int i = 0; i < across * down; i++) {
        const int column = x + i % across - spot.x, row = y + i / across - spot.y;
        if (!lf_rect_contains((lf_rect){0, 0, spot.w, spot.h}, column, row))
            continue;
        const uint8_t *rgba = caption ? caption->data[0] + (ptrdiff_t)row * caption->linesize[0] +
                                            (ptrdiff_t)4 * column
                                      : assets.picture[row][column];
        const double rgb[3] = {rgba[0] / 255.0, rgba[1] / 255.0, rgba[2] / 255.0};
        change += (sample_of(format, rgb, plane) - old) * rgba[3] / 255 / (across * down);
    }
    // In a box, a layer keeps to the chroma grid, and beside it that of another box may show. At an
    // odd edge, chroma has fewer pixels.
    const bool may_show_other = self->regions->count > 1 && !lf_rect_contains(spot, x, y);
    const bool is_vague =
        (step->on == LF_ON_HITS && (format->shift_x || format->shift_y || may_show_other)) ||
        x + across > format->width || y + down > format->height ||
        (!caption && step->values[4] != 1);
    *slack = is_vague ? INFINITY : 1 + format->neutral / 80.0;
    return old + change * (caption ? 1 : step->values[5]);
}

double expected_with_asset(const formula *self, lf_rect box, int plane, int x, int y, double *slack)
{
    if (is(self->step, "lut"))
        return graded(self, plane, x, y, slack);
    if (is(self->step, "chromakey"))
        return keyed(self, plane, x, y, slack);
    return self->step->filter->traits & LF_PLACED ? laid_over(self, box, plane, x, y, slack) : NAN;
}
