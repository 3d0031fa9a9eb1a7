// Tells an image file which pixels of a filtered frame it can take from the original.
#pragma once

#include "filter/table.h"

// For a frame that has an original (media/original.h), and was filtered with that table. The
// original moves as the picture has.
bool lf_frame_note_touches(AVFrame *frame, const lf_table *table, const lf_chain *chain,
                           const lf_format *format, lf_error *error);
