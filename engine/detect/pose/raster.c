#include "detect/pose/raster.h"

#include "detect/pose/functions.h"
#include "search/resize.h"

// The outline counts as an edge of OUTLINE_STEP gray levels. Steps under FAINT_STEP are noise.
enum { OUTLINE_STEP = 64, FAINT_STEP = 3, SOBEL_GAIN = 4, STRENGTHS = 512 };

bool lf_raster_init(lf_raster *raster, const lf_template *image, double scale, lf_error *error)
{
    const lf_rect size = {0, 0, FFMAX((int)lround(image->width * scale), 1),
                          FFMAX((int)lround(image->height * scale), 1)};
    *raster = (lf_raster){
        lf_rect_size(size),
        .to_template = {{(double)image->width / size.w, 0, -image->width / 2.0, 0,
                         (double)image->height / size.h, -image->height / 2.0, 0, 0, 1}}};
    for (lf_template_plane plane = 0; plane < LF_TEMPLATE_PLANES; plane++)
        if (!(raster->planes[plane] = lf_template_resize(image, plane, size, error)))
            return false;
    return true;
}

void lf_raster_free(lf_raster *raster)
{
    for (int plane = 0; plane < LF_TEMPLATE_PLANES; plane++)
        free(raster->planes[plane]);
    free(raster->directions);
    *raster = (lf_raster){0};
}

bool lf_raster_blur(lf_raster *raster, lf_point motion, lf_error *error)
{
    const lf_rect whole = {0, 0, raster->size.width, raster->size.height};
    const int samples = (int)ceil(hypot(motion.x, motion.y));
    uint8_t *levels = lf_alloc((size_t)lf_rect_area(whole), 1, error),
            *alpha = lf_alloc((size_t)lf_rect_area(whole), 1, error);
    for (int i = 0; levels && alpha && i < whole.w * whole.h; i++) {
        const int column = i % whole.w, row = i / whole.w;
        float sum = 0;
        alpha[i] = 255;
        for (int j = 0; j < samples && alpha[i]; j++) {
            const double share = (j + 0.5) / samples - 0.5;
            const lf_point point = {column + 0.5 + share * motion.x, row + 0.5 + share * motion.y};
            const int x = (int)floor(point.x), y = (int)floor(point.y);
            sum += lf_raster_sample(raster, LF_LEVELS, point);
            alpha[i] = lf_rect_contains(whole, x, y)
                           ? FFMIN(alpha[i], raster->planes[LF_ALPHA][y * whole.w + x])
                           : 0;
        }
        levels[i] = (uint8_t)lrintf(sum / (float)samples);
    }
    const bool ok = levels && alpha;
    if (ok) {
        FFSWAP(uint8_t *, levels, raster->planes[LF_LEVELS]);
        FFSWAP(uint8_t *, alpha, raster->planes[LF_ALPHA]);
    }
    free(levels);
    free(alpha);
    return ok;
}

// The structure tensor: the sums of gx^2 - gy^2, of 2 gx gy and of gx^2 + gy^2.
typedef struct {
    float cosine, sine, energy;
} tensor;

static void add_gradient(tensor *sum, const int around[9], float weight)
{
    const int falling = around[8] - around[0], rising = around[2] - around[6];
    const float across = weight * (float)(falling + rising + 2 * (around[5] - around[3])),
                down = weight * (float)(falling - rising + 2 * (around[7] - around[1]));
    sum->cosine += across * across - down * down;
    sum->sine += 2 * across * down;
    sum->energy += across * across + down * down;
}

typedef struct {
    const lf_raster *raster;
    float opacity;   // of its most opaque pixel
    bool is_cut_out; // a corner is transparent, so what lies beyond the borders is taken to be too
    float outline_weight; // of a step in alpha
    int chroma_step;
} gradients;

// Adds the Sobel gradients of those planes. Near transparency, only that of alpha counts fully.
static void add_planes(tensor *sum, const gradients *self, lf_template_plane first,
                       lf_template_plane last, int x, int y, int step)
{
    const lf_size size = self->raster->size;
    int around[LF_TEMPLATE_PLANES][9], least_alpha = 255;
    for (int i = 0; i < 9; i++) {
        const int column = x + (i % 3 - 1) * step, row = y + (i / 3 - 1) * step;
        const bool is_inside =
            lf_rect_contains((lf_rect){0, 0, size.width, size.height}, column, row);
        const int nearest =
            av_clip(row, 0, size.height - 1) * size.width + av_clip(column, 0, size.width - 1);
        for (int plane = 0; plane < LF_TEMPLATE_PLANES; plane++)
            around[plane][i] = self->raster->planes[plane][nearest];
        least_alpha = is_inside ? FFMIN(least_alpha, around[LF_ALPHA][i]) : 0;
        around[LF_ALPHA][i] *= is_inside || !self->is_cut_out;
    }
    for (lf_template_plane plane = first; plane <= last; plane++)
        add_gradient(sum, around[plane],
                     plane == LF_ALPHA ? self->outline_weight : (float)least_alpha / self->opacity);
}

static tensor tensor_at(const gradients *self, int x, int y)
{
    tensor sum = {0};
    add_planes(&sum, self, LF_LEVELS, LF_LEVELS, x, y, 1);
    add_planes(&sum, self, LF_BLUE, LF_RED, x, y, self->chroma_step);
    add_planes(&sum, self, LF_ALPHA, LF_ALPHA, x, y, 1);
    return sum;
}

// The energy at which a direction gets half its length: a quarter of the energy that the strongest
// eighth of the edges reach.
static float half_length_energy(const tensor *tensors, int count)
{
    int counts[STRENGTHS] = {0}, edges = 0, step = STRENGTHS - 1;
    for (int i = 0; i < count; i++) {
        const int own = FFMIN((int)(sqrtf(tensors[i].energy) / SOBEL_GAIN), STRENGTHS - 1);
        counts[own]++;
        edges += own >= FAINT_STEP;
    }
    for (int stronger = 0; step > 2 * FAINT_STEP && 8 * (stronger += counts[step]) <= edges;)
        step--;
    return (float)(step * step * SOBEL_GAIN * SOBEL_GAIN) / 4;
}

bool lf_raster_add_directions(lf_raster *raster, bool with_outline, bool is_first_level,
                              lf_error *error)
{
    const int width = raster->size.width, pixels = width * raster->size.height,
              count = (width + 2) * (raster->size.height + 2);
    const uint8_t *alpha = raster->planes[LF_ALPHA];
    int opacity = 1;
    for (int i = 0; i < pixels; i++)
        opacity = FFMAX(opacity, alpha[i]);
    const int corner =
        FFMIN(FFMIN(alpha[0], alpha[width - 1]), FFMIN(alpha[pixels - width], alpha[pixels - 1]));
    const gradients self = {raster, (float)opacity, 2 * corner < opacity,
                            with_outline ? OUTLINE_STEP / (float)opacity : 0, 1 + is_first_level};
    tensor *tensors = lf_alloc_unset((size_t)count, sizeof *tensors, error);
    raster->directions =
        tensors ? lf_alloc((size_t)count, sizeof *raster->directions, error) : NULL;
    if (raster->directions) {
        for (int i = 0; i < count; i++)
            tensors[i] = tensor_at(&self, i % (width + 2) - 1, i / (width + 2) - 1);
        const float half = half_length_energy(tensors, count);
        for (int i = 0; i < count; i++)
            raster->directions[i] = (lf_direction){tensors[i].cosine / (tensors[i].energy + half),
                                                   tensors[i].sine / (tensors[i].energy + half),
                                                   hypotf(tensors[i].cosine, tensors[i].sine) /
                                                       (tensors[i].energy + LF_FAINT_ENERGY)};
    }
    free(tensors);
    return raster->directions != NULL;
}

lf_direction lf_raster_direction(const lf_raster *raster, int x, int y)
{
    const lf_rect known = {-1, -1, raster->size.width + 2, raster->size.height + 2};
    return lf_rect_contains(known, x, y) ? raster->directions[(y + 1) * known.w + x + 1]
                                         : (lf_direction){0};
}

// The four pixels around a point, and their weights row by row.
typedef struct {
    int left, top;
    float weights[4];
} bilinear;

static bilinear bilinear_at(lf_point point)
{
    const double x = point.x - 0.5, y = point.y - 0.5;
    const int left = (int)x - (x < 0), top = (int)y - (y < 0);
    const float right = (float)(x - left), down = (float)(y - top);
    return (bilinear){
        left,
        top,
        {(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down}};
}

lf_direction lf_raster_sample_direction(const lf_raster *raster, lf_point point)
{
    const bilinear around = bilinear_at(point);
    lf_direction sum = {0};
    for (int i = 0; i < 4; i++) {
        const lf_direction own =
            lf_raster_direction(raster, around.left + i % 2, around.top + i / 2);
        sum.cosine += around.weights[i] * own.cosine;
        sum.sine += around.weights[i] * own.sine;
    }
    return sum;
}

float lf_raster_sample(const lf_raster *raster, lf_template_plane plane, lf_point point)
{
    const bilinear around = bilinear_at(point);
    const lf_size size = raster->size;
    float sum = 0;
    for (int i = 0; i < 4; i++) {
        const int x = av_clip(around.left + i % 2, 0, size.width - 1),
                  y = av_clip(around.top + i / 2, 0, size.height - 1);
        sum += around.weights[i] * (float)raster->planes[plane][y * size.width + x];
    }
    return sum;
}
