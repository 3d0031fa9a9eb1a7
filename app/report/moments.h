// The moments at which a template or a face may be on screen without a box, the most doubtful
// first.
#pragma once

#include "report/snapshot.h"

enum { LISTED_MOMENTS = 24 };

typedef enum { MOMENT_NEAR_MISS, MOMENT_GAP, MOMENT_LOST, MOMENT_DOUBT, MOMENT_CUT } moment_kind;

typedef struct {
    moment_kind kind;
    int label;
    double start, end;
    lf_rect box;  // all that it may have been in
    double doubt; // 1 is as good as a hit
    lf_miss best; // of a near miss
    snapshot picture;
    // While it is open:
    lf_rect last;
    int64_t id; // of the track that was lost
    bool is_held;
    double pictured_doubt;
} moment;

// The caller sets the first four fields, perhaps the next two, and the rest to zero.
typedef struct {
    const lf_detection_options *options;
    int sought_labels; // the others are of boxes
    bool watches_tracks, takes_pictures;
    void (*on_moment)(void *user, const moment *own); // sees all, also those that are not listed
    void *user;
    LF_LIST(moment) open;
    lf_regions seen; // in the last frame
    moment listed[LISTED_MOMENTS];
    int count;        // goes on when the list is full
    bool has_skipped; // for too many at once
} moments;

// The score from which a template's miss is near, and that under which it is of no concern.
double near_score(const lf_search_options *options);
double harmless_score(const lf_search_options *options);

bool moments_add(moments *self, const lf_result *result, lf_error *error);

// After the last frame.
void moments_end(moments *self);

void moments_free(moments *self);

// The box that would cover it.
lf_rect moment_cover(const moment *own);

typedef struct {
    char what[128];
    char box[96]; // the option that would cover it
} moment_text;

moment_text describe_moment(const moment *own);
