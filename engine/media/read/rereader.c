#include "media/read/rereader.h"

#include "core/text.h"
#include "media/compat.h"

static const double tolerance = 1e-7;

lf_source *lf_source_open_again(lf_source_options options, lf_error *error)
{
    options.want_packets = false;
    options.notifier = (lf_notifier){0};
    const locale_t own = uselocale(lf_c_locale());
    lf_source *source = lf_source_open(&options, error);
    uselocale(own);
    return source;
}

bool lf_fail_changed(const lf_source_options *options, double time, lf_error *error)
{
    return lf_fail(error, "%s has another frame at %.2f s when it is read again; has it changed?",
                   options->input.path, time);
}

static bool open_source(lf_rereader *self, lf_error *error)
{
    lf_source_options options = self->options;
    options.max_frames = 0;
    lf_source_close(&self->source);
    if ((self->source = lf_source_open_again(options, error)))
        self->next_time = lf_frame_time(lf_source_describe(self->source)->first);
    return self->source != NULL;
}

bool lf_reread_next(lf_rereader *rereader, AVFrame **frame, lf_error *error)
{
    lf_item item;
    const bool ok = lf_source_read(rereader->source, &item, error);
    const AVFrame *own = *frame = item.frame;
    rereader->next_time =
        own ? (double)(own->pts + LF_FRAME_DURATION(own)) * av_q2d(own->time_base) : INFINITY;
    return ok;
}

static AVFrame *read_up_to(lf_rereader *self, double time, lf_error *error)
{
    AVFrame *frame = NULL;
    do {
        av_frame_free(&frame);
        if (!lf_reread_next(self, &frame, error))
            return NULL;
    } while (frame && lf_frame_time(frame) < time);
    if ((!frame || lf_frame_time(frame) != time) && !lf_fail_changed(&self->options, time, error))
        av_frame_free(&frame);
    return frame;
}

AVFrame *lf_reread(lf_rereader *rereader, double time, double seek_before, lf_error *error)
{
    if (!rereader->source && !open_source(rereader, error))
        return NULL;
    const bool seeks =
        rereader->next_time < seek_before - tolerance || rereader->next_time > time + tolerance;
    AVFrame *frame = !seeks || lf_source_seek(rereader->source, time, error)
                         ? read_up_to(rereader, time, error)
                         : NULL;
    // A bare stream cannot seek, and a poor index may miss the frame. Both are read from the start.
    return frame || !seeks || !open_source(rereader, error) ? frame
                                                            : read_up_to(rereader, time, error);
}

void lf_rereader_close(lf_rereader *rereader)
{
    lf_source_close(&rereader->source);
}
