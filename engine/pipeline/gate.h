// The one rule on whether a frame may go to a file, a recording, a snapshot, a camera or a caller:
// it was made by a chain with every hiding filter that was asked for, and no limit cut its regions
// short. A user's own filter may be there to hide, and so counts as one.
#pragma once

#include "detect/detectors.h"
#include "filter/chain.h"
#include "timeline/timeline.h"

// What frames go through. All zeros is an empty one.
typedef struct {
    lf_detectors *detectors; // counted
    lf_chain chain;          // see lf_chain_prepare
    bool unfused;
    lf_detectors *matte; // counted too; they make the matte, and may be null if the chain uses none
} lf_workload;

// Replaces `copy`, which then holds the detectors too.
static inline void lf_workload_copy(lf_workload *copy, const lf_workload *workload)
{
    lf_detectors_retain(workload->detectors);
    if (workload->matte)
        lf_detectors_retain(workload->matte);
    lf_detectors_release(&copy->detectors);
    lf_detectors_release(&copy->matte);
    *copy = *workload;
}

static inline void lf_workload_free(lf_workload *workload)
{
    lf_detectors_release(&workload->detectors);
    lf_detectors_release(&workload->matte);
}

static inline const lf_format *lf_workload_format(const lf_workload *workload)
{
    return lf_detectors_setup(workload->detectors)->format;
}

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

// Whether the source's own packet may stand for the frame of that entry, which has its regions
// spared: the frame is cleared, and the chain leaves it as it is.
bool lf_may_copy(const lf_workload *asked, const lf_timeline_entry *entry);
