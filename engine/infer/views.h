// Makes a network's input from a frame, on the host or on a device. The input is a batch of
// pictures with three channels, and each picture is made of views: parts of the frame, each at its
// own size and angle.
#pragma once

#include "core/simd.h"
#include "core/workers.h"
#include "device/upload.h"
#include "frame/warp.h"
#include "infer/tensor.h"

// Each of its pixels is the mean of the frame over a box as large as the pixel is there. Beyond its
// sides the frame is mirrored, and its first and last rows are repeated.
typedef struct {
    int picture;   // of the batch
    lf_rect place; // in that picture; the places of two views do not overlap
    // Brightens the shadows: a level v of red, green or blue, from 0 to 1, then becomes v (1 +
    // lift) / (1 + lift v).
    float lift;
    // Affine, from the place to the frame. Both have the top left corner of their first pixel at 0.
    lf_warp to_frame;
} lf_view;

enum { LF_FEW_VIEWS = 4 };

// Y, U and V are the frame's own samples, scaled to 8 bits.
typedef enum { LF_RGB, LF_BGR, LF_YUV } lf_channels;

typedef struct {
    lf_channels channels;
    float white; // the value of full red, green or blue
    int pictures;
    lf_size size; // of each; what no view covers is 0
    const lf_view *views;
    int view_count;
    // Unless they are zeros: each channel has its mean taken off, and is divided by its deviation.
    float means[3], deviations[3];
} lf_input_layout;

// Set `workers` for the host or `commands` for a device, and the rest to zeros. Free it before the
// commands are closed.
typedef struct {
    lf_workers *workers;
    lf_commands *commands;
    lf_simd simd;            // may limit the host
    lf_scratch_block values; // of the input, or for a device of the table of views
    lf_growing_buffer memory, table;
    lf_uploader uploader;
    cl_kernel draw_view, draw_views;
} lf_sampler;

void lf_sampler_free(lf_sampler *sampler);

// Sets the shape and the data of `input`, which last until the next call. On a device it only
// enqueues the work, in the stage of the model, after the planes that `upload` lacks. With more
// than LF_FEW_VIEWS it waits for the earlier commands, and then draws all views in one launch.
bool lf_sampler_run(lf_sampler *sampler, const AVFrame *frame, lf_upload *upload,
                    const lf_input_layout *layout, lf_tensor *input, lf_error *error);
