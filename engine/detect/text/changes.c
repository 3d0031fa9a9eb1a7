#include "detect/text/changes.h"

#include "frame/device_pixels.h"

// Compression makes noise in proportion to the contrast nearby. A sample has changed if it differs
// by this share of its tile's contrast, and by more than the floor of its plane.
enum { NOISE_PERCENT = 35, LUMA_FLOOR = 7, CHROMA_FLOOR = 24 };

// Where luma has this much contrast, it shows any text, and chroma is not looked at.
enum { CLEAR_CONTRAST = 32 };

static const uint8_t *address(const lf_levels *plane, int x, int y)
{
    return &plane->samples[y * plane->stride + x];
}

static bool allocate(lf_levels *plane, lf_size size, lf_error *error)
{
    *plane = (lf_levels){lf_alloc((size_t)size.width, (size_t)size.height, error),
                         size.width,
                         {0, 0, size.width, size.height}};
    return plane->samples != NULL;
}

static void copy(const lf_levels *to, lf_rect area, const lf_levels *from, lf_shift shift)
{
    for (int y = area.y; y < area.y + area.h; y++)
        memcpy(&to->samples[y * to->stride + area.x],
               address(from, area.x - shift.right, y - shift.down), (size_t)area.w);
}

bool lf_levels_cut(lf_levels *patch, const lf_levels *plane, lf_rect area, lf_error *error)
{
    if (!allocate(patch, lf_rect_size(area), error))
        return false;
    copy(patch, patch->bounds, plane, (lf_shift){-area.x, -area.y});
    return true;
}

int lf_levels_contrast(const lf_levels *plane, lf_rect area)
{
    uint8_t low = UINT8_MAX, high = 0;
    for (int y = area.y; y < area.y + area.h; y++) {
        const uint8_t *row = address(plane, area.x, y);
        for (int x = 0; x < area.w; x++) {
            low = FFMIN(low, row[x]);
            high = FFMAX(high, row[x]);
        }
    }
    return high - low;
}

// With a constant width, each row is a few SIMD instructions.
static inline __attribute__((always_inline)) int
largest_difference(const uint8_t *a, ptrdiff_t a_stride, const uint8_t *b, ptrdiff_t b_stride,
                   int width, int height)
{
    uint8_t columns[LF_TILE] = {0}, largest = 0;
    for (int y = 0; y < height; y++, a += a_stride, b += b_stride)
#pragma GCC unroll 1
        for (int x = 0; x < width; x++) {
            const uint8_t difference = (uint8_t)(FFMAX(a[x], b[x]) - FFMIN(a[x], b[x]));
            columns[x] = FFMAX(columns[x], difference);
        }
    for (int x = 0; x < LF_TILE; x++)
        largest = FFMAX(largest, columns[x]);
    return largest;
}

// Whether an area of the old plane, at most a tile wide, is in the new one after that shift.
static bool is_unchanged(const lf_levels *old, lf_rect area, const lf_levels *now, lf_shift shift,
                         int floor)
{
    const uint8_t *a = address(old, area.x, area.y),
                  *b = address(now, area.x + shift.right, area.y + shift.down);
    const int difference = area.w == LF_TILE
                               ? largest_difference(a, old->stride, b, now->stride, LF_TILE, area.h)
                               : largest_difference(a, old->stride, b, now->stride, area.w, area.h);
    return difference <= floor ||
           (100 * difference <= NOISE_PERCENT * UINT8_MAX &&
            100 * difference <= NOISE_PERCENT * lf_levels_contrast(old, area));
}

bool lf_levels_show(const lf_levels *plane, const lf_levels *patch, int x, int y, int first_column)
{
    const int count = lf_divide_up(patch->bounds.w, LF_TILE),
              width = FFMIN(LF_TILE, patch->bounds.w);
    bool shows = lf_rect_encloses(plane->bounds, lf_rect_shift(patch->bounds, x, y));
    for (int i = 0; shows && i < count; i++) {
        const int left =
            FFMIN((first_column / LF_TILE + i) % count * LF_TILE, patch->bounds.w - width);
        shows = is_unchanged(patch, (lf_rect){left, 0, width, patch->bounds.h}, plane,
                             (lf_shift){x, y}, LUMA_FLOOR);
    }
    return shows;
}

void lf_changes_free(lf_changes *changes)
{
    for (int i = 0; i < 3; i++) {
        free(changes->reference[i].samples);
        free(changes->converted[i].data);
    }
    free(changes->next.samples);
    free(changes->tiles);
    *changes = (lf_changes){0};
}

static lf_size plane_size(const lf_format *format, int plane)
{
    return (lf_size){lf_plane_width(format, plane), lf_plane_height(format, plane)};
}

static bool start(lf_changes *self, const AVFrame *frame, lf_error *error)
{
    self->format = lf_format_of(frame);
    self->planes = self->format.planes;
    self->columns = lf_divide_up(frame->width, LF_TILE);
    self->rows = lf_divide_up(frame->height, LF_TILE);
    bool ok = allocate(&self->next, plane_size(&self->format, 0), error);
    for (int i = 0; ok && i < self->planes; i++)
        ok = allocate(&self->reference[i], plane_size(&self->format, i), error);
    return ok && (self->tiles = lf_alloc((size_t)self->columns, (size_t)self->rows, error));
}

static bool take_plane(lf_changes *self, const AVFrame *frame, int plane, lf_error *error)
{
    lf_levels *own = &self->now[plane];
    *own = (lf_levels){frame->data[plane], frame->linesize[plane], self->reference[plane].bounds};
    if (self->format.sample_size == 1)
        return true;
    own->stride = own->bounds.w;
    own->samples =
        lf_scratch_fit(&self->converted[plane], (size_t)lf_rect_area(own->bounds), error);
    for (int y = 0; own->samples && y < own->bounds.h; y++) {
        const uint16_t *row =
            (const uint16_t *)lf_sample_address(frame, &self->format, plane, 0, y);
        for (int x = 0; x < own->bounds.w; x++)
            own->samples[y * own->stride + x] = (uint8_t)(row[x] >> (self->format.depth - 8));
    }
    return own->samples != NULL;
}

static lf_rect area_of(const lf_changes *self, int tile, int plane)
{
    const lf_rect area = {tile % self->columns * LF_TILE, tile / self->columns * LF_TILE, LF_TILE,
                          LF_TILE};
    return lf_rect_intersect(lf_plane_area(&self->format, plane, area), self->now[plane].bounds);
}

static bool has_changed(const lf_changes *self, int tile)
{
    const lf_shift none = {0};
    if (!is_unchanged(self->reference, area_of(self, tile, 0), self->now, none, LUMA_FLOOR))
        return true;
    for (int i = 1; i < self->planes; i++)
        if (!is_unchanged(&self->reference[i], area_of(self, tile, i), &self->now[i], none,
                          CHROMA_FLOOR))
            return lf_levels_contrast(self->now, area_of(self, tile, 0)) < CLEAR_CONTRAST;
    return false;
}

static bool is_flat(const lf_changes *self, int tile)
{
    bool flat = true;
    for (int i = 0; flat && i < self->planes; i++)
        flat = lf_levels_contrast(&self->now[i], area_of(self, tile, i)) <
               (i ? CHROMA_FLOOR : LUMA_FLOOR);
    return flat;
}

typedef struct {
    lf_changes *changes;
    bool is_first;
} comparison;

static void compare_row(void *context, int row, int thread)
{
    (void)thread;
    const comparison *job = context;
    const lf_changes *self = job->changes;
    for (int tile = row * self->columns; tile < (row + 1) * self->columns; tile++)
        self->tiles[tile] = (int8_t)(!job->is_first && !has_changed(self, tile) ? 0
                                     : is_flat(self, tile)                      ? LF_TILE_FLAT
                                                                                : LF_TILE_NEW);
}

bool lf_changes_begin(lf_changes *changes, const AVFrame *frame, lf_workers *workers,
                      lf_error *error)
{
    comparison job = {changes, .is_first = !changes->tiles};
    bool ok =
        lf_frame_fetch_all(frame, true, error) && (!job.is_first || start(changes, frame, error));
    for (int i = 0; ok && i < changes->planes; i++)
        ok = take_plane(changes, frame, i, error);
    changes->shift_count = 1;
    if (ok)
        lf_workers_run(workers, compare_row, &job, changes->rows);
    return ok;
}

static int8_t find_shift(const lf_changes *self, lf_rect area)
{
    for (int i = 1; i < self->shift_count; i++) {
        const lf_rect old = lf_rect_shift(area, -self->shifts[i].right, -self->shifts[i].down);
        if (lf_rect_encloses(self->reference->bounds, old) &&
            is_unchanged(self->reference, old, self->now, self->shifts[i], LUMA_FLOOR) &&
            lf_levels_contrast(self->reference, old) >= LUMA_FLOOR)
            return (int8_t)i;
    }
    return LF_TILE_NEW;
}

static void explain_row(void *context, int row, int thread)
{
    (void)thread;
    const lf_changes *self = context;
    int8_t *tiles = self->tiles;
    for (int tile = row * self->columns; tile < (row + 1) * self->columns; tile++) {
        if (tiles[tile] == LF_TILE_NEW)
            tiles[tile] = find_shift(self, area_of(self, tile, 0));
        if (tiles[tile] > 0)
            copy(&self->next, area_of(self, tile, 0), self->reference, self->shifts[tiles[tile]]);
    }
}

static void renew_row(void *context, int row, int thread)
{
    (void)thread;
    const lf_changes *self = context;
    for (int tile = row * self->columns; tile < (row + 1) * self->columns; tile++)
        for (int i = 0; self->tiles[tile] != 0 && i < self->planes; i++)
            copy(&self->reference[i], area_of(self, tile, i),
                 i == 0 && self->tiles[tile] > 0 ? &self->next : &self->now[i], (lf_shift){0});
}

void lf_changes_explain(lf_changes *changes, lf_workers *workers)
{
    lf_workers_run(workers, explain_row, changes, changes->rows);
    lf_workers_run(workers, renew_row, changes, changes->rows);
}

// In columns and rows of tiles.
static lf_rect tiles_under(const lf_changes *self, lf_rect area)
{
    area = lf_rect_intersect(area, self->now->bounds);
    const int x = area.x / LF_TILE, y = area.y / LF_TILE;
    return lf_rect_area(area) ? (lf_rect){x, y, lf_divide_up(area.x + area.w, LF_TILE) - x,
                                          lf_divide_up(area.y + area.h, LF_TILE) - y}
                              : (lf_rect){0};
}

static int count_tiles(const lf_changes *self, lf_rect under, int value)
{
    int count = 0;
    for (int y = under.y; y < under.y + under.h; y++)
        for (int x = under.x; x < under.x + under.w; x++)
            count += self->tiles[y * self->columns + x] == value;
    return count;
}

bool lf_tiles_include(const lf_changes *changes, lf_rect area, int value)
{
    return count_tiles(changes, tiles_under(changes, area), value) > 0;
}

bool lf_tiles_differ_from(const lf_changes *changes, lf_rect area, int value)
{
    const lf_rect under = tiles_under(changes, area);
    return count_tiles(changes, under, value) < lf_rect_area(under);
}

void lf_changes_distrust(lf_changes *changes, lf_rect area, int shift)
{
    const lf_rect under = tiles_under(changes, area);
    for (int y = under.y; y < under.y + under.h; y++)
        for (int tile = y * changes->columns + under.x, end = tile + under.w; tile < end; tile++)
            if (changes->tiles[tile] == shift && !is_flat(changes, tile))
                changes->tiles[tile] = LF_TILE_NEW;
}

bool lf_changes_list_new(const lf_changes *changes, lf_rects *areas, lf_error *error)
{
    for (int tile = 0; tile < changes->columns * changes->rows; tile++) {
        if (changes->tiles[tile] != LF_TILE_NEW)
            continue;
        const lf_rect area = area_of(changes, tile, 0);
        if (area.x > 0 && changes->tiles[tile - 1] == LF_TILE_NEW)
            areas->items[areas->count - 1].w += area.w;
        else if (!lf_list_push(areas, area, error))
            return false;
    }
    return true;
}
