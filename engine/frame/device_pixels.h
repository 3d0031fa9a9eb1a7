// A frame from a hardware decoder may have its pixels in a device's memory. Its planes in host
// memory then hold only what has been fetched. Clones share both; a copy of its properties has
// neither. For any other frame, fetching does nothing.
// One thread at a time may fetch from a frame and its clones, while no other reads their planes.
#pragma once

#include "frame/format.h"
#include "frame/pool.h"

// Makes those areas valid in the host's planes. They may reach outside the frame.
bool lf_frame_fetch(const AVFrame *frame, const lf_rect *areas, int count, bool chroma,
                    lf_error *error);
bool lf_frame_fetch_all(const AVFrame *frame, bool chroma, lf_error *error);

// Of an area that lies inside the frame, the luma of those rows whose number `step` divides. The
// area begins and ends with such a row.
bool lf_frame_fetch_rows(const AVFrame *frame, lf_rect area, int step, lf_error *error);

// Fetches everything, and makes this reference an ordinary frame.
bool lf_frame_move_to_host(AVFrame *frame, lf_error *error);

// The rest is for decoders and devices.

// How a hardware decoder stores a picture: U and V may alternate in one plane, as in NV12, and deep
// samples may lie in the upper bits, as in P010.
typedef struct {
    bool interleaves_chroma;
    int shift; // the unused low bits of a sample
} lf_packing;

typedef struct {
    lf_packing packing;
    uint8_t *data[3];
    int stride[3];
} lf_surface;

// False if `stored` is not such a form of `format`.
bool lf_packing_of(enum AVPixelFormat stored, const lf_format *format, lf_packing *packing);

// Describes the planes of a frame that has that packing.
lf_surface lf_surface_of(const AVFrame *stored, lf_packing packing);

// How many planes hold the first `planes` of a frame.
static inline int lf_stored_planes(lf_packing packing, int planes)
{
    return packing.interleaves_chroma ? FFMIN(planes, 2) : planes;
}

// The bytes and rows of a stored plane that hold an area of the picture.
lf_rect lf_stored_area(lf_packing packing, const lf_format *format, int plane, lf_rect area);

// Fills an area of the frame's first `planes` planes. kernels/unpack.cl does so on a device.
void lf_surface_unpack(const lf_surface *surface, const AVFrame *frame, lf_rect area, int planes);

// Lets a device use memory that a decoder has allocated on it. All zeros means that it cannot.
typedef struct {
    // Takes the file descriptor over. The result's data is the device's handle of the memory.
    AVBufferRef *(*import)(void *self, int descriptor, size_t size, lf_error *error);
    void *self;
    uint8_t uuid[16]; // of the device
} lf_importer;

typedef struct lf_device_pixels lf_device_pixels;

struct lf_device_pixels {
    AVBufferRef *imported;
    lf_packing packing;
    lf_layout layout; // of the stored planes
    // Fills areas of the frame's first `planes` planes. They lie inside it. They count only each
    // `row_step`th row, and so for more than 1 there is only luma.
    bool (*download)(const lf_device_pixels *self, const AVFrame *frame, const lf_rect *areas,
                     int count, int planes, int row_step, lf_error *error);
};

// Takes over `pixels`, whose data is an lf_device_pixels. The frame's planes are from a pool.
bool lf_frame_set_device_pixels(AVFrame *frame, AVBufferRef *pixels, lf_error *error);

// Null for an ordinary frame.
const lf_device_pixels *lf_frame_device_pixels(const AVFrame *frame);
