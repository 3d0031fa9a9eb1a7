// Carries tags and chapters from an input's container to an output's.
#pragma once

#include "media/read/source.h"
#include "media/write/muxer.h"

// Copies all that still hold, or without `with_text` only a language code. A location is never
// copied. Returns whether it left out one that `with_text` would have copied.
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
