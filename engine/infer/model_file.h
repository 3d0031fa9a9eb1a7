// The files in the folder of models, as get-models writes them.
#pragma once

#include "core/error.h"

#include <limits.h>

// `folder` is null for the usual one. The error says how to get a file that is missing.
bool lf_model_file_find(char path[PATH_MAX], const char *folder, const char *file, lf_error *error);

// Fails unless PATH.sha256 has the file's checksum, as get-models or sha256sum writes it. A damaged
// model may still load and find nothing, and a runtime that is cut short crashes the loader.
bool lf_model_file_check(const char *path, lf_error *error);
