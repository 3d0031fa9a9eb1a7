#include "render/opencl/backend.h"

#include "device/device_frame.h"
#include "render/opencl/chain.h"
#include "search/opencl/edge_search.h"
#include "search/opencl/search.h"

typedef struct {
    lf_backend base;
    lf_commands commands;
    lf_tuning tuning;
    lf_gpu_search *search;
    lf_gpu_edge_search edge_search;
    lf_upload source;
    lf_gpu_chain chain;
    lf_frame_pool *pool;
} gpu_backend;

static bool prepare(gpu_backend *self, lf_error *error)
{
    const lf_plan *plan = &self->base.plan;
    if (plan->pattern_count > 0) {
        self->search = lf_gpu_search_create(&self->commands, plan, &self->tuning, error);
        if (!self->search)
            return false;
    }
    if (plan->edge_pattern_count > 0 &&
        !lf_gpu_edge_search_init(&self->edge_search, &self->commands, plan, &self->tuning, error))
        return false;
    if (plan->chain.count == 0 && !plan->makes_device_frames)
        return lf_commands_ok(&self->commands, error);
    self->pool = lf_frame_pool_create(lf_device_allocator(self->commands.device), error);
    return self->pool &&
           lf_gpu_chain_init(&self->chain, &self->commands, plan, &self->tuning, error);
}

static bool search(lf_backend *base, const AVFrame *frame, const double *min_scores,
                   lf_peaks *peaks, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    lf_upload_planes(&self->source, &self->commands, frame, &base->plan.format, 1);
    return lf_gpu_search_run(self->search, self->source.buffer.memory,
                             self->source.layout.stride[0], min_scores, peaks, &base->times, error);
}

static bool search_edges(lf_backend *base, const lf_direction_plane *planes, const edge_test *tests,
                         lf_edge_places *places, lf_error *error)
{
    return lf_gpu_edge_search_run(&((gpu_backend *)base)->edge_search, planes, tests, places,
                                  error);
}

// Where the device shares the host's memory, the kernels write the frame's own block.
static bool filter_in_mapped_frame(gpu_backend *self, const lf_filter_request *request,
                                   lf_pinned_block *block, lf_error *error)
{
    lf_commands *commands = &self->commands;
    if (commands->failed || !lf_cl_check(commands, "clEnqueueUnmapMemObject",
                                         clEnqueueUnmapMemObject(commands->queue, block->memory,
                                                                 block->mapped, 0, NULL, NULL)))
        return lf_commands_ok(commands, error);
    lf_picture result = {0};
    const bool ok =
        lf_gpu_chain_run(&self->chain, &self->source, request, block->memory, &result, error);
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

static bool filter_in_device_frame(gpu_backend *self, const lf_filter_request *request,
                                   lf_error *error)
{
    lf_picture *output = &self->base.output, result = {0};
    if (!lf_gpu_chain_run(&self->chain, &self->source, request, NULL, &result, error))
        return false;
    output->device = result.device;
    if (output->host)
        lf_cl_read(&self->commands, lf_device_frame_memory(result.device), 0,
                   self->chain.layout.size, output->host->data[0]);
    return true;
}

static void forget(lf_backend *base)
{
    lf_gpu_search_forget(((gpu_backend *)base)->search);
}

static bool filter(lf_backend *base, const lf_filter_request *request, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const lf_plan *plan = &base->plan;
    lf_upload_planes(&self->source, &self->commands, request->frame, &plan->format,
                     lf_chain_reads_chroma(&plan->chain) ? plan->format.planes : 1);
    if ((request->destinations & LF_TO_HOST) &&
        !(base->output.host = lf_frame_pool_get(self->pool, &plan->format, request->frame, error)))
        return false;
    lf_pinned_block *block = request->destinations == LF_TO_HOST &&
                                     self->commands.device->info.shares_memory &&
                                     lf_gpu_chain_takes_memory(&self->chain)
                                 ? av_buffer_pool_buffer_get_opaque(base->output.host->buf[0])
                                 : NULL;
    const bool ok = block ? filter_in_mapped_frame(self, request, block, error)
                          : filter_in_device_frame(self, request, error);
    lf_cl_flush(&self->commands);
    return ok && lf_commands_ok(&self->commands, error);
}

static bool finish(lf_backend *base, lf_error *error)
{
    gpu_backend *self = (gpu_backend *)base;
    const bool ok = lf_cl_wait(&self->commands, error);
    const lf_stage_times times = lf_cl_take_times(&self->commands);
    lf_add_times(&base->times, &times);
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

lf_backend *lf_gpu_create(const lf_plan *plan, lf_device *device, const lf_tuning *tuning,
                          bool profile, lf_error *error)
{
    static const lf_backend_functions functions = {.search = search,
                                                   .search_edges = search_edges,
                                                   .forget = forget,
                                                   .filter = filter,
                                                   .finish = finish,
                                                   .destroy = destroy};
    gpu_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_backend *base = &self->base;
    *base = (lf_backend){.functions = &functions, .plan = *plan, .keeps_history_on_device = true};
    self->tuning = *tuning;
    lf_device_describe(&device->info, base->description, sizeof base->description);
    lf_commands_open(&self->commands, device, profile);
    if (!prepare(self, error))
        lf_backend_destroy(&base);
    return base;
}

void lf_gpu_retune(lf_backend *backend, const lf_tuning *tuning)
{
    ((gpu_backend *)backend)->tuning = *tuning;
}
