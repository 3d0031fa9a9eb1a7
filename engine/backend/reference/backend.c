#include "backend/reference/backend.h"

#include "backend/reference/chain.h"
#include "core/clock.h"

typedef struct {
    lf_backend base;
    lf_frame_pool *pool;
    uint8_t *gray;
    double *scores;
} reference;

static bool prepare(lf_backend *base, lf_error *error)
{
    reference *self = (reference *)base;
    const size_t pixels = (size_t)lf_rect_area(base->plan.region);
    self->pool = lf_frame_pool_create((lf_allocator){0}, error);
    self->gray = lf_alloc(pixels, sizeof *self->gray, error);
    self->scores = lf_alloc(pixels, sizeof *self->scores, error);
    return self->pool && self->gray && self->scores && lf_plan_runs_on_host(&base->plan, error);
}

static lf_sums window_sums(const uint8_t *window, ptrdiff_t stride, const lf_pattern *pattern)
{
    lf_sums sums = {0};
    for (int y = 0; y < pattern->height; y++, window += stride) {
        for (int x = 0; x < pattern->width; x++) {
            const int index = y * pattern->width + x;
            const int64_t level = !pattern->mask || pattern->mask[index] ? window[x] : 0;
            sums.sum += level;
            sums.squares += level * level;
            sums.products += level * pattern->levels[index];
        }
    }
    return sums;
}

static bool is_beaten(const double *scores, lf_rect positions, int x, int y)
{
    for (int near_y = y - 1; near_y <= y + 1; near_y++)
        for (int near_x = x - 1; near_x <= x + 1; near_x++)
            if (lf_rect_contains(positions, near_x, near_y) &&
                scores[near_y * positions.w + near_x] > scores[y * positions.w + x])
                return true;
    return false;
}

static bool find_peaks(reference *self, const lf_pattern *pattern, double min_score,
                       lf_peaks *peaks, lf_error *error)
{
    const lf_plan *plan = &self->base.plan;
    const int width = plan->region.w;
    const lf_rect positions = {0, 0, width - pattern->width + 1,
                               plan->region.h - pattern->height + 1};
    for (int y = 0; y < positions.h; y++)
        for (int x = 0; x < positions.w; x++)
            self->scores[y * positions.w + x] = lf_score(
                plan->method, pattern, window_sums(&self->gray[y * width + x], width, pattern));
    for (int y = 0; y < positions.h; y++) {
        for (int x = 0; x < positions.w; x++) {
            const lf_peak peak = {x, y, self->scores[y * positions.w + x]};
            if (peak.score >= min_score && !is_beaten(self->scores, positions, x, y) &&
                !lf_list_push(peaks, peak, error))
                return false;
        }
    }
    return true;
}

static bool search(lf_backend *base, const double *min_scores, lf_peaks *peaks, lf_error *error)
{
    reference *self = (reference *)base;
    const lf_format *format = &base->plan.format;
    const double start = lf_now_ms();
    const lf_rect region = base->plan.region;
    for (int y = 0; y < region.h; y++)
        for (int x = 0; x < region.w; x++)
            self->gray[y * region.w + x] = lf_gray_level(
                format, lf_sample(base->input, format, 0, region.x + x, region.y + y));
    for (int i = 0; i < base->plan.pattern_count; i++)
        if (!find_peaks(self, &base->plan.patterns[i], min_scores[i], &peaks[i], error))
            return false;
    base->times.search = lf_now_ms() - start;
    return true;
}

static bool apply(lf_backend *base, const lf_table *table, lf_texture *texture, lf_error *error)
{
    (void)texture;
    const double start = lf_now_ms();
    base->output = lf_reference_chain(&base->plan, table->items, base->input,
                                      ((reference *)base)->pool, error);
    base->times.filter = lf_now_ms() - start;
    return base->output != NULL;
}

static void destroy(lf_backend *base)
{
    reference *self = (reference *)base;
    lf_frame_pool_destroy(&self->pool);
    free(self->gray);
    free(self->scores);
}

lf_backend *lf_reference_create(lf_error *error)
{
    static const lf_backend_functions functions = {
        .prepare = prepare, .search = search, .apply = apply, .destroy = destroy};
    reference *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->base = (lf_backend){.functions = &functions, .description = "scalar C, 1 thread"};
    return &self->base;
}
