// The inside of the public processor.
#pragma once

#include "failure.h"
#include "media/read/reader.h"
#include "pictures.h"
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

    lf_processor *processor; // null before the first frame, and after a failure
    lf_format format;        // that it is set up for
    int64_t frames;
    double time; // of the last
    LF_LIST(lumafuse_result *) results;
    bool has_withheld;

    lf_source *source; // null if the frames are sent
    lf_reader *reader; // null after its end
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
bool set_up_for(lumafuse_processor *self, const lf_format *format, lf_error *error);
bool process(lumafuse_processor *self, const AVFrame *frame, lf_error *error);
bool flush(lumafuse_processor *self, lf_error *error);
