// Refuses outputs that would replace something that the run reads, or each other.
#pragma once

#include "settings/options.h"

bool check_outputs(const options *given, lf_error *error);
