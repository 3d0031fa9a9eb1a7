// The second reading of a file whose untouched groups of pictures are copied. It judges each group
// when all its entries are settled, and decodes only the frames that have to be encoded.
#pragma once

#include "media/read/rereader.h"
#include "pipeline/run.h"

typedef struct {
    const lf_run_options *options;
    lf_analysis *analysis;
    lf_rereader reader;
    int group;         // in the plan
    lf_jobs jobs;      // of that group, without pixels
    int given;         // of those, once they are judged; or else -1
    bool follows_copy; // the group before it ends with copied frames
} lf_copier;

// Without a plan in the options, it is never ready and has ended.
lf_copier lf_copier_of(const lf_run_options *options, lf_analysis *analysis);
void lf_copier_free(lf_copier *copier);

// Takes settled entries from the analysis. Hands the next frame's job over, or null if its group
// lacks entries so far.
bool lf_copier_next(lf_copier *copier, bool is_analysed, lf_job **job, lf_error *error);

// Whether it has a job even without further entries.
static inline bool lf_copier_is_ready(const lf_copier *copier)
{
    return copier->given >= 0;
}

static inline bool lf_copier_has_ended(const lf_copier *copier)
{
    const lf_copy_plan *plan = copier->options->copy_plan;
    return !plan || copier->group == plan->index.groups.count;
}
