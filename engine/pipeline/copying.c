#include "pipeline/copying.h"

lf_copier lf_copier_of(const lf_run_options *options, lf_analysis *analysis)
{
    lf_copier copier = {options, analysis, {.options = options->source_options}, .given = -1};
    // A cancelled run stops at its next step, and not with an error from here.
    copier.reader.options.cancel = NULL;
    return copier;
}

void lf_copier_free(lf_copier *copier)
{
    lf_jobs_free(&copier->jobs);
    lf_rereader_close(&copier->reader);
}

static bool fail_mismatch(const lf_copier *self, double time, lf_error *error)
{
    return lf_fail(error,
                   "the frames of %s do not match its packets at %.2f s, as when it is damaged; "
                   "leave out {{codec}} copy",
                   self->options->source_options.input.path, time);
}

static bool take_entries(lf_copier *self, const lf_group *group, bool is_analysed, lf_error *error)
{
    const lf_index *index = &self->options->copy_plan->index;
    while (self->jobs.count < group->count) {
        const lf_timeline_entry *entry = lf_timeline_next(&self->analysis->timeline);
        const lf_timed_frame expected = lf_index_frame(index, group->first + self->jobs.count);
        if (!entry && !is_analysed)
            break;
        if (!entry || entry->frame.time != expected.time)
            return fail_mismatch(self, expected.time, error);
        if (!lf_jobs_add(&self->jobs, &(lf_request){.wants = *self->options->wants}, error))
            return false;
        self->jobs.items[self->jobs.count - 1]->entry = lf_analysis_take(self->analysis);
    }
    return true;
}

// Any packet of a group may refer to any other, so one that is touched, or that lies outside the
// wanted part and was never searched, keeps them all from being copied.
static void judge_group(lf_copier *self, const lf_group *group)
{
    bool is_untouched = group->count == group->packets;
    for (int i = 0; i < group->count; i++)
        is_untouched &= lf_may_copy(&self->options->setup->asked, &self->jobs.items[i]->entry);
    const lf_entrance entrance = self->options->copy_plan->entrances.items[self->group];
    const int first_copied = !is_untouched                                       ? INT_MAX
                             : self->follows_copy || entrance == LF_AT_ANY_FRAME ? group->first
                             : entrance == LF_AT_KEYFRAME                        ? group->key
                                                                                 : INT_MAX;
    for (int i = 0; i < group->count; i++)
        self->jobs.items[i]->is_copied = group->first + i >= first_copied;
    self->follows_copy = first_copied != INT_MAX;
}

static bool decode(lf_copier *self, lf_job *job, double key_time, lf_error *error)
{
    const double time = job->entry.frame.time;
    const AVFrame *pixels = lf_reread(&self->reader, time, fmin(key_time, time), error);
    if (pixels)
        job->frame = lf_timed_frame_of(pixels, job->entry.frame.index);
    return pixels != NULL;
}

bool lf_copier_next(lf_copier *copier, bool is_analysed, lf_job **job, lf_error *error)
{
    const lf_timeline_entry *extra = lf_timeline_next(&copier->analysis->timeline);
    if (lf_copier_has_ended(copier))
        return !extra || fail_mismatch(copier, extra->frame.time, error);
    const lf_group *group = &copier->options->copy_plan->index.groups.items[copier->group];
    if (copier->given < 0) {
        if (!take_entries(copier, group, is_analysed, error))
            return false;
        if (copier->jobs.count < group->count)
            return true;
        judge_group(copier, group);
        copier->given = 0;
    }
    if (copier->given < group->count) {
        lf_job **next = &copier->jobs.items[copier->given];
        if ((!(*next)->is_copied || copier->options->shows_copied_frames) &&
            !decode(copier, *next, group->key_time, error))
            return false;
        FFSWAP(lf_job *, *job, *next);
        copier->given++;
    }
    if (copier->given == group->count) {
        copier->jobs.count = 0;
        copier->given = -1;
        copier->group++;
    }
    return true;
}
