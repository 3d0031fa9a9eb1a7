#include "core/c_locale.h"

#include <stdio.h>
#include <stdlib.h>

locale_t lf_c_locale(void)
{
    // For this locale the C library returns its own constant, which needs no freeing.
    return newlocale(LC_ALL_MASK, "C", NULL);
}

double lf_strtod(const char *text, char **end)
{
    return strtod_l(text, end, lf_c_locale());
}

int lf_vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    const locale_t own = uselocale(lf_c_locale());
    const int length = vsnprintf(text, size, format, arguments);
    uselocale(own);
    return length;
}

int lf_snprintf(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = lf_vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return length;
}
