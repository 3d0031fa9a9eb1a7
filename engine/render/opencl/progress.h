// Marks that the work items of a chain leave as they start, by which another process can tell a
// slow kernel from one that is stuck. It needs a device that works in the host's own memory.
#pragma once

#include "device/commands.h"
#include "kernels/groups.h"

enum { LF_PROGRESS_BYTES = sizeof(cl_uint) * PROGRESS_ROWS * PROGRESS_COLUMNS };

// From now on the device's chains leave them in `marks`, which are zeros and begin a page.
bool lf_progress_attach(lf_device *device, void *marks, lf_error *error);

// Goes after each pass.
void lf_progress_clear(lf_commands *commands);

// Changes when the marks do, and is 0 while no pass runs.
uint32_t lf_progress_digest(const void *marks);
