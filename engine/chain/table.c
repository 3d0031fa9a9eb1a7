#include "chain/table.h"

#include <string.h>

typedef struct {
    lf_coverage coverage;
    lf_yuv color;
} shape;

static lf_rect grow_to_grid(lf_rect rect, const lf_format *format)
{
    const int step_x = 1 << format->shift_x, step_y = 1 << format->shift_y;
    const int x = rect.x & -step_x, y = rect.y & -step_y;
    return (lf_rect){x, y, FFALIGN(rect.x + rect.w, step_x) - x,
                     FFALIGN(rect.y + rect.h, step_y) - y};
}

lf_coverage lf_step_coverage(const lf_step *step, const lf_format *format, lf_rect box)
{
    const lf_rect outer = grow_to_grid(box, format);
    const int line = FFALIGN(step->values[lf_filter_find_parameter(step->filter, "width")],
                             1 << FFMAX(format->shift_x, format->shift_y));
    const lf_rect frame = grow_to_grid(lf_format_bounds(format), format);
    return (lf_coverage){.outer = lf_rect_intersect(outer, frame),
                         .hole = lf_rect_intersect(lf_rect_grow(outer, -line), frame)};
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
        const lf_rect outer = shapes[i].coverage.outer, hole = shapes[i].coverage.hole;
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

static bool append_spans(lf_table *table, const shape **owners, int width, lf_error *error)
{
    if (!lf_list_reserve(table, 1 + width * SPAN_SIZE, error))
        return false;
    int *count = &table->items[table->count++];
    *count = 0;
    for (int begin = 0, end = 0; begin < width; begin = end) {
        const shape *owner = owners[begin];
        while (end < width && owners[end] == owner)
            end++;
        if (!owner)
            continue;
        int *span = &table->items[table->count];
        span[SPAN_BEGIN] = begin;
        span[SPAN_END] = end;
        memcpy(&span[SPAN_COLOR], &owner->color, sizeof owner->color);
        table->count += SPAN_SIZE;
        ++*count;
    }
    return true;
}

static bool append_rows(lf_table *table, const lf_step *step, const lf_format *format,
                        const lf_marks *marks, lf_error *error)
{
    const int width = FFALIGN(format->width, 1 << format->shift_x);
    const int rows = lf_plane_height(format, 1), first = table->count;
    shape *shapes = lf_alloc((size_t)marks->count, sizeof *shapes, error);
    const shape **owners = lf_alloc((size_t)width, sizeof(const shape *), error);
    bool ok = shapes && owners && lf_list_reserve(table, rows, error);
    for (int i = 0; ok && i < marks->count; i++)
        shapes[i] = (shape){lf_step_coverage(step, format, marks->items[i].rect),
                            lf_format_color(format, marks->items[i].color)};
    table->count += ok ? rows : 0;
    for (int row = 0; ok && row < rows;) {
        const int next = paint_row(owners, width, row << format->shift_y, shapes, marks->count);
        for (; row < FFMIN(next >> format->shift_y, rows); row++)
            table->items[first + row] = table->count;
        ok = append_spans(table, owners, width, error);
    }
    free(shapes);
    free(owners);
    return ok;
}

static void write_arguments(int *arguments, const lf_step *step, const lf_format *format)
{
    for (int i = 0; step->filter->parameters[i].name; i++) {
        const int value = step->values[i];
        if (step->filter->parameters[i].type == LF_PARAMETER_NUMBER) {
            *arguments++ = value;
            continue;
        }
        const lf_yuv color =
            value == LF_COLOR_AUTO ? (lf_yuv){.y = -1} : lf_format_color(format, (uint32_t)value);
        memcpy(arguments, &color, sizeof color);
        arguments += 3;
    }
}

bool lf_table_build(lf_table *table, const lf_chain *chain, const lf_format *format,
                    const lf_marks *marks, lf_error *error)
{
    table->count = 0;
    if (!lf_list_reserve(table, TABLE_STEP(chain->count), error))
        return false;
    table->count = TABLE_STEP(chain->count);
    memset(table->items, 0, (size_t)table->count * sizeof *table->items);
    table->items[TABLE_BLACK] = format->black;
    table->items[TABLE_WHITE] = format->white;
    table->items[TABLE_NEUTRAL] = format->neutral;
    for (int i = 0; i < chain->count; i++) {
        const lf_step *step = &chain->steps[i];
        write_arguments(&table->items[TABLE_STEP(i) + STEP_ARGUMENTS], step, format);
        if (!lf_step_uses_boxes(step))
            continue;
        table->items[TABLE_STEP(i) + STEP_ROWS] = table->count;
        if (!append_rows(table, step, format, marks, error))
            return false;
    }
    return true;
}
