// Keeps a chain's history between frames, for whichever backend takes the next. It starts afresh
// at a jump, when the filters change, and when it might show what is now to be hidden.
#pragma once

#include "process/coarse_colors.h"
#include "process/job.h"

// All zeros is an empty one.
struct lf_past {
    lf_chain_history before, after; // the frame that was begun last
    lf_workload workload;           // of that frame
    lf_shortfall shortfall;         // likewise
    lf_coarse_colors colors;
};

// Makes `before` what the job must read, where its backend does, and empties `after` for it.
// Calling again for the same job does no harm.
bool lf_past_prepare(lf_past *past, lf_job *job, const lf_workload *workload,
                     const lf_selector_options *options, lf_error *error);

void lf_past_free(lf_past *past);
