// Writes settings as the options that would give them, quoted for the shell.
#pragma once

#include "settings/options.h"

// Of `settings` it reads the input, the templates, the boxes, the chain and the search settings.
void describe_as_options(const options *settings, AVBPrint *line);
