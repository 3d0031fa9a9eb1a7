#include "backend/reference.h"

#include "core/clock.h"
#include "frame/area_sums.h"
#include "frame/pool.h"

typedef uint16_t sample;
#include "kernels/pixel.h"

#include "kernels/filters/all.h"

typedef struct {
    lf_backend base;
    lf_frame_pool *pool;
    uint8_t *gray;
    double *scores;
    uint32_t *area_sums;
} reference;

static bool prepare(lf_backend *base, lf_error *error)
{
    reference *self = (reference *)base;
    const size_t pixels = (size_t)lf_rect_area(base->plan.region);
    self->pool = lf_frame_pool_create((lf_allocator){0}, error);
    self->gray = lf_alloc(pixels, sizeof *self->gray, error);
    self->scores = lf_alloc(pixels, sizeof *self->scores, error);
    const bool reads_area = lf_chain_has_trait(&base->plan.chain, LF_READS_AREA);
    self->area_sums =
        lf_alloc(reads_area ? lf_area_sums_count(&base->plan.format) : 0, sizeof(uint32_t), error);
    return self->pool && self->gray && self->scores && self->area_sums;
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

#define DEFINE_CALL(name)                                          \
    static pixel call_##name(pixel p, const int *values, place at) \
    {                                                              \
        name##_arguments arguments;                                \
        memcpy(&arguments, values, sizeof arguments);              \
        return filter_##name(p, arguments, at);                    \
    }
BUILT_IN_FILTERS(DEFINE_CALL)

#define LIST_CALL(name) call_##name,
static pixel (*const calls[])(pixel, const int *, place) = {BUILT_IN_FILTERS(LIST_CALL)};

static void store(AVFrame *frame, const lf_format *format, int plane, int x, int y, sample value)
{
    void *address = lf_sample_address(frame, format, plane, x, y);
    if (format->sample_size == 1)
        *(uint8_t *)address = (uint8_t)value;
    else
        *(uint16_t *)address = value;
}

// Whether the step applies at this place; if a box is the reason, it also notes the box.
static bool covers(const int *table, int step, const lf_format *format, place *at)
{
    const int rows = table[TABLE_STEP(step) + STEP_ROWS];
    if (!rows)
        return true;
    const int *list = &table[table[rows + (at->y >> format->shift_y)]];
    for (int i = 0; i < list[0]; i++) {
        const int *span = &list[1 + i * SPAN_SIZE];
        if (at->x >= span[SPAN_BEGIN] && at->x < span[SPAN_END]) {
            memcpy(&at->box, &span[SPAN_BOX], sizeof at->box);
            return true;
        }
    }
    return false;
}

static void filter_in_place(AVFrame *frame, const lf_plan *plan, const int *table, int step,
                            uint32_t *sums)
{
    const lf_format *format = &plan->format;
    for (int plane = 0; plane < format->planes && lf_table_area(table, step).w > 0; plane++)
        lf_area_sums_fill(sums, frame, format, plane, lf_table_area(table, step));
    const int *values = &table[TABLE_STEP(step) + STEP_ARGUMENTS];
    // Backwards, so that chroma changes last, with the top left luma sample that shares it.
    for (int y = format->height - 1; y >= 0; y--) {
        for (int x = format->width - 1; x >= 0; x--) {
            place at = {.x = x,
                        .y = y,
                        .levels = {format->black, format->white, format->neutral},
                        .area = {sums, format->width, format->height, format->planes,
                                 format->shift_x, format->shift_y}};
            if (!covers(table, step, format, &at))
                continue;
            const int chroma_x = x >> format->shift_x, chroma_y = y >> format->shift_y;
            pixel p = without_color((sample)lf_sample(frame, format, 0, x, y), at.levels);
            if (format->planes == 3) {
                p.u = (sample)lf_sample(frame, format, 1, chroma_x, chroma_y);
                p.v = (sample)lf_sample(frame, format, 2, chroma_x, chroma_y);
            }
            p = calls[plan->chain.steps[step].filter->index](p, values, at);
            store(frame, format, 0, x, y, p.y);
            if (format->planes == 3 && x == chroma_x << format->shift_x &&
                y == chroma_y << format->shift_y) {
                store(frame, format, 1, chroma_x, chroma_y, p.u);
                store(frame, format, 2, chroma_x, chroma_y, p.v);
            }
        }
    }
}

static bool apply(lf_backend *base, const lf_table *table, lf_texture *texture, lf_error *error)
{
    (void)texture;
    const double start = lf_now_ms();
    base->output =
        lf_frame_pool_get(((reference *)base)->pool, &base->plan.format, base->input, error);
    if (!base->output)
        return false;
    av_frame_copy(base->output, base->input);
    for (int step = 0; step < base->plan.chain.count; step++)
        filter_in_place(base->output, &base->plan, table->items, step,
                        ((reference *)base)->area_sums);
    base->times.filter = lf_now_ms() - start;
    return true;
}

static void destroy(lf_backend *base)
{
    reference *self = (reference *)base;
    lf_frame_pool_destroy(&self->pool);
    free(self->gray);
    free(self->scores);
    free(self->area_sums);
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
