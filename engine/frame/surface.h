// A picture as hardware decoders store it: U and V may alternate in one plane, as in NV12, and deep
// samples may lie in the upper bits, as in P010.
#pragma once

#include "frame/format.h"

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
