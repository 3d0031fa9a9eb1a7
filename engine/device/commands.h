// An in-order queue that remembers its first failure: later calls do nothing, and the caller checks
// once. It owns the buffers and kernels made through it, and times each stage if it profiles.
#pragma once

#include "core/stage_times.h"
#include "device/device.h"

typedef struct {
    lf_stage stage;
    cl_event event;
} lf_timed_command;

typedef LF_LIST(lf_timed_command) lf_timed_commands;

typedef struct {
    lf_device *device;
    cl_command_queue queue;
    bool profile;
    lf_stage stage;   // to which the next commands count
    double unsent_ms; // the estimated work since the last flush
    bool is_in_series;
    bool failed;
    lf_error error;
    LF_LIST(cl_mem) buffers;
    LF_LIST(cl_kernel) kernels;
    lf_timed_commands timed;
} lf_commands;

// A buffer that lf_cl_reserve replaces when it is too small. All zeros is an empty one.
typedef struct {
    cl_mem memory;
    size_t size;
} lf_growing_buffer;

typedef struct {
    size_t size;
    const void *value;
} lf_argument;

#define LF_VALUE(type, ...) ((lf_argument){sizeof(type), &(type){__VA_ARGS__}})
#define LF_MEMORY(buffer) LF_VALUE(cl_mem, buffer)
#define LF_INT(value) LF_VALUE(cl_int, value)
#define LF_FLOAT(value) LF_VALUE(cl_float, value)
#define LF_VECTOR(type, ...) LF_VALUE(type, {__VA_ARGS__})
#define LF_ARGUMENTS(...) ((const lf_argument[]){__VA_ARGS__, {0, NULL}})

typedef struct {
    int x, y;
} lf_extent;

void lf_commands_open(lf_commands *commands, lf_device *device, bool profile);
void lf_commands_close(lf_commands *commands);

// False, with the first failure, if there was one.
bool lf_commands_ok(const lf_commands *commands, lf_error *error);

// For OpenCL calls made elsewhere: notes the status, and says whether all is still well.
bool lf_cl_check(lf_commands *commands, const char *call, cl_int status);

// Calls that OpenCL function with the queue as its first argument, unless something has failed.
#define LF_ENQUEUE(commands, call, ...) \
    (!(commands)->failed && lf_cl_check(commands, #call, call((commands)->queue, __VA_ARGS__)))

// The `event` argument for such a call.
cl_event *lf_cl_event(lf_commands *commands);

// `contents` may be null.
cl_mem lf_cl_buffer(lf_commands *commands, size_t size, const void *contents);

// True if the buffer was replaced, and its contents lost.
bool lf_cl_reserve(lf_commands *commands, lf_growing_buffer *buffer, size_t size);

cl_kernel lf_cl_kernel(lf_commands *commands, const char *source, const char *options,
                       const char *name);

// kernels/portable.h
const char *lf_portable_source(void);

// The program made of that and these sources, whose list ends with null. They may use C's names for
// functions of floats. The device owns it.
cl_program lf_cl_program(lf_commands *commands, const char *const *sources);

cl_kernel lf_cl_kernel_of(lf_commands *commands, cl_program program, const char *name);

// The most work items that a group of this kernel may have.
int lf_cl_group_limit(const lf_commands *commands, cl_kernel kernel);

// `items` is rounded up to whole groups; a group that the kernel cannot run is made smaller.
void lf_cl_launch(lf_commands *commands, cl_kernel kernel, lf_extent items, lf_extent group,
                  const lf_argument *arguments);

// The same for a kernel that needs just that group.
void lf_cl_launch_exactly(lf_commands *commands, cl_kernel kernel, lf_extent items, lf_extent group,
                          const lf_argument *arguments);

// A GPU may be unable to draw the screen during a launch, and some drivers abort one after half a
// second.
enum { LF_LONGEST_LAUNCH_MS = 40 };

// For a kernel that may take long: its rows go out in slices, by the estimate of the whole. It must
// take its place from get_global_id, since the groups are numbered anew in each slice.
void lf_cl_launch_sliced(lf_commands *commands, cl_kernel kernel, lf_extent items, lf_extent group,
                         double estimated_ms, const lf_argument *arguments);

// For a kernel whose groups each share one job among however many items they have.
void lf_cl_launch_groups(lf_commands *commands, cl_kernel kernel, lf_extent groups, int most_items,
                         const lf_argument *arguments);

// Between these, no other thread launches a kernel on the device, so nothing there may compile or
// wait. Threads that take turns at each launch spend most of their time on the driver's lock.
void lf_cl_begin_series(lf_commands *commands);
void lf_cl_end_series(lf_commands *commands);

// Neither waits: the host memory must stay as it is until lf_cl_wait.
void lf_cl_write(lf_commands *commands, cl_mem buffer, size_t offset, size_t size,
                 const void *data);
void lf_cl_read(lf_commands *commands, cl_mem buffer, size_t offset, size_t size, void *data);

// Announces work, and flushes first if too much has gathered: a driver may run all that it gets
// between two flushes as one long job.
void lf_cl_pace(lf_commands *commands, double estimated_ms);

void lf_cl_flush(lf_commands *commands);
bool lf_cl_wait(lf_commands *commands, lf_error *error);

// After lf_cl_wait: the time of each stage since the last call.
lf_stage_times lf_cl_take_times(lf_commands *commands);

// Commands of one queue that those of another can follow, without the host waiting in between. All
// zeros is none.
typedef struct {
    cl_event end;
    lf_timed_commands timed;
} lf_handover;

// Sends off all commands so far, and fills the empty `handover`, which takes their times along.
void lf_cl_hand_over(lf_commands *commands, lf_handover *handover);

// The next commands start only when those have ended.
void lf_cl_follow(lf_commands *commands, const lf_handover *handover);

// Waits for them, and fails if they have. It sets their times.
bool lf_handover_wait(lf_handover *handover, lf_stage_times *times, lf_error *error);

// It waits too.
void lf_handover_free(lf_handover *handover);
