#pragma once

#include "core/clock.h"

#include <libavutil/time.h>
#include <math.h>

// Puts a device's recent timestamp, in microseconds, on lf_now_ms(). Cameras stamp by the steady
// clock, and screens and microphones by the calendar's. NaN if it is by neither.
static inline double lf_capture_time(int64_t stamp)
{
    const double now = lf_now_ms(), steady = (double)stamp / 1000;
    const double calendar = now - ((double)av_gettime() / 1000 - steady), plausible_ms = 10000;
    return fabs(now - steady) < plausible_ms     ? steady
           : fabs(now - calendar) < plausible_ms ? calendar
                                                 : NAN;
}
