#include "backend/opencl/search.h"

#include "backend/opencl/device_pattern.h"
#include "core/embed.h"
#include "kernels/search/layout.h"

#include <float.h>
#include <libavutil/avstring.h>
#include <stdio.h>

LF_EMBED(layout_source, "kernels/search/layout.h");
LF_EMBED(sums_source, "kernels/search/sums.cl");
LF_EMBED(bound_source, "kernels/search/bound.cl");
LF_EMBED(correlate_source, "kernels/search/correlate.cl");
LF_EMBED(peaks_source, "kernels/search/peaks.cl");

// As in kernels/search/peaks.cl.
typedef struct {
    cl_ushort x, y;
    cl_uint pattern, rivals, sum;
    cl_ulong squares, products;
} record;

enum { FIRST_CAPACITY = 1 << 14, SMALLEST_READ = 64 };

// What the bound and a piece of a mask cost at each position, roughly, counted in products.
enum { BOUND_COST = 512, PIECE_COST = 64 };

struct lf_gpu_search {
    lf_commands *commands;
    const lf_plan *plan;
    const lf_tuning *tuning;
    const lf_correlator *correlator;
    cl_kernel gray_levels, integrate_bands, integrate_rows, bound, correlate, find_peaks;
    int pitch, scan_group, bound_lanes;
    cl_mem levels, band_sums, band_squares, sums_above, squares_above;
    cl_mem sum_integral, square_integral, live, products, carries;
    lf_device_pattern *patterns;
    lf_growing_buffer records;
    AVBufferRef *host_records;
    size_t expected_records; // so that one read usually brings them all
};

char *lf_search_source(void)
{
    return av_asprintf("%s%s%s%s%s", layout_source, sums_source, bound_source, correlate_source,
                       peaks_source);
}

static bool build_kernels(lf_gpu_search *self, lf_error *error)
{
    lf_commands *commands = self->commands;
    char *source = lf_search_source();
    if (!source)
        return lf_fail_memory(error);
    self->bound_lanes = commands->device->info.is_gpu ? 1 : 8;
    size_t device_limit = 0;
    clGetDeviceInfo(commands->device->info.id, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof device_limit,
                    &device_limit, NULL);
    // A kernel that needs many registers may be allowed only a quarter of the device's limit.
    self->scan_group = !commands->device->info.is_gpu ? 16 : device_limit >= 1024 ? 256 : 64;
    char options[128];
    snprintf(options, sizeof options, "-DSCAN_GROUP=%d -DBOUND_LANES=%d %s", self->scan_group,
             self->bound_lanes, self->correlator->options);
    self->gray_levels = lf_cl_kernel(commands, source, options, "gray_levels");
    self->integrate_bands = lf_cl_kernel(commands, source, options, "integrate_bands");
    self->integrate_rows = lf_cl_kernel(commands, source, options, "integrate_rows");
    self->bound = lf_cl_kernel(commands, source, options, "bound");
    self->correlate = lf_cl_kernel(commands, source, options, "correlate");
    self->find_peaks = lf_cl_kernel(commands, source, options, "find_peaks");
    av_free(source);
    return lf_commands_ok(commands, error);
}

static bool reserve_records(lf_gpu_search *self, size_t count, lf_error *error)
{
    lf_cl_reserve(self->commands, &self->records, count * sizeof(record));
    const lf_allocator pinned = lf_device_allocator(self->commands->device);
    av_buffer_unref(&self->host_records);
    self->host_records = pinned.allocate(pinned.self, self->records.size);
    if (!self->host_records)
        self->host_records = av_buffer_alloc(self->records.size);
    return (self->host_records || lf_fail_memory(error)) && lf_commands_ok(self->commands, error);
}

static lf_extent positions_of(const lf_gpu_search *self, const lf_pattern *pattern)
{
    return (lf_extent){self->plan->search_area.w - pattern->width + 1,
                       self->plan->search_area.h - pattern->height + 1};
}

// The time for so many products at each position, if the bound rules none out.
static double estimate_ms(const lf_gpu_search *self, const lf_pattern *pattern, double products)
{
    const lf_extent positions = positions_of(self, pattern);
    return products * positions.x * positions.y / self->tuning->products_per_ms;
}

static bool create_buffers(lf_gpu_search *self, lf_error *error)
{
    lf_commands *commands = self->commands;
    const lf_plan *plan = self->plan;
    // The kernels work in whole cells and steps, and so read and write beyond the region.
    self->pitch = lf_round_up(plan->search_area.w, WARP_WIDTH) + 2 * WARP_WIDTH;
    const size_t pixels = (size_t)self->pitch * (size_t)(plan->search_area.h + 4 * WARP_HEIGHT);
    const size_t band_bytes =
        (size_t)self->pitch * (size_t)(plan->search_area.h / BAND_ROWS + 18) * sizeof(cl_uint);
    self->levels = lf_cl_buffer(commands, pixels, NULL);
    self->live = lf_cl_buffer(commands, pixels, NULL);
    self->band_sums = lf_cl_buffer(commands, band_bytes, NULL);
    self->band_squares = lf_cl_buffer(commands, band_bytes, NULL);
    self->sums_above = lf_cl_buffer(commands, band_bytes, NULL);
    self->squares_above = lf_cl_buffer(commands, band_bytes, NULL);
    self->sum_integral = lf_cl_buffer(commands, pixels * sizeof(cl_uint), NULL);
    self->square_integral = lf_cl_buffer(commands, pixels * sizeof(cl_uint), NULL);
    self->products = lf_cl_buffer(commands, pixels * sizeof(cl_uint), NULL);
    self->patterns = lf_alloc((size_t)plan->pattern_count, sizeof *self->patterns, error);
    bool ok = self->patterns != NULL;
    for (int i = 0; ok && i < plan->pattern_count; i++) {
        // Bands come before slices of the frame, whose few live cells would leave the device idle.
        const double band_pixels =
            LF_LONGEST_LAUNCH_MS / fmax(estimate_ms(self, &plan->patterns[i], 1), DBL_EPSILON);
        ok = lf_device_pattern_init(&self->patterns[i], commands, &plan->patterns[i],
                                    self->correlator, self->pitch, band_pixels, error);
        if (ok && !self->carries && lf_device_pattern_is_wide(&self->patterns[i]))
            self->carries = lf_cl_buffer(commands, pixels * sizeof(cl_uint), NULL);
    }
    return ok && reserve_records(self, FIRST_CAPACITY, error);
}

lf_gpu_search *lf_gpu_search_create(lf_commands *commands, const lf_plan *plan,
                                    const lf_tuning *tuning, lf_error *error)
{
    lf_gpu_search *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_gpu_search){.commands = commands,
                            .plan = plan,
                            .tuning = tuning,
                            .correlator = lf_correlator_at(tuning->correlator),
                            .expected_records = SMALLEST_READ};
    if (!build_kernels(self, error) || !create_buffers(self, error))
        lf_gpu_search_destroy(&self);
    return self;
}

void lf_gpu_search_destroy(lf_gpu_search **search)
{
    if (!*search)
        return;
    av_buffer_unref(&(*search)->host_records);
    free((*search)->patterns);
    free(*search);
    *search = NULL;
}

static void integrate(const lf_gpu_search *self, cl_mem luma, int stride)
{
    const lf_format *format = &self->plan->format;
    const lf_rect region = self->plan->search_area;
    lf_cl_launch(self->commands, self->gray_levels,
                 (lf_extent){lf_divide_up(region.w, 4), lf_divide_up(region.h, BAND_ROWS)},
                 self->tuning->groups[LF_GROUP_LEVELS],
                 LF_ARGUMENTS(LF_MEMORY(luma), LF_INT(stride),
                              LF_VECTOR(cl_int4, region.x, region.y, region.w, region.h),
                              LF_INT(format->sample_size), LF_INT(format->black),
                              LF_INT(format->white - format->black), LF_MEMORY(self->levels),
                              LF_MEMORY(self->band_sums), LF_MEMORY(self->band_squares),
                              LF_INT(self->pitch), LF_MEMORY(self->records.memory)));
    lf_cl_launch(self->commands, self->integrate_bands, (lf_extent){2 * self->pitch, 1},
                 (lf_extent){32, 1},
                 LF_ARGUMENTS(LF_MEMORY(self->band_sums), LF_MEMORY(self->band_squares),
                              LF_MEMORY(self->sums_above), LF_MEMORY(self->squares_above),
                              LF_INT(self->pitch), LF_INT(region.h / BAND_ROWS)));
    lf_cl_launch(self->commands, self->integrate_rows, (lf_extent){self->scan_group, region.h + 1},
                 (lf_extent){self->scan_group, 1},
                 LF_ARGUMENTS(LF_MEMORY(self->levels), LF_MEMORY(self->sums_above),
                              LF_MEMORY(self->squares_above), LF_MEMORY(self->sum_integral),
                              LF_MEMORY(self->square_integral), LF_INT(self->pitch),
                              LF_INT(region.w)));
}

#define WINDOW_ARGUMENTS(self, sought, positions)                                               \
    LF_MEMORY((self)->sum_integral), LF_MEMORY((self)->square_integral), LF_INT((self)->pitch), \
        LF_VECTOR(cl_int2, (positions).x, (positions).y), LF_MEMORY((sought)->pieces),          \
        LF_INT((sought)->piece_count)

static void rule_out(const lf_gpu_search *self, const lf_device_pattern *sought, double min_score)
{
    const lf_pattern *pattern = sought->pattern;
    const lf_extent positions = positions_of(self, pattern);
    const double count = (double)pattern->count, norm = sqrt(lf_pattern_energy(pattern));
    const bool is_ssd = self->plan->method == LF_SSD;
    const double limit = is_ssd ? lf_ssd_limit(pattern, min_score) * (1 + 4e-5) -
                                      (double)pattern->squares * (1 - 4e-5)
                                : min_score * norm * (1 - 4e-5);
    lf_cl_launch_sliced(
        self->commands, self->bound,
        (lf_extent){lf_divide_up(positions.x, self->bound_lanes), positions.y},
        self->tuning->groups[LF_GROUP_BOUND], estimate_ms(self, pattern, BOUND_COST),
        LF_ARGUMENTS(WINDOW_ARGUMENTS(self, sought, positions), LF_MEMORY(sought->blocks),
                     LF_VECTOR(cl_int2, pattern->width, pattern->height),
                     LF_VECTOR(cl_float4, (float)sought->split.residue_norm,
                               (float)sought->split.margin, (float)lf_pattern_mean(pattern),
                               (float)count),
                     LF_INT(is_ssd), LF_FLOAT((float)limit), LF_MEMORY(self->live)));
}

static void search_pattern(const lf_gpu_search *self, int index, double min_score)
{
    const lf_device_pattern *sought = &self->patterns[index];
    const lf_pattern *pattern = sought->pattern;
    const lf_correlator *correlator = self->correlator;
    const lf_extent positions = positions_of(self, pattern);
    cl_mem live = sought->blocks ? self->live : NULL;
    cl_mem carries = lf_device_pattern_is_wide(sought) ? self->carries : NULL;
    if (live)
        rule_out(self, sought, min_score);
    const lf_extent items = {lf_divide_up(positions.x, correlator->cell.x) * correlator->cell_items,
                             lf_divide_up(positions.y, correlator->cell.y)};
    for (int band = 0, row = 0; row < pattern->height; band++, row += sought->band_rows)
        lf_cl_launch_sliced(
            self->commands, self->correlate, items, self->tuning->groups[LF_GROUP_CORRELATE],
            estimate_ms(self, pattern, sought->band_rows * pattern->width),
            LF_ARGUMENTS(LF_MEMORY(self->levels), LF_INT(self->pitch),
                         LF_VECTOR(cl_int2, positions.x, positions.y), LF_MEMORY(sought->weights),
                         LF_INT(band * sought->band_units), LF_INT(row),
                         LF_INT(FFMIN(sought->band_rows, pattern->height - row)),
                         LF_INT(sought->steps), LF_MEMORY(live), LF_MEMORY(self->products),
                         LF_MEMORY(carries)));
    const bool is_ssd = self->plan->method == LF_SSD;
    const double limit =
        is_ssd
            ? -lf_ssd_limit(pattern, min_score)
            : min_score * sqrt((double)lf_spread(pattern->count, pattern->sum, pattern->squares));
    lf_cl_launch_sliced(
        self->commands, self->find_peaks, positions, self->tuning->groups[LF_GROUP_PEAKS],
        estimate_ms(self, pattern, (double)sought->piece_count * PIECE_COST),
        LF_ARGUMENTS(WINDOW_ARGUMENTS(self, sought, positions), LF_MEMORY(live),
                     LF_MEMORY(self->products), LF_MEMORY(carries),
                     LF_VECTOR(cl_long4, pattern->count, pattern->sum, pattern->squares, index),
                     LF_INT(is_ssd), LF_FLOAT((float)limit), LF_MEMORY(self->records.memory),
                     LF_INT((cl_int)(self->records.size / sizeof(record)))));
}

static bool read_records(const lf_gpu_search *self, size_t first, size_t end, lf_error *error)
{
    lf_cl_read(self->commands, self->records.memory, first * sizeof(record),
               (end - first) * sizeof(record), (record *)self->host_records->data + first);
    return lf_cl_wait(self->commands, error);
}

static double score_of(const lf_plan *plan, const lf_pattern *pattern, const record *window)
{
    return lf_score(plan->method, pattern,
                    (lf_sums){window->sum, (int64_t)window->squares, (int64_t)window->products});
}

static bool judge_records(const lf_gpu_search *self, size_t end, const double *min_scores,
                          lf_peaks *peaks, lf_error *error)
{
    const record *records = (const record *)self->host_records->data;
    for (const record *own = &records[1]; own < &records[end]; own += 1 + own->rivals) {
        const lf_pattern *pattern = &self->plan->patterns[own->pattern];
        const lf_peak peak = {own->x, own->y, score_of(self->plan, pattern, own)};
        bool is_peak = peak.score >= min_scores[own->pattern];
        for (cl_uint i = 1; is_peak && i <= own->rivals; i++)
            is_peak = score_of(self->plan, pattern, &own[i]) <= peak.score;
        if (is_peak && !lf_list_push(&peaks[own->pattern], peak, error))
            return false;
    }
    return true;
}

bool lf_gpu_search_run(lf_gpu_search *search, cl_mem luma, int stride, const double *min_scores,
                       lf_peaks *peaks, lf_error *error)
{
    search->commands->stage = LF_STAGE_SEARCH;
    for (;;) {
        integrate(search, luma, stride);
        for (int i = 0; i < search->plan->pattern_count; i++)
            search_pattern(search, i, min_scores[i]);
        const size_t capacity = search->records.size / sizeof(record);
        const size_t fetched = FFMIN(search->expected_records, capacity);
        if (!read_records(search, 0, fetched, error))
            return false;
        const size_t end = 1 + (size_t) * (const cl_uint *)search->host_records->data;
        search->expected_records = end + end / 4 + SMALLEST_READ;
        if (end <= capacity)
            return (end <= fetched || read_records(search, fetched, end, error)) &&
                   judge_records(search, end, min_scores, peaks, error);
        if (!reserve_records(search, search->expected_records, error))
            return false;
    }
}
