#include "detect/template/pattern_set.h"

#include <stdatomic.h>

static const double lowest_floor = 0.01;

// Candidates can still fail, so more are kept than there may be hits, and all that are in doubt.
enum { SPARE_CANDIDATES = 64, MOST_DOUBTFUL = 1 << 14 };

// Up to this many of a pattern, guesses are tried even if they overlap: the best need not be right.
enum { MOST_OVERLAPPING_GUESSES = 1 << 10 };

// So many are sorted out sooner than threads wake.
enum { FEW_PEAKS = 2000 };

static void drop_patterns(lf_pattern_set *self, int kept)
{
    while (self->patterns.count > kept) {
        lf_pattern_free(&self->patterns.items[--self->patterns.count]);
        free(self->peaks.items[--self->peaks.count].items);
    }
    self->sources.count = self->methods.count = self->limits.count = self->usual_limits.count =
        kept;
}

void lf_pattern_set_free(lf_pattern_set *set)
{
    drop_patterns(set, 0);
    void *const blocks[] = {set->patterns.items, set->sources.items, set->methods.items,
                            set->peaks.items,    set->limits.items,  set->usual_limits.items};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
}

// A floor must not change what is found, as it would by bringing more guesses.
static double limit_of(const lf_scaled_template *scaled, const lf_pattern_source *source,
                       lf_limits limits)
{
    return source->coarsening.shift
               ? lf_coarse_limit(&source->coarsening, scaled->options.method, limits.min_score)
               : fmin(lf_hopeful_score(scaled, limits.min_score), fmax(limits.floor, lowest_floor));
}

static bool add_pattern(lf_pattern_set *self, int template, lf_rect size, lf_error *error)
{
    const lf_scaled_template *scaled = &self->examiner->templates[template];
    const lf_search_options *options = &scaled->options;
    lf_pattern pattern = {0};
    bool ok = lf_list_reserve(&self->patterns, 1, error) &&
              lf_list_reserve(&self->sources, 1, error) &&
              lf_list_reserve(&self->methods, 1, error) &&
              lf_list_reserve(&self->peaks, 1, error) && lf_list_reserve(&self->limits, 1, error) &&
              lf_list_reserve(&self->usual_limits, 1, error) &&
              lf_template_pattern(&pattern, scaled->image, size, error);
    lf_pattern_source source = {template, lf_rect_size(size),
                                .core = ok ? lf_pattern_crop(&pattern) : size};
    // Shrinking can smooth a fine texture away.
    const bool can_match = ok && lf_can_score(options->method, &pattern) &&
                           source.core.w <= options->area.w && source.core.h <= options->area.h;
    if (can_match && options->mode == LF_SEARCH_FAST)
        ok = lf_coarsen(&pattern, sqrt(scaled->step), &source.coarsening, error);
    if (!ok || !can_match) {
        lf_pattern_free(&pattern);
        return ok;
    }
    self->patterns.items[self->patterns.count++] = pattern;
    self->sources.items[self->sources.count++] = source;
    self->peaks.items[self->peaks.count++] = (lf_peaks){0};
    self->methods.items[self->methods.count++] = options->method;
    self->limits.count++;
    self->usual_limits.items[self->usual_limits.count++] =
        limit_of(scaled, &source, (lf_limits){.min_score = lf_min_score(options), .floor = 1});
    return true;
}

bool lf_pattern_set_add(lf_pattern_set *set, int template, lf_error *error)
{
    const lf_scaled_template *scaled = &set->examiner->templates[template];
    const int earlier = set->patterns.count;
    bool ok = true;
    for (int length = 0; ok && (length = lf_scaled_template_next_length(scaled, length));)
        ok = lf_workers_may_go_on(set->examiner->hardware->workers, error) &&
             add_pattern(set, template, lf_template_rect(scaled->image, length), error);
    if (!ok)
        drop_patterns(set, earlier);
    return ok;
}

void lf_pattern_set_plan(const lf_pattern_set *set, lf_plan *plan)
{
    plan->methods = set->methods.items;
    plan->search_area = set->examiner->area;
    plan->reuses = set->reuses;
    plan->patterns = set->patterns.items;
    plan->usual_scores = set->usual_limits.items;
    plan->pattern_count = set->patterns.count;
}

lf_hit_limit lf_candidate_limit(const lf_scaled_template *scaled, double min_score)
{
    const int count = scaled->options.max_hits + SPARE_CANDIDATES;
    return (lf_hit_limit){.count = count,
                          .most = FFMAX(4 * count, MOST_DOUBTFUL),
                          .doubtful_from = lf_hopeful_score(scaled, min_score),
                          .doubtful_below = scaled->options.match_color ? INFINITY : min_score};
}

typedef struct {
    lf_pattern_set *set;
    const lf_limits *limits;
    atomic_bool out_of_memory, is_crowded;
} selection;

static void select_hits(void *context, int index, int thread)
{
    (void)thread;
    selection *job = context;
    const lf_pattern_set *self = job->set;
    const lf_pattern_source *source = &self->sources.items[index];
    lf_hit_limit limit = lf_candidate_limit(&self->examiner->templates[source->template],
                                            job->limits[source->template].min_score);
    lf_peaks *peaks = &self->peaks.items[index];
    if (source->coarsening.shift && peaks->count <= MOST_OVERLAPPING_GUESSES)
        return;
    if (source->coarsening.shift)
        limit.count = limit.most;
    lf_error error;
    const lf_pattern *pattern = &self->patterns.items[index];
    if (!lf_nms_peaks(peaks, (lf_size){pattern->width, pattern->height}, &limit, &error))
        job->out_of_memory = true;
    if (peaks->count == limit.most && !job->limits[source->template].may_skip)
        job->is_crowded = true;
}

static bool add_candidates(const lf_pattern_set *self, int index, lf_candidates *found,
                           lf_error *error)
{
    const lf_pattern_source *source = &self->sources.items[index];
    const lf_rect area = self->examiner->area, core = source->core;
    const lf_size size = source->size;
    const int shift = source->coarsening.shift;
    const double scale = (double)FFMAX(size.width, size.height) /
                         lf_template_length(self->examiner->templates[source->template].image);
    const lf_peaks *peaks = &self->peaks.items[index];
    lf_regions *list = shift ? &found->guesses : &found->peaks;
    bool ok = true;
    for (int i = 0; ok && i < peaks->count; i++) {
        const lf_peak *hit = &peaks->items[i];
        const int x = av_clip(lf_fine_position(hit->x, shift), 0, area.w - core.w),
                  y = av_clip(lf_fine_position(hit->y, shift), 0, area.h - core.h);
        const lf_region region = {
            .bounds = {area.x + x - core.x, area.y + y - core.y, size.width, size.height},
            .label = source->template,
            .score = hit->score,
            .scale = scale};
        ok = lf_list_push(list, region, error);
    }
    return ok;
}

bool lf_pattern_set_search(lf_pattern_set *set, lf_backend *backend, const AVFrame *frame,
                           const lf_limits *limits, lf_candidates *found, lf_error *error)
{
    found->peaks.count = found->guesses.count = 0;
    for (int i = 0; i < set->patterns.count; i++) {
        const lf_pattern_source *source = &set->sources.items[i];
        set->peaks.items[i].count = 0;
        set->limits.items[i] =
            limit_of(&set->examiner->templates[source->template], source, limits[source->template]);
    }
    if (set->patterns.count > 0 &&
        !lf_backend_search(backend, frame, set->limits.items, set->peaks.items, error))
        return false;
    selection job = {.set = set, .limits = limits};
    int64_t peaks = 0;
    for (int i = 0; i < set->patterns.count; i++)
        peaks += set->peaks.items[i].count;
    if (peaks > FEW_PEAKS)
        lf_workers_run(set->examiner->hardware->workers, select_hits, &job, set->patterns.count);
    for (int i = 0; peaks <= FEW_PEAKS && i < set->patterns.count; i++)
        select_hits(&job, i, 0);
    found->is_crowded = job.is_crowded;
    bool ok = !job.out_of_memory || lf_fail_memory(error);
    for (int i = 0; ok && i < set->patterns.count; i++)
        ok = add_candidates(set, i, found, error);
    return ok;
}
