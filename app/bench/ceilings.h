// What the hardware can do at best. Rates are in GB/s.
#pragma once

#include "device/hardware.h"

typedef struct {
    double host_add; // counting bytes read and written, on all threads
    double device_add;
    double pinned_up, pinned_down, pageable_up, pageable_down; // of a 1080p frame
    double launch_ms; // of an empty kernel, and the wait for it
} ceilings;

// The device's figures stay zero without one.
bool measure_ceilings(ceilings *result, lf_hardware *hardware, lf_error *error);
