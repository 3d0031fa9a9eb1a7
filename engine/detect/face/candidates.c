#include "detect/face/candidates.h"

#include "search/nms.h"
#include "search/options.h"

// A sighting that is sure needs no close look, and one that is less than promising gets none.
static const double sure_score = 0.88, promising_score = 0.4;

// A real face is still one when it is made small and is turned a little. Fur and prints owe their
// score to their texture and to chance, and lose it. The agreement of a close look measures that:
// it is the highest mean of its scores at two neighbouring angles.
//
// A near miss needs more of it than a hit does. A hit in a plain view needs none unless it is
// large, and it is huge if its head would cover half the picture's height.
static const double to_promote = 0.73, to_keep_turned = 0.64, to_keep_huge = 0.62,
                    to_keep_large = 0.5;
static const double large_size = 96, huge_share = 0.3;

// Most faces are upright, and the box of one should not swing with the noise in its scores.
static const double upright_bonus = 0.03;

// A frame gets a few close looks, and one more for so many pixels. A look has 32,768 itself.
enum { PIXELS_PER_LOOK = 600000, EXTRA_LOOKS_AT_HITS = 4 };
enum { THOROUGH_PIXELS_PER_LOOK = 4096, FEWEST_THOROUGH_LOOKS = 32, MOST_LOOKS = 2048 };

static bool is_upright(const lf_candidate *face)
{
    return face->up.y < -0.99;
}

static lf_candidate candidate_of(const lf_sighting *seen)
{
    const double *m = seen->view->to_frame.m, scale = hypot(m[1], m[4]);
    lf_candidate face = {seen->centre,     seen->size, seen->score, {-m[1] / scale, -m[4] / scale},
                         seen->view->lift, .look = -1};
    face.is_plain = is_upright(&face) && face.lift == 0;
    return face;
}

// What lies mostly beyond a side is the mirror image of a face, or outside the searched area. The
// views that are not plain are many, and their faintest sightings would be too.
static bool is_of_interest(const lf_candidate *face, const lf_face_rules *rules)
{
    const lf_point middle = lf_rect_centre(rules->area);
    return fabs(face->centre.x - middle.x) <= rules->area.w / 2.0 + face->size / 5 &&
           fabs(face->centre.y - middle.y) <= rules->area.h / 2.0 + face->size / 4 &&
           face->score >= (face->is_plain ? LF_FAINTEST_FACE : promising_score);
}

static bool is_hit(const lf_candidate *face, const lf_face_rules *rules)
{
    return face->score >= fmin(rules->min_score, LF_USUAL_FACE_SCORE);
}

static bool is_plain_hit(const lf_candidate *face, const lf_face_rules *rules)
{
    return face->is_plain && is_hit(face, rules);
}

static int by_rank(const void *first, const void *second)
{
    const lf_candidate *a = first, *b = second;
    return a->rank != b->rank ? (a->rank > b->rank ? -1 : 1) : a->order - b->order;
}

// A hit in a plain view gives way only to a sure one, since any other could still be refuted.
static void sort_by_rank(lf_candidates *faces, const lf_face_rules *rules)
{
    for (int i = 0; i < faces->count; i++) {
        lf_candidate *face = &faces->items[i];
        const double score = face->score + (face->is_plain ? upright_bonus : 0);
        face->rank = score + (score >= sure_score + upright_bonus ? 2 : is_plain_hit(face, rules));
        face->order = i;
    }
    if (faces->count > 1)
        qsort(faces->items, (size_t)faces->count, sizeof *faces->items, by_rank);
}

static lf_nms_box square_of(const lf_candidate *face)
{
    const int side = (int)ceil(face->size);
    return (lf_nms_box){.bounds = {(int)lround(face->centre.x - side / 2.0),
                                   (int)lround(face->centre.y - side / 2.0), side, side}};
}

// Leaves one for each place, by falling rank. A doubtful one within a sure face is a part of that.
static bool suppress(lf_candidates *faces, const lf_face_rules *rules, lf_error *error)
{
    const lf_size extent = lf_rect_size(rules->picture);
    lf_nms all = {0}, sure = {0};
    const bool ok = lf_nms_init(&all, (lf_nms_rule){.max_iou = 0.4}, extent, faces->count, error) &&
                    lf_nms_init(&sure, (lf_nms_rule){1, .suppresses_nested = true}, extent,
                                faces->count, error);
    sort_by_rank(faces, rules);
    int kept = 0;
    for (int i = 0; ok && i < faces->count; i++) {
        const lf_candidate face = faces->items[i];
        const lf_nms_box square = square_of(&face),
                         *around = face.score >= sure_score || is_plain_hit(&face, rules)
                                       ? NULL
                                       : lf_nms_suppressor(&sure, square, INT_MAX);
        if ((around && 2 * around->bounds.w > square.bounds.w) || !lf_nms_keep(&all, square))
            continue;
        if (face.score >= sure_score)
            lf_nms_add(&sure, square, 0);
        faces->items[kept++] = face;
    }
    faces->count = kept;
    lf_nms_free(&all);
    lf_nms_free(&sure);
    return ok;
}

typedef enum {
    TO_REFUTE,  // a hit that is large, or that only one of the many other views shows
    TO_CONFIRM, // a near miss, which may be a face at another angle
    FOR_TILT,   // a hit that stays one in any case
    NEEDLESS
} look_reason;

static look_reason reason_for(const lf_candidate *face, const lf_face_rules *rules)
{
    if (face->score >= sure_score)
        return NEEDLESS;
    if (!is_hit(face, rules))
        return face->score >= promising_score ? TO_CONFIRM : NEEDLESS;
    return face->is_plain && face->size < large_size ? FOR_TILT : TO_REFUTE;
}

// A hit for which no look is left stays a hit.
static bool plan_looks(lf_candidates *faces, lf_sheets *looks, const lf_face_rules *rules,
                       lf_error *error)
{
    const int64_t pixels = lf_rect_area(rules->picture),
                  most = rules->is_thorough
                             ? FFMIN(FEWEST_THOROUGH_LOOKS + pixels / THOROUGH_PIXELS_PER_LOOK,
                                     MOST_LOOKS)
                             : 1 + pixels / PIXELS_PER_LOOK;
    int count = 0;
    for (look_reason reason = TO_REFUTE; reason < NEEDLESS; reason++) {
        for (int i = 0;
             i < faces->count && count < most + (reason == TO_REFUTE ? EXTRA_LOOKS_AT_HITS : 0);
             i++) {
            lf_candidate *face = &faces->items[i];
            if (reason_for(face, rules) != reason)
                continue;
            face->look = count++;
            if (!lf_plan_look(looks, face->centre, face->size, face->lift, error))
                return false;
        }
    }
    return true;
}

bool lf_candidates_choose(lf_candidates *candidates, lf_sheets *looks, const lf_sightings *survey,
                          const lf_face_rules *rules, lf_error *error)
{
    candidates->count = looks->sheets.count = looks->views.count = 0;
    bool ok = true;
    for (int i = 0; ok && i < survey->count; i++) {
        const lf_candidate face = candidate_of(&survey->items[i]);
        ok = !is_of_interest(&face, rules) || lf_list_push(candidates, face, error);
    }
    return ok && suppress(candidates, rules, error) && plan_looks(candidates, looks, rules, error);
}

// What a close look shows in about the place and the size of its face.
typedef struct {
    const lf_candidate *face;
    lf_candidate best;
    double scores[LF_TURNS];
} close_look;

static void note_sighting(close_look *look, int turn, const lf_sighting *seen)
{
    const lf_candidate *face = look->face;
    if (!face || lf_distance(seen->centre, face->centre) > face->size / 2 ||
        seen->size < face->size / 2)
        return;
    lf_candidate other = candidate_of(seen);
    other.rank = other.score + (is_upright(&other) ? upright_bonus : 0);
    look->best = other.rank > look->best.rank ? other : look->best;
    look->scores[turn] = fmax(look->scores[turn], seen->score);
}

static double agreement_of(const close_look *look)
{
    double most = 0;
    for (int turn = 0; turn < LF_TURNS; turn++)
        most = fmax(most, (look->scores[turn] + look->scores[(turn + 1) % LF_TURNS]) / 2);
    return most;
}

static double needed_agreement(const lf_candidate *face, const lf_face_rules *rules)
{
    return !face->is_plain                                                       ? to_keep_turned
           : face->size < large_size                                             ? 0
           : face->size < huge_share * FFMIN(rules->picture.w, rules->picture.h) ? to_keep_large
                                                                                 : to_keep_huge;
}

static void take_look(lf_candidate *face, const close_look *look, const lf_face_rules *rules)
{
    const lf_candidate *best = &look->best;
    const double agreement = agreement_of(look);
    const bool is_refuted = agreement < needed_agreement(face, rules),
               stays = is_plain_hit(face, rules) &&
                       (is_upright(best) || best->score < face->score + upright_bonus);
    if (!is_refuted && !stays && (agreement >= to_promote || best->score > face->score)) {
        face->centre = best->centre;
        face->size = best->size;
        face->up = best->up;
    }
    if (agreement >= to_promote)
        face->score = fmax(face->score, best->score);
    else if (is_refuted)
        face->score = fmin(face->score, agreement);
}

bool lf_candidates_judge(lf_candidates *candidates, const lf_sheets *looks,
                         const lf_sightings *seen, const lf_face_rules *rules, lf_error *error)
{
    close_look *results = lf_alloc((size_t)looks->views.count / LF_TURNS, sizeof *results, error);
    if (!results)
        return false;
    for (int i = 0; i < candidates->count; i++)
        if (candidates->items[i].look >= 0)
            results[candidates->items[i].look].face = &candidates->items[i];
    for (int i = 0; i < seen->count; i++) {
        const int view = (int)(seen->items[i].view - looks->views.items);
        note_sighting(&results[view / LF_TURNS], view % LF_TURNS, &seen->items[i]);
    }
    int kept = 0;
    for (int i = 0; i < candidates->count; i++) {
        lf_candidate face = candidates->items[i];
        if (face.look >= 0)
            take_look(&face, &results[face.look], rules);
        if (is_of_interest(&face, rules))
            candidates->items[kept++] = face;
    }
    candidates->count = kept;
    free(results);
    return suppress(candidates, rules, error);
}
