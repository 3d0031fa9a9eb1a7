#include "frame/statistics.h"

void lf_area_sums_fill(uint32_t *sums, const AVFrame *frame, const lf_format *format, int plane,
                       lf_rect bounds)
{
    const lf_rect area = lf_plane_area(format, plane, bounds);
    const int left = area.x, count = area.w, top = area.y, bottom = area.y + area.h;
    const ptrdiff_t pitch = format->width + 1;
    const bool deep = format->sample_size == 2;
    uint32_t *above = sums + (plane * (format->height + 1) + top) * pitch + left;
    memset(above, 0, (size_t)(count + 1) * sizeof *above);
    for (int y = top; y < bottom; y++, above += pitch) {
        const uint8_t *samples = lf_sample_address(frame, format, plane, left, y);
        uint32_t total = above[pitch] = 0;
        for (int x = 0; x < count; x++) {
            total += deep ? ((const uint16_t *)samples)[x] : samples[x];
            above[pitch + x + 1] = above[x + 1] + total;
        }
    }
}

typedef uint64_t wide;
#include "kernels/otsu.h"

int lf_otsu_level(const uint32_t *counts)
{
    wide count = 0, sum = 0, dark_count = 0, dark_sum = 0, best = 0;
    for (int level = 0; level < GRAY_LEVELS; level++) {
        count += counts[level];
        sum += counts[level] * (wide)level;
    }
    int result = OTSU_FALLBACK;
    for (int level = 0; level < GRAY_LEVELS; level++) {
        const wide merit = otsu_merit(dark_count, dark_sum, count, sum);
        result = merit > best ? level : result;
        best = FFMAX(merit, best);
        dark_count += counts[level];
        dark_sum += counts[level] * (wide)level;
    }
    return result;
}
