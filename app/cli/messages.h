// Everything that goes to standard error, the lines on standard output that have names in them, and
// the exit statuses. Control characters are shown as escapes.
#pragma once

#include "core/text.h"

#include <stdarg.h>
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

// Prints one line after the program's name. Any thread may call it.
void say(const char *format, ...) LF_PRINTF(1);

// The same, but newlines stay. It is for a compiler's log, or a message in which no name has one.
void say_lines(const char *text);

// For av_log_set_callback.
void say_for_ffmpeg(void *context, int level, const char *format, va_list arguments);

// One line on standard output.
void print_line(const char *format, ...) LF_PRINTF(1);

// Prints a text of many lines that the program has made, such as JSON or a kernel.
void print_lines(const char *text);

exit_status report_failure(const lf_error *error);

// Replaces the line that says what is going on. Only on a terminal.
void show_activity(const char *format, ...) LF_PRINTF(1);

// Redraws the progress line, a few times a second and only on a terminal. A negative share is
// unknown.
void show_progress(double share, long long frames, double elapsed_seconds);
