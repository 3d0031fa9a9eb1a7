#include "search/cpu/search.h"

#include "search/cpu/family_search.h"
#include "search/history.h"

// For the patterns of one shift.
typedef struct {
    lf_cpu_layer layer;
    lf_history history;
    LF_LIST(lf_family_search) families;
    lf_cells stale;
    lf_family_scratch scratch;
} layer_search;

struct lf_cpu_search {
    const lf_plan *plan;
    lf_workspace workspace;
    lf_reduction *bounds; // for each pattern
    layer_search layers[LF_SHIFTS];
    int layer_count;
};

static bool init_families(lf_cpu_search *self, layer_search *own, const lf_families *families,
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

static bool init_layer(lf_cpu_search *self, int shift, const int *bound_shifts, lf_error *error)
{
    const lf_plan *plan = self->plan;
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

lf_cpu_search *lf_cpu_search_create(const lf_plan *plan, const lf_cpu_functions *functions,
                                    lf_workers *workers, lf_error *error)
{
    lf_cpu_search *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const size_t count = (size_t)plan->pattern_count;
    self->plan = plan;
    self->bounds = lf_alloc(count, sizeof *self->bounds, error);
    int *bound_shifts = lf_alloc(count, sizeof *bound_shifts, error);
    bool ok = self->bounds && bound_shifts &&
              lf_workspace_init(&self->workspace, functions, workers, error);
    for (int i = 0; ok && i < plan->pattern_count; i++) {
        ok = lf_workers_may_go_on(workers, error) &&
             lf_choose_bound(&self->bounds[i], &plan->patterns[i], lf_plan_method(plan, i),
                             lf_plan_usual_score(plan, i), error);
        bound_shifts[i] = self->bounds[i].shift;
    }
    while (ok && self->layer_count < lf_plan_layer_count(plan))
        ok = init_layer(self, self->layer_count++, bound_shifts, error);
    free(bound_shifts);
    if (!ok)
        lf_cpu_search_destroy(&self);
    return self;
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

void lf_cpu_search_destroy(lf_cpu_search **search)
{
    lf_cpu_search *self = *search;
    if (!self)
        return;
    for (int i = 0; i < self->layer_count; i++)
        free_layer(&self->layers[i]);
    for (int i = 0; self->bounds && i < self->plan->pattern_count; i++)
        lf_pattern_free(&self->bounds[i].pattern);
    free(self->bounds);
    lf_workspace_free(&self->workspace);
    free(self);
    *search = NULL;
}

void lf_cpu_search_forget(lf_cpu_search *search)
{
    for (int i = 0; i < search->layer_count; i++)
        search->layers[i].history.is_known = false;
}

bool lf_cpu_search_run(lf_cpu_search *search, const AVFrame *frame, const double *min_scores,
                       lf_peaks *peaks, lf_stage_times *times, lf_error *error)
{
    for (layer_search *own = search->layers; own < search->layers + search->layer_count; own++) {
        lf_cpu_layer_update(&own->layer, frame, search->workspace.workers);
        lf_history_begin(&own->history, min_scores);
        for (int i = 0; i < own->families.count; i++) {
            lf_family_search *family = &own->families.items[i];
            lf_history_list_stale(&own->history, &family->fine.family, &own->stale, times);
            if (!lf_workers_may_go_on(search->workspace.workers, error) ||
                !lf_family_search_run(family, &own->stale, min_scores, &own->scratch, peaks, error))
                return false;
        }
        if (!lf_history_complete(&own->history, min_scores, peaks, error))
            return false;
    }
    return true;
}
