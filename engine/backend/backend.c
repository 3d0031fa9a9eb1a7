#include "backend/backend.h"

int lf_plan_pass_end(const lf_plan *plan, int first)
{
    const lf_chain *chain = &plan->chain;
    int end = FFMIN(first + 1, chain->count);
    while (end < chain->count && !plan->unfused &&
           !(chain->steps[end].filter->traits & LF_BEGINS_PASS))
        end++;
    return end;
}

bool lf_plan_writes_spare(const lf_plan *plan, int first)
{
    bool spare = false;
    for (int later = first + 1; later < plan->chain.count; later++)
        spare ^= (plan->chain.steps[later].filter->traits & LF_NEVER_IN_PLACE) != 0;
    return spare;
}

bool lf_plan_runs_on_host(const lf_plan *plan, lf_error *error)
{
    const lf_filter *filter = lf_chain_find_trait(&plan->chain, LF_FROM_USER);
    return !filter ||
           lf_fail(error, "%s needs an OpenCL device; the CPU path cannot run it", filter->name);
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
