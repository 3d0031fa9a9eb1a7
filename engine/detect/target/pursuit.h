// Follows one thing from the frame in which it was pointed at, in one direction of time, and checks
// that it has not been lost.
#pragma once

#include "detect/target/nanotrack.h"
#include "frame/region.h"

enum { LF_COLOR_BINS = 512 };

typedef struct {
    float roots[LF_COLOR_BINS]; // of the share of each colour
} lf_palette;

typedef struct {
    lf_exemplar first, recent;
    lf_palette first_colors, recent_colors;
    lf_search_window checkpoint; // of the last frame in which it passed the check
    lf_nano_box box, checked_box, trusted_box;
    double time, doubt_time, score;
    int frames_since_check, passed_checks;
    bool is_doubted, has_ended;
} lf_pursuit;

typedef struct {
    lf_nanotrack *nanotrack;
    const AVFrame *frame;
    lf_upload *upload;
} lf_pursuit_frame;

bool lf_pursuit_begin(lf_pursuit *pursuit, lf_pursuit_frame frame, lf_rect bounds, lf_error *error);

// To the next frame in its direction. After a failure it is as it was.
bool lf_pursuit_step(lf_pursuit *pursuit, lf_pursuit_frame frame, lf_error *error);

// Sets the region's bounds, score and scale, and whether it is doubted. A doubted one is larger.
void lf_pursuit_cover(const lf_pursuit *pursuit, lf_region *region);
