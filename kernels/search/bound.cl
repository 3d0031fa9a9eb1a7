// Rules positions out before they are correlated. Window and pattern are each split into the means
// of a grid of blocks and a residue; the residues can add no more to the covariance than the
// product of their norms. Every rounding here is outweighed by a margin in the position's favour.

// A work item takes one position on a GPU, and a vector of them on a CPU.
#if BOUND_LANES == 8
typedef float8 float_lanes;
typedef uint8 uint_lanes;
#define LOAD_UINTS(address) vload8(0, address)
#define TO_FLOATS convert_float8
#define SIGNED as_int8
#define STORE_FLAGS(flags, address) vstore8(convert_char8(flags), 0, address)
#else
typedef float float_lanes;
typedef uint uint_lanes;
#define LOAD_UINTS(address) (*(address))
#define TO_FLOATS convert_float
#define SIGNED as_int
#define STORE_FLAGS(flags, address) (*(address) = (char)(flags))
#endif

// `blocks` holds each block's mean in the centred pattern and the reciprocal of its area.
// `norms` holds the residue's norm, the margin for the covariance, the pattern's mean and its
// count.
kernel void bound(global const uint *restrict sum_integral,
                  global const uint *restrict square_integral, int pitch, int2 positions,
                  global const int4 *restrict pieces, int piece_count,
                  global const float2 *restrict blocks, int2 pattern_size, float4 norms, int is_ssd,
                  float limit, global char *restrict live)
{
    const int x = get_global_id(0) * BOUND_LANES, y = get_global_id(1);
    if (x >= positions.x || y >= positions.y)
        return;
    const int at = y * pitch + x;
    float_lanes squares = 0;
    for (int i = 0; i < piece_count; i++) {
        const int4 piece = pieces[i];
        global const uint *corner = &square_integral[at];
        squares += TO_FLOATS(LOAD_UINTS(corner + piece.x) - LOAD_UINTS(corner + piece.y) -
                             LOAD_UINTS(corner + piece.z) + LOAD_UINTS(corner + piece.w));
    }
    float_lanes covariance = 0, block_squares = 0;
    uint_lanes above[BOUND_BLOCKS], total = 0;
    UNROLLED
    for (int row = 0; row <= BOUND_BLOCKS; row++) {
        global const uint *edge = &sum_integral[at + row * pattern_size.y / BOUND_BLOCKS * pitch];
        uint_lanes left = LOAD_UINTS(edge);
        UNROLLED
        for (int column = 0; column < BOUND_BLOCKS; column++) {
            const uint_lanes right =
                LOAD_UINTS(edge + (column + 1) * pattern_size.x / BOUND_BLOCKS);
            if (row > 0) {
                const float2 block = blocks[(row - 1) * BOUND_BLOCKS + column];
                const uint_lanes exact = right - left - above[column];
                const float_lanes sum = TO_FLOATS(SIGNED(exact));
                total += exact;
                covariance += sum * block.x;
                block_squares += sum * sum * block.y;
            }
            above[column] = right - left;
            left = right;
        }
    }
    const float_lanes sum = TO_FLOATS(SIGNED(total)), doubt = squares * 4e-5f;
    const float_lanes most =
        covariance + sqrt(max(squares - block_squares, (float_lanes)0) + doubt) * norms.x + norms.y;
    if (is_ssd) {
        STORE_FLAGS(squares - doubt - 2 * (most + sum * norms.z) <= limit, &live[at]);
    } else {
        const float_lanes energy = max(squares - doubt - sum * sum / norms.w, (float_lanes)norms.w);
        STORE_FLAGS(most >= limit * sqrt(energy), &live[at]);
    }
}
