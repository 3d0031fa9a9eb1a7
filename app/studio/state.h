// The inside of a studio. Everything is under its lock, unless it says otherwise.
#pragma once

#include "core/threads.h"
#include "studio/cpu_timer.h"
#include "studio/outputs.h"
#include "studio/studio.h"
#include "studio/transport.h"

// What the user has chosen. To change it, pass an edited copy to studio_change.
typedef struct {
    lf_settings settings; // its chain follows from the other, and it owns its templates
    editable_chain chain;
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
    int saved_edition;
    char saved_path[PATH_MAX];
} edited_boxes;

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

    studio_view view;
    lf_queue *views;  // to the window, or null
    bool unpublished; // the view has changed
    bool shares;
    _Atomic double drawing_ms;

    bool unprocessed;    // the current frame has not been through the current setup
    bool forgets_tracks; // at the next frame
    double processed_ms; // when one last was
    int64_t commands, commands_in_effect; // counts
    const char *refusal; // the newest complaint about a user's filter on the device
    bool has_suggested_fast, quits, ended;
};

// In studio.c.

// After a failure, all stays as it was. Either way it takes over templates that are not its own.
bool studio_change(studio *self, studio_setup *wanted, lf_error *error);

// Whether a filter that is on hides what is detected.
bool studio_hides_hits(const studio *self);

// A message is shown for a few seconds; an announcement is printed too.
void studio_tell(studio *self, const char *format, ...) LF_PRINTF(2);
void studio_announce(studio *self, const char *format, ...) LF_PRINTF(2);

// Lets the other threads in for a moment.
void studio_rest(studio *self);

// In commands/box.c. Brings the view up to date with the boxes and the input.
void show_boxes(studio *self);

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
