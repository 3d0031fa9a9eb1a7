#include "infer/weights.h"

#include <math.h>

// Beyond the constant's sides it is 0.
static float value_at(const lf_net_layer *constant, const int at[LF_AXIS_COUNT])
{
    ptrdiff_t index = 0;
    for (int axis = 0; axis < LF_AXIS_COUNT; axis++) {
        if (at[axis] >= constant->sides[axis])
            return 0;
        index += (ptrdiff_t)at[axis] * constant->strides[axis];
    }
    return constant->values[index];
}

void *lf_pack_constant(const lf_net_layer *constant, size_t *size, lf_error *error)
{
    const int *sides = constant->sides, chunks = lf_net_layer_chunks(constant);
    *size = (size_t)lf_net_layer_pixels(constant) * (size_t)chunks * LF_CHUNK * sizeof(float);
    float *packed = lf_alloc_unset(1, *size, error), *next = packed;
    for (int n = 0; packed && n < sides[LF_BATCH]; n++)
        for (int c = 0; c < chunks; c++)
            for (int y = 0; y < sides[LF_ROWS]; y++)
                for (int x = 0; x < sides[LF_COLUMNS]; x++)
                    for (int lane = 0; lane < LF_CHUNK; lane++)
                        *next++ = value_at(constant, (int[]){n, c * LF_CHUNK + lane, y, x});
    return packed;
}

// The nearest half, and the largest one for a number that is too large.
static cl_half half_of(float value)
{
    const float size = fminf(fabsf(value), 65504);
    const int exponent = size < 0x1p-14F ? -14 : ilogbf(size);
    // The leading bit of a normal number adds 1 to the biased exponent.
    return (cl_half)((signbit(value) ? 0x8000 : 0) + ((exponent + 14) << 10) +
                     lrintf(ldexpf(size, 10 - exponent)));
}

static float weight_of(const lf_net_layer *weights, int output, int unit, int lane)
{
    const int chunks = lf_net_layer_chunks(weights), tap = unit / chunks,
              columns = weights->sides[LF_COLUMNS];
    return value_at(weights,
                    (int[]){output, unit % chunks * LF_CHUNK + lane, tap / columns, tap % columns});
}

// One step of the matrix form, for 16 outputs. Each item of the warp gets the weights of its unit
// for two outputs: a column of each of two matrices. The instruction leaves two neighbouring
// columns of sums with each item, and these outputs make them a chunk.
static cl_half *pack_step(cl_half *next, const lf_net_layer *weights, int first_output,
                          int first_unit)
{
    for (int item = 0; item < 32; item++)
        for (int matrix = 0, column = item / 4; matrix < 2; matrix++)
            for (int lane = 0; lane < LF_CHUNK; lane++)
                *next++ = half_of(weight_of(weights,
                                            first_output + column / 2 * 4 + 2 * matrix + column % 2,
                                            first_unit + item % 4, lane));
    return next;
}

// One unit of the portable form, for a chunk of outputs.
static float *pack_unit(float *next, const lf_net_layer *weights, int first_output, int unit)
{
    for (int lane = 0; lane < LF_CHUNK; lane++)
        for (int output = first_output; output < first_output + LF_CHUNK; output++)
            *next++ = weight_of(weights, output, unit, lane);
    return next;
}

void *lf_pack_weights(const lf_net_layer *weights, int tile, bool for_matrix, size_t *size,
                      lf_error *error)
{
    // The matrix form takes four units and four chunks of outputs at a time.
    const int together = for_matrix ? 4 : 1, tile_outputs = tile * LF_CHUNK,
              outputs = lf_round_up(weights->sides[0], tile_outputs),
              units = lf_round_up(weights->sides[LF_ROWS] * weights->sides[LF_COLUMNS] *
                                      lf_net_layer_chunks(weights),
                                  together);
    *size =
        (size_t)outputs * (size_t)units * LF_CHUNK * (for_matrix ? sizeof(cl_half) : sizeof(float));
    void *packed = lf_alloc_unset(1, *size, error), *next = packed;
    for (int first = 0; packed && first < outputs; first += tile_outputs)
        for (int unit = 0; unit < units; unit += together)
            for (int output = first; output < first + tile_outputs; output += together * LF_CHUNK)
                next = for_matrix ? (void *)pack_step(next, weights, output, unit)
                                  : (void *)pack_unit(next, weights, output, unit);
    return packed;
}
