#include "filter/spans.h"

#include "filter/geometry.h"

// What a step covers of one region: `outer` without `hole`, both on the chroma grid.
typedef struct {
    lf_rect outer, hole;
    struct {
        lf_yuv color;
        int x, y, shorter_side;
    } box; // as a span holds it
} shape;

static const lf_step *step_of(const lf_span_request *self)
{
    return &self->chain->steps[self->index];
}

static lf_rect whole_frame(const lf_format *format)
{
    return lf_rect_to_grid(lf_format_bounds(format), format, false);
}

// Narrows a shape to the layer, placed within that rectangle.
static shape with_layer(const lf_span_request *self, shape whole, lf_rect within)
{
    const lf_rect content = self->layer->content;
    const lf_rect spot = lf_place(self->placement, lf_rect_size(content), within);
    whole.box.x = (spot.x - content.x) & ~self->format->shift_x;
    whole.box.y = (spot.y - content.y) & ~self->format->shift_y;
    whole.outer =
        lf_rect_intersect(whole.outer, (lf_rect){whole.box.x, whole.box.y, self->layer->shape[0],
                                                 self->layer->shape[1]});
    return whole;
}

static shape shape_of(const lf_span_request *self, const lf_region *region)
{
    const lf_step *step = step_of(self);
    const lf_format *format = self->format;
    const bool by_fields =
        (step->filter->traits & LF_HIDES) && step->on == LF_ON_HITS && format->is_interlaced;
    const lf_rect source =
        lf_rect_to_grid(lf_rect_grow(region->bounds, step->pad), format, by_fields);
    const lf_rect outer = lf_rect_to_grid(
        lf_chain_move_rect(self->chain, self->index, format, source), format, by_fields);
    const lf_rect frame = whole_frame(format);
    shape result = {.outer = lf_rect_intersect(outer, frame),
                    .box = {lf_format_color(format, lf_label_color(region->label)), outer.x,
                            outer.y, FFMIN(outer.w, outer.h)}};
    if (self->layer && step->on == LF_ON_HITS)
        return with_layer(self, result, outer);
    if (!(step->filter->traits & LF_OUTLINES))
        return result;
    const int line =
        FFALIGN((int)lf_step_value(step, "width"), 1 << FFMAX(format->shift_x, format->shift_y));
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

// With `rest`, the spans are what that owns, and otherwise what any shape does.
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
        if (!owner || (rest && owner != rest))
            continue;
        int *span = &table->items[table->count];
        span[SPAN_BEGIN] = begin;
        span[SPAN_END] = end;
        memcpy(&span[SPAN_BOX], &owner->box, sizeof owner->box);
        table->count += SPAN_SIZE;
        ++*count;
    }
    return true;
}

bool lf_spans_append(lf_table *table, const lf_span_request *request, lf_error *error)
{
    const lf_step *step = step_of(request);
    const lf_format *format = request->format;
    const lf_rect frame = whole_frame(format);
    const int rows = lf_plane_height(format, 1), first = table->count;
    int count = lf_step_uses_regions(step) ? request->regions->count : 0;
    shape *shapes = lf_alloc((size_t)count + 1, sizeof *shapes, error);
    const shape **owners = lf_alloc((size_t)frame.w, sizeof(const shape *), error);
    bool ok = shapes && owners && lf_list_reserve(table, rows, error);
    for (int i = 0; ok && i < count; i++)
        shapes[i] = shape_of(request, &request->regions->items[i]);
    // A step that does not apply to the regions applies to what shows of a shape under them all.
    shape *rest = ok && step->on != LF_ON_HITS && !(step->filter->traits & LF_OUTLINES)
                      ? &shapes[count++]
                      : NULL;
    if (rest)
        rest->outer = frame;
    if (rest && request->layer)
        *rest = with_layer(request, *rest, lf_format_bounds(format));
    table->count += ok ? rows : 0;
    for (int row = 0; ok && row < rows;) {
        const int next = paint_row(owners, frame.w, row << format->shift_y, shapes, count);
        for (; row < FFMIN(next >> format->shift_y, rows); row++)
            table->items[first + row] = table->count;
        ok = append_spans(table, owners, frame.w, rest, error);
    }
    free(shapes);
    free(owners);
    return ok;
}

lf_rect lf_spans_area_read(const lf_span_request *request)
{
    const lf_step *step = step_of(request);
    const lf_regions *regions = request->regions;
    const lf_rect frame = lf_format_bounds(request->format);
    if (!(step->filter->traits & LF_READS_AREA))
        return (lf_rect){0};
    if (step->on != LF_ON_HITS)
        return frame;
    int left = frame.w, top = frame.h, right = 0, bottom = 0;
    for (int i = 0; i < regions->count; i++) {
        const lf_rect reach = lf_rect_grow(shape_of(request, &regions->items[i]).outer, AREA_REACH);
        left = FFMIN(left, reach.x);
        top = FFMIN(top, reach.y);
        right = FFMAX(right, reach.x + reach.w);
        bottom = FFMAX(bottom, reach.y + reach.h);
    }
    const lf_rect area = lf_rect_intersect((lf_rect){left, top, right - left, bottom - top}, frame);
    return lf_rect_area(area) > 0 ? area : (lf_rect){0};
}
