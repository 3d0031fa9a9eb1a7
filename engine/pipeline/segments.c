#include "pipeline/segments.h"

#include "core/text.h"
#include "media/read/index.h"
#include "media/read/rereader.h"

enum { MANY_CORES = 8, MOST_BY_DEFAULT = 8 };

// A thread needs a moment to start, and a segment to fill its decoder.
enum { FRAMES_FOR_A_THREAD = 250, LONG_ENOUGH = 120, SEGMENTS_FOR_A_THREAD = 4 };

// After each seek, FFmpeg sets a hardware decoder up anew, which takes as long as 100 frames or
// more.
enum { FRAMES_FOR_AN_ENGINE = 500, LONG_ENOUGH_FOR_ENGINE = 750, SEGMENTS_FOR_AN_ENGINE = 2 };

// FFmpeg can lose the last frames of a video if it begins at an open group just before them.
enum { SHORTEST_LAST = 5 };

// A file whose second keyframe comes later is not cut.
enum { LONGEST_FIRST_GROUP = 3000 };

typedef struct {
    LF_LIST(lf_searched_frame) frames; // the plan gives their numbers and times
    double next_time;                  // of the frame after them; NaN if that is not asked for
    bool is_last;
    lf_queue *done; // is closed then, and the rest is set
    int searched;
    bool is_whole;
    lf_cut_sample next_sample;
} segment;

typedef struct {
    lf_segments *all;
    pthread_t thread;
    lf_hardware hardware;
    lf_rereader reader;
    lf_detectors *detectors;
    lf_floors floors;
    lf_cut_finder cuts;
    lf_tracker tracker;
} searcher;

struct lf_segments {
    lf_run_options options;
    lf_detector_setup setup;
    lf_backend_kind backend;
    const char *decoder; // of the first source
    int count, shortest;
    searcher *searchers;
    int started;
    atomic_bool stops;
    _Atomic int64_t searched;

    pthread_mutex_t planning;
    lf_index index;
    int next_frame, next_group;
    bool is_planned;
    lf_queue *planned; // in order

    segment *current, *previous;
    int taken; // of the current one's frames
};

static void free_segment(void *item)
{
    segment *self = *(segment **)item;
    *(segment **)item = NULL;
    if (!self)
        return;
    for (int i = 0; i < self->frames.count; i++)
        lf_searched_frame_free(&self->frames.items[i]);
    free(self->frames.items);
    lf_queue_destroy(&self->done);
    free(self);
}

// The number of the frame with which the next segment can end, or else the file's length.
static bool find_cut(lf_segments *self, int *end, lf_error *error)
{
    lf_index *index = &self->index;
    for (int i = self->next_group;; i++) {
        if (i == index->groups.count && index->has_ended) {
            *end = index->pts.count;
            return true;
        }
        if (i == index->groups.count && !lf_index_read_group(index, error))
            return false;
        *end = index->groups.items[i].key;
        if (*end >= self->next_frame + self->shortest &&
            !(index->has_ended && index->pts.count - *end < SHORTEST_LAST))
            return true;
    }
}

static bool plan(lf_segments *self, segment *next, lf_error *error)
{
    const lf_index *index = &self->index;
    int end = 0;
    if (!find_cut(self, &end, error) ||
        !lf_list_reserve(&next->frames, end - self->next_frame, error))
        return false;
    for (; self->next_frame < end; self->next_frame++) {
        const lf_group *group = &index->groups.items[self->next_group];
        for (; self->next_frame >= group->first + group->count; group++)
            self->next_group++;
        const lf_timed_frame frame = lf_index_frame(index, self->next_frame);
        // A leading picture needs the group before its own.
        const bool leads = frame.time < group->key_time && self->next_group > 0;
        next->frames.items[next->frames.count++] =
            (lf_searched_frame){frame, .key_time = group[leads ? -1 : 0].key_time};
    }
    next->is_last = end == index->pts.count;
    next->next_time = next->is_last ? NAN : lf_index_frame(index, end).time;
    return true;
}

// Null if there is no more to do. One that could not be planned has no frames.
static segment *claim(lf_segments *self)
{
    lf_error ignored;
    pthread_mutex_lock(&self->planning);
    segment *next = self->is_planned ? NULL : lf_alloc(1, sizeof *next, &ignored);
    if (next && !(next->done = lf_queue_create(1, 1, NULL, &ignored)))
        free_segment((void *)&next);
    self->is_planned = !next || !plan(self, next, &ignored) || next->is_last;
    if (next && !lf_queue_push(self->planned, (void *)&next))
        next = NULL;
    if (self->is_planned)
        lf_queue_close(self->planned);
    pthread_mutex_unlock(&self->planning);
    return next;
}

static bool is_as_planned(const searcher *self, const AVFrame *frame, double time)
{
    const lf_source *source = self->reader.source;
    return frame && lf_frame_time(frame) == time && !lf_source_is_damaged(source) &&
           strcmp(lf_source_decoder(source), self->all->decoder) == 0 &&
           lf_detectors_take(self->detectors, frame);
}

static const AVFrame *given_pixels(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    (void)entry;
    (void)error;
    return user;
}

// The searcher has a tracker of its own, only for its measurements. That knows nothing of the
// frames before the segment, but soon asks for the same ones as the caller's.
static bool measure_ahead(searcher *self, const AVFrame *pixels, lf_searched_frame *result,
                          lf_error *error)
{
    const lf_settings *settings = &self->all->options.setup->settings;
    const lf_timeline timeline = {*lf_detectors_labels(self->detectors),
                                  .picture = lf_frame_bounds(pixels)};
    const lf_tracking tracking = {&timeline, self->detectors, &settings->detection.search,
                                  &settings->tracking};
    lf_timeline_entry entry = {
        result->frame,
        .transition = lf_cut_finder_next(&self->cuts, &result->sample, result->frame.time)};
    const bool ok = lf_list_append(&entry.regions, &result->found.hits, error) &&
                    lf_list_append(&entry.misses, &result->found.misses, error) &&
                    lf_tracker_advance(&self->tracker, &tracking, &entry,
                                       (lf_frame_lookup){given_pixels, (void *)pixels},
                                       &result->measurements, error);
    lf_entry_free(&entry);
    return ok;
}

static bool search_frame(searcher *self, const AVFrame *pixels, lf_searched_frame *result,
                         lf_error *error)
{
    const lf_run_options *options = &self->all->options;
    lf_upload upload = {0};
    const lf_detect_request request = {lf_timed_frame_of(pixels, result->frame.index),
                                       LF_NEXT,
                                       &upload,
                                       self->all->backend,
                                       &options->setup->settings.detection.search,
                                       options->floors ? &self->floors : NULL,
                                       .is_first = result->frame.index == 0};
    const bool ok = lf_detectors_collect(self->detectors, &request, &result->found, error) &&
                    lf_cut_sample_take(&result->sample, pixels, error);
    lf_upload_free(&upload);
    lf_floors_raise(&self->floors, &result->found);
    result->frame.duration = request.frame.duration;
    result->pixel_aspect = lf_pixel_aspect(pixels);
    return ok && measure_ahead(self, pixels, result, error);
}

// Whether the file goes on after the segment as the index says.
static bool check_end(searcher *self, segment *own, lf_error *error)
{
    const int64_t limit = self->all->options.source_options.max_frames;
    if (limit && own->frames.items[own->frames.count - 1].frame.index + 1 == limit)
        return true;
    AVFrame *next = NULL;
    const bool ok = lf_reread_next(&self->reader, &next, error) &&
                    (own->is_last ? !next && !lf_source_is_damaged(self->reader.source)
                                  : is_as_planned(self, next, own->next_time) &&
                                        lf_cut_sample_take(&own->next_sample, next, error));
    av_frame_free(&next);
    return ok;
}

static bool search_segment(searcher *self, segment *own, lf_error *error)
{
    bool ok = own->frames.count > 0;
    lf_tracker_forget(&self->tracker);
    lf_cut_finder_reset(&self->cuts);
    while (ok && own->searched < own->frames.count) {
        lf_searched_frame *result = &own->frames.items[own->searched];
        const double time = result->frame.time;
        AVFrame *pixels = own->searched ? NULL : lf_reread(&self->reader, time, time, error);
        ok = !self->all->stops &&
             (own->searched == 0 || lf_reread_next(&self->reader, &pixels, error)) &&
             is_as_planned(self, pixels, time) && search_frame(self, pixels, result, error);
        av_frame_free(&pixels);
        own->searched += ok;
        self->all->searched += ok;
    }
    return ok && check_end(self, own, error);
}

static bool may_go_on(void *user, lf_error *error)
{
    return !((const lf_segments *)user)->stops || lf_fail(error, "stopped");
}

static bool prepare(searcher *self, lf_error *error)
{
    lf_segments *all = self->all;
    const int threads = lf_divide_up(lf_workers_count(all->setup.hardware->workers), all->count);
    lf_source_options *source = &self->reader.options;
    *source = all->options.source_options;
    source->threads = threads;
    // Only software can be made to notice all damage.
    if (strcmp(all->decoder, "software") == 0) {
        source->hwaccel.kind = LF_HWACCEL_NONE;
        source->strictness = FFMAX(source->strictness, LF_READ_UNDAMAGED);
    }
    if (!lf_hardware_share(&self->hardware, all->setup.hardware, threads, error))
        return false;
    lf_workers_set_check(self->hardware.workers, may_go_on, all);
    lf_detector_setup setup = all->setup;
    setup.hardware = &self->hardware;
    setup.looks_ahead = false;
    return (self->detectors = lf_detectors_create(&setup, error)) &&
           lf_detectors_prepare(self->detectors, all->backend, error);
}

// It reports no cause: the caller meets the same one in searching the file itself.
static void *run_searcher(void *argument)
{
    searcher *self = argument;
    lf_error ignored;
    uselocale(lf_c_locale());
    const bool is_ready = prepare(self, &ignored);
    bool ok = true;
    for (segment *own; ok && (own = claim(self->all));) {
        ok = own->is_whole = is_ready && search_segment(self, own, &ignored);
        lf_queue_close(own->done);
    }
    lf_tracker_free(&self->tracker);
    lf_detectors_release(&self->detectors);
    lf_rereader_close(&self->reader);
    lf_hardware_close(&self->hardware);
    return NULL;
}

// Segments pay only where the search leaves cores or a GPU's decoding engines idle. Among a few
// cores, an encoder takes those.
static int usual_count(const lf_run_options *options, int64_t frames, int engines)
{
    const lf_setup *setup = options->setup;
    const int cores = lf_workers_count(setup->options.rendering.hardware->workers);
    const lf_search_cost cost = lf_detectors_cost(setup->asked.detectors, setup->settings.backend);
    const bool has_many_cores = cores >= MANY_CORES;
    if (options->wants->preview)
        return 1;
    // An encoder would set the pace, and not the decoder.
    if (cost == LF_LIGHT_SEARCH && (!options->wants->output || options->copy_plan))
        return (int)FFMIN(FFMIN(engines, cores / 2), frames / FRAMES_FOR_AN_ENGINE);
    const bool gains = cost == LF_HEAVY_SEARCH ? has_many_cores
                                               : cost == LF_SERIAL_SEARCH &&
                                                     (has_many_cores || !options->wants->output);
    const int wanted = av_clip(cores / 2, FFMIN(cores, 2), MOST_BY_DEFAULT);
    return gains ? (int)FFMIN(wanted, frames / FRAMES_FOR_A_THREAD) : 1;
}

static int shortest_segment(int64_t frames_for_each, int engines)
{
    return (int)(engines ? av_clip64(frames_for_each / SEGMENTS_FOR_AN_ENGINE, 1,
                                     LONG_ENOUGH_FOR_ENGINE)
                         : av_clip64(frames_for_each / SEGMENTS_FOR_A_THREAD, 1, LONG_ENOUGH));
}

// Deinterlacing a frame takes its neighbours. PoCL 5 can abort when two queues run one kernel at
// different sizes.
static bool can_be_cut(const lf_run_options *options)
{
    const lf_source_info *source = lf_source_describe(options->source);
    const lf_setup *setup = options->setup;
    const lf_hardware *hardware = setup->options.rendering.hardware;
    return source->is_local_file && source->container->pb && !source->is_still &&
           !options->source_options.deinterlace &&
           lf_detectors_cost(setup->asked.detectors, setup->settings.backend) !=
               LF_SEQUENTIAL_SEARCH &&
           lf_detectors_labels(setup->asked.detectors)->count > 0 &&
           !(setup->settings.backend == LF_BACKEND_GPU && hardware->device->info.is_pocl_5);
}

lf_segments *lf_segments_create(const lf_run_options *options)
{
    const int64_t frames = lf_source_expected_frames(options->source);
    const int engines = lf_source_count_engines(options->source),
              count = options->segments ? options->segments : usual_count(options, frames, engines);
    lf_error ignored;
    lf_segments *self =
        count > 1 && can_be_cut(options) ? lf_alloc(1, sizeof *self, &ignored) : NULL;
    if (!self)
        return NULL;
    // By default, a first group that is a thread's whole share shows that the shares would be
    // uneven.
    const int64_t longest = options->segments ? LONGEST_FIRST_GROUP : frames / count / 2;
    *self = (lf_segments){
        .options = *options,
        .decoder = lf_source_decoder(options->source),
        .count = count,
        .shortest = shortest_segment(frames / count, engines),
        .searchers = lf_alloc((size_t)count, sizeof *self->searchers, &ignored),
        .planning = PTHREAD_MUTEX_INITIALIZER,
        .index.most_packets = (int)FFMIN(longest, LONGEST_FIRST_GROUP),
        .planned = lf_queue_create(2 * count, sizeof(segment *), free_segment, &ignored)};
    int end = 0;
    if (!lf_index_open(&self->index, &options->source_options, lf_source_describe(options->source),
                       &ignored) ||
        !self->searchers || !self->planned || !find_cut(self, &end, &ignored) ||
        end == self->index.pts.count)
        lf_segments_destroy(&self);
    else
        self->index.most_packets = 0;
    return self;
}

void lf_segments_destroy(lf_segments **segments)
{
    lf_segments *self = *segments;
    if (!self)
        return;
    self->stops = self->index.demuxer.input.stopped = true;
    if (self->planned)
        lf_queue_close(self->planned);
    for (int i = 0; i < self->started; i++)
        pthread_join(self->searchers[i].thread, NULL);
    free_segment((void *)&self->current);
    free_segment((void *)&self->previous);
    lf_queue_destroy(&self->planned);
    lf_index_close(&self->index);
    free(self->searchers);
    free(self);
    *segments = NULL;
}

static bool start(lf_segments *self)
{
    const lf_setup *setup = self->options.setup;
    self->setup = *lf_detectors_setup(setup->asked.detectors);
    self->backend = setup->path->backend;
    for (; self->started < self->count; self->started++) {
        searcher *own = &self->searchers[self->started];
        own->all = self;
        if (self->options.floors)
            own->floors = *self->options.floors;
        if (!lf_start_thread(&own->thread, run_searcher, own, &(lf_error){0}))
            return false;
    }
    return true;
}

// After a cancellation nothing follows, so what a segment has found so far is given too.
static int usable_frames(const lf_segments *self)
{
    const segment *own = self->current;
    const atomic_bool *cancel = self->options.source_options.cancel;
    if (!own->is_whole && !(cancel && *cancel))
        return 0;
    const bool joins = own->searched == 0 || !self->previous ||
                       memcmp(&self->previous->next_sample, &own->frames.items[0].sample,
                              sizeof(lf_cut_sample)) == 0;
    return joins ? own->searched : 0;
}

lf_segments_state lf_segments_next(lf_segments *segments, lf_searched_frame **frame,
                                   double timeout_ms)
{
    lf_segments *self = segments;
    if (self->started == 0 && !start(self))
        return LF_SEGMENTS_FAILED;
    if (self->current && self->taken > 0 && self->taken == self->current->searched) {
        if (!self->current->is_whole || self->current->is_last)
            return self->current->is_whole ? LF_SEGMENTS_ENDED : LF_SEGMENTS_FAILED;
        free_segment((void *)&self->previous);
        FFSWAP(segment *, self->previous, self->current);
        self->taken = 0;
    }
    const lf_queue_result next =
        self->current ? LF_QUEUE_ITEM
                      : lf_queue_pop(self->planned, (void *)&self->current, timeout_ms);
    if (next != LF_QUEUE_ITEM)
        return next == LF_QUEUE_EMPTY ? LF_SEGMENTS_BUSY : LF_SEGMENTS_FAILED;
    if (self->taken == 0 &&
        lf_queue_pop(self->current->done, &(char){0}, timeout_ms) == LF_QUEUE_EMPTY)
        return LF_SEGMENTS_BUSY;
    if (self->taken == 0 && usable_frames(self) == 0)
        return LF_SEGMENTS_FAILED;
    *frame = &self->current->frames.items[self->taken++];
    return LF_SEGMENTS_FRAME;
}

int lf_segments_count(const lf_segments *segments)
{
    return segments->count;
}

int64_t lf_segments_searched(const lf_segments *segments)
{
    return segments->searched;
}
