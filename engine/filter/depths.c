#include "filter/depths.h"

#include "frame/warp.h"

enum { FAINTEST_ALPHA = 16, FURTHEST = UINT8_MAX };

typedef struct {
    uint8_t *values;
    lf_rect area;
} map;

static uint8_t *value_at(const map *self, int x, int y)
{
    return &self->values[(ptrdiff_t)(y - self->area.y) * self->area.w + x - self->area.x];
}

static void clear_region(const map *self, const lf_quad *outline, lf_mask mask)
{
    const lf_warp inward = lf_warp_invert(lf_warp_to_quad(outline));
    const lf_rect part = lf_rect_intersect(lf_quad_bounds(outline), self->area);
    for (int y = part.y; y < part.y + part.h; y++) {
        for (int x = part.x; x < part.x + part.w; x++) {
            const lf_point at = lf_warp_apply(&inward, (lf_point){x + 0.5, y + 0.5});
            if (at.x >= 0 && at.y >= 0 && at.x < 1 && at.y < 1 &&
                (!mask.alpha ||
                 mask.alpha[(int)(at.y * mask.height) * mask.width + (int)(at.x * mask.width)] >=
                     FAINTEST_ALPHA))
                *value_at(self, x, y) = 0;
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

static void measure_from_zeros(const map *self)
{
    sweep(self, 1);
    sweep(self, -1);
}

bool lf_depths_make(const lf_span_request *request, lf_prepared *result, lf_error *error)
{
    const int margin = request->chain->steps[request->index].pad + LF_DEPTH_MARGIN;
    const lf_rect area = lf_spans_bounds(request, 1);
    const size_t size = (size_t)lf_rect_area(area);
    *result = (lf_prepared){av_buffer_allocz(size + 1), {area.w, area.h}, area};
    if (!result->data)
        return lf_fail_memory(error);
    const map self = {memset(result->data->data, FURTHEST, size), area};
    for (int i = 0; i < request->regions->count; i++) {
        const lf_region *region = &request->regions->items[i];
        const lf_quad outline = lf_spans_outline(request, region, 0);
        clear_region(&self, &outline, region->mask);
    }
    measure_from_zeros(&self);
    for (size_t i = 0; i < size; i++)
        self.values[i] = self.values[i] <= margin ? FURTHEST : 0;
    measure_from_zeros(&self);
    return true;
}
