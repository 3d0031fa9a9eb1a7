// Which of a container's streams to use.
#pragma once

#include "media/read/input.h"

// `wanted` is the stream's number plus one, or 0 for the main video, which is never cover art.
AVStream *lf_choose_video(const lf_input *input, int wanted, lf_error *error);

// The sound that goes with it, or null.
AVStream *lf_choose_sound(AVFormatContext *container, const AVStream *video);

// Fails if choosing one video would leave pictures unread.
bool lf_check_only_video(const lf_input *input, lf_error *error);
