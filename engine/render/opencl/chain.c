#include "render/opencl/chain.h"

#include "device/cache.h"
#include "device/device_frame.h"
#include "frame/area_sums.h"
#include "kernels/groups.h"
#include "render/opencl/progress.h"
#include "render/opencl/user_source.h"

enum { BLOCK_COLUMNS = 8, GRAY_LEVELS = 256 };

// A filter that reads more than its pixel, or a user's, counts as this many plain ones.
enum { HEAVY_STEP = 8 };

#define LAYOUT_ARGUMENT(layout)                                                      \
    LF_VECTOR(cl_int8, (int)(layout)->offset[0], (int)(layout)->offset[1],           \
              (int)(layout)->offset[2], 0, (layout)->stride[0], (layout)->stride[1], \
              (layout)->stride[2], 0)

// Without unrolled steps and loops over a group, PoCL makes a kernel's machine code in half the
// time, which matters where each save of a file brings a new kernel.
static bool wants_quick_build(const lf_gpu_chain *self)
{
    return !self->commands->device->info.is_gpu &&
           lf_chain_has_trait(&self->plan->chain, LF_FROM_USER);
}

static lf_extent group_of(const lf_gpu_chain *self, const lf_pass *pass)
{
    if (lf_chain_is_tiled(&self->plan->chain, self->tuning->tiled) && lf_pass_loads_tile(pass))
        return (lf_extent){TILE_BLOCKS_ACROSS, TILE_BLOCKS_DOWN};
    return wants_quick_build(self) ? (lf_extent){1, 1} : self->tuning->group;
}

// The caller releases it.
static cl_program build(const lf_gpu_chain *self, lf_error *error)
{
    const lf_chain *chain = &self->plan->chain;
    lf_device *device = self->commands->device;
    lf_chain_source source;
    if (!lf_chain_source_generate(&source, self->plan,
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

// Other kernels make do with smaller groups.
static bool fits_device(const lf_gpu_chain *self, cl_kernel kernel, const lf_filter *filter,
                        lf_error *error)
{
    cl_device_id device = self->commands->device->info.id;
    cl_ulong used = 0, room = 0;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used, NULL);
    clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof room, &room, NULL);
    size_t most = 0;
    clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    const bool fits =
        used <= room && (size_t)filter->group.width * (size_t)filter->group.height <= most;
    if (!fits)
        lf_set_error(error, LF_ERROR_USER_FILTER,
                     "%s: its work group has %dx%d items and %llu bytes of local memory, and this "
                     "device allows %zu and %llu",
                     filter->name, filter->group.width, filter->group.height,
                     (unsigned long long)used, most, (unsigned long long)room);
    return fits;
}

static bool create_kernels(lf_gpu_chain *self, cl_program program, lf_error *error)
{
    const lf_chain *chain = &self->plan->chain;
    for (int i = 0; i < self->passes.count; i++) {
        const lf_pass *pass = &self->passes.items[i];
        self->kernels[i] =
            lf_cl_kernel_of(self->commands, program, lf_pass_kernel_name(chain, pass, i).text);
        if (self->kernels[i] && (pass->traits & LF_WHOLE_KERNEL) &&
            !fits_device(self, self->kernels[i], chain->steps[pass->first].filter, error))
            return false;
    }
    prepare_readers(self, program);
    return lf_commands_ok(self->commands, error);
}

bool lf_gpu_chain_init(lf_gpu_chain *chain, lf_commands *commands, const lf_filter_plan *plan,
                       const lf_filter_tuning *tuning, lf_error *error)
{
    *chain = (lf_gpu_chain){.commands = commands,
                            .plan = plan,
                            .tuning = tuning,
                            .layout = lf_layout_of(&plan->format)};
    const bool is_ready =
        lf_commands_ok(commands, error) &&
        lf_passes_compile(&chain->passes, &plan->chain, plan->unfused, error) &&
        (chain->kernels = lf_alloc((size_t)chain->passes.count, sizeof(cl_kernel), error)) &&
        (chain->frames = lf_device_pool_create(commands->device, chain->layout.size, error));
    cl_program program = is_ready ? build(chain, error) : NULL;
    if (!program)
        return false;
    const bool ok = create_kernels(chain, program, error);
    clReleaseProgram(program);
    return ok;
}

void lf_gpu_chain_free(lf_gpu_chain *chain)
{
    lf_device_table_free(&chain->table);
    av_buffer_pool_uninit(&chain->frames);
    free(chain->kernels);
    free(chain->passes.items);
}

// What the filter that begins a pass reads besides the frame.
static void prepare_pass(lf_gpu_chain *self, int step, cl_mem frame, const lf_layout *layout)
{
    lf_commands *commands = self->commands;
    const lf_format *format = &self->plan->format;
    const unsigned traits = self->plan->chain.steps[step].filter->traits;
    const lf_argument size = LF_VECTOR(cl_int2, format->width, format->height);
    const lf_argument stride = LF_INT(layout->stride[0]);
    const lf_rect area = lf_table_area(self->table.uploaded.items, step);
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
        lf_cl_launch_groups(
            commands, self->sum_windows,
            (lf_extent){lf_divide_up(format->width, WINDOW_COLUMNS),
                        lf_divide_up(format->height, WINDOW_ROWS)},
            WINDOW_COLUMNS,
            LF_ARGUMENTS(LF_MEMORY(frame), stride, size,
                         LF_INT(self->table.uploaded.items[TABLE_STEP(step) + STEP_RADIUS]),
                         LF_MEMORY(self->window_sums)));
    if (traits & LF_READS_HISTOGRAM) {
        const int parts = FFMIN(lf_divide_up(self->plan->format.height, 4), HISTOGRAM_PARTS);
        lf_cl_launch_groups(commands, self->count_levels, (lf_extent){1, parts}, 2 * GRAY_LEVELS,
                            LF_ARGUMENTS(LF_MEMORY(frame), stride, size,
                                         LF_MEMORY(self->table.items.memory),
                                         LF_MEMORY(self->histogram_parts)));
        lf_cl_launch_groups(commands, self->find_otsu_level, (lf_extent){1, 1}, GRAY_LEVELS,
                            LF_ARGUMENTS(LF_MEMORY(self->histogram_parts), LF_INT(parts),
                                         LF_MEMORY(self->otsu_result)));
    }
}

static double estimate_pass_ms(const lf_gpu_chain *self, int first, int end)
{
    const lf_filter_plan *plan = self->plan;
    double plain_steps = 0;
    for (int i = first; i < end; i++)
        plain_steps +=
            plan->chain.steps[i].filter->traits & (LF_BEGINS_PASS | LF_FROM_USER) ? HEAVY_STEP : 1;
    return plain_steps * plan->format.width * plan->format.height / self->tuning->pixels_per_ms;
}

typedef struct {
    lf_gpu_chain *chain;
    const lf_upload *upload;
    cl_mem result; // may be null
    int frame;
} run;

static bool create_frame(void *context, const lf_pass *pass, const lf_picture *base,
                         lf_picture *target, lf_error *error)
{
    (void)base;
    const run *self = context;
    if (!pass->is_result || !self->result) {
        target->device = lf_device_pool_get(self->chain->frames, self->chain->commands);
        return lf_commands_ok(self->chain->commands, error);
    }
    clRetainMemObject(self->result);
    return (target->device = lf_device_frame_wrap(self->result, self->chain->layout.size)) ||
           lf_fail_memory(error);
}

// The one picture that is not a device frame is the input.
static cl_mem memory_of(const run *self, const lf_picture *picture)
{
    return lf_device_frame_memory(picture->device ? picture->device : self->upload->memory);
}

static const lf_layout *layout_of(const run *self, const lf_picture *picture)
{
    return picture->device ? &self->chain->layout : &self->upload->layout;
}

#define FRAME_ARGUMENTS(self, picture) \
    LF_MEMORY(memory_of(self, picture)), LAYOUT_ARGUMENT(layout_of(self, picture))

static void run_pass(void *context, const lf_pass *pass, const lf_pass_frames *frames)
{
    const run *self = context;
    lf_gpu_chain *chain = self->chain;
    const lf_format *format = &chain->plan->format;
    if (pass->traits & LF_BEGINS_PASS)
        prepare_pass(chain, pass->first, memory_of(self, frames->source),
                     layout_of(self, frames->source));
    const bool is_kernel = pass->traits & LF_WHOLE_KERNEL;
    const lf_argument step = LF_VECTOR(cl_int4, pass->first, pass->stage, pass->is_everywhere, 0);
    const lf_argument *arguments = LF_ARGUMENTS(
        FRAME_ARGUMENTS(self, frames->source), FRAME_ARGUMENTS(self, frames->base),
        FRAME_ARGUMENTS(self, frames->last[LF_LAST_INPUT]),
        FRAME_ARGUMENTS(self, frames->last[LF_LAST_OUTPUT]), FRAME_ARGUMENTS(self, frames->target),
        LF_VECTOR(cl_int2, format->width, format->height), LF_INT(self->frame),
        LF_MEMORY(chain->table.items.memory), LF_MEMORY(chain->table.assets.memory),
        LF_MEMORY(chain->area_sums), LF_MEMORY(chain->window_sums),
        LF_MEMORY(pass->traits & LF_READS_HISTOGRAM ? chain->otsu_result : NULL),
        LF_MEMORY(chain->commands->device->progress), {is_kernel ? step.size : 0, step.value});
    cl_kernel kernel = chain->kernels[pass - chain->passes.items];
    if (is_kernel) {
        // In slices, its groups would be numbered anew.
        const lf_size group = chain->plan->chain.steps[pass->first].filter->group;
        lf_cl_launch_exactly(chain->commands, kernel, (lf_extent){format->width, format->height},
                             (lf_extent){group.width, group.height}, arguments);
    } else {
        const lf_extent blocks = {lf_divide_up(format->width, BLOCK_COLUMNS),
                                  lf_plane_height(format, 1)};
        lf_cl_launch_sliced(chain->commands, kernel, blocks, group_of(chain, pass),
                            estimate_pass_ms(chain, pass->first, pass->end), arguments);
    }
    lf_progress_clear(chain->commands);
}

bool lf_gpu_chain_takes_memory(const lf_gpu_chain *chain)
{
    bool found = false;
    for (int i = 0; i < chain->passes.count; i++)
        found |= chain->passes.items[i].is_result;
    return found;
}

bool lf_gpu_chain_run(lf_gpu_chain *chain, const lf_upload *source,
                      const lf_filter_request *request, cl_mem memory, lf_picture *result,
                      lf_error *error)
{
    if (!lf_device_table_set(&chain->table, chain->commands, request->table, error))
        return false;
    run current = {chain, source, memory, request->before ? request->before->frames : 0};
    chain->commands->stage = LF_STAGE_FILTER;
    const bool ok = lf_passes_run(
        &chain->passes, (lf_pass_runner){&current, create_frame, run_pass}, request, result, error);
    chain->commands->stage = LF_STAGE_DOWNLOAD;
    return ok;
}
