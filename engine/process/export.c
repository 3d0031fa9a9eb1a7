#include "process/export.h"

#include "media/reader.h"

typedef struct {
    const lf_export_options *options;
    lf_reader *reader;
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

static bool send(exporter *self, AVFrame *frame, lf_error *error)
{
    const lf_export_options *options = self->options;
    const lf_request request = {.pixels = frame,
                                .index = self->frames++,
                                .wants_output = options->writer != NULL,
                                .wants_touches = options->wants_touches,
                                .wants_preview = options->wants_preview};
    const bool ok = lf_processor_send(options->processor, &request, error);
    av_frame_free(&frame);
    return ok;
}

static bool run(exporter *self, lf_error *error)
{
    const lf_export_options *options = self->options;
    lf_processor *processor = options->processor;
    for (lf_queue_result next = LF_QUEUE_ITEM; next != LF_QUEUE_CLOSED;) {
        lf_item item;
        // A frame on its way back is not kept waiting for a slow input.
        next = lf_reader_next(self->reader, &item, lf_processor_is_busy(processor) ? 0 : -1);
        if (next != LF_QUEUE_ITEM)
            lf_processor_flush(processor, next == LF_QUEUE_EMPTY ? LF_FLUSH_DEVICE : LF_FLUSH_ALL);
        else if (!(item.frame ? send(self, item.frame, error)
                              : lf_writer_send(options->writer, item)))
            return false;
        if (!receive_all(self, error))
            return false;
    }
    return true;
}

bool lf_export(const lf_export_options *options, lf_error *error)
{
    exporter self = {.options = options};
    // The decoder gets going while the kernels are built.
    bool ok = (self.reader = lf_reader_start(options->source, error)) &&
              lf_processor_poll(options->processor, &(lf_build_news){0}, error) &&
              run(&self, error);
    ok &= lf_reader_stop(&self.reader, error);
    return ok;
}
