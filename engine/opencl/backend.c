#include "opencl/backend.h"

#include "core/clock.h"
#include "frame/area_sums.h"
#include "opencl/chain_source.h"
#include "opencl/search.h"
#include "opencl/texture.h"
#include "opencl/upload.h"

#include <stdio.h>

typedef struct {
    lf_backend base;
    lf_commands commands;
    lf_tuning tuning;
    lf_gpu_search *search;
    lf_upload source;
    cl_kernel passes[LF_MAX_STEPS]; // by their first step
    lf_table table;                 // as the device has it
    lf_growing_buffer table_buffer;
    cl_kernel sum_columns, sum_rows;
    cl_mem area_sums;
    lf_layout layout; // of results
    lf_growing_buffer result;
    lf_frame_pool *pool;
    double acquired_ms; // when this frame's texture was asked for, or 0
} gpu_backend;

// Some drivers print the compiler's remarks on loops that it did not unroll.
static const char quiet[] = "-w";

static bool prepare(lf_backend *base, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const lf_plan *plan = &base->plan;
    if (plan->pattern_count > 0) {
        self->search = lf_gpu_search_create(&self->commands, plan, &self->tuning, error);
        if (!self->search)
            return false;
    }
    if (plan->chain.count == 0 && !plan->to_texture)
        return lf_commands_ok(&self->commands, error);
    self->layout = lf_layout_of(&plan->format);
    self->pool = lf_frame_pool_create(lf_device_allocator(self->commands.device), error);
    char *source = self->pool ? lf_chain_source(plan, error) : NULL;
    if (!source)
        return false;
    int first = 0;
    do {
        char name[16];
        snprintf(name, sizeof name, "pass%d", first);
        self->passes[first] = lf_cl_kernel(&self->commands, source, quiet, name);
        first = lf_plan_pass_end(plan, first);
    } while (first < plan->chain.count);
    if (lf_chain_has_trait(&plan->chain, LF_READS_AREA)) {
        self->sum_columns = lf_cl_kernel(&self->commands, source, quiet, "sum_columns");
        self->sum_rows = lf_cl_kernel(&self->commands, source, quiet, "sum_rows");
        self->area_sums = lf_cl_buffer(&self->commands,
                                       lf_area_sums_count(&plan->format) * sizeof(cl_uint), NULL);
    }
    av_free(source);
    return lf_commands_ok(&self->commands, error);
}

static bool search(lf_backend *base, const double *min_scores, lf_peaks *peaks, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    lf_upload_planes(&self->source, &self->commands, base->input, &base->plan.format, 1);
    return lf_gpu_search_run(self->search, self->source.buffer.memory,
                             self->source.layout.stride[0], min_scores, peaks, error);
}

static bool upload_table(gpu_backend *self, const lf_table *table, lf_error *error)
{
    const size_t size = (size_t)table->count * sizeof *table->items;
    if (self->table.count == table->count && memcmp(self->table.items, table->items, size) == 0)
        return true;
    self->table.count = 0;
    if (!lf_list_reserve(&self->table, table->count, error))
        return false;
    self->table.count = table->count;
    memcpy(self->table.items, table->items, size);
    self->commands.stage = LF_STAGE_UPLOAD;
    lf_cl_reserve(&self->commands, &self->table_buffer, size);
    lf_cl_write(&self->commands, self->table_buffer.memory, 0, size, self->table.items);
    return true;
}

#define LAYOUT_ARGUMENT(layout)                                                      \
    LF_VECTOR(cl_int8, (int)(layout)->offset[0], (int)(layout)->offset[1],           \
              (int)(layout)->offset[2], 0, (layout)->stride[0], (layout)->stride[1], \
              (layout)->stride[2], 0)

static void sum_area(gpu_backend *self, cl_mem frame, const lf_layout *layout, lf_rect area)
{
    const lf_format *format = &self->base.plan.format;
    const lf_argument size = LF_VECTOR(cl_int2, format->width, format->height);
    const lf_argument bounds = LF_VECTOR(cl_int4, area.x, area.y, area.x + area.w, area.y + area.h);
    lf_cl_launch(&self->commands, self->sum_columns, (lf_extent){area.w, format->planes},
                 (lf_extent){32, 1},
                 LF_ARGUMENTS(LF_MEMORY(frame), LAYOUT_ARGUMENT(layout), size, bounds,
                              LF_MEMORY(self->area_sums)));
    lf_cl_launch(&self->commands, self->sum_rows, (lf_extent){area.h + 1, format->planes},
                 (lf_extent){32, 1}, LF_ARGUMENTS(size, bounds, LF_MEMORY(self->area_sums)));
}

// The last pass writes `target`; those before it work in `between`, which may be the same.
static void run_passes(gpu_backend *self, cl_mem between, cl_mem target)
{
    const lf_plan *plan = &self->base.plan;
    const lf_extent blocks = {lf_divide_up(plan->format.width, 8),
                              lf_plane_height(&plan->format, 1)};
    self->commands.stage = LF_STAGE_FILTER;
    int first = 0;
    do {
        const int end = lf_plan_pass_end(plan, first);
        cl_mem source = first ? between : self->source.buffer.memory;
        const lf_layout *layout = first ? &self->layout : &self->source.layout;
        if (first < end && lf_table_area(self->table.items, first).w > 0)
            sum_area(self, source, layout, lf_table_area(self->table.items, first));
        lf_cl_launch(
            &self->commands, self->passes[first], blocks, self->tuning.groups[LF_GROUP_CHAIN],
            LF_ARGUMENTS(LF_MEMORY(source), LAYOUT_ARGUMENT(layout),
                         LF_MEMORY(end < plan->chain.count ? between : target),
                         LAYOUT_ARGUMENT(&self->layout),
                         LF_VECTOR(cl_int2, plan->format.width, plan->format.height),
                         LF_MEMORY(self->table_buffer.memory), LF_MEMORY(self->area_sums)));
        first = end;
    } while (first < plan->chain.count);
    self->commands.stage = LF_STAGE_DOWNLOAD;
}

// Where the device shares the host's memory, the kernels write the frame's own block.
static void filter_in_mapped_frame(gpu_backend *self, lf_pinned_block *block)
{
    lf_commands *commands = &self->commands;
    if (commands->failed || !lf_cl_check(commands, "clEnqueueUnmapMemObject",
                                         clEnqueueUnmapMemObject(commands->queue, block->memory,
                                                                 block->mapped, 0, NULL, NULL)))
        return;
    run_passes(self, block->memory, block->memory);
    cl_int status = CL_SUCCESS;
    block->mapped =
        clEnqueueMapBuffer(commands->queue, block->memory, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           self->layout.size, 0, NULL, lf_cl_event(commands), &status);
    if (lf_cl_check(commands, "clEnqueueMapBuffer", status)) {
        self->base.output->buf[0]->data = block->mapped;
        lf_layout_attach(&self->layout, block->mapped, self->base.output);
    }
}

static bool filter_to_frame(gpu_backend *self, lf_error *error)
{
    lf_commands *commands = &self->commands;
    AVFrame *output =
        lf_frame_pool_get(self->pool, &self->base.plan.format, self->base.input, error);
    self->base.output = output;
    if (!output)
        return false;
    lf_pinned_block *block = av_buffer_pool_buffer_get_opaque(output->buf[0]);
    if (block && commands->device->info.shares_memory) {
        filter_in_mapped_frame(self, block);
    } else {
        lf_cl_reserve(commands, &self->result, self->layout.size);
        run_passes(self, self->result.memory, self->result.memory);
        lf_cl_read(commands, self->result.memory, 0, self->layout.size, output->data[0]);
    }
    return true;
}

static void filter_to_texture(gpu_backend *self, lf_texture *texture)
{
    const lf_plan *plan = &self->base.plan;
    if (lf_plan_pass_end(plan, 0) < plan->chain.count)
        lf_cl_reserve(&self->commands, &self->result, self->layout.size);
    self->commands.stage = LF_STAGE_DOWNLOAD;
    self->acquired_ms = lf_now_ms();
    lf_texture_acquire(texture, &self->commands);
    run_passes(self, self->result.memory, texture->image);
    lf_texture_release(texture, &self->commands);
}

static bool apply(lf_backend *base, const lf_table *table, lf_texture *texture, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const lf_plan *plan = &base->plan;
    lf_upload_planes(&self->source, &self->commands, base->input, &plan->format,
                     lf_chain_reads_chroma(&plan->chain) ? plan->format.planes : 1);
    if (!upload_table(self, table, error))
        return false;
    if (texture)
        filter_to_texture(self, texture);
    else if (!filter_to_frame(self, error))
        return false;
    lf_cl_flush(&self->commands);
    return lf_commands_ok(&self->commands, error);
}

static bool finish(lf_backend *base, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const bool ok = lf_cl_wait(&self->commands, error);
    base->times = lf_cl_take_times(&self->commands);
    // NVIDIA's events for acquiring and releasing take no time, though the calls take most of it.
    if (self->acquired_ms > 0 && base->times.download == 0)
        base->times.download = fmax(lf_now_ms() - self->acquired_ms - base->times.filter, 0);
    self->acquired_ms = 0;
    self->source.planes = 0;
    return ok;
}

static void destroy(lf_backend *base)
{
    gpu_backend *self = (gpu_backend *)base;
    lf_commands_close(&self->commands);
    lf_gpu_search_destroy(&self->search);
    lf_frame_pool_destroy(&self->pool);
    free(self->table.items);
}

lf_backend *lf_gpu_create(lf_device *device, const lf_tuning *tuning, bool profile, lf_error *error)
{
    static const lf_backend_functions functions = {
        .prepare = prepare, .search = search, .apply = apply, .finish = finish, .destroy = destroy};
    gpu_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->base.functions = &functions;
    self->tuning = *tuning;
    snprintf(self->base.description, sizeof self->base.description, "%s (OpenCL %s)",
             device->info.name, device->info.kind);
    lf_commands_open(&self->commands, device, profile);
    return &self->base;
}

void lf_gpu_retune(lf_backend *backend, const lf_tuning *tuning)
{
    ((gpu_backend *)backend)->tuning = *tuning;
}
