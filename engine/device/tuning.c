#include "device/tuning.h"

#include "core/clock.h"
#include "device/cache.h"
#include "render/opencl/trial.h"
#include "search/opencl/correlators.h"
#include "search/opencl/search_program.h"
#include "search/opencl/tiling.h"

typedef enum { SEARCH, CHAIN, NEIGHBOURS, PART_COUNT } part;

// The time for the shapes of each kind of group, and the longest run that leaves enough for all.
enum { GROUP_BUDGET_MS = 250, LONGEST_RUN_MS = 8 };

static const lf_extent shapes[] = {{8, 8},   {32, 2},  {32, 4}, {32, 8}, {16, 4},  {64, 2},
                                   {16, 16}, {128, 1}, {32, 1}, {4, 8},  {256, 1}, {4, 32}};

static const lf_extent smallest_frame = {480, 270}, full_frame = {1920, 1080};

static bool is_exact(lf_device *device, const lf_tuning *tuning)
{
    lf_trial trial = {0};
    // The sums of this pattern pass 2^31, where an instruction might saturate.
    const lf_trial_job job = {.frame_size = {360, 192}, .pattern_size = {203, 181}};
    const bool exact = lf_trial_open(&trial, device, tuning, job) && lf_trial_is_exact(&trial);
    lf_trial_close(&trial);
    return exact;
}

static int choose_correlator(lf_device *device)
{
    int index = 0;
    for (; index != lf_portable_correlator(); index++) {
        const lf_correlator *correlator = lf_correlator_at(index);
        lf_tuning direct = lf_tuning_default(device, index);
        direct.products_per_point = INFINITY;
        if (correlator->level >= device->options.instructions &&
            lf_device_has_extension(device, correlator->extension) && is_exact(device, &direct))
            break;
    }
    return index;
}

// Opens the job on the largest frame that the device does quickly, and notes the device's speed.
static bool open_fitting(lf_trial *trial, lf_device *device, lf_tuning *tuning, lf_trial_job job)
{
    for (lf_extent size = smallest_frame;; size = (lf_extent){2 * size.x, 2 * size.y}) {
        job.frame_size = size;
        const double ms =
            lf_trial_open(trial, device, tuning, job) ? lf_trial_time(trial, tuning) : INFINITY;
        if (isinf(ms))
            return false;
        const lf_extent sought = job.pattern_size;
        if (job.chain)
            tuning->pixels_per_ms = size.x * size.y / ms;
        else
            tuning->products_per_ms =
                (size.x - sought.x + 1) * (size.y - sought.y + 1) / ms * sought.x * sought.y;
        if (size.x >= full_frame.x || 4 * ms > LONGEST_RUN_MS)
            return true;
    }
}

// A shape replaces the best one so far if it takes less than the share `needed` of its time.
static void tune_group(const lf_trial *trial, lf_tuning *tuning, lf_group_kind kind, double needed)
{
    const double deadline = lf_now_ms() + GROUP_BUDGET_MS;
    const int row_multiple =
        kind == LF_GROUP_CORRELATE ? lf_correlator_at(tuning->correlator)->cell_items : 1;
    lf_tuning candidate = *tuning;
    double best = lf_trial_time(trial, tuning);
    for (int i = 0; i < LF_COUNT(shapes) && lf_now_ms() < deadline; i++) {
        if (shapes[i].x % row_multiple != 0)
            continue;
        candidate.groups[kind] = shapes[i];
        const double time = lf_trial_time(trial, &candidate);
        if (time < needed * best) {
            *tuning = candidate;
            best = time;
        }
    }
}

// Against the correlation, on the same job. A device that gets it wrong never uses it.
static void measure_transform(const lf_trial *trial, lf_device *device, lf_tuning *tuning)
{
    lf_tuning always = *tuning;
    always.products_per_point = 0;
    lf_family family = {0};
    lf_family_add(&family, 0, &trial->pattern);
    const lf_size positions = lf_family_positions(&family, lf_rect_size(trial->plan.search_area));
    const lf_gpu_tiling tiling = lf_gpu_tiling_choose(device, &family, positions, false);
    if (tiling.tile.width && is_exact(device, &always))
        tuning->products_per_point =
            lf_trial_time(trial, &always) * tuning->products_per_ms /
            lf_gpu_tiling_work(tiling.tile, lf_tiles_for(positions, tiling.step), 1);
}

static bool measure_search(lf_device *device, lf_tuning *tuning)
{
    tuning->correlator = choose_correlator(device);
    const lf_correlator *correlator = lf_correlator_at(tuning->correlator);
    const int side = correlator->level == LF_CORRELATE_BEST ? 160 : 48;
    // Noise keeps every cell alive. On real pictures few are, and small groups spread those evenly
    // over the device, so a larger group has to win clearly.
    if (correlator->uses_bound)
        tuning->groups[LF_GROUP_CORRELATE] = (lf_extent){4, 8};
    tuning->products_per_point = INFINITY;
    lf_trial trial = {0};
    const bool ok =
        open_fitting(&trial, device, tuning, (lf_trial_job){.pattern_size = {side, side}});
    const double deadline = lf_now_ms() + LF_GROUP_CHAIN * GROUP_BUDGET_MS;
    for (lf_group_kind kind = 0; ok && kind < LF_GROUP_CHAIN && lf_now_ms() < deadline; kind++)
        if (kind != LF_GROUP_BOUND || correlator->uses_bound)
            tune_group(&trial, tuning, kind,
                       kind == LF_GROUP_CORRELATE && correlator->uses_bound ? 0.8 : 0.99);
    if (ok)
        measure_transform(&trial, device, tuning);
    lf_trial_close(&trial);
    return ok;
}

static bool measure_chain(lf_device *device, lf_tuning *tuning)
{
    lf_trial trial = {0};
    const bool ok = open_fitting(&trial, device, tuning, (lf_trial_job){.chain = "gray,threshold"});
    if (ok)
        tune_group(&trial, tuning, LF_GROUP_CHAIN, 0.99);
    lf_trial_close(&trial);
    return ok;
}

static double time_neighbours(lf_device *device, lf_tuning tuning, bool tiled)
{
    tuning.tiled = tiled;
    lf_trial trial = {0};
    const lf_trial_job job = {.frame_size = full_frame, .chain = "sharpen"};
    const double time =
        lf_trial_open(&trial, device, &tuning, job) ? lf_trial_time(&trial, &tuning) : INFINITY;
    lf_trial_close(&trial);
    return time;
}

static bool measure_neighbours(lf_device *device, lf_tuning *tuning)
{
    tuning->direct_ms = time_neighbours(device, *tuning, false);
    tuning->tiled_ms = time_neighbours(device, *tuning, true);
    tuning->tiled = tuning->tiled_ms < tuning->direct_ms;
    return isfinite(tuning->direct_ms);
}

static void copy_part(lf_tuning *to, const lf_tuning *from, part which)
{
    if (which == SEARCH) {
        to->correlator = from->correlator;
        to->products_per_ms = from->products_per_ms;
        to->products_per_point = from->products_per_point;
        memcpy(to->groups, from->groups, LF_GROUP_CHAIN * sizeof *to->groups);
    } else if (which == CHAIN) {
        to->pixels_per_ms = from->pixels_per_ms;
        to->groups[LF_GROUP_CHAIN] = from->groups[LF_GROUP_CHAIN];
    } else {
        to->tiled = from->tiled;
        to->direct_ms = from->direct_ms;
        to->tiled_ms = from->tiled_ms;
    }
}

static bool key_of(lf_cache_key *key, const lf_device *device, part which)
{
    const char name[] = {(char)('0' + which),
                         (char)(which == SEARCH ? '0' + device->options.instructions : '-'), '\0'};
    char *source = lf_search_source();
    lf_error ignored;
    const bool ok =
        source &&
        lf_cache_key_of(key, device, (const char *[]){"tuning", name, source, NULL}, &ignored);
    av_free(source);
    return ok;
}

// An entry's checksum does not show whether another version has laid it out differently.
static bool is_plausible(const lf_tuning *tuning)
{
    bool ok = lf_correlator_at(tuning->correlator) && *(const uint8_t *)&tuning->tiled <= 1 &&
              tuning->products_per_ms > 0 && tuning->pixels_per_ms > 0 &&
              tuning->products_per_point > 0;
    for (const lf_extent *group = tuning->groups; group < tuning->groups + LF_GROUP_COUNT; group++)
        ok &= FFMIN(group->x, group->y) >= 1 && FFMAX(group->x, group->y) <= 1024;
    return ok;
}

static void add_part(lf_tuning *tuning, lf_device *device, part which, bool may_measure)
{
    static bool (*const measure[])(lf_device *, lf_tuning *) = {
        [SEARCH] = measure_search, [CHAIN] = measure_chain, [NEIGHBOURS] = measure_neighbours};
    lf_cache_key key;
    // CPU drivers compile anew for each shape, and the shape hardly matters to them.
    if (!device->info.is_gpu || (tuning->known_parts >> which & 1) || !key_of(&key, device, which))
        return;
    size_t size = 0;
    lf_tuning *cached = lf_cache_load(&key, &size);
    const bool loaded = cached && size == sizeof *cached && is_plausible(cached);
    if (loaded)
        copy_part(tuning, cached, which);
    else if (may_measure && measure[which](device, tuning))
        lf_cache_store(&key, tuning, sizeof *tuning);
    tuning->known_parts |= (unsigned)(loaded || may_measure) << which;
    free(cached);
}

lf_tuning lf_tuning_default(const lf_device *device, int correlator)
{
    // Until it is measured, a GPU counts as a slow one of its kind.
    const double speed = !device->info.is_gpu ? INFINITY : device->info.shares_memory ? 1 : 10;
    lf_tuning tuning = {.correlator = correlator,
                        .products_per_ms = 2e7 * speed,
                        .pixels_per_ms = 5e5 * speed,
                        .products_per_point = 1000};
    for (int kind = 0; kind < LF_GROUP_COUNT; kind++)
        tuning.groups[kind] = device->info.is_gpu ? (lf_extent){32, 4} : (lf_extent){64, 4};
    return tuning;
}

void lf_tune_for(lf_tuning *tuning, lf_device *device, const lf_plan *plan)
{
    // The CPU cannot play a user's filter meanwhile, so the picture would wait.
    const bool has_time = !lf_chain_has_trait(&plan->chain, LF_FROM_USER);
    if (plan->pattern_count > 0)
        add_part(tuning, device, SEARCH, true);
    if (plan->chain.count > 0)
        add_part(tuning, device, CHAIN, has_time);
    if (lf_chain_has_trait(&plan->chain, LF_READS_NEIGHBOURS))
        add_part(tuning, device, NEIGHBOURS, has_time);
}

lf_tuning lf_tuning_find(lf_device *device)
{
    lf_tuning tuning = lf_tuning_default(device, lf_portable_correlator());
    for (part which = 0; which < PART_COUNT; which++)
        add_part(&tuning, device, which, true);
    return tuning;
}
