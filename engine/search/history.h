// The peaks of the last picture. Whether a position is a peak depends only on its window and a
// border of one pixel, so where none of those has changed, the last answer still holds.
#pragma once

#include "search/cells.h"
#include "search/families.h"

typedef struct {
    lf_cells changed; // of pixels; the searcher sets them for each picture
    lf_cells stale;   // of positions; see lf_history_list_stale
    lf_size area;
    const lf_search_plan *plan;
    int shift;
    bool is_known;     // the last picture's peaks are all there, down to the present limits
    int *changed_sums; // an integral image
    lf_peaks *peaks;
    double *min_scores;
} lf_history;

// For the plan's patterns of that shift. Free it after a failure too.
bool lf_history_init(lf_history *history, const lf_search_plan *plan, int shift, lf_error *error);
void lf_history_free(lf_history *history);

// Call it once `changed` is set.
void lf_history_begin(lf_history *history, const double *min_scores);

// Sets `stale` to the cells in which the family has to be searched for again, and counts them.
void lf_history_list_stale(lf_history *history, const lf_family *family, lf_stage_times *times);

// Completes the peaks, which must include those of the stale cells, and remembers them.
bool lf_history_complete(lf_history *history, const double *min_scores, lf_peaks *peaks,
                         lf_error *error);
