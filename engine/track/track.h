// One instance over time: how it moves, where that takes it while it is not seen, and the search
// for it in another frame. All of this works backward in time as well as forward.
#pragma once

#include "search/rect_index.h"
#include "track/measurements.h"
#include "track/trail.h"

#define LF_DEFAULT_HOLD 0.3
#define LF_DEFAULT_LEAD 0.2

// In seconds: the longest that a head is followed by its pixels while no detector recognises it,
// and that a thing is covered on its way over the picture's edge while too little of it shows.
#define LF_MOST_PATIENCE 10.0
#define LF_LONGEST_ENTRANCE 3.0

// Regions whose scales differ by more than this factor are not one instance.
#define LF_MOST_GROWTH 1.5

// Times that differ by less than this many seconds are the same.
#define LF_TIME_TOLERANCE 1e-6

typedef struct {
    bool disabled;     // every hit is then an instance of its own
    double hold, lead; // seconds
} lf_tracking_options;

typedef struct {
    const lf_timeline *timeline; // for its labels and the picture's size
    lf_detectors *detectors;     // may be null if no label needs pixels
    const lf_search_options *search;
    const lf_tracking_options *options;
} lf_tracking;

// All zeros is standing still.
typedef struct {
    lf_point velocity; // in pixels a second
    double growth;     // of the logarithm of its size, in a second
    bool is_known;
} lf_motion;

typedef struct {
    lf_region region;        // where it was last found or kept
    double time, seen_until; // when that frame begins and ends
    int unseen_frames;       // since then
    lf_motion motion;
    double hit_scale; // where it was last found
    int64_t first_id; // which it keeps when its id changes

    double recognised_until; // the end of the last frame in which a detector recognised it
    bool is_doubted;         // that is too long ago for its id to be trusted

    // If its label has looks:
    lf_thumbnail look;      // where it was last recognised
    lf_thumbnail pattern;   // see resemblance.h
    double patience;        // for how many seconds it may be followed by that after a hit
    double pattern_seconds; // for which it has been, since the last one
    int pattern_frames;

    // If it has text too, as a plate has: its greatest width of late, and when it had that.
    int widest;
    double widest_time;

    lf_trail trail; // if its label is read

    // For following it backward:
    double arrival;   // the time from which that began
    double gap_start; // the end of the last frame before a gap in which it was recognised
    int64_t reached;  // the index of the last frame that it has got to
} lf_track;

typedef LF_LIST(lf_track) lf_tracks;

// Records that it is seen there in that frame. With `pixels` it takes its looks from them.
bool lf_track_move(lf_track *track, const lf_region *region, const lf_timed_frame *frame,
                   lf_lazy_frame *pixels, lf_error *error);

// For a track whose label is read: records its place in the entry's page, and a hit's text.
void lf_track_read(lf_track *track, const lf_timeline_entry *entry);

// Whether it may be looked for by its pattern at that time.
bool lf_track_has_patience(const lf_track *track, double time);

// Where it most likely is at that time, at the same size.
lf_region lf_track_predict(const lf_track *track, double time);

// What covers it at that time, whether it has gone on, a little faster too, or has stopped. A
// region with corners only goes on, with a margin. False if that lies outside the picture.
bool lf_track_cover(const lf_track *track, double time, lf_rect picture, lf_region *cover);

// Looks for each track in a frame, where it was going and failing that where it was; one with
// looks also by its pattern. The empty `found` gets a region for each, with a score of minus
// infinity if it is not there. Without `pixels`, those that need them are not found.
bool lf_tracks_relocate(const lf_tracks *tracks, const lf_tracking *tracking,
                        const lf_timeline_entry *entry, lf_lazy_frame *pixels, lf_regions *found,
                        lf_error *error);

// Indexes the regions that are found or kept by their place, with room for `extra` more.
bool lf_index_seen(lf_rect_index *index, lf_rect picture, const lf_regions *regions, int extra,
                   lf_error *error);

// Whether an indexed region of the same label is in that one's place. Text has to be covered by it,
// whatever its label, and a thing that was pointed at never gives way.
bool lf_is_taken(const lf_timeline *timeline, const lf_rect_index *index, const lf_regions *regions,
                 const lf_region *region);

// Whether a third of it is out of the picture.
static inline bool lf_is_on_edge(lf_rect bounds, lf_rect picture)
{
    return 3 * lf_rect_area(lf_rect_intersect(bounds, picture)) < 2 * lf_rect_area(bounds);
}

static inline const lf_label *lf_label_of(const lf_timeline *timeline, const lf_region *region)
{
    return &timeline->labels.items[region->label];
}

static inline bool lf_has_looks(const lf_timeline *timeline, const lf_region *region)
{
    return lf_label_of(timeline, region)->has_looks;
}

static inline double lf_distance_between(const lf_region *a, const lf_region *b)
{
    return lf_distance(lf_rect_centre(a->bounds), lf_rect_centre(b->bounds));
}
