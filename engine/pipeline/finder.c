#include "pipeline/finder.h"

#include "core/clock.h"

struct lf_finder {
    lf_search_options options;
    int count;
    lf_pattern *patterns;
    lf_peaks *peaks;
};

static bool add_patterns(lf_finder *self, const lf_templates *templates, lf_error *error)
{
    const lf_rect region = self->options.region;
    self->patterns = lf_alloc((size_t)templates->count, sizeof *self->patterns, error);
    self->peaks = lf_alloc((size_t)templates->count, sizeof *self->peaks, error);
    bool ok = self->patterns && self->peaks;
    while (ok && self->count < templates->count) {
        const lf_template *image = &templates->items[self->count];
        if (image->width > region.w || image->height > region.h)
            return lf_fail(error, "template %s is %dx%d, larger than the %dx%d picture to search",
                           image->name, image->width, image->height, region.w, region.h);
        ok = lf_pattern_init(&self->patterns[self->count++], image->width, image->height,
                             image->planes[LF_LEVELS], image->planes[LF_ALPHA], error);
    }
    return ok;
}

lf_finder *lf_finder_create(const lf_templates *templates, const lf_search_options *options,
                            const lf_format *format, lf_error *error)
{
    lf_finder *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    self->options = *options;
    const lf_rect picture = lf_format_bounds(format);
    self->options.region =
        options->region.w ? lf_rect_intersect(options->region, picture) : picture;
    if (!add_patterns(self, templates, error))
        lf_finder_destroy(&self);
    return self;
}

void lf_finder_destroy(lf_finder **finder)
{
    lf_finder *self = *finder;
    if (!self)
        return;
    for (int i = 0; i < self->count; i++) {
        lf_pattern_free(&self->patterns[i]);
        free(self->peaks[i].items);
    }
    free(self->patterns);
    free(self->peaks);
    free(self);
    *finder = NULL;
}

void lf_finder_plan(const lf_finder *finder, lf_plan *plan)
{
    plan->method = finder->options.method;
    plan->region = finder->options.region;
    plan->patterns = finder->patterns;
    plan->pattern_count = finder->count;
}

static bool add_hits(lf_finder *self, int index, lf_matches *matches, lf_error *error)
{
    const lf_pattern *pattern = &self->patterns[index];
    const lf_rect region = self->options.region;
    lf_peaks *peaks = &self->peaks[index];
    if (!lf_select_hits(peaks, pattern, self->options.max_hits, error))
        return false;
    matches->limited |= peaks->count == self->options.max_hits;
    for (int i = 0; i < peaks->count; i++) {
        const lf_peak *hit = &peaks->items[i];
        const lf_box box = {{region.x + hit->x, region.y + hit->y, pattern->width, pattern->height},
                            index,
                            hit->score,
                            1,
                            LF_FOUND,
                            0};
        if (!lf_list_push(&matches->found, box, error))
            return false;
    }
    return true;
}

bool lf_finder_find(lf_finder *finder, lf_lane *lane, double min_score, lf_matches *matches,
                    lf_error *error)
{
    const double start = lf_now_ms();
    matches->found.count = 0;
    matches->limited = false;
    for (int i = 0; i < finder->count; i++)
        finder->peaks[i].count = 0;
    bool ok = finder->count == 0 ||
              lane->backend->functions->search(lane->backend, min_score, finder->peaks, error);
    for (int i = 0; ok && i < finder->count; i++)
        ok = add_hits(finder, i, matches, error);
    lane->busy_ms += lf_now_ms() - start;
    return ok;
}

void lf_matches_free(lf_matches *matches)
{
    free(matches->found.items);
    *matches = (lf_matches){0};
}
