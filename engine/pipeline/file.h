// The pipeline for a file that can be read more than once. One reading is analysed into the
// timeline, and runs ahead for as long as leads may still change that. A second one is rendered
// behind it, or copied. So no frame waits in memory, however far back a track is followed.
#pragma once

#include "pipeline/segments.h"

typedef struct lf_file_pipeline lf_file_pipeline;

// It takes over the segments, which may be null. See lf_run for all of these.
lf_file_pipeline *lf_file_create(const lf_run_options *options, lf_segments *segments,
                                 lf_error *error);
void lf_file_destroy(lf_file_pipeline *file);
bool lf_file_begin(lf_file_pipeline *file, lf_error *error); // before the first step
bool lf_file_step(lf_file_pipeline *file, double timeout_ms, bool *has_ended, lf_error *error);
const lf_analysis *lf_file_get_analysis(const lf_file_pipeline *file);
lf_progress lf_file_progress(const lf_file_pipeline *file);
int lf_file_segment_count(const lf_file_pipeline *file);
