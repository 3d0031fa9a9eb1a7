#include "detect/probe.h"

// The products that a look around may cost. Beyond that, it tries a grid and climbs from there.
static const double look_budget = 4e7;

// What compression and white balance leave of a gray surface's chroma, squared.
static const double chroma_noise = 2 * 4 * 4;

void lf_probe_open(lf_probe *probe, lf_rect box, int reach)
{
    lf_error error;
    probe->area = lf_rect_grow(box, reach);
    probe->stride = probe->area.w + LF_ROW_SLACK;
    probe->levels = lf_alloc((size_t)probe->stride, (size_t)probe->area.h, &error);
    probe->out_of_memory = !probe->levels;
    const lf_format format = lf_format_of(probe->frame);
    const lf_rect seen = lf_rect_intersect(probe->area, probe->region);
    if (probe->levels && lf_rect_area(seen) > 0)
        lf_gray_levels(
            probe->functions,
            &probe->levels[(seen.y - probe->area.y) * probe->stride + seen.x - probe->area.x],
            probe->stride, probe->frame, &format, seen);
}

bool lf_probe_close(lf_probe *probe)
{
    free(probe->levels);
    probe->levels = NULL;
    return !probe->out_of_memory;
}

static const lf_sized *sized_for(lf_probe *probe, lf_rect box)
{
    const lf_sized *sized = probe->out_of_memory ? NULL : lf_target_sized(probe->target, box);
    probe->out_of_memory = !sized;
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
static double score_at(const lf_probe *probe, const lf_sized *sized, lf_rect box)
{
    const lf_rect seen = lf_rect_intersect(box, probe->region);
    const int64_t area = lf_rect_area(box), visible = lf_rect_area(seen);
    if (lf_rect_area(lf_rect_intersect(box, probe->area)) < area ||
        visible < (probe->partial ? (area + 1) / 2 : area))
        return -INFINITY;
    const lf_pattern part =
        visible == area
            ? sized->pattern
            : part_of(&sized->pattern, (lf_rect){seen.x - box.x, seen.y - box.y, seen.w, seen.h});
    if (lf_pattern_is_flat(&part))
        return -INFINITY;
    const uint8_t *window =
        &probe->levels[(box.y - probe->area.y) * probe->stride + box.x - probe->area.x];
    return lf_score(probe->method, &part,
                    probe->functions->sum->sums(window, probe->stride, &sized->weights));
}

static void try_place(const lf_probe *probe, const lf_sized *sized, lf_box *best, int x, int y)
{
    const lf_rect rect = {x, y, best->rect.w, best->rect.h};
    const double score = score_at(probe, sized, rect);
    if (score > best->score) {
        best->rect = rect;
        best->score = score;
    }
}

// Moves to the best neighbour within `limits` until there is none.
static lf_box climb(const lf_probe *probe, const lf_sized *sized, lf_box box, lf_rect limits)
{
    for (lf_rect tried = {0}; !tried.w || box.rect.x != tried.x + 1 || box.rect.y != tried.y + 1;) {
        const lf_rect around = {box.rect.x - 1, box.rect.y - 1, 3, 3};
        for (int i = 0; i < 9; i++) {
            const int x = around.x + i % 3, y = around.y + i / 3;
            if (lf_rect_contains(limits, x, y) && !lf_rect_contains(tried, x, y))
                try_place(probe, sized, &box, x, y);
        }
        tried = around;
    }
    return box;
}

lf_box lf_probe_around(lf_probe *probe, lf_box box, int radius)
{
    const lf_sized *sized = sized_for(probe, box.rect);
    const lf_rect from = box.rect, limits = lf_rect_grow((lf_rect){from.x, from.y, 1, 1}, radius);
    box.score = -INFINITY;
    if (!sized)
        return box;
    const int step =
        (int)ceil(sqrt((double)lf_rect_area(limits) * (double)lf_rect_area(from) / look_budget));
    const lf_box nearest = climb(probe, sized, box, limits);
    for (int y = -(radius / step); y <= radius / step; y++)
        for (int x = -(radius / step); x <= radius / step; x++)
            try_place(probe, sized, &box, from.x + x * step, from.y + y * step);
    box = climb(probe, sized, box, limits);
    return box.score > nearest.score ? box : nearest;
}

// The best place for another size, starting from the same centre.
static lf_box reshaped(lf_probe *probe, lf_box box, lf_rect size)
{
    const int length = FFMAX(size.w, size.h);
    box.rect = (lf_rect){box.rect.x + (box.rect.w - size.w) / 2,
                         box.rect.y + (box.rect.h - size.h) / 2, size.w, size.h};
    box.scale = (double)length / lf_template_length(probe->target->image);
    box.score = -INFINITY;
    const lf_sized *sized = length >= FFMAX(probe->shortest, probe->target->shortest) &&
                                    length <= FFMIN(probe->longest, probe->target->longest)
                                ? sized_for(probe, size)
                                : NULL;
    return sized ? climb(probe, sized, box, probe->area) : box;
}

static lf_box resized(lf_probe *probe, lf_box box, int length)
{
    return reshaped(probe, box, lf_template_rect(probe->target->image, length));
}

// Half a pixel of height costs a thin line of text much of its score.
static lf_box with_best_rounding(lf_probe *probe, lf_box box)
{
    const lf_box from = box;
    for (int i = 0; i < 6; i++) {
        const int length = FFMAX(from.rect.w, from.rect.h) + i / 2 - 1;
        const lf_rect size =
            (i % 2 ? lf_template_other_rect : lf_template_rect)(probe->target->image, length);
        const lf_box other = reshaped(probe, from, size);
        box = other.score > box.score ? other : box;
    }
    return box;
}

// Takes the better of the two lengths a stride away, and goes on that way while the score rises.
static lf_box stride_on(lf_probe *probe, lf_box box, int stride)
{
    const int length = FFMAX(box.rect.w, box.rect.h);
    const lf_box smaller = resized(probe, box, length - stride),
                 larger = resized(probe, box, length + stride);
    const int direction = larger.score > smaller.score ? stride : -stride;
    for (lf_box next = direction > 0 ? larger : smaller; next.score > box.score;) {
        box = next;
        next = resized(probe, box, FFMAX(box.rect.w, box.rect.h) + direction);
    }
    return box;
}

lf_box lf_probe_refine(lf_probe *probe, lf_box box, int stride, double wanted, double allowance)
{
    if (stride == 0)
        return box;
    // Where a pixel more or less still matters, so does the rounding.
    const bool is_fine = probe->target->halfway_score < 0.97;
    if (is_fine)
        box = with_best_rounding(probe, box);
    for (; stride > 0 && box.score >= wanted - allowance;
         stride = stride > 1 ? (stride + 1) / 2 : 0) {
        box = stride_on(probe, box, stride);
        allowance /= 2;
    }
    return is_fine && stride == 0 ? with_best_rounding(probe, box) : box;
}

double lf_probe_color_score(lf_probe *probe, lf_rect box)
{
    const lf_sized *sized = sized_for(probe, box);
    const lf_rect seen = lf_rect_intersect(box, probe->region);
    double difference = 0, strength = 0;
    for (int i = 0; sized && i < 2 * seen.h; i++) {
        const int plane = i % 2, y = seen.y + i / 2, first = (y - box.y) * box.w + seen.x - box.x;
        uint8_t row[LF_MAX_SIDE];
        lf_template_plane_of(row, plane ? LF_RED : LF_BLUE, probe->frame,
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
