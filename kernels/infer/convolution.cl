// The kernel of a convolution, which is repeated for each one. It is a product of matrices: the
// pixels by the units, and the units by the outputs. A unit is one chunk of the input at one tap.
// The second dimension of the launch counts tiles of TILE chunks of the output.

INLINE float4 OWN(unit)(PARAMETERS, int3 at, int unit)
{
    const int units = SIZE.s0 * SIZE.s1 * CHUNKS(INPUTS), own = min(unit, units - 1),
              tap = own / CHUNKS(INPUTS), c = own % CHUNKS(INPUTS),
              wanted_y = at.y * STRIDE.s0 + tap / SIZE.s1 - PADDING.s0,
              wanted_x = at.x * STRIDE.s1 + tap % SIZE.s1 - PADDING.s1,
              y = IS_PADDED ? min(max(wanted_y, 0), INPUT_ROWS - 1) : wanted_y,
              x = IS_PADDED ? min(max(wanted_x, 0), INPUT_COLUMNS - 1) : wanted_x;
    const float4 chunk = masked(AT(INPUT, at.z, c, y, x), c, INPUTS, 0);
    return y == wanted_y && x == wanted_x ? chunk : (float4)0;
}

#ifdef USES_MATRIX

// A warp takes 16 pixels for each of ITEM_PIXELS, and four units at each step. The four items of a
// quad load one unit each, for two pixels 8 apart. The host orders the weights so that each item
// ends up with whole chunks of those two pixels.
kernel void OWN(run)(global float4 *restrict output, PARAMETERS)
{
    WARP_MEMORY
    const int in_warp = get_global_id(0) % 32, in_quad = in_warp % 4, tile = get_global_id(1),
              first = get_global_id(0) / 32 * 16 * ITEM_PIXELS + in_warp / 4,
              pixels = PICTURES * ROWS * COLUMNS,
              steps = (SIZE.s0 * SIZE.s1 * CHUNKS(INPUTS) + 3) / 4;
    int3 places[2 * ITEM_PIXELS];
    UNROLLED
    for (int p = 0; p < 2 * ITEM_PIXELS; p++)
        places[p] = place_of(min(first + 8 * p, pixels - 1), ROWS, COLUMNS);
    global const uint4 *weights = (global const uint4 *)WEIGHTS + tile * steps * TILE * 8 + in_warp;
    float sums[ITEM_PIXELS][TILE / 4][2][4] = {{{{0}}}};
    STEP_LOOP
    for (int step = 0; step < steps; step++) {
        uint2 units[2 * ITEM_PIXELS];
        UNROLLED
        for (int p = 0; p < 2 * ITEM_PIXELS; p++)
            units[p] = pack(OWN(unit)(ARGUMENTS, places[p], 4 * step + in_quad));
        UNROLLED
        for (int i = 0; i < TILE / 4; i++) {
            const uint4 both = weights[(step * (TILE / 4) + i) * 32];
            UNROLLED
            for (int p = 0; p < ITEM_PIXELS; p++) {
                MULTIPLY_ADD(sums[p][i][0], units[2 * p], units[2 * p + 1], both.lo);
                MULTIPLY_ADD(sums[p][i][1], units[2 * p], units[2 * p + 1], both.hi);
            }
        }
    }
    UNROLLED
    for (int p = 0; p < 2 * ITEM_PIXELS; p++) {
        UNROLLED
        for (int i = 0; i < TILE / 4; i++) {
            const int c = tile * TILE + 4 * i + in_quad, row = p % 2 * 2;
            const float4 chunk = (float4)(sums[p / 2][i][0][row], sums[p / 2][i][0][row + 1],
                                          sums[p / 2][i][1][row], sums[p / 2][i][1][row + 1]);
            OWN(finish)
            (output, ARGUMENTS, places[p].z, min(c, CHUNKS(CHANNELS) - 1), places[p].y, places[p].x,
             chunk, c < CHUNKS(CHANNELS) && first + 8 * p < pixels);
        }
    }
}

#else

// A work item takes ITEM_PIXELS pixels, which lie a whole launch apart.
kernel void OWN(run)(global float4 *restrict output, PARAMETERS)
{
    const int first = get_global_id(0), apart = get_global_size(0), tile = get_global_id(1),
              pixels = PICTURES * ROWS * COLUMNS, units = SIZE.s0 * SIZE.s1 * CHUNKS(INPUTS);
    if (first >= pixels)
        return;
    int3 places[ITEM_PIXELS];
    float4 sums[ITEM_PIXELS][TILE];
    UNROLLED
    for (int p = 0; p < ITEM_PIXELS; p++) {
        places[p] = place_of(min(first + p * apart, pixels - 1), ROWS, COLUMNS);
        UNROLLED
        for (int i = 0; i < TILE; i++)
            sums[p][i] = 0;
    }
    ROLLED
    for (int unit = 0; unit < units; unit++) {
        global const float4 *weights = WEIGHTS + (tile * units + unit) * TILE * 4;
        UNROLLED
        for (int p = 0; p < ITEM_PIXELS; p++) {
            const float4 chunk = OWN(unit)(ARGUMENTS, places[p], unit);
            UNROLLED
            for (int i = 0; i < TILE; i++)
                sums[p][i] = sums[p][i] + chunk.x * weights[4 * i] + chunk.y * weights[4 * i + 1] +
                             chunk.z * weights[4 * i + 2] + chunk.w * weights[4 * i + 3];
        }
    }
    UNROLLED
    for (int p = 0; p < ITEM_PIXELS; p++) {
        UNROLLED
        for (int i = 0; i < TILE; i++) {
            const int c = tile * TILE + i;
            OWN(finish)
            (output, ARGUMENTS, places[p].z, min(c, CHUNKS(CHANNELS) - 1), places[p].y, places[p].x,
             sums[p][i], c < CHUNKS(CHANNELS) && first + p * apart < pixels);
        }
    }
}

#endif
