// The threads and the OpenCL device of one run, and the backends made from them.
#pragma once

#include "core/os/child.h"
#include "core/workers.h"
#include "device/functions.h"
#include "device/tuning.h"

#include <stdatomic.h>

typedef enum {
    LF_BACKEND_AUTO,
    LF_BACKEND_GPU,
    LF_BACKEND_CPU,
    LF_BACKEND_REFERENCE
} lf_backend_kind;

// How users' filters are kept from taking this process down; see render/isolated/backend.h.
typedef struct {
    const char *program; // that serves as the child; without one, they run in this process
    double timeout;      // in seconds; 0 for the default
    bool always;         // on a GPU too the child makes every frame, and does not only try some
    lf_notifier notifier;
} lf_isolation;

typedef struct {
    lf_backend_kind backend;
    const char *device_name; // see lf_device_choose; it makes `auto` mean that device
    int threads;
    lf_simd simd;
    bool want_device; // even if the work starts on the CPU
    bool any_device;  // `auto` takes one that is not a GPU too
    lf_device_options device;
    lf_isolation isolation;
    const char *models; // their folder, or null for the usual one
} lf_hardware_options;

typedef struct {
    lf_backend_kind backend; // what was asked for, or what `auto` came to
    char reason[256];        // why `auto` came to the CPU
    const lf_cpu_functions *functions;
    lf_workers *workers;
    lf_device *device; // may be null
    lf_tuning tuning;  // grows with the plans
    lf_isolation isolation;
    const char *models;
    lf_child spare;
    // Beside a GPU, an interactive run times users' filters on this one too.
    bool has_cpu_device;
    lf_device_info cpu_device;
} lf_hardware;

// Close it after a failure too.
bool lf_hardware_open(lf_hardware *hardware, const lf_hardware_options *options, lf_error *error);
void lf_hardware_close(lf_hardware *hardware);

// Pinned memory if there is a device that gains by it.
lf_allocator lf_hardware_allocator(lf_hardware *hardware);

// It may compile and tune, and so take seconds. One thread at a time may ask for each kind.
lf_backend *lf_hardware_backend(lf_hardware *hardware, lf_backend_kind kind, const lf_plan *plan,
                                bool profile, lf_error *error);

static inline bool lf_hardware_isolates(const lf_hardware *hardware, const lf_chain *chain)
{
    return hardware->isolation.program && lf_chain_has_trait(chain, LF_FROM_USER);
}

// For such a chain, in place of the above. The CPU's kind needs `cpu_device`. Setting `cancel` ends
// any wait for the child, with a failure.
lf_backend *lf_hardware_isolated_backend(lf_hardware *hardware, lf_backend_kind kind,
                                         const lf_plan *plan, bool profile,
                                         const atomic_bool *cancel, lf_error *error);

// Starts the child for the device's next such backend, which is then built sooner. It is for the
// thread that asks for those.
void lf_hardware_start_spare(lf_hardware *hardware);

const char *lf_backend_name(lf_backend_kind kind);
