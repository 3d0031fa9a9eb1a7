#pragma once

#include "core/error.h"

#include <libavutil/frame.h>

enum { LF_MAX_IMAGE_PIXELS = 1 << 26 };

// A still picture, upright and in RGBA.
AVFrame *lf_load_image(const char *path, lf_error *error);

// A new RGBA picture with unset pixels.
AVFrame *lf_new_image(int width, int height, lf_error *error);
