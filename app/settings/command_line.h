// Writes settings as the arguments that would give them, quoted for the shell.
#pragma once

#include "settings/processing.h"

// Appends a space and the word.
void append_shell_word(AVBPrint *line, const char *word);

// Appends the options of that table which the printed command has, and which differ from their
// defaults. Those with one of the `skipped` needs are left out.
void append_options(AVBPrint *line, const option_spec *table, const void *owner,
                    const void *defaults, unsigned skipped);

// Appends the input and the options. It goes by the chain and the boxes as they are, and not by the
// texts that they were read from.
void append_processing(AVBPrint *line, const processing_options *settings);
