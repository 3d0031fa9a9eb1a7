#include "process/lane.h"

#include "core/clock.h"
#include "media/adapter.h"

void lf_lane_free(lf_lane *lane)
{
    lf_backend_destroy(&lane->backend);
    free(lane->table.items);
    free(lane->marks.items);
    *lane = (lf_lane){0};
}

void lf_lane_begin(lf_lane *lane, const AVFrame *frame)
{
    lane->backend->input = frame;
    lane->backend->times = (lf_stage_times){0};
    lane->busy_ms = 0;
    lane->passes_through = false;
}

bool lf_lane_apply(lf_lane *lane, const lf_chain *chain, const lf_boxes *boxes, lf_texture *texture,
                   lf_error *error)
{
    const double start = lf_now_ms();
    lf_backend *backend = lane->backend;
    lane->marks.count = 0;
    if (!lf_list_reserve(&lane->marks, boxes->count, error))
        return false;
    for (int i = 0; i < boxes->count; i++) {
        const lf_box *box = &boxes->items[i];
        lane->marks.items[lane->marks.count++] =
            (lf_mark){box->rect, lf_template_color(box->template_index),
                      lane->outlines_all || lf_box_is_seen(box)};
    }
    lane->passes_through = !texture && lf_chain_is_idle(chain, boxes->count);
    const bool ok =
        lf_table_build(&lane->table, chain, &backend->plan.format, &lane->marks,
                       lf_frame_time(backend->input), error) &&
        (lane->passes_through || backend->functions->apply(backend, &lane->table, texture, error));
    lane->busy_ms += lf_now_ms() - start;
    return ok;
}

bool lf_lane_finish(lf_lane *lane, AVFrame **output, lf_frame_times *times, lf_error *error)
{
    const double start = lf_now_ms();
    lf_backend *backend = lane->backend;
    bool ok = !backend->functions->finish || backend->functions->finish(backend, error);
    if (ok && output) {
        *output = lane->passes_through ? av_frame_clone(backend->input) : backend->output;
        backend->output = NULL;
        ok = *output || !lane->passes_through || lf_fail_memory(error);
    }
    av_frame_free(&backend->output);
    backend->input = NULL;
    *times = (lf_frame_times){backend->times, lane->busy_ms + lf_now_ms() - start};
    return ok;
}

static void touch(uint8_t *row, int begin, int end, lf_touch how)
{
    for (int x = begin; x < end; x++)
        row[x] = (uint8_t)FFMAX(row[x], how);
}

uint8_t *lf_lane_touches(const lf_lane *lane, lf_error *error)
{
    const lf_plan *plan = &lane->backend->plan;
    const int width = plan->format.width, *table = lane->table.items;
    uint8_t *touches = lf_alloc((size_t)width, (size_t)plan->format.height, error);
    for (int step = 0; touches && step < plan->chain.count; step++) {
        const int rows = table[TABLE_STEP(step) + STEP_ROWS];
        const lf_touch how = plan->chain.steps[step].filter->traits & (LF_OUTLINES | LF_HIDES)
                                 ? LF_COVERED
                                 : LF_RECOLOURED;
        for (int y = 0; y < plan->format.height; y++) {
            uint8_t *row = touches + (ptrdiff_t)y * width;
            const int *list = rows ? &table[table[rows + (y >> plan->format.shift_y)]] : NULL;
            if (!list)
                touch(row, 0, width, how);
            for (int i = 0; list && i < list[0]; i++) {
                const int *span = &list[1 + i * SPAN_SIZE];
                touch(row, span[SPAN_BEGIN], FFMIN(span[SPAN_END], width), how);
            }
        }
    }
    return touches;
}
