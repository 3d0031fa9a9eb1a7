// Filters on an OpenCL device, and their tuning.
#pragma once

#include "device/cache.h"
#include "kernels/groups.h"
#include "render/backend.h"

typedef struct {
    lf_extent group;
    double pixels_per_ms;       // of a plain filter; infinite on a CPU, whose launches may be long
    bool tiled;                 // neighbours are read through local memory
    double direct_ms, tiled_ms; // of `sharpen` at 1080p, if they were measured
} lf_filter_tuning;

// The first measures plain filters. The second adds the way of reading neighbours to that.
extern const lf_tuning_kind lf_filter_tuning_kinds[2];

// Works everywhere, without having measured.
lf_filter_tuning lf_filter_tuning_default(const lf_device *device);

// From the cache, or else measured as far as the chain needs it; null stands for any chain. Apart
// from compiling, that takes half a second at most.
lf_filter_tuning lf_filter_tuning_for(lf_device *device, const lf_chain *chain);

// If the device has a `progress` buffer, of this size, the work items of a chain leave marks there
// as they start, and each pass clears them at its end. By those another process can tell a slow
// kernel from one that is stuck. It needs a device that works in the host's own memory.
enum { LF_PROGRESS_BYTES = sizeof(cl_uint) * PROGRESS_ROWS * PROGRESS_COLUMNS };

// It has a queue of its own. Two of them, used in turn, overlap one frame's download with the next
// one's upload.
lf_filter_backend *lf_gpu_backend_create(lf_device *device, const lf_filter_plan *plan,
                                         const lf_filter_tuning *tuning, bool profile,
                                         lf_error *error);

// Changes the speed and the shape of the work groups. `tiled` must stay the same.
void lf_gpu_backend_retune(lf_filter_backend *backend, const lf_filter_tuning *tuning);
