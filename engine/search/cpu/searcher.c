// The search on the CPU, for patterns and for edge patterns. docs/search.md explains the method.
#include "search/searcher.h"

#include "search/cpu/family_search.h"
#include "search/history.h"

#include <stdatomic.h>

// For the patterns of one shift.
typedef struct {
    lf_cpu_layer layer;
    lf_history history;
    LF_LIST(lf_family_search) families;
    lf_cells stale;
    lf_family_scratch scratch;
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
    bool ok = lf_cells_init(&own->stale, size, error) &&
              lf_cells_init(&own->scratch.merged, size, error) &&
              lf_list_reserve(&own->families, families->count, error);
    for (int i = 0; ok && i < LF_MOST_MEMBERS; i++)
        ok = lf_cells_init(&own->scratch.members[i], size, error);
    for (int i = 0; ok && i < families->count; i++)
        ok = lf_workers_may_go_on(self->workspace.workers, error) &&
             lf_family_search_init(&own->families.items[own->families.count++], &families->items[i],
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
             lf_choose_bound(&self->bounds[i], &plan->patterns[i], lf_plan_method(plan, i),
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
        lf_family_search_free(&self->families.items[i]);
    free(self->families.items);
    for (int i = 0; i < LF_MOST_MEMBERS; i++) {
        lf_cells_free(&self->scratch.members[i]);
        free(self->scratch.survivors[i].items);
    }
    lf_cells_free(&self->scratch.merged);
    lf_cells_free(&self->stale);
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
            lf_family_search *family = &own->families.items[i];
            lf_history_list_stale(&own->history, &family->fine.family, &own->stale, times);
            if (!lf_workers_may_go_on(self->workspace.workers, error) ||
                !lf_family_search_run(family, &own->stale, min_scores, &own->scratch, peaks, error))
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
