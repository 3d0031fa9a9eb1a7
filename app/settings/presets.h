// The chain, the templates and the search settings as a JSON file; docs/presets.md has the format.
#pragma once

#include "settings/options.h"

// Raise it when a file of the new form would mean something else to an older release, and keep
// reading every older form: tests/stored/ has a file of each.
enum { PRESET_VERSION = 1 };

// Fills in what the command line has not set. An error begins with PATH:LINE. In preset_load.c.
bool preset_load(options *self, const char *path, lf_error *error);

// In preset_save.c.
bool preset_save(const options *settings, const char *path, lf_output_mode mode, lf_error *error);
