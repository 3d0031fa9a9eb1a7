#include "detect/template/matcher.h"

#include "detect/template/pattern_set.h"
#include "search/nms.h"

#include <stdatomic.h>

// Of the guesses at one instance, the best need not be right, but one of the first few is.
enum { GUESSES_PER_INSTANCE = 4 };

typedef struct {
    lf_examiner examiner;
    lf_pattern_set patterns;
    lf_candidates found;
    int *firsts; // where each image's regions begin in a list, and where the last end
} matcher;

static void destroy(void *context)
{
    matcher *self = context;
    lf_pattern_set_free(&self->patterns);
    lf_examiner_free(&self->examiner);
    free(self->found.peaks.items);
    free(self->found.guesses.items);
    free(self->firsts);
    free(self);
}

static void *create(const lf_search_options *options, const lf_hardware *hardware, int most_images,
                    lf_error *error)
{
    matcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->patterns = (lf_pattern_set){&self->examiner, .reuses = !options->without_reuse};
    if (lf_examiner_init(&self->examiner, options->area, hardware, most_images, error) &&
        (self->firsts = lf_alloc((size_t)most_images + 1, sizeof *self->firsts, error)))
        return self;
    destroy(self);
    return NULL;
}

static bool add(void *context, const lf_template *image, const lf_search_options *options,
                double aspect, lf_error *omission, lf_error *error)
{
    (void)aspect;
    matcher *self = context;
    lf_examiner *examiner = &self->examiner;
    lf_scaled_template *scaled = &examiner->templates[examiner->template_count];
    const bool ok = lf_scaled_template_init(scaled, image, examiner->hardware->functions, options,
                                            omission, error) &&
                    lf_pattern_set_add(&self->patterns, examiner->template_count, error);
    if (!ok)
        lf_scaled_template_free(scaled);
    examiner->template_count += ok;
    return ok;
}

static void fill_plan(const void *self, lf_plan *plan)
{
    lf_pattern_set_plan(&((const matcher *)self)->patterns, plan);
}

typedef enum { GUESSED, UNREFINED, REFINED } stage;

typedef struct {
    matcher *matcher;
    stage stage;
    lf_region *regions;
    const lf_limits *limits;
    atomic_bool out_of_memory, is_crowded;
} merger;

static lf_hit_limit limit_of(const merger *job, int image)
{
    lf_hit_limit limit =
        lf_candidate_limit(&job->matcher->examiner.templates[image], job->limits[image].min_score);
    if (job->stage == GUESSED)
        limit.count = limit.most = INT_MAX;
    if (job->stage == REFINED)
        limit.most = limit.count;
    return limit;
}

// Moves the regions that are needed for each instance to the front, best first, and strikes out the
// others.
static void merge_image(void *context, int number, int thread)
{
    (void)thread;
    merger *job = context;
    const lf_examiner *examiner = &job->matcher->examiner;
    const int first = job->matcher->firsts[number],
              count = job->matcher->firsts[number + 1] - first;
    if (count < 2)
        return;
    const lf_nms_rule rule = {LF_INSTANCE_IOU, .suppresses_nested = job->stage == REFINED,
                              .runners_up = job->stage == GUESSED ? GUESSES_PER_INSTANCE - 1 : 0};
    lf_nms nms;
    if (!lf_nms_init(&nms, rule, lf_rect_size(examiner->area), count, &(lf_error){0})) {
        lf_nms_free(&nms);
        job->out_of_memory = true;
        return;
    }
    lf_region *regions = &job->regions[first];
    qsort(regions, (size_t)count, sizeof *regions, lf_best_first);
    const lf_scaled_template *image = &examiner->templates[number];
    const bool may_overlap =
        lf_scaled_template_varies(image) || image->options.mode == LF_SEARCH_FAST;
    const lf_hit_limit limit = limit_of(job, number);
    int kept = 0;
    for (int i = 0; i < count && lf_hit_limit_takes(&limit, kept, regions[i].score); i++) {
        const lf_nms_box core = {.bounds = lf_scaled_template_core(image, regions[i].bounds)};
        if (!may_overlap || lf_nms_keep(&nms, core))
            regions[kept++] = regions[i];
    }
    lf_nms_free(&nms);
    if (kept == limit.most && job->stage != REFINED && !job->limits[number].may_skip)
        job->is_crowded = true;
    while (kept < count)
        regions[kept++].score = -INFINITY;
}

static bool merge(matcher *self, stage which, lf_regions *list, const lf_limits *limits,
                  lf_error *error)
{
    lf_region *regions = list->items;
    const int images = self->examiner.template_count;
    for (int image = 0, i = 0; image <= images; image++) {
        while (i < list->count && regions[i].label < image)
            i++;
        self->firsts[image] = i;
    }
    merger job = {self, which, regions, .limits = limits};
    lf_workers_run(self->examiner.hardware->workers, merge_image, &job, images);
    self->found.is_crowded |= job.is_crowded;
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (regions[i].score > -INFINITY)
            regions[kept++] = regions[i];
    list->count = kept;
    return !job.out_of_memory || lf_fail_memory(error);
}

static int by_label(const void *first, const void *second)
{
    return ((const lf_region *)first)->label - ((const lf_region *)second)->label;
}

static bool try_guesses(matcher *self, const AVFrame *frame, const lf_limits *limits,
                        lf_error *error)
{
    lf_regions *guesses = &self->found.guesses, *peaks = &self->found.peaks;
    if (!merge(self, GUESSED, guesses, limits, error) ||
        !lf_examine(&self->examiner, LF_EXAMINE_GUESS, frame, guesses, limits, error) ||
        !lf_list_append(peaks, guesses, error))
        return false;
    if (peaks->count > 1)
        qsort(peaks->items, (size_t)peaks->count, sizeof *peaks->items, by_label);
    return true;
}

static bool relocate(void *self, const AVFrame *frame, const lf_limits *limits, lf_regions *regions,
                     lf_error *error)
{
    return lf_examine(&((matcher *)self)->examiner, LF_EXAMINE_LOST, frame, regions, limits, error);
}

static bool find(void *context, lf_backend *backend, const AVFrame *frame, const lf_limits *limits,
                 lf_matches *found, lf_error *error)
{
    matcher *self = context;
    bool guesses = false, refines = false;
    for (int i = 0; i < self->examiner.template_count; i++) {
        const lf_search_options *options = &self->examiner.templates[i].options;
        guesses |= options->mode == LF_SEARCH_FAST;
        refines |= options->match_color || options->scales[0] < options->scales[1];
    }
    lf_regions *peaks = &self->found.peaks;
    const bool ok =
        lf_pattern_set_search(&self->patterns, backend, frame, limits, &self->found, error) &&
        (!guesses || try_guesses(self, frame, limits, error)) &&
        (!(guesses || refines) || merge(self, UNREFINED, peaks, limits, error)) &&
        (!refines ||
         (lf_examine(&self->examiner, LF_EXAMINE_CANDIDATE, frame, peaks, limits, error) &&
          merge(self, REFINED, peaks, limits, error)));
    *found = (lf_matches){peaks, self->found.is_crowded};
    return ok;
}

const lf_matcher_kind lf_upright_matcher = {create, destroy, add, fill_plan, find, relocate};
