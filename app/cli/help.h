// What the help and the man page share.
#pragma once

#include <libavutil/bprint.h>

// Appends example commands, each after a comment that names its task. `look_file` is the path of
// the preset that the last one uses.
void append_examples(AVBPrint *text, const char *look_file);
