// Finds the fastest correlator that a device gets right, its work groups, and its speeds.
#include "search/opencl/searcher.h"

#include "core/clock.h"
#include "device/cache.h"
#include "device/trial.h"
#include "search/opencl/transform.h"

_Static_assert(sizeof(lf_search_tuning) <= LF_MOST_TUNING_BYTES, "it must fit the cache");

// A search for a pattern that is made of the same noise as the frame.
typedef struct {
    lf_trial base;
    lf_device *device;
    const lf_search_tuning *tuning;
    lf_extent pattern_size;
    lf_pattern pattern;
    lf_searcher *searcher;
    lf_peaks peaks;
} search_trial;

static bool build(lf_trial *base)
{
    search_trial *self = (search_trial *)base;
    const AVFrame *frame = base->frame;
    const lf_search_plan plan = {.format = lf_format_of(frame),
                                 .search_area = {0, 0, frame->width, frame->height},
                                 .patterns = &self->pattern,
                                 .pattern_count = 1};
    lf_error error;
    lf_searcher_destroy(&self->searcher);
    lf_pattern_free(&self->pattern);
    return lf_pattern_init(&self->pattern, self->pattern_size.x, self->pattern_size.y,
                           frame->data[0], NULL, &error) &&
           (self->searcher =
                lf_gpu_searcher_create(self->device, &plan, self->tuning, true, &error));
}

static bool run(lf_trial *base, lf_stage_times *times)
{
    search_trial *self = (search_trial *)base;
    lf_error error;
    lf_gpu_searcher_retune(self->searcher, self->tuning);
    self->peaks.count = 0;
    return lf_searcher_search(self->searcher, base->frame, NULL, &(double){0.5}, &self->peaks,
                              times, &error);
}

static void close_trial(search_trial *self)
{
    lf_searcher_destroy(&self->searcher);
    lf_pattern_free(&self->pattern);
    av_frame_free(&self->base.frame);
    free(self->peaks.items);
}

static bool find_all_peaks(lf_searcher *searcher, const AVFrame *frame, lf_peaks *peaks)
{
    lf_error error;
    return searcher && lf_searcher_search(searcher, frame, NULL, &(double){1e-6}, peaks,
                                          &(lf_stage_times){0}, &error);
}

// Whether the search finds the reference's peaks, with the same scores.
static bool is_exact(lf_device *device, const lf_search_tuning *tuning)
{
    // The sums of this pattern pass 2^31, where an instruction might saturate.
    search_trial trial = {{build, run, NULL}, device, tuning, .pattern_size = {203, 181}};
    lf_error error;
    lf_searcher *reference = lf_trial_open(&trial.base, (lf_extent){360, 192})
                                 ? lf_reference_searcher_create(&trial.searcher->plan, &error)
                                 : NULL;
    lf_peaks expected = {0}, *found = &trial.peaks;
    bool agrees = reference && find_all_peaks(trial.searcher, trial.base.frame, found) &&
                  find_all_peaks(reference, trial.base.frame, &expected) &&
                  found->count == expected.count;
    for (int i = 0; agrees && i < expected.count; i++) {
        const lf_peak *peak = &expected.items[i];
        agrees = false;
        for (const lf_peak *other = found->items; other < found->items + found->count; other++)
            agrees |= other->x == peak->x && other->y == peak->y && other->score == peak->score;
    }
    lf_searcher_destroy(&reference);
    free(expected.items);
    close_trial(&trial);
    return agrees;
}

static int choose_correlator(lf_device *device)
{
    lf_search_tuning direct = lf_search_tuning_default(device);
    direct.products_per_point = INFINITY;
    for (direct.correlator = 0; direct.correlator != lf_portable_correlator();
         direct.correlator++) {
        const lf_correlator *correlator = lf_correlator_at(direct.correlator);
        if (correlator->level >= device->options.instructions &&
            lf_device_has_extension(device, correlator->extension) && is_exact(device, &direct))
            break;
    }
    return direct.correlator;
}

// Times the FFT on the trial that timed the correlation. A device that gets it wrong never uses it.
static void measure_transform(search_trial *trial, lf_search_tuning *tuning)
{
    const double work = lf_transform_work(trial->device, &trial->pattern,
                                          lf_rect_size(trial->searcher->plan.search_area));
    // At no cost for a point, the searcher always takes the FFT.
    tuning->products_per_point = 0;
    const bool works = isfinite(work) && is_exact(trial->device, tuning);
    tuning->products_per_point =
        works ? lf_trial_time(&trial->base) * tuning->products_per_ms / work : INFINITY;
}

static bool measure(lf_device *device, void *result)
{
    lf_search_tuning *tuning = result;
    tuning->correlator = choose_correlator(device);
    const lf_correlator *correlator = lf_correlator_at(tuning->correlator);
    const int side = correlator->level == LF_CORRELATE_BEST ? 160 : 48;
    // In noise the bound rules out no cell. In real pictures it leaves few, and small groups spread
    // those evenly over the device, so a larger group has to win clearly.
    if (correlator->uses_bound)
        tuning->groups[LF_GROUP_CORRELATE] = (lf_extent){4, 8};
    tuning->products_per_point = INFINITY;
    search_trial trial = {{build, run, NULL}, device, tuning, .pattern_size = {side, side}};
    const bool ok =
        lf_trial_open_fitting(&trial.base, trial.pattern_size, &tuning->products_per_ms);
    const double deadline = lf_now_ms() + LF_GROUP_COUNT * LF_GROUP_BUDGET_MS;
    for (lf_group_kind kind = 0; ok && kind < LF_GROUP_COUNT && lf_now_ms() < deadline; kind++) {
        const bool correlates = kind == LF_GROUP_CORRELATE;
        if (kind != LF_GROUP_BOUND || correlator->uses_bound)
            lf_trial_choose_group(&trial.base, &tuning->groups[kind],
                                  correlates ? correlator->cell_items : 1,
                                  correlates && correlator->uses_bound ? 0.8 : 0.99);
    }
    if (ok)
        measure_transform(&trial, tuning);
    close_trial(&trial);
    return ok;
}

static bool is_plausible(const void *stored)
{
    const lf_search_tuning *tuning = stored;
    bool ok = lf_correlator_at(tuning->correlator) && tuning->products_per_ms > 0 &&
              tuning->products_per_point > 0;
    for (int kind = 0; kind < LF_GROUP_COUNT; kind++)
        ok &= lf_group_is_plausible(tuning->groups[kind]);
    return ok;
}

lf_search_tuning lf_search_tuning_default(const lf_device *device)
{
    lf_search_tuning tuning = {.correlator = lf_portable_correlator(),
                               .products_per_ms = 2e7 * lf_device_guess_speed(&device->info),
                               .products_per_point = 1000};
    for (int kind = 0; kind < LF_GROUP_COUNT; kind++)
        tuning.groups[kind] = lf_default_group(device);
    return tuning;
}

lf_search_tuning lf_search_tuning_find(lf_device *device)
{
    static const char *const names[] = {[LF_CORRELATE_BEST] = "search tuning",
                                        [LF_CORRELATE_DOT] = "search tuning, dot products",
                                        [LF_CORRELATE_PORTABLE] = "search tuning, portable"};
    lf_search_tuning tuning = lf_search_tuning_default(device);
    char *source = lf_search_source();
    if (source)
        lf_tuning_get(device,
                      &(lf_tuning_kind){names[device->options.instructions], source, sizeof tuning,
                                        is_plausible, measure},
                      &tuning);
    av_free(source);
    return tuning;
}
