// Every option, in the order of the help. The parser, presets, the help, the man page and the
// shell's completion all go by it.
#pragma once

#include "settings/option_values.h"

enum { MAX_OPTIONS = 96 };

extern const option_spec option_specs[];
extern const int option_count;
