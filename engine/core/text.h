// Reads text files, and makes text that does not depend on the locale and is safe to print.
#pragma once

#include "core/error.h"

#include <libavutil/bprint.h>
#include <locale.h>
#include <stdarg.h>

// Numbers in files, options and messages have a decimal point, whatever locale the host program has
// chosen. Pass this to uselocale around a call into another library that reads or writes numbers.
locale_t lf_c_locale(void);

// The C library's functions, in that locale.
double lf_strtod(const char *text, char **end);
int lf_vsnprintf(char *text, size_t size, const char *format, va_list arguments);
int lf_snprintf(char *text, size_t size, const char *format, ...) LF_PRINTF(3);

typedef enum { LF_ONE_LINE, LF_MANY_LINES } lf_lines;

// Appends the text in a form that is safe on a terminal, where a control character in a name could
// forge a line or send a command. The C0 controls and bytes that are not UTF-8 become \x1b and the
// like. DEL and the C1 controls become \u007f and so on, so that JSON keeps its meaning. Newlines
// and tabs stay only in a text of many lines.
void lf_append_printable(AVBPrint *result, const char *text, lf_lines lines);

// The same into a buffer, which cuts off what does not fit.
void lf_copy_printable(char *result, size_t size, const char *text, lf_lines lines);

// A compiler's log has many lines. In any other message, a newline comes from a name.
static inline lf_lines lf_lines_of(const lf_error *error)
{
    return error->kind == LF_ERROR_USER_FILTER || error->kind == LF_ERROR_DEVICE ? LF_MANY_LINES
                                                                                 : LF_ONE_LINE;
}

// The whole of a file that a person wrote, without the byte order mark that some editors put
// first. The caller frees it.
char *lf_read_text(const char *path, int most_mebibytes, lf_error *error);

bool lf_is_utf8(const char *text);

// The line, from 1, that `position` is in.
int lf_line_at(const char *text, const char *position);
