// Decides what an output carries beside the picture, and tells the user what was left out.
#pragma once

#include "cli/options.h"

// Whether the chain, with `on=auto` resolved, may be there to hide a part of the picture.
bool hides_regions(const lf_chain *chain);

// The parts that could give away what the run hides in the picture or takes out of the sound.
lf_parts revealing_parts(const options *given, bool hides);

// The revealing parts that --keep does not name, and the parts that --drop names.
lf_parts parts_to_leave_out(const options *given, bool hides);

// A sentence on the parts that an output has left out although --drop did not ask for it. False if
// there are none.
bool explain_left_out(const options *given, lf_parts left_out, char *text, size_t size);

// Warns of each --silence and --bleep that lies outside those seconds of the input.
void warn_of_missed_edits(const options *given, double start, double end, lf_notifier notifier);
