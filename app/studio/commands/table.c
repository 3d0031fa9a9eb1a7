// The table of the studio's commands, which keys, mouse and the control socket all go through.
#include "studio/commands/commands.h"

#include "cli/records.h"
#include "cli/stopping.h"

static command_function list_commands, quit, cancel;

typedef enum {
    NEEDS_PLAYING = 1 << 0, // refused beside an export
    NEEDS_WINDOW = 1 << 1,
    CHANGES_FRAMES = NEEDS_PLAYING | 1 << 2, // there is an effect to wait for
    SAVES = NEEDS_PLAYING | 1 << 3,          // a failure is printed too
    EDITS = CHANGES_FRAMES | 1 << 4,         // it can be undone
    SLIDES = EDITS | 1 << 5,                 // together with its quick repetitions
} command_trait;

typedef struct {
    const char *name;
    const char *arguments; // those in brackets may be left out
    const char *help;
    command_function *run;
    unsigned traits;
} command_spec;

static const command_spec commands[] = {
    {"status", "", "what is playing, and how", report_status, 0},
    {"commands", "", "this list", list_commands, 0},
    {"quit", "[ask|discard]", "end the program; ask first about unsaved work, or forget it", quit,
     0},
    {"filters", "CHAIN", "replace the chain", set_filters, EDITS},
    {"add-filter", "CHAIN [PLACE]", "insert filters, or append them", add_filter, EDITS},
    {"remove-filter", "FILTER", "FILTER is a name, or a place from 1", remove_filter, EDITS},
    {"move-filter", "FILTER PLACE", "move it in the chain", move_filter, EDITS},
    {"switch-filter", "FILTER [on|off]", "a built-in one that is missing is added", switch_filter,
     EDITS},
    {"set-filter", "FILTER SETTING VALUE", "set one of its values", set_filter, SLIDES},
    {"change-filter", "FILTER SETTING STEPS", "raise or lower one", change_filter, SLIDES},
    {"fuse", "[on|off]", "fuse the filters, or run a pass for each", fuse_filters, CHANGES_FRAMES},
    {"backend", "[cpu|gpu]", "choose one, or else the other", choose_backend, CHANGES_FRAMES},
    {"preset", "FILE [keep]", "load it; parts that it lacks stay, and with keep all that hides",
     load_preset, EDITS},
    {"look", "NAME|none", "lay a look over the chain, in place of the last", choose_look, EDITS},
    {"demo", "[heavy|light]", "the demo's job for a GPU or for the CPU, or else the other",
     choose_demo_job, CHANGES_FRAMES},
    {"looks", "", "their names and files", list_looks, 0},
    {"template", "IMAGE", "search for this too", add_template, EDITS},
    {"select", "X,Y,W,H [add]", "search for this part of the picture", select_template, EDITS},
    {"remove-template", "", "remove the last template", remove_template, EDITS},
    {"min-score", "S|up|down", "the lowest score of a hit", set_min_score, SLIDES},
    {"perspective", "[on|off]", "find the templates from any side", set_perspective, EDITS},
    {"faces", "[on|off]", "search for faces", find_faces, EDITS},
    {"find", "KINDS [on|off]", "search for these too, as --find does", find_kinds, EDITS},
    {"words", "TEXT [on|off]", "search for this text too", find_words, EDITS},
    {"regex", "PATTERN [on|off]", "search for text that matches", find_pattern, EDITS},
    {"except", "TEXT [on|off]", "leave this text alone", except_text, EDITS},
    {"track", "X,Y,W,H[@TIME]|none", "follow what is there, from now or from then", track_target,
     EDITS},
    {"spare", "ID [on|off]", "let no filter go by what has the id", spare_id, EDITS},
    {"hide", "KINDS|background [on|off]", "find these and blur them; a file is analysed", hide,
     EDITS},
    {"hide-this", "X,Y,W,H [text|thing|follow]", "the same for this part of the picture", hide_this,
     EDITS},
    {"hide-as", "text|thing|follow", "overrule how that was last understood", hide_as, EDITS},
    {"analyze", "[on|off]", "search the whole file once, and play what was found", analyze,
     CHANGES_FRAMES},
    {"tracks", "", "their ids, places and times", list_tracks, NEEDS_PLAYING},
    {"move-track", "ID X,Y,W,H", "move all its boxes as this moves the present one", move_track,
     EDITS},
    {"follow-track", "ID X,Y,W,H", "follow it on from this place", follow_track, EDITS},
    {"time-track", "ID START-END", "shorten or lengthen it", set_track_times, EDITS},
    {"split-track", "ID", "give it a new id from this frame on", split_track, EDITS},
    {"delete-track", "ID", "remove it", delete_track, EDITS},
    {"doubts", "", "the moments at which something may be uncovered", list_doubts, NEEDS_PLAYING},
    {"fix-doubt", "PLACE", "cover it, or go on sparing; PLACE counts from 1", fix_doubt, EDITS},
    {"silence", "START-END", "take the sound out there", silence, EDITS},
    {"bleep", "START-END", "replace it by a tone", bleep, EDITS},
    {"restore-sound", "START-END", "take back the silences and bleeps that touch this",
     restore_sound, EDITS},
    {"undo", "", "take back the last change", undo, CHANGES_FRAMES},
    {"redo", "", "make it again", redo, CHANGES_FRAMES},
    {"export", "FILE [START-END] [copy] [replace]", "write the file once it is analysed",
     export_file, SAVES},
    {"save", "[FILE]", "write a project, NAME.lumafuse", save_project, SAVES},
    {"recover", "[on|off]", "go on with this video's unsaved work, or forget it", recover,
     CHANGES_FRAMES},
    {"get-models", "USE", "download them", get_models, NEEDS_PLAYING},
    {"cancel", "[export]", "leave a question and its download, or else stop the export", cancel,
     NEEDS_PLAYING},
    {"boxes", "", "their ids, places and times", list_boxes, NEEDS_PLAYING},
    {"add-box", "X,Y,W,H[@START-END]", "add a box", add_box, EDITS},
    {"set-box", "ID X,Y,W,H[@START-END]", "replace a box", set_box, EDITS},
    {"move-box", "ID RIGHT DOWN", "move all that has the id, by pixels", move_box, EDITS},
    {"remove-box", "ID", "remove all that has the id", remove_box, EDITS},
    {"save-boxes", "", "write them to boxes-NNNN.jsonl", save_boxes, SAVES},
    {"open", "INPUT [VIDEO]", "play another input, or a project, whose VIDEO may have moved",
     open_input, CHANGES_FRAMES},
    {"pause", "[on|off]", "stop the picture, or go on", pause_input, CHANGES_FRAMES},
    {"step", "[back]", "pause, or else show the next frame or the one before", step_input,
     CHANGES_FRAMES},
    {"seek", "T|+T|-T", "go to a time, or move by one", seek_input, CHANGES_FRAMES},
    {"mute", "[on|off]", "silence the sound", mute_sound, NEEDS_PLAYING | NEEDS_WINDOW},
    {"record", "[on|off]", "record to lumafuse-NNNN.mkv", record, SAVES | CHANGES_FRAMES},
    {"snapshot", "", "save the picture as lumafuse-NNNN.png", save_snapshot, SAVES},
    {"save-preset", "", "write the settings to a preset", save_preset, SAVES},
    {"export-command", "", "the command that exports this", print_export_command, NEEDS_PLAYING},
    {"overlay", "[on|off|auto|full|compact]", "show the timings and the buttons", show_overlay,
     NEEDS_WINDOW},
    {"help", "[on|off]", "show the keys", show_help, NEEDS_PLAYING | NEEDS_WINDOW},
    {"panel", "[on|off]", "show the chain's panel", show_panel, NEEDS_PLAYING | NEEDS_WINDOW},
    {"split", "[on|off|SHARE]", "before and after, with the line from 0 to 1", show_split,
     NEEDS_PLAYING | NEEDS_WINDOW},
    {"fullscreen", "[on|off]", "fill the screen", show_full_screen, NEEDS_WINDOW},
};

bool read_switch(const char *text, bool *value, lf_error *error)
{
    bool wanted = !*value;
    if (text && !parse_switch(NULL, text, &wanted, error))
        return lf_fail_usage(error, "expected on or off, not '%s'", text);
    *value = wanted;
    return true;
}

bool read_number(const char *text, double low, double high, double *value, lf_error *error)
{
    double number = 0;
    if (!parse_real(&(option_spec){.min = low, .max = high}, text, &number, error))
        return lf_fail_usage(error, "expected a number from %g to %g, not '%s'", low, high, text);
    *value = number;
    return true;
}

static bool list_commands(studio *self, command_call *call, lf_error *error)
{
    (void)self;
    json_t *list = json_array();
    for (const command_spec *spec = commands; spec < commands + LF_COUNT(commands); spec++)
        json_array_append_new(list, json_pack("{ssssss}", "name", spec->name, "arguments",
                                              spec->arguments, "help", spec->help));
    return json_object_set_new(call->answer, "commands", list) == 0 || lf_fail_memory(error);
}

static bool quit(studio *self, command_call *call, lf_error *error)
{
    const char *manner = call->arguments[0] ? call->arguments[0] : "";
    const bool asks = strcmp(manner, "ask") == 0, discards = strcmp(manner, "discard") == 0;
    if (manner[0] && !asks && !discards)
        return lf_fail_usage(error, "quit takes ask, discard or nothing, not '%s'", manner);
    if (asks && (has_unsaved_work(self) || self->export)) {
        self->view.question.kind = QUESTION_QUIT;
        return true;
    }
    if (discards) {
        self->saved_changes = self->history.changes;
        forget_recovery(self);
    }
    self->quits = true;
    if (self->view.is_export)
        request_stop();
    return true;
}

static bool cancel(studio *self, command_call *call, lf_error *error)
{
    const char *what = call->arguments[0];
    if (what && strcmp(what, "export") != 0)
        return lf_fail_usage(error, "cancel takes 'export' or nothing, not '%s'", what);
    if (what) {
        cancel_export(self);
    } else {
        self->download.task.cancel = true;
        self->view.question.kind = QUESTION_NONE;
    }
    return true;
}

static bool check_call(const studio *self, const command_spec *spec, const char *const *arguments,
                       lf_error *error)
{
    int least = 0, most = 0, count = 0;
    for (const char *word = spec->arguments; *word; word += strspn(word, " ")) {
        least += *word != '[';
        most++;
        word += strcspn(word, " ");
    }
    while (arguments[count])
        count++;
    if (count < least || count > most)
        return lf_fail_usage(error, "%s takes %s", spec->name,
                             most ? spec->arguments : "no argument");
    if ((spec->traits & NEEDS_PLAYING) && self->view.is_export)
        return lf_fail(error, "%s is not possible during an export", spec->name);
    if ((spec->traits & NEEDS_WINDOW) && !self->options.given->window)
        return lf_fail(error, "%s needs a window", spec->name);
    return !self->ended || lf_fail(error, "lumafuse is ending");
}

bool await_effect(studio *self, lf_error *error)
{
    const int64_t number = ++self->commands;
    // Without its input, the studio may never have a frame again.
    while (self->commands_in_effect < number && !self->ended && !self->view.input.is_lost)
        studio_rest(self);
    return self->commands_in_effect >= number || !self->ended ||
           lf_fail(error, "lumafuse is ending");
}

static bool run_with_undo(studio *self, const command_spec *spec, command_call *call,
                          lf_error *error)
{
    if ((spec->traits & EDITS) != EDITS)
        return spec->run(self, call, error);
    undo_step *before = undo_step_create(self, error);
    const int input = self->view.input.serial;
    const bool ok = before && spec->run(self, call, error);
    if (ok && input == self->view.input.serial)
        history_add(&self->history, &before, (spec->traits & SLIDES) == SLIDES ? spec : NULL);
    undo_step_destroy(&before);
    return ok;
}

static bool run(studio *self, const command_spec *spec, const studio_request *request,
                command_call *call, lf_error *error)
{
    const double message_until_ms = self->view.notices.message_until_ms;
    const char *refusal = self->refusal;
    const int64_t changes = self->setup_changes;
    const bool ok =
        check_call(self, spec, call->arguments, error) && run_with_undo(self, spec, call, error);
    // A command that fails halfway may have left the setup pointing into its store.
    if (((ok || changes != self->setup_changes) &&
         !lf_filter_store_adopt(&self->store, &call->store, error)) ||
        !ok)
        return false;
    if (self->view.notices.message_until_ms > message_until_ms)
        json_object_set_new(call->answer, "message", json_text(self->view.notices.message));
    if (!request->waits || (spec->traits & CHANGES_FRAMES) != CHANGES_FRAMES)
        return true;
    if (!await_effect(self, error))
        return false;
    if (self->refusal != refusal)
        lf_set_error(error, LF_ERROR_USER_FILTER, "%s", self->refusal);
    return self->refusal == refusal;
}

json_t *studio_command(studio *self, const studio_request *request, lf_error *error)
{
    const command_spec *spec = commands;
    while (spec < commands + LF_COUNT(commands) && strcmp(spec->name, request->words[0]) != 0)
        spec++;
    if (spec == commands + LF_COUNT(commands)) {
        (void)lf_fail_usage(error, "unknown command '%.100s'; 'commands' lists them",
                            request->words[0]);
        return NULL;
    }
    command_call call = {
        request->words + 1, {.folder = request->folder}, json_object(), request->waits};
    lf_lock(&self->lock);
    const bool ok =
        (call.answer || lf_fail_memory(error)) && run(self, spec, request, &call, error);
    if (!ok && !request->waits)
        ((spec->traits & SAVES) == SAVES ? studio_announce : studio_tell)(self, "%s",
                                                                          error->message);
    if (!ok && !request->waits && self->options.given->window && error->missing_models)
        offer_models(self, error->missing_models, request->words);
    studio_publish(self);
    lf_unlock(&self->lock);
    lf_filter_store_free(&call.store);
    if (!ok)
        json_decref(call.answer);
    return ok ? call.answer : NULL;
}
