// Opens the input and the templates that the options name, or else the built-in demo's.
#pragma once

#include "cli/options.h"

const char *input_name(const options *given);

// Ready for lf_source_open: interruptible, warning on standard error, and in the hardware's memory.
lf_source_options input_options(const options *given, lf_hardware *hardware);

// What the options ask of a pipeline. The caller frees the templates, after a failure too.
bool load_settings(const options *given, const lf_hardware *hardware, const lf_format *video,
                   lf_notifier notifier, lf_settings *settings, lf_error *error);
