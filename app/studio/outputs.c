#include "studio/state.h"

#include "cli/carried.h"
#include "cli/messages.h"

#include <libavutil/avstring.h>
#include <unistd.h>

void unused_name(char path[PATH_MAX], const char *stem, const char *extension)
{
    int number = 0;
    do
        snprintf(path, PATH_MAX, "%.4000s-%04d.%s", stem, ++number, extension);
    while (access(path, F_OK) == 0);
}

bool outputs_are_live(const outputs *self)
{
    return self->recording.sink || self->camera.sink;
}

void outputs_ask(const outputs *self, lf_request *request)
{
    request->wants.touches = self->snapshots_wanted > 0;
    request->wants.output = request->wants.touches || outputs_are_live(self);
}

static const char *why_no_sound(const studio *owner)
{
    const lf_source_info *input = &owner->transport.info;
    if (owner->options.given->dropped & LF_PART_SOUND)
        return "without sound, as --drop asks";
    return input->is_captured     ? "without sound; --microphone adds it"
           : input->is_local_file ? "without sound, since the input has none"
                                  : "without sound, which only a local file or a microphone gives";
}

static void announce_recording(studio *owner)
{
    const outputs *self = &owner->outputs;
    const char *sound = self->sound_origin == LF_SOUND_FILE         ? "with the file's sound"
                        : self->sound_origin == LF_SOUND_MICROPHONE ? "with the microphone's sound"
                                                                    : why_no_sound(owner);
    studio_announce(owner, "recording to %s %s", self->recording.path, sound);
}

static void describe_sound(studio *owner, bool is_lost)
{
    const lf_sound_origin origin = owner->outputs.sound_origin;
    owner->view.notices.recorded_sound = is_lost                         ? "the sound is lost"
                                         : origin == LF_SOUND_FILE       ? "with the file's sound"
                                         : origin == LF_SOUND_MICROPHONE ? "microphone on"
                                                                         : "no sound";
}

bool outputs_start_recording(studio *owner, lf_error *error)
{
    outputs *self = &owner->outputs;
    // Matroska plays up to wherever it is cut off.
    char path[PATH_MAX];
    unused_name(path, "lumafuse", "mkv");
    const options *given = owner->options.given;
    lf_sink_options wanted = given->sink;
    // A filter that hides can be switched on at any time during a recording.
    wanted.left_out = parts_to_leave_out(given, true);
    wanted.path = path;
    wanted.mode = LF_OUTPUT_DIRECT;
    wanted.encoder.holds_nothing_back = true;
    const lf_sound_options sound = {.input = owner->transport.source.input,
                                    .video = owner->transport.info,
                                    .microphone = given->microphone,
                                    .edits = owner->sound_edits,
                                    .is_left_out = wanted.left_out & LF_PART_SOUND,
                                    .notifier = warnings};
    if (!live_output_open_recording(&self->recording, wanted, &sound, error))
        return false;
    self->sound_origin = lf_sound_origin_of(&sound);
    announce_recording(owner);
    describe_sound(owner, false);
    owner->unprocessed = true;
    return true;
}

bool outputs_stop_recording(studio *owner)
{
    live_output *recording = &owner->outputs.recording;
    if (!recording->sink)
        return true;
    lf_error error;
    const bool ok = live_output_close(recording, &error);
    if (recording->frames == 0) {
        unlink(recording->path);
        studio_announce(owner, "nothing was recorded");
    } else if (ok) {
        char notice[256];
        if (explain_left_out(owner->options.given, recording->left_out, notice, sizeof notice))
            say("%s", notice);
        studio_announce(owner, "recorded %.1f s to %s", recording->length, recording->path);
    } else {
        studio_announce(owner, "%s; the recording ends there", error.message);
    }
    return ok;
}

static void note_withheld(outputs *self, const lf_clearance *clearance, bool is_new)
{
    // A limit can be reached in every other frame, so it is said once.
    const bool is_shortfall = clearance->verdict == LF_LACKS_REGIONS;
    if (is_shortfall ? !self->shortfall[0] : !self->is_withholding)
        say("warning: withholding frames: %s", clearance->reason);
    if (is_shortfall && !self->shortfall[0])
        av_strlcpy(self->shortfall, clearance->reason, sizeof self->shortfall);
    self->withheld += is_new || !self->is_withholding;
}

// The sound writer's own warning reaches only the terminal.
static void show_lost_sound(studio *owner)
{
    outputs *self = &owner->outputs;
    lf_error cause;
    const bool is_lost =
        self->recording.sound && lf_sound_writer_is_lost(self->recording.sound, &cause);
    if (is_lost && !self->lacks_sound)
        studio_tell(owner, "no sound: %s", cause.message);
    self->lacks_sound = is_lost;
    describe_sound(owner, is_lost);
}

bool outputs_take(studio *owner, const lf_result *result, bool is_new, bool follows,
                  lf_error *error)
{
    outputs *self = &owner->outputs;
    const AVFrame *output = result->output;
    av_frame_free(&self->snapshot);
    if (output && self->snapshots_wanted > 0 && !(self->snapshot = av_frame_clone(output)))
        return lf_fail_memory(error);
    const bool withholds = !output && outputs_are_live(self);
    if (withholds)
        note_withheld(self, result->clearance, is_new);
    self->is_withholding = withholds;
    const playback *input = &owner->transport.playback;
    const lf_timed_frame shown = {.time = input->frame_time, .duration = input->frame_duration};
    live_output *recording = &self->recording;
    if (recording->sink && (is_new || recording->frames == 0) &&
        !live_output_send(recording, output, &shown, follows && !input->paused))
        outputs_stop_recording(owner);
    show_lost_sound(owner);
    // A camera gets a standing picture again, or its viewers would give it up.
    return !output || !self->camera.sink ||
           live_output_send(&self->camera, output, &shown, false) ||
           live_output_close(&self->camera, error);
}

bool outputs_close(outputs *self, lf_error *error)
{
    av_frame_free(&self->snapshot);
    return live_output_close(&self->camera, error) &&
           (!self->shortfall[0] ||
            lf_fail(error, "%" PRId64 " frame%s withheld: %s", self->withheld,
                    self->withheld == 1 ? " was" : "s were", self->shortfall));
}
