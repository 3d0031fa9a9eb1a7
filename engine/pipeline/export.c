#include "pipeline/export.h"

#include "media/compat.h"
#include "media/reader.h"
#include "pipeline/writer.h"

typedef struct {
    AVFrame *input;
    int64_t index;
    lf_boxes boxes;
    lf_lane *lane; // that has begun it, or null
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
    int64_t frames, last_id;
    bool warned_of_limit;
} exporter;

static void free_job(job *self)
{
    av_frame_free(&self->input);
    free(self->boxes.items);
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

static bool find_boxes(exporter *self, job *work, lf_error *error)
{
    const lf_search_options *search = &self->options->search;
    while (!lf_finder_find(self->finder, lane_for(self, work), search->min_score, &self->matches,
                           error))
        if (!recover(self, error))
            return false;
    if (self->matches.limited && !self->warned_of_limit)
        lf_warn(self->options->notifier,
                "frame %" PRId64 " reached --max-hits %d; there may be more", work->index,
                search->max_hits);
    self->warned_of_limit |= self->matches.limited;
    for (int i = 0; i < self->matches.found.count; i++) {
        self->matches.found.items[i].id = ++self->last_id;
        if (!lf_list_push(&work->boxes, self->matches.found.items[i], error))
            return false;
    }
    return true;
}

static bool start_filtering(exporter *self, job *work, lf_error *error)
{
    return lf_lane_apply(lane_for(self, work), &self->plan.chain, &work->boxes, NULL, error);
}

static bool hand_over(exporter *self, const job *work, AVFrame *output, lf_frame_times times,
                      lf_error *error)
{
    const lf_export_options *options = self->options;
    const double tick = av_q2d(self->source->time_base);
    const lf_frame_result result = {.index = work->index,
                                    .time = (double)work->input->pts * tick,
                                    .duration = (double)LF_FRAME_DURATION(work->input) * tick,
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

static bool process(exporter *self, AVFrame *frame, lf_error *error)
{
    job *work = &self->current;
    *work = (job){.input = frame, .index = self->frames++};
    if (!find_boxes(self, work, error))
        return false;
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
            return complete(self, &self->returning, error);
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
    self.finder = lf_finder_create(options->templates, &options->search, &self.plan.format, error);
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
    lf_matches_free(&self.matches);
    lf_finder_destroy(&self.finder);
    return ok;
}
