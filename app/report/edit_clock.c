#include "report/edit_clock.h"

#include "media/write/metadata.h"

#include <libavutil/timecode.h>

edit_clock edit_clock_of(const lf_source_info *source)
{
    edit_clock self = {.rate = av_q2d(source->frame_rate)};
    // The input's time begins with its earliest track, and that may be the sound.
    const AVStream *video = source->container->streams[source->stream];
    if (!source->is_live && video->start_time != AV_NOPTS_VALUE)
        self.first_time = (double)video->start_time * av_q2d(video->time_base) -
                          (double)source->origin / AV_TIME_BASE;
    const char *stated = lf_source_timecode(source);
    AVTimecode timecode;
    if (stated && av_timecode_init_from_string(&timecode, source->frame_rate, stated, NULL) >= 0) {
        self.first = timecode.start;
        self.drops = timecode.flags & AV_TIMECODE_FLAG_DROPFRAME;
    }
    return self;
}

int64_t edit_clock_frame(const edit_clock *self, double seconds)
{
    return FFMAX(self->first + llround((seconds - self->first_time) * self->rate), 0);
}

// av_timecode_make_string would do, but from FFmpeg 6 on it gives slow rates one digit for frames.
void edit_clock_print(const edit_clock *self, int64_t frame, AVBPrint *text)
{
    const int rate = (int)FFMAX(lround(self->rate), 1);
    if (self->drops)
        frame = av_timecode_adjust_ntsc_framenum2((int)(frame % (INT_MAX / 2)), rate);
    const int64_t seconds = frame / rate;
    av_bprintf(text, "%02d:%02d:%02d%c%02d", (int)(seconds / 3600 % 24), (int)(seconds / 60 % 60),
               (int)(seconds % 60), self->drops ? ';' : ':', (int)(frame % rate));
}
