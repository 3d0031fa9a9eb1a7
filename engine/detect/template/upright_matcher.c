// Template matching without rotation, by normalised cross-correlation or squared differences. The
// backend correlates the frame with a pattern for each step in scale; non-maximum suppression and
// local refinement follow. The fast search goes from coarse to fine, with reduced patterns.
#include "detect/template/refiner.h"
#include "search/bounds.h"
#include "search/cpu/functions.h"
#include "search/nms.h"

// A smaller reduced pattern matches too often, and one that keeps less of the template's energy or
// depends more on the phase is not distinctive enough.
enum { FEWEST_COARSE_PIXELS = 200, SHORTEST_COARSE_SIDE = 5 };
static const double least_coarse_share = 0.3, least_coarse_cosine = 0.8;

// These allow for noise that reducing the frame does not average away.
static const double coarse_margins[] = {[LF_NCC] = 0.03, [LF_SSD] = 0.005};
static const double lowest_limit = 0.01;

// Refinement can still reject candidates, so more are kept than there may be hits.
enum { SPARE_CANDIDATES = 64, MOST_DOUBTFUL = 1 << 14 };

// The best coarse peak of an instance need not lead to it, but one of the next few does. So a
// pattern's coarse peaks are suppressed only if they are very many, and a template's only in part.
enum { MOST_UNSUPPRESSED = 1 << 10, COARSE_RUNNERS_UP = 3 };

// Suppressing this many peaks takes less time than waking the workers.
enum { FEW_PEAKS = 2000 };

// What a pattern stands for: one size of a template, without its transparent margin.
typedef struct {
    int label;
    lf_size size; // with the margin
    lf_rect core; // the pattern's place within that
    // For a reduced pattern, the worst that the phase and the step in scale do to a match:
    double cosine;     // the factor on its correlation
    double difference; // the addition to its root mean squared difference
} pattern_source;

typedef struct {
    lf_refiner refiner; // it holds the templates
    const lf_search_functions *functions;
    bool reuses; // see lf_search_plan
    // These run in parallel, as the backend takes them.
    LF_LIST(lf_pattern) patterns;
    LF_LIST(pattern_source) sources;
    LF_LIST(lf_method) methods;
    LF_LIST(lf_peaks) peaks;
    LF_LIST(double) min_scores, usual_scores;

    const lf_limits *limits;
    lf_regions candidates, coarse_candidates; // both are ordered by label
    int *firsts; // where each label begins in the list that is being suppressed, and the last ends
    atomic_bool out_of_memory, is_crowded;
} matcher;

static void truncate_patterns(matcher *self, int count)
{
    while (self->patterns.count > count) {
        lf_pattern_free(&self->patterns.items[--self->patterns.count]);
        free(self->peaks.items[--self->peaks.count].items);
    }
    self->sources.count = self->methods.count = count;
    self->min_scores.count = self->usual_scores.count = count;
}

static void destroy(void *context)
{
    matcher *self = context;
    truncate_patterns(self, 0);
    for (int i = 0; i < self->refiner.template_count; i++)
        lf_scaled_template_free(&self->refiner.templates[i]);
    lf_refiner_free(&self->refiner);
    void *const blocks[] = {self->patterns.items,    self->sources.items,
                            self->methods.items,     self->peaks.items,
                            self->min_scores.items,  self->usual_scores.items,
                            self->candidates.items,  self->coarse_candidates.items,
                            self->refiner.templates, self->firsts};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
    free(self);
}

static void *create(const lf_search_options *options, const lf_hardware *hardware, int most_images,
                    lf_error *error)
{
    matcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->refiner = (lf_refiner){options->area, .workers = hardware->workers};
    self->functions = lf_search_functions_get(hardware->simd);
    self->reuses = !options->without_reuse;
    if ((self->refiner.templates =
             lf_alloc((size_t)most_images, sizeof(lf_scaled_template), error)) &&
        (self->firsts = lf_alloc((size_t)most_images + 1, sizeof *self->firsts, error)))
        return self;
    destroy(self);
    return NULL;
}

// Replaces the pattern by its coarsest usable reduction, if it has one. An instance may be up to
// `size_ratio` times larger or smaller than the pattern.
static bool coarsen(lf_pattern *pattern, double size_ratio, pattern_source *source, lf_error *error)
{
    bool ok = true;
    for (int shift = LF_SHIFTS - 1; ok && shift > 0 && pattern->shift == 0; shift--) {
        lf_reduction reduction;
        lf_pattern *reduced = &reduction.pattern;
        ok = lf_reduce(&reduction, pattern, shift, error);
        if (ok && reduced->count >= FEWEST_COARSE_PIXELS &&
            FFMIN(reduced->width, reduced->height) >= SHORTEST_COARSE_SIDE &&
            reduction.share >= least_coarse_share && cos(reduction.angle) >= least_coarse_cosine) {
            // The reduction's errors are those of the worst phase, which moves every pixel by
            // `by_phase`. They grow in proportion when another size moves the pixels further.
            const double by_phase = ((1 << shift) - 1) / sqrt(2),
                         by_size =
                             (size_ratio - 1) * hypot(pattern->width, pattern->height) / sqrt(12),
                         growth = hypot(1, by_size / by_phase);
            source->cosine = cos(fmin(reduction.angle * growth, M_PI / 2));
            source->difference = reduction.distance * growth / sqrt((double)reduced->count);
            FFSWAP(lf_pattern, *pattern, *reduced);
        }
        lf_pattern_free(reduced);
    }
    return ok;
}

// The score from which the backend lists a pattern's peaks. The floor does not apply to a reduced
// pattern, because more coarse candidates could change which hits are found.
static double peak_limit(const matcher *self, int index, lf_limits limits)
{
    const pattern_source *source = &self->sources.items[index];
    const lf_scaled_template *scaled = &self->refiner.templates[source->label];
    if (self->patterns.items[index].shift == 0)
        return fmin(lf_refinable_score(scaled, limits.min_score), fmax(limits.floor, lowest_limit));
    const lf_method method = scaled->options.method;
    const double expected = method == LF_SSD
                                ? 1 - hypot(1 - limits.min_score, source->difference / 255)
                                : limits.min_score * source->cosine;
    return fmax(expected - coarse_margins[method], lowest_limit);
}

static bool add_pattern(matcher *self, int label, lf_rect size, lf_error *error)
{
    const lf_scaled_template *scaled = &self->refiner.templates[label];
    const lf_search_options *options = &scaled->options;
    lf_pattern pattern = {0};
    bool ok =
        lf_list_reserve(&self->patterns, 1, error) && lf_list_reserve(&self->sources, 1, error) &&
        lf_list_reserve(&self->methods, 1, error) && lf_list_reserve(&self->peaks, 1, error) &&
        lf_list_reserve(&self->min_scores, 1, error) &&
        lf_list_reserve(&self->usual_scores, 1, error) &&
        lf_template_pattern(&pattern, scaled->image, size, error);
    pattern_source source = {label, lf_rect_size(size),
                             .core = ok ? lf_pattern_crop(&pattern) : size};
    // Shrinking can smooth a fine texture until it is flat.
    const bool can_match = ok && lf_can_score(options->method, &pattern) &&
                           source.core.w <= options->area.w && source.core.h <= options->area.h;
    if (can_match && options->mode == LF_SEARCH_FAST)
        ok = coarsen(&pattern, sqrt(scaled->step), &source, error);
    if (!ok || !can_match) {
        lf_pattern_free(&pattern);
        return ok;
    }
    self->patterns.items[self->patterns.count++] = pattern;
    self->sources.items[self->sources.count++] = source;
    self->peaks.items[self->peaks.count++] = (lf_peaks){0};
    self->methods.items[self->methods.count++] = options->method;
    const lf_limits usual = {.min_score = lf_min_score(options), .floor = 1};
    self->usual_scores.items[self->usual_scores.count++] =
        peak_limit(self, self->min_scores.count++, usual);
    return true;
}

static bool add(void *context, const lf_template *image, const lf_search_options *options,
                double aspect, lf_error *omission, lf_error *error)
{
    (void)aspect;
    matcher *self = context;
    const int label = self->refiner.template_count, earlier = self->patterns.count;
    lf_scaled_template *scaled = &self->refiner.templates[label];
    bool ok = lf_scaled_template_init(scaled, image, self->functions, options, omission, error);
    for (int length = 0; ok && (length = lf_scaled_template_next_length(scaled, length));)
        ok = lf_workers_may_go_on(self->refiner.workers, error) &&
             add_pattern(self, label, lf_template_rect(image, length), error);
    if (!ok) {
        truncate_patterns(self, earlier);
        lf_scaled_template_free(scaled);
    }
    self->refiner.template_count += ok;
    return ok;
}

static void fill_plan(const void *context, lf_search_plan *plan)
{
    const matcher *self = context;
    plan->methods = self->methods.items;
    plan->search_area = self->refiner.area;
    plan->reuses = self->reuses;
    plan->patterns = self->patterns.items;
    plan->usual_scores = self->usual_scores.items;
    plan->pattern_count = self->patterns.count;
}

// A candidate is in doubt until its size is refined and its colours are checked.
static lf_hit_limit candidate_limit(const matcher *self, int label)
{
    const lf_scaled_template *scaled = &self->refiner.templates[label];
    const double min_score = self->limits[label].min_score;
    const int count = scaled->options.max_hits + SPARE_CANDIDATES;
    return (lf_hit_limit){.count = count,
                          .most = FFMAX(4 * count, MOST_DOUBTFUL),
                          .doubtful_from = lf_refinable_score(scaled, min_score),
                          .doubtful_below = scaled->options.match_color ? INFINITY : min_score};
}

static void suppress_peaks(void *context, int index, int thread)
{
    (void)thread;
    matcher *self = context;
    const lf_pattern *pattern = &self->patterns.items[index];
    const int label = self->sources.items[index].label;
    lf_hit_limit limit = candidate_limit(self, label);
    lf_peaks *peaks = &self->peaks.items[index];
    if (pattern->shift && peaks->count <= MOST_UNSUPPRESSED)
        return;
    if (pattern->shift)
        limit.count = limit.most;
    lf_error error;
    if (!lf_nms_peaks(peaks, (lf_size){pattern->width, pattern->height}, &limit, &error))
        self->out_of_memory = true;
    if (peaks->count == limit.most && !self->limits[label].may_skip)
        self->is_crowded = true;
}

static bool add_candidates(matcher *self, int index, lf_error *error)
{
    const pattern_source *source = &self->sources.items[index];
    const lf_rect area = self->refiner.area, core = source->core;
    const lf_size size = source->size;
    const int side = 1 << self->patterns.items[index].shift;
    const double scale = (double)FFMAX(size.width, size.height) /
                         lf_template_length(self->refiner.templates[source->label].image);
    const lf_peaks *peaks = &self->peaks.items[index];
    lf_regions *list = side > 1 ? &self->coarse_candidates : &self->candidates;
    if (!lf_list_reserve(list, peaks->count, error))
        return false;
    for (int i = 0; i < peaks->count; i++) {
        // A coarse position stands for the `side` positions before it. This is their middle.
        const int x = av_clip(peaks->items[i].x * side - side / 2, 0, area.w - core.w),
                  y = av_clip(peaks->items[i].y * side - side / 2, 0, area.h - core.h);
        list->items[list->count++] = (lf_region){
            .bounds = {area.x + x - core.x, area.y + y - core.y, size.width, size.height},
            .label = source->label,
            .score = peaks->items[i].score,
            .scale = scale};
    }
    return true;
}

static bool find_candidates(matcher *self, const lf_search_call *call, const AVFrame *frame,
                            lf_error *error)
{
    const int count = self->patterns.count;
    for (int i = 0; i < count; i++) {
        self->peaks.items[i].count = 0;
        self->min_scores.items[i] = peak_limit(self, i, self->limits[self->sources.items[i].label]);
    }
    if (count > 0 &&
        !lf_searcher_search(call->searcher, frame, call->upload, self->min_scores.items,
                            self->peaks.items, call->times, error))
        return false;
    int64_t peaks = 0;
    for (int i = 0; i < count; i++)
        peaks += self->peaks.items[i].count;
    if (peaks > FEW_PEAKS)
        lf_workers_run(self->refiner.workers, suppress_peaks, self, count);
    for (int i = 0; peaks <= FEW_PEAKS && i < count; i++)
        suppress_peaks(self, i, 0);
    bool ok = !self->out_of_memory || lf_fail_memory(error);
    for (int i = 0; ok && i < count; i++)
        ok = add_candidates(self, i, error);
    return ok;
}

typedef enum { COARSE, UNREFINED, REFINED } stage;

typedef struct {
    matcher *matcher;
    stage stage;
    lf_region *regions;
} suppression;

// Suppresses across a template's sizes. The survivors move to the front of its part of the list,
// best first, and the rest get a score of minus infinity.
static void suppress_label(void *context, int label, int thread)
{
    (void)thread;
    const suppression *job = context;
    matcher *self = job->matcher;
    const int count = self->firsts[label + 1] - self->firsts[label];
    if (count < 2)
        return;
    lf_region *regions = &job->regions[self->firsts[label]];
    qsort(regions, (size_t)count, sizeof *regions, lf_best_first);
    const lf_scaled_template *scaled = &self->refiner.templates[label];
    const bool may_overlap =
        lf_scaled_template_varies(scaled) || scaled->options.mode == LF_SEARCH_FAST;
    const lf_nms_rule rule = {LF_INSTANCE_IOU, .suppresses_nested = job->stage == REFINED,
                              .runners_up = job->stage == COARSE ? COARSE_RUNNERS_UP : 0};
    lf_hit_limit limit = candidate_limit(self, label);
    if (job->stage != UNREFINED)
        limit.count = limit.most = job->stage == COARSE ? INT_MAX : limit.count;
    lf_nms nms;
    lf_error error;
    const bool ok = lf_nms_init(&nms, rule, lf_rect_size(self->refiner.area), count, &error);
    int kept = 0;
    for (int i = 0; ok && i < count && lf_hit_limit_takes(&limit, kept, regions[i].score); i++) {
        const lf_rect core = lf_template_part(scaled->image, scaled->core, regions[i].bounds);
        if (!may_overlap || lf_nms_keep(&nms, (lf_nms_box){.bounds = core}))
            regions[kept++] = regions[i];
    }
    lf_nms_free(&nms);
    if (!ok)
        self->out_of_memory = true;
    if (kept == limit.most && job->stage == UNREFINED && !self->limits[label].may_skip)
        self->is_crowded = true;
    while (kept < count)
        regions[kept++].score = -INFINITY;
}

static bool suppress(matcher *self, stage which, lf_regions *list, lf_error *error)
{
    lf_region *regions = list->items;
    const int labels = self->refiner.template_count;
    for (int label = 0, i = 0; label <= labels; label++) {
        while (i < list->count && regions[i].label < label)
            i++;
        self->firsts[label] = i;
    }
    lf_workers_run(self->refiner.workers, suppress_label, &(suppression){self, which, regions},
                   labels);
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (regions[i].score > -INFINITY)
            regions[kept++] = regions[i];
    list->count = kept;
    return !self->out_of_memory || lf_fail_memory(error);
}

static int by_label(const void *first, const void *second)
{
    return ((const lf_region *)first)->label - ((const lf_region *)second)->label;
}

static bool refine_coarse(matcher *self, const AVFrame *frame, lf_error *error)
{
    lf_regions *coarse = &self->coarse_candidates, *all = &self->candidates;
    if (!suppress(self, COARSE, coarse, error) ||
        !lf_refine(&self->refiner, LF_REFINE_COARSE, frame, coarse, self->limits, error) ||
        !lf_list_append(all, coarse, error))
        return false;
    if (all->count > 1)
        qsort(all->items, (size_t)all->count, sizeof *all->items, by_label);
    return true;
}

static bool find(void *context, const lf_search_call *call, const AVFrame *frame,
                 const lf_limits *limits, lf_matches *found, lf_error *error)
{
    matcher *self = context;
    bool is_fast = false, refines = false;
    for (int i = 0; i < self->refiner.template_count; i++) {
        const lf_search_options *options = &self->refiner.templates[i].options;
        is_fast |= options->mode == LF_SEARCH_FAST;
        refines |= options->match_color || options->scales[0] < options->scales[1];
    }
    lf_regions *all = &self->candidates;
    self->limits = limits;
    self->out_of_memory = self->is_crowded = false;
    all->count = self->coarse_candidates.count = 0;
    const bool ok =
        find_candidates(self, call, frame, error) &&
        (!is_fast || refine_coarse(self, frame, error)) &&
        (!(is_fast || refines) || suppress(self, UNREFINED, all, error)) &&
        (!refines || (lf_refine(&self->refiner, LF_REFINE_PEAK, frame, all, limits, error) &&
                      suppress(self, REFINED, all, error)));
    *found = (lf_matches){all, self->is_crowded};
    return ok;
}

static bool relocate(void *self, const AVFrame *frame, const lf_limits *limits, lf_regions *regions,
                     lf_error *error)
{
    return lf_refine(&((matcher *)self)->refiner, LF_REFINE_LOST, frame, regions, limits, error);
}

const lf_matcher_kind lf_upright_matcher = {create,    destroy, add,
                                            fill_plan, find,    .relocate = relocate};
