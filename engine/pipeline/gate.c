#include "pipeline/gate.h"

#include <stdio.h>

// While a saved file compiles, its last good version stands in for it.
static bool does_the_same(const lf_step *used, const lf_step *asked)
{
    if (used->filter != asked->filter &&
        (!(used->filter->traits & asked->filter->traits & LF_FROM_USER) ||
         strcmp(used->filter->name, asked->filter->name) != 0))
        return false;
    const lf_step step =
        used->filter == asked->filter ? *used : lf_step_carry_over(used, asked->filter);
    bool same = FFMAX(step.on, LF_ON_ALL) == FFMAX(asked->on, LF_ON_ALL) && step.pad == asked->pad;
    for (int i = 0; i < lf_filter_parameter_count(asked->filter); i++)
        same &= lf_step_same_setting(&step, asked, i);
    return same;
}

static const lf_filter *missing_filter(const lf_workload *asked, const lf_workload *used)
{
    int next = 0;
    for (int i = 0; i < asked->chain.count; i++) {
        const lf_step *step = &asked->chain.steps[i];
        if (!(step->filter->traits & (LF_HIDES | LF_COVERS | LF_FROM_USER)) &&
            !lf_step_uses_matte(step))
            continue;
        while (next < used->chain.count && !does_the_same(&used->chain.steps[next], step))
            next++;
        if (next++ == used->chain.count ||
            (lf_step_uses_regions(step) && used->detectors != asked->detectors))
            return step->filter;
    }
    return NULL;
}

void lf_judge_frame(lf_clearance *clearance, const lf_workload *asked, const lf_workload *used,
                    const lf_shortfall *shortfall)
{
    const lf_filter *missing = missing_filter(asked, used);
    const bool incomplete = shortfall && shortfall->cause[0] && lf_chain_hides_hits(&asked->chain);
    clearance->verdict = missing ? LF_LACKS_FILTER : incomplete ? LF_LACKS_REGIONS : LF_CLEARED;
    clearance->reason[0] = '\0';
    if (missing)
        snprintf(clearance->reason, sizeof clearance->reason, "%s is not in effect", missing->name);
    else if (incomplete)
        snprintf(clearance->reason, sizeof clearance->reason,
                 "%s, so something might stay unhidden; %s", shortfall->cause, shortfall->advice);
}

bool lf_may_copy(const lf_workload *asked, const lf_timeline_entry *entry)
{
    int filtered = 0;
    for (int i = 0; i < entry->regions.count; i++)
        filtered += !entry->regions.items[i].is_spared;
    lf_clearance clearance;
    lf_judge_frame(&clearance, asked, asked, entry->shortfall);
    return clearance.verdict == LF_CLEARED && lf_chain_is_idle(&asked->chain, filtered);
}
