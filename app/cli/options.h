// The command line.
#pragma once

#include "cli/option_table.h"
#include "detect/follower.h"
#include "filter/notation.h"
#include "media/sink.h"

typedef enum { COMMAND_RUN, COMMAND_DEVICES, COMMAND_FILTERS, COMMAND_BENCH } command;
typedef enum { EXPECT_NOTHING, EXPECT_PRESENT, EXPECT_ABSENT } expectation;

// Its strings point into the arguments or the store.
typedef struct {
    command command;
    lf_source_options source; // a null path stands for the built-in demo
    LF_LIST(const char *) templates;
    const char *chain_text;
    bool chooses_chain;    // by -f or a preset
    lf_chain chain;        // not yet settled
    lf_filter_store store; // the chain's own filters, and text from a preset
    lf_search_options search;
    lf_follow_options follow;
    expectation expect;
    lf_hardware_options hardware;
    lf_sink_options sink; // a null path means no output
    AVDictionary *encoder_settings;
    const char *hits_path, *intervals_path, *stats_path, *preset_path, *new_preset_path;
    bool was_given[MAX_OPTIONS]; // on the command line, by place in the table
    bool only_saves_preset;
    bool overwrite, mirror, mute, all_boxes, unfused, dump_kernel, headless, window, gles,
        no_sharing, json, verbose, help, version;
} options;

// Free the result after a failure too.
bool options_parse(options *result, int argc, char **argv, lf_error *error);
void options_free(options *self);
