#include "backend/cpu/search.h"

#include "backend/cpu/scan.h"
#include "backend/cpu/tiling.h"

#include <stdatomic.h>

typedef struct {
    lf_sought sought;
    int index; // in the plan
} member;

// A pair of tiles on its way through the phases below.
typedef struct {
    lf_cpu_search *search;
    uint8_t *levels[2];
    float *spectrum, *square_spectrum;
    float *covariances, *sums, *squares;
    int centres[2];
    double *strip_energies; // for each strip: of its levels, then of their squares
    double energies[2];
    int first_tile;
    int member;
    lf_rect scored[2], owned[2];
    int parts; // into which each phase is split
} scratch;

typedef struct {
    float *strip;
    lf_scanner *scanner;
    lf_peaks *peaks; // for each member
} thread_state;

struct lf_cpu_search {
    const lf_plan *plan;
    const lf_cpu_functions *functions;
    lf_workers *workers;
    lf_size region;
    lf_tiling tiling;
    lf_tile_fft fft;
    ptrdiff_t stride; // of a tile's levels
    member *members;
    int member_count;
    bool any_mask;
    scratch *scratches;
    int scratch_count;
    thread_state *threads;

    const AVFrame *frame;
    const double *min_scores;
    atomic_bool out_of_memory;
};

static int share_begin(int total, int part, int parts)
{
    return (int)((int64_t)total * part / parts);
}

#define FOR_SHARE(index, total, part, work)                               \
    for (int index = share_begin(total, part, (work)->parts),             \
             index##_end = share_begin(total, (part) + 1, (work)->parts); \
         (index) < index##_end; (index)++)

// Whatever an earlier tile left beyond the region's edge is harmless: no scored window reaches it,
// and the error bound holds for any levels.
static void load_levels(void *context, int part, int thread)
{
    (void)thread;
    const scratch *work = context;
    const lf_cpu_search *self = work->search;
    for (int half = 0; half < 2; half++) {
        const lf_rect area = lf_tiling_area(&self->tiling, work->first_tile + half, self->region);
        const int top = share_begin(area.h, part, work->parts);
        const lf_rect rows = {self->plan->search_area.x + area.x,
                              self->plan->search_area.y + area.y + top, area.w,
                              share_begin(area.h, part + 1, work->parts) - top};
        lf_gray_levels(self->functions, work->levels[half] + top * self->stride, self->stride,
                       self->frame, &self->plan->format, rows);
    }
}

// A centred pattern ignores a constant, and the error shrinks with what is left of the tile. The
// sums under a mask do not ignore it, and are expected around 128.
static int choose_centre(const lf_cpu_search *self, const uint8_t *levels)
{
    const int samples = 8;
    const lf_size tile = self->tiling.tile;
    int sum = 0;
    for (int y = tile.height / samples / 2, row = 0; row < samples;
         row++, y += tile.height / samples)
        for (int x = tile.width / samples / 2, column = 0; column < samples;
             column++, x += tile.width / samples)
            sum += levels[y * self->stride + x];
    return self->any_mask ? 128 : sum / (samples * samples);
}

static void transform_strips(void *context, int part, int thread)
{
    const scratch *work = context;
    const lf_cpu_search *self = work->search;
    const lf_fft_functions *fft = self->functions->fft;
    float *strip = self->threads[thread].strip;
    FOR_SHARE (index, self->tiling.tile.width / fft->lanes, part, work) {
        const int x = index * fft->lanes;
        const uint8_t *const levels[2] = {work->levels[0] + x, work->levels[1] + x};
        for (int squared = 0; squared <= self->any_mask; squared++) {
            work->strip_energies[2 * index + squared] = fft->load_strip(
                strip, levels, work->centres, self->stride, self->tiling.tile.height, squared);
            fft->forward_strip(&self->fft, strip, squared ? work->square_spectrum : work->spectrum,
                               index);
        }
    }
}

static void correlate_groups(void *context, int part, int thread)
{
    (void)thread;
    const scratch *work = context;
    const lf_cpu_search *self = work->search;
    const lf_fft_functions *fft = self->functions->fft;
    const lf_sought *sought = &self->members[work->member].sought;
    FOR_SHARE (group, self->tiling.tile.height / fft->lanes, part, work) {
        // The forward transform ends here, so that each group is still in cache for its product.
        if (work->member == 0)
            fft->forward_group(&self->fft, work->spectrum, group);
        if (work->member == 0 && self->any_mask)
            fft->forward_group(&self->fft, work->square_spectrum, group);
        if (sought->mask_spectrum) {
            fft->correlate_group(&self->fft, work->spectrum, sought->mask_spectrum, work->sums,
                                 group);
            fft->correlate_group(&self->fft, work->square_spectrum, sought->mask_spectrum,
                                 work->squares, group);
        }
        fft->correlate_group(&self->fft, work->spectrum, sought->spectrum, work->covariances,
                             group);
    }
}

static void restore_strips(void *context, int part, int thread)
{
    const scratch *work = context;
    const lf_cpu_search *self = work->search;
    const lf_fft_functions *fft = self->functions->fft;
    float *const tiles[] = {work->covariances, work->sums, work->squares};
    const int tile_count = self->members[work->member].sought.mask_spectrum ? 3 : 1;
    const int columns = FFMAX(work->scored[0].w, work->scored[1].w);
    const int rows = FFMAX(work->scored[0].h, work->scored[1].h);
    FOR_SHARE (index, lf_divide_up(columns, fft->lanes), part, work) {
        for (int i = 0; i < tile_count; i++)
            fft->inverse_strip(&self->fft, self->threads[thread].strip, tiles[i], index, rows);
    }
}

// Each band of rows sums its first window afresh, so there are no more bands than threads.
static int bands_per_half(const scratch *work)
{
    return work->parts == 1 ? 1 : lf_divide_up(lf_workers_count(work->search->workers), 2);
}

static void scan_band(void *context, int index, int thread)
{
    const scratch *work = context;
    lf_cpu_search *self = work->search;
    const int half = index % 2, band = index / 2, bands = bands_per_half(work);
    const lf_rect area = lf_tiling_area(&self->tiling, work->first_tile + half, self->region);
    const lf_rect owned = work->owned[half];
    const int top = share_begin(owned.h, band, bands);
    const lf_sought *sought = &self->members[work->member].sought;
    const double count = (double)sought->pattern->count;
    const lf_scan_job job = {
        .functions = self->functions,
        .fft = &self->fft,
        .sought = sought,
        .method = self->plan->method,
        .min_score = self->min_scores[self->members[work->member].index],
        .levels = work->levels[half],
        .stride = self->stride,
        .covariances = work->covariances,
        .sums = work->sums,
        .squares = work->squares,
        .covariance_error = lf_tile_error(&self->fft, work->energies[0], sought->energy),
        .sum_error = lf_tile_error(&self->fft, work->energies[0], count),
        .square_error = lf_tile_error(&self->fft, work->energies[1], count),
        .half = half,
        .scored = work->scored[half],
        .owned = {owned.x, owned.y + top, owned.w, share_begin(owned.h, band + 1, bands) - top},
        .x = area.x,
        .y = area.y,
    };
    const thread_state *state = &self->threads[thread];
    if (lf_rect_area(job.owned) > 0 && !lf_scan(state->scanner, &job, &state->peaks[work->member]))
        self->out_of_memory = true;
}

static void run_phase(scratch *work, lf_task *phase, int count, int thread)
{
    if (work->search->tiling.together) {
        lf_workers_run(work->search->workers, phase, work, count);
        return;
    }
    for (int index = 0; index < count; index++)
        phase(work, index, thread);
}

static void search_pair(void *context, int pair, int thread)
{
    lf_cpu_search *self = context;
    scratch *work = &self->scratches[thread];
    work->first_tile = 2 * pair;
    run_phase(work, load_levels, work->parts, thread);
    for (int half = 0; half < 2; half++)
        work->centres[half] = choose_centre(self, work->levels[half]);
    run_phase(work, transform_strips, work->parts, thread);
    work->energies[0] = work->energies[1] = 0;
    for (int i = 0; i < 2 * self->tiling.tile.width / self->fft.lanes; i++)
        work->energies[i % 2] += work->strip_energies[i];
    for (work->member = 0; work->member < self->member_count; work->member++) {
        const lf_pattern *pattern = self->members[work->member].sought.pattern;
        for (int half = 0; half < 2; half++)
            lf_tiling_positions(&self->tiling, work->first_tile + half, self->region,
                                (lf_size){pattern->width, pattern->height}, &work->scored[half],
                                &work->owned[half]);
        run_phase(work, correlate_groups, work->parts, thread);
        run_phase(work, restore_strips, work->parts, thread);
        run_phase(work, scan_band, 2 * bands_per_half(work), thread);
    }
}

bool lf_cpu_search_run(lf_cpu_search *search, const AVFrame *frame, const double *min_scores,
                       lf_peaks *peaks, lf_error *error)
{
    search->frame = frame;
    search->min_scores = min_scores;
    const int pairs = lf_tiling_pairs(&search->tiling);
    if (search->tiling.together)
        for (int pair = 0; pair < pairs; pair++)
            search_pair(search, pair, 0);
    else
        lf_workers_run(search->workers, search_pair, search, pairs);
    for (int thread = 0; thread < lf_workers_count(search->workers); thread++) {
        for (int i = 0; i < search->member_count; i++) {
            lf_peaks *found = &search->threads[thread].peaks[i];
            lf_peaks *all = &peaks[search->members[i].index];
            if (!lf_list_reserve(all, found->count, error))
                return false;
            while (found->count > 0)
                all->items[all->count++] = found->items[--found->count];
        }
    }
    return !search->out_of_memory || lf_fail_memory(error);
}

// The spectrum of (values - offset) over the pattern's opaque pixels, scaled for the way back.
static float *transform_pattern(const lf_cpu_search *self, const lf_pattern *pattern,
                                const uint8_t *values, double offset, lf_error *error)
{
    const lf_fft_functions *fft = self->functions->fft;
    const lf_size tile = self->tiling.tile;
    const double scale = 1.0 / tile.width / tile.height;
    float *spectrum = lf_tile_alloc(&self->fft, error), *strip = self->threads[0].strip;
    for (int left = 0; spectrum && left < pattern->width; left += fft->lanes) {
        memset(strip, 0, (size_t)tile.height * 2 * (size_t)fft->lanes * sizeof *strip);
        for (int y = 0; y < pattern->height; y++) {
            for (int x = left; x < FFMIN(left + fft->lanes, pattern->width); x++) {
                const int index = y * pattern->width + x;
                if (!pattern->mask || pattern->mask[index])
                    strip[y * 2 * fft->lanes + x - left] =
                        (float)((values[index] - offset) * scale);
            }
        }
        fft->forward_strip(&self->fft, strip, spectrum, left / fft->lanes);
    }
    for (int group = 0; spectrum && group < tile.height / fft->lanes; group++)
        fft->forward_group(&self->fft, spectrum, group);
    return spectrum;
}

static bool prepare_sought(const lf_cpu_search *self, lf_sought *sought, lf_error *error)
{
    const lf_pattern *pattern = sought->pattern;
    const double count = (double)pattern->count;
    sought->energy = lf_pattern_energy(pattern);
    sought->spectrum =
        transform_pattern(self, pattern, pattern->levels, (double)pattern->sum / count, error);
    if (pattern->mask)
        sought->mask_spectrum = transform_pattern(self, pattern, pattern->mask, 0, error);
    return sought->spectrum && (!pattern->mask || sought->mask_spectrum) &&
           lf_weights_init(&sought->weights, pattern, error);
}

static bool prepare_scratch(lf_cpu_search *self, scratch *work, lf_error *error)
{
    const size_t level_bytes = (size_t)self->stride * (size_t)self->tiling.tile.height;
    *work = (scratch){
        .search = self,
        .parts = self->tiling.together ? 2 * lf_workers_count(self->workers) : 1,
        .levels = {lf_alloc(level_bytes, 1, error), lf_alloc(level_bytes, 1, error)},
        .spectrum = lf_tile_alloc(&self->fft, error),
        .strip_energies = lf_alloc((size_t)self->tiling.tile.width, sizeof(double), error),
    };
    // A lone pattern's product can replace the spectrum, which halves what must stay in cache.
    work->covariances = self->member_count == 1 ? work->spectrum : lf_tile_alloc(&self->fft, error);
    if (self->any_mask) {
        work->square_spectrum = lf_tile_alloc(&self->fft, error);
        work->sums = lf_tile_alloc(&self->fft, error);
        work->squares = lf_tile_alloc(&self->fft, error);
    }
    return work->levels[0] && work->levels[1] && work->spectrum && work->covariances &&
           work->strip_energies &&
           (!self->any_mask || (work->square_spectrum && work->sums && work->squares));
}

static bool prepare_thread(const lf_cpu_search *self, thread_state *state, lf_error *error)
{
    state->strip = lf_alloc((size_t)self->tiling.tile.height,
                            2 * (size_t)self->fft.lanes * sizeof(float), error);
    state->scanner = lf_scanner_create(self->tiling.tile.width, error);
    state->peaks = lf_alloc((size_t)self->member_count, sizeof *state->peaks, error);
    return state->strip && state->scanner && state->peaks;
}

static bool prepare(lf_cpu_search *self, const int *indices, int count, lf_error *error)
{
    const int threads = lf_workers_count(self->workers), lanes = self->functions->fft->lanes;
    self->members = lf_alloc((size_t)count, sizeof *self->members, error);
    self->threads = lf_alloc((size_t)threads, sizeof *self->threads, error);
    self->scratches = lf_alloc((size_t)threads, sizeof *self->scratches, error);
    if (!self->members || !self->threads || !self->scratches)
        return false;
    lf_size smallest = self->region, largest = {0};
    for (; self->member_count < count; self->member_count++) {
        const int index = indices[self->member_count];
        const lf_pattern *pattern = &self->plan->patterns[index];
        self->members[self->member_count] = (member){.sought.pattern = pattern, .index = index};
        self->any_mask |= pattern->mask != NULL;
        smallest = (lf_size){FFMIN(smallest.width, pattern->width),
                             FFMIN(smallest.height, pattern->height)};
        largest =
            (lf_size){FFMAX(largest.width, pattern->width), FFMAX(largest.height, pattern->height)};
    }
    self->tiling = lf_tiling_choose(self->region, smallest, largest, lanes, threads);
    // An odd number of cache lines, so that a strip's rows spread over all the cache's sets.
    self->stride = lf_round_up(self->tiling.tile.width + LF_ROW_SLACK, 64) | 64;
    bool ok = lf_tile_fft_init(&self->fft, self->tiling.tile.width, self->tiling.tile.height, lanes,
                               error);
    for (int i = 0; ok && i < threads; i++)
        ok = prepare_thread(self, &self->threads[i], error);
    while (ok && self->scratch_count < (self->tiling.together ? 1 : threads))
        ok = prepare_scratch(self, &self->scratches[self->scratch_count++], error);
    for (int i = 0; ok && i < count; i++)
        ok = prepare_sought(self, &self->members[i].sought, error);
    return ok;
}

lf_cpu_search *lf_cpu_search_create(const lf_plan *plan, const int *members, int member_count,
                                    const lf_cpu_functions *functions, lf_workers *workers,
                                    lf_error *error)
{
    lf_cpu_search *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->plan = plan;
    self->functions = functions;
    self->workers = workers;
    self->region = (lf_size){plan->search_area.w, plan->search_area.h};
    if (!prepare(self, members, member_count, error))
        lf_cpu_search_destroy(&self);
    return self;
}

void lf_cpu_search_destroy(lf_cpu_search **search)
{
    lf_cpu_search *self = *search;
    if (!self)
        return;
    for (int i = 0; i < self->member_count; i++) {
        lf_weights_free(&self->members[i].sought.weights);
        free(self->members[i].sought.spectrum);
        free(self->members[i].sought.mask_spectrum);
    }
    for (scratch *work = self->scratches; self->scratch_count-- > 0; work++) {
        if (work->covariances != work->spectrum)
            free(work->covariances);
        void *const blocks[] = {work->levels[0],       work->levels[1], work->spectrum,
                                work->square_spectrum, work->sums,      work->squares,
                                work->strip_energies};
        for (int i = 0; i < LF_COUNT(blocks); i++)
            free(blocks[i]);
    }
    for (int thread = 0; self->threads && thread < lf_workers_count(self->workers); thread++) {
        thread_state *state = &self->threads[thread];
        for (int i = 0; state->peaks && i < self->member_count; i++)
            free(state->peaks[i].items);
        free(state->peaks);
        free(state->strip);
        lf_scanner_destroy(&state->scanner);
    }
    lf_tile_fft_free(&self->fft);
    free(self->members);
    free(self->scratches);
    free(self->threads);
    free(self);
    *search = NULL;
}
