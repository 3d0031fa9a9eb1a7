#include "search/pattern.h"

#include "core/memory.h"

bool lf_pattern_init(lf_pattern *pattern, int width, int height, const uint8_t *levels,
                     const uint8_t *alpha, lf_error *error)
{
    const size_t pixels = (size_t)width * (size_t)height;
    *pattern = (lf_pattern){.width = width,
                            .height = height,
                            .levels = lf_alloc(pixels, 1, error),
                            .mask = lf_alloc(pixels, 1, error)};
    if (!pattern->levels || !pattern->mask) {
        lf_pattern_free(pattern);
        return false;
    }
    for (size_t i = 0; i < pixels; i++) {
        if (alpha && alpha[i] < 128)
            continue;
        pattern->levels[i] = levels[i];
        pattern->mask[i] = 1;
        pattern->count++;
        pattern->sum += levels[i];
        pattern->squares += (int64_t)levels[i] * levels[i];
    }
    if ((size_t)pattern->count == pixels) {
        free(pattern->mask);
        pattern->mask = NULL;
    }
    return true;
}

void lf_pattern_free(lf_pattern *pattern)
{
    free(pattern->levels);
    free(pattern->mask);
    *pattern = (lf_pattern){0};
}
