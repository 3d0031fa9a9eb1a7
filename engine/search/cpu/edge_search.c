#include "search/cpu/edge_search.h"

#include "device/pose_functions.h"

#include <stdatomic.h>

// Enough for the threads to end together.
enum { TASKS_PER_THREAD = 8, MOST_COLUMNS = LF_MAX_SIDE + LF_DIRECTION_SLACK };

// A task takes one band of one pattern's rows.
typedef struct {
    const lf_plan *plan;
    const lf_pose_functions *functions;
    const lf_direction_plane *planes;
    const edge_test *tests;
    int bands;
    lf_edge_places *found; // for each task
    atomic_bool out_of_memory;
} search;

static void lay_out(lf_laid_edges *laid, const edge_pattern *pattern, int stride)
{
    laid->batches = pattern->batches;
    for (int batch = 0; batch < pattern->batches; batch++) {
        int sum = 0;
        for (int i = 0; i < EDGE_BATCH; i++) {
            const edge_point edge = pattern->edges[batch * EDGE_BATCH + i];
            laid->offsets[batch][i] = 2 * (edge.y * stride + edge.x);
            laid->weights[batch][i] = lf_weight_pair(edge.cosine, edge.sine);
            sum += edge.cosine + edge.sine;
        }
        laid->corrections[batch] = (int16_t)(-DIRECTION_ZERO * sum);
    }
}

static void search_band(void *context, int task, int thread)
{
    (void)thread;
    search *self = context;
    const int index = task / self->bands, band = task % self->bands;
    const edge_pattern *pattern = &self->plan->edge_patterns[index];
    const lf_direction_plane *plane = &self->planes[pattern->shift];
    const int rows = plane->size.height - pattern->height + 1;
    lf_laid_edges laid;
    lay_out(&laid, pattern, plane->stride);
    lf_edge_places *found = &self->found[task];
    int16_t columns[MOST_COLUMNS], totals[MOST_COLUMNS];
    lf_error error;
    for (int y = rows * band / self->bands; rows > 0 && y < rows * (band + 1) / self->bands; y++) {
        const int count = self->functions->search_row(lf_direction_at(plane, 0, y),
                                                      plane->size.width - pattern->width + 1, &laid,
                                                      &self->tests[index], columns, totals);
        for (int i = 0; i < count; i++)
            if (!lf_list_push(found, ((edge_place){index, columns[i], y, totals[i]}), &error))
                self->out_of_memory = true;
    }
}

bool lf_cpu_search_edges(const lf_plan *plan, const lf_cpu_functions *functions,
                         lf_workers *workers, const lf_direction_plane *planes,
                         const edge_test *tests, lf_edge_places *places, lf_error *error)
{
    const int bands =
        lf_divide_up(TASKS_PER_THREAD * lf_workers_count(workers), plan->edge_pattern_count);
    const int tasks = bands * plan->edge_pattern_count;
    search self = {plan,   functions->pose,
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
