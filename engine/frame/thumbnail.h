// A part of a frame as a few gray levels, for telling whether two look alike.
#pragma once

#include "core/error.h"
#include "frame/format.h"

enum { LF_THUMBNAIL_SIDE = 24, LF_THUMBNAIL_CELLS = LF_THUMBNAIL_SIDE * LF_THUMBNAIL_SIDE };

typedef struct {
    uint8_t levels[LF_THUMBNAIL_CELLS]; // row by row
} lf_thumbnail;

enum { LF_MOST_CELL_SAMPLES = 6 };

// Each cell is the mean of `samples` squared pixels, whatever its size. Where the area reaches
// beyond the frame, the frame's edges are repeated. A row has no more samples than a thumbnail's
// can have.
bool lf_take_gray_cells(uint8_t *levels, int side, const AVFrame *frame, lf_rect area, int samples,
                        lf_error *error);

static inline bool lf_thumbnail_take(lf_thumbnail *thumbnail, const AVFrame *frame, lf_rect area,
                                     int samples, lf_error *error)
{
    return lf_take_gray_cells(thumbnail->levels, LF_THUMBNAIL_SIDE, frame, area, samples, error);
}

// The normalized cross-correlation, from -1 to 1, with the second shifted by that many cells. It is
// 0 if either is flat.
double lf_thumbnail_correlation(const lf_thumbnail *a, const lf_thumbnail *b, int right, int down);
