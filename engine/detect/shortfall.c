#include "detect/shortfall.h"

#include "core/c_locale.h"

#include <stdarg.h>
#include <stdio.h>

void lf_shortfall_set(lf_shortfall *shortfall, const lf_timed_frame *frame, const char *remark,
                      const char *advice, const char *format, ...)
{
    *shortfall = (lf_shortfall){.remark = remark, .advice = advice};
    const size_t size = sizeof shortfall->cause;
    const int length =
        !frame ? 0
        : frame->index < 0
            ? lf_snprintf(shortfall->cause, size, "the frame at %.2f s ", frame->time)
            : snprintf(shortfall->cause, size, "frame %" PRId64 " ", frame->index);
    va_list arguments;
    va_start(arguments, format);
    lf_vsnprintf(shortfall->cause + length, size - (size_t)length, format, arguments);
    va_end(arguments);
}
