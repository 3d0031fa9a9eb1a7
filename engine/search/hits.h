// A peak is a position that reaches the score limit and that none of its eight neighbours beats.
#pragma once

#include "core/memory.h"
#include "search/pattern.h"

typedef struct {
    int x, y;
    double score;
} lf_peak;

typedef LF_LIST(lf_peak) lf_peaks;
