#include "backend/backend.h"

int lf_plan_pass_end(const lf_plan *plan, int first)
{
    const lf_chain *chain = &plan->chain;
    int end = FFMIN(first + 1, chain->count);
    while (end < chain->count && !plan->unfused &&
           !(chain->steps[end].filter->traits & LF_READS_AREA))
        end++;
    return end;
}

void lf_backend_destroy(lf_backend **backend)
{
    if (!*backend)
        return;
    (*backend)->functions->destroy(*backend);
    av_frame_free(&(*backend)->output);
    free(*backend);
    *backend = NULL;
}
