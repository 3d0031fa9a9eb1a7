#include "detect/plate/plates.h"

#include <glib.h>

// In heights of the characters' line. A plate has a band or a rim at each end, and often a name
// above or below its number.
static const double end_margin = 0.85, side_margin = 0.4;

// A plate of the American kind is twice as wide as high, and its number fills nearly its width.
static const double squat_aspect = 1.8, longest_squat_line = 4.3;

static const double sure_score = 0.95, likely_score = 0.8, part_score = 0.4;

enum { FEWEST_CHARACTERS = 4, MOST_CHARACTERS = 12 };

typedef struct {
    int digits, capitals, small_letters, others; // the last are letters that have no case
} census;

static void add_to_census(census *self, const lf_reading *reading)
{
    for (int i = 0; reading && i < reading->count; i++) {
        const uint32_t code = reading->characters[i].code;
        // These have the same shape in both cases.
        const bool may_be_capital = code < 128 && strchr("coilsuvwxz", (int)code);
        self->digits += g_unichar_isdigit(code) != 0;
        self->capitals += g_unichar_isupper(code) || may_be_capital;
        self->small_letters += g_unichar_islower(code) && !may_be_capital;
        self->others +=
            g_unichar_isalpha(code) && !g_unichar_isupper(code) && !g_unichar_islower(code);
    }
}

static int total_of(census own)
{
    return own.digits + own.capitals + own.small_letters + own.others;
}

static double score_of(census own, float confidence, double aspect)
{
    const int total = total_of(own);
    const bool is_sure = confidence >= LF_SURE_READING;
    if (total > MOST_CHARACTERS || aspect > 9 ||
        (is_sure && own.small_letters >= 2 && own.digits < 3))
        return 0;
    if (total >= FEWEST_CHARACTERS - (own.digits >= 2) && own.digits > 0)
        return is_sure ? sure_score : likely_score;
    // A name in capitals may be a plate that its owner chose, and what cannot be read may be a
    // plate that is blurred or in another script.
    const bool is_likely = is_sure
                               ? total >= FEWEST_CHARACTERS && total <= 8 && own.small_letters == 0
                               : aspect >= 1.8;
    return is_likely ? likely_score : part_score;
}

// Whether the other line is the rest of the same plate: its second row, or what lies beyond an
// emblem.
static bool belong_together(const lf_line_box *own, const lf_line_box *other)
{
    const lf_point middle = lf_line_place(own, lf_line_point(other, other->length / 2, 0));
    const double gap = fabs(middle.x - own->length / 2) - (own->length + other->length) / 2,
                 rise = fabs(middle.y) / ((own->height + other->height) / 2),
                 ratio = fmaxf(own->height, other->height) / fminf(own->height, other->height);
    return rise < 0.5
               ? ratio < 1.7 && gap < 1.2 * own->height
               : rise < 1.6 && ratio < 2.5 && gap < -0.6 * fminf(own->length, other->length) &&
                     other->length < 2.5 * own->length && own->length < 4 * other->length;
}

static lf_rect plate_around(const lf_line_box *box, bool has_second_row)
{
    const double margin = end_margin * box->height, aspect = box->length / box->height,
                 least = 1 + 2 * side_margin,
                 stretch = has_second_row || aspect > longest_squat_line
                               ? least
                               : fmax(least, (aspect + end_margin) / squat_aspect);
    const lf_quad quad = lf_line_quad(box, -margin, box->length + margin, stretch);
    return lf_quad_bounds(&quad);
}

// With the short lines that belong to it.
static lf_plate plate_of(const lf_page *page, int index)
{
    const lf_text_line *line = &page->lines.items[index];
    census alone = {0};
    add_to_census(&alone, line->reading);
    const float confidence = line->reading ? line->reading->confidence : 0;
    const double aspect = line->box.length / line->box.height;
    lf_plate plate = {.text = {index, 0, line->reading ? line->reading->count : 0}};
    lf_cover_line(&plate.region, &line->box);
    plate.region =
        (lf_region){plate_around(&line->box, false), .score = score_of(alone, confidence, aspect),
                    .scale = plate.region.scale};
    for (int i = 0; plate.region.score > 0 && i < page->lines.count; i++) {
        const lf_text_line *other = &page->lines.items[i];
        census both = alone;
        add_to_census(&both, other->reading);
        const double score = score_of(both, confidence, aspect);
        if (i == index || score < LF_PLATE_SCORE || !belong_together(&line->box, &other->box))
            continue;
        plate.region.score = fmax(plate.region.score, score);
        plate.region.bounds = lf_rect_union(plate.region.bounds, plate_around(&other->box, true));
    }
    return plate;
}

static int best_first(const void *first, const void *second)
{
    return lf_best_first(&((const lf_plate *)first)->region, &((const lf_plate *)second)->region);
}

bool lf_find_plates(const lf_page *page, lf_plates *plates, lf_error *error)
{
    for (int i = 0; i < page->lines.count; i++) {
        const lf_plate plate = plate_of(page, i);
        lf_plate *same = plates->items;
        while (same < plates->items + plates->count &&
               !(fmin(same->region.score, plate.region.score) >= LF_PLATE_SCORE &&
                 lf_rect_overlaps(same->region.bounds, plate.region.bounds)))
            same++;
        if (same < plates->items + plates->count) {
            same->region.bounds = lf_rect_union(same->region.bounds, plate.region.bounds);
            same->region.score = fmax(same->region.score, plate.region.score);
            same->text = plate.text.end > same->text.end ? plate.text : same->text;
        } else if (plate.region.score > 0 && !lf_list_push(plates, plate, error)) {
            return false;
        }
    }
    if (plates->count > 1)
        qsort(plates->items, (size_t)plates->count, sizeof(lf_plate), best_first);
    return true;
}
