// The settings that say what is read, searched for and filtered, and on what hardware. These are
// all that the library and presets can set. The program adds its own in cli/options.h.
#pragma once

#include "filter/notation.h"
#include "media/read/source.h"
#include "pipeline/setup.h"
#include "settings/option_values.h"

// Its strings point into the values that were set, or into the store.
typedef struct {
    lf_source_options source;
    template_entries templates;
    lf_boxes boxes;
    bool has_boxes;    // even if their file is empty
    lf_record *record; // of a project, or null; it holds that
    const char *chain_text;
    bool chooses_chain;    // by the option or by a preset
    lf_chain chain;        // with `on=auto` unresolved
    lf_filter_store store; // the chain's own filters, and text from a preset
    lf_search_options search;
    lf_queries queries;
    lf_tracking_options tracking;
    lf_spared spared;
    lf_hardware_options hardware;
    const char *preset_path, *boxes_path;
    int segments; // 0 if not given
    bool preset_has_search;
    bool all_boxes, unfused, shows_text;
    option_uses uses;
} processing_options;

extern const option_spec processing_table[];
extern const processing_options processing_defaults;

// Start from the defaults, and call option_set for each value. This then loads the preset, the
// boxes and the chain, and checks that the settings go together. Free them after a failure too.
bool processing_complete(processing_options *self, lf_notifier notifier, lf_error *error);
void processing_free(processing_options *self);

// The window can lower the minimum score below the keep score, which processing_complete would
// refuse. Before they are written, this lowers the keep score to the one that is in effect.
void limit_keep_score(lf_search_options *search);

// Whether it searches for anything that needs no template, such as faces or words.
bool processing_finds_kinds(const processing_options *self);
bool processing_finds_faces(const processing_options *self);

// Adds the needs that these settings do not meet, in a run that cannot change them.
typedef struct {
    bool has_templates; // the caller's own count too, such as the demo's
    bool filters;       // anything shows the filtered frames
} processing_run;

void find_unmet_needs(const processing_options *self, processing_run run, unmet_needs *unmet);

// What they ask of a pipeline, but for the templates.
lf_settings processing_settings(const processing_options *self, const lf_hardware *hardware,
                                const lf_format *video);
