#include "filter/spans.h"

#include "filter/chain.h"
#include "filter/matte.h"
#include "frame/warp.h"

// Chroma is subsampled and smeared, so its distance map reaches further than that of luma.
enum { CHROMA_MARGIN = 2, DEPTH_MARGIN = CHROMA_MARGIN + 1 };

// What a step covers of one region: `outer` without `hole`, both on the chroma grid.
typedef struct {
    lf_rect outer, hole;
    bool is_slanted; // if so, the two edges narrow those rectangles, row by row
    lf_quad outer_edge, hole_edge;
    bool is_ellipse; // the shape is the ellipse inside each edge
    struct {
        lf_yuv color;
        int x, y, shorter_side, width, height;
        lf_yuv middle;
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

lf_quad lf_spans_outline(const lf_span_request *request, const lf_region *region, int pad)
{
    const lf_step *step = step_of(request);
    const bool hides = (step->filter->traits & (LF_HIDES | LF_FILLS_IN)) == LF_HIDES;
    const double doubt = hides && step->on == LF_ON_HITS ? lf_region_doubt(region) : 0;
    return lf_chain_move_quad(request->chain, request->index, request->format,
                              lf_quad_grow(lf_region_outline(region), pad + doubt), hides);
}

static bool goes_by_fields(const lf_span_request *self)
{
    const lf_step *step = step_of(self);
    return (((step->filter->traits & LF_HIDES) && step->on == LF_ON_HITS) ||
            lf_step_fits_regions(step)) &&
           self->format->is_interlaced;
}

static shape with_hole(const lf_span_request *self, shape whole, lf_rect outer)
{
    const lf_format *format = self->format;
    const int line = FFALIGN((int)lf_step_value(step_of(self), "width"),
                             1 << FFMAX(format->shift_x, format->shift_y));
    whole.hole = lf_rect_intersect(lf_rect_grow(outer, -line), whole_frame(format));
    // The grid widens a slanted line.
    if (whole.is_slanted && whole.box.shorter_side > 2 * line)
        whole.hole_edge = lf_quad_grow(whole.outer_edge, 1 - line);
    else if (whole.is_slanted)
        whole.hole = (lf_rect){0};
    return whole;
}

lf_rect lf_spans_rect(const lf_span_request *request, const lf_region *region)
{
    const lf_step *step = step_of(request);
    const lf_format *format = request->format;
    const bool by_fields = goes_by_fields(request);
    const lf_quad edge = lf_spans_outline(request, region, step->pad);
    lf_rect outer = lf_quad_bounds(&edge);
    if (step->filter->traits & LF_FILLS_IN)
        outer = lf_rect_grow(outer, DEPTH_MARGIN);
    else if (!region->has_corners)
        outer = lf_chain_move_rect(
            request->chain, request->index, format,
            lf_rect_to_grid(lf_rect_grow(region->bounds, step->pad), format, by_fields));
    return lf_rect_to_grid(outer, format, by_fields);
}

static shape shape_of(const lf_span_request *self, const lf_region *region)
{
    const lf_step *step = step_of(self);
    const lf_format *format = self->format;
    const unsigned traits = step->filter->traits;
    const lf_quad edge = lf_spans_outline(self, region, step->pad);
    const lf_rect outer = lf_spans_rect(self, region);
    const int shorter_side = region->has_corners ? (int)fmin(lf_quad_shorter_side(&edge), INT_MAX)
                                                 : FFMIN(outer.w, outer.h);
    shape result = {.outer = lf_rect_intersect(outer, whole_frame(format)),
                    .is_slanted =
                        (region->has_corners || region->is_ellipse) && !(traits & LF_FILLS_IN),
                    .is_ellipse = region->is_ellipse,
                    .outer_edge = edge,
                    .box = {lf_format_color(format, lf_label_color(region->label)), outer.x,
                            outer.y, shorter_side, outer.w, outer.h, .middle = {0}}};
    if (traits & LF_CONCEALS) {
        result.box.color = (lf_yuv){region->rim[0], region->rim[1], region->rim[2]};
        result.box.middle = (lf_yuv){region->middle[0], region->middle[1], region->middle[2]};
    } else if (traits & LF_FILLS_IN) {
        result.box.x = self->map.x;
        result.box.y = self->map.y;
    } else if (lf_is_pinned(step, region)) {
        const lf_pin pin = self->pins[region - self->regions->items];
        result.is_slanted = region->has_corners;
        result.outer = pin.area;
        result.box.x = pin.area.x;
        result.box.y = pin.area.y - pin.row;
    } else if (self->layer && step->on == LF_ON_HITS) {
        result = with_layer(self, result, outer);
        result.is_slanted = false;
    } else if (traits & LF_OUTLINES) {
        result = region->is_marked ? with_hole(self, result, outer) : (shape){0};
    }
    return result;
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

// Narrows a rectangle to those columns. It may be left without width.
static lf_rect narrowed(lf_rect rect, double begin, double end)
{
    const int left = (int)av_clipd(begin, rect.x, rect.x + rect.w);
    return (lf_rect){left, rect.y, (int)av_clipd(end, left, rect.x + rect.w) - left, rect.h};
}

static lf_stretch columns_of(const shape *own, const lf_quad *edge, double top, double bottom)
{
    if (!own->is_ellipse)
        return lf_quad_columns(edge, top, bottom);
    const lf_point corner = edge->corners[0], centre = lf_between(corner, edge->corners[2], 0.5);
    const double height = (av_clipd(centre.y, top, bottom) - centre.y) / (corner.y - centre.y);
    const double reach =
        fabs(height) <= 1 ? fabs(corner.x - centre.x) * sqrt(1 - height * height) : -INFINITY;
    return (lf_stretch){centre.x - reach, centre.x + reach};
}

// A slanted shape has every sample of chroma that it touches, and its hole only whole ones.
static shape cut_to_row(const lf_span_request *self, shape own, int y)
{
    const lf_format *format = self->format;
    const lf_rect rows = lf_rect_to_grid((lf_rect){0, y, 1, 1}, format, goes_by_fields(self));
    const double step = 1 << format->shift_x, top = rows.y, bottom = rows.y + rows.h;
    const lf_stretch outer = columns_of(&own, &own.outer_edge, top, bottom),
                     upper = columns_of(&own, &own.hole_edge, top, top),
                     lower = columns_of(&own, &own.hole_edge, bottom, bottom);
    own.outer =
        narrowed(own.outer, floor(outer.begin / step) * step, ceil(outer.end / step) * step);
    own.hole = narrowed(lf_rect_intersect(own.hole, own.outer),
                        ceil(fmax(upper.begin, lower.begin) / step) * step,
                        floor(fmin(upper.end, lower.end) / step) * step);
    return own;
}

// Fills `owners` with the shape on top at each column of row `y`. Returns the next row that
// differs.
static int paint_row(const lf_span_request *self, const shape **owners, int y, const shape *shapes,
                     int count)
{
    int next = INT_MAX;
    paint(owners, 0, whole_frame(self->format).w, NULL);
    for (int i = count - 1; i >= 0; i--) {
        lf_rect outer = shapes[i].outer, hole = shapes[i].hole;
        next = next_edge(outer, y, next_edge(hole, y, next));
        if (!crosses_row(outer, y))
            continue;
        if (shapes[i].is_slanted) {
            const shape row = cut_to_row(self, shapes[i], y);
            outer = row.outer;
            hole = row.hole;
            next = y + (1 << self->format->shift_y);
        }
        const bool split = crosses_row(hole, y);
        paint(owners, outer.x, split ? hole.x : outer.x + outer.w, &shapes[i]);
        if (split)
            paint(owners, hole.x + hole.w, outer.x + outer.w, &shapes[i]);
    }
    return next;
}

// Appends the runs of columns that any shape owns or, if `rest` is given, only those that it owns.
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

// A step that is not on the hits applies to this shape, wherever no region lies on top of it.
static shape shape_of_rest(const lf_span_request *self)
{
    const shape all = {.outer = whole_frame(self->format)};
    return self->layer ? with_layer(self, all, lf_format_bounds(self->format)) : all;
}

bool lf_spans_append(lf_table *table, const lf_span_request *request, lf_error *error)
{
    const lf_step *step = step_of(request);
    if (lf_step_uses_matte(step)) {
        shape all = shape_of_rest(request);
        all.box.shorter_side = lf_matte_box_side(request->format);
        return lf_matte_append_step(table, request, all.outer, &all.box, error);
    }
    const lf_format *format = request->format;
    const lf_rect frame = whole_frame(format);
    const int rows = lf_plane_height(format, 1), first = table->count;
    int count = lf_step_uses_regions(step) ? request->regions->count : 0;
    shape *shapes = lf_alloc((size_t)count + 1, sizeof *shapes, error);
    const shape **owners = lf_alloc((size_t)frame.w, sizeof(const shape *), error);
    bool ok = shapes && owners && lf_list_reserve(table, rows, error);
    for (int i = 0; ok && i < count; i++)
        shapes[i] = shape_of(request, &request->regions->items[i]);
    shape *rest = ok && step->on != LF_ON_HITS && !(step->filter->traits & LF_OUTLINES)
                      ? &shapes[count++]
                      : NULL;
    if (rest)
        *rest = shape_of_rest(request);
    table->count += ok ? rows : 0;
    for (int row = 0; ok && row < rows;) {
        const int next = paint_row(request, owners, row << format->shift_y, shapes, count);
        for (; row < FFMIN(next >> format->shift_y, rows); row++)
            table->items[first + row] = table->count;
        ok = append_spans(table, owners, frame.w, rest, error);
    }
    free(shapes);
    free(owners);
    return ok;
}

lf_rect lf_spans_bounds(const lf_span_request *request, int reach)
{
    const lf_regions *regions = request->regions;
    const lf_rect frame = lf_format_bounds(request->format);
    int left = frame.w, top = frame.h, right = 0, bottom = 0;
    for (int i = 0; i < regions->count; i++) {
        const lf_rect own = lf_rect_grow(shape_of(request, &regions->items[i]).outer, reach);
        left = FFMIN(left, own.x);
        top = FFMIN(top, own.y);
        right = FFMAX(right, own.x + own.w);
        bottom = FFMAX(bottom, own.y + own.h);
    }
    const lf_rect area = lf_rect_intersect((lf_rect){left, top, right - left, bottom - top}, frame);
    return lf_rect_area(area) > 0 ? area : (lf_rect){0};
}

enum { FAINTEST_ALPHA = 16, FURTHEST = UINT8_MAX };

typedef struct {
    uint8_t *values;
    lf_rect area;
} map;

static uint8_t *value_at(const map *self, int x, int y)
{
    return &self->values[(ptrdiff_t)(y - self->area.y) * self->area.w + x - self->area.x];
}

static bool lies_on_pixels(const lf_quad *outline, lf_mask mask)
{
    const lf_rect bounds = lf_quad_bounds(outline);
    const lf_quad exact = lf_quad_of_rect((lf_rect){bounds.x, bounds.y, mask.width, mask.height});
    bool is_near = mask.alpha != NULL;
    for (int i = 0; i < 4; i++)
        is_near &= lf_distance(outline->corners[i], exact.corners[i]) < 0.25;
    return is_near;
}

// The region's pixels get the distance 0. If its mask is exact they get 1, so it grows by one less.
static void mark_region(const map *self, const lf_quad *outline, lf_mask mask)
{
    const uint8_t mark = lies_on_pixels(outline, mask);
    const lf_warp inward = lf_warp_invert(lf_warp_to_quad(outline));
    const lf_rect part = lf_rect_intersect(lf_quad_bounds(outline), self->area);
    for (int y = part.y; y < part.y + part.h; y++) {
        for (int x = part.x; x < part.x + part.w; x++) {
            const lf_point at = lf_warp_apply(&inward, (lf_point){x + 0.5, y + 0.5});
            if (at.x >= 0 && at.y >= 0 && at.x < 1 && at.y < 1 &&
                (!mask.alpha ||
                 mask.alpha[(int)(at.y * mask.height) * mask.width + (int)(at.x * mask.width)] >=
                     FAINTEST_ALPHA))
                *value_at(self, x, y) &= mark;
        }
    }
}

// Lowers each value to one more than those of the neighbours that come before it that way.
static void sweep(const map *self, int way)
{
    const int width = self->area.w, height = self->area.h;
    for (int y = way > 0 ? 0 : height - 1, rows = 0; rows < height; y += way, rows++) {
        uint8_t *row = &self->values[(ptrdiff_t)y * width];
        const uint8_t *earlier = rows ? row - (ptrdiff_t)way * width : NULL;
        for (int x = way > 0 ? 0 : width - 1, before = FURTHEST; x >= 0 && x < width; x += way) {
            for (int near = FFMAX(x - 1, 0); earlier && row[x] && near <= FFMIN(x + 1, width - 1);
                 near++)
                before = FFMIN(before, earlier[near]);
            before = row[x] = (uint8_t)FFMIN(row[x], before + 1);
        }
    }
}

// The two-pass distance transform.
static void transform_distances(const map *self)
{
    sweep(self, 1);
    sweep(self, -1);
}

bool lf_depths_make(const lf_span_request *request, lf_prepared *maps, lf_error *error)
{
    const int reach = request->chain->steps[request->index].pad + 1;
    const lf_rect area = lf_spans_bounds(request, 1);
    const size_t size = (size_t)lf_rect_area(area);
    *maps = (lf_prepared){av_buffer_allocz(2 * size + 1), {area.w, area.h}, area};
    if (!maps->data)
        return lf_fail_memory(error);
    const map luma = {memset(maps->data->data, FURTHEST, size), area},
              chroma = {luma.values + size, area};
    for (int i = 0; i < request->regions->count; i++) {
        const lf_region *region = &request->regions->items[i];
        const lf_quad outline = lf_spans_outline(request, region, 0);
        mark_region(&luma, &outline, region->mask);
    }
    transform_distances(&luma);
    for (size_t i = 0; i < size; i++) {
        chroma.values[i] = luma.values[i] <= reach + CHROMA_MARGIN ? FURTHEST : 0;
        luma.values[i] = luma.values[i] <= reach ? FURTHEST : 0;
    }
    transform_distances(&luma);
    transform_distances(&chroma);
    return true;
}
