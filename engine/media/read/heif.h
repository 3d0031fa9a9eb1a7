// Decodes HEIC and AVIF photos with libheif. FFmpeg takes their tiles and alpha for separate
// videos.
#pragma once

#include "core/error.h"
#include "media/read/image_header.h"

#include <libavcodec/packet.h>
#include <libavutil/frame.h>

// `file` has a whole file, `header` is its own, and `name` is for messages. The picture is in
// planar RGB or gray, cropped, and has a display matrix that turns it upright.
AVFrame *lf_heif_decode(const AVPacket *file, const lf_image_header *header, const char *name,
                        lf_error *error);
