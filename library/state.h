// The inside of the public processor.
#pragma once

#include "failure.h"
#include "pictures.h"
#include "pipeline/run.h"
#include "settings/processing.h"
#include "warnings.h"

struct lumafuse_processor {
    processing_options given;
    LF_LIST(AVFrame *) images; // of the templates that came from memory
    lf_hardware hardware;
    lf_frame_pool *pool;
    lf_templates templates;
    enum AVColorSpace matrix; // that they are loaded for
    bool needs_chroma;

    lf_setup setup; // not configured before the first frame, and after a failure of a sent one
    lf_live live;   // for frames that are sent
    int64_t frames;
    double time; // of the last
    LF_LIST(lumafuse_result *) results;
    bool has_withheld;

    lf_source *source; // null if the frames are sent
    lf_run *run;       // null after its end
    lf_wants wants;
    atomic_bool cancels;

    warning_queue warnings;
    lf_notifier notifier;
    bool (*interrupt)(void *user);
    void *user;
    double asked_ms; // when that was last called, or the present call began
};

// In settings.c: fills in all up to `needs_chroma`.
bool take_options(lumafuse_processor *self, const lumafuse_option *list, size_t count,
                  lf_error *error);
bool load_templates_for(lumafuse_processor *self, enum AVColorSpace matrix, lf_error *error);

// In processor.c. The first is for lf_workers_set_check.
bool may_go_on(void *processor, lf_error *error);
bool configure_for(lumafuse_processor *self, const lf_format *format, lf_error *error);
bool keep_result(void *processor, const lf_result *result, lf_error *error);

// In input.c: lumafuse_open, for a caller who takes the results itself.
bool open_input(lumafuse_processor *self, const char *input, lf_run_options run, lf_error *error);
