#include "filter/touches.h"

#include "filter/chain.h"
#include "media/original.h"

#include <libavutil/pixdesc.h>

// In a span, the box's colour comes before its corner.
enum { SPAN_BOX_X = SPAN_BOX + 3, SPAN_BOX_Y };

typedef struct {
    const lf_table *table;
    const lf_format *format;
    uint8_t *touches;
    AVFrame *original;
    bool has_alpha;
} touch_map;

// Reads the alpha of a placed filter's layer, where that plane follows the luma.
static int alpha_at(const touch_map *self, int index, const uint8_t *data, const int *span, int x,
                    int y)
{
    const int *size = &self->table->items[TABLE_STEP(index) + STEP_ARGUMENTS + 1];
    const int at = (size[1] + y - span[SPAN_BOX_Y]) * size[0] + x - span[SPAN_BOX_X];
    return lf_read_sample(data, self->format->sample_size, at);
}

// A copy that may be changed, in RGBA of 8 or 16 bits.
static AVFrame *packed_copy(const AVFrame *original, lf_error *error)
{
    const bool is_deep = av_pix_fmt_desc_get(original->format)->comp[0].depth > 8;
    lf_scaler scaler = {0};
    AVFrame *copy =
        lf_convert(&scaler, original, is_deep ? AV_PIX_FMT_RGBA64 : AV_PIX_FMT_RGBA, error);
    lf_scaler_free(&scaler);
    return copy;
}

// One of the two maps that lf_depths_make makes.
typedef struct {
    const uint8_t *values;
    lf_rect area;
} depth_map;

static int depth_at(const depth_map *map, int x, int y)
{
    const int column = x - map->area.x, row = y - map->area.y;
    return column < 0 || row < 0 || column >= map->area.w || row >= map->area.h
               ? 0
               : map->values[(ptrdiff_t)row * map->area.w + column];
}

static uint8_t *row_of(const AVFrame *packed, int y)
{
    return packed->data[0] + (ptrdiff_t)y * packed->linesize[0];
}

// Mixes the alpha of the nearest pixels outside the regions in eight directions, by their nearness.
static void fill_in_alpha(const touch_map *self, const depth_map *map, int x, int y)
{
    static const int directions[8][2] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                         {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    const AVFrame *packed = self->original;
    const int size = packed->format == AV_PIX_FMT_RGBA64 ? 2 : 1, opaque = (1 << 8 * size) - 1;
    double sum = 0, weights = 0;
    for (int i = 0; i < LF_COUNT(directions); i++) {
        int steps = 0, column = x, row = y;
        for (int depth; (depth = depth_at(map, column, row)) > 0; steps += depth) {
            column += depth * directions[i][0];
            row += depth * directions[i][1];
        }
        if (column < 0 || row < 0 || column >= packed->width || row >= packed->height)
            continue;
        const int alpha = self->touches[(ptrdiff_t)row * packed->width + column] == LF_COVERED
                              ? opaque
                              : lf_read_sample(row_of(packed, row), size, 4 * column + 3);
        sum += (double)alpha / steps;
        weights += 1.0 / steps;
    }
    lf_write_sample(row_of(packed, y), size, 4 * x + 3,
                    weights > 0 ? (int)lrint(sum / weights) : opaque);
}

// The alpha is filled in as the colours are, or it would keep the shape of what was erased.
static void fill_in(const touch_map *self, int index, const int *span, int y)
{
    const int *size = &self->table->items[TABLE_STEP(index) + STEP_ARGUMENTS + 1];
    const depth_map luma = {lf_table_asset_of(self->table, index),
                            {span[SPAN_BOX_X], span[SPAN_BOX_Y], size[0], size[1]}},
                    chroma = {luma.values + lf_rect_area(luma.area), luma.area};
    uint8_t *row = self->touches + (ptrdiff_t)y * self->format->width;
    for (int x = span[SPAN_BEGIN]; x < FFMIN(span[SPAN_END], self->format->width); x++) {
        if (depth_at(&luma, x, y) && self->has_alpha)
            fill_in_alpha(self, &luma, x, y);
        if (depth_at(&chroma, x, y))
            row[x] = FFMAX(row[x], LF_RECOLOURED);
    }
}

// Notes what a step does to one span of a row, or to the whole row if the span is null.
static void touch(const touch_map *self, int index, const lf_step *step, const int *span, int y)
{
    const lf_format *format = self->format;
    const unsigned traits = step->filter->traits;
    if (span && (traits & LF_FILLS_IN)) {
        fill_in(self, index, span, y);
        return;
    }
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

static void touch_step(const touch_map *self, int index, const lf_step *step)
{
    const int *items = self->table->items, rows = items[TABLE_STEP(index) + STEP_ROWS];
    for (int y = 0; y < self->format->height; y++) {
        const int *list = rows ? &items[items[rows + (y >> self->format->shift_y)]] : NULL;
        for (int i = 0; i < (list ? list[0] : 1); i++)
            touch(self, index, step, list ? &list[1 + i * SPAN_SIZE] : NULL, y);
    }
}

// Moves the original and its touches by nearest neighbour, which is exact for a flip.
static bool move_all(touch_map *self, const lf_step *step, lf_error *error)
{
    const lf_format *format = self->format;
    AVFrame *from = packed_copy(self->original, error);
    AVFrame *to = from ? packed_copy(from, error) : NULL;
    const ptrdiff_t size = to && to->format == AV_PIX_FMT_RGBA64 ? 8 : 4, width = format->width;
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
    self->touches = touches;
    self->original = to;
    return touches != NULL;
}

// The decoder's picture is shared with others, so alpha is filled in on a copy.
static bool copy_original(touch_map *self, lf_error *error)
{
    AVFrame *copy = packed_copy(self->original, error);
    av_frame_free(&self->original);
    self->original = copy;
    return copy != NULL;
}

bool lf_frame_note_touches(AVFrame *frame, const lf_table *table, const lf_chain *chain,
                           const lf_format *format, lf_error *error)
{
    touch_map self = {table, format, lf_alloc((size_t)format->width, (size_t)format->height, error),
                      av_frame_clone(lf_frame_original(frame)),
                      av_pix_fmt_desc_get(lf_frame_original(frame)->format)->flags &
                          AV_PIX_FMT_FLAG_ALPHA};
    bool ok = self.touches && (self.original || lf_fail_memory(error));
    for (int i = 0; ok && i < chain->count; i++) {
        const lf_step *step = &chain->steps[i];
        ok = !lf_step_moves_all(step) || move_all(&self, step, error);
        if (ok && self.has_alpha && (step->filter->traits & LF_FILLS_IN))
            ok = copy_original(&self, error);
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
