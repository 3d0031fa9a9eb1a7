// The definition of the search: every position is scored, in scalar C on one thread.
#include "search/searcher.h"

typedef struct {
    lf_searcher base;
    uint8_t *gray;
    double *scores;
} reference;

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

static bool find_peaks(reference *self, const lf_pattern *pattern, lf_method method,
                       double min_score, lf_peaks *peaks, lf_error *error)
{
    const lf_search_plan *plan = &self->base.plan;
    const int width = plan->search_area.w;
    const lf_size count = lf_positions_of(pattern, lf_plan_layer_size(plan, pattern->shift));
    const lf_rect positions = {0, 0, count.width, count.height};
    for (int y = 0; y < positions.h; y++)
        for (int x = 0; x < positions.w; x++)
            self->scores[y * positions.w + x] =
                lf_score(method, pattern, window_sums(&self->gray[y * width + x], width, pattern));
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

// In place, and with the same stride.
static void halve(uint8_t *gray, ptrdiff_t stride, lf_size size)
{
    for (ptrdiff_t y = 0; y < size.height; y++) {
        for (ptrdiff_t x = 0; x < size.width; x++) {
            const uint8_t *top = &gray[2 * y * stride + 2 * x], *bottom = top + stride;
            gray[y * stride + x] = (uint8_t)((top[0] + top[1] + bottom[0] + bottom[1] + 2) / 4);
        }
    }
}

static bool search(lf_searcher *base, const AVFrame *frame, lf_upload *upload,
                   const double *min_scores, lf_peaks *peaks, lf_stage_times *times,
                   lf_error *error)
{
    (void)upload;
    (void)times;
    reference *self = (reference *)base;
    const lf_format *format = &base->plan.format;
    const lf_rect area = base->plan.search_area;
    for (int y = 0; y < area.h; y++)
        for (int x = 0; x < area.w; x++)
            self->gray[y * area.w + x] =
                lf_gray_level(format, lf_sample(frame, format, 0, area.x + x, area.y + y));
    const lf_pattern *patterns = base->plan.patterns;
    for (int shift = 0; shift < lf_plan_layer_count(&base->plan); shift++) {
        if (shift > 0)
            halve(self->gray, area.w, lf_plan_layer_size(&base->plan, shift));
        for (int i = 0; i < base->plan.pattern_count; i++)
            if (patterns[i].shift == shift &&
                !find_peaks(self, &patterns[i], lf_plan_method(&base->plan, i), min_scores[i],
                            &peaks[i], error))
                return false;
    }
    return true;
}

static bool passes_test(const edge_pattern *pattern, const edge_test *test,
                        const lf_direction_plane *plane, edge_place *place)
{
    for (int batch = 0; batch < pattern->batches; batch++) {
        int sum = 0;
        for (int i = 0; i < EDGE_BATCH; i++) {
            const edge_point edge = pattern->edges[batch * EDGE_BATCH + i];
            const uint8_t *pair = lf_direction_at(plane, place->x + edge.x, place->y + edge.y);
            sum +=
                edge.cosine * (pair[0] - DIRECTION_ZERO) + edge.sine * (pair[1] - DIRECTION_ZERO);
        }
        place->total += sum >> BATCH_SHIFT;
        if (place->total < test->least[batch])
            return false;
    }
    return true;
}

static bool search_edges(lf_searcher *base, const lf_direction_plane *planes,
                         const edge_test *tests, lf_edge_places *places, lf_error *error)
{
    for (int i = 0; i < base->plan.edge_pattern_count; i++) {
        const edge_pattern *pattern = &base->plan.edge_patterns[i];
        const lf_direction_plane *plane = &planes[pattern->shift];
        for (int y = 0; y + pattern->height <= plane->size.height; y++) {
            for (int x = 0; x + pattern->width <= plane->size.width; x++) {
                edge_place place = {i, x, y, 0};
                if (passes_test(pattern, &tests[i], plane, &place) &&
                    !lf_list_push(places, place, error))
                    return false;
            }
        }
    }
    return true;
}

static void destroy(lf_searcher *base)
{
    reference *self = (reference *)base;
    free(self->gray);
    free(self->scores);
}

lf_searcher *lf_reference_searcher_create(const lf_search_plan *plan, lf_error *error)
{
    static const lf_searcher_functions functions = {search, search_edges, NULL, destroy};
    reference *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_searcher *base = &self->base;
    *base = (lf_searcher){.functions = &functions, .plan = *plan};
    const size_t pixels = (size_t)lf_rect_area(plan->search_area);
    self->gray = lf_alloc(pixels, sizeof *self->gray, error);
    self->scores = lf_alloc(pixels, sizeof *self->scores, error);
    if (!self->gray || !self->scores)
        lf_searcher_destroy(&base);
    return base;
}
