// The chain, the templates and the search settings as a JSON file.
#pragma once

#include "core/output_file.h"
#include "settings/processing.h"

#include <jansson.h>

// Raise it when a file of the new form would mean something else to an older release, and keep
// reading every older form: tests/stored/ has a file of each.
enum { PRESET_VERSION = 1 };

// Fills in the settings that the user has not given. An error begins with PATH:LINE.
bool preset_load(processing_options *self, const char *path, lf_error *error);

// The same for a preset within the file of that path, and the other way round.
bool preset_read(processing_options *self, const char *path, const json_t *document,
                 lf_error *error);
json_t *preset_describe(const processing_options *settings, const char *path, lf_error *error);

bool preset_save(const processing_options *settings, const char *path, lf_output_mode mode,
                 lf_notifier notifier, lf_error *error);
