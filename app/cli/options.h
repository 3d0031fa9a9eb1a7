// The command line: the processing settings, and the options that only the program has.
#pragma once

#include "media/write/sink.h"
#include "settings/processing.h"

typedef enum {
    COMMAND_RUN,
    COMMAND_DEVICES,
    COMMAND_FILTERS,
    COMMAND_BENCH,
    COMMAND_SEND,
    COMMAND_GET_MODELS
} command;
typedef enum { EXPECT_NOTHING, EXPECT_PRESENT, EXPECT_ABSENT } expectation;
typedef enum { OVERLAY_AUTO, OVERLAY_FULL, OVERLAY_COMPACT, OVERLAY_OFF } overlay_form;

// What an export can write for an input.
typedef enum {
    OUTPUT_VIDEO,
    OUTPUT_HITS,
    OUTPUT_INTERVALS,
    OUTPUT_REPORT,
    OUTPUT_STATS,
    OUTPUT_COUNT
} output_role;

// In the name of an output, these stand for the input's name without its ending, and for that
// ending.
#define NAME_MARK "{name}"
#define ENDING_MARK "{ext}"

// Its strings point into the arguments.
typedef struct {
    processing_options processing; // a null input path stands for the built-in demo
    LF_LIST(const char *) inputs;  // that path is the first
    command command;
    bool searches; // for templates or faces
    bool detects;  // that, or there are boxes or a project's tracks
    expectation expect;
    overlay_form overlay;
    double overlay_scale; // 0 if not given
    lf_sink_options sink; // a null path means no output
    lf_parts kept, dropped;
    AVDictionary *encoder_settings;
    const char *hits_path, *intervals_path, *report_path, *stats_path, *new_preset_path;
    const char *control_path;
    const char *project_path; // if the input was given as one
    const char *microphone;   // null unless it was asked for
    char **words;             // after `send SOCKET` or `get-models`, up to a null
    bool only_saves_preset;
    bool plays; // in a studio, at the input's own pace; or else it exports
    bool overwrite, skips_existing, mirror, mute, dump_kernel, headless, window, gles, no_sharing,
        json, verbose, help, version;
} options;

_Static_assert(offsetof(options, processing) == 0, "the offsets of both tables hold in `options`");

// The demo brings its own template along.
static inline bool options_want_demo_template(const options *given)
{
    const processing_options *processing = &given->processing;
    return !processing->source.input.path && processing->templates.count == 0 &&
           !processing->has_boxes && !processing_finds_kinds(processing);
}

// Whether it writes or checks what is found.
static inline bool options_report(const options *given)
{
    return given->hits_path || given->intervals_path || given->report_path || given->expect;
}

// Whether the frames are filtered. A run that writes nothing at all filters them too, since its
// purpose is to be timed.
static inline bool options_filter(const options *given)
{
    return given->sink.path || given->window || given->report_path || !options_report(given);
}

// Null if it is not asked for.
const char *options_output(const options *given, output_role role);
void options_set_output(options *self, output_role role, const char *path);

bool options_use_marks(const options *given);

// Whether there is more than one input, or a folder.
bool options_name_several(const options *given);

// Whether the outputs are not simply those that the options name; see export/batch_plan.h.
bool options_need_batch_plan(const options *given);

options options_default(void);

// Free the result after a failure too.
bool options_parse(options *result, int argc, char **argv, lf_notifier notifier, lf_error *error);
void options_free(options *self);

// The value must outlive the options.
bool options_set(options *self, const option_spec *spec, const char *value, lf_error *error);

// Appends the arguments with which an export would process and carry over the same.
void describe_as_options(const options *settings, AVBPrint *line);
