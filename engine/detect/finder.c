#include "detect/finder.h"

#include "core/clock.h"
#include "detect/probe.h"

#include <stdatomic.h>

// How far under the limit a match at a neighbouring size is still worth refining, by method.
static const double refining_margins[] = {[LF_NCC] = 0.2, [LF_SSD] = 0.06};
static const double lowest_floor = 0.01, min_color_score = 0.5;

// Candidates can still fail, so more are kept than there may be hits.
enum { SPARE_CANDIDATES = 64, MOST_MISSES = 8, CACHED_PIXELS = 16 << 20 };

struct lf_finder {
    lf_search_options options;
    const lf_hardware *hardware;
    lf_target *targets;
    int target_count;
    LF_LIST(lf_pattern) patterns;
    LF_LIST(int) owners; // each pattern's template
    lf_peaks *peaks;
    double *limits;
    lf_boxes candidates; // by template
    int first_candidates[LF_MAX_TEMPLATES + 1];
    bool refined;
    atomic_bool out_of_memory;
};

static bool add_target(lf_finder *self, const lf_template *image, lf_notifier notifier,
                       lf_error *error)
{
    const lf_search_options *options = &self->options;
    const int index = self->target_count++;
    lf_target *target = &self->targets[index];
    bool ok = lf_target_init(target, image, options->scales, options->region, options->match_color,
                             notifier, error);
    for (int length = 0; ok && (length = lf_target_next_length(target, length));) {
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

lf_finder *lf_finder_create(const lf_templates *templates, const lf_search_options *options,
                            const lf_format *format, const lf_hardware *hardware,
                            lf_notifier notifier, lf_error *error)
{
    lf_finder *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (lf_finder){.options = *options,
                        .hardware = hardware,
                        .targets = lf_alloc((size_t)templates->count, sizeof(lf_target), error)};
    const lf_rect picture = lf_format_bounds(format);
    self->options.region =
        options->region.w ? lf_rect_intersect(options->region, picture) : picture;
    if (options->scales[0] == 0)
        self->options.scales[0] = self->options.scales[1] = 1;
    bool ok = self->targets &&
              (lf_rect_area(self->options.region) > 0 ||
               lf_fail(error, "the region lies outside the %dx%d picture", picture.w, picture.h));
    for (int i = 0; ok && i < templates->count; i++)
        ok = add_target(self, &templates->items[i], notifier, error);
    self->peaks = lf_alloc((size_t)self->patterns.count, sizeof *self->peaks, error);
    self->limits = lf_alloc((size_t)self->patterns.count, sizeof *self->limits, error);
    if (!ok || !self->peaks || !self->limits)
        lf_finder_destroy(&self);
    return self;
}

void lf_finder_destroy(lf_finder **finder)
{
    lf_finder *self = *finder;
    if (!self)
        return;
    for (int i = 0; i < self->patterns.count; i++) {
        lf_pattern_free(&self->patterns.items[i]);
        free(self->peaks ? self->peaks[i].items : NULL);
    }
    for (int i = 0; i < self->target_count; i++)
        lf_target_free(&self->targets[i]);
    void *const blocks[] = {self->targets, self->patterns.items, self->owners.items,
                            self->peaks,   self->limits,         self->candidates.items,
                            self};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
    *finder = NULL;
}

void lf_finder_plan(const lf_finder *finder, lf_plan *plan)
{
    plan->method = finder->options.method;
    plan->region = finder->options.region;
    plan->patterns = finder->patterns.items;
    plan->pattern_count = finder->patterns.count;
}

static bool is_scaled(const lf_finder *self, int template_index)
{
    return self->targets[template_index].shortest < self->targets[template_index].longest;
}

// The lowest score from which a peak can still become a hit.
static double hopeful_score(const lf_finder *self, int template_index, double min_score)
{
    if (!is_scaled(self, template_index))
        return min_score;
    const double usual = fmax(min_score - refining_margins[self->options.method], min_score / 2);
    // Scores are cosines, and half a step of size turns a smooth template only a little.
    const double turned = cos(acos(min_score) + acos(self->targets[template_index].halfway_score));
    return self->options.method == LF_NCC ? fmax(usual, turned) : usual;
}

static int most_candidates(const lf_finder *self)
{
    return self->options.max_hits * (self->options.match_color ? 4 : 1) + SPARE_CANDIDATES;
}

static void select_hits(void *context, int index, int thread)
{
    (void)thread;
    lf_finder *self = context;
    lf_error error;
    if (!lf_select_hits(&self->peaks[index], &self->patterns.items[index], most_candidates(self),
                        &error))
        self->out_of_memory = true;
}

static bool add_candidates(lf_finder *self, int index, lf_error *error)
{
    const lf_pattern *pattern = &self->patterns.items[index];
    const int owner = self->owners.items[index];
    const lf_rect region = self->options.region;
    const double scale = (double)FFMAX(pattern->width, pattern->height) /
                         lf_template_length(self->targets[owner].image);
    const lf_peaks *peaks = &self->peaks[index];
    bool ok = true;
    for (int i = 0; ok && i < peaks->count; i++) {
        const lf_peak *hit = &peaks->items[i];
        const lf_box box = {{region.x + hit->x, region.y + hit->y, pattern->width, pattern->height},
                            owner,
                            hit->score,
                            scale,
                            LF_FOUND,
                            0};
        ok = lf_list_push(&self->candidates, box, error);
    }
    return ok;
}

static int best_first(const void *first, const void *second)
{
    const lf_box *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->rect.y != b->rect.y   ? a->rect.y - b->rect.y
           : a->rect.x != b->rect.x ? a->rect.x - b->rect.x
                                    : a->rect.w + a->rect.h - b->rect.w - b->rect.h;
}

// Across sizes, a box mostly inside another is the same instance, however small their IoU.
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
    const lf_finder *self = context;
    const int first = self->first_candidates[template_index],
              count = self->first_candidates[template_index + 1] - first;
    if (count < 2)
        return;
    lf_box *boxes = &self->candidates.items[first];
    qsort(boxes, (size_t)count, sizeof *boxes, best_first);
    const bool scaled = is_scaled(self, template_index);
    int kept = 0;
    for (int i = 0; i < count && kept < most_candidates(self); i++) {
        bool redundant = false;
        for (int j = 0; scaled && !redundant && j < kept; j++)
            redundant = is_same_instance(boxes[j].rect, boxes[i].rect, self->refined);
        if (!redundant)
            boxes[kept++] = boxes[i];
    }
    while (kept < count)
        boxes[kept++].score = -INFINITY;
}

static void merge_sizes(lf_finder *self, bool refined)
{
    lf_box *boxes = self->candidates.items;
    for (int index = 0, i = 0; index <= self->target_count; index++) {
        while (i < self->candidates.count && boxes[i].template_index < index)
            i++;
        self->first_candidates[index] = i;
    }
    self->refined = refined;
    lf_workers_run(self->hardware->workers, merge_template, self, self->target_count);
    int kept = 0;
    for (int i = 0; i < self->candidates.count; i++)
        if (boxes[i].score > -INFINITY)
            boxes[kept++] = boxes[i];
    self->candidates.count = kept;
}

typedef struct {
    lf_finder *finder;
    const AVFrame *frame;
    lf_box *boxes;
    double min_score;
    bool pursues;
} examination;

static void examine_box(void *context, int index, int thread)
{
    (void)thread;
    examination *job = context;
    const lf_finder *self = job->finder;
    lf_box *box = &job->boxes[index];
    lf_probe probe = {.functions = self->hardware->functions,
                      .frame = job->frame,
                      .region = self->options.region,
                      .method = self->options.method,
                      .target = &self->targets[box->template_index],
                      .partial = job->pursues};
    const int length = FFMAX(box->rect.w, box->rect.h),
              radius = job->pursues ? lf_near_distance(box->rect) : 0;
    const int half_step = (int)ceil(length * (probe.target->step - 1) / 2);
    const double hopeful = hopeful_score(self, box->template_index, job->min_score);
    // A weak match says little about size: left free, its box would shrink onto some detail.
    const int freedom = half_step == 0 ? 0 : job->pursues ? length / 50 + 1 : 3 * half_step;
    probe.shortest = length - freedom;
    probe.longest = length + freedom;
    if (job->pursues || (half_step > 0 && box->score >= hopeful)) {
        lf_probe_open(&probe, box->rect, radius + (freedom > 0 ? freedom / 2 + 4 : 0));
        if (job->pursues)
            *box = lf_probe_around(&probe, *box, radius);
        if (box->score >= hopeful)
            *box = lf_probe_refine(&probe, *box, FFMIN(half_step, freedom), job->min_score,
                                   1.01 * (job->min_score - hopeful));
    }
    if (self->options.match_color && box->score > 0 &&
        lf_probe_color_score(&probe, box->rect) < min_color_score)
        box->score = -INFINITY;
    if (!lf_probe_close(&probe))
        job->finder->out_of_memory = true;
}

static bool examine(lf_finder *self, const AVFrame *frame, lf_boxes *boxes, double min_score,
                    bool pursues, lf_error *error)
{
    examination job = {.finder = self,
                       .frame = frame,
                       .boxes = boxes->items,
                       .min_score = min_score,
                       .pursues = pursues};
    lf_workers_run(self->hardware->workers, examine_box, &job, boxes->count);
    for (int i = 0; i < self->target_count; i++)
        lf_target_trim(&self->targets[i], CACHED_PIXELS / self->target_count);
    return !self->out_of_memory || lf_fail_memory(error);
}

bool lf_finder_pursue(lf_finder *finder, const AVFrame *frame, lf_boxes *boxes, double min_score,
                      lf_error *error)
{
    return examine(finder, frame, boxes, min_score, true, error);
}

static bool judge_candidates(const lf_finder *self, double min_score, const double *floors,
                             lf_matches *matches, lf_error *error)
{
    int hits = 0, misses = 0;
    for (int i = 0; i < self->candidates.count; i++) {
        const lf_box *box = &self->candidates.items[i];
        if (i > 0 && box->template_index != box[-1].template_index)
            hits = misses = 0;
        if (box->score >= min_score) {
            if (hits++ < self->options.max_hits && !lf_list_push(&matches->found, *box, error))
                return false;
            matches->limited |= hits >= self->options.max_hits;
        } else if (floors && box->score >= floors[box->template_index] && misses++ < MOST_MISSES &&
                   !lf_list_push(&matches->missed, *box, error)) {
            return false;
        }
    }
    return true;
}

bool lf_finder_find(lf_finder *finder, lf_lane *lane, double min_score, const double *floors,
                    lf_matches *matches, lf_error *error)
{
    const double start = lf_now_ms();
    lf_backend *backend = lane->backend;
    matches->found.count = matches->missed.count = finder->candidates.count = 0;
    matches->limited = false;
    for (int i = 0; i < finder->patterns.count; i++) {
        const int owner = finder->owners.items[i];
        finder->peaks[i].count = 0;
        finder->limits[i] = fmin(hopeful_score(finder, owner, min_score),
                                 floors ? fmax(floors[owner], lowest_floor) : 1);
    }
    bool ok = finder->patterns.count == 0 ||
              backend->functions->search(backend, finder->limits, finder->peaks, error);
    if (ok)
        lf_workers_run(finder->hardware->workers, select_hits, finder, finder->patterns.count);
    ok = ok && (!finder->out_of_memory || lf_fail_memory(error));
    for (int i = 0; ok && i < finder->patterns.count; i++)
        ok = add_candidates(finder, i, error);
    if (ok &&
        (finder->options.match_color || finder->options.scales[0] < finder->options.scales[1])) {
        merge_sizes(finder, false);
        ok = examine(finder, backend->input, &finder->candidates, min_score, false, error);
        merge_sizes(finder, true);
    }
    ok = ok && judge_candidates(finder, min_score, floors, matches, error);
    lane->busy_ms += lf_now_ms() - start;
    return ok;
}

void lf_matches_free(lf_matches *matches)
{
    free(matches->found.items);
    free(matches->missed.items);
    *matches = (lf_matches){0};
}
