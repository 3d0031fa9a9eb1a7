// Exports several inputs in one process, a few at a time, on one set of hardware and models.
#pragma once

#include "cli/messages.h"
#include "export/batch_plan.h"

// An input that fails is named, and the others go on.
exit_status run_batch(const batch_plan *plan);
