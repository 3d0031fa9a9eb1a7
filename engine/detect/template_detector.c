#include "detect/template_detector.h"

#include "detect/local_search.h"

#include <stdatomic.h>

// How far under the limit a match at a neighbouring size is still worth refining, by method.
static const double refining_margins[] = {[LF_NCC] = 0.2, [LF_SSD] = 0.06};
static const double lowest_floor = 0.01, min_color_score = 0.5;

// Candidates can still fail, so more are kept than there may be hits.
enum { SPARE_CANDIDATES = 64, MOST_MISSES = 8, CACHED_PIXELS = 16 << 20 };

typedef struct {
    lf_search_options options;
    const lf_hardware *hardware;
    lf_scaled_template *templates;
    int template_count;
    LF_LIST(lf_pattern) patterns;
    LF_LIST(int) owners; // each pattern's template
    lf_peaks *peaks;
    double *limits;
    lf_regions candidates; // by template
    int first_candidates[LF_MAX_TEMPLATES + 1];
    bool refined;
    atomic_bool out_of_memory;
} detector;

static bool add_template(detector *self, const lf_template *image, lf_notifier notifier,
                         lf_error *error)
{
    const lf_search_options *options = &self->options;
    const int index = self->template_count++;
    lf_scaled_template *scaled = &self->templates[index];
    bool ok = lf_scaled_template_init(scaled, image, options->scales, options->area,
                                      options->match_color, notifier, error);
    for (int length = 0; ok && (length = lf_scaled_template_next_length(scaled, length));) {
        lf_pattern pattern = {0};
        ok = lf_list_reserve(&self->patterns, 1, error) &&
             lf_list_reserve(&self->owners, 1, error) &&
             lf_template_pattern(&pattern, image, lf_template_rect(image, length), error);
        // Shrinking can smooth a fine texture away.
        if (!ok || lf_pattern_is_flat(&pattern)) {
            lf_pattern_free(&pattern);
            continue;
        }
        self->patterns.items[self->patterns.count++] = pattern;
        self->owners.items[self->owners.count++] = index;
    }
    return ok;
}

static int count_labels(const lf_detection_options *options)
{
    return options->templates.count;
}

static const char *label(const lf_detection_options *options, int index)
{
    return options->templates.items[index].name;
}

static void destroy(void *context)
{
    detector *self = context;
    for (int i = 0; i < self->patterns.count; i++) {
        lf_pattern_free(&self->patterns.items[i]);
        free(self->peaks ? self->peaks[i].items : NULL);
    }
    for (int i = 0; i < self->template_count; i++)
        lf_scaled_template_free(&self->templates[i]);
    void *const blocks[] = {self->templates,
                            self->patterns.items,
                            self->owners.items,
                            self->peaks,
                            self->limits,
                            self->candidates.items,
                            self};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    const lf_templates *images = &setup->options->templates;
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self =
        (detector){.options = setup->options->search,
                   .hardware = setup->hardware,
                   .templates = lf_alloc((size_t)images->count, sizeof *self->templates, error)};
    lf_search_options *options = &self->options;
    const lf_rect picture = lf_format_bounds(setup->format);
    options->area = options->area.w ? lf_rect_intersect(options->area, picture) : picture;
    if (options->scales[0] == 0)
        options->scales[0] = options->scales[1] = 1;
    bool ok = self->templates != NULL;
    for (int i = 0; ok && i < images->count; i++)
        ok = add_template(self, &images->items[i], setup->notifier, error);
    self->peaks = lf_alloc((size_t)self->patterns.count, sizeof *self->peaks, error);
    self->limits = lf_alloc((size_t)self->patterns.count, sizeof *self->limits, error);
    if (ok && self->peaks && self->limits)
        return self;
    destroy(self);
    return NULL;
}

static void fill_plan(const void *context, lf_plan *plan)
{
    const detector *self = context;
    plan->method = self->options.method;
    plan->search_area = self->options.area;
    plan->patterns = self->patterns.items;
    plan->pattern_count = self->patterns.count;
}

static bool is_scaled(const detector *self, int template_index)
{
    return self->templates[template_index].shortest < self->templates[template_index].longest;
}

// The lowest score from which a peak can still become a hit.
static double hopeful_score(const detector *self, int template_index, double min_score)
{
    if (!is_scaled(self, template_index))
        return min_score;
    const double usual = fmax(min_score - refining_margins[self->options.method], min_score / 2);
    // Scores are cosines, and half a step of size turns a smooth template only a little.
    const double turned =
        cos(acos(min_score) + acos(self->templates[template_index].halfway_score));
    return self->options.method == LF_NCC ? fmax(usual, turned) : usual;
}

static int most_candidates(const detector *self)
{
    return self->options.max_hits * (self->options.match_color ? 4 : 1) + SPARE_CANDIDATES;
}

static void select_hits(void *context, int index, int thread)
{
    (void)thread;
    detector *self = context;
    lf_error error;
    if (!lf_select_hits(&self->peaks[index], &self->patterns.items[index], most_candidates(self),
                        &error))
        self->out_of_memory = true;
}

static bool add_candidates(detector *self, int index, lf_error *error)
{
    const lf_pattern *pattern = &self->patterns.items[index];
    const int owner = self->owners.items[index];
    const lf_rect area = self->options.area;
    const double scale = (double)FFMAX(pattern->width, pattern->height) /
                         lf_template_length(self->templates[owner].image);
    const lf_peaks *peaks = &self->peaks[index];
    bool ok = true;
    for (int i = 0; ok && i < peaks->count; i++) {
        const lf_peak *hit = &peaks->items[i];
        const lf_region region = {
            .bounds = {area.x + hit->x, area.y + hit->y, pattern->width, pattern->height},
            .label = owner,
            .score = hit->score,
            .scale = scale};
        ok = lf_list_push(&self->candidates, region, error);
    }
    return ok;
}

static int best_first(const void *first, const void *second)
{
    const lf_region *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->bounds.y != b->bounds.y   ? a->bounds.y - b->bounds.y
           : a->bounds.x != b->bounds.x ? a->bounds.x - b->bounds.x
                                        : a->bounds.w + a->bounds.h - b->bounds.w - b->bounds.h;
}

// Across sizes, a region mostly inside another is the same instance, however small their IoU.
static bool is_same_instance(lf_rect a, lf_rect b, bool refined)
{
    if (a.x >= b.x + b.w || b.x >= a.x + a.w)
        return false;
    const int64_t shared = lf_rect_area(lf_rect_intersect(a, b));
    return lf_rect_overlaps(a, b) ||
           (refined && 4 * shared > 3 * FFMIN(lf_rect_area(a), lf_rect_area(b)));
}

// Moves one candidate for each instance to the front, best first, and strikes out the others.
static void merge_template(void *context, int template_index, int thread)
{
    (void)thread;
    const detector *self = context;
    const int first = self->first_candidates[template_index],
              count = self->first_candidates[template_index + 1] - first;
    if (count < 2)
        return;
    lf_region *regions = &self->candidates.items[first];
    qsort(regions, (size_t)count, sizeof *regions, best_first);
    const bool scaled = is_scaled(self, template_index);
    int kept = 0;
    for (int i = 0; i < count && kept < most_candidates(self); i++) {
        bool redundant = false;
        for (int j = 0; scaled && !redundant && j < kept; j++)
            redundant = is_same_instance(regions[j].bounds, regions[i].bounds, self->refined);
        if (!redundant)
            regions[kept++] = regions[i];
    }
    while (kept < count)
        regions[kept++].score = -INFINITY;
}

static void merge_sizes(detector *self, bool refined)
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
    detector *self;
    const AVFrame *frame;
    lf_region *regions;
    double min_score;
    bool relocates;
} examination;

static void examine_region(void *context, int index, int thread)
{
    (void)thread;
    examination *job = context;
    const detector *self = job->self;
    lf_region *region = &job->regions[index];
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
            *region = lf_local_search_around(&search, *region, radius);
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

static bool examine(detector *self, const AVFrame *frame, lf_regions *regions, double min_score,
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

static bool relocate(void *self, const AVFrame *frame, lf_regions *regions, double min_score,
                     lf_error *error)
{
    return examine(self, frame, regions, min_score, true, error);
}

static bool judge_candidates(const detector *self, const lf_detect_request *request,
                             lf_detections *found, lf_error *error)
{
    const int max_hits = self->options.max_hits;
    int hits = 0, misses = 0;
    for (int i = 0; i < self->candidates.count; i++) {
        const lf_region *region = &self->candidates.items[i];
        if (i > 0 && region->label != region[-1].label)
            hits = misses = 0;
        if (region->score >= request->min_score) {
            if (hits++ < max_hits && !lf_list_push(&found->hits, *region, error))
                return false;
            if (hits == max_hits)
                lf_shortfall_set(&found->shortfall, &request->frame, "there may be more",
                                 "raise it, or --min-score", "reached --max-hits %d", max_hits);
        } else if (request->floors && region->score >= request->floors[region->label] &&
                   misses++ < MOST_MISSES && !lf_list_push(&found->misses, *region, error)) {
            return false;
        }
    }
    return true;
}

static bool detect(void *context, const lf_detect_request *request, lf_detections *found,
                   lf_error *error)
{
    detector *self = context;
    const AVFrame *frame = request->frame.pixels;
    self->candidates.count = 0;
    for (int i = 0; i < self->patterns.count; i++) {
        const int owner = self->owners.items[i];
        self->peaks[i].count = 0;
        self->limits[i] = fmin(hopeful_score(self, owner, request->min_score),
                               request->floors ? fmax(request->floors[owner], lowest_floor) : 1);
    }
    bool ok = self->patterns.count == 0 ||
              lf_backend_search(request->backend, frame, self->limits, self->peaks, error);
    if (ok)
        lf_workers_run(self->hardware->workers, select_hits, self, self->patterns.count);
    ok = ok && (!self->out_of_memory || lf_fail_memory(error));
    for (int i = 0; ok && i < self->patterns.count; i++)
        ok = add_candidates(self, i, error);
    if (ok && (self->options.match_color || self->options.scales[0] < self->options.scales[1])) {
        merge_sizes(self, false);
        ok = examine(self, frame, &self->candidates, request->min_score, false, error);
        merge_sizes(self, true);
    }
    return ok && judge_candidates(self, request, found, error);
}

const lf_detector_kind lf_template_detector = {.count_labels = count_labels,
                                               .label = label,
                                               .create = create,
                                               .destroy = destroy,
                                               .detect = detect,
                                               .plan = fill_plan,
                                               .relocate = relocate};
