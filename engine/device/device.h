// An OpenCL device with its context. Any thread may use it; backends made from it must be destroyed
// first, but its pinned frames may outlive it.
#pragma once

#include "core/memory.h"
#include "frame/pool.h"

#include <CL/cl.h>
#include <pthread.h>

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
    int number; // its place in the list
    char name[128], platform_name[128], driver[128];
    const char *kind; // "GPU", "CPU" or "accelerator"
    const char *flaw; // why it cannot run our kernels; null if it can
    cl_uint vendor;   // its number on the PCI bus, if it is there
    bool is_gpu;
    bool is_pocl_5;     // as in Ubuntu 24.04; it has faults that need to be avoided
    bool shares_memory; // with the host
    int compute_units;
    uint64_t memory_bytes, local_memory_bytes;
    size_t most_group_items;
} lf_device_info;

typedef LF_LIST(lf_device_info) lf_device_list;

// No OpenCL at all gives an empty list.
bool lf_devices_list(lf_device_list *list, lf_error *error);

// `wanted` is a number in that list or part of a name; null prefers a GPU, and a separate one.
// A device with a flaw keeps its number, but is never chosen.
bool lf_device_choose(const char *wanted, lf_device_info *info, lf_error *error);

// The first usable one that is a CPU, if there is one.
bool lf_device_find_cpu(lf_device_info *info);

// Its name and its kind.
void lf_device_describe(const lf_device_info *info, char *text, size_t size);

// The current GL context, and either its X display or its EGL display.
typedef struct {
    void *context, *glx_display, *egl_display;
} lf_gl_handles;

// How the search multiplies; see search/opencl/searcher.h.
typedef enum {
    LF_CORRELATE_BEST,
    LF_CORRELATE_DOT, // no matrix instructions
    LF_CORRELATE_PORTABLE,
} lf_correlate_limit;

typedef struct {
    // All null for no sharing. If the driver refuses them, the device opens anyway.
    lf_gl_handles gl;
    lf_correlate_limit instructions;
    bool interactive; // programs will be built while others run
} lf_device_options;

// What device/cache.h keeps in memory.
enum { LF_MOST_TUNING_BYTES = 64 };

typedef struct {
    uint8_t bytes[32];
} lf_cache_key;

typedef struct {
    lf_cache_key key;
    union {
        cl_program program;
        uint8_t tuning[LF_MOST_TUNING_BYTES];
    };
} lf_cache_entry;

typedef struct {
    pthread_mutex_t lock;
    lf_cache_entry *items;
    int count, capacity;
} lf_device_cache;

typedef struct {
    lf_device_info info;
    lf_device_options options;
    cl_context context;
    cl_context precompile_context; // see cache.c; may be null
    cl_command_queue mapping_queue;
    bool has_gl_context; // sharing may still fail at the first texture
    lf_device_cache programs, tunings;
    pthread_mutex_t launching; // see lf_cl_begin_series
    _Atomic bool is_tuning;    // for telling the user what takes so long
    // How fast a plain filter runs, for cutting long launches. It is a guess until filters are
    // tuned.
    _Atomic double pixels_per_ms;
    cl_mem progress; // see render/opencl/backend.h; may be null
} lf_device;

lf_device *lf_device_open(const lf_device_info *info, const lf_device_options *options,
                          lf_error *error);
void lf_device_close(lf_device **device);

// A rough speed, with 1 for a slow integrated GPU. It is infinite for a CPU, whose launches need no
// cutting.
double lf_device_guess_speed(const lf_device_info *info);

bool lf_device_has_extension(const lf_device *device, const char *name);

// What lf_device_allocator puts behind each buffer, as its opaque pointer.
typedef struct {
    cl_command_queue queue;
    cl_mem memory;
    void *mapped;
} lf_pinned_block;

// Page-locked memory, which a separate GPU reads several times faster than the heap.
lf_allocator lf_device_allocator(lf_device *device);

// For results that a device writes: a read into memory that is not page-locked waits for the
// device. It is from the heap if the driver has no such memory left.
AVBufferRef *lf_device_host_buffer(lf_device *device, size_t size, lf_error *error);

// Sets an LF_ERROR_DEVICE that names the call and the status.
void lf_set_cl_error(lf_error *error, const char *call, cl_int status);
