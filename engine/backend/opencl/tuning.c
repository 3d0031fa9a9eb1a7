#include "backend/opencl/tuning.h"

#include "backend/opencl/backend.h"
#include "backend/opencl/cache.h"
#include "backend/opencl/correlators.h"
#include "backend/opencl/search.h"
#include "backend/reference/backend.h"
#include "filter/notation.h"

#include <libavutil/lfg.h>

static const lf_extent shapes[] = {{4, 8},  {8, 8},  {4, 32}, {16, 4}, {16, 16}, {32, 1},
                                   {32, 2}, {32, 4}, {32, 8}, {64, 2}, {128, 1}, {256, 1}};

// A frame of bright noise, and a pattern of the same.
typedef struct {
    AVFrame *frame;
    lf_pattern pattern;
    lf_plan plan;
    lf_table table;
} trial;

static bool trial_init(trial *self, lf_extent frame_size, lf_extent pattern_size, const char *chain,
                       lf_error *error)
{
    *self = (trial){.frame = av_frame_alloc()};
    AVFrame *frame = self->frame;
    if (!frame)
        return false;
    frame->format = AV_PIX_FMT_YUV420P;
    frame->color_range = AVCOL_RANGE_JPEG;
    frame->width = frame_size.x;
    frame->height = frame_size.y;
    if (av_frame_get_buffer(frame, LF_ROW_ALIGNMENT) < 0)
        return false;
    AVLFG random;
    av_lfg_init(&random, 1);
    for (size_t i = 0; i < frame->buf[0]->size; i++)
        frame->buf[0]->data[i] = (uint8_t)(255 - av_lfg_get(&random) % 16);
    self->plan = (lf_plan){.format = lf_format_of(frame),
                           .search_area = {0, 0, frame_size.x, frame_size.y},
                           .patterns = &self->pattern,
                           .pattern_count = 1};
    return lf_pattern_init(&self->pattern, pattern_size.x, pattern_size.y, frame->data[0], NULL,
                           error) &&
           lf_chain_parse(&self->plan.chain, chain, NULL, error) &&
           lf_table_build(&self->table, &self->plan.chain, &self->plan.format, &(lf_regions){0}, 0,
                          error);
}

static void trial_free(trial *self)
{
    av_frame_free(&self->frame);
    lf_pattern_free(&self->pattern);
    free(self->table.items);
}

static bool find_all_peaks(lf_backend *backend, const trial *problem, lf_peaks *peaks,
                           lf_error *error)
{
    const bool ok =
        backend && lf_backend_search(backend, problem->frame, &(double){1e-6}, peaks, error);
    lf_backend_destroy(&backend);
    return ok;
}

static bool agrees_with_reference(lf_device *device, int correlator)
{
    lf_error error;
    trial problem;
    lf_peaks expected = {0}, found = {0};
    const lf_tuning tuning = lf_tuning_default(device, correlator);
    // The sums of this pattern pass 2^31, where an instruction might saturate.
    bool agrees =
        trial_init(&problem, (lf_extent){360, 192}, (lf_extent){203, 181}, "", &error) &&
        find_all_peaks(lf_gpu_create(&problem.plan, device, &tuning, false, &error), &problem,
                       &found, &error) &&
        find_all_peaks(lf_reference_create(&problem.plan, &error), &problem, &expected, &error) &&
        found.count == expected.count;
    for (int i = 0; agrees && i < expected.count; i++) {
        const lf_peak *peak = &expected.items[i];
        agrees = false;
        for (const lf_peak *other = found.items; other < found.items + found.count; other++)
            agrees |= other->x == peak->x && other->y == peak->y && other->score == peak->score;
    }
    free(expected.items);
    free(found.items);
    trial_free(&problem);
    return agrees;
}

static int choose_correlator(lf_device *device)
{
    int index = 0;
    for (; index != lf_portable_correlator(); index++) {
        const lf_correlator *correlator = lf_correlator_at(index);
        if (correlator->level >= device->options.instructions &&
            lf_device_has_extension(device, correlator->extension) &&
            agrees_with_reference(device, index))
            break;
    }
    return index;
}

// The shortest of several runs; infinity if the device fails.
static double time_stage(lf_backend *backend, const trial *problem, lf_group_kind kind)
{
    lf_peaks peaks = {0};
    lf_error error;
    double best = INFINITY;
    for (int run = 0; run < 5; run++) {
        lf_stage_times times = {0};
        peaks.count = 0;
        const bool ok =
            kind == LF_GROUP_CHAIN
                ? lf_backend_filter(backend, problem->frame, &problem->table, LF_TO_HOST, &error)
                : lf_backend_search(backend, problem->frame, &(double){0.5}, &peaks, &error);
        if (lf_backend_finish(backend, NULL, &times, &error) && ok)
            best = fmin(best, times.ms[LF_STAGE_SEARCH] + times.ms[LF_STAGE_FILTER]);
    }
    free(peaks.items);
    return best;
}

static void tune_group(lf_backend *backend, const trial *problem, lf_tuning *tuning,
                       lf_group_kind kind)
{
    const int row_multiple =
        kind == LF_GROUP_CORRELATE ? lf_correlator_at(tuning->correlator)->cell_items : 1;
    // Noise keeps every cell alive. On real pictures few are, and small groups spread those evenly
    // over the device, so a larger group has to win clearly.
    const bool sparse = kind == LF_GROUP_CORRELATE && row_multiple == 1;
    const double needed = sparse ? 0.8 : 0.99;
    if (sparse)
        tuning->groups[kind] = shapes[0];
    lf_gpu_retune(backend, tuning);
    lf_extent best = tuning->groups[kind];
    double best_time = time_stage(backend, problem, kind);
    for (int i = 0; i < LF_COUNT(shapes); i++) {
        if (shapes[i].x % row_multiple != 0)
            continue;
        tuning->groups[kind] = shapes[i];
        lf_gpu_retune(backend, tuning);
        const double time = time_stage(backend, problem, kind);
        if (time < needed * best_time) {
            best = shapes[i];
            best_time = time;
        }
    }
    tuning->groups[kind] = best;
    lf_gpu_retune(backend, tuning);
}

// Null if the device fails. Free the problem in either case.
static lf_backend *start_trial(lf_device *device, const lf_tuning *tuning, const char *chain,
                               trial *problem)
{
    lf_error error;
    const int side = lf_correlator_at(tuning->correlator)->level == LF_CORRELATE_BEST ? 160 : 48;
    return trial_init(problem, (lf_extent){1920, 1080}, (lf_extent){side, side}, chain, &error)
               ? lf_gpu_create(&problem->plan, device, tuning, true, &error)
               : NULL;
}

static void tune_groups(lf_device *device, lf_tuning *tuning)
{
    trial problem;
    lf_backend *backend = start_trial(device, tuning, "gray,threshold", &problem);
    for (lf_group_kind kind = 0; backend && kind < LF_GROUP_COUNT; kind++)
        tune_group(backend, &problem, tuning, kind);
    lf_backend_destroy(&backend);
    trial_free(&problem);
}

static double time_neighbours(lf_device *device, lf_tuning tuning, bool tiled)
{
    tuning.tiled = tiled;
    trial problem;
    lf_backend *backend = start_trial(device, &tuning, "sharpen", &problem);
    const double time = backend ? time_stage(backend, &problem, LF_GROUP_CHAIN) : INFINITY;
    lf_backend_destroy(&backend);
    trial_free(&problem);
    return time;
}

lf_tuning lf_tuning_default(const lf_device *device, int correlator)
{
    lf_tuning tuning = {.correlator = correlator};
    for (int kind = 0; kind < LF_GROUP_COUNT; kind++)
        tuning.groups[kind] = device->info.is_gpu ? (lf_extent){32, 4} : (lf_extent){64, 4};
    return tuning;
}

lf_tuning lf_tuning_find(lf_device *device)
{
    lf_tuning tuning = lf_tuning_default(device, lf_portable_correlator());
    // CPU drivers compile anew for each shape, and the shape hardly matters to them.
    if (!device->info.is_gpu)
        return tuning;
    const char limit[] = {(char)('0' + device->options.instructions), '\0'};
    lf_cache_key key;
    lf_error ignored;
    char *source = lf_search_source();
    const bool keyed =
        source &&
        lf_cache_key_of(&key, device, (const char *[]){"tuning", limit, source, NULL}, &ignored);
    av_free(source);
    size_t size = 0;
    lf_tuning *cached = keyed ? lf_cache_load(&key, &size) : NULL;
    if (cached && size == sizeof tuning && lf_correlator_at(cached->correlator)) {
        tuning = *cached;
    } else if (keyed) {
        tuning.correlator = choose_correlator(device);
        tune_groups(device, &tuning);
        tuning.direct_ms = time_neighbours(device, tuning, false);
        tuning.tiled_ms = time_neighbours(device, tuning, true);
        tuning.tiled = tuning.tiled_ms < tuning.direct_ms;
        lf_cache_store(&key, &tuning, sizeof tuning);
    }
    free(cached);
    return tuning;
}
