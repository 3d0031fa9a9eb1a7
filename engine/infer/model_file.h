// Checks a model or the runtime before it is loaded. A damaged model may still load and find
// nothing, and a runtime that is cut short crashes the loader.
#pragma once

#include "core/error.h"

// Fails unless PATH.sha256 has the file's checksum, as get-models or sha256sum writes it.
bool lf_model_file_check(const char *path, lf_error *error);
