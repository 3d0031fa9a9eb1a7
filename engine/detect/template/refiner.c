#include "detect/template/refiner.h"

#include "frame/colors.h"
#include "frame/device_pixels.h"
#include "search/cells.h"

#include <float.h>

// How far under the limit a match at a neighbouring size is still worth refining.
static const double refining_margins[][2] = {
    [LF_SEARCH_EXACT] = {[LF_NCC] = 0.2, [LF_SSD] = 0.06},
    [LF_SEARCH_FAST] = {[LF_NCC] = 0.14, [LF_SSD] = 0.045}};

// How many multiplications a search nearby may cost. Beyond that, its grid skips positions.
static const double nearby_budget = 4e7;

enum { CACHED_PIXELS = 32 << 20, COARSE_REACH = 2 << (LF_SHIFTS - 1) };

typedef struct {
    lf_rect box;
    int64_t generation;
    double score;
} cached_score;

// The frame's gray levels around one region. Each thread reuses its patch for region after region.
typedef struct lf_patch {
    const AVFrame *frame;
    lf_rect search_area;
    lf_scaled_template *scaled;
    int shortest, longest; // the lengths that may be tried
    bool allows_partial;   // up to half of a box may lie outside the search area

    lf_rect area; // what `levels` holds
    int stride;
    uint8_t *levels;
    int filler; // the level outside the search area; it is subtracted from all sums again
    bool has_integral;
    lf_integral integral;
    // Integral images of the template size that last reached out of the search area.
    const lf_sized *cut_size;
    lf_integral cut_levels, cut_mask;
    int64_t generation;       // counts the regions, which invalidates the cache
    cached_score cache[2048]; // hill climbing often returns to a box
    lf_scratch_block level_block, bound_block;
    bool out_of_memory; // once it is set, every score is minus infinity
} patch;

// About the mean of the visible levels, because a hard edge at the border would loosen the bounds.
static int choose_filler(const AVFrame *frame, const lf_format *format, lf_rect seen)
{
    const int side = 4;
    int sum = 0;
    for (int i = 0; lf_rect_area(seen) > 0 && i < side * side; i++)
        sum += lf_gray_level(format, lf_sample(frame, format, 0,
                                               seen.x + (seen.w - 1) * (i % side) / (side - 1),
                                               seen.y + (seen.h - 1) * (i / side) / (side - 1)));
    return sum / (side * side);
}

static void read_patch(patch *self, lf_rect area)
{
    self->area = area;
    self->stride = area.w + LF_ROW_SLACK;
    self->has_integral = false;
    self->cut_size = NULL;
    self->generation++;
    const size_t size = (size_t)self->stride * (size_t)area.h;
    lf_error error;
    self->levels = lf_scratch_fit(&self->level_block, size, &error);
    self->out_of_memory |= !self->levels;
    if (!self->levels)
        return;
    const lf_format format = lf_format_of(self->frame);
    const lf_rect seen = lf_rect_intersect(area, self->search_area);
    if (!lf_rect_encloses(seen, area)) {
        self->filler = choose_filler(self->frame, &format, seen);
        memset(self->levels, self->filler, size);
    }
    if (lf_rect_area(seen) > 0)
        lf_read_gray_levels(self->scaled->functions->simd,
                            &self->levels[(seen.y - area.y) * self->stride + seen.x - area.x],
                            self->stride, self->frame, &format, seen);
}

// Null if memory has run out.
static const lf_sized *template_at(patch *self, lf_rect size)
{
    const lf_sized *sized =
        self->out_of_memory ? NULL : lf_scaled_template_sized(self->scaled, size);
    self->out_of_memory = !sized;
    return sized;
}

static bool integrate(patch *self, lf_integral *integral, const uint8_t *levels, int stride,
                      lf_size size)
{
    lf_error error;
    self->out_of_memory =
        self->out_of_memory ||
        !lf_integral_build(integral, self->scaled->functions, levels, stride, size, &error);
    return !self->out_of_memory;
}

// The integral image makes every further score cheaper, and costs as much as about twenty.
static void need_integral(patch *self, const lf_sized *sized)
{
    if (!self->has_integral && !sized->pattern.mask)
        self->has_integral =
            integrate(self, &self->integral, self->levels, self->stride, lf_rect_size(self->area));
}

// The sums of a part of the pattern, which is given in the pattern's coordinates.
static lf_pattern part_of(patch *self, const lf_sized *sized, lf_rect part)
{
    const lf_pattern *pattern = &sized->pattern;
    const lf_size size = {pattern->width, pattern->height};
    if (self->cut_size != sized &&
        !(integrate(self, &self->cut_levels, pattern->levels, size.width, size) &&
          (!pattern->mask || integrate(self, &self->cut_mask, pattern->mask, size.width, size))))
        return (lf_pattern){0};
    self->cut_size = sized;
    const lf_sums sums = lf_integral_sums(&self->cut_levels, part);
    const int64_t count =
        pattern->mask ? lf_integral_sums(&self->cut_mask, part).sum : lf_rect_area(part);
    return (lf_pattern){.count = count, .sum = sums.sum, .squares = sums.squares};
}

// Given an upper bound on the covariance, the products are an upper bound too, and cost nothing.
static lf_sums sums_at(const patch *self, const lf_sized *sized, lf_rect box,
                       const float *covariance)
{
    const lf_window_functions *functions = self->scaled->functions->window;
    box = lf_rect_shift(box, -self->area.x, -self->area.y);
    const uint8_t *window = &self->levels[box.y * self->stride + box.x];
    if (!self->has_integral || sized->pattern.mask)
        return functions->sums(window, self->stride, &sized->weights);
    lf_sums sums = lf_integral_sums(&self->integral, box);
    sums.products =
        covariance
            ? (int64_t)(*covariance + lf_pattern_mean(&sized->pattern) * (double)sums.sum) + 1
            : functions->products(window, self->stride, &sized->weights, sums.sum);
    return sums;
}

// Scores the part of the box within the search area. Minus infinity if the box may not be tried.
static double compute_score(patch *self, const lf_sized *sized, lf_rect box,
                            const float *covariance)
{
    const lf_pattern *whole = &sized->pattern;
    const lf_method method = self->scaled->options.method;
    const lf_rect seen = lf_rect_intersect(box, self->search_area);
    const bool is_whole = lf_rect_encloses(seen, lf_rect_shift(sized->core, box.x, box.y));
    if (self->out_of_memory || !lf_rect_encloses(self->area, box) ||
        (!is_whole && (!self->allows_partial || lf_rect_area(seen) < (lf_rect_area(box) + 1) / 2)))
        return -INFINITY;
    const lf_pattern part =
        is_whole ? *whole : part_of(self, sized, lf_rect_shift(seen, -box.x, -box.y));
    if (!lf_can_score(method, &part))
        return -INFINITY;
    const lf_sums sums = sums_at(self, sized, box, covariance);
    const int64_t filled = self->filler * (whole->count - part.count);
    return lf_score(method, &part,
                    (lf_sums){sums.sum - filled, sums.squares - filled * self->filler,
                              sums.products - self->filler * (whole->sum - part.sum)});
}

static double score_at(patch *self, const lf_sized *sized, lf_rect box)
{
    const unsigned hash = (unsigned)((box.x & 7) + (box.y & 7) * 8 + (box.w + 2 * box.h) * 64);
    cached_score *cached = &self->cache[hash % LF_COUNT(self->cache)];
    if (cached->generation != self->generation || !lf_rect_equal(cached->box, box))
        *cached = (cached_score){box, self->generation, compute_score(self, sized, box, NULL)};
    return cached->score;
}

static void try_box(patch *self, const lf_sized *sized, lf_rect box, lf_region *best)
{
    const double score = score_at(self, sized, box);
    if (score > best->score) {
        best->bounds = box;
        best->score = score;
    }
}

// Moves to the best neighbouring position within `limits`, until none is better.
static lf_region climb(patch *self, const lf_sized *sized, lf_region best, lf_rect limits)
{
    for (lf_rect tried = {0};
         !tried.w || best.bounds.x != tried.x + 1 || best.bounds.y != tried.y + 1;) {
        const lf_rect from = best.bounds;
        for (int i = 0; i < 9; i++) {
            const lf_rect box = lf_rect_shift(from, i % 3 - 1, i / 3 - 1);
            if (lf_rect_contains(limits, box.x, box.y) && !lf_rect_contains(tried, box.x, box.y))
                try_box(self, sized, box, &best);
        }
        tried = (lf_rect){from.x - 1, from.y - 1, 3, 3};
    }
    return best;
}

// A square of `side` x `side` boxes, `step` pixels apart.
typedef struct {
    lf_rect first;
    int step, side;
} grid;

static lf_rect box_of(grid boxes, int index)
{
    return lf_rect_shift(boxes.first, index % boxes.side * boxes.step,
                         index / boxes.side * boxes.step);
}

// An upper bound on each box's score (see lf_blocks), or null if the pattern allows none.
static const float *bound_scores(patch *self, const lf_sized *sized, grid boxes)
{
    const lf_pattern *pattern = &sized->pattern;
    if (!self->has_integral || !lf_blocks_suit(pattern) || pattern->count > LF_INTEGRAL_PIXELS)
        return NULL;
    const int count = boxes.side * boxes.side, length = (boxes.side - 1) * boxes.step + 1;
    const int row_room = length + LF_ROW_SLACK;
    lf_error error;
    float *bounds =
        lf_scratch_fit(&self->bound_block, (size_t)(count + 2 * row_room) * sizeof *bounds, &error);
    for (int first = 0; bounds && first < count; first += boxes.side) {
        float *scores = &bounds[count], *covariances = scores + row_room;
        lf_rect box = box_of(boxes, first);
        const lf_rect row = {box.x - self->area.x, box.y - self->area.y, length, 1};
        self->scaled->functions->sum->bound_scores(scores, covariances, &self->integral, row,
                                                   self->scaled->options.method, pattern,
                                                   &sized->split);
        for (int i = 0, x = 0; i < boxes.side; i++, x += boxes.step, box.x += boxes.step)
            bounds[first + i] =
                lf_rect_encloses(self->search_area, box)
                    ? scores[x]
                    : (float)compute_score(self, sized, box, &covariances[x]) + FLT_EPSILON;
    }
    return bounds;
}

// Finds the first of the best boxes, if that reaches `floor`. It skips those whose bound is lower.
static lf_region search_grid(patch *self, const lf_sized *sized, lf_region best, grid boxes,
                             double floor)
{
    const int count = boxes.side * boxes.side;
    const float *bounds = bound_scores(self, sized, boxes);
    if (bounds) {
        int likeliest = 0;
        for (int i = 0; i < count; i++)
            likeliest = bounds[i] > bounds[likeliest] ? i : likeliest;
        floor = fmax(floor, score_at(self, sized, box_of(boxes, likeliest)));
    }
    for (int i = 0; i < count; i++)
        if (!bounds || (bounds[i] >= floor && bounds[i] > best.score))
            try_box(self, sized, box_of(boxes, i), &best);
    return best;
}

// The best position up to `radius` away in x and y. If none reaches `wanted`, it may be any.
static lf_region search_nearby(patch *self, const lf_sized *sized, lf_region best, int radius,
                               double wanted)
{
    const lf_rect from = best.bounds,
                  limits = lf_rect_grow((lf_rect){from.x, from.y, 1, 1}, radius);
    need_integral(self, sized);
    const int step =
        (int)ceil(sqrt((double)lf_rect_area(limits) * (double)lf_rect_area(from) / nearby_budget));
    const int reach = radius / step * step;
    const grid boxes = {lf_rect_shift(from, -reach, -reach), step, 2 * reach / step + 1};
    const lf_region nearest = climb(self, sized, best, limits);
    // A grid with gaps gets no floor, because its best box may still climb from any score.
    best =
        search_grid(self, sized, best, boxes, step == 1 ? fmax(nearest.score, wanted) : -INFINITY);
    if (step > 1)
        best = climb(self, sized, best, limits);
    return best.score > nearest.score ? best : nearest;
}

static int length_of(lf_rect box)
{
    return FFMAX(box.w, box.h);
}

// Gives the region another size about the same centre, and climbs from there.
static lf_region try_size(patch *self, lf_region region, lf_rect size)
{
    const int length = length_of(size);
    region.bounds = (lf_rect){region.bounds.x + (region.bounds.w - size.w) / 2,
                              region.bounds.y + (region.bounds.h - size.h) / 2, size.w, size.h};
    region.scale = (double)length / lf_template_length(self->scaled->image);
    region.score = -INFINITY;
    const lf_sized *sized =
        length >= self->shortest && length <= self->longest ? template_at(self, size) : NULL;
    return sized ? climb(self, sized, region, self->area) : region;
}

static lf_region try_longer(patch *self, lf_region region, int by)
{
    return try_size(self, region,
                    lf_template_rect(self->scaled->image, length_of(region.bounds) + by));
}

// Tries the nearest three lengths with the shorter side rounded both ways. Half a pixel of height
// costs a thin line of text much of its score.
static lf_region try_roundings(patch *self, lf_region from)
{
    lf_region best = from;
    for (int i = 0; i < 6; i++) {
        const int length = length_of(from.bounds) + i / 2 - 1;
        const lf_rect size =
            (i % 2 ? lf_template_other_rect : lf_template_rect)(self->scaled->image, length);
        const lf_region other = try_size(self, from, size);
        best = other.score > best.score ? other : best;
    }
    return best;
}

// Climbs in length, in strides that halve down to one pixel. It gives up when the score is more
// than `allowance` under `wanted`, and the allowance halves with the stride.
static lf_region refine_size(patch *self, lf_region best, int stride, double wanted,
                             double allowance)
{
    // Only a template whose score is sensitive to its size is sensitive to the rounding too.
    const bool is_sensitive = self->scaled->halfway_score < 0.97;
    if (is_sensitive)
        best = try_roundings(self, best);
    for (; stride > 0 && best.score >= wanted - allowance;
         stride = stride > 1 ? (stride + 1) / 2 : 0) {
        const lf_region smaller = try_longer(self, best, -stride),
                        larger = try_longer(self, best, stride);
        const int direction = larger.score > smaller.score ? stride : -stride;
        for (lf_region next = direction > 0 ? larger : smaller; next.score > best.score;) {
            best = next;
            next = try_longer(self, best, direction);
        }
        allowance /= 2;
    }
    return is_sensitive && stride == 0 ? try_roundings(self, best) : best;
}

static bool colors_match(patch *self, lf_rect box)
{
    const lf_sized *sized = template_at(self, box);
    const lf_rect seen = lf_rect_intersect(box, self->search_area);
    lf_color_tally tally = {0};
    for (int i = 0; sized && i < 2 * seen.h; i++) {
        const int plane = i % 2, y = seen.y + i / 2, first = (y - box.y) * box.w + seen.x - box.x;
        uint8_t row[LF_MAX_SIDE];
        lf_template_plane_of(row, plane ? LF_RED : LF_BLUE, self->frame,
                             (lf_rect){seen.x, y, seen.w, 1});
        for (int x = 0; x < seen.w; x++)
            if (!sized->pattern.mask || sized->pattern.mask[first + x])
                lf_color_tally_add(&tally, row[x], sized->chroma[plane][first + x]);
    }
    return lf_colors_match(&tally);
}

double lf_refinable_score(const lf_scaled_template *scaled, double min_score)
{
    if (!lf_scaled_template_varies(scaled))
        return min_score;
    const double margin = refining_margins[scaled->options.mode][scaled->options.method];
    const double usual = fmax(min_score - margin, min_score / 2);
    // A correlation is the cosine of an angle between vectors, and half a step in size adds at most
    // the angle of `halfway_score`. For a smooth template that gives a tighter limit.
    const double by_angles = cos(acos(min_score) + acos(scaled->halfway_score));
    return scaled->options.method == LF_NCC ? fmax(usual, by_angles) : usual;
}

typedef struct {
    lf_refiner *refiner;
    lf_refinement kind;
    const AVFrame *frame;
    lf_region *regions;
    const lf_limits *limits;
} job;

// What is done with one region.
typedef struct {
    bool is_valid, checks_color;
    int radius;  // of the search nearby
    int stride;  // the first by which its length changes
    int freedom; // the most by which its length changes
    int reach;   // the margin of pixels that is read; 0 if the region stays as it is
} scope;

static scope scope_of(const job *self, const lf_region *region)
{
    const lf_scaled_template *scaled =
        region->label < 0 ? NULL : &self->refiner->templates[region->label];
    if (!scaled || !lf_scaled_template_has(scaled, region->bounds))
        return (scope){.is_valid = false};
    if (self->kind == LF_REFINE_COARSE)
        return (scope){true, .reach = COARSE_REACH};
    const bool is_lost = self->kind == LF_REFINE_LOST;
    if (!is_lost &&
        region->score < lf_refinable_score(scaled, self->limits[region->label].min_score))
        return (scope){true, .checks_color = scaled->options.match_color};
    const int length = length_of(region->bounds);
    const int half_step = (int)ceil(length * (scaled->step - 1) / 2);
    // A lost region matches weakly, and would shrink onto some detail if its size were left free.
    const int freedom = half_step == 0 ? 0 : is_lost ? length / 50 + 1 : 3 * half_step;
    const int radius = is_lost ? lf_near_distance(region->bounds) : 0;
    const int reach = radius + (freedom > 0 ? freedom / 2 + 4 : 0);
    return (scope){true, scaled->options.match_color, radius, FFMIN(half_step, freedom), freedom,
                   reach};
}

static void refine_region(void *context, int index, int thread)
{
    const job *self = context;
    lf_region *region = &self->regions[index];
    const scope allowed = scope_of(self, region);
    if (!allowed.is_valid || self->kind != LF_REFINE_PEAK)
        region->score = -INFINITY;
    if (!allowed.is_valid)
        return;
    lf_scaled_template *scaled = &self->refiner->templates[region->label];
    const double min_score = self->limits[region->label].min_score,
                 refinable = lf_refinable_score(scaled, min_score);
    patch *own = &self->refiner->patches[thread];
    own->frame = self->frame;
    own->search_area = self->refiner->area;
    own->scaled = scaled;
    own->shortest = FFMAX(length_of(region->bounds) - allowed.freedom, scaled->shortest);
    own->longest = FFMIN(length_of(region->bounds) + allowed.freedom, scaled->longest);
    own->allows_partial = self->kind == LF_REFINE_LOST;
    const lf_sized *sized = allowed.reach > 0 ? template_at(own, region->bounds) : NULL;
    if (sized) {
        read_patch(own, lf_rect_grow(region->bounds, allowed.reach));
        if (self->kind == LF_REFINE_COARSE)
            *region = climb(own, sized, *region, own->area);
        else if (self->kind == LF_REFINE_LOST)
            *region = search_nearby(own, sized, *region, allowed.radius, refinable);
        if (allowed.stride > 0 && region->score >= refinable) {
            need_integral(own, sized);
            *region = refine_size(own, *region, allowed.stride, min_score,
                                  1.01 * (min_score - refinable));
        }
    }
    if (allowed.checks_color && region->score > 0 && !colors_match(own, region->bounds))
        region->score = -INFINITY;
}

// A frame that lives on the GPU downloads only the parts that will be read.
static bool fetch_patches(const job *self, int count, lf_error *error)
{
    lf_rects areas = {0};
    bool ok = true, chroma = false;
    for (int i = 0; ok && i < count; i++) {
        const scope allowed = scope_of(self, &self->regions[i]);
        chroma |= allowed.checks_color;
        if (allowed.reach > 0 || allowed.checks_color)
            ok = lf_list_push(&areas, lf_rect_grow(self->regions[i].bounds, allowed.reach), error);
    }
    ok = ok && lf_frame_fetch(self->frame, areas.items, areas.count, chroma, error);
    free(areas.items);
    return ok;
}

bool lf_refine(lf_refiner *refiner, lf_refinement kind, const AVFrame *frame, lf_regions *regions,
               const lf_limits *limits, lf_error *error)
{
    const int threads = lf_workers_count(refiner->workers);
    job all = {refiner, kind, frame, regions->items, limits};
    if (!refiner->patches && !(refiner->patches = lf_alloc((size_t)threads, sizeof(patch), error)))
        return false;
    if (lf_frame_device_pixels(frame) && !fetch_patches(&all, regions->count, error))
        return false;
    lf_workers_run(refiner->workers, refine_region, &all, regions->count);
    for (int i = 0; i < refiner->template_count; i++)
        lf_scaled_template_trim(&refiner->templates[i], CACHED_PIXELS / refiner->template_count);
    for (int i = 0; i < threads; i++)
        if (refiner->patches[i].out_of_memory)
            return lf_fail_memory(error);
    return true;
}

void lf_refiner_free(lf_refiner *refiner)
{
    for (int i = 0; refiner->patches && i < lf_workers_count(refiner->workers); i++) {
        patch *own = &refiner->patches[i];
        lf_integral_free(&own->integral);
        lf_integral_free(&own->cut_levels);
        lf_integral_free(&own->cut_mask);
        free(own->level_block.data);
        free(own->bound_block.data);
    }
    free(refiner->patches);
}
