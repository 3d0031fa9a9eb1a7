#include "export/export.h"

#include "cli/carried.h"
#include "cli/inputs.h"
#include "core/clock.h"
#include "device/upload.h"
#include "media/sound/microphone.h"

#include <libavutil/avstring.h>

// A step waits no longer for its frame, so that the progress is still shown.
static const double longest_step_ms = 100;

static bool is_watched(const options *given)
{
    return given->window || given->control_path;
}

static bool check_clearance(const lf_clearance *clearance, lf_error *error)
{
    return clearance->verdict == LF_CLEARED || lf_fail(error, "%s", clearance->reason);
}

static bool take_entry(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    export_job *self = user;
    // A frame that the gate will refuse ends the run now, and not after the whole analysis.
    lf_clearance clearance;
    lf_judge_frame(&clearance, &self->pipeline.asked, &self->pipeline.asked, entry->shortfall);
    return check_clearance(&clearance, error) && findings_add(&self->findings, entry, error);
}

static bool write_frame(export_job *self, const lf_result *result, lf_error *error)
{
    AVFrame *frame = result->is_copied
                         ? lf_copied_frame(self->copy_plan, (int)result->entry->frame.index, error)
                         : av_frame_clone(result->output);
    self->totals.copied += result->is_copied;
    self->totals.copyable += self->could_copy && lf_may_copy(result->workload, result->entry);
    return frame ? lf_writer_send(self->writer, (lf_item){.frame = frame}) : lf_fail_memory(error);
}

static bool take_result(void *user, const lf_result *result, lf_error *error)
{
    export_job *self = user;
    const lf_timed_frame *frame = &result->entry->frame;
    const long dropped = lf_run_dropped(self->run);
    if (!check_clearance(result->clearance, error))
        return false;
    stats_add(&self->stats, result, dropped);
    return reports_add(&self->reports, result, error) &&
           (!self->sound || lf_sound_writer_send(self->sound, frame,
                                                 frame->time - self->setup.given->sink.start)) &&
           (!self->front.studio || studio_watch(self->front.studio, result, dropped, error)) &&
           (!self->writer || write_frame(self, result, error));
}

static bool take_packet(void *user, AVPacket *packet)
{
    return lf_writer_send(((export_job *)user)->writer, (lf_item){.packet = packet});
}

static bool configure(export_job *self, lf_error *error)
{
    const export_setup *setup = &self->setup;
    const options *given = setup->given;
    const lf_source_info *info = lf_source_describe(self->source);
    if (!load_settings(given, setup->hardware, &info->format,
                       setup->is_one_of_many ? (lf_notifier){0} : setup->notifier, &self->settings,
                       error))
        return false;
    if (!options_filter(given))
        self->settings.chain.count = 0;
    self->pipeline.options = lf_run_setup_options(setup->hardware, info, setup->notifier);
    self->pipeline.options.rendering.profile = given->stats_path || is_watched(given);
    return lf_setup_configure(&self->pipeline, &self->settings, error);
}

// Makes the plan if a copy is wanted, or else notes whether one would have been possible.
static bool plan_copy(export_job *self, const lf_source_options *source, lf_error *error)
{
    const lf_sink_options *sink = &self->setup.given->sink;
    const lf_source_info *info = lf_source_describe(self->source);
    const bool is_resized = sink->size[0] || sink->size[1],
               changes_all = !lf_chain_is_idle(&self->pipeline.asked.chain, 0);
    lf_output_kind kind;
    if (!sink->path)
        return true;
    if (!lf_wants_copy(&sink->encoder)) {
        self->could_copy = !is_resized && !sink->encoder.codec && !sink->encoder.has_crf &&
                           lf_output_kind_of(sink->path, &sink->encoder, &kind, error) &&
                           lf_output_takes_copy(&kind) && lf_copy_check(source, info, error);
        return true;
    }
    if (is_resized || changes_all)
        return lf_fail_usage(error,
                             "--codec copy has nothing to copy, since %s changes every frame",
                             is_resized ? "--output-size" : "the chain");
    return (self->copy_plan = lf_copy_plan_create(source, info, error)) != NULL;
}

static bool open_run(export_job *self, const lf_source_options *source, lf_error *error)
{
    const options *given = self->setup.given;
    self->wants =
        (lf_wants){.output = given->sink.path || given->report_path, .preview = is_watched(given)};
    const lf_run_options run = {.setup = &self->pipeline,
                                .source = self->source,
                                .source_options = *source,
                                .floors = &self->findings.floors,
                                .segments = given->processing.segments,
                                .copy_plan = self->copy_plan,
                                .shows_copied_frames = given->report_path || is_watched(given),
                                .wants = &self->wants,
                                .on_entry = take_entry,
                                .on_result = take_result,
                                .on_packet = take_packet,
                                .user = self};
    return (self->run = lf_run_create(&run, error)) != NULL;
}

// For when a kernel or another output keeps the export from stopping.
static void rescue_video(void *argument)
{
    export_job *self = argument;
    char written[PATH_MAX] = "";
    lf_error error;
    pthread_mutex_lock(&self->finishing);
    if (self->sound) {
        lf_sound_writer_stop_capture(self->sound);
        lf_sound_writer_finish(self->sound);
    }
    if (self->writer)
        lf_writer_finish(self->writer);
    if (lf_sink_close(&self->sink, LF_OUTPUT_PARTIAL, written, &error) && written[0])
        say("interrupted; what was done is kept in %s", written);
}

static bool open_sink(export_job *self, lf_error *error)
{
    const options *given = self->setup.given;
    const lf_source_info *info = lf_source_describe(self->source);
    lf_sink_options wanted = given->sink;
    wanted.notifier = self->setup.notifier;
    wanted.copy_plan = self->copy_plan;
    wanted.left_out = parts_to_leave_out(given, hides_regions(&self->pipeline.asked.chain));
    const lf_sound_options sound = {.video = *info,
                                    .microphone = given->microphone,
                                    .edits = wanted.sound_edits,
                                    .is_left_out = wanted.left_out & LF_PART_SOUND,
                                    .notifier = wanted.notifier};
    wanted.adds_sound =
        lf_sound_origin_of(&sound) == LF_SOUND_MICROPHONE && lf_sink_holds_sound(&wanted);
    if (wanted.adds_sound && !lf_microphone_check(sound.microphone, error))
        return false;
    self->sink = lf_sink_open(&wanted, info, error);
    const bool is_regular = self->sink && lf_sink_is_regular(self->sink);
    if (!self->sink || !(self->writer = lf_writer_start(self->sink, error)) ||
        (wanted.adds_sound && !(self->sound = lf_sound_writer_start(self->sink, &sound, error))))
        return false;
    self->wants.touches = lf_sink_wants_touches(self->sink);
    if (is_regular)
        add_rescuer(&self->rescuer);
    return true;
}

static bool open_input(export_job *self, lf_error *error)
{
    const options *given = self->setup.given;
    lf_hardware *hardware = self->setup.hardware;
    lf_source_options source = input_options(given, hardware);
    source.notifier = self->setup.notifier;
    source.cancel = self->setup.cancel ? self->setup.cancel : source.cancel;
    source.want_packets = given->sink.path && lf_sink_holds_sound(&given->sink) &&
                          !lf_wants_copy(&given->sink.encoder);
    // A studio that watches reads the source's pixels, and on threads of its own.
    if (hardware->backend == LF_BACKEND_GPU && !is_watched(given))
        source.hwaccel.importer = lf_device_importer(hardware->device);
    return (self->source = lf_source_open(&source, error)) && configure(self, error) &&
           plan_copy(self, &source, error) && open_run(self, &source, error);
}

static bool open_outputs(export_job *self, lf_error *error)
{
    const options *given = self->setup.given;
    const lf_workload *workload = &self->pipeline.asked;
    const report_setup reported = {given,
                                   &self->settings,
                                   &lf_run_analysis(self->run)->timeline.labels,
                                   lf_detectors_labels(workload->detectors)->count,
                                   edit_clock_of(lf_source_describe(self->source)),
                                   (given->sink.path || given->report_path) &&
                                       lf_chain_hides_hits(&workload->chain),
                                   self->setup.part};
    findings_init(&self->findings, &reported, self->setup.notifier);
    front_end_open_window(&self->front, given);
    const studio_options watcher = {
        .given = given, .hardware = self->setup.hardware, .stats = &self->stats};
    return (!is_watched(given) || (self->front.studio = studio_create(&watcher, error))) &&
           front_end_connect(&self->front, given, error) &&
           reports_open(&self->reports, &reported, error) &&
           (!given->stats_path ||
            lf_output_open(&self->stats.file, given->stats_path, given->sink.mode, error)) &&
           (!given->sink.path || open_sink(self, error));
}

static bool export_frames(void *argument, lf_error *error)
{
    export_job *self = argument;
    bool ok = true;
    for (bool has_ended = false; ok && !has_ended;) {
        ok = lf_run_step(self->run, longest_step_ms, &has_ended, error);
        self->setup.on_progress(self->setup.user, lf_run_progress(self->run));
    }
    return ok && (!self->setup.cancel || !*self->setup.cancel ||
                  lf_fail(error, "the export was cancelled"));
}

static bool close_outputs(export_job *self, bool ok, lf_error *error)
{
    pthread_mutex_lock(&self->finishing);
    ok &= lf_sound_writer_stop(&self->sound, error);
    ok &= lf_writer_stop(&self->writer, error);
    // What a live source gave cannot be had again, so it is kept even if the source then failed.
    const bool live =
        self->source && lf_source_describe(self->source)->is_live && self->reports.frames > 0;
    self->is_cut_short = interrupted && !live && !self->setup.cancel;
    const lf_output_outcome outcome = !ok && !live                ? LF_OUTPUT_DISCARD
                                      : self->is_cut_short || !ok ? LF_OUTPUT_PARTIAL
                                                                  : LF_OUTPUT_COMPLETE;
    lf_error later;
    self->totals.left_out = self->sink ? lf_sink_left_out(self->sink) : 0;
    bool closed = lf_sink_close(&self->sink, outcome, self->written, ok ? error : &later);
    pthread_mutex_unlock(&self->finishing);
    closed &=
        reports_close(&self->reports, closed ? outcome : LF_OUTPUT_DISCARD, ok ? error : &later);
    closed &= stats_close(&self->stats, closed ? outcome : LF_OUTPUT_DISCARD, ok ? error : &later);
    if (!ok && closed && self->written[0])
        av_strlcatf(error->message, sizeof error->message, "; what came before is in %s",
                    self->written);
    return ok && closed;
}

static void count_totals(export_job *self)
{
    totals *own = &self->totals;
    own->copyable = lf_source_is_damaged(self->source) ? 0 : own->copyable;
    own->frames = self->stats.frames;
    own->hits = self->reports.seen_regions;
    own->dropped = self->stats.dropped;
    own->times = self->stats.total;
    own->backend = self->stats.backend;
    av_strlcpy(own->device, self->stats.device, sizeof own->device);
    own->decoder = lf_source_decoder(self->source);
    own->segments = lf_run_segment_count(self->run);
}

bool export_run(export_job *job, lf_error *error)
{
    const bool is_open = open_input(job, error) && open_outputs(job, error);
    job->started_ms = lf_now_ms();
    if (!close_outputs(job,
                       is_open && front_end_run(&job->front, lf_source_describe(job->source)->first,
                                                export_frames, job, error),
                       error))
        return false;
    count_totals(job);
    if (!job->is_cut_short)
        lf_analysis_conclude(lf_run_analysis(job->run));
    if (!job->is_cut_short && job->written[0])
        warn_of_missed_edits(job->setup.given, job->reports.start, job->reports.end,
                             job->setup.notifier);
    return true;
}

const char *export_partial_file(const export_job *job)
{
    const lf_output_file *hits = &job->reports.hits.file;
    return job->written[0] ? job->written : hits->temporary[0] ? hits->path : NULL;
}

export_job *export_create(const export_setup *setup, lf_error *error)
{
    export_job *self = lf_alloc(1, sizeof *self, error);
    if (self) {
        self->setup = *setup;
        self->rescuer = (rescuer){.call = rescue_video, .argument = self};
        pthread_mutex_init(&self->finishing, NULL);
    }
    return self;
}

void export_destroy(export_job **job)
{
    export_job *self = *job;
    if (!self)
        return;
    remove_rescuer(&self->rescuer);
    front_end_close(&self->front);
    window_close(&self->front.window);
    reports_free(&self->reports);
    lf_run_destroy(&self->run);
    lf_setup_free(&self->pipeline);
    lf_copy_plan_destroy(&self->copy_plan);
    lf_source_close(&self->source);
    lf_templates_free(&self->settings.detection.templates);
    free(self);
    *job = NULL;
}

bool open_export_hardware(lf_hardware *hardware, const options *given, lf_error *error)
{
    lf_hardware_options wanted = given->processing.hardware;
    wanted.any_device = lf_chain_has_trait(&given->processing.chain, LF_FROM_USER);
    return lf_hardware_open(hardware, &wanted, error);
}
