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

static bool lies_on_pixels(const lf_quad *outline, lf_mask mask)
{
    const lf_rect bounds = lf_quad_bounds(outline);
    const lf_quad exact = lf_quad_of_rect((lf_rect){bounds.x, bounds.y, mask.width, mask.height});
    bool is_near = mask.alpha != NULL;
    for (int i = 0; i < 4; i++)
        is_near &= lf_distance(outline->corners[i], exact.corners[i]) < 0.25;
    return is_near;
}

// Its pixels get 0, or 1 if they are to grow by one less.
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

static void measure(const map *self)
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
    measure(&luma);
    for (size_t i = 0; i < size; i++) {
        chroma.values[i] = luma.values[i] <= reach + LF_CHROMA_MARGIN ? FURTHEST : 0;
        luma.values[i] = luma.values[i] <= reach ? FURTHEST : 0;
    }
    measure(&luma);
    measure(&chroma);
    return true;
}
