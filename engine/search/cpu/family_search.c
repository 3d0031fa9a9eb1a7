#include "search/cpu/family_search.h"

// The next finer bound rules out so much more that it is cheaper in all, if one loses more of the
// limit than this and also falls under that.
static const double most_loss[LF_SHIFTS] = {0, 1, 0.12, 0.08};
static const double good_score[LF_SHIFTS] = {0, 0, 0.62, 0.7};
// Under this, a limit rules out too little.
static const double lowest_useful_score = 0.25;
// Stands in for the limit of ssd, for which a bound is as good as it would be for ncc.
static const double usual_score = 0.8;

enum { FRAMES_BETWEEN_TRIES = 15 };

bool lf_choose_bound(lf_reduction *bound, const lf_pattern *pattern, lf_method method,
                     double min_score, lf_error *error)
{
    const double limit = method == LF_SSD ? usual_score : min_score;
    for (int shift = LF_SHIFTS - 1; shift > 0 && !pattern->mask; shift--) {
        if (!lf_reduce(bound, pattern, shift, error))
            return false;
        const double implied = lf_reduction_implies(bound, pattern, LF_NCC, limit).min_score;
        const double needed = fmin(limit - most_loss[shift], good_score[shift]);
        if (implied >= fmax(needed, lowest_useful_score) &&
            bound->pattern.height <= LF_TALLEST_COARSE)
            return true;
        lf_pattern_free(&bound->pattern);
    }
    *bound = (lf_reduction){0};
    return true;
}

static void init_coarse(lf_family_search *self, int shift)
{
    const lf_family *family = &self->fine.family;
    lf_plane plane = self->layer->planes[shift];
    // From the second square on, so that a position is the window's, shifted.
    plane.data += plane.stride + (ptrdiff_t)sizeof(uint16_t);
    plane.size = (lf_size){plane.size.width - 1, plane.size.height - 1};
    lf_tile_search *coarse = &self->coarse;
    *coarse = (lf_tile_search){self->fine.workspace, plane, .method = self->fine.method};
    for (int i = 0; i < family->count; i++) {
        const lf_pattern *pattern = &self->bounds[family->members[i]].pattern;
        lf_family_add(&coarse->family, family->members[i], pattern);
        coarse->sought[i] = lf_sought_of(pattern, LF_COARSE_GAIN);
    }
    lf_tile_search_init(coarse);
}

bool lf_family_search_init(lf_family_search *search, const lf_family *family,
                           const lf_cpu_layer *layer, const lf_reduction *bounds,
                           lf_workspace *workspace, lf_error *error)
{
    const lf_search_plan *plan = layer->plan;
    *search =
        (lf_family_search){.layer = layer,
                           .bounds = bounds,
                           .fine = {workspace, layer->planes[0],
                                    lf_plan_method(plan, family->members[0]), .family = *family}};
    for (int i = 0; i < family->count; i++) {
        lf_sought *sought = &search->fine.sought[i];
        *sought = lf_sought_of(&plan->patterns[family->members[i]], 1);
        if (!lf_weights_init(&sought->weights, workspace->functions, sought->pattern, error))
            return false;
    }
    lf_tile_search_init(&search->fine);
    if (bounds[family->members[0]].shift)
        init_coarse(search, bounds[family->members[0]].shift);
    return true;
}

void lf_family_search_free(lf_family_search *search)
{
    for (int i = 0; i < search->fine.family.count; i++)
        lf_weights_free(&search->fine.sought[i].weights);
    lf_tile_search_free(&search->fine);
    lf_tile_search_free(&search->coarse);
}

// False if a limit has become too low for the bound.
static bool set_coarse_limits(lf_family_search *self)
{
    for (int i = 0; i < self->coarse.family.count; i++) {
        const lf_sought *fine = &self->fine.sought[i];
        lf_sought *coarse = &self->coarse.sought[i];
        const lf_implication implied =
            lf_reduction_implies(&self->bounds[self->coarse.family.members[i]], fine->pattern,
                                 self->fine.method, fine->min_score);
        if (self->fine.method == LF_NCC && implied.min_score < lowest_useful_score)
            return false;
        // The norm of what rounding has done to a window.
        const double rounding =
            lf_plane_rounding(&self->coarse.plane) * sqrt((double)coarse->pattern->count);
        coarse->min_score = implied.min_score;
        coarse->min_energy = implied.min_energy * coarse->gain * coarse->gain;
        coarse->covariance_doubt = rounding * sqrt(coarse->energy) * (1 + implied.min_score);
        coarse->most_difference = pow(implied.distance * coarse->gain + rounding, 2);
    }
    return true;
}

static void keep_survivors(lf_cells *cells, const lf_peaks *survivors)
{
    for (int i = 0; i < survivors->count; i++) {
        uint8_t *flag =
            &cells->flags[survivors->items[i].y * cells->columns + survivors->items[i].x];
        *flag |= (uint8_t)(*flag << 1);
    }
    uint8_t *flags = cells->flags;
    for (size_t i = 0, count = lf_cells_count(cells); i < count; i++)
        flags[i] = flags[i] > 1;
}

// Leaves the fine search planned.
static bool rule_out(lf_family_search *self, lf_family_scratch *scratch, lf_error *error)
{
    const double without = self->fine.schedule.cost;
    if (!lf_tile_search_plan(&self->coarse, scratch->members, &scratch->merged, error))
        return false;
    if (self->coarse.schedule.cost > without / 2)
        return true;
    lf_peaks *lists[LF_MOST_MEMBERS];
    for (int i = 0; i < LF_MOST_MEMBERS; i++) {
        lists[i] = &scratch->survivors[i];
        lists[i]->count = 0;
    }
    if (!lf_tile_search_run(&self->coarse, lists, error))
        return false;
    for (int i = 0; i < self->coarse.family.count; i++)
        keep_survivors(&scratch->members[i], lists[i]);
    if (!lf_tile_search_plan(&self->fine, scratch->members, &scratch->merged, error))
        return false;
    if (self->coarse.schedule.cost + self->fine.schedule.cost > without)
        self->frames_without_bound = FRAMES_BETWEEN_TRIES;
    return true;
}

bool lf_family_search_run(lf_family_search *search, const lf_cells *cells, const double *min_scores,
                          lf_family_scratch *scratch, lf_peaks *peaks, lf_error *error)
{
    const lf_family *family = &search->fine.family;
    lf_peaks *lists[LF_MOST_MEMBERS];
    for (int i = 0; i < family->count; i++) {
        lf_sought *sought = &search->fine.sought[i];
        sought->min_score = min_scores[family->members[i]];
        sought->most_difference = lf_ssd_limit(sought->pattern, sought->min_score);
        lists[i] = &peaks[family->members[i]];
        lf_cpu_layer_sift(search->layer, sought->pattern, search->fine.method, cells,
                          &scratch->members[i]);
    }
    const bool tries_bound = search->coarse.family.count > 0 && search->frames_without_bound == 0 &&
                             set_coarse_limits(search);
    search->frames_without_bound = FFMAX(search->frames_without_bound - 1, 0);
    return lf_tile_search_plan(&search->fine, scratch->members, &scratch->merged, error) &&
           (!tries_bound || rule_out(search, scratch, error)) &&
           lf_tile_search_run(&search->fine, lists, error);
}
