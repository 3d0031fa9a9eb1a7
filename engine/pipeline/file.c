#include "pipeline/file.h"

#include "core/text.h"

// Most tracks are followed back for a few frames only. A cache of the last frames spares those a
// seek. Earlier ones are decoded again, as many at a time as the cache holds.
enum { FEWEST_CACHED = 8, MOST_CACHED = 32, CACHE_BYTES = 64 << 20 };

struct lf_file_pipeline {
    lf_run_options options;
    lf_analysis analysis;
    lf_delivery delivery;
    bool renders;        // or else the options' source is the one that is analysed
    lf_source *analysed; // while it renders
    lf_reader *analysis_reader, *render_reader; // null after their ends
    bool is_analysed;
    int cache_length;
    lf_source *earlier; // for following back; null until that is needed
    lf_jobs earlier_frames;
};

// Whatever there is to say about the file, its first source says.
static lf_source *open_again(lf_source_options options, lf_error *error)
{
    options.want_packets = false;
    options.notifier = (lf_notifier){0};
    const locale_t own = uselocale(lf_c_locale());
    lf_source *source = lf_source_open(&options, error);
    uselocale(own);
    return source;
}

static bool fail_changed(const lf_file_pipeline *self, double time, lf_error *error)
{
    return lf_fail(error, "%s has another frame at %.2f s when it is read again; has it changed?",
                   self->options.source_options.input.path, time);
}

static bool open_earlier(lf_file_pipeline *self, lf_error *error)
{
    lf_source_options options = self->options.source_options;
    options.hwaccel = (lf_hwaccel_options){0};
    options.allocator = (lf_allocator){0};
    // A cancelled run stops at its next step, and not with an error from here.
    options.cancel = NULL;
    lf_source_close(&self->earlier);
    return (self->earlier = open_again(options, error)) != NULL;
}

// Reads on, and caches the frames from the time `first` to the time `last`, which it returns.
static const lf_job *decode_earlier(lf_file_pipeline *self, double first, double last,
                                    lf_error *error)
{
    lf_jobs_free(&self->earlier_frames);
    bool ok = true;
    for (double time = -INFINITY; ok && time < last;) {
        lf_item item;
        ok = lf_source_read(self->earlier, &item, error);
        time = item.frame ? lf_frame_time(item.frame) : INFINITY;
        if (ok && time >= first && time <= last)
            ok = lf_jobs_add(&self->earlier_frames, &(lf_request){.pixels = item.frame}, error);
        lf_item_free(&item);
    }
    const lf_job *job = lf_jobs_find(&self->earlier_frames, last);
    return ok && (job || fail_changed(self, last, error)) ? job : NULL;
}

static const AVFrame *reread(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    lf_file_pipeline *self = user;
    const lf_timeline *timeline = &self->analysis.timeline;
    const ptrdiff_t index = entry - timeline->entries.items;
    const double last = entry->frame.time,
                 first = timeline->entries
                             .items[FFMAX(index + 1 - self->cache_length, timeline->settled)]
                             .frame.time;
    const lf_job *job = lf_jobs_find(&self->earlier_frames, last);
    if (!job && (self->earlier || open_earlier(self, error)) &&
        lf_source_seek(self->earlier, first, error))
        job = decode_earlier(self, first, last, error);
    // A bare stream cannot seek, and a poor index may miss the frame. Both are read from the start.
    if (!job && open_earlier(self, error))
        job = decode_earlier(self, first, last, error);
    return job ? job->frame.pixels : NULL;
}

static int cache_length(const lf_setup *setup)
{
    const size_t room = CACHE_BYTES / lf_layout_of(&setup->settings.format).size;
    return (int)FFMAX(FFMIN(room, MOST_CACHED), FEWEST_CACHED);
}

lf_file_pipeline *lf_file_create(const lf_run_options *options, lf_error *error)
{
    lf_file_pipeline *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_file_pipeline){
        .options = *options,
        .delivery = {.setup = options->setup, .timeline = &self->analysis.timeline},
        .renders = options->wants->output || options->wants->preview,
        .cache_length = cache_length(options->setup)};
    const lf_analysis_options analysis = {.setup = options->setup,
                                          .floors = options->floors,
                                          .has_leads = true,
                                          .reread = {reread, self},
                                          .observe = options->on_entry,
                                          .user = options->user};
    if (lf_analysis_init(&self->analysis, &analysis, error) &&
        (!self->renders || (self->analysed = open_again(options->source_options, error))))
        return self;
    lf_file_destroy(self);
    return NULL;
}

void lf_file_destroy(lf_file_pipeline *file)
{
    if (!file)
        return;
    lf_error ignored;
    lf_reader_stop(&file->analysis_reader, &ignored);
    lf_reader_stop(&file->render_reader, &ignored);
    lf_delivery_free(&file->delivery);
    lf_analysis_free(&file->analysis);
    lf_jobs_free(&file->earlier_frames);
    lf_source_close(&file->earlier);
    lf_source_close(&file->analysed);
    free(file);
}

bool lf_file_begin(lf_file_pipeline *file, lf_error *error)
{
    lf_source *first = file->options.source;
    if (file->renders && !file->render_reader &&
        !(file->render_reader = lf_reader_start(first, error)))
        return false;
    file->analysis_reader = lf_reader_start(file->renders ? file->analysed : first, error);
    return file->analysis_reader != NULL;
}

static bool collect(lf_file_pipeline *self, lf_error *error)
{
    lf_analysis *analysis = &self->analysis;
    if (!lf_analysis_collect(analysis, error) || !lf_analysis_settle_complete(analysis, error))
        return false;
    lf_jobs_free(&self->earlier_frames);
    while (analysis->jobs.count > analysis->pending + self->cache_length)
        lf_job_destroy(lf_list_shift(&analysis->jobs));
    return true;
}

static bool end_analysis(lf_file_pipeline *self, lf_error *error)
{
    if (self->analysis.pending > 0)
        return collect(self, error);
    if (!lf_reader_stop(&self->analysis_reader, error) ||
        !lf_analysis_settle(&self->analysis, error))
        return false;
    self->is_analysed = true;
    lf_jobs_free(&self->analysis.jobs);
    lf_jobs_free(&self->earlier_frames);
    return true;
}

static bool analyse_next(lf_file_pipeline *self, double timeout_ms, lf_error *error)
{
    if (lf_analysis_is_full(&self->analysis, NULL))
        return collect(self, error);
    lf_item item = {0};
    const lf_queue_result next = self->analysis_reader
                                     ? lf_reader_next(self->analysis_reader, &item, timeout_ms)
                                     : LF_QUEUE_CLOSED;
    bool ok = next != LF_QUEUE_CLOSED || end_analysis(self, error);
    while (ok && item.frame && lf_analysis_is_full(&self->analysis, item.frame))
        ok = collect(self, error);
    ok = ok && (!item.frame ||
                lf_analysis_submit(
                    &self->analysis,
                    &(lf_request){.pixels = item.frame, .index = self->analysis.submitted}, error));
    lf_item_free(&item);
    return ok;
}

static bool pass_results(lf_file_pipeline *self, bool waits, lf_error *error)
{
    return lf_delivery_pass_on(&self->delivery, waits, self->options.on_result, self->options.user,
                               error);
}

// With the oldest settled entry. `frame` is null unless it renders.
static bool deliver(lf_file_pipeline *self, const AVFrame *frame, lf_error *error)
{
    const lf_timed_frame *expected = &lf_timeline_next(&self->analysis.timeline)->frame;
    lf_jobs *jobs = &self->delivery.jobs;
    if (frame && lf_frame_time(frame) != expected->time)
        return fail_changed(self, expected->time, error);
    if (!lf_jobs_add(jobs, &(lf_request){frame, expected->index, LF_NEXT, *self->options.wants},
                     error))
        return false;
    jobs->items[jobs->count - 1]->entry = lf_analysis_take(&self->analysis);
    return pass_results(self, false, error);
}

static bool is_cancelled(const lf_file_pipeline *self)
{
    const atomic_bool *cancel = self->options.source_options.cancel;
    return cancel && *cancel;
}

static bool render_next(lf_file_pipeline *self, double timeout_ms, lf_error *error)
{
    const lf_timeline_entry *entry = lf_timeline_next(&self->analysis.timeline);
    if (!self->render_reader)
        return !entry || (self->renders ? fail_changed(self, entry->frame.time, error)
                                        : deliver(self, NULL, error));
    lf_item item = {0};
    lf_queue_result next = lf_reader_next(self->render_reader, &item, timeout_ms);
    while (item.packet) {
        if (!self->options.on_packet(self->options.user, item.packet))
            return false;
        item.packet = NULL;
        next = lf_reader_next(self->render_reader, &item, timeout_ms);
    }
    // A frame without an entry was added to the file after the analysis had reached its end.
    const bool ok = next == LF_QUEUE_EMPTY ||
                    (item.frame && entry ? deliver(self, item.frame, error)
                                         : lf_reader_stop(&self->render_reader, error));
    lf_item_free(&item);
    return ok;
}

bool lf_file_step(lf_file_pipeline *file, double timeout_ms, bool *has_ended, lf_error *error)
{
    const lf_timeline *timeline = &file->analysis.timeline;
    if (!file->is_analysed && !analyse_next(file, timeout_ms, error))
        return false;
    // After a cancellation, the entries may lack leads from the frames that were not analysed.
    const bool stops = file->renders && is_cancelled(file);
    if (!stops && (file->is_analysed || lf_timeline_next(timeline)) &&
        !render_next(file, timeout_ms, error))
        return false;
    *has_ended =
        stops || (file->is_analysed && !file->render_reader && !lf_timeline_next(timeline));
    return !*has_ended || pass_results(file, true, error);
}

const lf_analysis *lf_file_analysis(const lf_file_pipeline *file)
{
    return &file->analysis;
}

double lf_file_progress(const lf_file_pipeline *file)
{
    const double share = lf_source_progress(file->options.source);
    return file->renders && share >= 0 ? (share + lf_source_progress(file->analysed)) / 2 : share;
}
