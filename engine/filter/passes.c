#include "filter/passes.h"

typedef struct {
    lf_passes *list;
    int current;      // the frame that has the picture so far
    bool is_writable; // it is neither the input nor remembered
    lf_error *error;
    int unfiltered; // what came into the last step that goes by the matte, or into its `clear`
} compiler;

static int unused_frame(int a, int b)
{
    int frame = LF_INPUT_FRAME + 1;
    while (frame == a || frame == b)
        frame++;
    return frame;
}

static bool add(compiler *self, lf_pass pass)
{
    self->current = pass.target;
    self->is_writable = !pass.remembers_target;
    return lf_list_push(self->list, pass, self->error);
}

static bool add_copy(compiler *self, int step, int from, int to)
{
    return add(self,
               (lf_pass){step, step, .source = from, .base = from, .target = to, .is_fresh = true});
}

// The passes of one step, in place if it allows.
static bool add_step(compiler *self, const lf_chain *chain, int step)
{
    const lf_filter *filter = chain->steps[step].filter;
    const unsigned traits = filter->traits;
    // A device holds the input only until the next one.
    bool ok = !(traits & LF_READS_LAST_INPUT) || self->current != LF_INPUT_FRAME ||
              add_copy(self, step, LF_INPUT_FRAME, LF_INPUT_FRAME + 1);
    const bool blends = traits & LF_BLENDS,
               keeps_base = lf_step_uses_matte(&chain->steps[step]) && !blends,
               is_cleared = step > 0 && (chain->steps[step - 1].filter->traits & LF_CLEARS);
    const int base = is_cleared ? self->unfiltered : self->current,
              stages = lf_filter_stages(filter);
    if (keeps_base)
        self->unfiltered = base;
    for (int stage = 0; ok && stage < stages; stage++) {
        const bool is_last = stage + 1 == stages, is_kernel = traits & LF_WHOLE_KERNEL;
        const bool in_place = self->is_writable && !(traits & LF_NEVER_IN_PLACE) && !keeps_base;
        const lf_pass pass = {
            step,
            step + 1,
            stage,
            traits,
            .is_everywhere = !is_last,
            .source = self->current,
            .base = base,
            .target =
                in_place ? base : unused_frame(base, blends ? self->unfiltered : self->current),
            .is_fresh = !in_place && !is_kernel,
            .remembers_base = is_last && (traits & LF_READS_LAST_INPUT),
            .remembers_target = is_last && (traits & LF_READS_LAST_OUTPUT),
            .blends = blends,
            .unfiltered = self->unfiltered};
        // What a kernel does not write must not be left over from another frame.
        ok = (!is_kernel || add_copy(self, step, base, pass.target)) && add(self, pass);
    }
    return ok;
}

static void describe_fresh_targets(const lf_passes *passes, const lf_chain *chain)
{
    unsigned keeps = LF_KEEPS_LUMA | LF_KEEPS_CHROMA;
    bool is_result = true;
    for (lf_pass *pass = passes->items + passes->count; pass-- > passes->items;) {
        for (int step = pass->first; step < pass->end; step++)
            keeps &= chain->steps[step].filter->traits;
        is_result &= !pass->remembers_target;
        if (!pass->is_fresh)
            continue;
        pass->keeps = keeps;
        pass->is_result = is_result;
        keeps = LF_KEEPS_LUMA | LF_KEEPS_CHROMA;
        is_result = false;
    }
}

static bool can_join(const lf_pass *pass, const lf_step *step)
{
    const unsigned traits = step->filter->traits;
    if (pass->remembers_target || (pass->traits & LF_WHOLE_KERNEL))
        return false;
    // A blend takes the places of the history.
    return traits & LF_BLENDS ? !(pass->traits & LF_READS_HISTORY)
                              : !(traits & LF_BEGINS_PASS) && !lf_step_uses_matte(step);
}

bool lf_passes_compile(lf_passes *passes, const lf_chain *chain, bool unfused, lf_error *error)
{
    *passes = (lf_passes){0};
    compiler self = {passes, LF_INPUT_FRAME, false, error, LF_INPUT_FRAME};
    bool ok = chain->count > 0 || add_copy(&self, 0, LF_INPUT_FRAME, LF_INPUT_FRAME + 1);
    for (int step = 0; ok && step < chain->count; step++) {
        lf_pass *last = step > 0 ? &passes->items[passes->count - 1] : NULL;
        if (last && !unfused && can_join(last, &chain->steps[step])) {
            last->blends |= (chain->steps[step].filter->traits & LF_BLENDS) != 0;
            last->end++;
        } else {
            ok = add_step(&self, chain, step);
        }
    }
    if (ok)
        describe_fresh_targets(passes, chain);
    return ok;
}
