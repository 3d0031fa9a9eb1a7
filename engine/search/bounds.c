#include "search/bounds.h"

enum { FEWEST_SQUARES = 3 };

lf_blocks lf_blocks_of(const lf_pattern *pattern)
{
    const double energy = lf_pattern_energy(pattern);
    // Rounding changes a float sum of 64 products by under 1e-5 of its largest possible value.
    lf_blocks split = {.margin = 1e-5 * 255 * sqrt((double)pattern->count * energy)};
    double residue = energy;
    for (int i = 0; i < LF_COUNT(split.blocks); i++) {
        const int column = i % BOUND_BLOCKS, row = i / BOUND_BLOCKS;
        const int left = column * pattern->width / BOUND_BLOCKS,
                  right = (column + 1) * pattern->width / BOUND_BLOCKS;
        const int top = row * pattern->height / BOUND_BLOCKS,
                  bottom = (row + 1) * pattern->height / BOUND_BLOCKS;
        const double area = (right - left) * (bottom - top);
        if (area == 0)
            continue;
        int sum = 0;
        for (int y = top; y < bottom; y++)
            for (int x = left; x < right; x++)
                sum += pattern->levels[y * pattern->width + x];
        const double mean = sum / area - lf_pattern_mean(pattern);
        split.blocks[i].mean = (float)mean;
        split.blocks[i].reciprocal_area = (float)(1 / area);
        residue -= area * mean * mean;
    }
    split.residue_norm = sqrt(fmax(residue, 0));
    return split;
}

// An integral image, modulo 2^32.
static uint32_t *integrate(const uint8_t *values, int width, int height, lf_error *error)
{
    const ptrdiff_t stride = width + 1;
    uint32_t *integral = lf_alloc((size_t)stride, ((size_t)height + 1) * sizeof *integral, error);
    for (ptrdiff_t y = 0; integral && y < height; y++) {
        uint32_t row = 0;
        for (int x = 0; x < width; x++) {
            row += *values++;
            integral[(y + 1) * stride + x + 1] = integral[y * stride + x + 1] + row;
        }
    }
    return integral;
}

typedef struct {
    const uint32_t *integral;
    int stride, side;
} squares;

static int sum_at(const squares *grid, int x, int y, int length)
{
    const uint32_t *top = &grid->integral[(ptrdiff_t)y * grid->stride + x],
                   *bottom = top + (ptrdiff_t)length * grid->stride;
    return (int)(top[0] - top[length] - bottom[0] + bottom[length]);
}

static int sum_in_phase(const squares *grid, int x, int y, int phase_x, int phase_y)
{
    return sum_at(grid, x * grid->side + phase_x, y * grid->side + phase_y, grid->side);
}

// A square is opaque if it is so in every phase.
static bool average_phases(lf_pattern *reduced, lf_size size, const squares *levels,
                           const squares *mask, lf_error *error)
{
    const int side = levels->side, pixels = size.width * size.height, reach = 2 * side - 1;
    const int weight = side * side * side * side;
    uint8_t *means = lf_alloc(2, (size_t)pixels, error);
    if (!means)
        return false;
    uint8_t *alpha = means + pixels;
    for (int i = 0; i < pixels; i++) {
        const int x = i % size.width, y = i / size.width;
        int sum = weight / 2;
        for (int phase_y = 1; phase_y <= side; phase_y++)
            for (int phase_x = 1; phase_x <= side; phase_x++)
                sum += sum_in_phase(levels, x, y, phase_x, phase_y);
        means[i] = (uint8_t)(sum / weight);
        if (!mask->integral || sum_at(mask, x * side + 1, y * side + 1, reach) == reach * reach)
            alpha[i] = 255;
    }
    const bool ok = lf_pattern_init(reduced, size.width, size.height, means, alpha, error);
    free(means);
    return ok;
}

static void measure_phase(lf_reduction *self, const lf_pattern *whole, const squares *levels,
                          int phase_x, int phase_y)
{
    const lf_pattern *reduced = &self->pattern;
    lf_sums sums = {0};
    for (int y = 0, i = 0; y < reduced->height; y++) {
        for (int x = 0; x < reduced->width; x++, i++) {
            const int64_t sum = !reduced->mask || reduced->mask[i]
                                    ? sum_in_phase(levels, x, y, phase_x, phase_y)
                                    : 0;
            sums = (lf_sums){sums.sum + sum, sums.squares + sum * sum,
                             sums.products + sum * reduced->levels[i]};
        }
    }
    const double area = levels->side * levels->side, sum = (double)sums.sum / area,
                 own_squares = (double)sums.squares / area / area,
                 products = (double)sums.products / area;
    const double energy = own_squares - sum * sum / (double)reduced->count;
    const double cosine = (products - sum * lf_pattern_mean(reduced)) /
                          sqrt(fmax(energy, 1e-9) * lf_pattern_energy(reduced));
    self->share = fmin(self->share, fmax(energy, 0) * area / lf_pattern_energy(whole));
    self->angle = fmax(self->angle, acos(av_clipd(cosine - 1e-9, -1, 1)));
    self->distance =
        fmax(self->distance, sqrt(fmax(own_squares - 2 * products + (double)reduced->squares, 0)));
}

bool lf_reduce(lf_reduction *reduction, const lf_pattern *pattern, int shift, lf_error *error)
{
    *reduction = (lf_reduction){.shift = shift};
    const lf_size size = {(pattern->width >> shift) - 1, (pattern->height >> shift) - 1};
    if (FFMIN(size.width, size.height) < FEWEST_SQUARES)
        return true;
    uint32_t *level_sums = integrate(pattern->levels, pattern->width, pattern->height, error);
    uint32_t *mask_sums =
        pattern->mask ? integrate(pattern->mask, pattern->width, pattern->height, error) : NULL;
    const squares levels = {level_sums, pattern->width + 1, 1 << shift},
                  mask = {mask_sums, pattern->width + 1, 1 << shift};
    const bool ok = level_sums && (mask_sums || !pattern->mask) &&
                    average_phases(&reduction->pattern, size, &levels, &mask, error);
    if (ok && !lf_pattern_is_flat(&reduction->pattern)) {
        reduction->pattern.shift = shift;
        reduction->share = 1;
        for (int phase = 0; phase < levels.side * levels.side; phase++)
            measure_phase(reduction, pattern, &levels, phase % levels.side + 1,
                          phase / levels.side + 1);
    } else {
        lf_pattern_free(&reduction->pattern);
    }
    free(level_sums);
    free(mask_sums);
    return ok;
}

lf_implication lf_reduction_implies(const lf_reduction *reduction, const lf_pattern *pattern,
                                    lf_method method, double min_score)
{
    const double side = 1 << reduction->shift, slack = 1e-6;
    if (method == LF_SSD)
        return (lf_implication){
            .distance = (sqrt(lf_ssd_limit(pattern, min_score)) / side + reduction->distance) *
                        (1 + slack)};
    const double allowed = acos(min_score - slack), kept = sqrt(reduction->share) * (1 - slack);
    if (sin(allowed) >= kept)
        return (lf_implication){0};
    const double length = cos(allowed + acos(kept)) / side;
    return (lf_implication){.min_score = cos(asin(sin(allowed) / kept) + reduction->angle),
                            .min_energy = (double)pattern->count * length * length};
}
