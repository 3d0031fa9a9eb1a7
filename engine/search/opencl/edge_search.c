#include "search/opencl/edge_search.h"

#include "core/embed.h"

#include <libavutil/avstring.h>

LF_EMBED(edge_layout_source, "kernels/search/edge_layout.h");
LF_EMBED(edges_source, "kernels/search/edges.cl");

// A place costs at most about as much as this many pixels of a plain filter.
enum { PLACE_COST = 32, FIRST_CAPACITY = 1 << 16 };

static void launch(const lf_gpu_edge_search *self, cl_mem plane, int stride, lf_size size,
                   int first, int end)
{
    const lf_extent items = {size.width, size.height * FFMAX(end - first, 1)};
    lf_cl_launch_sliced(
        self->commands, self->kernel, items, (lf_extent){32, 4},
        (double)items.x * items.y * PLACE_COST / self->commands->device->pixels_per_ms,
        LF_ARGUMENTS(LF_MEMORY(plane), LF_INT(stride), LF_VECTOR(cl_int2, size.width, size.height),
                     LF_MEMORY(self->patterns), LF_MEMORY(self->tests), LF_INT(first), LF_INT(end),
                     LF_MEMORY(self->places.memory),
                     LF_INT((cl_int)(self->places.size / sizeof(edge_place)))));
}

bool lf_gpu_edge_search_init(lf_gpu_edge_search *search, lf_commands *commands,
                             const lf_search_plan *plan, lf_error *error)
{
    char *source = av_asprintf("%s%s", edge_layout_source, edges_source);
    if (!source)
        return lf_fail_memory(error);
    const size_t count = (size_t)plan->edge_pattern_count;
    *search = (lf_gpu_edge_search){
        commands, plan, lf_cl_kernel(commands, source, "", "search_edges"),
        lf_cl_buffer(commands, count * sizeof(edge_pattern), plan->edge_patterns),
        .tests = lf_cl_buffer(commands, count * sizeof(edge_test), NULL)};
    av_free(source);
    lf_cl_reserve(commands, &search->places, FIRST_CAPACITY * sizeof(edge_place));
    // Some drivers compile only when a kernel first runs.
    launch(search, NULL, 0, (lf_size){1, 1}, 0, 0);
    const bool ok = lf_cl_wait(commands, error);
    lf_cl_take_times(commands);
    return ok;
}

static void upload(lf_gpu_edge_search *self, const lf_direction_plane *planes,
                   const edge_test *tests)
{
    const lf_search_plan *plan = self->plan;
    bool is_sent[LF_EDGE_SHIFTS] = {false};
    self->commands->stage = LF_STAGE_UPLOAD;
    lf_cl_write(self->commands, self->tests, 0, (size_t)plan->edge_pattern_count * sizeof *tests,
                tests);
    for (int i = 0; i < plan->edge_pattern_count; i++) {
        const int shift = plan->edge_patterns[i].shift;
        const size_t size = 2 * (size_t)planes[shift].stride * (size_t)planes[shift].size.height;
        if (is_sent[shift])
            continue;
        lf_cl_reserve(self->commands, &self->planes[shift], size);
        lf_cl_write(self->commands, self->planes[shift].memory, 0, size, planes[shift].pairs);
        is_sent[shift] = true;
    }
}

static bool count_places(const lf_gpu_edge_search *self, const lf_direction_plane *planes,
                         size_t *count, lf_error *error)
{
    static const edge_place none = {0};
    const edge_pattern *patterns = self->plan->edge_patterns;
    self->commands->stage = LF_STAGE_SEARCH;
    lf_cl_write(self->commands, self->places.memory, 0, sizeof none, &none);
    for (int first = 0, end = 0; first < self->plan->edge_pattern_count; first = end) {
        const int shift = patterns[first].shift;
        while (end < self->plan->edge_pattern_count && patterns[end].shift == shift)
            end++;
        launch(self, self->planes[shift].memory, planes[shift].stride, planes[shift].size, first,
               end);
    }
    edge_place counter = none;
    lf_cl_read(self->commands, self->places.memory, 0, sizeof counter, &counter);
    const bool ok = lf_cl_wait(self->commands, error);
    *count = (uint32_t)counter.total;
    return ok;
}

bool lf_gpu_edge_search_run(lf_gpu_edge_search *search, const lf_direction_plane *planes,
                            const edge_test *tests, lf_edge_places *places, lf_error *error)
{
    size_t count = 0;
    upload(search, planes, tests);
    do {
        if (!count_places(search, planes, &count, error))
            return false;
    } while (lf_cl_reserve(search->commands, &search->places, (count + 1) * sizeof(edge_place)));
    if (count == 0)
        return true;
    if (!lf_list_reserve(places, (int)FFMIN(count, INT_MAX), error))
        return false;
    lf_cl_read(search->commands, search->places.memory, sizeof(edge_place),
               count * sizeof(edge_place), &places->items[places->count]);
    places->count += (int)count;
    return lf_cl_wait(search->commands, error);
}
