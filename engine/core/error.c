#include "core/error.h"

#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <stdarg.h>
#include <stdio.h>

void lf_set_error(lf_error *error, lf_error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->kind = kind;
}

void lf_set_av_error(lf_error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    av_strlcatf(error->message, sizeof error->message, ": %s", av_err2str(code));
    error->kind = LF_ERROR_FAILED;
}

void lf_warn(lf_notifier notifier, const char *format, ...)
{
    if (!notifier.warn)
        return;
    char message[sizeof(lf_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    notifier.warn(notifier.user, message);
}
