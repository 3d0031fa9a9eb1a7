#include "search/cells.h"

bool lf_cells_init(lf_cells *cells, lf_size area, lf_error *error)
{
    *cells = (lf_cells){lf_divide_up(area.width, CHANGE_SIDE),
                        lf_divide_up(area.height, CHANGE_SIDE), NULL};
    cells->flags = lf_alloc(lf_cells_count(cells), 1, error);
    return cells->flags != NULL;
}

void lf_cells_free(lf_cells *cells)
{
    free(cells->flags);
    *cells = (lf_cells){0};
}

lf_rect lf_cells_trim(const lf_cells *cells, int side, lf_rect rect)
{
    if (rect.w <= 0 || rect.h <= 0)
        return (lf_rect){0};
    const lf_rect under = lf_cells_under(rect, side);
    int left = INT_MAX, right = 0, top = INT_MAX, bottom = 0;
    for (int y = under.y; y < under.y + under.h; y++) {
        const uint8_t *row = &cells->flags[(ptrdiff_t)y * cells->columns];
        const uint8_t *first = memchr(row + under.x, 1, (size_t)under.w);
        if (!first)
            continue;
        const uint8_t *last = memrchr(row + under.x, 1, (size_t)under.w);
        left = FFMIN(left, (int)(first - row));
        right = FFMAX(right, (int)(last - row) + 1);
        top = FFMIN(top, y);
        bottom = y + 1;
    }
    return bottom ? lf_rect_intersect(rect, (lf_rect){left * side, top * side,
                                                      (right - left) * side, (bottom - top) * side})
                  : (lf_rect){0};
}

// Greedy: each band starts at the next row with a set cell, and each patch at the next such column.
bool lf_cells_cover(const lf_cells *cells, int side, lf_size area, lf_size most, lf_rects *patches,
                    lf_error *error)
{
    patches->count = 0;
    for (int y = 0; y < area.height;) {
        const int row_end = FFMIN((y / side + 1) * side, area.height);
        if (!lf_cells_trim(cells, side, (lf_rect){0, y, area.width, row_end - y}).w) {
            y = row_end;
            continue;
        }
        lf_rect band = {0, y, area.width, FFMIN(most.height, area.height - y)};
        y += band.h;
        while ((band = lf_cells_trim(cells, side, band)).w) {
            const lf_rect patch = {band.x, band.y, FFMIN(band.w, most.width), band.h};
            if (!lf_list_push(patches, lf_cells_trim(cells, side, patch), error))
                return false;
            band.x += patch.w;
            band.w -= patch.w;
        }
    }
    return true;
}
