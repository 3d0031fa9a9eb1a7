#include "process/processor.h"

#include "core/clock.h"
#include "detect/matte/segmenter.h"
#include "filter/step_assets.h"
#include "process/past.h"

enum { MOST_DELAYED_BYTES = 1 << 30 };
static const double time_tolerance = 1e-6;

struct lf_processor {
    lf_processor_options options;
    lf_search_options search;
    lf_tracking_options tracking;
    bool all_boxes;
    lf_sparing sparing;
    lf_segmenter *segmenter; // null until a chain needs it
    double lead;             // 0 if nothing would use lead regions
    lf_selector selector;
    lf_detectors *plain;      // of the settings
    lf_appearance appearance; // that the selector's are adapted to

    lf_detections found;
    lf_tracker tracker;
    lf_tracker before;     // the last frame, from where it can be taken again
    lf_leads leads;        // of the newest frame, which wait for the next one to show their motion
    lf_detectors *tracked; // whose labels the tracks have
    bool warned_of_shortfall;
    AVFrame *last, *next_to_last; // for timing the idle backend

    lf_past past;

    LF_LIST(lf_job) jobs; // oldest first
    double cut_until;     // when the last frame ends that had no room to wait for its leads
    bool flushing, flushes_all;

    lf_job done;
    lf_clearance clearance;
    lf_result result;
};

lf_processor *lf_processor_create(const lf_processor_options *options, lf_error *error)
{
    lf_processor *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->options = *options;
    self->cut_until = -INFINITY;
    lf_selector_init(&self->selector, &options->backends);
    return self;
}

void lf_processor_destroy(lf_processor **processor)
{
    lf_processor *self = *processor;
    if (!self)
        return;
    // The backends go first: a device may still be reading a job's frame.
    lf_selector_free(&self->selector);
    for (int i = 0; i < self->jobs.count; i++)
        lf_job_free(&self->jobs.items[i]);
    free(self->jobs.items);
    lf_job_free(&self->done);
    lf_past_free(&self->past);
    lf_segmenter_destroy(&self->segmenter);
    av_frame_free(&self->last);
    av_frame_free(&self->next_to_last);
    lf_detections_free(&self->found);
    lf_tracker_free(&self->tracker);
    lf_tracker_free(&self->before);
    free(self->leads.tracks.items);
    lf_detectors_release(&self->tracked);
    lf_detectors_release(&self->plain);
    free(self);
    *processor = NULL;
}

bool lf_processor_configure(lf_processor *processor, const lf_settings *settings, lf_error *error)
{
    const lf_selector_options *backends = &processor->options.backends;
    lf_detectors *old = processor->plain;
    lf_workload workload = {.chain = settings->chain, .unfused = settings->unfused};
    uint64_t left_out = settings->left_out;
    if (!lf_chain_prepare(&workload.chain, lf_detects(&settings->detection), &left_out, error) ||
        (!old &&
         !lf_chain_prepare_assets(&settings->chain, &settings->format, backends->notifier, error)))
        return false;
    if (lf_chain_uses_matte(&workload.chain) && !processor->segmenter &&
        !(processor->segmenter = lf_segmenter_create(backends->hardware, error)))
        return false;
    if (old && lf_detectors_suit(old, &settings->detection, &settings->format)) {
        workload.detectors = lf_detectors_retain(processor->selector.asked.detectors);
    } else {
        // Warnings about the first templates would come again with each one that is added.
        const lf_detector_setup setup = {.options = &settings->detection,
                                         .format = &settings->format,
                                         .hardware = backends->hardware,
                                         .notifier = old ? (lf_notifier){0} : backends->notifier};
        if (!(workload.detectors = lf_detectors_create(&setup, error)))
            return false;
        lf_detectors_release(&processor->plain);
        processor->plain = lf_detectors_retain(workload.detectors);
        processor->appearance = LF_PLAIN_APPEARANCE;
    }
    lf_selector_ask(&processor->selector, &workload, left_out, settings->backend);
    processor->search = settings->detection.search;
    processor->tracking = settings->tracking;
    processor->all_boxes = settings->all_boxes;
    processor->sparing.spared = settings->spared;
    const bool leads = !settings->tracking.disabled &&
                       lf_detectors_are_tracked(workload.detectors) &&
                       !processor->options.is_live && !backends->interactive &&
                       (settings->all_boxes || lf_chain_covers_regions(&workload.chain));
    processor->lead = leads ? settings->tracking.lead : 0;
    lf_workload_free(&workload);
    return true;
}

static const lf_build *active_build(const lf_processor *self)
{
    return &self->selector.slots[self->selector.active].running;
}

static lf_backend *unused_backend(const lf_processor *self)
{
    lf_backend *const *backends = active_build(self)->backends;
    for (int i = 0; i < self->jobs.count; i++)
        if (self->jobs.items[i].backend == backends[0])
            return backends[1];
    return backends[0];
}

// For when their backends are gone.
static void restart_jobs(lf_processor *self)
{
    for (int i = 0; i < self->jobs.count; i++) {
        self->jobs.items[i].backend = NULL;
        self->jobs.items[i].is_filtering = false;
    }
}

// After a failure: true if the host has taken over.
static bool recover(lf_processor *self, lf_error *error)
{
    const bool ok = lf_selector_recover(&self->selector, self->selector.active, error);
    restart_jobs(self);
    return ok;
}

static bool adapt_to(lf_processor *self, const AVFrame *frame, lf_error *error)
{
    const lf_appearance appearance = lf_appearance_of(frame);
    if (lf_appearance_equal(&appearance, &self->appearance))
        return true;
    const lf_selector_options *backends = &self->options.backends;
    lf_detectors *adapted =
        lf_detectors_adapt(self->plain, &appearance, backends->hardware, backends->notifier, error);
    bool ok = adapted != NULL;
    if (ok && adapted != self->selector.asked.detectors) {
        ok = lf_selector_replace_detectors(&self->selector, adapted, error);
        restart_jobs(self);
    }
    self->appearance = appearance;
    lf_detectors_release(&adapted);
    return ok;
}

static lf_track_request track_request(const lf_processor *self, const lf_job *job)
{
    return (lf_track_request){job->frame, self->tracked, &self->search, &self->tracking};
}

static bool prepare_tracker(lf_processor *self, lf_succession succession, lf_detectors *detectors,
                            lf_error *error)
{
    if (succession == LF_AGAIN && !lf_tracker_copy(&self->tracker, &self->before, error))
        return false;
    if (succession == LF_JUMP)
        lf_tracker_forget(&self->tracker);
    if (self->tracked != detectors) {
        if (self->tracked)
            lf_tracker_relabel(&self->tracker, self->tracked, detectors);
        lf_detectors_release(&self->tracked);
        self->tracked = lf_detectors_retain(detectors);
    }
    return !self->options.backends.interactive ||
           lf_tracker_copy(&self->before, &self->tracker, error);
}

// For the job's regions from `first` on, which have come from the tracker.
static void mark_tracked(lf_processor *self, lf_job *job, int first)
{
    for (int i = first; i < job->regions.count; i++) {
        lf_region *region = &job->regions.items[i];
        region->is_marked = self->all_boxes || lf_region_is_seen(region);
        lf_sparing_apply(&self->sparing, region);
    }
}

// Detects with the job's backend, and tracks. A failure of the backend leaves the tracks alone.
static bool find_regions(lf_processor *self, lf_job *job, lf_detectors *detectors, lf_error *error)
{
    const double start = lf_backend_host_clock(job->backend) - job->times.model_ms;
    const lf_detect_request request = {job->frame, job->backend, &job->times, &self->search,
                                       self->options.floors};
    const lf_early_detections *early = job->request.early;
    if (early)
        lf_add_times(&job->times, &early->times);
    if (!(early ? lf_detections_copy(&self->found, &early->found, error)
                : lf_detectors_run(detectors, &request, &self->found, error)) ||
        !prepare_tracker(self, job->request.succession, detectors, error))
        return false;
    const lf_track_request now = track_request(self, job);
    FFSWAP(lf_misses, job->misses, self->found.misses);
    job->shortfall = self->found.shortfall;
    job->breaks.count = 0;
    bool ok = lf_tracker_advance(&self->tracker, &now, &self->found.hits, &job->regions, error) &&
              lf_list_append(&job->breaks, &self->tracker.breaks, error);
    mark_tracked(self, job, 0);
    ok = ok && lf_list_append(&job->regions, &self->found.fixed, error);
    job->times.ms[LF_STAGE_HOST] +=
        lf_backend_host_clock(job->backend) - job->times.model_ms - start;
    return ok;
}

// Gives the waiting frames leads for what is new in `origin`.
static bool add_leads(lf_processor *self, lf_job *origin, lf_error *error)
{
    const double start = lf_now_ms(), since = origin->frame.time - self->lead + time_tolerance;
    if (self->cut_until > since)
        lf_shortfall_set(&origin->shortfall, &origin->frame, "its lead is shorter", "lower --lead",
                         "has a lead of more than the limit of 1 GiB of frames");
    for (lf_job *job = origin + 1; job-- > self->jobs.items && !job->is_due;) {
        if (job < origin && lf_frame_end(&job->frame) <= since)
            continue;
        const lf_track_request request = track_request(self, job);
        const int first = job->regions.count;
        if (!lf_leads_go_back(&self->leads, &request, &job->regions, error))
            return false;
        mark_tracked(self, job, first);
    }
    self->leads.tracks.count = 0;
    origin->times.ms[LF_STAGE_HOST] += lf_now_ms() - start;
    return true;
}

static bool follow_back(lf_processor *self, lf_job *newest, lf_error *error)
{
    // What the newest frame lacks has no leads either.
    for (lf_job *job = newest;
         newest->shortfall.cause[0] && job-- > self->jobs.items && !job->is_due;)
        if (!job->shortfall.cause[0])
            job->shortfall = newest->shortfall;
    return (self->leads.tracks.count == 0 ||
            (lf_leads_take_motion(&self->leads, &self->tracker, &newest->frame, error) &&
             add_leads(self, newest - 1, error))) &&
           lf_leads_begin(&self->leads, &self->tracker, error);
}

// A frame is due when no later one can give it a lead, or there is no room for it.
static void release_due_frames(lf_processor *self, const lf_job *newest)
{
    const size_t room = MOST_DELAYED_BYTES / lf_layout_of(lf_detectors_format(self->tracked)).size;
    // Leads that are still to come reach back from the newest frame, and others from the next.
    const double until = newest->frame.time - self->lead +
                         (self->leads.tracks.count > 0 ? 0 : newest->frame.duration / 2);
    for (lf_job *job = self->jobs.items; job <= newest; job++) {
        if (job->is_due)
            continue;
        const bool waits = self->lead > 0 && lf_frame_end(&job->frame) > until + time_tolerance;
        if (waits && (size_t)(newest - job) < room)
            break;
        job->is_due = true;
        self->cut_until = waits ? lf_frame_end(&job->frame) : self->cut_until;
    }
}

lf_lookahead *lf_processor_look_ahead(const lf_processor *processor)
{
    const lf_selector_options *backends = &processor->options.backends;
    if (processor->selector.active != LF_DEVICE || processor->options.is_live)
        return NULL;
    return lf_lookahead_create(&(lf_lookahead_options){processor->plain, backends->hardware,
                                                       backends->profile, processor->search,
                                                       processor->options.floors});
}

static bool remember(lf_processor *self, const lf_request *request, lf_error *error)
{
    FFSWAP(AVFrame *, self->last, self->next_to_last);
    av_frame_free(&self->last);
    if (request->succession != LF_NEXT)
        av_frame_free(&self->next_to_last);
    self->last = av_frame_clone(request->pixels);
    lf_selector_set_sample(&self->selector, self->last);
    return self->last || lf_fail_memory(error);
}

bool lf_processor_send(lf_processor *processor, const lf_request *request, lf_error *error)
{
    lf_processor *self = processor;
    lf_job_free(&self->done);
    self->flushing = self->flushes_all = false;
    if (!adapt_to(self, request->pixels, error) ||
        (!self->options.backends.interactive &&
         !lf_selector_update(&self->selector, &(lf_build_news){0}, error)) ||
        !lf_list_reserve(&self->jobs, 1, error))
        return false;
    lf_job *job = &self->jobs.items[self->jobs.count++];
    if (!lf_job_init(job, request, error))
        return false;
    if (self->options.backends.interactive && !remember(self, request, error))
        return false;
    for (;;) {
        job->backend = unused_backend(self);
        // A standing picture is there to be timed.
        if (request->succession != LF_NEXT)
            lf_backend_forget(job->backend);
        if (find_regions(self, job, active_build(self)->workload.detectors, error))
            break;
        if (!recover(self, error))
            return false;
    }
    // The backend keeps what it has uploaded only for a frame that it filters next.
    const bool is_next = self->lead == 0 && (job == self->jobs.items || job[-1].is_filtering);
    if ((!is_next && !lf_job_finish(job, &active_build(self)->workload.chain, error) &&
         !recover(self, error)) ||
        (self->lead > 0 && !follow_back(self, job, error)))
        return false;
    if (request->succession != LF_AGAIN)
        lf_sparing_tell_of_breaks(&self->sparing, &job->breaks, job->frame.time, self->tracked,
                                  self->options.backends.notifier);
    release_due_frames(self, job);
    return true;
}

static bool filter_with(lf_processor *self, lf_job *job, const lf_workload *workload,
                        lf_error *error)
{
    lf_past *past = &self->past;
    if (lf_chain_uses_matte(&workload->chain) && !job->matte &&
        !(job->matte = lf_segmenter_run(self->segmenter, &job->frame,
                                        job->request.succession != LF_JUMP, &job->times, error)))
        return false;
    return lf_past_prepare(past, job, workload, &self->options.backends, error) &&
           lf_job_start_filtering(job, workload, past, error);
}

static bool start_filtering(lf_processor *self, lf_job *job, lf_error *error)
{
    if (!job->backend)
        job->backend = unused_backend(self);
    return job->is_filtering || filter_with(self, job, &active_build(self)->workload, error);
}

// With two backends, a frame is collected only after the next one has been started.
static bool advance(lf_processor *self, bool *finished, lf_error *error)
{
    lf_job *jobs = self->jobs.items;
    const bool overlaps = active_build(self)->backends[1] != NULL;
    const bool has_next = overlaps && self->jobs.count > 1 && jobs[1].is_due;
    *finished = has_next || !overlaps || self->flushing;
    return start_filtering(self, &jobs[0], error) &&
           (!has_next || start_filtering(self, &jobs[1], error)) &&
           (!*finished || lf_job_finish(&jobs[0], &active_build(self)->workload.chain, error));
}

static void describe_result(lf_processor *self)
{
    const lf_job *job = &self->done;
    const lf_build *build = active_build(self);
    lf_judge_frame(&self->clearance, &self->selector.asked, &build->workload, &job->shortfall);
    const bool cleared = self->clearance.verdict == LF_CLEARED;
    if (cleared && job->shortfall.cause[0] && !self->warned_of_shortfall) {
        lf_warn(self->options.backends.notifier, "%s; %s", job->shortfall.cause,
                job->shortfall.remark);
        self->warned_of_shortfall = true;
    }
    self->result =
        (lf_result){.frame = job->frame,
                    .regions = &job->regions,
                    .misses = &job->misses,
                    .shortfall = &job->shortfall,
                    .breaks = &job->breaks,
                    .workload = &build->workload,
                    .clearance = &self->clearance,
                    .output = cleared && job->request.wants_output ? job->picture.host : NULL,
                    .preview = job->request.wants_preview ? job->picture : (lf_picture){0},
                    .times = job->times,
                    .backend = self->selector.slots[self->selector.active].options.kind,
                    .device = build->backends[0]->description};
}

bool lf_processor_receive(lf_processor *processor, const lf_result **result, lf_error *error)
{
    lf_processor *self = processor;
    lf_job_free(&self->done);
    *result = NULL;
    if (self->flushes_all && self->leads.tracks.count > 0 &&
        !add_leads(self, &self->jobs.items[self->jobs.count - 1], error))
        return false;
    for (int i = 0; self->flushes_all && i < self->jobs.count; i++)
        self->jobs.items[i].is_due = true;
    bool finished = false;
    while (self->jobs.count > 0 && self->jobs.items[0].is_due && !advance(self, &finished, error))
        if (!recover(self, error))
            return false;
    if (!finished)
        return true;
    self->done = self->jobs.items[0];
    memmove(self->jobs.items, self->jobs.items + 1, (size_t)--self->jobs.count * sizeof(lf_job));
    describe_result(self);
    *result = &self->result;
    return true;
}

void lf_processor_flush(lf_processor *processor, lf_flush_scope scope)
{
    processor->flushing = true;
    processor->flushes_all = scope == LF_FLUSH_ALL;
}

bool lf_processor_has_leads(const lf_processor *processor)
{
    return processor->lead > 0;
}

bool lf_processor_is_busy(const lf_processor *processor)
{
    return processor->jobs.count > 0 && processor->jobs.items[0].is_filtering;
}

void lf_processor_conclude(const lf_processor *processor)
{
    const lf_notifier notifier = processor->options.backends.notifier;
    lf_detectors_conclude(processor->selector.asked.detectors, notifier);
    lf_sparing_conclude(&processor->sparing, notifier);
}

const lf_selector *lf_processor_backends(const lf_processor *processor)
{
    return &processor->selector;
}

bool lf_processor_poll(lf_processor *processor, lf_build_news *news, lf_error *error)
{
    return lf_selector_update(&processor->selector, news, error);
}

bool lf_processor_can_compare(const lf_processor *processor)
{
    const lf_selector *selector = &processor->selector;
    return lf_slot_is_current(&selector->slots[LF_HOST], &selector->runnable) &&
           lf_slot_is_current(&selector->slots[LF_DEVICE], &selector->runnable);
}

// Lets the idle backend reuse as much as the active one could, and no more.
static bool catch_up(lf_processor *self, const lf_build *idle, lf_error *error)
{
    lf_backend *backend = idle->backends[0];
    if (!self->next_to_last || self->done.times.reused_positions == 0) {
        lf_backend_forget(backend);
        return true;
    }
    lf_stage_times untimed = {0};
    const lf_detect_request request = {
        {self->next_to_last, -1, 0, 0}, backend, &untimed, &self->search, self->options.floors};
    lf_detections ignored = {0};
    const bool ok = lf_detectors_run(idle->workload.detectors, &request, &ignored, error) &&
                    lf_backend_finish(backend, NULL, &untimed, error);
    lf_detections_free(&ignored);
    return ok;
}

bool lf_processor_time_idle(lf_processor *processor, const lf_request *request,
                            lf_stage_times *times, lf_error *error)
{
    lf_selector *selector = &processor->selector;
    const lf_slot_index idle = selector->active == LF_HOST ? LF_DEVICE : LF_HOST;
    const lf_build *build = &selector->slots[idle].running;
    lf_job job;
    bool ok = lf_job_init(&job, request, error);
    // Backends give the same hits, so the tracks end up as they were.
    job.request.succession = LF_AGAIN;
    job.backend = build->backends[0];
    ok = ok && catch_up(processor, build, error) &&
         find_regions(processor, &job, build->workload.detectors, error) &&
         filter_with(processor, &job, &build->workload, error) &&
         lf_job_finish(&job, &build->workload.chain, error);
    if (ok)
        *times = job.times;
    ok = ok || lf_selector_recover(selector, idle, error);
    lf_job_free(&job);
    return ok;
}
