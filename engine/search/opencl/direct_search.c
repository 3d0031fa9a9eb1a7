#include "search/opencl/direct_search.h"

#include <float.h>

// What the bound and a piece of a mask cost at each position, roughly, counted in products.
enum { BOUND_COST = 512, PIECE_COST = 64 };

// Of the correlation, on real pictures.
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
    // Bands come before slices of the frame, whose few live cells would leave the device idle.
    const double band_pixels =
        LF_LONGEST_LAUNCH_MS / fmax(estimate_ms(self, &plan->patterns[index], 1), DBL_EPSILON);
    if (!lf_device_pattern_init(&self->patterns[index], commands, &plan->patterns[index],
                                layer->program->correlator, layer->pitch, band_pixels, error))
        return false;
    if (!self->carries && lf_device_pattern_is_wide(&self->patterns[index]))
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
    cl_mem carries = lf_device_pattern_is_wide(sought) ? search->carries : NULL;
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
