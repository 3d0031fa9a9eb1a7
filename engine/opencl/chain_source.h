#pragma once

#include "backend/backend.h"

// The OpenCL program for the plan's chain, with a kernel `passN` for the pass that begins at step
// N. Release it with av_free.
char *lf_chain_source(const lf_plan *plan, lf_error *error);
