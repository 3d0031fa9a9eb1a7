// The user's corrections, kept apart from what was found. An edit names its track by where that was
// at one moment, and not by its id, so it still applies after a new search.
#pragma once

#include "media/sound/samples.h"
#include "project/layer.h"

typedef enum {
    EDIT_SPARE,
    EDIT_HIDE,
    EDIT_DELETE,
    EDIT_SPLIT, // at `time`
    EDIT_MOVE,  // each side of all its boxes, as from `bounds` to `place`
    EDIT_SPAN,  // cuts it, or lengthens it with its first and last box, at the ends that were moved
    // These have no track:
    EDIT_BOX, // adds one at `place`
    EDIT_SILENCE,
    EDIT_BLEEP,
    EDIT_SOUND, // takes back the silences and bleeps that the span touches
    EDIT_KINDS
} edit_kind;

// As a project spells it.
const char *edit_kind_name(edit_kind kind);

typedef struct {
    edit_kind kind;
    char name[LF_TRACK_NAME_SIZE];
    double time;
    lf_rect bounds, place;
    double start, end;             // unless they are the edit's own, those that the track had
    double track_start, track_end; // those in any case
} edit;

typedef LF_LIST(edit) edits;

// For a track as it is now. It is known by its box at that time, or else by one in its middle.
edit edit_of(edit_kind kind, const lf_recorded_track *track, double time);

// Whether any of them gives a region even without a search.
bool edits_add_boxes(const edit *list, int count);

// What the layers and the edits come to. It does not change, and any thread may hold it.
typedef struct {
    atomic_int references;
    lf_record *record; // its tracks are in the order of their starts
    doubts doubts;     // likewise; without those that are dealt with
    lf_sound_edits sound;
    bool gives_regions; // it has searches or added boxes, so `on=auto` goes by its record
} project_outcome;

typedef struct {
    const layer *const *layers;
    int layer_count;
    const edit *edits;
    int edit_count;
    double start,
        duration; // of the part of the file that the layers are of, as in lf_source_options
    // May be null. For each layer, one that begins later, and stands in for what that still lacks.
    const layer *const *early_layers;
} outcome_parts;

// Whether it is of such a layer. It will give way to a track with another id.
bool is_provisional(const lf_recorded_track *track);

// An edit whose track is gone is left out if it would hide less, and otherwise becomes a box.
project_outcome *outcome_create(const outcome_parts *parts, lf_error *error);
project_outcome *outcome_retain(project_outcome *self);
void outcome_release(project_outcome **self);
