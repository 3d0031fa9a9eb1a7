#include "search/opencl/direct.h"

#include "search/bounds.h"

#include <float.h>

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

// A pattern in device memory, in the shapes that the kernels read.
struct lf_device_pattern {
    const lf_pattern *pattern;
    cl_mem weights;
    int steps;
    int band_rows, band_units; // of each launch of the correlation
    cl_mem pieces;
    int piece_count;
    cl_mem blocks; // null where the bound is not used
    lf_blocks split;
};

// Each band costs a few rows more than it has, so shorter ones would waste too much.
enum { SHORT_BAND_ROWS = 16, UNIT_BYTES = 16 };

static bool upload_weights(lf_device_pattern *self, lf_commands *commands,
                           const lf_correlator *correlator, double band_pixels, lf_error *error)
{
    const lf_pattern *pattern = self->pattern;
    const int exact_rows = LF_PRODUCTS_PER_WORD / pattern->width;
    const double quick_rows = fmax(band_pixels / pattern->width, SHORT_BAND_ROWS);
    const int bands = lf_divide_up(pattern->height, (int)fmin(exact_rows, quick_rows));
    self->steps = correlator->steps(pattern->width);
    self->band_rows = lf_divide_up(pattern->height, bands);
    self->band_units = correlator->units(self->steps, self->band_rows);
    const size_t band_bytes = (size_t)self->band_units * UNIT_BYTES;
    uint8_t *units = lf_alloc((size_t)bands, band_bytes, error);
    if (!units)
        return false;
    for (int band = 0, row = 0; row < pattern->height; band++, row += self->band_rows)
        correlator->lay_out(units + (size_t)band * band_bytes, pattern, row,
                            FFMIN(self->band_rows, pattern->height - row));
    self->weights = lf_cl_buffer(commands, (size_t)bands * band_bytes, units);
    free(units);
    return true;
}

// A band has about `band_pixels` at most.
static bool upload_pattern(lf_device_pattern *self, lf_commands *commands,
                           const lf_pattern *pattern, const lf_correlator *correlator, int pitch,
                           double band_pixels, lf_error *error)
{
    *self = (lf_device_pattern){.pattern = pattern};
    if (correlator->uses_bound && lf_blocks_suit(pattern)) {
        self->split = lf_blocks_of(pattern);
        self->blocks = lf_cl_buffer(commands, sizeof self->split.blocks, self->split.blocks);
    }
    lf_pieces pieces = {0};
    const bool ok = upload_weights(self, commands, correlator, band_pixels, error) &&
                    lf_add_pieces(&pieces, pattern, pitch, error);
    self->piece_count = pieces.count;
    if (ok)
        self->pieces = lf_cl_buffer(commands, (size_t)pieces.count * sizeof(cl_int4), pieces.items);
    free(pieces.items);
    return ok && lf_commands_ok(commands, error);
}

// Whether the sums of products come from several bands, and so may need more than 32 bits.
static bool is_wide(const lf_device_pattern *self)
{
    return self->band_rows < self->pattern->height;
}

// What the bound and a piece of a mask cost at each position, roughly, counted in products.
enum { BOUND_COST = 512, PIECE_COST = 64 };

// The share of the positions that are still correlated after the bound, in real pictures.
static const double share_left_by_bound = 0.25;

void lf_direct_search_free(lf_direct_search *search)
{
    free(search->patterns);
}

static lf_extent positions_of(const lf_direct_search *self, const lf_pattern *pattern)
{
    const lf_size positions = lf_positions_of(pattern, self->layer->size);
    return (lf_extent){positions.width, positions.height};
}

double lf_direct_search_cost(const lf_direct_search *search, const lf_pattern *pattern)
{
    const lf_correlator *correlator = search->layer->program->correlator;
    const lf_extent positions = positions_of(search, pattern);
    const double area = (double)pattern->width * pattern->height;
    return (double)positions.x * positions.y *
           (correlator->position_cost + (correlator->uses_bound && lf_blocks_suit(pattern)
                                             ? BOUND_COST + area * share_left_by_bound
                                             : area));
}

// The time for so many products at each position, if the bound rules none out.
static double estimate_ms(const lf_direct_search *self, const lf_pattern *pattern, double products)
{
    const lf_extent positions = positions_of(self, pattern);
    return products * positions.x * positions.y / self->layer->program->tuning->products_per_ms;
}

static bool prepare(lf_direct_search *self, int index, lf_error *error)
{
    const lf_gpu_layer *layer = self->layer;
    const lf_search_plan *plan = layer->program->plan;
    lf_commands *commands = layer->program->commands;
    if (!self->patterns) {
        self->live = lf_cl_buffer(commands, layer->pixels, NULL);
        self->products = lf_cl_buffer(commands, layer->pixels * sizeof(cl_uint), NULL);
        self->patterns = lf_alloc((size_t)plan->pattern_count, sizeof *self->patterns, error);
    }
    if (!self->patterns || self->patterns[index].pattern)
        return self->patterns != NULL;
    // A long launch is cut into bands of the pattern first. A slice of the frame would have too few
    // live cells to keep the device busy.
    const double band_pixels =
        LF_LONGEST_LAUNCH_MS / fmax(estimate_ms(self, &plan->patterns[index], 1), DBL_EPSILON);
    if (!upload_pattern(&self->patterns[index], commands, &plan->patterns[index],
                        layer->program->correlator, layer->pitch, band_pixels, error))
        return false;
    if (!self->carries && is_wide(&self->patterns[index]))
        self->carries = lf_cl_buffer(commands, layer->pixels * sizeof(cl_uint), NULL);
    return true;
}

#define WINDOW_ARGUMENTS(layer, sought, positions)                                                 \
    LF_MEMORY((layer)->sum_integral), LF_MEMORY((layer)->square_integral), LF_INT((layer)->pitch), \
        LF_VECTOR(cl_int2, (positions).x, (positions).y), LF_MEMORY((sought)->pieces),             \
        LF_INT((sought)->piece_count)

static void rule_out(const lf_direct_search *self, const lf_device_pattern *sought,
                     lf_method method, double min_score)
{
    const lf_search_program *program = self->layer->program;
    const lf_pattern *pattern = sought->pattern;
    const lf_extent positions = positions_of(self, pattern);
    const bool is_ssd = method == LF_SSD;
    const double limit = is_ssd ? lf_ssd_limit(pattern, min_score) * (1 + 4e-5) -
                                      (double)pattern->squares * (1 - 4e-5)
                                : min_score * sqrt(lf_pattern_energy(pattern)) * (1 - 4e-5);
    lf_cl_launch_sliced(
        program->commands, program->bound,
        (lf_extent){lf_divide_up(positions.x, program->bound_lanes), positions.y},
        program->tuning->groups[LF_GROUP_BOUND], estimate_ms(self, pattern, BOUND_COST),
        LF_ARGUMENTS(WINDOW_ARGUMENTS(self->layer, sought, positions), LF_MEMORY(sought->blocks),
                     LF_VECTOR(cl_int2, pattern->width, pattern->height),
                     LF_VECTOR(cl_float4, (float)sought->split.residue_norm,
                               (float)sought->split.margin, (float)lf_pattern_mean(pattern),
                               (float)pattern->count),
                     LF_INT(is_ssd), LF_FLOAT((float)limit), LF_MEMORY(self->live)));
}

bool lf_direct_search_run(lf_direct_search *search, int index, double min_score,
                          const lf_records *records, lf_error *error)
{
    if (!prepare(search, index, error))
        return false;
    const lf_gpu_layer *layer = search->layer;
    const lf_search_program *program = layer->program;
    const lf_correlator *correlator = program->correlator;
    const lf_device_pattern *sought = &search->patterns[index];
    const lf_pattern *pattern = sought->pattern;
    const lf_extent positions = positions_of(search, pattern);
    cl_mem live = sought->blocks ? search->live : NULL;
    cl_mem carries = is_wide(sought) ? search->carries : NULL;
    const lf_method method = lf_plan_method(program->plan, index);
    if (live)
        rule_out(search, sought, method, min_score);
    const lf_extent items = {lf_divide_up(positions.x, correlator->cell.x) * correlator->cell_items,
                             lf_divide_up(positions.y, correlator->cell.y)};
    for (int band = 0, row = 0; row < pattern->height; band++, row += sought->band_rows)
        lf_cl_launch_sliced(program->commands, program->correlate, items,
                            program->tuning->groups[LF_GROUP_CORRELATE],
                            estimate_ms(search, pattern, sought->band_rows * pattern->width),
                            LF_ARGUMENTS(LF_MEMORY(layer->levels), LF_INT(layer->pitch),
                                         LF_VECTOR(cl_int2, positions.x, positions.y),
                                         LF_MEMORY(sought->weights),
                                         LF_INT(band * sought->band_units), LF_INT(row),
                                         LF_INT(FFMIN(sought->band_rows, pattern->height - row)),
                                         LF_INT(sought->steps), LF_MEMORY(live),
                                         LF_MEMORY(search->products), LF_MEMORY(carries)));
    lf_cl_launch_sliced(
        program->commands, program->find_peaks, positions, program->tuning->groups[LF_GROUP_PEAKS],
        estimate_ms(search, pattern, (double)sought->piece_count * PIECE_COST),
        LF_ARGUMENTS(WINDOW_ARGUMENTS(layer, sought, positions), LF_MEMORY(live),
                     LF_MEMORY(search->products), LF_MEMORY(carries),
                     LF_VECTOR(cl_long4, pattern->count, pattern->sum, pattern->squares, index),
                     LF_INT(method == LF_SSD),
                     LF_FLOAT((float)lf_key_limit(method, pattern, min_score)),
                     LF_RECORD_ARGUMENTS(records)));
    return true;
}
