#include "media/hardware/cuda_pool.h"

#include "core/memory.h"
#include "media/hardware/cuda_driver.h"

#include <pthread.h>

enum { ROW_ALIGNMENT = 256 };

struct lf_cuda_pool {
    lf_importer importer;
    AVBufferRef *device;
    lf_cuda_allocation allocation;
    lf_format format;
    lf_packing packing;
    lf_layout layout;
    size_t block_size;
    AVBufferPool *blocks; // frees all this when its last block has come back
    lf_error failure;     // of allocating a block

    pthread_mutex_t download_lock;
    CUstream download_stream; // does not wait for the decoder's
    uint8_t *staging;         // pinned host memory, laid out as a block
};

typedef struct {
    lf_device_pixels base;
    lf_cuda_pool *pool;
    uint8_t *address;
} block;

static lf_surface surface_at(const lf_cuda_pool *self, uint8_t *address)
{
    AVFrame planes;
    lf_layout_attach(&self->layout, address, &planes);
    return lf_surface_of(&planes, self->packing);
}

typedef struct {
    lf_surface from, to;
    CUmemorytype to_memory;
    CUstream stream;
    const lf_rect *areas;
    int count, planes;
} transfer;

// `stored` is in bytes and rows. The driver reads only the address that the memory's type calls
// for.
static CUDA_MEMCPY2D describe_copy(const transfer *job, int plane, lf_rect stored)
{
    return (CUDA_MEMCPY2D){.srcXInBytes = (size_t)stored.x,
                           .srcY = (size_t)stored.y,
                           .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = (uintptr_t)job->from.data[plane],
                           .srcPitch = (size_t)job->from.stride[plane],
                           .dstXInBytes = (size_t)stored.x,
                           .dstY = (size_t)stored.y,
                           .dstMemoryType = job->to_memory,
                           .dstHost = job->to.data[plane],
                           .dstDevice = (uintptr_t)job->to.data[plane],
                           .dstPitch = (size_t)job->to.stride[plane],
                           .WidthInBytes = (size_t)stored.w,
                           .Height = (size_t)stored.h};
}

static bool copy_and_wait(const lf_cuda_pool *self, const transfer *job, lf_error *error)
{
    if (!lf_cuda_enter(self->device, error))
        return false;
    bool ok = true;
    for (int i = 0; i < job->count; i++) {
        for (int plane = 0; ok && plane < lf_stored_planes(self->packing, job->planes); plane++) {
            const CUDA_MEMCPY2D copy = describe_copy(
                job, plane, lf_stored_area(self->packing, &self->format, plane, job->areas[i]));
            ok = LF_CUDA(error, cuMemcpy2DAsync_v2, &copy, job->stream);
        }
    }
    // It waits after a failure too, since the earlier copies may still be running.
    lf_error later;
    ok &= LF_CUDA(ok ? error : &later, cuStreamSynchronize, job->stream);
    lf_cuda_leave();
    return ok;
}

static bool download(const lf_device_pixels *pixels, const AVFrame *frame, const lf_rect *areas,
                     int count, int planes, int row_step, lf_error *error)
{
    const block *source = (const block *)pixels;
    lf_cuda_pool *self = source->pool;
    transfer job = {.from = surface_at(self, source->address),
                    .to = surface_at(self, self->staging),
                    .to_memory = CU_MEMORYTYPE_HOST,
                    .stream = self->download_stream,
                    .areas = areas,
                    .count = count,
                    .planes = planes};
    AVFrame target = *frame;
    job.from.stride[0] *= row_step;
    job.to.stride[0] *= row_step;
    target.linesize[0] *= row_step;
    pthread_mutex_lock(&self->download_lock);
    const bool ok = copy_and_wait(self, &job, error);
    for (int i = 0; ok && i < count; i++)
        lf_surface_unpack(&job.to, &target, areas[i], planes);
    pthread_mutex_unlock(&self->download_lock);
    return ok;
}

static void free_block(void *opaque, uint8_t *data)
{
    const lf_cuda_pool *self = opaque;
    block *own = (block *)data;
    av_buffer_unref(&own->base.imported);
    if (own->address) {
        lf_cuda_get()->cuMemUnmap(own->address, self->block_size);
        lf_cuda_get()->cuMemAddressFree(own->address, self->block_size);
    }
    free(own);
}

static bool share_memory(const lf_cuda_pool *self, block *own, lf_error *error)
{
    const lf_cuda_access access = {self->allocation.location, LF_CUDA_READ_WRITE};
    const size_t size = self->block_size;
    uint64_t handle = 0;
    int descriptor = -1;
    if (!LF_CUDA(error, cuMemCreate, &handle, size, &self->allocation, 0))
        return false;
    const bool ok =
        LF_CUDA(error, cuMemAddressReserve, &own->address, size, 0, NULL, 0) &&
        LF_CUDA(error, cuMemMap, own->address, size, 0, handle, 0) &&
        LF_CUDA(error, cuMemSetAccess, own->address, size, &access, 1) &&
        LF_CUDA(error, cuMemExportToShareableHandle, &descriptor, handle, LF_CUDA_FILE_DESCRIPTOR,
                0) &&
        (own->base.imported = self->importer.import(self->importer.self, descriptor, size, error));
    lf_cuda_get()->cuMemRelease(handle); // the mapping keeps the memory
    return ok;
}

static AVBufferRef *allocate_block(void *opaque, size_t size)
{
    lf_cuda_pool *self = opaque;
    block *own = lf_alloc(1, size, &self->failure);
    if (!own)
        return NULL;
    *own = (block){.base = {.packing = self->packing, .layout = self->layout, .download = download},
                   .pool = self};
    AVBufferRef *buffer = share_memory(self, own, &self->failure)
                              ? av_buffer_create((uint8_t *)own, size, free_block, self, 0)
                              : NULL;
    if (!buffer)
        free_block(self, (uint8_t *)own);
    return buffer;
}

static void free_pool(void *opaque)
{
    lf_cuda_pool *self = opaque;
    lf_error ignored;
    if (self->device && lf_cuda_enter(self->device, &ignored)) {
        if (self->staging)
            lf_cuda_get()->cuMemFreeHost(self->staging);
        if (self->download_stream)
            lf_cuda_get()->cuStreamDestroy_v2(self->download_stream);
        lf_cuda_leave();
    }
    av_buffer_unref(&self->device);
    pthread_mutex_destroy(&self->download_lock);
    free(self);
}

static lf_layout stored_layout(const lf_format *format, lf_packing packing)
{
    lf_layout layout = {0};
    for (int plane = 0; plane < lf_stored_planes(packing, format->planes); plane++) {
        const lf_rect stored = lf_stored_area(packing, format, plane, lf_format_bounds(format));
        layout.offset[plane] = layout.size;
        layout.stride[plane] = lf_round_up(stored.w, ROW_ALIGNMENT);
        layout.size += (size_t)layout.stride[plane] * (size_t)stored.h;
    }
    return layout;
}

static bool prepare(lf_cuda_pool *self, int device_number, lf_error *error)
{
    self->allocation = (lf_cuda_allocation){.type = LF_CUDA_PINNED,
                                            .handle_types = LF_CUDA_FILE_DESCRIPTOR,
                                            .location = {LF_CUDA_ON_DEVICE, device_number}};
    if (!lf_cuda_enter(self->device, error))
        return false;
    size_t granule = 1;
    const bool ok =
        LF_CUDA(error, cuMemGetAllocationGranularity, &granule, &self->allocation, 0) &&
        LF_CUDA(error, cuStreamCreate, &self->download_stream, CU_STREAM_NON_BLOCKING) &&
        LF_CUDA(error, cuMemAllocHost_v2, &self->staging, self->layout.size);
    lf_cuda_leave();
    self->block_size = (self->layout.size + granule - 1) / granule * granule;
    return ok;
}

lf_cuda_pool *lf_cuda_pool_create(lf_importer importer, AVBufferRef *device, int device_number,
                                  const lf_format *format, lf_packing packing, lf_error *error)
{
    lf_cuda_pool *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_cuda_pool){.importer = importer,
                           .device = av_buffer_ref(device),
                           .format = *format,
                           .packing = packing,
                           .layout = stored_layout(format, packing),
                           .failure.message = "out of memory"};
    pthread_mutex_init(&self->download_lock, NULL);
    if ((self->device || lf_fail_memory(error)) && prepare(self, device_number, error) &&
        ((self->blocks = av_buffer_pool_init2(sizeof(block), self, allocate_block, free_pool)) ||
         lf_fail_memory(error)))
        return self;
    free_pool(self);
    return NULL;
}

void lf_cuda_pool_destroy(lf_cuda_pool **pool)
{
    AVBufferPool *blocks = *pool ? (*pool)->blocks : NULL;
    av_buffer_pool_uninit(&blocks);
    *pool = NULL;
}

bool lf_cuda_pool_copy(lf_cuda_pool *pool, const lf_surface *decoded, AVFrame *frame,
                       lf_error *error)
{
    AVBufferRef *target = av_buffer_pool_get(pool->blocks);
    if (!target) {
        *error = pool->failure;
        return false;
    }
    const lf_rect whole = lf_format_bounds(&pool->format);
    // In the decoder's stream, the copy comes after what fills the surface.
    const transfer job = {.from = *decoded,
                          .to = surface_at(pool, ((block *)target->data)->address),
                          .to_memory = CU_MEMORYTYPE_DEVICE,
                          .stream = lf_cuda_context_of(pool->device)->stream,
                          .areas = &whole,
                          .count = 1,
                          .planes = pool->format.planes};
    if (copy_and_wait(pool, &job, error))
        return lf_frame_set_device_pixels(frame, target, error);
    av_buffer_unref(&target);
    return false;
}
