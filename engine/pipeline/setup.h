// What a pipeline is to do, and the path on which it does that: the CPU's or the device's.
#pragma once

#include "pipeline/gate.h"
#include "render/renderer.h"
#include "timeline/box_schedule.h"
#include "timeline/record.h"
#include "track/sparing.h"
#include "track/track.h"

typedef struct {
    lf_format format; // of the frames
    lf_detection_options detection;
    const lf_boxes *boxes; // null for none
    lf_record *record;     // null for none; the frames that it has searched are not searched again
    lf_tracking_options tracking;
    lf_spared spared;
    lf_chain chain;
    uint64_t left_out; // a bit for each step that is known not to compile or run
    bool unfused;
    bool all_boxes; // held and lead regions are marked too, and wanted even if nothing covers them
    lf_backend_kind backend; // not `auto`
} lf_settings;

static inline bool lf_settings_give_regions(const lf_settings *settings)
{
    return settings->boxes || settings->record || lf_detects(&settings->detection);
}

// A workload that is ready to run on one backend. All zeros is none.
typedef struct {
    lf_workload workload;
    lf_backend_kind backend;
    lf_renderer *renderer;
} lf_path;

// Builds what its workload needs. See lf_renderer_create.
bool lf_path_build(lf_path *path, const lf_renderer_options *options, const atomic_bool *cancel,
                   lf_error *error);
void lf_path_free(lf_path *path);

typedef struct {
    lf_renderer_options rendering;            // with the hardware, which must outlive the setup
    bool looks_ahead, warms_up, is_real_time; // see lf_detector_setup
    // Null, unless the owner builds the paths and sets `path` before each frame. It is called when
    // that one has failed, and sets another or returns false.
    bool (*replace_path)(void *user, lf_error *error);
    void *user;
} lf_setup_options;

// The owner sets the options, and the rest to zero.
typedef struct {
    lf_setup_options options;
    // Without templates and boxes, and with the chain as it runs. It holds the record.
    lf_settings settings;
    lf_workload asked;
    lf_box_schedule *boxes; // null for none
    int box_edition;
    int given_edition; // changes with the boxes and the record
    lf_path *path;     // that takes the frames; its workload may lag behind the one asked for
    lf_path own;
    lf_error device_failure; // why the CPU has taken over; or empty
} lf_setup;

// While its pipeline holds no frame. It copies the settings; after a failure, the old ones stay.
bool lf_setup_configure(lf_setup *setup, const lf_settings *settings, lf_error *error);

// Destroy its pipeline first.
void lf_setup_free(lf_setup *setup);

// Whether anything would use the regions that come from following tracks backward.
bool lf_setup_wants_leads(const lf_setup *setup);

// Asks for other detectors if the frame needs them, which no frame may then be under way in. Only
// its properties count.
bool lf_setup_adapt(lf_setup *setup, const AVFrame *frame, lf_error *error);

// Brings the path up to date, unless the owner does. If OpenCL fails, the CPU takes over.
bool lf_setup_build(lf_setup *setup, lf_error *error);

// After the path has failed with `error`: true if another has taken over. The frames that were in
// its renderer have to be submitted again.
bool lf_setup_recover(lf_setup *setup, lf_error *error);

// Warns that something goes on with `name` or without it, and gives the cause.
void lf_warn_of_failure(lf_notifier notifier, const char *consequence, const char *name,
                        const lf_error *error);
