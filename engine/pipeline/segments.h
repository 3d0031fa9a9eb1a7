// Searches several parts of a file at once. Each of a few threads has a decoder and detectors of
// its own, and takes the next segment: the frames from one keyframe to a later one. The results
// come in the order of the frames, without pixels.
//
// They are what one decoder would have given. A segment counts only if it had no damage and the
// frames that the index names, and if the one before it ran into the same first frame. From the
// first that does not count, or that fails, the caller has to search the file itself.
#pragma once

#include "pipeline/run.h"

typedef struct lf_segments lf_segments;

// Null if the file is to be searched in one piece, for whatever reason.
lf_segments *lf_segments_create(const lf_run_options *options);
void lf_segments_destroy(lf_segments **segments);

typedef enum {
    LF_SEGMENTS_FRAME,
    LF_SEGMENTS_BUSY,
    LF_SEGMENTS_ENDED,
    LF_SEGMENTS_FAILED
} lf_segments_state;

// Sets `frame` to the next one, which lasts until the next call. The first call starts the threads,
// which gain by finding the setup's kernels built. See lf_queue_pop for the timeout.
lf_segments_state lf_segments_next(lf_segments *segments, lf_searched_frame **frame,
                                   double timeout_ms);

// How many are under way at once.
int lf_segments_count(const lf_segments *segments);

// How many frames have been searched, in any order.
int64_t lf_segments_searched(const lf_segments *segments);
