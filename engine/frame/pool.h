// Recycled frame memory. A frame's planes lie in one block, so that one transfer moves them all.
#pragma once

#include "core/error.h"
#include "frame/format.h"

// Where the blocks come from. The heap is used if it is all zeros, or if it fails. It is
// called from any thread, for as long as the pool lives.
typedef struct {
    AVBufferRef *(*allocate)(void *self, size_t size);
    void *self;
} lf_allocator;

// Planes and rows start at multiples of this.
enum { LF_ROW_ALIGNMENT = 64 };

typedef struct {
    size_t offset[3];
    int stride[3];
    size_t size;
} lf_layout;

lf_layout lf_layout_of(const lf_format *format);

// Points the frame's planes into `block`.
void lf_layout_attach(const lf_layout *layout, uint8_t *block, AVFrame *frame);

// A new frame with only the size, the format and the properties of that one.
AVFrame *lf_frame_without_data(const AVFrame *frame, lf_error *error);

// The same in the given pixel format, with uninitialised planes that belong to no pool.
AVFrame *lf_frame_blank(const AVFrame *frame, enum AVPixelFormat format, lf_error *error);

// A new frame of that format, all of whose samples are 0.
AVFrame *lf_zeroed_frame(const lf_format *format, lf_error *error);

typedef struct lf_frame_pool lf_frame_pool;

lf_frame_pool *lf_frame_pool_create(lf_allocator allocator, lf_error *error);

// Frames that are still in use stay valid.
void lf_frame_pool_destroy(lf_frame_pool **pool);

// Gives `frame` uninitialised planes of that format, and touches none of its other fields. The
// format may differ from call to call. Any thread may call.
bool lf_frame_pool_attach(lf_frame_pool *pool, const lf_format *format, AVFrame *frame,
                          lf_error *error);

// A new frame of that format, with the timestamp and tags of `properties`.
AVFrame *lf_frame_pool_get(lf_frame_pool *pool, const lf_format *format, const AVFrame *properties,
                           lf_error *error);
