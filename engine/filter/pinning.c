#include "filter/pinning.h"

#include "frame/warp.h"

// To a side, for each sample of the frame.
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
    return self->sample_size == 1 ? self->data[index] : ((const uint16_t *)self->data)[index];
}

static void write_at(const plane *self, ptrdiff_t index, int value)
{
    if (self->sample_size == 1)
        self->data[index] = (uint8_t)value;
    else
        ((uint16_t *)self->data)[index] = (uint16_t)value;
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

static void stretch(const plane *from, lf_rect content, const plane *to, const lf_quad *outline,
                    lf_pin pin)
{
    const lf_warp inward = lf_warp_invert(lf_warp_to_quad(outline));
    const double shrinking = sqrt((double)lf_rect_area(content) / lf_quad_area(outline));
    const int probes = (int)av_clipd(ceil(shrinking), 2, MOST_PROBES);
    const double across = 1 << to->shift_x, down = 1 << to->shift_y;
    for (int y = 0; y < pin.area.h >> to->shift_y; y++) {
        for (int x = 0; x < pin.area.w >> to->shift_x; x++) {
            blend sum = {0, 0};
            for (int row = 0; row < probes; row++)
                for (int column = 0; column < probes; column++)
                    probe(
                        from, content,
                        lf_warp_apply(
                            &inward, (lf_point){pin.area.x + across * (x + (column + 0.5) / probes),
                                                pin.area.y + down * (y + (row + 0.5) / probes)}),
                        &sum);
            const ptrdiff_t index = (ptrdiff_t)((pin.row >> to->shift_y) + y) * to->width + x;
            write_at(to, to->values + index, (int)(sum.value / fmax(sum.alpha, 1e-9) + 0.5));
            write_at(to, to->alphas + index, (int)(sum.alpha / (probes * probes) + 0.5));
        }
    }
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

bool lf_pin_layer(const lf_span_request *request, lf_prepared *pinned, lf_pin *pins,
                  lf_error *error)
{
    const lf_prepared *layer = request->layer;
    const lf_format *format = request->format;
    const lf_region *regions = request->regions->items;
    const int count = request->regions->count, pad = request->chain->steps[request->index].pad;
    lf_size size = {layer->shape[0], layer->shape[1]};
    for (int i = 0; i < count; i++) {
        const lf_quad outline = lf_spans_outline(request, &regions[i], pad);
        const lf_rect shown = lf_rect_intersect(lf_quad_bounds(&outline), lf_format_bounds(format));
        pins[i] = (lf_pin){regions[i].has_corners && lf_rect_area(shown) > 0
                               ? lf_rect_to_grid(shown, format, false)
                               : (lf_rect){0},
                           size.height};
        size = (lf_size){FFMAX(size.width, pins[i].area.w), size.height + pins[i].area.h};
        if ((int64_t)size.width * size.height > INT_MAX / 16)
            return lf_fail(error, "there are too many large hits to pin a picture to each");
    }
    if (!lf_layer_allocate(size, layer->content, format, pinned, error))
        return false;
    for (int index = 0; index < 3; index++) {
        const plane from = plane_of(layer, format, index), to = plane_of(pinned, format, index);
        copy_plane(&from, &to, layer->shape[1]);
        for (int i = 0; i < count; i++) {
            const lf_quad outline = lf_spans_outline(request, &regions[i], pad);
            stretch(&from, layer->content, &to, &outline, pins[i]);
        }
    }
    return true;
}
