#include "export/totals.h"

#include "cli/carried.h"
#include "cli/messages.h"

#include <libavutil/avstring.h>

// With fewer frames, copying would save too little time to speak of.
enum { FEWEST_WORTH_COPYING = 50 };

void totals_add(totals *sum, const totals *more)
{
    sum->frames += more->frames;
    sum->hits += more->hits;
    sum->copied += more->copied;
    sum->copyable += more->copyable;
    sum->dropped += more->dropped;
    sum->left_out |= more->left_out;
    lf_add_times(&sum->times, &more->times);
    if (more->frames == 0)
        return;
    sum->backend = more->backend;
    sum->decoder = more->decoder;
    av_strlcpy(sum->device, more->device, sizeof sum->device);
}

static int percent_of_frames(const totals *self, int64_t frames)
{
    return (int)(100 * frames / FFMAX(self->frames, 1));
}

void totals_say(const totals *self, const options *given, const lf_hardware *hardware,
                double seconds, const char *before, const char *after)
{
    char line[1024];
    if (explain_left_out(given, self->left_out, line, sizeof line))
        say("%s", line);
    if (self->copyable >= FEWEST_WORTH_COPYING && 2 * self->copyable > self->frames)
        say("no filter touched %d%% of the frames; --codec copy would leave most of those as they "
            "are, and be faster",
            percent_of_frames(self, self->copyable));
    snprintf(line, sizeof line, "%" PRId64 " frame%s in %.2f s (%.0f fps)", self->frames,
             self->frames == 1 ? "" : "s", seconds, (double)self->frames / seconds);
    if (self->dropped)
        av_strlcatf(line, sizeof line, ", %ld dropped", self->dropped);
    if (lf_wants_copy(&given->sink.encoder) && given->sink.path)
        av_strlcatf(line, sizeof line, ", %" PRId64 " copied", self->copied);
    if (given->detects)
        av_strlcatf(line, sizeof line, ", %" PRId64 " hit%s", self->hits,
                    self->hits == 1 ? "" : "s");
    if (self->frames)
        av_strlcatf(line, sizeof line, ", backend %s: %s", lf_backend_name(self->backend),
                    self->device);
    if (hardware->reason[0])
        av_strlcatf(line, sizeof line, " (%s)", hardware->reason);
    if (self->segments > 1)
        av_strlcatf(line, sizeof line, ", %d segments at once", self->segments);
    if (lf_reused_share(&self->times) >= 0.005)
        av_strlcatf(line, sizeof line, ", %.0f%% of the search reused",
                    100 * lf_reused_share(&self->times));
    if (given->processing.source.hwaccel.kind != LF_HWACCEL_NONE && self->decoder)
        av_strlcatf(line, sizeof line, "; decoder: %s", self->decoder);
    say("%s%s%s", before, line, after);
}
