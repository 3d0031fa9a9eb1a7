#include "cli/commands.h"

#include "cli/option_checks.h"
#include "cli/option_table.h"
#include "cli/stopping.h"
#include "core/os/system.h"
#include "render/isolated/server.h"
#include "settings/presets.h"

#include <errno.h>

static exit_status run(const options *given)
{
    if (given->help) {
        print_help();
        return STATUS_DONE;
    }
    if (given->version) {
        puts("lumafuse " LUMAFUSE_VERSION);
        return STATUS_DONE;
    }
    warn_of_idle_options(given, warnings);
    lf_error error;
    if (given->new_preset_path && !preset_save(&given->processing, given->new_preset_path,
                                               given->sink.mode, warnings, &error))
        return report_failure(&error);
    if (given->only_saves_preset)
        return STATUS_DONE;
    if (given->command == COMMAND_SEND)
        return run_send(given);
    if (given->command == COMMAND_GET_MODELS)
        return run_get_models(given);
    if (given->command != COMMAND_RUN)
        return given->command == COMMAND_DEVICES   ? list_devices()
               : given->command == COMMAND_FILTERS ? list_filters(given)
                                                   : run_bench(given);
    const exit_status dumped = given->dump_kernel ? dump_kernel(given) : STATUS_DONE;
    if (dumped != STATUS_DONE || (given->dump_kernel && given->plays && given->window))
        return dumped;
    return given->plays ? run_studio(given) : run_export(given);
}

int main(int argc, char **argv)
{
    options given;
    lf_error error;
    lf_set_setting_speller(spell_as_flag);
    av_log_set_level(AV_LOG_QUIET);
    av_log_set_callback(say_for_ffmpeg);
    if (argc == 2 && strcmp(argv[1], LF_FILTER_PROCESS_ARGUMENT) == 0) {
        lf_filter_process_serve(&error);
        return (int)report_failure(&error);
    }

    const bool parsed = options_parse(&given, argc, argv, warnings, &error);
    given.processing.hardware.isolation.program = LF_OWN_PROGRAM;
    given.processing.hardware.isolation.notifier = warnings;
    // `send` has nothing to clean up, and may wait long for its answer.
    if (given.command != COMMAND_SEND)
        catch_signals();
    if (given.verbose)
        av_log_set_level(AV_LOG_VERBOSE);
    exit_status status = parsed ? run(&given) : report_failure(&error);
    options_free(&given);
    if (status == STATUS_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        say("cannot write to standard output: %s", strerror(errno));
        status = STATUS_FAILED;
    }
    return (int)status;
}
