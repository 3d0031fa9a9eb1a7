#include "search/cpu/scan.h"

#include <float.h>

// Covers the rounding of the double arithmetic here and in lf_score.
static const double score_slack = 1e-9;

typedef struct {
    double low, high; // equal once the score is exact
    lf_sums sums;
} candidate;

typedef struct {
    candidate *at; // by column, from -1; `high` is 0 where there is none
    int *columns;
    int count;
} candidate_row;

struct lf_scanner {
    int32_t *column_sums, *column_squares;
    uint32_t *sum_totals, *square_totals;
    int *marked_rows; // for each column of cells: the last that was listed, plus one
    candidate_row rows[3];
    candidate *candidates;
    int *columns;
    size_t length;
};

lf_scanner *lf_scanner_create(int tile_width, lf_error *error)
{
    lf_scanner *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const size_t length = (size_t)lf_round_up(tile_width, LF_ROW_SLACK) + LF_ROW_SLACK;
    self->length = length;
    self->column_sums = lf_alloc(4 * length, sizeof(int32_t), error);
    self->marked_rows = lf_alloc(length, sizeof(int), error);
    self->candidates = lf_alloc(3 * length, sizeof(candidate), error);
    self->columns = lf_alloc(3 * length, sizeof(int), error);
    if (!self->column_sums || !self->marked_rows || !self->candidates || !self->columns) {
        lf_scanner_destroy(&self);
        return NULL;
    }
    self->column_squares = self->column_sums + length;
    self->sum_totals = (uint32_t *)self->column_squares + length;
    self->square_totals = self->sum_totals + length;
    for (size_t i = 0; i < 3; i++)
        self->rows[i] =
            (candidate_row){&self->candidates[i * length + 1], &self->columns[i * length], 0};
    return self;
}

void lf_scanner_destroy(lf_scanner **scanner)
{
    lf_scanner *self = *scanner;
    if (!self)
        return;
    free(self->column_sums);
    free(self->marked_rows);
    free(self->candidates);
    free(self->columns);
    free(self);
    *scanner = NULL;
}

// What the errors of the masked sums can add to a window's energy or squared difference.
static double energy_error(const lf_scan_job *job)
{
    if (!job->sought->pattern->mask)
        return 0;
    return job->square_error + 256 * job->sum_error +
           job->sum_error * job->sum_error / (double)job->sought->pattern->count;
}

static double centred_mean(const lf_sought *sought)
{
    return (sought->mean - 128) * sought->gain;
}

static lf_sieve make_sieve(const lf_scan_job *job, int segments)
{
    const lf_sought *sought = job->sought;
    const double count = (double)sought->pattern->count, mean = centred_mean(sought);
    const double rounding = (segments + 16) * (double)FLT_EPSILON; // of the test's own floats
    lf_sieve sieve = {
        .method = job->method,
        .slack = (float)((job->covariance_error + sought->covariance_doubt) * (1 + rounding)),
        .shrink = (float)(1 - rounding),
        .offset = (float)(energy_error(job) * (1 + rounding)),
        .count = (float)count,
        .floor = (float)sought->min_energy,
        .mean = (float)mean};
    if (job->method == LF_NCC) {
        sieve.limit =
            (float)(sought->min_score * sought->min_score * sought->energy * (1 - rounding));
    } else {
        const double allowed =
            sought->most_difference + 2 * job->covariance_error + energy_error(job);
        const double own_squares = sought->energy + count * mean * mean;
        sieve.limit = (float)(allowed * (1 + rounding) - own_squares * (1 - rounding));
    }
    return sieve;
}

// `sum` and `squares` are of (level - 128).
static void bound_score(candidate *self, const lf_scan_job *job, double covariance, double sum,
                        double squares)
{
    const lf_sought *sought = job->sought;
    const double count = (double)sought->pattern->count;
    const double energy = squares - sum * sum / count;
    const double doubt = energy_error(job) + squares * 8 * DBL_EPSILON;
    if (job->method == LF_SSD) {
        const double offset = sum - count * centred_mean(sought);
        const double difference =
            energy - 2 * covariance + sought->energy + offset * offset / count;
        const double error = doubt + 2 * job->covariance_error + 1e-3;
        self->low = 1 - sqrt((difference + error) / count) / 255;
        self->high = 1 - sqrt(FFMAX(difference - error, 0) / count) / 255;
    } else {
        const double least = covariance - job->covariance_error;
        const double most = covariance + job->covariance_error;
        const bool may_be_zero = least <= 0 || energy - doubt < count;
        self->low = may_be_zero ? -1 : least / sqrt((energy + doubt) * sought->energy);
        self->high =
            energy + doubt < count ? 0 : most / sqrt(FFMAX(energy - doubt, count) * sought->energy);
    }
    self->low -= score_slack;
    self->high += score_slack;
}

static void enter_candidate(candidate *self, const lf_scan_job *job, const lf_sieve_row *row, int x)
{
    const int lanes = job->fft->lanes, lane = x & (lanes - 1);
    const ptrdiff_t at = (ptrdiff_t)(x - lane) * 2 * lanes + lane;
    if (row->sums) {
        bound_score(self, job, row->covariances[at], row->sums[at], row->squares[at]);
        return;
    }
    const int64_t count = job->sought->pattern->count;
    const int64_t sum = (int32_t)(row->sum_totals[x + row->window] - row->sum_totals[x]);
    int64_t squares = 0;
    for (int begin = 0; begin < row->window; begin += row->segment)
        squares += row->square_totals[x + FFMIN(begin + row->segment, row->window)] -
                   row->square_totals[x + begin];
    // A screen's background has large areas of equal scores, which must not all be summed again. A
    // flat window needs no products, and elsewhere an error under a half fixes them as a whole
    // number.
    const bool is_even = lf_spread(count, sum, squares) == 0;
    lf_sums sums = lf_sums_of_centred(count, sum, squares);
    const candidate *left = self - 1;
    if (is_even && left->high > 0 && left->sums.sum == sums.sum &&
        left->sums.squares == sums.squares) {
        *self = *left;
    } else if (is_even || job->covariance_error < 0.49) {
        sums.products =
            llrint((is_even ? 0 : row->covariances[at]) + (double)sums.sum * job->sought->mean);
        const double score = lf_score(job->method, job->sought->pattern, sums);
        *self = (candidate){score, score, sums};
    } else {
        self->sums = sums;
        bound_score(self, job, row->covariances[at], (double)sum, (double)squares);
    }
}

static double exact_score(candidate *self, const lf_scan_job *job, int x, int y)
{
    if (self->low == self->high)
        return self->low;
    const lf_pattern *pattern = job->sought->pattern;
    const uint8_t *window = job->levels + y * job->stride + job->scored.x + x;
    lf_sums sums = self->sums;
    if (pattern->mask)
        sums = job->functions->window->sums(window, job->stride, &job->sought->weights);
    else
        sums.products =
            job->functions->window->products(window, job->stride, &job->sought->weights, sums.sum);
    self->low = self->high = lf_score(job->method, pattern, sums);
    return self->low;
}

// The highest of some candidates' bounds.
typedef struct {
    double low, high;
} highest;

static highest higher(highest a, highest b)
{
    return (highest){FFMAX(a.low, b.low), FFMAX(a.high, b.high)};
}

static highest of_column(candidate *const near[3], int x)
{
    highest all = {near[0][x].low, near[0][x].high};
    for (int row = 1; row < 3; row++)
        all = higher(all, (highest){near[row][x].low, near[row][x].high});
    return all;
}

// `around` has the highest bounds of the position and its neighbours. Exact scores may have
// narrowed some of them since.
static bool is_peak(candidate *const near[3], highest around, const lf_scan_job *job, int x, int y)
{
    candidate *self = &near[1][x];
    const double limit = job->sought->min_score;
    if (self->high < FFMAX(around.low, limit) ||
        (self->low != self->high && exact_score(self, job, x, y) < limit))
        return false;
    for (int row = 0; around.high > self->high && row < 3; row++)
        for (int column = x - 1; column <= x + 1; column++)
            if (near[row][column].high > self->high &&
                exact_score(&near[row][column], job, column, y + row - 1) > self->high)
                return false;
    return true;
}

static candidate_row *row_at(lf_scanner *self, int y)
{
    return &self->rows[(y + 3) % 3];
}

static void clear_row(candidate_row *row)
{
    for (int i = 0; i < row->count; i++)
        row->at[row->columns[i]].low = row->at[row->columns[i]].high = 0;
    row->count = 0;
}

static bool collect_peaks(lf_scanner *self, const lf_scan_job *job, int y, lf_peaks *peaks)
{
    const candidate_row *row = row_at(self, y);
    candidate *const near[3] = {row_at(self, y - 1)->at, row->at, row_at(self, y + 1)->at};
    lf_error error;
    if (y < job->owned.y || row->count == 0)
        return true;
    if (!lf_list_reserve(peaks, row->count, &error))
        return false;
    const int first = job->owned.x - job->scored.x, end = first + job->owned.w;
    lf_peak *next = &peaks->items[peaks->count];
    highest left, middle = {0}, right = {0};
    for (int i = 0, last = -2; i < row->count; i++) {
        const int x = row->columns[i];
        left = x == last + 1 ? middle : of_column(near, x - 1);
        middle = x == last + 1 ? right : of_column(near, x);
        right = of_column(near, x + 1);
        last = x;
        if (x >= first && x < end && is_peak(near, higher(higher(left, middle), right), job, x, y))
            *next++ = (lf_peak){job->x + job->scored.x + x, job->y + y, row->at[x].low};
    }
    peaks->count = (int)(next - peaks->items);
    return true;
}

// Brings the running totals to the windows of row `y`, from those of the row above unless `first`.
static void slide_to(lf_scanner *self, const lf_scan_job *job, int y, bool first)
{
    const lf_sum_functions *sum = job->functions->sum;
    const lf_pattern *pattern = job->sought->pattern;
    const int columns = job->scored.w + pattern->width - 1;
    const uint8_t *top = job->levels + y * job->stride + (job->scored.x << (job->shift > 0));
    if (first)
        memset(self->column_sums, 0, 2 * self->length * sizeof(int32_t));
    for (int row = first ? 0 : pattern->height - 1; row < pattern->height; row++)
        (job->shift ? sum->slide_coarse_columns : sum->slide_columns)(
            self->column_sums, self->column_squares, top + row * job->stride,
            first ? NULL : top - job->stride, columns);
    sum->running_totals(self->sum_totals, self->column_sums, columns);
    sum->running_totals(self->square_totals, self->column_squares, columns);
}

// The rows of a job on their way through the sieve, from the top.
typedef struct {
    lf_scanner *scanner;
    const lf_scan_job *job;
    lf_sieve sieve;
    lf_sieve_row row;
    bool has_begun;
} row_reader;

static row_reader read_rows(lf_scanner *scanner, const lf_scan_job *job)
{
    const lf_pattern *pattern = job->sought->pattern;
    const int pixels = job->shift ? LF_TALLEST_COARSE : LF_INTEGRAL_PIXELS;
    const int segment = FFMIN(pixels / pattern->height, pattern->width);
    return (row_reader){.scanner = scanner,
                        .job = job,
                        .sieve = make_sieve(job, lf_divide_up(pattern->width, segment)),
                        .row = {.sum_totals = scanner->sum_totals,
                                .square_totals = scanner->square_totals,
                                .window = pattern->width,
                                .segment = segment,
                                .count = job->scored.w}};
}

// Lists the columns that pass, counted from the first that is scored.
static int sieve_row(row_reader *self, int y, int *passed)
{
    const lf_scan_job *job = self->job;
    const int x = job->scored.x;
    self->row.covariances = lf_tile_row(job->fft, job->covariances, job->half, x, y);
    if (job->sought->pattern->mask) {
        self->row.sums = lf_tile_row(job->fft, job->sums, job->half, x, y);
        self->row.squares = lf_tile_row(job->fft, job->squares, job->half, x, y);
    } else {
        slide_to(self->scanner, job, y, !self->has_begun);
    }
    self->has_begun = true;
    return job->functions->sum->sieve(&self->sieve, &self->row, passed);
}

static bool list_peaks(lf_scanner *self, const lf_scan_job *job, lf_peaks *peaks)
{
    row_reader reader = read_rows(self, job);
    bool ok = true;
    for (int y = FFMAX(job->owned.y - 1, 0); ok && y <= job->owned.y + job->owned.h; y++) {
        candidate_row *entered = row_at(self, y);
        clear_row(entered);
        if (y < job->scored.y + job->scored.h)
            entered->count = sieve_row(&reader, y, entered->columns);
        for (int i = 0; i < entered->count; i++)
            enter_candidate(&entered->at[entered->columns[i]], job, &reader.row,
                            entered->columns[i]);
        ok = collect_peaks(self, job, y - 1, peaks);
    }
    for (int i = 0; i < 3; i++)
        clear_row(&self->rows[i]);
    return ok;
}

static bool list_cells(lf_scanner *self, const lf_scan_job *job, lf_peaks *cells)
{
    row_reader reader = read_rows(self, job);
    const int left = job->x + job->scored.x, first_column = (left << job->shift) / CHANGE_SIDE;
    memset(self->marked_rows, 0, self->length * sizeof *self->marked_rows);
    lf_error error;
    for (int y = job->owned.y; y < job->owned.y + job->owned.h; y++) {
        const int row = ((job->y + y) << job->shift) / CHANGE_SIDE;
        for (int i = 0, count = sieve_row(&reader, y, self->columns); i < count; i++) {
            const int column = ((left + self->columns[i]) << job->shift) / CHANGE_SIDE;
            int *marked = &self->marked_rows[column - first_column];
            if (*marked <= row && !lf_list_push(cells, ((lf_peak){.x = column, .y = row}), &error))
                return false;
            *marked = row + 1;
        }
    }
    return true;
}

bool lf_scan(lf_scanner *scanner, const lf_scan_job *job, lf_peaks *peaks)
{
    return (job->shift ? list_cells : list_peaks)(scanner, job, peaks);
}
