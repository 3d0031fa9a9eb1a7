// Carries tags, chapters, the timecode and side data from an input to an output. What the output
// cannot hold is listed for a warning.
#pragma once

#include "media/read/source.h"
#include "media/write/adapter.h"
#include "media/write/muxer.h"

// Copies the tags that are still true of the output, or without `with_text` only a language code. A
// location is never copied. Returns whether it left out one that `with_text` would have copied.
bool lf_copy_tags(AVDictionary **target, const AVDictionary *tags, bool with_text);

// Vorbis has tags of its own, in the header that its decoder needs.
void lf_erase_codec_tags(AVCodecParameters *stream);

// The output begins at the input's timestamp `zero`, in microseconds, and lasts `duration` seconds
// if that is not zero. Without `with_tags`, a chapter has only its title.
bool lf_copy_chapters(lf_muxer *muxer, const AVFormatContext *input, int64_t zero, double duration,
                      bool with_tags, lf_error *error);

// The timecode of the first frame as the source states it, or null.
const char *lf_source_timecode(const lf_source_info *source);

// MP4 keeps only where a chapter starts, so the time between two has to be a chapter as well.
#define LF_GAP_TITLE "-"

// A list of names for a warning.
typedef struct {
    char text[1024];
} lf_losses;

void lf_add_loss(lf_losses *losses, const char *format, ...) LF_PRINTF(2);

// Before the muxer starts. `stream` is the output's video, or null for images and cameras, and
// `start` is where the output begins in the input.
bool lf_carry_side_data(const lf_source_info *source, const lf_adapter *adapter,
                        enum AVCodecID codec, const lf_muxer *muxer, AVStream *stream, double start,
                        lf_losses *losses, lf_error *error);

// Removes from a frame what describes only the old stream; some of it would turn the picture again.
void lf_drop_stale_side_data(AVFrame *frame, const lf_adapter *adapter);
