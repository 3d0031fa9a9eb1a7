// Filters on the CPU. Fused, each strip of rows goes through all the filters of a pass while it is
// in the cache; unfused, each filter goes through the whole frame.
#include "render/backend.h"
#include "core/os/system.h"
#include "frame/colors.h"
#include "frame/pool.h"
#include "frame/statistics.h"
#include "render/cpu/functions.h"

#include <libavutil/imgutils.h>
#include <stdio.h>

enum { STRIP_BYTES = 16384, TASKS_PER_THREAD = 3, COUNT_LANES = 4 };

// With several sets of counters, a run of equal levels does not wait for each increment in turn.
typedef struct {
    uint32_t counts[COUNT_LANES][256];
} tally;

typedef struct {
    lf_filter_backend base;
    lf_simd simd;
    const lf_sample_functions *loops;
    lf_workers *workers;
    lf_passes passes;
    lf_frame_pool *pool;
    int strip_rows;
    uint32_t *area_sums;
    // For each thread:
    uint32_t *window_space;
    size_t window_share;
    tally *tallies;
} cpu_backend;

typedef struct {
    const cpu_backend *backend;
    const lf_format *format;
    const lf_filter_request *request;
    const int *table;
    const lf_pass *listed;
    const lf_pass_frames *frames;
    const AVFrame *source, *target;
    int task_rows;
    int otsu_level;
} pass;

static int window_line(const lf_format *format)
{
    return lf_round_up(format->width + LF_WINDOW_SLACK, LF_ROW_ALIGNMENT);
}

static void copy_rows(const pass *self, int top, int bottom)
{
    const lf_format *format = self->format;
    const AVFrame *base = self->frames->base->host;
    for (int plane = 0; plane < format->planes; plane++) {
        const int shift = plane ? format->shift_y : 0, y = top >> shift;
        if (self->target->data[plane] == base->data[plane])
            continue;
        const int stride = base->linesize[plane], rows = AV_CEIL_RSHIFT(bottom, shift) - y;
        const int length = lf_plane_width(format, plane) * format->sample_size;
        uint8_t *to = lf_sample_address(self->target, format, plane, 0, y);
        const uint8_t *from = lf_sample_address(base, format, plane, 0, y);
        // One long copy need not read the target's lines first, as short ones do.
        if (stride > 0 && stride == self->target->linesize[plane])
            memcpy(to, from, (size_t)(rows - 1) * (size_t)stride + (size_t)length);
        else
            av_image_copy_plane(to, self->target->linesize[plane], from, stride, length, rows);
    }
}

// The job's area is a whole strip.
static void run_step(const pass *self, int step, lf_filter_job job)
{
    const lf_format *format = self->format;
    void (*const loop)(const lf_filter_job *) =
        self->backend->loops->filters[self->backend->base.plan.chain.steps[step].filter->index];
    job.record = &self->table[TABLE_STEP(step)];
    job.asset = lf_table_asset_of(self->request->table, step);
    if (!job.record[STEP_ROWS] || self->listed->is_everywhere) {
        loop(&job);
        return;
    }
    const int bottom = job.area.y + job.area.h;
    for (int y = job.area.y, rows = 1 << format->shift_y; y < bottom; y += rows) {
        const int *list = &self->table[self->table[job.record[STEP_ROWS] + (y >> format->shift_y)]];
        for (int i = 0; i < list[0]; i++) {
            const int *span = &list[1 + i * SPAN_SIZE];
            job.area = (lf_rect){span[SPAN_BEGIN], y,
                                 FFMIN(span[SPAN_END], format->width) - span[SPAN_BEGIN],
                                 FFMIN(rows, bottom - y)};
            job.box = &span[SPAN_BOX];
            loop(&job);
        }
    }
}

static const uint32_t *sum_windows(const pass *self, lf_rect strip, bool follows, int thread)
{
    uint32_t *space = self->backend->window_space + (size_t)thread * self->backend->window_share;
    const int line = window_line(self->format);
    const lf_window_job job = {self->format, self->source,
                               self->table[TABLE_STEP(self->listed->first) + STEP_RADIUS], space,
                               space + line};
    uint32_t *sums = job.totals + line;
    for (int row = 0; row < strip.h; row++)
        self->backend->loops->sum_windows(&job, strip.y + row, follows || row > 0,
                                          sums + row * strip.w);
    return sums;
}

static void run_strips(void *context, int task, int thread)
{
    const pass *self = context;
    const lf_pass *listed = self->listed;
    const int begin = task * self->task_rows, rows = self->backend->strip_rows;
    const int end = FFMIN(begin + self->task_rows, self->format->height);
    for (int top = begin; top < end; top += rows) {
        lf_filter_job job = {.format = self->format,
                             .source = self->source,
                             .target = self->target,
                             .input = self->source,
                             .last_input = self->frames->last[LF_LAST_INPUT]->host,
                             .last_output = self->frames->last[LF_LAST_OUTPUT]->host,
                             .stage = listed->stage,
                             .table = self->table,
                             .area_sums = self->backend->area_sums,
                             .window_top = top,
                             .otsu_level = self->otsu_level,
                             .area = {0, top, self->format->width, FFMIN(rows, end - top)}};
        if (listed->traits & LF_READS_WINDOW)
            job.window_sums = sum_windows(self, job.area, top > begin, thread);
        if (self->table[TABLE_STEP(listed->first) + STEP_ROWS] && !listed->is_everywhere) {
            copy_rows(self, top, top + job.area.h);
            job.source = job.target;
        }
        for (int step = listed->first; step < listed->end; step++, job.source = job.target)
            run_step(self, step, job);
    }
}

static void sum_plane(void *context, int plane, int thread)
{
    (void)thread;
    const pass *self = context;
    lf_area_sums_fill(self->backend->area_sums, self->source, self->format, plane,
                      lf_table_area(self->table, self->listed->first));
}

// Counts 8-bit luma as it is, and the gray levels of deeper luma.
static void count_rows(void *context, int task, int thread)
{
    const pass *self = context;
    const lf_format *format = self->format;
    const int width = format->width, end = FFMIN((task + 1) * self->task_rows, format->height);
    uint32_t(*counts)[256] = self->backend->tallies[thread].counts;
    uint8_t levels[LF_MAX_SIDE];
    for (int y = task * self->task_rows; y < end; y++) {
        const uint8_t *row = lf_sample_address(self->source, format, 0, 0, y);
        if (format->sample_size == 2) {
            lf_read_gray_levels(self->backend->simd, levels, 0, self->source, format,
                                (lf_rect){0, y, width, 1});
            row = levels;
        }
        int x = 0;
        for (; x + COUNT_LANES <= width; x += COUNT_LANES)
            for (int lane = 0; lane < COUNT_LANES; lane++)
                counts[lane][row[x + lane]]++;
        for (; x < width; x++)
            counts[0][row[x]]++;
    }
}

static int find_otsu_level(pass *self)
{
    const cpu_backend *backend = self->backend;
    const int threads = lf_workers_count(backend->workers);
    memset(backend->tallies, 0, (size_t)threads * sizeof(tally));
    lf_workers_run(backend->workers, count_rows, self,
                   lf_divide_up(self->format->height, self->task_rows));
    uint32_t sums[256] = {0}, counts[256] = {0};
    for (int i = 0; i < threads * COUNT_LANES; i++)
        for (int value = 0; value < 256; value++)
            sums[value] += backend->tallies[i / COUNT_LANES].counts[i % COUNT_LANES][value];
    for (int value = 0; value < 256; value++)
        counts[self->format->sample_size == 1 ? lf_gray_level(self->format, value) : value] +=
            sums[value];
    return lf_otsu_level(counts);
}

static void run_pass(void *context, const lf_pass *listed, const lf_pass_frames *frames)
{
    // A copy shares all its planes.
    if (listed->first == listed->end)
        return;
    pass *self = context;
    self->listed = listed;
    self->frames = frames;
    self->source = frames->source->host;
    self->target = frames->target->host;
    const cpu_backend *backend = self->backend;
    const unsigned traits = listed->traits;
    const int height = self->format->height;
    // Long tasks read memory faster, and each one has to sum its first window from scratch.
    const int tasks =
        lf_workers_count(backend->workers) * (traits & LF_READS_WINDOW ? 2 : TASKS_PER_THREAD);
    self->task_rows = lf_round_up(FFMAX(lf_divide_up(height, tasks), backend->strip_rows), 2);
    if (lf_table_area(self->table, self->listed->first).w > 0)
        lf_workers_run(backend->workers, sum_plane, self, self->format->planes);
    if (traits & LF_READS_HISTOGRAM)
        self->otsu_level = find_otsu_level(self);
    lf_workers_run(backend->workers, run_strips, self, lf_divide_up(height, self->task_rows));
}

// A plane that no filter changes is not copied: the frame refers to the base's.
static bool create_frame(void *context, const lf_pass *listed, const lf_picture *base,
                         lf_picture *target, lf_error *error)
{
    const pass *self = context;
    AVFrame *frame =
        lf_frame_pool_get(self->backend->pool, self->format, self->request->frame, error);
    target->host = frame;
    for (int plane = 0, held = 1; frame && plane < self->format->planes; plane++) {
        if (!(listed->keeps & (plane ? LF_KEEPS_CHROMA : LF_KEEPS_LUMA)))
            continue;
        frame->data[plane] = base->host->data[plane];
        frame->linesize[plane] = base->host->linesize[plane];
        if (!(frame->buf[held++] = av_buffer_ref(av_frame_get_plane_buffer(base->host, plane))))
            return lf_fail_memory(error);
    }
    return frame != NULL;
}

static bool start(lf_filter_backend *base, const lf_filter_request *request, lf_error *error)
{
    const cpu_backend *self = (cpu_backend *)base;
    pass current = {self, &base->plan.format, request, .table = request->table->items};
    return lf_passes_run(&self->passes, (lf_pass_runner){&current, create_frame, run_pass}, request,
                         &base->output, error);
}

static void destroy(lf_filter_backend *base)
{
    cpu_backend *self = (cpu_backend *)base;
    lf_frame_pool_destroy(&self->pool);
    free(self->passes.items);
    free(self->area_sums);
    free(self->window_space);
    free(self->tallies);
}

lf_filter_backend *lf_cpu_backend_create(const lf_hardware *hardware, const lf_filter_plan *plan,
                                         lf_error *error)
{
    static const lf_filter_backend_functions functions = {start, NULL, destroy};
    cpu_backend *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    const lf_format *format = &plan->format;
    const size_t threads = (size_t)lf_workers_count(hardware->workers);
    const bool reads_area = lf_chain_has_trait(&plan->chain, LF_READS_AREA);
    *self = (cpu_backend){
        .base = {.plan = *plan, .functions = &functions},
        .simd = hardware->simd,
        .loops =
            (format->sample_size == 1 ? lf_byte_samples_get : lf_deep_samples_get)(hardware->simd),
        .workers = hardware->workers,
        .pool = lf_frame_pool_create((lf_allocator){0}, error),
        .strip_rows = FFMAX(STRIP_BYTES / (format->width * format->sample_size) & ~1, 2),
        .area_sums = lf_alloc(reads_area ? lf_area_sums_count(format) : 0, sizeof(uint32_t), error),
        .tallies = lf_alloc(threads, sizeof(tally), error)};
    if (lf_chain_has_trait(&plan->chain, LF_READS_WINDOW))
        self->window_share =
            2 * (size_t)window_line(format) +
            (size_t)lf_round_up(self->strip_rows * format->width, LF_ROW_ALIGNMENT);
    self->window_space = lf_alloc(threads * self->window_share, sizeof(uint32_t), error);
    lf_filter_backend *base = &self->base;
    snprintf(base->description, sizeof base->description, "%s, %s, %zu thread%s",
             lf_processor_name(), lf_simd_name(hardware->simd), threads, threads == 1 ? "" : "s");
    if (!self->pool || !self->area_sums || !self->tallies || !self->window_space ||
        !lf_chain_runs_on_host(&plan->chain, error) ||
        !lf_passes_compile(&self->passes, &plan->chain, plan->unfused, error))
        lf_filter_backend_destroy(&base);
    return base;
}
