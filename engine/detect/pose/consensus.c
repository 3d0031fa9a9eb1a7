#include "detect/pose/consensus.h"

#include "core/linear.h"
#include "search/rect_index.h"

// In pixels of a keypoint's level: how far its own pose is trusted, and how well it is placed.
enum { NEIGHBOURHOOD = 40, PLACE_DOUBT = 2, GROWTH_ROUNDS = 4 };
// How far its slopes may be off, as a share.
static const double slope_doubt = 0.25;

typedef struct {
    int index;
    double support;
} seed;

typedef struct {
    const lf_pairing *all;
    int count;
    bool *is_taken; // by an earlier guess
} vote;

static lf_warp own_pose(const lf_pairing *pairing)
{
    const double *slopes = pairing->slopes;
    const lf_point from = pairing->from, to = pairing->to;
    return (lf_warp){{slopes[0], slopes[1], to.x - slopes[0] * from.x - slopes[1] * from.y,
                      slopes[2], slopes[3], to.y - slopes[2] * from.x - slopes[3] * from.y, 0, 0,
                      1}};
}

static bool have_like_slopes(const lf_pairing *a, const lf_pairing *b, double share)
{
    double difference = 0, size = 0;
    for (int i = 0; i < 4; i++) {
        difference += (a->slopes[i] - b->slopes[i]) * (a->slopes[i] - b->slopes[i]);
        size += a->slopes[i] * a->slopes[i] + b->slopes[i] * b->slopes[i];
    }
    return difference <= share * share * size / 2;
}

// Those of neighbours intersect.
static lf_rect surroundings_of(const lf_pairing *pairing)
{
    return lf_rect_grow((lf_rect){(int)pairing->to.x, (int)pairing->to.y, 0, 0},
                        (int)(NEIGHBOURHOOD * pairing->pixel / 2));
}

// Its likeness, and one for each neighbour in its level that its pose explains.
static double support_of(const lf_pairing *level, const lf_rect_index *index, const lf_pairing *own)
{
    const lf_warp pose = own_pose(own);
    const double reach = NEIGHBOURHOOD * own->pixel;
    double support = own->likeness;
    for (lf_nearby near = lf_rect_index_near(index, surroundings_of(own)); lf_nearby_next(&near);) {
        const lf_pairing *other = &level[near.number];
        if (!have_like_slopes(own, other, 2 * slope_doubt))
            continue;
        const double distance = lf_distance(own->to, other->to), doubt = PLACE_DOUBT * own->pixel;
        support += distance > 2 * doubt && distance < reach &&
                   lf_distance(lf_warp_apply(&pose, other->from), other->to) <
                       doubt + slope_doubt * distance;
    }
    return support;
}

static bool find_support(const vote *self, lf_size area, seed *seeds, lf_error *error)
{
    for (int first = 0, end = 0; first < self->count; first = end) {
        const lf_pairing *level = &self->all[first];
        while (end < self->count && self->all[end].pixel == level->pixel)
            end++;
        lf_rect_index index;
        if (!lf_rect_index_init(&index, area, end - first, error))
            return false;
        for (int i = first; i < end; i++)
            lf_rect_index_add(&index, i - first, surroundings_of(&self->all[i]));
        for (int i = first; i < end; i++)
            seeds[i] = (seed){i, support_of(level, &index, &self->all[i])};
        lf_rect_index_free(&index);
    }
    return true;
}

// A pose that grows from one pairing.
typedef struct {
    const lf_pairing *seed;
    lf_warp pose;
    lf_point middle; // of those that agree, in the picture
    double reach;    // of those, from there
    int count;
} cluster;

static bool agrees(const cluster *self, const lf_pairing *other)
{
    const double pixel = fmax(self->seed->pixel, other->pixel),
                 beyond = lf_distance(self->middle, other->to) - self->reach;
    return beyond < NEIGHBOURHOOD * self->seed->pixel + self->reach &&
           have_like_slopes(self->seed, other, (self->count > 1 ? 3 : 2) * slope_doubt) &&
           lf_distance(lf_warp_apply(&self->pose, other->from), other->to) <
               PLACE_DOUBT * pixel + slope_doubt * fmax(beyond, 0) + 0.03 * self->reach;
}

// Least squares about the seed. Where the others say little, its slopes and no taper are assumed.
static bool grow(const vote *all, cluster *self)
{
    const lf_pairing *own = self->seed;
    const double unit = NEIGHBOURHOOD * own->pixel,
                 scale =
                     sqrt(fabs(own->slopes[0] * own->slopes[3] - own->slopes[1] * own->slopes[2]));
    lf_equations equations = {.count = LF_MOST_UNKNOWNS};
    lf_point sum = {0, 0};
    double squares = 0;
    int count = 0;
    for (int i = 0; i < all->count; i++) {
        const lf_pairing *other = &all->all[i];
        if (!agrees(self, other))
            continue;
        const double x = (other->from.x - own->from.x) * scale / unit,
                     y = (other->from.y - own->from.y) * scale / unit,
                     u = (other->to.x - own->to.x) / unit, v = (other->to.y - own->to.y) / unit,
                     weight = unit * unit / (other->pixel * other->pixel);
        lf_equations_add(&equations, (double[]){x, y, 1, 0, 0, 0, -x * u, -y * u}, u, weight);
        lf_equations_add(&equations, (double[]){0, 0, 0, x, y, 1, -x * v, -y * v}, v, weight);
        sum = (lf_point){sum.x + u, sum.y + v};
        squares += u * u + v * v;
        count++;
    }
    static const int entries[6] = {0, 1, 3, 4, 6, 7};
    for (int i = 0; i < 6; i++) {
        const double weight = (i < 4 ? 2 : 32) / (slope_doubt * slope_doubt);
        equations.matrix[entries[i]][entries[i]] += weight;
        equations.right[entries[i]] += i < 4 ? weight * own->slopes[i] / scale : 0;
    }
    if (count < 2 || !lf_equations_solve(&equations))
        return false;
    lf_warp local = {.m[8] = 1};
    memcpy(local.m, equations.right, sizeof equations.right);
    const double inwards = scale / unit;
    const lf_point mean = {sum.x / count, sum.y / count};
    const bool has_grown = count > self->count;
    *self = (cluster){own,
                      lf_warp_join(lf_warp_join(lf_warp_scaling(inwards, inwards,
                                                                (lf_point){-own->from.x * inwards,
                                                                           -own->from.y * inwards}),
                                                local),
                                   lf_warp_scaling(unit, unit, own->to)),
                      {own->to.x + unit * mean.x, own->to.y + unit * mean.y},
                      unit * sqrt(2 * fmax(squares / count - mean.x * mean.x - mean.y * mean.y, 0)),
                      count};
    return has_grown;
}

static lf_guess guess_from(const vote *self, const lf_pairing *own, int model)
{
    cluster grown = {own, own_pose(own), own->to, 0, 1};
    for (int round = 0; round < GROWTH_ROUNDS && grow(self, &grown);)
        round++;
    for (int i = 0; grown.count > 3 && i < self->count; i++)
        self->is_taken[i] |= agrees(&grown, &self->all[i]);
    return (lf_guess){model, grown.pose, grown.count + own->likeness, PLACE_DOUBT * own->pixel};
}

static int best_supported_first(const void *first, const void *second)
{
    const seed *a = first, *b = second;
    return a->support != b->support ? FFDIFFSIGN(b->support, a->support) : a->index - b->index;
}

bool lf_find_consensus(const lf_pairings *pairings, lf_size area, int model, int most,
                       lf_guesses *guesses, lf_error *error)
{
    const vote self = {pairings->items, pairings->count,
                       lf_alloc((size_t)pairings->count, sizeof(bool), error)};
    seed *seeds = lf_alloc((size_t)self.count, sizeof *seeds, error);
    bool ok = self.is_taken && seeds && find_support(&self, area, seeds, error);
    if (ok)
        qsort(seeds, (size_t)self.count, sizeof *seeds, best_supported_first);
    for (int i = 0; ok && most > 0 && i < self.count; i++) {
        if (self.is_taken[seeds[i].index])
            continue;
        ok = lf_list_push(guesses, guess_from(&self, &self.all[seeds[i].index], model), error);
        // Those that many agree on do not use up the chances of others.
        most -= seeds[i].support < 5;
    }
    free(seeds);
    free(self.is_taken);
    return ok;
}
