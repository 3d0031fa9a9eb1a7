// What frames go through: detectors and a chain.
#pragma once

#include "detect/detectors.h"

// All zeros is an empty one.
typedef struct {
    lf_detectors *detectors; // counted
    lf_chain chain;          // with `on=auto` resolved
    bool unfused;
} lf_workload;

// Replaces `copy`, which then holds the detectors too.
static inline void lf_workload_copy(lf_workload *copy, const lf_workload *workload)
{
    lf_detectors_retain(workload->detectors);
    lf_detectors_release(&copy->detectors);
    *copy = *workload;
}

static inline void lf_workload_free(lf_workload *workload)
{
    lf_detectors_release(&workload->detectors);
}
