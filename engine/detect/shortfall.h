// Why a frame may lack regions that it should have.
#pragma once

#include "core/error.h"
#include "frame/format.h"

typedef struct {
    char cause[512];    // empty if it lacks none
    const char *remark; // follows the cause in a warning
    const char *advice; // follows it in an error
} lf_shortfall;

// The cause begins with the frame's name, unless that is null, and goes on with the format.
void lf_shortfall_set(lf_shortfall *shortfall, const lf_timed_frame *frame, const char *remark,
                      const char *advice, const char *format, ...) LF_PRINTF(5);
