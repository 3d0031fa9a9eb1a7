#include "render/opencl/backend.h"

#include "frame/statistics.h"
#include "render/opencl/chain_source.h"

typedef struct {
    AVBufferRef *data;
    size_t offset;
} uploaded_asset;

// The chain's table and assets on the device.
typedef struct {
    lf_growing_buffer items, assets;
    LF_LIST(int) uploaded, wanted; // with the assets' offsets filled in
    LF_LIST(uploaded_asset) uploaded_assets;
} device_table;

enum { ASSET_ALIGNMENT = 256, SMALL_ASSET = 1 << 16 };

static size_t room_for(const AVBufferRef *data)
{
    return (data->size + ASSET_ALIGNMENT - 1) / ASSET_ALIGNMENT * ASSET_ALIGNMENT;
}

static void forget_assets(device_table *self)
{
    while (self->uploaded_assets.count > 0)
        av_buffer_unref(&self->uploaded_assets.items[--self->uploaded_assets.count].data);
}

// Small assets are compared by their bytes, because a colour's is made anew for each frame.
static bool has_same_contents(const AVBufferRef *a, const AVBufferRef *b)
{
    return a->size == b->size && (a->data == b->data || (a->size <= SMALL_ASSET &&
                                                         memcmp(a->data, b->data, a->size) == 0));
}

// The data that the device makes from its matte comes first among the assets. Returns its size.
static size_t place_matte_data(int *items, const lf_filter_plan *plan)
{
    const lf_size grid = lf_matte_grid(&plan->format);
    size_t size = 0;
    for (int i = 0; i < plan->chain.count; i++) {
        const unsigned traits = plan->chain.steps[i].filter->traits;
        if (!(traits & LF_SERVES_MATTE) || !items[TABLE_STEP(i) + STEP_MATTE])
            continue;
        items[TABLE_STEP(i) + STEP_ARGUMENTS] = (int)size;
        size += (size_t)(grid.width * grid.height) *
                (traits & LF_BLENDS ? sizeof(matte_fit) : sizeof(mirror_offset));
    }
    return size;
}

// They begin at `offset`.
static bool upload_assets(device_table *self, lf_commands *commands, const lf_table *table,
                          size_t offset, lf_error *error)
{
    size_t size = offset;
    for (int i = 0; i < table->assets.count; i++)
        size += room_for(table->assets.items[i].data);
    if (size > INT_MAX)
        return lf_fail(error, "the chain's pictures are beyond the limit of 2 GiB");
    if (lf_cl_reserve(commands, &self->assets, size) ||
        self->uploaded_assets.count != table->assets.count)
        forget_assets(self);
    for (int i = 0; i < table->assets.count; i++) {
        const lf_table_asset *asset = &table->assets.items[i];
        if (i == self->uploaded_assets.count &&
            !lf_list_push(&self->uploaded_assets, (uploaded_asset){0}, error))
            return false;
        uploaded_asset *old = &self->uploaded_assets.items[i];
        if (!old->data || old->offset != offset || !has_same_contents(old->data, asset->data)) {
            if (av_buffer_replace(&old->data, asset->data) < 0)
                return lf_fail_memory(error);
            old->offset = offset;
            lf_cl_write(commands, self->assets.memory, offset, old->data->size, old->data->data);
        }
        self->wanted.items[asset->slot] = (int)offset;
        offset += room_for(asset->data);
    }
    return true;
}

// Only what has changed goes up. The commands of an earlier call must have finished.
static bool upload_table(device_table *self, lf_commands *commands, const lf_filter_plan *plan,
                         const lf_table *table, lf_error *error)
{
    const size_t size = (size_t)table->count * sizeof *table->items;
    commands->stage = LF_STAGE_UPLOAD;
    self->wanted.count = 0;
    if (!lf_list_append(&self->wanted, table, error) ||
        !upload_assets(self, commands, table, place_matte_data(self->wanted.items, plan), error))
        return false;
    if (self->uploaded.count == table->count &&
        memcmp(self->uploaded.items, self->wanted.items, size) == 0)
        return true;
    FFSWAP(__typeof__(self->wanted), self->uploaded, self->wanted);
    lf_cl_reserve(commands, &self->items, size);
    lf_cl_write(commands, self->items.memory, 0, size, self->uploaded.items);
    return true;
}

static void free_table(device_table *self)
{
    forget_assets(self);
    free(self->uploaded_assets.items);
    free(self->uploaded.items);
    free(self->wanted.items);
}

typedef struct {
    lf_filter_backend base;
    lf_commands commands; // which own the kernels and the buffers
    lf_filter_tuning tuning;
    lf_uploader uploader;
    lf_upload unshared; // for a request that brings none
    lf_layout layout;   // of results
    lf_passes passes;
    cl_kernel *kernels; // one for each
    cl_kernel sum_columns, sum_rows, sum_windows, count_levels, find_otsu_level;
    cl_mem area_sums, window_sums, histogram_parts, otsu_result;
    cl_kernel find_background, make_mirror_offsets, make_fits;
    cl_mem background_ways, blank_matte;
    AVBufferPool *frames;
    lf_frame_pool *host_frames;
    device_table table;
} gpu_backend;

enum { BLOCK_COLUMNS = 8, GRAY_LEVELS = 256 };

// A filter that reads more than its pixel, or a user's, counts as this many plain ones.
enum { HEAVY_STEP = 8 };

#define LAYOUT_ARGUMENT(layout)                                                      \
    LF_VECTOR(cl_int8, (int)(layout)->offset[0], (int)(layout)->offset[1],           \
              (int)(layout)->offset[2], 0, (layout)->stride[0], (layout)->stride[1], \
              (layout)->stride[2], 0)

// Without unrolled steps and loops over a group, PoCL makes a kernel's machine code in half the
// time, which matters where each save of a file brings a new kernel.
static bool wants_quick_build(const gpu_backend *self)
{
    return !self->commands.device->info.is_gpu &&
           lf_chain_has_trait(&self->base.plan.chain, LF_FROM_USER);
}

static lf_extent group_of(const gpu_backend *self, const lf_pass *pass)
{
    if (lf_chain_is_tiled(&self->base.plan.chain, self->tuning.tiled) && lf_pass_loads_tile(pass))
        return (lf_extent){TILE_BLOCKS_ACROSS, TILE_BLOCKS_DOWN};
    return wants_quick_build(self) ? (lf_extent){1, 1} : self->tuning.group;
}

// The caller releases it.
static cl_program build(const gpu_backend *self, lf_error *error)
{
    const lf_chain *chain = &self->base.plan.chain;
    lf_device *device = self->commands.device;
    lf_chain_source source;
    if (!lf_chain_source_generate(&source, &self->base.plan,
                                  (lf_source_style){self->tuning.tiled, wants_quick_build(self)},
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

static void prepare_readers(gpu_backend *self, cl_program program)
{
    lf_commands *commands = &self->commands;
    const lf_chain *chain = &self->base.plan.chain;
    const lf_format *format = &self->base.plan.format;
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

static void prepare_matte(gpu_backend *self, cl_program program)
{
    lf_commands *commands = &self->commands;
    self->find_background = lf_cl_kernel_of(commands, program, "find_background_in_columns");
    self->make_mirror_offsets = lf_cl_kernel_of(commands, program, "make_mirror_offsets");
    self->make_fits = lf_cl_kernel_of(commands, program, "make_fits");
    self->background_ways = lf_cl_buffer(commands, MATTE_MOST_CELLS * sizeof(cl_short), NULL);
}

// A user's whole kernel needs the very group that it names. Other kernels can run in smaller ones.
static bool fits_device(const gpu_backend *self, cl_kernel kernel, const lf_filter *filter,
                        lf_error *error)
{
    const lf_device_info *device = &self->commands.device->info;
    const size_t most = device->most_group_items;
    cl_ulong used = 0, room = device->local_memory_bytes;
    clGetKernelWorkGroupInfo(kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used,
                             NULL);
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

static bool create_kernels(gpu_backend *self, cl_program program, lf_error *error)
{
    const lf_chain *chain = &self->base.plan.chain;
    for (int i = 0; i < self->passes.count; i++) {
        const lf_pass *pass = &self->passes.items[i];
        self->kernels[i] =
            lf_cl_kernel_of(&self->commands, program, lf_pass_kernel_name(chain, pass, i).text);
        if (self->kernels[i] && (pass->traits & LF_WHOLE_KERNEL) &&
            !fits_device(self, self->kernels[i], chain->steps[pass->first].filter, error))
            return false;
    }
    prepare_readers(self, program);
    if (lf_chain_uses_matte(chain))
        prepare_matte(self, program);
    return lf_commands_ok(&self->commands, error);
}

static bool prepare(gpu_backend *self, lf_error *error)
{
    const lf_filter_plan *plan = &self->base.plan;
    lf_device *device = self->commands.device;
    const bool is_ready =
        lf_passes_compile(&self->passes, &plan->chain, plan->unfused, error) &&
        (self->kernels = lf_alloc((size_t)self->passes.count, sizeof(cl_kernel), error)) &&
        (self->host_frames = lf_frame_pool_create(lf_device_allocator(device), error)) &&
        (self->frames = lf_device_pool_create(device, self->layout.size, error));
    cl_program program = is_ready ? build(self, error) : NULL;
    if (!program)
        return false;
    const bool ok = create_kernels(self, program, error);
    clReleaseProgram(program);
    return ok;
}

static void sum_area(gpu_backend *self, lf_rect area, cl_mem frame, const lf_layout *layout)
{
    lf_commands *commands = &self->commands;
    const lf_format *format = &self->base.plan.format;
    const lf_argument size = LF_VECTOR(cl_int2, format->width, format->height),
                      bounds = LF_VECTOR(cl_int4, area.x, area.y, area.x + area.w, area.y + area.h);
    // A GPU needs many items to hide the latency of its memory. A CPU has no use for them.
    const bool is_gpu = commands->device->info.is_gpu;
    const int limit = lf_cl_group_limit(commands, self->sum_columns),
              columns = FFMIN(limit, AREA_COLUMNS),
              stretches = av_clip(is_gpu ? lf_divide_up(area.h, 8) : 2, 1,
                                  FFMIN(limit / columns, AREA_STRETCHES)),
              pieces = is_gpu ? FFMIN(lf_divide_up(area.w, AREA_PIECE), AREA_PIECES) : 2;
    lf_cl_launch_exactly(commands, self->sum_columns,
                         (lf_extent){area.w, format->planes * stretches},
                         (lf_extent){columns, stretches},
                         LF_ARGUMENTS(LF_MEMORY(frame), LAYOUT_ARGUMENT(layout), size, bounds,
                                      LF_MEMORY(self->area_sums)));
    lf_cl_launch_groups(commands, self->sum_rows, (lf_extent){area.h + 1, format->planes}, pieces,
                        LF_ARGUMENTS(size, bounds, LF_MEMORY(self->area_sums)));
}

// Computes what the first filter of a pass reads besides the frame: sums, or the Otsu level.
static void prepare_pass(gpu_backend *self, int step, cl_mem frame, const lf_layout *layout)
{
    lf_commands *commands = &self->commands;
    const lf_format *format = &self->base.plan.format;
    const unsigned traits = self->base.plan.chain.steps[step].filter->traits;
    const lf_argument size = LF_VECTOR(cl_int2, format->width, format->height);
    const lf_argument stride = LF_INT(layout->stride[0]);
    const lf_rect area = lf_table_area(self->table.uploaded.items, step);
    if (area.w > 0)
        sum_area(self, area, frame, layout);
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
        const int parts = FFMIN(lf_divide_up(self->base.plan.format.height, 4), HISTOGRAM_PARTS);
        lf_cl_launch_groups(commands, self->count_levels, (lf_extent){1, parts}, 2 * GRAY_LEVELS,
                            LF_ARGUMENTS(LF_MEMORY(frame), stride, size,
                                         LF_MEMORY(self->table.items.memory),
                                         LF_MEMORY(self->histogram_parts)));
        lf_cl_launch_groups(commands, self->find_otsu_level, (lf_extent){1, 1}, GRAY_LEVELS,
                            LF_ARGUMENTS(LF_MEMORY(self->histogram_parts), LF_INT(parts),
                                         LF_MEMORY(self->otsu_result)));
    }
}

static double estimate_pass_ms(const gpu_backend *self, int first, int end)
{
    const lf_filter_plan *plan = &self->base.plan;
    double plain_steps = 0;
    for (int i = first; i < end; i++)
        plain_steps +=
            plan->chain.steps[i].filter->traits & (LF_BEGINS_PASS | LF_FROM_USER) ? HEAVY_STEP : 1;
    return plain_steps * plan->format.width * plan->format.height / self->tuning.pixels_per_ms;
}

typedef struct {
    gpu_backend *backend;
    const lf_upload *upload;
    cl_mem result; // may be null
    int frame;
    cl_mem matte; // null if the table has all that the steps need
} run;

static bool create_frame(void *context, const lf_pass *pass, const lf_picture *base,
                         lf_picture *target, lf_error *error)
{
    (void)base;
    const run *self = context;
    if (!pass->is_result || !self->result) {
        target->device = lf_device_pool_get(self->backend->frames, &self->backend->commands);
        return lf_commands_ok(&self->backend->commands, error);
    }
    clRetainMemObject(self->result);
    return (target->device = lf_device_frame_wrap(self->result, self->backend->layout.size)) ||
           lf_fail_memory(error);
}

// The one picture that is not a device frame is the input.
static cl_mem memory_of(const run *self, const lf_picture *picture)
{
    return lf_device_frame_memory(picture->device ? picture->device : self->upload->memory);
}

static const lf_layout *layout_of(const run *self, const lf_picture *picture)
{
    return picture->device ? &self->backend->layout : &self->upload->layout;
}

#define FRAME_ARGUMENTS(self, picture) \
    LF_MEMORY(memory_of(self, picture)), LAYOUT_ARGUMENT(layout_of(self, picture))

static void run_pass(void *context, const lf_pass *pass, const lf_pass_frames *frames)
{
    const run *self = context;
    gpu_backend *backend = self->backend;
    const lf_format *format = &backend->base.plan.format;
    if (pass->traits & LF_BEGINS_PASS)
        prepare_pass(backend, pass->first, memory_of(self, frames->source),
                     layout_of(self, frames->source));
    const bool is_kernel = pass->traits & LF_WHOLE_KERNEL;
    const lf_argument step = LF_VECTOR(cl_int4, pass->first, pass->stage, pass->is_everywhere, 0);
    const lf_argument *arguments = LF_ARGUMENTS(
        FRAME_ARGUMENTS(self, frames->source), FRAME_ARGUMENTS(self, frames->base),
        FRAME_ARGUMENTS(self, frames->last[LF_LAST_INPUT]),
        FRAME_ARGUMENTS(self, frames->last[LF_LAST_OUTPUT]), FRAME_ARGUMENTS(self, frames->target),
        LF_VECTOR(cl_int2, format->width, format->height), LF_INT(self->frame),
        LF_MEMORY(backend->table.items.memory), LF_MEMORY(backend->table.assets.memory),
        LF_MEMORY(backend->area_sums), LF_MEMORY(backend->window_sums),
        LF_MEMORY(pass->traits & LF_READS_HISTOGRAM ? backend->otsu_result : NULL),
        LF_MEMORY(self->matte), LF_MEMORY(backend->commands.device->progress),
        {is_kernel ? step.size : 0, step.value});
    cl_kernel kernel = backend->kernels[pass - backend->passes.items];
    if (is_kernel) {
        // It is not sliced, because that would renumber its groups.
        const lf_size group = backend->base.plan.chain.steps[pass->first].filter->group;
        lf_cl_launch_exactly(&backend->commands, kernel, (lf_extent){format->width, format->height},
                             (lf_extent){group.width, group.height}, arguments);
    } else {
        const lf_extent blocks = {lf_divide_up(format->width, BLOCK_COLUMNS),
                                  lf_plane_height(format, 1)};
        lf_cl_launch_sliced(&backend->commands, kernel, blocks, group_of(backend, pass),
                            estimate_pass_ms(backend, pass->first, pass->end), arguments);
    }
    cl_mem marks = backend->commands.device->progress;
    if (marks)
        (void)LF_ENQUEUE(&backend->commands, clEnqueueFillBuffer, marks, &(cl_uint16){0},
                         sizeof(cl_uint16), 0, LF_PROGRESS_BYTES, 0, NULL, NULL);
}

// Whether the result may be made in any memory, since no later frame reads it.
static bool can_write_anywhere(const gpu_backend *backend)
{
    bool found = false;
    for (int i = 0; i < backend->passes.count; i++)
        found |= backend->passes.items[i].is_result;
    return found;
}

static cl_mem memory_of_matte(gpu_backend *self, const lf_matte *matte)
{
    if (matte && matte->device)
        return lf_device_frame_memory(matte->device);
    if (!self->blank_matte) {
        self->blank_matte = lf_cl_buffer(&self->commands, sizeof(matte_cells), NULL);
        (void)LF_ENQUEUE(&self->commands, clEnqueueFillBuffer, self->blank_matte, &(cl_uint){0},
                         sizeof(cl_uint), 0, sizeof(matte_cells), 0, NULL, NULL);
    }
    return self->blank_matte;
}

// Makes the data that the table has left to the device. Returns the matte if any step needs it.
static cl_mem serve_matte_steps(gpu_backend *self, const lf_matte *matte)
{
    lf_commands *commands = &self->commands;
    const lf_size grid = lf_matte_grid(&self->base.plan.format);
    const lf_extent cells = {grid.width, grid.height}, group = {32, 4};
    const lf_argument table = LF_MEMORY(self->table.items.memory),
                      assets = LF_MEMORY(self->table.assets.memory),
                      ways = LF_MEMORY(self->background_ways);
    cl_mem memory = NULL;
    for (int i = 0; i < self->base.plan.chain.count; i++) {
        const unsigned traits = self->base.plan.chain.steps[i].filter->traits;
        if (!self->table.uploaded.items[TABLE_STEP(i) + STEP_MATTE])
            continue;
        memory = memory_of_matte(self, matte);
        if (traits & LF_CLEARS) {
            lf_cl_launch(commands, self->find_background, cells, group,
                         LF_ARGUMENTS(LF_MEMORY(memory), table, LF_INT(i), ways));
            lf_cl_launch(commands, self->make_mirror_offsets, cells, group,
                         LF_ARGUMENTS(LF_MEMORY(memory), table, LF_INT(i), ways, assets));
        } else if (traits & LF_BLENDS) {
            lf_cl_launch(commands, self->make_fits, cells, group,
                         LF_ARGUMENTS(LF_MEMORY(memory), table, LF_INT(i), assets));
        }
    }
    return memory;
}

// Enqueues the passes. The result is a device frame, which is `memory` if that is not null.
static bool run_passes(gpu_backend *backend, const lf_upload *source,
                       const lf_filter_request *request, cl_mem memory, lf_picture *result,
                       lf_error *error)
{
    if (!upload_table(&backend->table, &backend->commands, &backend->base.plan, request->table,
                      error))
        return false;
    // The matte's queue has uploaded the frame too.
    if (request->matte)
        lf_cl_follow(&backend->commands, &request->matte->making);
    backend->commands.stage = LF_STAGE_FILTER;
    run current = {backend, source, memory, request->before ? request->before->frames : 0,
                   serve_matte_steps(backend, request->matte)};
    const bool ok =
        lf_passes_run(&backend->passes, (lf_pass_runner){&current, create_frame, run_pass}, request,
                      result, error);
    backend->commands.stage = LF_STAGE_DOWNLOAD;
    return ok;
}

// Where the device shares the host's memory, the kernels write the frame's own block.
static bool filter_in_mapped_frame(gpu_backend *self, const lf_upload *upload,
                                   const lf_filter_request *request, lf_pinned_block *block,
                                   lf_error *error)
{
    lf_commands *commands = &self->commands;
    if (!LF_ENQUEUE(commands, clEnqueueUnmapMemObject, block->memory, block->mapped, 0, NULL, NULL))
        return lf_commands_ok(commands, error);
    lf_picture result = {0};
    const bool ok = run_passes(self, upload, request, block->memory, &result, error);
    lf_picture_free(&result);
    cl_int status = CL_SUCCESS;
    block->mapped =
        clEnqueueMapBuffer(commands->queue, block->memory, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           self->layout.size, 0, NULL, lf_cl_event(commands), &status);
    if (lf_cl_check(commands, "clEnqueueMapBuffer", status)) {
        self->base.output.host->buf[0]->data = block->mapped;
        lf_layout_attach(&self->layout, block->mapped, self->base.output.host);
    }
    return ok;
}

static bool filter_in_device_frame(gpu_backend *self, const lf_upload *upload,
                                   const lf_filter_request *request, lf_error *error)
{
    lf_picture *output = &self->base.output, result = {0};
    if (!run_passes(self, upload, request, NULL, &result, error))
        return false;
    output->device = result.device;
    if (output->host)
        lf_cl_read(&self->commands, lf_device_frame_memory(result.device), 0, self->layout.size,
                   output->host->data[0]);
    return true;
}

static bool start(lf_filter_backend *base, const lf_filter_request *request, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const lf_filter_plan *plan = &base->plan;
    lf_upload *upload = request->upload ? request->upload : &self->unshared;
    if (!lf_upload_planes(upload, &self->uploader, &self->commands, request->frame, &plan->format,
                          lf_chain_reads_chroma(&plan->chain) ? plan->format.planes : 1, error))
        return false;
    if ((request->destinations & LF_TO_HOST) &&
        !(base->output.host =
              lf_frame_pool_get(self->host_frames, &plan->format, request->frame, error)))
        return false;
    lf_pinned_block *block = request->destinations == LF_TO_HOST &&
                                     self->commands.device->info.shares_memory &&
                                     can_write_anywhere(self)
                                 ? av_buffer_pool_buffer_get_opaque(base->output.host->buf[0])
                                 : NULL;
    const bool ok = block ? filter_in_mapped_frame(self, upload, request, block, error)
                          : filter_in_device_frame(self, upload, request, error);
    lf_cl_flush(&self->commands);
    return ok && lf_commands_ok(&self->commands, error);
}

static bool finish(lf_filter_backend *base, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const bool ok = lf_cl_wait(&self->commands, error);
    const lf_stage_times times = lf_cl_take_times(&self->commands);
    lf_add_times(&base->times, &times);
    lf_upload_free(&self->unshared);
    return ok;
}

static void destroy(lf_filter_backend *base)
{
    gpu_backend *self = (gpu_backend *)base;
    lf_commands_close(&self->commands);
    lf_upload_free(&self->unshared);
    lf_uploader_free(&self->uploader);
    lf_frame_pool_destroy(&self->host_frames);
    av_buffer_pool_uninit(&self->frames);
    free_table(&self->table);
    free(self->kernels);
    free(self->passes.items);
}

lf_filter_backend *lf_gpu_backend_create(lf_device *device, const lf_filter_plan *plan,
                                         const lf_filter_tuning *tuning, bool profile,
                                         lf_error *error)
{
    static const lf_filter_backend_functions functions = {start, finish, destroy};
    gpu_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_filter_backend *base = &self->base;
    *base =
        (lf_filter_backend){.functions = &functions, .plan = *plan, .reads_device_memory = true};
    self->tuning = *tuning;
    self->layout = lf_layout_of(&plan->format);
    lf_device_describe(&device->info, base->description, sizeof base->description);
    lf_commands_open(&self->commands, device, profile);
    const bool has_work = plan->chain.count > 0 || plan->makes_device_frames;
    if (!lf_commands_ok(&self->commands, error) || (has_work && !prepare(self, error)))
        lf_filter_backend_destroy(&base);
    return base;
}

void lf_gpu_backend_retune(lf_filter_backend *backend, const lf_filter_tuning *tuning)
{
    ((gpu_backend *)backend)->tuning = *tuning;
}
