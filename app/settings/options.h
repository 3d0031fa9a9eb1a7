// The command line.
#pragma once

#include "filter/notation.h"
#include "media/write/sink.h"
#include "process/processor.h"
#include "settings/option_table.h"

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

// Its strings point into the arguments or the store.
typedef struct {
    command command;
    lf_source_options source; // a null path stands for the built-in demo
    template_entries templates;
    lf_boxes boxes;
    bool has_boxes; // even if their file is empty
    bool searches;  // for templates or faces
    bool detects;   // that, or there are boxes
    const char *chain_text;
    bool chooses_chain;    // by -f or a preset
    lf_chain chain;        // with `on=auto` unresolved
    lf_filter_store store; // the chain's own filters, and text from a preset
    lf_search_options search;
    lf_tracking_options tracking;
    lf_spared spared;
    expectation expect;
    overlay_form overlay;
    double overlay_scale; // 0 if not given
    lf_hardware_options hardware;
    lf_sink_options sink; // a null path means no output
    lf_parts kept, dropped;
    AVDictionary *encoder_settings;
    const char *hits_path, *intervals_path, *report_path, *stats_path, *preset_path,
        *new_preset_path;
    const char *boxes_path, *control_path;
    const char *microphone;         // null unless it was asked for
    char **words;                   // after `send SOCKET` or `get-models`, up to a null
    bool was_replaced[MAX_OPTIONS]; // given again, with another value
    const char *values[MAX_OPTIONS];
    bool was_given[MAX_OPTIONS]; // on the command line, by place in the table
    bool only_saves_preset, preset_has_search;
    bool plays; // in a studio, at the input's own pace; or else it exports
    bool overwrite, mirror, mute, all_boxes, unfused, dump_kernel, headless, window, gles,
        no_sharing, json, verbose, help, version;
} options;

// Before any is given.
options options_default(void);

// The demo brings its own template along.
static inline bool options_want_demo_template(const options *given)
{
    return !given->source.input.path && given->templates.count == 0 && !given->has_boxes &&
           !given->search.faces.is_on;
}

// Whether it writes or checks what is found.
static inline bool options_report(const options *given)
{
    return given->hits_path || given->intervals_path || given->report_path || given->expect;
}

// Whether anything shows the filtered frames. Without any report, the run is there to be timed.
static inline bool options_filter(const options *given)
{
    return given->sink.path || given->window || given->report_path || !options_report(given);
}

// Free the result after a failure too.
bool options_parse(options *result, int argc, char **argv, lf_notifier notifier, lf_error *error);
void options_free(options *self);

// In place of options_parse: set each, to a value that outlives them, and then complete them.
bool options_set(options *self, const option_spec *spec, const char *value, lf_error *error);
bool options_complete(options *self, lf_notifier notifier, lf_error *error);

// What they ask of a processor, but for the templates.
lf_settings options_settings(const options *given, const lf_hardware *hardware,
                             const lf_format *video);
