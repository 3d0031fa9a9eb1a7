#include "detect/matcher.h"

#include "detect/pattern_set.h"
#include "search/rect_index.h"

#include <stdatomic.h>

// Of the guesses at one instance, the best need not be right, but one of the first few is.
enum { GUESSES_PER_INSTANCE = 4 };

struct lf_matcher {
    lf_examiner examiner;
    lf_pattern_set patterns;
    lf_candidates found;
    int *firsts; // where each image's regions begin in a list, and where the last end
};

lf_matcher *lf_matcher_create(const lf_search_options *options, const lf_format *format,
                              const lf_hardware *hardware, int most_images, lf_error *error)
{
    lf_matcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->patterns.examiner = &self->examiner;
    if (!lf_examiner_init(&self->examiner, options, format, hardware, most_images, error) ||
        !(self->firsts = lf_alloc((size_t)most_images + 1, sizeof *self->firsts, error)))
        lf_matcher_destroy(&self);
    return self;
}

void lf_matcher_destroy(lf_matcher **matcher)
{
    lf_matcher *self = *matcher;
    if (!self)
        return;
    lf_pattern_set_free(&self->patterns);
    lf_examiner_free(&self->examiner);
    free(self->found.peaks.items);
    free(self->found.guesses.items);
    free(self->firsts);
    free(self);
    *matcher = NULL;
}

bool lf_matcher_add(lf_matcher *matcher, const lf_template *image, lf_notifier notifier,
                    lf_error *error)
{
    lf_examiner *examiner = &matcher->examiner;
    const lf_search_options *options = &examiner->options;
    lf_scaled_template *scaled = &examiner->templates[examiner->template_count];
    const bool ok =
        lf_scaled_template_init(scaled, image, examiner->hardware->functions, options->scales,
                                options->area, options->match_color, notifier, error) &&
        lf_pattern_set_add(&matcher->patterns, examiner->template_count, error);
    if (!ok)
        lf_scaled_template_free(scaled);
    examiner->template_count += ok;
    return ok;
}

void lf_matcher_plan(const lf_matcher *matcher, lf_plan *plan)
{
    lf_pattern_set_plan(&matcher->patterns, plan);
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

typedef enum { GUESSED, UNREFINED, REFINED } stage;

typedef struct {
    lf_matcher *matcher;
    stage stage;
    lf_region *regions;
    double min_score;
    atomic_bool out_of_memory, is_crowded;
} merger;

static lf_hit_limit limit_of(const merger *job, int image)
{
    lf_hit_limit limit = lf_candidate_limit(&job->matcher->examiner, image, job->min_score);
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
    lf_rect_index index;
    lf_error error;
    if (count < 2)
        return;
    if (!lf_rect_index_init(&index, lf_rect_size(examiner->options.area), count, &error)) {
        job->out_of_memory = true;
        return;
    }
    lf_region *regions = &job->regions[first];
    qsort(regions, (size_t)count, sizeof *regions, lf_best_first);
    const lf_scaled_template *image = &examiner->templates[number];
    const bool may_overlap =
        lf_scaled_template_varies(image) || examiner->options.mode == LF_SEARCH_FAST;
    const int needed = job->stage == GUESSED ? GUESSES_PER_INSTANCE : 1;
    const lf_hit_limit limit = limit_of(job, number);
    int kept = 0;
    for (int i = 0; i < count && lf_hit_limit_takes(&limit, kept, regions[i].score); i++) {
        const lf_rect core = lf_scaled_template_core(image, regions[i].bounds);
        int better = 0;
        for (lf_nearby near = lf_rect_index_near(&index, core);
             may_overlap && better < needed && lf_nearby_next(&near);)
            better +=
                lf_is_same_instance(lf_scaled_template_core(image, regions[near.number].bounds),
                                    core, job->stage == REFINED);
        if (better < needed) {
            lf_rect_index_add(&index, kept, core);
            regions[kept++] = regions[i];
        }
    }
    lf_rect_index_free(&index);
    if (kept == limit.most && job->stage != REFINED)
        job->is_crowded = true;
    while (kept < count)
        regions[kept++].score = -INFINITY;
}

static bool merge(lf_matcher *self, stage which, lf_regions *list, double min_score,
                  lf_error *error)
{
    lf_region *regions = list->items;
    const int images = self->examiner.template_count;
    for (int image = 0, i = 0; image <= images; image++) {
        while (i < list->count && regions[i].label < image)
            i++;
        self->firsts[image] = i;
    }
    merger job = {self, which, regions, .min_score = min_score};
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

static bool try_guesses(lf_matcher *self, const AVFrame *frame, double min_score, lf_error *error)
{
    lf_regions *guesses = &self->found.guesses, *peaks = &self->found.peaks;
    if (!merge(self, GUESSED, guesses, min_score, error) ||
        !lf_examine(&self->examiner, LF_EXAMINE_GUESS, frame, guesses, min_score, error) ||
        !lf_list_append(peaks, guesses, error))
        return false;
    if (peaks->count > 1)
        qsort(peaks->items, (size_t)peaks->count, sizeof *peaks->items, by_label);
    return true;
}

bool lf_matcher_relocate(lf_matcher *matcher, const AVFrame *frame, lf_regions *regions,
                         double min_score, lf_error *error)
{
    return lf_examine(&matcher->examiner, LF_EXAMINE_LOST, frame, regions, min_score, error);
}

bool lf_matcher_find(lf_matcher *matcher, lf_backend *backend, const AVFrame *frame,
                     double min_score, const double *floors, lf_matches *found, lf_error *error)
{
    lf_matcher *self = matcher;
    const lf_search_options *options = &self->examiner.options;
    const bool guesses = options->mode == LF_SEARCH_FAST,
               refines = options->match_color || options->scales[0] < options->scales[1];
    lf_regions *peaks = &self->found.peaks;
    const bool ok = lf_pattern_set_search(&self->patterns, backend, frame, min_score, floors,
                                          &self->found, error) &&
                    (!guesses || try_guesses(self, frame, min_score, error)) &&
                    (!(guesses || refines) || merge(self, UNREFINED, peaks, min_score, error)) &&
                    (!refines || (lf_examine(&self->examiner, LF_EXAMINE_CANDIDATE, frame, peaks,
                                             min_score, error) &&
                                  merge(self, REFINED, peaks, min_score, error)));
    *found = (lf_matches){peaks, self->found.is_crowded};
    return ok;
}
