// lf_sum_functions.integrate and bound_scores.

static void integrate(const lf_integral *integral, const uint8_t *levels, ptrdiff_t stride,
                      lf_size size)
{
    const ptrdiff_t length = integral->stride;
    uint32_t *sums = integral->sums, *squares = integral->squares;
    memset(sums, 0, (size_t)length * sizeof *sums);
    memset(squares, 0, (size_t)length * sizeof *squares);
    for (int y = 0; y < size.height; y++, levels += stride, sums += length, squares += length) {
        uints sum_before = {0}, squares_before = {0};
        for (int x = 0; x <= size.width; x += LANES) {
            const uints own = (uints)(load_bytes(&levels[x]) - 128), own_squares = own * own;
            const uints sum = prefix_sums(own), square_sum = prefix_sums(own_squares);
            *(uints *)&sums[length + x] = *(uints *)&sums[x] + sum_before + (sum - own);
            *(uints *)&squares[length + x] =
                *(uints *)&squares[x] + squares_before + (square_sum - own_squares);
            sum_before += sum[LANES - 1];
            squares_before += square_sum[LANES - 1];
        }
    }
}

typedef struct {
    floats sum, covariance, squares; // of the windows' block means
} block_sums;

INLINE block_sums sum_blocks(const uint32_t *corner, ptrdiff_t stride, const lf_pattern *pattern,
                             const lf_blocks *split)
{
    block_sums sums = {0};
    uints above[BOUND_BLOCKS] = {0}, total = {0};
    for (int row = 0; row <= BOUND_BLOCKS; row++) {
        const uint32_t *edge = corner + row * pattern->height / BOUND_BLOCKS * stride;
        uints left = load_uints(edge);
        UNROLLED
        for (int column = 0; column < BOUND_BLOCKS; column++) {
            const uints right = load_uints(edge + (column + 1) * pattern->width / BOUND_BLOCKS);
            if (row > 0) {
                const int block = (row - 1) * BOUND_BLOCKS + column;
                const uints exact = right - left - above[column];
                const floats sum = to_floats((ints)exact);
                total += exact;
                sums.covariance += sum * split->blocks[block].mean;
                sums.squares += sum * sum * split->blocks[block].reciprocal_area;
            }
            above[column] = right - left;
            left = right;
        }
    }
    sums.sum = to_floats((ints)total);
    return sums;
}

// Every rounding is outweighed by a margin in the position's favour.
static void bound_scores(float *restrict score_bounds, float *restrict covariances,
                         const lf_integral *integral, lf_rect row, lf_method method,
                         const lf_pattern *pattern, const lf_blocks *split)
{
    const float count = (float)pattern->count, mean = (float)(lf_pattern_mean(pattern) - 128);
    const float own_energy = (float)lf_pattern_energy(pattern), slack = 1e-5f;
    const float own_squares = (own_energy + count * mean * mean) * (1 - slack);
    const float residue_norm = (float)split->residue_norm, margin = (float)split->margin;
    for (int x = 0; x < row.w; x += LANES) {
        const ptrdiff_t at = row.y * integral->stride + row.x + x;
        const block_sums blocks = sum_blocks(&integral->sums[at], integral->stride, pattern, split);
        const uint32_t *top = &integral->squares[at],
                       *bottom = top + pattern->height * integral->stride;
        const floats squares =
            to_floats((ints)(load_uints(top) - load_uints(top + pattern->width) -
                             load_uints(bottom) + load_uints(bottom + pattern->width)));
        const floats doubt = squares * (2 * slack), least = squares - doubt;
        const floats most =
            blocks.covariance + margin +
            square_roots(at_least(squares - blocks.squares, 0) + doubt) * residue_norm;
        floats scores;
        if (method == LF_SSD) {
            const floats difference = least + own_squares - 2 * (most + blocks.sum * mean);
            scores = 1 - square_roots(at_least(difference, 0) * (1 / count)) * (1.0f / 255);
        } else {
            const floats energy = at_least(least - blocks.sum * blocks.sum * (1 / count), count);
            scores = at_least(most, 0) / square_roots(energy * own_energy);
        }
        scores += slack;
        memcpy(&score_bounds[x], &scores, sizeof scores);
        memcpy(&covariances[x], &most, sizeof most);
    }
}
