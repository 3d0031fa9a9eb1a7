// Takes the whole input to files and reports, as fast as it goes.
#include "cli/commands.h"

#include "cli/carried.h"
#include "cli/inputs.h"
#include "cli/stopping.h"
#include "core/clock.h"
#include "device/upload.h"
#include "front_end.h"
#include "media/sound/microphone.h"
#include "media/write/writer.h"
#include "pipeline/run.h"
#include "report/findings.h"
#include "report/reports.h"

#include <libavutil/avstring.h>

typedef struct {
    const options *given;
    lf_hardware hardware;
    lf_source *source;
    lf_settings settings;
    lf_setup setup;
    lf_wants wants;
    lf_run *run;
    int64_t analysed; // frames
    lf_sink *sink;
    lf_writer *writer;
    lf_sound_writer *sound;    // of a microphone; a file's sound comes as packets
    pthread_mutex_t finishing; // the sink
    reports reports;
    stats stats;
    findings findings;
    front_end front;
    double started_ms;
} export_run;

static bool is_watched(const options *given)
{
    return given->window || given->control_path;
}

// A file may be analysed well ahead of its results, and each counts for half.
static void show_run_progress(const export_run *self)
{
    show_progress(lf_run_progress(self->run).share, (self->analysed + self->stats.frames) / 2,
                  (lf_now_ms() - self->started_ms) / 1000);
}

static bool check_clearance(const lf_clearance *clearance, lf_error *error)
{
    return clearance->verdict == LF_CLEARED || lf_fail(error, "%s", clearance->reason);
}

static bool take_entry(void *user, const lf_timeline_entry *entry, lf_error *error)
{
    export_run *self = user;
    self->analysed++;
    show_run_progress(self);
    // A frame that the gate will refuse ends the run now, and not after the whole analysis.
    lf_clearance clearance;
    lf_judge_frame(&clearance, &self->setup.asked, &self->setup.asked, entry->shortfall);
    return check_clearance(&clearance, error) && findings_add(&self->findings, entry, error);
}

static bool write_frame(export_run *self, const AVFrame *output, lf_error *error)
{
    AVFrame *copy = av_frame_clone(output);
    return copy ? lf_writer_send(self->writer, (lf_item){.frame = copy}) : lf_fail_memory(error);
}

static bool take_result(void *user, const lf_result *result, lf_error *error)
{
    export_run *self = user;
    const lf_timed_frame *frame = &result->entry->frame;
    const long dropped = lf_run_dropped(self->run);
    if (!check_clearance(result->clearance, error))
        return false;
    stats_add(&self->stats, result, dropped);
    show_run_progress(self);
    return reports_add(&self->reports, result, error) &&
           (!self->sound ||
            lf_sound_writer_send(self->sound, frame, frame->time - self->given->sink.start)) &&
           (!self->front.studio || studio_watch(self->front.studio, result, dropped, error)) &&
           (!self->writer || write_frame(self, result->output, error));
}

static bool take_packet(void *user, AVPacket *packet)
{
    return lf_writer_send(((export_run *)user)->writer, (lf_item){.packet = packet});
}

static bool open_run(export_run *self, const lf_source_options *source, lf_error *error)
{
    const options *given = self->given;
    const lf_source_info *info = lf_source_describe(self->source);
    if (!load_settings(given, &self->hardware, &info->format, &self->settings, error))
        return false;
    if (!options_filter(given))
        self->settings.chain.count = 0;
    self->setup.options = lf_run_setup_options(&self->hardware, info, warnings);
    self->setup.options.rendering.profile = given->stats_path || is_watched(given);
    self->wants =
        (lf_wants){.output = given->sink.path || given->report_path, .preview = is_watched(given)};
    const lf_run_options run = {.setup = &self->setup,
                                .source = self->source,
                                .source_options = *source,
                                .floors = &self->findings.floors,
                                .segments = given->processing.segments,
                                .wants = &self->wants,
                                .on_entry = take_entry,
                                .on_result = take_result,
                                .on_packet = take_packet,
                                .user = self};
    return lf_setup_configure(&self->setup, &self->settings, error) &&
           (self->run = lf_run_create(&run, error));
}

// For when a kernel or another output keeps the export from stopping.
static void rescue_video(void *argument)
{
    export_run *self = argument;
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

static bool open_sink(export_run *self, lf_sink_options wanted, const lf_source_info *info,
                      lf_error *error)
{
    const lf_sound_options sound = {.video = *info,
                                    .microphone = self->given->microphone,
                                    .edits = wanted.sound_edits,
                                    .is_left_out = wanted.left_out & LF_PART_SOUND,
                                    .notifier = warnings};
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
        set_rescue(rescue_video, self);
    return true;
}

static bool open_all(export_run *self, lf_error *error)
{
    const options *given = self->given;
    lf_hardware_options hardware = given->processing.hardware;
    hardware.any_device = lf_chain_has_trait(&given->processing.chain, LF_FROM_USER);
    if (!lf_hardware_open(&self->hardware, &hardware, error))
        return false;
    lf_source_options source = input_options(given, &self->hardware);
    lf_sink_options sink = given->sink;
    sink.notifier = warnings;
    source.want_packets = sink.path && lf_sink_holds_sound(&sink);
    // A studio that watches reads the source's pixels, and on threads of its own.
    if (self->hardware.backend == LF_BACKEND_GPU && !is_watched(given))
        source.hwaccel.importer = lf_device_importer(self->hardware.device);
    self->source = lf_source_open(&source, error);
    const lf_source_info *info = self->source ? lf_source_describe(self->source) : NULL;
    if (!info || !open_run(self, &source, error))
        return false;
    const lf_workload *workload = &self->setup.asked;
    sink.left_out = parts_to_leave_out(given, hides_regions(&workload->chain));
    const report_setup reported = {given,
                                   &self->settings,
                                   &lf_run_analysis(self->run)->timeline.labels,
                                   lf_detectors_labels(workload->detectors)->count,
                                   edit_clock_of(info),
                                   (sink.path || given->report_path) &&
                                       lf_chain_hides_hits(&workload->chain)};
    findings_init(&self->findings, given, &self->settings.detection.templates, reported.labels,
                  reported.sought_labels, reported.hides || given->report_path);
    front_end_open_window(&self->front, given);
    const studio_options watcher = {
        .given = given, .hardware = &self->hardware, .stats = &self->stats};
    return (!is_watched(given) || (self->front.studio = studio_create(&watcher, error))) &&
           front_end_connect(&self->front, given, error) &&
           reports_open(&self->reports, &reported, error) &&
           (!given->stats_path ||
            lf_output_open(&self->stats.file, given->stats_path, sink.mode, error)) &&
           (!sink.path || open_sink(self, sink, info, error));
}

static void summarise(const export_run *self, const char *written)
{
    const stats *totals = &self->stats;
    const double seconds = (lf_now_ms() - self->started_ms) / 1000;
    char line[PATH_MAX + 1024];
    snprintf(line, sizeof line, "%" PRId64 " frame%s in %.2f s (%.0f fps)", totals->frames,
             totals->frames == 1 ? "" : "s", seconds, (double)totals->frames / seconds);
    if (totals->dropped)
        av_strlcatf(line, sizeof line, ", %ld dropped", totals->dropped);
    if (self->given->detects)
        av_strlcatf(line, sizeof line, ", %" PRId64 " hit%s", self->reports.seen_regions,
                    self->reports.seen_regions == 1 ? "" : "s");
    if (totals->frames)
        av_strlcatf(line, sizeof line, ", backend %s: %s", lf_backend_name(totals->backend),
                    totals->device);
    if (self->hardware.reason[0])
        av_strlcatf(line, sizeof line, " (%s)", self->hardware.reason);
    if (lf_reused_share(&totals->total) >= 0.005)
        av_strlcatf(line, sizeof line, ", %.0f%% of the search reused",
                    100 * lf_reused_share(&totals->total));
    if (self->given->processing.source.hwaccel.kind != LF_HWACCEL_NONE)
        av_strlcatf(line, sizeof line, "; decoder: %s", lf_source_decoder(self->source));
    if (written[0] && strcmp(written, "-") != 0)
        av_strlcatf(line, sizeof line, "; wrote %s", written);
    say("%s", line);
}

static exit_status conclude(export_run *self, bool ok, lf_error *error)
{
    pthread_mutex_lock(&self->finishing);
    ok &= lf_sound_writer_stop(&self->sound, error);
    ok &= lf_writer_stop(&self->writer, error);
    // What a live source gave cannot be had again, so it is kept even if the source then failed.
    const bool live =
        self->source && lf_source_describe(self->source)->is_live && self->reports.frames > 0;
    const bool cut_short = interrupted && !live;
    const lf_output_outcome outcome = !ok && !live       ? LF_OUTPUT_DISCARD
                                      : cut_short || !ok ? LF_OUTPUT_PARTIAL
                                                         : LF_OUTPUT_COMPLETE;
    char written[PATH_MAX] = "";
    lf_error later;
    const lf_parts left_out = self->sink ? lf_sink_left_out(self->sink) : 0;
    bool closed = lf_sink_close(&self->sink, outcome, written, ok ? error : &later);
    pthread_mutex_unlock(&self->finishing);
    closed &=
        reports_close(&self->reports, closed ? outcome : LF_OUTPUT_DISCARD, ok ? error : &later);
    closed &= stats_close(&self->stats, closed ? outcome : LF_OUTPUT_DISCARD, ok ? error : &later);
    if (!ok && closed && written[0])
        av_strlcatf(error->message, sizeof error->message, "; what came before is in %s", written);
    if (!ok || !closed)
        return report_failure(error);
    if (cut_short && !written[0] && !self->reports.hits.file.temporary[0])
        say("interrupted");
    else if (cut_short)
        say("interrupted; what was done is kept in %s",
            written[0] ? written : self->reports.hits.file.path);
    if (!cut_short)
        lf_analysis_conclude(lf_run_analysis(self->run));
    if (!cut_short && written[0])
        warn_of_missed_edits(self->given, self->reports.start, self->reports.end, warnings);
    char notice[256];
    if (explain_left_out(self->given, left_out, notice, sizeof notice))
        say("%s", notice);
    summarise(self, written);
    findings_advise(&self->findings, &self->reports.doubts);
    return cut_short                                    ? STATUS_INTERRUPTED
           : findings_meet_expectation(&self->findings) ? STATUS_DONE
                                                        : STATUS_UNEXPECTED;
}

static bool export_frames(void *argument, lf_error *error)
{
    return lf_run_all(((export_run *)argument)->run, error);
}

exit_status run_export(const options *given)
{
    lf_error error;
    export_run *self = lf_alloc(1, sizeof *self, &error);
    if (!self)
        return report_failure(&error);
    self->given = given;
    pthread_mutex_init(&self->finishing, NULL);
    bool ok = open_all(self, &error);
    self->started_ms = lf_now_ms();
    ok = ok && front_end_run(&self->front, lf_source_describe(self->source)->first, export_frames,
                             self, &error);
    const exit_status status = conclude(self, ok, &error);
    settle_status(status);
    set_rescue(NULL, NULL);
    front_end_close(&self->front);
    window_close(&self->front.window);
    reports_free(&self->reports);
    lf_run_destroy(&self->run);
    lf_setup_free(&self->setup);
    lf_source_close(&self->source);
    lf_templates_free(&self->settings.detection.templates);
    lf_hardware_close(&self->hardware);
    free(self);
    return status;
}
