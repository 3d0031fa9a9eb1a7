// NanoTrack 3 on one backend. Its backbone turns a square of the frame into features, and its head
// finds those of an exemplar among those of a larger search window.
#pragma once

#include "infer/network.h"
#include "infer/views.h"

enum { LF_NANO_CHANNELS = 96 };

// Where a thing is, in pixels.
typedef struct {
    lf_point centre;
    double width, height;
} lf_nano_box;

typedef struct {
    float features[LF_NANO_CHANNELS * 8 * 8];
} lf_exemplar;

typedef struct {
    float features[LF_NANO_CHANNELS * 16 * 16];
    lf_nano_box box; // around which it was taken
} lf_search_window;

typedef struct lf_nanotrack lf_nanotrack;

// Fails if the files are missing or damaged.
bool lf_nanotrack_check_models(const lf_hardware *hardware, lf_error *error);

lf_nanotrack *lf_nanotrack_create(lf_hardware *hardware, bool on_device, lf_error *error);
void lf_nanotrack_destroy(lf_nanotrack **nanotrack);

bool lf_take_exemplar(lf_nanotrack *nanotrack, const AVFrame *frame, lf_upload *upload,
                      lf_nano_box box, lf_exemplar *exemplar, lf_error *error);
bool lf_take_window(lf_nanotrack *nanotrack, const AVFrame *frame, lf_upload *upload,
                    lf_nano_box box, lf_search_window *window, lf_error *error);

typedef struct {
    lf_nano_box box;
    double score; // is high for anything that stands out, and so does not show a loss
} lf_nano_match;

// Looks for the exemplar around the window's box, and fills in the window's features. `stays_near`
// favours its middle, as following from frame to frame should.
bool lf_nanotrack_search(lf_nanotrack *nanotrack, const AVFrame *frame, lf_upload *upload,
                         const lf_exemplar *exemplar, bool stays_near, lf_search_window *window,
                         lf_nano_match *match, lf_error *error);

// Takes the exemplar of a box in the frame, and looks for it anywhere in an earlier window.
bool lf_nanotrack_search_back(lf_nanotrack *nanotrack, const AVFrame *frame, lf_upload *upload,
                              lf_nano_box box, const lf_search_window *window,
                              lf_exemplar *exemplar, lf_nano_match *match, lf_error *error);
