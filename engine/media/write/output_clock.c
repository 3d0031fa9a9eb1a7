#include "media/write/output_clock.h"

#include <libavutil/common.h>
#include <libavutil/mathematics.h>

// In hundredths of a second. Browsers show anything shorter for a tenth.
enum { SHORTEST_GIF_DELAY = 2 };

static bool is_on_tick(double seconds, AVRational tick)
{
    return fabs(remainder(seconds, av_q2d(tick))) < 1e-3;
}

lf_output_clock lf_output_clock_start(lf_clock_kind kind, AVRational from, AVRational to,
                                      double start, double duration)
{
    // Where a tick is a whole frame, a cut inside one would move the picture against the sound.
    if (kind == LF_CLOCK_STAMPED && !(is_on_tick(start, to) && is_on_tick(duration, to)))
        to = av_div_q(to, (AVRational){(int)ceil(1000 * av_q2d(to)), 1});
    return (lf_output_clock){.kind = kind,
                             .from = from,
                             .to = to,
                             .zero = llrint(start / av_q2d(to)),
                             .limit = duration > 0 ? llrint((start + duration) / av_q2d(to))
                                                   : INT64_MAX};
}

bool lf_output_clock_place(lf_output_clock *clock, int64_t pts, int64_t duration)
{
    const bool first = clock->frames == 0;
    const int64_t shown = av_rescale_q(pts, clock->from, clock->to);
    const int64_t gone = FFMIN(av_rescale_q(pts + duration, clock->from, clock->to), clock->limit);
    // The first frame may have come on screen before the start. It keeps at least one tick.
    if (first && shown < clock->zero)
        clock->zero = FFMIN(clock->zero, gone - 1);
    const int64_t shortest = clock->kind == LF_CLOCK_GIF ? SHORTEST_GIF_DELAY : 1;
    const int64_t begin = FFMAX(shown - clock->zero, first ? 0 : clock->pts + shortest);
    const int64_t end = clock->input_end = gone - clock->zero;
    if (clock->kind == LF_CLOCK_GIF && !first && begin >= end) {
        clock->skipped++;
        return false;
    }
    const bool counted = clock->kind == LF_CLOCK_COUNTED;
    clock->pts = counted ? clock->frames : begin;
    clock->duration = counted ? 1 : FFMAX(end - begin, shortest);
    clock->frames++;
    return true;
}

void lf_output_clock_conclude(const lf_output_clock *clock, const char *name, lf_notifier notifier)
{
    const double tick = av_q2d(clock->to), own = (double)clock->frames * tick,
                 input = (double)clock->input_end * tick;
    if (clock->kind == LF_CLOCK_COUNTED && fabs(own - input) > fmax(1.5 * tick, input / 200))
        lf_warn(notifier,
                "%s has each frame once at %.4g fps, and so lasts %.2f s instead of %.2f; .mkv and "
                ".mp4 keep the times",
                name, 1 / tick, own, input);
    if (clock->skipped)
        lf_warn(notifier,
                "%s leaves out %" PRId64 " of %" PRId64 " frames, since browsers play a GIF "
                "at up to 50 fps",
                name, clock->skipped, clock->skipped + clock->frames);
}
