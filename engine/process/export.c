#include "process/export.h"

#include "media/read/reader.h"

typedef struct {
    const lf_export_options *options;
    lf_reader *reader;
    lf_lookahead *lookahead; // may be null
    int64_t frames;
} exporter;

lf_processor_options lf_export_processor(lf_hardware *hardware, const lf_source_info *source)
{
    return (lf_processor_options){
        .backends = {.hardware = hardware, .overlaps = !source->is_live && !source->is_still},
        .is_live = source->is_live};
}

static bool pass_on(exporter *self, const lf_result *result, lf_error *error)
{
    const lf_export_options *options = self->options;
    if (result->clearance->verdict != LF_CLEARED)
        return lf_fail(error, "%s", result->clearance->reason);
    if (!options->observe(options->user, result, lf_reader_dropped(self->reader), error))
        return false;
    if (!options->writer)
        return true;
    AVFrame *output = av_frame_clone(result->output);
    return output ? lf_writer_send(options->writer, (lf_item){.frame = output})
                  : lf_fail_memory(error);
}

static bool receive_all(exporter *self, lf_error *error)
{
    for (const lf_result *result; lf_processor_receive(self->options->processor, &result, error);) {
        if (!result)
            return true;
        if (!pass_on(self, result, error))
            break;
    }
    return false;
}

static bool send(exporter *self, AVFrame *frame, const lf_early_detections *early, lf_error *error)
{
    const lf_export_options *options = self->options;
    const lf_request request = {.pixels = frame,
                                .index = self->frames++,
                                .early = early,
                                .wants_output = options->writer || options->wants_output,
                                .wants_touches = options->wants_touches,
                                .wants_preview = options->wants_preview};
    const bool ok = lf_processor_send(options->processor, &request, error);
    av_frame_free(&frame);
    return ok && receive_all(self, error);
}

static bool is_ahead(const exporter *self)
{
    return self->lookahead && !lf_lookahead_is_empty(self->lookahead);
}

static bool send_oldest(exporter *self, lf_error *error)
{
    const lf_early_detections *early = NULL;
    AVFrame *frame = lf_lookahead_receive(self->lookahead, &early);
    return send(self, frame, early, error);
}

static bool take(exporter *self, lf_item item, lf_error *error)
{
    if (!item.frame)
        return lf_writer_send(self->options->writer, item);
    if (!self->lookahead)
        return send(self, item.frame, NULL, error);
    lf_lookahead_send(self->lookahead, item.frame);
    return !lf_lookahead_is_full(self->lookahead) || send_oldest(self, error);
}

static bool flush(exporter *self, lf_flush_scope scope, lf_error *error)
{
    lf_processor_flush(self->options->processor, scope);
    return receive_all(self, error);
}

static bool run(exporter *self, lf_error *error)
{
    for (bool ok = true; ok;) {
        lf_item item;
        // A frame on its way back is not kept waiting for a slow input.
        const bool is_busy = is_ahead(self) || lf_processor_is_busy(self->options->processor);
        const lf_queue_result next = lf_reader_next(self->reader, &item, is_busy ? 0 : -1);
        if (next == LF_QUEUE_CLOSED && !is_ahead(self))
            return flush(self, LF_FLUSH_ALL, error);
        ok = next == LF_QUEUE_ITEM ? take(self, item, error)
             : is_ahead(self)      ? send_oldest(self, error)
                                   : flush(self, LF_FLUSH_DEVICE, error);
    }
    return false;
}

bool lf_export(const lf_export_options *options, lf_error *error)
{
    exporter self = {.options = options};
    // The decoder gets going while the kernels are built.
    bool ok = (self.reader = lf_reader_start(options->source, error)) &&
              lf_processor_poll(options->processor, &(lf_build_news){0}, error);
    if (ok && !lf_source_describe(options->source)->is_still)
        self.lookahead = lf_processor_look_ahead(options->processor);
    ok = ok && run(&self, error);
    lf_lookahead_destroy(&self.lookahead);
    ok &= lf_reader_stop(&self.reader, error);
    return ok;
}
