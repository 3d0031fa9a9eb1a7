#include "pipeline/file_analysis.h"

// Most tracks are followed back for a few frames only. A cache of the last frames spares those a
// seek. Earlier ones are decoded again, as many at a time as the cache holds.
enum { FEWEST_CACHED = 8, MOST_CACHED = 32, CACHE_BYTES = 64 << 20 };

// Gives pixels to the jobs up to that time. Those before it get them too, since a track that has
// just arrived is followed back through them.
static const AVFrame *catch_up(lf_file_analysis *self, double time, lf_error *error)
{
    for (lf_job **next = self->analysis.jobs.items;; next++) {
        lf_timed_frame *frame = &(*next)->frame;
        if (!frame->pixels)
            frame->pixels = lf_reread(&self->follower, frame->time, (*next)->key_time, error);
        if (!frame->pixels || frame->time == time)
            return frame->pixels;
    }
}

// Caches the frames from the time `first` to the time `last`, and returns the last.
static const AVFrame *decode_earlier(lf_file_analysis *self, const lf_timeline_entry *first,
                                     const lf_timeline_entry *last, lf_error *error)
{
    lf_jobs *cached = &self->earlier_frames;
    lf_jobs_free(cached);
    bool ok = true;
    for (const lf_timeline_entry *entry = first; ok && entry <= last; entry++) {
        AVFrame *frame = lf_reread(&self->earlier, entry->frame.time, first->frame.time, error);
        ok = frame && lf_jobs_add(cached, &(lf_request){.pixels = frame}, error);
        av_frame_free(&frame);
    }
    return ok ? cached->items[cached->count - 1]->frame.pixels : NULL;
}

static const AVFrame *reread(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    lf_file_analysis *self = user;
    const lf_timeline *timeline = &self->analysis.timeline;
    if (lf_jobs_find(&self->analysis.jobs, entry->frame.time))
        return catch_up(self, entry->frame.time, error);
    const lf_job *cached = lf_jobs_find(&self->earlier_frames, entry->frame.time);
    const lf_timeline_entry *entries = timeline->entries.items;
    const ptrdiff_t first = FFMAX(entry - entries + 1 - self->cache_length, timeline->settled);
    return cached ? cached->frame.pixels : decode_earlier(self, &entries[first], entry, error);
}

bool lf_file_analysis_init(lf_file_analysis *file, const lf_run_options *options,
                           lf_segments *segments, bool needs_own_source, lf_error *error)
{
    const size_t room = CACHE_BYTES / lf_layout_of(&options->setup->settings.format).size;
    lf_source_options again = options->source_options;
    // A cancelled run stops at its next step, and not with an error from rereading.
    again.cancel = NULL;
    // Tracking reads pixels on the host.
    again.hwaccel = (lf_hwaccel_options){0};
    again.allocator = (lf_allocator){0};
    *file = (lf_file_analysis){.options = options,
                               .cache_length = (int)FFMAX(FFMIN(room, MOST_CACHED), FEWEST_CACHED),
                               .segments = segments,
                               .segment_count = segments ? lf_segments_count(segments) : 1,
                               .follower = {.options = again},
                               .needs_own_source = needs_own_source,
                               .last_time = -INFINITY,
                               .earlier = {.options = again}};
    const lf_analysis_options analysis = {.setup = options->setup,
                                          .floors = options->floors,
                                          .has_leads = true,
                                          .reread = {reread, file},
                                          .observe = options->on_entry,
                                          .user = options->user};
    return lf_analysis_init(&file->analysis, &analysis, error);
}

static void close_readers(lf_file_analysis *self)
{
    lf_segments_destroy(&self->segments);
    lf_jobs_free(&self->analysis.jobs);
    lf_jobs_free(&self->earlier_frames);
    lf_rereader_close(&self->follower);
    lf_rereader_close(&self->earlier);
    lf_source_close(&self->own_source);
}

void lf_file_analysis_free(lf_file_analysis *file)
{
    lf_reader_stop(&file->reader, &(lf_error){0});
    close_readers(file);
    lf_analysis_free(&file->analysis);
}

static bool start_reader(lf_file_analysis *self, lf_error *error)
{
    const lf_run_options *options = self->options;
    return (!self->needs_own_source ||
            (self->own_source = lf_source_open_again(options->source_options, error))) &&
           (self->reader =
                lf_reader_start(self->own_source ? self->own_source : options->source, error));
}

static bool needs_no_pixels(const lf_file_analysis *self)
{
    return self->options->copy_plan &&
           lf_detectors_labels(self->options->setup->asked.detectors)->count == 0;
}

bool lf_file_analysis_begin(lf_file_analysis *file, lf_error *error)
{
    return file->segments || needs_no_pixels(file) || start_reader(file, error);
}

// After each new entry.
static bool settle(lf_file_analysis *self, lf_error *error)
{
    lf_analysis *analysis = &self->analysis;
    if (lf_analysis_has_leads(analysis) && !lf_analysis_settle_complete(analysis, error))
        return false;
    lf_jobs_free(&self->earlier_frames);
    while (analysis->jobs.count > analysis->pending + self->cache_length)
        lf_job_destroy(lf_list_shift(&analysis->jobs));
    return true;
}

static bool collect(lf_file_analysis *self, lf_error *error)
{
    return lf_analysis_collect(&self->analysis, error) && settle(self, error);
}

static bool add(lf_file_analysis *self, lf_searched_frame *frame, lf_error *error)
{
    self->last_time = frame->frame.time;
    return lf_analysis_add(&self->analysis, frame, error) && settle(self, error);
}

static bool end(lf_file_analysis *self, lf_error *error)
{
    if (self->analysis.pending > 0)
        return collect(self, error);
    if (!lf_reader_stop(&self->reader, error) || !lf_analysis_end(&self->analysis, error))
        return false;
    self->has_ended = true;
    close_readers(self);
    return true;
}

static bool take_from_index(lf_file_analysis *self, lf_error *error)
{
    const lf_index *index = &self->options->copy_plan->index;
    if (self->analysis.submitted == index->pts.count)
        return end(self, error);
    lf_searched_frame frame = {
        lf_index_frame(index, (int)self->analysis.submitted),
        .pixel_aspect = lf_pixel_aspect(lf_source_describe(self->options->source)->first)};
    return add(self, &frame, error);
}

static bool take_from_segments(lf_file_analysis *self, double timeout_ms, lf_error *error)
{
    lf_searched_frame *frame = NULL;
    const lf_segments_state state = lf_segments_next(self->segments, &frame, timeout_ms);
    if (state == LF_SEGMENTS_FRAME || state == LF_SEGMENTS_BUSY)
        return !frame || add(self, frame, error);
    if (state == LF_SEGMENTS_ENDED || lf_run_is_cancelled(self->options))
        return end(self, error);
    // The reader begins with the first frame, since damage can make a picture depend on any before.
    lf_segments_destroy(&self->segments);
    self->segment_count = 1;
    return start_reader(self, error);
}

static bool take_from_reader(lf_file_analysis *self, double timeout_ms, lf_error *error)
{
    lf_analysis *analysis = &self->analysis;
    if (lf_analysis_is_full(analysis, NULL))
        return collect(self, error);
    lf_item item = {0};
    if (lf_reader_next(self->reader, &item, timeout_ms) == LF_QUEUE_CLOSED)
        return end(self, error);
    const bool is_new = item.frame && lf_frame_time(item.frame) > self->last_time;
    bool ok = true;
    while (ok && is_new && lf_analysis_is_full(analysis, item.frame))
        ok = collect(self, error);
    ok = ok &&
         (!is_new ||
          lf_analysis_submit(
              analysis, &(lf_request){.pixels = item.frame, .index = analysis->submitted}, error));
    lf_item_free(&item);
    return ok;
}

bool lf_file_analysis_step(lf_file_analysis *file, double timeout_ms, lf_error *error)
{
    return file->has_ended || (file->reader     ? take_from_reader(file, timeout_ms, error)
                               : file->segments ? take_from_segments(file, timeout_ms, error)
                                                : take_from_index(file, error));
}

lf_progress lf_file_analysis_progress(const lf_file_analysis *file)
{
    lf_source *first = file->options->source;
    const int64_t frames =
        file->segments ? lf_segments_searched(file->segments) : file->analysis.submitted;
    const int64_t expected = lf_source_expected_frames(first);
    const double share = file->has_ended ? 1
                         : file->reader
                             ? lf_source_progress(file->own_source ? file->own_source : first)
                         : expected > 0 ? fmin((double)frames / (double)expected, 1)
                                        : -1;
    return (lf_progress){share, frames};
}
