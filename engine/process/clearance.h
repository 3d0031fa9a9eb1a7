// The one rule on whether a frame may go to a file, a recording, a snapshot, a camera or a caller:
// it was made by a chain with every hiding filter that was asked for, and no limit cut its regions
// short. A user's own filter may be there to hide, and so counts as one.
#pragma once

#include "process/workload.h"

typedef enum {
    LF_CLEARED,
    LF_LACKS_FILTER,  // until one compiles, or new settings take effect
    LF_LACKS_REGIONS, // see lf_shortfall
} lf_verdict;

typedef struct {
    lf_verdict verdict;
    char reason[1024]; // empty for a cleared frame
} lf_clearance;

// `shortfall` may be null.
void lf_judge_frame(lf_clearance *clearance, const lf_workload *asked, const lf_workload *used,
                    const lf_shortfall *shortfall);
