#include "render/opencl/backend.h"

#include "device/device_frame.h"
#include "render/opencl/chain.h"

typedef struct {
    lf_filter_backend base;
    lf_commands commands;
    lf_filter_tuning tuning;
    lf_uploader uploader;
    lf_upload unshared; // for a request that brings none
    lf_gpu_chain chain;
    lf_frame_pool *pool;
} gpu_backend;

static bool prepare(gpu_backend *self, lf_error *error)
{
    const lf_filter_plan *plan = &self->base.plan;
    if (plan->chain.count == 0 && !plan->makes_device_frames)
        return lf_commands_ok(&self->commands, error);
    self->pool = lf_frame_pool_create(lf_device_allocator(self->commands.device), error);
    return self->pool &&
           lf_gpu_chain_init(&self->chain, &self->commands, plan, &self->tuning, error);
}

// Where the device shares the host's memory, the kernels write the frame's own block.
static bool filter_in_mapped_frame(gpu_backend *self, const lf_upload *upload,
                                   const lf_filter_request *request, lf_pinned_block *block,
                                   lf_error *error)
{
    lf_commands *commands = &self->commands;
    if (commands->failed || !lf_cl_check(commands, "clEnqueueUnmapMemObject",
                                         clEnqueueUnmapMemObject(commands->queue, block->memory,
                                                                 block->mapped, 0, NULL, NULL)))
        return lf_commands_ok(commands, error);
    lf_picture result = {0};
    const bool ok = lf_gpu_chain_run(&self->chain, upload, request, block->memory, &result, error);
    lf_picture_free(&result);
    cl_int status = CL_SUCCESS;
    block->mapped =
        clEnqueueMapBuffer(commands->queue, block->memory, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           self->chain.layout.size, 0, NULL, lf_cl_event(commands), &status);
    if (lf_cl_check(commands, "clEnqueueMapBuffer", status)) {
        self->base.output.host->buf[0]->data = block->mapped;
        lf_layout_attach(&self->chain.layout, block->mapped, self->base.output.host);
    }
    return ok;
}

static bool filter_in_device_frame(gpu_backend *self, const lf_upload *upload,
                                   const lf_filter_request *request, lf_error *error)
{
    lf_picture *output = &self->base.output, result = {0};
    if (!lf_gpu_chain_run(&self->chain, upload, request, NULL, &result, error))
        return false;
    output->device = result.device;
    if (output->host)
        lf_cl_read(&self->commands, lf_device_frame_memory(result.device), 0,
                   self->chain.layout.size, output->host->data[0]);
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
        !(base->output.host = lf_frame_pool_get(self->pool, &plan->format, request->frame, error)))
        return false;
    lf_pinned_block *block = request->destinations == LF_TO_HOST &&
                                     self->commands.device->info.shares_memory &&
                                     lf_gpu_chain_takes_memory(&self->chain)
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
    lf_frame_pool_destroy(&self->pool);
    lf_gpu_chain_free(&self->chain);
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
    *base = (lf_filter_backend){
        .functions = &functions, .plan = *plan, .keeps_history_on_device = true};
    self->tuning = *tuning;
    lf_device_describe(&device->info, base->description, sizeof base->description);
    lf_commands_open(&self->commands, device, profile);
    if (!prepare(self, error))
        lf_filter_backend_destroy(&base);
    return base;
}

void lf_gpu_backend_retune(lf_filter_backend *backend, const lf_filter_tuning *tuning)
{
    ((gpu_backend *)backend)->tuning = *tuning;
}
