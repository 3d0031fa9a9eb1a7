// How the engine's errors reach the library's user.
#pragma once

#include "core/error.h"
#include "lumafuse/lumafuse.h"

// Returns `ok`.
bool conclude(bool ok, const lf_error *cause, lumafuse_error *error);

// Makes a failure to set something up the request's fault, unless the system had another cause.
bool blame_request(lf_error *error);
