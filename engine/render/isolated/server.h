// The inside of a filter process: it builds one chain on one OpenCL device, and runs it on the
// frames that its parent sends.
#pragma once

#include "render/isolated/protocol.h"

// For a program that was started with LF_FILTER_PROCESS_ARGUMENT alone. It returns only if it has
// no parent to tell of a failure.
void lf_filter_process_serve(lf_error *error);
