#include "search/opencl/layer.h"

#include "core/embed.h"

#include <libavutil/avstring.h>
#include <stdio.h>

LF_EMBED(prelude_source, "kernels/search/prelude.cl");
LF_EMBED(layout_source, "kernels/search/layout.h");
LF_EMBED(tables_source, "kernels/search/tables.h");
LF_EMBED(sums_source, "kernels/search/sums.cl");
LF_EMBED(bound_source, "kernels/search/bound.cl");
LF_EMBED(correlate_source, "kernels/search/correlate.cl");
LF_EMBED(butterflies_source, "kernels/search/butterflies.h");
LF_EMBED(transform_source, "kernels/search/transform.cl");
LF_EMBED(peaks_source, "kernels/search/peaks.cl");

char *lf_search_source(void)
{
    return av_asprintf("%s%s%s%s%s%s%s%s%s", prelude_source, layout_source, tables_source,
                       sums_source, bound_source, correlate_source, butterflies_source,
                       transform_source, peaks_source);
}

bool lf_search_program_build(lf_search_program *program, lf_commands *commands,
                             const lf_search_plan *plan, const lf_search_tuning *tuning,
                             lf_error *error)
{
    const lf_device_info *device = &commands->device->info;
    *program = (lf_search_program){
        commands, plan, tuning, lf_correlator_at(tuning->correlator),
        // A kernel that needs many registers may be allowed only a quarter of the device's limit.
        .scan_group = !device->is_gpu                    ? 16
                      : device->most_group_items >= 1024 ? 256
                                                         : 64,
        .bound_lanes = device->is_gpu ? 1 : 8};
    char *source = lf_search_source();
    if (!source)
        return lf_fail_memory(error);
    char options[128];
    snprintf(options, sizeof options, "-DSCAN_GROUP=%d -DBOUND_LANES=%d %s", program->scan_group,
             program->bound_lanes, program->correlator->options);
#define CREATE(name) program->name = lf_cl_kernel(commands, source, options, #name)
    CREATE(halve);
    CREATE(gray_levels);
    CREATE(integrate_bands);
    CREATE(integrate_rows);
    CREATE(bound);
    CREATE(correlate);
    CREATE(find_peaks);
    CREATE(forward_rows);
    CREATE(forward_columns);
    CREATE(inverse_columns);
    CREATE(inverse_rows);
    CREATE(sift_tiles);
    CREATE(sum_products);
    av_free(source);
    return lf_commands_ok(commands, error);
}

double lf_key_limit(lf_method method, const lf_pattern *pattern, double min_score)
{
    return method == LF_SSD
               ? -lf_ssd_limit(pattern, min_score)
               : min_score *
                     sqrt((double)lf_spread(pattern->count, pattern->sum, pattern->squares));
}

bool lf_add_pieces(lf_pieces *pieces, const lf_pattern *pattern, int pitch, lf_error *error)
{
    const int width = pattern->width, height = pattern->height;
    const size_t pixels = (size_t)width * (size_t)height;
    uint8_t *uncovered = lf_alloc(pixels, 1, error);
    if (!uncovered)
        return false;
    if (pattern->mask)
        memcpy(uncovered, pattern->mask, pixels);
    else
        memset(uncovered, 1, pixels);
    bool ok = true;
    for (uint8_t *corner = uncovered; ok && corner < uncovered + pixels; corner++) {
        if (!*corner)
            continue;
        lf_rect piece = {(int)(corner - uncovered) % width, (int)(corner - uncovered) / width, 0,
                         0};
        while (piece.x + piece.w < width && corner[piece.w])
            piece.w++;
        for (uint8_t *row = corner;
             piece.y + piece.h < height && (piece.h + 1) * piece.w <= LF_PRODUCTS_PER_WORD &&
             !memchr(row, 0, (size_t)piece.w);
             row += width, piece.h++)
            memset(row, 0, (size_t)piece.w);
        const int top = piece.y * pitch + piece.x, bottom = top + piece.h * pitch;
        ok = lf_list_push(pieces, ((cl_int4){{top, top + piece.w, bottom, bottom + piece.w}}),
                          error);
    }
    free(uncovered);
    return ok;
}

void lf_gpu_layer_init(lf_gpu_layer *layer, const lf_search_program *program, int shift,
                       const lf_cells *changed)
{
    lf_commands *commands = program->commands;
    const lf_size size = lf_plan_layer_size(program->plan, shift);
    // The kernels work in whole cells and steps, and so read and write beyond the region.
    const int pitch = lf_round_up(size.width, WARP_WIDTH) + 2 * WARP_WIDTH;
    const size_t pixels = (size_t)pitch * (size_t)(size.height + 4 * WARP_HEIGHT);
    const size_t band_bytes =
        (size_t)pitch * (size_t)(size.height / BAND_ROWS + 18) * sizeof(cl_uint);
    *layer = (lf_gpu_layer){program, size, pitch, pixels, .stamp = 0};
    layer->halved = shift > 0 ? lf_cl_buffer(commands, pixels, NULL) : NULL;
    layer->levels = lf_cl_buffer(commands, pixels, NULL);
    layer->band_sums = lf_cl_buffer(commands, band_bytes, NULL);
    layer->band_squares = lf_cl_buffer(commands, band_bytes, NULL);
    layer->sums_above = lf_cl_buffer(commands, band_bytes, NULL);
    layer->squares_above = lf_cl_buffer(commands, band_bytes, NULL);
    layer->sum_integral = lf_cl_buffer(commands, pixels * sizeof(cl_uint), NULL);
    layer->square_integral = lf_cl_buffer(commands, pixels * sizeof(cl_uint), NULL);
    layer->stamps = changed ? lf_cl_buffer(commands, lf_cells_count(changed), NULL) : NULL;
}

static void take_levels(lf_gpu_layer *self, cl_mem samples, int stride, lf_rect region,
                        const lf_format *format, cl_mem counts)
{
    const lf_search_program *program = self->program;
    // When the stamp wraps round, an unchanged cell is at worst searched once more.
    self->stamp++;
    lf_cl_launch(program->commands, program->gray_levels,
                 (lf_extent){lf_divide_up(region.w, 4), lf_divide_up(region.h, BAND_ROWS)},
                 program->tuning->groups[LF_GROUP_LEVELS],
                 LF_ARGUMENTS(LF_MEMORY(samples), LF_INT(stride),
                              LF_VECTOR(cl_int4, region.x, region.y, region.w, region.h),
                              LF_INT(format->sample_size), LF_INT(format->black),
                              LF_INT(format->white - format->black), LF_MEMORY(self->levels),
                              LF_MEMORY(self->band_sums), LF_MEMORY(self->band_squares),
                              LF_INT(self->pitch), LF_MEMORY(self->stamps), LF_INT(self->stamp),
                              LF_MEMORY(counts)));
}

void lf_gpu_layer_load(lf_gpu_layer *layer, cl_mem luma, int stride, cl_mem counts)
{
    const lf_search_plan *plan = layer->program->plan;
    take_levels(layer, luma, stride, plan->search_area, &plan->format, counts);
}

void lf_gpu_layer_halve(lf_gpu_layer *layer, const lf_gpu_layer *finer, cl_mem counts)
{
    const lf_search_program *program = layer->program;
    const lf_size size = layer->size;
    const lf_extent items = {lf_divide_up(size.width, 4), size.height};
    lf_cl_launch(program->commands, program->halve, items, program->tuning->groups[LF_GROUP_LEVELS],
                 LF_ARGUMENTS(LF_MEMORY(finer->levels), LF_INT(finer->pitch),
                              LF_VECTOR(cl_int2, items.x, items.y), LF_MEMORY(layer->halved),
                              LF_INT(layer->pitch)));
    take_levels(layer, layer->halved, layer->pitch, (lf_rect){0, 0, size.width, size.height},
                &(lf_format){.sample_size = 1, .white = 255}, counts);
}

void lf_gpu_layer_integrate(const lf_gpu_layer *layer)
{
    const lf_search_program *program = layer->program;
    lf_cl_launch(program->commands, program->integrate_bands, (lf_extent){2 * layer->pitch, 1},
                 (lf_extent){32, 1},
                 LF_ARGUMENTS(LF_MEMORY(layer->band_sums), LF_MEMORY(layer->band_squares),
                              LF_MEMORY(layer->sums_above), LF_MEMORY(layer->squares_above),
                              LF_INT(layer->pitch), LF_INT(layer->size.height / BAND_ROWS)));
    lf_cl_launch(program->commands, program->integrate_rows,
                 (lf_extent){program->scan_group, layer->size.height + 1},
                 (lf_extent){program->scan_group, 1},
                 LF_ARGUMENTS(LF_MEMORY(layer->levels), LF_MEMORY(layer->sums_above),
                              LF_MEMORY(layer->squares_above), LF_MEMORY(layer->sum_integral),
                              LF_MEMORY(layer->square_integral), LF_INT(layer->pitch),
                              LF_INT(layer->size.width)));
}

void lf_gpu_layer_fetch_changes(const lf_gpu_layer *layer, lf_cells *changed)
{
    lf_cl_read(layer->program->commands, layer->stamps, 0, lf_cells_count(changed), changed->flags);
}

void lf_gpu_layer_settle_changes(const lf_gpu_layer *layer, lf_cells *changed)
{
    const uint8_t stamp = layer->stamp;
    uint8_t *flags = changed->flags;
    for (size_t i = 0, count = lf_cells_count(changed); i < count; i++)
        flags[i] = flags[i] == stamp;
}

enum { FIRST_CAPACITY = 1 << 14, SMALLEST_READ = 64 };

static bool reserve(lf_records *self, size_t count, lf_error *error)
{
    lf_cl_reserve(self->commands, &self->device, count * sizeof(record));
    av_buffer_unref(&self->host);
    self->host = lf_device_host_buffer(self->commands->device, self->device.size, error);
    return self->host && lf_commands_ok(self->commands, error);
}

bool lf_records_init(lf_records *records, lf_commands *commands, lf_error *error)
{
    *records = (lf_records){.commands = commands, .expected = SMALLEST_READ};
    return reserve(records, FIRST_CAPACITY, error);
}

void lf_records_free(lf_records *records)
{
    av_buffer_unref(&records->host);
}

static void read_records(const lf_records *self, size_t first, size_t end)
{
    lf_cl_read(self->commands, self->device.memory, first * sizeof(record),
               (end - first) * sizeof(record), (record *)self->host->data + first);
}

void lf_records_fetch(lf_records *records)
{
    records->fetched = FFMIN(records->expected, records->device.size / sizeof(record));
    read_records(records, 0, records->fetched);
}

static void expect_as_many(lf_records *self)
{
    const size_t count = lf_records_counts(self).records;
    self->expected = count + count / 4 + SMALLEST_READ;
}

bool lf_records_clear(lf_records *records, bool grows, lf_error *error)
{
    static const record_counts none = {0};
    if (grows) {
        expect_as_many(records);
        if (!reserve(records, records->expected, error))
            return false;
    }
    lf_cl_write(records->commands, records->device.memory, 0, sizeof none, &none);
    return true;
}

static double score_of(const lf_search_plan *plan, const record *list, const record *window)
{
    const lf_pattern *pattern = &plan->patterns[window->pattern];
    const lf_method method = lf_plan_method(plan, (int)window->pattern);
    if (window->products >= REPEATED)
        window = &list[window->products - REPEATED];
    return lf_score(method, pattern,
                    (lf_sums){window->sum, (int64_t)window->squares, (int64_t)window->products});
}

bool lf_records_judge(lf_records *records, const lf_search_plan *plan, const double *min_scores,
                      lf_peaks *peaks, lf_error *error)
{
    const size_t end = 1 + (size_t)lf_records_counts(records).records;
    expect_as_many(records);
    if (end > records->fetched) {
        read_records(records, records->fetched, end);
        if (!lf_cl_wait(records->commands, error))
            return false;
    }
    const record *list = (const record *)records->host->data;
    for (const record *own = &list[1]; own < &list[end]; own += 1 + own->rivals) {
        const lf_peak peak = {own->x, own->y, score_of(plan, list, own)};
        bool is_peak = peak.score >= min_scores[own->pattern];
        for (cl_uint i = 1; is_peak && i <= own->rivals; i++)
            is_peak = score_of(plan, list, &own[i]) <= peak.score;
        if (is_peak && !lf_list_push(&peaks[own->pattern], peak, error))
            return false;
    }
    return true;
}
