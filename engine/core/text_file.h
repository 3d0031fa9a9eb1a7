#pragma once

#include "core/error.h"

// The whole of a file that a person wrote, without the byte order mark that some editors put
// first. The caller frees it.
char *lf_read_text(const char *path, int most_mebibytes, lf_error *error);

// The line, from 1, that `position` is in.
int lf_line_at(const char *text, const char *position);
