// Exports the file that is under review, in the background, once its analysis has ended.
#include "studio/commands/commands.h"

#include "cli/carried.h"
#include "cli/option_checks.h"
#include "cli/records.h"
#include "export/export.h"

#include <libavutil/avstring.h>
#include <unistd.h>

struct file_export {
    background_task task; // not running while it waits for the analysis
    char path[PATH_MAX], project_path[PATH_MAX];
    options given; // it owns the boxes, the record and the edits of the sound
    char notice[256];
};

static void destroy(file_export **pointer)
{
    file_export *self = *pointer;
    if (!self)
        return;
    task_stop(&self->task);
    lf_boxes_free(&self->given.processing.boxes);
    lf_record_release(&self->given.processing.record);
    free(self->given.sink.sound_edits.items);
    free(self);
    *pointer = NULL;
}

void cancel_waiting_export(studio *self)
{
    if (self->export && !self->export->task.is_running)
        destroy(&self->export);
}

void cancel_export(studio *self)
{
    cancel_waiting_export(self);
    if (self->export)
        self->export->task.cancel = true;
}

void end_export(studio *self)
{
    destroy(&self->export);
}

static void note_progress(void *user, lf_progress progress)
{
    ((file_export *)user)->task.share = progress.share;
}

static bool write_file(void *argument, lf_error *error)
{
    file_export *self = argument;
    lf_hardware hardware;
    const export_setup setup = {&self->given, &hardware,
                                warnings,     .on_progress = note_progress,
                                .user = self, .cancel = &self->task.cancel};
    export_job *job = NULL;
    const bool ok = open_export_hardware(&hardware, &self->given, error) &&
                    (job = export_create(&setup, error)) && export_run(job, error);
    if (ok &&
        !explain_left_out(&self->given, job->totals.left_out, self->notice, sizeof self->notice))
        self->notice[0] = '\0';
    export_destroy(&job);
    lf_hardware_close(&hardware);
    return ok;
}

// The boxes would be in the wrong places, or end too early.
static bool check_unchanged(const studio *owner, lf_error *error)
{
    return !owner->fingerprint.samples[0] ||
           fingerprint_check_untouched(&owner->fingerprint,
                                       lf_input_local_path(owner->review.source.input.path), error);
}

// It searches for nothing: its regions are those that the window shows.
static bool start(studio *owner, file_export *self, lf_error *error)
{
    const lf_settings *settings = &owner->setup.settings;
    processing_options *processing = &self->given.processing;
    processing->chain = editable_chain_as_set(&owner->setup.chain);
    processing->all_boxes = settings->all_boxes;
    processing->has_boxes = settings->boxes != NULL;
    processing->record = lf_record_retain(settings->record);
    self->given.detects = lf_settings_give_regions(settings);
    return (processing->source.start == owner->review.source.start ||
            check_boxes_have_times(&owner->boxes.current, error)) &&
           check_unchanged(owner, error) && check_outputs(&self->given, error) &&
           lf_boxes_copy(&processing->boxes, &owner->boxes.current, error) &&
           lf_list_append(&self->given.sink.sound_edits, &owner->sound_edits, error) &&
           task_start(&self->task, write_file, self, error);
}

void poll_export(studio *self)
{
    file_export *own = self->export;
    const review_plan *plan = &self->review.plan;
    lf_error *error = &self->export_error;
    bool ok = false;
    self->view.export =
        (export_view){own != NULL, own ? task_progress_of(&own->task) : (task_progress){0}};
    if (!own)
        return;
    if (own->task.is_running) {
        if (!task_collect(&own->task))
            return;
        ok = own->task.ok;
        *error = own->task.error;
    } else if (!plan->outcome || plan_failure(plan)) {
        (void)lf_fail(error, "nothing was exported: %s",
                      plan->outcome ? plan_failure(plan) : "the analysis was cancelled");
    } else if (!plan_is_complete(plan) || self->review.is_stale || start(self, own, error)) {
        return;
    }
    if (ok) {
        if (own->notice[0])
            say("%s", own->notice);
        studio_announce(self, "exported %s", av_basename(own->path));
        error->message[0] = '\0';
    } else {
        studio_announce(self, "%s", error->message);
    }
    self->view.export.is_wanted = false;
    destroy(&self->export);
}

// From the command line it keeps the hardware, the encoder and what is carried over.
static options plain_options(const studio *self)
{
    const options *given = self->options.given;
    options result = options_default();
    result.processing.source = self->review.source;
    result.processing.source.is_watched = false;
    result.processing.hardware = given->processing.hardware;
    result.processing.boxes_path = given->processing.boxes_path;
    result.processing.preset_path = given->processing.preset_path;
    result.kept = given->kept;
    result.dropped = given->dropped;
    result.sink.is_plain_path = true;
    if (!given->sink.path)
        result.sink.encoder = given->sink.encoder;
    return result;
}

static bool read_arguments(const char *const *words, options *wanted, lf_error *error)
{
    lf_source_options *source = &wanted->processing.source;
    for (; *words; words++) {
        const double first = source->start, last = lf_part_end(source);
        double end = last;
        if (strcmp(*words, "copy") == 0) {
            wanted->sink.encoder = (lf_encoder_options){.codec = "copy"};
        } else if (strcmp(*words, "replace") == 0) {
            wanted->sink.mode = LF_OUTPUT_REPLACE;
        } else if (read_span(*words, &source->start, &end, error) &&
                   fmin(end, last) > fmax(source->start, first)) {
            source->start = fmax(source->start, first);
            source->duration = isfinite(fmin(end, last)) ? fmin(end, last) - source->start : 0;
        } else {
            return lf_fail_usage(
                error, "expected copy, replace or START-END within the video, not '%s'", *words);
        }
    }
    wanted->sink.start = source->start;
    wanted->sink.duration = source->duration;
    return true;
}

static bool await_export(studio *self, command_call *call, const char *path, lf_error *error)
{
    (void)lf_fail(&self->export_error, "the export was cancelled");
    while (self->export && !self->ended)
        studio_rest(self);
    if (self->export_error.message[0]) {
        *error = self->export_error;
        return false;
    }
    json_object_set_new(call->answer, "file", json_text(path));
    return true;
}

static bool check_path(const options *wanted, lf_error *error)
{
    const char *path = wanted->sink.path;
    return check_outputs(wanted, error) &&
           (wanted->sink.mode == LF_OUTPUT_REPLACE || access(path, F_OK) != 0 ||
            lf_fail(error, "%s exists; choose another name, or add 'replace'", path));
}

bool export_file(studio *self, command_call *call, lf_error *error)
{
    if (self->export)
        return lf_fail(error, "an export is already running");
    if (strcmp(call->arguments[0], "-") == 0)
        return lf_fail_usage(error, "export takes the name of a file");
    const char *path = lf_filter_store_path(&call->store, call->arguments[0], error);
    file_export *own = path ? lf_alloc(1, sizeof *own, error) : NULL;
    if (!own)
        return false;
    av_strlcpy(own->path, path, sizeof own->path);
    av_strlcpy(own->project_path, self->view.review.project_path, sizeof own->project_path);
    own->given = plain_options(self);
    own->given.sink.path = own->path;
    own->given.project_path = own->project_path[0] ? own->project_path : NULL;
    if (!read_arguments(call->arguments + 1, &own->given, error) ||
        !check_path(&own->given, error) || !start_review(self, error)) {
        destroy(&own);
        return false;
    }
    self->export = own;
    self->view.export.is_wanted = true;
    return !call->waits || await_export(self, call, path, error);
}
