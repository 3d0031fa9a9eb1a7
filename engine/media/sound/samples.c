#include "media/sound/samples.h"

#include <libavutil/common.h>
#include <libavutil/mathematics.h>

// In seconds. The margin around a span allows for rounded timestamps, and the fade lies beyond it.
static const double margin = 0.004, fade = 0.008;

static const double tone_hertz = 1000, tone_level = 0.25;

// Keeps `1 - share` of the sample, and takes the rest from `other`, whose full scale is 1.
static void mix(AVFrame *sound, int channel, int index, double other, double share)
{
    const bool is_planar = av_sample_fmt_is_planar(sound->format);
    void *plane = sound->extended_data[is_planar ? channel : 0];
    const int place = is_planar ? index : index * sound->ch_layout.nb_channels + channel;
    const double kept = 1 - share, added = share * other;
    int16_t *shorts = plane;
    int32_t *ints = plane;
    float *floats = plane;
    switch (av_get_packed_sample_fmt(sound->format)) {
    case AV_SAMPLE_FMT_S16:
        shorts[place] = (int16_t)lrint(kept * shorts[place] + added * INT16_MAX);
        break;
    case AV_SAMPLE_FMT_S32:
        ints[place] = (int32_t)lrint(kept * ints[place] + added * INT32_MAX);
        break;
    default:
        floats[place] = (float)(kept * floats[place] + added);
    }
}

static void apply(const lf_sound_edit *edit, AVFrame *sound, double time)
{
    const double rate = sound->sample_rate;
    const double from = edit->start - margin - fade, to = edit->end + margin + fade;
    const int first = (int)av_clipd(ceil((from - time) * rate), 0, sound->nb_samples),
              end = (int)av_clipd(ceil((to - time) * rate), 0, sound->nb_samples);
    for (int i = first; i < end; i++) {
        const double now = time + i / rate;
        const double share = av_clipd(fmin(now - from, to - now) / fade, 0, 1);
        const double tone = edit->is_bleep ? tone_level * sin(2 * M_PI * tone_hertz * now) : 0;
        for (int channel = 0; channel < sound->ch_layout.nb_channels; channel++)
            mix(sound, channel, i, tone, share);
    }
}

void lf_edit_sound(const lf_sound_edits *edits, AVFrame *sound, double time)
{
    for (int i = 0; i < edits->count; i++)
        apply(&edits->items[i], sound, time);
}

void lf_edit_samples(const lf_sound_edits *edits, lf_sound_sample *samples, int count, double time)
{
    AVFrame sound = {.extended_data = (uint8_t *[]){(uint8_t *)samples},
                     .nb_samples = count,
                     .format = AV_SAMPLE_FMT_S16,
                     .sample_rate = LF_SOUND_RATE,
                     .ch_layout = AV_CHANNEL_LAYOUT_STEREO};
    lf_edit_sound(edits, &sound, time);
}

int lf_copy_samples(const AVFrame *piece, int64_t start, int64_t position, lf_sound_sample *samples,
                    int count)
{
    const int64_t from = FFMAX(position, start),
                  to = FFMIN(position + count, start + piece->nb_samples);
    if (from >= to)
        return 0;
    memcpy(samples + (from - position), (const lf_sound_sample *)piece->data[0] + (from - start),
           (size_t)(to - from) * sizeof *samples);
    return (int)(to - from);
}
