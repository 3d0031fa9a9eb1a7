// A function that can fail returns false or NULL and fills the caller's lf_error with one line
// that names the cause. The engine never prints: warnings go to an lf_notifier.
// A format marks the settings that it names; see core/setting_names.h.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define LF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum {
    LF_ERROR_FAILED,
    LF_ERROR_USAGE,       // the request itself is wrong, whatever the files hold
    LF_ERROR_DEVICE,      // OpenCL failed; the same work can still be done on the CPU
    LF_ERROR_USER_FILTER, // does not compile; this message has a line for each complaint
} lf_error_kind;

typedef struct {
    lf_error_kind kind;
    int number; // as errno, if that is the cause; else 0
    char message[4096];
    const char *missing_models; // what get-models calls them, if that is the cause; else null
} lf_error;

void lf_set_error(lf_error *error, lf_error_kind kind, const char *format, ...) LF_PRINTF(3);

// Appends the text of an FFmpeg error code, or of AVERROR(errno).
void lf_set_av_error(lf_error *error, int code, const char *format, ...) LF_PRINTF(3);

// Begins the message with PATH:LINE.
void lf_set_error_at(lf_error *error, const char *path, int line, const char *format, ...)
    LF_PRINTF(4);

void lf_set_memory_error(lf_error *error);

// For `return lf_fail(...)`.
#define lf_fail(error, ...) (lf_set_error(error, LF_ERROR_FAILED, __VA_ARGS__), false)
#define lf_fail_usage(error, ...) (lf_set_error(error, LF_ERROR_USAGE, __VA_ARGS__), false)
#define lf_fail_av(error, code, ...) (lf_set_av_error(error, code, __VA_ARGS__), false)
#define lf_fail_at(error, ...) (lf_set_error_at(error, __VA_ARGS__), false)
#define lf_fail_memory(error) (lf_set_memory_error(error), false)

// `warn` may be null, and may be called from any thread.
typedef struct {
    void (*warn)(void *user, const char *message);
    void *user;
} lf_notifier;

void lf_warn(lf_notifier notifier, const char *format, ...) LF_PRINTF(2);
