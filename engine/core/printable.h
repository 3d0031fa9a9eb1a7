// Makes a text safe to show on a terminal. Names come from folders, files and other programs, and a
// control character in one could forge a line or send the terminal a command.
#pragma once

#include "core/error.h"

#include <libavutil/bprint.h>

typedef enum { LF_ONE_LINE, LF_MANY_LINES } lf_lines;

// Appends the text, with \x1b and the like for the C0 controls and for bytes that are not UTF-8.
// DEL and the C1 controls become \u007f and so on, so that JSON keeps its meaning. Newlines and
// tabs stay only in a text of many lines.
void lf_append_printable(AVBPrint *result, const char *text, lf_lines lines);

// The same into a buffer, which cuts off what does not fit.
void lf_copy_printable(char *result, size_t size, const char *text, lf_lines lines);

// A compiler's log has many lines. In any other message, a newline comes from a name.
static inline lf_lines lf_lines_of(const lf_error *error)
{
    return error->kind == LF_ERROR_USER_FILTER || error->kind == LF_ERROR_DEVICE ? LF_MANY_LINES
                                                                                 : LF_ONE_LINE;
}
