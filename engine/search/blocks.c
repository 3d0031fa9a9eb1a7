#include "search/blocks.h"

#include "core/memory.h"

lf_blocks lf_blocks_of(const lf_pattern *pattern)
{
    const double energy = lf_pattern_energy(pattern);
    // The float sum of 64 products is off by under 1e-5 of the largest that it could be.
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
