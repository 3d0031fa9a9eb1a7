#include "detect/local_search.h"

#include "backend/cpu/integral.h"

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
    lf_integral_free(&search->integral);
    lf_integral_free(&search->cut_levels);
    lf_integral_free(&search->cut_mask);
    return !search->out_of_memory;
}

static const lf_sized *sized_for(lf_local_search *search, lf_rect box)
{
    const lf_sized *sized =
        search->out_of_memory ? NULL : lf_scaled_template_sized(search->options.scaled, box);
    search->out_of_memory = !sized;
    return sized;
}

static bool integrate(lf_local_search *search, lf_integral *integral, const uint8_t *levels,
                      int stride, lf_size size)
{
    lf_error error;
    search->out_of_memory =
        search->out_of_memory ||
        !lf_integral_build(integral, search->options.functions, levels, stride, size, &error);
    return !search->out_of_memory;
}

// From then on, an opaque pattern needs only its products summed.
static void integrate_levels(lf_local_search *search, const lf_sized *sized)
{
    if (!search->integral.sums && !sized->pattern.mask)
        integrate(search, &search->integral, search->levels, search->stride,
                  lf_rect_size(search->area));
}

// The sums of a part of the pattern, given in its own coordinates.
static lf_pattern part_of(lf_local_search *search, const lf_sized *sized, lf_rect part)
{
    const lf_pattern *pattern = &sized->pattern;
    const lf_size size = {pattern->width, pattern->height};
    if (search->cut_size != sized &&
        !(integrate(search, &search->cut_levels, pattern->levels, size.width, size) &&
          (!pattern->mask ||
           integrate(search, &search->cut_mask, pattern->mask, size.width, size))))
        return (lf_pattern){0};
    search->cut_size = sized;
    const lf_sums sums = lf_integral_sums(&search->cut_levels, part);
    return (lf_pattern){.count = pattern->mask ? lf_integral_sums(&search->cut_mask, part).sum
                                               : lf_rect_area(part),
                        .sum = sums.sum,
                        .squares = sums.squares};
}

static lf_sums sums_at(const lf_local_search *search, const lf_sized *sized, lf_rect box)
{
    const lf_sum_functions *functions = search->options.functions->sum;
    box.x -= search->area.x;
    box.y -= search->area.y;
    const uint8_t *window = &search->levels[box.y * search->stride + box.x];
    if (!search->integral.sums || sized->pattern.mask)
        return functions->sums(window, search->stride, &sized->weights);
    lf_sums sums = lf_integral_sums(&search->integral, box);
    sums.products = functions->products(window, search->stride, &sized->weights);
    return sums;
}

// Minus infinity for a place that may not be tried.
static double score_at(lf_local_search *search, const lf_sized *sized, lf_rect box)
{
    const lf_rect seen = lf_rect_intersect(box, search->options.search_area);
    const lf_rect core = {box.x + sized->core.x, box.y + sized->core.y, sized->core.w,
                          sized->core.h};
    const bool is_whole = lf_rect_encloses(seen, core);
    if (!lf_rect_encloses(search->area, box) ||
        (!is_whole &&
         (!search->options.partial || lf_rect_area(seen) < (lf_rect_area(box) + 1) / 2)))
        return -INFINITY;
    const lf_pattern part =
        is_whole
            ? sized->pattern
            : part_of(search, sized, (lf_rect){seen.x - box.x, seen.y - box.y, seen.w, seen.h});
    return lf_pattern_is_flat(&part)
               ? -INFINITY
               : lf_score(search->options.method, &part, sums_at(search, sized, box));
}

static void try_place(lf_local_search *search, const lf_sized *sized, lf_region *best, int x, int y)
{
    const lf_rect rect = {x, y, best->bounds.w, best->bounds.h};
    const double score = score_at(search, sized, rect);
    if (score > best->score) {
        best->bounds = rect;
        best->score = score;
    }
}

// Moves to the best neighbour within `limits` until there is none.
static lf_region climb(lf_local_search *search, const lf_sized *sized, lf_region box,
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

// Places a step apart, in a square around a box.
typedef struct {
    lf_rect first;
    int step, side;
} grid;

static lf_rect place_in(grid places, int index)
{
    return (lf_rect){places.first.x + index % places.side * places.step,
                     places.first.y + index / places.side * places.step, places.first.w,
                     places.first.h};
}

// What the score cannot exceed at each place; null if that is not known. The caller frees it.
static float *bound_grid(lf_local_search *search, const lf_sized *sized, grid places)
{
    const lf_pattern *pattern = &sized->pattern;
    if (!search->integral.sums || !lf_blocks_suit(pattern) || pattern->count > LF_INTEGRAL_PIXELS)
        return NULL;
    const int count = places.side * places.side, length = (places.side - 1) * places.step + 1;
    lf_error error;
    float *bounds =
        lf_alloc_unset((size_t)count + (size_t)length + LF_ROW_SLACK, sizeof *bounds, &error);
    for (int first = 0; bounds && first < count; first += places.side) {
        lf_rect place = place_in(places, first);
        search->options.functions->sum->bound_scores(
            &bounds[count], &search->integral,
            (lf_rect){place.x - search->area.x, place.y - search->area.y, length, 1},
            search->options.method, pattern, &sized->split);
        for (int i = 0; i < places.side; i++, place.x += places.step)
            bounds[first + i] = lf_rect_encloses(search->options.search_area, place)
                                    ? bounds[count + i * places.step]
                                    : INFINITY;
    }
    return bounds;
}

// The first of the best places, if that reaches `floor`.
static lf_region best_of_grid(lf_local_search *search, const lf_sized *sized, lf_region box,
                              grid places, double floor)
{
    const int count = places.side * places.side;
    float *bounds = bound_grid(search, sized, places);
    if (bounds) {
        int likeliest = count / 2;
        for (int i = 0; i < count; i++)
            if (bounds[i] > bounds[likeliest] && bounds[i] < INFINITY)
                likeliest = i;
        floor = fmax(floor, score_at(search, sized, place_in(places, likeliest)));
    }
    for (int i = 0; i < count; i++) {
        if (!bounds || (bounds[i] >= floor && bounds[i] > box.score)) {
            const lf_rect place = place_in(places, i);
            try_place(search, sized, &box, place.x, place.y);
        }
    }
    free(bounds);
    return box;
}

lf_region lf_local_search_around(lf_local_search *search, lf_region box, int radius, double wanted)
{
    const lf_sized *sized = sized_for(search, box.bounds);
    const lf_rect from = box.bounds, limits = lf_rect_grow((lf_rect){from.x, from.y, 1, 1}, radius);
    box.score = -INFINITY;
    if (!sized)
        return box;
    integrate_levels(search, sized);
    const int step =
        (int)ceil(sqrt((double)lf_rect_area(limits) * (double)lf_rect_area(from) / look_budget));
    const int reach = radius / step * step;
    const grid places = {
        {from.x - reach, from.y - reach, from.w, from.h}, step, 2 * reach / step + 1};
    const lf_region nearest = climb(search, sized, box, limits);
    // Between the places of a wider grid, a climb can still rise from any score.
    box = best_of_grid(search, sized, box, places,
                       step == 1 ? fmax(nearest.score, wanted) : -INFINITY);
    if (step > 1)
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
    const lf_sized *sized = stride > 0 ? sized_for(search, box.bounds) : NULL;
    if (!sized)
        return box;
    integrate_levels(search, sized);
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
