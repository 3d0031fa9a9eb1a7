#include "detect/matcher.h"

#include "detect/local_search.h"
#include "search/rect_index.h"

#include <stdatomic.h>

// How far under the limit a match at a neighbouring size is still worth refining, by method.
static const double refining_margins[] = {[LF_NCC] = 0.2, [LF_SSD] = 0.06};
static const double lowest_floor = 0.01, min_color_score = 0.5;

// Candidates can still fail, so more are kept than there may be hits, and all that are in doubt.
enum { SPARE_CANDIDATES = 64, MOST_DOUBTFUL = 1 << 14, CACHED_PIXELS = 16 << 20 };

// What a pattern was made from: it lacks that size's transparent margin.
typedef struct {
    int image;
    lf_rect whole; // from the pattern's corner
} pattern_source;

struct lf_matcher {
    lf_search_options options;
    const lf_hardware *hardware;
    lf_scaled_template *templates;
    int template_count;
    LF_LIST(lf_pattern) patterns;
    LF_LIST(pattern_source) sources;
    LF_LIST(lf_peaks) peaks;
    LF_LIST(double) limits, usual_limits;
    lf_regions candidates; // by image
    int *first_candidates;
    double min_score;
    bool refined;
    atomic_bool out_of_memory, is_crowded;
};

lf_matcher *lf_matcher_create(const lf_search_options *options, const lf_format *format,
                              const lf_hardware *hardware, int most_images, lf_error *error)
{
    lf_matcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_matcher){.options = *options,
                         .hardware = hardware,
                         .templates = lf_alloc((size_t)most_images, sizeof *self->templates, error),
                         .first_candidates = lf_alloc((size_t)most_images + 1, sizeof(int), error)};
    const lf_rect picture = lf_format_bounds(format);
    self->options.area = options->area.w ? lf_rect_intersect(options->area, picture) : picture;
    if (options->scales[0] == 0)
        self->options.scales[0] = self->options.scales[1] = 1;
    if (!self->templates || !self->first_candidates)
        lf_matcher_destroy(&self);
    return self;
}

static void drop_patterns(lf_matcher *self, int kept)
{
    while (self->patterns.count > kept) {
        lf_pattern_free(&self->patterns.items[--self->patterns.count]);
        free(self->peaks.items[--self->peaks.count].items);
    }
    self->sources.count = self->limits.count = self->usual_limits.count = kept;
}

void lf_matcher_destroy(lf_matcher **matcher)
{
    lf_matcher *self = *matcher;
    if (!self)
        return;
    drop_patterns(self, 0);
    for (int i = 0; i < self->template_count; i++)
        lf_scaled_template_free(&self->templates[i]);
    void *const blocks[] = {
        self->templates,        self->patterns.items,   self->sources.items,
        self->peaks.items,      self->limits.items,     self->usual_limits.items,
        self->candidates.items, self->first_candidates, self};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
    *matcher = NULL;
}

static bool is_scaled(const lf_matcher *self, int number)
{
    return self->templates[number].shortest < self->templates[number].longest;
}

// The lowest score from which a peak can still become a hit.
static double hopeful_score(const lf_matcher *self, int number, double min_score)
{
    if (!is_scaled(self, number))
        return min_score;
    const double usual = fmax(min_score - refining_margins[self->options.method], min_score / 2);
    // Scores are cosines, and half a step of size turns a smooth template only a little.
    const double turned = cos(acos(min_score) + acos(self->templates[number].halfway_score));
    return self->options.method == LF_NCC ? fmax(usual, turned) : usual;
}

static bool add_pattern(lf_matcher *self, const lf_template *image, lf_rect size, lf_error *error)
{
    lf_pattern pattern = {0};
    const bool ok =
        lf_list_reserve(&self->patterns, 1, error) && lf_list_reserve(&self->sources, 1, error) &&
        lf_list_reserve(&self->peaks, 1, error) && lf_list_reserve(&self->limits, 1, error) &&
        lf_list_reserve(&self->usual_limits, 1, error) &&
        lf_template_pattern(&pattern, image, size, error);
    const lf_rect core = ok ? lf_pattern_crop(&pattern) : size;
    // Shrinking can smooth a fine texture away.
    if (!ok || lf_pattern_is_flat(&pattern) || core.w > self->options.area.w ||
        core.h > self->options.area.h) {
        lf_pattern_free(&pattern);
        return ok;
    }
    self->patterns.items[self->patterns.count++] = pattern;
    self->sources.items[self->sources.count++] =
        (pattern_source){self->template_count, {-core.x, -core.y, size.w, size.h}};
    self->peaks.items[self->peaks.count++] = (lf_peaks){0};
    self->limits.count++;
    self->usual_limits.items[self->usual_limits.count++] =
        hopeful_score(self, self->template_count, self->options.min_score);
    return true;
}

bool lf_matcher_add(lf_matcher *matcher, const lf_template *image, lf_notifier notifier,
                    lf_error *error)
{
    const lf_search_options *options = &matcher->options;
    const int earlier = matcher->patterns.count;
    lf_scaled_template *scaled = &matcher->templates[matcher->template_count];
    bool ok = lf_scaled_template_init(scaled, image, options->scales, options->area,
                                      options->match_color, notifier, error);
    for (int length = 0; ok && (length = lf_scaled_template_next_length(scaled, length));)
        ok = add_pattern(matcher, image, lf_template_rect(image, length), error);
    if (!ok) {
        drop_patterns(matcher, earlier);
        lf_scaled_template_free(scaled);
    }
    matcher->template_count += ok;
    return ok;
}

void lf_matcher_plan(const lf_matcher *matcher, lf_plan *plan)
{
    plan->method = matcher->options.method;
    plan->search_area = matcher->options.area;
    plan->reuses = !matcher->options.without_reuse;
    plan->patterns = matcher->patterns.items;
    plan->usual_scores = matcher->usual_limits.items;
    plan->pattern_count = matcher->patterns.count;
}

// A candidate is in doubt until its size is refined and its colours are checked.
static lf_hit_limit limit_of(const lf_matcher *self, int image)
{
    const int count = self->options.max_hits + SPARE_CANDIDATES;
    return (lf_hit_limit){.count = count,
                          .most = self->refined ? count : FFMAX(4 * count, MOST_DOUBTFUL),
                          .doubtful_from = hopeful_score(self, image, self->min_score),
                          .doubtful_below = self->options.match_color ? INFINITY : self->min_score};
}

static void select_hits(void *context, int index, int thread)
{
    (void)thread;
    lf_matcher *self = context;
    const lf_hit_limit limit = limit_of(self, self->sources.items[index].image);
    lf_peaks *peaks = &self->peaks.items[index];
    lf_error error;
    if (!lf_select_hits_within(peaks, &self->patterns.items[index], &limit, &error))
        self->out_of_memory = true;
    if (peaks->count == limit.most)
        self->is_crowded = true;
}

static bool add_candidates(lf_matcher *self, int index, lf_error *error)
{
    const pattern_source *source = &self->sources.items[index];
    const lf_rect area = self->options.area, whole = source->whole;
    const double scale =
        (double)FFMAX(whole.w, whole.h) / lf_template_length(self->templates[source->image].image);
    const lf_peaks *peaks = &self->peaks.items[index];
    bool ok = true;
    for (int i = 0; ok && i < peaks->count; i++) {
        const lf_peak *hit = &peaks->items[i];
        const lf_region region = {
            .bounds = {area.x + hit->x + whole.x, area.y + hit->y + whole.y, whole.w, whole.h},
            .label = source->image,
            .score = hit->score,
            .scale = scale};
        ok = lf_list_push(&self->candidates, region, error);
    }
    return ok;
}

int lf_best_first(const void *first, const void *second)
{
    const lf_region *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->bounds.y != b->bounds.y   ? a->bounds.y - b->bounds.y
           : a->bounds.x != b->bounds.x ? a->bounds.x - b->bounds.x
                                        : a->bounds.w + a->bounds.h - b->bounds.w - b->bounds.h;
}

bool lf_is_same_instance(lf_rect a, lf_rect b, bool refined)
{
    if (a.x >= b.x + b.w || b.x >= a.x + a.w)
        return false;
    const int64_t shared = lf_rect_area(lf_rect_intersect(a, b));
    return lf_rect_overlaps(a, b) ||
           (refined && 4 * shared > 3 * FFMIN(lf_rect_area(a), lf_rect_area(b)));
}

// Moves one candidate for each instance to the front, best first, and strikes out the others.
static void merge_template(void *context, int number, int thread)
{
    (void)thread;
    lf_matcher *self = context;
    const int first = self->first_candidates[number],
              count = self->first_candidates[number + 1] - first;
    if (count < 2)
        return;
    lf_region *regions = &self->candidates.items[first];
    qsort(regions, (size_t)count, sizeof *regions, lf_best_first);
    const bool scaled = is_scaled(self, number);
    const lf_scaled_template *image = &self->templates[number];
    const lf_hit_limit limit = limit_of(self, number);
    lf_rect_index index;
    lf_error error;
    if (!lf_rect_index_init(&index, lf_rect_size(self->options.area), count, &error)) {
        self->out_of_memory = true;
        return;
    }
    int kept = 0;
    for (int i = 0; i < count && lf_hit_limit_takes(&limit, kept, regions[i].score); i++) {
        const lf_rect core = lf_scaled_template_core(image, regions[i].bounds);
        bool redundant = false;
        for (lf_nearby near = lf_rect_index_near(&index, core);
             scaled && !redundant && lf_nearby_next(&near);)
            redundant = lf_is_same_instance(
                lf_scaled_template_core(image, regions[near.number].bounds), core, self->refined);
        if (!redundant) {
            lf_rect_index_add(&index, kept, core);
            regions[kept++] = regions[i];
        }
    }
    lf_rect_index_free(&index);
    if (kept == limit.most && !self->refined)
        self->is_crowded = true;
    while (kept < count)
        regions[kept++].score = -INFINITY;
}

static void merge_sizes(lf_matcher *self, bool refined)
{
    lf_region *regions = self->candidates.items;
    for (int index = 0, i = 0; index <= self->template_count; index++) {
        while (i < self->candidates.count && regions[i].label < index)
            i++;
        self->first_candidates[index] = i;
    }
    self->refined = refined;
    lf_workers_run(self->hardware->workers, merge_template, self, self->template_count);
    int kept = 0;
    for (int i = 0; i < self->candidates.count; i++)
        if (regions[i].score > -INFINITY)
            regions[kept++] = regions[i];
    self->candidates.count = kept;
}

typedef struct {
    lf_matcher *self;
    const AVFrame *frame;
    lf_region *regions;
    double min_score;
    bool relocates;
} examination;

static void examine_region(void *context, int index, int thread)
{
    (void)thread;
    examination *job = context;
    const lf_matcher *self = job->self;
    lf_region *region = &job->regions[index];
    if (region->label < 0 ||
        !lf_scaled_template_has(&self->templates[region->label], region->bounds)) {
        region->score = -INFINITY;
        return;
    }
    lf_local_search search = {.options = {.functions = self->hardware->functions,
                                          .frame = job->frame,
                                          .search_area = self->options.area,
                                          .method = self->options.method,
                                          .scaled = &self->templates[region->label],
                                          .partial = job->relocates}};
    const int length = FFMAX(region->bounds.w, region->bounds.h),
              radius = job->relocates ? lf_near_distance(region->bounds) : 0;
    const int half_step = (int)ceil(length * (search.options.scaled->step - 1) / 2);
    const double hopeful = hopeful_score(self, region->label, job->min_score);
    // A weak match says little about size: left free, its region would shrink onto some detail.
    const int freedom = half_step == 0 ? 0 : job->relocates ? length / 50 + 1 : 3 * half_step;
    search.options.shortest = length - freedom;
    search.options.longest = length + freedom;
    if (job->relocates || (half_step > 0 && region->score >= hopeful)) {
        lf_local_search_open(&search, region->bounds, radius + (freedom > 0 ? freedom / 2 + 4 : 0));
        if (job->relocates)
            *region = lf_local_search_around(&search, *region, radius, hopeful);
        if (region->score >= hopeful)
            *region = lf_local_search_refine(&search, *region, FFMIN(half_step, freedom),
                                             job->min_score, 1.01 * (job->min_score - hopeful));
    }
    if (self->options.match_color && region->score > 0 &&
        lf_local_search_color_score(&search, region->bounds) < min_color_score)
        region->score = -INFINITY;
    if (!lf_local_search_close(&search))
        job->self->out_of_memory = true;
}

static bool examine(lf_matcher *self, const AVFrame *frame, lf_regions *regions, double min_score,
                    bool relocates, lf_error *error)
{
    examination job = {.self = self,
                       .frame = frame,
                       .regions = regions->items,
                       .min_score = min_score,
                       .relocates = relocates};
    lf_workers_run(self->hardware->workers, examine_region, &job, regions->count);
    for (int i = 0; i < self->template_count; i++)
        lf_scaled_template_trim(&self->templates[i], CACHED_PIXELS / self->template_count);
    return !self->out_of_memory || lf_fail_memory(error);
}

bool lf_matcher_relocate(lf_matcher *matcher, const AVFrame *frame, lf_regions *regions,
                         double min_score, lf_error *error)
{
    return examine(matcher, frame, regions, min_score, true, error);
}

bool lf_matcher_find(lf_matcher *matcher, lf_backend *backend, const AVFrame *frame,
                     double min_score, const double *floors, lf_matches *found, lf_error *error)
{
    lf_matcher *self = matcher;
    self->candidates.count = 0;
    self->min_score = min_score;
    self->refined = false;
    self->is_crowded = false;
    for (int i = 0; i < self->patterns.count; i++) {
        const int image = self->sources.items[i].image;
        self->peaks.items[i].count = 0;
        self->limits.items[i] =
            fmin(hopeful_score(self, image, min_score), fmax(floors[image], lowest_floor));
    }
    bool ok = self->patterns.count == 0 ||
              lf_backend_search(backend, frame, self->limits.items, self->peaks.items, error);
    if (ok)
        lf_workers_run(self->hardware->workers, select_hits, self, self->patterns.count);
    ok = ok && (!self->out_of_memory || lf_fail_memory(error));
    for (int i = 0; ok && i < self->patterns.count; i++)
        ok = add_candidates(self, i, error);
    if (ok && (self->options.match_color || self->options.scales[0] < self->options.scales[1])) {
        merge_sizes(self, false);
        ok = examine(self, frame, &self->candidates, min_score, false, error);
        merge_sizes(self, true);
    }
    *found = (lf_matches){&self->candidates, self->is_crowded};
    return ok && (!self->out_of_memory || lf_fail_memory(error));
}
