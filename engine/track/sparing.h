// Leaves the tracks with certain ids to no filter. The tracker ends an id wherever it could pass to
// another instance, and this tells the user of that.
#pragma once

#include "timeline/timeline.h"

enum { LF_MOST_SPARED = 64 };

typedef struct {
    int64_t ids[LF_MOST_SPARED];
    int count;
} lf_spared;

// Its place among them, or -1.
int lf_spared_find(const lf_spared *spared, int64_t id);

// Which of the ids have had an effect. All zeros is none.
typedef struct {
    bool was_spared[LF_MOST_SPARED];
} lf_sparing;

// Sets `is_spared` of a region from the tracker. A user's box must not be given to it.
void lf_sparing_apply(lf_sparing *sparing, const lf_spared *spared, lf_region *region);

void lf_tell_of_ended_sparing(const lf_spared *spared, const lf_timeline_entry *entry,
                              const lf_labels *labels, lf_notifier notifier);

// After the last frame: warns of ids that had no effect.
void lf_sparing_conclude(const lf_sparing *sparing, const lf_spared *spared, lf_notifier notifier);
