// An image pyramid of a frame's search area, with the edge directions of each level. A level has
// the means of 2x2 pixels of the one before. Rows are computed on demand, from any thread.
#pragma once

#include "core/workers.h"
#include "detect/pose/functions.h"
#include "frame/warp.h"

#include <pthread.h>
#include <stdatomic.h>

// Around the directions, so that a pattern may reach a little out of the picture.
enum { LF_DIRECTION_MARGIN = 4 };

typedef struct {
    uint8_t *planes[3]; // luma and chroma; the first level has no chroma
    int stride;
    lf_size size;
} lf_pyramid_level;

// The rows that shrink to a single row of the coarsest level. They are computed together.
typedef struct {
    pthread_mutex_t pixel_lock, direction_lock;
    atomic_bool has_pixels, has_directions[LF_EDGE_SHIFTS];
} lf_pyramid_band;

typedef struct {
    lf_simd simd;
    const lf_pose_functions *functions;
    lf_rect area;
    lf_pyramid_level levels[LF_EDGE_SHIFTS];
    lf_direction_plane directions[LF_EDGE_SHIFTS];
    int level_count; // each level has at least 2x2 pixels
    lf_pyramid_band *bands;
    int band_count;
    const AVFrame *frame;
    lf_format format;
} lf_pyramid;

// Free it after a failure too.
bool lf_pyramid_init(lf_pyramid *pyramid, lf_simd simd, lf_rect area, lf_error *error);
void lf_pyramid_free(lf_pyramid *pyramid);

// Starts on a new frame, which must stay alive while rows are asked for.
bool lf_pyramid_begin(lf_pyramid *pyramid, const AVFrame *frame, lf_error *error);

// Computes all pixels, and the directions of the levels whose bits are set.
void lf_pyramid_complete(lf_pyramid *pyramid, unsigned direction_levels, lf_workers *workers);

// Computes the rows needed to sample a level within `bounds`, given in the first level's pixels.
void lf_pyramid_need(lf_pyramid *pyramid, int level, lf_rect bounds, bool with_directions);

// Prepares a level's luma or directions for sampling at the points of `outline` under `warp`.
lf_warped_plane lf_pyramid_warp(lf_pyramid *pyramid, int level, const lf_warp *warp,
                                const lf_quad *outline, bool of_directions);
