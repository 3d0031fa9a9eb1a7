// Warns of options that were given, but have no effect in this run.
#pragma once

#include "settings/options.h"

void warn_of_idle_options(const options *given, lf_notifier notifier);
