// Saves the studio's work as a project and opens one, and keeps unsaved work safe from a crash.
#include "studio/commands/commands.h"

#include "cli/messages.h"
#include "cli/records.h"
#include "core/clock.h"
#include "settings/box_file.h"
#include "settings/presets.h"
#include "settings/templates.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <unistd.h>

// Work is kept this long after its last change.
static const double autosave_delay_ms = 500;

static bool add_selection(project *result, selection_ref added, lf_error *error)
{
    const selection_ref *last =
        result->selections.count ? &result->selections.items[result->selections.count - 1] : NULL;
    if (added.area.w == 0)
        return lf_fail(error, "a project cannot hold what was selected in another video; open this "
                              "one in a new window");
    // The lines of one selection are words of their own.
    return (last && last->kind == added.kind && last->time == added.time &&
            lf_rect_equal(last->area, added.area)) ||
           lf_list_push(&result->selections, added, error);
}

static bool describe_settings(const studio *self, const char *path, project *result,
                              lf_error *error)
{
    const studio_setup *setup = &self->setup;
    const lf_templates *templates = &setup->settings.detection.templates;
    template_entry entries[LF_MAX_TEMPLATES];
    processing_options settings = current_processing(self, entries);
    bool ok = true;
    for (int i = 0; ok && i < templates->count; i++) {
        const lf_template *image = &templates->items[i];
        if (image->is_cut)
            ok = add_selection(result, selection_of(image), error);
        else
            entries[settings.templates.count++] = (template_entry){image->name, .own = image->own};
    }
    for (int i = 0; ok && i < setup->read_words.count; i++)
        ok = lf_texts_find(&setup->settings.detection.queries.words,
                           setup->read_words.items[i].text) < 0 ||
             add_selection(result, setup->read_words.items[i].origin, error);
    for (int i = 0; i < setup->read_words.count; i++)
        remove_text(&settings.queries.words, setup->read_words.items[i].text);
    return ok && (result->settings = preset_describe(&settings, path, error));
}

// Into an empty one.
static bool describe_work(const studio *self, const char *path, project *result, lf_error *error)
{
    const review *own = &self->review;
    av_strlcpy(result->video, own->source.input.path, sizeof result->video);
    result->fingerprint = self->fingerprint;
    result->start = own->source.start;
    result->duration = own->source.duration;
    result->stream = own->source.stream;
    result->deinterlace = own->source.deinterlace;
    bool ok = (self->fingerprint.samples[0] ||
               lf_fail(error, "a project needs a video that is one file")) &&
              describe_settings(self, path, result, error) &&
              lf_list_append(&result->edits, &own->edits, error) &&
              (!self->setup.settings.boxes ||
               (result->boxes = box_file_text(&self->boxes.current, error)));
    for (int i = 0; ok && i < own->plan.count; i++)
        ok = lf_list_push(&result->layers, (layer){0}, error) &&
             layer_copy(&result->layers.items[i], &own->plan.searches[i]->found, error);
    const lf_sound_edits *given = &self->options.given->sink.sound_edits;
    for (int i = 0; ok && i < given->count; i++) {
        const lf_sound_edit *each = &given->items[i];
        ok = lf_list_push(
            &result->edits,
            ((edit){each->is_bleep ? EDIT_BLEEP : EDIT_SILENCE, .start = fmax(each->start, 0),
                    .end = fmin(each->end, PROJECT_LATEST_TIME)}),
            error);
    }
    return ok;
}

void forget_recovery(studio *self)
{
    task_stop(&self->autosave.task);
    if (self->autosave.path[0])
        unlink(self->autosave.path);
    self->autosave.changes = self->history.changes;
    self->autosave.is_complete = plan_is_complete(&self->review.plan);
}

bool save_project(studio *self, command_call *call, lf_error *error)
{
    review_view *shown = &self->view.review;
    const char *name = call->arguments[0];
    if (!name && !shown->project_path[0])
        return lf_fail_usage(error,
                             "save takes a name such as talk." PROJECT_ENDING " the first time");
    const char *path = name ? lf_filter_store_path(&call->store, name, error)
                            : lf_filter_store_keep(&call->store, shown->project_path,
                                                   strlen(shown->project_path), error);
    project saved = {0};
    bool ok = path &&
              (is_project_name(path) ||
               lf_fail_usage(error, "a project's name ends in ." PROJECT_ENDING)) &&
              start_review(self, error) && describe_work(self, path, &saved, error);
    const int64_t changes = self->history.changes;
    lf_unlock(&self->lock);
    // If the video can no longer be read, the work is saved all the same.
    if (ok)
        (void)fingerprint_complete(&saved.fingerprint, lf_input_local_path(saved.video), NULL,
                                   &(lf_error){0});
    ok = ok && project_save(&saved, path, error);
    lf_lock(&self->lock);
    project_free(&saved);
    if (!ok)
        return false;
    if (changes == self->history.changes) {
        av_strlcpy(shown->project_path, path, sizeof shown->project_path);
        self->saved_changes = changes;
        forget_recovery(self);
    }
    studio_announce(self, "saved %s", path);
    json_object_set_new(call->answer, "file", json_text(path));
    return true;
}

static bool write_recovery(void *argument, lf_error *error)
{
    const autosave *self = argument;
    return project_overwrite(&self->content, self->path, error);
}

static void note_autosave(studio *self, bool ok, const lf_error *error)
{
    if (!ok && !self->autosave.has_failed)
        studio_announce(self, "unsaved work would not survive a crash: %s", error->message);
    self->autosave.has_failed = !ok;
}

static void start_autosave(studio *self)
{
    autosave *own = &self->autosave;
    const bool is_complete = plan_is_complete(&self->review.plan);
    if (!own->path[0] || !has_unsaved_work(self) ||
        (own->changes == self->history.changes && own->is_complete == is_complete))
        return;
    if (self->view.question.kind == QUESTION_RECOVERY)
        self->view.question.kind = QUESTION_NONE;
    own->changes = self->history.changes;
    own->is_complete = is_complete;
    project_free(&own->content);
    lf_error error;
    if (!lf_make_folders_for(own->path, 0700, &error) ||
        !describe_work(self, own->path, &own->content, &error) ||
        !task_start(&own->task, write_recovery, own, &error))
        note_autosave(self, false, &error);
}

static bool hash_content(void *argument, lf_error *error)
{
    content_hashing *self = argument;
    return fingerprint_complete(&self->result, self->video, &self->task.cancel, error);
}

// After a failure, saving tries again.
static void poll_hashing(studio *self)
{
    content_hashing *own = &self->hashing;
    if (task_collect(&own->task))
        self->fingerprint = own->result;
    if (own->has_begun || !self->review.is_on || !self->fingerprint.samples[0])
        return;
    own->has_begun = true;
    own->result = self->fingerprint;
    av_strlcpy(own->video, lf_input_local_path(self->review.source.input.path), sizeof own->video);
    (void)task_start(&own->task, hash_content, own, &(lf_error){0});
}

void poll_work(studio *self)
{
    poll_hashing(self);
    autosave *own = &self->autosave;
    if (task_collect(&own->task))
        note_autosave(self, own->task.ok, &own->task.error);
    if (!own->task.is_running && lf_now_ms() > self->history.changed_ms + autosave_delay_ms)
        start_autosave(self);
}

void flush_autosave(studio *self)
{
    task_stop(&self->autosave.task);
    start_autosave(self);
    task_stop(&self->autosave.task);
    project_free(&self->autosave.content);
}

// The fingerprint is null unless a project has brought it.
static void begin_with(studio *self, const char *project_path, const fingerprint *known)
{
    const char *video = lf_input_local_path(self->transport.source.input.path);
    autosave *own = &self->autosave;
    searcher_cancel(&self->searcher);
    task_stop(&self->hashing.task);
    self->hashing.has_begun = false;
    cancel_waiting_export(self);
    history_free(&self->history);
    self->review.source = self->transport.source;
    self->saved_changes = own->changes = self->history.changes;
    av_strlcpy(self->view.review.project_path, project_path, sizeof self->view.review.project_path);
    if (known)
        self->fingerprint = *known;
    if (!self->view.review.is_possible ||
        !(known || fingerprint_take(&self->fingerprint, video, &(lf_error){0})) ||
        !find_recovery_file(own->path, video))
        self->fingerprint.samples[0] = own->path[0] = '\0';
    self->view.question.kind =
        own->path[0] && access(own->path, F_OK) == 0 ? QUESTION_RECOVERY : QUESTION_NONE;
}

void begin_work(studio *self)
{
    begin_with(self, "", NULL);
}

// All that a project needs from files.
typedef struct {
    project saved;
    playback input;
    processing_options given;
    studio_setup setup;
    review review;
} opened_project;

static bool restore_selection(opened_project *self, lf_source *source, selection_ref wanted,
                              const lf_hardware_options *hardware, lf_error *error)
{
    lf_item item = {0};
    selected_text text;
    bool ok = (lf_source_describe(source)->is_still ||
               lf_source_seek(source, lf_time_within_frame(wanted.time), error)) &&
              lf_source_read(source, &item, error) &&
              ((item.frame && lf_rect_encloses(lf_frame_bounds(item.frame), wanted.area)) ||
               lf_fail(error, "a selection lies outside the video"));
    if (ok && wanted.kind == SELECTED_TEXT)
        ok = read_selected_text(&text, item.frame, wanted.area, *hardware, error) &&
             (text.count > 0 || lf_fail(error, "a selected text can no longer be read")) &&
             add_selected_text(&self->setup, &text, wanted, &self->given.store, error);
    else if (ok)
        ok = cut_selection(&self->setup.settings.detection.templates, wanted.kind, item.frame,
                           wanted.area, error);
    lf_item_free(&item);
    return ok;
}

static bool restore_selections(opened_project *self, const lf_hardware_options *hardware,
                               lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < self->saved.selections.count; i++) {
        lf_source *source = lf_source_open(&self->input.options, error);
        ok = source &&
             restore_selection(self, source, self->saved.selections.items[i], hardware, error);
        lf_source_close(&source);
    }
    return ok;
}

// It needs no lock.
static bool read_project(opened_project *self, const studio_options *studio_wants,
                         lf_source_options source, const char *path, const char *video,
                         lf_error *error)
{
    project *saved = &self->saved;
    processing_options *given = &self->given;
    if (!project_load(saved, path, error) || !project_find_video(saved, path, video, error) ||
        !project_check_video(saved, path, error))
        return false;
    project_choose_input(saved, &source);
    if (!(source.input.path =
              lf_filter_store_keep(&given->store, saved->video, strlen(saved->video), error)) ||
        !playback_open(&self->input, &source, error) ||
        !preset_read(given, path, saved->settings, error) ||
        (saved->boxes &&
         !box_file_parse(&given->boxes, "the project's boxes", saved->boxes, warnings, error)))
        return false;
    const lf_format *format = &lf_source_describe(self->input.source)->format;
    number_boxes(&given->boxes);
    self->setup.settings = processing_settings(given, studio_wants->hardware, format);
    editable_chain_init(&self->setup.chain, &given->chain);
    self->review = (review){true, self->input.options, .edits = saved->edits};
    saved->edits = (edits){0};
    return lf_chain_prepare_assets(&given->chain, format, warnings, error) &&
           load_templates(&given->templates, format, warnings,
                          &self->setup.settings.detection.templates, error) &&
           restore_selections(self, &studio_wants->given->processing.hardware, error) &&
           review_take_layers(&self->review, &self->setup.settings, saved->layers.items,
                              saved->layers.count, error);
}

// No frame of the video is filtered with other settings than the project's.
static bool take_project_over(studio *self, opened_project *opened, lf_error *error)
{
    studio_setup wanted = opened->setup;
    wanted.settings.backend = self->setup.settings.backend;
    if (!lf_filter_store_adopt(&self->store, &opened->given.store, error))
        return false;
    opened->setup.settings.detection.templates = (lf_templates){0};
    flush_autosave(self);
    FFSWAP(review, self->review, opened->review);
    if (change_with_boxes(self, &wanted, opened->saved.boxes ? &opened->given.boxes : NULL, error))
        return transport_switch(self, &opened->input, error);
    FFSWAP(review, self->review, opened->review);
    return false;
}

// `saved_as` is where the work is saved from then on, and may be empty.
static bool load_project(studio *self, const char *path, const char *video, const char *saved_as,
                         lf_error *error)
{
    opened_project *opened = lf_alloc(1, sizeof *opened, error);
    if (!opened)
        return false;
    opened->given = processing_defaults;
    const lf_source_options source = self->transport.source;
    lf_unlock(&self->lock);
    bool ok = read_project(opened, &self->options, source, path, video, error);
    lf_lock(&self->lock);
    if (!ok && !video && opened->saved.settings && !opened->input.source &&
        error->number == ENOENT) {
        question_view *question = &self->view.question;
        question->kind = QUESTION_VIDEO;
        av_strlcpy(question->subject, path, sizeof question->subject);
        av_strlcpy(question->text, av_basename(opened->saved.video), sizeof question->text);
    }
    ok = ok && take_project_over(self, opened, error);
    if (ok)
        begin_with(self, saved_as, &opened->saved.fingerprint);
    lf_templates_free(&opened->setup.settings.detection.templates);
    review_free(&opened->review);
    playback_close(&opened->input);
    processing_free(&opened->given);
    project_free(&opened->saved);
    free(opened);
    return ok;
}

bool open_project(studio *self, const char *path, const char *video, lf_error *error)
{
    return load_project(self, path, video, path, error);
}

bool recover(studio *self, command_call *call, lf_error *error)
{
    char path[PATH_MAX], project_path[PATH_MAX];
    bool is_wanted = false;
    av_strlcpy(path, self->autosave.path, sizeof path);
    av_strlcpy(project_path, self->view.review.project_path, sizeof project_path);
    if (!read_switch(call->arguments[0], &is_wanted, error))
        return false;
    if (self->view.question.kind != QUESTION_RECOVERY)
        return lf_fail(error, "there is no unsaved work to recover");
    if (is_wanted &&
        !load_project(self, path, lf_input_local_path(self->transport.source.input.path),
                      project_path, error))
        return false;
    if (is_wanted)
        self->saved_changes--;
    else
        forget_recovery(self);
    self->view.question.kind = QUESTION_NONE;
    return true;
}
