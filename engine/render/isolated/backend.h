// A backend for a chain with a user's filter, which may hang or crash. A child process runs the
// chain, and its loss is an LF_ERROR_USER_FILTER that begins with the filter's name. Search stays
// in this process.
#pragma once

#include "core/os/child.h"
#include "device/tuning.h"

#include <stdatomic.h>

typedef struct {
    const char *program; // see render/isolated/server.h
    const lf_device_info *device;
    lf_child *spare;           // for that device, which it takes over if it is there; may be null
    const lf_tuning *tuning;   // null for the defaults
    double limit_ms;           // see render/isolated/watchdog.h
    const atomic_bool *cancel; // makes a wait for the child fail; may be null
    bool profile;
    // The child only tries the first frames and those with new values, and the local backend then
    // makes them. That spares a GPU's frames the way through the host's memory.
    bool only_tries;
    bool interactive; // values change, and no frame should wait for a child to end
    lf_notifier notifier;

    // Makes the backend in this process: for the search, and with `only_tries` for the chain.
    lf_backend *(*create_local)(void *user, const lf_plan *plan, bool profile, lf_error *error);
    void *user;
} lf_isolated_options;

lf_backend *lf_isolated_create(const lf_plan *plan, const lf_isolated_options *options,
                               lf_error *error);
