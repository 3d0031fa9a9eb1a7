#pragma once

#include "media/read/source.h"

enum { LF_MAX_IMAGE_PIXELS = 1 << 26 };

// The only frame of an input. One that has more, or is damaged, is refused.
AVFrame *lf_read_still(lf_source_options options, lf_error *error);

// A still picture, upright and in RGBA.
AVFrame *lf_load_image(const char *path, lf_error *error);

// A new RGBA picture with unset pixels.
AVFrame *lf_new_image(int width, int height, lf_error *error);
