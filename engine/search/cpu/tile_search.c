#include "search/cpu/tile_search.h"

// The unit of cost is one radix-4 stage, forward and back, on one vector.
static const double fixed_stages = 5;        // loading, transposing, multiplying and sieving
static const double stages_per_doubling = 3; // of a tile beyond the size below
static const double cached_points = 32768;
static const double forward_share = 0.4;  // which the patterns of a pair have in common
static const double scanning_share = 0.6; // of a pattern's cost, which goes by its positions
static const double sharing_factor = 1.2; // for tiles that pass from core to core
static const double barriers_cost = 4000; // of one pair that the threads share

// Very small tiles spend their time in loop overheads that these costs leave out.
enum { SHORTEST_TILE = 64 };

// What a pair of tiles is asked for, on average.
typedef struct {
    double patterns;
    double positions; // for each of those, as a share of the tiles' area
} pair_load;

static double share_of(double patterns, pair_load load)
{
    return forward_share +
           (1 - forward_share) * patterns * (1 - scanning_share * (1 - load.positions));
}

static lf_schedule schedule_of(const lf_tiling *tiling, int tiles, pair_load load, int threads)
{
    const int pairs = lf_divide_up(tiles, 2);
    const double patterns = load.patterns;
    lf_schedule best = {true, 1,
                        pairs * share_of(patterns, load) *
                            (tiling->pair_cost * sharing_factor / threads + barriers_cost)};
    for (int groups = 1; groups <= FFMIN((int)ceil(patterns), threads); groups++) {
        const double cost = lf_divide_up(pairs * groups, threads) * tiling->pair_cost *
                            share_of(groups > 1 ? ceil(patterns / groups) : patterns, load);
        if (cost < best.cost)
            best = (lf_schedule){false, groups, cost};
    }
    return best;
}

static lf_tiling tiling_of(const lf_family *family, lf_size tile, int lanes)
{
    const double points = (double)tile.width * tile.height;
    const double stages = lf_fft_cost(tile.width) + lf_fft_cost(tile.height) + fixed_stages +
                          stages_per_doubling * fmax(log2(points / cached_points), 0);
    return (lf_tiling){tile, lf_tile_step(tile, family->largest), points / lanes * stages};
}

// The shortest side at which a tile owns that many positions.
static int first_length(int pattern, int positions, int lanes)
{
    return lf_fft_length_from(FFMAX(pattern + 1 + positions, SHORTEST_TILE), lanes);
}

// The tiling that should be fastest for all of an area.
static lf_tiling tiling_for_all(const lf_family *family, lf_size area, int lanes, int threads)
{
    const lf_size positions = lf_family_positions(family, area);
    lf_tiling best = {0};
    double best_cost = INFINITY;
    for (int width = first_length(family->largest.width, 1, lanes), columns = 0; columns != 1;
         width = lf_fft_length_from(width + 1, lanes)) {
        for (int height = first_length(family->largest.height, 1, lanes), rows = 0; rows != 1;
             height = lf_fft_length_from(height + 1, lanes)) {
            const lf_tiling tiling = tiling_of(family, (lf_size){width, height}, lanes);
            columns = lf_divide_up(positions.width, tiling.step.width);
            rows = lf_divide_up(positions.height, tiling.step.height);
            const pair_load load = {family->count, (double)positions.width * positions.height /
                                                       columns / rows / width / height};
            const double cost = schedule_of(&tiling, columns * rows, load, threads).cost;
            if (cost < best_cost) {
                best = tiling;
                best_cost = cost;
            }
        }
    }
    return best;
}

// The cheapest tiling whose tiles own at least that many positions.
static lf_tiling tiling_for_patch(const lf_family *family, lf_size patch, int lanes)
{
    return tiling_of(family,
                     (lf_size){first_length(family->largest.width, patch.width, lanes),
                               first_length(family->largest.height, patch.height, lanes)},
                     lanes);
}

// Beyond this, a spectrum is made again for each frame, which costs less than one pair of tiles.
static const size_t most_spectrum_bytes = 512 << 20;

enum { SMALL_PATCH = 3 * CHANGE_SIDE };

void lf_tile_search_init(lf_tile_search *search)
{
    const lf_family *family = &search->family;
    const int lanes = search->workspace->functions->fft->lanes;
    const int patch = SMALL_PATCH >> search->plane.shift;
    search->tilings[0].tiling = tiling_for_all(family, search->plane.size, lanes,
                                               lf_workers_count(search->workspace->workers));
    search->tilings[1].tiling = tiling_for_patch(
        family, (lf_size){family->largest.width + patch, family->largest.height + patch}, lanes);
    search->tilings[2].tiling = tiling_for_patch(family, (lf_size){patch, patch}, lanes);
}

void lf_tile_search_free(lf_tile_search *search)
{
    for (int i = 0; i < LF_TILINGS; i++) {
        lf_tile_fft_free(&search->tilings[i].fft);
        free(search->tilings[i].patches.items);
        for (int member = 0; member < LF_MOST_MEMBERS; member++)
            free(search->tilings[i].spectra[member]);
    }
}

static void merge_cells(uint8_t *restrict all, const uint8_t *restrict more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        all[i] |= more[i];
}

static pair_load load_of(const lf_tile_search *self, const lf_rects *patches, lf_size tile)
{
    const int side = CHANGE_SIDE >> self->plane.shift;
    int count = 0;
    double positions = 0;
    for (int first = 0; first < patches->count; first += 2) {
        for (int i = 0; i < self->wanted_count; i++) {
            int64_t own = 0;
            for (int patch = first; patch < FFMIN(first + 2, patches->count); patch++)
                own += lf_rect_area(
                    lf_cells_trim(&self->cells[self->wanted[i]], side, patches->items[patch]));
            count += own > 0;
            positions += (double)own;
        }
    }
    return (pair_load){(double)count / FFMAX(lf_divide_up(patches->count, 2), 1),
                       positions / FFMAX(count, 1) / 2 / tile.width / tile.height};
}

bool lf_tile_search_plan(lf_tile_search *search, const lf_cells *cells, lf_cells *merged,
                         lf_error *error)
{
    search->cells = cells;
    search->wanted_count = 0;
    memset(merged->flags, 0, lf_cells_count(merged));
    for (int i = 0; i < search->family.count; i++) {
        if (lf_cells_any(&cells[i])) {
            search->wanted[search->wanted_count++] = i;
            merge_cells(merged->flags, cells[i].flags, lf_cells_count(merged));
        }
    }
    const lf_size positions = lf_family_positions(&search->family, search->plane.size);
    search->schedule.cost = search->wanted_count ? INFINITY : 0;
    for (int i = 0; search->wanted_count && i < LF_TILINGS; i++) {
        const lf_tiling *tiling = &search->tilings[i].tiling;
        lf_rects *patches = &search->tilings[i].patches;
        if (!lf_cells_cover(merged, CHANGE_SIDE >> search->plane.shift, positions, tiling->step,
                            patches, error))
            return false;
        const lf_schedule schedule =
            schedule_of(tiling, patches->count, load_of(search, patches, tiling->tile),
                        lf_workers_count(search->workspace->workers));
        if (schedule.cost < search->schedule.cost) {
            search->schedule = schedule;
            search->chosen = i;
        }
    }
    return true;
}

// The members of a job whose spectra are new.
typedef struct {
    const lf_tile_job *job;
    int members[LF_MOST_MEMBERS], count;
} new_spectra;

static void transform_member(void *context, int index, int thread)
{
    const new_spectra *new = context;
    const lf_tile_member *member = &new->job->members[new->members[index]];
    const lf_pattern *pattern = member->sought->pattern;
    lf_transform_pattern((float *)member->spectrum, new->job, thread, pattern, pattern->levels,
                         lf_pattern_mean(pattern), member->sought->gain);
    if (pattern->mask)
        lf_transform_pattern((float *)member->mask_spectrum, new->job, thread, pattern,
                             pattern->mask, 0, 1);
}

static size_t spectra_bytes(const lf_tile_job *job, const lf_pattern *pattern)
{
    return lf_tile_bytes(job->fft) * (pattern->mask ? 2 : 1);
}

static bool add_members(lf_tile_search *self, lf_tile_job *job, new_spectra *new, lf_error *error)
{
    for (; job->member_count < self->wanted_count; job->member_count++) {
        const int member = self->wanted[job->member_count];
        const lf_pattern *pattern = self->sought[member].pattern;
        float **spectra = &self->tilings[self->chosen].spectra[member];
        if (!*spectra) {
            if (!(*spectra = lf_alloc_unset(spectra_bytes(job, pattern), 1, error)))
                return false;
            new->members[new->count++] = job->member_count;
        }
        job->members[job->member_count] = (lf_tile_member){
            &self->sought[member], *spectra,
            pattern->mask ? *spectra + lf_tile_bytes(job->fft) / sizeof(float) : NULL,
            &self->cells[member]};
    }
    lf_workers_run(self->workspace->workers, transform_member, new, new->count);
    return true;
}

static void keep_within_budget(lf_tile_search *self, const new_spectra *new)
{
    for (int i = 0; i < new->count; i++) {
        const int member = self->wanted[new->members[i]];
        const size_t total =
            self->workspace->spectrum_bytes + spectra_bytes(new->job, self->sought[member].pattern);
        float **spectra = &self->tilings[self->chosen].spectra[member];
        if (total <= most_spectrum_bytes) {
            self->workspace->spectrum_bytes = total;
        } else {
            free(*spectra);
            *spectra = NULL;
        }
    }
}

bool lf_tile_search_run(lf_tile_search *search, lf_peaks *const *peaks, lf_error *error)
{
    if (search->wanted_count == 0)
        return true;
    lf_workspace *workspace = search->workspace;
    const lf_size tile = search->tilings[search->chosen].tiling.tile;
    lf_tile_fft *fft = &search->tilings[search->chosen].fft;
    const int row_bytes = (tile.width + LF_ROW_SLACK) * (search->plane.shift ? 2 : 1);
    lf_tile_job job = {
        .workspace = workspace,
        .fft = fft,
        .plane = &search->plane,
        // An odd number of cache lines, so that a strip's rows spread over all the cache's sets.
        .stride = lf_round_up(row_bytes, 64) | 64,
        .method = search->method,
        .patches = &search->tilings[search->chosen].patches,
        .schedule = search->schedule};
    new_spectra new = {.job = &job};
    bool ok =
        (fft->lanes || lf_tile_fft_init(fft, tile, workspace->functions->fft->lanes, error)) &&
        lf_workspace_fit(workspace, fft, job.stride, error) &&
        add_members(search, &job, &new, error) && (lf_tile_job_run(&job) || lf_fail_memory(error));
    keep_within_budget(search, &new);
    for (int thread = 0; thread < lf_workers_count(workspace->workers); thread++) {
        for (int i = 0; ok && i < job.member_count; i++) {
            lf_peaks *found = &workspace->scratches[thread].peaks[i];
            ok = lf_list_append(peaks[search->wanted[i]], found, error);
            found->count = 0;
        }
    }
    return ok;
}
