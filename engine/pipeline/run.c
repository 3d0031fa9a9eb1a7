#include "pipeline/run.h"

#include "pipeline/file.h"

struct lf_run {
    lf_run_options options;
    lf_file_pipeline *file; // or else the rest is in use
    lf_live live;
    lf_reader *reader; // null after its end
    long dropped;
    bool has_begun;
};

lf_run *lf_run_create(const lf_run_options *options, lf_error *error)
{
    lf_run *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->options = *options;
    const lf_source_info *source = lf_source_describe(options->source);
    const lf_analysis_options analysis = {.setup = options->setup,
                                          .floors = options->floors,
                                          .has_leads = !source->is_live && !source->is_still,
                                          .observe = options->on_entry,
                                          .user = options->user};
    bool ok = lf_setup_adapt(options->setup, source->first, error);
    lf_segments *segments = ok ? lf_segments_create(options) : NULL;
    if (segments || options->copy_plan ||
        (analysis.has_leads && source->is_local_file && lf_setup_wants_leads(options->setup)))
        ok = ok && (self->file = lf_file_create(options, segments, error));
    else
        ok = ok && lf_live_init(&self->live, &analysis, error);
    if (!ok)
        lf_run_destroy(&self);
    return self;
}

void lf_run_destroy(lf_run **run)
{
    lf_run *self = *run;
    if (!self)
        return;
    lf_file_destroy(self->file);
    lf_reader_stop(&self->reader, &(lf_error){0});
    lf_live_free(&self->live);
    free(self);
    *run = NULL;
}

static bool send(lf_run *self, AVFrame *frame, lf_error *error)
{
    const lf_request request = {frame, self->live.analysis.submitted, LF_NEXT,
                                *self->options.wants};
    const bool ok = lf_live_send(&self->live, &request, error);
    av_frame_free(&frame);
    return ok;
}

static bool step_live(lf_run *self, double timeout_ms, bool *has_ended, lf_error *error)
{
    // A frame on its way back from a device is not kept waiting for a slow input.
    const bool is_busy = lf_live_is_busy(&self->live);
    lf_item item = {0};
    const lf_queue_result next = self->reader
                                     ? lf_reader_next(self->reader, &item, is_busy ? 0 : timeout_ms)
                                     : LF_QUEUE_CLOSED;
    self->dropped = self->reader ? lf_reader_dropped(self->reader) : self->dropped;
    if (item.packet)
        return self->options.on_packet(self->options.user, item.packet);
    const bool is_closed = next == LF_QUEUE_CLOSED;
    if (!(item.frame
              ? send(self, item.frame, error)
              : lf_live_flush(&self->live, is_closed ? LF_FLUSH_ALL : LF_FLUSH_DEVICE, error)) ||
        !lf_live_pass_results(&self->live, self->options.on_result, self->options.user, error))
        return false;
    *has_ended = is_closed;
    return !is_closed || lf_reader_stop(&self->reader, error);
}

bool lf_run_step(lf_run *run, double timeout_ms, bool *has_ended, lf_error *error)
{
    *has_ended = false;
    // The decoder starts first, and gets going while the kernels are built.
    if (!run->has_begun &&
        !(run->file ? lf_file_begin(run->file, error)
                    : (run->reader = lf_reader_start(run->options.source, error)) != NULL))
        return false;
    run->has_begun = true;
    return lf_setup_build(run->options.setup, error) &&
           (run->file ? lf_file_step(run->file, timeout_ms, has_ended, error)
                      : step_live(run, timeout_ms, has_ended, error));
}

bool lf_run_all(lf_run *run, lf_error *error)
{
    bool ok = true;
    for (bool has_ended = false; ok && !has_ended;)
        ok = lf_run_step(run, -1, &has_ended, error);
    return ok;
}

const lf_analysis *lf_run_analysis(const lf_run *run)
{
    return run->file ? lf_file_get_analysis(run->file) : &run->live.analysis;
}

lf_progress lf_run_progress(const lf_run *run)
{
    return run->file ? lf_file_progress(run->file)
                     : (lf_progress){lf_source_progress(run->options.source),
                                     run->live.analysis.submitted};
}

int lf_run_segment_count(const lf_run *run)
{
    return run->file ? lf_file_segment_count(run->file) : 1;
}

long lf_run_dropped(const lf_run *run)
{
    return run->dropped;
}
