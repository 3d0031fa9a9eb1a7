#include "backend/opencl/backend.h"

#include "backend/opencl/chain.h"
#include "backend/opencl/search.h"
#include "backend/opencl/texture.h"
#include "core/clock.h"

#include <stdio.h>

typedef struct {
    lf_backend base;
    lf_commands commands;
    lf_tuning tuning;
    lf_gpu_search *search;
    lf_upload source;
    lf_gpu_chain chain;
    lf_growing_buffer result;
    lf_frame_pool *pool;
    double acquired_ms; // when this frame's texture was asked for, or 0
} gpu_backend;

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
    self->pool = lf_frame_pool_create(lf_device_allocator(self->commands.device), error);
    return self->pool &&
           lf_gpu_chain_init(&self->chain, &self->commands, plan, &self->tuning, error);
}

static bool search(lf_backend *base, const double *min_scores, lf_peaks *peaks, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    lf_upload_planes(&self->source, &self->commands, base->input, &base->plan.format, 1);
    return lf_gpu_search_run(self->search, self->source.buffer.memory,
                             self->source.layout.stride[0], min_scores, peaks, error);
}

// Where the device shares the host's memory, the kernels write the frame's own block.
static void filter_in_mapped_frame(gpu_backend *self, lf_pinned_block *block)
{
    lf_commands *commands = &self->commands;
    if (commands->failed || !lf_cl_check(commands, "clEnqueueUnmapMemObject",
                                         clEnqueueUnmapMemObject(commands->queue, block->memory,
                                                                 block->mapped, 0, NULL, NULL)))
        return;
    lf_gpu_chain_run(&self->chain, &self->source, block->memory, NULL, true);
    cl_int status = CL_SUCCESS;
    block->mapped =
        clEnqueueMapBuffer(commands->queue, block->memory, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           self->chain.layout.size, 0, NULL, lf_cl_event(commands), &status);
    if (lf_cl_check(commands, "clEnqueueMapBuffer", status)) {
        self->base.output->buf[0]->data = block->mapped;
        lf_layout_attach(&self->chain.layout, block->mapped, self->base.output);
    }
}

static void download_result(gpu_backend *self)
{
    lf_cl_read(&self->commands, self->result.memory, 0, self->chain.layout.size,
               self->base.output->data[0]);
}

static void filter_to_frame(gpu_backend *self)
{
    lf_pinned_block *block = av_buffer_pool_buffer_get_opaque(self->base.output->buf[0]);
    if (block && self->commands.device->info.shares_memory) {
        filter_in_mapped_frame(self, block);
        return;
    }
    lf_cl_reserve(&self->commands, &self->result, self->chain.layout.size);
    lf_gpu_chain_run(&self->chain, &self->source, self->result.memory, NULL, true);
    download_result(self);
}

static void filter_to_texture(gpu_backend *self, lf_texture *texture)
{
    const lf_backend *base = &self->base;
    if (base->keeps_output || lf_plan_pass_end(&base->plan, 0) < base->plan.chain.count)
        lf_cl_reserve(&self->commands, &self->result, self->chain.layout.size);
    self->commands.stage = LF_STAGE_DOWNLOAD;
    self->acquired_ms = lf_now_ms();
    lf_texture_acquire(texture, &self->commands);
    lf_gpu_chain_run(&self->chain, &self->source, self->result.memory, texture->image,
                     base->keeps_output);
    lf_texture_release(texture, &self->commands);
    if (base->keeps_output)
        download_result(self);
}

static bool apply(lf_backend *base, const lf_table *table, lf_texture *texture, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const lf_plan *plan = &base->plan;
    lf_upload_planes(&self->source, &self->commands, base->input, &plan->format,
                     lf_chain_reads_chroma(&plan->chain) ? plan->format.planes : 1);
    if (!lf_gpu_chain_set_table(&self->chain, table, error) ||
        ((!texture || base->keeps_output) &&
         !(base->output = lf_frame_pool_get(self->pool, &plan->format, base->input, error))))
        return false;
    if (texture)
        filter_to_texture(self, texture);
    else
        filter_to_frame(self);
    lf_cl_flush(&self->commands);
    return lf_commands_ok(&self->commands, error);
}

static bool finish(lf_backend *base, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const bool ok = lf_cl_wait(&self->commands, error);
    base->times = lf_cl_take_times(&self->commands);
    // NVIDIA's events for acquiring and releasing take no time, though the calls take most of it.
    if (self->acquired_ms > 0 && (base->times.download == 0 || base->keeps_output))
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
    lf_gpu_chain_free(&self->chain);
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
