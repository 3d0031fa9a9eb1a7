// The commands that keep something: frames, or the settings as a preset or a command line.
#include "studio/commands/commands.h"

#include "cli/messages.h"
#include "cli/options.h"
#include "cli/records.h"
#include "settings/presets.h"

#include <unistd.h>

bool record(studio *self, command_call *call, lf_error *error)
{
    const bool was_on = self->outputs.recording.sink != NULL;
    bool on = was_on;
    if (!read_switch(call->arguments[0], &on, error))
        return false;
    if (on && !was_on)
        return outputs_start_recording(self, error);
    return on || outputs_stop_recording(self) || lf_fail(error, "the recording is incomplete");
}

// The caller frees it.
static AVFrame *take_snapshot(studio *self, lf_error *error)
{
    outputs *sinks = &self->outputs;
    sinks->snapshots_wanted++;
    self->unprocessed = true;
    bool ok = await_effect(self, error);
    // That does not wait while the input is lost, but its last frame still stands.
    while (ok && self->unprocessed && self->view.picture.source && !self->ended)
        studio_rest(self);
    sinks->snapshots_wanted--;
    const lf_clearance *clearance = &self->view.notices.clearance;
    ok = ok && (sinks->snapshot ||
                lf_fail(error, "no picture was saved: %s",
                        clearance->verdict == LF_CLEARED ? "there is none" : clearance->reason));
    AVFrame *frame = ok ? av_frame_clone(sinks->snapshot) : NULL;
    if (ok && !frame)
        (void)lf_fail_memory(error);
    return frame;
}

bool save_snapshot(studio *self, command_call *call, lf_error *error)
{
    static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER;
    AVFrame *frame = take_snapshot(self, error);
    if (!frame)
        return false;
    char path[PATH_MAX];
    lf_unlock(&self->lock);
    pthread_mutex_lock(&naming);
    unused_name(path, "lumafuse", "png");
    const bool ok = lf_save_image(frame, path, error);
    pthread_mutex_unlock(&naming);
    lf_lock(&self->lock);
    av_frame_free(&frame);
    if (ok) {
        studio_announce(self, "saved %s", path);
        json_object_set_new(call->answer, "file", json_text(path));
    }
    return ok;
}

processing_options current_processing(const studio *self, template_entry *entries)
{
    const lf_settings *settings = &self->setup.settings;
    processing_options result = self->options.given->processing;
    result.source = self->transport.source;
    result.chain = editable_chain_as_set(&self->setup.chain);
    result.chooses_chain = true;
    result.has_boxes = settings->boxes != NULL;
    result.search = settings->detection.search;
    result.queries = settings->detection.queries;
    result.tracking = settings->tracking;
    result.all_boxes = settings->all_boxes;
    result.templates = (template_entries){.items = entries};
    return result;
}

// The options that would start the studio as it is now; they borrow from it and from `entries`.
// Templates that were cut from the picture are first saved, under names that begin with `stem`.
static bool current_options(studio *self, const char *stem, options *result,
                            template_entry entries[LF_MAX_TEMPLATES], lf_error *error)
{
    lf_settings *settings = &self->setup.settings;
    *result = *self->options.given;
    result->processing = current_processing(self, entries);
    if (self->setup.read_words.count > 0)
        return lf_fail(error, "that would repeat a text which is hidden; save a project instead");
    for (int i = 0; i < settings->detection.templates.count; i++) {
        lf_template *image = &settings->detection.templates.items[i];
        char path[PATH_MAX];
        unused_name(path, stem, "png");
        if (image->is_cut && !lf_template_save(image, path, settings->format.matrix, error))
            return false;
        // The demo brings its own template along.
        if (self->options.given->processing.source.input.path || access(image->name, F_OK) == 0)
            entries[result->processing.templates.count++] =
                (template_entry){image->name, .own = image->own};
    }
    return true;
}

bool print_export_command(studio *self, command_call *call, lf_error *error)
{
    options settings;
    template_entry entries[LF_MAX_TEMPLATES];
    if (self->review.edits.count > 0)
        return lf_fail(error,
                       "a command cannot hold the edits; save a project, and export that with -o");
    if (!current_options(self, "template", &settings, entries, error) ||
        !save_changed_boxes(self, error))
        return false;
    if (self->boxes.current.edition > 0)
        settings.processing.boxes = (lf_boxes){.path = self->boxes.saved_path};
    for (int i = 0; i < settings.processing.templates.count; i++)
        if (lf_own_options_any(&entries[i].own))
            return lf_fail(error,
                           "%s has settings of its own: save a preset, and export with --preset",
                           entries[i].path);
    lf_chain_resolve_auto(&settings.processing.chain,
                          lf_settings_give_regions(&self->setup.settings));
    AVBPrint line;
    av_bprint_init(&line, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&line, "lumafuse");
    describe_as_options(&settings, &line);
    av_bprintf(&line, " -o out.%s", self->transport.info.is_still ? "png" : "mp4");
    print_line("%s", line.str);
    fflush(stdout);
    json_object_set_new(call->answer, "command", json_text(line.str));
    studio_tell(self, "the export command is in the terminal%s",
                self->setup.settings.spared.count
                    ? "; it spares nothing, since an export has other ids"
                    : "");
    av_bprint_finalize(&line, NULL);
    return true;
}

bool save_preset(studio *self, command_call *call, lf_error *error)
{
    const char *path = self->options.given->new_preset_path;
    template_entry entries[LF_MAX_TEMPLATES];
    char numbered[PATH_MAX], stem[PATH_MAX];
    unused_name(numbered, "lumafuse", "json");
    path = path ? path : numbered;
    const char *slash = strrchr(path, '/');
    snprintf(stem, sizeof stem, "%.*stemplate", slash ? (int)(slash - path) + 1 : 0, path);
    options settings;
    // A file named by --save-preset is the one that was written at the start.
    if (!current_options(self, stem, &settings, entries, error) ||
        !preset_save(&settings.processing, path,
                     path == numbered ? LF_OUTPUT_NEW : LF_OUTPUT_REPLACE, warnings, error))
        return false;
    studio_announce(self, "saved %s", path);
    json_object_set_new(call->answer, "file", json_text(path));
    return true;
}

bool studio_save(studio *self)
{
    const char *preset = self->options.given->new_preset_path;
    lf_error error;
    lf_lock(&self->lock);
    const bool recorded = outputs_stop_recording(self);
    // In a review, the boxes belong to the project.
    bool saved = self->review.is_on || save_changed_boxes(self, &error);
    saved &= !preset || strcmp(preset, "-") == 0 || save_preset(self, &(command_call){0}, &error);
    lf_unlock(&self->lock);
    if (!saved)
        say("%s", error.message);
    return recorded && saved;
}
