// Between the user's pictures and the engine's frames.
#pragma once

#include "device/hardware.h"
#include "frame/pool.h"
#include "lumafuse/lumafuse.h"

// A new frame over the picture's own memory and in its format, if that is a valid one.
AVFrame *view_picture(const lumafuse_picture *picture, lf_error *error);

// What an imported frame is good for.
typedef struct {
    bool has_chroma, can_be_restored; // see media/original.h
    bool outlasts_view;
} import_needs;

// Without data: the native format that a view is imported in.
lf_format imported_format(const AVFrame *view, bool has_chroma);

// A new frame.
AVFrame *import_frame(const AVFrame *view, import_needs needs, const lf_hardware *hardware,
                      lf_frame_pool *pool, lf_error *error);

// From any thread.
bool export_frame(const AVFrame *frame, AVFrame *view, lf_error *error);
