// A snapshot of all that the window draws of a studio. The window gets a copy of its own, so that
// drawing never holds up a frame. The copy shares the pixels, by reference.
#pragma once

#include "cli/options.h"
#include "project/edits.h"
#include "project/task.h"
#include "studio/box_tracks.h"
#include "studio/editable_chain.h"
#include "studio/meter.h"
#include "studio/selector.h"
#include "studio/sightings.h"

enum { MOST_SHOWN_REGIONS = 128, FIRST_INPUT = 1, MESSAGE_MS = 3000 };

typedef struct {
    int64_t serial;  // changes with each frame that is processed
    AVFrame *source; // null before the input's first frame
    lf_picture filtered;
    lf_region regions[MOST_SHOWN_REGIONS];
    int region_count;
    lf_chain chain; // that made `filtered`
    bool unfused;
    slot_index backend;
    double captured_ms; // on lf_now_ms(), for a camera's new frame; else NaN
} picture_view;

typedef struct {
    int serial; // counts the inputs, from FIRST_INPUT
    const char *name;
    double time; // seconds
    bool paused, is_lost, is_muted;
    int64_t frames;
    long dropped;
    rate_meter fps;
    sightings sightings;
    lf_source_options source; // with which it can be opened again
    bool has_sound, can_copy; // see lf_copy_check
} input_view;

typedef struct {
    const char *name;  // as for --backend
    const char *title; // "GPU" only for a real one
    char device[256];
    const char *status;   // shown in place of the time, such as "idle"; or null
    const char *building; // the part that the status is about, such as "the filters"; or null
    double building_since_ms;
    meter meter;
} backend_view;

typedef struct {
    char message[512]; // the answer to the last command, or other news
    double message_until_ms;
    char complaint[1024], consequence[256]; // the error of a user's filter, and what it means
    lf_clearance clearance;                 // of the last frame
    bool has_live_output, is_recording;
    double recorded_seconds;
    const char *recorded_sound; // describes the sound of a running recording
} notices_view;

typedef struct {
    bool overlay, split, full_screen;
    bool help, panel;   // never both, since they lie in the same place
    overlay_form form;  // while the overlay is on
    double split_share; // of the picture's width
} view_switches;

// How a dragged rectangle is found in other frames.
typedef enum { MANNER_TEXT, MANNER_THING, MANNER_FOLLOW, MANNERS } hiding_manner;

// As the commands spell it.
const char *manner_name(hiding_manner manner);

typedef struct {
    bool is_possible;         // with this input
    project_outcome *outcome; // null while it is off; a copy of the view holds it
    bool is_complete;
    double share;                // of the searching that is done
    char failure[512];           // of a search, or empty
    char project_path[PATH_MAX]; // empty before it has been saved
    bool is_unsaved, can_undo, can_redo;
    hiding_manner selected_as; // of what was hidden by the last change; else MANNERS
} review_view;

typedef struct {
    bool is_wanted; // it waits for the analysis, unless it is running
    task_progress progress;
} export_view;

typedef enum {
    QUESTION_NONE,
    QUESTION_QUIT,     // although work would be lost
    QUESTION_MODELS,   // whether to download them; the subject is their use
    QUESTION_RECOVERY, // of work that was not saved
    QUESTION_VIDEO,    // where it is; the subject is its project, and the text its name
    QUESTION_KINDS
} question_kind;

typedef struct {
    question_kind kind;
    char subject[PATH_MAX], text[1024];
} question_view;

// The built-in demo's two jobs, one for each backend to win.
typedef enum { DEMO_NONE, DEMO_HEAVY, DEMO_LIGHT } demo_job;

typedef struct {
    picture_view picture;
    input_view input;
    backend_view backends[SLOT_COUNT];
    editable_chain chain;
    box_tracks boxes;
    // Regions have the labels of templates, of other kinds, of recorded tracks and of boxes.
    int template_count, sought_labels, first_box_label;
    const char *kind_labels[LF_MAX_KIND_LABELS];
    unsigned hidden_kinds; // see lf_kind_named
    review_view review;
    export_view export;
    task_progress download;
    question_view question;
    bool detects, is_export;
    demo_job demo; // none once the user has changed the work
    notices_view notices;
    view_switches shows;
} studio_view;

// When the frame that is shown begins.
double time_shown_in(const studio_view *view);

// The name of the look that is in the chain, or null.
const char *look_in(const editable_chain *chain);

// The index of a filter that is on and hides the background, or -1.
int find_background_filter(const editable_chain *chain);

// Returns null if there is no memory.
studio_view *studio_view_copy(const studio_view *view);
void studio_view_free(studio_view **view);
