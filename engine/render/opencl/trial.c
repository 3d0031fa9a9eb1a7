#include "render/opencl/trial.h"

#include "core/clock.h"
#include "filter/notation.h"
#include "render/opencl/backend.h"
#include "render/reference/backend.h"

#include <libavutil/lfg.h>

enum { FEWEST_RUNS = 2, MOST_RUNS = 5, ENOUGH_MS = 10 };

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

bool lf_trial_open(lf_trial *trial, lf_device *device, const lf_tuning *tuning, lf_trial_job job)
{
    lf_trial_close(trial);
    trial->frame = make_noise(job.frame_size);
    if (!trial->frame)
        return false;
    lf_plan *plan = &trial->plan;
    *plan = (lf_plan){.format = lf_format_of(trial->frame),
                      .search_area = {0, 0, job.frame_size.x, job.frame_size.y},
                      .patterns = &trial->pattern,
                      .pattern_count = job.chain ? 0 : 1};
    lf_error error;
    const bool posed =
        job.chain ? lf_chain_parse(&plan->chain, job.chain, NULL, &error) &&
                        lf_table_build(&trial->table, &plan->chain, &plan->format, &(lf_regions){0},
                                       NULL, 0, &error)
                  : lf_pattern_init(&trial->pattern, job.pattern_size.x, job.pattern_size.y,
                                    trial->frame->data[0], NULL, &error);
    trial->backend = posed ? lf_gpu_create(plan, device, tuning, true, &error) : NULL;
    return trial->backend != NULL;
}

void lf_trial_close(lf_trial *trial)
{
    lf_backend_destroy(&trial->backend);
    av_frame_free(&trial->frame);
    lf_pattern_free(&trial->pattern);
    lf_table_free(&trial->table);
    *trial = (lf_trial){0};
}

double lf_trial_time(const lf_trial *trial, const lf_tuning *tuning)
{
    lf_backend *backend = trial->backend;
    lf_gpu_retune(backend, tuning);
    const lf_filter_request request = {trial->frame, &trial->table, .destinations = LF_TO_HOST};
    lf_peaks peaks = {0};
    lf_error error;
    double best = INFINITY;
    const double enough = lf_now_ms() + ENOUGH_MS;
    for (int run = 0; run < (lf_now_ms() < enough ? MOST_RUNS : FEWEST_RUNS); run++) {
        lf_stage_times times = {0};
        peaks.count = 0;
        const bool ok =
            trial->plan.pattern_count
                ? lf_backend_search(backend, trial->frame, &(double){0.5}, &peaks, &error)
                : lf_backend_filter(backend, &request, &error);
        // With a driver that gives no times, all counts as the host's.
        if (lf_backend_finish(backend, NULL, &times, &error) && ok) {
            const double kernels = times.ms[LF_STAGE_SEARCH] + times.ms[LF_STAGE_FILTER];
            best = fmin(best, kernels > 0 ? kernels : lf_total_ms(&times));
        }
    }
    free(peaks.items);
    return best;
}

bool lf_trial_is_exact(const lf_trial *trial)
{
    lf_error error;
    lf_peaks expected = {0}, found = {0};
    const double any_score = 1e-6;
    lf_backend *reference = lf_reference_create(&trial->plan, &error);
    bool agrees = reference &&
                  lf_backend_search(trial->backend, trial->frame, &any_score, &found, &error) &&
                  lf_backend_search(reference, trial->frame, &any_score, &expected, &error) &&
                  found.count == expected.count;
    for (int i = 0; agrees && i < expected.count; i++) {
        const lf_peak *peak = &expected.items[i];
        agrees = false;
        for (const lf_peak *other = found.items; other < found.items + found.count; other++)
            agrees |= other->x == peak->x && other->y == peak->y && other->score == peak->score;
    }
    lf_backend_destroy(&reference);
    free(expected.items);
    free(found.items);
    return agrees;
}
