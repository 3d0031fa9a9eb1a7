// The first reading of a file, into the timeline. Its frames come from segments, from one decoder,
// or, where nothing is searched for and nothing needs decoding, from the index alone. It decodes
// frames again where tracking needs pixels that it does not have.
#pragma once

#include "media/read/rereader.h"
#include "pipeline/segments.h"

typedef struct {
    const lf_run_options *options;
    lf_analysis analysis;
    int cache_length; // of the frames in the analysis's jobs that are done
    bool has_ended;

    lf_segments *segments; // null if there are none, or no more
    int segment_count;     // 1 unless they have searched the whole file
    lf_rereader follower;  // for the jobs that came without pixels

    bool needs_own_source; // since the options' one is rendered
    lf_source *own_source;
    lf_reader *reader;
    double last_time; // of the last frame that did not come from the reader

    lf_rereader earlier; // for following back
    lf_jobs earlier_frames;
} lf_file_analysis;

// It takes the segments over, and must stay where it is. Free it after a failure too.
bool lf_file_analysis_init(lf_file_analysis *file, const lf_run_options *options,
                           lf_segments *segments, bool needs_own_source, lf_error *error);
void lf_file_analysis_free(lf_file_analysis *file);

// See lf_run for these.
bool lf_file_analysis_begin(lf_file_analysis *file, lf_error *error);
bool lf_file_analysis_step(lf_file_analysis *file, double timeout_ms, lf_error *error);
lf_progress lf_file_analysis_progress(const lf_file_analysis *file);
