#include "studio/commands/commands.h"

#include "cli/records.h"
#include "core/clock.h"
#include "studio/verdict.h"

static json_t *describe_chain(const editable_chain *edited)
{
    const lf_chain chain = editable_chain_as_set(edited);
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe(&chain, &text);
    json_t *value = json_text(text.str);
    av_bprint_finalize(&text, NULL);
    return value;
}

static json_t *describe_times(const backend_view *backend)
{
    if (backend->status || backend->meter.sample_count == 0)
        return json_null();
    json_t *times = json_pack("{sf}", "frame", lf_total_ms(&backend->meter.typical));
    for (lf_stage stage = 0; stage < LF_STAGE_COUNT; stage++)
        json_object_set_new(times, lf_stage_name(stage),
                            json_real(backend->meter.typical.ms[stage]));
    return times;
}

static json_t *describe_winner(const backend_view *backends)
{
    const verdict result = verdict_on(backends, WITH_TRANSFERS);
    if (result.kind != VERDICT_WINNER)
        return json_null();
    return json_pack("{ss sf}", "backend", backends[result.winner].name, "ratio", result.ratio);
}

static json_t *describe_build(const backend_view *backend)
{
    if (!backend->building)
        return json_null();
    return json_pack("{ss ss sf}", "step", backend->status, "part", backend->building, "seconds",
                     (lf_now_ms() - backend->building_since_ms) / 1000);
}

static json_t *text_or_null(bool applies, const char *text)
{
    return applies ? json_text(text) : json_null();
}

static json_t *describe_recorded_sound(const studio *self)
{
    lf_sound_writer *writer = self->outputs.recording.sound;
    if (!writer)
        return json_null();
    const bool is_file = self->outputs.sound_origin == LF_SOUND_FILE;
    lf_error cause;
    const bool is_lost = lf_sound_writer_is_lost(writer, &cause);
    return json_pack("{ss so so}", "from", is_file ? "file" : "microphone", "name",
                     json_text(is_file ? self->view.input.name : self->options.given->microphone),
                     "lost", text_or_null(is_lost, cause.message));
}

static json_t *describe_review(const studio_view *view)
{
    const review_view *own = &view->review;
    if (!own->outcome)
        return json_null();
    return json_pack("{sb sf so si si sb so}", "complete", own->is_complete, "searched", own->share,
                     "failure", text_or_null(own->failure[0], own->failure), "tracks",
                     own->outcome->record->tracks.count, "doubts", own->outcome->doubts.count,
                     "unsaved", own->is_unsaved, "project",
                     text_or_null(own->project_path[0], own->project_path));
}

static json_t *describe_playing(const studio *self)
{
    const lf_detection_options *detection = &self->setup.settings.detection;
    const notices_view *notices = &self->view.notices;
    const char *look_name = look_in(&self->setup.chain);
    json_t *templates = json_array();
    for (int i = 0; i < detection->templates.count; i++)
        json_array_append_new(templates, json_text(detection->templates.items[i].name));
    const lf_spared *spared = &self->setup.settings.spared;
    static const char *const questions[QUESTION_KINDS] = {NULL, "quit", "models", "recovery",
                                                          "video"};
    const project_outcome *reviewed = self->view.review.outcome;
    json_t *ids = json_array();
    for (int i = 0; reviewed && i < reviewed->record->tracks.count; i++)
        if (reviewed->record->tracks.items[i]->is_spared)
            json_array_append_new(ids, json_integer(reviewed->record->tracks.items[i]->id));
    for (int i = 0; i < spared->count; i++)
        json_array_append_new(ids, json_integer(spared->ids[i]));
    return json_pack(
        "{so so ss sb so sf sb so so so so sI so so ss?}", "look",
        text_or_null(look_name != NULL, look_name), "templates", templates, "find",
        write_kinds(detection->search.kinds.wanted).text, "faces",
        (detection->search.kinds.wanted & lf_kind_named("faces")) != 0, "spared", ids, "min_score",
        lf_min_score(&detection->search), "paused", self->view.input.paused, "recording",
        text_or_null(notices->is_recording, self->outputs.recording.path), "recording_sound",
        describe_recorded_sound(self), "complaint",
        text_or_null(notices->complaint[0], notices->complaint), "withholding",
        text_or_null(notices->clearance.verdict != LF_CLEARED, notices->clearance.reason),
        "withheld", (json_int_t)self->outputs.withheld, "review", describe_review(&self->view),
        "export", self->export ? json_real(self->view.export.progress.share) : json_null(),
        "question", questions[self->view.question.kind]);
}

static json_t *describe_window(const studio *self)
{
    const view_switches *shows = &self->view.shows;
    if (!self->options.given->window)
        return json_null();
    return json_pack("{ss sb sb sb sb}", "overlay", overlay_name(shows), "panel", shows->panel,
                     "help", shows->help, "split", shows->split, "fullscreen", shows->full_screen);
}

bool report_status(studio *self, command_call *call, lf_error *error)
{
    studio_publish(self);
    const studio_view *view = &self->view;
    const backend_view *backends = view->backends, *active = &backends[view->picture.backend];
    json_t *status = json_pack(
        "{so ss so so sf sI sI sf sf s{soso} so so so}", "filters",
        describe_chain(&self->setup.chain), "backend", active->name, "device",
        json_text(active->device), "input", json_text(view->input.name), "time", view->input.time,
        "frames", (json_int_t)view->input.frames, "dropped", (json_int_t)view->input.dropped, "fps",
        view->input.fps.per_second, "reused", lf_reused_share(&active->meter.typical), "ms",
        backends[HOST_SLOT].name, describe_times(&backends[HOST_SLOT]), backends[DEVICE_SLOT].name,
        describe_times(&backends[DEVICE_SLOT]), "faster", describe_winner(backends), "building",
        describe_build(&backends[DEVICE_SLOT]), "window", describe_window(self));
    return (json_object_update_new(call->answer, status) == 0 &&
            (view->is_export ||
             json_object_update_new(call->answer, describe_playing(self)) == 0)) ||
           lf_fail_memory(error);
}
