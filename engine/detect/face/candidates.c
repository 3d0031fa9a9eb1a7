#include "detect/face/candidates.h"

#include "search/nms.h"
#include "search/options.h"

// A sighting that is sure needs no look at other angles, and one that is less than promising gets
// none unless the search is thorough.
static const double sure_score = 0.88, promising_score = 0.4;

// A real face is still one when it is made smaller or is turned a little. Fur and prints owe their
// score to their texture and to chance, and lose it. The agreement of a look measures that: it is
// the highest mean of the scores in two neighbouring views.
//
// A near miss needs more of it than a hit does, and a hit in a plain view needs none. But whatever
// is large, so that its head would cover about half the picture's height, needs more. A large hit
// may also get it from a look at two sizes, which a partly covered face passes more easily,
// but the mean of its score and its agreement has to reach the limit.
typedef struct {
    double to_promote, to_keep_turned, to_keep_plain;
} demands;

static const demands of_small = {0.73, 0.64, 0}, of_large = {0.8, 0.75, 0.45};
static const double large_share = 0.25, least_large_size = 96, sure_large_score = 0.9;

// Most faces are upright, and the box of one should not swing with the noise in its scores.
static const double upright_bonus = 0.03;

// A frame gets a few close looks, and one more for so many pixels. A look has 32,768 itself.
enum { PIXELS_PER_LOOK = 600000, EXTRA_LOOKS_AT_HITS = 4 };
enum { THOROUGH_PIXELS_PER_LOOK = 2048, FEWEST_THOROUGH_LOOKS = 32, MOST_LOOKS = 2048 };

static lf_candidate candidate_of(const lf_sighting *seen)
{
    return (lf_candidate){seen->place, seen->score, seen->place.turn == 0 && seen->place.lift == 0,
                          .looks = {-1, -1}};
}

static bool is_promising(const lf_candidate *face, const lf_face_rules *rules)
{
    return face->score >= (rules->is_thorough ? LF_FAINTEST_SIGHTING : promising_score);
}

// Much that is next to its mirror image looks like a face, at one angle or another.
static bool is_on_mirror(const lf_candidate *face, const lf_face_rules *rules)
{
    return fmin(face->place.centre.x, rules->picture.w - face->place.centre.x) <
           face->place.size / 5;
}

// What lies mostly beyond a side is the mirror image of a face, or outside the searched area. The
// views that are not plain are many, and their faintest sightings would be too.
static bool is_of_interest(const lf_candidate *face, const lf_face_rules *rules)
{
    const lf_point middle = lf_rect_centre(rules->area);
    return fabs(face->place.centre.x - middle.x) <= rules->area.w / 2.0 + face->place.size / 5 &&
           fabs(face->place.centre.y - middle.y) <= rules->area.h / 2.0 + face->place.size / 4 &&
           (face->is_plain ? face->score >= LF_FAINTEST_FACE
                           : is_promising(face, rules) && !is_on_mirror(face, rules));
}

// Raising the limit makes hits into near misses, but does not change what is looked at.
static double limit_of(const lf_face_rules *rules)
{
    return fmin(rules->min_score, LF_USUAL_FACE_SCORE);
}

static bool is_hit(const lf_candidate *face, const lf_face_rules *rules)
{
    return face->score >= limit_of(rules);
}

static bool is_plain_hit(const lf_candidate *face, const lf_face_rules *rules)
{
    return face->is_plain && is_hit(face, rules);
}

static bool is_large(const lf_candidate *face, const lf_face_rules *rules)
{
    return face->place.size >=
           fmax(large_share * FFMIN(rules->picture.w, rules->picture.h), least_large_size);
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
    const int side = (int)ceil(face->place.size);
    return (lf_nms_box){.bounds = {(int)lround(face->place.centre.x - side / 2.0),
                                   (int)lround(face->place.centre.y - side / 2.0), side, side}};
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

// In the order in which they are served.
typedef enum {
    TO_REFUTE,  // a hit that is large, or that only one of the many other views shows
    TO_CONFIRM, // a near miss, which may be a face at another angle
    FOR_TILT,   // a hit that stays one in any case
    NEEDLESS
} look_reason;

static look_reason reason_for(const lf_candidate *face, lf_look_kind kind,
                              const lf_face_rules *rules)
{
    if (kind == LF_AT_TWO_SIZES)
        return is_hit(face, rules) && is_large(face, rules) && face->score < sure_large_score
                   ? TO_REFUTE
                   : NEEDLESS;
    if (face->score >= sure_score)
        return NEEDLESS;
    if (!is_hit(face, rules))
        return is_promising(face, rules) ? TO_CONFIRM : NEEDLESS;
    return face->is_plain && !is_large(face, rules) ? FOR_TILT : TO_REFUTE;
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
    bool ok = true;
    for (look_reason reason = TO_REFUTE; reason < NEEDLESS; reason++) {
        for (int i = 0;
             i < faces->count && count < most + (reason == TO_REFUTE ? EXTRA_LOOKS_AT_HITS : 0);
             i++) {
            lf_candidate *face = &faces->items[i];
            for (lf_look_kind kind = 0; ok && kind < LF_LOOK_KINDS; kind++) {
                if (reason_for(face, kind, rules) == reason) {
                    face->looks[kind] = count++;
                    ok = lf_plan_look(looks, &face->place, kind, error);
                }
            }
        }
    }
    return ok;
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
    const lf_face_place *face;
    lf_candidate best;
    double scores[LF_TURNS]; // by view
} look_result;

static void note_sighting(look_result *look, const lf_sighting *seen)
{
    const lf_face_place *face = look->face;
    if (lf_distance(seen->place.centre, face->centre) > face->size / 2 ||
        seen->place.size < face->size / 2)
        return;
    lf_candidate other = candidate_of(seen);
    other.rank = other.score + (other.place.turn == 0 ? upright_bonus : 0);
    look->best = other.rank > look->best.rank ? other : look->best;
    double *score = &look->scores[lf_place_in_look(seen->view)];
    *score = fmax(*score, seen->score);
}

// It is 0 without a look.
static double agreement_of(const look_result *results, int look)
{
    double most = 0;
    for (int i = 0; look >= 0 && i < LF_TURNS; i++)
        most = fmax(most, (results[look].scores[i] + results[look].scores[(i + 1) % LF_TURNS]) / 2);
    return most;
}

// `support` is the better agreement of its looks.
static bool is_refuted(const lf_candidate *face, double support, const lf_face_rules *rules)
{
    const demands *needed = is_large(face, rules) ? &of_large : &of_small;
    const double leniency = LF_USUAL_FACE_SCORE - limit_of(rules);
    return support + leniency < (face->is_plain ? needed->to_keep_plain : needed->to_keep_turned) ||
           (face->looks[LF_AT_TWO_SIZES] >= 0 && (face->score + support) / 2 < limit_of(rules));
}

static void take_looks(lf_candidate *face, const look_result *results, const lf_face_rules *rules)
{
    const int at_angles = face->looks[LF_AT_ALL_ANGLES], at_sizes = face->looks[LF_AT_TWO_SIZES];
    if (at_angles < 0 && at_sizes < 0)
        return;
    const bool is_small = !is_large(face, rules);
    const lf_candidate best = at_angles < 0 ? (lf_candidate){0} : results[at_angles].best;
    double agreement = agreement_of(results, at_angles);
    // A face in profile often shows at its own angle only. There the survey is the second opinion.
    if (is_small && best.place.turn == face->place.turn)
        agreement = fmax(agreement, fmin((face->score + best.score) / 2, best.score));
    if (is_refuted(face, fmax(agreement, agreement_of(results, at_sizes)), rules)) {
        // As a near miss, a large one could still draw a track to itself.
        face->score = is_small ? fmin(face->score, agreement) : 0;
        return;
    }
    const bool is_promoted = agreement >= (is_small ? of_small : of_large).to_promote &&
                             !is_on_mirror(&best, rules),
               stays = is_plain_hit(face, rules) &&
                       (best.place.turn == 0 || best.score < face->score + upright_bonus);
    if (!stays && (is_promoted || best.score > face->score))
        face->place = best.place;
    if (is_promoted)
        face->score = fmax(face->score, best.score);
}

bool lf_candidates_judge(lf_candidates *candidates, const lf_sheets *looks,
                         const lf_sightings *seen, const lf_face_rules *rules, lf_error *error)
{
    look_result *results =
        lf_alloc((size_t)looks->sheets.count * LF_LOOKS_IN_SHEET, sizeof *results, error);
    if (!results)
        return false;
    for (int i = 0; i < candidates->count; i++)
        for (lf_look_kind kind = 0; kind < LF_LOOK_KINDS; kind++)
            if (candidates->items[i].looks[kind] >= 0)
                results[candidates->items[i].looks[kind]].face = &candidates->items[i].place;
    for (int i = 0; i < seen->count; i++) {
        const lf_sighting *own = &seen->items[i];
        note_sighting(&results[own->sheet * LF_LOOKS_IN_SHEET + own->view->picture], own);
    }
    int kept = 0;
    for (int i = 0; i < candidates->count; i++) {
        lf_candidate face = candidates->items[i];
        take_looks(&face, results, rules);
        if (face.score >= LF_FAINTEST_FACE && is_of_interest(&face, rules))
            candidates->items[kept++] = face;
    }
    candidates->count = kept;
    free(results);
    return suppress(candidates, rules, error);
}
