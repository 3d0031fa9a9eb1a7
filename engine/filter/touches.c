#include "filter/touches.h"

#include "filter/geometry.h"
#include "media/original.h"
#include "media/scaler.h"

#include <libavutil/pixdesc.h>

// In a span, the box's colour comes before its corner.
enum { SPAN_BOX_X = SPAN_BOX + 3, SPAN_BOX_Y };

typedef struct {
    const lf_table *table;
    const lf_format *format;
    uint8_t *touches;
    AVFrame *original;
} tracer;

// Of a placed filter's layer, whose plane of alpha follows its luma.
static int alpha_at(const tracer *self, int index, const uint8_t *data, const int *span, int x,
                    int y)
{
    const int *size = &self->table->items[TABLE_STEP(index) + STEP_ARGUMENTS + 1];
    const int at = (size[1] + y - span[SPAN_BOX_Y]) * size[0] + x - span[SPAN_BOX_X];
    return self->format->sample_size == 1 ? data[at] : ((const uint16_t *)data)[at];
}

// Notes what a step does to one span of a row, or without one to all of it.
static void touch(const tracer *self, int index, const lf_step *step, const int *span, int y)
{
    const lf_format *format = self->format;
    const unsigned traits = step->filter->traits;
    const int begin = span ? span[SPAN_BEGIN] : 0,
              end = span ? FFMIN(span[SPAN_END], format->width) : format->width;
    const uint8_t *data =
        span && (traits & LF_PLACED) ? lf_table_asset_of(self->table, index) : NULL;
    uint8_t *row = self->touches + (ptrdiff_t)y * format->width;
    const uint8_t usual = traits & (LF_OUTLINES | LF_HIDES) ? LF_COVERED : LF_RECOLOURED;
    for (int x = begin; !data && x < end; x++)
        row[x] = FFMAX(row[x], usual);
    for (int x = begin; data && x < end; x++) {
        // A faint fringe would show as a dark one if it made the picture opaque.
        const int alpha = alpha_at(self, index, data, span, x, y);
        const lf_touch how = alpha > 64 ? LF_COVERED : alpha > 0 ? LF_RECOLOURED : LF_UNTOUCHED;
        row[x] = (uint8_t)FFMAX(row[x], how);
    }
}

static void touch_step(const tracer *self, int index, const lf_step *step)
{
    const int *items = self->table->items, rows = items[TABLE_STEP(index) + STEP_ROWS];
    for (int y = 0; y < self->format->height; y++) {
        const int *list = rows ? &items[items[rows + (y >> self->format->shift_y)]] : NULL;
        for (int i = 0; i < (list ? list[0] : 1); i++)
            touch(self, index, step, list ? &list[1 + i * SPAN_SIZE] : NULL, y);
    }
}

// Each pixel takes the nearest one's place, which is exact for a flip.
static bool move_all(tracer *self, const lf_step *step, lf_error *error)
{
    const lf_format *format = self->format;
    const bool is_deep = av_pix_fmt_desc_get(self->original->format)->comp[0].depth > 8;
    const ptrdiff_t size = is_deep ? 8 : 4, width = format->width;
    lf_scaler scaler = {0};
    const enum AVPixelFormat packed = is_deep ? AV_PIX_FMT_RGBA64 : AV_PIX_FMT_RGBA;
    AVFrame *from = lf_convert(&scaler, self->original, packed, error);
    AVFrame *to = from ? lf_convert(&scaler, from, packed, error) : NULL;
    uint8_t *touches = to ? lf_alloc((size_t)width, (size_t)format->height, error) : NULL;
    int columns[LF_MAX_SIDE];
    for (int x = 0; x < width; x++)
        columns[x] = lf_step_origin(step, format, true, x);
    for (ptrdiff_t y = 0; touches && y < format->height; y++) {
        const ptrdiff_t row = lf_step_origin(step, format, false, (int)y);
        for (int x = 0; x < width; x++) {
            touches[y * width + x] = self->touches[row * width + columns[x]];
            memcpy(to->data[0] + y * to->linesize[0] + x * size,
                   from->data[0] + row * from->linesize[0] + columns[x] * size, (size_t)size);
        }
    }
    free(self->touches);
    av_frame_free(&self->original);
    av_frame_free(&from);
    lf_scaler_free(&scaler);
    self->touches = touches;
    self->original = to;
    return touches != NULL;
}

bool lf_frame_note_touches(AVFrame *frame, const lf_table *table, const lf_chain *chain,
                           const lf_format *format, lf_error *error)
{
    tracer self = {table, format, lf_alloc((size_t)format->width, (size_t)format->height, error),
                   av_frame_clone(lf_frame_original(frame))};
    bool ok = self.touches && (self.original || lf_fail_memory(error));
    for (int i = 0; ok && i < chain->count; i++) {
        const lf_step *step = &chain->steps[i];
        ok = !lf_step_moves_all(step) || move_all(&self, step, error);
        if (ok && !(step->filter->traits & LF_SERVES_MATTE) &&
            (!lf_step_moves_all(step) || step->filter != lf_filter_find("flip")))
            touch_step(&self, i, step);
    }
    if (ok)
        return lf_frame_set_original(frame, self.original, self.touches, error);
    av_frame_free(&self.original);
    free(self.touches);
    return false;
}
