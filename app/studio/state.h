// The inside of a studio. Everything is under its lock, unless it says otherwise.
#pragma once

#include "core/threads.h"
#include "project/selection.h"
#include "studio/cpu_timer.h"
#include "studio/outputs.h"
#include "studio/review_searcher.h"
#include "studio/studio.h"
#include "studio/transport.h"

enum { MOST_READ_WORDS = 64 };

// One of the words that are searched for, which was read in a selection and so is written nowhere.
typedef struct {
    const char *text;
    selection_ref origin; // its area is empty if it is in another video
} read_word;

// What the user has chosen. To change it, pass an edited copy to studio_change.
typedef struct {
    lf_settings settings; // studio_change sets its chain and its record; it owns its templates
    editable_chain chain;
    struct {
        read_word items[MOST_READ_WORDS];
        int count;
    } read_words;
} studio_setup;

// When the idle backend is timed. It starts afresh with each setup.
typedef struct {
    bool is_on; // someone sees the figures, and the outputs have time for it
    bool has_begun, has_failed;
    double next_ms;
    double idle_ms; // that it last took, or 0
} comparison;

// Once they have been edited, the settings have these in place of those that were given.
typedef struct {
    lf_boxes current; // numbered
    int last_edition, saved_edition;
    char saved_path[PATH_MAX];
} edited_boxes;

typedef struct undo_step undo_step;
typedef LF_LIST(undo_step *) undo_steps;

typedef struct {
    undo_steps earlier, later;
    int64_t changes; // counts them, those by undo and redo too
    double changed_ms;
    const void *last_slider; // the command, if the last change may merge with the next
} history;

// What `hide-this` was last given, so that the user can overrule how it is hidden.
typedef struct {
    AVFrame *frame; // null for none
    lf_rect area;
    hiding_manner manner;
    int word_count;  // that it has added
    int64_t changes; // of the history, with this one
} last_selection;

typedef struct {
    char path[PATH_MAX]; // empty if the input can have no project
    background_task task;
    project content;
    int64_t changes;              // of the history, as last written
    bool is_complete, has_failed; // the analysis then; the last attempt
} autosave;

// Completes the input's fingerprint during a review, so that saving seldom has to wait for that.
typedef struct {
    background_task task;
    bool has_begun; // for this input
    char video[PATH_MAX];
    fingerprint result;
} content_hashing;

typedef struct {
    background_task task;
    char use[16];
    const char *folder;
    const char *retry[4]; // the command that lacked the models, up to a null
} model_download;

typedef struct file_export file_export;

struct studio {
    studio_options options;
    lf_fair_lock lock;
    lf_filter_store store;
    studio_setup setup;
    edited_boxes boxes;
    path_selector *selector; // null beside an export, which has a pipeline of its own
    lf_live pipeline;
    transport transport;
    outputs outputs;
    comparison comparison;
    cpu_timer *cpu_timer; // null without a window or a GPU

    review review;
    review_searcher searcher;
    lf_sound_edits sound_edits; // those that were given, and the review's
    history history;
    last_selection selected;
    fingerprint fingerprint; // of the input when it was opened, if that can have a project
    content_hashing hashing;
    int64_t saved_changes; // of the history, when the project was last saved
    autosave autosave;
    file_export *export;   // null unless one waits or runs
    lf_error export_error; // of the last; its message is empty after a success
    model_download download;

    studio_view view;
    lf_queue *views;  // to the window, or null
    bool unpublished; // the view has changed
    bool shares;
    _Atomic double drawing_ms;

    bool unprocessed;    // the current frame has not been through the current setup
    bool forgets_tracks; // at the next frame
    double processed_ms; // when one last was
    int64_t setup_changes, commands, commands_in_effect; // counts
    const char *refusal; // the newest complaint about a user's filter on the device
    bool has_suggested_fast, quits, ended;
};

// In studio.c.

// After a failure, all stays as it was. Either way it takes over templates that are not its own.
bool studio_change(studio *self, studio_setup *wanted, lf_error *error);

// Gives a copy of a setup templates of its own.
bool own_templates(studio_setup *copy, lf_error *error);

// What the pipeline runs with: once the analysis is complete, nothing is searched for.
lf_settings running_settings(const lf_settings *settings, const review_plan *plan);

static inline bool has_unsaved_work(const studio *self)
{
    return self->review.is_on && self->saved_changes != self->history.changes;
}

static inline bool can_overrule_selection(const studio *self)
{
    return self->selected.frame && self->selected.changes == self->history.changes;
}

// Whether a filter that is on hides what is detected.
bool studio_hides_hits(const studio *self);

// A message is shown for a few seconds; an announcement is printed too.
void studio_tell(studio *self, const char *format, ...) LF_PRINTF(2);
void studio_announce(studio *self, const char *format, ...) LF_PRINTF(2);

// Lets the other threads in for a moment.
void studio_rest(studio *self);

// In commands/box.c. Brings the view up to date with the boxes and the input.
void show_boxes(studio *self);

// In commands/history.c.
void history_free(history *self);

// In commands/project.c. Call the first when an input has been opened without a project. The last
// writes now what is not kept yet.
void begin_work(studio *self);
bool open_project(studio *self, const char *path, const char *video, lf_error *error);
void poll_work(studio *self);
void flush_autosave(studio *self);

// In commands/export.c. The second cancels it and waits.
void poll_export(studio *self);
void end_export(studio *self);

// In commands/models.c.
void poll_download(studio *self);

// In commands/demo.c. The demo is plain if the command line has chosen no work for it.
bool studio_plays_plain_demo(const studio *self);
demo_job studio_demo_job(const studio *self);

// In comparison.c. The first takes each result's times, and the second is called often.
bool comparison_take(studio *self, const lf_request *request, const lf_result *result,
                     lf_error *error);
void comparison_collect(studio *self);

// In publishing.c.
bool studio_show(studio *self, const lf_result *result, lf_error *error);
void studio_publish(studio *self);
