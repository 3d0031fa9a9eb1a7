// The matcher for angles, perspective and `shape`, by hypothesise-and-verify: edge matching and
// keypoint matching propose poses, each is fitted and scored, and non-maximum suppression follows.
#include "detect/template/matcher.h"

#include "detect/pose/edge_matching.h"
#include "detect/pose/fit.h"
#include "detect/pose/keypoint_matching.h"
#include "search/nms.h"

// A template's hypotheses are fitted in rounds, by priority, until a round finds nothing new. The
// first few are never given up, so that a template without a hit still has a best score to report.
enum { ROUND = 48, THOROUGH_FITS = 2, SPARE_MATCHES = 64 };

typedef struct {
    const lf_hypothesis *start;
    double min_score;
    lf_scored_pose result;
} trial;

// A template, and how far its search has come in this frame.
typedef struct {
    lf_pose_template templ;
    int next, end;                // its hypotheses that are still to be tried
    int first_trial, trial_count; // its part of the present round
    LF_LIST(lf_warp) visited;     // the poses in which fits began or ended
    LF_LIST(lf_scored_pose) fits;
    int hits;
} search;

typedef struct {
    lf_workers *workers;
    lf_pyramid pyramid;
    search *searches; // by label
    int count;
    lf_edge_matcher edges;
    lf_keypoint_matcher keypoints;

    const lf_limits *limits;
    lf_hypotheses hypotheses;
    LF_LIST(trial) round;
    lf_regions matches;
    lf_region *lost; // what is being relocated
    atomic_bool out_of_memory;
} matcher;

static void destroy(void *context)
{
    matcher *self = context;
    for (int i = 0; i < self->count; i++) {
        lf_pose_template_free(&self->searches[i].templ);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `count` is 0 without the array
        free(self->searches[i].visited.items);
        free(self->searches[i].fits.items);
    }
    lf_pyramid_free(&self->pyramid);
    lf_edge_matcher_free(&self->edges);
    lf_keypoint_matcher_free(&self->keypoints);
    free(self->searches);
    free(self->hypotheses.items);
    free(self->round.items);
    free(self->matches.items);
    free(self);
}

static void *create(const lf_search_options *options, const lf_hardware *hardware, int most_images,
                    lf_error *error)
{
    matcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->workers = hardware->workers;
    if (lf_pyramid_init(&self->pyramid, hardware->simd, options->area, error) &&
        (self->searches = lf_alloc((size_t)most_images, sizeof *self->searches, error)))
        return self;
    destroy(self);
    return NULL;
}

static bool add(void *context, const lf_template *image, const lf_search_options *options,
                double aspect, lf_error *omission, lf_error *error)
{
    matcher *self = context;
    lf_pose_template *templ = &self->searches[self->count].templ;
    const int patterns = self->edges.patterns.count;
    if (!lf_pose_template_init(templ, image, options, aspect, self->pyramid.level_count, omission,
                               error) ||
        !lf_edge_matcher_add(&self->edges, templ, self->count, error) ||
        (options->perspective &&
         !lf_keypoint_matcher_add(&self->keypoints, templ, self->count, &self->pyramid, error))) {
        lf_edge_matcher_truncate(&self->edges, patterns);
        return false;
    }
    self->count++;
    return true;
}

static void fill_plan(const void *context, lf_search_plan *plan)
{
    const matcher *self = context;
    plan->edge_patterns = self->edges.patterns.items;
    plan->edge_pattern_count = self->edges.patterns.count;
}

static bool prepare(void *context, const lf_commands *commands, lf_error *error)
{
    matcher *self = context;
    return lf_keypoint_matcher_prepare(&self->keypoints, &self->pyramid, commands, error);
}

static lf_fitter fitter_of(matcher *self, int label)
{
    return (lf_fitter){&self->searches[label].templ, &self->pyramid, &self->out_of_memory};
}

// The pose breaks ties, so that the order does not depend on the backend or on qsort.
static int by_label_and_priority(const void *first, const void *second)
{
    const lf_hypothesis *a = first, *b = second;
    if (a->label != b->label)
        return a->label - b->label;
    if (a->priority != b->priority)
        return FFDIFFSIGN(b->priority, a->priority);
    for (int i = 0; i < 9; i++)
        if (a->pose.m[i] != b->pose.m[i])
            return FFDIFFSIGN(a->pose.m[i], b->pose.m[i]);
    return 0;
}

static bool is_visited(const search *self, const lf_hypothesis *start)
{
    // Poses are compared halfway to the corners, which is as far out as the average pixel lies.
    lf_quad inner = self->templ.core;
    const lf_point middle = lf_quad_centre(&inner), centre = lf_warp_apply(&start->pose, middle);
    for (lf_point *corner = inner.corners; corner < inner.corners + 4; corner++)
        *corner = (lf_point){(corner->x + middle.x) / 2, (corner->y + middle.y) / 2};
    for (int i = 0; i < self->visited.count; i++) {
        const lf_warp *other = &self->visited.items[i];
        if (lf_distance(lf_warp_apply(other, middle), centre) <= start->tolerance &&
            lf_warp_distance(other, &start->pose, &inner) <= start->tolerance)
            return true;
    }
    return false;
}

static bool add_trials(matcher *self, int label, lf_error *error)
{
    search *own = &self->searches[label];
    own->first_trial = self->round.count;
    for (own->trial_count = 0; own->trial_count < ROUND && own->next < own->end; own->next++) {
        const lf_hypothesis *start = &self->hypotheses.items[own->next];
        if (is_visited(own, start))
            continue;
        const double min_score =
            own->visited.count < THOROUGH_FITS ? -INFINITY : self->limits[label].min_score;
        if (!lf_list_push(&self->round, ((trial){start, .min_score = min_score}), error) ||
            !lf_list_push(&own->visited, start->pose, error))
            return false;
        own->trial_count++;
    }
    return true;
}

static void run_trial(void *context, int index, int thread)
{
    (void)thread;
    matcher *self = context;
    trial *own = &self->round.items[index];
    const lf_fitter fitter = fitter_of(self, own->start->label);
    own->result = lf_fit_pose(&fitter, own->start->pose, own->min_score);
}

static int best_fit_first(const void *first, const void *second)
{
    const lf_scored_pose *a = first, *b = second;
    return a->score != b->score           ? FFDIFFSIGN(b->score, a->score)
           : a->pose.m[5] != b->pose.m[5] ? FFDIFFSIGN(a->pose.m[5], b->pose.m[5])
                                          : FFDIFFSIGN(a->pose.m[2], b->pose.m[2]);
}

// Keeps the best fit of each instance, and counts the hits. Transparent margins may overlap freely.
static bool suppress_fits(search *self, double min_score, lf_error *error)
{
    const lf_pose_template *templ = &self->templ;
    const int count = self->fits.count;
    if (count > 1)
        qsort(self->fits.items, (size_t)count, sizeof *self->fits.items, best_fit_first);
    const lf_nms_rule rule = {LF_INSTANCE_IOU,
                              .suppresses_nested = templ->scales[0] < templ->scales[1]};
    lf_region *cores = lf_alloc((size_t)count, sizeof *cores, error);
    lf_nms nms;
    const bool ok =
        lf_nms_init(&nms, rule, lf_rect_size(templ->options.area), count, error) && cores;
    self->fits.count = self->hits = 0;
    for (int i = 0; ok && i < count; i++) {
        const lf_scored_pose fit = self->fits.items[i];
        lf_region_set_corners(&cores[i], lf_warp_quad(&fit.pose, templ->core));
        if (lf_nms_keep(&nms, lf_nms_box_of(&cores[i]))) {
            self->fits.items[self->fits.count++] = fit;
            self->hits += fit.score >= min_score;
        }
    }
    lf_nms_free(&nms);
    free(cores);
    return ok;
}

static bool collect_trials(matcher *self, int label, lf_error *error)
{
    search *own = &self->searches[label];
    const double min_score = self->limits[label].min_score;
    const int earlier_hits = own->hits;
    // A symmetric template can spend a round on new poses of known instances. So the search also
    // goes on if one of the round's last fits was still good.
    bool ends_well = false;
    for (int i = 0; i < own->trial_count; i++) {
        const lf_scored_pose fit = self->round.items[own->first_trial + i].result;
        ends_well |= i >= own->trial_count - ROUND / 2 && fit.score >= min_score;
        if (fit.score > -INFINITY &&
            !(lf_list_push(&own->fits, fit, error) && lf_list_push(&own->visited, fit.pose, error)))
            return false;
    }
    if (own->trial_count > 0 && !suppress_fits(own, min_score, error))
        return false;
    if (own->hits >= own->templ.options.max_hits + SPARE_MATCHES ||
        (own->hits == earlier_hits && !ends_well))
        own->next = own->end;
    return true;
}

static bool fit_hypotheses(matcher *self, lf_error *error)
{
    lf_hypotheses *all = &self->hypotheses;
    if (all->count > 1)
        qsort(all->items, (size_t)all->count, sizeof *all->items, by_label_and_priority);
    for (int label = 0, next = 0; label < self->count; label++) {
        search *own = &self->searches[label];
        own->visited.count = own->fits.count = own->hits = 0;
        for (own->next = next; next < all->count && all->items[next].label == label;)
            next++;
        own->end = next;
    }
    bool ok = true;
    do {
        self->round.count = 0;
        for (int label = 0; ok && label < self->count; label++)
            ok = add_trials(self, label, error);
        if (ok)
            lf_workers_run(self->workers, run_trial, self, self->round.count);
        ok = ok && (!self->out_of_memory || lf_fail_memory(error));
        for (int label = 0; ok && label < self->count; label++)
            ok = collect_trials(self, label, error);
        ok = ok && lf_workers_may_go_on(self->workers, error);
    } while (ok && self->round.count > 0);
    return ok;
}

static bool find(void *context, const lf_search_call *call, const AVFrame *frame,
                 const lf_limits *limits, lf_matches *found, lf_error *error)
{
    matcher *self = context;
    self->limits = limits;
    self->hypotheses.count = self->matches.count = 0;
    *found = (lf_matches){.matches = &self->matches};
    if (self->count == 0)
        return true;
    bool ok = lf_pyramid_begin(&self->pyramid, frame, error) &&
              lf_edge_matcher_run(&self->edges, call, &self->pyramid, self->workers, limits,
                                  &self->hypotheses, error) &&
              lf_keypoint_matcher_run(&self->keypoints, call, &self->pyramid, self->workers,
                                      &self->hypotheses, error) &&
              fit_hypotheses(self, error);
    for (int label = 0; label < self->count; label++) {
        const search *own = &self->searches[label];
        for (int i = 0; ok && i < own->fits.count; i++) {
            lf_region match = {.label = label, .score = own->fits.items[i].score};
            lf_pose_to_region(&own->templ, &own->fits.items[i].pose, &match);
            ok = lf_list_push(&self->matches, match, error);
        }
    }
    return ok;
}

static void relocate_region(void *context, int index, int thread)
{
    (void)thread;
    matcher *self = context;
    lf_region *region = &self->lost[index];
    region->score = -INFINITY;
    if (region->label < 0)
        return;
    const lf_fitter fitter = fitter_of(self, region->label);
    const lf_scored_pose fit =
        lf_fit_nearby(&fitter, lf_pose_of_region(fitter.templ, region),
                      lf_near_distance(region->bounds), self->limits[region->label].min_score);
    region->score = fit.score;
    if (fit.score > -INFINITY)
        lf_pose_to_region(fitter.templ, &fit.pose, region);
}

static bool relocate(void *context, const AVFrame *frame, const lf_limits *limits,
                     lf_regions *regions, lf_error *error)
{
    matcher *self = context;
    self->limits = limits;
    self->lost = regions->items;
    if (!lf_pyramid_begin(&self->pyramid, frame, error))
        return false;
    lf_workers_run(self->workers, relocate_region, self, regions->count);
    return !self->out_of_memory || lf_fail_memory(error);
}

const lf_matcher_kind lf_pose_matcher = {create, destroy, add, fill_plan, find, relocate, prepare};
