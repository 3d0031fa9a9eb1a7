#include "search/opencl/layer.h"

void lf_gpu_layer_init(lf_gpu_layer *layer, const lf_search_program *program, int shift,
                       const lf_cells *changed)
{
    lf_commands *commands = program->commands;
    const lf_size size = lf_plan_layer_size(program->plan, shift);
    // The kernels work in whole cells and steps, and so read and write beyond the region.
    const int pitch = lf_round_up(size.width, WARP_WIDTH) + 2 * WARP_WIDTH;
    const size_t pixels = (size_t)pitch * (size_t)(size.height + 4 * WARP_HEIGHT);
    const size_t band_bytes =
        (size_t)pitch * (size_t)(size.height / BAND_ROWS + 18) * sizeof(cl_uint);
    *layer = (lf_gpu_layer){program, size, pitch, pixels, .stamp = 0};
    layer->halved = shift > 0 ? lf_cl_buffer(commands, pixels, NULL) : NULL;
    layer->levels = lf_cl_buffer(commands, pixels, NULL);
    layer->band_sums = lf_cl_buffer(commands, band_bytes, NULL);
    layer->band_squares = lf_cl_buffer(commands, band_bytes, NULL);
    layer->sums_above = lf_cl_buffer(commands, band_bytes, NULL);
    layer->squares_above = lf_cl_buffer(commands, band_bytes, NULL);
    layer->sum_integral = lf_cl_buffer(commands, pixels * sizeof(cl_uint), NULL);
    layer->square_integral = lf_cl_buffer(commands, pixels * sizeof(cl_uint), NULL);
    layer->stamps = changed ? lf_cl_buffer(commands, lf_cells_count(changed), NULL) : NULL;
}

static void take_levels(lf_gpu_layer *self, cl_mem samples, int stride, lf_rect region,
                        const lf_format *format, cl_mem counts)
{
    const lf_search_program *program = self->program;
    // A stamp that comes round again only has a cell searched once more.
    self->stamp++;
    lf_cl_launch(program->commands, program->gray_levels,
                 (lf_extent){lf_divide_up(region.w, 4), lf_divide_up(region.h, BAND_ROWS)},
                 program->tuning->groups[LF_GROUP_LEVELS],
                 LF_ARGUMENTS(LF_MEMORY(samples), LF_INT(stride),
                              LF_VECTOR(cl_int4, region.x, region.y, region.w, region.h),
                              LF_INT(format->sample_size), LF_INT(format->black),
                              LF_INT(format->white - format->black), LF_MEMORY(self->levels),
                              LF_MEMORY(self->band_sums), LF_MEMORY(self->band_squares),
                              LF_INT(self->pitch), LF_MEMORY(self->stamps), LF_INT(self->stamp),
                              LF_MEMORY(counts)));
}

void lf_gpu_layer_load(lf_gpu_layer *layer, cl_mem luma, int stride, cl_mem counts)
{
    const lf_search_plan *plan = layer->program->plan;
    take_levels(layer, luma, stride, plan->search_area, &plan->format, counts);
}

void lf_gpu_layer_halve(lf_gpu_layer *layer, const lf_gpu_layer *finer, cl_mem counts)
{
    const lf_search_program *program = layer->program;
    const lf_size size = layer->size;
    const lf_extent items = {lf_divide_up(size.width, 4), size.height};
    lf_cl_launch(program->commands, program->halve, items, program->tuning->groups[LF_GROUP_LEVELS],
                 LF_ARGUMENTS(LF_MEMORY(finer->levels), LF_INT(finer->pitch),
                              LF_VECTOR(cl_int2, items.x, items.y), LF_MEMORY(layer->halved),
                              LF_INT(layer->pitch)));
    take_levels(layer, layer->halved, layer->pitch, (lf_rect){0, 0, size.width, size.height},
                &(lf_format){.sample_size = 1, .white = 255}, counts);
}

void lf_gpu_layer_integrate(const lf_gpu_layer *layer)
{
    const lf_search_program *program = layer->program;
    lf_cl_launch(program->commands, program->integrate_bands, (lf_extent){2 * layer->pitch, 1},
                 (lf_extent){32, 1},
                 LF_ARGUMENTS(LF_MEMORY(layer->band_sums), LF_MEMORY(layer->band_squares),
                              LF_MEMORY(layer->sums_above), LF_MEMORY(layer->squares_above),
                              LF_INT(layer->pitch), LF_INT(layer->size.height / BAND_ROWS)));
    lf_cl_launch(program->commands, program->integrate_rows,
                 (lf_extent){program->scan_group, layer->size.height + 1},
                 (lf_extent){program->scan_group, 1},
                 LF_ARGUMENTS(LF_MEMORY(layer->levels), LF_MEMORY(layer->sums_above),
                              LF_MEMORY(layer->squares_above), LF_MEMORY(layer->sum_integral),
                              LF_MEMORY(layer->square_integral), LF_INT(layer->pitch),
                              LF_INT(layer->size.width)));
}

void lf_gpu_layer_fetch_changes(const lf_gpu_layer *layer, lf_cells *changed)
{
    lf_cl_read(layer->program->commands, layer->stamps, 0, lf_cells_count(changed), changed->flags);
}

void lf_gpu_layer_settle_changes(const lf_gpu_layer *layer, lf_cells *changed)
{
    const uint8_t stamp = layer->stamp;
    uint8_t *flags = changed->flags;
    for (size_t i = 0, count = lf_cells_count(changed); i < count; i++)
        flags[i] = flags[i] == stamp;
}
