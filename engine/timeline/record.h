// The tracks of a file that has been searched, by their times, so that any frame can be filtered
// without a search. Records share their tracks, and neither changes once it is in use, so any
// thread may hold them.
#pragma once

#include "timeline/timeline.h"

enum { LF_TRACK_NAME_SIZE = 48, LF_CORNER_STEPS = 16 };

// A box that stays as it is for one frame or more.
typedef struct {
    double start, end; // in seconds, rounded to millionths
    lf_rect bounds;
    int corners[4][2]; // of a quad, in steps of a pixel from the corner of the bounds
    lf_region_shape shape;
    lf_region_state state;
    bool is_confusable; // so it cannot be spared
} lf_stay;

// Where to seek for the frame that begins at a time that was rounded.
static inline double lf_time_within_frame(double start)
{
    return fmax(start, 0) + 1e-4;
}

// For one frame.
lf_stay lf_stay_of(const lf_region *region, const lf_timed_frame *frame);

typedef struct {
    atomic_int references;
    int64_t id;
    int64_t successor; // the id under which it goes on, or 0
    char name[LF_TRACK_NAME_SIZE];
    bool is_spared;
    int count;       // at least 1
    lf_stay stays[]; // in order, and without overlap
} lf_recorded_track;

// It has the id, the successor, the name and the sparing of `like`, and room for that many stays.
lf_recorded_track *lf_recorded_track_create(const lf_recorded_track *like, int room,
                                            lf_error *error);
lf_recorded_track *lf_recorded_track_retain(lf_recorded_track *track);
void lf_recorded_track_release(lf_recorded_track **track);

static inline double lf_track_start(const lf_recorded_track *track)
{
    return track->stays[0].start;
}

static inline double lf_track_end(const lf_recorded_track *track)
{
    return track->stays[track->count - 1].end;
}

// That of the frame that begins at that time, or null.
const lf_stay *lf_stay_at(const lf_recorded_track *track, double time);

typedef LF_LIST(lf_recorded_track *) lf_recorded_tracks;

// The first takes the track over, also if it fails or the track is null. The second retains them.
bool lf_recorded_tracks_add(lf_recorded_tracks *tracks, lf_recorded_track *track, lf_error *error);
bool lf_recorded_tracks_share(lf_recorded_tracks *tracks, const lf_recorded_tracks *more,
                              lf_error *error);
void lf_recorded_tracks_free(lf_recorded_tracks *tracks);

// In seconds; either may be infinite. It is empty unless `until` is the later.
typedef struct {
    double from, until;
} lf_searched_span;

// The first begins with the file. The second may overlap it, or lie further on.
enum { LF_SEARCHED_SPANS = 2 };

typedef struct {
    atomic_int references;
    lf_recorded_tracks tracks;
    lf_searched_span searched[LF_SEARCHED_SPANS];
    lf_labels labels; // one for each name
} lf_record;

// It takes the tracks over, also if it fails.
lf_record *lf_record_create(lf_recorded_tracks *tracks,
                            const lf_searched_span searched[LF_SEARCHED_SPANS], lf_error *error);
lf_record *lf_record_retain(lf_record *record);
void lf_record_release(lf_record **record);

// The record may be null.
bool lf_record_has_searched(const lf_record *record, const lf_timed_frame *frame);

// Null if there is none.
const lf_recorded_track *lf_record_find(const lf_record *record, int64_t id);

// Appends the regions of the entry's frame. The record's labels begin at `first_label`.
bool lf_record_place(const lf_record *record, int first_label, lf_timeline_entry *entry,
                     lf_error *error);
