// A chain as a list of passes over the frame, each naming the frames that it reads and writes.
// Neighbouring filters share a pass, unless one reads more than its pixel.
#pragma once

#include "filter/chain.h"

// The frames of a run have these numbers. A number is used again when its frame is not needed.
enum { LF_INPUT_FRAME = 0, LF_PASS_FRAMES = 4 };

typedef struct {
    int first, end;     // of its steps; with none, it copies
    int stage;          // which of its first step's passes it is
    unsigned traits;    // of that step
    bool is_everywhere; // it ignores the step's spans, since a later stage applies them

    int source;    // what the first step reads
    int base;      // what came into that step, and stays where it does not apply
    int target;    // may be the source
    bool is_fresh; // the target is a new frame, and not the one that had its number
    // For a fresh target:
    unsigned keeps; // LF_KEEPS_LUMA and LF_KEEPS_CHROMA, if no pass will change those of the base
    bool is_result; // it becomes the chain's result, and nothing else

    bool remembers_base, remembers_target; // as the first step's last input and last output
    bool blends;                           // one of its steps has LF_BLENDS
    int unfiltered;                        // the frame that this step blends with
} lf_pass;

// There is at least one. The last one's target is the result.
typedef LF_LIST(lf_pass) lf_passes;

// With `unfused`, no two filters share a pass. The caller frees the items.
bool lf_passes_compile(lf_passes *passes, const lf_chain *chain, bool unfused, lf_error *error);
