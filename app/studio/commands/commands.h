// The functions behind the table of commands, and what they share. Each is called with the studio's
// lock, and gives it up around anything that may wait, such as reading a file.
#pragma once

#include "cli/looks.h"
#include "studio/state.h"

typedef struct {
    const char *const *arguments; // as many as the table allows, up to a null
    lf_filter_store store; // for what it loads and the paths it resolves; the studio adopts it
    json_t *answer;
    bool waits; // see studio_request
} command_call;

typedef bool command_function(studio *self, command_call *call, lf_error *error);

// In chain.c.
command_function set_filters, add_filter, remove_filter, move_filter, switch_filter, set_filter,
    change_filter, fuse_filters, choose_backend;

// Switches a built-in filter on, adding it if the chain lacks it.
bool switch_filter_on(editable_chain *chain, const char *name, lf_error *error);

// In template.c.
command_function add_template, select_template, remove_template, set_min_score, set_perspective,
    spare_id;

// X,Y,W,H within the picture that is shown.
bool read_selected_area(const studio *self, const char *text, lf_rect *area, lf_error *error);

// With a first template, `on=auto` would turn from the whole picture to the hits. Returns a filter
// that is kept from that, or null.
const lf_filter *keep_hiding_everything(const studio *self, editable_chain *chain);

// Does that, and switches `highlight` on if nothing would show the regions.
bool prepare_for_regions(const studio *self, editable_chain *chain, const lf_filter **kept,
                         lf_error *error);

// `kept` is what that has given.
void tell_of_search(studio *self, const char *news, const lf_filter *kept);

// In find.c.
command_function find_kinds, find_faces, find_words, find_pattern, except_text, track_target;

void remove_text(lf_texts *list, const char *text);
bool add_target(lf_settings *settings, lf_target target, lf_error *error);

// In hide.c.
command_function hide, hide_this, hide_as;

// Makes the chain hide the regions, unless it does.
bool prepare_to_hide(const studio *self, editable_chain *chain, lf_error *error);

// Makes the setup search for each line, which the store keeps.
bool add_selected_text(studio_setup *setup, const selected_text *text, selection_ref origin,
                       lf_filter_store *store, lf_error *error);

// In tracks.c.
command_function analyze, list_tracks, list_doubts, spare_tracks, delete_track, split_track,
    move_track, set_track_times, follow_track, fix_doubt, silence, bleep, restore_sound;

// Switches the review on, and tries again the searches that have failed.
bool start_review(studio *self, lf_error *error);

// In history.c.
command_function undo, redo;

undo_step *undo_step_create(const studio *owner, lf_error *error);
void undo_step_destroy(undo_step **self);

// Counts a change, and may take over the snapshot from before it. Changes in quick succession by
// the same `slider`, which may be null, are undone as one.
void history_add(history *self, undo_step **before, const void *slider);

// In project.c.
command_function save_project, recover;

void forget_recovery(studio *self);

// In export.c.
command_function export_file;

// The first leaves one that is already running.
void cancel_waiting_export(studio *self);
void cancel_export(studio *self);

// In models.c.
command_function get_models;

// Asks the user whether to download them, and afterwards to try those words again.
void offer_models(studio *self, const char *use, const char *const *words);

// In box.c.
command_function add_box, set_box, move_box, remove_box, list_boxes, save_boxes;

// Like studio_change. After a success it has taken over the boxes, which are null for none.
bool change_with_boxes(studio *self, studio_setup *wanted, lf_boxes *boxes, lf_error *error);

// Unless they are as they were given, or last saved.
bool save_changed_boxes(studio *self, lf_error *error);

// In preset.c.
command_function load_preset, choose_look, list_looks;

// The call's store gets what the steps point to.
bool read_look(studio *self, command_call *call, const look *wanted, lf_chain *steps,
               lf_error *error);

// Lays the steps over the chain, in place of the last look.
bool apply_look(studio *self, const char *name, const lf_chain *steps, lf_error *error);

// In demo.c.
command_function choose_demo_job;

// Takes the filters of the demo's job off, and its template too unless the user has built on it.
bool leave_demo_job(studio *self, lf_error *error);

// In transport.c.
command_function open_input, pause_input, step_input, seek_input, mute_sound;

// In saving.c.
command_function record, save_snapshot, save_preset, print_export_command;

// The settings as they are now, with room for templates in `entries` but none listed yet.
processing_options current_processing(const studio *self, template_entry *entries);

// In window.c.
command_function show_overlay, show_help, show_panel, show_split, show_full_screen;

// As --overlay spells it.
const char *overlay_name(const view_switches *shows);

// In status.c.
command_function report_status;

// In table.c.

// `text` is on or off, or null for the opposite of `value`.
bool read_switch(const char *text, bool *value, lf_error *error);

// A number within the limits, both included.
bool read_number(const char *text, double low, double high, double *value, lf_error *error);

// Waits until frames show all that has been asked so far.
bool await_effect(studio *self, lf_error *error);
