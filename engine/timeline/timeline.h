// What is known about a run's frames, as plain data without pixels. The analysis appends an entry
// for each frame, and may add regions to earlier ones until they are settled. The renderer and the
// reports then take them from the front.
#pragma once

#include "detect/detector.h"
#include "timeline/boxes.h"

// The templates and a few that other kinds of detector have, the same again for a record, and the
// names of boxes.
enum { LF_MAX_LABELS = 2 * (LF_MAX_TEMPLATES + LF_MAX_KIND_LABELS) + LF_MAX_BOX_NAMES };

// A wrong cut would end boxes too early, and a missed one would let an id pass to something else.
// Neither may happen, so there is a level between them.
typedef enum {
    LF_SAME_SCENE,
    LF_POSSIBLE_CUT, // such as a dissolve or a flash: ids end, but boxes are still held
    LF_CUT,
} lf_transition;

typedef enum {
    LF_AT_CUT,
    LF_AT_CROSSING, // another instance is close enough to be confused with it
    LF_AT_CHANGE,   // it suddenly looks different, or has jumped
} lf_break_cause;

// The end of an id, other than by the loss of its instance.
typedef struct {
    int label;
    int64_t id, successor; // the latter is 0 if the track ends too
    lf_break_cause cause;
} lf_break;

typedef LF_LIST(lf_break) lf_breaks;

// All zeros is an empty one.
typedef struct {
    lf_timed_frame frame; // its pixels are null
    double pixel_aspect;
    lf_transition transition; // from the frame before; known only while tracks or a matte need it
    lf_regions regions;       // those with one id form a track
    lf_misses misses;
    lf_page *page;           // null unless text is read
    lf_breaks breaks;        // the ids that end before this frame
    lf_shortfall *shortfall; // null if nothing may be missing
    lf_stage_times times;    // of its analysis
} lf_timeline_entry;

// Gives the entry a copy, unless it has a shortfall already or this one is null or empty.
bool lf_entry_add_shortfall(lf_timeline_entry *entry, const lf_shortfall *shortfall,
                            lf_error *error);

typedef struct {
    char text[1024]; // UTF-8
} lf_said;

// What was read in a hit. It is empty for any other region, and if the label is null.
lf_said lf_what_is_said(const lf_label *label, const lf_timeline_entry *entry,
                        const lf_region *region);

// Gives back the spare room of its lists, which would otherwise be most of a long timeline.
void lf_entry_trim(lf_timeline_entry *entry);
void lf_entry_free(lf_timeline_entry *entry);

// All zeros is an empty one.
typedef struct {
    lf_labels labels; // those of the detectors, of a record, and of the user's boxes
    lf_rect picture;
    LF_LIST(lf_timeline_entry) entries;
    int taken;   // the entries before this index are gone
    int settled; // those before this index will not change any more
} lf_timeline;

static inline lf_timeline_entry *lf_timeline_newest(const lf_timeline *timeline)
{
    return &timeline->entries.items[timeline->entries.count - 1];
}

// The oldest settled entry, or null.
static inline const lf_timeline_entry *lf_timeline_next(const lf_timeline *timeline)
{
    return timeline->taken < timeline->settled ? &timeline->entries.items[timeline->taken] : NULL;
}

// Hands that entry over to the caller. The indices of the others may change.
lf_timeline_entry lf_timeline_take(lf_timeline *timeline);

void lf_timeline_free(lf_timeline *timeline);
