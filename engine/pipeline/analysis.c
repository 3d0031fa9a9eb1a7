#include "pipeline/analysis.h"

#include "core/clock.h"

lf_job *lf_job_create(const lf_request *request, lf_error *error)
{
    lf_job *job = lf_alloc(1, sizeof *job, error);
    const AVFrame *pixels = job && request->pixels ? av_frame_clone(request->pixels) : NULL;
    if (!job || (request->pixels && !pixels)) {
        free(job);
        (void)lf_fail_memory(error);
        return NULL;
    }
    *job = (lf_job){.succession = request->succession, .wants = request->wants};
    if (pixels)
        job->frame = lf_timed_frame_of(pixels, request->index);
    return job;
}

bool lf_jobs_add(lf_jobs *jobs, const lf_request *request, lf_error *error)
{
    lf_job *job = lf_list_reserve(jobs, 1, error) ? lf_job_create(request, error) : NULL;
    if (job)
        jobs->items[jobs->count++] = job;
    return job != NULL;
}

void lf_job_destroy(lf_job *job)
{
    if (!job)
        return;
    lf_matte_free(&job->matte);
    lf_upload_free(&job->upload);
    av_frame_free((AVFrame **)&job->frame.pixels);
    lf_entry_free(&job->entry);
    free(job);
}

void lf_jobs_free(lf_jobs *jobs)
{
    for (int i = 0; i < jobs->count; i++)
        lf_job_destroy(jobs->items[i]);
    free(jobs->items);
    *jobs = (lf_jobs){0};
}

const lf_job *lf_jobs_find(const lf_jobs *jobs, double time)
{
    for (int i = jobs->count - 1; i >= 0; i--)
        if (jobs->items[i]->frame.time == time)
            return jobs->items[i];
    return NULL;
}

// Brings the labels of the timeline and of the tracks up to date.
static bool use_detectors(lf_analysis *self, lf_detectors *detectors, lf_error *error)
{
    const lf_box_schedule *boxes = self->options.setup->boxes;
    const lf_record *record = self->options.setup->settings.record;
    lf_labels *labels = &self->timeline.labels;
    if (self->tracked && self->tracked != detectors) {
        lf_tracker_relabel(&self->tracker, self->tracked, detectors);
        lf_tracker_relabel(&self->before, self->tracked, detectors);
    }
    lf_detectors_retain(detectors);
    lf_detectors_release(&self->tracked);
    self->tracked = detectors;
    self->timeline.picture = lf_format_bounds(lf_detectors_setup(detectors)->format);
    labels->count = 0;
    return lf_list_append(labels, lf_detectors_labels(detectors), error) &&
           (!record || lf_list_append(labels, &record->labels, error)) &&
           (!boxes || lf_box_schedule_list_labels(boxes, labels, error));
}

bool lf_analysis_init(lf_analysis *analysis, const lf_analysis_options *options, lf_error *error)
{
    *analysis = (lf_analysis){.options = *options, .leads.may_defer = options->reread.get != NULL};
    return use_detectors(analysis, options->setup->asked.detectors, error);
}

void lf_analysis_free(lf_analysis *analysis)
{
    lf_jobs_free(&analysis->jobs);
    lf_timeline_free(&analysis->timeline);
    lf_detectors_release(&analysis->tracked);
    lf_tracker_free(&analysis->tracker);
    lf_tracker_free(&analysis->before);
    lf_leads_free(&analysis->leads);
}

bool lf_analysis_has_leads(const lf_analysis *analysis)
{
    return analysis->options.has_leads && lf_setup_wants_leads(analysis->options.setup);
}

bool lf_analysis_is_full(const lf_analysis *analysis, const AVFrame *next)
{
    const lf_path *path = analysis->options.setup->path;
    return analysis->pending > 0 &&
           (!path->renderer ||
            analysis->pending >= lf_detectors_capacity(path->workload.detectors, path->backend) ||
            (next && !lf_detectors_take(path->workload.detectors, next)));
}

static bool is_recorded(const lf_analysis *self, const lf_job *job)
{
    return lf_record_has_searched(self->options.setup->settings.record, &job->frame);
}

static lf_detect_request request_for(const lf_analysis *self, lf_job *job)
{
    const lf_setup *setup = self->options.setup;
    return (lf_detect_request){job->frame,
                               job->succession,
                               &job->upload,
                               setup->path->backend,
                               &setup->settings.detection.search,
                               self->options.floors,
                               job->is_first,
                               self->options.reread.get && lf_analysis_has_leads(self)};
}

bool lf_analysis_submit(lf_analysis *analysis, const lf_request *request, lf_error *error)
{
    lf_setup *setup = analysis->options.setup;
    lf_jobs *jobs = &analysis->jobs;
    if (!lf_setup_adapt(setup, request->pixels, error) || !lf_setup_build(setup, error) ||
        !lf_jobs_add(jobs, request, error))
        return false;
    if (request->succession != LF_AGAIN || analysis->submitted == 0)
        analysis->newest_is_first = request->succession == LF_JUMP || analysis->submitted == 0;
    lf_job *job = jobs->items[jobs->count - 1];
    job->is_first = analysis->newest_is_first;
    analysis->pending++;
    analysis->submitted++;
    const lf_detect_request work = request_for(analysis, job);
    if (!is_recorded(analysis, job))
        lf_detectors_submit(setup->path->workload.detectors, &work);
    return true;
}

static bool detect(lf_analysis *self, lf_job *job, lf_detections *found, lf_error *error)
{
    lf_setup *setup = self->options.setup;
    bool ok = lf_setup_build(setup, error);
    while (ok && !is_recorded(self, job)) {
        const lf_detect_request work = request_for(self, job);
        if (lf_detectors_collect(setup->path->workload.detectors, &work, found, error))
            break;
        lf_detections_free(found);
        ok = lf_setup_recover(setup, error);
    }
    return ok;
}

static lf_tracking tracking_of(const lf_analysis *self)
{
    const lf_settings *settings = &self->options.setup->settings;
    return (lf_tracking){&self->timeline, self->tracked, &settings->detection.search,
                         &settings->tracking};
}

// Takes the tracker to the moment before the job's frame, and sets the entry's transition. The
// sample is filled here if the job has pixels.
static bool approach(lf_analysis *self, const lf_job *job, lf_cut_sample *sample,
                     lf_timeline_entry *entry, lf_error *error)
{
    if (job->succession == LF_AGAIN) {
        entry->transition = self->transition;
        // The time is counted again too, or a path would seem faster on a repeated frame.
        entry->times.ms[LF_STAGE_HOST] += self->transition_ms;
        if (is_recorded(self, job))
            lf_tracker_forget(&self->before);
        return lf_tracker_copy(&self->tracker, &self->before, error);
    }
    const bool follows = !self->options.setup->settings.tracking.disabled &&
                         !is_recorded(self, job) && lf_detectors_labels(self->tracked)->count > 0;
    const bool needs_cuts =
        follows || lf_chain_uses_matte(&self->options.setup->path->workload.chain);
    if (job->succession == LF_JUMP || !follows)
        lf_tracker_forget(&self->tracker);
    if (job->succession == LF_JUMP || !needs_cuts)
        lf_cut_finder_reset(&self->cuts);
    const double start = lf_now_ms();
    if (needs_cuts && job->frame.pixels && !lf_cut_sample_take(sample, job->frame.pixels, error))
        return false;
    if (needs_cuts)
        entry->transition = lf_cut_finder_next(&self->cuts, sample, job->frame.time);
    self->transition = entry->transition;
    self->transition_ms = lf_now_ms() - start;
    return !self->options.may_repeat || lf_tracker_copy(&self->before, &self->tracker, error);
}

static const AVFrame *look_up(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    const lf_analysis *self = user;
    const lf_job *job = lf_jobs_find(&self->jobs, entry->frame.time);
    const lf_frame_lookup reread = self->options.reread;
    return job && job->frame.pixels ? job->frame.pixels : reread.get(reread.user, entry, error);
}

// For the job that is being tracked, whose time other jobs of a live source may have too.
static const AVFrame *look_up_newest(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    const lf_analysis *self = user;
    const AVFrame *pixels = self->jobs.items[self->jobs.count - self->pending]->frame.pixels;
    return pixels ? pixels : look_up(user, entry, error);
}

static bool place_record(const lf_analysis *self, const lf_job *job, lf_timeline_entry *entry,
                         lf_error *error)
{
    const int sought = lf_detectors_labels(self->tracked)->count;
    lf_shortfall unsearched = {0};
    if (sought == 0 && !is_recorded(self, job))
        lf_shortfall_set(&unsearched, &entry->frame, "it has no boxes", "keep to the part that was",
                         "has not been searched");
    return lf_entry_add_shortfall(entry, &unsearched, error) &&
           lf_record_place(self->options.setup->settings.record, sought, entry, error);
}

static bool track(lf_analysis *self, const lf_job *job, lf_searched_frame *frame,
                  lf_timeline_entry *entry, lf_error *error)
{
    lf_setup *setup = self->options.setup;
    const lf_tracking tracking = tracking_of(self);
    if (!approach(self, job, &frame->sample, entry, error) ||
        !lf_tracker_advance(&self->tracker, &tracking, entry,
                            (lf_frame_lookup){look_up_newest, self},
                            job->frame.pixels ? NULL : &frame->measurements, error))
        return false;
    if (job->succession != LF_AGAIN)
        lf_tell_of_ended_sparing(&setup->settings.spared, entry, &self->timeline.labels,
                                 setup->options.rendering.notifier);
    return (!setup->settings.record || place_record(self, job, entry, error)) &&
           (!setup->boxes ||
            lf_box_schedule_place(setup->boxes, &self->timeline.labels, entry, error));
}

static bool add_leads(lf_analysis *self, lf_error *error)
{
    const lf_tracking tracking = tracking_of(self);
    return lf_leads_add(&self->leads, &tracking, &self->timeline, (lf_frame_lookup){look_up, self},
                        error);
}

// Whatever a frame lacks has no leads either, so the frames before it lack those.
static bool spread_shortfall(lf_analysis *self, const lf_timeline_entry *entry, lf_error *error)
{
    lf_timeline *timeline = &self->timeline;
    const double since = entry->frame.time - self->options.setup->settings.tracking.lead;
    bool ok = true;
    for (int i = timeline->entries.count - 1;
         ok && entry->shortfall && i >= timeline->settled &&
         lf_frame_end(&timeline->entries.items[i].frame) > since + LF_TIME_TOLERANCE;
         i--)
        ok = lf_entry_add_shortfall(&timeline->entries.items[i], entry->shortfall, error);
    return ok;
}

// For an entry that is about to be appended.
static bool follow_back(lf_analysis *self, const lf_timeline_entry *entry, lf_error *error)
{
    lf_leads_update(&self->leads, &self->tracker);
    return add_leads(self, error) && spread_shortfall(self, entry, error) &&
           lf_list_append(&self->leads.arrivals, &self->tracker.arrivals, error);
}

// A thing that was pointed at is followed by a model, which then takes nearly all of that time.
static lf_stage stage_of_tracking(const lf_labels *labels)
{
    for (int i = 0; i < labels->count; i++)
        if (labels->items[i].is_pointed_at)
            return LF_STAGE_MODEL;
    return LF_STAGE_HOST;
}

// For the oldest pending job.
static bool append_entry(lf_analysis *analysis, lf_searched_frame *frame, lf_error *error)
{
    lf_timeline *timeline = &analysis->timeline;
    lf_job *job = analysis->jobs.items[analysis->jobs.count - analysis->pending];
    lf_detections *found = &frame->found;
    const bool has_leads = lf_analysis_has_leads(analysis);
    const double start = lf_now_ms();
    if (analysis->options.floors)
        lf_floors_raise(analysis->options.floors, found);
    lf_timeline_entry entry = {
        .frame = frame->frame, .pixel_aspect = frame->pixel_aspect, .times = found->times};
    FFSWAP(lf_regions, entry.regions, found->hits);
    FFSWAP(lf_misses, entry.misses, found->misses);
    FFSWAP(lf_page *, entry.page, found->page);
    for (int i = 0; i < found->precautions.count; i++) {
        found->precautions.items[i].state = LF_HELD;
        found->precautions.items[i].is_confusable = true;
    }
    const bool ok =
        lf_entry_add_shortfall(&entry, &found->shortfall, error) &&
        use_detectors(analysis, analysis->options.setup->path->workload.detectors, error) &&
        track(analysis, job, frame, &entry, error) &&
        lf_list_append(&entry.regions, &found->precautions, error) &&
        (!has_leads || follow_back(analysis, &entry, error));
    lf_entry_trim(&entry);
    entry.times.ms[stage_of_tracking(&timeline->labels)] += lf_now_ms() - start;
    if (!ok || !lf_list_push(&timeline->entries, entry, error)) {
        lf_entry_free(&entry);
        return false;
    }
    analysis->pending--;
    // A frame that has to wait does not hold on to the device's memory meanwhile.
    if (has_leads)
        lf_upload_free(&job->upload);
    else
        timeline->settled = timeline->entries.count;
    const lf_analysis_options *options = &analysis->options;
    return !options->observe || options->observe(options->user, &entry, error);
}

void lf_searched_frame_free(lf_searched_frame *frame)
{
    lf_detections_free(&frame->found);
    lf_measurements_free(&frame->measurements);
}

bool lf_analysis_collect(lf_analysis *analysis, lf_error *error)
{
    lf_job *job = analysis->jobs.items[analysis->jobs.count - analysis->pending];
    lf_searched_frame frame = {job->frame, .pixel_aspect = lf_pixel_aspect(job->frame.pixels)};
    frame.frame.pixels = NULL;
    const bool ok =
        detect(analysis, job, &frame.found, error) && append_entry(analysis, &frame, error);
    lf_searched_frame_free(&frame);
    return ok;
}

bool lf_analysis_add(lf_analysis *analysis, lf_searched_frame *frame, lf_error *error)
{
    lf_jobs *jobs = &analysis->jobs;
    if (!lf_jobs_add(jobs, &(lf_request){0}, error))
        return false;
    jobs->items[jobs->count - 1]->frame = frame->frame;
    jobs->items[jobs->count - 1]->key_time = frame->key_time;
    analysis->pending++;
    analysis->submitted++;
    return append_entry(analysis, frame, error);
}

bool lf_analysis_settle_complete(lf_analysis *analysis, lf_error *error)
{
    const lf_tracking tracking = tracking_of(analysis);
    return lf_leads_settle(&analysis->leads, &tracking, &analysis->timeline,
                           (lf_frame_lookup){look_up, analysis}, error);
}

bool lf_analysis_settle(lf_analysis *analysis, lf_error *error)
{
    const lf_tracking tracking = tracking_of(analysis);
    if (!add_leads(analysis, error) ||
        !lf_leads_resume(&analysis->leads, &tracking, &analysis->timeline,
                         (lf_frame_lookup){look_up, analysis}, error))
        return false;
    analysis->timeline.settled = analysis->timeline.entries.count;
    return true;
}

bool lf_analysis_end(lf_analysis *analysis, lf_error *error)
{
    const lf_timeline *timeline = &analysis->timeline;
    lf_shortfall shortfall = {0};
    lf_detectors_conclude(analysis->tracked, &shortfall);
    bool ok = true;
    for (int i = timeline->settled; ok && i < timeline->entries.count; i++)
        ok = lf_entry_add_shortfall(&timeline->entries.items[i], &shortfall, error);
    return ok && lf_analysis_settle(analysis, error);
}

lf_timeline_entry lf_analysis_take(lf_analysis *analysis)
{
    const lf_settings *settings = &analysis->options.setup->settings;
    const int sought = lf_detectors_labels(analysis->tracked)->count,
              first_box = sought + (settings->record ? settings->record->labels.count : 0);
    const lf_timeline_entry entry = lf_timeline_take(&analysis->timeline);
    for (int i = 0; i < entry.regions.count; i++) {
        lf_region *region = &entry.regions.items[i];
        region->is_marked =
            settings->all_boxes || lf_region_is_seen(region) || region->label >= first_box;
        if (region->label < sought)
            lf_sparing_apply(&analysis->sparing, &settings->spared, region);
    }
    return entry;
}

void lf_analysis_conclude(const lf_analysis *analysis)
{
    const lf_setup *setup = analysis->options.setup;
    const lf_notifier notifier = setup->options.rendering.notifier;
    if (setup->boxes)
        lf_box_schedule_conclude(setup->boxes, notifier);
    lf_sparing_conclude(&analysis->sparing, &setup->settings.spared, notifier);
}
