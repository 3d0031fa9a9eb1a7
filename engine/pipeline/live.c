#include "pipeline/live.h"

enum { MOST_WAITING_BYTES = 1 << 30 };

bool lf_live_init(lf_live *live, const lf_analysis_options *options, lf_error *error)
{
    *live = (lf_live){.delivery = {.setup = options->setup, .timeline = &live->analysis.timeline},
                      .crowded_until = -INFINITY};
    return lf_analysis_init(&live->analysis, options, error);
}

void lf_live_free(lf_live *live)
{
    lf_delivery_free(&live->delivery);
    lf_analysis_free(&live->analysis);
    *live = (lf_live){0};
}

// An entry is settled when it has waited for `lead` seconds, or there is no room for its frame.
static bool settle_due_entries(lf_live *self, lf_error *error)
{
    lf_timeline *timeline = &self->analysis.timeline;
    lf_timeline_entry *newest = lf_timeline_newest(timeline);
    const lf_settings *settings = &self->analysis.options.setup->settings;
    const int room = (int)(MOST_WAITING_BYTES / lf_layout_of(&settings->format).size);
    const bool has_arrivals = self->analysis.leads.arrivals.count > 0;
    const double since = newest->frame.time - settings->tracking.lead + LF_TIME_TOLERANCE;
    lf_shortfall crowded = {0};
    if (has_arrivals && self->crowded_until > since)
        lf_shortfall_set(&crowded, &newest->frame, "its lead is shorter", "lower {{lead}}",
                         "has a lead of more than the limit of 1 GiB of frames");
    // The leads of arrivals will reach back from the newest frame, and all others from the next.
    const double until = since + (has_arrivals ? 0 : newest->frame.duration / 2);
    for (; timeline->settled < timeline->entries.count; timeline->settled++) {
        const double end = lf_frame_end(&timeline->entries.items[timeline->settled].frame);
        if (end > until && timeline->entries.count - timeline->settled <= room)
            break;
        self->crowded_until = end > until ? end : self->crowded_until;
    }
    return lf_entry_add_shortfall(newest, &crowded, error);
}

static bool collect(lf_live *self, lf_error *error)
{
    return lf_analysis_collect(&self->analysis, error) &&
           (!lf_analysis_has_leads(&self->analysis) || settle_due_entries(self, error));
}

static bool make_room(lf_live *self, const AVFrame *next, lf_error *error)
{
    while (lf_analysis_is_full(&self->analysis, next))
        if (!collect(self, error))
            return false;
    return true;
}

bool lf_live_send(lf_live *live, const lf_request *request, lf_error *error)
{
    live->is_flushing = false;
    return make_room(live, request->pixels, error) &&
           lf_analysis_submit(&live->analysis, request, error) && make_room(live, NULL, error);
}

static bool hand_over_settled(lf_live *live, lf_error *error)
{
    while (lf_timeline_next(&live->analysis.timeline)) {
        lf_job *job = live->analysis.jobs.items[0];
        if (!lf_list_push(&live->delivery.jobs, job, error))
            return false;
        lf_list_shift(&live->analysis.jobs);
        job->entry = lf_analysis_take(&live->analysis);
    }
    return true;
}

bool lf_live_receive(lf_live *live, const lf_result **result, lf_error *error)
{
    return hand_over_settled(live, error) &&
           lf_delivery_next(&live->delivery, live->is_flushing, result, error);
}

bool lf_live_pass_results(lf_live *live, lf_result_handler *handle, void *user, lf_error *error)
{
    return hand_over_settled(live, error) &&
           lf_delivery_pass_on(&live->delivery, live->is_flushing, handle, user, error);
}

bool lf_live_flush(lf_live *live, lf_flush_scope scope, lf_error *error)
{
    // The renderer is waited for last, so that it and the detectors overlap for as long as they
    // can.
    live->is_flushing = scope == LF_FLUSH_ALL || live->analysis.pending == 0;
    if (scope == LF_FLUSH_DEVICE)
        return live->analysis.pending == 0 || collect(live, error);
    while (live->analysis.pending > 0)
        if (!collect(live, error))
            return false;
    return lf_analysis_settle(&live->analysis, error);
}
