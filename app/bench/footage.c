#include "bench/footage.h"

#include "media/convert.h"
#include "search/pattern.h"

#include <libavutil/lfg.h>

enum { TEXTURED_DEVIATION = 16, ATTEMPTS = 500 };

bool footage_read(footage *self, const lf_source_options *input, int spacing, lf_error *error)
{
    *self = (footage){0};
    lf_source *source = lf_source_open(input, error);
    bool ok = source != NULL;
    for (int index = 0; ok && self->count < FOOTAGE_PICTURES; index++) {
        lf_item item;
        ok = lf_source_read(source, &item, error);
        if (!item.frame)
            break;
        if (index % spacing == 0)
            FFSWAP(AVFrame *, self->frames[self->count], item.frame);
        self->count += !item.frame;
        lf_item_free(&item);
    }
    if (ok)
        self->format = lf_source_describe(source)->format;
    lf_source_close(&source);
    return ok;
}

bool footage_scale(footage *scaled, const footage *original, int width, int height, int count,
                   lf_allocator allocator, lf_error *error)
{
    const AVFrame *first = original->frames[0];
    const AVFrame model = {.format = AV_PIX_FMT_YUV420P,
                           .width = width,
                           .height = height,
                           .color_range = first->color_range,
                           .colorspace = original->format.matrix};
    *scaled = (footage){.format = lf_format_of(&model)};
    lf_frame_pool *pool = lf_frame_pool_create(allocator, error);
    lf_scaler scaler = {0};
    bool ok = pool != NULL;
    while (ok && scaled->count < count) {
        const AVFrame *source = scaled->count < original->count
                                    ? original->frames[scaled->count]
                                    : scaled->frames[scaled->count - original->count];
        AVFrame *frame = scaled->frames[scaled->count++] =
            lf_frame_pool_get(pool, &scaled->format, source, error);
        if (frame)
            frame->colorspace = model.colorspace;
        ok = frame && lf_scale(&scaler, source, frame, lf_format_bounds(&scaled->format), error);
    }
    lf_scaler_free(&scaler);
    lf_frame_pool_destroy(&pool);
    return ok;
}

void footage_free(footage *self)
{
    while (self->count > 0)
        av_frame_free(&self->frames[--self->count]);
}

static double deviation(const AVFrame *frame, const lf_format *format, lf_rect area)
{
    int64_t sum = 0, squares = 0;
    for (int y = area.y; y < area.y + area.h; y++) {
        for (int x = area.x; x < area.x + area.w; x++) {
            const int64_t level = lf_gray_level(format, lf_sample(frame, format, 0, x, y));
            sum += level;
            squares += level * level;
        }
    }
    return sqrt((double)lf_spread(lf_rect_area(area), sum, squares)) / (double)lf_rect_area(area);
}

bool footage_cut(const footage *self, int side, unsigned seed, lf_templates *templates,
                 lf_error *error)
{
    AVLFG random;
    av_lfg_init(&random, seed);
    const AVFrame *frame = self->frames[seed % (unsigned)self->count];
    lf_rect best = {0};
    double best_deviation = -1;
    for (int attempt = 0; attempt < ATTEMPTS && best_deviation < TEXTURED_DEVIATION; attempt++) {
        lf_rect area = {.x = (int)(av_lfg_get(&random) % (unsigned)(frame->width - side + 1)),
                        .w = side,
                        .h = side};
        area.y = (int)(av_lfg_get(&random) % (unsigned)(frame->height - side + 1));
        const double own = deviation(frame, &self->format, area);
        best = own > best_deviation ? area : best;
        best_deviation = fmax(own, best_deviation);
    }
    return lf_templates_cut(templates, "cut from the input", frame, best, error);
}
