#include "device/trial.h"

#include "core/clock.h"

#include <libavutil/lfg.h>
#include <math.h>

enum { FEWEST_RUNS = 2, MOST_RUNS = 5, ENOUGH_MS = 10 };

// With longer runs, the budget would not allow trying all the shapes.
enum { LONGEST_RUN_MS = 8 };

static AVFrame *make_noise(lf_extent size)
{
    AVFrame *frame = av_frame_alloc();
    if (!frame)
        return NULL;
    frame->format = AV_PIX_FMT_YUV420P;
    frame->color_range = AVCOL_RANGE_JPEG;
    frame->width = size.x;
    frame->height = size.y;
    if (av_frame_get_buffer(frame, LF_ROW_ALIGNMENT) < 0)
        av_frame_free(&frame);
    AVLFG random;
    av_lfg_init(&random, 1);
    for (size_t i = 0; frame && i < frame->buf[0]->size; i++)
        frame->buf[0]->data[i] = (uint8_t)(255 - av_lfg_get(&random) % 16);
    return frame;
}

bool lf_trial_open(lf_trial *trial, lf_extent size)
{
    av_frame_free(&trial->frame);
    trial->frame = make_noise(size);
    return trial->frame && trial->build(trial);
}

bool lf_trial_open_fitting(lf_trial *trial, lf_extent window, double *per_ms)
{
    for (lf_extent size = {480, 270};; size = (lf_extent){2 * size.x, 2 * size.y}) {
        const double ms = lf_trial_open(trial, size) ? lf_trial_time(trial) : INFINITY;
        if (isinf(ms))
            return false;
        *per_ms = (size.x - window.x + 1) * (size.y - window.y + 1) / ms * window.x * window.y;
        if (size.x >= 1920 || 4 * ms > LONGEST_RUN_MS)
            return true;
    }
}

double lf_trial_time(lf_trial *trial)
{
    double best = INFINITY;
    const double enough = lf_now_ms() + ENOUGH_MS;
    for (int run = 0; run < (lf_now_ms() < enough ? MOST_RUNS : FEWEST_RUNS); run++) {
        lf_stage_times times = {0};
        if (!trial->run(trial, &times))
            continue;
        // With a driver that gives no times, all counts as the host's.
        const double kernels = times.ms[LF_STAGE_SEARCH] + times.ms[LF_STAGE_FILTER];
        best = fmin(best, kernels > 0 ? kernels : lf_total_ms(&times));
    }
    return best;
}

void lf_trial_choose_group(lf_trial *trial, lf_extent *group, int width_multiple, double needed)
{
    static const lf_extent shapes[] = {{8, 8},   {32, 2},  {32, 4}, {32, 8}, {16, 4},  {64, 2},
                                       {16, 16}, {128, 1}, {32, 1}, {4, 8},  {256, 1}, {4, 32}};
    const double deadline = lf_now_ms() + LF_GROUP_BUDGET_MS;
    lf_extent fastest = *group;
    double best = lf_trial_time(trial);
    for (int i = 0; i < LF_COUNT(shapes) && lf_now_ms() < deadline; i++) {
        if (shapes[i].x % width_multiple != 0)
            continue;
        *group = shapes[i];
        const double time = lf_trial_time(trial);
        if (time < needed * best) {
            fastest = shapes[i];
            best = time;
        }
    }
    *group = fastest;
}
