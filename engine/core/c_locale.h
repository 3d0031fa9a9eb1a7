// Numbers in files, options and messages have a decimal point, whatever locale the program that
// hosts the library has chosen.
#pragma once

#include <locale.h>
#include <stdarg.h>
#include <stddef.h>

// For uselocale, around a call into another library that reads or writes numbers.
locale_t lf_c_locale(void);

// As the C library's functions.
double lf_strtod(const char *text, char **end);
int lf_vsnprintf(char *text, size_t size, const char *format, va_list arguments);
int lf_snprintf(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
