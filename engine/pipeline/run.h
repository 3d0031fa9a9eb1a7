// Takes every frame of a source through the pipeline that suits it. Decoding has threads of its
// own, and everything else happens in the caller's steps.
//
// A local file goes through the file pipeline (file.h) if leads are wanted, or if it is searched in
// segments or copied. Anything else goes through the live one (live.h).
#pragma once

#include "media/read/reader.h"
#include "media/write/copy_plan.h"
#include "pipeline/live.h"

// What it points to must outlive the run.
typedef struct {
    lf_setup *setup; // configured for the source
    lf_source *source;
    lf_source_options source_options; // that it was opened with, to open it again
    lf_floors *floors;             // see lf_analysis_options; they may change up to the first step
    int segments;                  // that are searched at once; 0 leaves that to the hardware
    const lf_copy_plan *copy_plan; // null unless untouched frames are copied
    bool shows_copied_frames;      // their results have pictures too
    const lf_wants *wants;         // `touches` may change up to the first step
    // Each fails the step by returning false. The first may be null, and sees each entry as soon as
    // it is analysed. The second sees each finished frame. The third takes over each packet of the
    // other streams, if the source gives any.
    bool (*on_entry)(void *user, const lf_timeline_entry *entry, lf_error *error);
    lf_result_handler *on_result;
    bool (*on_packet)(void *user, AVPacket *packet);
    void *user;
} lf_run_options;

static inline bool lf_run_is_cancelled(const lf_run_options *run)
{
    return run->source_options.cancel && *run->source_options.cancel;
}

// The options of a setup that suit the source.
static inline lf_setup_options
lf_run_setup_options(lf_hardware *hardware, const lf_source_info *source, lf_notifier notifier)
{
    const bool has_more = !source->is_live && !source->is_still;
    return (lf_setup_options){{hardware, .overlaps = has_more, .notifier = notifier},
                              .looks_ahead = has_more,
                              .is_real_time = source->is_live};
}

typedef struct lf_run lf_run;

// The source is not read before the first step.
lf_run *lf_run_create(const lf_run_options *options, lf_error *error);
void lf_run_destroy(lf_run **run);

// Does about one frame's work. It waits for the source for `timeout_ms` at most, or without limit
// if that is negative. When the source has ended or is cancelled, it sets `has_ended`.
bool lf_run_step(lf_run *run, double timeout_ms, bool *has_ended, lf_error *error);

// Steps to the end.
bool lf_run_all(lf_run *run, lf_error *error);

const lf_analysis *lf_run_analysis(const lf_run *run);

typedef struct {
    double share; // of the work that is done, or -1 if there is no telling
    int64_t frames;
} lf_progress;

lf_progress lf_run_progress(const lf_run *run);

// How many segments are searched at once; 1 if the file, or its rest, is searched in one piece.
int lf_run_segment_count(const lf_run *run);

// How many frames a live source has dropped.
long lf_run_dropped(const lf_run *run);
