#include "frame/pool.h"

#include "core/os/system.h"

#include <pthread.h>

// Decoders read and write a little past the end of a plane.
enum { PLANE_PADDING = 2 * LF_ROW_ALIGNMENT };

struct lf_frame_pool {
    lf_allocator allocator;
    pthread_mutex_t lock;
    AVBufferPool *blocks;
    size_t block_size;
};

lf_layout lf_layout_of(const lf_format *format)
{
    lf_layout layout = {0};
    // Some decoders rely on the chroma stride being the luma stride, subsampled.
    const int stride =
        lf_round_up(format->width * format->sample_size, LF_ROW_ALIGNMENT << format->shift_x);
    const int rows = lf_round_up(format->height, 1 << format->shift_y);
    for (int plane = 0; plane < format->planes; plane++) {
        layout.offset[plane] = layout.size;
        layout.stride[plane] = plane ? stride >> format->shift_x : stride;
        layout.size +=
            (size_t)layout.stride[plane] * (size_t)(plane ? rows >> format->shift_y : rows);
        layout.size += PLANE_PADDING;
    }
    return layout;
}

void lf_layout_attach(const lf_layout *layout, uint8_t *block, AVFrame *frame)
{
    for (int plane = 0; plane < 3; plane++) {
        frame->data[plane] = layout->stride[plane] ? block + layout->offset[plane] : NULL;
        frame->linesize[plane] = layout->stride[plane];
    }
    frame->extended_data = frame->data;
}

AVFrame *lf_frame_without_data(const AVFrame *frame, lf_error *error)
{
    AVFrame *copy = av_frame_alloc();
    if (!copy || av_frame_copy_props(copy, frame) < 0) {
        (void)lf_fail_memory(error);
        av_frame_free(&copy);
        return NULL;
    }
    copy->format = frame->format;
    copy->width = frame->width;
    copy->height = frame->height;
    return copy;
}

AVFrame *lf_frame_blank(const AVFrame *frame, enum AVPixelFormat format, lf_error *error)
{
    AVFrame *blank = lf_frame_without_data(frame, error);
    if (!blank)
        return NULL;
    blank->format = format;
    if (av_frame_get_buffer(blank, LF_ROW_ALIGNMENT) < 0) {
        (void)lf_fail_memory(error);
        av_frame_free(&blank);
    }
    return blank;
}

AVFrame *lf_zeroed_frame(const lf_format *format, lf_error *error)
{
    const AVFrame properties = {.width = format->width, .height = format->height};
    AVFrame *blank = lf_frame_blank(&properties, format->pixel_format, error);
    for (int i = 0; blank && i < format->planes; i++)
        memset(blank->data[i], 0, (size_t)blank->linesize[i] * (size_t)lf_plane_height(format, i));
    return blank;
}

static void free_heap_block(void *opaque, uint8_t *data)
{
    (void)opaque;
    free(data);
}

static AVBufferRef *allocate_block(void *opaque, size_t size)
{
    const lf_frame_pool *pool = opaque;
    AVBufferRef *block =
        pool->allocator.allocate ? pool->allocator.allocate(pool->allocator.self, size) : NULL;
    if (block)
        return block;
    // Prefetching stops at the end of each page, so a frame in huge pages is read much faster.
    uint8_t *data = lf_alloc_huge(size, LF_ROW_ALIGNMENT);
    block = data ? av_buffer_create(data, size, free_heap_block, NULL, 0) : NULL;
    if (!block)
        free(data);
    return block;
}

lf_frame_pool *lf_frame_pool_create(lf_allocator allocator, lf_error *error)
{
    lf_frame_pool *pool = lf_alloc(1, sizeof *pool, error);
    if (pool) {
        pool->allocator = allocator;
        pthread_mutex_init(&pool->lock, NULL);
    }
    return pool;
}

void lf_frame_pool_destroy(lf_frame_pool **pool)
{
    if (!*pool)
        return;
    av_buffer_pool_uninit(&(*pool)->blocks);
    pthread_mutex_destroy(&(*pool)->lock);
    free(*pool);
    *pool = NULL;
}

bool lf_frame_pool_attach(lf_frame_pool *pool, const lf_format *format, AVFrame *frame,
                          lf_error *error)
{
    const lf_layout layout = lf_layout_of(format);
    pthread_mutex_lock(&pool->lock);
    if (!pool->blocks || pool->block_size != layout.size) {
        av_buffer_pool_uninit(&pool->blocks);
        pool->blocks = av_buffer_pool_init2(layout.size, pool, allocate_block, NULL);
        pool->block_size = layout.size;
    }
    frame->buf[0] = pool->blocks ? av_buffer_pool_get(pool->blocks) : NULL;
    pthread_mutex_unlock(&pool->lock);
    if (!frame->buf[0])
        return lf_fail_memory(error);
    lf_layout_attach(&layout, frame->buf[0]->data, frame);
    return true;
}

AVFrame *lf_frame_pool_get(lf_frame_pool *pool, const lf_format *format, const AVFrame *properties,
                           lf_error *error)
{
    AVFrame *frame = lf_frame_without_data(properties, error);
    if (!frame || !lf_frame_pool_attach(pool, format, frame, error)) {
        av_frame_free(&frame);
        return NULL;
    }
    frame->format = format->pixel_format;
    frame->width = format->width;
    frame->height = format->height;
    return frame;
}
