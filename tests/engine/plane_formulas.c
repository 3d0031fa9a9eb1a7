// The filters that treat each plane on its own.
#include "formulas.h"

static double sample_near(const formula *self, int plane, int x, int y)
{
    const lf_format *format = self->format;
    return lf_sample(self->input, format, plane, av_clip(x, 0, lf_plane_width(format, plane) - 1),
                     av_clip(y, 0, lf_plane_height(format, plane) - 1));
}

static double gaussian(const formula *self, int plane, int x, int y, double *slack)
{
    const double sigma = self->step->values[0];
    const double across = sigma / (plane ? 1 << self->format->shift_x : 1),
                 down = sigma / (plane ? 1 << self->format->shift_y : 1);
    const int reach_x = (int)ceil(3 * across), reach_y = (int)ceil(3 * down);
    double sum = 0, total = 0;
    for (int j = -reach_y; j <= reach_y; j++) {
        for (int i = -reach_x; i <= reach_x; i++) {
            const double weight = exp(-(i * i / (across * across) + j * j / (down * down)) / 2);
            sum += weight * sample_near(self, plane, x + i, y + j);
            total += weight;
        }
    }
    // Two roundings, and weights of 15 bits.
    *slack = 1 + self->format->neutral / 2048.0;
    return sum / total;
}

static int by_value(const void *a, const void *b)
{
    return FFDIFFSIGN(*(const double *)a, *(const double *)b);
}

static double median(const formula *self, int plane, int x, int y)
{
    const int radius = (int)self->step->values[0], side = 2 * radius + 1;
    double values[15 * 15];
    for (int i = 0; i < side * side; i++)
        values[i] = sample_near(self, plane, x - radius + i % side, y - radius + i / side);
    qsort(values, (size_t)side * (size_t)side, sizeof *values, by_value);
    return values[side * side / 2];
}

static double zoom_source(double factor, double centre, int length, int shift, int index)
{
    const double view = length / factor,
                 left = av_clipd(centre * length - view / 2, 0, length - view);
    return left / (1 << shift) + (index + 0.5) / factor - 0.5;
}

static double zoom(const formula *self, int plane, int x, int y, double *slack)
{
    const lf_format *format = self->format;
    const double *values = self->step->values;
    const double from_x =
        zoom_source(values[0], values[1], format->width, plane ? format->shift_x : 0, x);
    const double from_y =
        zoom_source(values[0], values[2], format->height, plane ? format->shift_y : 0, y);
    const int left = (int)floor(from_x), top = (int)floor(from_y);
    double sum = 0;
    for (int j = top; j < top + 2; j++)
        for (int i = left; i < left + 2; i++)
            sum += (1 - fabs(from_x - i)) * (1 - fabs(from_y - j)) * sample_near(self, plane, i, j);
    // Places count in 64ths of a sample, and the parameters in 4096ths.
    *slack = 1 + 2 * format->neutral * (1 / 64.0 + (format->width + format->height) / 4000.0);
    return sum;
}

static double from_history(const formula *self, int plane, int x, int y, double *slack)
{
    const lf_format *format = self->format;
    const double now = sample_near(self, plane, x, y), value = self->step->values[0];
    if (is(self->step, "motion")) {
        *slack += format->neutral / 4096.0;
        const double change = fabs(now - lf_sample(self->last_input, format, plane, x, y));
        return plane ? format->neutral : fmin(format->black + value * change, format->white);
    }
    const double gap = lf_sample(self->last_output, format, plane, x, y) - now;
    const double closeness = fmax(1 - fabs(gap) * 128 / format->neutral / value, 0);
    // Shares count in 256ths, and denoise measures closeness in 8 bits.
    *slack = 1 + fabs(gap) * (is(self->step, "trail") ? 1 / 512.0
                                                      : 1 / 128.0 + (format->depth > 8) / value);
    return now + gap * (is(self->step, "trail") ? value : 0.875 * closeness);
}

double expected_of_plane(const formula *self, int plane, int x, int y, double *slack)
{
    const lf_step *step = self->step;
    if (is(step, "gaussian"))
        return gaussian(self, plane, x, y, slack);
    if (is(step, "median"))
        return median(self, plane, x, y);
    if (is(step, "zoom"))
        return zoom(self, plane, x, y, slack);
    if (is(step, "motion") || is(step, "trail") || is(step, "denoise"))
        return from_history(self, plane, x, y, slack);
    if (!is(step, "flip"))
        return NAN;
    char buffer[LF_SETTING_LENGTH];
    const char *direction = lf_step_text(step, 0, buffer);
    return sample_near(
        self, plane,
        strcmp(direction, "vertical") != 0 ? lf_plane_width(self->format, plane) - 1 - x : x,
        strcmp(direction, "horizontal") != 0 ? lf_plane_height(self->format, plane) - 1 - y : y);
}
