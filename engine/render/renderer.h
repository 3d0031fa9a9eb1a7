// Takes frames through a chain, given their regions and their matte. It knows nothing of how those
// were found. Submit up to lf_renderer_capacity frames, and collect them in the same order. After
// a failure it can only be destroyed.
#pragma once

#include "render/backend.h"
#include "render/coarse_colors.h"

// What a chain remembers from frame to frame. It is kept apart from the renderer, so that one on
// another backend can go on with it. All zeros is an empty one.
typedef struct {
    lf_chain_history before, after; // the frame that was submitted last
    lf_coarse_colors colors;
} lf_past;

// Makes the frame that was submitted last the one before the next.
void lf_past_advance(lf_past *past);

// Makes it an empty one.
void lf_past_free(lf_past *past);

typedef struct {
    lf_hardware *hardware;
    bool profile;  // a device times its stages
    bool overlaps; // where that pays, one frame goes up to the device while the last comes back
    bool makes_device_frames;
    lf_notifier notifier;
} lf_renderer_options;

// What the caller needs of a frame.
typedef struct {
    bool output;
    bool touches;           // with the output; see media/original.h
    bool preview;           // in host memory, or:
    bool preview_on_device; // there, if a device makes it; needs `makes_device_frames`
} lf_wants;

// The frame, the upload, the matte, the chain and the past must stay valid until the frame is
// collected.
typedef struct {
    lf_timed_frame frame;
    lf_upload *upload;     // may be null
    lf_regions *regions;   // to filter, with their masks; they get their colours
    lf_matte *matte;       // null if the chain uses none
    const lf_chain *chain; // the renderer's own, perhaps with other values
    lf_past *past;
    lf_wants wants;
} lf_render_request;

typedef struct lf_renderer lf_renderer;

// It may compile and tune for seconds. Setting `cancel`, which may be null, makes it fail sooner.
lf_renderer *lf_renderer_create(const lf_renderer_options *options, lf_backend_kind backend,
                                lf_filter_plan plan, const atomic_bool *cancel, lf_error *error);
void lf_renderer_destroy(lf_renderer **renderer);

// Of its hardware.
const char *lf_renderer_description(const lf_renderer *renderer);

int lf_renderer_capacity(const lf_renderer *renderer);

// How many frames are submitted and not yet collected.
int lf_renderer_load(const lf_renderer *renderer);

bool lf_renderer_submit(lf_renderer *renderer, const lf_render_request *request, lf_error *error);

// Waits for the oldest frame, fills the empty `picture`, and adds to the times, with those of the
// device's work on the matte.
bool lf_renderer_collect(lf_renderer *renderer, lf_picture *picture, lf_stage_times *times,
                         lf_error *error);
