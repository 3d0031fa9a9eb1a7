// Takes frames in, and gives frames and regions out. It detects, tracks, waits for leads, filters,
// times, falls back to the CPU, and decides whether a frame may leave (process/clearance.h).
//
//     lf_processor_configure(processor, &settings, error);
//     for (each frame) {
//         lf_processor_send(processor, &(lf_request){.pixels = frame, ...}, error);
//         while (lf_processor_receive(processor, &result, error) && result)
//             use(result);
//     }
//     lf_processor_flush(processor, LF_FLUSH_ALL), and receive the rest.
//
// One thread at a time may call. After a failure of anything but lf_processor_configure, it can
// only be destroyed.
#pragma once

#include "process/clearance.h"
#include "process/lookahead.h"
#include "process/selector.h"
#include "track/sparing.h"

typedef struct {
    lf_selector_options backends; // an interactive processor gives out each frame at once
    bool is_live;                 // no frame may wait for a later one, so there are no leads
    const double *floors; // see lf_detect_request; LF_MAX_TEMPLATES, which the caller may change
} lf_processor_options;

typedef struct {
    lf_format format; // of the frames
    lf_detection_options detection;
    lf_tracking_options tracking;
    lf_spared spared;
    lf_chain chain;
    uint64_t left_out; // see lf_selector_ask
    bool unfused;
    bool all_boxes; // held and lead regions are marked too, and wanted even if nothing covers them
    lf_backend_kind backend; // not `auto`; only the first settings can choose the reference
} lf_settings;

typedef enum {
    LF_NEXT,  // follows the last frame
    LF_JUMP,  // does not: what was tracked is forgotten
    LF_AGAIN, // is the last frame once more; only for an interactive processor
} lf_succession;

typedef struct {
    const AVFrame *pixels; // with its time; the processor takes a reference
    int64_t index;         // see lf_timed_frame
    lf_succession succession;
    const lf_early_detections *early; // of this frame, from lf_processor_look_ahead; or null
    bool wants_output;
    bool wants_touches;      // with the output; see media/original.h
    bool wants_preview;      // in host memory, or:
    bool previews_on_device; // there, if a device makes it; needs `makes_device_frames`
} lf_request;

typedef struct {
    lf_timed_frame frame;
    const lf_regions *regions;
    const lf_misses *misses; // see lf_detections
    const lf_shortfall *shortfall;
    const lf_breaks *breaks;     // the ids that end before this frame
    const lf_workload *workload; // that it went through; its detectors name the labels
    const lf_clearance *clearance;
    const AVFrame *output; // null if it was not wanted, or may not leave
    lf_picture preview;    // for the user's own screen alone, since it is there even then
    lf_stage_times times;
    lf_backend_kind backend;
    const char *device;
} lf_result;

typedef enum {
    LF_FLUSH_DEVICE, // the frame that a device is working on, when the next is slow to come
    LF_FLUSH_ALL,    // those that wait for leads too
} lf_flush_scope;

typedef struct lf_processor lf_processor;

// The hardware must outlive it.
lf_processor *lf_processor_create(const lf_processor_options *options, lf_error *error);
void lf_processor_destroy(lf_processor **processor);

// While it holds no frame. It copies the settings; after a failure, the old ones stay.
bool lf_processor_configure(lf_processor *processor, const lf_settings *settings, lf_error *error);

// For the present settings, once the backends are built. Null if it would gain nothing.
lf_lookahead *lf_processor_look_ahead(const lf_processor *processor);

// Receive all that there is before sending again.
bool lf_processor_send(lf_processor *processor, const lf_request *request, lf_error *error);

// Sets `result` to the oldest frame, or to null if that needs more input. It lasts until the next
// call.
bool lf_processor_receive(lf_processor *processor, const lf_result **result, lf_error *error);

void lf_processor_flush(lf_processor *processor, lf_flush_scope scope);

// Whether frames wait for later ones, with the present settings.
bool lf_processor_has_leads(const lf_processor *processor);

// Whether LF_FLUSH_DEVICE would free a frame.
bool lf_processor_is_busy(const lf_processor *processor);

// After the last frame: warns of settings that had no effect.
void lf_processor_conclude(const lf_processor *processor);

// The state of its backends, and the detectors of the current settings.
const lf_selector *lf_processor_backends(const lf_processor *processor);

// Builds the backends that the settings need, which otherwise the next frame waits for. For an
// interactive processor, call it often, and send only while lf_selector_is_ready.
bool lf_processor_poll(lf_processor *processor, lf_build_news *news, lf_error *error);

// Whether both backends are up to date.
bool lf_processor_can_compare(const lf_processor *processor);

// If so: times the idle one on the last frame, with all the same work. If that is the device and it
// fails, `times` stays as it is.
bool lf_processor_time_idle(lf_processor *processor, const lf_request *request,
                            lf_stage_times *times, lf_error *error);
