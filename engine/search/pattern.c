#include "search/pattern.h"

bool lf_pattern_init(lf_pattern *pattern, int width, int height, const uint8_t *levels,
                     const uint8_t *alpha, lf_error *error)
{
    const size_t pixels = (size_t)width * (size_t)height;
    *pattern = (lf_pattern){.width = width,
                            .height = height,
                            .levels = lf_alloc(pixels + LF_ROW_SLACK, 1, error),
                            .mask = lf_alloc(pixels + LF_ROW_SLACK, 1, error)};
    if (!pattern->levels || !pattern->mask) {
        lf_pattern_free(pattern);
        return false;
    }
    uint8_t *restrict kept = pattern->levels, *restrict mask = pattern->mask;
    int64_t count = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < pixels; i++) {
        mask[i] = !alpha || alpha[i] >= 128;
        kept[i] = levels[i] * mask[i];
        count += mask[i];
        sum += kept[i];
        squares += (uint16_t)(kept[i] * kept[i]);
    }
    *pattern = (lf_pattern){width, height, 0, kept, mask, count, sum, squares};
    if ((size_t)pattern->count == pixels) {
        free(pattern->mask);
        pattern->mask = NULL;
    }
    return true;
}

lf_rect lf_opaque_bounds(const uint8_t *values, int width, int height, int least)
{
    int left = width, top = height, right = 0, bottom = 0;
    for (int y = 0; values && y < height; y++) {
        for (int x = 0; x < width; x++) {
            if (*values++ < least)
                continue;
            left = FFMIN(left, x);
            right = FFMAX(right, x + 1);
            top = FFMIN(top, y);
            bottom = y + 1;
        }
    }
    if (right == 0)
        return (lf_rect){0, 0, width, height};
    const int w = FFMIN(FFMAX(right - left, LF_MIN_PATTERN_SIDE), width),
              h = FFMIN(FFMAX(bottom - top, LF_MIN_PATTERN_SIDE), height);
    return (lf_rect){FFMIN(left, width - w), FFMIN(top, height - h), w, h};
}

lf_rect lf_pattern_crop(lf_pattern *pattern)
{
    const lf_rect core = lf_opaque_bounds(pattern->mask, pattern->width, pattern->height, 1);
    for (ptrdiff_t y = 0; pattern->mask && y < core.h; y++) {
        const ptrdiff_t from = (core.y + y) * pattern->width + core.x;
        memmove(pattern->levels + y * core.w, pattern->levels + from, (size_t)core.w);
        memmove(pattern->mask + y * core.w, pattern->mask + from, (size_t)core.w);
    }
    pattern->width = core.w;
    pattern->height = core.h;
    if (pattern->count == lf_rect_area(core)) {
        free(pattern->mask);
        pattern->mask = NULL;
    }
    return core;
}

void lf_pattern_free(lf_pattern *pattern)
{
    free(pattern->levels);
    free(pattern->mask);
    *pattern = (lf_pattern){0};
}

double lf_score(lf_method method, const lf_pattern *pattern, lf_sums window)
{
    const int64_t count = pattern->count;
    if (method == LF_SSD) {
        const int64_t difference = window.squares - 2 * window.products + pattern->squares;
        return 1 - sqrt((double)FFMAX(difference, 0) / (double)count) / 255;
    }
    if (lf_is_flat(count, window.sum, window.squares) || lf_pattern_is_flat(pattern))
        return 0;
    const double covariance = (double)(count * window.products - window.sum * pattern->sum);
    const double spreads = (double)lf_spread(count, window.sum, window.squares) *
                           (double)lf_spread(count, pattern->sum, pattern->squares);
    return av_clipd(covariance / sqrt(spreads), -1, 1);
}

double lf_ssd_limit(const lf_pattern *pattern, double score)
{
    const double rms = (1 - score) * 255;
    return rms * rms * (double)pattern->count * (1 + 1e-9) + 1;
}
