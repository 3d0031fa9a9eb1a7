// What an image file says in its header that FFmpeg's decoders do not pass on.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t width, height; // zeros if they are not known
    int orientation;       // EXIF's, from 1 to 8, or 0; that of JPEG is left to its decoder
    bool is_animated_webp;
    bool is_gif;
    int gif_repeats; // 0 for ever, and -1 for none
} lf_image_header;

// Takes any bytes.
lf_image_header lf_image_header_of(const uint8_t *data, size_t size);

// Fills a display matrix.
void lf_orientation_matrix(int orientation, int32_t matrix[9]);
