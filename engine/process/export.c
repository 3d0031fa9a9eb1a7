#include "process/export.h"

#include "core/clock.h"
#include "media/compat.h"
#include "media/reader.h"
#include "media/writer.h"

#include <libavutil/avstring.h>

enum { MOST_DELAYED_BYTES = 1 << 30 };

typedef struct {
    AVFrame *input;
    int64_t index;
    lf_boxes boxes, missed;
    lf_frame_times search_times; // if it was searched in a turn of its own
    lf_lane *lane;               // that has begun it, or null
} job;

typedef struct {
    const lf_export_options *options;
    const lf_source_info *source;
    lf_finder *finder;
    lf_matches matches;
    lf_plan plan;
    lf_backend_kind backend;
    lf_lane lanes[2]; // a device works on one frame while the one before it comes back
    int lane_count, turn;
    lf_reader *reader;
    lf_writer *writer;
    job current, returning;
    LF_LIST(job) delayed; // oldest first
    lf_follower follower;
    double lead; // 0 if nothing would use lead boxes
    int64_t frames;
    bool warned_of_limit;
} exporter;

static void free_job(job *self)
{
    av_frame_free(&self->input);
    free(self->boxes.items);
    free(self->missed.items);
    *self = (job){0};
}

static void close_lanes(exporter *self)
{
    for (int i = 0; i < LF_COUNT(self->lanes); i++)
        lf_lane_free(&self->lanes[i]);
    self->current.lane = self->returning.lane = NULL;
    self->turn = 0;
}

static bool open_lanes(exporter *self, lf_error *error)
{
    const bool overlaps = self->backend == LF_BACKEND_GPU && self->plan.chain.count > 0 &&
                          !self->source->is_live && !self->source->is_still &&
                          !self->options->hardware->device->info.shares_memory;
    self->lane_count = overlaps ? 2 : 1;
    for (int i = 0; i < self->lane_count; i++) {
        self->lanes[i].backend = lf_hardware_backend(self->options->hardware, self->backend,
                                                     &self->plan, self->options->profile, error);
        self->lanes[i].outlines_all = self->options->all_boxes;
        if (!self->lanes[i].backend)
            return false;
    }
    return true;
}

// After a failure: true if it was OpenCL's, and the CPU is ready to try again.
static bool recover(exporter *self, lf_error *error)
{
    if (error->kind != LF_ERROR_DEVICE || self->backend != LF_BACKEND_GPU)
        return false;
    const lf_filter *own = lf_chain_find_trait(&self->plan.chain, LF_FROM_USER);
    if (own) {
        av_strlcatf(error->message, sizeof error->message, "; the CPU path cannot take over %s",
                    own->name);
        return false;
    }
    lf_warn(self->options->notifier, "continuing on the CPU. %s", error->message);
    close_lanes(self);
    self->backend = LF_BACKEND_CPU;
    return open_lanes(self, error);
}

static lf_lane *lane_for(exporter *self, job *work)
{
    if (!work->lane) {
        work->lane = &self->lanes[self->turn];
        lf_lane_begin(work->lane, work->input);
    }
    return work->lane;
}

static lf_follow_frame follow_frame(const exporter *self, const job *work)
{
    const double tick = av_q2d(self->source->time_base);
    return (lf_follow_frame){self->finder, &self->options->search, work->input,
                             (double)work->input->pts * tick,
                             (double)LF_FRAME_DURATION(work->input) * tick};
}

static bool check_limit(exporter *self, const job *work, lf_error *error)
{
    const int max_hits = self->options->search.max_hits;
    if (self->matches.limited && lf_chain_hides_hits(&self->plan.chain))
        return lf_fail(
            error,
            "frame %" PRId64
            " reached --max-hits %d, so something might stay unhidden; raise it, or --min-score",
            work->index, max_hits);
    if (self->matches.limited && !self->warned_of_limit)
        lf_warn(self->options->notifier,
                "frame %" PRId64 " reached --max-hits %d; there may be more", work->index,
                max_hits);
    self->warned_of_limit |= self->matches.limited;
    return true;
}

static bool find_boxes(exporter *self, job *work, lf_error *error)
{
    const lf_export_options *options = self->options;
    while (!lf_finder_find(self->finder, lane_for(self, work), options->search.min_score,
                           options->floors, &self->matches, error))
        if (!recover(self, error))
            return false;
    FFSWAP(lf_boxes, work->missed, self->matches.missed);
    const double start = lf_now_ms();
    const lf_follow_frame now = follow_frame(self, work);
    const bool ok = check_limit(self, work, error) &&
                    lf_follow(&self->follower, &now, &self->matches.found, &work->boxes, error);
    work->lane->busy_ms += lf_now_ms() - start;
    return ok;
}

static bool start_filtering(exporter *self, job *work, lf_error *error)
{
    return lf_lane_apply(lane_for(self, work), &self->plan.chain, &work->boxes, NULL, error);
}

static bool hand_over(exporter *self, const job *work, AVFrame *output, lf_frame_times times,
                      lf_error *error)
{
    const lf_export_options *options = self->options;
    const lf_follow_frame when = follow_frame(self, work);
    times.frame += work->search_times.frame;
    times.stages.upload += work->search_times.stages.upload;
    times.stages.search += work->search_times.stages.search;
    const lf_frame_result result = {.index = work->index,
                                    .time = when.time,
                                    .duration = when.duration,
                                    .missed = &work->missed,
                                    .boxes = &work->boxes,
                                    .output = output,
                                    .times = times,
                                    .backend = self->backend,
                                    .device = work->lane->backend->description,
                                    .dropped = lf_reader_dropped(self->reader)};
    uint8_t *touched = NULL;
    const bool ok = options->observe(options->user, &result, error) &&
                    (!options->sink || !lf_sink_wants_touches(options->sink) ||
                     (touched = lf_lane_touches(work->lane, error)));
    if (ok && self->writer)
        return lf_writer_send(self->writer, (lf_item){.frame = output}, touched);
    av_frame_free(&output);
    return ok;
}

static bool complete(exporter *self, job *work, lf_error *error)
{
    if (!work->input)
        return true;
    AVFrame *output = NULL;
    lf_frame_times times;
    while (!((work->lane || start_filtering(self, work, error)) &&
             lf_lane_finish(work->lane, &output, &times, error)))
        if (!recover(self, error))
            return false;
    const bool ok = hand_over(self, work, output, times, error);
    free_job(work);
    return ok;
}

// Sends the current frame on its way, and collects the one before it.
static bool filter_current(exporter *self, lf_error *error)
{
    job *work = &self->current;
    // On a single lane, a frame left over from a failed device must go first.
    if (self->lane_count == 1 && self->returning.input) {
        work->lane = NULL;
        if (!complete(self, &self->returning, error))
            return false;
    }
    if (!start_filtering(self, work, error) && !recover(self, error))
        return false;
    if (!complete(self, &self->returning, error))
        return false;
    if (self->lane_count == 1)
        return complete(self, work, error);
    FFSWAP(job, self->current, self->returning);
    self->turn ^= 1;
    return true;
}

// Filters the delayed frames that end by this time, and any that there is no room for.
static bool release_delayed(exporter *self, double until, lf_error *error)
{
    const size_t room = MOST_DELAYED_BYTES / lf_layout_of(&self->plan.format).size;
    bool ok = true;
    while (ok && self->delayed.count > 0) {
        const lf_follow_frame oldest = follow_frame(self, &self->delayed.items[0]);
        if (oldest.time + oldest.duration > until + 1e-6 && (size_t)self->delayed.count <= room)
            break;
        self->current = self->delayed.items[0];
        memmove(self->delayed.items, self->delayed.items + 1,
                (size_t)--self->delayed.count * sizeof(job));
        ok = filter_current(self, error);
    }
    return ok;
}

// A frame waits until no later one can give it a lead box.
static bool delay_current(exporter *self, lf_error *error)
{
    job *work = &self->current;
    const lf_follow_frame now = follow_frame(self, work);
    if (!lf_lane_finish(work->lane, NULL, &work->search_times, error) && !recover(self, error))
        return false;
    work->lane = NULL;
    for (int i = self->delayed.count - 1; i >= 0; i--) {
        const lf_follow_frame earlier = follow_frame(self, &self->delayed.items[i]);
        if (earlier.time + earlier.duration > now.time - self->lead + 1e-6 &&
            !lf_follow_back(&self->follower, &earlier, &self->delayed.items[i].boxes, error))
            return false;
    }
    if (!lf_list_push(&self->delayed, *work, error))
        return false;
    *work = (job){0};
    return release_delayed(self, now.time + now.duration / 2 - self->lead, error);
}

static bool process(exporter *self, AVFrame *frame, lf_error *error)
{
    self->current = (job){.input = frame, .index = self->frames++};
    return find_boxes(self, &self->current, error) &&
           (self->lead > 0 ? delay_current(self, error) : filter_current(self, error));
}

static bool run(exporter *self, lf_error *error)
{
    for (bool ok = true; ok;) {
        lf_item item;
        // A frame on its way back is not kept waiting for a slow input.
        switch (lf_reader_next(self->reader, &item, self->returning.input ? 0 : -1)) {
        case LF_QUEUE_ITEM:
            ok = item.frame ? process(self, item.frame, error)
                            : lf_writer_send(self->writer, item, NULL);
            break;
        case LF_QUEUE_EMPTY:
            ok = complete(self, &self->returning, error);
            break;
        case LF_QUEUE_CLOSED:
            return release_delayed(self, INFINITY, error) &&
                   complete(self, &self->returning, error);
        }
    }
    return false;
}

bool lf_export(const lf_export_options *options, lf_error *error)
{
    exporter self = {.options = options,
                     .source = lf_source_describe(options->source),
                     .backend = options->hardware->backend};
    self.plan = (lf_plan){.format = self.source->format, .unfused = options->unfused};
    if (options->sink || options->want_output)
        self.plan.chain = options->chain;
    self.follower.options = options->follow;
    if (!options->follow.disabled && !self.source->is_live &&
        (options->all_boxes || lf_chain_covers_boxes(&self.plan.chain)))
        self.lead = options->follow.lead;
    self.finder = lf_finder_create(options->templates, &options->search, &self.plan.format,
                                   options->hardware, options->notifier, error);
    if (self.finder)
        lf_finder_plan(self.finder, &self.plan);
    bool ok = self.finder && (self.reader = lf_reader_start(options->source, error)) &&
              (open_lanes(&self, error) || recover(&self, error)) &&
              (!options->sink || (self.writer = lf_writer_start(options->sink, error))) &&
              run(&self, error);
    close_lanes(&self);
    ok &= lf_reader_stop(&self.reader, error);
    ok &= lf_writer_stop(&self.writer, error);
    free_job(&self.current);
    free_job(&self.returning);
    for (int i = 0; i < self.delayed.count; i++)
        free_job(&self.delayed.items[i]);
    free(self.delayed.items);
    lf_follower_free(&self.follower);
    lf_matches_free(&self.matches);
    lf_finder_destroy(&self.finder);
    return ok;
}
