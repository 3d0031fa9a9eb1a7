// When each label is seen.
#pragma once

#include "report/snapshot.h"

// So many get a picture, which keeps a page small enough to be opened.
enum { PICTURED_APPEARANCES = 600 };

typedef struct {
    int label;
    double start, end, best_score; // `end` is when the last frame ends
    int64_t first_frame, last_frame;
    snapshot picture;
    double pictured_score;
} appearance;

// The caller sets the first four fields, and the rest to zero.
typedef struct {
    double from;   // none begins before this time
    double bridge; // a gap of so many seconds does not end one
    bool takes_pictures, may_picture_text;
    appearance open[LF_MAX_LABELS];
    bool is_open[LF_MAX_LABELS];
    LF_LIST(appearance) ended;
    int pictures;
} appearances;

bool appearances_add(appearances *self, const lf_result *result, lf_error *error);

// After the last frame.
bool appearances_end(appearances *self, lf_error *error);

// By their start. Until then, they are in the order in which they ended.
void appearances_sort(appearances *self);

void appearances_free(appearances *self);
