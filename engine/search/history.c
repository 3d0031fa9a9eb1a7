#include "search/history.h"

bool lf_history_init(lf_history *history, const lf_search_plan *plan, int shift, lf_error *error)
{
    const size_t count = (size_t)plan->pattern_count;
    *history = (lf_history){.area = lf_plan_layer_size(plan, shift),
                            .plan = plan,
                            .shift = shift,
                            .peaks = lf_alloc(count, sizeof *history->peaks, error),
                            .min_scores = lf_alloc(count, sizeof *history->min_scores, error)};
    if (!history->peaks || !history->min_scores ||
        !lf_cells_init(&history->changed, history->area, error) ||
        !lf_cells_init(&history->stale, history->area, error))
        return false;
    history->changed_sums = lf_alloc((size_t)history->changed.columns + 1,
                                     ((size_t)history->changed.rows + 1) * sizeof(int), error);
    return history->changed_sums != NULL;
}

void lf_history_free(lf_history *history)
{
    for (int i = 0; history->peaks && i < history->plan->pattern_count; i++)
        free(history->peaks[i].items);
    free(history->peaks);
    free(history->min_scores);
    free(history->changed_sums);
    lf_cells_free(&history->changed);
    lf_cells_free(&history->stale);
}

void lf_history_begin(lf_history *history, const double *min_scores)
{
    for (int i = 0; i < history->plan->pattern_count; i++)
        history->is_known &= min_scores[i] >= history->min_scores[i];
    const lf_cells *changed = &history->changed;
    const ptrdiff_t stride = changed->columns + 1;
    int *sums = history->changed_sums;
    for (ptrdiff_t y = 0; history->is_known && y < changed->rows; y++) {
        for (int x = 0, row = 0; x < changed->columns; x++) {
            row += changed->flags[y * changed->columns + x];
            sums[(y + 1) * stride + x + 1] = sums[y * stride + x + 1] + row;
        }
    }
}

// The corners are counted in cells, and may lie outside.
static bool has_changed(const lf_history *self, int left, int top, int right, int bottom)
{
    const ptrdiff_t stride = self->changed.columns + 1;
    const int *above = &self->changed_sums[FFMAX(top, 0) * stride],
              *below = &self->changed_sums[FFMIN(bottom, self->changed.rows) * stride];
    left = FFMAX(left, 0);
    right = FFMIN(right, self->changed.columns);
    return above[left] - above[right] != below[left] - below[right];
}

void lf_history_list_stale(lf_history *history, const lf_family *family, lf_stage_times *times)
{
    const int across = lf_divide_up(family->largest.width, CHANGE_SIDE) + 1,
              down = lf_divide_up(family->largest.height, CHANGE_SIDE) + 1;
    lf_cells *stale = &history->stale;
    const int columns = stale->columns, rows = stale->rows;
    uint8_t *flags = memset(stale->flags, !history->is_known, lf_cells_count(stale));
    int reused = history->is_known ? columns * rows : 0;
    for (int y = 0; history->is_known && y < rows; y++, flags += columns) {
        if (!has_changed(history, 0, y - 1, columns, y + down))
            continue;
        for (int x = 0; x < columns; x++) {
            flags[x] = has_changed(history, x - 1, y - 1, x + across, y + down);
            reused -= flags[x];
        }
    }
    times->positions += (double)family->count * columns * rows * CHANGE_SIDE * CHANGE_SIDE;
    times->reused_positions += (double)family->count * reused * CHANGE_SIDE * CHANGE_SIDE;
}

static bool is_stale(const lf_history *self, const lf_pattern *pattern, const lf_peak *peak)
{
    return has_changed(self, (peak->x - 1) / CHANGE_SIDE, (peak->y - 1) / CHANGE_SIDE,
                       (peak->x + pattern->width) / CHANGE_SIDE + 1,
                       (peak->y + pattern->height) / CHANGE_SIDE + 1);
}

static bool add_unchanged(const lf_history *self, int index, double min_score, lf_peaks *peaks,
                          lf_error *error)
{
    const lf_pattern *pattern = &self->plan->patterns[index];
    const lf_peaks *old = &self->peaks[index];
    int count = 0;
    for (int i = 0; i < peaks->count; i++)
        if (is_stale(self, pattern, &peaks->items[i]))
            peaks->items[count++] = peaks->items[i];
    peaks->count = count;
    for (int i = 0; i < old->count; i++)
        if (old->items[i].score >= min_score && !is_stale(self, pattern, &old->items[i]) &&
            !lf_list_push(peaks, old->items[i], error))
            return false;
    return true;
}

bool lf_history_complete(lf_history *history, const double *min_scores, lf_peaks *peaks,
                         lf_error *error)
{
    const lf_search_plan *plan = history->plan;
    for (int i = 0; plan->reuses && i < plan->pattern_count; i++) {
        if (plan->patterns[i].shift != history->shift)
            continue;
        if (history->is_known && !add_unchanged(history, i, min_scores[i], &peaks[i], error))
            return false;
        history->min_scores[i] = min_scores[i];
        history->peaks[i].count = 0;
        if (!lf_list_append(&history->peaks[i], &peaks[i], error))
            return false;
    }
    history->is_known = plan->reuses;
    return true;
}
