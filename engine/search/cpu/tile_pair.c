#include "search/cpu/tile_pair.h"

#include <stdatomic.h>

bool lf_workspace_init(lf_workspace *workspace, const lf_search_functions *functions,
                       lf_workers *workers, lf_error *error)
{
    *workspace = (lf_workspace){
        .functions = functions,
        .workers = workers,
        .scratches = lf_alloc((size_t)lf_workers_count(workers), sizeof(lf_scratch), error)};
    return workspace->scratches != NULL;
}

void lf_workspace_free(lf_workspace *workspace)
{
    for (int i = 0; workspace->scratches && i < lf_workers_count(workspace->workers); i++) {
        lf_scratch *scratch = &workspace->scratches[i];
        for (int member = 0; member < LF_MOST_MEMBERS; member++)
            free(scratch->peaks[member].items);
        lf_scanner_destroy(&scratch->scanner);
        free(scratch->block.data);
    }
    free(workspace->scratches);
}

static void *take(uint8_t **next, size_t size)
{
    *next += size;
    return *next - size;
}

// The block is not cleared, so what a thread never uses takes no memory.
static bool fit(lf_scratch *self, const lf_tile_fft *fft, ptrdiff_t stride, lf_error *error)
{
    const size_t levels = (size_t)stride * (size_t)fft->down.length, tile = lf_tile_bytes(fft);
    const size_t strip = (size_t)fft->down.length * 2 * (size_t)fft->lanes * sizeof(float);
    const size_t size =
        2 * levels + strip + LF_TILE_KINDS * tile + (size_t)fft->across.length * sizeof(double);
    uint8_t *next = lf_scratch_fit(&self->block, size, error);
    if (!next)
        return false;
    self->levels[0] = take(&next, levels);
    self->levels[1] = take(&next, levels);
    self->strip = take(&next, strip);
    for (int kind = 0; kind < LF_TILE_KINDS; kind++)
        self->tiles[kind] = take(&next, tile);
    self->strip_energies = (double *)next;
    return true;
}

bool lf_workspace_fit(lf_workspace *workspace, const lf_tile_fft *fft, ptrdiff_t stride,
                      lf_error *error)
{
    for (int i = 0; i < lf_workers_count(workspace->workers); i++) {
        lf_scratch *scratch = &workspace->scratches[i];
        if (fft->across.length > workspace->widest) {
            lf_scanner_destroy(&scratch->scanner);
            scratch->scanner = lf_scanner_create(fft->across.length, error);
        }
        if (!scratch->scanner || !fit(scratch, fft, stride, error))
            return false;
    }
    workspace->widest = FFMAX(workspace->widest, fft->across.length);
    return true;
}

typedef struct {
    const lf_tile_job *job;
    atomic_bool out_of_memory;
} run;

typedef struct {
    const lf_tile_job *job;
    atomic_bool *out_of_memory;
    const lf_fft_functions *functions;
    const lf_scratch *scratch;
    int parts;        // into which each phase is split
    lf_rect areas[2]; // that the tiles hold
    bool any_mask;
    int centres[2];
    double energies[2];

    int member;
    bool is_first;      // of the members; its pass also ends the forward transform
    float *covariances; // may be the spectrum
    lf_rect owned[2];   // in the tiles' coordinates; may be empty
    lf_rect scored[2];  // likewise; those with their neighbours, from the start of a strip
} pair;

static int share_begin(int total, int part, int parts)
{
    return (int)((int64_t)total * part / parts);
}

#define FOR_SHARE(index, total, part, work)                               \
    for (int index = share_begin(total, part, (work)->parts),             \
             index##_end = share_begin(total, (part) + 1, (work)->parts); \
         (index) < index##_end; (index)++)

static int sample_size(const lf_tile_job *job)
{
    return job->plane->shift ? 2 : 1;
}

static void load_levels(void *context, int part, int thread)
{
    (void)thread;
    const pair *self = context;
    const lf_tile_job *job = self->job;
    const lf_plane *plane = job->plane;
    const ptrdiff_t size = sample_size(job);
    for (int half = 0; half < 2; half++) {
        const lf_rect area = self->areas[half];
        FOR_SHARE (y, job->fft->down.length, part, self) {
            uint8_t *row = self->scratch->levels[half] + y * job->stride;
            const ptrdiff_t bytes = y < area.h ? area.w * size : 0;
            if (bytes)
                memcpy(row, plane->data + (area.y + y) * plane->stride + area.x * size,
                       (size_t)bytes);
            memset(row + bytes, 0, (size_t)(job->stride - bytes));
        }
    }
}

// A centred pattern ignores a constant, and the error shrinks with what is left of the tile. The
// sums under a mask do not ignore it, and are expected around 128.
static int choose_centre(const pair *self, int half)
{
    const int samples = 8;
    const lf_tile_job *job = self->job;
    int sum = 0;
    for (int row = 0; row < samples; row++) {
        const uint8_t *levels = self->scratch->levels[half] +
                                (2 * row + 1) * job->fft->down.length / (2 * samples) * job->stride;
        for (int column = 0; column < samples; column++) {
            const int x = (2 * column + 1) * job->fft->across.length / (2 * samples);
            sum += job->plane->shift ? ((const uint16_t *)levels)[x] : levels[x];
        }
    }
    return self->any_mask ? 128 : sum / (samples * samples);
}

static void transform_strips(void *context, int part, int thread)
{
    const pair *self = context;
    const lf_tile_job *job = self->job;
    const lf_scratch *scratch = self->scratch;
    float *strip = job->workspace->scratches[thread].strip;
    FOR_SHARE (index, job->fft->across.length / job->fft->lanes, part, self) {
        const ptrdiff_t x = (ptrdiff_t)index * job->fft->lanes * sample_size(job);
        const uint8_t *const levels[2] = {scratch->levels[0] + x, scratch->levels[1] + x};
        for (int squared = 0; squared <= self->any_mask; squared++) {
            scratch->strip_energies[2 * index + squared] = self->functions->load_strip(
                strip, levels, self->centres, job->stride, job->fft->down.length,
                job->plane->shift ? LF_LOAD_COARSE
                : squared         ? LF_LOAD_SQUARES
                                  : LF_LOAD_LEVELS);
            self->functions->forward_strip(
                job->fft, strip,
                scratch->tiles[squared ? LF_TILE_SQUARE_SPECTRUM : LF_TILE_SPECTRUM], index);
        }
    }
}

static void correlate_groups(void *context, int part, int thread)
{
    (void)thread;
    const pair *self = context;
    const lf_tile_fft *fft = self->job->fft;
    const lf_fft_functions *functions = self->functions;
    const lf_tile_member *member = &self->job->members[self->member];
    float *const *tiles = self->scratch->tiles;
    FOR_SHARE (group, fft->down.length / fft->lanes, part, self) {
        // The forward transform ends here, so that each group is still in cache for its product.
        if (self->is_first)
            functions->forward_group(fft, tiles[LF_TILE_SPECTRUM], group);
        if (self->is_first && self->any_mask)
            functions->forward_group(fft, tiles[LF_TILE_SQUARE_SPECTRUM], group);
        if (member->mask_spectrum) {
            functions->correlate_group(fft, tiles[LF_TILE_SPECTRUM], member->mask_spectrum,
                                       tiles[LF_TILE_SUMS], group);
            functions->correlate_group(fft, tiles[LF_TILE_SQUARE_SPECTRUM], member->mask_spectrum,
                                       tiles[LF_TILE_SQUARES], group);
        }
        functions->correlate_group(fft, tiles[LF_TILE_SPECTRUM], member->spectrum,
                                   self->covariances, group);
    }
}

static void restore_strips(void *context, int part, int thread)
{
    const pair *self = context;
    const lf_tile_job *job = self->job;
    float *const tiles[] = {self->covariances, self->scratch->tiles[LF_TILE_SUMS],
                            self->scratch->tiles[LF_TILE_SQUARES]};
    const int tile_count = job->members[self->member].mask_spectrum ? 3 : 1;
    const lf_rect *scored = self->scored;
    const int columns = FFMAX(scored[0].x + scored[0].w, scored[1].x + scored[1].w);
    FOR_SHARE (index, lf_divide_up(columns, job->fft->lanes), part, self) {
        int rows = 0;
        for (int half = 0; half < 2; half++)
            if (lf_rect_contains(scored[half], index * job->fft->lanes, scored[half].y))
                rows = FFMAX(rows, scored[half].y + scored[half].h);
        for (int i = 0; rows > 0 && i < tile_count; i++)
            self->functions->inverse_strip(job->fft, job->workspace->scratches[thread].strip,
                                           tiles[i], index, rows);
    }
}

// Each band of rows sums its first window from scratch, so there are no more bands than threads.
static int bands_per_half(const pair *self)
{
    return self->parts == 1 ? 1 : lf_divide_up(lf_workers_count(self->job->workspace->workers), 2);
}

static double error_of(const pair *self, double tile_energy, double weight_energy)
{
    return lf_correlation_error(&self->job->fft->across, &self->job->fft->down, tile_energy,
                                weight_energy);
}

static void scan_band(void *context, int index, int thread)
{
    const pair *self = context;
    const lf_tile_job *job = self->job;
    const int half = index % 2, band = index / 2, bands = bands_per_half(self);
    const lf_rect owned = self->owned[half];
    const int top = share_begin(owned.h, band, bands);
    const lf_sought *sought = job->members[self->member].sought;
    const double count = (double)sought->pattern->count;
    const lf_scan_job scan = {
        .functions = job->workspace->functions,
        .fft = job->fft,
        .sought = sought,
        .method = job->method,
        .levels = self->scratch->levels[half],
        .stride = job->stride,
        .shift = job->plane->shift,
        .covariances = self->covariances,
        .sums = self->scratch->tiles[LF_TILE_SUMS],
        .squares = self->scratch->tiles[LF_TILE_SQUARES],
        .covariance_error = error_of(self, self->energies[0], sought->energy),
        .sum_error = error_of(self, self->energies[0], count),
        .square_error = error_of(self, self->energies[1], count),
        .half = half,
        .scored = self->scored[half],
        .owned = {owned.x, owned.y + top, owned.w, share_begin(owned.h, band + 1, bands) - top},
        .x = self->areas[half].x,
        .y = self->areas[half].y,
    };
    lf_scratch *own = &job->workspace->scratches[thread];
    if (lf_rect_area(scan.owned) > 0 && !lf_scan(own->scanner, &scan, &own->peaks[self->member]))
        *self->out_of_memory = true;
}

static void run_phase(pair *self, lf_task *phase, int count, int thread)
{
    if (self->job->schedule.together) {
        lf_workers_run(self->job->workspace->workers, phase, self, count);
        return;
    }
    for (int index = 0; index < count; index++)
        phase(self, index, thread);
}

// False if the member wants no position of either tile.
static bool place_member(pair *self, const lf_rect patches[2], int member)
{
    const lf_tile_job *job = self->job;
    const lf_size count = lf_positions_of(job->members[member].sought->pattern, job->plane->size);
    const lf_rect positions = {0, 0, count.width, count.height};
    self->member = member;
    for (int half = 0; half < 2; half++) {
        const lf_rect area = self->areas[half];
        const lf_rect owned =
            lf_cells_trim(job->members[member].cells, CHANGE_SIDE >> job->plane->shift,
                          lf_rect_intersect(patches[half], positions));
        const lf_rect scored = lf_rect_intersect(lf_rect_grow(owned, 1), positions);
        const int left = (scored.x - area.x) & -job->fft->lanes;
        self->owned[half] = (lf_rect){owned.x - area.x, owned.y - area.y, owned.w, owned.h};
        self->scored[half] = owned.w ? (lf_rect){left, scored.y - area.y,
                                                 scored.x - area.x + scored.w - left, scored.h}
                                     : (lf_rect){0};
    }
    return self->owned[0].w || self->owned[1].w;
}

static void begin_transform(pair *self, int thread)
{
    const lf_tile_fft *fft = self->job->fft;
    run_phase(self, load_levels, self->parts, thread);
    for (int half = 0; half < 2; half++)
        self->centres[half] = choose_centre(self, half);
    run_phase(self, transform_strips, self->parts, thread);
    for (int index = 0; index < fft->across.length / fft->lanes; index++)
        for (int squared = 0; squared <= self->any_mask; squared++)
            self->energies[squared] += self->scratch->strip_energies[2 * index + squared];
}

static void search_pair(void *context, int task, int thread)
{
    run *all = context;
    const lf_tile_job *job = all->job;
    const int groups = job->schedule.groups, first_patch = task / groups * 2;
    pair self = {.job = job,
                 .out_of_memory = &all->out_of_memory,
                 .functions = job->workspace->functions->fft,
                 .scratch = &job->workspace->scratches[thread],
                 .parts =
                     job->schedule.together ? 2 * lf_workers_count(job->workspace->workers) : 1,
                 .is_first = true};
    lf_rect patches[2] = {0};
    for (int half = 0; half < 2 && first_patch + half < job->patches->count; half++) {
        patches[half] = job->patches->items[first_patch + half];
        self.areas[half] =
            lf_tile_around(patches[half], (lf_size){job->fft->across.length, job->fft->down.length},
                           job->plane->size);
    }
    for (int member = task % groups; member < job->member_count; member += groups)
        self.any_mask |= job->members[member].mask_spectrum != NULL;
    for (int member = task % groups; member < job->member_count; member += groups) {
        if (!place_member(&self, patches, member))
            continue;
        if (self.is_first)
            begin_transform(&self, thread);
        // The last product can replace the spectrum, which halves what must stay in cache.
        const bool is_last = member + groups >= job->member_count;
        self.covariances = self.scratch->tiles[is_last ? LF_TILE_SPECTRUM : LF_TILE_COVARIANCES];
        run_phase(&self, correlate_groups, self.parts, thread);
        run_phase(&self, restore_strips, self.parts, thread);
        run_phase(&self, scan_band, 2 * bands_per_half(&self), thread);
        self.is_first = false;
    }
}

bool lf_tile_job_run(const lf_tile_job *job)
{
    run all = {.job = job};
    const int tasks = lf_divide_up(job->patches->count, 2) * job->schedule.groups;
    if (job->schedule.together)
        for (int task = 0; task < tasks; task++)
            search_pair(&all, task, 0);
    else
        lf_workers_run(job->workspace->workers, search_pair, &all, tasks);
    return !all.out_of_memory;
}

void lf_transform_pattern(float *spectrum, const lf_tile_job *job, int thread,
                          const lf_pattern *pattern, const uint8_t *values, double offset,
                          double gain)
{
    const lf_fft_functions *functions = job->workspace->functions->fft;
    const lf_tile_fft *fft = job->fft;
    const int lanes = fft->lanes, height = fft->down.length;
    const double scale = gain / fft->across.length / height;
    float *strip = job->workspace->scratches[thread].strip;
    memset(spectrum, 0, lf_tile_bytes(fft));
    for (int left = 0; left < pattern->width; left += lanes) {
        memset(strip, 0, (size_t)height * 2 * (size_t)lanes * sizeof *strip);
        for (int y = 0; y < pattern->height; y++) {
            for (int x = left; x < FFMIN(left + lanes, pattern->width); x++) {
                const int index = y * pattern->width + x;
                if (!pattern->mask || pattern->mask[index])
                    strip[y * 2 * lanes + x - left] = (float)((values[index] - offset) * scale);
            }
        }
        functions->forward_strip(fft, strip, spectrum, left / lanes);
    }
    for (int group = 0; group < height / lanes; group++)
        functions->forward_group(fft, spectrum, group);
}
