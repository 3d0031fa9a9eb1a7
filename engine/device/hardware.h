// The threads and the OpenCL device of one run. Searchers and filter backends are made
// from it, and must be destroyed first.
#pragma once

#include "core/os/child.h"
#include "core/simd.h"
#include "core/workers.h"
#include "device/device.h"

#include <pthread.h>

typedef enum {
    LF_BACKEND_AUTO,
    LF_BACKEND_GPU,
    LF_BACKEND_CPU,
    LF_BACKEND_REFERENCE
} lf_backend_kind;

// How users' filters are kept from taking this process down; see render/isolated/backend.c.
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

// The models that have been read, which infer/model_file.c keeps until the hardware is closed.
typedef struct {
    pthread_mutex_t lock;
    LF_LIST(AVBufferRef *) buffers;
} lf_loaded_models;

typedef struct {
    lf_backend_kind backend; // what was asked for, or what `auto` came to
    char reason[256];        // why `auto` came to the CPU
    lf_simd simd;
    int threads; // of the whole, even in a share
    lf_workers *workers;
    lf_device *device; // may be null
    lf_isolation isolation;
    const char *models;
    lf_loaded_models *loaded;
    bool is_share;
    lf_child spare; // a filter process that is started ahead of need
    // Beside a GPU, an interactive run times users' filters on this one too.
    bool has_cpu_device;
    lf_device_info cpu_device;
} lf_hardware;

// Close it after a failure too.
bool lf_hardware_open(lf_hardware *hardware, const lf_hardware_options *options, lf_error *error);
void lf_hardware_close(lf_hardware *hardware);

// For one of several threads that work side by side. It has the device and the models of the whole,
// and that many workers of its own. Close it before the whole, and after a failure too.
bool lf_hardware_share(lf_hardware *share, const lf_hardware *whole, int threads, lf_error *error);

// Pinned memory if there is a device that gains by it.
lf_allocator lf_hardware_allocator(lf_hardware *hardware);

const char *lf_backend_name(lf_backend_kind kind);

// A GPU that the kernel knows but OpenCL cannot use, and what would change that.
typedef struct {
    const char *maker, *kernel_driver;
    char advice[256];
} lf_missing_driver;

typedef LF_LIST(lf_missing_driver) lf_missing_drivers;

// Appends one entry for each kernel driver whose GPUs are not among the usable `devices`.
bool lf_find_missing_drivers(const lf_device_list *devices, lf_missing_drivers *missing,
                             lf_error *error);
