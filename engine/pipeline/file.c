#include "pipeline/file.h"

#include "pipeline/copying.h"
#include "pipeline/file_analysis.h"

struct lf_file_pipeline {
    lf_run_options options;
    lf_file_analysis first;
    lf_delivery delivery;
    bool renders;
    lf_reader *reader; // of the options' source, if that is rendered; null after its end
    lf_copier copier;  // in its place, if there is a plan
    int64_t delivered;
};

static bool renders_source(const lf_file_pipeline *self)
{
    return self->renders && !self->options.copy_plan;
}

lf_file_pipeline *lf_file_create(const lf_run_options *options, lf_segments *segments,
                                 lf_error *error)
{
    lf_file_pipeline *self = lf_alloc(1, sizeof *self, error);
    if (!self) {
        lf_segments_destroy(&segments);
        return NULL;
    }
    *self = (lf_file_pipeline){
        .options = *options,
        .delivery = {.setup = options->setup, .timeline = &self->first.analysis.timeline},
        .renders = options->wants->output || options->wants->preview};
    self->copier = lf_copier_of(&self->options, &self->first.analysis);
    if (lf_file_analysis_init(&self->first, &self->options, segments, renders_source(self), error))
        return self;
    lf_file_destroy(self);
    return NULL;
}

void lf_file_destroy(lf_file_pipeline *file)
{
    if (!file)
        return;
    lf_reader_stop(&file->reader, &(lf_error){0});
    lf_delivery_free(&file->delivery);
    lf_copier_free(&file->copier);
    lf_file_analysis_free(&file->first);
    free(file);
}

bool lf_file_begin(lf_file_pipeline *file, lf_error *error)
{
    return (!renders_source(file) || file->reader ||
            (file->reader = lf_reader_start(file->options.source, error))) &&
           lf_file_analysis_begin(&file->first, error);
}

static bool pass_results(lf_file_pipeline *self, bool waits, lf_error *error)
{
    return lf_delivery_pass_on(&self->delivery, waits, self->options.on_result, self->options.user,
                               error);
}

// Takes the job over. One without pixels bypasses the renderer, which has to be empty by then.
static bool deliver(lf_file_pipeline *self, lf_job *job, lf_error *error)
{
    if ((!job->frame.pixels && !pass_results(self, true, error)) ||
        !lf_list_push(&self->delivery.jobs, job, error)) {
        lf_job_destroy(job);
        return false;
    }
    self->delivered++;
    return pass_results(self, false, error);
}

// With the oldest settled entry. `frame` is null unless it renders.
static bool deliver_next(lf_file_pipeline *self, const AVFrame *frame, lf_error *error)
{
    lf_analysis *analysis = &self->first.analysis;
    const lf_timed_frame *expected = &lf_timeline_next(&analysis->timeline)->frame;
    if (frame && lf_frame_time(frame) != expected->time)
        return lf_fail_changed(&self->options.source_options, expected->time, error);
    lf_job *job =
        lf_job_create(&(lf_request){frame, expected->index, LF_NEXT, *self->options.wants}, error);
    if (job)
        job->entry = lf_analysis_take(analysis);
    return job && deliver(self, job, error);
}

static bool render_next(lf_file_pipeline *self, double timeout_ms, lf_error *error)
{
    const lf_timeline_entry *entry = lf_timeline_next(&self->first.analysis.timeline);
    if (!self->reader)
        return !entry || (self->renders ? lf_fail_changed(&self->options.source_options,
                                                          entry->frame.time, error)
                                        : deliver_next(self, NULL, error));
    lf_item item = {0};
    lf_queue_result next = lf_reader_next(self->reader, &item, timeout_ms);
    while (item.packet) {
        if (!self->options.on_packet(self->options.user, item.packet))
            return false;
        item.packet = NULL;
        next = lf_reader_next(self->reader, &item, timeout_ms);
    }
    // A frame without an entry was added to the file after the analysis had reached its end.
    const bool ok =
        next == LF_QUEUE_EMPTY || (item.frame && entry ? deliver_next(self, item.frame, error)
                                                       : lf_reader_stop(&self->reader, error));
    lf_item_free(&item);
    return ok;
}

static bool copy_next(lf_file_pipeline *self, lf_error *error)
{
    lf_job *job = NULL;
    return lf_copier_next(&self->copier, self->first.has_ended, &job, error) &&
           (!job || deliver(self, job, error));
}

static bool has_frames_to_deliver(const lf_file_pipeline *self)
{
    return lf_timeline_next(&self->first.analysis.timeline) || lf_copier_is_ready(&self->copier);
}

bool lf_file_step(lf_file_pipeline *file, double timeout_ms, bool *has_ended, lf_error *error)
{
    // The analysis does not wait for its next frame while there is another to deliver.
    if (!lf_file_analysis_step(&file->first, has_frames_to_deliver(file) ? 0 : timeout_ms, error))
        return false;
    // After a cancellation, the entries may lack leads from the frames that were not analysed.
    const bool stops = file->renders && lf_run_is_cancelled(&file->options),
               is_analysed = file->first.has_ended;
    if (!stops && (is_analysed || has_frames_to_deliver(file)) &&
        !(file->options.copy_plan ? copy_next(file, error) : render_next(file, timeout_ms, error)))
        return false;
    *has_ended = stops || (is_analysed && !file->reader && !has_frames_to_deliver(file) &&
                           lf_copier_has_ended(&file->copier));
    return !*has_ended || pass_results(file, true, error);
}

const lf_analysis *lf_file_get_analysis(const lf_file_pipeline *file)
{
    return &file->first.analysis;
}

// The analysis may be well ahead of the results, and each counts for half.
lf_progress lf_file_progress(const lf_file_pipeline *file)
{
    const lf_progress first = lf_file_analysis_progress(&file->first);
    const lf_copy_plan *plan = file->options.copy_plan;
    if (!file->renders)
        return first;
    const double share = plan ? (double)file->delivered / plan->index.pts.count
                              : lf_source_progress(file->options.source);
    return (lf_progress){share < 0 ? -1 : (share + fmax(first.share, share)) / 2,
                         (first.frames + file->delivered) / 2};
}

int lf_file_segment_count(const lf_file_pipeline *file)
{
    return file->first.segment_count;
}
