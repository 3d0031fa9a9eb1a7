#include "detect/template/surroundings.h"

#include "search/cpu/integral.h"

#include <float.h>

void lf_surroundings_free(lf_surroundings *around)
{
    lf_integral_free(&around->integral);
    lf_integral_free(&around->cut_levels);
    lf_integral_free(&around->cut_mask);
    free(around->level_block.data);
    free(around->bound_block.data);
}

// A hard edge at the picture's would spoil the bounds.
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

void lf_surroundings_read(lf_surroundings *around, lf_rect box, int reach)
{
    const lf_surroundings_options *options = &around->options;
    const lf_rect area = around->area = lf_rect_grow(box, reach);
    around->stride = area.w + LF_ROW_SLACK;
    around->is_integrated = false;
    around->cut_size = NULL;
    around->reading++;
    const size_t size = (size_t)around->stride * (size_t)area.h;
    lf_error error;
    around->levels = lf_scratch_fit(&around->level_block, size, &error);
    around->out_of_memory |= !around->levels;
    if (!around->levels)
        return;
    const lf_format format = lf_format_of(options->frame);
    const lf_rect seen = lf_rect_intersect(area, options->search_area);
    if (!lf_rect_encloses(seen, area)) {
        around->filler = choose_filler(options->frame, &format, seen);
        memset(around->levels, around->filler, size);
    }
    if (lf_rect_area(seen) > 0)
        lf_gray_levels(options->scaled->functions,
                       &around->levels[(seen.y - area.y) * around->stride + seen.x - area.x],
                       around->stride, options->frame, &format, seen);
}

const lf_sized *lf_surroundings_sized(lf_surroundings *around, lf_rect size)
{
    const lf_sized *sized =
        around->out_of_memory ? NULL : lf_scaled_template_sized(around->options.scaled, size);
    around->out_of_memory = !sized;
    return sized;
}

static bool integrate(lf_surroundings *self, lf_integral *integral, const uint8_t *levels,
                      int stride, lf_size size)
{
    lf_error error;
    self->out_of_memory =
        self->out_of_memory ||
        !lf_integral_build(integral, self->options.scaled->functions, levels, stride, size, &error);
    return !self->out_of_memory;
}

void lf_surroundings_expect_many(lf_surroundings *around, const lf_sized *sized)
{
    if (!around->is_integrated && !sized->pattern.mask)
        around->is_integrated = integrate(around, &around->integral, around->levels, around->stride,
                                          lf_rect_size(around->area));
}

// The sums of a part of the pattern, given in its own coordinates.
static lf_pattern part_of(lf_surroundings *self, const lf_sized *sized, lf_rect part)
{
    const lf_pattern *pattern = &sized->pattern;
    const lf_size size = {pattern->width, pattern->height};
    if (self->cut_size != sized &&
        !(integrate(self, &self->cut_levels, pattern->levels, size.width, size) &&
          (!pattern->mask || integrate(self, &self->cut_mask, pattern->mask, size.width, size))))
        return (lf_pattern){0};
    self->cut_size = sized;
    const lf_sums sums = lf_integral_sums(&self->cut_levels, part);
    return (lf_pattern){.count = pattern->mask ? lf_integral_sums(&self->cut_mask, part).sum
                                               : lf_rect_area(part),
                        .sum = sums.sum,
                        .squares = sums.squares};
}

// With a bound on the covariance, the products are only bounded too.
static lf_sums sums_at(const lf_surroundings *self, const lf_sized *sized, lf_rect box,
                       const float *covariance)
{
    const lf_window_functions *functions = self->options.scaled->functions->window;
    box.x -= self->area.x;
    box.y -= self->area.y;
    const uint8_t *window = &self->levels[box.y * self->stride + box.x];
    if (!self->is_integrated || sized->pattern.mask)
        return functions->sums(window, self->stride, &sized->weights);
    lf_sums sums = lf_integral_sums(&self->integral, box);
    sums.products =
        covariance
            ? (int64_t)(*covariance + lf_pattern_mean(&sized->pattern) * (double)sums.sum) + 1
            : functions->products(window, self->stride, &sized->weights, sums.sum);
    return sums;
}

static double score_at(lf_surroundings *self, const lf_sized *sized, lf_rect box,
                       const float *covariance)
{
    const lf_pattern *whole = &sized->pattern;
    const lf_rect seen = lf_rect_intersect(box, self->options.search_area);
    const lf_rect core = {box.x + sized->core.x, box.y + sized->core.y, sized->core.w,
                          sized->core.h};
    const bool is_whole = lf_rect_encloses(seen, core);
    if (self->out_of_memory || !lf_rect_encloses(self->area, box) ||
        (!is_whole && (!self->options.partial || lf_rect_area(seen) < (lf_rect_area(box) + 1) / 2)))
        return -INFINITY;
    const lf_pattern part =
        is_whole ? *whole
                 : part_of(self, sized, (lf_rect){seen.x - box.x, seen.y - box.y, seen.w, seen.h});
    if (!lf_can_score(self->options.method, &part))
        return -INFINITY;
    const lf_sums sums = sums_at(self, sized, box, covariance);
    const int64_t filled = self->filler * (whole->count - part.count);
    return lf_score(self->options.method, &part,
                    (lf_sums){sums.sum - filled, sums.squares - filled * self->filler,
                              sums.products - self->filler * (whole->sum - part.sum)});
}

double lf_surroundings_score(lf_surroundings *around, const lf_sized *sized, lf_rect box)
{
    const unsigned place = (unsigned)((box.x & 7) + (box.y & 7) * 8 + (box.w + 2 * box.h) * 64);
    lf_known_score *known = &around->known[place % LF_COUNT(around->known)];
    if (known->reading != around->reading || memcmp(&known->box, &box, sizeof box) != 0)
        *known = (lf_known_score){box, around->reading, score_at(around, sized, box, NULL)};
    return known->score;
}

const float *lf_surroundings_bound(lf_surroundings *around, const lf_sized *sized, lf_grid grid)
{
    const lf_pattern *pattern = &sized->pattern;
    if (!around->is_integrated || !lf_blocks_suit(pattern) || pattern->count > LF_INTEGRAL_PIXELS)
        return NULL;
    const int count = grid.side * grid.side, length = (grid.side - 1) * grid.step + 1;
    const int row_room = length + LF_ROW_SLACK;
    lf_error error;
    float *bounds = lf_scratch_fit(&around->bound_block,
                                   (size_t)(count + 2 * row_room) * sizeof *bounds, &error);
    for (int first = 0; bounds && first < count; first += grid.side) {
        float *scores = &bounds[count], *covariances = scores + row_room;
        lf_rect place = lf_grid_place(grid, first);
        around->options.scaled->functions->sum->bound_scores(
            scores, covariances, &around->integral,
            (lf_rect){place.x - around->area.x, place.y - around->area.y, length, 1},
            around->options.method, pattern, &sized->split);
        for (int i = 0, x = 0; i < grid.side; i++, x += grid.step, place.x += grid.step)
            bounds[first + i] =
                lf_rect_encloses(around->options.search_area, place)
                    ? scores[x]
                    : (float)score_at(around, sized, place, &covariances[x]) + FLT_EPSILON;
    }
    return bounds;
}

bool lf_surroundings_match_color(lf_surroundings *around, lf_rect box)
{
    const lf_sized *sized = lf_surroundings_sized(around, box);
    const lf_rect seen = lf_rect_intersect(box, around->options.search_area);
    lf_color_tally tally = {0};
    for (int i = 0; sized && i < 2 * seen.h; i++) {
        const int plane = i % 2, y = seen.y + i / 2, first = (y - box.y) * box.w + seen.x - box.x;
        uint8_t row[LF_MAX_SIDE];
        lf_template_plane_of(row, plane ? LF_RED : LF_BLUE, around->options.frame,
                             (lf_rect){seen.x, y, seen.w, 1});
        for (int x = 0; x < seen.w; x++)
            if (!sized->pattern.mask || sized->pattern.mask[first + x])
                lf_color_tally_add(&tally, row[x], sized->chroma[plane][first + x]);
    }
    return lf_colors_match(&tally);
}
