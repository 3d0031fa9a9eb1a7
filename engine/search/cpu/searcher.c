// The search on the CPU, for patterns and for edge patterns. docs/internals.md explains the method.
#include "search/searcher.h"

#include "search/bounds.h"
#include "search/cpu/tile_search.h"
#include "search/history.h"

#include <stdatomic.h>

// The search for one family in a layer. It rules out what it can by the same search on a coarser
// plane, and then looks at the rest.
typedef struct {
    const lf_cpu_layer *layer;
    const lf_reduction *bounds; // for all of the plan's patterns; one shift in a family
    lf_tile_search fine, coarse;
    int frames_without_bound; // still to come, because it did not pay
} family_search;

// Cells of the layer's size, for the time of a run.
typedef struct {
    lf_cells members[LF_MOST_MEMBERS], merged;
    lf_peaks survivors[LF_MOST_MEMBERS];
} family_scratch;

// A reduction is passed over for the next finer one if it lowers the limit by more than
// `most_loss`, and to under `good_score`. The finer one then rules out so much more that it is
// cheaper in all.
static const double most_loss[LF_SHIFTS] = {0, 1, 0.12, 0.08};
static const double good_score[LF_SHIFTS] = {0, 0, 0.62, 0.7};
// Under this, a limit rules out too little.
static const double lowest_useful_score = 0.25;
// With ssd, the reduction is chosen as it would be for ncc at this limit.
static const double usual_score = 0.8;

enum { FRAMES_BETWEEN_TRIES = 15 };

// The reduction that rules out most for its cost at that limit; its shift is 0 if none would pay.
static bool choose_bound(lf_reduction *bound, const lf_pattern *pattern, lf_method method,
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

static void init_coarse(family_search *self, int shift)
{
    const lf_family *family = &self->fine.family;
    lf_plane plane = self->layer->planes[shift];
    // The plane starts at its second square, so that a coarse position is the fine one, shifted
    // right.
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

static bool init_family(family_search *search, const lf_family *family, const lf_cpu_layer *layer,
                        const lf_reduction *bounds, lf_workspace *workspace, lf_error *error)
{
    const lf_search_plan *plan = layer->plan;
    *search =
        (family_search){.layer = layer,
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

static void free_family(family_search *search)
{
    for (int i = 0; i < search->fine.family.count; i++)
        lf_weights_free(&search->fine.sought[i].weights);
    lf_tile_search_free(&search->fine);
    lf_tile_search_free(&search->coarse);
}

// False if a limit has become too low for the bound.
static bool set_coarse_limits(family_search *self)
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

// Searches the coarse plane, if that is cheap enough, and plans the fine search for what is left.
static bool rule_out(family_search *self, family_scratch *scratch, lf_error *error)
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

// Appends at least the peaks in `cells`. The limits and the lists are by place in the plan.
static bool search_family(family_search *search, const lf_cells *cells, const double *min_scores,
                          family_scratch *scratch, lf_peaks *peaks, lf_error *error)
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

// For the patterns of one shift.
typedef struct {
    lf_cpu_layer layer;
    lf_history history;
    LF_LIST(family_search) families;
    family_scratch scratch;
} layer_search;

typedef struct {
    lf_searcher base;
    lf_workspace workspace;
    lf_reduction *bounds; // for each pattern
    layer_search layers[LF_SHIFTS];
    int layer_count;
} cpu_searcher;

static bool init_families(cpu_searcher *self, layer_search *own, const lf_families *families,
                          lf_error *error)
{
    const lf_size size = own->history.area;
    bool ok = lf_cells_init(&own->scratch.merged, size, error) &&
              lf_list_reserve(&own->families, families->count, error);
    for (int i = 0; ok && i < LF_MOST_MEMBERS; i++)
        ok = lf_cells_init(&own->scratch.members[i], size, error);
    for (int i = 0; ok && i < families->count; i++)
        ok = lf_workers_may_go_on(self->workspace.workers, error) &&
             init_family(&own->families.items[own->families.count++], &families->items[i],
                         &own->layer, self->bounds, &self->workspace, error);
    return ok;
}

static bool init_layer(cpu_searcher *self, int shift, const int *bound_shifts, lf_error *error)
{
    const lf_search_plan *plan = &self->base.plan;
    layer_search *own = &self->layers[shift];
    own->layer = (lf_cpu_layer){.plan = plan,
                                .functions = self->workspace.functions,
                                .finer = shift ? &own[-1].layer : NULL,
                                .plane_count = 1,
                                .changed = &own->history.changed};
    bool has_ncc = false;
    for (int i = 0; i < plan->pattern_count; i++) {
        if (plan->patterns[i].shift != shift)
            continue;
        own->layer.plane_count = FFMAX(own->layer.plane_count, bound_shifts[i] + 1);
        has_ncc |= lf_plan_method(plan, i) == LF_NCC;
    }
    lf_families families = {0};
    const bool ok = lf_history_init(&own->history, plan, shift, error) &&
                    lf_families_of(&families, plan, shift, bound_shifts, error) &&
                    lf_cpu_layer_init(&own->layer, own->history.area, has_ncc, error) &&
                    init_families(self, own, &families, error);
    free(families.items);
    return ok;
}

static bool init(cpu_searcher *self, const lf_hardware *hardware, lf_error *error)
{
    const lf_search_plan *plan = &self->base.plan;
    const size_t count = (size_t)plan->pattern_count;
    self->bounds = lf_alloc(count, sizeof *self->bounds, error);
    int *bound_shifts = lf_alloc(count, sizeof *bound_shifts, error);
    bool ok = self->bounds && bound_shifts &&
              lf_workspace_init(&self->workspace, lf_search_functions_get(hardware->simd),
                                hardware->workers, error);
    for (int i = 0; ok && i < plan->pattern_count; i++) {
        ok = lf_workers_may_go_on(hardware->workers, error) &&
             choose_bound(&self->bounds[i], &plan->patterns[i], lf_plan_method(plan, i),
                          lf_plan_usual_score(plan, i), error);
        bound_shifts[i] = self->bounds[i].shift;
    }
    while (ok && self->layer_count < lf_plan_layer_count(plan))
        ok = init_layer(self, self->layer_count++, bound_shifts, error);
    free(bound_shifts);
    return ok;
}

static void free_layer(layer_search *self)
{
    for (int i = 0; i < self->families.count; i++)
        free_family(&self->families.items[i]);
    free(self->families.items);
    for (int i = 0; i < LF_MOST_MEMBERS; i++) {
        lf_cells_free(&self->scratch.members[i]);
        free(self->scratch.survivors[i].items);
    }
    lf_cells_free(&self->scratch.merged);
    lf_cpu_layer_free(&self->layer);
    lf_history_free(&self->history);
}

static void destroy(lf_searcher *base)
{
    cpu_searcher *self = (cpu_searcher *)base;
    for (int i = 0; i < self->layer_count; i++)
        free_layer(&self->layers[i]);
    for (int i = 0; self->bounds && i < base->plan.pattern_count; i++)
        lf_pattern_free(&self->bounds[i].pattern);
    free(self->bounds);
    lf_workspace_free(&self->workspace);
}

static void forget(lf_searcher *base)
{
    cpu_searcher *self = (cpu_searcher *)base;
    for (int i = 0; i < self->layer_count; i++)
        self->layers[i].history.is_known = false;
}

static bool search(lf_searcher *base, const AVFrame *frame, lf_upload *upload,
                   const double *min_scores, lf_peaks *peaks, lf_stage_times *times,
                   lf_error *error)
{
    (void)upload;
    cpu_searcher *self = (cpu_searcher *)base;
    for (layer_search *own = self->layers; own < self->layers + self->layer_count; own++) {
        lf_cpu_layer_update(&own->layer, frame, self->workspace.workers);
        lf_history_begin(&own->history, min_scores);
        for (int i = 0; i < own->families.count; i++) {
            family_search *family = &own->families.items[i];
            lf_history_list_stale(&own->history, &family->fine.family, times);
            if (!lf_workers_may_go_on(self->workspace.workers, error) ||
                !search_family(family, &own->history.stale, min_scores, &own->scratch, peaks,
                               error))
                return false;
        }
        if (!lf_history_complete(&own->history, min_scores, peaks, error))
            return false;
    }
    return true;
}

// With this many tasks each, the threads end at about the same time.
enum { TASKS_PER_THREAD = 8 };

// A task takes one band of one pattern's rows.
typedef struct {
    const lf_search_plan *plan;
    const lf_sum_functions *functions;
    const lf_direction_plane *planes;
    const edge_test *tests;
    int bands;
    lf_edge_places *found; // for each task
    atomic_bool out_of_memory;
} edge_search;

static void search_band(void *context, int task, int thread)
{
    (void)thread;
    edge_search *self = context;
    const int index = task / self->bands, band = task % self->bands;
    const edge_pattern *pattern = &self->plan->edge_patterns[index];
    const lf_direction_plane *plane = &self->planes[pattern->shift];
    const int rows = plane->size.height - pattern->height + 1;
    lf_error error;
    if (rows > 0 && !self->functions->search_edges(
                        plane, pattern, index, &self->tests[index], rows * band / self->bands,
                        rows * (band + 1) / self->bands, &self->found[task], &error))
        self->out_of_memory = true;
}

static bool search_edges(lf_searcher *base, const lf_direction_plane *planes,
                         const edge_test *tests, lf_edge_places *places, lf_error *error)
{
    const lf_search_plan *plan = &base->plan;
    const lf_workspace *workspace = &((cpu_searcher *)base)->workspace;
    lf_workers *workers = workspace->workers;
    const int bands =
        lf_divide_up(TASKS_PER_THREAD * lf_workers_count(workers), plan->edge_pattern_count);
    const int tasks = bands * plan->edge_pattern_count;
    edge_search self = {plan,   workspace->functions->sum,
                        planes, tests,
                        bands,  .found = lf_alloc((size_t)tasks, sizeof *self.found, error)};
    if (!self.found)
        return false;
    lf_workers_run(workers, search_band, &self, tasks);
    bool ok = !self.out_of_memory || lf_fail_memory(error);
    for (int i = 0; i < tasks; i++) {
        ok = ok && lf_list_append(places, &self.found[i], error);
        free(self.found[i].items);
    }
    free(self.found);
    return ok;
}

lf_searcher *lf_cpu_searcher_create(const lf_hardware *hardware, const lf_search_plan *plan,
                                    lf_error *error)
{
    static const lf_searcher_functions functions = {search, search_edges, forget, destroy};
    cpu_searcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_searcher *base = &self->base;
    *base = (lf_searcher){.functions = &functions, .plan = *plan};
    if (!init(self, hardware, error))
        lf_searcher_destroy(&base);
    return base;
}
