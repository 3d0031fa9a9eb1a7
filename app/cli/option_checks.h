// Checks of the command line as a whole.
#pragma once

#include "cli/options.h"

// Refuses outputs that would replace something that the run reads, or each other.
bool check_outputs(const options *given, lf_error *error);

// Warns of options that were given, but have no effect in this run.
void warn_of_idle_options(const options *given, lf_notifier notifier);
