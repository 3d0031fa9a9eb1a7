// A project as the input on the command line.
#pragma once

#include "cli/options.h"

// If the first input is a project, its video takes that place. An export also gets its filters,
// boxes, tracks and edits. A studio opens it again itself.
bool take_project(options *self, lf_notifier notifier, lf_error *error);
