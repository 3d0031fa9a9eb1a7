#include "backend/backend.h"

int lf_plan_pass_end(const lf_plan *plan, int first)
{
    return plan->unfused ? FFMIN(first + 1, plan->chain.count) : plan->chain.count;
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
