#include "track/trail.h"

#include "frame/format.h"

// An alignment gains 1 for each equal character, and loses this for each other one or gap.
enum { PENALTY = 2, SHORTEST_ANCHOR = 6, SHORTEST_DISTINCT = 6, SURE_FRAGMENT = 4 };

// A line that scores this share of the text's length has the text, wherever it is.
static const double whole_share = 0.7;

// In seconds: a line that has changed this lately may be fading into the text, for this long at
// most.
static const double fresh_age = 0.4, longest_fade = 1;

// In its heights: how far a text is followed by its neighbours alone as it slides out of a view.
static const double longest_slide = 1.3;

// A line is in a region's row if their middles are within this share of the sum of their heights.
static const double row_reach = 0.35;

typedef struct {
    uint16_t codes[2 * LF_LONGEST_TRAIL];
    int indices[2 * LF_LONGEST_TRAIL]; // in the reading
    int count;
} folded;

static void fold_span(folded *text, const lf_page *page, lf_text_span span)
{
    text->count = 0;
    for (int i = span.first; i < span.end && text->count < LF_COUNT(text->codes); i++) {
        text->codes[text->count] =
            lf_fold(page->lines.items[span.line].reading->characters[i].code);
        text->indices[text->count] = i;
        text->count += text->codes[text->count] != 0;
    }
}

void lf_trail_take_text(lf_trail *trail, const lf_page *page, const lf_region *hit)
{
    folded text;
    fold_span(&text, page, page->matches.items[hit->variant]);
    trail->count = FFMIN(text.count, LF_LONGEST_TRAIL);
    memcpy(trail->codes, text.codes, (size_t)trail->count * sizeof *text.codes);
}

int lf_trail_surplus(const lf_trail *trail, const lf_page *page, const lf_region *hit)
{
    folded text;
    fold_span(&text, page, page->matches.items[hit->variant]);
    for (int first = 0; first + trail->count <= text.count; first++)
        if (memcmp(&text.codes[first], trail->codes, (size_t)trail->count * sizeof *text.codes) ==
            0)
            return FFMIN(text.count, LF_LONGEST_TRAIL) - trail->count;
    return -1;
}

static lf_point start_of(const lf_text_line *line)
{
    return lf_line_point(&line->box, 0, 0);
}

// Lines above and below are more likely to be in the same view than those beside it.
static double distance_to(const lf_text_line *line, lf_point point)
{
    const lf_point place = lf_line_place(&line->box, point);
    return fabs(place.y) + 4 * fmax(fmax(-place.x, place.x - line->box.length), 0);
}

void lf_trail_move(lf_trail *trail, const lf_page *page, const lf_region *region, double time)
{
    const lf_point centre = lf_region_centre(region);
    double distances[LF_ANCHORS];
    for (int k = 0; k < LF_ANCHORS; k++) {
        trail->anchors[k].hash = 0;
        distances[k] = INFINITY;
    }
    for (const lf_text_line *line = page->lines.items; line < page->lines.items + page->lines.count;
         line++) {
        if (!line->reading || line->reading->count < SHORTEST_ANCHOR ||
            line->reading->confidence < LF_SURE_READING)
            continue;
        lf_anchor anchor = {line->reading->hash, start_of(line)};
        double distance = distance_to(line, centre);
        for (int k = 0; k < LF_ANCHORS; k++)
            if (distance < distances[k]) {
                FFSWAP(lf_anchor, anchor, trail->anchors[k]);
                FFSWAP(double, distance, distances[k]);
            }
    }
    if (!region->is_unrecognised) {
        trail->read_centre = centre;
        trail->read_time = time;
    }
}

// How far the nearest anchor that is still there has moved.
static lf_point find_shift(const lf_trail *trail, const lf_page *page)
{
    lf_point shift = {0};
    double least = INFINITY;
    for (int k = 0; k < LF_ANCHORS && least == INFINITY; k++) {
        const lf_anchor *anchor = &trail->anchors[k];
        for (int i = 0; anchor->hash && i < page->lines.count; i++) {
            const lf_text_line *line = &page->lines.items[i];
            const lf_point start = start_of(line);
            if (line->reading && line->reading->hash == anchor->hash &&
                lf_distance(start, anchor->start) < least) {
                least = lf_distance(start, anchor->start);
                shift = (lf_point){start.x - anchor->start.x, start.y - anchor->start.y};
            }
        }
    }
    return shift;
}

typedef struct {
    int score;
    int first, end; // in the other text, of all that would be the trail's if it went on
} alignment;

// Smith and Waterman's best local alignment.
static alignment align(const lf_trail *trail, const folded *text)
{
    struct cell {
        int score, first; // where the trail would begin
    } column[LF_LONGEST_TRAIL + 1] = {{0}};
    alignment best = {0};
    for (int i = 0; i < text->count; i++) {
        struct cell diagonal = {0};
        for (int k = 0; k < trail->count; k++) {
            struct cell own = {diagonal.score + (trail->codes[k] == text->codes[i] ? 1 : -PENALTY),
                               diagonal.score ? diagonal.first : i - k};
            diagonal = column[k + 1];
            const struct cell gap = column[k].score > diagonal.score ? column[k] : diagonal;
            own = gap.score - PENALTY > own.score ? (struct cell){gap.score - PENALTY, gap.first}
                                                  : own;
            column[k + 1] = own.score > 0 ? own : (struct cell){0};
            if (own.score > best.score)
                best = (alignment){own.score, FFMAX(own.first, 0),
                                   FFMIN(i + trail->count - k, text->count)};
        }
    }
    return best;
}

static bool is_excepted(const lf_page *page, lf_text_span span)
{
    for (int i = 0; i < page->exceptions.count; i++) {
        const lf_text_span *own = &page->exceptions.items[i];
        if (own->line == span.line &&
            2 * (FFMIN(own->end, span.end) - FFMAX(own->first, span.first)) > span.end - span.first)
            return true;
    }
    return false;
}

enum { TRIGRAM_HASHES = 1024 };

static unsigned hash_of_trigram(const uint16_t *codes)
{
    return (codes[0] * 961U + codes[1] * 31U + codes[2]) % TRIGRAM_HASHES;
}

// Each error in an alignment costs as much as the two trigrams that it breaks. So a score is at
// most two more than the number of the text's trigrams that the trail has too.
static int most_score(const bool in_trail[TRIGRAM_HASHES], const folded *text)
{
    _Static_assert(PENALTY >= 2, "the bound needs that");
    int score = 2;
    for (int i = 0; i + 2 < text->count; i++)
        score += in_trail[hash_of_trigram(&text->codes[i])];
    return score;
}

// The best line that has nearly all of the text, and of equal ones the nearest.
static bool find_whole(const lf_trail *trail, const lf_page *page, lf_region *region)
{
    const lf_point expected = lf_region_centre(region);
    const int needed = (int)ceil(whole_share * trail->count);
    double most = -INFINITY;
    bool in_trail[TRIGRAM_HASHES] = {0};
    for (int i = 0; i + 2 < trail->count; i++)
        in_trail[hash_of_trigram(&trail->codes[i])] = true;
    for (int i = 0; trail->count >= SHORTEST_DISTINCT && i < page->lines.count; i++) {
        const lf_reading *reading = page->lines.items[i].reading;
        if (!reading || reading->count < needed)
            continue;
        folded text;
        fold_span(&text, page, (lf_text_span){i, 0, reading->count});
        if (most_score(in_trail, &text) < needed)
            continue;
        const alignment found = align(trail, &text);
        if (found.score < needed || found.end <= found.first)
            continue;
        const lf_text_span span = {i, text.indices[found.first], text.indices[found.end - 1] + 1};
        lf_region moved = *region;
        lf_cover_span(&moved, page, span);
        const double merit =
            found.score - lf_distance(lf_region_centre(&moved), expected) / LF_MAX_SIDE;
        if (merit > most && !is_excepted(page, span)) {
            most = merit;
            *region = moved;
        }
    }
    return most > -INFINITY;
}

// The characters of a line that lie in the region. The span's line is -1 if the line does not.
static lf_text_span span_under(const lf_page *page, int index, const lf_region *region)
{
    const lf_text_line *line = &page->lines.items[index];
    const lf_quad outline = lf_region_outline(region);
    const lf_point left = lf_line_place(&line->box,
                                        lf_between(outline.corners[0], outline.corners[3], 0.5)),
                   right = lf_line_place(&line->box,
                                         lf_between(outline.corners[1], outline.corners[2], 0.5));
    const double from = fmin(left.x, right.x), to = fmax(left.x, right.x);
    if (fabs(left.y + right.y) / 2 >
            row_reach * (lf_quad_shorter_side(&outline) + line->box.height) ||
        to < line->box.height / 2 || from > line->box.length - line->box.height / 2)
        return (lf_text_span){-1, 0, 0};
    lf_text_span span = {index, 0, 0};
    for (int i = 0; line->reading && i < line->reading->count; i++) {
        const double place = line->reading->characters[i].place;
        span.first += place < from + line->box.height / 4;
        span.end += place < to - line->box.height / 4;
    }
    span.end = FFMAX(span.end, span.first);
    return span;
}

// In the order of their weight.
typedef enum {
    NOTHING,
    OTHER_TEXT,
    CHANGING_TEXT,
    UNREADABLE,
    FRAGMENT,
    ALL_OF_IT,
    EXCEPTED
} evidence;

static evidence judge_span(const lf_trail *trail, const lf_page *page, lf_text_span span,
                           double time)
{
    const lf_text_line *line = &page->lines.items[span.line];
    folded text;
    fold_span(&text, page, span);
    const int score = align(trail, &text).score;
    int prefix = 0;
    while (prefix < FFMIN(text.count, trail->count) && text.codes[prefix] == trail->codes[prefix])
        prefix++;
    float confidence = 0;
    for (int i = span.first; i < span.end; i++)
        confidence += line->reading->characters[i].confidence / (float)(span.end - span.first);
    if (is_excepted(page, span))
        return EXCEPTED;
    if (score == trail->count && text.count == trail->count)
        return ALL_OF_IT;
    // What is typed may be followed by a caret, or by the text into which it is inserted.
    if (prefix >= 2 ||
        (score >= FFMAX(FFMIN(text.count - 1, SURE_FRAGMENT), 1) && 3 * score >= text.count))
        return FRAGMENT;
    if (!line->reading || line->reading->count == 0 ||
        (text.count > 0 && confidence < LF_SURE_READING))
        return UNREADABLE;
    return text.count == 0                       ? NOTHING
           : fabs(time - line->time) < fresh_age ? CHANGING_TEXT
                                                 : OTHER_TEXT;
}

bool lf_trail_find(const lf_trail *trail, const lf_page *page, double time, bool was_just_seen,
                   lf_region *region)
{
    lf_region_shift(region, find_shift(trail, page));
    evidence most = NOTHING;
    for (int i = 0; i < page->lines.count; i++) {
        const lf_text_span span = span_under(page, i, region);
        const evidence own = span.line < 0 ? NOTHING : judge_span(trail, page, span, time);
        most = FFMAX(most, own);
    }
    region->is_unrecognised = false;
    if (most == ALL_OF_IT || find_whole(trail, page, region) || most == FRAGMENT)
        return true;
    const lf_quad outline = lf_region_outline(region);
    const double slide = lf_distance(lf_region_centre(region), trail->read_centre);
    const bool is_near = slide <= longest_slide * lf_quad_shorter_side(&outline),
               is_recent = fabs(time - trail->read_time) < longest_fade;
    region->is_unrecognised = true;
    return (most == UNREADABLE && (is_near || is_recent)) ||
           (most == CHANGING_TEXT && is_recent && was_just_seen) ||
           (most == NOTHING && is_near && slide >= 2);
}
