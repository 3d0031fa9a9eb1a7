#include "filter/chain.h"

#include <string.h>

bool lf_chain_is_idle(const lf_chain *chain, int region_count)
{
    bool idle = true;
    for (int i = 0; i < chain->count; i++)
        idle &= region_count == 0 && lf_step_uses_regions(&chain->steps[i]) &&
                chain->steps[i].on != LF_ON_REST;
    return idle;
}

void lf_chain_resolve_auto(lf_chain *chain, bool detects)
{
    for (lf_step *step = chain->steps; step < chain->steps + chain->count; step++)
        if (step->on == LF_ON_DEFAULT && (step->filter->traits & LF_HIDES) && detects)
            step->on = LF_ON_HITS;
}

static bool fills_regions(const lf_step *step)
{
    return step->filter == lf_filter_find("fill") && lf_step_uses_regions(step);
}

bool lf_chain_prepare(lf_chain *chain, bool detects, uint64_t *marks, lf_error *error)
{
    lf_chain_resolve_auto(chain, detects);
    int reader = 0;
    while (reader < chain->count && !(chain->steps[reader].filter->traits & LF_BEGINS_PASS))
        reader++;
    for (int i = reader + 1; i < chain->count; i++) {
        const lf_step fill = chain->steps[i];
        bool is_needed = fills_regions(&fill);
        for (const lf_step *step = chain->steps; step < chain->steps + reader; step++)
            is_needed &= !fills_regions(step) || step->on != fill.on || step->pad != fill.pad;
        if (!is_needed)
            continue;
        if (chain->count == LF_MAX_STEPS)
            return lf_fail_usage(
                error, "a chain holds at most %d filters, and a fill after %s counts twice",
                LF_MAX_STEPS, chain->steps[reader].filter->name);
        memmove(&chain->steps[reader + 1], &chain->steps[reader],
                (size_t)(chain->count++ - reader) * sizeof(lf_step));
        const uint64_t earlier = (UINT64_C(1) << reader) - 1;
        *marks = (*marks & earlier) | (*marks & ~earlier) << 1;
        chain->steps[reader++] = fill;
        i++;
    }
    return true;
}

const lf_filter *lf_chain_find_trait(const lf_chain *chain, lf_filter_trait trait)
{
    for (int i = 0; i < chain->count; i++)
        if (chain->steps[i].filter->traits & trait)
            return chain->steps[i].filter;
    return NULL;
}

bool lf_chain_runs_on_host(const lf_chain *chain, lf_error *error)
{
    const lf_filter *filter = lf_chain_find_trait(chain, LF_FROM_USER);
    return !filter ||
           lf_fail(error, "%s needs an OpenCL device; the CPU path cannot run it", filter->name);
}

bool lf_chain_covers_regions(const lf_chain *chain)
{
    bool found = false;
    for (int i = 0; i < chain->count; i++)
        found |= chain->steps[i].on >= LF_ON_HITS;
    return found;
}

bool lf_chain_hides_hits(const lf_chain *chain)
{
    bool found = false;
    for (int i = 0; i < chain->count; i++)
        found |= chain->steps[i].on == LF_ON_HITS && (chain->steps[i].filter->traits & LF_HIDES);
    return found;
}

bool lf_chain_draws_color(const lf_chain *chain)
{
    for (int i = 0; i < chain->count; i++)
        for (const lf_parameter *parameter = chain->steps[i].filter->parameters; parameter->name;
             parameter++)
            if (parameter->type == LF_PARAMETER_COLOR)
                return true;
    return lf_chain_has_trait(chain, LF_FROM_USER);
}

bool lf_chain_reads_chroma(const lf_chain *chain)
{
    return chain->count == 0 || !(chain->steps[0].filter->traits & LF_DISCARDS_CHROMA) ||
           lf_step_uses_regions(&chain->steps[0]);
}

bool lf_chain_same_kernels(const lf_chain *a, const lf_chain *b)
{
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++)
        same = a->steps[i].filter == b->steps[i].filter &&
               lf_step_uses_regions(&a->steps[i]) == lf_step_uses_regions(&b->steps[i]);
    return same;
}
