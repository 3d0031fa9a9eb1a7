// The matte says where the people are in a frame. This makes the spans and the data of its steps.
#pragma once

#include "device/commands.h"
#include "filter/spans.h"
#include "kernels/matte_layout.h"

#include "kernels/matte/steps.h"

// How many cells a frame has across and down. Both are multiples of 16.
lf_size lf_matte_grid(const lf_format *format);

// One frame's matte_cells: on the host, on a device, or on both. All zeros is none.
typedef struct {
    AVBufferRef *host;
    AVBufferRef *device; // see device/device_frame.h
    lf_handover making;  // the commands that fill it there, which may still be running
} lf_matte;

// Waits for the device, which may still be reading the frame.
void lf_matte_free(lf_matte *matte);

// Waits for a matte that is only on the device, and copies it to the host.
bool lf_matte_fetch(lf_matte *matte, lf_device *device, lf_error *error);

// Appends the rows of the request's step, as far as they are within a rectangle on the chroma grid.
// `box` is copied into each span. A step with LF_SERVES_MATTE also gets its argument and its asset.
//
// If the request has no matte, the spans cover the whole rectangle, and the step gets a STEP_MATTE
// in place of the asset.
bool lf_matte_append_step(lf_table *table, const lf_span_request *request, lf_rect within,
                          const void *box, lf_error *error);

// A matte has no box, so filters derive their automatic sizes from this length instead.
static inline int lf_matte_box_side(const lf_format *format)
{
    return FFMIN(format->width, format->height) / 12;
}
