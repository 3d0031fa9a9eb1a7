#include "search/opencl/searcher.h"

#include "core/embed.h"
#include "device/device_frame.h"
#include "search/history.h"
#include "search/opencl/direct.h"
#include "search/opencl/transform.h"

#include <libavutil/avstring.h>

// A product in sum_products costs about as much as this many in the portable correlation. That is
// an average: many records are repeats, and cost nothing.
enum { LONE_PRODUCT_COST = 2 };

// The least time that a launch takes, and the launches that the direct search and the FFT need.
static const double launch_ms = 0.008;
enum { LAUNCHES_FOR_PATTERN = 2, LAUNCHES_FOR_FAMILY = 6 };

// To learn what has changed, the host must wait for the device. If reuse saves less than this share
// of the positions, or less time than such a wait takes, it is turned off for some frames.
static const double least_saving = 0.05, wait_ms = 0.05;
enum { FRAMES_WITHOUT_REUSE = 15 };

// This many records in doubt are always summed exactly, whatever the costs say.
enum { FEWEST_UNSUMMED = 256 };

// The FFT rests for this long after a picture that left too many records in doubt, as large areas
// of equal scores do. The first picture does not count, since its limits may be far lower than any
// later ones.
enum { FRAMES_WITHOUT_TRANSFORM = 30 };

// For the patterns of one shift.
typedef struct {
    lf_gpu_layer layer;
    lf_history history;
    lf_records records;
    lf_families families;
    bool *goes_direct, *is_transformed; // for each family, in this frame
    lf_direct_search direct;
    lf_transform_search transform;
    uint32_t most_unsummed;
    int frames_without_transform;
    bool has_searched;
    double whole_cost; // in products, of the last search that could reuse nothing
} layer_search;

typedef struct {
    lf_searcher base;
    lf_commands commands;
    lf_search_tuning tuning;
    lf_uploader uploader;
    lf_search_program program;
    layer_search layers[LF_SHIFTS];
    int layer_count;
    int frames_without_reuse;

    cl_kernel edge_kernel;
    cl_mem edge_patterns, edge_tests;
    lf_growing_buffer directions[LF_EDGE_SHIFTS], places;
} gpu_searcher;

static bool init_layer(gpu_searcher *self, int shift, lf_error *error)
{
    const lf_search_program *program = &self->program;
    layer_search *own = &self->layers[shift];
    if (!lf_history_init(&own->history, program->plan, shift, error) ||
        !lf_families_of(&own->families, program->plan, shift, NULL, error) ||
        !lf_records_init(&own->records, program->commands, error) ||
        !(own->goes_direct = lf_alloc(2 * (size_t)own->families.count, sizeof(bool), error)))
        return false;
    own->is_transformed = own->goes_direct + own->families.count;
    lf_gpu_layer_init(&own->layer, program, shift,
                      program->plan->reuses && own->families.count > 0 ? &own->history.changed
                                                                       : NULL);
    own->direct.layer = &own->layer;
    return (own->families.count == 0 ||
            lf_transform_search_init(&own->transform, &own->layer, &own->families, error)) &&
           lf_commands_ok(program->commands, error);
}

static void destroy(lf_searcher *base)
{
    gpu_searcher *self = (gpu_searcher *)base;
    lf_commands_close(&self->commands);
    lf_uploader_free(&self->uploader);
    for (layer_search *own = self->layers; own < self->layers + self->layer_count; own++) {
        lf_transform_search_free(&own->transform);
        lf_direct_search_free(&own->direct);
        lf_records_free(&own->records);
        lf_history_free(&own->history);
        free(own->families.items);
        free(own->goes_direct);
    }
}

static void forget(lf_searcher *base)
{
    gpu_searcher *self = (gpu_searcher *)base;
    for (int i = 0; i < self->layer_count; i++)
        self->layers[i].history.is_known = false;
}

static bool take_picture(gpu_searcher *self, cl_mem luma, int stride, lf_error *error)
{
    layer_search *const end = self->layers + self->layer_count;
    for (layer_search *own = self->layers; own < end; own++) {
        if (own == self->layers)
            lf_gpu_layer_load(&own->layer, luma, stride, own->records.device.memory);
        else
            lf_gpu_layer_halve(&own->layer, &own[-1].layer, own->records.device.memory);
    }
    if (!self->program.plan->reuses || self->frames_without_reuse > 0) {
        forget(&self->base);
        return true;
    }
    for (layer_search *own = self->layers; own < end; own++)
        if (own->families.count > 0)
            lf_gpu_layer_fetch_changes(&own->layer, &own->history.changed);
    if (!lf_cl_wait(self->program.commands, error))
        return false;
    for (layer_search *own = self->layers; own < end; own++)
        lf_gpu_layer_settle_changes(&own->layer, &own->history.changed);
    return true;
}

// For each family that has stale cells, picks the cheaper of the direct search and the FFT.
static bool choose_methods(layer_search *self, lf_stage_times *times, lf_error *error)
{
    const lf_search_program *program = self->layer.program;
    const lf_search_tuning *tuning = program->tuning;
    const double launch =
        isfinite(tuning->products_per_ms) ? launch_ms * tuning->products_per_ms : 0;
    double spared = 0, largest_area = 1, cost = 0;
    for (int i = 0; i < self->families.count; i++) {
        const lf_family *family = &self->families.items[i];
        lf_stage_times counts = {0};
        lf_history_list_stale(&self->history, family, &counts);
        const bool is_stale = lf_cells_any(&self->history.stale);
        double direct = family->count * LAUNCHES_FOR_PATTERN * launch, points = INFINITY;
        for (int j = 0; j < family->count; j++)
            direct +=
                lf_direct_search_cost(&self->direct, &program->plan->patterns[family->members[j]]);
        if (is_stale && self->frames_without_transform == 0 &&
            !lf_transform_search_plan(&self->transform, i, &self->history.stale, &points, error))
            return false;
        const double transform = points * tuning->products_per_point + LAUNCHES_FOR_FAMILY * launch;
        self->is_transformed[i] =
            isfinite(points) && (tuning->products_per_point == 0 || transform < direct);
        cost += self->is_transformed[i] ? transform : direct;
        self->goes_direct[i] = is_stale && !self->is_transformed[i];
        counts.reused_positions *= !self->goes_direct[i];
        lf_add_times(times, &counts);
        if (self->is_transformed[i]) {
            spared += direct;
            largest_area =
                fmax(largest_area, (double)family->largest.width * family->largest.height);
        }
    }
    if (!self->history.is_known)
        self->whole_cost = cost;
    const double affordable = fmin(spared, LF_LONGEST_LAUNCH_MS * tuning->products_per_ms);
    self->most_unsummed = (uint32_t)fmin(
        affordable / (largest_area * LONE_PRODUCT_COST * program->correlator->speed) +
            FEWEST_UNSUMMED,
        INT32_MAX);
    self->frames_without_transform = FFMAX(self->frames_without_transform - 1, 0);
    return true;
}

static bool start_search(layer_search *self, const double *min_scores, lf_error *error)
{
    for (int i = 0; i < self->families.count; i++) {
        const lf_family *family = &self->families.items[i];
        for (int j = 0; self->goes_direct[i] && j < family->count; j++)
            if (!lf_direct_search_run(&self->direct, family->members[j],
                                      min_scores[family->members[j]], &self->records, error))
                return false;
    }
    if (!lf_transform_search_run(&self->transform, self->is_transformed, min_scores, &self->records,
                                 self->most_unsummed, error))
        return false;
    lf_records_fetch(&self->records);
    return true;
}

static bool collect_peaks(layer_search *self, const double *min_scores, lf_peaks *peaks,
                          lf_error *error)
{
    const lf_search_program *program = self->layer.program;
    for (;;) {
        if (!lf_cl_wait(program->commands, error))
            return false;
        const bool is_in_doubt = lf_records_counts(&self->records).unsummed > self->most_unsummed;
        if (!is_in_doubt && !lf_records_overflowed(&self->records))
            break;
        for (int i = 0; is_in_doubt && i < self->families.count; i++) {
            self->goes_direct[i] |= self->is_transformed[i];
            self->is_transformed[i] = false;
            self->frames_without_transform = self->has_searched ? FRAMES_WITHOUT_TRANSFORM : 0;
        }
        if (!lf_records_clear(&self->records, !is_in_doubt, error) ||
            !start_search(self, min_scores, error))
            return false;
    }
    self->has_searched = true;
    return lf_records_judge(&self->records, program->plan, min_scores, peaks, error) &&
           lf_history_complete(&self->history, min_scores, peaks, error);
}

static bool reuse_pays(const gpu_searcher *self, double share)
{
    double cost = 0;
    for (int i = 0; i < self->layer_count; i++)
        cost += self->layers[i].whole_cost;
    const double speed = self->tuning.products_per_ms;
    return share >= least_saving && (!isfinite(speed) || share * cost / speed >= wait_ms);
}

static bool search(lf_searcher *base, const AVFrame *frame, lf_upload *upload,
                   const double *min_scores, lf_peaks *peaks, lf_stage_times *times,
                   lf_error *error)
{
    gpu_searcher *self = (gpu_searcher *)base;
    if (!lf_upload_planes(upload, &self->uploader, &self->commands, frame, &base->plan.format, 1,
                          error))
        return false;
    self->commands.stage = LF_STAGE_SEARCH;
    layer_search *const end = self->layers + self->layer_count;
    lf_stage_times counts = {0};
    bool ok = take_picture(self, lf_device_frame_memory(upload->memory), upload->layout.stride[0],
                           error),
         could_reuse = false;
    for (layer_search *own = self->layers; ok && own < end; own++) {
        if (own->families.count == 0)
            continue;
        lf_gpu_layer_integrate(&own->layer);
        lf_history_begin(&own->history, min_scores);
        could_reuse |= own->history.is_known;
        ok = choose_methods(own, &counts, error) && start_search(own, min_scores, error);
    }
    for (layer_search *own = self->layers; ok && own < end; own++)
        ok = own->families.count == 0 || collect_peaks(own, min_scores, peaks, error);
    if (self->frames_without_reuse > 0)
        self->frames_without_reuse--;
    else if (could_reuse && !reuse_pays(self, lf_reused_share(&counts)))
        self->frames_without_reuse = FRAMES_WITHOUT_REUSE;
    lf_add_times(times, &counts);
    return ok;
}

LF_EMBED(edge_layout_source, "kernels/search/edge_layout.h");
LF_EMBED(edges_source, "kernels/search/edges.cl");

// A place costs at most about as much as this many pixels of a plain filter.
enum { PLACE_COST = 32, FIRST_PLACES = 1 << 16 };

static void launch_edges(gpu_searcher *self, cl_mem plane, int stride, lf_size size, int first,
                         int end)
{
    const lf_extent items = {size.width, size.height * FFMAX(end - first, 1)};
    lf_cl_launch_sliced(
        &self->commands, self->edge_kernel, items, (lf_extent){32, 4},
        (double)items.x * items.y * PLACE_COST / self->commands.device->pixels_per_ms,
        LF_ARGUMENTS(LF_MEMORY(plane), LF_INT(stride), LF_VECTOR(cl_int2, size.width, size.height),
                     LF_MEMORY(self->edge_patterns), LF_MEMORY(self->edge_tests), LF_INT(first),
                     LF_INT(end), LF_MEMORY(self->places.memory),
                     LF_INT((cl_int)(self->places.size / sizeof(edge_place)))));
}

static bool init_edges(gpu_searcher *self, lf_error *error)
{
    const lf_search_plan *plan = &self->base.plan;
    lf_commands *commands = &self->commands;
    char *source = av_asprintf("%s%s", edge_layout_source, edges_source);
    if (!source)
        return lf_fail_memory(error);
    const size_t count = (size_t)plan->edge_pattern_count;
    self->edge_kernel = lf_cl_kernel(commands, source, "", "search_edges");
    self->edge_patterns = lf_cl_buffer(commands, count * sizeof(edge_pattern), plan->edge_patterns);
    self->edge_tests = lf_cl_buffer(commands, count * sizeof(edge_test), NULL);
    av_free(source);
    lf_cl_reserve(commands, &self->places, FIRST_PLACES * sizeof(edge_place));
    // Some drivers compile only when a kernel first runs.
    launch_edges(self, NULL, 0, (lf_size){1, 1}, 0, 0);
    const bool ok = lf_cl_wait(commands, error);
    lf_cl_take_times(commands);
    return ok;
}

static void upload_directions(gpu_searcher *self, const lf_direction_plane *planes,
                              const edge_test *tests)
{
    const lf_search_plan *plan = &self->base.plan;
    bool is_sent[LF_EDGE_SHIFTS] = {false};
    self->commands.stage = LF_STAGE_UPLOAD;
    lf_cl_write(&self->commands, self->edge_tests, 0,
                (size_t)plan->edge_pattern_count * sizeof *tests, tests);
    for (int i = 0; i < plan->edge_pattern_count; i++) {
        const int shift = plan->edge_patterns[i].shift;
        const size_t size = 2 * (size_t)planes[shift].stride * (size_t)planes[shift].size.height;
        if (is_sent[shift])
            continue;
        lf_cl_reserve(&self->commands, &self->directions[shift], size);
        lf_cl_write(&self->commands, self->directions[shift].memory, 0, size, planes[shift].pairs);
        is_sent[shift] = true;
    }
}

static bool count_places(gpu_searcher *self, const lf_direction_plane *planes, size_t *count,
                         lf_error *error)
{
    static const edge_place none = {0};
    const edge_pattern *patterns = self->base.plan.edge_patterns;
    self->commands.stage = LF_STAGE_SEARCH;
    lf_cl_write(&self->commands, self->places.memory, 0, sizeof none, &none);
    for (int first = 0, end = 0; first < self->base.plan.edge_pattern_count; first = end) {
        const int shift = patterns[first].shift;
        while (end < self->base.plan.edge_pattern_count && patterns[end].shift == shift)
            end++;
        launch_edges(self, self->directions[shift].memory, planes[shift].stride, planes[shift].size,
                     first, end);
    }
    edge_place counter = none;
    lf_cl_read(&self->commands, self->places.memory, 0, sizeof counter, &counter);
    const bool ok = lf_cl_wait(&self->commands, error);
    *count = (uint32_t)counter.total;
    return ok;
}

static bool search_edges(lf_searcher *base, const lf_direction_plane *planes,
                         const edge_test *tests, lf_edge_places *places, lf_error *error)
{
    gpu_searcher *self = (gpu_searcher *)base;
    size_t count = 0;
    upload_directions(self, planes, tests);
    do {
        if (!count_places(self, planes, &count, error))
            return false;
    } while (lf_cl_reserve(&self->commands, &self->places, (count + 1) * sizeof(edge_place)));
    if (count == 0)
        return true;
    if (!lf_list_reserve(places, (int)FFMIN(count, INT_MAX), error))
        return false;
    lf_cl_read(&self->commands, self->places.memory, sizeof(edge_place), count * sizeof(edge_place),
               &places->items[places->count]);
    places->count += (int)count;
    return lf_cl_wait(&self->commands, error);
}

lf_searcher *lf_gpu_searcher_create(lf_device *device, const lf_search_plan *plan,
                                    const lf_search_tuning *tuning, bool profile, lf_error *error)
{
    static const lf_searcher_functions functions = {search, search_edges, forget, destroy};
    gpu_searcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    lf_searcher *base = &self->base;
    lf_commands *commands = &self->commands;
    *base = (lf_searcher){&functions, *plan, commands};
    self->tuning = *tuning;
    lf_commands_open(commands, device, profile);
    bool ok =
        lf_commands_ok(commands, error) &&
        (plan->pattern_count == 0 ||
         lf_search_program_build(&self->program, commands, &base->plan, &self->tuning, error));
    while (ok && self->layer_count < lf_plan_layer_count(plan))
        ok = init_layer(self, self->layer_count++, error);
    if (!ok || (plan->edge_pattern_count > 0 && !init_edges(self, error)))
        lf_searcher_destroy(&base);
    return base;
}

void lf_gpu_searcher_retune(lf_searcher *searcher, const lf_search_tuning *tuning)
{
    ((gpu_searcher *)searcher)->tuning = *tuning;
}
