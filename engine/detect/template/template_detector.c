#include "detect/template/template_detector.h"

#include "detect/template/template_images.h"
#include "media/transparency.h"
#include "search/rect_index.h"

enum { MOST_MISSES = 8, VIEWS = 3 };

// From where a second opinion is worth hearing, by its method.
static const double doubtful_scores[LF_METHOD_COUNT] = {[LF_NCC] = 0.7, [LF_SHAPE] = 0.45};

// A match of any image in any view of the frame. The lowest rank is the plainest.
typedef struct {
    lf_miss match;
    int rank;
} ranked;

typedef struct {
    lf_template_images images;
    LF_LIST(ranked) matches;
} detector;

static int count_labels(const lf_detection_options *options)
{
    return options->templates.count;
}

static const char *label(const lf_detection_options *options, int index)
{
    return options->templates.items[index].name;
}

static lf_mask mask(const lf_detection_options *options, int index)
{
    const lf_template *image = &options->templates.items[index];
    return (lf_mask){image->is_transparent ? image->planes[LF_ALPHA] : NULL, image->width,
                     image->height};
}

static unsigned shapes(const lf_detection_options *options)
{
    unsigned all = 0;
    for (int i = 0; i < options->templates.count; i++) {
        const lf_search_options own =
            lf_template_options(&options->templates.items[i], &options->search);
        all |= 1u << (lf_search_gives_corners(&own) ? LF_QUAD : LF_BOX);
    }
    return all;
}

static int same_label(const lf_detection_options *options, int index,
                      const lf_detection_options *other)
{
    lf_search_options search = other->search;
    search.faces = options->search.faces;
    return lf_search_alike(&options->search, &search) &&
                   index < lf_templates_common(&options->templates, &other->templates)
               ? index
               : -1;
}

static void destroy(void *context)
{
    detector *self = context;
    lf_template_images_free(&self->images);
    free(self->matches.items);
    free(self);
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self || lf_template_images_init(&self->images, setup, error))
        return self;
    destroy(self);
    return NULL;
}

static void fill_plan(const void *context, lf_plan *plan)
{
    const lf_image_group *groups = ((const detector *)context)->images.groups;
    for (int i = 0; i < LF_MATCHERS; i++)
        if (groups[i].matcher)
            groups[i].kind->plan(groups[i].matcher, plan);
}

static lf_search_options options_of(const detector *self, int index,
                                    const lf_search_options *general)
{
    return lf_template_options(&self->images.templates->items[index], general);
}

// -1 if it is not in that group.
static int image_of(const lf_image_group *group, const lf_region *region)
{
    for (int i = 0; i < group->origins.count; i++) {
        const lf_image_origin *origin = &group->origins.items[i];
        if (origin->label == region->label && origin->variant == region->variant &&
            !origin->is_second_opinion)
            return i;
    }
    return -1;
}

static bool relocate_group(const detector *self, lf_image_group *group, const AVFrame *frame,
                           lf_regions *regions, const lf_search_options *search, lf_error *error)
{
    for (int i = 0; i < group->origins.count; i++) {
        const lf_search_options own = options_of(self, group->origins.items[i].label, search);
        group->limits.items[i] = (lf_limits){.min_score = lf_keep_score(&own), .floor = 1};
    }
    lf_regions moved = {0};
    bool ok = lf_list_append(&moved, regions, error);
    for (int i = 0; i < moved.count; i++)
        moved.items[i].label = image_of(group, &moved.items[i]);
    ok = ok && group->kind->relocate(group->matcher, frame, group->limits.items, &moved, error);
    for (int i = 0; ok && i < moved.count; i++) {
        lf_region *region = &moved.items[i];
        if (region->label >= 0 && region->score >= group->limits.items[region->label].min_score) {
            region->label = regions->items[i].label;
            regions->items[i] = *region;
        }
    }
    free(moved.items);
    return ok;
}

static bool relocate(void *context, const AVFrame *frame, lf_regions *regions,
                     const lf_search_options *search, lf_error *error)
{
    detector *self = context;
    bool ok = true;
    for (int i = 0; ok && regions->count > 0 && i < LF_MATCHERS; i++)
        ok = !self->images.groups[i].matcher ||
             relocate_group(self, &self->images.groups[i], frame, regions, search, error);
    return ok;
}

static lf_limits limits_of(const detector *self, const lf_image_origin *origin,
                           const lf_detect_request *request)
{
    if (origin->is_second_opinion)
        return (lf_limits){doubtful_scores[origin->method], 1, .may_skip = true};
    const lf_search_options own = options_of(self, origin->label, request->search);
    return (lf_limits){.min_score = lf_min_score(&own),
                       .floor = request->floors ? request->floors[origin->label] : 1};
}

static bool search_group(detector *self, lf_image_group *group, const lf_detect_request *request,
                         const AVFrame *pixels, int view, lf_shortfall *shortfall, lf_error *error)
{
    for (int i = 0; i < group->origins.count; i++)
        group->limits.items[i] = limits_of(self, &group->origins.items[i], request);
    lf_matches found;
    if (!group->kind->find(group->matcher, request->backend, pixels, group->limits.items, &found,
                           error) ||
        !lf_list_reserve(&self->matches, found.matches->count, error))
        return false;
    for (int i = 0; i < found.matches->count; i++) {
        lf_region region = found.matches->items[i];
        const lf_image_origin from = group->origins.items[region.label];
        const lf_limits limits = group->limits.items[region.label];
        region.label = from.label;
        region.variant = from.variant;
        if (region.score >= fmin(limits.min_score, limits.floor))
            self->matches.items[self->matches.count++] =
                (ranked){{region, from.method, .is_second_opinion = from.is_second_opinion},
                         view * (self->images.variants[from.label].count + 1) + from.variant};
    }
    if (found.is_crowded)
        lf_shortfall_set(shortfall, &request->frame, "there may be more",
                         "raise --min-score, or narrow --region",
                         "has too many near matches to look at all");
    return true;
}

static bool search_view(detector *self, const lf_detect_request *request, const AVFrame *pixels,
                        int view, lf_shortfall *shortfall, lf_error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < LF_MATCHERS; i++)
        ok = !self->images.groups[i].matcher ||
             search_group(self, &self->images.groups[i], request, pixels, view, shortfall, error);
    return ok;
}

// What is in a picture's alpha shows only against a ground that differs from it.
static bool search_flattened(detector *self, const lf_detect_request *request, int view,
                             lf_shortfall *shortfall, lf_error *error)
{
    AVFrame *flat = lf_frame_flatten(request->frame.pixels, view == 1, error);
    const bool ok = flat && search_view(self, request, flat, view, shortfall, error);
    lf_error later;
    const bool finished =
        lf_backend_finish(request->backend, NULL, request->times, ok ? error : &later);
    av_frame_free(&flat);
    return ok && finished;
}

// Those of one label and opinion form a series.
static int series_of(const ranked *own)
{
    return 2 * own->match.region.label + own->match.is_second_opinion;
}

static int by_series_and_score(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    if (series_of(a) != series_of(b))
        return series_of(a) - series_of(b);
    const int order = lf_best_first(&a->match.region, &b->match.region);
    return order ? order : a->rank - b->rank;
}

static void sort_matches(detector *self)
{
    ranked *matches = self->matches.items;
    bool is_sorted = true;
    for (int i = 1; i < self->matches.count; i++)
        is_sorted &= by_series_and_score(&matches[i - 1], &matches[i]) <= 0;
    if (!is_sorted)
        qsort(matches, (size_t)self->matches.count, sizeof *matches, by_series_and_score);
}

// Of the hits on one instance, the plainest counts.
static bool is_outranked(const detector *self, const lf_rect_index *hits, const ranked *own)
{
    const lf_region *region = &own->match.region;
    for (lf_nearby near = lf_rect_index_near(hits, region->bounds);
         own->rank > 0 && lf_nearby_next(&near);) {
        const ranked *other = &self->matches.items[near.number];
        if (other->rank < own->rank && series_of(other) == series_of(own) &&
            (lf_regions_overlap(&other->match.region, region) ||
             lf_regions_nest(&other->match.region, region)))
            return true;
    }
    return false;
}

// The series from `first` to before `end`.
static bool judge_series(const detector *self, const lf_detect_request *request, int first, int end,
                         lf_rect_index *index, lf_detections *found, lf_error *error)
{
    const ranked *matches = self->matches.items;
    const lf_search_options options =
        options_of(self, matches[first].match.region.label, request->search);
    int passed = first;
    for (; passed < end && !matches[passed].match.is_second_opinion &&
           matches[passed].match.region.score >= lf_min_score(&options);
         passed++)
        lf_rect_index_add(index, passed, matches[passed].match.region.bounds);
    for (int i = first, hits = 0; i < passed && hits < options.max_hits; i++) {
        if (is_outranked(self, index, &matches[i]))
            continue;
        if (!lf_list_push(&found->hits, matches[i].match.region, error))
            return false;
        if (++hits == options.max_hits)
            lf_shortfall_set(&found->shortfall, &request->frame, "there may be more",
                             "raise it, or --min-score", "reached --max-hits %d", options.max_hits);
    }
    for (int i = passed; i < FFMIN(end, passed + MOST_MISSES); i++)
        if (!lf_list_push(&found->misses, matches[i].match, error))
            return false;
    return true;
}

static bool detect(void *context, const lf_detect_request *request, lf_detections *found,
                   lf_error *error)
{
    detector *self = context;
    const AVFrame *pixels = request->frame.pixels;
    self->matches.count = 0;
    if (self->images.omission.message[0])
        lf_shortfall_set(&found->shortfall, NULL, "other sizes are not found",
                         "keep --scales within that, or use a larger template", "%s",
                         self->images.omission.message);
    // The frame itself comes last, so that the backend keeps it for filtering.
    for (int view = lf_frame_is_transparent(pixels) ? VIEWS - 1 : 0; view > 0; view--)
        if (!search_flattened(self, request, view, &found->shortfall, error))
            return false;
    lf_rect_index index;
    if (!search_view(self, request, pixels, 0, &found->shortfall, error) ||
        !lf_rect_index_init(&index, (lf_size){pixels->width, pixels->height}, self->matches.count,
                            error))
        return false;
    sort_matches(self);
    const ranked *matches = self->matches.items;
    bool ok = true;
    for (int first = 0, end = 0; ok && first < self->matches.count; first = end) {
        while (end < self->matches.count && series_of(&matches[end]) == series_of(&matches[first]))
            end++;
        ok = judge_series(self, request, first, end, &index, found, error);
    }
    lf_rect_index_free(&index);
    return ok;
}

const lf_detector_kind lf_template_detector = {.count_labels = count_labels,
                                               .label = label,
                                               .shapes = shapes,
                                               .create = create,
                                               .destroy = destroy,
                                               .detect = detect,
                                               .uses_appearance = true,
                                               .is_stateless = true,
                                               .id_series = LF_TEMPLATE_SERIES,
                                               .plan = fill_plan,
                                               .relocate = relocate,
                                               .mask = mask,
                                               .same_label = same_label};
