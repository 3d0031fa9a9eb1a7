// A finished frame as the library's user owns it.
#pragma once

#include "lumafuse/lumafuse.h"
#include "pipeline/live.h"

// Null after a failure.
lumafuse_result *copy_result(const lf_result *result, bool shows_text, lf_error *error);
