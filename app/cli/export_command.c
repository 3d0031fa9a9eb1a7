#include "cli/commands.h"

#include "cli/findings.h"
#include "cli/inputs.h"
#include "cli/reports.h"
#include "core/clock.h"
#include "window/preview.h"

#include <libavutil/avstring.h>

typedef struct {
    const options *given;
    lf_hardware hardware;
    lf_source *source;
    lf_templates templates;
    lf_sink *sink;
    reports reports;
    findings findings;
    lf_chain chain;
    preview *preview;
    double started_ms;
} export_run;

static bool observe(void *user, const lf_frame_result *result, lf_error *error)
{
    export_run *self = user;
    show_progress(lf_source_progress(self->source), result->index + 1,
                  (lf_now_ms() - self->started_ms) / 1000);
    if (self->preview)
        preview_show(self->preview, result);
    findings_add(&self->findings, result);
    return reports_add(&self->reports, result, error);
}

static bool open_all(export_run *self, lf_error *error)
{
    const options *given = self->given;
    lf_hardware_options hardware = given->hardware;
    hardware.any_device = lf_chain_has_trait(&given->chain, LF_FROM_USER);
    if (!lf_hardware_open(&self->hardware, &hardware, error))
        return false;
    lf_source_options source = input_options(given, &self->hardware);
    lf_sink_options sink = given->sink;
    sink.notifier = warnings;
    source.want_packets = sink.path && lf_sink_wants_packets(&sink);
    self->source = lf_source_open(&source, error);
    if (!self->source)
        return false;
    const lf_source_info *info = lf_source_describe(self->source);
    if (!load_templates(given, &info->format, &self->templates, error))
        return false;
    self->chain = given->chain;
    lf_chain_settle(&self->chain, self->templates.count > 0);
    findings_init(&self->findings, given, &self->templates,
                  sink.path && lf_chain_hides_hits(&self->chain));
    return reports_open(&self->reports, given, &self->templates, error) &&
           (!sink.path || (self->sink = lf_sink_open(&sink, info, error))) &&
           (!given->window || (self->preview = preview_open(given, info, &self->hardware, error)));
}

static void summarise(const export_run *self, const char *written)
{
    const reports *totals = &self->reports;
    const double seconds = (lf_now_ms() - self->started_ms) / 1000;
    char line[PATH_MAX + 1024];
    snprintf(line, sizeof line, "%" PRId64 " frame%s in %.2f s (%.0f fps)", totals->frames,
             totals->frames == 1 ? "" : "s", seconds, (double)totals->frames / seconds);
    if (totals->dropped)
        av_strlcatf(line, sizeof line, ", %ld dropped", totals->dropped);
    if (self->templates.count)
        av_strlcatf(line, sizeof line, ", %" PRId64 " hit%s", totals->boxes,
                    totals->boxes == 1 ? "" : "s");
    if (totals->frames)
        av_strlcatf(line, sizeof line, ", backend %s: %s", lf_backend_name(totals->backend),
                    totals->device);
    if (self->hardware.reason[0])
        av_strlcatf(line, sizeof line, " (%s)", self->hardware.reason);
    if (written[0] && strcmp(written, "-") != 0)
        av_strlcatf(line, sizeof line, "; wrote %s", written);
    say("%s", line);
}

static exit_status conclude(export_run *self, bool ok, lf_error *error)
{
    // What a live source gave cannot be had again, so it is kept even if the source then failed.
    const bool live =
        self->source && lf_source_describe(self->source)->is_live && self->reports.frames > 0;
    const bool cut_short = interrupted && !live;
    const lf_output_outcome outcome = !ok && !live       ? LF_OUTPUT_DISCARD
                                      : cut_short || !ok ? LF_OUTPUT_PARTIAL
                                                         : LF_OUTPUT_COMPLETE;
    char written[PATH_MAX] = "";
    lf_error later;
    bool closed = lf_sink_close(&self->sink, outcome, written, ok ? error : &later);
    closed &=
        reports_close(&self->reports, closed ? outcome : LF_OUTPUT_DISCARD, ok ? error : &later);
    if (!ok && closed && written[0])
        av_strlcatf(error->message, sizeof error->message, "; what came before is in %s", written);
    if (!ok || !closed)
        return report_failure(error);
    if (cut_short && !written[0] && !self->reports.hits.temporary[0])
        say("interrupted");
    else if (cut_short)
        say("interrupted; what was done is kept in %s",
            written[0] ? written : self->reports.hits.path);
    summarise(self, written);
    findings_advise(&self->findings);
    return cut_short                                    ? STATUS_INTERRUPTED
           : findings_meet_expectation(&self->findings) ? STATUS_DONE
                                                        : STATUS_UNEXPECTED;
}

exit_status run_export(const options *given)
{
    export_run self = {.given = given};
    lf_error error;
    bool ok = open_all(&self, &error);
    self.started_ms = lf_now_ms();
    ok = ok &&
         lf_export(&(lf_export_options){.hardware = &self.hardware,
                                        .source = self.source,
                                        .sink = self.sink,
                                        // Without any report, the run is there to be timed.
                                        .want_output = given->window ||
                                                       !(given->hits_path ||
                                                         given->intervals_path || given->expect),
                                        .chain = self.chain,
                                        .follow = given->follow,
                                        .all_boxes = given->all_boxes,
                                        .floors = self.findings.floors,
                                        .unfused = given->unfused,
                                        .profile = given->stats_path || given->window,
                                        .templates = &self.templates,
                                        .search = given->search,
                                        .observe = observe,
                                        .user = &self,
                                        .notifier = warnings},
                   &error);
    const exit_status status = conclude(&self, ok, &error);
    preview_close(&self.preview);
    lf_source_close(&self.source);
    lf_templates_free(&self.templates);
    lf_hardware_close(&self.hardware);
    return status;
}
