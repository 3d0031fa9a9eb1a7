// What an image file says in its header that FFmpeg's decoders do not pass on.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Of the primary picture in a HEIC or AVIF file. Pairs are across and down, as it is stored.
typedef struct {
    bool is_gray, is_cropped;
    double crop_size[2], crop_offset[2]; // the offset is of the centre
    int32_t matrix[9];                   // a display matrix
} lf_heif_properties;

typedef struct {
    int64_t width, height; // zeros if they are not known
    int orientation;       // EXIF's, from 1 to 8, or 0; that of JPEG is left to its decoder
    // Null, or what the file is if it has pictures that a decoder of one picture would leave out.
    const char *several_pictures;
    bool is_heif; // a photo, as opposed to an animation; the first 256 bytes are enough to tell
    lf_heif_properties heif;
    bool lacks_end; // a JPEG that is cut short
    bool is_gif;
    int gif_repeats; // 0 for ever, and -1 for none
} lf_image_header;

// Takes any bytes.
lf_image_header lf_image_header_of(const uint8_t *data, size_t size);

// Fills a display matrix.
void lf_orientation_matrix(int orientation, int32_t matrix[9]);
