// The window during an export. It only watches: nothing in it changes what is written.
#pragma once

#include "cli/options.h"
#include "process/export.h"

typedef struct preview preview;

preview *preview_open(const options *given, const lf_source_info *source,
                      const lf_hardware *hardware, lf_error *error);
void preview_close(preview **window);

// Draws no more often than a screen refreshes. Closing the window interrupts the export.
void preview_show(preview *self, const lf_frame_result *result);
