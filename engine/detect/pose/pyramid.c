#include "detect/pose/pyramid.h"

#include "frame/colors.h"
#include "frame/device_pixels.h"
#include "search/cpu/functions.h"

enum { BAND_SHIFT = LF_EDGE_SHIFTS - 1, ROWS_A_BAND = 1 << BAND_SHIFT, ALIGNMENT = 64 };

static bool allocate_level(lf_pyramid *self, int index, lf_error *error)
{
    lf_pyramid_level *level = &self->levels[index];
    lf_direction_plane *directions = &self->directions[index];
    level->size = (lf_size){self->area.w >> index, self->area.h >> index};
    level->stride = lf_round_up(level->size.width, ALIGNMENT);
    for (int plane = 0; plane < (index ? 3 : 1); plane++)
        if (!(level->planes[plane] =
                  lf_alloc((size_t)level->stride * (size_t)level->size.height + LF_DIRECTION_SLACK,
                           1, error)))
            return false;
    directions->size = (lf_size){level->size.width + 2 * LF_DIRECTION_MARGIN,
                                 level->size.height + 2 * LF_DIRECTION_MARGIN};
    directions->stride = lf_round_up(directions->size.width, ALIGNMENT / 2);
    const size_t bytes =
        2 * ((size_t)directions->stride * (size_t)directions->size.height + LF_DIRECTION_SLACK);
    directions->pairs = lf_alloc_unset(bytes, 1, error);
    return directions->pairs && memset(directions->pairs, DIRECTION_ZERO, bytes);
}

bool lf_pyramid_init(lf_pyramid *pyramid, lf_simd simd, lf_rect area, lf_error *error)
{
    const int bands = lf_divide_up(area.h, ROWS_A_BAND);
    *pyramid = (lf_pyramid){simd, lf_pose_functions_get(simd), area,
                            .bands = lf_alloc((size_t)bands, sizeof *pyramid->bands, error)};
    for (; pyramid->bands && pyramid->band_count < bands; pyramid->band_count++) {
        pthread_mutex_init(&pyramid->bands[pyramid->band_count].pixel_lock, NULL);
        pthread_mutex_init(&pyramid->bands[pyramid->band_count].direction_lock, NULL);
    }
    bool ok = pyramid->bands != NULL;
    while (ok && pyramid->level_count < LF_EDGE_SHIFTS &&
           FFMIN(area.w, area.h) >> pyramid->level_count >= 2)
        ok = allocate_level(pyramid, pyramid->level_count++, error);
    return ok;
}

void lf_pyramid_free(lf_pyramid *pyramid)
{
    for (int level = 0; level < pyramid->level_count; level++) {
        for (int plane = 0; plane < 3; plane++)
            free(pyramid->levels[level].planes[plane]);
        free(pyramid->directions[level].pairs);
    }
    for (int i = 0; i < pyramid->band_count; i++) {
        pthread_mutex_destroy(&pyramid->bands[i].pixel_lock);
        pthread_mutex_destroy(&pyramid->bands[i].direction_lock);
    }
    free(pyramid->bands);
}

bool lf_pyramid_begin(lf_pyramid *pyramid, const AVFrame *frame, lf_error *error)
{
    pyramid->frame = frame;
    pyramid->format = lf_format_of(frame);
    for (int i = 0; i < pyramid->band_count; i++) {
        pyramid->bands[i].has_pixels = false;
        for (int level = 0; level < pyramid->level_count; level++)
            pyramid->bands[i].has_directions[level] = false;
    }
    return lf_frame_fetch(frame, &pyramid->area, 1, true, error);
}

static uint8_t *row_of(const lf_pyramid_level *level, int plane, int y)
{
    return &level->planes[plane][(ptrdiff_t)y * level->stride];
}

static int first_row(const lf_pyramid *self, int level, int band)
{
    return FFMIN(band * (1 << (BAND_SHIFT - level)), self->levels[level].size.height);
}

// Fills a row of level 1's chroma from the frame, whatever its subsampling and depth.
static void read_chroma(const lf_pyramid *self, const lf_level_functions *functions, int plane,
                        int y)
{
    const lf_format *format = &self->format;
    const AVFrame *frame = self->frame;
    const int width = self->levels[1].size.width, left = self->area.x, top = self->area.y + 2 * y;
    uint8_t *row = row_of(&self->levels[1], plane, y);
    if (format->planes == 1) {
        memset(row, 128, (size_t)width);
        return;
    }
    const uint8_t *source =
        lf_sample_address(frame, format, plane, left >> format->shift_x, top >> format->shift_y);
    if (format->sample_size == 1 && format->shift_x && format->shift_y) {
        memcpy(row, source, (size_t)width);
    } else if (format->sample_size == 1 && !format->shift_x && !format->shift_y) {
        functions->halve(row, source, frame->linesize[plane], width);
    } else {
        for (int x = 0; x < width; x++) {
            int sum = 0;
            for (int i = 0; i < 2; i++)
                sum += lf_sample(frame, format, plane, (left + 2 * x + i) >> format->shift_x,
                                 (top + i) >> format->shift_y);
            row[x] = (uint8_t)(sum >> (format->depth - 7));
        }
    }
}

static void make_levels(lf_pyramid *self, int band)
{
    const lf_level_functions *functions = lf_search_functions_get(self->simd)->level;
    const int top = first_row(self, 0, band);
    lf_read_gray_levels(self->simd, row_of(self->levels, 0, top), self->levels->stride, self->frame,
                        &self->format,
                        (lf_rect){self->area.x, self->area.y + top, self->area.w,
                                  first_row(self, 0, band + 1) - top});
    for (int index = 1; index < self->level_count; index++) {
        const lf_pyramid_level *level = &self->levels[index], *finer = level - 1;
        for (int plane = 0; plane < 3; plane++) {
            for (int y = first_row(self, index, band); y < first_row(self, index, band + 1); y++) {
                if (finer->planes[plane])
                    functions->halve(row_of(level, plane, y), row_of(finer, plane, 2 * y),
                                     finer->stride, level->size.width);
                else
                    read_chroma(self, functions, plane, y);
            }
        }
    }
}

static void need_pixels(void *context, int index, int thread)
{
    (void)thread;
    lf_pyramid *self = context;
    lf_pyramid_band *band = &self->bands[index];
    if (band->has_pixels)
        return;
    pthread_mutex_lock(&band->pixel_lock);
    if (!band->has_pixels)
        make_levels(self, index);
    band->has_pixels = true;
    pthread_mutex_unlock(&band->pixel_lock);
}

// Sobel's operator needs all neighbours, so the borders of luma and of chroma are left out.
static void make_directions(lf_pyramid *self, int index, int band)
{
    const lf_pose_functions *functions = self->functions;
    const lf_pyramid_level *level = &self->levels[index], *colors = &self->levels[FFMAX(index, 1)];
    const size_t bytes = (size_t)level->size.width * sizeof(int32_t);
    const int top = FFMAX(first_row(self, index, band), 1),
              end = FFMIN(first_row(self, index, band + 1), level->size.height - 1);
    lf_tensor_row tensors;
    for (int y = top; y < end; y++) {
        const int row = index ? y : y / 2;
        const bool has_chroma = self->format.planes > 1 && row > 0 && row < colors->size.height - 1;
        if (y == top || !has_chroma) {
            memset(tensors.cosines, 0, bytes);
            memset(tensors.sines, 0, bytes);
            memset(tensors.energies, 0, bytes);
        }
        if (has_chroma && (index || y % 2 == 0))
            functions->chroma_tensors(&tensors, row_of(colors, 1, row) + 1,
                                      row_of(colors, 2, row) + 1, colors->stride,
                                      colors->size.width - 2, index == 0);
        functions->directions(lf_direction_at(&self->directions[index], LF_DIRECTION_MARGIN + 1,
                                              LF_DIRECTION_MARGIN + y),
                              row_of(level, 0, y) + 1, level->stride, &tensors, 1,
                              level->size.width - 2);
    }
}

static void need_directions(lf_pyramid *self, int level, int index)
{
    lf_pyramid_band *band = &self->bands[index];
    if (band->has_directions[level])
        return;
    for (int i = FFMAX(index - 1, 0); i <= FFMIN(index + 1, self->band_count - 1); i++)
        need_pixels(self, i, 0);
    pthread_mutex_lock(&band->direction_lock);
    if (!band->has_directions[level])
        make_directions(self, level, index);
    band->has_directions[level] = true;
    pthread_mutex_unlock(&band->direction_lock);
}

typedef struct {
    lf_pyramid *pyramid;
    unsigned levels;
} direction_job;

static void direction_task(void *context, int band, int thread)
{
    (void)thread;
    const direction_job *job = context;
    for (int level = 0; level < job->pyramid->level_count; level++)
        if (job->levels >> level & 1)
            need_directions(job->pyramid, level, band);
}

void lf_pyramid_complete(lf_pyramid *pyramid, unsigned direction_levels, lf_workers *workers)
{
    lf_workers_run(workers, need_pixels, pyramid, pyramid->band_count);
    lf_workers_run(workers, direction_task, &(direction_job){pyramid, direction_levels},
                   pyramid->band_count);
}

// The band that holds the level's row `further` rows from `y`, which is a row of the first level.
static int band_at(const lf_pyramid *self, int level, int y, int further)
{
    const int last = self->levels[level].size.height - 1;
    return av_clip(av_clip(y >> level, 0, last) + further, 0, last) >> (BAND_SHIFT - level);
}

void lf_pyramid_need(lf_pyramid *pyramid, int level, lf_rect bounds, bool with_directions)
{
    const int last = band_at(pyramid, level, bounds.y + bounds.h, 2);
    for (int band = band_at(pyramid, level, bounds.y, -2); band <= last; band++) {
        if (with_directions)
            need_directions(pyramid, level, band);
        else
            need_pixels(pyramid, band, 0);
    }
}

lf_warped_plane lf_pyramid_warp(lf_pyramid *pyramid, int level, const lf_warp *warp,
                                const lf_quad *outline, bool of_directions)
{
    // The margin is for the edges of a template's outline, which lie just outside it.
    const lf_quad warped = lf_warp_quad(warp, *outline);
    lf_pyramid_need(pyramid, level, lf_rect_grow(lf_quad_bounds(&warped), 4 << level),
                    of_directions);
    const lf_pyramid_level *pixels = &pyramid->levels[level];
    lf_warped_plane plane = {pixels->planes[0], pixels->stride, .size = pixels->size};
    if (of_directions) {
        const lf_direction_plane *directions = &pyramid->directions[level];
        plane.data = lf_direction_at(directions, LF_DIRECTION_MARGIN, LF_DIRECTION_MARGIN);
        plane.stride = 2 * directions->stride;
    }
    const lf_warp to_level =
        lf_warp_compose(*warp, lf_warp_scaling(ldexp(1, -level), (lf_point){-0.5, -0.5}));
    for (int i = 0; i < 9; i++)
        plane.warp[i] = (float)(to_level.m[i] / to_level.m[8]);
    return plane;
}
