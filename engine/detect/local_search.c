#include "detect/local_search.h"

// The products that a look around may cost. Beyond that, it tries a grid and climbs from there.
static const double look_budget = 4e7;

// What compression and white balance leave of a gray surface's chroma, squared.
static const double chroma_noise = 2 * 4 * 4;

void lf_local_search_open(lf_local_search *search, lf_rect box, int reach)
{
    lf_error error;
    search->area = lf_rect_grow(box, reach);
    search->stride = search->area.w + LF_ROW_SLACK;
    search->levels = lf_alloc((size_t)search->stride, (size_t)search->area.h, &error);
    search->out_of_memory = !search->levels;
    const lf_format format = lf_format_of(search->options.frame);
    const lf_rect seen = lf_rect_intersect(search->area, search->options.search_area);
    if (search->levels && lf_rect_area(seen) > 0)
        lf_gray_levels(
            search->options.functions,
            &search->levels[(seen.y - search->area.y) * search->stride + seen.x - search->area.x],
            search->stride, search->options.frame, &format, seen);
}

bool lf_local_search_close(lf_local_search *search)
{
    free(search->levels);
    search->levels = NULL;
    return !search->out_of_memory;
}

static const lf_sized *sized_for(lf_local_search *search, lf_rect box)
{
    const lf_sized *sized =
        search->out_of_memory ? NULL : lf_scaled_template_sized(search->options.scaled, box);
    search->out_of_memory = !sized;
    return sized;
}

// The sums of a part of the pattern, given in its own coordinates.
static lf_pattern part_of(const lf_pattern *pattern, lf_rect part)
{
    lf_pattern sums = {.count = pattern->mask ? 0 : lf_rect_area(part)};
    for (int y = part.y; y < part.y + part.h; y++) {
        const ptrdiff_t first = (ptrdiff_t)y * pattern->width + part.x;
        uint32_t count = 0, sum = 0, squares = 0;
        for (int x = 0; x < part.w; x++) {
            sum += pattern->levels[first + x];
            squares += (uint16_t)(pattern->levels[first + x] * pattern->levels[first + x]);
        }
        for (int x = 0; pattern->mask && x < part.w; x++)
            count += pattern->mask[first + x];
        sums.count += count;
        sums.sum += sum;
        sums.squares += squares;
    }
    return sums;
}

// Minus infinity for a place that may not be tried.
static double score_at(const lf_local_search *search, const lf_sized *sized, lf_rect box)
{
    const lf_rect seen = lf_rect_intersect(box, search->options.search_area);
    const lf_rect core = {box.x + sized->core.x, box.y + sized->core.y, sized->core.w,
                          sized->core.h};
    const bool is_whole = lf_rect_area(lf_rect_intersect(core, seen)) == lf_rect_area(core);
    const int64_t area = lf_rect_area(box);
    if (lf_rect_area(lf_rect_intersect(box, search->area)) < area ||
        (!is_whole && (!search->options.partial || lf_rect_area(seen) < (area + 1) / 2)))
        return -INFINITY;
    const lf_pattern part =
        is_whole
            ? sized->pattern
            : part_of(&sized->pattern, (lf_rect){seen.x - box.x, seen.y - box.y, seen.w, seen.h});
    if (lf_pattern_is_flat(&part))
        return -INFINITY;
    const uint8_t *window =
        &search->levels[(box.y - search->area.y) * search->stride + box.x - search->area.x];
    return lf_score(search->options.method, &part,
                    search->options.functions->sum->sums(window, search->stride, &sized->weights));
}

static void try_place(const lf_local_search *search, const lf_sized *sized, lf_region *best, int x,
                      int y)
{
    const lf_rect rect = {x, y, best->bounds.w, best->bounds.h};
    const double score = score_at(search, sized, rect);
    if (score > best->score) {
        best->bounds = rect;
        best->score = score;
    }
}

// Moves to the best neighbour within `limits` until there is none.
static lf_region climb(const lf_local_search *search, const lf_sized *sized, lf_region box,
                       lf_rect limits)
{
    for (lf_rect tried = {0};
         !tried.w || box.bounds.x != tried.x + 1 || box.bounds.y != tried.y + 1;) {
        const lf_rect around = {box.bounds.x - 1, box.bounds.y - 1, 3, 3};
        for (int i = 0; i < 9; i++) {
            const int x = around.x + i % 3, y = around.y + i / 3;
            if (lf_rect_contains(limits, x, y) && !lf_rect_contains(tried, x, y))
                try_place(search, sized, &box, x, y);
        }
        tried = around;
    }
    return box;
}

lf_region lf_local_search_around(lf_local_search *search, lf_region box, int radius)
{
    const lf_sized *sized = sized_for(search, box.bounds);
    const lf_rect from = box.bounds, limits = lf_rect_grow((lf_rect){from.x, from.y, 1, 1}, radius);
    box.score = -INFINITY;
    if (!sized)
        return box;
    const int step =
        (int)ceil(sqrt((double)lf_rect_area(limits) * (double)lf_rect_area(from) / look_budget));
    const lf_region nearest = climb(search, sized, box, limits);
    for (int y = -(radius / step); y <= radius / step; y++)
        for (int x = -(radius / step); x <= radius / step; x++)
            try_place(search, sized, &box, from.x + x * step, from.y + y * step);
    box = climb(search, sized, box, limits);
    return box.score > nearest.score ? box : nearest;
}

// The best place for another size, starting from the same centre.
static lf_region reshaped(lf_local_search *search, lf_region box, lf_rect size)
{
    const int length = FFMAX(size.w, size.h);
    box.bounds = (lf_rect){box.bounds.x + (box.bounds.w - size.w) / 2,
                           box.bounds.y + (box.bounds.h - size.h) / 2, size.w, size.h};
    box.scale = (double)length / lf_template_length(search->options.scaled->image);
    box.score = -INFINITY;
    const lf_sized *sized =
        length >= FFMAX(search->options.shortest, search->options.scaled->shortest) &&
                length <= FFMIN(search->options.longest, search->options.scaled->longest)
            ? sized_for(search, size)
            : NULL;
    return sized ? climb(search, sized, box, search->area) : box;
}

static lf_region resized(lf_local_search *search, lf_region box, int length)
{
    return reshaped(search, box, lf_template_rect(search->options.scaled->image, length));
}

// Half a pixel of height costs a thin line of text much of its score.
static lf_region with_best_rounding(lf_local_search *search, lf_region box)
{
    const lf_region from = box;
    for (int i = 0; i < 6; i++) {
        const int length = FFMAX(from.bounds.w, from.bounds.h) + i / 2 - 1;
        const lf_rect size = (i % 2 ? lf_template_other_rect
                                    : lf_template_rect)(search->options.scaled->image, length);
        const lf_region other = reshaped(search, from, size);
        box = other.score > box.score ? other : box;
    }
    return box;
}

// Takes the better of the two lengths a stride away, and goes on that way while the score rises.
static lf_region stride_on(lf_local_search *search, lf_region box, int stride)
{
    const int length = FFMAX(box.bounds.w, box.bounds.h);
    const lf_region smaller = resized(search, box, length - stride),
                    larger = resized(search, box, length + stride);
    const int direction = larger.score > smaller.score ? stride : -stride;
    for (lf_region next = direction > 0 ? larger : smaller; next.score > box.score;) {
        box = next;
        next = resized(search, box, FFMAX(box.bounds.w, box.bounds.h) + direction);
    }
    return box;
}

lf_region lf_local_search_refine(lf_local_search *search, lf_region box, int stride, double wanted,
                                 double allowance)
{
    if (stride == 0)
        return box;
    // Where a pixel more or less still matters, so does the rounding.
    const bool is_fine = search->options.scaled->halfway_score < 0.97;
    if (is_fine)
        box = with_best_rounding(search, box);
    for (; stride > 0 && box.score >= wanted - allowance;
         stride = stride > 1 ? (stride + 1) / 2 : 0) {
        box = stride_on(search, box, stride);
        allowance /= 2;
    }
    return is_fine && stride == 0 ? with_best_rounding(search, box) : box;
}

double lf_local_search_color_score(lf_local_search *search, lf_rect box)
{
    const lf_sized *sized = sized_for(search, box);
    const lf_rect seen = lf_rect_intersect(box, search->options.search_area);
    double difference = 0, strength = 0;
    for (int i = 0; sized && i < 2 * seen.h; i++) {
        const int plane = i % 2, y = seen.y + i / 2, first = (y - box.y) * box.w + seen.x - box.x;
        uint8_t row[LF_MAX_SIDE];
        lf_template_plane_of(row, plane ? LF_RED : LF_BLUE, search->options.frame,
                             (lf_rect){seen.x, y, seen.w, 1});
        for (int x = 0; x < seen.w; x++) {
            if (sized->pattern.mask && !sized->pattern.mask[first + x])
                continue;
            const int own = row[x] - 128, wanted = sized->chroma[plane][first + x] - 128;
            difference += (own - wanted) * (own - wanted);
            strength += own * own + wanted * wanted + chroma_noise / 2;
        }
    }
    return strength > 0 ? 1 - difference / strength : 0;
}
