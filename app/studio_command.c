// Plays the input in a studio: in a window, to a virtual camera, or both.
#include "cli/commands.h"

#include "cli/stopping.h"
#include "front_end.h"

static bool play(void *player, lf_error *error)
{
    return studio_play(player, error);
}

static const lf_source_info *open_studio(front_end *front, const studio_options *wanted,
                                         lf_error *error)
{
    const options *given = wanted->given;
    lf_hardware_options hardware = given->processing.hardware;
    hardware.want_device = hardware.device.interactive = true;
    if (front->window && !given->no_sharing)
        hardware.device.gl = display_gl_handles();
    const lf_source_info *input = NULL;
    const bool ok = lf_hardware_open(wanted->hardware, &hardware, error) &&
                    (front->studio = studio_create(wanted, error)) &&
                    (input = studio_open_input(front->studio, error)) &&
                    (!given->stats_path || lf_output_open(&wanted->stats->file, given->stats_path,
                                                          given->sink.mode, error));
    return ok ? input : NULL;
}

exit_status run_studio(const options *given)
{
    lf_error error, later;
    lf_hardware hardware;
    front_end front = {0};
    stats *totals = lf_alloc(1, sizeof *totals, &error);
    if (!totals)
        return report_failure(&error);
    front_end_open_window(&front, given);
    const lf_source_info *input = open_studio(
        &front,
        &(studio_options){given, &hardware, totals,
                          front.window ? window_sound(front.window) : (sound_output){0}},
        &error);
    // A command may replace the input as soon as there is a socket.
    AVFrame *first = input ? lf_frame_without_data(input->first, &error) : NULL;
    const bool started = first && front_end_connect(&front, given, &error) &&
                         studio_open_outputs(front.studio, &error) &&
                         (front.watcher = asset_watcher_start(front.studio, &error));
    bool ok = started && front_end_run(&front, first, play, front.studio, &error);
    ok &= stats_close(totals, totals->frames > 0 || ok ? LF_OUTPUT_COMPLETE : LF_OUTPUT_DISCARD,
                      ok ? &error : &later);
    const bool saved = !started || studio_save(front.studio);
    const exit_status status = !ok                                       ? report_failure(&error)
                               : !saved                                  ? STATUS_FAILED
                               : interrupted && input && !input->is_live ? STATUS_INTERRUPTED
                                                                         : STATUS_DONE;
    settle_status(status);
    av_frame_free(&first);
    front_end_close(&front);
    lf_hardware_close(&hardware);
    window_close(&front.window);
    free(totals);
    return status;
}
