// Spans of an input whose sound is replaced by silence or by a tone.
#pragma once

#include "core/memory.h"

#include <libavutil/frame.h>

typedef struct {
    double start, end; // seconds of the input; either may be infinite
    bool is_bleep;
} lf_sound_edit;

// Where two overlap, the later one in the list is heard.
typedef LF_LIST(lf_sound_edit) lf_sound_edits;

// Changes the samples in place; the first is at `time` of the input. They are floats or integers
// of 16 or 32 bits, planar or not. The fades lie outside a span, so none of its sound is left.
void lf_edit_sound(const lf_sound_edits *edits, AVFrame *sound, double time);
