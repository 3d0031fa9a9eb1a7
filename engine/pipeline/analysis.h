// The first half of a pipeline: from frames to a timeline. It detects, tracks, places the user's
// boxes, and adds leads to the entries that the pipeline has not settled yet.
#pragma once

#include "media/timed_frame.h"
#include "pipeline/setup.h"
#include "track/cuts.h"
#include "track/leads.h"

typedef struct {
    const AVFrame *pixels; // with its time; the pipeline takes a reference
    int64_t index;         // see lf_timed_frame
    lf_succession succession;
    lf_wants wants;
} lf_request;

// One frame on its way through a pipeline.
typedef struct {
    lf_timed_frame frame; // it owns the pixels
    lf_succession succession;
    bool is_first;   // see lf_detect_request
    double key_time; // see lf_searched_frame
    bool is_copied;  // its packet goes to the output, so it needs no pixels
    lf_wants wants;
    lf_upload upload;
    lf_timeline_entry entry; // once that is settled
    lf_matte matte;          // while it is in a renderer whose chain needs one
} lf_job;

typedef LF_LIST(lf_job *) lf_jobs;

lf_job *lf_job_create(const lf_request *request, lf_error *error);
void lf_job_destroy(lf_job *job);

// Appends a new one.
bool lf_jobs_add(lf_jobs *jobs, const lf_request *request, lf_error *error);
void lf_jobs_free(lf_jobs *jobs);

// The one whose frame begins at that time, or null.
const lf_job *lf_jobs_find(const lf_jobs *jobs, double time);

typedef struct {
    lf_setup *setup;
    lf_floors *floors;      // may be null; it raises them
    bool has_leads;         // where the setup wants them
    bool may_repeat;        // frames may come with LF_AGAIN; not with leads
    lf_frame_lookup reread; // for unsettled entries whose pixels are not in `jobs`
    // May be null. It sees each new entry, before that has its leads. False fails the call.
    bool (*observe)(void *user, const lf_timeline_entry *entry, lf_error *error);
    void *user;
} lf_analysis_options;

typedef struct {
    lf_analysis_options options;
    lf_timeline timeline;
    lf_jobs jobs;      // oldest first; the pipeline takes those that are analysed from the front
    int pending;       // how many of the newest are not
    int64_t submitted; // frames in all
    bool newest_is_first;

    lf_detectors *tracked; // whose labels the tracks have
    lf_cut_finder cuts;
    lf_transition transition; // to the last frame
    double transition_ms;     // that it took to find
    lf_tracker tracker;
    lf_tracker before; // the last frame, from where that can be analysed again
    lf_leads leads;
    lf_sparing sparing;
} lf_analysis;

// The setup must be configured. Free it after a failure too.
bool lf_analysis_init(lf_analysis *analysis, const lf_analysis_options *options, lf_error *error);
void lf_analysis_free(lf_analysis *analysis);

bool lf_analysis_has_leads(const lf_analysis *analysis);

// Whether a frame has to be collected before that one, or any if it is null, can be submitted.
bool lf_analysis_is_full(const lf_analysis *analysis, const AVFrame *next);

bool lf_analysis_submit(lf_analysis *analysis, const lf_request *request, lf_error *error);

// Appends the entry of the oldest pending frame. Without leads it is settled at once. After a
// failure, the frame can be collected again.
bool lf_analysis_collect(lf_analysis *analysis, lf_error *error);

// A frame that was searched elsewhere.
typedef struct {
    lf_timed_frame frame; // without pixels
    double key_time;      // of the keyframe from which it is decoded
    double pixel_aspect;
    lf_detections found;
    lf_cut_sample sample;
    lf_measurements measurements; // that tracking will probably ask for
} lf_searched_frame;

void lf_searched_frame_free(lf_searched_frame *frame);

// When no frame is pending: appends its entry, which takes its lists over, and a job without
// pixels.
bool lf_analysis_add(lf_analysis *analysis, lf_searched_frame *frame, lf_error *error);

// For a pipeline that can read frames again: settles the entries that no later lead can reach.
bool lf_analysis_settle_complete(lf_analysis *analysis, lf_error *error);

// When no frame is pending: adds the last leads, and settles all entries.
bool lf_analysis_settle(lf_analysis *analysis, lf_error *error);

// The same after the last frame of a file.
bool lf_analysis_end(lf_analysis *analysis, lf_error *error);

// Hands the oldest settled entry over, with its regions marked and spared.
lf_timeline_entry lf_analysis_take(lf_analysis *analysis);

// After the last frame: warns of settings that had no effect.
void lf_analysis_conclude(const lf_analysis *analysis);
