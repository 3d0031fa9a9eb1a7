#include "filter/spans.h"
#include "frame/warp.h"

// Each sample of the frame is supersampled with at most this many probes each way.
enum { MOST_PROBES = 6 };

// One plane of a layer, and that of its alpha, in samples from the start of the data.
typedef struct {
    uint8_t *data;
    int sample_size, width, shift_x, shift_y;
    ptrdiff_t values, alphas;
} plane;

static plane plane_of(const lf_prepared *layer, const lf_format *format, int index)
{
    const ptrdiff_t size = (ptrdiff_t)layer->shape[0] * layer->shape[1],
                    chroma = size >> format->shift_x >> format->shift_y;
    if (index == 0)
        return (plane){layer->data->data, format->sample_size, layer->shape[0], 0, 0, 0, size};
    return (plane){layer->data->data,    format->sample_size, layer->shape[0] >> format->shift_x,
                   format->shift_x,      format->shift_y,     2 * size + (index - 1) * chroma,
                   2 * size + 2 * chroma};
}

static int read_at(const plane *self, ptrdiff_t index)
{
    return lf_read_sample(self->data, self->sample_size, index);
}

typedef struct {
    double value, alpha; // the first is multiplied by the second
} blend;

// Adds what lies at a place of the picture, from 0 to 1 both ways.
static void probe(const plane *self, lf_rect content, lf_point at, blend *sum)
{
    if (!(at.x >= 0 && at.y >= 0 && at.x <= 1 && at.y <= 1))
        return;
    const int last_x = (content.x + content.w - 1) >> self->shift_x,
              last_y = (content.y + content.h - 1) >> self->shift_y;
    const double x = av_clipd((content.x + at.x * content.w) / (1 << self->shift_x) - 0.5,
                              content.x >> self->shift_x, last_x),
                 y = av_clipd((content.y + at.y * content.h) / (1 << self->shift_y) - 0.5,
                              content.y >> self->shift_y, last_y);
    const int left = (int)x, top = (int)y;
    for (int i = 0; i < 4; i++) {
        const ptrdiff_t index =
            (ptrdiff_t)FFMIN(top + i / 2, last_y) * self->width + FFMIN(left + i % 2, last_x);
        const double alpha = (i % 2 ? x - left : 1 - (x - left)) *
                             (i / 2 ? y - top : 1 - (y - top)) *
                             read_at(self, self->alphas + index);
        sum->value += alpha * read_at(self, self->values + index);
        sum->alpha += alpha;
    }
}

// `x` and `y` count the plane's samples in the frame. What is there already stays on top.
static void put_under(const plane *to, lf_pin pin, int x, int y, blend paint)
{
    const ptrdiff_t index = (ptrdiff_t)(((pin.row - pin.area.y) >> to->shift_y) + y) * to->width +
                            x - (pin.area.x >> to->shift_x);
    const double above = read_at(to, to->alphas + index), through = 1 - above / 255,
                 alpha = above + through * paint.alpha,
                 value = above * read_at(to, to->values + index) + through * paint.value;
    lf_write_sample(to->data, to->sample_size, to->values + index,
                    (int)(value / fmax(alpha, 1e-9) + 0.5));
    lf_write_sample(to->data, to->sample_size, to->alphas + index, (int)(alpha + 0.5));
}

// Converts a rectangle of pixels to that of all the samples that it touches.
static lf_rect in_samples(const plane *self, lf_rect rect)
{
    const int x = rect.x >> self->shift_x, y = rect.y >> self->shift_y;
    return (lf_rect){x, y, AV_CEIL_RSHIFT(rect.x + rect.w, self->shift_x) - x,
                     AV_CEIL_RSHIFT(rect.y + rect.h, self->shift_y) - y};
}

// Draws the `content` of one plane, stretched over the outline, into the `part` of a pin.
static void warp(const plane *from, lf_rect content, const lf_quad *outline, const plane *to,
                 lf_pin pin, lf_rect part)
{
    const lf_warp inward = lf_warp_invert(lf_warp_to_quad(outline));
    const double shrinking = sqrt((double)lf_rect_area(content) / lf_quad_area(outline));
    const int probes = (int)av_clipd(ceil(shrinking), 2, MOST_PROBES);
    const double across = 1 << to->shift_x, down = 1 << to->shift_y;
    part = in_samples(to, part);
    for (int y = part.y; y < part.y + part.h; y++) {
        for (int x = part.x; x < part.x + part.w; x++) {
            blend sum = {0, 0};
            for (int row = 0; row < probes; row++)
                for (int column = 0; column < probes; column++)
                    probe(from, content,
                          lf_warp_apply(&inward, (lf_point){across * (x + (column + 0.5) / probes),
                                                            down * (y + (row + 0.5) / probes)}),
                          &sum);
            put_under(to, pin, x, y,
                      (blend){sum.value / (probes * probes), sum.alpha / (probes * probes)});
        }
    }
}

// The samples of a line that make one sample of the resized line, with triangular weights.
typedef struct {
    int first, last;
    float centre, slope;
} taps;

static taps taps_of(int index, int length, int source_length)
{
    const float ratio = (float)source_length / (float)length, radius = fmaxf(ratio, 1),
                centre =
                    av_clipf(((float)index + 0.5F) * ratio - 0.5F, 0, (float)source_length - 1);
    return (taps){FFMAX((int)ceilf(centre - radius), 0),
                  FFMIN((int)(centre + radius), source_length - 1), centre, 1 / radius};
}

static float weight_of(taps self, int index)
{
    return 1 - fabsf((float)index - self.centre) * self.slope;
}

// As `warp`, for an upright target. It goes down and then across, which is many times as fast.
// `sums` has room for two rows of the content.
static void resize(const plane *from, lf_rect content, lf_rect target, const plane *to, lf_pin pin,
                   lf_rect part, float *sums)
{
    content = in_samples(from, content);
    target = in_samples(to, target);
    part = in_samples(to, part);
    float *values = sums, *alphas = sums + content.w;
    for (int y = part.y; y < part.y + part.h; y++) {
        memset(sums, 0, 2 * (size_t)content.w * sizeof *sums);
        const taps rows = taps_of(y - target.y, target.h, content.h);
        float row_weights = 0;
        for (int row = rows.first; row <= rows.last; row++) {
            const ptrdiff_t start = (ptrdiff_t)(content.y + row) * from->width + content.x;
            const float weight = weight_of(rows, row);
            for (int x = 0; x < content.w; x++) {
                const float alpha = weight * (float)read_at(from, from->alphas + start + x);
                values[x] += alpha * (float)read_at(from, from->values + start + x);
                alphas[x] += alpha;
            }
            row_weights += weight;
        }
        for (int x = part.x; x < part.x + part.w; x++) {
            const taps columns = taps_of(x - target.x, target.w, content.w);
            float value = 0, alpha = 0, weights = 0;
            for (int column = columns.first; column <= columns.last; column++) {
                const float weight = weight_of(columns, column);
                value += weight * values[column];
                alpha += weight * alphas[column];
                weights += weight * row_weights;
            }
            put_under(to, pin, x, y, (blend){value / weights, alpha / weights});
        }
    }
}

// The layer's content without its transparent margin, which would leave a region's rim uncovered.
static lf_rect visible_part(const lf_prepared *layer, const lf_format *format)
{
    const plane luma = plane_of(layer, format, 0);
    lf_rect part = layer->content;
    for (int side = 0; side < 4; side++) {
        const bool is_row = side < 2, is_far = side % 2;
        int *start = is_row ? &part.y : &part.x, *length = is_row ? &part.h : &part.w;
        for (int seen = 0; !seen && *length > 1;) {
            const ptrdiff_t line = *start + (is_far ? *length - 1 : 0);
            for (int i = 0; i < (is_row ? part.w : part.h); i++)
                seen |= read_at(&luma, luma.alphas +
                                           (is_row ? line * luma.width + part.x + i
                                                   : (ptrdiff_t)(part.y + i) * luma.width + line));
            *start += !seen && !is_far;
            *length -= !seen;
        }
    }
    return part;
}

static void copy_plane(const plane *from, const plane *to, int height)
{
    const size_t size = (size_t)from->width * (size_t)from->sample_size;
    for (ptrdiff_t y = 0; y < height >> from->shift_y; y++) {
        memcpy(&to->data[(to->values + y * to->width) * to->sample_size],
               &from->data[(from->values + y * from->width) * from->sample_size], size);
        memcpy(&to->data[(to->alphas + y * to->width) * to->sample_size],
               &from->data[(from->alphas + y * from->width) * from->sample_size], size);
    }
}

bool lf_is_pinned(const lf_step *step, const lf_region *region)
{
    const unsigned traits = step->filter->traits;
    return step->on == LF_ON_HITS && (traits & LF_PLACED) && (traits & LF_COVERS) &&
           (region->has_corners || lf_step_fits_regions(step));
}

// Where regions overlap, only the first one's pin is shown. So it gets the copies of the later
// ones under its own, or they would be uncovered wherever it is transparent.
static void draw_pins(const lf_span_request *request, const lf_prepared *pinned, const lf_pin *pins,
                      float *sums)
{
    const lf_prepared *layer = request->layer;
    const int count = request->regions->count, pad = request->chain->steps[request->index].pad;
    const lf_rect visible = visible_part(layer, request->format);
    for (int index = 0; index < 3; index++) {
        const plane from = plane_of(layer, request->format, index),
                    to = plane_of(pinned, request->format, index);
        // The two planes of chroma share their alpha, which must not be built up twice.
        if (index == 2)
            memset(&to.data[to.alphas * to.sample_size], 0,
                   (size_t)(to.alphas - to.values) * (size_t)to.sample_size);
        copy_plane(&from, &to, pins[0].row);
        for (int i = 0; i < count; i++) {
            const lf_region *region = &request->regions->items[i];
            const lf_quad outline = lf_spans_outline(request, region, pad);
            for (int over = 0; over <= i; over++) {
                const lf_rect part = lf_rect_intersect(pins[i].area, pins[over].area);
                if (lf_rect_area(part) > 0 && region->has_corners)
                    warp(&from, layer->content, &outline, &to, pins[over], part);
                else if (lf_rect_area(part) > 0)
                    resize(&from, visible, lf_spans_rect(request, region), &to, pins[over], part,
                           sums);
            }
        }
    }
}

bool lf_pin_layer(const lf_span_request *request, lf_prepared *pinned, lf_pin *pins,
                  lf_error *error)
{
    const lf_prepared *layer = request->layer;
    const lf_format *format = request->format;
    const lf_step *step = &request->chain->steps[request->index];
    lf_size size =
        lf_step_fits_regions(step) ? (lf_size){0, 0} : (lf_size){layer->shape[0], layer->shape[1]};
    for (int i = 0; i < request->regions->count; i++) {
        const lf_region *region = &request->regions->items[i];
        const lf_rect shown =
            lf_rect_intersect(lf_spans_rect(request, region), lf_format_bounds(format));
        pins[i] = (lf_pin){lf_is_pinned(step, region) && lf_rect_area(shown) > 0
                               ? lf_rect_to_grid(shown, format, false)
                               : (lf_rect){0},
                           size.height};
        size = (lf_size){FFMAX(size.width, pins[i].area.w), size.height + pins[i].area.h};
        if ((int64_t)size.width * size.height > INT_MAX / 16)
            return lf_fail(error, "there are too many large hits to pin a picture to each");
    }
    float *sums = lf_alloc(2 * (size_t)layer->shape[0], sizeof *sums, error);
    const bool ok = sums && lf_layer_allocate(size, layer->content, format, pinned, error);
    if (ok)
        draw_pins(request, pinned, pins, sums);
    free(sums);
    return ok;
}
