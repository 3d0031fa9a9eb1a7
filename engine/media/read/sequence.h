// The files of a numbered sequence such as shots/%04d.png, which may start anywhere and have gaps.
#pragma once

#include "core/memory.h"

typedef struct {
    int number;
    char *path;
} lf_numbered_file;

typedef LF_LIST(lf_numbered_file) lf_sequence;

// Those that exist, by number. None if the last part of the path has no place for a number.
bool lf_sequence_list(const char *pattern, lf_sequence *sequence, lf_error *error);
void lf_sequence_free(lf_sequence *sequence);

// Fails for a file that is empty or cannot be read, which FFmpeg would take for the sequence's end.
bool lf_sequence_check(const lf_sequence *sequence, lf_error *error);

// The index of the first file whose number does not follow the one before, or 0.
int lf_sequence_first_gap(const lf_sequence *sequence);

// A script for FFmpeg's concat demuxer that shows each for one frame. Release it with av_free.
char *lf_sequence_script(const lf_sequence *sequence, int rate_numerator, int rate_denominator,
                         lf_error *error);
