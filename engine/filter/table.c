#include "filter/table.h"

#include <string.h>

// What a step covers of one region: `outer` without `hole`, both on the chroma grid.
typedef struct {
    lf_rect outer, hole;
    struct {
        lf_yuv color;
        int x, y, shorter_side;
    } box; // as a span holds it
} shape;

// In interlaced video, a row of chroma belongs to every other row of luma, and so reaches further.
static lf_rect grow_to_grid(lf_rect rect, const lf_format *format, bool by_fields)
{
    const int step_x = 1 << format->shift_x, step_y = 1 << format->shift_y * (1 + by_fields);
    const int x = rect.x & -step_x, y = rect.y & -step_y;
    return (lf_rect){x, y, FFALIGN(rect.x + rect.w, step_x) - x,
                     FFALIGN(rect.y + rect.h, step_y) - y};
}

static shape shape_of(const lf_step *step, const lf_format *format, const lf_region *region)
{
    const bool hides = (step->filter->traits & LF_HIDES) && step->on == LF_ON_HITS;
    const lf_rect outer = grow_to_grid(lf_rect_grow(region->bounds, step->pad), format,
                                       hides && format->is_interlaced);
    const lf_rect frame = grow_to_grid(lf_format_bounds(format), format, false);
    shape result = {.outer = lf_rect_intersect(outer, frame),
                    .box = {lf_format_color(format, lf_label_color(region->label)), outer.x,
                            outer.y, FFMIN(outer.w, outer.h)}};
    if (!(step->filter->traits & LF_OUTLINES))
        return result;
    const int line = FFALIGN((int)step->values[lf_filter_find_parameter(step->filter, "width")],
                             1 << FFMAX(format->shift_x, format->shift_y));
    result.hole = lf_rect_intersect(lf_rect_grow(outer, -line), frame);
    return region->is_marked ? result : (shape){0};
}

static bool crosses_row(lf_rect rect, int y)
{
    return rect.w > 0 && y >= rect.y && y < rect.y + rect.h;
}

// The first row below `y` and above `limit` at which the rectangle begins or ends, else `limit`.
static int next_edge(lf_rect rect, int y, int limit)
{
    const int edge = rect.y > y ? rect.y : rect.y + rect.h;
    return edge > y ? FFMIN(edge, limit) : limit;
}

static void paint(const shape **owners, int begin, int end, const shape *owner)
{
    for (int x = begin; x < end; x++)
        owners[x] = owner;
}

// Fills `owners` with the shape on top at each column of row `y`. Returns the next row that
// differs.
static int paint_row(const shape **owners, int width, int y, const shape *shapes, int count)
{
    int next = INT_MAX;
    paint(owners, 0, width, NULL);
    for (int i = count - 1; i >= 0; i--) {
        const lf_rect outer = shapes[i].outer, hole = shapes[i].hole;
        next = next_edge(outer, y, next_edge(hole, y, next));
        if (!crosses_row(outer, y))
            continue;
        const bool split = crosses_row(hole, y);
        paint(owners, outer.x, split ? hole.x : outer.x + outer.w, &shapes[i]);
        if (split)
            paint(owners, hole.x + hole.w, outer.x + outer.w, &shapes[i]);
    }
    return next;
}

// With `rest`, the spans are what no shape owns.
static bool append_spans(lf_table *table, const shape **owners, int width, const shape *rest,
                         lf_error *error)
{
    if (!lf_list_reserve(table, 1 + width * SPAN_SIZE, error))
        return false;
    int *count = &table->items[table->count++];
    *count = 0;
    for (int begin = 0, end = 0; begin < width; begin = end) {
        const shape *owner = owners[begin];
        while (end < width && owners[end] == owner)
            end++;
        if ((rest != NULL) == (owner != NULL))
            continue;
        int *span = &table->items[table->count];
        span[SPAN_BEGIN] = begin;
        span[SPAN_END] = end;
        memcpy(&span[SPAN_BOX], &(owner ? owner : rest)->box, sizeof owner->box);
        table->count += SPAN_SIZE;
        ++*count;
    }
    return true;
}

static bool append_rows(lf_table *table, const lf_step *step, const lf_format *format,
                        const lf_regions *regions, lf_error *error)
{
    const int width = FFALIGN(format->width, 1 << format->shift_x);
    const int rows = lf_plane_height(format, 1), first = table->count;
    shape *shapes = lf_alloc((size_t)regions->count, sizeof *shapes, error);
    const shape **owners = lf_alloc((size_t)width, sizeof(const shape *), error);
    bool ok = shapes && owners && lf_list_reserve(table, rows, error);
    for (int i = 0; ok && i < regions->count; i++)
        shapes[i] = shape_of(step, format, &regions->items[i]);
    table->count += ok ? rows : 0;
    for (int row = 0; ok && row < rows;) {
        const int next = paint_row(owners, width, row << format->shift_y, shapes, regions->count);
        for (; row < FFMIN(next >> format->shift_y, rows); row++)
            table->items[first + row] = table->count;
        ok = append_spans(table, owners, width, step->on == LF_ON_REST ? &(shape){0} : NULL, error);
    }
    free(shapes);
    free(owners);
    return ok;
}

static lf_rect area_read(const lf_step *step, const lf_format *format, const lf_regions *regions)
{
    const lf_rect frame = lf_format_bounds(format);
    if (!(step->filter->traits & LF_READS_AREA))
        return (lf_rect){0};
    if (step->on != LF_ON_HITS)
        return frame;
    int left = frame.w, top = frame.h, right = 0, bottom = 0;
    for (int i = 0; i < regions->count; i++) {
        const lf_rect reach =
            lf_rect_grow(shape_of(step, format, &regions->items[i]).outer, AREA_REACH);
        left = FFMIN(left, reach.x);
        top = FFMIN(top, reach.y);
        right = FFMAX(right, reach.x + reach.w);
        bottom = FFMAX(bottom, reach.y + reach.h);
    }
    const lf_rect area = lf_rect_intersect((lf_rect){left, top, right - left, bottom - top}, frame);
    return lf_rect_area(area) > 0 ? area : (lf_rect){0};
}

static void write_float(int *slot, double value)
{
    memcpy(slot, &(float){(float)value}, sizeof *slot);
}

static void write_arguments(int *arguments, const lf_step *step, const lf_format *format)
{
    for (int i = 0; step->filter->parameters[i].name; i++) {
        const double value = step->values[i];
        const lf_parameter_type type = step->filter->parameters[i].type;
        if (type == LF_PARAMETER_NUMBER) {
            *arguments++ = (int)value;
        } else if (type == LF_PARAMETER_REAL) {
            write_float(arguments++, value);
        } else {
            // Outside the boxes there is no template to take a colour from.
            const bool automatic = value == LF_COLOR_AUTO;
            const bool from_box = automatic && lf_step_uses_regions(step) && step->on != LF_ON_REST;
            const lf_yuv color =
                from_box ? (lf_yuv){.y = -1}
                         : lf_format_color(format, automatic ? 0xffffff : (uint32_t)value);
            memcpy(arguments, &color, sizeof color);
            arguments += 3;
        }
    }
}

static bool append_curves(lf_table *table, int index, const lf_filter *filter,
                          const lf_format *format, lf_error *error)
{
    const int values = 1 << format->depth, size = values * format->sample_size / (int)sizeof(int);
    if (!lf_list_reserve(table, 2 * size, error))
        return false;
    int *record = &table->items[TABLE_STEP(index)];
    record[STEP_LUMA_CURVE] = table->count;
    record[STEP_CHROMA_CURVE] = filter->traits & LF_KEEPS_CHROMA ? 0 : table->count + size;
    uint8_t *curves = (uint8_t *)&table->items[table->count];
    table->count += 2 * size;
    for (int value = 0; value < values; value++) {
        const lf_yuv result = lf_filter_evaluate(filter, &record[STEP_ARGUMENTS], format, value);
        if (format->sample_size == 1) {
            curves[value] = (uint8_t)result.y;
            curves[values + value] = (uint8_t)result.u;
        } else {
            memcpy(&curves[2 * value], &(uint16_t){(uint16_t)result.y}, 2);
            memcpy(&curves[2 * (values + value)], &(uint16_t){(uint16_t)result.u}, 2);
        }
    }
    return true;
}

static bool write_step(lf_table *table, int index, const lf_step *step, const lf_format *format,
                       const lf_regions *regions, lf_error *error)
{
    const lf_filter *filter = step->filter;
    int *record = &table->items[TABLE_STEP(index)];
    write_arguments(&record[STEP_ARGUMENTS], step, format);
    const lf_rect area = area_read(step, format, regions);
    memcpy(&record[STEP_BOUNDS], &area, sizeof area);
    const int radius = lf_filter_find_parameter(filter, "radius");
    record[STEP_RADIUS] = radius < 0 ? -1 : (int)step->values[radius];
    record[STEP_ROWS] = lf_step_uses_regions(step) ? table->count : 0;
    return (!lf_step_uses_regions(step) || append_rows(table, step, format, regions, error)) &&
           (!(filter->traits & LF_TABULATED) || append_curves(table, index, filter, format, error));
}

static void write_heading(int *table, const lf_format *format, double time)
{
    double red = 0, blue = 0;
    lf_matrix_weights(format->matrix, &red, &blue);
    table[TABLE_BLACK] = format->black;
    table[TABLE_WHITE] = format->white;
    table[TABLE_NEUTRAL] = format->neutral;
    write_float(&table[TABLE_TIME], time);
    write_float(&table[TABLE_RED_WEIGHT], red);
    write_float(&table[TABLE_BLUE_WEIGHT], blue);
    write_float(&table[TABLE_CHROMA_SWING], lf_chroma_swing(format));
}

bool lf_table_build(lf_table *table, const lf_chain *chain, const lf_format *format,
                    const lf_regions *regions, double time, lf_error *error)
{
    table->count = 0;
    if (!lf_list_reserve(table, TABLE_STEP(chain->count), error))
        return false;
    table->count = TABLE_STEP(chain->count);
    memset(table->items, 0, (size_t)table->count * sizeof *table->items);
    // A table that stays the same need not be uploaded again.
    write_heading(table->items, format, lf_chain_has_trait(chain, LF_FROM_USER) ? time : 0);
    for (int i = 0; i < chain->count; i++)
        if (!write_step(table, i, &chain->steps[i], format, regions, error))
            return false;
    return true;
}

static void touch(uint8_t *row, int begin, int end, lf_touch how)
{
    for (int x = begin; x < end; x++)
        row[x] = (uint8_t)FFMAX(row[x], how);
}

uint8_t *lf_table_touches(const lf_table *table, const lf_chain *chain, const lf_format *format,
                          lf_error *error)
{
    const int width = format->width, *items = table->items;
    uint8_t *touches = lf_alloc((size_t)width, (size_t)format->height, error);
    for (int step = 0; touches && step < chain->count; step++) {
        const int rows = items[TABLE_STEP(step) + STEP_ROWS];
        const lf_touch how = chain->steps[step].filter->traits & (LF_OUTLINES | LF_HIDES)
                                 ? LF_COVERED
                                 : LF_RECOLOURED;
        for (int y = 0; y < format->height; y++) {
            uint8_t *row = touches + (ptrdiff_t)y * width;
            const int *list = rows ? &items[items[rows + (y >> format->shift_y)]] : NULL;
            if (!list)
                touch(row, 0, width, how);
            for (int i = 0; list && i < list[0]; i++) {
                const int *span = &list[1 + i * SPAN_SIZE];
                touch(row, span[SPAN_BEGIN], FFMIN(span[SPAN_END], width), how);
            }
        }
    }
    return touches;
}
