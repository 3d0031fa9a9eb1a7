// Everything that goes to standard error, and the exit statuses.
#pragma once

#include "core/error.h"

#include <stdatomic.h>

typedef enum {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_UNEXPECTED = 3,
    STATUS_INTERRUPTED = 130,
} exit_status;

// Set when the program is told to stop.
extern atomic_bool interrupted;

extern const lf_notifier warnings;

// One line, after the program's name. Any thread.
void say(const char *format, ...) LF_PRINTF(1);

exit_status report_failure(const lf_error *error);

// Replaces the line that says what is going on. Only on a terminal.
void show_activity(const char *format, ...) LF_PRINTF(1);

// Redraws the progress line, a few times a second and only on a terminal. A negative share is
// unknown.
void show_progress(double share, long long frames, double elapsed_seconds);
