// Which backend is the faster one, as far as their samples tell.
#pragma once

#include "studio/view.h"

typedef enum {
    VERDICT_NONE,      // a backend has no times
    VERDICT_MEASURING, // too few of them yet
    VERDICT_NO_WORK,   // nothing is searched for or filtered
    VERDICT_TIE,       // they differ by no more than their noise
    VERDICT_WINNER,
} verdict_kind;

typedef struct {
    verdict_kind kind;
    slot_index winner; // these two are only for VERDICT_WINNER
    double ratio;
} verdict;

verdict verdict_on(const backend_view backends[SLOT_COUNT], time_scope scope);
