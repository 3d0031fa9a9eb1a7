#include "detect/pose/keypoint_guesses.h"

enum { STRIP_ROWS = 64, SHORTEST_SIDE = 16, PIXELS_A_KEYPOINT = 250, DOUBTFUL_GUESSES = 24 };
static const double least_likeness = 0.82;

// Some rows of a level, and the pairings of its keypoints.
typedef struct {
    int level, top;
    lf_pairings *pairings; // for each model
} strip;

typedef struct {
    lf_keypoint_guesser *guesser;
    const lf_pyramid *pyramid;
    LF_LIST(strip) strips;
    atomic_bool out_of_memory;
} job;

void lf_keypoint_guesser_free(lf_keypoint_guesser *guesser)
{
    for (int i = 0; i < guesser->models.count; i++)
        lf_views_free(&guesser->models.items[i].views);
    for (int i = 0; i < guesser->scratch.count; i++)
        free(guesser->scratch.items[i].data);
    free(guesser->models.items);
    free(guesser->scratch.items);
}

bool lf_keypoint_guesser_add(lf_keypoint_guesser *guesser, const lf_model *model, int number,
                             const lf_pose_functions *functions, lf_error *error)
{
    lf_viewed_model own = {.model = number};
    const bool ok = lf_views_init(&own.views, model, functions, error) &&
                    lf_list_push(&guesser->models, own, error);
    if (!ok)
        lf_views_free(&own.views);
    return ok;
}

static lf_pairing pairing_of(const lf_keypoint *seen, const lf_view_point *known, int level,
                             double likeness)
{
    const double pixel = 1 << level, cosine = pixel * seen->cosine, sine = pixel * seen->sine;
    const double *slopes = known->slopes;
    return (lf_pairing){
        known->place,
        {seen->place.x * pixel, seen->place.y * pixel},
        {cosine * slopes[0] - sine * slopes[2], cosine * slopes[1] - sine * slopes[3],
         sine * slopes[0] + cosine * slopes[2], sine * slopes[1] + cosine * slopes[3]},
        pixel,
        likeness};
}

static bool pair_up(const lf_pose_functions *functions, const lf_keypoints *seen, int level,
                    const lf_views *views, lf_pairings *pairings, lf_error *error)
{
    if (!lf_list_reserve(pairings, seen->count, error))
        return false;
    for (int first = 0; views->points.count > 0 && first < seen->count; first += LF_QUERIES) {
        const int count = FFMIN(LF_QUERIES, seen->count - first);
        const int8_t *queries[LF_QUERIES];
        lf_nearest nearest[LF_QUERIES];
        for (int i = 0; i < LF_QUERIES; i++)
            queries[i] = seen->items[first + i % count].descriptor;
        functions->find_nearest(queries, views->descriptors.items,
                                lf_divide_up(views->points.count, LF_DESCRIPTOR_BLOCK), nearest);
        for (int i = 0; i < count; i++) {
            const double likeness =
                nearest[i].product / (double)(LF_DESCRIPTOR_LENGTH * LF_DESCRIPTOR_LENGTH);
            if (likeness >= least_likeness)
                pairings->items[pairings->count++] =
                    pairing_of(&seen->items[first + i], &views->points.items[nearest[i].index],
                               level, likeness);
        }
    }
    return true;
}

static void pair_strip(void *context, int index, int thread)
{
    job *self = context;
    const strip *own = &self->strips.items[index];
    const lf_pyramid_level *level = &self->pyramid->levels[own->level];
    const lf_pose_functions *functions = self->pyramid->functions->pose;
    const int bottom = FFMIN(own->top + STRIP_ROWS, level->size.height);
    // The coarser levels are small, and can afford more.
    const lf_keypoint_request request = {
        functions,
        level->planes[0],
        NULL,
        level->stride,
        level->size,
        own->top,
        bottom,
        .most =
            level->size.width * (bottom - own->top) * (own->level ? 2 : 1) / PIXELS_A_KEYPOINT + 1};
    lf_keypoints seen = {0};
    lf_error error;
    bool ok = lf_find_keypoints(&request, &self->guesser->scratch.items[thread], &seen, &error);
    for (int i = 0; ok && i < self->guesser->models.count; i++)
        ok = pair_up(functions, &seen, own->level, &self->guesser->models.items[i].views,
                     &own->pairings[i], &error);
    free(seen.items);
    if (!ok)
        self->out_of_memory = true;
}

static bool list_strips(job *self, lf_error *error)
{
    for (int level = 0; level < self->pyramid->level_count; level++) {
        const lf_size size = self->pyramid->levels[level].size;
        for (int top = 0; FFMIN(size.width, size.height) >= SHORTEST_SIDE && top < size.height;
             top += STRIP_ROWS) {
            if (!lf_list_push(&self->strips, ((strip){level, top, NULL}), error) ||
                !(self->strips.items[self->strips.count - 1].pairings =
                      lf_alloc((size_t)self->guesser->models.count, sizeof(lf_pairings), error)))
                return false;
        }
    }
    return true;
}

bool lf_keypoint_guesser_run(lf_keypoint_guesser *guesser, const lf_pyramid *pyramid,
                             lf_workers *workers, lf_guesses *guesses, lf_error *error)
{
    if (guesser->models.count == 0)
        return true;
    job self = {guesser, .pyramid = pyramid};
    bool ok = list_strips(&self, error);
    while (ok && guesser->scratch.count < lf_workers_count(workers))
        ok = lf_list_push(&guesser->scratch, (lf_scratch_block){0}, error);
    if (ok)
        lf_workers_run(workers, pair_strip, &self, self.strips.count);
    ok = ok && (!self.out_of_memory || lf_fail_memory(error));
    lf_pairings all = {0};
    for (int model = 0; model < guesser->models.count; model++) {
        all.count = 0;
        for (int i = 0; i < self.strips.count && self.strips.items[i].pairings; i++) {
            ok = ok && lf_list_append(&all, &self.strips.items[i].pairings[model], error);
            free(self.strips.items[i].pairings[model].items);
        }
        ok = ok && lf_find_consensus(&all, lf_rect_size(pyramid->area),
                                     guesser->models.items[model].model, DOUBTFUL_GUESSES, guesses,
                                     error);
    }
    for (int i = 0; i < self.strips.count; i++)
        free(self.strips.items[i].pairings);
    free(self.strips.items);
    free(all.items);
    return ok;
}
