#include "search/opencl/correlators.h"

#include "kernels/search/layout.h"

static uint8_t level_at(const lf_pattern *pattern, int x, int y)
{
    return x >= 0 && x < pattern->width ? pattern->levels[y * pattern->width + x] : 0;
}

static int matrix_steps(int width)
{
    return lf_divide_up(width + 15, 32);
}

// The kernel loads WARP_HEIGHT rows ahead.
static int matrix_units(int steps, int rows)
{
    return (steps * lf_round_up(rows, WARP_HEIGHT) + WARP_HEIGHT) * 32;
}

// A lane's four registers hold two shifts of the row, for the eight pixels that the lane loads.
static void lay_out_matrix(uint8_t *units, const lf_pattern *pattern, int first_row, int rows)
{
    for (int step = 0; step < matrix_steps(pattern->width); step++) {
        for (int row = 0; row < rows; row++) {
            uint8_t *bytes =
                units + (size_t)(step * lf_round_up(rows, WARP_HEIGHT) + row) * 32 * 16;
            for (int i = 0; i < 32 * 16; i++) {
                const int lane = i / 16, word = i / 4 % 4;
                const int pixel = 8 * (lane % 4) + 4 * (word / 2) + i % 4;
                const int shift = 2 * (lane / 4) + word % 2;
                bytes[i] = level_at(pattern, 32 * step + pixel - shift, first_row + row);
            }
        }
    }
}

static int cell_units(int steps, int rows)
{
    return 2 * steps * (rows + 2 * (CELL_HEIGHT - 1));
}

static int dot_steps(int width)
{
    return lf_divide_up(width + 3, 8);
}

static void lay_out_dot(uint8_t *units, const lf_pattern *pattern, int first_row, int rows)
{
    const int row_bytes = 32 * dot_steps(pattern->width);
    uint8_t *bytes = units + (ptrdiff_t)(CELL_HEIGHT - 1) * row_bytes;
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < row_bytes; i++)
            *bytes++ = level_at(pattern, i / 16 * 4 + i % 4 - i / 4 % 4, first_row + row);
}

static int float_steps(int width)
{
    return lf_divide_up(width, 8);
}

static void lay_out_floats(uint8_t *units, const lf_pattern *pattern, int first_row, int rows)
{
    const int width = 8 * float_steps(pattern->width);
    float *value = (float *)units + (ptrdiff_t)(CELL_HEIGHT - 1) * width;
    for (int row = 0; row < rows; row++)
        for (int x = 0; x < width; x++)
            *value++ = level_at(pattern, x, first_row + row);
}

#define BY_CELL \
    .cell = {CELL_WIDTH, CELL_HEIGHT}, .cell_items = 1, .uses_bound = true, .units = cell_units
#define DOT_PRODUCT                                                                           \
    .level = LF_CORRELATE_DOT, BY_CELL, .speed = 2, .position_cost = 400, .steps = dot_steps, \
    .lay_out = lay_out_dot

static const lf_correlator correlators[] = {
    {"matrix instructions", "-DUSE_MATRIX", "cl_nv_device_attribute_query", LF_CORRELATE_BEST,
     .cell = {WARP_WIDTH, WARP_HEIGHT}, .cell_items = 32, .speed = 20, .position_cost = 6000,
     .steps = matrix_steps, .units = matrix_units, .lay_out = lay_out_matrix},
    {"dp4a", "-DUSE_DOT_PTX", "cl_nv_device_attribute_query", DOT_PRODUCT},
    {"integer dot product", "-DUSE_DOT_KHR -cl-std=CL3.0", "cl_khr_integer_dot_product",
     DOT_PRODUCT},
    {"udot4", "-DUSE_DOT_AMD", "cl_amd_device_attribute_query", DOT_PRODUCT},
    {"arm_dot", "-DUSE_DOT_ARM", "cl_arm_integer_dot_product_int8", DOT_PRODUCT},
    {"portable", "", NULL, LF_CORRELATE_PORTABLE, BY_CELL, .speed = 1, .position_cost = 200,
     .steps = float_steps, .lay_out = lay_out_floats},
    // Never chosen. It lets the dot-product kernel be tested on devices without the instruction.
    {"dot product in plain code", "-DUSE_DOT_PLAIN", NULL, DOT_PRODUCT},
};

const lf_correlator *lf_correlator_at(int index)
{
    return index >= 0 && index < LF_COUNT(correlators) ? &correlators[index] : NULL;
}

int lf_portable_correlator(void)
{
    int index = 0;
    while (correlators[index].level != LF_CORRELATE_PORTABLE)
        index++;
    return index;
}
