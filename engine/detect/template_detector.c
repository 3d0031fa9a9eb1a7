#include "detect/template_detector.h"

#include "detect/matcher.h"
#include "media/transparency.h"
#include "search/rect_index.h"
#include "search/resize.h"

enum { MOST_MISSES = 8 };

// Of an image in the matcher: a template as it is, or one of its variants.
typedef struct {
    int label, variant;
} origin;

// A match of any variant in any view of the frame. The lowest rank is the plainest.
typedef struct {
    lf_region region;
    int rank;
} ranked;

typedef struct {
    int max_hits, template_count;
    lf_templates *variants; // for each template
    lf_matcher *matcher;
    LF_LIST(origin) origins;
    int *first_images; // of each template, and one past the last
    double *floors;    // for each image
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

static void destroy(void *context)
{
    detector *self = context;
    lf_matcher_destroy(&self->matcher);
    for (int i = 0; self->variants && i < self->template_count; i++)
        lf_templates_free(&self->variants[i]);
    void *const blocks[] = {self->variants, self->origins.items, self->first_images,
                            self->floors,   self->matches.items, self};
    for (int i = 0; i < LF_COUNT(blocks); i++)
        free(blocks[i]);
}

static bool add_template(detector *self, int index, const lf_detector_setup *setup, lf_error *error)
{
    const lf_template *image = &setup->options->templates.items[index];
    const lf_templates *variants = &self->variants[index];
    const bool is_plain = lf_appearance_equal(&setup->appearance, &LF_PLAIN_APPEARANCE);
    if (!lf_matcher_add(self->matcher, image, is_plain ? setup->notifier : (lf_notifier){0},
                        error) ||
        !lf_list_reserve(&self->origins, 1 + variants->count, error))
        return false;
    int count = 0;
    bool warned = false;
    self->origins.items[self->origins.count++] = (origin){index, count++};
    for (const lf_template *variant = variants->items; variant < variants->items + variants->count;
         variant++) {
        const lf_rect size = {0, 0, variant->width, variant->height};
        // One that is larger than the picture cannot be in it.
        lf_error misfit;
        if (lf_rect_area(size) < (int64_t)image->width * image->height && lf_is_under_floor(size)) {
            if (!warned)
                lf_warn(setup->notifier,
                        "%s would be %dx%d in these frames, which is too small to be found",
                        image->name, size.w, size.h);
            warned = true;
        } else if (lf_matcher_add(self->matcher, variant, (lf_notifier){0}, &misfit)) {
            self->origins.items[self->origins.count++] = (origin){index, count++};
        }
    }
    self->first_images[index + 1] = self->origins.count;
    return true;
}

static void *create(const lf_detector_setup *setup, lf_error *error)
{
    const lf_templates *images = &setup->options->templates;
    const lf_search_options *search = &setup->options->search;
    detector *self = lf_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (detector){.max_hits = search->max_hits,
                       .template_count = images->count,
                       .variants = lf_alloc((size_t)images->count, sizeof *self->variants, error),
                       .first_images = lf_alloc((size_t)images->count + 1, sizeof(int), error)};
    bool ok = self->variants && self->first_images;
    int count = images->count;
    for (int i = 0; ok && i < images->count; i++) {
        ok = lf_template_variants(&self->variants[i], &images->items[i], &setup->appearance,
                                  setup->format->matrix,
                                  search->method == LF_SSD || search->match_color, error);
        count += self->variants[i].count;
    }
    ok = ok && (self->floors = lf_alloc((size_t)count, sizeof *self->floors, error)) &&
         (self->matcher = lf_matcher_create(search, setup->format, setup->hardware, count, error));
    for (int i = 0; ok && i < images->count; i++)
        ok = add_template(self, i, setup, error);
    if (ok)
        return self;
    destroy(self);
    return NULL;
}

static void fill_plan(const void *self, lf_plan *plan)
{
    lf_matcher_plan(((const detector *)self)->matcher, plan);
}

static bool relocate(void *context, const AVFrame *frame, lf_regions *regions, double min_score,
                     lf_error *error)
{
    const detector *self = context;
    lf_regions images = {0};
    bool ok = lf_list_append(&images, regions, error);
    for (int i = 0; i < images.count; i++) {
        lf_region *region = &images.items[i];
        const int image = self->first_images[region->label] + region->variant;
        region->label = image < self->first_images[region->label + 1] ? image : -1;
    }
    ok = ok && lf_matcher_relocate(self->matcher, frame, &images, min_score, error);
    for (int i = 0; ok && i < images.count; i++) {
        images.items[i].label = regions->items[i].label;
        regions->items[i] = images.items[i];
    }
    free(images.items);
    return ok;
}

static bool search_view(detector *self, const lf_detect_request *request, const AVFrame *pixels,
                        int view, lf_shortfall *shortfall, lf_error *error)
{
    lf_matches found;
    if (!lf_matcher_find(self->matcher, request->backend, pixels, request->min_score, self->floors,
                         &found, error) ||
        !lf_list_reserve(&self->matches, found.matches->count, error))
        return false;
    for (int i = 0; i < found.matches->count; i++) {
        ranked match = {found.matches->items[i], 0};
        const origin from = self->origins.items[match.region.label];
        match.region.label = from.label;
        match.region.variant = from.variant;
        match.rank = view * self->origins.count + from.variant;
        self->matches.items[self->matches.count++] = match;
    }
    if (found.is_crowded)
        lf_shortfall_set(shortfall, &request->frame, "there may be more",
                         "raise --min-score, or narrow --region",
                         "has too many near matches to look at all");
    return true;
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

static int by_label_and_score(const void *first, const void *second)
{
    const ranked *a = first, *b = second;
    if (a->region.label != b->region.label)
        return a->region.label - b->region.label;
    const int order = lf_best_first(&a->region, &b->region);
    return order ? order : a->rank - b->rank;
}

// Of the hits on one instance, the plainest counts.
static bool is_outranked(const detector *self, const lf_rect_index *hits, const ranked *match)
{
    for (lf_nearby near = lf_rect_index_near(hits, match->region.bounds);
         match->rank > 0 && lf_nearby_next(&near);) {
        const ranked *other = &self->matches.items[near.number];
        if (other->rank < match->rank && other->region.label == match->region.label &&
            lf_is_same_instance(other->region.bounds, match->region.bounds, true))
            return true;
    }
    return false;
}

static bool judge_matches(const detector *self, const lf_detect_request *request,
                          const lf_rect_index *index, lf_detections *found, lf_error *error)
{
    int hits = 0, misses = 0;
    for (int i = 0; i < self->matches.count; i++) {
        const ranked *match = &self->matches.items[i];
        const lf_region *region = &match->region;
        if (i > 0 && region->label != match[-1].region.label)
            hits = misses = 0;
        if (region->score >= request->min_score) {
            if (hits == self->max_hits || is_outranked(self, index, match))
                continue;
            if (!lf_list_push(&found->hits, *region, error))
                return false;
            if (++hits == self->max_hits)
                lf_shortfall_set(&found->shortfall, &request->frame, "there may be more",
                                 "raise it, or --min-score", "reached --max-hits %d",
                                 self->max_hits);
        } else if (request->floors && region->score >= request->floors[region->label] &&
                   misses++ < MOST_MISSES && !lf_list_push(&found->misses, *region, error)) {
            return false;
        }
    }
    return true;
}

static bool detect(void *context, const lf_detect_request *request, lf_detections *found,
                   lf_error *error)
{
    detector *self = context;
    for (int i = 0; i < self->origins.count; i++)
        self->floors[i] = request->floors ? request->floors[self->origins.items[i].label] : 1;
    self->matches.count = 0;
    // The frame itself comes last, so that the backend keeps it for filtering.
    const int grounds = lf_frame_is_transparent(request->frame.pixels) ? 2 : 0;
    for (int view = grounds; view > 0; view--)
        if (!search_flattened(self, request, view, &found->shortfall, error))
            return false;
    if (!search_view(self, request, request->frame.pixels, 0, &found->shortfall, error))
        return false;
    if (self->matches.count > 1 && (grounds || self->origins.count > self->template_count))
        qsort(self->matches.items, (size_t)self->matches.count, sizeof(ranked), by_label_and_score);
    const AVFrame *pixels = request->frame.pixels;
    lf_rect_index index;
    if (!lf_rect_index_init(&index, (lf_size){pixels->width, pixels->height}, self->matches.count,
                            error))
        return false;
    for (int i = 0; i < self->matches.count; i++)
        if (self->matches.items[i].region.score >= request->min_score)
            lf_rect_index_add(&index, i, self->matches.items[i].region.bounds);
    const bool ok = judge_matches(self, request, &index, found, error);
    lf_rect_index_free(&index);
    return ok;
}

const lf_detector_kind lf_template_detector = {.count_labels = count_labels,
                                               .label = label,
                                               .create = create,
                                               .destroy = destroy,
                                               .detect = detect,
                                               .uses_appearance = true,
                                               .is_stateless = true,
                                               .plan = fill_plan,
                                               .relocate = relocate};
