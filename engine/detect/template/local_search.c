#include "detect/template/local_search.h"

// The products that a look around may cost. Beyond that, it tries a grid and climbs from there.
static const double look_budget = 4e7;

static void try_place(lf_surroundings *around, const lf_sized *sized, lf_region *best, int x, int y)
{
    const lf_rect rect = {x, y, best->bounds.w, best->bounds.h};
    const double score = lf_surroundings_score(around, sized, rect);
    if (score > best->score) {
        best->bounds = rect;
        best->score = score;
    }
}

// Moves to the best neighbour within `limits` until there is none.
static lf_region climb(lf_surroundings *around, const lf_sized *sized, lf_region box,
                       lf_rect limits)
{
    for (lf_rect tried = {0};
         !tried.w || box.bounds.x != tried.x + 1 || box.bounds.y != tried.y + 1;) {
        const lf_rect near = {box.bounds.x - 1, box.bounds.y - 1, 3, 3};
        for (int i = 0; i < 9; i++) {
            const int x = near.x + i % 3, y = near.y + i / 3;
            if (lf_rect_contains(limits, x, y) && !lf_rect_contains(tried, x, y))
                try_place(around, sized, &box, x, y);
        }
        tried = near;
    }
    return box;
}

lf_region lf_local_search_climb(lf_surroundings *around, lf_region box)
{
    const lf_sized *sized = lf_surroundings_sized(around, box.bounds);
    box.score = -INFINITY;
    return sized ? climb(around, sized, box, around->area) : box;
}

// The first of the best places, if that reaches `floor`.
static lf_region best_of_grid(lf_surroundings *around, const lf_sized *sized, lf_region box,
                              lf_grid places, double floor)
{
    const int count = places.side * places.side;
    const float *bounds = lf_surroundings_bound(around, sized, places);
    if (bounds) {
        int likeliest = 0;
        for (int i = 0; i < count; i++)
            likeliest = bounds[i] > bounds[likeliest] ? i : likeliest;
        floor = fmax(floor, lf_surroundings_score(around, sized, lf_grid_place(places, likeliest)));
    }
    for (int i = 0; i < count; i++) {
        if (!bounds || (bounds[i] >= floor && bounds[i] > box.score)) {
            const lf_rect place = lf_grid_place(places, i);
            try_place(around, sized, &box, place.x, place.y);
        }
    }
    return box;
}

lf_region lf_local_search_around(lf_surroundings *around, lf_region box, int radius, double wanted)
{
    const lf_sized *sized = lf_surroundings_sized(around, box.bounds);
    const lf_rect from = box.bounds, limits = lf_rect_grow((lf_rect){from.x, from.y, 1, 1}, radius);
    box.score = -INFINITY;
    if (!sized)
        return box;
    lf_surroundings_expect_many(around, sized);
    const int step =
        (int)ceil(sqrt((double)lf_rect_area(limits) * (double)lf_rect_area(from) / look_budget));
    const int reach = radius / step * step;
    const lf_grid places = {
        {from.x - reach, from.y - reach, from.w, from.h}, step, 2 * reach / step + 1};
    const lf_region nearest = climb(around, sized, box, limits);
    // Between the places of a wider grid, a climb can still rise from any score.
    box = best_of_grid(around, sized, box, places,
                       step == 1 ? fmax(nearest.score, wanted) : -INFINITY);
    if (step > 1)
        box = climb(around, sized, box, limits);
    return box.score > nearest.score ? box : nearest;
}

// The best place for another size, starting from the same centre.
static lf_region reshaped(lf_surroundings *around, lf_region box, lf_rect size)
{
    const int length = FFMAX(size.w, size.h);
    box.bounds = (lf_rect){box.bounds.x + (box.bounds.w - size.w) / 2,
                           box.bounds.y + (box.bounds.h - size.h) / 2, size.w, size.h};
    box.scale = (double)length / lf_template_length(around->options.scaled->image);
    box.score = -INFINITY;
    const lf_sized *sized =
        length >= FFMAX(around->options.shortest, around->options.scaled->shortest) &&
                length <= FFMIN(around->options.longest, around->options.scaled->longest)
            ? lf_surroundings_sized(around, size)
            : NULL;
    return sized ? climb(around, sized, box, around->area) : box;
}

static lf_region resized(lf_surroundings *around, lf_region box, int length)
{
    return reshaped(around, box, lf_template_rect(around->options.scaled->image, length));
}

// Half a pixel of height costs a thin line of text much of its score.
static lf_region with_best_rounding(lf_surroundings *around, lf_region box)
{
    const lf_region from = box;
    for (int i = 0; i < 6; i++) {
        const int length = FFMAX(from.bounds.w, from.bounds.h) + i / 2 - 1;
        const lf_rect size = (i % 2 ? lf_template_other_rect
                                    : lf_template_rect)(around->options.scaled->image, length);
        const lf_region other = reshaped(around, from, size);
        box = other.score > box.score ? other : box;
    }
    return box;
}

// Takes the better of the two lengths a stride away, and goes on that way while the score rises.
static lf_region stride_on(lf_surroundings *around, lf_region box, int stride)
{
    const int length = FFMAX(box.bounds.w, box.bounds.h);
    const lf_region smaller = resized(around, box, length - stride),
                    larger = resized(around, box, length + stride);
    const int direction = larger.score > smaller.score ? stride : -stride;
    for (lf_region next = direction > 0 ? larger : smaller; next.score > box.score;) {
        box = next;
        next = resized(around, box, FFMAX(box.bounds.w, box.bounds.h) + direction);
    }
    return box;
}

lf_region lf_local_search_refine(lf_surroundings *around, lf_region box, int stride, double wanted,
                                 double allowance)
{
    const lf_sized *sized = stride > 0 ? lf_surroundings_sized(around, box.bounds) : NULL;
    if (!sized)
        return box;
    lf_surroundings_expect_many(around, sized);
    // Where a pixel more or less still matters, so does the rounding.
    const bool is_fine = around->options.scaled->halfway_score < 0.97;
    if (is_fine)
        box = with_best_rounding(around, box);
    for (; stride > 0 && box.score >= wanted - allowance;
         stride = stride > 1 ? (stride + 1) / 2 : 0) {
        box = stride_on(around, box, stride);
        allowance /= 2;
    }
    return is_fine && stride == 0 ? with_best_rounding(around, box) : box;
}
