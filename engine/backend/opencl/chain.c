#include "backend/opencl/chain.h"

#include "backend/opencl/programs.h"
#include "backend/opencl/user_source.h"
#include "frame/area_sums.h"
#include "kernels/groups.h"

enum { BLOCK_COLUMNS = 8, GRAY_LEVELS = 256 };

// A filter that reads more than its pixel, or a user's, counts as this many plain ones.
enum { HEAVY_STEP = 8 };

#define LAYOUT_ARGUMENT(layout)                                                      \
    LF_VECTOR(cl_int8, (int)(layout)->offset[0], (int)(layout)->offset[1],           \
              (int)(layout)->offset[2], 0, (layout)->stride[0], (layout)->stride[1], \
              (layout)->stride[2], 0)

// PoCL runs nothing while it makes a kernel's machine code. Without unrolled steps and loops over a
// group that takes half as long, which matters where each save of a file brings a new kernel.
static bool wants_quick_build(const lf_gpu_chain *self)
{
    return !self->commands->device->info.is_gpu &&
           lf_chain_has_trait(&self->plan->chain, LF_FROM_USER);
}

static lf_extent group_of(const lf_gpu_chain *self, unsigned traits)
{
    if (self->tuning->tiled && (traits & LF_READS_NEIGHBOURS))
        return (lf_extent){TILE_BLOCKS_ACROSS, TILE_BLOCKS_DOWN};
    return wants_quick_build(self) ? (lf_extent){1, 1} : self->tuning->groups[LF_GROUP_CHAIN];
}

// The caller releases it.
static cl_program build(const lf_gpu_chain *self, lf_error *error)
{
    const lf_chain *chain = &self->plan->chain;
    lf_device *device = self->commands->device;
    lf_chain_source source;
    if (!lf_chain_source_write(&source, self->plan,
                               (lf_source_style){self->tuning->tiled, wants_quick_build(self)},
                               error))
        return NULL;
    cl_program program = NULL;
    if (lf_chain_has_trait(chain, LF_FROM_USER)) {
        // Each save of a file would leave another program behind in the caches.
        program = lf_program_compile(device, source.text, "", error);
        if (!program)
            lf_user_source_explain(&source, chain, error);
    } else {
        // Some drivers print the compiler's remarks on loops that it did not unroll.
        program = lf_program_get(device, source.text, "-w", error);
        if (program)
            clRetainProgram(program);
    }
    av_free(source.text);
    return program;
}

static void prepare_readers(lf_gpu_chain *self, cl_program program)
{
    lf_commands *commands = self->commands;
    const lf_chain *chain = &self->plan->chain;
    const lf_format *format = &self->plan->format;
    if (lf_chain_has_trait(chain, LF_READS_AREA)) {
        self->sum_columns = lf_cl_kernel_of(commands, program, "sum_columns");
        self->sum_rows = lf_cl_kernel_of(commands, program, "sum_rows");
        self->area_sums =
            lf_cl_buffer(commands, lf_area_sums_count(format) * sizeof(cl_uint), NULL);
    }
    if (lf_chain_has_trait(chain, LF_READS_WINDOW)) {
        self->sum_windows = lf_cl_kernel_of(commands, program, "sum_windows");
        self->window_sums =
            lf_cl_buffer(commands,
                         (size_t)lf_round_up(format->width, BLOCK_COLUMNS) *
                             (size_t)lf_round_up(format->height, WINDOW_ROWS) * sizeof(cl_uint),
                         NULL);
    }
    if (lf_chain_has_trait(chain, LF_READS_HISTOGRAM)) {
        self->count_levels = lf_cl_kernel_of(commands, program, "count_levels");
        self->find_otsu_level = lf_cl_kernel_of(commands, program, "find_otsu_level");
        self->histogram_parts =
            lf_cl_buffer(commands, sizeof(cl_uint) * HISTOGRAM_PARTS * GRAY_LEVELS, NULL);
        self->otsu_result = lf_cl_buffer(commands, sizeof(cl_int), NULL);
    }
}

bool lf_gpu_chain_init(lf_gpu_chain *chain, lf_commands *commands, const lf_plan *plan,
                       const lf_tuning *tuning, lf_error *error)
{
    *chain = (lf_gpu_chain){.commands = commands,
                            .plan = plan,
                            .tuning = tuning,
                            .layout = lf_layout_of(&plan->format)};
    cl_program program = lf_commands_ok(commands, error) ? build(chain, error) : NULL;
    if (!program)
        return false;
    int first = 0;
    do {
        char name[16];
        snprintf(name, sizeof name, "pass%d", first);
        chain->passes[first] = lf_cl_kernel_of(commands, program, name);
        if (!chain->spare && lf_plan_writes_spare(plan, first))
            chain->spare = lf_cl_buffer(commands, chain->layout.size, NULL);
        first = lf_plan_pass_end(plan, first);
    } while (first < plan->chain.count);
    prepare_readers(chain, program);
    clReleaseProgram(program);
    return lf_commands_ok(commands, error);
}

void lf_gpu_chain_free(lf_gpu_chain *chain)
{
    free(chain->table.items);
}

bool lf_gpu_chain_set_table(lf_gpu_chain *chain, const lf_table *table, lf_error *error)
{
    const size_t size = (size_t)table->count * sizeof *table->items;
    if (chain->table.count == table->count && memcmp(chain->table.items, table->items, size) == 0)
        return true;
    chain->table.count = 0;
    if (!lf_list_reserve(&chain->table, table->count, error))
        return false;
    chain->table.count = table->count;
    memcpy(chain->table.items, table->items, size);
    chain->commands->stage = LF_STAGE_UPLOAD;
    lf_cl_reserve(chain->commands, &chain->table_buffer, size);
    lf_cl_write(chain->commands, chain->table_buffer.memory, 0, size, chain->table.items);
    return true;
}

// What the filter that begins a pass reads besides the frame.
static void prepare_pass(lf_gpu_chain *self, int step, cl_mem frame, const lf_layout *layout)
{
    lf_commands *commands = self->commands;
    const lf_format *format = &self->plan->format;
    const unsigned traits = self->plan->chain.steps[step].filter->traits;
    const lf_argument size = LF_VECTOR(cl_int2, format->width, format->height);
    const lf_argument stride = LF_INT(layout->stride[0]);
    const lf_rect area = lf_table_area(self->table.items, step);
    if (area.w > 0) {
        const lf_argument bounds =
            LF_VECTOR(cl_int4, area.x, area.y, area.x + area.w, area.y + area.h);
        lf_cl_launch(commands, self->sum_columns, (lf_extent){area.w, format->planes},
                     (lf_extent){32, 1},
                     LF_ARGUMENTS(LF_MEMORY(frame), LAYOUT_ARGUMENT(layout), size, bounds,
                                  LF_MEMORY(self->area_sums)));
        lf_cl_launch(commands, self->sum_rows, (lf_extent){area.h + 1, format->planes},
                     (lf_extent){32, 1}, LF_ARGUMENTS(size, bounds, LF_MEMORY(self->area_sums)));
    }
    if (traits & LF_READS_WINDOW)
        lf_cl_launch_groups(commands, self->sum_windows,
                            (lf_extent){lf_divide_up(format->width, WINDOW_COLUMNS),
                                        lf_divide_up(format->height, WINDOW_ROWS)},
                            WINDOW_COLUMNS,
                            LF_ARGUMENTS(LF_MEMORY(frame), stride, size,
                                         LF_INT(self->table.items[TABLE_STEP(step) + STEP_RADIUS]),
                                         LF_MEMORY(self->window_sums)));
    if (traits & LF_READS_HISTOGRAM) {
        const int parts = FFMIN(lf_divide_up(self->plan->format.height, 4), HISTOGRAM_PARTS);
        lf_cl_launch_groups(commands, self->count_levels, (lf_extent){1, parts}, 2 * GRAY_LEVELS,
                            LF_ARGUMENTS(LF_MEMORY(frame), stride, size,
                                         LF_MEMORY(self->table_buffer.memory),
                                         LF_MEMORY(self->histogram_parts)));
        lf_cl_launch_groups(commands, self->find_otsu_level, (lf_extent){1, 1}, GRAY_LEVELS,
                            LF_ARGUMENTS(LF_MEMORY(self->histogram_parts), LF_INT(parts),
                                         LF_MEMORY(self->otsu_result)));
    }
}

static double estimate_pass_ms(const lf_gpu_chain *self, int first, int end)
{
    const lf_plan *plan = self->plan;
    double plain_steps = 0;
    for (int i = first; i < end; i++)
        plain_steps +=
            plan->chain.steps[i].filter->traits & (LF_BEGINS_PASS | LF_FROM_USER) ? HEAVY_STEP : 1;
    return plain_steps * plan->format.width * plan->format.height / self->tuning->pixels_per_ms;
}

void lf_gpu_chain_run(lf_gpu_chain *chain, const lf_upload *source, cl_mem result)
{
    const lf_plan *plan = chain->plan;
    const lf_extent blocks = {lf_divide_up(plan->format.width, BLOCK_COLUMNS),
                              lf_plane_height(&plan->format, 1)};
    cl_mem input = source->buffer.memory;
    chain->commands->stage = LF_STAGE_FILTER;
    int first = 0;
    do {
        const int end = lf_plan_pass_end(plan, first);
        const unsigned traits = first < end ? plan->chain.steps[first].filter->traits : 0;
        const lf_layout *layout = first ? &chain->layout : &source->layout;
        cl_mem target = lf_plan_writes_spare(plan, first) ? chain->spare : result;
        if (traits & LF_BEGINS_PASS)
            prepare_pass(chain, first, input, layout);
        lf_cl_launch_sliced(
            chain->commands, chain->passes[first], blocks, group_of(chain, traits),
            estimate_pass_ms(chain, first, end),
            LF_ARGUMENTS(LF_MEMORY(input), LAYOUT_ARGUMENT(layout), LF_MEMORY(target),
                         LAYOUT_ARGUMENT(&chain->layout),
                         LF_VECTOR(cl_int2, plan->format.width, plan->format.height),
                         LF_MEMORY(chain->table_buffer.memory), LF_MEMORY(chain->area_sums),
                         LF_MEMORY(chain->window_sums),
                         LF_MEMORY(traits & LF_READS_HISTOGRAM ? chain->otsu_result : NULL)));
        input = target;
        first = end;
    } while (first < plan->chain.count);
    chain->commands->stage = LF_STAGE_DOWNLOAD;
}
