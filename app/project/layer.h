// What one search of a whole file has found: the faces, the text, the templates, or one target.
// Each has a layer of its own, so that a change of one search does not repeat the others.
#pragma once

#include "report/moments.h"
#include "timeline/record.h"

typedef enum {
    DOUBT_NEAR_MISS,
    DOUBT_GAP,
    DOUBT_LOSS,
    DOUBT_TRACKER,
    DOUBT_CUT,
    DOUBT_SPARING,
    DOUBT_KINDS
} doubt_kind;

// As a project and the control socket spell it.
const char *doubt_kind_name(doubt_kind kind);

// A moment at which something may be uncovered, or is covered again against the user's wish.
typedef struct {
    doubt_kind kind;
    char name[LF_TRACK_NAME_SIZE];
    double start, end;
    lf_rect box;
    int64_t id; // of the track that it is about, or 0
} doubt;

typedef LF_LIST(doubt) doubts;

// All zeros is one of which nothing is searched.
typedef struct {
    lf_recorded_tracks tracks;
    doubts doubts;
    double searched_from, searched_until; // seconds
    bool is_complete;                     // until then, tracks may yet grow backward
} layer;

// Into an empty one. Free that after a failure too.
bool layer_copy(layer *copy, const layer *self, lf_error *error);
void layer_free(layer *self);

typedef struct growing_track growing_track;

// Set the first member, and the rest to zero.
typedef struct {
    int64_t first_id;              // is added to the ids of the first series
    LF_LIST(growing_track) tracks; // by id
    doubts doubts;
    double searched_until;
} layer_builder;

void layer_builder_free(layer_builder *self);

// Each entry comes twice: when it is analysed, and when it is settled and has its leads.
bool layer_builder_add(layer_builder *self, const lf_timeline_entry *entry, const lf_labels *labels,
                       bool is_settled, lf_error *error);
bool layer_builder_add_moment(layer_builder *self, const moment *own, const lf_labels *labels,
                              lf_error *error);

// Fills an empty layer with all that it has so far. Free that after a failure too.
bool layer_builder_copy(layer_builder *self, layer *result, lf_error *error);
