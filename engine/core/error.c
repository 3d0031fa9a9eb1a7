#include "core/error.h"

#include "core/setting_names.h"
#include "core/text.h"

#include <libavutil/avstring.h>
#include <libavutil/error.h>
#include <stdarg.h>
#include <stdio.h>

void lf_set_error(lf_error *error, lf_error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lf_vsnprintf(error->message, sizeof error->message, lf_spell_settings(format).text, arguments);
    va_end(arguments);
    error->kind = kind;
    error->number = 0;
    error->missing_models = NULL;
}

void lf_set_error_at(lf_error *error, const char *path, int line, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    lf_vsnprintf(message, sizeof message, lf_spell_settings(format).text, arguments);
    va_end(arguments);
    lf_set_error(error, LF_ERROR_FAILED, "%s:%d: %s", path, line, message);
}

void lf_set_memory_error(lf_error *error)
{
    *error = (lf_error){LF_ERROR_FAILED, ENOMEM, .message = "out of memory"};
}

void lf_set_av_error(lf_error *error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lf_vsnprintf(error->message, sizeof error->message, lf_spell_settings(format).text, arguments);
    va_end(arguments);
    // The system would give its reason in the host program's language, amid an English sentence.
    const locale_t own = uselocale(lf_c_locale());
    av_strlcatf(error->message, sizeof error->message, ": %s", av_err2str(code));
    uselocale(own);
    error->kind = LF_ERROR_FAILED;
    error->missing_models = NULL;
    // FFmpeg's own codes are made of four letters.
    error->number = AVUNERROR(code) < 256 ? AVUNERROR(code) : 0;
}

void lf_warn(lf_notifier notifier, const char *format, ...)
{
    if (!notifier.warn)
        return;
    char message[sizeof(lf_error)];
    va_list arguments;
    va_start(arguments, format);
    lf_vsnprintf(message, sizeof message, lf_spell_settings(format).text, arguments);
    va_end(arguments);
    notifier.warn(notifier.user, message);
}
