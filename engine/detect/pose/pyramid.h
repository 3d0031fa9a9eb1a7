// The search area of a frame, halved again and again, and the directions of its edges. Rows are
// made when they are first asked for, from any thread. Each level has the means of 2x2 of the one
// before.
#pragma once

#include "core/workers.h"
#include "device/pose_functions.h"

#include <pthread.h>
#include <stdatomic.h>

// Around the directions, so that a pattern may reach a little out of the picture.
enum { LF_DIRECTION_MARGIN = 4 };

typedef struct {
    uint8_t *planes[3]; // luma and chroma; the first level has no chroma
    int stride;
    lf_size size;
} lf_pyramid_level;

// Rows that are one in the last level.
typedef struct {
    pthread_mutex_t loading, directing;
    atomic_bool is_loaded, has_directions[LF_EDGE_SHIFTS];
} lf_pyramid_band;

typedef struct {
    const lf_cpu_functions *functions;
    lf_rect area;
    lf_pyramid_level levels[LF_EDGE_SHIFTS];
    lf_direction_plane directions[LF_EDGE_SHIFTS];
    int level_count; // none is under 2x2
    lf_pyramid_band *bands;
    int band_count;
    const AVFrame *frame;
    lf_format format;
} lf_pyramid;

// Free it after a failure too.
bool lf_pyramid_init(lf_pyramid *pyramid, const lf_cpu_functions *functions, lf_rect area,
                     lf_error *error);
void lf_pyramid_free(lf_pyramid *pyramid);

// Forgets the last frame. This one must last while rows are asked for.
bool lf_pyramid_begin(lf_pyramid *pyramid, const AVFrame *frame, lf_error *error);

// Makes all levels, and the directions of those in a set.
void lf_pyramid_complete(lf_pyramid *pyramid, unsigned directed_levels, lf_workers *workers);

// Make what is needed to sample a level within some bounds, given in the first level.
void lf_pyramid_need_pixels(lf_pyramid *pyramid, int level, lf_rect bounds);
void lf_pyramid_need_directions(lf_pyramid *pyramid, int level, lf_rect bounds);
