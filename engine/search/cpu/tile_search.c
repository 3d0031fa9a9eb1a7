#include "search/cpu/tile_search.h"

// Beyond this, a spectrum is made again for each frame, which costs less than one pair of tiles.
static const size_t most_spectrum_bytes = 512 << 20;

enum { SMALL_PATCH = 3 * CHANGE_SIDE };

void lf_tile_search_init(lf_tile_search *search)
{
    const lf_family *family = &search->family;
    const int lanes = search->workspace->functions->fft->lanes;
    const int patch = SMALL_PATCH >> search->plane.shift;
    search->tilings[0].tiling = lf_tiling_for_all(family, search->plane.size, lanes,
                                                  lf_workers_count(search->workspace->workers));
    search->tilings[1].tiling = lf_tiling_for_patch(
        family, (lf_size){family->largest.width + patch, family->largest.height + patch}, lanes);
    search->tilings[2].tiling = lf_tiling_for_patch(family, (lf_size){patch, patch}, lanes);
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

// How many of the patterns want something of a pair, on average.
static double patterns_per_pair(const lf_tile_search *self, const lf_rects *patches)
{
    const int side = CHANGE_SIDE >> self->plane.shift;
    int count = 0;
    for (int first = 0; first < patches->count; first += 2) {
        const lf_rect *pair = &patches->items[first];
        for (int i = 0; i < self->wanted_count; i++) {
            const lf_cells *cells = &self->cells[self->wanted[i]];
            count += lf_cells_trim(cells, side, pair[0]).w ||
                     (first + 1 < patches->count && lf_cells_trim(cells, side, pair[1]).w);
        }
    }
    return (double)count / FFMAX(lf_divide_up(patches->count, 2), 1);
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
            lf_tiling_schedule(tiling, patches->count, patterns_per_pair(search, patches),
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
} newcomers;

static void transform_member(void *context, int index, int thread)
{
    const newcomers *new = context;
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

static bool add_members(lf_tile_search *self, lf_tile_job *job, newcomers *new, lf_error *error)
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

static void keep_within_budget(lf_tile_search *self, const newcomers *new)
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
    newcomers new = {.job = &job};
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
