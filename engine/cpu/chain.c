#include "cpu/chain.h"

#include "frame/area_sums.h"

#include <libavutil/imgutils.h>

enum { STRIP_BYTES = 16384, STRIPS_PER_TASK = 4 };

typedef struct {
    const lf_plan *plan;
    const lf_cpu_functions *functions;
    const int *table;
    const AVFrame *source, *target;
    uint32_t *area_sums;
    int first_step, end_step;
    int strip_rows;
} pass;

static void copy_rows(const pass *self, int top, int bottom)
{
    const lf_format *format = &self->plan->format;
    for (int plane = 0; plane < format->planes; plane++) {
        const int shift = plane ? format->shift_y : 0, y = top >> shift;
        av_image_copy_plane(
            lf_sample_address(self->target, format, plane, 0, y), self->target->linesize[plane],
            lf_sample_address(self->source, format, plane, 0, y), self->source->linesize[plane],
            lf_plane_width(format, plane) * format->sample_size, AV_CEIL_RSHIFT(bottom, shift) - y);
    }
}

static void run_step(const pass *self, int step, const AVFrame *source, int top, int bottom)
{
    const lf_format *format = &self->plan->format;
    const int filter = self->plan->chain.steps[step].filter->index;
    void (*const loop)(const lf_filter_job *) =
        self->functions->pixel->filters[format->sample_size - 1][filter];
    const int *record = &self->table[TABLE_STEP(step)];
    lf_filter_job job = {.format = format,
                         .source = source,
                         .target = self->target,
                         .arguments = &record[STEP_ARGUMENTS],
                         .area_sums = self->area_sums,
                         .area = {0, top, format->width, bottom - top}};
    if (!record[STEP_ROWS]) {
        loop(&job);
        return;
    }
    for (int y = top, rows = 1 << format->shift_y; y < bottom; y += rows) {
        const int *list = &self->table[self->table[record[STEP_ROWS] + (y >> format->shift_y)]];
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

static void run_strips(void *context, int task, int thread)
{
    (void)thread;
    const pass *self = context;
    const lf_chain *chain = &self->plan->chain;
    const int rows = self->strip_rows * STRIPS_PER_TASK;
    const int end = FFMIN((task + 1) * rows, self->plan->format.height);
    for (int top = task * rows; top < end; top += self->strip_rows) {
        const int bottom = FFMIN(top + self->strip_rows, end);
        const AVFrame *source = self->source;
        if (source != self->target && lf_step_uses_boxes(&chain->steps[self->first_step])) {
            copy_rows(self, top, bottom);
            source = self->target;
        }
        for (int step = self->first_step; step < self->end_step; step++, source = self->target)
            run_step(self, step, source, top, bottom);
    }
}

static void sum_plane(void *context, int plane, int thread)
{
    (void)thread;
    const pass *self = context;
    lf_area_sums_fill(self->area_sums, self->source, &self->plan->format, plane,
                      lf_table_area(self->table, self->first_step));
}

void lf_cpu_chain_run(const lf_plan *plan, const int *table, const AVFrame *source, AVFrame *target,
                      uint32_t *area_sums, const lf_cpu_functions *functions, lf_workers *workers)
{
    const int row_bytes = plan->format.width * plan->format.sample_size;
    pass current = {.plan = plan,
                    .functions = functions,
                    .table = table,
                    .source = source,
                    .target = target,
                    .area_sums = area_sums,
                    .strip_rows = FFMAX(STRIP_BYTES / row_bytes & ~1, 2)};
    const int tasks = lf_divide_up(plan->format.height, current.strip_rows * STRIPS_PER_TASK);
    do {
        current.end_step = lf_plan_pass_end(plan, current.first_step);
        if (lf_table_area(table, current.first_step).w > 0)
            lf_workers_run(workers, sum_plane, &current, plan->format.planes);
        lf_workers_run(workers, run_strips, &current, tasks);
        current.source = target;
        current.first_step = current.end_step;
    } while (current.first_step < plan->chain.count);
}
