#include "detect/template/matcher.h"

#include "detect/pose/edge_guesses.h"
#include "detect/pose/fit.h"
#include "detect/pose/keypoint_guesses.h"
#include "search/nms.h"

// Guesses are fitted in rounds, the most promising first, until a round brings nothing new. The
// first few are fitted to the end however badly they do, so that there is a best miss.
enum { ROUND = 48, THOROUGH_GUESSES = 2, SPARE_MATCHES = 64 };

// A guess that has been chosen for a fit.
typedef struct {
    lf_guess guess;
    bool is_thorough;
    lf_scored_pose result;
} trial;

// How far a model has come in one frame.
typedef struct {
    int next, end;           // among the guesses
    LF_LIST(lf_guess) tried; // with the poses in which good fits ended
    LF_LIST(lf_scored_pose) fits;
    int hits;
} progress;

typedef struct {
    lf_workers *workers;
    lf_pyramid pyramid;
    lf_model *models;
    progress *progress; // for each
    int count;
    lf_edge_guesser edges;
    lf_keypoint_guesser keypoints;

    const lf_limits *limits;
    lf_guesses guesses;
    LF_LIST(trial) round;
    lf_regions matches, cores; // the second without their transparent margins
    lf_region *lost;
    atomic_bool out_of_memory;
} matcher;

static void destroy(void *context)
{
    matcher *self = context;
    for (int i = 0; i < self->count; i++) {
        lf_model_free(&self->models[i]);
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `count` is 0 without it
        free(self->progress[i].tried.items);
        free(self->progress[i].fits.items);
    }
    lf_pyramid_free(&self->pyramid);
    lf_edge_guesser_free(&self->edges);
    lf_keypoint_guesser_free(&self->keypoints);
    void *const blocks[] = {self->models,
                            self->progress,
                            self->guesses.items,
                            self->round.items,
                            self->matches.items,
                            self->cores.items,
                            self};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
}

static void *create(const lf_search_options *options, const lf_hardware *hardware, int most_images,
                    lf_error *error)
{
    matcher *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->workers = hardware->workers;
    if (lf_pyramid_init(&self->pyramid, hardware->functions, options->area, error) &&
        (self->models = lf_alloc((size_t)most_images, sizeof *self->models, error)) &&
        (self->progress = lf_alloc((size_t)most_images, sizeof *self->progress, error)))
        return self;
    destroy(self);
    return NULL;
}

static bool add(void *context, const lf_template *image, const lf_search_options *options,
                double aspect, lf_error *omission, lf_error *error)
{
    matcher *self = context;
    lf_model *model = &self->models[self->count];
    const int patterns = self->edges.patterns.count;
    if (!lf_model_init(model, image, options, aspect, self->pyramid.level_count, omission, error) ||
        !lf_edge_guesser_add(&self->edges, model, self->count, error) ||
        (options->perspective && !lf_keypoint_guesser_add(&self->keypoints, model, self->count,
                                                          self->pyramid.functions->pose, error))) {
        lf_edge_guesser_keep(&self->edges, patterns);
        return false;
    }
    self->count++;
    return true;
}

static void fill_plan(const void *context, lf_plan *plan)
{
    const matcher *self = context;
    plan->edge_patterns = self->edges.patterns.items;
    plan->edge_pattern_count = self->edges.patterns.count;
}

static lf_fitter fitter_of(matcher *self, int model)
{
    return (lf_fitter){&self->models[model], &self->pyramid, &self->out_of_memory};
}

static int by_model_and_promise(const void *first, const void *second)
{
    const lf_guess *a = first, *b = second;
    if (a->model != b->model)
        return a->model - b->model;
    if (a->promise != b->promise)
        return FFDIFFSIGN(b->promise, a->promise);
    for (int i = 0; i < 9; i++)
        if (a->pose.m[i] != b->pose.m[i])
            return FFDIFFSIGN(a->pose.m[i], b->pose.m[i]);
    return 0;
}

static bool is_tried(const progress *own, const lf_model *model, const lf_guess *guess)
{
    // Where its pixels are on average.
    lf_quad inner = model->core;
    const lf_point middle = lf_quad_centre(&inner), centre = lf_warp_apply(&guess->pose, middle);
    for (lf_point *corner = inner.corners; corner < inner.corners + 4; corner++)
        *corner = (lf_point){(corner->x + middle.x) / 2, (corner->y + middle.y) / 2};
    for (int i = 0; i < own->tried.count; i++) {
        const lf_warp *other = &own->tried.items[i].pose;
        if (lf_distance(lf_warp_apply(other, middle), centre) <= guess->tolerance &&
            lf_warp_distance(other, &guess->pose, &inner) <= guess->tolerance)
            return true;
    }
    return false;
}

static bool choose_guesses(matcher *self, int model, lf_error *error)
{
    progress *own = &self->progress[model];
    for (int chosen = 0; chosen < ROUND && own->next < own->end; own->next++) {
        const lf_guess *guess = &self->guesses.items[own->next];
        if (is_tried(own, &self->models[model], guess))
            continue;
        const trial next = {*guess, .is_thorough = own->tried.count < THOROUGH_GUESSES};
        if (!lf_list_push(&self->round, next, error) || !lf_list_push(&own->tried, *guess, error))
            return false;
        chosen++;
    }
    return true;
}

static void run_trial(void *context, int index, int thread)
{
    (void)thread;
    matcher *self = context;
    trial *own = &self->round.items[index];
    const lf_fitter fitter = fitter_of(self, own->guess.model);
    own->result =
        lf_fit_guess(&fitter, own->guess.pose,
                     own->is_thorough ? -INFINITY : self->limits[own->guess.model].min_score);
}

static lf_region core_of(const lf_model *model, const lf_warp *pose)
{
    lf_region core = {0};
    lf_region_set_corners(&core, lf_warp_quad(pose, model->core));
    return core;
}

static int best_fit_first(const void *first, const void *second)
{
    const lf_scored_pose *a = first, *b = second;
    return a->score != b->score           ? FFDIFFSIGN(b->score, a->score)
           : a->pose.m[5] != b->pose.m[5] ? FFDIFFSIGN(a->pose.m[5], b->pose.m[5])
                                          : FFDIFFSIGN(a->pose.m[2], b->pose.m[2]);
}

// Keeps the best fit of each instance, in order, and counts the hits.
static bool merge_fits(matcher *self, int number, lf_error *error)
{
    progress *own = &self->progress[number];
    const lf_model *model = &self->models[number];
    if (own->fits.count > 1)
        qsort(own->fits.items, (size_t)own->fits.count, sizeof *own->fits.items, best_fit_first);
    const lf_nms_rule rule = {LF_INSTANCE_IOU,
                              .suppresses_nested = model->scales[0] < model->scales[1]};
    lf_nms nms;
    const bool ok =
        lf_nms_init(&nms, rule, lf_rect_size(self->pyramid.area), own->fits.count, error) &&
        lf_list_reserve(&self->cores, own->fits.count, error);
    int kept = own->hits = 0;
    for (int i = 0; ok && i < own->fits.count; i++) {
        const lf_scored_pose fit = own->fits.items[i];
        self->cores.items[i] = core_of(model, &fit.pose);
        if (lf_nms_keep(&nms, lf_nms_box_of(&self->cores.items[i]))) {
            own->fits.items[kept++] = fit;
            own->hits += fit.score >= self->limits[number].min_score;
        }
    }
    own->fits.count = kept;
    lf_nms_free(&nms);
    return ok;
}

static bool conclude_round(matcher *self, lf_error *error)
{
    bool ok = !self->out_of_memory || lf_fail_memory(error);
    for (int i = 0; ok && i < self->round.count; i++) {
        const trial *done = &self->round.items[i];
        const int number = done->guess.model;
        progress *own = &self->progress[number];
        if (done->result.score > -INFINITY)
            ok = lf_list_push(&own->fits, done->result, error) &&
                 lf_list_push(&own->tried, (lf_guess){.pose = done->result.pose}, error);
        if (!ok || (i + 1 < self->round.count && done[1].guess.model == number))
            continue;
        const int earlier = own->hits;
        ok = merge_fits(self, number, error);
        // One that looks alike from several sides fills a round with few instances.
        bool has_succeeded = false;
        for (const trial *last = done;
             last > done - ROUND / 2 && last >= self->round.items && last->guess.model == number;
             last--)
            has_succeeded |= last->result.score >= self->limits[number].min_score;
        if (own->hits >= self->models[number].options.max_hits + SPARE_MATCHES ||
            (own->hits == earlier && !has_succeeded))
            own->next = own->end;
    }
    return ok;
}

static bool fit_guesses(matcher *self, lf_error *error)
{
    lf_guesses *guesses = &self->guesses;
    if (guesses->count > 1)
        qsort(guesses->items, (size_t)guesses->count, sizeof *guesses->items, by_model_and_promise);
    for (int model = 0, next = 0; model < self->count; model++) {
        progress *own = &self->progress[model];
        own->tried.count = own->fits.count = own->hits = 0;
        for (own->next = next; next < guesses->count && guesses->items[next].model == model;)
            next++;
        own->end = next;
    }
    bool ok = true;
    do {
        self->round.count = 0;
        for (int model = 0; ok && model < self->count; model++)
            ok = choose_guesses(self, model, error);
        if (ok)
            lf_workers_run(self->workers, run_trial, self, self->round.count);
        ok = ok && conclude_round(self, error) && lf_workers_may_go_on(self->workers, error);
    } while (ok && self->round.count > 0);
    return ok;
}

static bool find(void *context, lf_backend *backend, const AVFrame *frame, const lf_limits *limits,
                 lf_matches *found, lf_error *error)
{
    matcher *self = context;
    self->limits = limits;
    self->guesses.count = self->matches.count = 0;
    *found = (lf_matches){.matches = &self->matches};
    if (self->count == 0)
        return true;
    if (!lf_pyramid_begin(&self->pyramid, frame, error))
        return false;
    lf_pyramid_complete(&self->pyramid, lf_edge_guesser_levels(&self->edges), self->workers);
    bool ok = lf_edge_guesser_run(&self->edges, backend, &self->pyramid, self->models, limits,
                                  &self->guesses, error) &&
              lf_keypoint_guesser_run(&self->keypoints, &self->pyramid, self->workers,
                                      &self->guesses, error) &&
              fit_guesses(self, error);
    for (int model = 0; model < self->count; model++) {
        const progress *own = &self->progress[model];
        for (int i = 0; ok && i < own->fits.count; i++) {
            lf_region match = {.label = model, .score = own->fits.items[i].score};
            lf_model_place_region(&self->models[model], &own->fits.items[i].pose, &match);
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
        lf_fit_nearby(&fitter, lf_model_pose_of_region(fitter.model, region),
                      lf_near_distance(region->bounds), self->limits[region->label].min_score);
    region->score = fit.score;
    if (fit.score > -INFINITY)
        lf_model_place_region(fitter.model, &fit.pose, region);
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

const lf_matcher_kind lf_pose_matcher = {create, destroy, add, fill_plan, find, relocate};
